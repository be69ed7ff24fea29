//! `mutmake diff`.

use super::Context;
use crate::analysis::Difference;
use crate::error::Result;
use crate::model::Dataset;
use crate::report::{ImportOptions, import};
use crate::wording::{around_difference, count, percent, some_of};
use serde_json::json;
use std::path::Path;

const MUTANTS_SHOWN: usize = 20;

pub fn diff(context: &Context, old: &Path, new: &Path) -> Result<u8> {
    let [old, new] = [old, new].map(|path| import(path, &ImportOptions::default()));
    let (old, new, nothing) = (old?, new?, Dataset::default());
    // Two subjects that were given by themselves need not have one name.
    let is_pair = |one: &Dataset, other: &Dataset| one.name == other.name || old.len() == 1 && new.len() == 1;
    let kept =
        new.iter().map(|new| Difference::between(old.iter().find(|old| is_pair(old, new)).unwrap_or(&nothing), new));
    let gone =
        old.iter().filter(|old| !new.iter().any(|new| is_pair(old, new))).map(|old| Difference::between(old, &nothing));
    let differences: Vec<Difference> = kept.chain(gone).collect();
    differences.iter().for_each(|difference| context.console.say(describe(difference)));
    context.console.answer(|| json!({ "subjects": differences }));
    Ok(0)
}

fn describe(it: &Difference) -> String {
    let [old, new] = [it.old_score, it.new_score].map(|score| score.map_or_else(|| "none".to_owned(), percent));
    let mut lines = vec![format!("{}: score {old} → {new}", it.name)];
    let mutants = [
        ("no longer killed", &it.no_longer_killed),
        ("newly killed", &it.newly_killed),
        ("with another status", &it.otherwise_changed),
        ("added", &it.added_mutants),
        ("removed", &it.removed_mutants),
    ];
    for (what, mutants) in mutants.into_iter().filter(|(_, mutants)| !mutants.is_empty()) {
        lines.push(format!("  {} {what}:", count(mutants.len(), "mutant")));
        lines.extend(mutants.iter().take(MUTANTS_SHOWN).map(|it| {
            let [original, replacement] = around_difference([it.original, it.replacement], 45);
            format!("    {}  {} {}  {original} → {replacement}", it.place, it.id, it.operator)
        }));
        lines.extend((mutants.len() > MUTANTS_SHOWN).then(|| "    ... --json has the rest".to_owned()));
    }
    let moved = Vec::from_iter(it.moved_detectors.iter().map(|(old, new)| format!("{old} → {new}")));
    for (what, ids) in [
        ("added", &it.added_detectors),
        ("removed", &it.removed_detectors),
        ("moved", &moved.iter().map(String::as_str).collect()),
    ] {
        lines.extend((!ids.is_empty()).then(|| format!("  {} {what}: {}", count(ids.len(), "detector"), some_of(ids))));
    }
    lines.extend((it.changed_cells > 0).then(|| format!("  {} changed", count(it.changed_cells, "cell"))));
    lines.extend((lines.len() == 1).then(|| "  no difference".to_owned()));
    lines.extend(it.remarks.iter().map(|remark| format!("  {remark}")));
    lines.join("\n")
}

//! Settles what became of each mutant: killed, equivalent, a duplicate, or a true survivor.

use super::bench::Bench;
use super::equivalence::{self, Code};
use super::sources::Sources;
use crate::digest::Digest;
use crate::error::Result;

use crate::model::{Detector, Mutant, MutantResult, Status};
use fixedbitset::FixedBitSet;

use std::collections::{BTreeMap, BTreeSet, HashMap};

/// What makes two mutants duplicates.
#[derive(PartialEq, Eq, Hash)]
enum Likeness {
    Text(usize),
    Code(Digest),
}

pub fn settle(
    bench: &Bench,
    sources: &Sources,
    columns: &[&Detector],
    invalid: &BTreeSet<usize>,
) -> Result<Vec<MutantResult>> {
    let mut reached = FixedBitSet::with_capacity(sources.catalogue.rows.len());
    let mut killed = reached.clone();
    for column in columns {
        reached.union_with(&column.reach.reached);
        killed.union_with(&column.kills);
    }
    let alive: BTreeMap<usize, &Mutant> = sources
        .chosen()
        .filter(|mutant| !invalid.contains(&mutant.row) && !killed[mutant.row])
        .map(|mutant| (mutant.row, mutant))
        .collect();
    if bench.capture.is_some() && !bench.subject.suites.is_empty() && !alive.is_empty() && reached.is_clear() {
        bench.warn("no test reaches any mutant; the build may give them a copy of `sources`, which has none".into());
    }
    let compiled = equivalence::compare_code(bench, sources, &alive)?;
    // A judgement is about a text, whichever operator's id it names.
    let declared: BTreeSet<usize> = sources
        .catalogue
        .mutants
        .iter()
        .filter(|it| bench.subject.equivalent.contains(&it.id))
        .map(|it| it.row)
        .collect();
    let mut firsts: HashMap<Likeness, &String> = HashMap::new();
    let result = |mutant: &'_ Mutant| {
        let code = compiled.get(&mutant.row);
        let status = match (alive.contains_key(&mutant.row), code) {
            _ if invalid.contains(&mutant.row) => Status::Invalid,
            (false, _) => Status::Killed,
            (true, Some(Code::Original)) => Status::Equivalent,
            _ if declared.contains(&mutant.row) => Status::Equivalent,
            _ if reached[mutant.row] || bench.subject.suites.is_empty() => Status::Survived,
            _ => Status::Unreached,
        };
        (
            status,
            if let Some(&Code::Other(digest)) = code { Likeness::Code(digest) } else { Likeness::Text(mutant.row) },
        )
    };
    let mut results = Vec::new();
    for (mutant, is_ignored) in sources.choice.listed(&sources.catalogue) {
        if is_ignored {
            results.push(MutantResult { mutant: mutant.clone(), status: Status::Ignored, duplicate_of: None });
            continue;
        }
        let (status, likeness) = result(mutant);
        let first = *firsts.entry(likeness).or_insert(&mutant.id);
        results.push(MutantResult {
            mutant: mutant.clone(),
            status,
            duplicate_of: (*first != mutant.id).then(|| first.clone()),
        });
    }
    for id in &bench.subject.equivalent {
        if sources.catalogue.mutants.iter().all(|mutant| mutant.id != *id) {
            bench.warn(format!(
                "the manifest calls {id} equivalent, but there is no such mutant; its function may have been edited"
            ));
        } else if results.iter().any(|result| result.mutant.id == *id && result.status == Status::Killed) {
            bench.warn(format!("the manifest calls {id} equivalent, but it is killed; the kill stands"));
        }
    }
    Ok(results)
}

//! A reduction as entries for a manifest, and the files that those name.

use super::{Entry, Proposal};
use crate::analysis::{Dropped, Reduction, Totals};
use crate::manifest::{Property, Suite, inputs_of};
use crate::paths::{join, normalised, relative};
use crate::suite::{Filter, as_line};
use crate::wording::{count, detectors, first_of, percent};
use bstr::BString;
use std::collections::HashMap;

/// Comments name no more reasons than this. `--json` has all.
const MOST_REASONS: usize = 40;
/// A universe file takes their place.
const KEYS_OF_TESTS: [&str; 6] = ["universe", "generate", "count", "arguments", "input", "only"];

pub struct Reduced {
    pub reduction: Reduction,
    pub is_cheapest: bool,
    /// Those of which some test is kept. Tests and properties are in their best order.
    pub suites: Vec<(Suite, KeptTests)>,
    pub properties: Vec<Property>,
    /// What may keep a run from giving the score.
    pub caveats: Vec<String>,
}

pub enum KeptTests {
    Lines(Vec<BString>),
    /// With the subject's `dir`, which the way from `cwd` to their inputs may pass.
    Generated {
        tests: Vec<GeneratedTest>,
        dir: BString,
    },
    Named {
        names: Vec<String>,
        filters: Vec<Filter>,
    },
}

pub struct GeneratedTest {
    pub name: String,
    pub arguments: Vec<BString>,
    pub input: Option<BString>,
}

/// A path from the subject's `dir`, and the file's content.
pub type File = (BString, BString);

impl Reduced {
    /// The properties' set is `name`, with which each suite's name ends too. `folder` starts at the subject's `dir`.
    pub fn proposal(&self, name: &str, folder: &[u8]) -> (Proposal, Vec<File>) {
        let mut files = Vec::new();
        let suites =
            Vec::from_iter(self.suites.iter().map(|(suite, kept)| kept.entry(suite, name, folder, &mut files)));
        let has_namesakes = |it: &Property| self.properties.iter().filter(|other| other.name == it.name).count() > 1;
        let has_namesakes = self.properties.iter().any(has_namesakes);
        let property = |it: &Property| {
            let own = if has_namesakes { format!("{}-{}", it.set, it.name) } else { it.name.clone() };
            Entry::of_property(it).with("name", own).with("set", name).remark(format!("It was {}.", it.id()))
        };
        let entries = suites.into_iter().chain(self.properties.iter().map(property)).collect();
        let remarks = [vec![self.headline()], self.caveats.clone(), self.order(), self.reasons()].concat();
        (Proposal { remarks, entries }, files)
    }

    pub fn headline(&self) -> String {
        let Reduction { before, after, optimal, .. } = &self.reduction;
        let in_words = |it: &Totals| {
            let size = detectors(it.tests as u64, it.properties as u64);
            format!("{size} (score {}, {:.3} s)", percent(it.score), it.cost_seconds)
        };
        let better = if self.is_cheapest { "cheaper" } else { "smaller" };
        let proof = match optimal {
            true => format!("No set is {better}."),
            false => format!("A higher `budget` in [analysis] may find a {better} set."),
        };
        format!("{} in place of {}. {proof}", in_words(after), in_words(before))
    }

    pub fn order(&self) -> Vec<String> {
        let gaining = Vec::from_iter(self.reduction.kept.iter().filter(|it| it.new_kills > 0));
        let width = gaining.iter().map(|it| it.id.chars().count()).max().unwrap_or(0);
        let mut lines = vec!["\nThe best order, with the new kills of each and the score so far:".to_owned()];
        lines.extend(
            gaining.iter().map(|it| format!("  {:width$} {:>6} {:>7}", it.id, it.new_kills, percent(it.score))),
        );
        let idle = self.reduction.kept.len() - gaining.len();
        lines.extend((idle > 0).then(|| format!("  and {} that the monitors watch", count(idle, "more test"))));
        lines
    }

    /// Those that are dropped for the same reason share a line.
    fn reasons(&self) -> Vec<String> {
        let (mut groups, mut positions) = (Vec::<(String, Vec<&String>)>::new(), HashMap::new());
        for it in &self.reduction.dropped {
            let position = *positions.entry(reason(it)).or_insert_with_key(|reason| {
                groups.push((reason.clone(), Vec::new()));
                groups.len() - 1
            });
            groups[position].1.push(&it.id);
        }
        groups.sort_by_key(|(_, ids)| std::cmp::Reverse(ids.len()));
        let rest: usize = groups.iter().skip(MOST_REASONS).map(|(_, ids)| ids.len()).sum();
        let mut lines = vec!["\nDropped:".to_owned()];
        lines.extend(groups.iter().take(MOST_REASONS).map(|(reason, ids)| format!("  {}: {reason}", first_of(ids, 6))));
        lines.extend((rest > 0).then(|| format!("  and {rest} more; --json gives the reason for each")));
        lines
    }
}

fn reason(it: &Dropped) -> String {
    let by = format!("needless beside {}", first_of(&it.needless_by, 6));
    match (it.kills, it.lost) {
        (0, _) => "no kills".to_owned(),
        (_, 0) => by,
        (kills, lost) if kills == lost => format!("the target can do without {}", count(lost, "kill")),
        (_, lost) => format!("{by}, but for {} that the target can do without", count(lost, "kill")),
    }
}

impl KeptTests {
    /// With all the keys that say how the suite's tests run.
    fn entry(&self, suite: &Suite, name: &str, folder: &[u8], files: &mut Vec<File>) -> Entry {
        let mut entry = Entry::new("tests").with("name", format!("{}-{name}", suite.name));
        entry.keys.extend(suite.origin.table().into_iter().filter(|(key, _)| key != "name"));
        let universe = join(folder, format!("{}.universe", suite.name).as_bytes());
        let lines: Vec<BString> = match self {
            KeptTests::Named { names, filters } => {
                entry.remarks.extend(filters.iter().map(|it| format!("Without mutmake: {}", it.line())));
                return entry.with("only", names.clone());
            }
            KeptTests::Lines(lines) => lines.clone(),
            KeptTests::Generated { tests, dir } => {
                let real = |path: &[u8]| normalised(&join(dir, path));
                let line = |test: &GeneratedTest| {
                    let redirection = test.input.iter().map(|input| {
                        let path = join(&inputs_of(&universe), test.name.as_bytes());
                        files.push((path.clone(), input.clone()));
                        format!(" < {}", as_line(&[relative(&real(&suite.cwd), &real(&path))]))
                    });
                    (as_line(&test.arguments) + &String::from_iter(redirection)).trim_start().into()
                };
                tests.iter().map(line).collect()
            }
        };
        files.push((universe.clone(), lines.iter().flat_map(|line| [line, &b"\n"[..]].concat()).collect()));
        entry.keys.retain(|(key, _)| !KEYS_OF_TESTS.contains(&key.as_str()));
        entry.keys.insert(1, ("universe".to_owned(), universe.to_string().into()));
        entry.remark(format!("Its lines are the tests that are kept of `{}`, in their best order.", suite.name))
    }
}

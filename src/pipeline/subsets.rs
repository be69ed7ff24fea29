//! Settles the members of each named subset of a pool.

use super::baselines::Entrant;
use super::bench::Bench;
use super::branches;
use crate::bounds::UNIVERSE_BYTES;
use crate::dice::Dice;
use crate::error::{Error, Result};
use crate::manifest::{Members, PathList, SubsetRule};
use crate::model::{Baseline, Subset};
use crate::suite::Test;
use crate::text;
use crate::wording::{count, did_you_mean, printable, shortened};
use fixedbitset::FixedBitSet;
use rayon::prelude::*;
use std::collections::{HashMap, HashSet};

/// A test that has a column.
struct Usable<'a> {
    position: usize,
    test: &'a Test,
    entrant: &'a Entrant<'a>,
}

impl Bench<'_> {
    /// So that a slip in a list is told before any mutant runs.
    pub(super) fn check_lists(&self, tests: &[Test]) -> Result<()> {
        self.subject.subsets.iter().try_for_each(|rule| match &rule.members {
            Members::Listed(files) => self.lists(rule, files, tests).map(drop),
            _ => Ok(()),
        })
    }

    /// `entrants` and `baselines` are those of the `tests`.
    pub(super) fn subsets(&self, tests: &[Test], entrants: &[&Entrant], baselines: &[Baseline]) -> Result<Vec<Subset>> {
        let passing = tests.iter().zip(entrants).zip(baselines).filter(|(_, baseline)| baseline.is_usable());
        let usable =
            Vec::from_iter(passing.zip(0..).map(|(((test, entrant), _), position)| Usable { position, test, entrant }));
        let rules = &self.subject.subsets;
        let is_covered = |it: &&Usable| rules.iter().any(|rule| rule.covers_branches() && rule.pool == it.test.suite);
        let taken = branches::taken_by(self, &Vec::from_iter(usable.iter().filter(is_covered).map(|it| it.entrant)))?;
        let seed = self.study.experiment.seed;
        let subset = |rule: &SubsetRule| {
            let pool = Vec::from_iter(usable.iter().filter(|it| it.test.suite == rule.pool));
            let order = |draw: u32| Dice::new(seed, &format!("subset {}/{draw}", rule.name)).shuffled(pool.clone());
            let mut draws: Vec<Vec<usize>> = match rule.members {
                Members::Listed(ref files) => {
                    let members = |ids: HashSet<&str>| {
                        pool.iter().filter(|it| ids.contains(it.test.id.as_str())).map(|it| it.position).collect()
                    };
                    self.lists(rule, files, tests)?.into_iter().map(members).collect()
                }
                Members::Random { count: wanted, draws } => {
                    if wanted as usize > pool.len() {
                        let all = count(pool.len(), "usable test");
                        self.warn(format!(
                            "the subset `{}` is all of `{}`, which has only {all}",
                            rule.name, rule.pool
                        ));
                    }
                    (1..=draws).map(|draw| order(draw).take(wanted as usize).map(|it| it.position).collect()).collect()
                }
                Members::CoveringBranches { draws } => {
                    let offer = |it: &Usable| (it.position, &taken[&it.test.key]);
                    let mut all = FixedBitSet::new();
                    pool.iter().for_each(|it| all.union_with(offer(it).1));
                    (1..=draws).into_par_iter().map(|draw| covering(order(draw).map(offer), all.clone())).collect()
                }
            };
            if draws.iter().any(Vec::is_empty) {
                let problem = format!("a list of the subset `{}` has no test that passes on the original", rule.name);
                return Err(rule.origin.key("listed_in").error(problem, ""));
            }
            draws.iter_mut().for_each(|members| members.sort_unstable());
            Ok(Subset { name: rule.name.clone(), draws })
        };
        rules.iter().map(subset).collect()
    }

    /// For each file, the ids of the tests that it names.
    fn lists<'t>(&self, rule: &SubsetRule, files: &PathList, tests: &'t [Test]) -> Result<Vec<HashSet<&'t str>>> {
        let (inputs, pool) = (self.make.inputs, || tests.iter().filter(|it| it.suite == rule.pool));
        let names = pool().map(|it| (it.id.as_str(), it)).chain(pool().map(|it| (it.name(), it)));
        let known: HashMap<&str, &Test> = names.collect();
        let mut lists = Vec::new();
        for file in files.files(&inputs.snapshot)? {
            UNIVERSE_BYTES.check(inputs.size(&file), &file)?;
            let mut ids = HashSet::new();
            for (line, number) in text::decode(&text::plain_bytes(&inputs.read(&file)?)).lines().zip(1..) {
                match known.get(line).or_else(|| known.get(line.trim())) {
                    Some(test) => drop(ids.insert(test.id.as_str())),
                    None if line.trim().is_empty() || line.trim_start().starts_with('#') => {}
                    None => {
                        let shown = printable(&shortened(line.trim(), 200));
                        let hint = did_you_mean(&shown, pool().map(Test::name));
                        let pool = &rule.pool;
                        return Err(Error::Input(format!(
                            "{file}:{number}: the suite `{pool}` has no test `{shown}`{hint}"
                        )));
                    }
                }
            }
            if ids.is_empty() {
                return Err(Error::Input(format!("{file} names no test; write one name or id a line")));
            }
            lists.push(ids);
        }
        if lists.is_empty() { Err(files.origin().error("`listed_in` leaves no file", "")) } else { Ok(lists) }
    }
}

/// Each test in turn that takes a branch which is still `open`, and at least one test.
fn covering<'b>(offers: impl Iterator<Item = (usize, &'b FixedBitSet)>, mut open: FixedBitSet) -> Vec<usize> {
    let mut chosen = Vec::new();
    for (position, branches) in offers {
        if open.is_clear() || !branches.is_disjoint(&open) {
            chosen.push(position);
            open.difference_with(branches);
            if open.is_clear() {
                break;
            }
        }
    }
    chosen
}

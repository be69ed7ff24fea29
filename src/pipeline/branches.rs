//! Which branches of the original each test takes, from one run of a probed build. No mutant has a part in it.

use super::baselines::{Entrant, Missing};
use super::batches::{MOST_IN_A_SWEEP, work_through};
use super::bench::Bench;
use super::programs::Programs;
use super::resident::keeping;
use super::stages;
use super::trial::limits_of_original;
use crate::compile::{Control, ORIGINAL_SLOT, first_error, with_branch_probes};
use crate::digest::Digest;
use crate::error::{Error, Result};
use crate::graph::{Item, Ledger, Recipe};
use crate::model::Verdict;
use crate::sandbox::{Access, Outcome, Pass, Run, Start};
use crate::wording::some_of;
use fixedbitset::FixedBitSet;
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::{Arc, Mutex};

/// So many tests that each need a process make a piece of work.
const PROCESSES_AT_ONCE: usize = 8;

#[derive(Serialize, Deserialize)]
struct Taken {
    branches: FixedBitSet,
    /// Whether the probed program has behaved as the original.
    agrees: bool,
}

struct Probed<'a> {
    bench: &'a Bench<'a>,
    program: Digest,
    flags: usize,
}

/// By the tests' keys.
pub fn taken_by(bench: &Bench, entrants: &[&Entrant]) -> Result<HashMap<Digest, FixedBitSet>> {
    let (mut seen, mut groups) = (HashSet::new(), BTreeMap::<_, Vec<&Entrant>>::new());
    for &entrant in entrants.iter().filter(|it| seen.insert(it.test.key)) {
        groups.entry(&entrant.programs.name).or_default().push(entrant);
    }
    let known = Mutex::new(HashMap::<Digest, Taken>::new());
    let found = |item: Item<Taken>| drop(known.lock().unwrap().insert(item.key, item.value));
    for group in groups.values() {
        let programs = group[0].programs;
        let probed = Probed::build(bench, programs)?;
        let recipe =
            Recipe::new("branches", 1).including(&programs.original_recipe).with("the probes", &probed.program);
        let keys = HashSet::<Digest>::from_iter(group.iter().map(|it| it.test.key));
        let name = programs.share_of(stages::BRANCHES);
        let ledger = Ledger::open(bench.make, &name, recipe, |key| keys.contains(&key), found);
        let lacking =
            Vec::from_iter(group.iter().copied().filter(|it| !known.lock().unwrap().contains_key(&it.test.key)));
        let missing = Missing(lacking.iter().map(|it| (it.test, ledger.why_missing(it.test.key))).collect());
        missing.mark(bench, stages::BRANCHES, "a new or edited test", |_| true);
        if bench.make.dry && !lacking.is_empty() {
            return Err(Error::Pending);
        }
        bench.begin("branches of the original", lacking.len());
        let (resident, others): (Vec<&Entrant>, Vec<&Entrant>) = lacking.iter().partition(|it| it.is_resident());
        let pieces = Vec::from_iter(resident.chunks(MOST_IN_A_SWEEP).chain(others.chunks(PROCESSES_AT_ONCE)));
        work_through(&ledger, &pieces, |piece| probed.measure(piece).inspect(|_| bench.advance(piece.len())), found)?;
    }
    let known = known.into_inner().unwrap();
    let strayed = Vec::from_iter(entrants.iter().filter(|it| !known[&it.test.key].agrees).map(|it| &it.test.id));
    if !strayed.is_empty() {
        bench.warn(format!("a test that behaves otherwise under probes may miss some branches: {}", some_of(&strayed)));
    }
    Ok(known.into_iter().map(|(key, taken)| (key, taken.branches)).collect())
}

impl<'a> Probed<'a> {
    fn build(bench: &'a Bench, programs: &Programs) -> Result<Probed<'a>> {
        let (builder, files) = (&programs.builder, &programs.sources.files);
        bench.make.remember(stages::BRANCHES, programs.sources.builder.recipe());
        let built = match &builder.java {
            Some(project) => {
                project.with_branch_probes(stages::BRANCHES, &Vec::from_iter(files.iter().map(|it| &it.path)))?
            }
            None => {
                let (variant, flags) = with_branch_probes(files);
                builder.program(stages::BRANCHES, &variant)?.map(|program| (program, flags))
            }
        };
        let (program, flags) = built.map_err(|messages| {
            Error::Setup(format!(
                "`cover` needs probes, and the sources do not build with them: {}",
                first_error(&messages)
            ))
        })?;
        Ok(Probed { bench, program, flags })
    }

    /// Either all of them are resident, or none is.
    fn measure(&self, entrants: &[&Entrant]) -> Result<Vec<Item<Taken>>> {
        let mut items: Vec<Option<Item<Taken>>> = entrants.iter().map(|_| None).collect();
        if entrants[0].is_resident() {
            let time = |it: &Entrant| it.standing.value.limits_of_mutant(self.bench).cpu;
            let visits = entrants.iter().map(|it| keeping(it.test, time(it))).collect();
            let stays = (0..entrants.len()).map(|visit| (visit, vec![ORIGINAL_SLOT])).collect();
            let swept = self.bench.sweep(visits, vec![Pass { program: self.program, flags: self.flags, stays }])?;
            for (visit, stay) in swept.stays[0].iter().enumerate() {
                let accesses = [&swept.accesses[visit][..], &swept.common_accesses].concat();
                let item = stay.outcomes.first().map(|outcome| self.item(entrants[visit], outcome, accesses));
                items[visit] = item.filter(|it| it.value.agrees);
            }
        }
        entrants.iter().zip(items).map(|(entrant, item)| item.map_or_else(|| self.in_a_process(entrant), Ok)).collect()
    }

    fn in_a_process(&self, entrant: &Entrant) -> Result<Item<Taken>> {
        let is_warm = entrant.standing.value.switching.as_ref().is_some_and(|it| it.start == Start::Warm);
        let run = Run {
            program: Some(self.program),
            control: Control::unlimited(ORIGINAL_SLOT, self.flags),
            start: if is_warm { Start::Warm } else { Start::Afresh },
            limits: limits_of_original(self.bench),
        };
        let report = self.bench.run(entrant.test, &entrant.test.job(vec![run]))?;
        Ok(self.item(entrant, &report.outcomes[0], report.accesses))
    }

    fn item(&self, entrant: &Entrant, outcome: &Outcome, accesses: Vec<Access>) -> Item<Taken> {
        let branches = Control(&outcome.control).flags_set().map(|flag| flag as usize).collect();
        let agrees = entrant.test.oracle.judge(&entrant.standing.value.behaviour, outcome) == Verdict::Survived;
        let reads = self.bench.make.inputs.record(accesses).into_iter().map(Arc::new).collect();
        Item { key: entrant.test.key, reads, value: Taken { branches, agrees } }
    }
}

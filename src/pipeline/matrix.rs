//! Takes one subject through all the stages, and aggregates what they give.

use super::baselines::{self, Entrant};
use super::bench::Bench;
use super::cells::{self, CellCounts, Cells, Decided};
use super::faults::{self, Faults};
use super::fleet::Fleet;
use super::properties::{Checked, Grounds, Verifier, Version};
use super::sources::Sources;
use super::{stages, statuses};
use crate::bounds::CELLS;
use crate::compile::{Anatomy, Fault};
use crate::digest::Digest;
use crate::error::{Error, Result};
use crate::manifest::{Checker, Property};
use crate::model::{Answer, Baseline, Column, Detector, FaultResult, Kind, Matrix};
use crate::profile::timed;
use crate::suite::{self, Test};

use rayon::prelude::*;
use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::Arc;

/// A finished subject, with what an audit needs to run its cells again.
pub struct Finished<'a> {
    pub matrix: Matrix,
    pub anatomy: &'a Anatomy,
    pub tests: &'a [Test],
    /// For each of the matrix's tests, which come first among its detectors.
    pub entrants: Vec<&'a Entrant<'a>>,
    /// Of the watched row, by the tests' keys, as in [`Cells`].
    pub detours: HashMap<Digest, Vec<(u32, u32)>>,
    pub verifier: Verifier<'a>,
    /// For each of its properties.
    pub checked: Vec<Checked<'a>>,
}

impl Bench<'_> {
    /// All but those of frameworks, which only their programs know.
    pub fn find_tests(&self) -> Result<Vec<Test>> {
        if self.subject.suites.is_empty() && self.subject.properties.is_empty() {
            let help = "add a [[subject.tests]] table with `name`, and `universe` or `command`; or a [[subject.properties]] table";
            return Err(self.subject.origin.error(format!("the subject `{}` has no tests", self.subject.name), help));
        }
        suite::find_tests(self.subject, self.make.inputs, &self.built_programs(), self.study.experiment.seed)
    }

    /// `counts` is kept as well as it is known, also when a dry run ends early with [`Error::Pending`].
    pub fn work_out<T>(
        &self,
        sources: &Sources,
        tests: Vec<Test>,
        watched: Option<usize>,
        counts: &mut CellCounts,
        then: impl FnOnce(Finished) -> Result<T>,
    ) -> Result<T> {
        let property_count: usize = self.subject.properties.iter().map(|it| it.draw.map_or(1, |draw| draw.count)).sum();
        let mut foresee = |tests: usize| {
            let most = (sources.chosen().count() as u64).saturating_mul((tests + property_count) as u64);
            *counts = CellCounts { total: most, cached: 0, computed: most };
            CELLS.check(most, format_args!("the subject `{}`", self.subject.name))
        };
        foresee(tests.len())?;
        let properties: Vec<&Property> = self.subject.properties.iter().collect();
        let grounds = Grounds::lay(self, sources, &properties)?;
        let fleet = Fleet::new(self, sources)?;
        let tests = &self.with_cases(&fleet, tests)?[..];
        foresee(tests.len())?;
        self.check_lists(tests)?;
        let mut strays = HashSet::new();
        let (entrants, new, faults, decided) = loop {
            let (entrants, new) = baselines::establish(self, &fleet, tests, &mut strays)?;
            self.check_suites(tests, |test| entrants.get(&test.key).map(|it| it.standing.value.baseline.clone()))?;
            self.check_reach(tests, &entrants)?;
            let mut passing =
                Vec::from_iter(baselines::passing(tests, &entrants).into_iter().map(|(entrant, _)| entrant));
            let faults = faults::try_faults(self, &fleet, &passing);
            // A test that has drifted must not spare a mutant the others.
            let has_drifted = |key| faults.as_ref().is_ok_and(|it| it.cells.get(key).is_some_and(|cells| cells.flaky));
            passing.retain(|entrant| !has_drifted(&entrant.test.key));
            let decided = cells::decide(self, &fleet, &passing, &new, watched)?;
            if decided.strays.is_subset(&strays) {
                break (entrants, new, faults, decided);
            }
            strays.extend(decided.strays);
        };
        let mut usable = baselines::passing(tests, &entrants);
        let passing: Vec<&Entrant> = usable.iter().map(|(entrant, _)| *entrant).collect();
        let baseline = |test: &Test| {
            let drifted = decided.cells.get(&test.key).is_some_and(|cells| cells.flaky);
            let drifted = drifted
                || faults.as_ref().is_ok_and(|faults| faults.cells.get(&test.key).is_some_and(|cells| cells.flaky));
            entrants
                .get(&test.key)
                .map(|entrant| if drifted { Baseline::Flaky } else { entrant.standing.value.baseline.clone() })
        };
        let baselines: Vec<Option<Baseline>> = tests.iter().map(baseline).collect();
        *counts = count_cells(sources, tests, &baselines, &decided);
        self.check_suites(tests, baseline)?;
        usable.retain(|(entrant, _)| baseline(entrant.test) == Some(Baseline::Pass));
        let built = faults.iter().flat_map(|faults| &faults.built);
        let verifier = Verifier {
            bench: self,
            sources,
            grounds: &grounds,
            instrumenter: &fleet.instrumenter,
            programs: (!properties.is_empty()).then(|| fleet.whole(self)).transpose()?,
            tests: usable,
            faults: built.collect(),
            plain: self.reference(),
        };
        let rows: Vec<usize> = sources.chosen().map(|it| it.row).filter(|row| !decided.invalid.contains(row)).collect();
        let versions =
            rows.iter().map(|&row| Version::Row(row)).chain(verifier.faults.iter().map(|it| Version::of_fault(it)));
        let versions = Vec::from_iter(BTreeSet::from_iter(versions));
        let properties = verifier.expand(&properties)?;
        let checked = verifier.decide(&Vec::from_iter(&properties), &versions)?;
        let is_waiting =
            |it: &Checked| self.make.dry && !new.0.is_empty() && matches!(it.property.checker, Checker::Monitor);
        checked.iter().filter(|it| it.is_usable()).for_each(|it| *counts += count_checks(&rows, it, is_waiting(it)));
        let faults = faults.as_ref().map_err(Error::clone)?;
        if self.make.graph().is_stale() {
            return Err(Error::Pending);
        }
        let entrants: Vec<&Entrant> = tests.iter().map(|test| &entrants[&test.key]).collect();
        let mut baselines: Vec<Baseline> = baselines.into_iter().flatten().collect();
        self.find_order_dependence(tests, &entrants, &mut baselines)?;
        self.warn_of_tests_left_out(tests, &baselines);
        self.warn_of_unseen_files(&entrants);
        self.warn_of_idle_tests(&passing);
        verifier.warn_of(&checked, &versions)?;
        let subsets = self.subsets(tests, &entrants, &baselines)?;
        let split = |(key, mut cells): (Digest, Cells)| {
            let detours = std::mem::take(&mut cells.detours);
            ((key, cells), (key, detours))
        };
        let (verdicts, detours) = decided.cells.into_iter().map(split).unzip();
        let (entered, verdicts) = ((tests, &entrants[..], baselines), (verdicts, &decided.invalid));
        let matrix = timed(stages::AGGREGATE, || self.aggregate(sources, entered, verdicts, &checked, faults))?;
        then(Finished {
            matrix: Matrix { subsets, ..matrix },
            anatomy: &fleet.anatomy,
            tests,
            entrants,
            detours,
            verifier,
            checked,
        })
    }

    fn aggregate(
        &self,
        sources: &Sources,
        (tests, entrants, baselines): (&[Test], &[&Entrant], Vec<Baseline>),
        (verdicts, invalid): (Vec<(Digest, Cells)>, &BTreeSet<usize>),
        checked: &[Checked],
        faults: &Faults,
    ) -> Result<Matrix> {
        let by_key: HashMap<Digest, &Entrant> = entrants.iter().map(|&entrant| (entrant.test.key, entrant)).collect();
        let rows = sources.catalogue.rows.len();
        let with_reach = |(key, Cells { verdicts, mut rates, .. }): (Digest, Cells)| {
            let kills = verdicts.killed_rows(rows);
            rates.retain(|it| kills[it.row as usize]);
            rates.sort_by_key(|it| it.row);
            let reach = by_key[&key].standing.value.reach.clone().with_kills(&kills);
            (key, (Arc::new(verdicts), Arc::new(kills), Arc::new(reach), Arc::new(rates)))
        };
        let columns: HashMap<Digest, _> = verdicts.into_par_iter().map(with_reach).collect();
        let detector = |((test, entrant), baseline): ((&Test, &&Entrant), Baseline)| {
            let (verdicts, kills, reach, rates) =
                columns.get(&test.key).filter(|_| baseline == Baseline::Pass).cloned().unwrap_or_default();
            let (id, key, set) = (test.id.clone(), test.definition.short(), test.suite.clone());
            Detector {
                check: None,
                id,
                key,
                kind: Kind::Test,
                set,
                baseline,
                cost: entrant.standing.value.cost * test.repeat,
                machine: entrant.standing.value.machine.clone(),
                verdicts,
                kills,
                reach,
                rates,
                may_vary: entrant.may_vary(),
            }
        };
        let mut detectors: Vec<Detector> = tests.iter().zip(entrants).zip(baselines).map(detector).collect();
        let tests_vary = detectors.iter().any(|it| it.may_vary && it.baseline.is_usable());
        detectors.par_extend(checked.par_iter().map(|it| property_column(it, rows, tests_vary)));
        let usable = tests.iter().zip(&detectors).filter(|(_, detector)| detector.baseline.is_usable());
        let met = Vec::from_iter(usable.filter_map(|(test, _)| faults.cells.get(&test.key)));
        let fault = |built @ (fault, program): &(Fault, Digest)| {
            let by_tests = met.iter().map(|cells| cells.verdicts[program]);
            let by_properties =
                checked.iter().filter(|it| it.is_usable()).map(|it| it.verdict(Version::of_fault(built)));
            FaultResult { name: fault.name.clone(), verdicts: by_tests.chain(by_properties).collect() }
        };
        let faults = faults.built.par_iter().map(fault).collect();
        let columns: Vec<&Detector> = detectors.iter().filter(|detector| detector.baseline.is_usable()).collect();
        if detectors.is_empty() {
            return Err(Error::Setup(format!("no property could be drawn:\n  {}", self.warnings().join("\n  "))));
        } else if columns.is_empty() {
            let reasons =
                checked.iter().filter_map(|it| Some(format!("\n  {}: {}", it.property.id(), it.baseline()?.reason()?)));
            return Err(Error::Setup(format!(
                "every property is unknown on the original:{}",
                reasons.collect::<String>()
            )));
        }
        let mutants = statuses::settle(self, sources, &columns, invalid)?;
        Ok(Matrix {
            extent: sources.choice.extent.clone(),
            row_count: rows,
            mutants,
            detectors,
            faults,
            subsets: Vec::new(),
        })
    }
}

/// A test without a baseline is taken to pass.
fn count_cells(sources: &Sources, tests: &[Test], baselines: &[Option<Baseline>], decided: &Decided) -> CellCounts {
    let rows: Vec<usize> =
        sources.chosen().map(|mutant| mutant.row).filter(|row| !decided.invalid.contains(row)).collect();
    let mut counts = CellCounts::default();
    for (test, _) in tests.iter().zip(baselines).filter(|(_, baseline)| matches!(baseline, None | Some(Baseline::Pass)))
    {
        let computed = match decided.lacked.get(&test.key) {
            Some(lacked) if lacked.is_clear() => 0,
            Some(lacked) => rows.iter().filter(|&&row| lacked[row]).count(),
            None => rows.len(),
        };
        counts +=
            CellCounts { total: rows.len() as u64, cached: (rows.len() - computed) as u64, computed: computed as u64 };
    }
    counts
}

fn count_checks(rows: &[usize], checked: &Checked, is_waiting: bool) -> CellCounts {
    let computed = rows.iter().filter(|&&row| is_waiting || checked.lacked.contains(&Version::Row(row))).count() as u64;
    CellCounts { total: rows.len() as u64, cached: rows.len() as u64 - computed, computed }
}

fn property_column(checked: &Checked, rows: usize, tests_vary: bool) -> Detector {
    let (property, mut verdicts) = (checked.property, Column::undecided(rows));
    (0..rows).for_each(|row| verdicts.set(row, checked.verdict(Version::Row(row))));
    Detector {
        id: property.id(),
        key: property.definition().short(),
        kind: Kind::Property {
            checker: property.checker.name(),
            pattern: property.temporal.as_ref().map(|it| it.form()),
        },
        set: property.set.clone(),
        check: Some(property.check()),
        baseline: Baseline::Checked(checked.baseline().map_or(Answer::Unknown, |finding| finding.answer)),
        cost: checked.cost(),
        machine: checked.machine.clone(),
        kills: Arc::new(verdicts.killed_rows(rows)),
        verdicts: Arc::new(verdicts),
        reach: Arc::default(),
        rates: Arc::default(),
        may_vary: tests_vary && matches!(property.checker, Checker::Monitor),
    }
}

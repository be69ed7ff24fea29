//! Decides `monitor` properties. Each test runs once on each version for them all, and is cached by itself.

use super::ground::{Ground, names_lines};
use super::woven::{Vehicle, Woven, does_not_build, is_faithful};
use super::{Checked, Verifier, Version, claim_of};

use crate::digest::Digest;
use crate::error::Result;
use crate::graph::{Item, Ledger, Recipe};
use crate::manifest::Property;
use crate::model::Answer;
use crate::pipeline::baselines::{Entrant, mark_missing};
use crate::pipeline::batches::{at_once, work_through};
use crate::pipeline::stages;
use crate::pipeline::trial::Trial;
use crate::sandbox::{Ending, Run};
use crate::verify::monitor::{self, Blindness, Notes, Results};
use crate::verify::paths::Claim;
use crate::verify::{Detail, Finding};
use crate::wording::{count, some_of};
use fixedbitset::FixedBitSet;
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Mutex;

/// What some runs of one test showed.
#[derive(Default, Serialize, Deserialize)]
struct Watched {
    versions: Vec<Version>,
    /// Each property's key, with the positions of the versions that violate it.
    violations: Vec<(Digest, Vec<u32>)>,
    /// The positions of the versions that could not be watched.
    unwatched: Vec<u32>,
    /// Some properties, each with the position of a version that has events which it needs and cannot see.
    blind: Vec<(Digest, u32)>,
    /// The properties whose entry the original enters.
    entered: Vec<Digest>,
    /// The woven original does not behave as the plain one, so the test shows nothing.
    is_unfaithful: bool,
}

/// All that is known under one test. Versions are positions among the wanted ones, the original first.
#[derive(Default)]
struct Tally {
    /// Some properties, and the versions that have been run for them.
    run: Vec<(FixedBitSet, FixedBitSet)>,
    violated: BTreeMap<usize, FixedBitSet>,
    unwatched: FixedBitSet,
    /// Pairs of a property and a version.
    blind: BTreeSet<(usize, usize)>,
    entered: FixedBitSet,
    is_unfaithful: bool,
}

/// A woven program, ready for the claims that are being watched.
struct Prepared {
    woven: Woven,
    tables: Vec<u8>,
    /// The positions of the claims that it cannot decide.
    blind: Vec<usize>,
}

struct Watch<'w> {
    verifier: &'w Verifier<'w>,
    ground: &'w Ground<'w>,
    properties: &'w [&'w Property],
    keys: Vec<Digest>,
    versions: Vec<Version>,
    positions: FxHashMap<Version, usize>,
    tallies: HashMap<Digest, Mutex<Tally>>,
}

impl Verifier<'_> {
    pub(super) fn by_monitor<'p>(&self, properties: &[&'p Property], versions: &[Version]) -> Result<Vec<Checked<'p>>> {
        let (blindness, mut checked) = (Blindness::of(&self.grounds.of(properties[0]).original), Vec::new());
        let mut visible = Vec::new();
        for &property in properties {
            match claim_of(property).and_then(|claim| blindness.reason(&claim)) {
                None => visible.push(property),
                Some(reason) => {
                    let findings = [(Version::Original, Finding::unknown(reason))].into_iter().collect();
                    checked.push(Checked { property, findings, lacked: Default::default(), machine: String::new() });
                }
            }
        }
        if !visible.is_empty() {
            checked.extend(self.watch_all(&visible, versions)?);
        }
        Ok(checked)
    }

    fn watch_all<'p>(&self, properties: &[&'p Property], versions: &[Version]) -> Result<Vec<Checked<'p>>> {
        let ground = self.grounds.of(properties[0]);
        let versions: Vec<Version> = [Version::Original].into_iter().chain(versions.iter().copied()).collect();
        let watch = Watch {
            verifier: self,
            ground,
            properties,
            keys: properties
                .iter()
                .map(|it| Digest::of(&(it.definition(), names_lines(it).then_some(ground.layout))))
                .collect(),
            positions: versions.iter().copied().zip(0..).collect(),
            versions,
            tallies: self.tests.iter().map(|(entrant, _)| (entrant.test.key, Mutex::default())).collect(),
        };
        let recipe = Recipe::new("monitor", 2)
            .with("the monitor", &(monitor::RUNTIME, crate::verify::java::MONITOR))
            .with("the monitor's path", &self.plain);
        let recipe = self.programs.iter().fold(recipe, |recipe, programs| recipe.including(&programs.recipe));
        let name = format!("the monitors{}", if self.plain { ", plainly" } else { "" });
        let ledger = Ledger::open(
            self.bench.make,
            &name,
            recipe,
            |key| watch.tallies.contains_key(&key),
            |item| watch.note(item),
        );
        let lacked = watch.fill(&ledger)?;
        let is_settled = |lacked: &FixedBitSet| !self.bench.make.dry || lacked.is_clear();
        let close = |(index, (&property, lacked)): (usize, (&&'p Property, FixedBitSet))| Checked {
            property,
            findings: if is_settled(&lacked) { watch.findings(index) } else { FxHashMap::default() },
            lacked: lacked.ones().map(|position| watch.versions[position]).collect(),
            // It costs what the tests do.
            machine: self.tests.first().map_or_else(String::new, |(it, _)| it.standing.value.machine.clone()),
        };
        let checked = properties.par_iter().zip(lacked).enumerate().map(close).collect();
        watch.warn();
        Ok(checked)
    }
}

impl Watch<'_> {
    fn note(&self, Item { key, value, .. }: Item<Watched>) {
        let size = self.versions.len();
        let set = |positions: &mut dyn Iterator<Item = usize>| {
            let mut set = FixedBitSet::with_capacity(size);
            set.extend(positions.filter_map(|position| self.positions.get(&value.versions[position]).copied()));
            set
        };
        let indexes = |wanted: Digest| (0..self.keys.len()).filter(move |&index| self.keys[index] == wanted);
        let mut tally = self.tallies[&key].lock().unwrap();
        for (property, positions) in value.violations.iter().filter(|(_, positions)| !positions.is_empty()) {
            let violated = set(&mut positions.iter().map(|&it| it as usize));
            indexes(*property).for_each(|index| tally.violated.entry(index).or_default().union_with(&violated));
        }
        let properties = value.violations.iter().flat_map(|(property, _)| indexes(*property)).collect();
        tally.run.push((properties, set(&mut (0..value.versions.len()))));
        tally.unwatched.union_with(&set(&mut value.unwatched.iter().map(|&it| it as usize)));
        for &(property, position) in &value.blind {
            let version = self.positions.get(&value.versions[position as usize]);
            tally.blind.extend(indexes(property).filter_map(|index| Some((index, *version?))));
        }
        tally.entered.extend(value.entered.iter().flat_map(|&property| indexes(property)));
        tally.is_unfaithful |= value.is_unfaithful;
    }

    /// The versions whose runs of a test may differ from the original's, and the original.
    fn needed(&self, entrant: &Entrant) -> FixedBitSet {
        let reached = (!self.verifier.plain).then_some(&entrant.standing.value.reach.reached);
        let is_needed = |version| !matches!((version, &reached), (Version::Row(row), Some(reached)) if !reached[row]);
        let mut needed = FixedBitSet::with_capacity(self.versions.len());
        needed.extend((0..self.versions.len()).filter(|&position| is_needed(self.versions[position])));
        needed
    }

    /// Runs what the cache lacks, unless this is a dry run, and says which versions that is for each property.
    fn fill(&self, ledger: &Ledger) -> Result<Vec<FixedBitSet>> {
        let (verifier, bench) = (self.verifier, self.verifier.bench);
        let (mut lacked, mut to_run) = (vec![FixedBitSet::new(); self.properties.len()], Vec::new());
        let mut reasons = vec![BTreeSet::new(); self.properties.len()];
        for (entrant, _) in &verifier.tests {
            let (tally, needed, mut any) =
                (self.tallies[&entrant.test.key].lock().unwrap(), self.needed(entrant), FixedBitSet::new());
            for index in (0..self.properties.len()).filter(|_| !tally.is_unfaithful) {
                let mut lacking = needed.clone();
                tally
                    .run
                    .iter()
                    .filter(|(properties, _)| properties.contains(index))
                    .for_each(|(_, run)| lacking.difference_with(run));
                if lacking[0] {
                    // A new run of the original decides for the mutants that it does not reach, too.
                    lacked[index] = FixedBitSet::from_iter(0..self.versions.len());
                }
                if !lacking.is_clear() {
                    reasons[index].extend(ledger.why_missing(entrant.test.key));
                }
                lacked[index].union_with(&lacking);
                any.union_with(&lacking);
            }
            to_run
                .extend((!any.is_clear()).then(|| (*entrant, Vec::from_iter(any.ones().map(|it| self.versions[it])))));
        }
        for ((property, lacked), reasons) in self.properties.iter().zip(&lacked).zip(reasons) {
            let missing = (!lacked.is_clear()).then(|| (property.id(), Vec::from_iter(reasons)));
            mark_missing(bench, &stages::verify(&property.set), "a new or edited property, test or mutant", missing);
        }
        if !bench.make.dry && !to_run.is_empty() {
            let watched: Vec<usize> = (0..lacked.len()).filter(|&index| !lacked[index].is_clear()).collect();
            self.run(ledger, &to_run, &watched)?;
        }
        Ok(lacked)
    }

    fn run(&self, ledger: &Ledger, to_run: &[(&Entrant, Vec<Version>)], watched: &[usize]) -> Result<()> {
        let (verifier, bench) = (self.verifier, self.verifier.bench);
        let claims: Vec<Claim> = watched.iter().filter_map(|&index| claim_of(self.properties[index])).collect();
        let schemata_serves = verifier.schemata_serves(self.ground, &claims)?;
        let needs = |(entrant, versions): &(&Entrant, Vec<Version>)| {
            BTreeSet::from_iter(
                versions
                    .iter()
                    .chain([&Version::Original])
                    .map(|&version| verifier.vehicle(version, entrant, schemata_serves)),
            )
        };
        let vehicles: BTreeSet<Vehicle> = to_run.iter().flat_map(needs).collect();
        bench.begin("building for the monitors", vehicles.len());
        let build = |vehicle: Vehicle| {
            let woven = verifier.weave(self.ground, vehicle)?;
            if let (Err(messages), Vehicle::Schemata | Vehicle::Plain(Version::Original)) = (&woven, vehicle) {
                return Err(does_not_build(bench.subject, messages));
            }
            bench.advance(1);
            let prepare = |woven: Woven| Prepared {
                tables: monitor::tables(&Vec::from_iter(&claims), &woven.numbering, Notes::None),
                blind: (0..claims.len()).filter(|&it| !woven.can_decide(&claims[it])).collect(),
                woven,
            };
            Ok((vehicle, woven.ok().map(prepare)))
        };
        let builds: BTreeMap<Vehicle, Option<Prepared>> = vehicles.into_par_iter().map(build).collect::<Result<_>>()?;
        let pieces = to_run
            .iter()
            .flat_map(|(entrant, versions)| versions.chunks(at_once(entrant)).map(move |some| (*entrant, some)));
        bench.begin("runs under the monitors", to_run.iter().map(|(_, versions)| versions.len()).sum());
        let keys: Vec<Digest> = watched.iter().map(|&index| self.keys[index]).collect();
        let work = |&(entrant, versions): &(&Entrant, &[Version])| {
            self.watch(entrant, versions, &keys, &builds, schemata_serves)
                .inspect(|_| bench.advance(versions.len()))
                .map(|item| vec![item])
        };
        work_through(ledger, &Vec::from_iter(pieces), work, |item| self.note(item))
    }

    fn watch(
        &self,
        entrant: &Entrant,
        versions: &[Version],
        keys: &[Digest],
        builds: &BTreeMap<Vehicle, Option<Prepared>>,
        schemata_serves: bool,
    ) -> Result<Item<Watched>> {
        let (verifier, mut trial) = (self.verifier, Trial::new(self.verifier.bench, entrant));
        let violations = keys.iter().map(|&key| (key, Vec::new())).collect();
        let mut watched = Watched { versions: versions.to_vec(), violations, ..Watched::default() };
        let mut by_vehicle: BTreeMap<Vehicle, Vec<u32>> = BTreeMap::new();
        versions.iter().zip(0..).for_each(|(&it, position)| {
            by_vehicle.entry(verifier.vehicle(it, entrant, schemata_serves)).or_default().push(position)
        });
        for (vehicle, positions) in by_vehicle {
            let Some(Prepared { woven, tables, blind }) = &builds[&vehicle] else {
                watched.unwatched.extend(positions);
                continue;
            };
            watched.blind.extend(blind.iter().flat_map(|&claim| positions.iter().map(move |&it| (keys[claim], it))));
            let runs: Vec<Run> = positions
                .iter()
                .map(|&it| verifier.woven_run(entrant, woven, vehicle, versions[it as usize], Notes::None))
                .collect();
            for (position, outcome) in positions.into_iter().zip(trial.outcomes(runs, tables)?) {
                let results = Results::of(&outcome.control);
                if versions[position as usize] == Version::Original {
                    watched.is_unfaithful = !is_faithful(entrant, &outcome);
                    watched
                        .entered
                        .extend(keys.iter().enumerate().filter(|(it, _)| results.was_entered(*it)).map(|(_, key)| key));
                }
                watched.unwatched.extend(matches!(outcome.ending, Ending::NotStarted(_)).then_some(position));
                for (property, (_, violating)) in watched.violations.iter_mut().enumerate() {
                    violating.extend(results.was_violated(property).then_some(position));
                }
            }
        }
        Ok(Item { key: entrant.test.key, value: watched, reads: trial.reads() })
    }

    /// A version violates a property if its run of any test does.
    fn findings(&self, property: usize) -> FxHashMap<Version, Finding> {
        let (mut witnesses, mut unwatched) = (vec![None; self.versions.len()], FixedBitSet::new());
        let (mut cost, mut has_a_test, mut blind) = (std::time::Duration::ZERO, false, FixedBitSet::new());
        for &(entrant, alike) in &self.verifier.tests {
            let tally = self.tallies[&entrant.test.key].lock().unwrap();
            cost += entrant.standing.value.cost * alike;
            if tally.is_unfaithful {
                continue;
            }
            has_a_test = true;
            unwatched.union_with(&tally.unwatched);
            blind.extend(tally.blind.range((property, 0)..(property + 1, 0)).map(|(_, position)| *position));
            let Some(violated) = tally.violated.get(&property) else { continue };
            let as_the_original = violated.contains(0).then(|| self.needed(entrant));
            for position in violated.ones().chain(as_the_original.iter().flat_map(FixedBitSet::zeroes)) {
                witnesses[position].get_or_insert(&entrant.test.id);
            }
        }
        let finding = |position: usize| match witnesses[position] {
            _ if blind.contains(position) => Finding::unknown("a monitor cannot see all its events"),
            Some(test) => Finding::with(Answer::Violated, Detail::Test(test.clone())),
            None if !has_a_test => Finding::unknown("no test behaves as usual while it is watched"),
            None if unwatched.contains(position) => Finding::unknown("it does not build with the monitors' hooks"),
            None => Answer::Holds.into(),
        };
        let with_cost = |position| if position == 0 { Finding { cpu: cost, ..finding(0) } } else { finding(position) };
        self.versions.iter().enumerate().map(|(position, &version)| (version, with_cost(position))).collect()
    }

    fn warn(&self) {
        let (bench, mut entered, mut unfaithful) = (self.verifier.bench, FixedBitSet::new(), Vec::new());
        for (entrant, _) in &self.verifier.tests {
            let tally = self.tallies[&entrant.test.key].lock().unwrap();
            entered.union_with(&tally.entered);
            unfaithful.extend(tally.is_unfaithful.then_some(&entrant.test.id));
        }
        if !unfaithful.is_empty() {
            let (tests, ids) = (count(unfaithful.len(), "test"), some_of(&unfaithful));
            bench.warn(format!(
                "the monitors leave out {tests}, under which reporting events changes the original's outcome: {ids}"
            ));
        }
        for (_, property) in self.properties.iter().enumerate().filter(|(index, _)| !entered.contains(*index)) {
            bench.warn(format!("the property {} is vacuous: no test enters `{}`", property.id(), property.entry()));
        }
    }
}

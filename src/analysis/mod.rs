//! Figures that follow from a matrix alone. Nothing here reads, writes or looks at a clock.

mod bits;
mod breakdown;
pub mod cover;
mod curve;
mod difference;
mod heat;
mod hybrid;
mod quality;
mod questions;
mod reduction;
mod sampling;
mod score;
mod selective;
mod statistics;
mod study;
mod subsets;
mod subsumption;

pub use bits::transpose;
pub use breakdown::{Breakdown, Group, KilledBy};
use curve::Curve;
pub use difference::Difference;
use hybrid::Hybrid;
pub use quality::{MCOV_RANGE, OperatorQuality};
pub use questions::{Duel, Mix, Pooled, Questions, Sort, Technique};
pub use reduction::{Dropped, Goal, Reduction, Totals};
pub use sampling::{Sampled, Statistics};
pub use score::{Score, scorer, undecided_cells};
pub use selective::Selection;
pub use statistics::estimate;
pub use study::StudyAnalysis;
pub use subsets::SubsetFigures;

use crate::model::{Dataset, DetectorRecord, MutantRecord, Settings, Status};
use crate::wording::{count, mixed_machines};
use fixedbitset::FixedBitSet;
use serde::{Deserialize, Serialize};

/// A figure that does not exist is `None` or empty, and `absent` says why.
#[derive(Default, Serialize, Deserialize)]
pub struct Analysis {
    pub name: String,
    pub score: Option<f64>,
    /// Of a sample.
    pub score_interval: Option<(f64, f64)>,
    pub score_without_duplicates: Option<f64>,
    pub undecided_cells: u64,
    pub dominators: Option<usize>,
    /// Dominators, of those and the survivors that are no duplicates.
    pub dominator_score: Option<f64>,
    pub operators: Vec<OperatorQuality>,
    pub hybrid: Hybrid,
    pub breakdown: Breakdown,
    pub curves: Vec<Curve>,
    /// Positions among the mutants, those that most deserve a test first.
    pub survivors: Vec<usize>,
    /// For each of the dataset's mutants.
    pub mutants: Vec<MutantFigures>,
    pub statistics: Statistics,
    pub heat_map: heat::HeatMap,
    /// Each figure's name, and why it does not exist.
    pub absent: Vec<(String, String)>,
    pub notes: Vec<String>,
    pub suites: selective::AdequateSuites,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct MutantFigures {
    pub killing_tests: usize,
    pub killing_properties: usize,
    pub reaching_tests: Option<usize>,
    #[serde(rename = "dominator")]
    pub is_dominator: bool,
    pub quality: Option<f64>,
    pub coverage_quality: Option<f64>,
    #[serde(rename = "difficult_to_reach")]
    pub is_difficult_to_reach: bool,
}

/// A dataset with its detectors in an order that does not depend on that of its columns.
struct Grid<'a> {
    data: &'a Dataset,
    settings: Settings,
    seed: u64,
    /// The tests, and then the properties, each by key and id.
    detectors: Vec<&'a DetectorRecord>,
    tests: usize,
    /// For each mutant, over `detectors`.
    killers: Vec<FixedBitSet>,
    /// The mutants that are part of scores.
    counted: usize,
}

impl<'a> Grid<'a> {
    fn new(data: &'a Dataset, settings: Settings, seed: u64) -> Grid<'a> {
        Grid::over(data, data.detectors.iter().collect(), settings, seed)
    }

    /// As if the dataset had no other detectors.
    fn over(data: &'a Dataset, mut detectors: Vec<&'a DetectorRecord>, settings: Settings, seed: u64) -> Grid<'a> {
        detectors.sort_by_key(|it| (it.is_property, &it.key, &it.id));
        let killers = transpose(&Vec::from_iter(detectors.iter().map(|it| &it.kills)), data.mutants.len());
        let tests = detectors.partition_point(|it| !it.is_property);
        Grid { data, settings, seed, detectors, tests, killers, counted: data.counted() }
    }

    fn tests(&self) -> &[&'a DetectorRecord] {
        &self.detectors[..self.tests]
    }

    fn properties(&self) -> &[&'a DetectorRecord] {
        &self.detectors[self.tests..]
    }

    fn names_operators(&self) -> bool {
        self.data.mutants.iter().all(|it| it.operator != MutantRecord::UNKNOWN_OPERATOR)
    }

    fn score(&self, killed: usize) -> f64 {
        killed as f64 / self.counted.max(1) as f64
    }

    /// The fewest that give this score.
    fn kills_for(&self, score: f64) -> usize {
        (score * self.counted as f64 - 1e-9).ceil() as usize
    }

    fn kills_of<'d>(&self, set: impl IntoIterator<Item = &'d &'a DetectorRecord>) -> FixedBitSet
    where
        'a: 'd,
    {
        let mut kills = FixedBitSet::with_capacity(self.data.mutants.len());
        set.into_iter().for_each(|detector| kills.union_with(&detector.kills));
        kills
    }

    fn cost_of_tests(&self) -> f64 {
        self.tests().iter().map(|test| test.cost).sum()
    }

    /// However many monitors a set holds, the tests run once.
    fn cost_of(&self, set: &[&DetectorRecord]) -> Option<f64> {
        let watches = set.iter().any(|it| it.watches_tests);
        let own = set.iter().filter(|it| !watches || it.is_property && !it.watches_tests).map(|it| it.cost);
        self.data.has_costs.then(|| own.fold(if watches { self.cost_of_tests() } else { 0.0 }, |sum, cost| sum + cost))
    }

    /// A random source for one purpose, so that no figure depends on which others were computed.
    fn random(&self, purpose: &str, sample: u32) -> fastrand::Rng {
        let digest = blake3::hash(format!("{} {purpose} {sample}", self.seed).as_bytes());
        fastrand::Rng::with_seed(u64::from_le_bytes(digest.as_bytes().as_chunks().0[0]))
    }
}

impl Analysis {
    pub fn of(data: &Dataset, settings: Settings, seed: u64) -> Analysis {
        let grid = Grid::new(data, settings, seed);
        let killed = data.mutants.iter().filter(|it| it.status == Status::Killed).count() as u64;
        let mut analysis = Analysis {
            name: data.name.clone(),
            score: data.score(),
            score_interval: Score { killed, of: grid.counted as u64 }.interval(&data.extent),
            score_without_duplicates: data.score_without_duplicates(),
            undecided_cells: data.undecided_cells,
            mutants: breakdown::count_killers(&grid),
            operators: quality::operators(&grid),
            ..Analysis::default()
        };
        analysis.hybrid.target = settings.target;
        analysis.notes.extend(mixed_machines(data.machines().into_keys()));
        analysis.survivors = subsumption::rank_survivors(&grid, &analysis);
        let all = "quality, subsumption, hybrid sets, selective mutation, statistics";
        if grid.counted == 0 {
            analysis.note_absent("every figure", "no mutant counts");
        } else if data.extent.stops_at_first_kill {
            analysis.note_absent(all, "the matrix names only the first killer of each mutant");
        } else {
            analysis.complete(&grid);
        }
        analysis
    }

    fn complete(&mut self, grid: &Grid) {
        let (data, dominators) = (grid.data, subsumption::dominators(grid));
        self.dominators = Some(dominators.count_ones(..));
        self.dominator_score = subsumption::score_on(grid, &dominators);
        dominators.ones().for_each(|mutant| self.mutants[mutant].is_dominator = true);
        (self.breakdown, self.heat_map) = rayon::join(|| Breakdown::of(grid, &dominators), || heat::HeatMap::of(grid));
        let ((hybrid, ()), (statistics, (curves, suites))) = rayon::join(
            || rayon::join(|| Hybrid::of(grid), || quality::measure(grid, &mut self.operators, &mut self.mutants)),
            || rayon::join(|| Statistics::of(grid), || (curve::curves(grid), selective::AdequateSuites::draw(grid))),
        );
        (self.hybrid, self.statistics, self.curves, self.suites) = (hybrid, statistics, curves, suites);
        let reasons = [
            (grid.tests == 0, "quality, selective mutation", "there are no tests"),
            (grid.tests > 0 && !data.has_coverage, "coverage quality", "there is no coverage matrix"),
            (!grid.names_operators(), "selective mutation", "the mutants' operators are not known"),
            (!data.has_costs, "costs", "the detectors' costs are not known, so each set is a smallest one"),
            (self.hybrid.cheapest.is_none(), "the cheapest and smallest sets", "no set reaches the target"),
            (grid.properties().is_empty(), "tests against properties", "there are no properties"),
            (data.faults.is_empty(), "how well scores predict faults", "there are no known faults"),
        ];
        reasons.into_iter().filter(|(applies, ..)| *applies).for_each(|(_, figure, why)| self.note_absent(figure, why));
        let is_unattributed =
            |(mutant, killers): &(&MutantRecord, &FixedBitSet)| mutant.status == Status::Killed && killers.is_clear();
        if let some @ 1.. = data.mutants.iter().zip(&grid.killers).filter(is_unattributed).count() {
            self.notes.push(format!("{} killed by no named detector count in the score alone", count(some, "mutant")));
        }
    }

    fn note_absent(&mut self, figure: &str, why: &str) {
        self.absent.push((figure.to_owned(), why.to_owned()));
    }
}

#[cfg(test)]
mod tests;

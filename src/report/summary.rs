//! `summary.json`: the figures of each subject, and what the closing summary shows.

use crate::analysis::{Score, estimate, scorer, undecided_cells};
use crate::model::{
    Answer, Baseline, Check, Detector, Extent, Matrix, MutantResult, Operator, Settings, Status, Subset,
};
use crate::text;
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};

const FORMAT_VERSION: u32 = 1;
const SURVIVORS_SHOWN: usize = 10;

#[derive(Serialize, Deserialize)]
pub struct StudySummary {
    pub version: u32,
    pub name: Option<String>,
    pub seed: u64,
    #[serde(default)]
    pub analysis: Settings,
    /// Over the mutants of all subjects. Nothing unless every subject has results.
    pub score: Option<f64>,
    pub subjects: Vec<SubjectState>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct SubjectState {
    pub name: String,
    /// Why the latest run gave no results. Any files in the subject's folder are then from an earlier one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
    #[serde(flatten)]
    pub summary: Option<Summary>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Summary {
    /// `fast` or `reference`.
    pub path: String,
    pub score: Option<f64>,
    /// Of a sample.
    pub score_interval: Option<(f64, f64)>,
    pub score_without_duplicates: Option<f64>,
    #[serde(default)]
    pub extent: Extent,
    pub mutants: MutantCounts,
    pub tests: TestCounts,
    pub properties: PropertyCounts,
    /// The ids of the properties that watch the tests.
    pub monitors: Vec<String>,
    /// By the properties' ids.
    #[serde(default)]
    pub checks: BTreeMap<String, Check>,
    /// Like the score of a suite or a set, it needs more than first kills.
    pub killed_by: Option<KillerCounts>,
    pub cells: u64,
    pub undecided_cells: u64,
    pub operators: Vec<OperatorScore>,
    pub suites: Vec<SuiteScore>,
    #[serde(default)]
    pub subsets: Vec<SubsetScore>,
    pub property_sets: Vec<PropertySetScore>,
    pub faults: FaultCounts,
    /// That measured the costs.
    #[serde(default)]
    pub machines: BTreeSet<String>,
    pub first_survivors: Vec<Survivor>,
    pub warnings: Vec<String>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct MutantCounts {
    pub total: u64,
    pub killed: u64,
    pub survived: u64,
    pub unreached: u64,
    pub equivalent: u64,
    #[serde(default)]
    pub ignored: u64,
    pub invalid: u64,
    pub duplicates: u64,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct TestCounts {
    pub total: u64,
    pub pass: u64,
    pub fail: u64,
    pub flaky: u64,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct PropertyCounts {
    pub total: u64,
    pub holds: u64,
    pub violated: u64,
    pub unknown: u64,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct KillerCounts {
    pub tests_only: u64,
    pub properties_only: u64,
    pub both: u64,
    pub neither: u64,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct PropertySetScore {
    pub name: String,
    pub properties: u64,
    pub score: Option<f64>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct OperatorScore {
    pub operator: Operator,
    pub mutants: u64,
    pub killed: u64,
    pub score: Option<f64>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct SuiteScore {
    pub name: String,
    pub tests: u64,
    pub score: Option<f64>,
    pub cost_seconds: f64,
}

/// Means over its draws.
#[derive(Clone, Serialize, Deserialize)]
pub struct SubsetScore {
    pub name: String,
    pub draws: u64,
    pub tests: f64,
    pub score: Option<f64>,
    pub score_interval: Option<(f64, f64)>,
    pub cost_seconds: f64,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct FaultCounts {
    pub total: u64,
    pub undetected: Vec<String>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Survivor {
    pub id: String,
    pub operator: Operator,
    pub file: String,
    pub line: u32,
    pub original: String,
    pub replacement: String,
    pub status: Status,
}

impl StudySummary {
    pub fn new(name: Option<String>, seed: u64, analysis: Settings, subjects: Vec<SubjectState>) -> StudySummary {
        let add = |total: Score, state: &SubjectState| {
            let own = state.summary.as_ref()?.mutants.score();
            Some(Score { killed: total.killed + own.killed, of: total.of + own.of })
        };
        let score = subjects.iter().try_fold(Score::default(), add).and_then(Score::ratio);
        StudySummary { version: FORMAT_VERSION, name, seed, analysis, score, subjects }
    }
}

impl MutantCounts {
    pub fn score(&self) -> Score {
        Score { killed: self.killed, of: self.killed + self.survived + self.unreached }
    }
}

impl Summary {
    pub fn of(matrix: &Matrix, reference: bool, warnings: Vec<String>) -> Summary {
        let mutants =
            |test: &dyn Fn(&MutantResult) -> bool| matrix.mutants.iter().filter(|result| test(result)).count() as u64;
        let (score_of, is_complete) = (scorer(matrix), !matrix.extent.stops_at_first_kill);
        let with_status = |status| mutants(&|result| result.status == status);
        let detectors = |test: &dyn Fn(&Baseline) -> bool| {
            matrix.detectors.iter().filter(|detector| test(&detector.baseline)).count() as u64
        };
        let operator = |operator| {
            let score = Score::of(matrix.mutants.iter().filter(|result| result.mutant.operator == operator));
            OperatorScore {
                operator,
                mutants: mutants(&|result| result.mutant.operator == operator),
                killed: score.killed,
                score: score.ratio(),
            }
        };
        let suite = |set: &[&Detector]| SuiteScore {
            name: set[0].set.clone(),
            tests: set.len() as u64,
            score: score_of(set).ratio().filter(|_| is_complete),
            cost_seconds: set.iter().map(|detector| detector.cost).sum::<std::time::Duration>().as_secs_f64(),
        };
        let (columns, mut properties): (Vec<&Detector>, Vec<&Detector>) =
            (matrix.tests().collect(), matrix.properties().collect());
        let subset = |Subset { name, draws }: &Subset| {
            let suites =
                Vec::from_iter(draws.iter().map(|draw| suite(&Vec::from_iter(draw.iter().map(|&it| columns[it])))));
            let mean = |of: fn(&SuiteScore) -> f64| estimate(&Vec::from_iter(suites.iter().map(of))).mean;
            let score = suites.iter().map(|it| it.score).collect::<Option<Vec<f64>>>().map(|scores| estimate(&scores));
            SubsetScore {
                name: name.clone(),
                draws: draws.len() as u64,
                tests: mean(|it| it.tests as f64),
                score: score.map(|it| it.mean),
                score_interval: score.and_then(|it| it.interval).map(|(low, high)| (low.max(0.0), high.min(1.0))),
                cost_seconds: mean(|it| it.cost_seconds),
            }
        };
        properties.sort_by_key(|property| &property.set);
        let property_set = |set: &[&Detector]| PropertySetScore {
            name: set[0].set.clone(),
            properties: set.len() as u64,
            score: score_of(set).ratio().filter(|_| is_complete),
        };
        let answering = |answer| detectors(&|baseline| *baseline == Baseline::Checked(answer));
        let [by_tests, by_properties] = [&columns, &properties].map(|set| score_of(set).killed);
        let killed = with_status(Status::Killed);
        let undetected = matrix.faults.iter().filter(|fault| !fault.verdicts.iter().any(|verdict| verdict.is_kill()));
        Summary {
            path: if reference { "reference" } else { "fast" }.to_owned(),
            score: Score::of(&matrix.mutants).ratio(),
            score_interval: Score::of(&matrix.mutants).interval(&matrix.extent),
            extent: matrix.extent.clone(),
            score_without_duplicates: Score::of(matrix.mutants.iter().filter(|result| result.duplicate_of.is_none()))
                .ratio(),
            mutants: MutantCounts {
                total: matrix.mutants.len() as u64,
                killed,
                survived: with_status(Status::Survived),
                unreached: with_status(Status::Unreached),
                equivalent: with_status(Status::Equivalent),
                ignored: with_status(Status::Ignored),
                invalid: with_status(Status::Invalid),
                duplicates: mutants(&|result| result.duplicate_of.is_some()),
            },
            tests: TestCounts {
                total: detectors(&|baseline| !matches!(baseline, Baseline::Checked(_))),
                pass: columns.len() as u64,
                fail: detectors(&|baseline| matches!(baseline, Baseline::Fail(_))),
                flaky: detectors(&|baseline| *baseline == Baseline::Flaky),
            },
            properties: PropertyCounts {
                total: detectors(&|baseline| matches!(baseline, Baseline::Checked(_))),
                holds: answering(Answer::Holds),
                violated: answering(Answer::Violated),
                unknown: answering(Answer::Unknown),
            },
            monitors: matrix.properties().filter(|it| it.kind.watches_tests()).map(|it| it.id.clone()).collect(),
            checks: matrix.properties().filter_map(|it| Some((it.id.clone(), it.check.clone()?))).collect(),
            killed_by: is_complete.then(|| KillerCounts {
                tests_only: killed - by_properties,
                properties_only: killed - by_tests,
                both: by_tests + by_properties - killed,
                neither: with_status(Status::Survived) + with_status(Status::Unreached),
            }),
            cells: (matrix.rows().count() * matrix.columns().count()) as u64,
            undecided_cells: undecided_cells(matrix, matrix.columns()),
            operators: matrix
                .mutants
                .iter()
                .map(|result| result.mutant.operator)
                .collect::<BTreeSet<_>>()
                .into_iter()
                .map(operator)
                .collect(),
            suites: columns.chunk_by(|a, b| a.set == b.set).map(suite).collect(),
            subsets: matrix.subsets.iter().map(subset).collect(),
            property_sets: properties.chunk_by(|a, b| a.set == b.set).map(property_set).collect(),
            faults: FaultCounts {
                total: matrix.faults.len() as u64,
                undetected: undetected.map(|fault| fault.name.clone()).collect(),
            },
            machines: BTreeSet::from_iter(matrix.columns().map(|it| &it.machine)).into_iter().cloned().collect(),
            first_survivors: first_survivors(matrix),
            warnings,
        }
    }
}

/// In the order of the source, and one for each line, so that they show different gaps.
fn first_survivors(matrix: &Matrix) -> Vec<Survivor> {
    let is_survivor = |result: &&MutantResult| {
        matches!(result.status, Status::Survived | Status::Unreached) && result.duplicate_of.is_none()
    };
    let survivor = |MutantResult { mutant, status, .. }: &MutantResult| Survivor {
        id: mutant.id.clone(),
        operator: mutant.operator,
        file: text::decode(&mutant.file),
        line: mutant.line,
        original: mutant.original.clone(),
        replacement: mutant.replacement.clone(),
        status: *status,
    };
    let mut lines = BTreeSet::new();
    let survivors = matrix.mutants.iter().filter(is_survivor);
    survivors
        .filter(|result| lines.insert((&result.mutant.file, result.mutant.line)))
        .take(SURVIVORS_SHOWN)
        .map(survivor)
        .collect()
}

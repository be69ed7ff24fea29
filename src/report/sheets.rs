//! Which tables there are, and what goes into each.

use super::sheet::Cell::{self, Share};
use super::sheet::{Sheet, row};
use super::{Report, STUDY};
use crate::analysis::{Analysis, Group, KilledBy, MCOV_RANGE, OperatorQuality, Sampled, SubsetFigures};
use crate::model::{Dataset, Sample, Status, spelling};
use crate::wording::first_of;
use std::collections::BTreeSet;

type Rows = Vec<Vec<Cell>>;

/// What a subject and a whole study both have.
struct Figures<'a> {
    techniques: &'a [Group],
    sets: &'a [Group],
    patterns: &'a [Group],
    operators: &'a [OperatorQuality],
}

pub(super) fn sheet(name: &'static str, title: &'static str, columns: &str, rows: Rows) -> Sheet {
    Sheet {
        name,
        title,
        columns: ["subject"].into_iter().chain(columns.split(", ")).map(String::from).collect(),
        rows,
        is_long: false,
    }
}

fn long(sheet: Sheet) -> Sheet {
    Sheet { is_long: true, ..sheet }
}

pub(super) fn labelled(subject: &str, rows: Rows) -> impl Iterator<Item = Vec<Cell>> {
    rows.into_iter().map(move |row| [row![subject], row].concat())
}

const GROUP: &str = "kind, size, kills, score, dominator score, cost (s), cost per kill (s)";

fn group(it: &Group) -> Vec<Cell> {
    row![
        &it.name,
        &it.kind,
        it.size,
        it.kills,
        Share(it.score),
        it.dominator_score.map(Share),
        it.cost,
        it.cost_per_kill
    ]
}

const SUBSET: &str =
    "subset, draws, size, size from, size to, score, score from, score to, cost (s), cost from, cost to, faults found";

fn subsets(_: &Dataset, analysis: &Analysis) -> Rows {
    let row = |it: &SubsetFigures| {
        let [size, score, cost] = it.with_intervals();
        let [size, cost] = [size, cost].map(|figures| figures.map(Cell::from).into());
        let score = score.map(|figure| Cell::from(figure.map(Share))).into();
        [row![&it.name, it.draws], size, score, cost, row![it.faults_found.map(|it| Share(it.mean))]].concat()
    };
    analysis.breakdown.subsets.iter().map(row).collect()
}

fn sample(data: &Dataset, it: &Analysis) -> Rows {
    let figures = data.extent.sample.zip(it.score_interval).into_iter();
    let row = |(sample, (low, high)): (Sample, (f64, f64))| {
        row![sample.taken as usize, sample.of as usize, it.score.map(Share), Share(low), Share(high)]
    };
    figures.map(row).collect()
}

fn killed_by(it: KilledBy, exists: bool) -> Vec<Cell> {
    [it.tests_only, it.properties_only, it.both, it.neither].map(|count| exists.then_some(count).into()).into()
}

impl Report<'_> {
    /// Those that have rows.
    pub(super) fn sheets(&self) -> Vec<Sheet> {
        let mut sheets = [
            self.sheets_of_detectors(),
            self.sheets_of_questions(),
            self.sheets_of_operators(),
            self.sheets_of_mutants(),
            self.sheets_of_samples(),
            vec![self.sheet_of_machines()],
        ]
        .into_iter()
        .flatten()
        .collect::<Vec<_>>();
        sheets.retain(|sheet| !sheet.rows.is_empty());
        sheets
    }

    fn each(&self, rows: impl Fn(&Dataset, &Analysis) -> Rows) -> Rows {
        self.subjects.iter().flat_map(|(data, analysis)| labelled(&data.name, rows(data, analysis))).collect()
    }

    fn each_and_all(&self, rows: impl Fn(Figures) -> Rows) -> Rows {
        let own = self.each(|_, it| {
            rows(Figures {
                techniques: &it.breakdown.techniques,
                sets: &it.breakdown.sets,
                patterns: &it.breakdown.patterns,
                operators: &it.operators,
            })
        });
        let all = &self.study;
        let all = rows(Figures {
            techniques: &all.techniques,
            sets: &all.sets,
            patterns: &all.patterns,
            operators: &all.operators,
        });
        labelled(STUDY, all).filter(|_| self.subjects.len() > 1).chain(own).collect()
    }

    /// Empty unless there are several.
    fn sheet_of_machines(&self) -> Sheet {
        let machines = BTreeSet::from_iter(self.subjects.iter().flat_map(|(data, _)| data.machines().into_keys()));
        let rows = |data: &Dataset, _: &Analysis| {
            data.machines().into_iter().filter(|_| machines.len() > 1).map(|(name, costs)| row![name, costs]).collect()
        };
        sheet(
            "machines",
            "Costs from different machines, which do not compare exactly",
            "machine, detectors",
            self.each(rows),
        )
    }

    fn scores(&self) -> Rows {
        let counts = |data: &Dataset| {
            let with = |status| data.mutants.iter().filter(|it| it.status == status).count();
            let properties = data.detectors.iter().filter(|it| it.is_property).count();
            [
                data.mutants.len(),
                with(Status::Killed),
                with(Status::Equivalent),
                data.detectors.len() - properties,
                properties,
                data.undecided_cells as usize,
            ]
        };
        let mut rows = self.each(|data, it| {
            let figures = row![
                it.score.map(Share),
                it.score_without_duplicates.map(Share),
                it.dominators,
                it.dominator_score.map(Share)
            ];
            vec![
                [
                    counts(data).map(Cell::from).into(),
                    figures,
                    killed_by(it.breakdown.killed_by, it.dominators.is_some()),
                ]
                .concat(),
            ]
        });
        if self.subjects.len() > 1 {
            let totals =
                (0..6).map(|at| Cell::from(self.subjects.iter().map(|(data, _)| counts(data)[at]).sum::<usize>()));
            let dominators: Option<usize> = self.subjects.iter().map(|(_, it)| it.dominators).sum();
            let figures = row![self.study.score.map(Share), Cell::Absent, dominators, Cell::Absent];
            rows.push(
                [row![STUDY], totals.collect(), figures, killed_by(self.study.killed_by, dominators.is_some())]
                    .concat(),
            );
        }
        rows
    }

    fn sheets_of_detectors(&self) -> Vec<Sheet> {
        let scores = "mutants, killed, equivalent, tests, properties, NA cells, score, without duplicates, dominators, dominator score, only tests, only properties, both, neither";
        let hybrid = |_: &Dataset, it: &Analysis| {
            let sets = it.hybrid.sets();
            let rows = sets.map(|(name, set)| match set {
                Some(set) => row![
                    name,
                    set.detectors.len(),
                    Share(set.score),
                    set.cost,
                    set.optimal,
                    set.lower_bound,
                    first_of(&set.detectors, 5)
                ],
                None => [row![name], vec![Cell::Absent; 5], row!["no set reaches the target"]].concat(),
            });
            rows.into_iter().filter(|_| it.dominators.is_some()).collect()
        };
        let members = |_: &Dataset, it: &Analysis| {
            let sets = it.hybrid.sets();
            sets.iter()
                .flat_map(|(name, set)| set.iter().flat_map(|set| &set.detectors).map(|id| row![*name, id]))
                .collect()
        };
        let curves = |_: &Dataset, it: &Analysis| {
            it.curves
                .iter()
                .flat_map(|curve| {
                    curve.points.iter().map(|it| row![&curve.technique, &it.detector, it.cost, Share(it.score)])
                })
                .collect()
        };
        vec![
            sheet("scores", "Scores", scores, self.scores()),
            sheet("samples", "Scores estimated from samples", "taken, of, score, 95% from, 95% to", self.each(sample)),
            sheet(
                "techniques",
                "Tests against properties",
                &format!("technique, {GROUP}"),
                self.each_and_all(|it| it.techniques.iter().map(group).collect()),
            ),
            sheet(
                "sets",
                "Suites and sets of properties",
                &format!("set, {GROUP}"),
                self.each_and_all(|it| it.sets.iter().map(group).collect()),
            ),
            sheet("subsets", "Named subsets, over their draws", SUBSET, self.each(subsets)),
            sheet(
                "patterns",
                "Pattern types",
                &format!("pattern, {GROUP}"),
                self.each_and_all(|it| it.patterns.iter().map(group).collect()),
            ),
            sheet(
                "hybrid-sets",
                "Hybrid sets",
                "set, size, score, cost (s), optimal, lower bound, members",
                self.each(hybrid),
            ),
            long(sheet("hybrid-members", "Members of the hybrid sets", "set, detector", self.each(members))),
            long(sheet(
                "detectors",
                "Detectors",
                &format!("detector, {GROUP}"),
                self.each(|_, it| it.breakdown.detectors.iter().map(group).collect()),
            )),
            long(sheet("cost-curves", "Score against cost", "technique, detector, cost, score", self.each(curves))),
        ]
    }

    fn sheets_of_operators(&self) -> Vec<Sheet> {
        let columns = "rank, operator, mutants, score, Q, QC, least, most, ranks, difficult, shown equivalent, presumed equivalent, suite";
        let operator = |it: &OperatorQuality| {
            let spread = [f64::min, f64::max].map(|pick| {
                it.merit()
                    .filter(|_| it.rank_range.is_some())
                    .map(|own| it.on_other_suites.iter().copied().fold(own, pick))
            });
            let (ranks, measured) =
                (it.rank_range.map(|(best, worst)| format!("{best} to {worst}")), |count| it.quality.map(|_| count));
            let difficult = it.coverage_quality.map(|_| it.difficult_to_reach);
            let first = row![
                it.rank,
                &it.operator,
                it.mutants,
                it.score.map(Share),
                it.quality,
                it.coverage_quality,
                spread[0],
                spread[1],
                ranks
            ];
            [first, row![difficult, it.shown_equivalent, measured(it.presumed_equivalent), measured(it.suite_size)]]
                .concat()
        };
        let by_mcov = |it: &OperatorQuality| {
            (!it.by_mcov.is_empty()).then(|| {
                row![&it.operator]
                    .into_iter()
                    .chain(it.by_mcov.iter().flat_map(|&(quality, difficult)| row![quality, difficult]))
                    .collect()
            })
        };
        let mcov_columns: String = MCOV_RANGE.map(|mcov| format!(", QC at {mcov}, difficult at {mcov}")).collect();
        let names = BTreeSet::from_iter(self.study.operators.iter().map(|it| &it.operator));
        let by_pattern = |figures: Figures| {
            let share = |pattern: &Group, name: &String| {
                let counted =
                    figures.operators.iter().find(|it| it.operator == *name).map(|it| it.mutants - it.shown_equivalent);
                Cell::from(
                    counted
                        .filter(|&it| it > 0)
                        .map(|of| Share(pattern.by_operator.get(name).copied().unwrap_or(0) as f64 / of as f64)),
                )
            };
            figures
                .patterns
                .iter()
                .map(|it| row![&it.name].into_iter().chain(names.iter().map(|name| share(it, name))).collect())
                .collect()
        };
        let mut patterns = sheet(
            "patterns-by-operator",
            "The share of each operator's mutants that each pattern type kills",
            "pattern",
            self.each_and_all(by_pattern),
        );
        patterns.columns.extend(names.iter().map(|name| name.to_string()));
        let whole = if let [(only, _)] = self.subjects[..] { &only.name } else { STUDY };
        let selection = |it: &crate::analysis::Selection| {
            let (subject, operators) = (it.left_out.as_deref().unwrap_or(whole), it.operators.join(" "));
            row![
                subject,
                it.goal,
                it.left_out.is_some(),
                operators,
                Share(it.mutants_saved),
                Share(it.score),
                Share(1.0 - it.score),
                it.optimal
            ]
        };
        let selective = "goal, chosen without it, operators, mutants saved, score, score lost, optimal";
        vec![
            sheet(
                "operators",
                "Operators by quality",
                columns,
                self.each_and_all(|it| it.operators.iter().map(operator).collect()),
            ),
            sheet(
                "mcov",
                "Coverage-based quality by MCOV",
                &format!("operator{mcov_columns}"),
                self.each_and_all(|it| it.operators.iter().filter_map(by_mcov).collect()),
            ),
            patterns,
            sheet(
                "selective-mutation",
                "Selective mutation",
                selective,
                self.study.selective.iter().map(selection).collect(),
            ),
        ]
    }

    fn sheets_of_mutants(&self) -> Vec<Sheet> {
        let columns = "mutant, operator, place, status, killing tests, killing properties, reaching tests, dominator, Q, QC, difficult to reach";
        let mutants = |data: &Dataset, it: &Analysis| {
            let rows = data.mutants.iter().zip(&it.mutants).filter(|_| it.dominators.is_some()).map(|(mutant, it)| {
                let first = row![
                    &mutant.id,
                    &mutant.operator,
                    mutant.place(),
                    spelling(&mutant.status),
                    it.killing_tests,
                    it.killing_properties
                ];
                [
                    first,
                    row![
                        it.reaching_tests,
                        it.is_dominator,
                        it.quality,
                        it.coverage_quality,
                        it.coverage_quality.map(|_| it.is_difficult_to_reach)
                    ],
                ]
                .concat()
            });
            rows.collect()
        };
        let survivors = |data: &Dataset, analysis: &Analysis| {
            let ranked =
                analysis.survivors.iter().zip(1usize..).map(|(&position, rank)| {
                    (rank, &data.mutants[position], analysis.mutants[position].reaching_tests)
                });
            ranked
                .map(|(rank, it, reaching)| {
                    row![rank, &it.id, &it.operator, it.place(), &it.original, &it.replacement, reaching]
                })
                .collect()
        };
        vec![
            long(sheet(
                "survivors",
                "Survivors, by which deserves a test first",
                "rank, mutant, operator, place, original, replacement, reaching tests",
                self.each(survivors),
            )),
            long(sheet("mutants", "Mutants", columns, self.each(mutants))),
        ]
    }

    fn sheets_of_samples(&self) -> Vec<Sheet> {
        let sampled = |it: &Sampled| {
            let interval = it.score.interval.map(|(low, high)| (Share(low.max(0.0)), Share(high.min(1.0)))).unzip();
            row![&it.technique, it.limit, Share(it.score.mean), interval.0, interval.1]
        };
        let compared = |_: &Dataset, it: &Analysis| {
            it.statistics
                .comparisons
                .iter()
                .map(|it| row![&it.one, &it.other, &it.equal_in, it.limit, it.test.u, it.test.p, it.test.a12])
                .collect()
        };
        let predicted = |_: &Dataset, it: &Analysis| {
            let size = |size: Option<usize>| size.map_or_else(|| "all".into(), Cell::from);
            it.statistics
                .prediction
                .iter()
                .map(|it| row![&it.technique, size(it.size), Share(it.faults_found), it.kendall, it.spearman])
                .collect()
        };
        let scores = "mean score, 95% from, 95% to";
        vec![
            sheet(
                "random-by-size",
                "Random sets of each size",
                &format!("technique, size, {scores}"),
                self.each(|_, it| it.statistics.by_size.iter().map(sampled).collect()),
            ),
            sheet(
                "random-by-cost",
                "Random sets of each cost",
                &format!("technique, cost (s), {scores}"),
                self.each(|_, it| it.statistics.by_cost.iter().map(sampled).collect()),
            ),
            sheet("comparisons", "Techniques compared", "one, other, equal in, limit, U, p, A12", self.each(compared)),
            sheet(
                "fault-prediction",
                "How the score goes with finding known faults",
                "technique, size, faults found, Kendall tau, Spearman rho",
                self.each(predicted),
            ),
        ]
    }
}

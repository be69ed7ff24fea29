//! `results.sqlite`. Cells are four bits in a blob, which a view unpacks.

use super::Report;
use crate::analysis::Analysis;
use crate::digest::Digest;
use crate::model::{Dataset, DetectorRecord, Verdict, spelling};
use rayon::prelude::*;
use rusqlite::types::ToSql;
use rusqlite::{Connection, Result};
use std::collections::HashMap;
use std::io::{self, Write};
use std::path::Path;

/// Digits beyond those of [`Verdict`], whose own must never change.
const UNREACHED: u8 = 0xe;
const KILLED_SOMEHOW: u8 = 0xf;

struct Database {
    connection: Connection,
    columns: HashMap<Digest, i64>,
}

/// It is made in a temporary file, since a large one would not fit in memory twice.
pub fn write(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    let mut file = tempfile::NamedTempFile::new()?;
    fill(report, file.path()).map_err(io::Error::other)?;
    io::copy(&mut file, out).map(drop)
}

fn fill(report: &Report, path: &Path) -> Result<()> {
    let mut database = Database { connection: Connection::open(path)?, columns: HashMap::new() };
    database.connection.execute_batch(concat!(
        "PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; BEGIN;",
        include_str!("schema.sql")
    ))?;
    for verdict in Verdict::BY_CODE {
        let (killed, may_vary) = ((verdict != Verdict::Undecided).then(|| verdict.is_kill()), verdict.may_vary());
        database.insert("verdicts", &[&format!("{:X}", verdict as u8), &spelling(&verdict), &killed, &may_vary])?;
    }
    database.insert("verdicts", &[&format!("{UNREACHED:X}"), &"unreached", &false, &false])?;
    database.insert("verdicts", &[&format!("{KILLED_SOMEHOW:X}"), &"killed", &true, &false])?;
    for (data, analysis) in &report.subjects {
        database.add_mutants(data, analysis)?;
        database.add_detectors(data, analysis)?;
        database.add_figures(data, analysis)?;
        database.add_subsets(data, analysis)?;
    }
    database.connection.execute_batch("COMMIT")
}

fn whole(count: usize) -> i64 {
    count as i64
}

fn digits(data: &Dataset, detector: &DetectorRecord) -> Vec<u8> {
    let digit = |mutant: usize| match detector.verdicts.as_ref().map(|column| column.get(mutant)) {
        None if detector.undecided.contains(mutant) => Verdict::Undecided as u8,
        None if detector.kills[mutant] => KILLED_SOMEHOW,
        None | Some(Verdict::Survived) if data.has_coverage && !detector.is_property && !detector.reaches[mutant] => {
            UNREACHED
        }
        verdict => verdict.unwrap_or(Verdict::Survived) as u8,
    };
    let size = data.mutants.len();
    (0..size).step_by(2).map(|first| digit(first) << 4 | if first + 1 < size { digit(first + 1) } else { 0 }).collect()
}

impl Database {
    fn insert(&self, table: &str, values: &[&dyn ToSql]) -> Result<()> {
        let marks = vec!["?"; values.len()].join(",");
        self.connection.prepare_cached(&format!("INSERT INTO {table} VALUES ({marks})"))?.execute(values).map(drop)
    }

    fn add_mutants(&self, data: &Dataset, analysis: &Analysis) -> Result<()> {
        for (position, it) in data.mutants.iter().chain(&data.without_cells).enumerate() {
            let (has_cells, figures) = (
                position < data.mutants.len(),
                analysis.mutants.get(position).filter(|_| analysis.dominators.is_some()),
            );
            let (property, counterexample) = it.counterexample.clone().unzip();
            let described: [&dyn ToSql; 11] = [
                &data.name,
                &it.id,
                &has_cells.then_some(whole(position)),
                &it.operator,
                &it.file,
                &it.line,
                &it.function,
                &it.original,
                &it.replacement,
                &spelling(&it.status),
                &it.duplicate_of,
            ];
            let measured: [&dyn ToSql; 9] = [
                &figures.map(|it| whole(it.killing_tests)),
                &figures.map(|it| whole(it.killing_properties)),
                &figures.and_then(|it| it.reaching_tests).map(whole),
                &figures.map(|it| it.is_dominator),
                &figures.and_then(|it| it.quality),
                &figures.and_then(|it| it.coverage_quality),
                &figures.and_then(|it| it.coverage_quality.map(|_| it.is_difficult_to_reach)),
                &property,
                &counterexample,
            ];
            self.insert("mutants", &[&described[..], &measured].concat())?;
        }
        Ok(())
    }

    fn add_detectors(&mut self, data: &Dataset, analysis: &Analysis) -> Result<()> {
        let mut columns =
            data.detectors.chunks(512).flat_map(|some| some.par_iter().map(|it| digits(data, it)).collect::<Vec<_>>());
        for (position, it) in data.detectors.iter().chain(&data.left_out).enumerate() {
            let (column, figures) = (
                columns.next().map(|digits| self.column(digits)).transpose()?,
                analysis.breakdown.detectors.get(position),
            );
            let described: [&dyn ToSql; 7] =
                [&data.name, &it.id, &it.key, &it.kind(), &it.set, &it.pattern, &it.baseline];
            let measured: [&dyn ToSql; 7] = [
                &figures.map(|it| whole(it.kills)),
                &figures.map(|it| it.score),
                &figures.and_then(|it| it.cost),
                &figures.and_then(|it| it.cost_per_kill),
                &column,
                &it.may_vary,
                &figures.and(Some(&it.machine)).filter(|it| !it.is_empty()),
            ];
            self.insert("detectors", &[&described[..], &measured].concat())?;
        }
        Ok(())
    }

    fn column(&mut self, digits: Vec<u8>) -> Result<i64> {
        let (next, digest) = (whole(self.columns.len()), Digest::of_bytes(&digits));
        if !self.columns.contains_key(&digest) {
            self.insert("verdict_columns", &[&next, &digits])?;
        }
        Ok(*self.columns.entry(digest).or_insert(next))
    }

    fn add_subsets(&self, data: &Dataset, analysis: &Analysis) -> Result<()> {
        for it in &analysis.breakdown.subsets {
            let (draws, figures) = (whole(it.draws), it.with_intervals());
            let named: [&dyn ToSql; 3] = [&data.name, &it.name, &draws];
            let values = named.into_iter().chain(figures.as_flattened().iter().map(|it| it as &dyn ToSql));
            self.insert("subsets", &Vec::from_iter(values))?;
        }
        for subset in &data.subsets {
            for (draw, &test) in
                subset.draws.iter().zip(1..).flat_map(|(all, draw)| all.iter().map(move |it| (draw, it)))
            {
                self.insert("subset_members", &[&data.name, &subset.name, &draw, &data.detectors[test].id])?;
            }
        }
        Ok(())
    }

    fn add_figures(&self, data: &Dataset, it: &Analysis) -> Result<()> {
        let (subject, breakdown) = (&data.name, &it.breakdown);
        self.insert(
            "subjects",
            &[
                subject,
                &it.score,
                &it.score_without_duplicates,
                &it.dominators.map(whole),
                &it.dominator_score,
                &(it.undecided_cells as i64),
            ],
        )?;
        for (grouping, groups) in
            [("technique", &breakdown.techniques), ("set", &breakdown.sets), ("pattern", &breakdown.patterns)]
        {
            for it in groups {
                let (size, kills) = (whole(it.size), whole(it.kills));
                self.insert(
                    "groups",
                    &[
                        subject,
                        &grouping,
                        &it.name,
                        &it.kind,
                        &size,
                        &kills,
                        &it.score,
                        &it.dominator_score,
                        &it.cost,
                        &it.cost_per_kill,
                    ],
                )?;
                it.by_operator.iter().try_for_each(|(operator, kills)| {
                    self.insert("pattern_operators", &[subject, &it.name, operator, &whole(*kills)])
                })?;
            }
        }
        for it in &it.operators {
            let (mutants, killed) = (whole(it.mutants), whole(it.killed));
            self.insert(
                "operators",
                &[
                    subject,
                    &it.operator,
                    &mutants,
                    &killed,
                    &it.score,
                    &it.quality,
                    &it.coverage_quality,
                    &it.rank.map(whole),
                ],
            )?;
        }
        for (name, set) in it.hybrid.sets().into_iter().filter_map(|(name, set)| Some((name, set?))) {
            self.insert(
                "hybrid_sets",
                &[subject, &name, &whole(set.detectors.len()), &set.score, &set.cost, &set.optimal, &set.lower_bound],
            )?;
            set.detectors.iter().try_for_each(|detector| self.insert("hybrid_members", &[subject, &name, detector]))?;
        }
        data.faults.iter().try_for_each(|(fault, finders)| {
            self.insert("fault_kills", &[subject, fault, &whole(finders.count_ones(..))])
        })
    }
}

//! A finished subject as a dataset, which is all that analyses and reports are given.

use super::matrix::Finished;
use crate::error::Result;
use crate::model::{Dataset, Detector, DetectorRecord, Kind, MutantRecord, MutantResult, Patch, spelling};
use crate::text;
use bstr::ByteSlice;
use fixedbitset::FixedBitSet;
use rayon::prelude::*;

impl Finished<'_> {
    pub fn dataset(&self, undecided_cells: u64) -> Result<Dataset> {
        let (matrix, sources) = (&self.matrix, self.verifier.sources);
        let counterexamples = self.verifier.first_counterexamples(&self.checked)?;
        let line_starts: Vec<Vec<usize>> = sources
            .files
            .iter()
            .map(|file| [0].into_iter().chain(file.text.find_iter("\n").map(|at| at + 1)).collect())
            .collect();
        let record = |MutantResult { mutant, status, duplicate_of }: &MutantResult| {
            let (file, edit) = (sources.position_of(&mutant.file), &mutant.edits[0].1);
            let place = |offset: u32| place_in(&sources.files[file].text, &line_starts[file], offset as usize);
            MutantRecord {
                id: mutant.id.clone(),
                operator: mutant.operator.to_string(),
                status: *status,
                duplicate_of: duplicate_of.clone(),
                file: text::decode(&mutant.file),
                line: mutant.line,
                function: mutant.function.clone(),
                original: mutant.original.clone(),
                replacement: mutant.replacement.clone(),
                patch: Some(Patch {
                    start: place(edit.span.start),
                    end: place(edit.span.end),
                    text: text::decode(&edit.text),
                }),
                counterexample: counterexamples.get(&mutant.row).cloned(),
            }
        };
        let rows: Vec<usize> = matrix.rows().map(|result| result.mutant.row).collect();
        let (detectors, left_out): (Vec<&Detector>, Vec<&Detector>) =
            matrix.detectors.iter().partition(|it| it.baseline.is_usable());
        let finders = |verdicts: &[crate::model::Verdict]| {
            FixedBitSet::from_iter((0..verdicts.len()).filter(|&it| verdicts[it].is_kill()))
        };
        Ok(Dataset {
            name: self.verifier.bench.subject.name.clone(),
            mutants: matrix.rows().map(record).collect(),
            without_cells: matrix.mutants.iter().filter(|it| !it.status.has_cells()).map(record).collect(),
            detectors: detectors.into_par_iter().map(|it| detector_record(it, &rows)).collect(),
            left_out: left_out.into_iter().map(|it| detector_record(it, &[])).collect(),
            subsets: matrix.subsets.clone(),
            faults: matrix.faults.iter().map(|fault| (fault.name.clone(), finders(&fault.verdicts))).collect(),
            sources: sources
                .files
                .iter()
                .map(|file| (text::decode(&file.path), text::decode(without_bom(&file.text))))
                .collect(),
            undecided_cells,
            has_coverage: matrix.tests().next().is_some(),
            has_costs: true,
            extent: matrix.extent.clone(),
        })
    }
}

fn without_bom(text: &[u8]) -> &[u8] {
    text.strip_prefix(text::BOM).unwrap_or(text)
}

fn place_in(source: &[u8], line_starts: &[usize], offset: usize) -> (u32, u32) {
    let line = line_starts.partition_point(|&start| start <= offset);
    (line as u32, text::decode(without_bom(&source[line_starts[line - 1]..offset])).chars().count() as u32 + 1)
}

fn detector_record(detector: &Detector, rows: &[usize]) -> DetectorRecord {
    let is_property = detector.kind != Kind::Test;
    let verdicts = detector.verdicts.select(rows);
    let has_reached =
        |block: &[usize]| block.iter().rfold(0, |bits, &row| bits << 1 | usize::from(detector.reach.reached[row]));
    let reached = rows.chunks(usize::BITS as usize).map(has_reached);
    let reaches = FixedBitSet::with_capacity_and_blocks(if is_property { 0 } else { rows.len() }, reached);
    DetectorRecord {
        id: detector.id.clone(),
        key: detector.key.clone(),
        set: detector.set.clone(),
        is_property,
        watches_tests: detector.kind.watches_tests(),
        may_vary: detector.may_vary,
        pattern: if let Kind::Property { pattern, .. } = detector.kind { pattern.as_ref().map(spelling) } else { None },
        check: detector.check.clone(),
        baseline: detector.baseline.name(),
        cost: detector.cost.as_secs_f64(),
        machine: detector.machine.clone(),
        kills: verdicts.killed_rows(rows.len()),
        reaches,
        undecided: FixedBitSet::new(),
        verdicts: Some(verdicts),
    }
}

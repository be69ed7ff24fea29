//! `subsets.csv`: a row for each test of each draw of each subset.

use super::spreadsheet::Spreadsheet;
use crate::error::Result;
use crate::model::{DetectorRecord, Subset};
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::Path;

pub fn read(path: &Path, detectors: &[DetectorRecord]) -> Result<Vec<Subset>> {
    let tests = detectors.iter().zip(0..).filter(|(it, _)| !it.is_property);
    let known: HashMap<&str, usize> = tests.map(|(it, position)| (it.id.as_str(), position)).collect();
    let mut sheet = Spreadsheet::open(path)?;
    let [subset, draw, detector] = [sheet.required("subset")?, sheet.required("draw")?, sheet.required("detector")?];
    let mut subsets: Vec<(String, BTreeMap<u64, BTreeSet<usize>>)> = Vec::new();
    while sheet.next_row()? {
        let (name, draw, id) = (sheet.text(subset), sheet.text(draw), sheet.text(detector));
        let number = sheet.amount("draw")?.filter(|it| it.fract() == 0.0);
        let number = number.ok_or_else(|| sheet.error(format!("`{draw}` in `draw` is not a whole number")))? as u64;
        let position = known.get(id.as_str()).ok_or_else(|| sheet.error(format!("`{id}` is no test of kills.csv")))?;
        let own = subsets.iter().rposition(|(other, _)| *other == name).unwrap_or_else(|| {
            subsets.push((name, BTreeMap::new()));
            subsets.len() - 1
        });
        subsets[own].1.entry(number).or_default().insert(*position);
    }
    let subset = |(name, draws): (String, BTreeMap<_, _>)| Subset {
        name,
        draws: draws.into_values().map(Vec::from_iter).collect(),
    };
    Ok(subsets.into_iter().map(subset).collect())
}

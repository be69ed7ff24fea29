//! The kill matrix shrunk to a picture: the most killed mutants on top, the strongest detectors on the left.

use super::Grid;
use serde::{Deserialize, Serialize};
use std::cmp::Reverse;

const MOST_ROWS: usize = 160;
const MOST_COLUMNS: usize = 240;

#[derive(Default, Serialize, Deserialize)]
pub struct HeatMap {
    /// For each band of mutants, a digit for each band of detectors: 0 for no kill, up to 9 for all.
    pub rows: Vec<String>,
    /// How many of the columns are of tests. The rest are of properties.
    pub test_columns: usize,
}

impl HeatMap {
    pub(super) fn of(grid: &Grid) -> HeatMap {
        let mut mutants = Vec::from_iter(0..grid.killers.len());
        mutants.sort_by_cached_key(|&it| Reverse(grid.killers[it].count_ones(..)));
        let (height, mut band_of) = (mutants.len().div_ceil(MOST_ROWS).max(1), vec![0; mutants.len()]);
        mutants.iter().enumerate().for_each(|(rank, &mutant)| band_of[mutant] = rank / height);
        let mut map = HeatMap { rows: vec![String::new(); mutants.len().div_ceil(height)], test_columns: 0 };
        for mut detectors in [grid.tests().to_vec(), grid.properties().to_vec()] {
            map.test_columns = map.rows.first().map_or(0, String::len);
            detectors.sort_by_cached_key(|it| Reverse(it.kills.count_ones(..)));
            for band in detectors.chunks(detectors.len().div_ceil(MOST_COLUMNS).max(1)) {
                let mut kills = vec![0usize; map.rows.len()];
                band.iter().flat_map(|it| it.kills.ones()).for_each(|mutant| kills[band_of[mutant]] += 1);
                for ((row, kills), members) in map.rows.iter_mut().zip(kills).zip(mutants.chunks(height)) {
                    row.push(char::from(b'0' + (9 * kills).div_ceil(band.len() * members.len()) as u8));
                }
            }
        }
        map
    }
}

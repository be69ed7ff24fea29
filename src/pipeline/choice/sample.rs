//! A seeded sample of mutants. Each draws a lot from its own id, so edits elsewhere do not change its luck, and a
//! larger sample holds every smaller one.

use crate::model::{Mutant, Sample, SampleSize};

/// Nothing if all are kept.
pub fn draw(mutants: &mut Vec<(usize, &Mutant)>, size: SampleSize, seed: u64) -> Option<Sample> {
    let lot = |(_, mutant): &(usize, &Mutant)| {
        u64::from_be_bytes(blake3::hash(format!("{seed} {}", mutant.id).as_bytes()).as_bytes().as_chunks().0[0])
    };
    let of = mutants.len() as u64;
    match size {
        SampleSize::Share(share) => mutants.retain(|mutant| lot(mutant) as f64 <= share * u64::MAX as f64),
        SampleSize::Count(count) => {
            mutants.sort_by_cached_key(lot);
            mutants.truncate(count.min(of) as usize);
        }
    }
    Some(Sample { taken: mutants.len() as u64, of }).filter(|sample| sample.taken < of)
}

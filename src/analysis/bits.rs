//! Operations on families of bit sets.

use fixedbitset::FixedBitSet;
use rayon::prelude::*;
use rustc_hash::FxHashMap;

const WORD: usize = usize::BITS as usize;

/// For each of `length` elements, the positions of the sets that hold it.
pub fn transpose(sets: &[&FixedBitSet], length: usize) -> Vec<FixedBitSet> {
    let mut holders = vec![FixedBitSet::with_capacity(sets.len()); length];
    holders.par_chunks_mut(WORD).enumerate().for_each(|(block, holders)| {
        for (word, sets) in sets.chunks(WORD).enumerate() {
            let mut square = [0; WORD];
            square.iter_mut().zip(sets).for_each(|(row, set)| *row = set.as_slice().get(block).copied().unwrap_or(0));
            transpose_square(&mut square);
            holders.iter_mut().zip(square).for_each(|(holder, bits)| holder.as_mut_slice()[word] = bits);
        }
    });
    holders
}

/// Swaps ever smaller quarters across the diagonal.
fn transpose_square(square: &mut [usize; WORD]) {
    let (mut width, mut mask) = (WORD / 2, usize::MAX >> (WORD / 2));
    while width > 0 {
        for pair in square.chunks_exact_mut(2 * width) {
            let (upper, lower) = pair.split_at_mut(width);
            for (upper, lower) in upper.iter_mut().zip(lower) {
                let moved = (*upper >> width ^ *lower) & mask;
                *upper ^= moved << width;
                *lower ^= moved;
            }
        }
        width /= 2;
        mask ^= mask << width;
    }
}

fn each_one(mut word: usize, mut found: impl FnMut(usize)) {
    while word != 0 {
        found(word.trailing_zeros() as usize);
        word &= word - 1;
    }
}

/// Calls `found` with each element of both. The library's iterator tests bit by bit.
pub fn each_common(one: &FixedBitSet, other: &FixedBitSet, mut found: impl FnMut(usize)) {
    for (block, (a, b)) in one.as_slice().iter().zip(other.as_slice()).enumerate() {
        each_one(a & b, |bit| found(block * WORD + bit));
    }
}

pub fn sum_over_common(one: &FixedBitSet, other: &FixedBitSet, values: &[f64]) -> f64 {
    let mut sum = 0.0;
    each_common(one, other, |element| sum += values[element]);
    sum
}

pub fn set_of(length: usize, elements: impl IntoIterator<Item = usize>) -> FixedBitSet {
    let mut set = FixedBitSet::with_capacity(length);
    set.extend(elements);
    set
}

/// The first position of each distinct set that is not empty, with how often it occurs.
pub fn distinct(sets: &[&FixedBitSet]) -> Vec<(usize, usize)> {
    let (mut known, mut firsts) = (FxHashMap::default(), Vec::<(usize, usize)>::new());
    for (position, set) in sets.iter().enumerate().filter(|(_, set)| !set.is_clear()) {
        let index = *known.entry(set.as_slice()).or_insert_with(|| {
            firsts.push((position, 0));
            firsts.len() - 1
        });
        firsts[index].1 += 1;
    }
    firsts
}

/// The first positions of the distinct sets that are not empty and have no other as a strict subset.
pub fn minimal(sets: &[&FixedBitSet]) -> Vec<usize> {
    let mut by_size: Vec<usize> = distinct(sets).into_iter().map(|(position, _)| position).collect();
    by_size.sort_by_cached_key(|&position| sets[position].count_ones(..));
    let mut minimal: Vec<usize> = Vec::new();
    for position in by_size {
        if !minimal.iter().any(|&smaller| sets[smaller].is_subset(sets[position])) {
            minimal.push(position);
        }
    }
    minimal.sort_unstable();
    minimal
}

//! A share of a study's cells: some of the mutants and faults, against every detector.

use std::collections::BTreeSet;
use std::str::FromStr;

#[derive(Clone, Copy)]
pub struct Shard {
    /// From 0. Nothing for the share without cells, which is all that the others have in common.
    number: Option<u32>,
    count: u32,
}

impl Shard {
    pub const GROUNDWORK: Shard = Shard { number: None, count: 1 };

    pub fn new(number: u32, count: u32) -> Shard {
        Shard { number: Some(number), count }
    }

    /// Neighbours cost about the same, so they are dealt out in turn. Each subject's deal starts at another shard.
    /// No time enters into it, since every machine must come to the same shares.
    pub fn share_of<T: Ord>(self, subject: &str, all: impl IntoIterator<Item = T>) -> BTreeSet<T> {
        let start = u64::from(u32::from_le_bytes(blake3::hash(subject.as_bytes()).as_bytes().as_chunks().0[0]));
        let is_own = |turn: &u64| Some(turn % u64::from(self.count)) == self.number.map(u64::from);
        BTreeSet::from_iter(all).into_iter().zip(start..).filter(|(_, turn)| is_own(turn)).map(|(it, _)| it).collect()
    }
}

impl FromStr for Shard {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Shard, Self::Err> {
        let numbers = text.split_once('/').and_then(|(k, n)| Some((k.trim().parse().ok()?, n.trim().parse().ok()?)));
        let valid = numbers.filter(|(number, count): &(u32, u32)| (1..=*count).contains(number));
        valid.map(|(number, count)| Shard::new(number - 1, count)).ok_or("give K/N with K from 1 to N, such as 2/4")
    }
}

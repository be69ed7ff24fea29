//! Which mutants a test reaches and infects, from the flags that its run of the probed original sets.

use crate::compile::{Control, Infection};
use crate::digest::Digest;
use crate::model::Reach;
use serde::Serialize;

#[derive(Serialize)]
pub struct Probes {
    pub program: Digest,
    pub count: usize,
    /// Nothing for a row that every run reaches.
    pub of_rows: Vec<Option<usize>>,
    pub infection_of: Vec<Infection>,
}

impl Probes {
    pub fn flags(&self) -> usize {
        self.count + self.of_rows.len()
    }

    pub fn read(&self, control: &[u8], observers_were_on: bool) -> Reach {
        let (flags, mut reach) = (Control(control).spare(), Reach::nothing(self.of_rows.len()));
        let is_set = |flag: usize| flags.get(flag).is_none_or(|&flag| flag != 0);
        for (row, _) in self.of_rows.iter().enumerate().filter(|(_, probe)| probe.is_none_or(is_set)) {
            let is_infected = match self.infection_of[row] {
                Infection::Certain => Some(true),
                Infection::Observed if observers_were_on => Some(is_set(self.count + row)),
                _ => None,
            };
            reach.reached.insert(row);
            reach.suspected.set(row, is_infected != Some(false));
            reach.infected.set(row, is_infected == Some(true));
        }
        reach
    }
}

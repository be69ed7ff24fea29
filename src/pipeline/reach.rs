//! Which mutants a test reaches and infects, from the flags that its run of the probed original sets.

use super::stages;
use crate::compile::{Builder, Control, Infection, Instrumenter, ORIGINAL_SLOT, Probed, Variant};
use crate::digest::Digest;
use crate::error::Result;
use crate::model::Reach;

pub struct Probes {
    pub program: Digest,
    pub count: usize,
    /// Nothing for a row that every run reaches.
    pub of_rows: Vec<Option<usize>>,
    pub infection_of: Vec<Infection>,
}

impl Probes {
    /// With observers of infection if they build. The inner error is the compiler's.
    pub fn build(builder: &Builder, instrumenter: &Instrumenter) -> Result<Result<Probes, String>> {
        let build = |with_observers| {
            let (variant, probes) = Probes::plan(builder, instrumenter, with_observers);
            Ok(builder.program(stages::PROBES, &variant)?.map(|program| Probes { program, ..probes }))
        };
        match build(true)? {
            Err(_) => build(false),
            built => Ok(built),
        }
    }

    /// What a run shows that enters no function.
    pub fn of_an_empty_run(builder: &Builder, instrumenter: &Instrumenter) -> Reach {
        let (_, probes) = Probes::plan(builder, instrumenter, true);
        probes.read(&Control::unlimited(ORIGINAL_SLOT, probes.flags()), true)
    }

    /// They have no program yet.
    fn plan(builder: &Builder, instrumenter: &Instrumenter, with_observers: bool) -> (Variant, Probes) {
        // Code that never runs still takes its turn of `__COUNTER__`.
        let counts_expansions = builder.units.iter().any(|unit| unit.counts_expansions);
        let Probed { variant, probes, mut probe_of, mut infection_of } =
            instrumenter.probed(with_observers && !counts_expansions);
        if counts_expansions {
            probe_of.fill(None);
            infection_of.fill(Infection::Unknown);
        }
        (variant, Probes { program: Digest::default(), count: probes, of_rows: probe_of, infection_of })
    }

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
        let unbounded = self.infection_of.iter().enumerate().filter(|(_, it)| **it == Infection::Unbounded);
        reach.suspected.extend(unbounded.map(|(row, _)| row));
        reach
    }
}

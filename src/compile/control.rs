//! The control file of an instrumented program. `runtime/runtime.c` has the other side.

const HEADER: usize = 16;
const ATTACHED: u32 = 1;
const HUNG: u32 = 2;
const SENTINEL: u32 = 4;
const UNLIMITED: i64 = i64::MAX;

/// The control file as a run has left it.
pub struct Control<'a>(pub &'a [u8]);

/// Slot 0 is the original, and slot 1 the sentinel.
pub fn slot_of(row: usize) -> u32 {
    row as u32 + 2
}

fn encode(fuel: i64, slot: u32, probes: usize) -> Vec<u8> {
    [&fuel.to_ne_bytes()[..], &slot.to_ne_bytes(), &vec![0; 4 + probes]].concat()
}

impl<'a> Control<'a> {
    /// No mutant on, and steps counted but not limited.
    pub fn original(probes: usize) -> Vec<u8> {
        encode(UNLIMITED, 0, probes)
    }

    pub fn sentinel() -> Vec<u8> {
        encode(UNLIMITED, 1, 0)
    }

    pub fn mutant(row: usize, steps: u64) -> Vec<u8> {
        encode(steps.try_into().unwrap_or(UNLIMITED), slot_of(row), 0)
    }

    pub fn attached(&self) -> bool {
        self.events() & ATTACHED != 0
    }

    /// Asks the fuel too, since a mutant's wild write may have set the flag.
    pub fn hung(&self) -> bool {
        self.events() & HUNG != 0 && self.fuel() < 0
    }

    pub fn met_sentinel(&self) -> bool {
        self.events() & SENTINEL != 0
    }

    /// Of a run that was not limited.
    pub fn steps(&self) -> u64 {
        UNLIMITED.abs_diff(self.fuel())
    }

    /// What follows the header, where a program without probes may leave anything.
    pub fn spare(&self) -> &'a [u8] {
        self.0.get(HEADER..).unwrap_or_default()
    }

    pub fn probes_hit(&self) -> impl Iterator<Item = usize> {
        self.spare().iter().enumerate().filter(|(_, hit)| **hit != 0).map(|(probe, _)| probe)
    }

    fn fuel(&self) -> i64 {
        self.0.first_chunk().map_or(0, |bytes| i64::from_ne_bytes(*bytes))
    }

    fn events(&self) -> u32 {
        self.0.get(12..).and_then(<[u8]>::first_chunk).map_or(0, |bytes| u32::from_ne_bytes(*bytes))
    }
}

//! The control file of an instrumented program. `runtime/runtime.c` and `Run.java` have the other side.

const HEADER: usize = 16;
const ATTACHED: u32 = 1;
const HUNG: u32 = 2;
const SENTINEL: u32 = 4;
const THREADED: u32 = 8;
const DEADLOCKED: u32 = 16;
const UNLIMITED: i64 = i64::MAX;

/// The control file as a run has left it.
pub struct Control<'a>(pub &'a [u8]);

pub const ORIGINAL_SLOT: u32 = 0;
/// In a probed program, it turns the observers off.
pub const SENTINEL_SLOT: u32 = 1;

pub fn slot_of(row: usize) -> u32 {
    row as u32 + 2
}

pub fn row_of(slot: u32) -> Option<usize> {
    slot.checked_sub(slot_of(0)).map(|row| row as usize)
}

fn encode(fuel: i64, slot: u32, flags: usize) -> Vec<u8> {
    [&fuel.to_ne_bytes()[..], &slot.to_ne_bytes(), &vec![0; 4 + flags]].concat()
}

impl<'a> Control<'a> {
    /// Steps are counted but not limited.
    pub fn unlimited(slot: u32, flags: usize) -> Vec<u8> {
        encode(UNLIMITED, slot, flags)
    }

    pub fn mutant(row: usize, steps: u64, flags: usize) -> Vec<u8> {
        encode(steps.try_into().unwrap_or(UNLIMITED), slot_of(row), flags)
    }

    pub fn attached(&self) -> bool {
        self.events() & ATTACHED != 0
    }

    /// Asks the fuel too, since a mutant's wild write may have set the flag.
    pub fn hung(&self) -> bool {
        self.events() & HUNG != 0 && self.fuel() < 0
    }

    /// Only a JVM tells these two itself.
    pub fn deadlocked(&self) -> bool {
        self.events() & DEADLOCKED != 0 && self.fuel() < 0
    }

    pub fn has_threads(&self) -> bool {
        self.events() & THREADED != 0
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

    pub fn flags_set(&self) -> impl Iterator<Item = u32> + use<'a> {
        self.spare().iter().zip(0..).filter(|(is_set, _)| **is_set != 0).map(|(_, flag)| flag)
    }

    fn fuel(&self) -> i64 {
        self.0.first_chunk().map_or(0, |bytes| i64::from_ne_bytes(*bytes))
    }

    pub fn slot(&self) -> u32 {
        self.word_at(8)
    }

    fn events(&self) -> u32 {
        self.word_at(12)
    }

    fn word_at(&self, offset: usize) -> u32 {
        self.0.get(offset..).and_then(<[u8]>::first_chunk).map_or(0, |bytes| u32::from_ne_bytes(*bytes))
    }
}

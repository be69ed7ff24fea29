//! What a monitored run has left in its control file.

use super::{MOST_PROPERTIES, MOST_SURVEYED, WORD};
use crate::compile::Control;
use crate::model::invariant::Orders;
use crate::model::{Counterexample, Step};
use crate::syntax::outline::Event;
use crate::verify::events::mark;
use crate::verify::paths::Claim;
use crate::verify::violation_in_words;
use crate::verify::weave::Numbering;

const WAS_VIOLATED: u8 = 1;
const WAS_ENTERED: u8 = 2;

pub struct Results<'a>(&'a [u8]);

/// What the values of one event have been in a run.
pub struct Survey {
    pub times: i64,
    pub least: [i64; MOST_SURVEYED],
    pub most: [i64; MOST_SURVEYED],
    /// Of each to each later one, and in its own place to zero. None for a value that was never known.
    pub orders: [[Orders; MOST_SURVEYED]; MOST_SURVEYED],
}

impl Survey {
    pub(super) const BYTES: usize = 8 * (1 + 2 * MOST_SURVEYED) + MOST_SURVEYED * MOST_SURVEYED;
}

impl<'a> Results<'a> {
    pub fn of(control: &'a [u8]) -> Results<'a> {
        Results(Control(control).spare())
    }

    pub fn was_violated(&self, property: usize) -> bool {
        self.0[property] & WAS_VIOLATED != 0
    }

    pub fn was_entered(&self, property: usize) -> bool {
        self.0[property] & WAS_ENTERED != 0
    }

    /// Each an event, its function and its line; and whether they are all of the run's.
    pub fn log(&self) -> (Vec<[i32; 3]>, bool) {
        let words = Vec::from_iter(self.notes().as_chunks().0.iter().map(|&it| i32::from_ne_bytes(it)));
        let (logged, ring) = (self.word(0) as usize, words.as_chunks::<3>().0);
        ((logged.saturating_sub(ring.len())..logged).map(|it| ring[it % ring.len()]).collect(), logged <= ring.len())
    }

    pub fn surveys(&self) -> impl Iterator<Item = Survey> {
        self.notes().chunks_exact(Survey::BYTES).map(|bytes| {
            let (numbers, orders) = bytes.split_at(Survey::BYTES - MOST_SURVEYED * MOST_SURVEYED);
            let number = |position: usize| i64::from_ne_bytes(numbers.as_chunks().0[position]);
            Survey {
                times: number(0),
                least: std::array::from_fn(|it| number(1 + it)),
                most: std::array::from_fn(|it| number(1 + MOST_SURVEYED + it)),
                orders: std::array::from_fn(|it| orders.as_chunks().0[it]),
            }
        })
    }

    /// Of a run that logged.
    pub fn counterexample(&self, claim: &Claim, numbering: &Numbering, test: &str) -> Counterexample {
        let event = |number: i32| numbering.events.get(usize::try_from(number).ok()?);
        let step = |[happened, function, line]: [i32; 3]| {
            let mark = mark(&claim.temporal, event(happened)?, numbering.function_name(function.into()));
            let Event::Line(file, line) = event(line)? else { return None };
            Some(Step { file: file.clone(), line: *line, events: mark.into_iter().collect(), ..Step::default() })
        };
        let violation = format!("under {test}, {}", violation_in_words(&claim.temporal, self.word(1) != 0));
        Counterexample { violation, steps: self.log().0.into_iter().filter_map(step).collect(), ..Default::default() }
    }

    fn word(&self, position: usize) -> u32 {
        u32::from_ne_bytes(self.0[MOST_PROPERTIES..].as_chunks().0[position])
    }

    fn notes(&self) -> &'a [u8] {
        &self.0[MOST_PROPERTIES + 2 * WORD..]
    }
}

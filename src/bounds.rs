//! The largest inputs that mutmake takes. `docs/containment.md` lists them for users.

use crate::error::{Error, Result};
use crate::wording::number;
use std::fmt::Display;

pub struct Bound {
    pub most: u64,
    unit: &'static str,
}

pub const MANIFEST_BYTES: Bound = Bound { most: 16 << 20, unit: "bytes" };
/// Of a lock, and of the list of an artifact's files.
pub const LIST_BYTES: Bound = Bound { most: 512 << 20, unit: "bytes" };
pub const SOURCE_BYTES: Bound = Bound { most: 32 << 20, unit: "bytes" };
pub const UNIVERSE_BYTES: Bound = Bound { most: 512 << 20, unit: "bytes" };
pub const ARGUMENT_BYTES: Bound = Bound { most: 100_000, unit: "bytes" };
pub const GENERATED_INPUT_BYTES: Bound = Bound { most: 16 << 20, unit: "bytes" };
pub const INPUT_FILES: Bound = Bound { most: 2_000_000, unit: "files" };
pub const INPUT_BYTES: Bound = Bound { most: 64 << 30, unit: "bytes" };
pub const NESTING: Bound = Bound { most: 5_000, unit: "levels of nesting" };
pub const TESTS: Bound = Bound { most: 2_000_000, unit: "tests" };
pub const CELLS: Bound = Bound { most: 10_000_000_000, unit: "cells" };

/// Syntax trees are walked by recursion. Untouched stack costs nothing.
pub const STACK_BYTES: usize = 256 << 20;

impl Bound {
    pub fn check(&self, amount: u64, what: impl Display) -> Result<()> {
        if amount <= self.most {
            return Ok(());
        }
        let (most, unit) = (number(self.most), self.unit);
        Err(Error::Input(format!("{what}: more than the limit of {most} {unit}")))
    }
}

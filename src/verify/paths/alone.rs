//! One check in a process of its own, which is how every detector's cost is measured.

use super::{Budget, Checker, Claim};
use crate::error::Result;
use crate::sandbox;
use crate::syntax::outline::Outline;
use crate::verify::program::Program;
use std::sync::Arc;
use std::time::Duration;

const NAME: &str = "mutmake-paths";

pub fn cost_alone(claim: &Claim, budget: Budget, program: &Program) -> Result<Duration> {
    sandbox::time_helper(NAME, &(claim, budget.cpu, budget.memory_bytes, &program.units))
}

/// Checks and returns true if this process was started for that.
pub fn serve_if_asked() -> bool {
    sandbox::serve_if_helper(NAME, |(claim, cpu, memory_bytes, units): (Claim, Duration, u64, Vec<Arc<Outline>>)| {
        std::hint::black_box(Checker::new(&claim, Budget { cpu, memory_bytes }).check(&Program::link(units)));
    })
}

//! Builds programs that report their events, and runs tests on them.

use super::ground::Ground;
use super::{Verifier, Version};
use crate::compile::{Control, ORIGINAL_SLOT, Variant, first_error};
use crate::digest::Digest;
use crate::error::{Error, Result};
use crate::graph::{Made, Name};
use crate::manifest::Subject;
use crate::model::Verdict;
use crate::pipeline::baselines::Entrant;
use crate::pipeline::sources::libclang_access;
use crate::pipeline::stages;
use crate::sandbox::{Limits, Outcome, Run, Start};
use crate::verify::java::MONITOR;
use crate::verify::monitor::{self, Blindness, Notes};
use crate::verify::paths::Claim;
use crate::verify::values::Guard;
use crate::verify::{Numbering, Typing, weave};
use serde::{Deserialize, Serialize};

/// Reporting every event may cost this many times the original's run.
const SLOWDOWN: u32 = 100;

/// Which program runs a version.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Vehicle {
    Schemata,
    /// With its steps counted.
    Counted(usize),
    Plain(Version),
}

#[derive(Serialize, Deserialize)]
pub struct Woven {
    pub program: Digest,
    pub numbering: Numbering,
    pub blindness: Blindness,
}

impl Woven {
    pub fn can_decide(&self, claim: &Claim) -> bool {
        self.blindness.reason(claim).is_none() && Guard::of(&claim.temporal, &self.numbering).is_ok()
    }
}

impl Verifier<'_> {
    /// Whether the schemata shows all that the claims need. In C++, one mutant's code may hide it in all.
    pub(super) fn schemata_serves(&self, ground: &Ground, claims: &[Claim]) -> Result<bool> {
        if self.plain || !ground.original.is_cpp || ground.bytecode.is_some() {
            return Ok(!self.plain && ground.can_switch(&Vec::from_iter(claims)));
        }
        let sees_all = |woven: Woven| claims.iter().all(|claim| woven.blindness.reason(claim).is_none());
        Ok(self.weave(ground, Vehicle::Schemata)?.is_ok_and(sees_all))
    }

    pub(super) fn vehicle(&self, version: Version, entrant: &Entrant, schemata_serves: bool) -> Vehicle {
        match version {
            _ if !schemata_serves || entrant.standing.value.switching.is_none() => Vehicle::Plain(version),
            Version::Row(row) if self.switched(version).is_none() => Vehicle::Counted(row),
            Version::Row(_) | Version::Original => Vehicle::Schemata,
            Version::Fault(_) => Vehicle::Plain(version),
        }
    }

    /// The inner error says why it does not build.
    pub(super) fn weave(&self, ground: &Ground, vehicle: Vehicle) -> Result<Result<Woven, String>> {
        let variant: Variant = match vehicle {
            Vehicle::Schemata => self.schemata(),
            Vehicle::Counted(row) => self.instrumenter.counted(row),
            Vehicle::Plain(version) => self.variant(version),
        };
        let recipe = ground
            .recipe_of_text("weave", &variant)
            .including(&self.sources.builder.recipe_of_woven(&monitor::RUNTIME));
        let recipe = recipe.with(
            "the fault",
            &if let Vehicle::Plain(fault @ Version::Fault(_)) = vehicle { Some(fault) } else { None },
        );
        let recipe = recipe.with("the monitor", &MONITOR);
        let woven = self.bench.make.task(Name::Member(stages::WOVEN), recipe, || {
            if let Some(bytecode) = &ground.bytecode {
                return bytecode.weave(&ground.original, &variant);
            }
            let read = ground.program(&variant, false)?;
            let program = match read.and_then(|program| program.complaint().cloned().map_or(Ok(program), Err)) {
                Ok(program) => program,
                Err(messages) => {
                    return Ok(Made { value: Err(messages), accesses: vec![libclang_access()?], blobs: Vec::new() });
                }
            };
            let numbering = Numbering::of([&ground.original, &program]).with_values(&program, |_| true);
            let texts = weave(&program, &numbering, Typing::Deduced, &|_| true);
            let Made { value, mut accesses, blobs } =
                self.sources.builder.woven(stages::WOVEN, texts, &monitor::RUNTIME)?;
            accesses.push(libclang_access()?);
            let blindness = Blindness::of(&program);
            Ok(Made { value: value.map(|program| Woven { program, numbering, blindness }), accesses, blobs })
        })?;
        match (woven, vehicle) {
            (Err(_), Vehicle::Counted(row)) => self.weave(ground, Vehicle::Plain(Version::Row(row))),
            (woven, _) => Ok(woven),
        }
    }

    pub(super) fn woven_run(
        &self,
        entrant: &Entrant,
        woven: &Woven,
        vehicle: Vehicle,
        version: Version,
        notes: Notes,
    ) -> Run {
        let (standing, subject) = (&entrant.standing.value, self.bench.subject);
        let control = match version {
            // Woven Java counts its steps in any vehicle.
            Version::Row(row) if standing.switching.is_some() => Control::mutant(row, standing.step_limit(subject), 0),
            _ => Control::unlimited(ORIGINAL_SLOT, 0),
        };
        let serves = |start: &Start| vehicle == Vehicle::Schemata || *start == Start::Warm && !self.plain;
        let start = standing.switching.as_ref().map(|it| it.start).filter(serves).unwrap_or(Start::Afresh);
        let limits = standing.limits_of_mutant(self.bench);
        let limits = Limits { cpu: limits.cpu + standing.slowest * SLOWDOWN, ..limits };
        Run { program: Some(woven.program), control: monitor::with_room(control, notes), start, limits }
    }
}

pub fn does_not_build(subject: &Subject, messages: &str) -> Error {
    Error::Setup(format!("`{}` does not build with the monitors' hooks: {}", subject.name, first_error(messages)))
}

/// Whether a run of the woven original has gone as the plain one did.
pub fn is_faithful(entrant: &Entrant, outcome: &Outcome) -> bool {
    entrant.test.oracle.judge(&entrant.standing.value.behaviour, outcome) == Verdict::Survived
        && (!entrant.runs_the_program() || Control(&outcome.control).attached())
}

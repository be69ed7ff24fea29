//! Decides from a run's outcome whether a test passed on the original, or killed a mutant.

use crate::compile::Control;
use crate::digest::Digest;
use crate::manifest::Compared;
use crate::model::Verdict;
use crate::sandbox::{End, Ending, Outcome};
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;

#[derive(Clone, PartialEq, Serialize)]
pub enum Oracle {
    /// These parts of a run must be as they are on the original.
    SameAsOriginal(BTreeSet<Compared>),
    ExitsZero,
}

/// What the original did.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Behaviour {
    status: i32,
    stdout: Digest,
    stderr: Digest,
    files: Digest,
}

impl Oracle {
    pub fn compares(&self, part: Compared) -> bool {
        match self {
            Oracle::SameAsOriginal(parts) => parts.contains(&part),
            Oracle::ExitsZero => part == Compared::Exit,
        }
    }

    /// Nothing if the resident run was declined.
    pub fn judge_end(&self, original: &Behaviour, end: End) -> Option<Verdict> {
        Some(match end {
            End::Declined => return None,
            End::Hangs => Verdict::Hang,
            End::OtherStdout => Verdict::OtherStdout,
            End::OtherStderr => Verdict::OtherStderr,
            End::Signal(_) => Verdict::Crash,
            End::Exit(status) if i32::from(status) != original.status && self.compares(Compared::Exit) => {
                Verdict::OtherExit
            }
            End::Exit(_) => Verdict::Survived,
        })
    }

    /// Nothing if the test fails on the original.
    pub fn learn(&self, original: &Outcome) -> Option<Behaviour> {
        let Ending::Exit(status) = original.ending else { return None };
        let behaviour =
            Behaviour { status, stdout: original.stdout.digest, stderr: original.stderr.digest, files: original.files };
        (status == 0 || *self != Oracle::ExitsZero).then_some(behaviour)
    }

    pub fn judge(&self, original: &Behaviour, run: &Outcome) -> Verdict {
        let status = match run.ending {
            _ if Control(&run.control).hung() => return Verdict::Hang,
            _ if Control(&run.control).deadlocked() => return Verdict::Deadlock,
            Ending::Deadlocked => return Verdict::Deadlock,
            Ending::Exit(status) => status,
            Ending::Signal(libc::SIGXFSZ) | Ending::OutOfMemory | Ending::TooManyProcesses => {
                return Verdict::Exhausted;
            }
            Ending::Signal(_) => return Verdict::Crash,
            Ending::OutOfCpu => return Verdict::OutOfCpu,
            Ending::Blocked => return Verdict::Blocked,
            Ending::NotStarted(_) => return Verdict::Undecided,
        };
        let difference = |part: &Compared| match part {
            Compared::Stdout => (run.stdout.digest != original.stdout).then_some(Verdict::OtherStdout),
            Compared::Stderr => (run.stderr.digest != original.stderr).then_some(Verdict::OtherStderr),
            Compared::Exit => (status != original.status).then_some(Verdict::OtherExit),
            Compared::Files => (run.files != original.files).then_some(Verdict::OtherFiles),
        };
        let found = match self {
            Oracle::SameAsOriginal(parts) => parts.iter().find_map(difference),
            Oracle::ExitsZero => difference(&Compared::Exit),
        };
        found.unwrap_or(Verdict::Survived)
    }
}

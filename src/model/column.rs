//! The verdicts of one detector on every row, at four bits each.

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    Undecided,
    Survived,
    OtherStdout,
    OtherStderr,
    OtherExit,
    OtherFiles,
    Crash,
    /// Past the step limit.
    Hang,
    OutOfCpu,
    Blocked,
    /// Past the limit on memory, output or processes.
    Exhausted,
    /// A property that holds on the original is violated.
    Refuted,
    /// One that the original violates holds.
    Mended,
}

use Verdict::*;

impl Verdict {
    /// `results.sqlite` has these codes, so new ones go at the end.
    pub const BY_CODE: [Verdict; 13] = [
        Undecided,
        Survived,
        OtherStdout,
        OtherStderr,
        OtherExit,
        OtherFiles,
        Crash,
        Hang,
        OutOfCpu,
        Blocked,
        Exhausted,
        Refuted,
        Mended,
    ];

    pub fn is_kill(self) -> bool {
        !matches!(self, Undecided | Survived)
    }

    /// Whether the run was ended for taking too long.
    pub fn is_cut_off(self) -> bool {
        matches!(self, Hang | OutOfCpu | Blocked)
    }

    /// Whether a clock may have decided it.
    pub fn may_vary(self) -> bool {
        matches!(self, Undecided | OutOfCpu | Blocked)
    }

    pub fn describe(self) -> &'static str {
        match self {
            Undecided => "undecided",
            Survived => "survived",
            OtherStdout => "killed: other standard output",
            OtherStderr => "killed: other standard error",
            OtherExit => "killed: other exit status",
            OtherFiles => "killed: other files",
            Crash => "killed: crashed",
            Hang => "killed: past the step limit",
            OutOfCpu => "killed: past the CPU limit",
            Blocked => "killed: blocked",
            Exhausted => "killed: past the limit on memory, output or processes",
            Refuted => "killed: violates the property",
            Mended => "killed: keeps a property that the original violates",
        }
    }
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Column(bstr::BString);

impl Column {
    pub fn undecided(rows: usize) -> Column {
        Column(vec![0; rows.div_ceil(2)].into())
    }

    pub fn get(&self, row: usize) -> Verdict {
        Verdict::BY_CODE[usize::from(self.0[row / 2] >> (row % 2 * 4) & 0xf)]
    }

    pub fn set(&mut self, row: usize, verdict: Verdict) {
        let shift = row % 2 * 4;
        self.0[row / 2] = self.0[row / 2] & !(0xf << shift) | (verdict as u8) << shift;
    }

    /// Takes the other's verdict wherever this has none.
    pub fn fill_from(&mut self, other: &Column) {
        for (own, other) in self.0.iter_mut().zip(other.0.iter()) {
            let undecided = if *own & 0x0f == 0 { 0x0f } else { 0 } | if *own & 0xf0 == 0 { 0xf0 } else { 0 };
            *own |= other & undecided;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_verdict_comes_back_and_spares_its_neighbour() {
        let mut column = Column::undecided(3);
        for verdict in Verdict::BY_CODE {
            column.set(0, Crash);
            column.set(1, verdict);
            assert_eq!([column.get(0), column.get(1), column.get(2)], [Crash, verdict, Undecided]);
        }
    }

    #[test]
    fn filling_keeps_decided_cells() {
        let (mut own, mut other) = (Column::undecided(2), Column::undecided(2));
        own.set(0, Survived);
        other.set(0, Hang);
        other.set(1, Crash);
        own.fill_from(&other);
        assert_eq!([own.get(0), own.get(1)], [Survived, Crash]);
    }
}

//! The verdicts of one detector on every row, at four bits each.

use fixedbitset::FixedBitSet;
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
    /// Past the step limit, or proved never to end.
    Hang,
    OutOfCpu,
    Blocked,
    /// Past the limit on memory, output or processes.
    Exhausted,
    /// A property that holds on the original is violated.
    Refuted,
    /// One that the original violates holds.
    Mended,
    /// Every thread waits for another.
    Deadlock,
}

use Verdict::*;

impl Verdict {
    /// `results.sqlite` has these codes, so new ones go at the end.
    pub const BY_CODE: [Verdict; 14] = [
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
        Deadlock,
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
            Hang => "killed: endless or past the step limit",
            OutOfCpu => "killed: past the CPU limit",
            Blocked => "killed: blocked",
            Deadlock => "killed: deadlock",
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

    /// A column of these rows, in this order.
    pub fn select(&self, rows: &[usize]) -> Column {
        let code = |&row: &usize| self.0[row / 2] >> (row % 2 * 4) & 0xf;
        Column(rows.chunks(2).map(|pair| code(&pair[0]) | pair.get(1).map_or(0, code) << 4).collect())
    }

    pub fn undecided_rows(&self, rows: usize) -> FixedBitSet {
        self.rows_where(rows, |codes| !(codes | codes >> 1 | codes >> 2 | codes >> 3))
    }

    pub fn killed_rows(&self, rows: usize) -> FixedBitSet {
        self.rows_where(rows, |codes| codes >> 1 | codes >> 2 | codes >> 3)
    }

    /// `test` is given sixteen codes at once, and answers in the lowest bit of each.
    fn rows_where(&self, rows: usize, test: impl Fn(u64) -> u64) -> FixedBitSet {
        let sixteen = |codes: &[u8]| {
            let mut word = [0; 8];
            word[..codes.len()].copy_from_slice(codes);
            let mut bits = test(u64::from_le_bytes(word)) & 0x1111_1111_1111_1111;
            bits = (bits | bits >> 3) & 0x0303_0303_0303_0303;
            bits = (bits | bits >> 6) & 0x000f_000f_000f_000f;
            bits = (bits | bits >> 12) & 0x0000_00ff_0000_00ff;
            (bits | bits >> 24) as u16 as usize
        };
        let block = |codes: &[u8]| codes.chunks(8).rev().fold(0, |block, codes| block << 16 | sixteen(codes));
        let mut set = FixedBitSet::with_capacity_and_blocks(rows, self.0.chunks(usize::BITS as usize / 2).map(block));
        // The library keeps bits beyond the end.
        let beyond = rows.next_multiple_of(usize::BITS as usize) - rows;
        set.as_mut_slice().last_mut().into_iter().for_each(|last| *last &= usize::MAX >> beyond);
        set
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
    fn sets_of_rows_agree_with_the_verdicts_one_by_one() {
        let mut random = fastrand::Rng::with_seed(1);
        for rows in 0..200 {
            let mut column = Column::undecided(rows);
            (0..rows).for_each(|row| column.set(row, random.choice(Verdict::BY_CODE).unwrap()));
            let one_by_one = |test: fn(Verdict) -> bool| Vec::from_iter((0..rows).filter(|&row| test(column.get(row))));
            assert_eq!(Vec::from_iter(column.killed_rows(rows).ones()), one_by_one(Verdict::is_kill));
            assert_eq!(Vec::from_iter(column.undecided_rows(rows).ones()), one_by_one(|it| it == Undecided));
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

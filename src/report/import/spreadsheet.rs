//! CSV as spreadsheets save it, read a row at a time.

use crate::error::{Error, Result};
use crate::text;
use bstr::ByteSlice;
use csv::ByteRecord;
use std::fmt::Display;
use std::fs::File;
use std::io::{BufRead, BufReader, Cursor, Read};
use std::path::Path;

pub struct Spreadsheet<'a> {
    path: &'a Path,
    reader: csv::Reader<Box<dyn Read>>,
    pub header: Vec<String>,
    row: ByteRecord,
    delimiter: u8,
}

impl<'a> Spreadsheet<'a> {
    pub fn open(path: &'a Path) -> Result<Spreadsheet<'a>> {
        let mut file =
            BufReader::with_capacity(1 << 20, File::open(path).map_err(|cause| Error::unreadable(path, cause))?);
        let start = file.fill_buf().map_err(|cause| Error::unreadable(path, cause))?;
        let is_wide = start.starts_with(&[0xff, 0xfe]) || start.starts_with(&[0xfe, 0xff]);
        let has_line_feed = start.contains(&b'\n');
        // Numbers may have decimal commas, but a row has more delimiters than those.
        let sample = text::plain_bytes(start);
        let outside_quotes = Vec::from_iter(sample.split_str("\"").step_by(2)).concat();
        let rate = |delimiter: &u8| {
            let counts = outside_quotes
                .split_str("\n")
                .take(20)
                .map(|line| line.iter().filter(|byte| *byte == delimiter).count());
            (counts.clone().filter(|&count| count > 0).count(), counts.sum::<usize>())
        };
        let delimiter = [b'|', b'\t', b';', b','].into_iter().max_by_key(rate).unwrap_or(b',');
        // Each row must end with its `\n` for the reader's count of lines to be of use.
        let is_plain = !is_wide && has_line_feed;
        let source: Box<dyn Read> =
            if is_plain { Box::new(file) } else { Box::new(Cursor::new(super::read_text(path)?)) };
        let source: Box<dyn Read> = Box::new(source.chain(&b"\n"[..]));
        let reader = csv::ReaderBuilder::new()
            .delimiter(delimiter)
            .terminator(csv::Terminator::Any(b'\n'))
            .has_headers(false)
            .flexible(true)
            .from_reader(source);
        let mut sheet = Spreadsheet { path, reader, header: Vec::new(), row: ByteRecord::new(), delimiter };
        // A title, or a line that names the delimiter, has only one cell.
        while sheet.header.len() < 2 {
            if !sheet.advance()? {
                return Err(Error::Input(format!("{} has no table: no line has two cells", path.display())));
            }
            sheet.header = (0..sheet.width()).map(|column| sheet.text(column)).collect();
        }
        Ok(sheet)
    }

    /// Moves to the next row that is not blank, and checks that it fits the header. False at the end.
    pub fn next_row(&mut self) -> Result<bool> {
        let found = self.advance()?;
        if found && self.width() > self.header.len() {
            return Err(self.ragged());
        }
        Ok(found)
    }

    fn advance(&mut self) -> Result<bool> {
        while self.reader.read_byte_record(&mut self.row).map_err(|cause| Error::unreadable(self.path, cause))? {
            if self.width() > 0 {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Without the empty cells at the row's end.
    pub fn width(&self) -> usize {
        (0..self.row.len()).rfind(|&column| !self.cell(column).is_empty()).map_or(0, |last| last + 1)
    }

    pub fn cell(&self, column: usize) -> &[u8] {
        self.row.get(column).unwrap_or_default().trim_ascii()
    }

    pub fn text(&self, column: usize) -> String {
        text::decode(self.cell(column)).trim().to_owned()
    }

    /// Whatever the letter case, and with spaces for underscores.
    pub fn column(&self, name: &str) -> Option<usize> {
        self.header.iter().position(|own| own.replace(' ', "_").eq_ignore_ascii_case(name))
    }

    pub fn required(&self, name: &str) -> Result<usize> {
        self.column(name).ok_or_else(|| self.error(format!("there is no column `{name}`")))
    }

    /// The row's text in a column that may be missing.
    pub fn field(&self, name: &str) -> String {
        self.column(name).map_or_else(String::new, |column| self.text(column))
    }

    /// Nothing for an empty cell or `NA`.
    pub fn amount(&self, name: &str) -> Result<Option<f64>> {
        let text = self.field(name);
        if text.is_empty() || text.eq_ignore_ascii_case("NA") {
            return Ok(None);
        }
        let could_be_grouped =
            text.split_once(',').is_some_and(|(head, tail)| tail.len() == 3 && !head.starts_with('0'));
        if could_be_grouped && self.delimiter == b',' {
            return Err(
                self.error(format!("`{text}` in `{name}` is ambiguous; write it with a decimal point and no grouping"))
            );
        }
        let number = text.replacen(',', ".", 1).parse().ok().filter(|it: &f64| (0.0..1e12).contains(it));
        number
            .map(|it| Some(it.abs()))
            .ok_or_else(|| self.error(format!("`{text}` in `{name}` is not a number of 0 or more, without grouping")))
    }

    /// Empty cells at a row's end count, as long as their delimiters are there.
    pub fn check_not_short(&self) -> Result<()> {
        if self.row.len() < self.header.len() { Err(self.ragged()) } else { Ok(()) }
    }

    pub fn ragged(&self) -> Error {
        self.error(format!("the row has {} cells, and the header {}", self.width(), self.header.len()))
    }

    /// Where the row starts.
    pub fn line(&self) -> u64 {
        let within = self.row.as_slice().iter().filter(|&&byte| byte == b'\n').count() as u64;
        (self.reader.position().line() - 1).saturating_sub(within).max(1)
    }

    pub fn error(&self, problem: impl Display) -> Error {
        Error::Input(format!("{}:{}: {problem}", self.path.display(), self.line()))
    }
}

//! Compares a recorded table with one that was made again, cell by cell.

use crate::error::{Error, Result};
use csv::{ByteRecord, Position, Reader};
use serde::Serialize;
use std::collections::HashMap;
use std::fmt;
use std::fs::File;
use std::path::Path;

/// Beyond these, differences are only counted.
const MOST_KEPT: usize = 1000;

/// A cell that differs; or without a `column` a whole row, and without a `row` a whole column, that one side lacks.
#[derive(Serialize)]
pub struct Discrepancy {
    pub file: String,
    pub row: Option<String>,
    pub column: Option<String>,
    pub recorded: Option<String>,
    pub found: Option<String>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Rows {
    /// By their first cells.
    All,
    /// The same, but the new table has only some.
    Sampled,
    /// By their numbers.
    InOrder,
}

impl fmt::Display for Discrepancy {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let parts = [("row", &self.row), ("column", &self.column)];
        let place = parts.into_iter().filter_map(|(noun, name)| Some(format!(", {noun} {}", name.as_ref()?)));
        write!(f, "{}{}: ", self.file, String::from_iter(place))?;
        match (&self.recorded, &self.found) {
            (Some(recorded), Some(found)) => write!(f, "recorded `{recorded}`, found `{found}`"),
            (Some(_), None) => f.write_str("recorded, and not found"),
            (None, Some(_)) => f.write_str("found, and not recorded"),
            (None, None) => f.write_str("the bytes differ"),
        }
    }
}

struct Table<'a> {
    path: &'a Path,
    reader: Reader<File>,
    row: ByteRecord,
}

impl Table<'_> {
    fn open(path: &Path) -> Result<(Table<'_>, Vec<String>)> {
        let reader = csv::ReaderBuilder::new().has_headers(false).flexible(true).from_path(path);
        let mut table =
            Table { path, reader: reader.map_err(|it| Error::unreadable(path, it))?, row: ByteRecord::new() };
        table.advance()?;
        let header = (0..table.row.len()).map(|column| table.cell(column)).collect();
        Ok((table, header))
    }

    fn advance(&mut self) -> Result<bool> {
        crate::sandbox::check_interrupt()?;
        self.reader.read_byte_record(&mut self.row).map_err(|it| Error::unreadable(self.path, it))
    }

    fn cell(&self, column: usize) -> String {
        String::from_utf8_lossy(self.row.get(column).unwrap_or_default()).into_owned()
    }

    fn position(&self) -> Position {
        self.row.position().cloned().unwrap_or_else(Position::new)
    }

    fn name(&self, rows: Rows) -> String {
        if rows == Rows::InOrder { self.position().record().to_string() } else { self.cell(0) }
    }
}

/// The first differences, and how many there are. `file` names the table in them. Neither table is held in memory.
pub fn compare_tables(file: &str, recorded: &Path, found: &Path, rows: Rows) -> Result<(Vec<Discrepancy>, u64)> {
    let ((mut old, old_header), (mut new, new_header)) = (Table::open(recorded)?, Table::open(found)?);
    let (mut kept, mut count) = (Vec::new(), 0);
    let mut note = |row: Option<&String>, column: Option<&String>, recorded, found| {
        count += 1;
        let (row, column) = (row.cloned(), column.cloned());
        kept.extend((kept.len() < MOST_KEPT).then(|| Discrepancy {
            file: file.to_owned(),
            row,
            column,
            recorded,
            found,
        }));
    };
    let (there, mut old_columns) = (|| Some(String::new()), HashMap::<&String, usize>::new());
    old_columns.extend(old_header.iter().zip(0..));
    let mut pairs = Vec::new();
    for (position, name) in new_header.iter().enumerate() {
        match old_columns.remove(name) {
            // Which mutant is the first of its kind depends on the sample.
            Some(_) if rows == Rows::Sampled && name == "duplicate_of" => {}
            Some(old_position) => pairs.push((name, old_position, position)),
            None => note(None, Some(name), None, there()),
        }
    }
    old_header
        .iter()
        .filter(|name| old_columns.contains_key(name))
        .for_each(|name| note(None, Some(name), there(), None));
    let mut old_rows = HashMap::new();
    while old.advance()? {
        old_rows.insert(old.name(rows), old.position());
    }
    while new.advance()? {
        let name = new.name(rows);
        let Some(position) = old_rows.remove(&name) else {
            note(Some(&name), None, None, there());
            continue;
        };
        old.reader.seek(position).map_err(|it| Error::unreadable(recorded, it))?;
        old.advance()?;
        for &(column, before, now) in pairs.iter().filter(|(_, before, now)| old.row.get(*before) != new.row.get(*now))
        {
            note(Some(&name), Some(column), Some(old.cell(before)), Some(new.cell(now)));
        }
    }
    let mut lost = Vec::from_iter(old_rows.iter().filter(|_| rows != Rows::Sampled));
    lost.sort_by_key(|(_, position)| position.byte());
    lost.into_iter().for_each(|(name, _)| note(Some(name), None, there(), None));
    Ok((kept, count))
}

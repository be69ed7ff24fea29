//! A table of figures, and its forms: CSV, Markdown, LaTeX and plain text. Users' text stays text in each.

use crate::analysis::Pooled;
use crate::wording::{number, percent, shortened};
use serde::Serialize;
use std::io::{self, Write};

#[derive(Serialize)]
pub struct Sheet {
    pub name: &'static str,
    pub title: &'static str,
    /// The first is the subject.
    pub columns: Vec<String>,
    pub rows: Vec<Vec<Cell>>,
    /// With a row for each mutant or detector, which is too long for a paper.
    pub is_long: bool,
}

#[derive(Clone)]
pub enum Cell {
    Text(String),
    Count(usize),
    Share(f64),
    Number(f64),
    /// With its interval, which CSV gives two more columns.
    Ranged(Option<Pooled>, Unit),
    Absent,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Unit {
    Share,
    /// A difference of shares.
    Points,
    Amount,
}

impl Unit {
    fn show(self, value: f64) -> String {
        match self {
            Unit::Share => percent(value),
            Unit::Points => format!("{:.1}", (value * 1000.0).round() / 10.0 + 0.0),
            Unit::Amount => rounded(value),
        }
    }
}

/// Text that stays text, also in a table's cell.
pub fn in_markdown(text: &str) -> String {
    let on_one_line = text.chars().map(|c| if c.is_control() { ' ' } else { c });
    on_one_line.flat_map(|c| "\\`*_[]<>|&~$".contains(c).then_some('\\').into_iter().chain([c])).collect()
}

/// Builds a row from values of any type that makes a cell.
macro_rules! row {
    ($($value:expr),* $(,)?) => { vec![$($crate::report::sheet::Cell::from($value)),*] };
}
pub(super) use row;

macro_rules! cell_from {
    ($($type:ty => $make:expr),*) => {
        $(impl From<$type> for Cell {
            fn from(value: $type) -> Cell {
                $make(value)
            }
        })*
    };
}

cell_from! {
    String => Cell::Text,
    &String => |text: &String| Cell::Text(text.clone()),
    &str => |text: &str| Cell::Text(text.to_owned()),
    usize => Cell::Count,
    f64 => Cell::Number,
    bool => |truth| Cell::from(if truth { "yes" } else { "no" })
}

impl<T: Into<Cell>> From<Option<T>> for Cell {
    fn from(value: Option<T>) -> Cell {
        value.map_or(Cell::Absent, Into::into)
    }
}

/// For the page: a figure goes with its printed form, by which it would not sort.
impl Serialize for Cell {
    fn serialize<S: serde::Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        match self {
            Cell::Text(text) => text.serialize(to),
            Cell::Count(count) => count.serialize(to),
            Cell::Share(value) | Cell::Number(value) => (*value as f32, self.shown()).serialize(to),
            Cell::Ranged(Some(figure), _) => (figure.value as f32, self.shown()).serialize(to),
            Cell::Ranged(None, _) | Cell::Absent => to.serialize_none(),
        }
    }
}

/// With three significant digits.
pub fn rounded(value: f64) -> String {
    match value.abs() {
        size if size == size.trunc() || size >= 100.0 => format!("{value:.0}"),
        ..1e-7 => format!("{value:.1e}"),
        size => format!("{value:.*}", (2.0 - size.log10().floor()) as usize),
    }
}

impl Cell {
    fn shown(&self) -> String {
        match self {
            Cell::Text(text) => text.replace(char::is_control, " "),
            Cell::Count(count) => number(*count as u64),
            Cell::Share(share) => percent(*share),
            Cell::Number(value) => rounded(*value),
            Cell::Ranged(Some(Pooled { value, interval }), unit) => {
                let ends = interval.map(|(low, high)| format!(" ({} to {})", unit.show(low), unit.show(high)));
                unit.show(*value) + &ends.unwrap_or_default().replace('%', "")
            }
            Cell::Ranged(None, _) | Cell::Absent => "n/a".to_owned(),
        }
    }

    fn exact(&self) -> Vec<String> {
        vec![match self {
            Cell::Text(text) => as_text_for_spreadsheets(text),
            Cell::Count(count) => count.to_string(),
            Cell::Share(value) | Cell::Number(value) => value.to_string(),
            Cell::Ranged(figure, _) => {
                let (low, high) = figure.and_then(|it| it.interval).unzip();
                return [figure.map(|it| it.value), low, high]
                    .into_iter()
                    .flat_map(|it| Cell::from(it).exact())
                    .collect();
            }
            Cell::Absent => String::new(),
        }]
    }
}

/// A spreadsheet would take `=a`, `-1` or `+x` for a formula.
fn as_text_for_spreadsheets(text: &str) -> String {
    if text.trim_start_matches(' ').starts_with(['=', '+', '-', '@', '\t', '\r']) {
        format!("'{text}")
    } else {
        text.to_owned()
    }
}

impl Sheet {
    pub fn write_csv(&self, out: &mut dyn Write) -> io::Result<()> {
        let mut table = csv::Writer::from_writer(out);
        let names = self.columns.iter().enumerate().flat_map(|(column, name)| {
            let is_ranged = self.rows.first().is_some_and(|row| matches!(row[column], Cell::Ranged(..)));
            let endings = if is_ranged { &["", " from", " to"][..] } else { &[""] };
            endings.iter().map(move |ending| as_text_for_spreadsheets(name) + ending)
        });
        table.write_record(names)?;
        self.rows.iter().try_for_each(|row| table.write_record(row.iter().flat_map(Cell::exact)))?;
        table.flush()
    }

    pub fn markdown(&self) -> String {
        let (aligned, mut lines) = self.lay_out(|text| in_markdown(&text));
        lines.insert(1, aligned.iter().map(|&right| if right { "--:" } else { "---" }.to_owned()).collect());
        lines.iter().map(|cells| format!("| {} |\n", cells.join(" | "))).collect()
    }

    pub fn latex(&self) -> String {
        let escaped = |c: char| match c {
            '#' | '$' | '%' | '&' | '_' | '{' | '}' => format!("\\{c}"),
            '\\' => "\\textbackslash{}".to_owned(),
            '^' => "\\textasciicircum{}".to_owned(),
            '~' => "\\textasciitilde{}".to_owned(),
            '<' => "\\textless{}".to_owned(),
            '>' => "\\textgreater{}".to_owned(),
            '|' => "\\textbar{}".to_owned(),
            // These would be options of the line break before them, or join into dashes.
            '[' | '*' | '-' => format!("{{{c}}}"),
            _ => c.to_string(),
        };
        let (aligned, lines) = self.lay_out(|text| text.chars().map(escaped).collect());
        let specification: String = aligned.iter().map(|&right| if right { 'r' } else { 'l' }).collect();
        let lines: Vec<String> = lines.iter().map(|cells| cells.join(" & ") + " \\\\\n").collect();
        let (title, head, body) = (self.title, &lines[0], lines[1..].concat());
        format!(
            "% {title}. Needs booktabs.\n\\begin{{tabular}}{{{specification}}}\n\\toprule\n{head}\\midrule\n{body}\\bottomrule\n\\end{{tabular}}\n"
        )
    }

    pub fn plain(&self) -> String {
        let (aligned, lines) = self.lay_out(|text| shortened(&text, 48));
        let widths = Vec::from_iter(
            (0..aligned.len()).map(|column| lines.iter().map(|it| it[column].chars().count()).max().unwrap_or(0)),
        );
        let padded = |((cell, &right), &width): ((&String, &bool), &usize)| {
            if right { format!("  {cell:>width$}") } else { format!("  {cell:width$}") }
        };
        let line = |cells: &Vec<String>| {
            cells.iter().zip(&aligned).zip(&widths).map(padded).collect::<String>().trim_end().to_owned() + "\n"
        };
        format!("{}\n{}", self.title, lines.iter().map(line).collect::<String>())
    }

    /// Whether each column is of figures; and the header and the rows. One subject alone needs no column.
    fn lay_out(&self, escaped: impl Fn(String) -> String) -> (Vec<bool>, Vec<Vec<String>>) {
        let first = usize::from(self.rows.iter().all(|row| row[0].shown() == self.rows[0][0].shown()));
        let is_figures = |column: usize| !self.rows.iter().any(|row| matches!(row[column], Cell::Text(_)));
        let header = self.columns[first..].iter().map(|name| escaped(name.replace(char::is_control, " "))).collect();
        let rows = self.rows.iter().map(|row| row[first..].iter().map(|cell| escaped(cell.shown())).collect());
        ((first..self.columns.len()).map(is_figures).collect(), [header].into_iter().chain(rows).collect())
    }
}

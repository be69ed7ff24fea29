//! Results in and out: the CSV files, the database, the page, tables, figures, and other tools' formats.

mod database;
mod elements;
mod figures;
mod findings;
mod folder;
mod import;
mod json;
mod page;
mod patch;
mod questions;
mod sheet;
mod sheets;
mod summary;
mod tables;
mod timings;

pub use findings::{Finding, annotations, sarif};
pub use folder::ResultsFolder;
pub use import::{ImportOptions, import};
pub use patch::unified_diff;
pub use sheet::in_markdown;
pub use summary::{StudySummary, SubjectState, Summary, Survivor};
pub use tables::Table;
pub use timings::{Timing, Timings};

use crate::analysis::{Analysis, Questions, StudyAnalysis};
use crate::digest::Digest;
use crate::error::Result;
use crate::model::{Dataset, Settings};
use crate::wording::mixed_machines;
use rayon::prelude::*;
use sheet::Sheet;
use std::io::{self, Write};

/// Stands for all the subjects together.
const STUDY: &str = "(study)";

/// A study with all its figures, ready to be written in any form.
pub struct Report<'a> {
    title: &'a str,
    settings: Settings,
    seed: u64,
    subjects: Vec<(&'a Dataset, &'a Analysis)>,
    study: StudyAnalysis,
    questions: Questions,
}

/// A table in one of its forms, or a figure.
pub struct Exhibit {
    /// From the results folder.
    pub path: String,
    pub title: String,
    pub content: Vec<u8>,
}

type Writer<'a> = Box<dyn Fn(&mut dyn Write) -> io::Result<()> + Sync + Send + 'a>;

impl<'a> Report<'a> {
    pub fn new(
        title: &'a str,
        datasets: &'a [Dataset],
        analyses: &'a [Analysis],
        settings: Settings,
        seed: u64,
    ) -> Report<'a> {
        Report {
            title,
            settings,
            seed,
            subjects: datasets.iter().zip(analyses).collect(),
            study: StudyAnalysis::of(analyses, settings),
            questions: Questions::of(datasets, settings, seed),
        }
    }

    /// With its name, or else that of its only subject.
    pub fn title_of<'t>(name: Option<&'t str>, datasets: &'t [Dataset]) -> &'t str {
        name.or(datasets.first().filter(|_| datasets.len() == 1).map(|it| it.name.as_str())).unwrap_or("Mutation study")
    }

    /// The files of `tables/` and `figures/`.
    pub fn exhibits(&self) -> Vec<Exhibit> {
        exhibits(&self.sheets(), &self.figures())
    }

    /// Gives each file's path from the folder, and its hash.
    pub fn write(&self, folder: &ResultsFolder) -> Result<Vec<(String, Digest)>> {
        let (sheets, figures) = (self.sheets(), self.figures());
        let mut files: Vec<(String, Writer)> = vec![
            ("mutation-report.json".to_owned(), Box::new(|out| elements::write(self, out))),
            ("results.sqlite".to_owned(), Box::new(|out| database::write(self, out))),
            ("report.html".to_owned(), Box::new(|out| out.write_all(page::of(self, &sheets, &figures).as_bytes()))),
        ];
        for Exhibit { path, content, .. } in exhibits(&sheets, &figures) {
            files.push((path, Box::new(move |out| out.write_all(&content))));
        }
        // The first take longest, so they must not wait behind each other.
        let write = |(path, write): (String, Writer)| Ok((path.clone(), folder.write_file(&path, write)?));
        let mut written: Vec<(String, Digest)> = files.into_iter().par_bridge().map(write).collect::<Result<_>>()?;
        written.sort();
        folder.list_reports(&Vec::from_iter(written.iter().map(|(path, _)| path.as_str()))).map(|()| written)
    }

    /// The main tables, for a terminal.
    pub fn in_words(&self) -> String {
        let wanted =
            ["scores", "samples", "sets", "study-scores", "subsets", "hybrid-sets", "operators", "selective-mutation"];
        let mut parts = Vec::from_iter(self.sheets().iter().filter(|it| wanted.contains(&it.name)).map(Sheet::plain));
        parts.extend(
            self.study.selective.first().map(|it| format!("To keep only the fewest operators:\n  {}\n", it.line())),
        );
        for (data, analysis) in &self.subjects {
            parts.extend(data.extent.in_words().iter().map(|remark| format!("{}: {remark}", data.name)));
            parts.extend(analysis.absent.iter().map(|(figure, why)| format!("{}: absent: {figure}; {why}", data.name)));
            parts.extend(analysis.notes.iter().map(|note| format!("{}: {note}", data.name)));
        }
        let machines = self.subjects.iter().flat_map(|(data, _)| data.machines().into_keys());
        parts.extend(mixed_machines(machines).filter(|_| self.subjects.len() > 1).map(|it| format!("{STUDY}: {it}")));
        parts.join("\n")
    }
}

fn exhibits(sheets: &[Sheet], figures: &[figures::Figure]) -> Vec<Exhibit> {
    let of_sheet = |sheet: &Sheet| {
        let mut csv = Vec::new();
        sheet.write_csv(&mut csv).expect("memory takes any table");
        let printed = (!sheet.is_long).then(|| [("md", sheet.markdown().into()), ("tex", sheet.latex().into())]);
        let exhibit = |(extension, content)| Exhibit {
            path: format!("tables/{}.{extension}", sheet.name),
            title: sheet.title.to_owned(),
            content,
        };
        Vec::from_iter([("csv", csv)].into_iter().chain(printed.into_iter().flatten()).map(exhibit))
    };
    let of_figure = |it: &figures::Figure| Exhibit {
        path: format!("figures/{}.svg", it.name),
        title: it.title(),
        content: it.svg.clone().into(),
    };
    sheets.par_iter().flat_map_iter(of_sheet).chain(figures.par_iter().map(of_figure)).collect()
}

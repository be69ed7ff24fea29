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

pub use findings::{Finding, annotations, sarif};
pub use folder::ResultsFolder;
pub use import::{ImportOptions, import};
pub use patch::unified_diff;
pub use summary::{StudySummary, SubjectState, Summary, Survivor};
pub use tables::Table;

use crate::analysis::{Analysis, Questions, StudyAnalysis};
use crate::digest::Digest;
use crate::error::Result;
use crate::model::{Dataset, Settings};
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

    /// Gives each file's path from the folder, and its hash.
    pub fn write(&self, folder: &ResultsFolder) -> Result<Vec<(String, Digest)>> {
        let (sheets, figures) = (self.sheets(), self.figures());
        let mut files: Vec<(String, Writer)> = vec![
            ("mutation-report.json".to_owned(), Box::new(|out| elements::write(self, out))),
            ("results.sqlite".to_owned(), Box::new(|out| database::write(self, out))),
            ("report.html".to_owned(), Box::new(|out| out.write_all(page::of(self, &sheets, &figures).as_bytes()))),
        ];
        for sheet in &sheets {
            files.push((format!("tables/{}.csv", sheet.name), Box::new(|out| sheet.write_csv(out))));
            let printed = [("md", Sheet::markdown as fn(&Sheet) -> String), ("tex", Sheet::latex)];
            for (extension, print) in printed.into_iter().filter(|_| !sheet.is_long) {
                files.push((
                    format!("tables/{}.{extension}", sheet.name),
                    Box::new(move |out| out.write_all(print(sheet).as_bytes())),
                ));
            }
        }
        for figure in &figures {
            files.push((format!("figures/{}.svg", figure.name), Box::new(|out| out.write_all(figure.svg.as_bytes()))));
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
        parts.join("\n")
    }
}

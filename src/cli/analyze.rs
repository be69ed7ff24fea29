//! `mutmake analyze`.

use super::Context;
use super::args::Analyze;
use crate::analysis::Analysis;
use crate::error::{Error, Result};
use crate::model::Settings;
use crate::report::{ImportOptions, Report, ResultsFolder, import};
use crate::sandbox::check_interrupt;
use std::path::Path;

pub fn analyze(context: &Context, args: Analyze) -> Result<u8> {
    let path = args.path.clone().unwrap_or_else(|| context.global.file.with_file_name("results"));
    let (settings, seed) = settings(&args, &path);
    let Analyze { transpose, coverage, complete, out, .. } = args;
    let out = out.map(|path| ResultsFolder { path });
    out.iter().try_for_each(ResultsFolder::check)?;
    if let Some(own) = out.as_ref().filter(|folder| folder.read_summary().is_some()) {
        return Err(Error::Input(format!(
            "`run` keeps its results in {}; choose another folder with --out",
            own.path.display()
        )));
    }
    let datasets = import(&path, &ImportOptions { transposed: transpose, coverage, complete })?;
    let analyses: Vec<Analysis> = datasets
        .iter()
        .map(|data| check_interrupt().map(|()| Analysis::of(data, settings, seed)))
        .collect::<Result<_>>()?;
    let report = Report::new(Report::title_of(None, &datasets), &datasets, &analyses, settings, seed);
    context.console.say(report.in_words());
    if let Some(partial) = datasets.iter().find(|data| data.extent.stops_at_first_kill) {
        context.console.say(match partial.undecided_cells {
            0 => "Run the tool with its full matrix on; or pass --complete, if each mutant really has one killer.",
            _ => "For every figure, run without --first-kill.",
        });
    }
    if let Some(folder) = out {
        let _lock = folder.claim(|| {})?;
        report.write(&folder)?;
        context.console.say(format!("The reports are in {}; open report.html", folder.path.display()));
    }
    context.console.answer(|| report.to_json());
    Ok(0)
}

/// The flags go before what the run that wrote the results has used.
fn settings(args: &Analyze, path: &Path) -> (Settings, u64) {
    let of_study = if path.join("kills.csv").is_file() { path.join("..") } else { path.to_owned() };
    let summary = ResultsFolder { path: of_study }.read_summary();
    let (usual, seed) = summary.map_or((Settings::default(), 1), |it| (it.analysis, it.seed));
    let settings = Settings {
        target: args.target.unwrap_or(usual.target),
        selective_target: args.selective_target.unwrap_or(usual.selective_target),
        mcov: args.mcov.unwrap_or(usual.mcov),
        mcov_reading: args.mcov_reading.unwrap_or(usual.mcov_reading),
        suite: args.suite.unwrap_or(usual.suite),
        draws: args.draws.unwrap_or(usual.draws).clamp(1, Settings::MOST_DRAWS),
        budget: args.budget.unwrap_or(usual.budget),
    };
    (settings, args.seed.unwrap_or(seed))
}

//! The closing summary of one subject.

use crate::report::{Summary, Survivor};
use crate::wording::{around_difference, count, detectors, number, percent, some_of};

pub fn describe(name: &str, summary: &Summary) -> String {
    let mut lines = vec![format!("{name}: {}", headline(summary))];
    let details = [counts(summary), interval(summary)].into_iter().flatten().chain(summary.extent.in_words());
    let details = details.chain([killers(summary), faults(summary)].into_iter().flatten()).chain(subsets(summary));
    lines.extend(details.chain(survivors(&summary.first_survivors)).map(|line| format!("  {line}")));
    lines.join("\n") + "\n"
}

fn headline(summary: &Summary) -> String {
    let (score, extent) = (summary.mutants.score(), &summary.extent);
    match summary.score {
        Some(ratio) => format!(
            "score {}, {} of {} killed by {}",
            percent(ratio),
            number(score.killed),
            count(score.of, "mutant"),
            detectors(summary.tests.pass, summary.properties.holds + summary.properties.violated)
        ),
        None if extent.sample.is_some_and(|it| it.taken == 0) => "no mutants; the sample is too small".to_owned(),
        None if summary.mutants.total > 0 => "no mutants that count; each is equivalent, ignored or invalid".to_owned(),
        None if extent.diff.is_some() => "no mutants on the changed lines".to_owned(),
        None => "no mutants; the chosen operators find nothing to change in its sources".to_owned(),
    }
}

fn counts(summary: &Summary) -> Option<String> {
    let mutants = &summary.mutants;
    let counts = [
        (mutants.survived, "survived"),
        (mutants.unreached, "unreached"),
        (mutants.equivalent, "equivalent (not counted)"),
        (mutants.ignored, "ignored (not counted)"),
        (mutants.invalid, "invalid (not counted)"),
        (summary.undecided_cells, "cells undecided (NA)"),
    ];
    let present = counts.iter().filter(|(amount, _)| *amount > 0);
    let words = Vec::from_iter(present.map(|(amount, what)| format!("{} {what}", number(*amount))));
    (!words.is_empty()).then(|| words.join(", "))
}

fn interval(summary: &Summary) -> Option<String> {
    let (low, high) = summary.score_interval?;
    Some(format!("The score of all the mutants is from {} to {}, with 95% confidence.", percent(low), percent(high)))
}

fn killers(summary: &Summary) -> Option<String> {
    let by = summary.killed_by.as_ref().filter(|_| summary.tests.pass > 0 && !summary.property_sets.is_empty())?;
    let [tests, properties, both] = [by.tests_only, by.properties_only, by.both].map(number);
    Some(format!("{tests} killed only by tests, {properties} only by properties, {both} by both"))
}

fn subsets(summary: &Summary) -> impl Iterator<Item = String> {
    summary.subsets.iter().filter_map(|it| {
        let (name, score) = (&it.name, percent(it.score?));
        Some(match it.score_interval.map(|(low, high)| [low, high].map(percent)) {
            None => format!("subset {name}: score {score} with {}", count(it.tests as u64, "test")),
            Some([low, high]) => format!(
                "subset {name}: mean score {score} ({low} to {high}) with {:.1} tests, over {}",
                it.tests,
                count(it.draws, "draw")
            ),
        })
    })
}

fn faults(summary: &Summary) -> Option<String> {
    let (total, missed) = (summary.faults.total, &summary.faults.undetected);
    let rest = if missed.is_empty() { String::new() } else { format!("; not {}", some_of(missed)) };
    (total > 0)
        .then(|| format!("{} of {} found{rest}", number(total - missed.len() as u64), count(total, "known fault")))
}

fn survivors(first: &[Survivor]) -> Vec<String> {
    let place = |survivor: &Survivor| format!("{}:{}", survivor.file, survivor.line);
    let Some(width) = first.iter().map(|survivor| place(survivor).chars().count()).max() else { return Vec::new() };
    let line = |it: &Survivor| {
        let note = if it.status == crate::model::Status::Survived { "" } else { "  (unreached)" };
        let [original, replacement] = around_difference([&it.original, &it.replacement], 45);
        format!("  {:width$}  {} {}  {original} → {replacement}{note}", place(it), it.id, it.operator)
    };
    let heading = "First survivors (mutants.csv has all, and `mutmake show ID` explains one):".to_owned();
    [heading].into_iter().chain(first.iter().map(line)).collect()
}

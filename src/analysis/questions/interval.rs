//! Figures pooled over subjects, with 95% intervals that take the subjects for a sample of programs.
//!
//! The mutants of one program are not independent, so the subject is the unit. A study has few of those, for which a
//! bootstrap's percentiles are too narrow and Student's t is not.

use crate::analysis::statistics::{estimate, wilson_of};
use serde::Serialize;

#[derive(Clone, Copy, Serialize)]
pub struct Pooled {
    pub value: f64,
    /// Nothing for one subject.
    pub interval: Option<(f64, f64)>,
}

/// Of one subject. Over the draws of a subset, `part` is a mean.
#[derive(Clone, Copy, Default)]
pub struct Tally {
    pub part: f64,
    pub whole: f64,
}

fn total(tallies: &[Tally], without: Option<usize>) -> Tally {
    let kept = tallies.iter().enumerate().filter(|(subject, _)| Some(*subject) != without);
    kept.fold(Tally::default(), |sum, (_, it)| Tally { part: sum.part + it.part, whole: sum.whole + it.whole })
}

fn ratio(tallies: &[Tally], without: Option<usize>) -> f64 {
    let Tally { part, whole } = total(tallies, without);
    part / whole
}

/// How far Wilson's interval reaches below the share and above it, as if all mutants were independent.
fn least_margins(tallies: &[Tally]) -> (f64, f64) {
    let Tally { part, whole } = total(tallies, None);
    let (low, high) = wilson_of(part, whole);
    (part / whole - low, high - part / whole)
}

/// Tukey's jackknife. A few subjects may agree by chance, so the margins are at least those given.
fn jackknife(subjects: usize, of: impl Fn(Option<usize>) -> f64, margins: (f64, f64), least: f64) -> Option<Pooled> {
    let (value, count) = (Some(of(None)).filter(|it| it.is_finite())?, subjects as f64);
    let pseudovalues = Vec::from_iter((0..subjects).map(|it| count * value - (count - 1.0) * of(Some(it))));
    let margin = estimate(&pseudovalues).interval.map(|(low, high)| (high - low) / 2.0).filter(|it| it.is_finite());
    let ends = |margin: f64| ((value - margin.max(margins.0)).max(least), (value + margin.max(margins.1)).min(1.0));
    Some(Pooled { value, interval: margin.map(ends) })
}

/// Each mutant counts once. Nothing without mutants.
pub fn share(tallies: &[Tally]) -> Option<Pooled> {
    let tallies = Vec::from_iter(tallies.iter().copied().filter(|it| it.whole > 0.0));
    jackknife(tallies.len(), |without| ratio(&tallies, without), least_margins(&tallies), 0.0)
}

/// Of shares of two groups of mutants in the same subjects. The least margins are Newcombe's.
pub fn difference(one: &[Tally], other: &[Tally]) -> Option<Pooled> {
    correlated_difference(one, other, 0.0)
}

/// Of two shares of the same mutants, of which none is in both: the more the one has, the fewer are left.
pub fn paired_difference(one: &[Tally], other: &[Tally]) -> Option<Pooled> {
    let odds = |tallies| ratio(tallies, None) / (1.0 - ratio(tallies, None));
    correlated_difference(
        one,
        other,
        Some(-(odds(one) * odds(other)).sqrt()).filter(|it| it.is_finite()).unwrap_or(0.0),
    )
}

fn correlated_difference(one: &[Tally], other: &[Tally], correlation: f64) -> Option<Pooled> {
    let (a, b) = (least_margins(one), least_margins(other));
    let joined = |a: f64, b: f64| (a * a + b * b - 2.0 * correlation * a * b).sqrt();
    jackknife(
        one.len(),
        |without| ratio(one, without) - ratio(other, without),
        (joined(a.0, b.1), joined(a.1, b.0)),
        -1.0,
    )
}

/// For costs and their ratios, which differ by factors. Nothing unless there are some, and all are above zero.
pub fn geometric_mean(values: impl IntoIterator<Item = Option<f64>>) -> Option<Pooled> {
    let logarithms: Option<Vec<f64>> =
        values.into_iter().map(|it| Some(it?.ln()).filter(|it| it.is_finite())).collect();
    let mean = estimate(&logarithms.filter(|it| !it.is_empty())?);
    Some(Pooled { value: mean.mean.exp(), interval: mean.interval.map(|(low, high)| (low.exp(), high.exp())) })
}

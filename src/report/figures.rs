//! Figures in SVG. Their ink is the colour of the text around them, so they suit paper and a dark page alike.

use super::sheet::rounded;
use super::{Report, STUDY};
use crate::analysis::{Analysis, OperatorQuality};
use crate::wording::shortened;

/// Okabe and Ito's colours, which the colour-blind can tell apart. Dashes do the same in grey.
pub(super) const COLOURS: [&str; 6] = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9"];
const DASHES: [&str; 3] = ["none", "7 3", "2 3"];
pub(super) const WIDTH: f64 = 600.0;
const LEFT: f64 = 56.0;
const RIGHT: f64 = 470.0;
pub(super) const TOP: f64 = 12.0;
const BOTTOM: f64 = 290.0;

pub struct Figure {
    /// Its file's.
    pub name: String,
    pub subject: String,
    pub kind: &'static str,
    pub svg: String,
}

impl Figure {
    pub fn title(&self) -> String {
        let shown = match self.kind {
            "cost" => "Score against cost",
            "size" => "Random sets by size",
            "operators" => "Operators by quality",
            _ => "Techniques across the subjects",
        };
        if self.subject == STUDY { shown.to_owned() } else { format!("{shown}: {}", self.subject) }
    }
}

type Series<'a> = (&'a str, Vec<(f64, f64)>);

pub fn escaped(text: &str) -> String {
    text.replace(char::is_control, " ")
        .replace('&', "&amp;")
        .replace('<', "&lt;")
        .replace('>', "&gt;")
        .replace('"', "&quot;")
}

impl Report<'_> {
    pub(super) fn figures(&self) -> Vec<Figure> {
        let figure = |subject: &str, kind, svg: Option<String>| {
            let name = if subject == STUDY { String::from(kind) } else { format!("{subject}-{kind}") };
            Some(Figure { name, subject: subject.to_owned(), kind, svg: svg? })
        };
        let own = self.subjects.iter().flat_map(|(data, it)| {
            let unit = if data.has_costs { "cost in CPU seconds" } else { "detectors" };
            [("cost", cost_curves(it, unit)), ("size", random_sets(it)), ("operators", qualities(&it.operators))]
                .map(|(kind, svg)| figure(&data.name, kind, svg))
        });
        let all = figure(STUDY, "operators", qualities(&self.study.operators).filter(|_| self.subjects.len() > 1));
        own.chain([all]).flatten().chain(self.figures_of_questions()).collect()
    }
}

fn cost_curves(analysis: &Analysis, unit: &str) -> Option<String> {
    let series = analysis
        .curves
        .iter()
        .map(|curve| (curve.technique.as_str(), curve.points.iter().map(|it| (it.cost, it.score)).collect()));
    line_chart("Score against cost", unit, &Vec::from_iter(series), true)
}

fn random_sets(analysis: &Analysis) -> Option<String> {
    let techniques = analysis.statistics.by_size.chunk_by(|a, b| a.technique == b.technique);
    let series =
        techniques.map(|all| (all[0].technique.as_str(), all.iter().map(|it| (it.limit, it.score.mean)).collect()));
    line_chart("Mean score of random sets", "detectors", &Vec::from_iter(series), false)
}

pub(super) fn document(title: &str, height: f64, body: &str) -> String {
    let style = r#"font-family="sans-serif" font-size="12" fill="currentColor""#;
    format!(
        "<svg xmlns=\"http://www.w3.org/2000/svg\" viewBox=\"0 0 {WIDTH} {height}\" role=\"img\" {style}>\n<title>{title}</title>\n{body}</svg>\n"
    )
}

pub(super) fn text((x, y): (f64, f64), anchor: &str, words: &str) -> String {
    format!("<text x=\"{x:.1}\" y=\"{y:.1}\" text-anchor=\"{anchor}\">{}</text>\n", escaped(words))
}

pub(super) fn rule((x1, y1): (f64, f64), (x2, y2): (f64, f64), opacity: f64) -> String {
    format!("<path d=\"M{x1:.1} {y1:.1}L{x2:.1} {y2:.1}\" stroke=\"currentColor\" opacity=\"{opacity}\"/>\n")
}

/// Scores over a logarithmic axis, on whose left edge lies whatever costs nothing.
fn line_chart(title: &str, unit: &str, series: &[Series], in_steps: bool) -> Option<String> {
    let amounts = || series.iter().flat_map(|(_, points)| points).map(|(x, _)| x.log10()).filter(|it| it.is_finite());
    let low = amounts().min_by(f64::total_cmp)?.floor();
    let high = amounts().fold(low + 1.0, f64::max).ceil();
    let across = |exponent: f64| LEFT + (exponent.max(low) - low) / (high - low) * (RIGHT - LEFT);
    let up = |score: f64| BOTTOM - score * (BOTTOM - TOP);
    let mut body = text(((LEFT + RIGHT) / 2.0, BOTTOM + 38.0), "middle", unit);
    for percent in (0..=100).step_by(20) {
        let y = up(f64::from(percent) / 100.0);
        body += &(rule((LEFT, y), (RIGHT, y), 0.15) + &text((LEFT - 8.0, y + 4.0), "end", &format!("{percent}%")));
    }
    for exponent in (low as i32..=high as i32).step_by(1 + (high - low) as usize / 8) {
        let (x, label) = (across(exponent.into()), 10f64.powi(exponent));
        let label = if exponent.abs() > 5 {
            format!("{label:.0e}")
        } else {
            format!("{label:.*}", (-exponent).max(0) as usize)
        };
        body += &(rule((x, TOP), (x, BOTTOM), 0.15) + &text((x, BOTTOM + 18.0), "middle", &label));
    }
    for (index, (name, points)) in series.iter().enumerate() {
        let (colour, y) = (COLOURS[index % COLOURS.len()], TOP + 8.0 + 18.0 * index as f64);
        let pen = format!(
            "fill=\"none\" stroke=\"{colour}\" stroke-width=\"2\" stroke-dasharray=\"{}\"",
            DASHES[index % DASHES.len()]
        );
        let at = Vec::from_iter(points.iter().map(|&(x, score)| (across(x.log10()), up(score))));
        let step = |(x, y): &(f64, f64)| if in_steps { format!("H{x:.1}V{y:.1}") } else { format!("L{x:.1} {y:.1}") };
        if let Some((x, first)) = at.first() {
            body += &format!("<path d=\"M{x:.1} {first:.1}{}\" {pen}/>\n", at.iter().map(step).collect::<String>());
        }
        body.extend(
            at.iter()
                .filter(|_| at.len() <= 40)
                .map(|(x, y)| format!("<circle cx=\"{x:.1}\" cy=\"{y:.1}\" r=\"2.5\" fill=\"{colour}\"/>\n")),
        );
        body += &(format!("<path d=\"M{} {y}h22\" {pen}/>\n", RIGHT + 12.0)
            + &text((RIGHT + 40.0, y + 4.0), "start", &shortened(name, 11)));
    }
    Some(document(title, BOTTOM + 48.0, &body))
}

/// A bar for each operator, and a line over it for its spread.
fn qualities(operators: &[OperatorQuality]) -> Option<String> {
    const START: f64 = 150.0;
    const PITCH: f64 = 22.0;
    let rated = Vec::from_iter(operators.iter().filter_map(|it| Some((it, it.merit()?))));
    let (across, bottom) = (|merit: f64| START + merit * (WIDTH - START - 50.0), TOP + PITCH * rated.len() as f64);
    let measure =
        if rated.first()?.0.coverage_quality.is_some() { "coverage-based quality (QC)" } else { "quality (Q)" };
    let mut body = text((across(0.5), bottom + 36.0), "middle", measure);
    for mark in (0..=5).map(|fifths| f64::from(fifths) / 5.0) {
        body += &(rule((across(mark), TOP), (across(mark), bottom), 0.15)
            + &text((across(mark), bottom + 16.0), "middle", &format!("{mark:.1}")));
    }
    for (index, (operator, merit)) in rated.iter().enumerate() {
        let y = TOP + PITCH * (index as f64 + 0.5);
        let [least, most] =
            [f64::min, f64::max].map(|pick| across(operator.on_other_suites.iter().copied().fold(*merit, pick)));
        body += &format!(
            "<path d=\"M{START} {y}H{:.1}\" stroke=\"{}\" stroke-width=\"14\"/>\n",
            across(*merit),
            COLOURS[5]
        );
        body += &(rule((least, y), (most, y), 1.0)
            + &text((START - 8.0, y + 4.0), "end", &shortened(&operator.operator, 19)));
        body += &text((most + 6.0, y + 4.0), "start", &rounded(*merit));
    }
    Some(document("Operators by quality", bottom + 46.0, &body))
}

//! The tables and figures that compare techniques across a study's subjects.

use super::figures::{COLOURS, Figure, TOP, WIDTH, document, rule, text};

use super::sheet::{Cell, Sheet, Unit, row};
use super::sheets::{labelled, sheet};
use super::{Report, STUDY};
use crate::analysis::{Duel, Mix, Pooled, Sort, Technique};
use crate::model::spelling;
use crate::wording::shortened;

fn ranged(unit: Unit) -> impl Fn(Option<Pooled>) -> Cell {
    move |figure| Cell::Ranged(figure, unit)
}

impl Report<'_> {
    pub(super) fn sheets_of_questions(&self) -> Vec<Sheet> {
        let [share, points, amount] = [Unit::Share, Unit::Points, Unit::Amount].map(ranged);
        let scores = |it: &Technique| {
            let (score, of_one) = (share(it.score), share(it.score_of_one));
            row![&it.name, spelling(&it.sort), it.subjects, it.size, score, of_one, it.undecided_cells]
        };
        let costs = |it: &Technique| row![&it.name, amount(it.cost), amount(it.cost_of_one), amount(it.cost_per_kill)];
        let relational = |technique: &Technique| {
            let it = technique.relational.as_ref()?;
            Some(row![&technique.name, share(Some(it.score)), share(Some(it.on_others)), points(Some(it.difference))])
        };
        let against = |it: &Duel| {
            let [properties, tests] = &it.names;
            row![tests, properties, it.subjects, points(it.difference), share(it.alone[0]), amount(it.cost_ratio)]
        };
        let duel = |it: &Duel| {
            let side = |own: usize| {
                let (difference, ratio) = [(it.difference, it.cost_ratio), (None, None)][own];
                let figures = row![share(it.scores[own]), share(it.alone[own]), points(difference), amount(ratio)];
                [row![&it.names[own], &it.names[1 - own], it.subjects, it.sizes[own]], figures].concat()
            };
            [side(0), side(1)]
        };
        let duels = "against, subjects, size, score, it alone kills, lead (points), times the cost";
        let mix = |it: &Mix| {
            let (goal, beside) = ([&it.score_of, &it.drawn_from].map(spelling), spelling(&it.beside));
            let figures = row![share(it.score), amount(it.cost), amount(it.cost_ratio), it.cost_ratio.map(|_| beside)];
            [row![&goal[0], &goal[1], it.subjects, it.tests, it.properties], figures, row![it.optimal]].concat()
        };
        let (all, techniques) = (&self.questions, || self.questions.techniques.iter());
        let of_study = |name, title, columns: &str, rows| sheet(name, title, columns, labelled(STUDY, rows).collect());
        vec![
            of_study(
                "study-scores",
                "Scores across the subjects, with 95% intervals",
                "technique, kind, subjects, size, score, score of one, NA cells",
                techniques().map(scores).collect(),
            ),
            of_study(
                "study-costs",
                "Costs on one subject, with 95% intervals",
                "technique, cost (s), cost of one (s), cost per kill (s)",
                techniques().filter(|it| it.cost.is_some()).map(costs).collect(),
            ),
            of_study(
                "study-against-tests",
                "Properties against each suite, and added to it",
                "suite, properties, subjects, lead (points), they add, times the cost",
                all.against_tests.iter().map(against).collect(),
            ),
            of_study(
                "study-checkers",
                "Checkers on the same properties",
                &format!("checker, {duels}"),
                all.checkers.iter().flat_map(duel).collect(),
            ),
            of_study(
                "study-forms",
                "Assertions, invariants and temporal properties",
                &format!("form, {duels}"),
                all.forms.iter().flat_map(duel).collect(),
            ),
            of_study(
                "study-hybrids",
                "The cheapest sets of one kind, and of both",
                "for the score of, drawn from, subjects, tests, properties, score, cost (s), times the cost, of, optimal",
                all.hybrids.iter().map(mix).collect(),
            ),
            of_study(
                "study-relational",
                "Relational operators against all others",
                "technique, on ROR, on the others, lead (points)",
                techniques().filter_map(relational).collect(),
            ),
        ]
    }

    pub(super) fn figures_of_questions(&self) -> Vec<Figure> {
        let plot = |kind: &'static str, title, unit, of: fn(&Technique) -> Option<Pooled>| {
            let rows = Vec::from_iter(self.questions.techniques.iter().filter_map(|it| Some((it, of(it)?))));
            Some(Figure { name: kind.to_owned(), subject: STUDY.to_owned(), kind, svg: forest(title, unit, &rows)? })
        };
        let lead = |it: &Technique| Some(it.relational.as_ref()?.difference);
        let figures = [
            plot("study-scores", "Score", Unit::Share, |it| it.score),
            plot("study-costs", "CPU seconds for one subject", Unit::Amount, |it| it.cost),
            plot("study-relational", "Points by which the score on ROR leads the rest", Unit::Points, lead),
        ];
        figures.into_iter().flatten().collect()
    }
}

fn ends(figure: &Pooled) -> [f64; 2] {
    figure.interval.map_or([figure.value; 2], Into::into)
}

/// A dot for each technique on a line for its interval. The tests' are filled. Amounts lie on a logarithmic axis.
fn forest(title: &str, unit: Unit, rows: &[(&Technique, Pooled)]) -> Option<String> {
    const START: f64 = 150.0;
    const PITCH: f64 = 22.0;
    // In the steps of the grid.
    let scaled = |value: f64| if unit == Unit::Amount { value.log10() } else { value * 5.0 };
    let all = || rows.iter().flat_map(|(_, it)| ends(it)).map(scaled).filter(|it| it.is_finite());
    let (least, most) = (all().min_by(f64::total_cmp)?.floor(), all().max_by(f64::total_cmp)?.ceil());
    let (low, high) = match unit {
        Unit::Share => (0.0, 5.0),
        Unit::Points => (least.min(-1.0), most.max(1.0)),
        Unit::Amount => (least, most.max(least + 1.0)),
    };
    let across = |steps: f64| START + (steps.clamp(low, high) - low) / (high - low) * (WIDTH - START - 30.0);
    let bottom = TOP + PITCH * rows.len() as f64;
    let mut body = text((across((low + high) / 2.0), bottom + 36.0), "middle", &format!("{title}, with 95% intervals"));
    for step in (low as i32..=high as i32).step_by(1 + (high - low) as usize / 11) {
        let label = match unit {
            Unit::Share => format!("{}%", step * 20),
            Unit::Points => (step * 20).to_string(),
            Unit::Amount if step.abs() > 4 => format!("1e{step}"),
            Unit::Amount => format!("{:.*}", (-step).max(0) as usize, 10f64.powi(step)),
        };
        let (x, opacity) = (across(step.into()), if unit == Unit::Points && step == 0 { 0.6 } else { 0.15 });
        body += &(rule((x, TOP), (x, bottom), opacity) + &text((x, bottom + 16.0), "middle", &label));
    }
    for (index, (technique, figure)) in rows.iter().enumerate() {
        let (y, is_tests) = (TOP + PITCH * (index as f64 + 0.5), technique.sort < Sort::Properties);
        let ([from, to], x) = (ends(figure).map(|it| across(scaled(it))), across(scaled(figure.value)));
        let colour = COLOURS[usize::from(!is_tests)];
        let (pen, fill) = (format!("stroke=\"{colour}\" stroke-width=\"2\""), if is_tests { colour } else { "none" });
        body += &text((START - 12.0, y + 4.0), "end", &shortened(&technique.name, 19));
        body += &format!("<path d=\"M{from:.1} {y}H{to:.1}\" {pen}/>\n");
        body += &format!("<circle cx=\"{x:.1}\" cy=\"{y}\" r=\"4\" fill=\"{fill}\" {pen}/>\n");
    }
    Some(document(title, bottom + 46.0, &body))
}

use super::*;
use crate::analysis::bits::set_of;
use crate::model::{Check, DetectorRecord, Status, Subset};

fn tallies<const N: usize>(parts: [u8; N], wholes: [u8; N]) -> Vec<Tally> {
    parts.into_iter().zip(wholes).map(|(part, whole)| Tally { part: part.into(), whole: whole.into() }).collect()
}

#[track_caller]
fn assert_near<const N: usize>(found: [f64; N], expected: [f64; N]) {
    assert!(found.iter().zip(expected).all(|(a, b)| (a - b).abs() < 1e-6), "{found:?} is not {expected:?}");
}

fn ends(figure: Option<Pooled>) -> [f64; 3] {
    let Pooled { value, interval } = figure.unwrap();
    [value, interval.unwrap().0, interval.unwrap().1]
}

fn values<const N: usize>(figures: [Option<Pooled>; N]) -> [f64; N] {
    figures.map(|it| it.unwrap().value)
}

/// The expected values are from Astropy's `jackknife_stats`, SciPy's t, and statsmodels' Wilson and Newcombe.
#[test]
fn intervals_agree_with_other_tools() {
    let one = tallies([30, 12, 45, 20, 9], [40, 35, 50, 41, 30]);
    let other = tallies([10, 14, 8, 3, 11], [20, 16, 30, 12, 25]);
    assert_near(ends(share(&one)), [0.5918367, 0.2475258, 0.9361476]);
    assert_near(ends(difference(&one, &other)), [0.1452348, -0.4270851, 0.7175547]);
    assert_near(ends(geometric_mean([2.0, 30.0, 8.0, 0.5].map(Some))), [3.9359793, 0.2373870, 65.2602582]);

    // Subjects that agree leave the doubt that so few mutants do.
    let (quarters, fifths) = (tallies([5; 3], [20; 3]), tallies([2; 3], [10; 3]));
    assert_near(ends(share(&tallies([0; 3], [20; 3]))), [0.0, 0.0, 0.0601719]);
    assert_near(ends(share(&quarters)), [0.25, 0.1577652, 0.3723207]);
    assert_near(ends(difference(&quarters, &fifths)), [0.05, -0.1461019, 0.2111727]);

    // With many mutants, it is Wald's for paired shares: 1.96 times the root of (0.25 + 0.25) / 50,000.
    let many = [Tally { part: 6250.0, whole: 25_000.0 }; 2];
    assert_near(ends(interval::paired_difference(&many, &many)).map(|it| it / 10.0), [0.0, -0.00061980, 0.00061980]);

    assert!(share(&tallies([1, 0], [2, 0])).unwrap().interval.is_none());
    assert!(share(&tallies([0], [0])).is_none() && difference(&one, &tallies([0; 5], [0; 5])).is_none());
    assert!(
        [&[][..], &[Some(1.0), Some(0.0)], &[Some(1.0), None]].iter().all(|it| geometric_mean(it.to_vec()).is_none())
    );
}

/// Five mutants count, of which the first two are relational. The properties' costs are multiplied.
fn subject(factor: f64) -> Dataset {
    let detector = |id: &str, cost: f64, kills: &[usize]| DetectorRecord {
        id: id.to_owned(),
        set: id.split('/').next().unwrap().to_owned(),
        cost,
        kills: set_of(6, kills.iter().copied()),
        ..Default::default()
    };
    let property = |id, checker: &str, claim: Option<&str>, cost: f64, kills| DetectorRecord {
        is_property: true,
        pattern: claim.map(|_| "response".to_owned()),
        check: Some(Check { checker: checker.to_owned(), claim: claim.map(String::from) }),
        ..detector(id, cost * factor, kills)
    };
    let mutant = |position: usize| MutantRecord {
        operator: if position < 2 { "ROR" } else { "SDL" }.to_owned(),
        status: if position < 5 { Status::Killed } else { Status::Equivalent },
        ..Default::default()
    };
    Dataset {
        mutants: (0..6).map(mutant).collect(),
        detectors: vec![
            detector("pool/1", 4.0, &[0, 1]),
            detector("pool/2", 4.0, &[1, 2]),
            property("paths/a", "paths", Some("a"), 0.5, &[2]),
            property("paths/b", "paths", Some("b"), 0.5, &[3]),
            property("woven/another-name", "cbmc", Some("a"), 5.0, &[0, 2]),
            property("proofs/c", "cbmc", None, 10.0, &[0, 3, 4]),
        ],
        subsets: vec![Subset { name: "single".to_owned(), draws: vec![vec![0], vec![1]] }],
        has_costs: true,
        ..Default::default()
    }
}

#[test]
fn the_answers_follow_from_their_definitions() {
    let found = Questions::of(&[subject(1.0), subject(4.0)], Settings::default(), 1);
    let names = Vec::from_iter(found.techniques.iter().map(|it| it.name.as_str()));
    assert_eq!(names, ["tests", "single", "properties", "all of cbmc", "all of paths", "proofs", "woven"]);
    let [tests, single, _, _, paths, ..] = &found.techniques[..] else { unreachable!() };
    assert_near(values([tests.score, single.score, single.cost, single.cost_per_kill]), [0.6, 0.4, 4.0, 2.0]);
    assert_near(values([paths.score, paths.score_of_one, paths.cost, paths.cost_of_one]), [0.4, 0.2, 2.0, 1.0]);
    let Relational { score, on_others, difference } = paths.relational.as_ref().unwrap();
    assert_near([score.value, on_others.value, difference.value], [0.0, 2.0 / 3.0, -2.0 / 3.0]);

    let figures =
        |it: &Duel| values([it.scores[0], it.scores[1], it.alone[0], it.alone[1], it.difference, it.cost_ratio]);
    // Half of the draws miss the mutant 2, and all miss 3.
    let beside_single = found.against_tests.iter().find(|it| it.names == ["all of paths", "single"]).unwrap();
    assert_near(figures(beside_single), [0.4, 0.4, 0.3, 0.3, 0.0, 0.5]);
    // `paths/b` has no counterpart.
    let ([checkers], [forms]) = (&found.checkers[..], &found.forms[..]) else { panic!("not one pair of each") };
    assert_eq!((&checkers.names[0][..], checkers.sizes), ("cbmc", [1.0, 1.0]));
    assert_near(figures(checkers), [0.4, 0.2, 0.2, 0.0, 0.2, 10.0]);
    assert_eq!(forms.names, ["assertions (cbmc)", "temporal (cbmc)"]);
    assert_near(figures(forms), [0.6, 0.4, 0.4, 0.2, 0.2, 2.0]);

    // Three kills: both tests cost 8, and the two of `paths` with one test 5 or 8; but `paths/a` with `pool/1` 4.5 or 6.
    // All five: `pool/2` and `proofs/c` cost 14 or 44.
    let [by_tests, mixed, _, _, best] = &found.hybrids[..] else { panic!("not five goals") };
    assert_near(values([by_tests.cost, mixed.score, mixed.cost_ratio]), [8.0, 0.6, 27f64.sqrt() / 8.0]);
    assert_near(values([best.score, best.cost]), [1.0, (14f64 * 44.0).sqrt()]);
    assert_eq!((mixed.tests, mixed.properties, best.properties, best.optimal), (1.0, 1.0, 1.0, true));
}

#[test]
fn a_comparison_needs_two_subjects_that_have_both_sides() {
    let (mut partial, mut untested) = (subject(1.0), Dataset { subsets: Vec::new(), ..subject(1.0) });
    partial.extent.stops_at_first_kill = true;
    untested.detectors.retain(|it| it.is_property);
    assert!(Questions::of(&[subject(1.0), partial], Settings::default(), 1).techniques.is_empty());
    let found = Questions::of(&[subject(1.0), untested], Settings::default(), 1);
    assert!(found.against_tests.is_empty() && found.hybrids.is_empty());
    assert_eq!((found.techniques[0].name.as_str(), found.checkers.len()), ("properties", 1));
}

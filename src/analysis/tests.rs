use super::statistics::{estimate, kendall, rank_test, spearman, wilson_interval};
use super::*;
use crate::model::{Reading, SuiteChoice};

/// Each word is a test, and each of its characters a mutant.
fn dataset(kills: &str, coverage: &str) -> Dataset {
    let bits = |word: &str| bits::set_of(word.len(), word.match_indices('1').map(|(position, _)| position));
    let test = |(number, (kills, reaches)): (usize, (&str, &str))| DetectorRecord {
        id: format!("t{number}"),
        kills: bits(kills),
        reaches: bits(reaches),
        ..Default::default()
    };
    let detectors: Vec<DetectorRecord> = kills.split(' ').zip(coverage.split(' ')).enumerate().map(test).collect();
    let mutant = |position: usize| MutantRecord {
        id: position.to_string(),
        operator: "OP".to_owned(),
        status: if detectors.iter().any(|it| it.kills[position]) { Status::Killed } else { Status::Survived },
        ..Default::default()
    };
    Dataset {
        mutants: (0..detectors[0].kills.len()).map(mutant).collect(),
        detectors,
        has_coverage: true,
        ..Default::default()
    }
}

fn random_dataset(random: &mut fastrand::Rng) -> Dataset {
    let (mutants, rarity) = (random.usize(1..24), random.u8(2..7));
    let words = Vec::from_iter(
        (0..random.usize(1..11))
            .map(|_| String::from_iter((0..mutants).map(|_| if random.u8(..rarity) == 0 { '1' } else { '0' }))),
    );
    let (mut data, tests, fineness) =
        (dataset(&words.join(" "), &words.join(" ")), random.usize(..14), random.choice([3, 1000]).unwrap());
    data.detectors.iter_mut().for_each(|it| it.cost = f64::from(random.u32(..fineness)) / 1000.0);
    let cost_of_tests = data.detectors.iter().take(tests).map(|it| it.cost).sum();
    for property in data.detectors.iter_mut().skip(tests) {
        (property.is_property, property.watches_tests) = (true, random.bool());
        property.cost = if property.watches_tests { cost_of_tests } else { property.cost };
    }
    Dataset { has_costs: true, ..data }
}

fn quick(settings: Settings) -> Settings {
    Settings { draws: 2, ..settings }
}

#[track_caller]
fn assert_near(found: f64, expected: f64) {
    assert!((found - expected).abs() < 1e-9, "{found} is not {expected}");
}

#[test]
fn quality_has_its_known_values() {
    for (kills, coverage, by_sum, by_union, plain) in [
        ("100 010 000", "111 010 111", 8.0 / 15.0, 8.0 / 15.0, 5.0 / 9.0),
        ("1010 0100 1101 0001", "1110 0101 1111 1011", 217.0 / 360.0, 217.0 / 360.0, 49.0 / 64.0),
        ("000 000 000", "111 010 111", 0.0, 0.0, 0.0),
        ("110 000 001", "111 010 001", 2.0 / 3.0, 37.0 / 60.0, 22.0 / 27.0),
    ] {
        for (mcov_reading, expected) in [(Reading::Sum, by_sum), (Reading::Union, by_union)] {
            let settings = quick(Settings { suite: SuiteChoice::All, mcov_reading, ..Settings::default() });
            let operator = Analysis::of(&dataset(kills, coverage), settings, 1).operators.remove(0);
            assert_near(operator.coverage_quality.unwrap(), expected);
            assert_near(operator.quality.unwrap(), plain);
        }
    }
}

#[test]
fn quality_on_a_minimal_suite_leaves_out_the_needless_tests() {
    // The last two tests suffice, and each kills half: Q = 1 - 2 / (4 * 2).
    let data = dataset("0110 1000 1100 0011", "1111 1111 1111 1111");
    let operator = Analysis::of(&data, quick(Settings::default()), 1).operators.remove(0);
    assert_eq!((operator.suite_size, operator.suite_is_minimal, operator.quality), (2, true, Some(0.75)));
}

#[test]
fn the_hybrid_sets_and_the_dominators_equal_brute_force() {
    let mut random = fastrand::Rng::with_seed(4);
    for _ in 0..400 {
        let (data, target) = (random_dataset(&mut random), f64::from(random.u8(1..=10)) / 10.0);
        let analysis = Analysis::of(&data, quick(Settings { target, ..Settings::default() }), 1);
        let tests = data.detectors.iter().filter(|it| !it.is_property).count();
        let rate = |set: Vec<&DetectorRecord>| {
            let is_whole =
                !set.iter().any(|it| it.watches_tests) || set.iter().filter(|it| !it.is_property).count() == tests;
            let killed = (0..data.mutants.len()).filter(|&mutant| set.iter().any(|it| it.kills[mutant])).count();
            let cost: f64 = set.iter().filter(|it| !it.watches_tests).map(|it| it.cost).sum();
            is_whole.then_some((killed as f64 / data.mutants.len() as f64, cost, set.len() as f64))
        };
        let subset = |bits: u32| {
            data.detectors.iter().zip(0..).filter(|(_, bit)| bits >> bit & 1 == 1).map(|(it, _)| it).collect()
        };
        let all = Vec::from_iter((0..1 << data.detectors.len()).map(subset).filter_map(rate));
        let Hybrid { best, cheapest, smallest, .. } = &analysis.hybrid;
        for (found, least, by_size) in
            [(best, data.score().unwrap(), false), (cheapest, target, false), (smallest, target, true)]
        {
            let measure = |(score, cost, size): (f64, f64, f64)| {
                (score >= least - 1e-12).then_some(if by_size { size } else { cost })
            };
            let optimum = all.iter().copied().filter_map(measure).min_by(f64::total_cmp);
            assert_eq!(found.is_some(), optimum.is_some());
            let Some((found, optimum)) = found.as_ref().zip(optimum) else { continue };
            let rated = rate(data.detectors.iter().filter(|it| found.detectors.contains(&it.id)).collect()).unwrap();
            assert!(found.optimal);
            [
                (measure(rated).unwrap(), optimum),
                (found.lower_bound, optimum),
                (found.score, rated.0),
                (found.cost.unwrap(), rated.1),
            ]
            .into_iter()
            .for_each(|(found, expected)| assert_near(found, expected));
        }
        let killers =
            |mutant: usize| data.detectors.iter().fold(0u32, |set, it| set << 1 | u32::from(it.kills[mutant]));
        let sets = std::collections::BTreeSet::from_iter((0..data.mutants.len()).map(killers).filter(|&set| set != 0));
        let dominators = sets.iter().filter(|&&set| !sets.iter().any(|&other| other != set && other & set == other));
        assert_eq!(analysis.dominators, Some(dominators.count()));
    }
}

#[test]
fn no_figure_depends_on_the_order_of_the_columns() {
    let mut random = fastrand::Rng::with_seed(5);
    for _ in 0..40 {
        let mut data = random_dataset(&mut random);
        let figures = |data: &Dataset| {
            let it = Analysis::of(data, quick(Settings::default()), 1);
            serde_json::json!([it.operators, it.hybrid, it.curves, it.statistics, it.mutants])
        };
        let before = figures(&data);
        random.shuffle(&mut data.detectors);
        assert_eq!(figures(&data), before);
    }
}

#[test]
fn a_search_that_runs_out_of_budget_says_so_and_bounds_the_optimum() {
    let mut random = fastrand::Rng::with_seed(6);
    let killers = Vec::from_iter((0..60).map(|_| bits::set_of(40, (0..5).map(|_| random.usize(..40)))));
    let (killers, offers) = (Vec::from_iter(&killers), Vec::from_iter((0..40).map(|it| (it, random.u64(10..20)))));
    let [hasty, full] = [0, u64::MAX]
        .map(|budget| cover::solve(cover::Problem { killers: &killers, offers: &offers, need: None, budget }).unwrap());
    assert!(hasty.lower_bound < full.cost && full.cost <= hasty.cost && full.lower_bound == full.cost);
}

#[test]
fn selective_mutation_keeps_the_operator_whose_suites_kill_all() {
    // Each test kills one mutant of HARD, and all of EASY.
    let mut data = dataset("100111 010111 001111", "111111 111111 111111");
    data.mutants
        .iter_mut()
        .zip(0..)
        .for_each(|(it, position)| it.operator = if position < 3 { "HARD" } else { "EASY" }.to_owned());
    let select = |selective_target| {
        let settings = Settings { selective_target, ..Settings::default() };
        StudyAnalysis::of(&[1, 2].map(|seed| Analysis::of(&data, settings, seed)), settings).selective
    };
    let strict = select(0.99);
    assert_eq!(
        (strict[0].line().as_str(), strict[0].score, strict[0].mutants_saved),
        ("operators = [\"HARD\"]", 1.0, 0.5)
    );
    assert_eq!(strict.iter().filter(|it| it.left_out.is_some() && it.score == 1.0).count(), 4);
    assert_near(select(0.6)[0].score, 4.0 / 6.0);
}

#[test]
fn random_suites_have_the_mean_that_their_size_gives() {
    // Each of eight tests kills its own mutant and finds its own fault, so any k of them score k / 8.
    let words = Vec::from_iter((0..8).map(|test| format!("{:08b}", 1 << test))).join(" ");
    let mut data = Dataset { has_costs: true, ..dataset(&words, &words) };
    data.detectors.iter_mut().for_each(|it| it.cost = 0.5);
    data.faults = (0..8).map(|test| (test.to_string(), bits::set_of(8, [test]))).collect();
    let Statistics { by_size, by_cost, prediction, .. } = Analysis::of(&data, Settings::default(), 1).statistics;
    assert_eq!(
        Vec::from_iter(by_size.iter().map(|it| (it.limit, it.score.mean))),
        [(1.0, 0.125), (2.0, 0.25), (4.0, 0.5), (8.0, 1.0)]
    );
    assert_eq!(
        Vec::from_iter(by_cost.iter().map(|it| (it.limit, it.score.mean))),
        [(0.5, 0.125), (1.0, 0.25), (2.0, 0.5), (4.0, 1.0)]
    );
    assert_eq!((prediction[0].kendall, prediction[4].kendall), (None, Some(1.0)));
}

/// The values are those of scipy's `t.interval`, `mannwhitneyu(method="asymptotic")`, `kendalltau` and `spearmanr`.
#[test]
fn the_statistics_are_scipys() {
    let (x, y) = ([0.1, 0.4, 0.4, 0.5, 0.7, 0.9, 0.9, 0.3], [0.2, 0.1, 0.4, 0.3, 0.3, 0.6, 0.5, 0.1]);
    let ((low, high), test) = (estimate(&x).interval.unwrap(), rank_test(&x, &y[..7]));
    let found = [low, high, test.u, test.p.unwrap(), test.a12, kendall(&x, &y).unwrap(), spearman(&x, &y).unwrap()];
    let expected =
        [0.285391594976, 0.764608405024, 39.0, 0.219727879844, 0.696428571429, 0.615384615385, 0.786585365854];
    found.into_iter().zip(expected).for_each(|(found, expected)| assert_near(found, expected));
    assert!(
        estimate(&[1.0]).interval.is_none()
            && rank_test(&[1.0], &[1.0]).p.is_none()
            && spearman(&[1.0; 3], &x[..3]).is_none()
    );
}

/// The ends were found by bisection on the equation that defines them.
#[test]
fn wilsons_interval_has_its_known_values() {
    let known = [(81, 263, 0.255_288_519_9, 0.366_209_577_0), (1, 29, 0.006_113_214_3, 0.171_755_218_8)];
    for (successes, trials, low, high) in known.into_iter().chain([(0, 20, 0.0, 0.161_125_158_1)]) {
        let (found, mirrored) = (wilson_interval(successes, trials), wilson_interval(trials - successes, trials));
        assert_near(found.unwrap().0, low);
        assert_near(found.unwrap().1, high);
        assert_near(mirrored.unwrap().1, 1.0 - low);
    }
    assert_eq!(wilson_interval(0, 0), None);
}

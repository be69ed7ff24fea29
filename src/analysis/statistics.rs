//! Means with their intervals, a rank test, an effect size and rank correlations.

use serde::{Deserialize, Serialize};
use statrs::distribution::{ContinuousCDF, Normal, StudentsT};

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Estimate {
    pub mean: f64,
    /// The 95% confidence interval of the mean, by Student's t. Nothing for one value.
    pub interval: Option<(f64, f64)>,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct RankTest {
    /// Mann and Whitney's U of the first sample.
    pub u: f64,
    /// Two-sided, by the normal approximation with corrections for ties and continuity. Nothing if all are equal.
    pub p: Option<f64>,
    /// Vargha and Delaney's A: the chance that a value of the first exceeds one of the second, ties counting half.
    pub a12: f64,
}

/// Of at least one value.
pub fn estimate(values: &[f64]) -> Estimate {
    let size = values.len() as f64;
    let mean = values.iter().sum::<f64>() / size;
    let error = (values.iter().map(|value| (value - mean).powi(2)).sum::<f64>() / (size - 1.0) / size).sqrt();
    let margin = StudentsT::new(0.0, 1.0, size - 1.0).ok().map(|t| t.inverse_cdf(0.975) * error);
    Estimate { mean, interval: margin.map(|margin| (mean - margin, mean + margin)) }
}

/// Wilson's 95% interval of a proportion. Nothing without trials.
pub fn wilson_interval(successes: u64, trials: u64) -> Option<(f64, f64)> {
    (trials > 0).then(|| wilson_of(successes as f64, trials as f64))
}

/// Of `k` in `n`, which need not be whole.
pub fn wilson_of(k: f64, n: f64) -> (f64, f64) {
    let z = Normal::standard().inverse_cdf(0.975);
    let (centre, margin) = (k + z * z / 2.0, z * (k * (n - k) / n + z * z / 4.0).sqrt());
    let high = if k == n { 1.0 } else { (centre + margin) / (n + z * z) };
    (((centre - margin) / (n + z * z)).max(0.0), high)
}

/// Each value's rank, the mean one among equals; and the sum of t³ - t over the groups of equals.
fn ranks(values: &[f64]) -> (Vec<f64>, f64) {
    let mut order = Vec::from_iter(0..values.len());
    order.sort_by(|&a, &b| values[a].total_cmp(&values[b]));
    let (mut ranks, mut ties, mut below) = (vec![0.0; values.len()], 0.0, 0.0);
    for equals in order.chunk_by(|&a, &b| values[a] == values[b]) {
        let size = equals.len() as f64;
        equals.iter().for_each(|&position| ranks[position] = below + (size + 1.0) / 2.0);
        (ties, below) = (ties + size.powi(3) - size, below + size);
    }
    (ranks, ties)
}

/// Of two samples that are not empty.
pub fn rank_test(one: &[f64], other: &[f64]) -> RankTest {
    let ((ranks, ties), m, n) = (ranks(&[one, other].concat()), one.len() as f64, other.len() as f64);
    let u = ranks[..one.len()].iter().sum::<f64>() - m * (m + 1.0) / 2.0;
    let spread = (m * n / 12.0 * (m + n + 1.0 - ties / ((m + n) * (m + n - 1.0)))).sqrt();
    let p = (spread > 0.0).then(|| (2.0 * Normal::standard().sf(((u - m * n / 2.0).abs() - 0.5) / spread)).min(1.0));
    RankTest { u, p, a12: u / (m * n) }
}

/// Nothing if either never varies.
pub fn spearman(one: &[f64], other: &[f64]) -> Option<f64> {
    let (middle, x, y) = ((one.len() as f64 + 1.0) / 2.0, ranks(one).0, ranks(other).0);
    let product = |a: &[f64], b: &[f64]| a.iter().zip(b).map(|(a, b)| (a - middle) * (b - middle)).sum::<f64>();
    Some(product(&x, &y) / (product(&x, &x) * product(&y, &y)).sqrt()).filter(|it| it.is_finite())
}

/// Kendall's tau-b. Nothing if either never varies.
pub fn kendall(one: &[f64], other: &[f64]) -> Option<f64> {
    let sign = |values: &[f64], a: usize, b: usize| i64::from(values[a] > values[b]) - i64::from(values[a] < values[b]);
    let (mut agreeing, mut apart) = (0, [0, 0]);
    for (a, b) in (0..one.len()).flat_map(|a| (0..a).map(move |b| (a, b))) {
        let (x, y) = (sign(one, a, b), sign(other, a, b));
        (agreeing, apart) = (agreeing + x * y, [apart[0] + x.abs(), apart[1] + y.abs()]);
    }
    Some(agreeing as f64 / (apart[0] as f64 * apart[1] as f64).sqrt()).filter(|it| it.is_finite())
}

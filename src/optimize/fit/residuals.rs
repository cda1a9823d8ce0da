//! Whether what a fit leaves is noise. The tests allow for noise that is larger in some rows than in others.

use std::f64::consts::FRAC_PI_2;

use itertools::{Itertools, izip};
use statrs::distribution::{ChiSquared, ContinuousCDF, StudentsT};

use super::Regression;
use super::periodogram::extent;
use crate::expr::Symbol;
use crate::optimize::vector::{add, dot, norm, times, zip};

/// The chance that noise is taken for a pattern, at most.
pub(super) const LEVEL: f64 = 1e-3;
/// Of a larger table so many rows are tested, which shows a pattern of a twentieth of the noise.
pub(super) const TESTED_ROWS: usize = 10_000;
/// With fewer degrees of freedom only a glaring pattern shows, so finding none says nothing.
const LEAST_FREEDOM: usize = 8;
const AMPLE_FREEDOM: usize = 30;
const MOST_INPUTS: usize = 8;
const MOST_PAIRS: usize = 24;
const HIGHEST_DEGREE: usize = 6;
/// How many lags each test of serial correlation takes together.
const LAGS: [usize; 3] = [1, 4, 16];

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Residuals {
    Noise,
    /// Along this input, or else along the model's values or the rows.
    Pattern(Option<Symbol>),
    TooFew,
}

impl Residuals {
    pub fn name(self) -> &'static str {
        match self {
            Self::Noise => "noise",
            Self::Pattern(_) => "pattern",
            Self::TooFew => "too few",
        }
    }
}

impl Regression {
    /// `level` is the chance of taking noise for a pattern, which Bonferroni's rule shares among the tests.
    pub(super) fn examine(&self, residuals: &[f64], level: f64) -> Residuals {
        let freedom = self.rows().saturating_sub(self.parameters.len());
        let (length, size) = (norm(residuals), self.size());
        // What an exact fit leaves is rounding error, which follows no law.
        if length > 1e-12 * size && length.is_finite() {
            let scaled = times(length.recip(), residuals);
            let axes = self.axes(residuals);
            let pattern = |hc: i32| {
                let chances = axes.iter().map(|(name, places)| (self.chance(places, &scaled, freedom, hc), *name));
                chances.min_by(|a, b| a.0.total_cmp(&b.0)).filter(|(least, _)| least * (axes.len() as f64) < level)
            };
            if let Some((_, name)) = pattern(3) {
                return Residuals::Pattern(name);
            }
            // A trend that only HC2 finds rests on a row or two at an end, which may just be noisier than the rest.
            if freedom < AMPLE_FREEDOM && pattern(2).is_some() {
                return Residuals::TooFew;
            }
        }
        if freedom < LEAST_FREEDOM { Residuals::TooFew } else { Residuals::Noise }
    }

    pub(super) fn has_pattern(&self, residuals: &[f64], level: f64) -> bool {
        matches!(self.examine(residuals, level), Residuals::Pattern(_))
    }

    /// Whether the residuals are also small beside the data. A wave that is too fast for the rows looks like noise.
    pub(super) fn is_explained(&self, residuals: &[f64], level: f64) -> bool {
        dot(residuals, residuals) < 0.3 * self.variation() && !self.has_pattern(residuals, level)
    }

    /// What the residuals would be plotted against.
    fn axes(&self, residuals: &[f64]) -> Vec<(Option<Symbol>, Vec<f64>)> {
        let inputs = self.inputs.iter().take(MOST_INPUTS).map(|input| (Some(input.name), input.values.to_vec()));
        let error = |row: usize| self.sigma.as_ref().map_or(1.0, |sigma| sigma.values[row]);
        let predicted = |row: usize| self.observed.values[row] + residuals[row] * error(row);
        let other = match self.inputs.len() {
            0 => Some((0..self.rows()).map(|row| row as f64).collect()),
            1 => None,
            _ => Some((0..self.rows()).map(predicted).collect()),
        };
        inputs.chain(other.map(|places| (None, places))).collect()
    }

    /// A bound on the chance that noise would look as orderly along these places.
    fn chance(&self, places: &[f64], residuals: &[f64], freedom: usize, hc: i32) -> f64 {
        let order = (0..places.len()).sorted_by(|&a, &b| places[a].total_cmp(&places[b])).collect_vec();
        let [places, residuals, observed] =
            [places, residuals, &self.observed.values].map(|values| order.iter().map(|&row| values[row]).collect_vec());
        let tests = [trends(&places, &residuals, freedom, hc), correlations(&residuals, freedom)];
        let chances = tests.into_iter().flatten().chain(near_replicates(&places, &residuals, &observed)).collect_vec();
        chances.iter().copied().fold(1.0, f64::min) * chances.len().max(1) as f64
    }
}

/// After Daniel and Wood: the nearest rows have nearly the same misfit, however fast it changes, but not the same
/// noise. The direction of a pair of normal errors is uniform whatever their size, and Fisher's rule combines the
/// pairs.
fn near_replicates(places: &[f64], residuals: &[f64], observed: &[f64]) -> Option<f64> {
    let gap = |row: usize| places[row] - places[row - 1];
    let usual_gap = (places.last()? - places[0]) / places.len() as f64;
    // Equal readings are common among counts and rounded numbers, and say nothing.
    let is_telling = |&row: &usize| gap(row) < usual_gap / 2.0 && observed[row] != observed[row - 1];
    let pairs = (1..places.len()).step_by(2).filter(is_telling);
    let nearest = pairs.k_smallest_by(MOST_PAIRS.min(places.len() / 4), |&a, &b| gap(a).total_cmp(&gap(b)));
    let count = nearest.len();
    let share = |(a, b): (f64, f64)| ((a - b).abs().atan2((a + b).abs()) / FRAC_PI_2).max(0.01);
    let sum: f64 = nearest.map(|row| -2.0 * share((residuals[row - 1], residuals[row])).ln()).sum();
    Some(ChiSquared::new(2.0 * count as f64).ok()?.sf(sum))
}

/// Ramsey's test: Student's t for each orthogonal polynomial in turn. Its variance is the larger of the usual one and
/// that of MacKinnon and White (HC2 or HC3, by `hc`), which holds for uneven noise. In a short table the higher degrees of a smooth
/// misfit would pass for its variance, so the lower ones are tested once more when those have been taken out.
fn trends(places: &[f64], residuals: &[f64], freedom: usize, hc: i32) -> Vec<f64> {
    let (n, (low, high)) = (places.len(), extent(places));
    let centred = places.iter().map(|x| (x - low) / (high - low) - 0.5).collect_vec();
    let (mut basis, mut next) = (Vec::<(Vec<f64>, f64)>::new(), vec![1.0; n]);
    let (mut left, mut leverage, mut chances) = (residuals.to_vec(), vec![0.0; n], Vec::new());
    for degree in 0..=HIGHEST_DEGREE {
        for (earlier, _) in basis.iter().rev().take(2) {
            let overlap = dot(earlier, &next);
            add(&mut next, -overlap, earlier);
        }
        // The model has most likely paid for the constant already.
        let student = StudentsT::new(0.0, 1.0, freedom.min(n - 1).saturating_sub(degree) as f64);
        let (Ok(student), length @ 1e-6..) = (student, norm(&next)) else { break };
        let polynomial = times(length.recip(), &next);
        let coefficient = dot(&polynomial, &left);
        add(&mut left, -coefficient, &polynomial);
        leverage.iter_mut().zip(&polynomial).for_each(|(h, q)| *h += q * q);
        next = zip(&polynomial, &centred, |q, x| q * x);
        basis.push((polynomial, coefficient));
        // A row that a polynomial fits by itself is an outlier, and no trend.
        if leverage.iter().any(|&h| h >= 1.0 - 1e-6) {
            break;
        }
        let first = if degree == HIGHEST_DEGREE.min(freedom / 2) { 0 } else { degree };
        for (polynomial, coefficient) in &basis[first..] {
            let uneven: f64 =
                izip!(polynomial, &left, &leverage).map(|(q, e, h)| (q * e).powi(2) / (1.0 - h).powi(hc - 1)).sum();
            let t = coefficient.abs() / uneven.max(dot(&left, &left) / student.freedom()).sqrt();
            chances.extend((!t.is_nan()).then(|| 2.0 * student.sf(t.min(1e100))));
        }
    }
    chances
}

/// The test of Box and Pierce, with each lag scaled by its own products as Lobato, Nankervis and Savin do for uneven
/// noise. The few largest residuals are clipped, since one outlier would hide everything else.
fn correlations(residuals: &[f64], freedom: usize) -> Vec<f64> {
    let n = residuals.len();
    let mut sizes = residuals.iter().map(|r| r.abs()).collect_vec();
    let limit = *sizes.select_nth_unstable_by(n - 1 - n.isqrt() / 2, f64::total_cmp).1;
    let mean = residuals.iter().map(|r| r.clamp(-limit, limit)).sum::<f64>() / n as f64;
    let clipped = residuals.iter().map(|r| r.clamp(-limit, limit) - mean).collect_vec();
    let squares = zip(&clipped, &clipped, |a, b| a * b);
    // Fitting makes neighbours unlike, by about this much.
    let bias = (n - freedom) as f64 / (n as f64).sqrt();
    let score = |lag: usize| {
        let z = dot(&clipped[lag..], &clipped[..n - lag]) / dot(&squares[lag..], &squares[..n - lag]).sqrt();
        z.max(-z - bias).max(0.0).powi(2)
    };
    let lags = LAGS.into_iter().filter(|&lags| 4 * lags <= n).collect_vec();
    let scores = (1..=lags.last().copied().unwrap_or(0)).map(score).collect_vec();
    let test = |&lags: &usize| Some(ChiSquared::new(lags as f64).ok()?.sf(scores[..lags].iter().sum::<f64>().min(1e6)));
    lags.iter().filter_map(test).collect()
}

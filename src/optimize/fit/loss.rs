//! Losses that grow more slowly than the square, so that outliers count for less.

use itertools::{Itertools, izip};

use super::start::least_squares;
use super::{Regression, Series, Start};
use crate::calculus::derivative;
use crate::diagnostic::{Error, Result, interrupt};
use crate::eval::Formulas;
use crate::expr::{Expr, Function, Signature, Symbol};
use crate::optimize::Run;
use crate::optimize::minimize::minimize;
use crate::optimize::vector::{largest, norm};

/// The median size of normal noise, in standard deviations.
const MEDIAN_SIZE: f64 = 0.674_489_750_196_081_7;
const MOST_RESCALINGS: usize = 100;

#[derive(Clone, Copy)]
pub struct Robust {
    pub loss: Loss,
    /// The standard deviation of the noise, if that is known.
    pub scale: Option<f64>,
}

#[derive(Clone, Copy)]
pub struct Loss {
    pub name: &'static str,
    /// Where it departs from the square, in standard deviations of the noise.
    corner: f64,
    /// The loss of a residual `r`, with its corner at `k`. Near zero it is `r^2`.
    of: fn(r: &Expr, k: &Expr) -> Expr,
}

impl Loss {
    const ALL: &[Loss] = &[
        Loss {
            name: "huber",
            corner: 1.345,
            of: |r, k| r.abs().with(Function::LessEqual, k).choose(r.pow(2), k * (r.abs() * 2 - k)),
        },
        Loss { name: "soft_l1", corner: 1.345, of: |r, k| r.pow(2) * 2 / (((r / k).pow(2) + 1).sqrt() + 1) },
        Loss { name: "cauchy", corner: 2.385, of: |r, k| k.pow(2) * (r / k).pow(2).apply(Function::Log1p) },
    ];

    pub fn named(name: &str) -> Result<Self> {
        let unknown =
            || Error::new(format!("there is no loss `{name}`")).hint("the losses are huber, soft_l1 and cauchy");
        Self::ALL.iter().copied().find(|loss| loss.name == name).ok_or_else(unknown)
    }

    pub(super) fn at_scale(self, residual: &Expr, scale: f64) -> Expr {
        (self.of)(residual, &Expr::float(self.corner * scale))
    }

    /// `ψ`, half the slope of the loss, and its own slope, at each residual.
    pub(super) fn pulls(self, scale: f64, residuals: &[f64]) -> Result<[Vec<f64>; 2]> {
        let r = Symbol::new("r");
        let psi = derivative(&self.at_scale(&r.into(), scale), &r.into())? / 2;
        let formulas = [psi.clone(), derivative(&psi, &r.into())?];
        let mut values = Formulas::new(&formulas, &Signature::scalars([r]))?.at_many(&[residuals]);
        Ok([values.remove(0), values.remove(0)])
    }

    /// What takes the place of the residuals' deviation: Huber's `K sqrt(Σψ²/dof)/|mean(ψ')|`, with his correction
    /// `K = 1 + (p/n) var(ψ')/mean(ψ')²` for few rows.
    pub(super) fn effective_deviation(self, scale: f64, residuals: &[f64], freedom: usize) -> Result<f64> {
        let [pulls, slopes] = self.pulls(scale, residuals)?;
        let n = residuals.len() as f64;
        let mean = slopes.iter().sum::<f64>() / n;
        let variance = slopes.iter().map(|slope| (slope - mean).powi(2)).sum::<f64>() / n;
        let correction = 1.0 + (1.0 - freedom as f64 / n) * variance / mean.powi(2);
        // With every row past the corner of Huber's loss, nothing holds the estimates in place.
        Ok(if mean == 0.0 { f64::INFINITY } else { correction * norm(&pulls) / (freedom as f64).sqrt() / mean.abs() })
    }
}

/// The standard deviation of normal noise that has the same median size as these residuals.
fn robust_deviation(mut residuals: Vec<f64>) -> f64 {
    let (middle, is_even) = (residuals.len() / 2, residuals.len().is_multiple_of(2));
    let (below, upper, _) = residuals.select_nth_unstable_by(middle, |a, b| a.abs().total_cmp(&b.abs()));
    let lower = if is_even { largest(below) } else { upper.abs() };
    f64::midpoint(lower, upper.abs()) / MEDIAN_SIZE
}

/// A minimum of a robust loss.
pub(super) struct Resistant {
    pub run: Run,
    pub objective: Expr,
    pub start: Start,
    pub scale: f64,
}

/// Starts from a least-squares fit. An unknown scale is estimated from the residuals, again after each run until it
/// settles.
pub(super) fn resist_outliers(
    regression: &Regression,
    given: &[Option<f64>],
    Robust { loss, scale: known }: Robust,
) -> Result<Resistant> {
    let residual = regression.compile(&[regression.residual()])?;
    let deviation = |point: &[f64]| robust_deviation(regression.evaluate(&residual, point).remove(0));
    let plain =
        |regression: &Regression| least_squares(regression, &regression.problem(&regression.sum_of_squares()?)?, given);
    let (mut run, mut start) = plain(regression)?;
    interrupt::check()?;
    // One wild row can lead least squares anywhere, so the data are also fitted without their spikes.
    if let Some(Ok((other, origin))) = despiked(regression).as_ref().map(plain)
        && deviation(other.point()) < deviation(run.point())
    {
        (run, start) = (other, origin);
    }
    interrupt::check()?;
    let known = known.or(regression.sigma.as_ref().map(|_| 1.0));
    let least = (1e-9 * regression.size() / (regression.rows() as f64).sqrt()).max(1e-100);
    let scale_at = |run: &Run| known.unwrap_or_else(|| deviation(run.point()).max(least));
    let (mut scale, mut rounds) = (scale_at(&run), 0..MOST_RESCALINGS);
    loop {
        let objective = regression.total(&loss.at_scale(&regression.residual(), scale))?;
        run = minimize(regression.problem(&objective)?, run.point(), None)?;
        interrupt::check()?;
        let next = scale_at(&run);
        if (next - scale).abs() <= 1e-6 * next || rounds.next().is_none() {
            return Ok(Resistant { run, objective, start, scale });
        }
        scale = next;
    }
}

/// With one input, the data with each observation replaced by the median of the five nearest.
fn despiked(regression: &Regression) -> Option<Regression> {
    let ([input], observed) = (&regression.inputs[..], &regression.observed.values) else { return None };
    let last_window = observed.len().checked_sub(5)?;
    let (places, mut values) = (input.values.clone(), observed.to_vec());
    let smooth = move || {
        let mut rows = izip!(places.iter().copied(), 0_usize.., values.iter().copied()).collect_vec();
        rows.sort_unstable_by(|a, b| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1)));
        for (place, &(_, row, _)) in rows.iter().enumerate() {
            let first = place.saturating_sub(2).min(last_window);
            let mut window: [f64; 5] = std::array::from_fn(|k| rows[first + k].2);
            values[row] = *window.select_nth_unstable_by(2, f64::total_cmp).1;
        }
        values
    };
    let values = interrupt::aside_if_long(100 * observed.len(), smooth).ok()?;
    Some(Regression { observed: Series { values: values.into(), ..regression.observed }, ..regression.clone() })
}

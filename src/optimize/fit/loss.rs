//! Losses that grow more slowly than the square, so that outliers count for less.

use super::Regression;
use crate::calculus::derivative;
use crate::diagnostic::{Error, Result};
use crate::eval::Formulas;
use crate::expr::{Expr, Function, Signature, Symbol};
use crate::optimize::minimize::minimize;
use crate::optimize::vector::largest;
use crate::optimize::{Run, Status};

#[derive(Clone, Copy)]
pub struct Loss {
    pub name: &'static str,
    /// Where it departs from the square, in standard deviations of the noise.
    corner: f64,
    /// The loss of a residual `r`, with its corner at `k`. Near zero it is `r^2`.
    of: fn(r: &Expr, k: &Expr) -> Expr,
}

impl Loss {
    pub const ALL: &[Loss] = &[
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
}

/// The standard deviation of normal noise that has the same median size as these residuals.
fn robust_deviation(mut residuals: Vec<f64>) -> f64 {
    let (middle, is_even) = (residuals.len() / 2, residuals.len().is_multiple_of(2));
    let (below, upper, _) = residuals.select_nth_unstable_by(middle, |a, b| a.abs().total_cmp(&b.abs()));
    let lower = if is_even { largest(below) } else { upper.abs() };
    f64::midpoint(lower, upper.abs()) / 0.674_489_750_196_081_7
}

/// Minimizes a robust loss from the least-squares solution. An unknown scale is estimated from the residuals, again
/// after each run until it settles, and is 0 if most rows fit exactly.
pub(super) fn resist_outliers(
    regression: &Regression,
    loss: Loss,
    known: Option<f64>,
    (mut run, mut objective): (Run, Expr),
) -> Result<(Run, Expr, f64)> {
    let known = known.or(regression.sigma.as_ref().map(|_| 1.0));
    let residual = regression.compile(&[regression.residual()])?;
    let negligible = 1e-12 * regression.size() / (regression.rows() as f64).sqrt();
    let mut scale = 0.0;
    for _ in 0..100 {
        let next = known.unwrap_or_else(|| robust_deviation(regression.evaluate(&residual, run.point()).remove(0)));
        if next <= negligible || (next - scale).abs() <= 1e-6 * next || run.status() == Status::Interrupted {
            break;
        }
        scale = next;
        objective = regression.total(&(loss.of)(&regression.residual(), &Expr::float(loss.corner * scale)))?;
        run = minimize(regression.problem(&objective)?, run.point(), None)?;
    }
    Ok((run, objective, scale))
}

/// Huber's `sqrt(Σψ²/dof)/mean(ψ')`, for `ψ` the slope of the loss, which takes the place of the residuals' deviation.
pub(super) fn effective_deviation(loss: Loss, scale: f64, residuals: &[f64], freedom: usize) -> Result<f64> {
    let r = Symbol::new("r");
    let psi = derivative(&(loss.of)(&r.into(), &Expr::float(loss.corner * scale)), &r.into())?;
    let formulas = [psi.pow(2), derivative(&psi, &r.into())?];
    let values = Formulas::new(&formulas, &Signature::scalars([r]))?.at_many(&[residuals]);
    let [squares, slopes] = [0, 1].map(|k| values[k].iter().sum::<f64>());
    Ok((squares / freedom as f64).sqrt() / (slopes / residuals.len() as f64))
}

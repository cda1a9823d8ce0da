//! Fitting a model to data: a start, a run of `minimize` from it, and the errors of the estimates.

mod estimate;
mod factored;
mod guess;
mod loss;
mod periodogram;
mod projection;
mod regression;
mod review;
mod role;
mod search;
mod start;
mod symmetry;
mod uncertainty;

pub use estimate::Estimate;
pub use loss::{Loss, Robust};
pub use regression::{Regression, Series};
pub use start::Start;
pub use uncertainty::Uncertainty;

use super::Run;
use crate::diagnostic::Result;
use crate::expr::Expr;
use crate::fail;

const MAX_PARAMETERS: usize = 500;

pub struct Fit {
    pub estimate: Estimate,
    pub run: Run,
    /// What the run minimized.
    pub objective: Expr,
    pub start: Start,
}

/// `given` has a starting value for any of the parameters.
pub fn fit(regression: Regression, given: &[Option<f64>], robust: Option<Robust>) -> Result<Fit> {
    if given.len() > MAX_PARAMETERS {
        fail!("the model has {} parameters, more than the limit of {MAX_PARAMETERS}", given.len());
    }
    let objective = regression.sum_of_squares()?;
    let problem = regression.problem(&objective)?;
    let Some(squares) = problem.objective.squares() else { fail!("the model does not depend on its parameters") };
    let (mut run, objective, start, robust) = match robust {
        Some(robust) => {
            let found = loss::resist_outliers(&regression, given, robust)?;
            (found.run, found.objective, found.start, Some((robust.0, found.scale)))
        }
        None => {
            let (run, start) = start::least_squares(&regression, &problem, given)?;
            (run, objective, start, None)
        }
    };
    let values = run.point().to_vec();
    let mut uncertainty = Uncertainty::new(squares, &values, regression.size(), regression.sigma.is_some());
    if let Some((loss, scale)) = robust {
        uncertainty.deviation =
            loss::effective_deviation(loss, scale, &squares.residuals(&values), uncertainty.freedom)?;
    }
    let estimate = Estimate { regression, values, uncertainty, robust };
    if let Some(verdict) = review::review(&run, &estimate) {
        run.conclude(verdict);
    }
    Ok(Fit { estimate, run, objective, start })
}

//! Fitting a model to data: a start, a run of `minimize` from it, and the errors of the estimates.

mod estimate;
mod factored;
mod guess;
mod loss;
mod periodogram;
mod projection;
mod regression;
mod role;
mod search;
mod symmetry;
mod uncertainty;

pub use estimate::Estimate;
pub use loss::Loss;
pub use regression::{Regression, Series};
pub use uncertainty::Uncertainty;

use super::minimize::minimize;
use super::{Problem, Run, Status};
use crate::diagnostic::{Error, Result};
use crate::expr::Expr;
use crate::fail;

pub const MAX_PARAMETERS: usize = 500;

/// With five times as many rows as this, a fit converges on so many first, which leaves few passes over them all.
const REHEARSAL: usize = 4000;

/// A loss other than the square, with the standard deviation of the noise if that is known.
pub type Robust = (Loss, Option<f64>);

/// Where the run that gave the estimates began.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Start {
    Given,
    Found,
    /// Found, after the given one led to no minimum or a much worse one.
    Replaced,
}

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
    let (run, start) = least_squares(&regression, &problem, given)?;
    let (run, objective, robust) = match robust {
        Some((loss, scale)) => {
            let (run, objective, scale) = loss::resist_outliers(&regression, loss, scale, (run, objective))?;
            (run, objective, Some((loss, scale)))
        }
        None => (run, objective, None),
    };
    let values = run.point().to_vec();
    let mut uncertainty = Uncertainty::new(squares, &values, regression.size(), regression.sigma.is_some());
    if let Some((loss, scale)) = robust.filter(|&(_, scale)| scale > 0.0) {
        uncertainty.deviation =
            loss::effective_deviation(loss, scale, &squares.residuals(&values), uncertainty.freedom)?;
    }
    Ok(Fit { estimate: Estimate { regression, values, uncertainty, robust }, run, objective, start })
}

fn least_squares(regression: &Regression, problem: &Problem, given: &[Option<f64>]) -> Result<(Run, Start)> {
    let descend = |start: &[f64]| {
        if regression.rows() > 5 * REHEARSAL {
            let sample = regression.sample(REHEARSAL, 0);
            let rehearsal = minimize(sample.problem(&sample.sum_of_squares()?)?, start, None)?;
            if rehearsal.status() == Status::Minimum {
                return minimize(problem.clone(), rehearsal.point(), None);
            }
        }
        minimize(problem.clone(), start, None)
    };
    let undefined = || {
        let start: Vec<_> = given.iter().map(|value| value.unwrap_or(1.0)).collect();
        let fault = problem.objective.fault(&start).map_or_else(String::new, |fault| format!(": {fault}"));
        Error::new(format!("the model is undefined in some row at every start that was tried{fault}"))
            .hint("leave such rows out, as in `on d[x > 0]`, or give a start with `from`")
    };
    let search = |keep| descend(&search::search(regression, given, keep)?.ok_or_else(undefined)?);
    if given.iter().all(Option::is_none) {
        return Ok((search(false)?, Start::Found));
    }
    let first = match given.iter().copied().collect::<Option<Vec<_>>>() {
        Some(start) => descend(&start),
        None => search(true),
    };
    // A start that ends where the model explains next to nothing, as on a flat tail, has not found the data.
    let has_found_data = |run: &Run| run.f() < 0.9 * regression.variation();
    match first {
        Ok(run) if run.status() == Status::Interrupted || run.status() == Status::Minimum && has_found_data(&run) => {
            Ok((run, Start::Given))
        }
        Ok(run) => Ok(match search(false) {
            Ok(other) if other.f() < (1.0 - 1e-6) * run.f() && !is_exact(regression, &run) => (other, Start::Replaced),
            Ok(other) if other.status() == Status::Minimum && !run.status().is_stationary() => (other, Start::Replaced),
            _ => (run, Start::Given),
        }),
        Err(_) => Ok((search(false)?, Start::Replaced)),
    }
}

fn is_exact(regression: &Regression, run: &Run) -> bool {
    run.f().sqrt() <= 1e-14 * regression.size()
}

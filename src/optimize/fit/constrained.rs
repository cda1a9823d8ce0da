//! A fit under constraints other than bounds. It sets out from the best fit without them.

use std::sync::Arc;

use itertools::Itertools;

use super::{Fit, Regression, assess};
use crate::diagnostic::Result;
use crate::optimize::constraints::Constraints;
use crate::optimize::minimize::{minimize, rank};

pub(super) fn refit(
    free: Fit,
    regression: Regression,
    given: &[Option<f64>],
    constraints: Arc<Constraints>,
) -> Result<Fit> {
    let robust = free.estimate.robust;
    let objective = robust.map_or_else(
        || regression.sum_of_squares(),
        |(loss, scale)| regression.total(&loss.at_scale(&regression.residual(), scale)),
    )?;
    let problem = regression.problem(&objective)?.under(constraints)?;
    let asked = given.iter().zip(&free.estimate.values).map(|(given, &found)| given.unwrap_or(found)).collect_vec();
    let mut run = minimize(problem.clone(), &free.estimate.values, None)?;
    if let Some(other) = (asked != free.estimate.values).then(|| minimize(problem, &asked, None).ok()).flatten() {
        run = if rank(&other) < rank(&run) { other } else { run };
    }
    let squares = regression.problem(&regression.sum_of_squares()?)?;
    let mut fit = assess(regression, &squares, run, objective, free.start, robust)?;
    fit.route.steps += free.route.steps;
    fit.route.methods = free.route.methods.into_iter().chain(fit.route.methods).dedup().collect();
    Ok(fit)
}

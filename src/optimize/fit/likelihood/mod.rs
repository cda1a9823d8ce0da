//! Maximum likelihood, from the density of one row.

mod logarithm;
mod mass;
mod ranges;
mod start;

use std::sync::Arc;

use itertools::Itertools;
use nalgebra::DMatrix;

use logarithm::{Logarithm, logarithm};
use mass::Scale;
pub use mass::{Mass, Support};

use super::{Estimate, Fit, Regression, Residuals, Route, Start, Uncertainty, profile, review};
use crate::calculus::derivative;
use crate::diagnostic::{Error, ErrorKind, Result, interrupt};
use crate::expr::{Expr, Symbol};
use crate::fail;
use crate::optimize::constraints::Constraints;
use crate::optimize::minimize::minimize;
use crate::optimize::vector::largest;
use crate::optimize::{Bounds, Problem, Run, Status};

/// Half the 95th percentile of chi-square with one degree of freedom, and with two.
const RISE: f64 = 1.920_729_410_347_062;
const RISE_FROM_AN_EDGE: f64 = 2.995_732_273_553_991;
/// So many of the starts that were found are tried on all the rows.
const MOST_STARTS: usize = 3;
/// How often rows may be made constraints.
const MOST_ROUNDS: usize = 8;
const LARGEST_CELL: f64 = 1e60;

/// What only a fit by likelihood has.
#[derive(Clone)]
pub struct Likelihood {
    /// Its logarithm at the estimates.
    pub logarithm: f64,
    pub mass: Mass,
    /// Whether the errors are from the scores of the rows, because a kink leaves no Hessian.
    pub by_scores: bool,
}

pub(super) fn fit(mut regression: Regression, mut constraints: Arc<Constraints>, given: &[Option<f64>]) -> Result<Fit> {
    require_moderate_sizes(&regression)?;
    let is_bound = |gap: &Expr| regression.as_bound(gap).is_some();
    let Logarithm { value: log, nonnegative, edges } = logarithm(&regression.model, &regression.parameters, &is_bound)?;
    let mut on_edge = Vec::new();
    for (k, gap) in edges.iter().chain(&nonnegative).enumerate() {
        on_edge.extend(regression.keep_nonnegative(gap)?.filter(|_| k < edges.len() && regression.varies(gap)));
    }
    let objective = negative_log_likelihood(&regression, &log)?;
    let mut rounds = 0..MOST_ROUNDS;
    let (problem, mut run, start) = loop {
        let problem = under(&mut regression, &objective, &constraints)?;
        let (run, start) = maximize(&regression, &log, &problem, given)?;
        match ranges::with_cuts(&regression, &constraints, &nonnegative, run.point())? {
            None => break (problem, run, start),
            Some(more) if rounds.next().is_some() => constraints = more,
            Some(_) => {
                fail!("no maximum was found at which the rates and probabilities are in their range in every row")
            }
        }
    };
    // Half a unit is as far as a log-likelihood creeps.
    let is_in_doubt = matches!(run.status(), Status::Stalled | Status::Degenerate) && problem.form().is_none();
    if let Some(verdict) = is_in_doubt
        .then(|| review::runaway(&run, (0..given.len()).rev().take(review::MOST_PROFILED), 0.0, 0.5))
        .flatten()
    {
        run.conclude(verdict);
    }
    interrupt::check()?;

    let values = run.point().to_vec();
    let kinked = regression.parameters.iter().map(|&p| has_kink_in_rows(&regression, &log, p)).collect_vec();
    let by_scores = problem.objective.has_kinks() && kinked.contains(&true);
    let hessian = problem.objective.hessian(&values).map(|hessian| hessian.into_dense());
    let information = match by_scores {
        true => Some(with_curvatures(outer_product_of_scores(&regression, &log, &values)?, hessian, &kinked)),
        false => hessian,
    };
    let information = information.filter(|_| run.status().is_stationary());
    let uncertainty = Uncertainty::of_information(information, run.problem(), &values, regression.rows());
    let mass = match Scale::new(&regression.sample(start::ROWS, 0))?.weigh(&values) {
        Mass::Constant(..) if !run.status().is_stationary() => Mass::Unknown,
        mass => mass,
    };
    let likelihood = Some(Likelihood { logarithm: 0.0 - run.f(), mass, by_scores });
    let mut estimate = Estimate { likelihood, ..Estimate::new(regression, values, uncertainty, Residuals::TooFew) };
    if run.status().is_stationary() {
        let (regression, values) = (&estimate.regression, &estimate.values);
        let is_inside = (0..values.len()).all(|j| !problem.bounds.touches(j, values[j]));
        let is_sampled = regression.rows() > profile::MOST_ROWS && is_inside && problem.form().is_none();
        let sample =
            is_sampled.then(|| tilted(&regression.sample(profile::SAMPLED_ROWS, 0), &log, values)).transpose()?;
        // The distance from an edge of the support to the nearest row is exponential, and not normal.
        let rise = |j: usize| if on_edge.contains(&(j, values[j])) { RISE_FROM_AN_EDGE } else { RISE };
        estimate.profiles = profile::intervals(&run, &estimate, rise, sample);
    }
    interrupt::check()?;
    Ok(Fit { route: Route::of(&run), estimate, run, objective, start })
}

impl Estimate {
    /// The range over which the likelihood is a density in every row that is tried, and its total there.
    pub fn density(&self) -> Result<Option<(Support, f64)>> {
        let (support, total) = match self.likelihood.as_ref().map(|own| own.mass) {
            Some(Mass::One(support)) => (support, 1.0),
            Some(Mass::Constant(support, total)) => (support, total),
            _ => return Ok(None),
        };
        let holds = Scale::new(&self.regression.sample(start::ROWS, 0))?.holds_throughout(support, total, &self.values);
        Ok(holds.then_some((support, total)))
    }
}

/// The Hessian has fourth powers of a scale in it.
fn require_moderate_sizes(regression: &Regression) -> Result<()> {
    let is_extreme = |size: f64| size != 0.0 && !(LARGEST_CELL.recip()..=LARGEST_CELL).contains(&size);
    let Some(column) = regression.inputs.iter().find(|input| is_extreme(largest(&input.values))) else { return Ok(()) };
    let error =
        Error::new(format!("a likelihood takes columns between 1e-60 and 1e60 in size, and `{}` is not", column.name));
    Err(error.hint("measure it in another unit").of_kind(ErrorKind::Limit))
}

/// The problem under these constraints, whose bounds join those of the regression.
fn under(regression: &mut Regression, objective: &Expr, constraints: &Arc<Constraints>) -> Result<Problem> {
    for (j, parameter) in regression.parameters.iter().enumerate() {
        let (lower, upper) = constraints.bounds.of(j);
        if (lower, upper) != Bounds::OPEN {
            regression.bounds.restrict(j, lower, upper, || parameter.to_string())?;
        }
    }
    let mut problem = regression.problem(objective)?;
    if constraints.has_equation() || !constraints.blocks.is_empty() {
        problem.constraints = constraints.clone();
    }
    if problem.constraints.blocks.is_empty() { Ok(problem) } else { problem.by_multipliers() }
}

/// The terms without parameters are added up once.
fn negative_log_likelihood(regression: &Regression, log: &Expr) -> Result<Expr> {
    let has_parameter = |term: &Expr| regression.parameters.iter().any(|&parameter| term.depends_on(parameter));
    let (varying, fixed): (Vec<_>, Vec<_>) = log.terms().iter().cloned().partition(has_parameter);
    let anywhere = vec![0.0; regression.parameters.len()];
    let constants = regression.evaluate(&regression.compile(&[Expr::sum(fixed)])?, &anywhere).remove(0);
    interrupt::check()?;
    match constants.iter().position(|constant| !constant.is_finite()) {
        Some(row) => Err(impossible(regression, row, "")),
        None => Ok(regression.total(&-Expr::sum(varying))? - Expr::float(constants.iter().sum())),
    }
}

fn impossible(regression: &Regression, row: usize, when: &str) -> Error {
    let cells = regression.inputs.iter().map(|input| format!("{} = {}", input.name, input.values[row])).join(", ");
    Error::new(format!("the density is not a positive number in the row where {cells}{when}"))
        .hint("write the density itself, not its logarithm. Leave such rows out, as in `on d[x > 0]`, or give a start with `from`")
}

/// From the given start if that leads to a maximum, and otherwise from the best that is found.
fn maximize(regression: &Regression, log: &Expr, problem: &Problem, given: &[Option<f64>]) -> Result<(Run, Start)> {
    let best_of = |starts: Vec<Vec<f64>>| {
        let mut runs =
            starts.into_iter().filter_map(|start| minimize(problem.clone(), &start, None).ok()).take(MOST_STARTS);
        let first = runs.next()?;
        let is_found = |run: &Run| run.status().is_stationary();
        Some(if is_found(&first) { first } else { runs.find(|run| run.status() == Status::Minimum).unwrap_or(first) })
    };
    let is_given = given.iter().any(Option::is_some);
    let asked = match given.iter().copied().collect::<Option<Vec<_>>>() {
        Some(start) => best_of(vec![start]),
        None if is_given => best_of(start::search(regression, log, &problem.constraints, given, true)?),
        None => None,
    };
    if let Some(run) = asked.clone().filter(|run| run.status() == Status::Minimum) {
        return Ok((run, Start::Given));
    }
    let found = best_of(start::search(regression, log, &problem.constraints, given, false)?);
    interrupt::check()?;
    match (asked, found) {
        (Some(asked), found) if found.as_ref().is_none_or(|run| run.status() != Status::Minimum) => {
            Ok((asked, Start::Given))
        }
        (_, Some(found)) => Ok((found, if is_given { Start::Replaced } else { Start::Found })),
        _ => {
            let mut point = given.iter().map(|value| value.unwrap_or(0.5)).collect_vec();
            regression.bounds.project(&mut point);
            let logs = regression.evaluate(&regression.compile(std::slice::from_ref(log))?, &point).remove(0);
            let row = logs.iter().position(|log| !log.is_finite()).unwrap_or(0);
            Err(impossible(regression, row, ", and no start was found that suits every row"))
        }
    }
}

/// Whether the likelihood has a kink wherever this parameter passes a row, as that of `exp(-|x - m|)` has.
fn has_kink_in_rows(regression: &Regression, log: &Expr, parameter: Symbol) -> bool {
    let is_kink = |part: &Expr| part.called().is_some_and(|function| !function.is_smooth());
    log.has_part(|part| is_kink(part) && part.depends_on(parameter) && regression.varies(part))
}

/// Scaled to the Hessian's diagonal in the parameters that have one, which scatters far less than squared scores do.
fn with_curvatures(scores: DMatrix<f64>, hessian: Option<DMatrix<f64>>, kinked: &[bool]) -> DMatrix<f64> {
    let scale = |j: usize| {
        let ratio = hessian.as_ref().filter(|_| !kinked[j]).map(|hessian| (hessian[(j, j)] / scores[(j, j)]).sqrt());
        ratio.filter(|ratio| ratio.is_normal()).unwrap_or(1.0)
    };
    scores.map_with_location(|i, j, entry| scale(i) * entry * scale(j))
}

/// The estimate of the information by Berndt, Hall, Hall and Hausman (1974).
fn outer_product_of_scores(regression: &Regression, log: &Expr, point: &[f64]) -> Result<DMatrix<f64>> {
    let scores: Vec<Expr> = regression.parameters.iter().map(|&p| derivative(log, &p.into())).try_collect()?;
    let scores = regression.evaluate(&regression.compile(&scores)?, point);
    Ok(crate::linalg::gram(&scores.iter().map(Vec::as_slice).collect_vec()))
}

/// The objective on a sample, less the plane that makes it level at `point`.
fn tilted(sample: &Regression, log: &Expr, point: &[f64]) -> Result<Problem> {
    let objective = negative_log_likelihood(sample, log)?;
    let gradient = sample.problem(&objective)?.value_and_gradient(point).1;
    let plane = sample.parameters.iter().zip(gradient).map(|(&parameter, slope)| Expr::float(slope) * parameter);
    sample.problem(&(objective - Expr::sum(plane)))
}

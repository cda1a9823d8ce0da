//! Fitting a model to data: a start, a run of `minimize` from it, and the errors of the estimates.

mod constrained;
mod continuation;
mod estimate;
mod factored;
mod groups;
mod guess;
mod implicit;
mod likelihood;
mod limits;
mod linearity;
mod loss;
mod periodogram;
mod profile;
mod projection;
mod regression;
mod residuals;
mod review;
mod role;
mod search;
mod start;
mod symmetry;
mod uncertainty;
mod units;

pub use estimate::{Criteria, Estimate, Parameter};
pub use groups::{Family, Groups, partition};
pub use implicit::Equation;
pub use likelihood::{Likelihood, Mass, Support};
pub use limits::with_limits;
pub use loss::{Loss, Robust};
pub use regression::{Form, Regression, Series};
pub use residuals::Residuals;
pub use start::Start;
pub use uncertainty::Uncertainty;

use std::sync::Arc;

use itertools::Itertools;
use units::Units;

use super::constraints::Constraints;
use super::methods::{Choice, lm, trust};
use super::{Evidence, Problem, Run, Status, Verdict};
use crate::diagnostic::{Result, interrupt};
use crate::expr::Expr;
use crate::{fail, past_limit};

const MAX_PARAMETERS: usize = 500;

pub struct Fit {
    pub estimate: Estimate,
    pub run: Run,
    /// What the run minimized.
    pub objective: Expr,
    pub start: Start,
    pub route: Route,
}

/// How the estimates were reached from the start.
pub struct Route {
    pub steps: u64,
    pub methods: Vec<String>,
}

impl Route {
    fn of(run: &Run) -> Self {
        Self { steps: run.t(), methods: run.method_names().into_iter().dedup().collect() }
    }
}

/// With an `equation`, the residuals are the distances to it. `given` has a starting value for any of the parameters.
/// Ctrl-C is an error, since half a fit has no meaningful errors.
pub fn fit(
    mut regression: Regression,
    equation: Option<Equation>,
    constraints: Arc<Constraints>,
    given: &[Option<f64>],
    robust: Option<Robust>,
) -> Result<Fit> {
    if given.len() > MAX_PARAMETERS {
        past_limit!("the model has {} parameters, more than the limit of {MAX_PARAMETERS}", given.len());
    }
    regression.keep_widths_nonnegative()?;
    let mut fit = match equation {
        _ if regression.form == Form::Density => likelihood::fit(regression, constraints.clone(), given),
        Some(equation) => implicit::fit(regression, equation, constraints.clone(), given, robust),
        None => least_squares(regression, constraints.clone(), given, robust),
    }?;
    fit.run.heed_strict_inequalities();
    // The run may have been made in other units, where the bounds have no text.
    let is_reached = |j: usize, end: f64| {
        fit.estimate.values[j] == end
            && constraints.strict_bounds().any(|bound| (bound.coordinate, bound.root) == (j, end))
    };
    if let Some(text) = constraints.named(|_| false, is_reached).first().filter(|_| fit.run.has_succeeded()) {
        let message = format!(
            "No best fit: it improves all the way to the end of `{text}`, which that rules out. To allow it, write `<=` or `>=`."
        );
        let evidence = fit.run.verdict().evidence.clone().map(Evidence::without_enclosure);
        fit.run.conclude(Verdict { evidence, ..Verdict::new(Status::Unbounded, message) });
    }
    Ok(fit)
}

fn least_squares(
    regression: Regression,
    constraints: Arc<Constraints>,
    given: &[Option<f64>],
    robust: Option<Robust>,
) -> Result<Fit> {
    let units = Units::for_observations(&regression);
    let mut best = fit_in(&units, &regression, given, robust)?;
    if let Some(finer) = units.for_parameters(&best.estimate.values) {
        let reached = best.estimate.values.iter().copied().map(Some).collect_vec();
        match fit_in(&finer, &regression, &reached, robust) {
            Ok(again) if !again.confirms(&best) => best = best.moved_to(again)?,
            _ => interrupt::check()?,
        }
    }
    if constraints.has_equation() || !constraints.blocks.is_empty() {
        return constrained::refit(best, regression, given, constraints);
    }
    Ok(best)
}

/// A fit made in other units. Its estimate is in the user's again, but not its run.
fn fit_in(units: &Units, regression: &Regression, given: &[Option<f64>], robust: Option<Robust>) -> Result<Fit> {
    let robust = robust.map(|robust| units.robust(robust, regression));
    let fit = fit_directly(units.regression(regression)?, &units.start(given), robust)?;
    let mut fit = Fit { estimate: units.restore(fit.estimate, regression), ..fit };
    if let Some(verdict) = review::out_of_range(&fit.run, &fit.estimate) {
        fit.run.conclude(verdict);
    }
    Ok(fit)
}

fn fit_directly(regression: Regression, given: &[Option<f64>], robust: Option<Robust>) -> Result<Fit> {
    let objective = regression.sum_of_squares()?;
    let problem = regression.problem(&objective)?;
    if problem.objective.squares().is_none() {
        fail!("the model does not depend on its parameters");
    }
    let (run, objective, start, robust) = match robust {
        Some(robust) => {
            let found = loss::resist_outliers(&regression, given, robust)?;
            (found.run, found.objective, found.start, Some((robust.loss, found.scale)))
        }
        None => {
            let (run, start) = start::least_squares(&regression, &problem, given)?;
            (run, objective, start, None)
        }
    };
    assess(regression, &problem, run, objective, start, robust)
}

/// The errors of the estimates that a run has reached, and the tests of its residuals.
fn assess(
    regression: Regression,
    sum_of_squares: &Problem,
    mut run: Run,
    objective: Expr,
    start: Start,
    robust: Option<(Loss, f64)>,
) -> Result<Fit> {
    interrupt::check()?;
    let Some(squares) = sum_of_squares.objective.squares() else {
        fail!("the model does not depend on its parameters")
    };
    let values = run.point().to_vec();
    let mut uncertainty = Uncertainty::new(&regression, squares, run.problem(), &values);
    if let Some((loss, scale)) = robust {
        uncertainty.deviation = loss.effective_deviation(scale, &squares.residuals(&values), uncertainty.freedom)?;
    }
    let tested = regression.sample(residuals::TESTED_ROWS, 0);
    let left = tested.residuals(&values)?;
    // A robust fit balances the pulls of its rows, so those are what should have no pattern.
    let pulls = robust.map(|(loss, scale)| loss.pulls(scale, &left)).transpose()?;
    let residuals = tested.examine(pulls.as_ref().map_or(&left, |[pulls, _]| pulls), residuals::LEVEL);
    let r_squared = 1.0 - uncertainty.rss / regression.variation();
    let mut estimate = Estimate { r_squared, robust, ..Estimate::new(regression, values, uncertainty, residuals) };
    if let Some(verdict) = run.problem().constraints.typed.is_empty().then(|| review::review(&run, &estimate)).flatten()
    {
        run.conclude(verdict);
    }
    // A robust loss is less curved than the square, by the mean slope of its pulls.
    let curvature = pulls.map_or(1.0, |[_, slopes]| slopes.iter().sum::<f64>() / slopes.len() as f64);
    estimate.profiles = profiles(&run, &estimate, curvature)?;
    interrupt::check()?;
    Ok(Fit { route: Route::of(&run), estimate, run, objective, start })
}

/// By the F test, or by chi-square if the errors are known.
fn profiles(run: &Run, estimate: &Estimate, curvature: f64) -> Result<Vec<[f64; 2]>> {
    let (regression, problem) = (&estimate.regression, run.problem());
    let is_plain = estimate.robust.is_none() && problem.form().is_none() && problem.objective.symbolic().is_some();
    let rise = curvature * (estimate.uncertainty.coverage() * estimate.uncertainty.deviation).powi(2);
    if !run.status().is_stationary() || !rise.is_finite() {
        return Ok(estimate.profiles.clone());
    }
    // The profile of a linear model is the parabola of the first order, unless it meets a bound.
    let errors = estimate.errors();
    let is_clear = |j: usize| {
        let (reach, (lower, upper)) = (estimate.uncertainty.coverage() * errors[j], problem.bounds.of(j));
        lower <= estimate.values[j] - reach && estimate.values[j] + reach <= upper
    };
    if is_plain && regression.is_linear() && (0..errors.len()).all(is_clear) {
        return Ok(estimate.parameters().map(|parameter| parameter.interval).collect());
    }
    let sample = (regression.rows() > profile::MOST_ROWS && problem.form().is_none()).then(|| {
        let sample =
            regression.sample(profile::SAMPLED_ROWS.max(20 * errors.len()), 0).without_noise(&estimate.values)?;
        sample.problem(&sample.sum_of_squares()?)
    });
    Ok(profile::intervals(run, estimate, |_| rise, sample.transpose()?))
}

/// For descents that need no verdict.
fn descent_method(problem: &Problem) -> Choice {
    Choice::new(if problem.objective.squares().is_some() { &lm::RECIPE } else { &trust::RECIPE })
}

impl Fit {
    fn confirms(&self, other: &Self) -> bool {
        let agree = |(a, b): (&f64, &f64)| (a - b).abs() <= 1e-9 * b.abs();
        self.run.status() == other.run.status() && self.estimate.values.iter().zip(&other.estimate.values).all(agree)
    }

    /// The outcome of a `later` fit in other units, with a run that stands at its estimates in the units of this one.
    fn moved_to(self, later: Self) -> Result<Self> {
        let problem = self.run.problem().clone().within(later.estimate.regression.bounds.clone());
        let method = Choice::new(&trust::RECIPE).begin(&problem, &later.estimate.values)?;
        let mut run = Run::start(problem, method)?;
        // A box in other units is no proof in these.
        let evidence = later.run.verdict().evidence.clone().map(Evidence::without_enclosure);
        run.conclude(Verdict { evidence, lower: None, ..later.run.verdict().clone() });
        let methods = self.route.methods.into_iter().chain(later.route.methods).dedup().collect();
        let route = Route { steps: self.route.steps + later.route.steps, methods };
        Ok(Self { estimate: later.estimate, run, route, ..self })
    }
}

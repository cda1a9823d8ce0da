//! Orthogonal distance regression (Boggs, Byrd and Schnabel, 1987): errors in several columns, and implicit models.
//!
//! Each row is as far from the model as from the nearest point that satisfies its equation.

mod distances;
mod feet;

use std::sync::Arc;

use itertools::{Itertools, izip};

use distances::Distances;
pub use feet::Equation;

use super::search::{Aim, search};
use super::{Fit, Form, Regression, Residuals, Robust, Series, Start, assess};
use crate::calculus::derivative;
use crate::diagnostic::{Error, Result, interrupt};
use crate::expr::{Expr, Symbol};
use crate::optimize::constraints::Constraints;
use crate::optimize::methods::{Choice, lm};
use crate::optimize::minimize::minimize;
use crate::optimize::vector::{largest, minus, zip};
use crate::optimize::{Problem, Run, Status};

/// Starts are compared on so many rows.
const SEARCHED_ROWS: usize = 300;
/// How often the model is fitted to the tangent planes at its feet, under constraints or a robust loss.
const MOST_LINEARIZATIONS: usize = 40;

pub(super) fn fit(
    posed: Regression,
    equation: Equation,
    constraints: Arc<Constraints>,
    given: &[Option<f64>],
    robust: Option<Robust>,
) -> Result<Fit> {
    let problem = problem(&posed, equation.clone())?;
    let finish = |start: &[f64], origin| {
        let run = minimize(problem.clone(), start, None)?;
        interrupt::check()?;
        let linearized = linearized(&posed, &equation, Some(run.point()))?;
        assess(linearized.clone(), &problem, run, linearized.sum_of_squares()?, origin, None)
    };
    let from_search = |aim, origin| finish(&find_start(&posed, &equation, given, aim)?, origin);
    let is_good =
        |fit: &Fit| fit.run.status() == Status::Minimum && !matches!(fit.estimate.residuals, Residuals::Pattern(_));
    let mut fit = match given.iter().copied().collect::<Option<Vec<_>>>() {
        _ if given.iter().all(Option::is_none) => from_search(Aim::Best, Start::Found)?,
        start => match start.map_or_else(|| from_search(Aim::Rest, Start::Given), |start| finish(&start, Start::Given))
        {
            Ok(fit) if is_good(&fit) => fit,
            Ok(fit) => {
                let other = from_search(Aim::Best, Start::Replaced).ok();
                other.filter(|other| is_good(other) && other.run.f() < 0.999 * fit.run.f()).unwrap_or(fit)
            }
            Err(_) => from_search(Aim::Best, Start::Replaced)?,
        },
    };
    if robust.is_some() || constraints.has_equation() || !constraints.blocks.is_empty() {
        fit = by_tangent_planes(fit, &posed, &equation, &constraints, robust)?;
    }
    let estimate = &mut fit.estimate;
    estimate.r_squared = match posed.form {
        Form::Solved if equation.errors.len() == 1 => 1.0 - estimate.uncertainty.rss / posed.variation(),
        _ => f64::NAN,
    };
    (estimate.regression, estimate.equation) = (posed, Some(equation));
    interrupt::check().map(|()| fit)
}

fn problem(posed: &Regression, equation: Equation) -> Result<Problem> {
    Ok(Problem::new(Arc::new(Distances::new(equation, &posed.parameters)?)).within(posed.bounds.clone()))
}

/// Those need a formula, which the distances to the tangent planes have. Where the feet stay put, both agree.
fn by_tangent_planes(
    free: Fit,
    posed: &Regression,
    equation: &Equation,
    constraints: &Arc<Constraints>,
    robust: Option<Robust>,
) -> Result<Fit> {
    let mut reached = free.estimate.values;
    for _ in 0..MOST_LINEARIZATIONS {
        let (planes, start) = (linearized(posed, equation, Some(&reached))?, reached.iter().copied().map(Some));
        let fit = super::least_squares(planes, constraints.clone(), &start.collect_vec(), robust)?;
        let moves = izip!(&reached, &fit.estimate.values, fit.estimate.errors());
        if moves.into_iter().all(|(before, now, error)| (now - before).abs() <= (1e-6 * error).max(1e-9 * now.abs())) {
            return Ok(Fit { start: free.start, ..fit });
        }
        reached = fit.estimate.values;
    }
    Err(Error::new("the nearest points of the model do not settle under these constraints or this loss"))
}

/// An ordinary regression whose residuals are the distances to the tangent planes at the feet for `point`. There it has
/// the true distances and their Jacobian. Without a point the planes are taken at the data, which is Sampson's distance.
fn linearized(posed: &Regression, equation: &Equation, point: Option<&[f64]>) -> Result<Regression> {
    let feet = point.map(|point| equation.feet(point));
    let series = |name: String, values| Series { name: Symbol::new(&name), values };
    let (mut inputs, mut auxiliary) = (equation.columns.clone(), Vec::new());
    let (mut gap, mut variance) = (equation.gap.clone(), Expr::zero());
    for (k, (input, errors)) in inputs.iter_mut().zip(&equation.errors).enumerate() {
        let slope = derivative(&equation.gap, &input.name.into())?;
        auxiliary.push(series(format!("σ({})", input.name), errors.clone()));
        variance = variance + (&slope * auxiliary[auxiliary.len() - 1].name).pow(2);
        if let Some(feet) = &feet {
            auxiliary.push(series(format!("δ({})", input.name), minus(&input.values, &feet.places[k]).into()));
            gap = gap + slope * auxiliary[auxiliary.len() - 1].name;
            input.values = feet.places[k].clone().into();
        }
    }
    // The tests of a fit hold residuals against the observations, so both sides get a column in the same units.
    let in_errors = |(input, errors): (&Series, &Arc<Vec<f64>>)| {
        let unit = largest(errors).max(f64::MIN_POSITIVE);
        input.values.iter().map(|value| value / unit).collect_vec()
    };
    let levels = inputs.iter().zip(&equation.errors).filter(|(_, errors)| largest(errors) > 0.0).map(in_errors);
    let level = levels.max_by(|a, b| largest(a).total_cmp(&largest(b))).unwrap_or_default();
    let level = feet.iter().fold(level, |level, feet| zip(&level, &feet.distances, |level, distance| level - distance));
    let observed = series("fit.observed".into(), level.into());
    let sigma = equation.is_absolute.then(|| series("fit.sigma".into(), vec![1.0; equation.rows()].into()));
    let level = series("fit.level".into(), observed.values.clone());
    let model = gap / variance.sqrt() + level.name;
    auxiliary.push(level);
    Ok(Regression { model, inputs, auxiliary, observed, sigma, form: Form::Explicit, ..posed.clone() })
}

/// The best of the fits that cheaper measures of distance lead to.
fn find_start(posed: &Regression, equation: &Equation, given: &[Option<f64>], aim: Aim) -> Result<Vec<f64>> {
    let sample = equation.select(&posed.sampled_rows(SEARCHED_ROWS.max(10 * given.len())));
    let problem = problem(posed, sample)?;
    let mut best: Option<Run> = None;
    let attempt = |regression: &Regression, given: &[Option<f64>], best: &mut Option<Run>| -> Result<()> {
        let begin = |start: Vec<f64>| Choice::new(&lm::RECIPE).begin(&problem, &start).ok();
        if let Some(mut method) = search(regression, given, aim).ok().flatten().and_then(begin) {
            method.advance(60);
            let run = Run::start(problem.clone(), method).ok();
            let is_better = |run: &Run| {
                best.as_ref()
                    .is_none_or(|best| run.f() < (1.0 - 1e-4) * best.f() - problem.noise(best.point(), best.f(), &[]))
            };
            if let Some(run) = run.filter(|run| run.f().is_finite() && is_better(run)) {
                *best = Some(run);
            }
        }
        interrupt::check()
    };
    if posed.form == Form::Explicit {
        attempt(posed, given, &mut best)?;
    } else {
        // The gap itself is least where the equation says least, as `y = y` does. Positive parameters often bar that.
        let observed = Series { name: Symbol::new("fit.observed"), ..equation.columns[0].clone() };
        let (model, inputs) = (&equation.gap + observed.name, equation.columns.clone());
        let mut gaps = Regression { model, inputs, observed, sigma: None, ..posed.clone() };
        attempt(&gaps, given, &mut best)?;
        if posed.form == Form::Solved
            && (0..given.len()).all(|j| gaps.bounds.restrict(j, 0.0, f64::INFINITY, String::new).is_ok())
        {
            attempt(&gaps, given, &mut best)?;
        }
    }
    if best.is_none() || posed.form != Form::Explicit && aim == Aim::Best {
        let reached = best.as_ref().map_or(given.to_vec(), |best| best.point().iter().copied().map(Some).collect());
        attempt(&linearized(posed, equation, None)?, &reached, &mut best)?;
    }
    best.map(|best| best.point().to_vec()).ok_or_else(|| {
        Error::new("at every start that was tried, the equation has no solution near some row")
            .hint("leave such rows out, as in `on d[x > 0]`, or give a start with `from`")
    })
}

impl Regression {
    /// For [`Form::Solved`], the response that satisfies the equation at these inputs, found from a guess at each.
    pub(super) fn solve(&self, point: &[f64], inputs: &[&[f64]], guesses: Vec<f64>) -> Result<Vec<f64>> {
        let errors = Series { values: vec![1.0; guesses.len()].into(), ..self.observed };
        let columns =
            self.inputs.iter().zip(inputs).map(|(input, values)| Series { values: values.to_vec().into(), ..*input });
        let columns = columns.chain([Series { values: guesses.into(), ..self.observed }]).collect();
        let feet = Equation::new(self.model.clone(), &self.parameters, columns, vec![errors], false)?.feet(point);
        Ok(zip(&feet.places[0], &feet.distances, |place, distance| if distance.is_nan() { distance } else { place }))
    }
}

//! A second look at a fit's verdict, with the Jacobian and the profile of each parameter in place of the Hessian.

use itertools::Itertools;

use super::{Estimate, descent_method};
use crate::diagnostic::interrupt;
use crate::optimize::vector::is_finite;
use crate::optimize::verdict::unbounded_beyond;
use crate::optimize::{Evidence, Problem, Run, Status, Verdict};

/// Profiles are followed for so many parameters, the least certain first.
pub(super) const MOST_PROFILED: usize = 8;
/// The ratio of one value on a profile to the next, and enough of them to span the digits of floating point.
const RUNG: f64 = 3.0;
const RUNGS: usize = 40;
/// Above this many operations for a gradient, a fit that is already `degenerate` is left at that.
const MAX_COST_TO_REVIEW: u64 = 1_000_000;

/// A parameter this large, or this small, is about to overflow.
const OUT_OF_RANGE: f64 = 1e280;

/// A verdict that says why, if a parameter is as large or small as numbers get, or is lost on leaving the run's units.
pub(super) fn out_of_range(run: &Run, estimate: &Estimate) -> Option<Verdict> {
    let is_extreme = |value: f64| value != 0.0 && !(OUT_OF_RANGE.recip()..OUT_OF_RANGE).contains(&value.abs());
    let is_out = |(&value, in_run): (&f64, &f64)| {
        is_extreme(value) && !run.status().is_stationary() || in_run.is_normal() && !value.is_normal()
    };
    let j = estimate.values.iter().zip(run.point()).position(is_out)?;
    let message = format!(
        "{} is at the end of the range of floating point, and a better fit may lie beyond it. Measure the input from \
         a nearer origin, as in `exp(b*(x - 2000))`, or change its unit.",
        estimate.regression.parameters[j]
    );
    Some(Verdict::new(Status::Stalled, message))
}

/// A better verdict than the run's, if there is one.
pub(super) fn review(run: &Run, estimate: &Estimate) -> Option<Verdict> {
    let (problem, x) = (run.problem(), run.point());
    let errors = estimate.errors();
    let is_determined = is_finite(&errors);
    let regression = &estimate.regression;
    let in_doubt = match run.status() {
        Status::Minimum => errors.contains(&f64::INFINITY),
        Status::Degenerate => is_determined || problem.objective.cost() <= MAX_COST_TO_REVIEW,
        // What is left of an exact fit is rounding error, which may fall in any direction.
        Status::Unbounded | Status::Stalled => run.f() <= regression.rounding(),
        _ => false,
    };
    if !in_doubt || problem.objective.has_kinks() {
        return None;
    }
    let is_linear = regression.is_linear();
    let doubt = |j: usize| errors[j] / x[j].abs();
    let suspects = (0..x.len()).filter(|&j| !is_linear && x[j] != 0.0);
    let suspects = suspects.k_largest_by(MOST_PROFILED, |&i, &j| doubt(i).total_cmp(&doubt(j)));
    if let Some(verdict) = runaway(run, suspects, regression.rounding(), 1e-4 * regression.size().powi(2)) {
        return Some(verdict);
    }
    if !run.status().is_stationary() && !is_determined {
        return Some(sampled(Status::Degenerate, "The fit is exact, and other values fit as well."));
    }
    // The Hessian squares the Jacobian's condition, so it can look singular in a fit as plain as a cubic in the year.
    let (f, g) = problem.value_and_gradient(x);
    let gain = estimate.uncertainty.gauss_newton_gain(&problem.bounds.free_part(x, &g));
    let is_settled = is_linear || gain <= 1e-6 * f + 4.0 * problem.noise(x, f, &g);
    let evidence =
        "Stationary, the residuals depend on every combination of the parameters, and probing found nothing lower.";
    (run.status() == Status::Degenerate && is_determined && is_settled).then(|| sampled(Status::Minimum, evidence))
}

/// A verdict if one of the `suspects` runs off. Differences below `rounding` mean nothing, and one above `wall` is no
/// creeping.
pub(super) fn runaway(
    run: &Run,
    mut suspects: impl Iterator<Item = usize>,
    rounding: f64,
    wall: f64,
) -> Option<Verdict> {
    let (problem, x) = (run.problem(), run.point());
    let (j, end, further) = suspects.find_map(|j| escape(run, j, rounding, wall))?;
    let name = problem.objective.name(j);
    let advice = format!("Fit the simpler model that this one tends to, or bound {name}.");
    Some(match unbounded_beyond(problem, x, &further) {
        Some(proved) => {
            let message = format!("No minimum this way: the fit keeps improving as {name} runs to {end}. {advice}");
            Verdict { message, ..proved }
        }
        None => Verdict::new(
            Status::Stalled,
            format!(
                "No verdict: the fit is still improving, by less than rounding error, as {name} runs to {end}. {advice}"
            ),
        ),
    })
}

fn sampled(status: Status, message: &str) -> Verdict {
    Verdict { evidence: Some(Evidence::Sampled), ..Verdict::new(status, message) }
}

/// Where parameter `j` is running to, if anywhere: to infinity, or to a zero at which the model is undefined.
/// With the best fit one rung further on.
fn escape(run: &Run, j: usize, rounding: f64, wall: f64) -> Option<(usize, &'static str, Vec<f64>)> {
    let (problem, x) = (run.problem(), run.point());
    let runs = |factor| runs_off(run, j, factor, rounding, wall) == Some(true);
    let mut at_zero = x.to_vec();
    at_zero[j] = 0.0;
    let (end, factor) = match runs(RUNG) {
        true => (if x[j] < 0.0 { "-infinity" } else { "+infinity" }, RUNG),
        false if !is_finite(&problem.value_and_gradient(&at_zero).1) && runs(RUNG.recip()) => ("0", RUNG.recip()),
        false => return None,
    };
    Some((j, end, refitted(problem, x, j, factor)?))
}

/// Whether the fit, with the other parameters refitted, is no worse for parameter `j` times `factor`, and creeps up
/// the other way. A redundant parameter stays level, or meets a wall.
fn runs_off(run: &Run, j: usize, factor: f64, rounding: f64, wall: f64) -> Option<bool> {
    let problem = run.problem();
    let noise = |x: &[f64], f: f64| 4.0 * problem.noise(x, f, &[]) + rounding;
    let level = run.f() + noise(run.point(), run.f());
    let rise = |x: &[f64]| {
        let f = problem.objective.value(x);
        f - level - noise(x, f)
    };
    let mut x = run.point().to_vec();
    if rise(&refitted(problem, &x, j, factor)?) > 0.0 {
        return Some(false);
    }
    for _ in 0..RUNGS {
        x = refitted(problem, &x, j, factor.recip())?;
        if rise(&x) > 0.0 {
            // A refit that fell short also ends higher, but a second one makes up for it.
            let is_real = rise(&refitted(problem, &x, j, 1.0)?) > 0.5 * rise(&x);
            return Some(is_real && rise(&x) < wall);
        }
    }
    Some(false)
}

/// The best point near `x` with parameter `j` multiplied by `factor`, if the bounds and the model allow that.
fn refitted(problem: &Problem, x: &[f64], j: usize, factor: f64) -> Option<Vec<f64>> {
    interrupt::check().ok()?;
    let (mut start, mut held) = (x.to_vec(), problem.clone());
    start[j] *= factor;
    held.bounds.restrict(j, start[j], start[j], String::new).ok()?;
    let mut method = descent_method(&held).begin(&held, &start).ok()?;
    method.advance(30);
    problem.objective.value(method.point()).is_finite().then(|| method.point().to_vec())
}

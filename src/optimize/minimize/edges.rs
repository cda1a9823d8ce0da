//! Getting exactly onto what methods only approach: a bound, the edge of the domain, or zero.

use super::rescue::{is_no_worse, leap};
use crate::optimize::curvature::SMALL;
use crate::optimize::vector::zip;
use crate::optimize::verdict::{Standard, examine};
use crate::optimize::{Problem, Run, Status};

/// The most coordinates that are searched, one at a time, for an edge of the domain.
const MOST_SEARCHED: usize = 200;

/// A point near `x` at which the function is finite, if it is not at `x` and one is at hand, and why `x` would not do.
pub fn finite_start(problem: &Problem, x: &[f64]) -> Option<(Vec<f64>, &'static str)> {
    let f = Some(problem.objective.value(x)).filter(|f| !f.is_finite())?;
    let step_inside = |(i, &x): (usize, &f64)| {
        let (lower, upper) = problem.bounds.of(i);
        x + 0.01 * (upper - lower).min(x.abs().max(1.0)) * (f64::from(x == lower) - f64::from(x == upper))
    };
    let inside = (x.iter().enumerate().map(step_inside).collect(), "f is not defined on the bounds");
    let nearer = |halvings| (problem.bounds.along(x, 0.5_f64.powi(halvings) - 1.0, x), "f overflows at the start");
    let mut candidates = std::iter::once(inside).chain((1..64).filter(|_| f == f64::INFINITY).map(nearer));
    candidates.find(|(point, _)| problem.objective.value(point).is_finite())
}

/// Moves coordinates that have all but reached zero or a bound onto it, if the point is as good there.
/// A flat bottom may then turn out to be a shelf.
pub fn tidy(run: &mut Run) {
    let problem = run.problem().clone();
    let degenerate = run.status() == Status::Degenerate;
    // A second examination would be a noticeable share of the work on a large, smooth problem.
    if !degenerate
        && !problem.objective.has_kinks()
        && (problem.dimension() > SMALL || problem.objective.cost() > 100_000)
    {
        return;
    }
    let (yardstick, share) = (run.yardstick(), if degenerate { 1e-5 } else { 1e-13 });
    let snap = |(i, &x): (usize, &f64)| {
        let (lower, upper) = problem.bounds.of(i);
        let near = |target: &f64| (x - target).abs() <= share * yardstick.coarse[i] && (lower..=upper).contains(target);
        [lower, upper, 0.0].into_iter().find(near).unwrap_or(x)
    };
    let snapped: Vec<f64> = run.point().iter().enumerate().map(snap).collect();
    if snapped != run.point()
        && is_no_worse(run, problem.objective.value(&snapped))
        && let Some(verdict) = examine(&problem, &snapped, &yardstick, Standard::Final)
        && (verdict.status.is_success(problem.sense) || degenerate && verdict.status == Status::Saddle)
    {
        leap(run, snapped, "the point with what is left of rounding error removed");
        run.conclude(verdict);
    }
}

/// Turns each edge of the domain that the point is pressed against, along an axis, into a bound.
/// Tells whether it found one.
pub fn confine_to_domain(run: &mut Run) -> bool {
    let (problem, mut x) = (run.problem().clone(), run.point().to_vec());
    let mut bounds = problem.bounds.clone();
    let reaches = zip(&problem.slope(&x).1, &run.yardstick().coarse, |slope, length| -1e-6 * length * slope.signum());
    let mut found = false;
    for (i, reach) in reaches.into_iter().enumerate().take(MOST_SEARCHED) {
        let (lower, upper) = bounds.of(i);
        let defined = |x: &[f64], value: f64| {
            let mut point = x.to_vec();
            point[i] = value;
            problem.objective.value(&point).is_finite()
        };
        let beyond = (x[i] + reach).clamp(lower, upper);
        if reach.is_nan() || defined(&x, beyond) {
            continue;
        }
        let (inside, outside) = last_defined(x[i], beyond, |value| defined(&x, value));
        x[i] = inside;
        // An edge that moves with the other coordinates is no bound.
        let others_moved = |share: f64| zip(&x, &run.yardstick().coarse, |x, length| x + share * length);
        if [1e-3, -1e-3].into_iter().any(|share| defined(&others_moved(share), outside)) {
            return false;
        }
        let (lower, upper) = if reach < 0.0 { (inside, upper) } else { (lower, inside) };
        found |= bounds.restrict(i, lower, upper, String::new).is_ok();
    }
    found &= is_no_worse(run, problem.objective.value(&x));
    if found {
        run.confine(bounds);
        leap(run, x, "the nearest point on the edge of the domain");
    }
    found
}

/// Two neighbouring numbers, with the function defined at the first only.
fn last_defined(mut inside: f64, mut outside: f64, defined: impl Fn(f64) -> bool) -> (f64, f64) {
    loop {
        // Zero is the commonest edge, and halving the gap would take a thousand steps to reach it.
        let straddles = inside.min(outside) < 0.0 && inside.max(outside) > 0.0;
        let halfway = f64::from_bits(inside.abs().to_bits().midpoint(outside.abs().to_bits()));
        let middle = if straddles { 0.0 } else { halfway.copysign(inside + outside) };
        if middle == inside || middle == outside {
            return (inside, outside);
        }
        (inside, outside) = if defined(middle) { (middle, outside) } else { (inside, middle) };
    }
}

//! Getting exactly onto what methods only approach: a bound, the edge of the domain, or zero.

use super::{leap, noise};
use crate::optimize::vector::{rounded, zip};
use crate::optimize::verdict::{Standard, ends_at_a_pole, examine};
use crate::optimize::{Problem, Run, Status, Verdict};

/// The most coordinates that are searched, one at a time, for an edge of the domain.
const MOST_SEARCHED: usize = 200;

/// The start moved onto the bounds, and a little inside them if the function is not defined on them.
pub fn feasible_start(problem: &Problem, start: &[f64]) -> Vec<f64> {
    let mut x = start.to_vec();
    problem.bounds.project(&mut x);
    if problem.bounds.is_open() || problem.objective.value(&x).is_finite() {
        return x;
    }
    let inside = |(i, &x): (usize, &f64)| {
        let (lower, upper) = problem.bounds.of(i);
        let step = 0.01 * (upper - lower).min((x - start[i]).abs().max(x.abs()).max(1.0));
        x + if x == lower {
            step
        } else if x == upper {
            -step
        } else {
            0.0
        }
    };
    let inside: Vec<f64> = x.iter().enumerate().map(inside).collect();
    if problem.objective.value(&inside).is_finite() { inside } else { x }
}

/// Moves coordinates that have all but reached zero or a bound onto it, if the point is as good there.
pub fn tidy(run: &mut Run) {
    let (problem, yardstick) = (run.problem().clone(), run.yardstick());
    if problem.objective.cost() > 10_000_000 {
        return;
    }
    let share = if run.status() == Status::Degenerate { 1e-5 } else { 1e-13 };
    let snap = |(i, &x): (usize, &f64)| {
        let (lower, upper) = problem.bounds.of(i);
        let near = |target: &f64| (x - target).abs() <= share * yardstick.coarse[i] && (lower..=upper).contains(target);
        [lower, upper, 0.0].into_iter().find(near).unwrap_or(x)
    };
    let snapped: Vec<f64> = run.point().iter().enumerate().map(snap).collect();
    let smooth_and_strict =
        run.status() != Status::Degenerate && !problem.objective.has_kinks() && run.point().len() > 100;
    if smooth_and_strict
        || snapped == run.point()
        || !(problem.objective.value(&snapped) <= problem.sense.shown(run.f()) + noise(run))
    {
        return;
    }
    if let Some(verdict) =
        examine(&problem, &snapped, &yardstick, Standard::Final).filter(|v| v.status.is_success(problem.sense))
    {
        leap(run, snapped, "the point with what is left of rounding error removed");
        run.conclude(verdict);
    }
}

/// Turns each edge of the domain that the point is pressed against, along an axis, into a bound.
/// Tells whether it found one. If the function falls without limit there, that becomes the verdict.
pub fn confine_to_domain(run: &mut Run) -> bool {
    let (problem, mut x) = (run.problem().clone(), run.point().to_vec());
    let mut bounds = problem.bounds.clone();
    let reaches = zip(&problem.slope(&x).1, &run.yardstick().coarse, |slope, length| -1e-6 * length * slope.signum());
    let mut found = false;
    for (i, reach) in reaches.into_iter().enumerate().take(MOST_SEARCHED) {
        let defined = |value: f64| {
            let mut point = x.clone();
            point[i] = value;
            problem.objective.value(&point).is_finite()
        };
        let (lower, upper) = bounds.of(i);
        let mut outside = (x[i] + reach).clamp(lower, upper);
        if outside.signum() != x[i].signum() && !defined(0.0) {
            outside = 0.0;
        }
        if reach.is_nan() || defined(outside) {
            continue;
        }
        let (inside, outside) = last_defined(x[i], outside, defined);
        x[i] = inside;
        if ends_at_a_pole(&problem, &x, i, outside) {
            let (goal, falls) = (Status::goal(problem.sense), problem.sense.pick("falls", "rises"));
            let (name, edge) =
                (problem.objective.name(i), rounded(if outside.abs() < 1e-100 { 0.0 } else { outside }, 6));
            let message =
                format!("No {goal} this way: f {falls} without limit as {name} nears {edge}. Add a bound short of it.");
            run.conclude(Verdict::new(Status::Unbounded, message));
            return true;
        }
        let (lower, upper) = if reach < 0.0 { (inside, upper) } else { (lower, inside) };
        found |= bounds.restrict(i, lower, upper, String::new).is_ok();
    }
    if found && problem.objective.value(&x) <= problem.sense.shown(run.f()) + noise(run) {
        run.confine(bounds);
        leap(run, x, "the nearest point on the edge of the domain");
        return true;
    }
    false
}

/// Two neighbouring numbers, with the function defined at the first only.
fn last_defined(mut inside: f64, mut outside: f64, defined: impl Fn(f64) -> bool) -> (f64, f64) {
    loop {
        // Zero is the commonest edge, and halving would take a thousand steps to reach it.
        let middle = match (inside, outside) {
            _ if inside.min(outside) < 0.0 && inside.max(outside) > 0.0 => 0.0,
            _ => f64::from_bits(inside.abs().to_bits().midpoint(outside.abs().to_bits())).copysign(inside + outside),
        };
        if middle == inside || middle == outside {
            return (inside, outside);
        }
        *if defined(middle) { &mut inside } else { &mut outside } = middle;
    }
}

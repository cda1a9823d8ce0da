//! Profile intervals (Bates and Watts, 1988): how far each parameter can move, with the others refitted, before the
//! objective has risen by what 95% confidence allows.

use itertools::Itertools;
use nalgebra::DMatrix;

use super::{Estimate, Parameter, descent_method};
use crate::diagnostic::interrupt;
use crate::expr::Expr;
use crate::optimize::minimize::{Tally, minimize_counting};
use crate::optimize::vector::{axis, is_finite, minus, plus, times};
use crate::optimize::{Problem, Run, Status};

/// With more rows than this, the shape of the objective is taken from a sample of [`SAMPLED_ROWS`].
pub(super) const MOST_ROWS: usize = 5000;
pub(super) const SAMPLED_ROWS: usize = 500;

/// Rough operations after which the intervals that are left stay unknown.
const BUDGET: u64 = 1_000_000_000;
/// How near to its level a profile is followed, as a share of its height, and where that would be long work.
const FINE: f64 = 1e-5;
const ROUGH: f64 = 1e-2;
const MOST_POINTS: usize = 100;
const MOST_STEPS: usize = 200;
/// A profile that is still below its level at so many times the estimate and its error has no end.
const FAR: f64 = 1e6;

pub(super) const UNKNOWN: [f64; 2] = [f64::NAN; 2];

/// The interval of each parameter. `rise` is what the run's objective may gain at either end of one. A `sample` is an
/// objective on few rows that is least at the same point.
pub(super) fn intervals(
    run: &Run,
    estimate: &Estimate,
    rise: impl Fn(usize) -> f64,
    sample: Option<Problem>,
) -> Vec<[f64; 2]> {
    let (centre, covariance) = (&estimate.values[..], estimate.covariance());
    let shape = sample.and_then(|sample| Some((sample.objective.hessian(centre)?.into_dense().cholesky()?, sample)));
    let (inverse, problem) = match &shape {
        Some((factor, sample)) => (Some(factor.inverse()), sample),
        None => (None, run.problem()),
    };
    let (least, gradient) = problem.value_and_gradient(centre);
    let noise = problem.noise(centre, least, &gradient);
    // An interval takes some twenty steps.
    let step = || descent_method(problem).begin(problem, centre).map_or(0, |method| method.cost());
    let tolerance = if inverse.is_some() || 20 * step() * centre.len() as u64 > BUDGET / 2 { ROUGH } else { FINE };
    let is_on_a_kink = estimate.likelihood.as_ref().is_some_and(|likelihood| likelihood.by_scores);
    let thresholds = (0..centre.len()).map(|j| is_threshold(estimate, j)).collect_vec();
    let mut profile = Profile { problem, centre, least, tolerance, is_on_a_kink, thresholds: &thresholds, spent: 0 };
    let mut interval = |j: usize, first_order: Parameter| {
        let half_width = first_order.interval[1] - first_order.value;
        let (rise, trace) = match &inverse {
            // A threshold has no slope, yet the objective jumps where it passes a row.
            _ if first_order.error == f64::INFINITY && inverse.is_none() && thresholds[j] => {
                (rise(j), axis(centre.len(), j, ROUGH * if centre[j] == 0.0 { 1.0 } else { centre[j].abs() }))
            }
            // A parameter that enters as its square has no first order at 0, yet the objective may curve.
            _ if first_order.error == f64::INFINITY => {
                let hessian = (run.status() == Status::Minimum).then(|| problem.objective.hessian(centre)).flatten();
                let Some(hessian) = hessian.filter(|_| inverse.is_none()) else { return first_order.interval };
                (rise(j), axis(centre.len(), j, (2.0 * rise(j) / hessian.into_dense()[(j, j)]).sqrt()))
            }
            // On an edge, the objective rises in proportion to the distance.
            _ if half_width.is_nan() && problem.bounds.touches(j, centre[j]) => {
                let slope = run.problem().value_and_gradient(centre).1[j];
                let step = Some(rise(j) / slope.abs()).filter(|step| step.is_normal()).unwrap_or(1e-3);
                (rise(j), axis(centre.len(), j, step))
            }
            Some(inverse) => (half_width.powi(2) / (2.0 * inverse[(j, j)]), trace(inverse, j, half_width)),
            None => (rise(j), trace(&covariance, j, half_width)),
        };
        match trace[j].is_normal() && rise > 1e3 * noise {
            true => [-1.0, 1.0].map(|side| profile.end(j, &times(side, &trace), rise).unwrap_or(f64::NAN)),
            // Rounding error would decide, in an interval so narrow that the first order is exact.
            false => first_order.interval,
        }
    };
    // Should the budget run out, the parameters that all groups share matter most.
    let groups = &estimate.regression.groups;
    let is_member = |(j, _): &(usize, Parameter)| groups.family_of(estimate.regression.parameters[*j]).is_some();
    let mut intervals = vec![UNKNOWN; centre.len()];
    estimate.parameters().enumerate().sorted_by_key(is_member).for_each(|(j, own)| intervals[j] = interval(j, own));
    intervals
}

fn is_threshold(Estimate { regression, .. }: &Estimate, j: usize) -> bool {
    let is_break = |part: &Expr| part.called().is_some_and(|function| !function.is_smooth() || function.is_relation());
    regression.model.has_part(|part| is_break(part) && part.depends_on(regression.parameters[j]))
}

/// How every parameter moves, to first order, when parameter `j` moves by `step`.
fn trace(covariance: &DMatrix<f64>, j: usize, step: f64) -> Vec<f64> {
    let slopes = covariance.column(j) / covariance[(j, j)];
    let moves = slopes.iter().map(|slope| if slope.is_finite() { slope * step } else { 0.0 });
    moves.enumerate().map(|(i, moved)| if i == j { step } else { moved }).collect()
}

struct Profile<'a> {
    problem: &'a Problem,
    centre: &'a [f64],
    least: f64,
    /// How near to 1 the last [`Point::height`] must be, before one more secant step.
    tolerance: f64,
    is_on_a_kink: bool,
    /// For each parameter, whether its profile may be level and then jump.
    thresholds: &'a [bool],
    spent: u64,
}

#[derive(Clone)]
struct Point {
    /// From the estimate, in first-order half-widths.
    distance: f64,
    /// The root of the share of the rise that it has used, which is nearly linear in the distance. NaN if undefined.
    height: f64,
    x: Vec<f64>,
}

impl Profile<'_> {
    /// Follows the profile outward until it passes the level, and then closes in by secants.
    fn end(&mut self, j: usize, trace: &[f64], rise: f64) -> Option<f64> {
        let (centre, step, (lower, upper)) = (self.centre[j], trace[j], self.problem.bounds.of(j));
        let value = |distance: f64| (centre + distance * step).clamp(lower, upper);
        let bound = if step < 0.0 { lower } else { upper };
        let (room, zero) = ((bound - centre) / step, -centre / step);
        let mut inner = Point { distance: 0.0, height: 0.0, x: self.centre.to_vec() };
        let (mut outer, mut last, mut slope) = (None::<Point>, inner.clone(), trace.to_vec());
        let (mut next, mut is_level) = (1.0_f64, false);
        for _ in 0..MOST_POINTS {
            let from = inner.distance;
            next = match &outer {
                None if from >= room => return Some(bound),
                None if from > FAR * zero.abs().max(1.0) => return Some(bound),
                // Poles and mirror images lie around zero, so it is passed in short steps.
                None => {
                    let stride = if zero > from { 0.75 * (zero - from) } else { 3.0 * (from - zero) };
                    let stride = if zero > 0.0 { stride.max(0.02 * zero.clamp(0.01, 1.0)) } else { f64::INFINITY };
                    let wanted = if next > from { next } else { f64::INFINITY };
                    wanted.min(from + stride).min((4.0 * from).max(1.0)).min(room)
                }
                // The objective jumps, or its domain ends. Far along a level profile, it is the refit that fails.
                Some(outer) if outer.distance - from < 1e-9 * outer.distance => {
                    return Some(if is_level && outer.height.is_finite() { bound } else { value(from) });
                }
                Some(outer) if next > from && next < outer.distance => next,
                Some(outer) => from.midpoint(outer.distance),
            };
            let starts = [plus(&inner.x, next - from, &slope), inner.x.clone()];
            let (x, f) = self.refit(j, value(next), starts, rise)?;
            if is_level && self.problem.noise(&x, f, &[]) > ROUGH * rise {
                return Some(bound);
            }
            let share = (f - self.least) / rise;
            let point = Point { distance: next, height: if share < 0.0 { 0.0 } else { share.sqrt() }, x };
            next += (1.0 - point.height) * (next - last.distance) / (point.height - last.height);
            if (point.height - 1.0).abs() <= self.tolerance {
                let is_near = (next - point.distance).abs() <= 10.0 * self.tolerance * point.distance;
                return Some(value(if is_near { next } else { point.distance }));
            }
            if point.height < 1.0 {
                is_level |=
                    !self.thresholds[j] && point.distance >= 2.0 * from.max(1.0) && point.height - inner.height < ROUGH;
                slope = times((point.distance - from).recip(), &minus(&point.x, &inner.x));
                inner = point.clone();
            } else {
                outer = Some(point.clone());
            }
            // A refit from far away may have ended in another valley, so a steep bracket is tried again from close by.
            outer.take_if(|outer| {
                let is_steep =
                    outer.distance - inner.distance < 0.01 * outer.distance && outer.height > inner.height + 0.2;
                let starts = [plus(&inner.x, outer.distance - inner.distance, &slope), inner.x.clone()];
                is_steep
                    && self.refit(j, value(outer.distance), starts, rise).is_some_and(|(_, f)| f < self.least + rise)
            });
            last = if point.height.is_finite() { point } else { inner.clone() };
        }
        None
    }

    /// The best point with parameter `j` at `value`, from the better start, and the objective there.
    fn refit(&mut self, j: usize, value: f64, starts: [Vec<f64>; 2], rise: f64) -> Option<(Vec<f64>, f64)> {
        interrupt::check().ok()?;
        let mut held = Problem { form: None, ..self.problem.clone() };
        held.bounds.restrict(j, value, value, String::new).ok()?;
        let starts = starts.into_iter().map(|mut start| {
            held.bounds.project(&mut start);
            (held.objective.value(&start), start)
        });
        let usable = starts.filter(|(f, start)| f.is_finite() && is_finite(start)).collect_vec();
        let Some((mut f, start)) = usable.into_iter().min_by(|a, b| a.0.total_cmp(&b.0)) else {
            return Some((self.centre.to_vec(), f64::NAN));
        };
        // Where the straight line of the first order ends at the level, refitting would gain only the square of little.
        if self.tolerance == ROUGH && self.problem.form().is_none() && ((f - self.least) / rise - 1.0).abs() <= ROUGH {
            return Some((start, f));
        }
        // Constraints and kinks take all that `minimize` can do.
        (self.spent < BUDGET).then_some(())?;
        let is_constrained = self.problem.form().is_some();
        if is_constrained || self.is_on_a_kink {
            let held = if is_constrained { held.by_multipliers().ok()? } else { held };
            let tally = Tally::new(is_constrained.then_some(MOST_STEPS as u64));
            let run = minimize_counting(&held, &start, None, &tally).ok()?;
            self.spent += BUDGET / 1000 + run.t() * run.method().cost();
            let is_feasible = !is_constrained || run.status().is_stationary();
            return Some((run.point().to_vec(), if is_feasible { run.f() } else { f64::NAN }));
        }
        let Ok(mut method) = descent_method(&held).begin(&held, &start) else { return Some((start, f)) };
        let mut gain = f64::INFINITY;
        for _ in 0..MOST_STEPS {
            interrupt::check().ok()?;
            let has_moved = method.advance(1).taken == 1;
            let now = method.value_and_gradient().map_or(f, |(now, _)| now);
            self.spent += method.cost();
            // Gains that grow are those of a trust region that is still widening.
            let before = std::mem::replace(&mut gain, f - now);
            f = now;
            if !has_moved || gain <= self.tolerance.powi(2) * rise && gain < before {
                break;
            }
        }
        Some((method.point().to_vec(), f))
    }
}

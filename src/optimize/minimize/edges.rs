//! Getting exactly onto what methods only approach: a bound, the edge of the domain, or zero.

use super::attempt::Attempt;
use crate::interval::Interval;
use crate::optimize::Status;
use crate::optimize::curvature::SMALL;
use crate::optimize::vector::{axis, plus, zip};
use crate::optimize::verdict::{Ending, Standard, examine};

/// The most coordinates that are searched, one at a time, for an edge of the domain.
const MOST_SEARCHED: usize = 200;
/// How near an edge must be, as a share of each coordinate's coarse size.
const REACH: f64 = 1e-6;
/// Past this many operations in a gradient, a second examination is a noticeable share of the work.
const MAX_COST_TO_REEXAMINE: u64 = 100_000;

impl Attempt<'_> {
    /// Moves coordinates that have all but reached zero or a bound onto it, if the point is as good there.
    /// A flat bottom may then turn out to be a shelf.
    pub fn snap(&mut self) {
        let problem = self.run.problem();
        let is_degenerate = self.run.status() == Status::Degenerate;
        let is_large = problem.dimension() > SMALL || problem.objective.cost() > MAX_COST_TO_REEXAMINE;
        if is_large && !is_degenerate && !problem.objective.has_kinks() {
            return;
        }
        let (scales, share) = (self.run.scales(), if is_degenerate { 1e-5 } else { 1e-13 });
        let snap = |(i, &x): (usize, &f64)| {
            let (lower, upper) = problem.bounds.of(i);
            let is_near = |to: &f64| (x - to).abs() <= share * scales.coarse[i] && (lower..=upper).contains(to);
            [lower, upper, 0.0].into_iter().find(is_near).unwrap_or(x)
        };
        let snapped: Vec<f64> = self.run.point().iter().enumerate().map(snap).collect();
        if snapped != self.run.point()
            && self.is_no_worse(problem.objective.value(&snapped))
            && let Some(verdict) = examine(problem, &snapped, &scales, Standard::Final)
            && (verdict.status.is_success(problem.sense) || is_degenerate && verdict.status == Status::Saddle)
        {
            self.leap(snapped, "the point with what is left of rounding error removed");
            self.run.conclude(verdict);
        }
    }

    /// Turns each edge of the domain that the point is pressed against, along an axis, into a bound.
    /// Tells whether it found one.
    pub fn confine_to_domain(&mut self) -> bool {
        let (problem, lengths) = (self.run.problem(), self.run.scales().coarse);
        let (mut x, mut bounds) = (self.run.point().to_vec(), problem.bounds.clone());
        let reaches =
            zip(&problem.value_and_gradient(&x).1, &lengths, |slope, length| -REACH * length * slope.signum());
        let mut found = false;
        for (i, reach) in reaches.into_iter().enumerate().take(MOST_SEARCHED) {
            let (lower, upper) = bounds.of(i);
            let is_defined = |x: &[f64], value: f64| {
                let mut point = x.to_vec();
                point[i] = value;
                !problem.objective.value(&point).is_nan()
            };
            let beyond = (x[i] + reach).clamp(lower, upper);
            if reach.is_nan() || is_defined(&x, beyond) {
                continue;
            }
            let (inside, outside) = last_defined(x[i], beyond, |value| is_defined(&x, value));
            x[i] = inside;
            // An edge that moves with the other coordinates is no bound.
            if [1e-3, -1e-3].into_iter().any(|share| is_defined(&plus(&x, share, &lengths), outside)) {
                return false;
            }
            let (lower, upper) = if reach < 0.0 { (inside, upper) } else { (lower, inside) };
            found |= bounds.restrict(i, lower, upper, String::new).is_ok();
        }
        found &= self.is_no_worse(problem.objective.value(&x));
        if found {
            self.run.confine(bounds);
            self.leap(x, "the nearest point on the edge of the domain");
        }
        found
    }

    /// Judges the run, without the bounds that stood for edges if one is an edge no more, or is not in the domain.
    pub fn judge(&mut self, ending: Ending) {
        let (problem, x) = (self.run.problem(), self.run.point());
        let is_false = |i: usize| {
            let outward = if x[i] == problem.bounds.of(i).0 { -REACH } else { REACH };
            let beyond = || self.posed.bounds.along(x, outward, &axis(x.len(), i, self.run.scales().coarse[i]));
            let is_edge = problem.bounds.touches(i, x[i]) && !self.posed.bounds.touches(i, x[i]);
            let across = |j: usize| if j == i { Interval::point(x[j]).widened() } else { Interval::point(x[j]) };
            let is_open = || self.posed.has_a_gap_in(&(0..x.len()).map(across).collect::<Vec<_>>());
            is_edge && (!problem.objective.value(&beyond()).is_nan() || is_open())
        };
        let is_released = (0..x.len().min(MOST_SEARCHED)).any(is_false);
        if is_released {
            self.run.confine(self.posed.bounds.clone());
        }
        self.run.judge(if is_released && matches!(ending, Ending::Verdict(_)) { Ending::Limit } else { ending });
    }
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

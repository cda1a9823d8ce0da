//! Finding the points in a box where the gradient vanishes, be they minima or not.

use itertools::Itertools;

use super::curvature::{Curvature, SINGULAR};
use super::minimize::starts::spread;
use super::vector::{add, dot, minus, norm, plus, times, zip};
use super::verdict::{Scales, Standard, examine};
use super::{Problem, Status};
use crate::diagnostic::{Result, interrupt};

const MOST_STARTS: usize = 20_000;
const MOST_STEPS: usize = 150;
const MOST_HALVINGS: i32 = 10;
/// The search stops once it has found this many.
pub const MOST_POINTS: usize = 2000;
/// Degenerate points of one value mostly lie on a curve, so only this many are kept.
pub const MOST_ALIKE: usize = 6;

/// Where a variable is searched if no range is given.
const DEFAULT_RANGE: (f64, f64) = (-10.0, 10.0);

/// The limits, with an end in place of each that is missing.
pub fn ranges(limits: &[(f64, f64)]) -> Vec<(f64, f64)> {
    let width = DEFAULT_RANGE.1 - DEFAULT_RANGE.0;
    let closed = |&(lower, upper): &(f64, f64)| match (lower.is_finite(), upper.is_finite()) {
        (true, true) => (lower, upper),
        (true, false) => (lower, lower + width),
        (false, true) => (upper - width, upper),
        (false, false) => DEFAULT_RANGE,
    };
    limits.iter().map(closed).collect()
}

/// The distinct stationary points that Newton's method reaches from starts spread over the box, in order of position.
pub fn search(problem: &Problem, ranges: &[(f64, f64)]) -> Result<Vec<(Vec<f64>, Status)>> {
    let widths: Vec<f64> = ranges.iter().map(|(lower, upper)| upper - lower).collect();
    let mut found: Vec<(Vec<f64>, Status)> = Vec::new();
    let mut latest_find = 0;
    // Every point that was reached, with those that are too much alike to list.
    let mut reached: Vec<Vec<f64>> = Vec::new();
    let mut random = fastrand::Rng::with_seed(0);
    // Each start is used twice: as it is, and moved to where points hide from such starts.
    for (count, start) in spread(ranges, MOST_STARTS).flat_map(|start| [start.clone(), start]).enumerate() {
        interrupt::check()?;
        // Go on for several times as long as new points kept turning up.
        if count > 200 * ranges.len().min(4) + 4 * latest_find || found.len() >= MOST_POINTS {
            break;
        }
        let start = if count % 2 == 0 { start } else { drawn_in(&start, &reached, &mut random) };
        let Some(x) = root_of_gradient(problem, start, ranges) else { continue };
        let x = with_zeros(problem, x, &widths);
        let is_known =
            |(known, _): &(Vec<f64>, _)| minus(known, &x).iter().zip(&widths).all(|(gap, w)| gap.abs() < 1e-6 * w);
        if !is_within(&x, ranges, 1e-12) || found.iter().any(is_known) {
            continue;
        }
        let scales = Scales::new(&x, [&plus(&x, 1e-3, &widths)[..]]);
        let Some(verdict) = examine(problem, &x, &scales, Standard::Loose) else { continue };
        reached.push(x.clone());
        let is_redundant = verdict.status == Status::Degenerate && count_alike(problem, &x, &found) >= MOST_ALIKE;
        if verdict.status.is_stationary() && !is_redundant {
            found.push((x, verdict.status));
            latest_find = count;
        }
    }
    let position = |x: &[f64]| x.iter().zip(&widths).map(|(x, width)| (1e6 * x / width).round() as i64).collect_vec();
    found.sort_by_key(|(x, _)| position(x));
    Ok(found)
}

/// Newton's method finds only half the digits of a double root, so what is left of a zero goes if that is no steeper.
fn with_zeros(problem: &Problem, x: Vec<f64>, widths: &[f64]) -> Vec<f64> {
    let zeroed = |share: f64| zip(&x, widths, |x, width| if x.abs() < share * width { 0.0 } else { x });
    let steepness = |x: &[f64]| norm(&problem.value_and_gradient(x).1);
    Some(zeroed(1e-4)).filter(|bold| *bold != x && steepness(bold) <= steepness(&x)).unwrap_or_else(|| zeroed(1e-14))
}

/// A start near the origin or between two of the points reached. A point that others enclose has a small basin, since
/// they catch every start from outside.
fn drawn_in(start: &[f64], reached: &[Vec<f64>], random: &mut fastrand::Rng) -> Vec<f64> {
    match [random.choice(reached), random.choice(reached)] {
        [Some(a), Some(b)] if a != b && random.u8(..4) > 0 => plus(a, 0.4 + 0.2 * random.f64(), &minus(b, a)),
        _ => times(1e-3_f64.powf(random.f64()), start),
    }
}

/// How many of the points found are degenerate and have the same value as `x`.
fn count_alike(problem: &Problem, x: &[f64], found: &[(Vec<f64>, Status)]) -> usize {
    let f = problem.objective.value(x);
    let degenerate = found.iter().filter(|(_, status)| *status == Status::Degenerate);
    degenerate.filter(|(known, _)| (problem.objective.value(known) - f).abs() <= 1e-10 * f.abs() + 1e-20).count()
}

/// Whether `x` is in the box, when that is widened by this share on each side.
fn is_within(x: &[f64], ranges: &[(f64, f64)], slack: f64) -> bool {
    let inside = |(x, &(lower, upper)): (&f64, &(f64, f64))| {
        let slack = slack * (upper - lower);
        (lower - slack..=upper + slack).contains(x)
    };
    x.iter().zip(ranges).all(inside)
}

/// Newton's method, with steps halved until the gradient shrinks. `None` if it leaves the neighbourhood of the box.
fn root_of_gradient(problem: &Problem, mut x: Vec<f64>, ranges: &[(f64, f64)]) -> Option<Vec<f64>> {
    let mut g = problem.value_and_gradient(&x).1;
    for _ in 0..MOST_STEPS {
        let curvature = Curvature::at(&problem.objective, &x, &g);
        let mut step = vec![0.0; x.len()];
        for mode in curvature.modes()?.iter().filter(|mode| mode.curvature.abs() > SINGULAR) {
            add(&mut step, -dot(&mode.direction, &g) / mode.curvature, &mode.direction);
        }
        let trials =
            (0..MOST_HALVINGS).map(|halvings| plus(&x, 0.5_f64.powi(halvings), &step)).take_while(|trial| *trial != x);
        let mut trials = trials.map(|trial| (problem.value_and_gradient(&trial).1, trial));
        let Some(next) = trials.find(|(slope, _)| curvature.steepness(slope) < curvature.steepness(&g)) else { break };
        (g, x) = next;
        if !is_within(&x, ranges, 0.5) {
            return None;
        }
    }
    Some(x)
}

//! Where to look at a function when no range is given.

use itertools::Itertools;

use super::affordable;
use super::stationary::local_minima;
use crate::optimize::Problem;
use crate::output::figure::{Range, Scale, extent};

/// For each variable, a range that holds the origin and the minima found from near it.
pub(super) fn natural_ranges(problem: &Problem) -> Vec<Range> {
    const STARTS: [[f64; 2]; 5] = [[0.3, 0.2], [2.1, 1.9], [-1.9, -2.2], [-2.3, 2.4], [2.6, -1.8]];
    let dimension = problem.dimension();
    let minima = local_minima(problem, STARTS.map(|start| start[..dimension].to_vec()));
    let coordinates = |i: usize| minima.iter().map(move |minimum| minimum.point[i]);
    let centre_and_reach = |i: usize| {
        let [low, high] = extent(coordinates(i).chain([0.0])).unwrap_or_default();
        let nearest = coordinates(i).map(f64::abs).reduce(f64::min).unwrap_or(0.0);
        (low.midpoint(high), (0.75 * (high - low)).max(2.0 * nearest.min(1.0)))
    };
    let spans = (0..dimension).map(centre_and_reach).collect_vec();
    let widest = spans.iter().map(|&(_, half)| half).fold(0.0, f64::max);
    // A minimum at the origin is found only to rounding, and says nothing about scale.
    let widest = if widest > 1e-6 { widest } else { 3.0 };
    let range = |&(centre, half): &(f64, f64)| {
        let half = if half > 0.05 * widest || half < 1e-6 { widest } else { half };
        [centre - half, centre + half]
    };
    within_domain(problem, spans.iter().map(range).collect())
}

/// The part of the ranges in which the function has values.
fn within_domain(problem: &Problem, ranges: Vec<Range>) -> Vec<Range> {
    let side = affordable(20 * problem.objective.cost(), 25, 1681).isqrt() as usize;
    let points = ranges.iter().map(|&range| Scale::Linear.spread(range, side)).multi_cartesian_product();
    let inside = points.filter(|point| problem.objective.value(point).is_finite()).collect_vec();
    let trim = |(i, &[low, high]): (usize, &Range)| {
        let cell = (high - low) / (side - 1) as f64;
        extent(inside.iter().map(|point| point[i]))
            .map_or([low, high], |[a, b]| [low.max(a - cell), high.min(b + cell)])
    };
    ranges.iter().enumerate().map(trim).collect()
}

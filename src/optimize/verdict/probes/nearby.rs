//! A search for lower points in ever smaller boxes. Where the Hessian is flat in several directions, they may lie in a
//! cone too thin for any ray to hit, as those of `x^4 + y^5` do.

use super::ray::Prober;
use crate::optimize::methods::{Choice, newton_damped};
use crate::optimize::vector::{scattered, zip};
use crate::optimize::verdict::spot::Spot;

/// The half widths of the boxes, as shares of a long move.
const RADII: [f64; 4] = [1e-1, 1e-2, 1e-3, 1e-4];
const MOST_STARTS: usize = 4;
const STEPS: u64 = 30;
/// In a box a tenth as wide, a fall of up to the eighth order is at most this many times shallower.
const SHALLOWER: f64 = 1e8;

/// A lower point, if there are some in each box until they are lost in rounding error.
pub fn way_down(prober: &Prober) -> Option<Vec<f64>> {
    let (lower, mut depth) = lowest_within(prober, RADII[0])?;
    for radius in &RADII[1..] {
        match lowest_within(prober, *radius) {
            Some((_, shallower)) => depth = shallower,
            None => return (depth <= SHALLOWER * prober.margin).then_some(lower),
        }
    }
    Some(lower)
}

/// With its depth below the spot.
fn lowest_within(prober: &Prober, radius: f64) -> Option<(Vec<f64>, f64)> {
    let Spot { problem, x, f, yardstick, .. } = prober.spot;
    let mut boxed = problem.clone();
    for (i, size) in yardstick.coarse.iter().enumerate() {
        boxed.bounds.restrict(i, x[i] - radius * size, x[i] + radius * size, String::new).ok()?;
    }
    let directions = (0..prober.affordable_rays().min(MOST_STARTS)).map(|seed| scattered(x.len(), seed as u64));
    let offsets = directions.map(|direction| zip(&direction, &yardstick.coarse, |v, size| v * size));
    let mut starts = offsets.flat_map(|offset| [radius, -radius].map(|length| boxed.bounds.along(x, length / 2.0, &offset)));
    starts.find_map(|start| {
        let mut newton = Choice::new(&newton_damped::RECIPE).begin(&boxed, &start).ok()?;
        newton.advance(STEPS);
        let (end, depth) = (newton.point(), f - newton.slope()?.0);
        (depth > prober.margin && depth > prober.margin + 4.0 * problem.noise(end, f - depth, &[])).then(|| (end.to_vec(), depth))
    })
}

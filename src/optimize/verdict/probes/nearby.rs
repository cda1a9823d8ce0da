//! A search for lower points on ever smaller boxes. Where the Hessian is flat in several directions, they may lie in a
//! cone too thin for any ray to hit, as those of `x^4 + y^5` do.

use itertools::Itertools;

use super::ray::Prober;
use crate::optimize::methods::{Choice, lbfgs, newton_damped};
use crate::optimize::vector::{axis, largest, scattered, times, zip};
use crate::optimize::verdict::candidate::Candidate;

/// The half widths of the first box, as shares of a long move. The next is tried if f is level on one.
const RADII: [f64; 3] = [0.1, 1.0, 10.0];
/// That of the last box. In a smaller one the Hessian is too ill-conditioned for Newton's method.
const LEAST_RADIUS: f64 = 1e-5;
/// The most coordinates whose two faces are searched.
const MOST_FACES: usize = 6;
const STEPS: u64 = 60;
/// In a box half as wide, a fall of up to the tenth order is at most this many times shallower.
const SHALLOWER: f64 = 1024.0;

/// A lower point, if there are some on each box until they are lost in rounding error.
pub fn way_down(prober: &Prober) -> Option<Vec<f64>> {
    let mut boxes = RADII.into_iter().map_while(|radius| {
        let widths = half_widths(prober, radius);
        Some((radius, lowest_on_box(prober, &widths)?, widths))
    });
    let (mut radius, (lower, mut depth), mut widths) = boxes.find(|(_, (_, depth), _)| depth.abs() > 1.0)?;
    while depth > 1.0 && radius > LEAST_RADIUS {
        (radius, widths) = (radius / 2.0, times(0.5, &widths));
        match lowest_on_box(prober, &widths)?.1 {
            ..-1.0 => return None,
            ..=1.0 => return (depth <= SHALLOWER).then_some(lower),
            shallower => depth = shallower,
        }
    }
    (depth > 1.0).then_some(lower)
}

/// A box of about this `radius`, stretched until f changes as much along each axis, so that units do not matter.
fn half_widths(prober: &Prober, radius: f64) -> Vec<f64> {
    let (candidate, n) = (prober.candidate, prober.candidate.x.len());
    let mut widths: Vec<f64> = candidate.scales.coarse.iter().map(|size| radius * size).collect();
    let change =
        |i: usize, width: f64| largest(&[width, -width].map(|length| candidate.rise(length, &axis(n, i, 1.0))));
    let felt = (0..n).filter(|_| n <= prober.affordable_rays()).map(|i| (i, change(i, widths[i]).max(prober.margin)));
    let felt: Vec<(usize, f64)> = felt.filter(|(_, change)| change.is_normal()).collect();
    let target = (felt.iter().map(|(_, change)| change.ln()).sum::<f64>() / felt.len() as f64).exp();
    for (i, _) in felt.into_iter().filter(|_| target > prober.margin) {
        // The doublings or halvings that reach the target, found one bit at a time.
        for doublings in [16, 8, 4, 2, 1] {
            widths[i] *= 2.0_f64.powi(if change(i, widths[i]) < target { doublings } else { -doublings });
        }
    }
    widths
}

/// With its depth below the candidate, as a multiple of what rounding could explain. Within the box, Newton's method
/// would only be drawn back to the stationary point.
fn lowest_on_box(prober: &Prober, half_widths: &[f64]) -> Option<(Vec<f64>, f64)> {
    let Candidate { problem, x, f, .. } = prober.candidate;
    let mut boxed = problem.clone();
    for (i, width) in half_widths.iter().enumerate() {
        boxed.bounds.restrict(i, x[i] - width, x[i] + width, String::new).ok()?;
    }
    // The coordinates whose curvature is slightest over their own length are the likeliest to lead down.
    let stiffness = zip(&prober.curvature?.diagonal(), half_widths, |entry, width| entry * width * width);
    let count = prober.affordable_rays().min(MOST_FACES);
    let softest = (0..x.len()).k_smallest_by(count, |&i, &j| stiffness[i].total_cmp(&stiffness[j]));
    let faces = softest.cartesian_product([1.0, -1.0]).filter_map(|(i, sign)| {
        let (mut face, (lower, upper)) = (boxed.clone(), boxed.bounds.of(i));
        let side = Some(if sign > 0.0 { upper } else { lower }).filter(|&side| side != x[i])?;
        face.bounds.restrict(i, side, side, String::new).ok()?;
        let offset = zip(&scattered(x.len(), i as u64), half_widths, |v, width| v * width);
        let recipe = if problem.has_a_dear_hessian() { &lbfgs::RECIPE } else { &newton_damped::RECIPE };
        let mut method = Choice::new(recipe).begin(&face, &face.bounds.along(x, sign / 2.0, &offset)).ok()?;
        method.advance(STEPS);
        let (end, depth) = (method.point(), f - method.value_and_gradient()?.0);
        let rounding = prober.margin + 4.0 * problem.noise(end, f - depth, &[]);
        Some((end.to_vec(), if depth == 0.0 { 0.0 } else { depth / rounding })).filter(|(_, depth)| !depth.is_nan())
    });
    faces.take_while_inclusive(|&(_, depth)| depth <= 1.0).max_by(|a, b| a.1.total_cmp(&b.1))
}

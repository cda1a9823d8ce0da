//! Judging a point on a kink, where the gradient and the Hessian do not describe the function.
//!
//! Rays find a fall away from a ridge. A fall along a crease escapes every ray, so the function is also minimized
//! from the point with its kinks slightly rounded off.

use super::finding::Finding;
use super::probe::{Change, Prober};
use super::smooth;
use super::yardstick::{Standard, Yardstick, variation};
use crate::optimize::methods::smoothing::{Smoothing, rounded_off};
use crate::optimize::vector::{is_finite, largest, minus, zip};
use crate::optimize::{Method, Problem};

/// A kink within this share of a coordinate's length is taken to be at the point.
const NEAR: f64 = 1e-7;

pub fn is_near(problem: &Problem, x: &[f64], g: &[f64], yardstick: &Yardstick, standard: Standard) -> bool {
    let Some((values, jacobian)) = problem.objective.switches(x) else {
        return standard == Standard::Final;
    };
    let mut lengths = yardstick.coarse.clone();
    problem.bounds.held(x, g).into_iter().for_each(|i| lengths[i] = 0.0);
    let crosses = |(j, value): (usize, &f64)| {
        let slopes = jacobian.row(j);
        let reach: f64 = slopes.iter().zip(&lengths).map(|(slope, length)| (slope * length).abs()).sum();
        // A kink that only held coordinates could cross is left to the bounds.
        value.abs() <= NEAR * reach && (reach > 0.0 || slopes.iter().all(|&slope| slope == 0.0))
    };
    !is_finite(&problem.bounds.free_part(x, g)) || values.iter().enumerate().any(crosses)
}

pub fn examine(
    problem: &Problem,
    x: &[f64],
    (f, g): (f64, Vec<f64>),
    yardstick: &Yardstick,
    standard: Standard,
) -> Option<Finding> {
    // The point may miss the kink by a little, and what that costs is no fall.
    let miss = if standard == Standard::Final { 1e-12 } else { 1e-9 };
    let (rounding, wobble) = (problem.noise(x, f, &[]), variation(problem, x, f, &yardstick.fine, miss));
    if wobble > 4.0 * rounding && wobble > 1e-2 * variation(problem, x, f, &yardstick.coarse, 0.1) {
        return None;
    }
    let margin = 4.0 * (problem.noise(x, f, &g) + wobble);
    let prober = Prober { problem, x, f, margin, lengths: &yardstick.coarse, curvature: None };
    let level = problem.bounds.free_part(x, &g).iter().all(|&slope| slope == 0.0);
    let beaten = |lower| {
        if level {
            Some(Finding::Shelf(lower))
        } else {
            (standard == Standard::Final).then_some(Finding::Crease(lower))
        }
    };

    let changes = prober.all_around();
    if let Some((lower, _)) = prober.lowest(&changes) {
        let falls = changes.iter().all(|change| matches!(change, Change::Down { .. }));
        return if falls { Some(Finding::Peak(lower)) } else { beaten(lower) };
    }
    let mut strict = !changes.iter().any(|change| matches!(change, Change::Level | Change::Lost));
    // In one variable the two rays are all there is. In more, a fall along the edge of the domain would escape notice.
    if x.len() > 1 {
        let mut smoothing =
            Smoothing::new(problem, x, &yardstick.coarse, 1e-6).filter(|_| !changes.contains(&Change::Edge))?;
        while smoothing.refine() {}
        let (rounded, rest) = (rounded_off(problem, smoothing.width())?, smoothing.point().to_vec());
        let finding = smooth::examine(&rounded, &rest, rounded.slope(&rest), yardstick, Standard::Final);
        smoothing.advance(u64::MAX);
        let ends =
            [smoothing.point(), &rest].into_iter().chain(finding.iter().filter_map(Finding::lower).map(Vec::as_slice));
        if let Some(lower) = ends.into_iter().find(|end| problem.objective.value(end) < f - margin) {
            return beaten(lower.to_vec());
        }
        let drift = largest(&zip(&minus(&rest, x), &yardstick.coarse, |moved, length| moved / length));
        strict &= drift < 1e-2 && !matches!(finding, Some(Finding::Valley));
    }
    Some(if strict { Finding::KinkedMinimum } else { Finding::Valley })
}

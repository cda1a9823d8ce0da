//! Judging a point on a kink, where the gradient and the Hessian do not describe the function.
//!
//! Rays find a fall away from a ridge. A fall along a crease escapes every ray, so the function is also minimized
//! from the point with its kinks slightly rounded off.

use super::finding::Finding;
use super::probe::{Change, Prober};
use super::yardstick::{Standard, Yardstick, is_slight, variation};
use super::{jump, smooth};
use crate::optimize::methods::smoothing::{Smoothing, rounded_off};
use crate::optimize::methods::{Choice, Setting, nelder_mead};
use crate::optimize::vector::{largest, minus, scattered, zip};
use crate::optimize::{Method, Problem};

/// Whether the gradient jumps at `x`: across a short gap it changes nearly as much as across one 100 times as wide.
/// A kink that only the coordinates held at a bound could cross is left to the bounds.
pub fn is_near(problem: &Problem, x: &[f64], g: &[f64], yardstick: &Yardstick) -> bool {
    let mut direction = zip(&scattered(x.len(), 0), &yardstick.fine, |v, size| v * size.max(1e-100));
    let held = problem.bounds.held(x, g);
    held.iter().for_each(|&i| direction[i] = 0.0);
    let [narrow, wide] = [1e-8, 1e-6].map(|gap| {
        let [ahead, behind] = [gap, -gap].map(|length| problem.slope(&problem.bounds.along(x, length, &direction)).1);
        minus(&ahead, &behind)
    });
    let jumps = |i: usize| !narrow[i].is_finite() || narrow[i].abs() > 0.3 * wide[i].abs() + 1e-12 * g[i].abs();
    (0..x.len()).any(|i| jumps(i) && held.binary_search(&i).is_err())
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
    let wobble = variation(problem, x, f, &yardstick.fine, miss);
    if !is_slight(wobble, 1e-2, problem, x, f, yardstick) {
        return None;
    }
    let margin = Some(4.0 * (problem.noise(x, f, &g) + wobble)).filter(|margin| margin.is_finite())?;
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
        let (smoothed, simplex) = (by_smoothing(problem, x, yardstick), by_simplex(problem, x));
        if changes.contains(&Change::Edge) || (smoothed.is_none() && simplex.is_none()) {
            return smooth::examine(problem, x, (f, g), yardstick, standard);
        }
        let (ends, isolated) = smoothed.unwrap_or((Vec::new(), true));
        if let Some(lower) = ends.into_iter().chain(simplex).find(|end| problem.objective.value(end) < f - margin) {
            return beaten(lower);
        }
        strict &= isolated;
    }
    let finding = if strict { Finding::KinkedMinimum } else { Finding::Valley };
    Some(jump::unless_unattained(finding, problem, x, f, &vec![0.0; x.len()], yardstick))
}

/// Where minimizing the rounded function leads from `x`, and whether its minimum is isolated and stays near.
fn by_smoothing(problem: &Problem, x: &[f64], yardstick: &Yardstick) -> Option<(Vec<Vec<f64>>, bool)> {
    let mut smoothing = Smoothing::new(problem, x, &yardstick.coarse, 1e-6)?;
    while smoothing.refine() {}
    let (rounded, rest) = (rounded_off(problem, smoothing.width())?, smoothing.point().to_vec());
    let finding = smooth::examine(&rounded, &rest, rounded.slope(&rest), yardstick, Standard::Final);
    let drift = largest(&zip(&minus(&rest, x), &yardstick.coarse, |moved, length| moved / length));
    let isolated = drift < 1e-2 && !matches!(finding, Some(Finding::Valley));
    smoothing.advance(u64::MAX);
    let escape = finding.as_ref().and_then(Finding::lower).cloned();
    Some(([smoothing.point().to_vec(), rest].into_iter().chain(escape).collect(), isolated))
}

/// Where a small simplex leads from `x`. It feels the kinks that cannot be rounded off, such as those of `if`.
fn by_simplex(problem: &Problem, x: &[f64]) -> Option<Vec<f64>> {
    let mut choice = Choice::new(&nelder_mead::RECIPE);
    choice.set("size", Setting::Number(1e-4)).ok()?;
    let affordable = x.len() <= 10 && problem.objective.cost() <= 100_000;
    let mut simplex = affordable.then(|| choice.begin(problem, x))?.ok()?;
    simplex.advance(100 * x.len() as u64);
    Some(simplex.point().to_vec())
}

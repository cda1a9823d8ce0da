//! Judging a point on a kink, where the gradient and the Hessian do not describe the function.
//!
//! Rays find a fall away from a ridge. A fall along a crease escapes every ray, so the function is also minimized
//! from the point with its kinks slightly rounded off.

use super::point::{Standard, Yardstick, examine_smooth};
use super::probe::{Change, Prober};
use super::{Status, Verdict};
use crate::optimize::methods::smoothing::{Smoothing, rounded_off};
use crate::optimize::vector::{is_finite, largest, listed, minus, scattered, zip};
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
    f: f64,
    g: &[f64],
    yardstick: &Yardstick,
    standard: Standard,
) -> Option<Verdict> {
    let value = |x: &[f64]| problem.objective.value(x);
    let nudge = zip(&scattered(x.len(), 0), &yardstick.fine, |v, size| 1e-9 * v * size);
    let wobble = [1.0, -1.0].map(|sign| (value(&problem.bounds.along(x, sign, &nudge)) - f).abs());
    let margin = 4.0 * problem.noise(x, f, g) + 4.0 * largest(&wobble);
    let prober = Prober { problem, x, f, margin, lengths: &yardstick.coarse, curvature: None };
    let lower_word = problem.sense.pick("lower", "higher");
    let beaten = |lower: Vec<f64>, all_down: bool| {
        let evidence = format!("f is {lower_word} at {}", listed(&lower, 4));
        let verdict = if largest(&problem.bounds.free_part(x, g)) == 0.0 && is_finite(g) {
            let status = if all_down { problem.sense.pick(Status::Maximum, Status::Minimum) } else { Status::Saddle };
            Verdict::new(status, format!("The slope is taken as 0 at this kink, but {evidence}. Start there."))
        } else {
            let advice = "Plain `minimize` follows kinks.";
            (standard == Standard::Final)
                .then(|| Verdict::new(Status::Stalled, format!("Stopped on a kink, though {evidence}. {advice}")))?
        };
        Some(verdict.beaten_by(lower))
    };

    let changes = prober.all_around();
    if let Some((lower, _)) = prober.lowest(&changes) {
        return beaten(lower, changes.iter().all(|change| matches!(change, Change::Down { .. })));
    }
    let mut strict = changes.iter().all(|change| matches!(change, Change::Up | Change::Wall));
    if let Some(mut smoothing) = Smoothing::new(problem, x, &yardstick.coarse, 1e-6) {
        while smoothing.refine() {}
        let (smooth, rest) = (rounded_off(problem, smoothing.width())?, smoothing.point().to_vec());
        let rounded = examine_smooth(&smooth, &rest, smooth.slope(&rest), yardstick, Standard::Final);
        smoothing.advance(u64::MAX);
        let escape = rounded.as_ref().and_then(|verdict| verdict.lower.clone());
        if let Some(lower) = [smoothing.point().to_vec()].into_iter().chain(escape).find(|y| value(y) < f - margin) {
            return beaten(lower, false);
        }
        let drift = largest(&zip(&minus(&rest, x), &yardstick.coarse, |moved, length| moved / length));
        strict &= drift < 1e-2
            && rounded.is_none_or(|verdict| verdict.status != Status::Degenerate || !verdict.message.contains("level"));
    } else if x.len() > 1 {
        return None;
    }
    let evidence = format!("probing around it and along its creases found nothing {lower_word}");
    Some(if strict {
        let status = Status::goal(problem.sense);
        Verdict::new(status, format!("A local {status} at a kink: {evidence}. A {lower_word} one may lie elsewhere."))
    } else {
        Verdict::new(
            Status::Degenerate,
            format!("At a kink: {evidence}, but f stays level in some direction, so other points are as good."),
        )
    })
}

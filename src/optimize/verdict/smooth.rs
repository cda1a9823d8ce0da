//! A point away from any kink: the second-derivative test, and probes where that does not tell.

use super::candidate::Candidate;
use super::finding::{Evidence, Finding, Place};
use super::newton::{Model, Nearness, without_held};
use super::probes::flat::Stationary;
use super::probes::{corner, jump, vanishing};
use super::proof::Enclosed;
use super::scales::HALF_PRECISE;
use crate::interval::Interval;
use crate::optimize::curvature::{Curvature, Matrix};
use crate::optimize::vector::times;

/// `prove` is tried first, if the point is stationary.
pub fn examine(candidate: Candidate, prove: impl FnOnce() -> Option<Option<Finding>>) -> Option<Finding> {
    let (finding, zero) = examine_in_place(candidate, prove)?;
    let Some(zero) = zero else { return Some(finding) };
    let outright = |limit: Candidate| {
        examine_in_place(limit, || None).and_then(|(there, further)| further.is_none().then_some(there))
    };
    let bears_out = |zero: &[f64]| vanishing::bears_out(candidate, &finding, zero, outright);
    // Newton's step leaves out the directions that are singular, so more coordinates may be vanishing than it shows.
    (bears_out(&zero) || finding.is_flat() && bears_out(&vanishing::zeroed(candidate, HALF_PRECISE))).then_some(finding)
}

/// The finding, and the point that it stands for if it takes some coordinates to be zero.
fn examine_in_place(
    candidate: Candidate,
    prove: impl FnOnce() -> Option<Option<Finding>>,
) -> Option<(Finding, Option<Vec<f64>>)> {
    let Candidate { problem, x, f, g, .. } = candidate;
    let rounding = problem.noise(x, f, &[]);
    let (curvature, held) = without_held(candidate, Curvature::at(&problem.objective, x, g), rounding);
    let model = Model::new(candidate, &curvature, rounding)?;
    if let Some(proved) = prove() {
        return Some((proved?, None));
    }
    let reach = || x.iter().zip(&model.step).map(|(&x, step)| Interval::around(x, 2.0 * step.abs()).widened());
    let is_smooth = !problem.objective.has_kinks() || problem.is_smooth_in(reach()) != Some(false);
    let is_minimum = is_smooth && (model.is_a_minimum() || model.is_a_simple_zero() == Some(true));
    match (!is_minimum).then(|| Enclosed::at(problem, x)?.hessian_without_noise()).flatten() {
        None => judge(&model, &held, is_minimum),
        Some(hessian) => {
            let (curvature, held) = without_held(candidate, Curvature::new(Matrix::Dense(hessian), x, g), rounding);
            judge(&Model { curvature: &curvature, factor: curvature.factor(0.0), ..model }, &held, false)
        }
    }
}

fn judge(model: &Model, held: &[usize], is_minimum: bool) -> Option<(Finding, Option<Vec<f64>>)> {
    let (candidate, curvature) = (model.candidate, model.curvature);
    let objective = &candidate.problem.objective;
    let is_cornered = (objective.has_roots() || objective.has_kinks()) && candidate.is_on_a_bound();
    let stationary = Stationary::new(model, held);
    let finding = match stationary.inward_fall() {
        Some(lower) => Finding::Crease(lower),
        None if !is_minimum => stationary.classify()?,
        None => Finding::Minimum(Place::Interior, if is_cornered { Evidence::Sampled } else { Evidence::Numerical }),
    };
    let share = match model.nearness {
        Nearness::RoundedSaddle if finding.lower().is_some() => return Some((finding, None)),
        _ if candidate.is_final() && finding.is_flat() && candidate.scales.is_half_precise(&model.step) => HALF_PRECISE,
        Nearness::ShortStep | Nearness::Exhausted => candidate.standard.tolerance(),
        _ => return None,
    };
    let zero = (!model.gains_nothing).then(|| vanishing::limit(candidate, curvature, &model.step, share)).flatten();
    if finding.lower().is_some() {
        return Some((finding, zero));
    }
    // Derivatives show neither a fall between the axes of a corner, nor a jump at the end of the step.
    let fall = is_cornered.then(|| corner::way_down(candidate, model.margin, Some(curvature))).flatten();
    // In a quartic bottom Newton's step goes a third of the way.
    let jump = || jump::unattained(candidate, &times(if finding.is_flat() { 3.0 } else { 1.0 }, &model.step));
    Some((fall.map(Finding::Corner).or_else(jump).unwrap_or(finding), zero))
}

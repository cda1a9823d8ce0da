//! Coordinates that are small beside the way they have come.
//!
//! One that tends to zero has no size of its own, so its scale is a share of the distance travelled. But from far
//! enough off every point looks like zero, so a verdict that rests on that scale is checked at zero itself.

use itertools::Itertools;

use crate::optimize::curvature::Curvature;
use crate::optimize::vector::{minus, plus, zip};
use crate::optimize::verdict::Standard;
use crate::optimize::verdict::candidate::Candidate;
use crate::optimize::verdict::finding::Finding;

/// The way to zero is followed down to this share of it, and in long strides if a gradient takes this many operations.
const NEAREST: f64 = 1e-30;
const MAX_COST_FOR_CLOSE_SAMPLES: u64 = 100_000;
/// The share by which values may stray from a power law.
const SIMILAR: f64 = 1e-7;

/// The end of a move, with zero for each coordinate that it changes by more than a `share` of its size at the
/// candidate. `None` if there is no such coordinate.
pub fn limit(candidate: Candidate, curvature: &Curvature, step: &[f64], share: f64) -> Option<Vec<f64>> {
    let Candidate { problem, x, .. } = candidate;
    if step.iter().zip(x).all(|(step, x)| step.abs() <= share * x.abs()) {
        return None;
    }
    // A coordinate is known no better than those that it is tied to.
    let tied = |v: &[f64]| zip(&curvature.magnitudes_times(v), &curvature.weights, |pull, weight| pull / weight);
    let (sizes, moves) = (tied(x), tied(step));
    let is_unsettled = |i: usize| step[i].abs() > share * sizes[i].max(x[i].abs());
    (0..x.len()).any(is_unsettled).then_some(())?;
    // So what the move leaves of one may be only the error of the move.
    let ends = plus(x, 1.0, step).into_iter().enumerate();
    let mut limit =
        ends.map(|(i, end)| if is_unsettled(i) || end.abs() <= share * moves[i] { 0.0 } else { end }).collect_vec();
    problem.bounds.project(&mut limit);
    Some(limit)
}

/// Whether the `finding` at the candidate holds at `zero` too, as told by `examine`, and all the way there.
pub fn bears_out(
    candidate: Candidate,
    finding: &Finding,
    zero: &[f64],
    examine: impl Fn(Candidate) -> Option<Finding>,
) -> bool {
    let Candidate { problem, x, .. } = candidate;
    if matches!(finding, Finding::Jump { .. }) {
        // The jump must be at zero itself, and not on the way.
        return candidate.rise(1.0 - 1e-15, &minus(zero, x)) <= problem.noise(x, candidate.f, candidate.g);
    }
    let (f, g) = problem.value_and_gradient(zero);
    let limit = Candidate { x: zero, f, g: &g, standard: Standard::Final, ..candidate };
    let is_minimum = matches!(finding, Finding::Minimum(..));
    let is_alike = |there: Finding| match there {
        // A bound makes a strict minimum of a flat bottom, and beside a change of curvature one may pass for flat.
        Finding::Minimum(..) => {
            is_minimum || finding.is_flat() && (limit.is_on_a_bound() || problem.objective.has_kinks())
        }
        _ if there.is_flat() => finding.is_flat(),
        _ => finding.lower().is_some() && there.lower().is_some(),
    };
    // A method that can do no more may have left several powers of like size in a flat bottom.
    let may_be_mixed = candidate.is_final() && !is_minimum;
    (may_be_mixed || is_self_similar(candidate, limit))
        && leads_to(candidate, limit)
        && examine(limit).is_some_and(is_alike)
}

/// Whether f draws ever nearer to its value at `limit` on the way there from the candidate, so that no well lies
/// between.
pub fn leads_to(candidate: Candidate, limit: Candidate) -> bool {
    let (problem, way) = (candidate.problem, minus(candidate.x, limit.x));
    let ratio = if problem.objective.cost() + way.len() as u64 > MAX_COST_FOR_CLOSE_SAMPLES { 1e-3 } else { 0.7 };
    let shares = std::iter::successors(Some(1.0), |share| Some(share * ratio)).take_while(|&share| share > NEAREST);
    let noise = |share: f64| {
        let x = plus(limit.x, share, &way);
        let (f, g) = problem.value_and_gradient(&x);
        8.0 * problem.noise(&x, f, &g) + f64::MIN_POSITIVE
    };
    let gaps = shares.map(|share| (share, (candidate.f - limit.f).signum() * limit.rise(share, &way)));
    gaps.tuple_windows().all(|((_, far), (share, near))| {
        let excess = (near - far).max(-near);
        excess <= 0.0 || excess <= noise(share)
    })
}

/// Whether f follows one power of the distance from `limit`, so that the candidate looks as any nearer point would.
pub fn is_self_similar(candidate: Candidate, limit: Candidate) -> bool {
    let way = minus(candidate.x, limit.x);
    let [far, middle, near] = [1.0, 0.5, 0.25].map(|share| limit.rise(share, &way));
    let noise = 8.0 * candidate.problem.noise(candidate.x, candidate.f, candidate.g) + f64::MIN_POSITIVE;
    far.abs() <= noise || (middle / far * middle - near).abs() <= SIMILAR * near.abs() + noise
}

/// The point with zero for each coordinate that is below a `share` of its fine size.
pub fn zeroed(Candidate { problem, x, scales, .. }: Candidate, share: f64) -> Vec<f64> {
    let mut zeroed = zip(x, &scales.fine, |x, size| if x.abs() < share * size { 0.0 } else { x });
    problem.bounds.project(&mut zeroed);
    zeroed
}

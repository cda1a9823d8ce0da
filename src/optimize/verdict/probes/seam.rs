//! Judging a point on an edge of the domain or on a jump. It is a minimum if it is one along that seam, and f rises
//! steeply on leaving the seam.

use super::jump;
use super::ray::deepest;
use crate::optimize::Objective;
use crate::optimize::face::Face;
use crate::optimize::vector::{dot, minus, times, zip};
use crate::optimize::verdict::candidate::Candidate;
use crate::optimize::verdict::constrained;
use crate::optimize::verdict::finding::{Evidence, Finding, Place};

/// How near the seam must be, as a share of the point's fine sizes.
const REACH: f64 = 1e-8;
/// Near zero the fine sizes vanish, so this share of a long move is near enough too.
const LEAST_REACH: f64 = 1e-13;
/// The rise off the seam is measured at this share of a long move, and again so many times nearer.
const FAR: f64 = 1e-4;
const NEARER: f64 = 16.0;

pub fn examine(candidate: Candidate) -> Option<Finding> {
    let Candidate { problem, x, f, scales, .. } = candidate;
    let face = Face::through(problem, x, &scales.fine_step(REACH))?;
    let ([level], on_face) = (&face.levels[..], face.nearest(x)?) else { return None };
    let on_seam = face.problem.objective.value(&on_face);
    let (height, gradient) = level.value_and_gradient(x);
    let normal = face.normals(&on_face)?.remove(0);
    let of_level = dot(&face.problem.value_and_gradient(&on_face).1, &normal).abs() * level.rounding(x);
    let noise = problem.noise(x, f, &[])
        + face.problem.noise(&on_face, on_seam, &face.problem.value_and_gradient(&on_face).1)
        + 2.0 * of_level;
    if on_seam > f + 4.0 * noise {
        let step = minus(&on_face, x);
        return (dot(candidate.g, &step) < 0.0).then(|| jump::unattained(candidate, &step))?;
    }
    // From far enough off every point is near the seam, so it must be near by its own sizes too, or be closing on zero.
    let own_reach: f64 = gradient.iter().zip(x).map(|(slope, x)| REACH * (slope * x).abs()).sum();
    if height.abs() > own_reach + level.rounding(x) && gradient.iter().zip(&on_face).any(|(slope, x)| slope * x != 0.0)
    {
        return None;
    }
    // The point may miss the seam by a little, and what that costs is no fall.
    let miss = (f - on_seam).abs();
    let prober = candidate.prober(noise + miss);
    let across = times(candidate.long_move(&normal), &normal);
    let sides = [FAR, -FAR].map(|far| [far / NEARER, far].map(|length| candidate.rise(length, &across)));
    // A rise that is any gentler could turn into a fall a little further along the seam.
    let is_steep = |&[near, far]: &[f64; 2]| near > prober.margin && near >= 0.7 * far / NEARER.powf(face.order);
    let is_outside = |&[near, _]: &[f64; 2]| near.is_nan();
    if !candidate.is_slight(miss, 1e-5) || !sides.iter().all(|side| is_steep(side) || is_outside(side)) {
        return None;
    }
    let finding = match finding_along(candidate, &face)? {
        Finding::Minimum(place, _) => {
            let is_edge = place == Place::Edge || sides.iter().any(is_outside);
            Finding::Minimum(if is_edge { Place::Edge } else { Place::Jump }, Evidence::Sampled)
        }
        flat @ Finding::FlatBottom { .. } => flat,
        Finding::Valley(_) | Finding::Constant => Finding::Valley(Evidence::Sampled),
        other => return lower_on_seam(candidate, &face, &other, prober.margin).map(Finding::Crease),
    };
    deepest(&prober.all_around()).is_none().then_some(finding)
}

/// What f does along the seams that a point is on.
pub enum Along {
    Slope,
    /// It is stationary there, but lower at this point.
    Fall(Vec<f64>),
    /// It is higher on them than here, by a jump.
    Jump(Finding),
    /// Also if there are no seams, or too many.
    NoFall,
}

pub fn course(candidate: Candidate) -> Along {
    let Candidate { problem, x, f, g, scales, .. } = candidate;
    let reach = zip(&scales.fine_step(REACH), &scales.coarse, |own, long| own.max(LEAST_REACH * long));
    let Some(face) = Face::through(problem, x, &reach) else { return Along::NoFall };
    if let Some(at) = face.nearest(x) {
        let (to, slopes) = face.problem.value_and_gradient(&at);
        let explained = [g, &slopes].map(|g| g.iter().zip(&reach).map(|(g, reach)| (g * reach).abs()).sum::<f64>());
        if face.order == 1.0 && to - f > 100.0 * (explained[0] + explained[1] + problem.noise(x, f, g)) {
            return Along::Jump(Finding::Jump { at, to });
        }
    }
    match finding_along(candidate, &face) {
        Some(finding) => lower_on_seam(candidate, &face, &finding, 0.0).map_or(Along::NoFall, Along::Fall),
        // Several seams are followed less surely than one, and the rounded function shows any slope along them.
        None if face.levels.len() > 1 && !resists_rounding(candidate) => Along::NoFall,
        None => Along::Slope,
    }
}

/// Whether some kinks remain when they are rounded off, as those of `if` do.
fn resists_rounding(candidate: Candidate) -> bool {
    candidate.problem.objective.smoothed(1.0).is_none_or(|rounded| rounded.has_kinks())
}

/// The lower point of a finding along the seam, if the function itself bears it out.
fn lower_on_seam(candidate: Candidate, face: &Face, finding: &Finding, margin: f64) -> Option<Vec<f64>> {
    let (lower, f) = face.landing(candidate.problem, finding.lower()?)?;
    (f < candidate.f - margin).then_some(lower)
}

fn finding_along(candidate: Candidate, face: &Face) -> Option<Finding> {
    if candidate.x.len() == face.levels.len() {
        return Some(Finding::Minimum(Place::Kink, Evidence::Sampled));
    }
    let (problem, x) = (&face.problem, &face.nearest(candidate.x)?);
    let (f, g) = problem.value_and_gradient(x);
    let on_face = Candidate { problem, x, f, g: &g, ..candidate };
    match problem.form() {
        Some(form) => constrained::finding(on_face, form, None).map(|(finding, _)| finding),
        None => on_face.finding(),
    }
}

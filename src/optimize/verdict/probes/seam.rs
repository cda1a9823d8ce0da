//! Judging a point on an edge of the domain or on a jump. It is a minimum if it is one along that seam, and f rises
//! steeply on leaving the seam.

use super::jump;
use super::ray::deepest;
use crate::optimize::slide::Slide;
use crate::optimize::vector::{axis, dot, minus};
use crate::optimize::verdict::Scales;
use crate::optimize::verdict::candidate::Candidate;
use crate::optimize::verdict::finding::{Evidence, Finding, Place};

/// How near the seam must be, as a share of the point's fine sizes.
const REACH: f64 = 1e-8;
/// The rise off the seam is measured at this share of the pivot's coarse size, and again so many times nearer.
const FAR: f64 = 1e-4;
const NEARER: f64 = 16.0;

pub fn examine(candidate: Candidate) -> Option<Finding> {
    let Candidate { problem, x, f, scales, .. } = candidate;
    let slide = Slide::near(problem, x, &scales.fine_step(REACH))?;
    let (along, others) = (slide.reduce(problem), slide.without_pivot(x));
    let on_seam = along.objective.value(&others);
    let noise = problem.noise(x, f, &[]) + along.noise(&others, on_seam, &[]);
    if on_seam > f + 4.0 * noise {
        let step = minus(&slide.lift(&others), x);
        return (dot(candidate.g, &step) < 0.0).then(|| jump::unattained(candidate, &step))?;
    }
    // From far enough off every point is near the seam, so it must be near by its own sizes too, or be closing on zero.
    let (level, normal) = slide.seam.level.value_and_gradient(x);
    let own_reach: f64 = normal.iter().zip(x).map(|(slope, x)| REACH * (slope * x).abs()).sum();
    if level.abs() > own_reach + slide.seam.level.rounding(x) && slide.lift(&others)[slide.pivot] != 0.0 {
        return None;
    }
    // The point may miss the seam by a little, and what that costs is no fall.
    let miss = (f - on_seam).abs();
    let prober = candidate.prober(noise + miss);
    let across = axis(x.len(), slide.pivot, scales.coarse[slide.pivot]);
    let sides = [FAR, -FAR].map(|far| [far / NEARER, far].map(|length| candidate.rise(length, &across)));
    // A rise that is any gentler could turn into a fall a little further along the seam.
    let is_steep = |&[near, far]: &[f64; 2]| near > prober.margin && near >= 0.7 * far / NEARER.powf(slide.seam.order);
    let is_outside = |&[near, _]: &[f64; 2]| near.is_nan();
    if !candidate.is_slight(miss, 1e-5) || !sides.iter().all(|side| is_steep(side) || is_outside(side)) {
        return None;
    }
    let finding = match finding_along(candidate, &slide)? {
        Finding::Minimum(place, _) => {
            let is_edge = place == Place::Edge || sides.iter().any(is_outside);
            Finding::Minimum(if is_edge { Place::Edge } else { Place::Jump }, Evidence::Sampled)
        }
        flat @ Finding::FlatBottom { .. } => flat,
        Finding::Valley(_) | Finding::Constant => Finding::Valley(Evidence::Sampled),
        other => return lower_on_seam(candidate, &slide, &other, prober.margin).map(Finding::Crease),
    };
    deepest(&prober.all_around()).is_none().then_some(finding)
}

/// What f does along the seams that a point is on.
pub enum Along {
    Slope,
    /// It is stationary there, but lower at this point.
    Fall(Vec<f64>),
    /// Also if there are no seams, or too many.
    NoFall,
}

pub fn course(candidate: Candidate) -> Along {
    let Some((slide, has_others)) =
        Slide::first_near(candidate.problem, candidate.x, &candidate.scales.fine_step(REACH))
    else {
        return Along::NoFall;
    };
    match finding_along(candidate, &slide) {
        Some(finding) => lower_on_seam(candidate, &slide, &finding, 0.0).map_or(Along::NoFall, Along::Fall),
        // Several seams are followed less surely than one, and the rounded function shows any slope along them.
        None if has_others && !resists_rounding(candidate) => Along::NoFall,
        None => Along::Slope,
    }
}

/// Whether some kinks remain when they are rounded off, as those of `if` do.
fn resists_rounding(candidate: Candidate) -> bool {
    candidate.problem.objective.smoothed(1.0).is_none_or(|rounded| rounded.has_kinks())
}

/// The lower point of a finding along the seam, if the function itself bears it out.
fn lower_on_seam(candidate: Candidate, slide: &Slide, finding: &Finding, margin: f64) -> Option<Vec<f64>> {
    let (lower, f) = slide.landing(candidate.problem, finding.lower()?)?;
    (f < candidate.f - margin).then_some(lower)
}

fn finding_along(Candidate { problem, x, scales, standard, .. }: Candidate, slide: &Slide) -> Option<Finding> {
    if x.len() == 1 {
        return Some(Finding::Minimum(Place::Kink, Evidence::Sampled));
    }
    let (problem, x) = (&slide.reduce(problem), &slide.without_pivot(x));
    let [fine, coarse] = [&scales.fine, &scales.coarse].map(|sizes| slide.without_pivot(sizes));
    let (f, g) = problem.value_and_gradient(x);
    Candidate { problem, x, f, g: &g, scales: &Scales { fine, coarse }, standard }.finding()
}

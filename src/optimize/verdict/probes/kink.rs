//! Judging a point on a kink, where the gradient and the Hessian do not describe the function.
//!
//! Rays find a fall away from a ridge. A fall along a crease escapes every ray, so the function is also minimized
//! from the point with its kinks slightly rounded off.

use itertools::Itertools;

use super::ray::{Change, deepest};
use super::seam::Along;
use super::{corner, jump, seam, vanishing};
use crate::interval::Interval;
use crate::optimize::methods::smoothing::{Smoothing, rounded_off};
use crate::optimize::methods::{Choice, nelder_mead};
use crate::optimize::vector::{axis, largest, minus, scattered, zip};
use crate::optimize::verdict::candidate::Candidate;
use crate::optimize::verdict::finding::{Evidence, Finding, Place};
use crate::optimize::verdict::{Scales, Standard, has_a_slope, smooth};
use crate::optimize::{Method, Problem};

/// A coordinate below this share of its fine size may stand for zero.
const NEGLIGIBLE: f64 = 1e-6;
/// A coarse size below this is checked for whether f feels it.
const STIRRED: f64 = 1e-6;
/// The first width of the rounding, and the edges of the simplex, as shares of the sizes at the point.
const ROUNDING: f64 = 1e-6;
const SIMPLEX: f64 = 1e-4;
/// Steps down a crease from a saddle or a peak on it: once f is lower, and in all.
const FEW_ONWARD_STEPS: u64 = 100;
const MOST_ONWARD_STEPS: u64 = 3000;
/// A simplex is tried up to this many variables, and operations in a gradient.
const MOST_VARIABLES: usize = 10;
const MOST_COST: u64 = 100_000;

/// Whether the gradient jumps here.
pub fn is_near(candidate: Candidate) -> bool {
    let (lent, own) = (candidate.scales.fine_step(1.0), candidate.scales.local(candidate.x).fine_step(1.0));
    // A move in the other coordinates can run along a curved crease, and dwarf that of a zero which would cross it.
    let of_zeros = zip(&own, candidate.x, |size, x| if x == 0.0 { size } else { 0.0 });
    let reach = |i: usize| Interval::around(candidate.x[i], 2e-8 * lent[i] + 4.0 * f64::EPSILON * candidate.x[i].abs());
    if candidate.problem.is_smooth_in((0..candidate.x.len()).map(reach)) == Some(true) {
        return false;
    }
    [lent, own, of_zeros].iter().dedup().any(|sizes| largest(sizes) > 0.0 && jumps_within(candidate, sizes))
}

/// Whether the gradient changes nearly as much across a short gap as across one 100 times as wide.
/// A kink that only the coordinates held at a bound could cross is left to the bounds.
fn jumps_within(Candidate { problem, x, g, .. }: Candidate, sizes: &[f64]) -> bool {
    let mut direction = zip(&scattered(x.len(), 0), sizes, |v, size| v * size);
    let held = problem.bounds.held(x, g);
    held.iter().for_each(|&i| direction[i] = 0.0);
    let [narrow, wide] = [1e-8, 1e-6].map(|gap| {
        let [ahead, behind] =
            [gap, -gap].map(|length| problem.value_and_gradient(&problem.bounds.along(x, length, &direction)).1);
        minus(&ahead, &behind)
    });
    let jumps = |i: usize| !narrow[i].is_finite() || narrow[i].abs() > 0.3 * wide[i].abs() + 1e-12 * g[i].abs();
    (0..x.len()).any(|i| jumps(i) && held.binary_search(&i).is_err())
}

/// Judges the point by its own sizes. If it is closing on a kink at zero, it is judged there.
pub fn examine(candidate: Candidate) -> Option<Finding> {
    let candidate = Candidate { scales: &felt_scales(candidate), ..candidate };
    let zeroed = vanishing::zeroed(candidate, NEGLIGIBLE);
    let (f, g) = candidate.problem.value_and_gradient(&zeroed);
    let here = Candidate { scales: &candidate.scales.local(candidate.x), ..candidate };
    let there = Candidate { x: &zeroed, f, g: &g, scales: &candidate.scales.local(&zeroed), ..candidate };
    let is_closing = zeroed != candidate.x
        && f - candidate.f <= offset_error(there) + candidate.problem.noise(candidate.x, candidate.f, candidate.g)
        && candidate.f - f <= 10.0 * offset_error(candidate)
        && vanishing::leads_to(here, there);
    examine_in_place(if is_closing { there } else { here })
}

/// A coordinate at zero that only rounding error has stirred has no more of a size than one that never moved.
fn felt_scales(candidate: Candidate) -> Scales {
    let Candidate { problem, x, f, g, scales, .. } = candidate;
    let (mut coarse, prober) = (scales.coarse.clone(), candidate.prober(problem.noise(x, f, g)));
    for (i, size) in coarse.iter_mut().enumerate().filter(|(_, size)| **size < STIRRED).take(prober.affordable_rays()) {
        if candidate.rise(*size, &axis(x.len(), i, 1.0)).abs() <= prober.margin {
            *size = 1.0;
        }
    }
    Scales { fine: scales.fine.clone(), coarse }
}

/// What it may cost that the point misses the kink by a little, which is no fall.
fn offset_error(candidate: Candidate) -> f64 {
    candidate.variation(&candidate.scales.fine, if candidate.is_final() { 1e-12 } else { 1e-9 })
}

fn examine_in_place(candidate: Candidate) -> Option<Finding> {
    let Candidate { problem, x, f, g, .. } = candidate;
    let offset_error = offset_error(candidate);
    let prober = candidate.prober(problem.noise(x, f, g) + offset_error);
    if !candidate.is_slight(offset_error, 1e-2) || !prober.margin.is_finite() {
        return None;
    }
    let changes = prober.all_around();
    if let Some(fall) = deepest(&changes) {
        return if !changes.iter().any(Change::is_up) && !changes.contains(&Change::Edge) && !candidate.is_on_a_bound() {
            Some(Finding::NoRise(fall.to))
        } else {
            beaten(candidate, fall.to)
        };
    }
    let mut is_strict = !changes.iter().any(|change| matches!(change, Change::Level | Change::Lost | Change::FarUp));
    // In one variable the two rays are all there is. In more, a fall along the edge of the domain would escape notice.
    if x.len() > 1 {
        if problem.objective.has_roots()
            && let Some(lower) = corner::way_down(candidate, prober.margin, None)
        {
            return beaten(candidate, lower);
        }
        if changes.contains(&Change::Edge) {
            return smooth::examine(candidate, || None);
        }
        let searches: Vec<Search> =
            [by_smoothing(candidate, f - prober.margin), by_simplex(problem, x)].into_iter().flatten().collect();
        if searches.is_empty() {
            return smooth::examine(candidate, || None);
        }
        is_strict &= searches.iter().all(|search| !search.found_valley);
        let levels_off = searches.iter().any(|search| search.levels_off);
        let mut ends = searches.into_iter().flat_map(|search| search.ends);
        if let Some(lower) = ends.find(|end| prober.is_lower(end)) {
            return beaten(candidate, lower);
        }
        // Between steep walls the margin can be wider than the whole fall along the crease.
        match seam::course(candidate) {
            Along::Slope => return None,
            Along::Fall(lower) => return beaten(candidate, lower),
            // The point is then off the seam, where f is smooth.
            Along::Jump(jump) => return smooth::examine(candidate, || None).or(Some(jump)),
            Along::NoFall if is_strict && levels_off => return Some(Finding::LevelOneWay),
            Along::NoFall => {}
        }
    }
    let finding =
        if is_strict { Finding::Minimum(Place::Kink, Evidence::Sampled) } else { Finding::Valley(Evidence::Sampled) };
    jump::unattained(candidate, &vec![0.0; x.len()]).or(Some(finding))
}

/// What to say of a kink with a lower point beside it.
fn beaten(candidate: Candidate, lower: Vec<f64>) -> Option<Finding> {
    let is_level = candidate.problem.bounds.free_part(candidate.x, candidate.g).iter().all(|&slope| slope == 0.0);
    match is_level || candidate.is_final() && has_a_slope(candidate.problem, candidate.x) == Some(false) {
        true => Some(Finding::Saddle { evidence: Evidence::Sampled, lower: Some(lower) }),
        false => candidate.is_final().then_some(Finding::Crease(lower)),
    }
}

/// What came of minimizing from the point.
struct Search {
    ends: Vec<Vec<f64>>,
    /// Whether the minimum that it found is far off, or one of many.
    found_valley: bool,
    /// Whether the floor of the crease changes by less than rounding error for a long way.
    levels_off: bool,
}

/// Values below `level` count as lower.
fn by_smoothing(Candidate { problem, x, scales, .. }: Candidate, level: f64) -> Option<Search> {
    let mut smoothing = Smoothing::new(problem, x, &scales.coarse, ROUNDING)?;
    while smoothing.refine() {}
    let (rounded, rest) = (rounded_off(problem, smoothing.width())?, smoothing.point().to_vec());
    let (f, g) = rounded.value_and_gradient(&rest);
    let finding =
        smooth::examine(Candidate { problem: &rounded, x: &rest, f, g: &g, scales, standard: Standard::Final }, || {
            None
        });
    let drift = |to: &[f64]| largest(&zip(&minus(to, x), &scales.coarse, |moved, length| moved / length));
    let found_valley = drift(&rest) >= 1e-2 || matches!(finding, Some(Finding::Valley(_)));
    let levels_off = matches!(finding, Some(Finding::LevelOneWay | Finding::FlatBottom { is_wide: true }));
    smoothing.advance(u64::MAX);
    // What is lower on the rounded function is still up the wall of the crease itself.
    let escape = finding.as_ref().and_then(Finding::lower).and_then(|lower| {
        let mut onward = Smoothing::new(problem, lower, &scales.coarse, ROUNDING)?;
        for step in 0..MOST_ONWARD_STEPS {
            let is_enough = step >= FEW_ONWARD_STEPS || drift(onward.point()) > 0.1;
            if (is_enough && problem.objective.value(onward.point()) < level) || onward.advance(1).taken == 0 {
                break;
            }
        }
        Some(onward.point().to_vec())
    });
    Some(Search {
        ends: [smoothing.point().to_vec(), rest].into_iter().chain(escape).collect(),
        found_valley,
        levels_off,
    })
}

/// A small simplex feels the kinks that cannot be rounded off, such as those of `if`.
fn by_simplex(problem: &Problem, x: &[f64]) -> Option<Search> {
    if x.len() > MOST_VARIABLES || problem.objective.cost() > MOST_COST {
        return None;
    }
    let mut simplex = Choice::new(&nelder_mead::RECIPE).with("size", SIMPLEX).begin(problem, x).ok()?;
    simplex.advance(100 * x.len() as u64);
    Some(Search { ends: vec![simplex.point().to_vec()], found_valley: false, levels_off: false })
}

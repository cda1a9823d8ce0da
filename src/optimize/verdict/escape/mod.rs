//! How a function can have no minimum in the direction that a run is taking.
//!
//! Curves are guessed from the run and from the formula. What makes a claim is the formula's limit along one.

mod curve;
mod feasible;
mod floor;
mod guess;
mod pole;

use std::cmp::Ordering;

use curve::Curve;
pub use curve::simplest_near;
use floor::Floor;

use super::Evidence;
use super::candidate::Candidate;
use crate::diagnostic::interrupt;
use crate::interval::Limit;
use crate::optimize::Problem;
use crate::optimize::curvature::Curvature;
use crate::optimize::vector::{dot, minus};

/// Past this many operations in a gradient, a limit is taken only along a curve where f is seen to fall.
const MAX_COST_WHERE_LEVEL: u64 = 200_000;
/// A run is following a curve if the later half of its steps took a coordinate outward by this share of itself.
const FOLLOWED: f64 = 0.01;
/// A stationary point misses the floor of a valley by less than this share of its size.
const MISS: f64 = 1e-5;

/// A curve along which f falls to minus infinity, or to a limit that it never reaches.
pub struct Escape {
    /// `None` for minus infinity.
    pub limit: Option<f64>,
    /// Of the coordinates that move.
    pub destinations: Vec<(usize, Destination)>,
    /// In words, unless the destinations say it all.
    pub path: Option<String>,
    /// A point well along it, if the run has yet to go that way.
    pub lower: Option<Vec<f64>>,
    pub evidence: Evidence,
}

#[derive(Clone, Copy)]
pub enum Destination {
    /// With this sign.
    Infinity(f64),
    Value(f64),
}

/// A slanting ray that just misses the floor of a level valley also nears a limit that it never reaches. How that is
/// ruled out depends on the run.
#[derive(Clone, Copy, PartialEq)]
pub enum Progress {
    /// The point is stationary, or the method can do no more, so a valley's floor would be very near.
    AtRest,
    /// It may have yet to reach such a floor.
    Travelling,
}

impl Escape {
    /// Outward from the candidate. `earlier` is a point that the run passed on its way there.
    /// Exact algebra is slow, and is kept for a final verdict.
    pub fn find(candidate: Candidate, earlier: Option<&[f64]>, progress: Progress) -> Option<Self> {
        let Candidate { problem, x, f, g, .. } = candidate;
        let (whole, noise) = (Floor::whole(problem)?, 4.0 * problem.noise(x, f, g));
        let directions = guess::directions(candidate, earlier);
        let is_followed = |escape: &Self| {
            let moves = escape.destinations.iter().filter_map(|&(i, destination)| match destination {
                Destination::Infinity(sign) => Some(sign * (x[i] - earlier?[i]) / x[i].abs()),
                Destination::Value(_) => None,
            });
            moves.fold(0.0, f64::max) >= FOLLOWED
        };
        let on = |floor: &Floor| {
            guess::outward(candidate, floor, earlier, &directions).find_map(|curve| {
                Self::along(candidate, floor, &curve, noise).filter(|escape| {
                    let Some(limit) = escape.limit else { return true };
                    let is_seen = f - limit > noise;
                    if is_seen && progress == Progress::Travelling {
                        return is_followed(escape);
                    }
                    floor.is_a_curve()
                        || !is_seen && escape.destinations.len() == 1
                        || falls_from_behind(&floor.problem, &curve, limit + 16.0 * noise, &candidate.scales.coarse)
                })
            })
        };
        on(&whole).or_else(|| candidate.is_final().then(|| Floor::all(candidate).find_map(|floor| on(&floor)))?)
    }

    /// Toward a pole beside the candidate.
    pub fn into_a_pole(candidate: Candidate) -> Option<Self> {
        let whole = Floor::whole(candidate.problem)
            .filter(|_| candidate.problem.objective.symbolic().is_some_and(|f| !f.as_written.is_total()))?;
        let noise = 4.0 * candidate.problem.noise(candidate.x, candidate.f, candidate.g);
        let falls =
            |curve: Curve| Self::along(candidate, &whole, &curve, noise).filter(|escape| escape.limit.is_none());
        guess::inward(candidate).find_map(falls).or_else(|| pole::beside(candidate))
    }

    fn along(candidate: Candidate, floor: &Floor, curve: &Curve, noise: f64) -> Option<Self> {
        let Candidate { problem, x, f, .. } = candidate;
        let last = last_value(&floor.problem, curve, f + noise.max(4.0 * floor.problem.noise(x, f, &[])))?;
        if problem.objective.cost() > MAX_COST_WHERE_LEVEL && last >= f {
            return None;
        }
        let limit = match curve.limit(floor, candidate.is_final()) {
            Limit::MinusInfinity => None,
            Limit::Finite(limit, Some(Ordering::Greater)) if is_the_least(&floor.problem, curve, limit.middle()) => {
                Some(if limit.contains(0.0) || limit.magnitude() <= noise { 0.0 } else { limit.middle() })
            }
            _ => return None,
        };
        let destinations = curve.destinations(floor, &problem.bounds)?;
        // The fall may be all due to coordinates that have a limit of their own, and reach it.
        let mut settled = floor.lift(curve.at(0.0));
        let converging = destinations
            .iter()
            .filter_map(|&(i, end)| if let Destination::Value(end) = end { Some((i, end)) } else { None });
        let has_settled = converging.map(|(i, end)| settled[i] = end).count() > 0;
        if has_settled && limit.is_some_and(|limit| problem.objective.value(&settled) <= limit + noise) {
            return None;
        }
        let has_left = destinations.iter().all(|&(i, destination)| match destination {
            Destination::Infinity(sign) => sign * x[i] > 0.1 * candidate.scales.coarse[i],
            Destination::Value(_) => true,
        });
        let is_lower = |point: &Vec<f64>| (f64::MIN..f).contains(&problem.objective.value(point));
        let further = [1e3, 10.0, 2.0].into_iter().filter(|_| !has_left).map(|reach| floor.lift(curve.at(reach)));
        let lower = further.map(|point| problem.bounds.along(&point, 0.0, &point)).find(is_lower);
        Some(Self {
            limit,
            path: curve.in_words(floor, destinations.len()),
            destinations,
            lower,
            evidence: Evidence::Proved(None),
        })
    }
}

/// Whether, here or further back on the curve, f is above its `limit` by more than just missing a level valley would explain.
fn falls_from_behind(problem: &Problem, curve: &Curve, limit: f64, sizes: &[f64]) -> bool {
    let start = curve.at(0.0);
    curve.samples_behind().any(|point| {
        // Along a power, a miss shrinks with the coordinate.
        let shrinkage = |i: usize| if curve.first > 0.0 { (point[i] / start[i]).abs().min(1.0) } else { 1.0 };
        let (f, g) = problem.value_and_gradient(&point);
        let variation: f64 = (0..g.len()).map(|i| g[i].abs() * sizes[i] * shrinkage(i)).sum();
        f - limit > MISS * variation + 64.0 * problem.noise(&point, f, &g)
    })
}

/// The last of the values sampled along the curve, if they begin no higher than `level` and never rise. A well on the
/// way would be the nearer answer.
fn last_value(problem: &Problem, curve: &Curve, level: f64) -> Option<f64> {
    let mut previous = curve.at(0.0);
    let mut last = Some(problem.objective.value(&previous)).filter(|&first| first <= level)?;
    for point in curve.samples() {
        interrupt::check().ok()?;
        let (f, g) = problem.value_and_gradient(&point);
        if f == f64::NEG_INFINITY || !f.is_finite() && curve.has_ended_at(&point) {
            break;
        }
        let rise = dot(&g, &minus(&point, &previous)).max(f - last);
        if !f.is_finite() || rise > 0.0 && rise > 4.0 * problem.noise(&point, f, &g) {
            return None;
        }
        (last, previous) = (f, point);
    }
    Some(last)
}

/// Whether f stays above its `limit` along the curve, and far along it no other direction gains much beside the fall.
/// If one does, the run would turn that way before it got there.
fn is_the_least(problem: &Problem, curve: &Curve, limit: f64) -> bool {
    let start = curve.at(0.0);
    let first = problem.objective.value(&start);
    let fall = first - limit;
    let has_arrived = |point: &Vec<f64>| problem.objective.value(point) - limit <= 1e-9 * fall + 1e-15 * limit.abs();
    let far =
        std::iter::once(start.clone()).chain(curve.samples()).find(has_arrived).or_else(|| curve.samples().last());
    let Some(far) = far else { return false };
    let (f, g) = problem.value_and_gradient(&far);
    let mut curvature = Curvature::at(&problem.objective, &far, &g);
    curvature.hold(&problem.bounds.held(&far, &g));
    let gain = curvature.descent(&g).map_or(0.0, |(step, _)| -dot(&curvature.free(&g), &step));
    // Newton's step also gains what is left of the fall itself.
    let allowed = 1e-3 * fall.min(if limit == 0.0 { fall } else { limit.abs() }) + 10.0 * (f - limit).abs();
    let noise = 4.0 * problem.noise(&far, f, &g).max(problem.noise(&start, first, &[]));
    f.min(first) >= limit - noise && gain <= allowed + noise
}

//! Curves that a run may be following. These are guesses, and a wrong one only fails to prove anything.

use dashu_base::Gcd;
use dashu_int::UBig;
use dashu_ratio::RBig;
use itertools::Itertools;

use super::curve::{Curve, Motion, simplest_near};
use super::floor::Floor;
use crate::optimize::curvature::{Curvature, SMALL};
use crate::optimize::vector::{is_finite, largest, minus, times, zip};
use crate::optimize::verdict::candidate::Candidate;

/// How near a simple fraction a computed ratio is taken to be.
const TOLERANCES: [f64; 4] = [1e-14, 1e-11, 1e-8, 1e-3];
/// Fractions are looked for in up to this many coordinates.
const MOST_FRACTIONS: usize = 1000;
/// The largest power of the parameter, and common denominator of a direction.
const LARGEST_POWER: f64 = 12.0;
const LARGEST_DENOMINATOR: u64 = 1 << 50;
/// A scaled eigenvalue below this may be that of a valley.
const FLAT: f64 = 1e-6;

/// The run's heading, parts of it, and the softest direction of the Hessian.
pub fn directions(candidate: Candidate, earlier: Option<&[f64]>) -> Vec<Vec<f64>> {
    let Candidate { problem, x, g, scales, .. } = candidate;
    let heading = earlier.map_or_else(|| x.to_vec(), |earlier| minus(x, earlier));
    // Coordinates that are only settling would spoil the ray in the end, so it is first tried without them.
    let pace = zip(&heading, &scales.coarse, |moved, length| moved / length);
    let fastest = |least: f64| zip(&heading, &pace, |moved, pace| if pace.abs() >= least { moved } else { 0.0 });
    let mut directions = [0.3, 1e-3, 0.0].map(|share| fastest(share * largest(&pace))).to_vec();
    directions.push(zip(&heading, x, |moved, x| if moved * x > 0.0 { moved } else { 0.0 }));
    directions.push(zip(&heading, g, |moved, slope| if moved * slope < 0.0 { moved } else { 0.0 }));
    directions.push(x.to_vec());
    let modes = (x.len() <= SMALL).then(|| Curvature::at(&problem.objective, x, g).modes()).flatten();
    let softest = modes.into_iter().flatten().next().filter(|mode| mode.curvature < FLAT);
    directions.extend(softest.into_iter().flat_map(|mode| [1.0, -1.0].map(|sign| times(sign, &mode.direction))));
    directions
}

/// Rays along these `directions` and downhill, and curves on which the coordinates keep their rates of growth.
pub fn outward(
    candidate: Candidate,
    floor: &Floor,
    earlier: Option<&[f64]>,
    directions: &[Vec<f64>],
) -> impl Iterator<Item = Curve> {
    let Candidate { problem, x, .. } = candidate;
    let is_free = |i: usize| floor.solution(i).is_none();
    let may_run = |i: usize, way: f64| is_free(i) && !problem.bounds.blocks(i, f64::MAX.copysign(way), way);
    let open = |direction: &Vec<f64>| {
        direction.iter().enumerate().map(|(i, &d)| if may_run(i, d) { d } else { 0.0 }).collect_vec()
    };
    let downhill = times(-1.0, &floor.problem.value_and_gradient(x).1);
    let straight = directions.iter().chain([&downhill]).map(open).filter(|d| is_finite(d) && largest(d).is_normal());
    let rays = straight.flat_map(|d| rational_directions(&d).into_iter().chain([d])).map(|d| ray(candidate, &d));

    let sizes = x.iter().map(|x| x.abs().ln()).collect_vec();
    let growths = earlier.map(|earlier| zip(x, earlier, |now, then| (now / then).abs().ln()));
    let powers = growths.into_iter().chain([sizes]).flat_map(|rates| {
        let rates = rates
            .iter()
            .enumerate()
            .map(|(i, &rate)| if is_free(i) && rate.is_finite() { rate } else { 0.0 })
            .collect_vec();
        [0.15, 0.03].map(|tolerance| in_whole_numbers(&rates, tolerance))
    });
    let curves = powers
        .flatten()
        .filter(|powers| largest(powers) <= LARGEST_POWER && powers.iter().any(|&power| power > 0.0))
        .map(|powers| power_curve(x, &powers));
    let mut distinct: Vec<Curve> = Vec::new();
    for curve in rays.chain(curves) {
        distinct.extend((!distinct.contains(&curve)).then_some(curve));
    }
    distinct.into_iter()
}

/// Straight into the simplest points beside the candidate.
pub fn inward(Candidate { x, scales, .. }: Candidate) -> impl Iterator<Item = Curve> {
    let toward = move |tolerance: f64| {
        let motion = |(&x, size): (&f64, &f64)| {
            let constant = simplest_near(x, tolerance * size).to_f64().value();
            Motion { constant, coefficient: x - constant, power: -1 }
        };
        Curve { motions: x.iter().zip(&scales.coarse).map(motion).collect(), first: 1.0, stride: 1.0 }
    };
    TOLERANCES.into_iter().filter(|_| x.len() <= SMALL).map(toward).dedup()
}

pub fn ray(candidate: Candidate, direction: &[f64]) -> Curve {
    let motion = |(&constant, &coefficient): (&f64, &f64)| Motion { constant, coefficient, power: 1 };
    Curve {
        motions: candidate.x.iter().zip(direction).map(motion).collect(),
        first: 0.0,
        stride: candidate.long_move(direction),
    }
}

fn power_curve(x: &[f64], powers: &[f64]) -> Curve {
    let motion = |(&x, &power): (&f64, &f64)| match power {
        0.0 => Motion::fixed(x),
        _ => Motion { constant: 0.0, coefficient: x, power: power as i32 },
    };
    Curve { motions: x.iter().zip(powers).map(motion).collect(), first: 1.0, stride: largest(powers).recip() }
}

/// The floor of a valley can be followed for ever only in its exact direction, which is usually rational.
pub fn rational_directions(direction: &[f64]) -> Vec<Vec<f64>> {
    let tolerances = TOLERANCES.into_iter().rev();
    tolerances.filter_map(|tolerance| in_whole_numbers(direction, tolerance)).collect()
}

/// Whole numbers in about the same ratios, unless they would be huge.
fn in_whole_numbers(values: &[f64], tolerance: f64) -> Option<Vec<f64>> {
    let size = Some(largest(values)).filter(|size| size.is_normal() && values.len() <= MOST_FRACTIONS)?;
    let ratios = values.iter().map(|value| simplest_near(value / size, tolerance)).collect_vec();
    let common = ratios.iter().try_fold(UBig::ONE, |common, ratio| {
        let common = &common / (&common).gcd(ratio.denominator()) * ratio.denominator();
        (common <= UBig::from(LARGEST_DENOMINATOR)).then_some(common)
    })?;
    Some(ratios.iter().map(|ratio| (ratio * RBig::from(common.clone())).to_f64().value()).collect())
}

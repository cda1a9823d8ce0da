//! Points scattered over the region where formulas are defined and the assumptions hold.

use fastrand::Rng;
use itertools::Itertools;

use super::{Survey, Thresholds, exact_point, simple_points};
use crate::calculus::precise::Point;
use crate::diagnostic::Result;
use crate::eval::Formulas;
use crate::expr::{Expr, Signature, Symbol};

/// A walk starts again after so many steps, since it would drift to where floating point tells nothing.
const STEPS_OF_A_WALK: usize = 6;
/// The lengths of the steps, as powers of ten.
const SCALES: std::ops::RangeInclusive<i32> = -3..=6;
const GENERIC_TRIES: usize = 200;

/// Random walks from points of a region, which refuse each step that leaves it. The steps are of all scales, so they
/// suit a narrow region and a wide one, and they have three digits, so they avoid whole numbers and yet read well.
pub fn scatter(seeds: &[Vec<f64>], tries: usize, mut is_inside: impl FnMut(&[f64]) -> bool) -> Vec<Vec<f64>> {
    let (mut rng, mut found) = (Rng::with_seed(4), Vec::new());
    for seed in seeds.iter().cycle().take(tries / STEPS_OF_A_WALK) {
        let mut point = seed.clone();
        for _ in 0..STEPS_OF_A_WALK {
            let (unit, moves_all) = (10f64.powi(rng.i32(SCALES) - 3), rng.bool());
            let mut moved = |&x: &f64| {
                let unit = if rng.u8(..4) == 0 { 10f64.powf(x.abs().max(1e-30).log10().floor() - 3.0) } else { unit };
                if moves_all || rng.bool() { ((x / unit).round() + f64::from(rng.i32(-999..=999))) * unit } else { x }
            };
            let next = point.iter().map(&mut moved).collect_vec();
            if next != point && is_inside(&next) {
                found.push(next.clone());
                point = next;
            }
        }
    }
    found
}

/// Points at which `given` holds and nothing else is special.
pub fn generic_points_within(given: &Expr, variables: &[Symbol]) -> Result<Vec<Point>> {
    let compiled = Formulas::new(std::slice::from_ref(given), &Signature::scalars(variables.iter().copied()));
    let (Ok(compiled), Some(start)) = (compiled, simple_points(variables).nth(1)) else { return Ok(Vec::new()) };
    let is_inside = |point: &[f64]| compiled.at(point)[0] > 0.0;
    let probes = Survey::new(&[], given, variables, Thresholds::Domains).walk(&start, variables)?;
    let seeds = probes.into_iter().map(|probe| probe.coordinates).filter(|point| is_inside(point)).collect_vec();
    let is_generic = |point: &Vec<f64>| point.iter().all(|x| (60.0 * x).fract().abs() > 1e-6);
    let points = scatter(&seeds, GENERIC_TRIES, is_inside).into_iter().filter(is_generic);
    Ok(points.map(|point| exact_point(variables, &point, 0.0)).collect())
}

//! Points at which to try a claim: simple ones, awkward ones, and those that its own formulas make special.

mod demands;
mod instance;
mod probe;
mod region;
mod roots;
mod stand_in;
mod survey;

use dashu_ratio::RBig;
use itertools::Itertools;

use crate::calculus::polynomial;
pub use demands::Demands;
pub use instance::{Instance, name_of, own_counts};
pub use probe::Probe;
pub use region::{generic_points_within, scatter};
pub use roots::{polish, recognize};
pub use survey::{Survey, Thresholds, size};

use crate::calculus::precise::{Point, Real};
use crate::expr::{Expr, Number, Substitution, Symbol};

const POSITIVE: [(i64, u64); 7] = [(1, 1), (2, 1), (3, 1), (5, 1), (4, 1), (1, 2), (7, 1)];
const MIXED: [(i64, u64); 11] =
    [(-1, 1), (2, 1), (0, 1), (1, 2), (-2, 1), (3, 1), (-1, 2), (1, 10), (-3, 1), (10, 1), (-10, 1)];
/// A negative base, an even power and its root.
const POWERS: [(i64, u64); 3] = [(-1, 1), (2, 1), (1, 2)];
const SPECIAL: [(i64, u64); 6] = [(0, 1), (-1, 1), (2, 1), (1, 2), (1, 1), (-2, 1)];
const POWERS_OF_TEN: [isize; 8] = [2, -2, 3, -4, 6, -9, 12, -30];
const POINTS_BY_CHANCE: usize = 30;
const GENERIC_POINTS: usize = 16;

fn ratio((numerator, denominator): (i64, u64)) -> RBig {
    polynomial::ratio(numerator, denominator)
}

fn point(variables: &[Symbol], mut coordinate: impl FnMut(usize) -> RBig) -> Point {
    variables.iter().enumerate().map(|(k, &variable)| (variable, Real::Exact(coordinate(k)))).collect()
}

/// The plainest point within a relative `error` of one in floating point, or within its rounding.
pub fn exact_point(variables: &[Symbol], coordinates: &[f64], error: f64) -> Point {
    point(variables, |k| recognize(coordinates[k], error.max(2.0 * f64::EPSILON)))
}

pub fn substitution(point: &Point) -> Substitution {
    point.iter().map(|(symbol, x)| (*symbol, Expr::number(Number::from(x.to_ratio())))).collect()
}

/// Points that are easy to try by hand, the easiest first.
pub fn simple_points(variables: &[Symbol]) -> impl Iterator<Item = Point> {
    // Each variable takes the value after that of the one before.
    let rotation = |values: &[(i64, u64)], start: usize| {
        (0..variables.len()).map(|k| ratio(values[(start + k) % values.len()])).collect_vec()
    };
    let negative = POSITIVE.map(|(numerator, denominator)| (-numerator, denominator));
    let coordinates = [rotation(&POSITIVE, 0), rotation(&POSITIVE, 1), rotation(&negative, 0)]
        .into_iter()
        .chain((0..POWERS.len()).map(move |start| rotation(&POWERS, start)))
        .chain((0..MIXED.len()).map(move |start| rotation(&MIXED, start)));
    // Zeros and equal coordinates come by chance.
    let mut rng = fastrand::Rng::with_seed(3);
    let by_chance = (0..if variables.len() > 1 { POINTS_BY_CHANCE } else { 0 }).map(move |round| {
        let values = &SPECIAL[..(2 + round / 2).min(SPECIAL.len())];
        variables.iter().map(|_| ratio(values[rng.usize(..values.len())])).collect_vec()
    });
    coordinates.chain(by_chance).unique().map(|coordinates| point(variables, |k| coordinates[k].clone()))
}

/// Points of moderate size at which nothing special happens. Every other one is positive.
pub fn generic_points(variables: &[Symbol]) -> impl Iterator<Item = Point> {
    let mut rng = fastrand::Rng::with_seed(1);
    (0..if variables.is_empty() { 1 } else { GENERIC_POINTS }).map(move |round| {
        let largest = [300, 100, 1000][round % 3];
        point(variables, |_| ratio((rng.i64(5..largest) * if round % 2 == 0 || rng.bool() { 1 } else { -1 }, 101)))
    })
}

/// Tiny and large points of both signs. With several variables, some stay moderate.
pub fn extreme_points(variables: &[Symbol]) -> impl Iterator<Item = Point> {
    let mut rng = fastrand::Rng::with_seed(2);
    let scales = POWERS_OF_TEN.into_iter().cartesian_product([1, -1]).filter(|_| !variables.is_empty());
    scales.enumerate().map(move |(round, (power, sign))| {
        point(variables, |k| {
            let moderate = ratio(POSITIVE[k % POSITIVE.len()]);
            let is_extreme = k == round / 2 % variables.len() || rng.bool();
            if is_extreme { moderate * RBig::from(10).pow(power) * RBig::from(sign) } else { moderate }
        })
    })
}

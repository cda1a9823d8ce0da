//! Zeros of formulas: located in floating point along a line, then refined until nothing can tell them from exact.

use std::cmp::Ordering;

use dashu_ratio::RBig;
use itertools::Itertools;
use nalgebra::{DMatrix, DVector};

use crate::calculus::check::precise::{Evaluator, Point, Real};
use crate::expr::{Expr, Number};

/// A periodic formula has no end of zeros, so only those nearest to the origin are taken.
const MAX_ZEROS: usize = 8;
/// A refined zero is right to this many bits.
const ROOT_BITS: f64 = 160.0;

/// Evenly spaced near the origin, and by factors beyond.
pub fn grid() -> Vec<f64> {
    let far = [4, 5, 6, 9, 12, 20, 40, 100, 300].into_iter().flat_map(|power| [10f64.powi(power), 10f64.powi(-power)]);
    let between = [0.001, 0.01, 0.03, 0.1, 7.0, 8.0, 9.0, 10.0, 12.0, 15.0, 20.0, 30.0, 50.0, 100.0, 300.0, 1000.0];
    let positive = (1..=24).map(|k| f64::from(k) / 4.0).chain(between).chain(far);
    positive.flat_map(|x| [x, -x]).chain([0.0]).sorted_by(f64::total_cmp).collect()
}

/// Where `f` is zero or changes sign, and where else it comes nearest to zero.
pub fn zeros(f: impl Fn(f64) -> f64, grid: &[f64]) -> (Vec<f64>, Vec<f64>) {
    let values = grid.iter().map(|&x| f(x)).collect_vec();
    let (mut zeros, mut dips) = (Vec::new(), Vec::new());
    for k in (1..grid.len() - 1).sorted_by(|&a, &b| grid[a].abs().total_cmp(&grid[b].abs())) {
        let (before, here, after) = (values[k - 1], values[k], values[k + 1]);
        let inward = if grid[k] > 0.0 { before } else { after };
        if zeros.len() + dips.len() >= MAX_ZEROS {
            break;
        } else if here == 0.0 && (grid[k] == 0.0 || inward != 0.0) {
            zeros.push(grid[k]);
        } else if here.signum() * after.signum() < 0.0 && here != 0.0 && after != 0.0 {
            zeros.push(bisect(&f, grid[k], grid[k + 1]));
        } else if before / here > 1.0 + 1e-9 && after / here >= 1.0 {
            let lowest = minimize(|x| f(x) * here.signum(), grid[k - 1], grid[k + 1]);
            match f(lowest) / here {
                ..0.0 => zeros.extend([bisect(&f, grid[k - 1], lowest), bisect(&f, lowest, grid[k + 1])]),
                ..1e-9 => zeros.push(lowest),
                _ => dips.push(lowest),
            }
        }
    }
    (zeros, dips)
}

/// Halves the floating-point numbers between the ends, so that a tiny zero costs no more than another.
fn bisect(f: impl Fn(f64) -> f64, mut low: f64, mut high: f64) -> f64 {
    let starts_negative = f(low) < 0.0;
    loop {
        let by_bits = f64::from_bits(low.abs().to_bits().midpoint(high.abs().to_bits())).copysign(low + high);
        let middle = if low < 0.0 && high > 0.0 { 0.0 } else { by_bits };
        let value = f(middle);
        if middle == low || middle == high || value == 0.0 {
            return middle;
        }
        *(if (value < 0.0) == starts_negative { &mut low } else { &mut high }) = middle;
    }
}

/// Golden-section search.
fn minimize(f: impl Fn(f64) -> f64, mut near: f64, mut far: f64) -> f64 {
    const STEP: f64 = 2.0 - std::f64::consts::GOLDEN_RATIO;
    let mut best = near + STEP * (far - near);
    let mut lowest = f(best);
    for _ in 0..60 {
        let next = best + STEP * (far - best);
        let value = f(next);
        if value < lowest {
            (near, best, lowest) = (best, next, value);
        } else {
            (near, far) = (next, near);
        }
    }
    best
}

/// The short decimal or simple fraction that `x` is, give or take a relative `error`.
pub fn recognize(x: f64, error: f64) -> RBig {
    let exact = |x: f64| Number::decimal(x).exact().cloned().unwrap_or_default();
    let is_near = |y: &f64| (x - y).abs() <= error * x.abs();
    let decimal = |digits: usize| format!("{x:.digits$e}").parse().ok().filter(is_near);
    let fraction = (1..=60).map(f64::from).find(|below| is_near(&((x * below).round() / below)));
    match (decimal(3), fraction) {
        (None, Some(below)) => exact((x * below).round()) / exact(below),
        _ => exact((0..17).find_map(decimal).unwrap_or(x)),
    }
}

/// A common zero of the `residuals`, by Newton's method from `point` in the coordinates `movable`.
/// The result is exact if a simple number will do, and otherwise a narrow ball that holds the zero.
pub fn polish(
    residuals: &[Expr],
    mut point: Point,
    movable: &[usize],
    steps: usize,
    evaluator: &mut Evaluator,
) -> Option<Point> {
    let nudge = RBig::from(2).pow(-80);
    let mut at = |point: &Point| -> Option<Vec<Real>> {
        evaluator.at(point);
        residuals.iter().map(|residual| evaluator.value(residual).ok()).collect()
    };
    for _ in 0..steps {
        let simple = moved(&point, movable, |x| Real::Exact(recognize(x.to_f64(), 1e-7)));
        if is_solution(at(&simple)) {
            return Some(simple);
        }
        let values = at(&point).filter(|values| values.iter().all(|value| value.size() < 900.0))?;
        let middle = |value: &Real| if value.size() < -900.0 { RBig::ZERO } else { value.to_ratio() };
        let mut jacobian = DMatrix::zeros(values.len(), movable.len());
        for (column, &k) in movable.iter().enumerate() {
            let mut beside = point.clone();
            beside[k].1 = Real::Exact(point[k].1.to_ratio() + &nudge);
            for (row, moved) in at(&beside)?.iter().enumerate() {
                jacobian[(row, column)] = ((middle(moved) - middle(&values[row])) / &nudge).to_f64().value();
            }
        }
        let largest = Some(jacobian.amax()).filter(|largest| largest.is_normal())?;
        let right = DVector::from_iterator(values.len(), values.iter().map(Real::to_f64));
        let step = jacobian.try_svd(true, true, f64::EPSILON, 200)?.solve(&right, 1e-13 * largest).ok()?;
        for (&k, change) in movable.iter().zip(&step) {
            point[k].1 = Real::Exact(point[k].1.to_ratio() - RBig::try_from(*change).ok()?);
        }
        let scale = movable.iter().map(|&k| point[k].1.size()).fold(-100.0, f64::max);
        if step.amax().log2() < scale - ROOT_BITS {
            let margin = RBig::from(2).pow((scale - ROOT_BITS) as isize);
            let simplest = |x: &Real| Real::Exact(RBig::simplest_in(x.to_ratio() - &margin, x.to_ratio() + &margin));
            let exact = moved(&point, movable, simplest);
            if is_solution(at(&exact)) {
                return Some(exact);
            }
            return Some(moved(&point, movable, |x| {
                evaluator.arithmetic.blur(x, scale - ROOT_BITS).unwrap_or(x.clone())
            }));
        }
    }
    None
}

fn moved(point: &Point, movable: &[usize], change: impl Fn(&Real) -> Real) -> Point {
    let mut point = point.clone();
    movable.iter().for_each(|&k| point[k].1 = change(&point[k].1));
    point
}

fn is_solution(residuals: Option<Vec<Real>>) -> bool {
    residuals.is_some_and(|residuals| residuals.iter().all(|value| value.sign() == Some(Ordering::Equal)))
}

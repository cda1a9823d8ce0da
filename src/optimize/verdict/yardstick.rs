//! What counts as near, for a point whose units are unknown.

use crate::optimize::Problem;
use crate::optimize::vector::{largest, scattered, zip};

/// How near a stationary point must be.
#[derive(Clone, Copy, PartialEq)]
pub enum Standard {
    /// Near enough to stop a method that is still improving: 9 digits.
    Tight,
    /// 6 digits.
    Loose,
    /// 6 digits, or as near as rounding error in the value can tell: for a method that can do no more.
    Final,
}

/// The sizes against which a move in each coordinate is measured.
pub struct Yardstick {
    /// The coordinate itself; but no more than the way it has come, and not vanishing if it tends to zero.
    pub fine: Vec<f64>,
    /// The larger of the coordinate and the way it has come, or 1 if both are zero.
    pub coarse: Vec<f64>,
}

impl Yardstick {
    /// For the point `x`, reached by way of the `past` points.
    pub fn new<'a>(x: &[f64], past: impl IntoIterator<Item = &'a [f64]>) -> Self {
        let mut travel = vec![0.0_f64; x.len()];
        for point in past {
            travel.iter_mut().zip(x.iter().zip(point)).for_each(|(far, (x, old))| *far = far.max((x - old).abs()));
        }
        let or_one = |size: f64| if size.is_normal() { size } else { 1.0 };
        Self {
            fine: zip(x, &travel, |x, travel| x.abs().min(travel).max(1e-3 * travel).max(1e-6 * x.abs())),
            coarse: zip(x, &travel, |x, travel| or_one(x.abs().max(travel))),
        }
    }

    /// Whether a move is as short as can be asked of a point in a bottom flatter than a parabola.
    pub fn is_half_precise(&self, step: &[f64]) -> bool {
        (0..step.len()).all(|i| step[i].abs() <= (1e-2 * self.fine[i]).min(1e-5 * self.coarse[i]))
    }
}

/// Whether `change` is slight: lost in the digits of `f`, or a small `share` of how f varies over a long move.
/// Beside a pole it is not, though steps are short and the formula's own rounding error is large.
pub fn is_slight(change: f64, share: f64, problem: &Problem, x: &[f64], f: f64, yardstick: &Yardstick) -> bool {
    change <= 1e-12 * f.abs() || change <= share * variation(problem, x, f, &yardstick.coarse, 0.1)
}

/// How much the value `f` at `x` changes when every coordinate moves by about `share` of its size.
pub fn variation(problem: &Problem, x: &[f64], f: f64, sizes: &[f64], share: f64) -> f64 {
    let direction = zip(&scattered(x.len(), 0), sizes, |v, size| v * size);
    largest(&[share, -share].map(|length| problem.objective.value(&problem.bounds.along(x, length, &direction)) - f))
}

//! What counts as near, for a point whose units are unknown.

use crate::optimize::vector::zip;

/// The longest move in a bottom flatter than a parabola, as a share of each coordinate's fine size.
pub const HALF_PRECISE: f64 = 1e-2;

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

impl Standard {
    /// The longest Newton's step, as a share of each coordinate's fine size.
    pub fn tolerance(self) -> f64 {
        if self == Self::Tight { 1e-9 } else { 1e-6 }
    }
}

/// The sizes against which a move in each coordinate is measured.
pub struct Scales {
    /// The coordinate itself; but no more than the way it has come, and not vanishing if it tends to zero.
    pub fine: Vec<f64>,
    /// The larger of the coordinate and the way it has come, or 1 if both are zero.
    pub coarse: Vec<f64>,
}

impl Scales {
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

    /// With no fine size beyond the coordinate itself.
    pub fn local(&self, x: &[f64]) -> Self {
        Self { fine: zip(&self.fine, x, |size, x| size.min(x.abs())), coarse: self.coarse.clone() }
    }

    /// `share` of each fine size, and never nothing.
    pub fn fine_step(&self, share: f64) -> Vec<f64> {
        self.fine.iter().map(|size| share * size.max(1e-100)).collect()
    }

    /// Whether a move is as short as can be asked of a point in a bottom flatter than a parabola.
    pub fn is_half_precise(&self, step: &[f64]) -> bool {
        (0..step.len()).all(|i| step[i].abs() <= (HALF_PRECISE * self.fine[i]).min(1e-5 * self.coarse[i]))
    }
}

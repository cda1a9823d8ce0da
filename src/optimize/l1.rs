//! A smooth function plus terms `weight·|x[j] - centre|`, one to a coordinate, as in the lasso.

use std::sync::{Arc, OnceLock};

use super::Bounds;
use super::objective::{Column, Squares};
use crate::diagnostic::interrupt;

pub struct L1Terms {
    /// Zero for a coordinate that has none.
    pub weights: Vec<f64>,
    pub centres: Vec<f64>,
}

/// The smooth part, where it is a sum of squares.
pub struct Residuals {
    pub squares: Box<dyn Squares>,
    pub is_linear: bool,
    /// That of linear residuals, which is the same everywhere.
    jacobian: OnceLock<Option<Arc<[Column]>>>,
}

impl L1Terms {
    pub fn is_at_kink(&self, j: usize, x: f64) -> bool {
        self.weights[j] > 0.0 && x == self.centres[j]
    }

    /// The slope of one coordinate's term, which is taken to be 0 at its kink.
    pub fn slope(&self, j: usize, x: f64) -> f64 {
        if x == self.centres[j] { 0.0 } else { self.weights[j].copysign(x - self.centres[j]) }
    }

    /// The smooth part's gradient, from that of the whole.
    pub fn smooth_gradient(&self, x: &[f64], gradient: &[f64]) -> Vec<f64> {
        (0..x.len()).map(|j| gradient[j] - self.slope(j, x[j])).collect()
    }

    /// The whole's gradient, less what the kinks at `x` can hold back.
    pub fn least_subgradient(&self, x: &[f64], gradient: &[f64]) -> Vec<f64> {
        let held = |j: usize| {
            if self.is_at_kink(j, x[j]) { gradient[j].clamp(-self.weights[j], self.weights[j]) } else { 0.0 }
        };
        (0..x.len()).map(|j| gradient[j] - held(j)).collect()
    }

    /// The soft threshold: the proximal map of one coordinate's term, within its bounds.
    pub fn shrunk(&self, j: usize, x: f64, rate: f64, bounds: &Bounds) -> f64 {
        let ((lower, upper), threshold) = (bounds.of(j), rate * self.weights[j]);
        let offset = x - self.centres[j];
        (if offset.abs() <= threshold { self.centres[j] } else { x - threshold.copysign(offset) }).clamp(lower, upper)
    }

    /// How much the terms change from `x` to `next`.
    pub fn change(&self, x: &[f64], next: &[f64]) -> f64 {
        (0..x.len())
            .map(|j| self.weights[j] * ((next[j] - self.centres[j]).abs() - (x[j] - self.centres[j]).abs()))
            .sum()
    }
}

impl Residuals {
    pub fn new(squares: Box<dyn Squares>, is_linear: bool) -> Self {
        Self { squares, is_linear, jacobian: OnceLock::new() }
    }

    pub fn jacobian(&self, x: &[f64]) -> Arc<[Column]> {
        let form = || Arc::from(self.squares.columns(x));
        self.is_linear.then(|| interrupt::once(&self.jacobian, || Some(form())).cloned()).flatten().unwrap_or_else(form)
    }
}

//! Limits on single variables.

use std::sync::Arc;

use super::vector::plus;
use crate::diagnostic::Result;
use crate::fail;

/// A lower and an upper limit for each coordinate. The default has none.
#[derive(Clone, Debug, Default)]
pub struct Bounds(Arc<Vec<(f64, f64)>>);

impl Bounds {
    pub const OPEN: (f64, f64) = (f64::NEG_INFINITY, f64::INFINITY);

    pub fn is_open(&self) -> bool {
        self.0.is_empty()
    }

    pub fn of(&self, coordinate: usize) -> (f64, f64) {
        self.0.get(coordinate).copied().unwrap_or(Self::OPEN)
    }

    /// Narrows one coordinate's limits. `name` is for the error when nothing is left between them.
    pub fn restrict(&mut self, coordinate: usize, lower: f64, upper: f64, name: impl Fn() -> String) -> Result<()> {
        let (old_lower, old_upper) = self.of(coordinate);
        let (lower, upper) = (lower.max(old_lower), upper.min(old_upper));
        if lower > upper || lower == f64::INFINITY || upper == f64::NEG_INFINITY {
            fail!("no value of `{}` is at least {lower} and at most {upper}", name());
        }
        let limits = Arc::make_mut(&mut self.0);
        limits.resize(limits.len().max(coordinate + 1), Self::OPEN);
        limits[coordinate] = (lower, upper);
        Ok(())
    }

    /// Whether `x` is one of the coordinate's limits.
    pub fn touches(&self, coordinate: usize, x: f64) -> bool {
        let (lower, upper) = self.of(coordinate);
        x == lower || x == upper
    }

    pub fn is_fixed(&self, coordinate: usize) -> bool {
        let (lower, upper) = self.of(coordinate);
        lower == upper
    }

    /// Whichever of the coordinate's limits is nearer to `x`.
    pub fn nearest(&self, coordinate: usize, x: f64) -> f64 {
        let (lower, upper) = self.of(coordinate);
        if x - lower <= upper - x { lower } else { upper }
    }

    /// Moves `x` to the nearest point within the bounds.
    pub fn project(&self, x: &mut [f64]) {
        x.iter_mut().zip(self.0.iter()).for_each(|(x, &(lower, upper))| *x = x.clamp(lower, upper));
    }

    /// The point `x + length·direction`, projected.
    pub fn along(&self, x: &[f64], length: f64, direction: &[f64]) -> Vec<f64> {
        let mut moved = plus(x, length, direction);
        self.project(&mut moved);
        moved
    }

    /// Whether a move of this sign from `x` would leave the bounds at once.
    pub fn blocks(&self, coordinate: usize, x: f64, movement: f64) -> bool {
        let (lower, upper) = self.of(coordinate);
        (x <= lower && movement < 0.0) || (x >= upper && movement > 0.0) || lower == upper
    }

    /// The coordinates that the gradient presses against a bound.
    pub fn held(&self, x: &[f64], gradient: &[f64]) -> Vec<usize> {
        (0..self.0.len()).filter(|&i| self.blocks(i, x[i], -gradient[i])).collect()
    }

    /// The gradient without the components that press against a bound.
    pub fn free_part(&self, x: &[f64], gradient: &[f64]) -> Vec<f64> {
        let mut free = gradient.to_vec();
        self.held(x, gradient).into_iter().for_each(|i| free[i] = 0.0);
        free
    }
}

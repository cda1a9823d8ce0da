//! What is to be solved: an objective, bounds on its variables, and which way is better.

use std::sync::Arc;

use nalgebra::DMatrix;

use super::Objective;
use super::curvature::SMALL;
use crate::diagnostic::Result;
use crate::fail;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Sense {
    #[default]
    Minimize,
    Maximize,
}

impl Sense {
    /// Turns a value of the objective into one of the user's function.
    pub fn shown(self, value: f64) -> f64 {
        self.pick(value, 0.0 - value)
    }

    pub fn pick<T>(self, minimizing: T, maximizing: T) -> T {
        match self {
            Self::Minimize => minimizing,
            Self::Maximize => maximizing,
        }
    }
}

#[derive(Clone)]
pub struct Problem {
    /// Always minimized: under [`Sense::Maximize`] it is the negative of the user's function.
    pub objective: Arc<dyn Objective>,
    pub bounds: Bounds,
    pub sense: Sense,
}

impl Problem {
    /// Minimizing without bounds.
    pub fn new(objective: Arc<dyn Objective>) -> Self {
        Self { objective, bounds: Bounds::default(), sense: Sense::Minimize }
    }

    pub fn within(self, bounds: Bounds) -> Self {
        Self { bounds, ..self }
    }

    pub fn dimension(&self) -> usize {
        self.objective.dimension()
    }

    /// The value and the gradient.
    pub fn slope(&self, x: &[f64]) -> (f64, Vec<f64>) {
        let mut gradient = vec![0.0; x.len()];
        (self.objective.gradient(x, &mut gradient), gradient)
    }

    /// The least difference in value that means something near `x`: the rounding of the formula, and of `x` itself.
    pub fn noise(&self, x: &[f64], f: f64, gradient: &[f64]) -> f64 {
        let finite = |error: f64| if error.is_finite() { error.abs() } else { 0.0 };
        let of_point: f64 = x.iter().zip(gradient).map(|(x, slope)| finite(f64::EPSILON * x * slope)).sum();
        2.0 * (finite(self.objective.rounding(x)).max(f64::EPSILON * f.abs()) + of_point)
    }

    /// The arguments of the kinks and their Jacobian, unless that dense matrix could be huge.
    pub fn switches(&self, x: &[f64]) -> Option<(Vec<f64>, DMatrix<f64>)> {
        (self.objective.cost().saturating_mul(x.len() as u64) <= 200_000_000).then(|| self.objective.switches(x))?
    }

    /// Rough operations in forming and factoring the Hessian, which is taken to be sparse unless it is small.
    pub fn hessian_cost(&self) -> u64 {
        let n = self.dimension() as u64;
        self.objective.cost() * (2 + n.min(10)) + if n <= SMALL as u64 { n * n * n / 8 } else { 100 * n }
    }
}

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

    /// Moves `x` to the nearest point within the bounds.
    pub fn project(&self, x: &mut [f64]) {
        x.iter_mut().zip(self.0.iter()).for_each(|(x, &(lower, upper))| *x = x.clamp(lower, upper));
    }

    /// The point `x + length·direction`, projected.
    pub fn along(&self, x: &[f64], length: f64, direction: &[f64]) -> Vec<f64> {
        let mut moved = super::vector::plus(x, length, direction);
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

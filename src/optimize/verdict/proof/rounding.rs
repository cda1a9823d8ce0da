//! What enclosures at a point tell of the rounding error in its derivatives.

use nalgebra::DMatrix;

use super::{PASSING_WORK, Proof};
use crate::interval::{Interval, Jet, Jets};
use crate::optimize::Problem;

/// The value and derivatives at every point that rounds to a given one.
pub struct Enclosed {
    jet: Jet,
    dimension: usize,
}

impl Enclosed {
    /// `None` if that is long work, f is not smooth there, or a part of it overflows.
    pub fn at(problem: &Problem, x: &[f64]) -> Option<Self> {
        let formula = problem.objective.symbolic().filter(|formula| !Proof::is_beyond(formula, PASSING_WORK))?;
        let point: Vec<Jet> = x.iter().enumerate().map(|(i, &x)| Jet::variable(i, Interval::decimal(x))).collect();
        let jet = formula.program().run(&mut Jets::smooth(), &point);
        let is_finite = jet.value.width().is_finite() && (0..x.len()).all(|i| jet.curvature(i, i).width().is_finite());
        is_finite.then_some(Self { jet, dimension: x.len() })
    }

    pub fn value(&self) -> Interval {
        self.jet.value
    }

    /// With zero for each entry that is lost in its rounding error, if there is one. Scaling by the diagonal would
    /// make such an entry look like real curvature.
    pub fn hessian_without_noise(&self) -> Option<DMatrix<f64>> {
        let entries = DMatrix::from_fn(self.dimension, self.dimension, |i, j| self.jet.curvature(i, j));
        let is_noise = |entry: &Interval| entry.contains(0.0) && !entry.is_zero();
        entries
            .iter()
            .any(is_noise)
            .then(|| entries.map(|entry| if entry.contains(0.0) { 0.0 } else { entry.middle() }))
    }

    pub fn is_level_along_an_axis(&self) -> bool {
        (0..self.dimension).any(|i| self.jet.curvature(i, i).is_zero() && self.jet.slope(i).contains(0.0))
    }

    /// Whether f depends on some coordinate by less than the least double, as it does where an exponential underflows.
    pub fn has_underflowed(&self, gradient: &[f64]) -> bool {
        let is_lost = |i: usize| !self.jet.slope(i).is_zero() && self.jet.curvature(i, i).contains(0.0);
        gradient
            .iter()
            .enumerate()
            .any(|(i, &slope)| slope == 0.0 && is_lost(i) && self.jet.slope(i).magnitude() < 1e-200)
    }
}

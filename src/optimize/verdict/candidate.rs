//! A point under examination.

use super::probes::ray::Prober;
use super::proof::Enclosed;
use super::{Scales, Standard};
use crate::interval::Interval;
use crate::optimize::Problem;
use crate::optimize::vector::{largest, scattered, zip};

#[derive(Clone, Copy)]
pub struct Candidate<'a> {
    pub problem: &'a Problem,
    pub x: &'a [f64],
    /// The value and the gradient at `x`.
    pub f: f64,
    pub g: &'a [f64],
    pub scales: &'a Scales,
    pub standard: Standard,
}

impl<'a> Candidate<'a> {
    /// Whether a pole, or an edge that is not in the domain, lies within this share of a long move.
    pub fn is_beside_a_gap(self, reach: f64) -> bool {
        let Candidate { problem, x, scales, .. } = self;
        let near = |i: usize| Interval::around(x[i], 4.0 * f64::EPSILON * x[i].abs() + reach * scales.coarse[i]);
        problem.has_a_gap_in(&(0..x.len()).map(near).collect::<Vec<_>>())
    }

    /// Whether f is linear along some coordinate, and level, as a sum of distances is between its middle two.
    pub fn is_level_between_kinks(self) -> bool {
        self.problem.objective.has_kinks()
            && Enclosed::at(self.problem, self.x).is_some_and(|f| f.is_level_along_an_axis())
    }

    pub fn is_final(self) -> bool {
        self.standard == Standard::Final
    }

    pub fn is_on_a_bound(self) -> bool {
        self.x.iter().enumerate().any(|(i, &x)| self.problem.bounds.touches(i, x))
    }

    /// The multiple of `direction` that moves some coordinate by its coarse size.
    pub fn long_move(self, direction: &[f64]) -> f64 {
        1.0 / largest(&zip(direction, &self.scales.coarse, |d, length| d / length))
    }

    /// How much f rises over the move `length·direction`, kept within the bounds.
    pub fn rise(self, length: f64, direction: &[f64]) -> f64 {
        self.problem.objective.value(&self.problem.bounds.along(self.x, length, direction)) - self.f
    }

    /// How much f changes when every coordinate moves by about `share` of its size.
    pub fn variation(self, sizes: &[f64], share: f64) -> f64 {
        let direction = zip(&scattered(self.x.len(), 0), sizes, |v, size| v * size);
        largest(&[share, -share].map(|length| self.rise(length, &direction)))
    }

    pub fn variation_over_a_long_move(self) -> f64 {
        self.variation(&self.scales.coarse, 0.1)
    }

    /// Whether `change` is slight: lost in the digits of f, or a small `share` of how f varies over a long move.
    /// Beside a pole it is not, though steps are short and the formula's own rounding error is large.
    pub fn is_slight(self, change: f64, share: f64) -> bool {
        change <= 1e-12 * self.f.abs() || change <= share * self.variation_over_a_long_move()
    }

    /// For which changes in value of a few times `noise` do not count.
    pub fn prober(self, noise: f64) -> Prober<'a> {
        Prober { candidate: self, margin: 4.0 * noise, curvature: None }
    }
}

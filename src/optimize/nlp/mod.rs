//! Nonlinear programs in standard form: minimize `f(x)` within bounds, with each `c(x)` at most 0 or equal to 0.
//!
//! The Lagrangian is `f + y·c`. Nothing here knows of runs or verdicts: methods and tests are built from these parts.

pub mod active_set;
mod estimate;
mod feasibility;
pub mod interior;
mod lifting;
mod proximal;
mod standard;
mod structure;
mod subproblems;
mod units;

pub use active_set::KktPoint;
pub use feasibility::LeastViolation;
use itertools::izip;
pub use proximal::Proximal;
pub use standard::StandardForm;
pub use structure::Structure;
pub use subproblems::{QuadraticModel, Restricted};
pub use units::{Units, sizes};

use super::Bounds;
use super::vector::is_finite;

pub trait Nlp {
    fn structure(&self) -> &Structure;

    fn bounds(&self) -> &Bounds;

    /// `f` and `c`.
    fn values(&self, x: &[f64]) -> (f64, Vec<f64>);

    fn at(&self, x: Vec<f64>) -> Point;

    /// The entries of the Hessian of `weight·f + y·c`, in the order of the structure's pattern.
    fn hessian(&self, x: &[f64], weight: f64, y: &[f64]) -> Vec<f64>;
}

/// A point with the values and first derivatives there.
#[derive(Clone)]
pub struct Point {
    pub x: Vec<f64>,
    pub f: f64,
    pub g: Vec<f64>,
    pub c: Vec<f64>,
    /// For each row, the sum of the sizes of its terms.
    pub terms: Vec<f64>,
    /// In the order of the structure's cells.
    pub jacobian: Vec<f64>,
}

impl Point {
    /// A row holds if it fails by no more than this share of the numbers that it is made of.
    pub const ROUNDING: f64 = 1e-13;

    pub fn is_defined(&self) -> bool {
        self.f.is_finite() && is_finite(&self.c) && is_finite(&self.x)
    }

    /// `g + Jᵀy`
    pub fn lagrangian_gradient(&self, structure: &Structure, y: &[f64]) -> Vec<f64> {
        let mut gradient = self.g.clone();
        structure
            .entries(&self.jacobian)
            .filter(|&(i, ..)| y[i] != 0.0)
            .for_each(|(i, j, entry)| gradient[j] += entry * y[i]);
        gradient
    }

    /// How far each row can move if each coordinate does by `moves`.
    pub fn reach(&self, structure: &Structure, moves: &[f64]) -> Vec<f64> {
        let mut reach = vec![0.0; self.c.len()];
        let finite = structure.entries(&self.jacobian).filter(|(.., entry)| entry.is_finite());
        finite.for_each(|(i, j, entry)| reach[i] += (entry * moves[j]).abs());
        reach
    }

    /// The size of the numbers that make up each row, which its rounding error is a share of.
    pub fn magnitudes(&self, structure: &Structure) -> Vec<f64> {
        izip!(self.reach(structure, &self.x), &self.terms).map(|(reach, terms)| reach + terms).collect()
    }

    /// How far from 0 each row may be and count as 0, if each coordinate is uncertain by `moves`.
    pub fn tolerances(&self, structure: &Structure, moves: &[f64]) -> Vec<f64> {
        super::vector::plus(&self.reach(structure, moves), Self::ROUNDING, &self.magnitudes(structure))
    }

    /// Whether every row holds, to within rounding error.
    pub fn is_feasible(&self, structure: &Structure) -> bool {
        let holds = |(violation, size): (f64, f64)| violation <= Self::ROUNDING * size;
        self.is_defined() && structure.violations(&self.c).zip(self.magnitudes(structure)).all(holds)
    }
}

//! Second derivatives at a point, however they are stored, measured in units that the problem itself supplies.

mod factor;
mod spectrum;

use std::sync::Arc;

pub use factor::Factor;
use nalgebra::{DMatrix, DVectorView};
pub use spectrum::{MOST_EIGENVALUES, Mode, stable_rate};

use super::objective::{Hessian, Objective};
use super::vector::{dot, norm, scattered, zip};
pub use crate::linalg::SINGULAR;
use crate::linalg::SparseSymmetric;

/// Up to this many variables, all eigenvectors are computed.
pub const SMALL: usize = 100;
/// The shift that makes a matrix definite if it is only singular.
pub const LEAST_SHIFT: f64 = 1e-12;

/// In operations: a few milliseconds.
const LEAST_DEAR_HESSIAN: u64 = 10_000_000;

pub enum Matrix {
    Dense(DMatrix<f64>),
    Sparse(SparseSymmetric),
    /// `R` in `H = RᵀR`, which keeps twice the digits of `H`.
    Root(DMatrix<f64>),
    /// Known only by its products with vectors.
    Products(Arc<dyn Objective>, Vec<f64>),
}

/// A symmetric matrix `H`, restricted to the coordinates that are not held at a bound.
#[derive(Clone)]
pub struct Curvature {
    matrix: Arc<Matrix>,
    /// About `|H[i, i]|`. Lengths are `√Σ weight·step²`, which no change of a variable's unit alters.
    pub weights: Vec<f64>,
    held: Vec<bool>,
    /// Added to the diagonal in factoring, unless empty.
    damping: Vec<f64>,
}

impl Curvature {
    /// The Hessian at `x`. The gradient there serves only for the weights, and may be empty if they are not needed.
    pub fn at(objective: &Arc<dyn Objective>, x: &[f64], gradient: &[f64]) -> Self {
        if let Some(products) = Self::if_products_are_cheaper(objective, x, gradient) {
            return products;
        }
        let matrix = match objective.hessian(x) {
            Some(Hessian::Dense(dense)) => Matrix::Dense(dense),
            Some(Hessian::Sparse(sparse)) => Matrix::Sparse(sparse),
            None => Matrix::Products(objective.clone(), x.to_vec()),
        };
        Self::new(matrix, x, gradient)
    }

    /// How fast conjugate gradients converge cannot be known beforehand, so they are tried for as long as a dense
    /// factorization would take. At worst that doubles the work.
    fn if_products_are_cheaper(objective: &Arc<dyn Objective>, x: &[f64], gradient: &[f64]) -> Option<Self> {
        let n = Some(x.len()).filter(|n| (SMALL + 1..=Hessian::LARGEST_DENSE).contains(n))? as u64;
        let direct = Some(objective.dense_hessian_cost()? + n * n * n / 8).filter(|&cost| cost > LEAST_DEAR_HESSIAN)?;
        let products = Self::new(Matrix::Products(objective.clone(), x.to_vec()), x, gradient);
        // In exact arithmetic they end within n steps, and a step of Newton's method takes a few solves.
        let affordable = (direct / (3 * objective.cost() + 20 * n)).min(n / 4);
        products.is_solved_within(affordable as usize).then_some(products)
    }

    pub fn new(matrix: Matrix, x: &[f64], gradient: &[f64]) -> Self {
        let mut curvature =
            Self { matrix: Arc::new(matrix), weights: Vec::new(), held: vec![false; x.len()], damping: Vec::new() };
        curvature.weights = curvature.balanced_weights();
        for ((weight, x), slope) in curvature.weights.iter_mut().zip(x).zip(gradient) {
            if !weight.is_normal() {
                // With no curvature to go by, a unit step is as long as the coordinate itself.
                let guess = slope.abs() / if *x == 0.0 { 1.0 } else { x.abs() };
                *weight = if guess.is_normal() { guess } else { 1.0 };
            }
        }
        curvature
    }

    pub fn diagonal(&self) -> Vec<f64> {
        match &*self.matrix {
            Matrix::Dense(dense) => dense.diagonal().data.into(),
            Matrix::Sparse(sparse) => (0..self.held.len()).map(|j| sparse.values[sparse.pattern.starts[j]]).collect(),
            Matrix::Root(root) => root.column_iter().map(|column| column.norm_squared()).collect(),
            Matrix::Products(..) => {
                let probe = scattered(self.held.len(), 0);
                vec![norm(&self.times(&probe)) / norm(&probe); probe.len()]
            }
        }
    }

    /// The diagonal, raised where needed so that no scaled entry exceeds 1 (one sweep of Ruiz's equilibration).
    fn balanced_weights(&self) -> Vec<f64> {
        let diagonal: Vec<f64> = self.diagonal().into_iter().map(f64::abs).collect();
        let mut weights = diagonal.clone();
        self.for_each_entry(|i, j, entry| {
            let (a, b, entry) = (diagonal[i], diagonal[j], entry.abs());
            if i == j || entry < a.min(b) || !entry.is_normal() || entry / a * entry <= b {
                return;
            }
            let (for_i, for_j) = match (a > 0.0, b > 0.0) {
                (true, true) => (entry * a.sqrt() / b.sqrt(), entry * b.sqrt() / a.sqrt()),
                (true, false) => (a, entry / a * entry),
                (false, true) => (entry / b * entry, b),
                (false, false) => (entry, entry),
            };
            (weights[i], weights[j]) = (weights[i].max(for_i), weights[j].max(for_j));
        });
        weights
    }

    /// Visits the stored lower triangle, without the rows and columns that are held.
    fn for_each_entry(&self, mut visit: impl FnMut(usize, usize, f64)) {
        let free = |&i: &usize| !self.held[i];
        let columns = (0..self.held.len()).filter(free);
        match &*self.matrix {
            Matrix::Dense(dense) => {
                columns.for_each(|j| (j..dense.nrows()).filter(free).for_each(|i| visit(i, j, dense[(i, j)])));
            }
            Matrix::Sparse(SparseSymmetric { pattern, values }) => {
                for j in columns {
                    let slots = pattern.starts[j]..pattern.starts[j + 1];
                    for (&i, &entry) in pattern.rows[slots.clone()].iter().zip(&values[slots]).filter(|(i, _)| free(i))
                    {
                        visit(i, j, entry);
                    }
                }
            }
            Matrix::Root(_) | Matrix::Products(..) => {}
        }
    }

    /// Makes every diagonal entry positive, and stiff enough to keep its coordinate's step within about `sizes`.
    /// The second part vanishes with the gradient, so convergence stays quadratic.
    pub fn damp(&mut self, gradient: &[f64], sizes: &[f64]) {
        let pulls = zip(gradient, sizes, |slope, size| slope.abs() / size);
        self.damping = zip(&self.diagonal(), &pulls, |entry, pull| 2.0 * (-entry).max(0.0) + pull);
    }

    /// Rough operations in factoring it.
    pub fn cost(&self) -> u64 {
        let n = self.held.len() as u64;
        match &*self.matrix {
            Matrix::Dense(_) | Matrix::Root(_) => n * n * n / 8,
            Matrix::Sparse(sparse) => 30 * sparse.values.len() as u64,
            Matrix::Products(objective, _) => 200 * objective.cost(),
        }
    }

    /// Freezes exactly these coordinates.
    pub fn hold(&mut self, coordinates: &[usize]) {
        self.held.fill(false);
        coordinates.iter().for_each(|&i| self.held[i] = true);
    }

    /// `v` with zeros for the held coordinates.
    pub fn free(&self, v: &[f64]) -> Vec<f64> {
        v.iter().zip(&self.held).map(|(&v, &held)| if held { 0.0 } else { v }).collect()
    }

    pub fn times(&self, v: &[f64]) -> Vec<f64> {
        let mut product = vec![0.0; v.len()];
        match &*self.matrix {
            Matrix::Root(root) => product = root.tr_mul(&(root * DVectorView::from(&self.free(v)[..]))).data.into(),
            Matrix::Products(objective, x) => objective.hessian_times(x, &self.free(v), &mut product),
            _ => self.for_each_entry(|i, j, entry| {
                product[i] += entry * v[j];
                product[j] += if i == j { 0.0 } else { entry * v[i] };
            }),
        }
        self.free(&product)
    }

    /// `|H|·|v|`, in which no terms cancel. Only a rough guess if the entries are not stored.
    pub fn magnitudes_times(&self, v: &[f64]) -> Vec<f64> {
        if matches!(*self.matrix, Matrix::Root(_) | Matrix::Products(..)) {
            return self.times(&zip(v, &scattered(v.len(), 0), |v, sign| v * sign)).into_iter().map(f64::abs).collect();
        }
        let mut product = vec![0.0; v.len()];
        self.for_each_entry(|i, j, entry| {
            product[i] += (entry * v[j]).abs();
            product[j] += if i == j { 0.0 } else { (entry * v[i]).abs() };
        });
        product
    }

    /// Whether rounding a stationary point to `x` could alone have made this gradient.
    pub fn is_rounding_error(&self, gradient: &[f64], x: &[f64]) -> bool {
        gradient.iter().zip(self.magnitudes_times(x)).all(|(slope, size)| slope.abs() <= 2.0 * f64::EPSILON * size)
    }

    /// `vᵀHv`
    pub fn along(&self, v: &[f64]) -> f64 {
        match &*self.matrix {
            Matrix::Root(root) => (root * DVectorView::from(&self.free(v)[..])).norm_squared(),
            _ => dot(v, &self.times(v)),
        }
    }

    pub fn weighted(&self, v: &[f64]) -> Vec<f64> {
        zip(v, &self.weights, |v, weight| v * weight)
    }

    pub fn length(&self, step: &[f64]) -> f64 {
        norm(&zip(step, &self.weights, |step, weight| step * weight.sqrt()))
    }

    /// The length of a gradient, in the units of [`Self::length`].
    pub fn steepness(&self, gradient: &[f64]) -> f64 {
        norm(&zip(&self.free(gradient), &self.weights, |slope, weight| slope / weight.sqrt()))
    }

    /// How much the value changes when a minimizer is rounded to `x`.
    pub fn resolution(&self, x: &[f64]) -> f64 {
        let terms = self.diagonal().into_iter().zip(x).map(|(entry, x)| entry.abs() * (x * f64::EPSILON).powi(2));
        terms.zip(&self.held).filter(|(term, held)| term.is_finite() && !**held).map(|(term, _)| term).sum()
    }
}

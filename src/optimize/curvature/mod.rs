//! Second derivatives at a point, however they are stored, measured in units that the problem itself supplies.

mod band;
mod factor;

use std::sync::Arc;

pub use factor::Factor;
use nalgebra::{DMatrix, DVectorView};

use super::objective::{Hessian, Objective, SparseHessian};
use super::vector::{add, axis, dot, norm, scattered, times, zip};
use crate::diagnostic::interrupt;

/// Up to this many variables, all eigenvectors are computed.
pub const SMALL: usize = 100;
pub const MOST_EIGENVALUES: usize = 1000;
/// A scaled eigenvalue below this is rounding error.
pub const SINGULAR: f64 = 1e-14;

pub enum Matrix {
    Dense(DMatrix<f64>),
    Sparse(SparseHessian),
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

/// A direction of length 1 and the second derivative along it.
#[derive(Clone)]
pub struct Mode {
    pub direction: Vec<f64>,
    pub curvature: f64,
}

impl Curvature {
    /// The Hessian at `x`, where the gradient is `gradient`.
    pub fn at(objective: &Arc<dyn Objective>, x: &[f64], gradient: &[f64]) -> Self {
        let matrix = match objective.hessian(x) {
            Some(Hessian::Dense(dense)) => Matrix::Dense(dense),
            Some(Hessian::Sparse(sparse)) => Matrix::Sparse(sparse),
            None => Matrix::Products(objective.clone(), x.to_vec()),
        };
        Self::new(matrix, x, gradient)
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
            Matrix::Sparse(SparseHessian { pattern, values }) => {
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

    pub fn mode(&self, direction: &[f64]) -> Option<Mode> {
        let direction = self.free(direction);
        let length = self.length(&direction);
        let direction = length.is_normal().then(|| times(1.0 / length, &direction))?;
        Some(Mode { curvature: self.along(&direction), direction })
    }

    /// Every eigenvector of the scaled matrix, softest first, if the problem is small.
    pub fn modes(&self) -> Option<Vec<Mode>> {
        let n = self.held.len();
        let free: Vec<usize> = (0..n).filter(|&i| !self.held[i]).collect();
        if free.is_empty() || free.len() > SMALL {
            return free.is_empty().then(Vec::new);
        }
        let unit = |i: usize| 1.0 / self.weights[i].sqrt();
        let place = |i: usize| free.partition_point(|&other| other < i);
        let mut scaled = DMatrix::zeros(free.len(), free.len());
        self.for_each_entry(|i, j, entry| scaled[(place(i), place(j))] = entry * unit(i) * unit(j));
        if matches!(*self.matrix, Matrix::Root(_) | Matrix::Products(..)) {
            for (column, &j) in free.iter().enumerate() {
                let product = self.times(&axis(n, j, unit(j)));
                free.iter().enumerate().for_each(|(row, &i)| scaled[(row, column)] = product[i] * unit(i));
            }
        }
        let modes = eigenpairs(scaled)?.into_iter().map(|(curvature, vector)| {
            let mut direction = vec![0.0; n];
            free.iter().zip(vector).for_each(|(&i, entry)| direction[i] = entry * unit(i));
            Mode { direction, curvature }
        });
        Some(modes.collect())
    }

    /// The eigenvalues in the user's own units, ascending, unless there are too many.
    pub fn eigenvalues(&self) -> Option<Vec<f64>> {
        let n = Some(self.held.len()).filter(|&n| n <= MOST_EIGENVALUES)?;
        let matrix = DMatrix::from_iterator(n, n, (0..n).flat_map(|i| self.times(&axis(n, i, 1.0))));
        let matrix = faer::MatRef::from_column_major_slice(matrix.as_slice(), n, n);
        matrix.is_all_finite().then(|| matrix.self_adjoint_eigenvalues(faer::Side::Lower).ok())?
    }

    /// In a large problem, the estimate of the power method.
    pub fn highest_eigenvalue(&self) -> Option<f64> {
        if self.held.len() <= SMALL {
            return self.eigenvalues()?.pop();
        }
        let mut v = scattered(self.held.len(), 0);
        for _ in 0..60 {
            interrupt::check().ok()?;
            v = self.times(&times(1.0 / norm(&v), &v));
        }
        Some(self.along(&v) / dot(&v, &v))
    }

    /// The factors of `H + shift·diag(weights)` for about the least shift, from `least` up, that makes it definite.
    pub fn least_shifted(&self, least: f64) -> Option<(Factor<'_>, f64)> {
        let shifts = std::iter::successors(Some(least), |shift| Some(shift * if *shift < 1e-4 { 100.0 } else { 4.0 }));
        shifts.take(24).find_map(|shift| Some((self.factor(shift)?, shift)))
    }

    /// Newton's step, with the factors if `H` is positive definite. Otherwise the step of a definite matrix near it.
    pub fn descent(&self, gradient: &[f64]) -> Option<(Vec<f64>, Option<Factor<'_>>)> {
        let downhill = times(-1.0, &self.free(gradient));
        if let Some(factor) = self.factor(0.0) {
            return Some((factor.solve(&downhill), Some(factor)));
        }
        let Some(modes) = self.modes() else {
            let (factor, shift) = self.least_shifted(1e-12)?;
            let factor = if shift > 1e-12 { self.factor(2.0 * shift)? } else { factor };
            return Some((factor.solve(&downhill), None));
        };
        let mut step = vec![0.0; gradient.len()];
        for Mode { direction, curvature } in &modes {
            let pull = dot(direction, &downhill);
            // Along a level valley the pull is only the rounding error of this product.
            if pull.abs() > SINGULAR * self.steepness(gradient) {
                add(&mut step, pull / curvature.abs().max(SINGULAR), direction);
            }
        }
        Some((step, None))
    }

    /// The softest mode, by inverse iteration with the factors of a shifted matrix.
    pub fn softest(&self, factor: &Factor, iterations: usize, seed: u64) -> Option<Mode> {
        let mut direction = zip(&scattered(self.held.len(), seed), &self.weights, |v, weight| v / weight.sqrt());
        for _ in 0..iterations {
            direction = factor.solve(&self.weighted(&times(1.0 / self.length(&direction), &direction)));
        }
        self.mode(&direction)
    }
}

/// The eigenvalues, ascending, and eigenvectors of the symmetric matrix with this lower triangle.
fn eigenpairs(matrix: DMatrix<f64>) -> Option<Vec<(f64, Vec<f64>)>> {
    if !matrix.iter().all(|entry| entry.is_finite()) {
        return None;
    }
    let eigen = matrix.try_symmetric_eigen(f64::EPSILON, 100_000)?;
    let vectors = eigen.eigenvectors.column_iter().map(|column| column.iter().copied().collect());
    let mut pairs: Vec<(f64, Vec<f64>)> = eigen.eigenvalues.iter().copied().zip(vectors).collect();
    pairs.sort_by(|a, b| a.0.total_cmp(&b.0));
    Some(pairs)
}

//! Solving `(H + shift·diag(weights)) p = b`, by whichever Cholesky factorization suits how `H` is stored.

use nalgebra::{DMatrix, DVector};

use super::{Curvature, LEAST_SHIFT, Matrix, Mode, SINGULAR};
use crate::diagnostic::interrupt;
use crate::linalg::{Cholesky, SparseSymmetric};
use crate::optimize::vector::{add, dot, plus, scattered, times};

const MOST_CG_ITERATIONS: usize = 2000;

/// Proof that a shifted matrix is positive definite, and the means to solve with it.
pub struct Factor<'a> {
    curvature: &'a Curvature,
    form: Form,
}

enum Form {
    Direct(Cholesky),
    /// With the solution for a scattered right side, which showed the matrix to be definite.
    Iterative {
        shift: f64,
        probe: Vec<f64>,
    },
}

/// Why conjugate gradients stopped.
#[derive(PartialEq)]
enum End {
    Solved,
    NotDefinite,
    Limit,
}

impl Curvature {
    /// Whether conjugate gradients solve with it, or show that it is not definite, in so many steps.
    pub(super) fn is_solved_within(&self, iterations: usize) -> bool {
        self.probe(0.0, iterations).1 != End::Limit
    }

    fn probe(&self, shift: f64, iterations: usize) -> (Vec<f64>, End) {
        self.conjugate_gradients(shift, &self.free(&scattered(self.held.len(), 1)), iterations)
    }

    /// `None` unless the shifted matrix is positive definite.
    pub fn factor(&self, shift: f64) -> Option<Factor<'_>> {
        interrupt::check().ok()?;
        let form = match &*self.matrix {
            Matrix::Dense(_) => Form::Direct(self.factor_dense(shift)?),
            Matrix::Sparse(sparse) => Form::Direct(self.factor_sparse(sparse, shift)?),
            Matrix::Root(root) => Form::Direct(self.factor_root(root, shift)?),
            Matrix::Products(..) => {
                let (probe, end) = self.probe(shift, MOST_CG_ITERATIONS);
                (end != End::NotDefinite).then_some(Form::Iterative { shift, probe })?
            }
        };
        Some(Factor { curvature: self, form })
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
            let (factor, shift) = self.least_shifted(LEAST_SHIFT)?;
            let factor = if shift > LEAST_SHIFT { self.factor(2.0 * shift)? } else { factor };
            return Some((factor.solve(&downhill), None));
        };
        let mut step = vec![0.0; gradient.len()];
        for Mode { direction, curvature } in &modes {
            let pull = dot(direction, &downhill);
            // Along a level valley the pull is only rounding error. A real one shows once the walls are descended.
            let share = if curvature.abs() > LEAST_SHIFT { SINGULAR } else { SINGULAR.sqrt() };
            if pull.abs() > share * self.steepness(gradient) {
                add(&mut step, pull / curvature.abs().max(SINGULAR), direction);
            }
        }
        Some((step, None))
    }

    /// What the shift adds to a diagonal entry. A held coordinate gets a row of the identity.
    fn added(&self, i: usize, shift: f64) -> f64 {
        if self.held[i] { 1.0 } else { shift * self.weights[i] + self.damping.get(i).unwrap_or(&0.0) }
    }

    fn factor_dense(&self, shift: f64) -> Option<Cholesky> {
        let n = self.held.len();
        let mut matrix = DMatrix::from_diagonal(&DVector::from_fn(n, |i, _| self.added(i, shift)));
        self.for_each_entry(|i, j, entry| matrix[(i, j)] += entry);
        Cholesky::dense(matrix)
    }

    /// The QR factorization of `R` stacked on the root of the shift, so that `RᵀR` is never formed.
    fn factor_root(&self, root: &DMatrix<f64>, shift: f64) -> Option<Cholesky> {
        let (rows, n) = root.shape();
        let stacked = DMatrix::from_fn(rows + n, n, |i, j| match i.checked_sub(rows) {
            None if !self.held[j] => root[(i, j)],
            Some(i) if i == j => self.added(j, shift).sqrt(),
            _ => 0.0,
        });
        Cholesky::of_root(stacked)
    }

    fn factor_sparse(&self, matrix: &SparseSymmetric, shift: f64) -> Option<Cholesky> {
        Cholesky::sparse(matrix, |i, j, entry| {
            let kept = if self.held[i] || self.held[j] { 0.0 } else { entry };
            if i == j { kept + self.added(j, shift) } else { kept }
        })
    }

    fn conjugate_gradients(&self, shift: f64, b: &[f64], iterations: usize) -> (Vec<f64>, End) {
        let (mut solution, mut residual, mut direction) = (vec![0.0; b.len()], b.to_vec(), b.to_vec());
        let mut square = dot(b, b);
        let goal = 1e-20 * square;
        for _ in 0..iterations {
            if square <= goal {
                return (solution, End::Solved);
            }
            let mut product = self.times(&direction);
            (0..b.len()).for_each(|i| product[i] += self.added(i, shift) * direction[i]);
            let bend = dot(&direction, &product);
            if bend.is_nan() || bend <= SINGULAR * self.length(&direction).powi(2) || interrupt::requested() {
                return (solution, End::NotDefinite);
            }
            add(&mut solution, square / bend, &direction);
            add(&mut residual, -square / bend, &product);
            let previous = std::mem::replace(&mut square, dot(&residual, &residual));
            direction = plus(&residual, square / previous, &direction);
        }
        (solution, End::Limit)
    }
}

impl Factor<'_> {
    /// One step of inverse iteration, if it has been taken already.
    pub fn probe(&self) -> Option<&[f64]> {
        if let Form::Iterative { probe, .. } = &self.form { Some(probe) } else { None }
    }

    /// The solution, which is zero in the held coordinates.
    pub fn solve(&self, b: &[f64]) -> Vec<f64> {
        let b = self.curvature.free(b);
        match &self.form {
            // A factor by QR has rounding error where a held row should be zero.
            Form::Direct(factors) if matches!(*self.curvature.matrix, Matrix::Root(_)) => {
                self.curvature.free(&factors.solve(b))
            }
            Form::Direct(factors) => factors.solve(b),
            Form::Iterative { shift, .. } => self.curvature.conjugate_gradients(*shift, &b, MOST_CG_ITERATIONS).0,
        }
    }
}

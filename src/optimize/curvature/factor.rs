//! Solving `(H + shift·diag(weights)) p = b`, by whichever Cholesky factorization suits how `H` is stored.

use std::cell::RefCell;
use std::sync::{Arc, Weak};

use faer::linalg::solvers::{Llt, Solve};
use faer::sparse::linalg::solvers::{Llt as SparseLlt, SymbolicLlt};
use faer::sparse::{SparseColMatRef, SymbolicSparseColMatRef};
use faer::{MatMut, MatRef, Side};
use nalgebra::{DMatrix, DVector};

use super::band::Band;
use super::{Curvature, LEAST_SHIFT, Matrix, Mode, SINGULAR, SMALL};
use crate::diagnostic::interrupt;
use crate::optimize::objective::{Pattern, SparseHessian};
use crate::optimize::vector::{add, dot, plus, scattered, times};

const MOST_CG_ITERATIONS: usize = 2000;
/// A sparse matrix is factored as a band if that has at most this many times its entries.
const MOST_BAND_FILL: usize = 4;

/// Proof that a shifted matrix is positive definite, and the means to solve with it.
pub struct Factor<'a> {
    curvature: &'a Curvature,
    form: Form,
}

enum Form {
    /// `L` in `LLᵀ`.
    Triangle(DMatrix<f64>),
    Dense(Llt<f64>),
    Band(Band),
    Sparse(SparseLlt<usize, f64>),
    Iterative {
        shift: f64,
    },
}

impl Curvature {
    /// `None` unless the shifted matrix is positive definite.
    pub fn factor(&self, shift: f64) -> Option<Factor<'_>> {
        interrupt::check().ok()?;
        let form = match &*self.matrix {
            Matrix::Dense(_) => self.factor_dense(shift)?,
            Matrix::Sparse(sparse) => self.factor_sparse(sparse, shift)?,
            Matrix::Root(root) => self.factor_root(root, shift)?,
            Matrix::Products(..) => {
                let (_, definite) = self.conjugate_gradients(shift, &self.free(&scattered(self.held.len(), 1)));
                definite.then_some(Form::Iterative { shift })?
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

    fn factor_dense(&self, shift: f64) -> Option<Form> {
        let n = self.held.len();
        let mut matrix = DMatrix::from_diagonal(&DVector::from_fn(n, |i, _| self.added(i, shift)));
        self.for_each_entry(|i, j, entry| matrix[(i, j)] += entry);
        let diagonal = matrix.diagonal();
        let firm = |i: usize, pivot: f64| pivot * pivot > SINGULAR * diagonal[i];
        if n <= SMALL {
            let lower = matrix.cholesky()?.unpack();
            return (0..n).all(|i| firm(i, lower[(i, i)])).then_some(Form::Triangle(lower));
        }
        let factor = move || MatRef::from_column_major_slice(matrix.as_slice(), n, n).llt(Side::Lower);
        let factors = interrupt::aside_if_long(n.pow(3) / 8, factor).ok()?.ok()?;
        (0..n).all(|i| firm(i, factors.L()[(i, i)])).then_some(Form::Dense(factors))
    }

    /// The QR factorization of `R` stacked on the root of the shift, so that `RᵀR` is never formed.
    fn factor_root(&self, root: &DMatrix<f64>, shift: f64) -> Option<Form> {
        let (rows, n) = root.shape();
        let stacked = DMatrix::from_fn(rows + n, n, |i, j| match i.checked_sub(rows) {
            None if !self.held[j] => root[(i, j)],
            Some(i) if i == j => self.added(j, shift).sqrt(),
            _ => 0.0,
        });
        let sizes: Vec<f64> = stacked.column_iter().map(|column| column.norm()).collect();
        let lower = triangle(stacked).transpose();
        (0..n).all(|i| lower[(i, i)].abs() > SINGULAR * sizes[i]).then_some(Form::Triangle(lower))
    }

    fn factor_sparse(&self, SparseHessian { pattern, values }: &SparseHessian, shift: f64) -> Option<Form> {
        let n = self.held.len();
        let width = 1 + (0..n).map(|j| pattern.rows[pattern.starts[j + 1] - 1] - j).max()?;
        if n * width <= MOST_BAND_FILL * values.len() {
            let mut columns = vec![0.0; n * width];
            self.for_each_entry(|i, j, entry| columns[j * width + i - j] = entry);
            (0..n).for_each(|j| columns[j * width] += self.added(j, shift));
            return Band::factor(width, columns).map(Form::Band);
        }
        let mut values = values.clone();
        for j in 0..n {
            let column = pattern.starts[j]..pattern.starts[j + 1];
            column.filter(|&k| self.held[j] || self.held[pattern.rows[k]]).for_each(|k| values[k] = 0.0);
            values[pattern.starts[j]] += self.added(j, shift);
        }
        let shape = SymbolicSparseColMatRef::new_checked(n, n, &pattern.starts, None, &pattern.rows);
        let matrix = SparseColMatRef::new(shape, &values);
        SparseLlt::try_new_with_symbolic(analysis(pattern, shape)?, matrix, Side::Lower).ok().map(Form::Sparse)
    }

    /// The solution so far, and whether every direction met had positive curvature.
    fn conjugate_gradients(&self, shift: f64, b: &[f64]) -> (Vec<f64>, bool) {
        let (mut solution, mut residual, mut direction) = (vec![0.0; b.len()], b.to_vec(), b.to_vec());
        let mut square = dot(b, b);
        let goal = 1e-20 * square;
        for _ in 0..MOST_CG_ITERATIONS {
            if square <= goal {
                break;
            }
            let mut product = self.times(&direction);
            (0..b.len()).for_each(|i| product[i] += self.added(i, shift) * direction[i]);
            let bend = dot(&direction, &product);
            if bend.is_nan() || bend <= SINGULAR * self.length(&direction).powi(2) || interrupt::requested() {
                return (solution, false);
            }
            add(&mut solution, square / bend, &direction);
            add(&mut residual, -square / bend, &product);
            let previous = std::mem::replace(&mut square, dot(&residual, &residual));
            direction = plus(&residual, square / previous, &direction);
        }
        (solution, true)
    }
}

impl Factor<'_> {
    /// The solution, which is zero in the held coordinates.
    pub fn solve(&self, b: &[f64]) -> Vec<f64> {
        let mut x = self.curvature.free(b);
        let n = x.len();
        match &self.form {
            Form::Triangle(lower) => {
                let mut column = DVector::from_vec(x);
                lower.solve_lower_triangular_mut(&mut column);
                lower.tr_solve_lower_triangular_mut(&mut column);
                // A factor by QR has rounding error where a held row should be zero.
                return self.curvature.free(column.as_slice());
            }
            Form::Dense(factors) => factors.solve_in_place(MatMut::from_column_major_slice_mut(&mut x, n, 1)),
            Form::Sparse(factors) => factors.solve_in_place(MatMut::from_column_major_slice_mut(&mut x, n, 1)),
            Form::Band(band) => band.solve(&mut x),
            Form::Iterative { shift } => return self.curvature.conjugate_gradients(*shift, &x).0,
        }
        x
    }
}

/// `R` of the QR factorization.
pub fn triangle(matrix: DMatrix<f64>) -> DMatrix<f64> {
    let (rows, columns) = matrix.shape();
    if columns <= SMALL {
        return matrix.qr().unpack_r();
    }
    let factors = MatRef::from_column_major_slice(matrix.as_slice(), rows, columns).qr();
    DMatrix::from_fn(rows.min(columns), columns, |i, j| factors.thin_R()[(i, j)])
}

/// The ordering and fill of a pattern. They cost more than a factorization, so the last are kept.
fn analysis(pattern: &Arc<Pattern>, shape: SymbolicSparseColMatRef<usize>) -> Option<SymbolicLlt<usize>> {
    thread_local!(static LAST: RefCell<Option<(Weak<Pattern>, SymbolicLlt<usize>)>> = const { RefCell::new(None) });
    LAST.with_borrow_mut(|last| {
        if last.as_ref().is_none_or(|(known, _)| known.as_ptr() != Arc::as_ptr(pattern)) {
            *last = Some((Arc::downgrade(pattern), SymbolicLlt::try_new(shape, Side::Lower).ok()?));
        }
        last.as_ref().map(|(_, analysis)| analysis.clone())
    })
}

//! `LLᵀ` of a positive definite matrix, in the form that suits how the matrix is stored.

use std::cell::RefCell;
use std::sync::{Arc, Weak};

use faer::linalg::solvers::{Llt, Solve};
use faer::sparse::linalg::solvers::{Llt as SparseLlt, SymbolicLlt};
use faer::sparse::{SparseColMatRef, SymbolicSparseColMatRef};
use faer::{MatMut, Side};
use nalgebra::{DMatrix, DVector};

use super::band::Band;
use super::{Pattern, SINGULAR, SparseSymmetric, by_size};
use crate::diagnostic::interrupt;

/// A sparse matrix is factored as a band if that has at most this many times its entries.
const MOST_BAND_FILL: usize = 4;

/// Each constructor gives `None` unless the matrix is positive definite, or on Ctrl-C.
pub struct Cholesky(Form);

enum Form {
    /// `L`
    Triangle(DMatrix<f64>),
    Blocked(Llt<f64>),
    Band(Band),
    Sparse(SparseLlt<usize, f64>),
}

impl Cholesky {
    /// Reads only the lower triangle.
    pub fn dense(matrix: DMatrix<f64>) -> Option<Self> {
        let (n, diagonal) = (matrix.nrows(), matrix.diagonal());
        let factor = move || {
            let is_firm = |i: usize, pivot: f64| pivot * pivot > SINGULAR * diagonal[i];
            by_size(
                matrix,
                |small| {
                    let lower = small.cholesky()?.unpack();
                    (0..n).all(|i| is_firm(i, lower[(i, i)])).then_some(Form::Triangle(lower))
                },
                |large| {
                    let factors = large.llt(Side::Lower).ok()?;
                    (0..n).all(|i| is_firm(i, factors.L()[(i, i)])).then_some(Form::Blocked(factors))
                },
            )
        };
        interrupt::aside_if_long(n.pow(3) / 8, factor).ok()?.map(Self)
    }

    /// Of `AᵀA`, by the QR factorization of `A`, which keeps twice the digits. `A` has no more columns than rows.
    pub fn of_root(root: DMatrix<f64>) -> Option<Self> {
        let sizes: Vec<f64> = root.column_iter().map(|column| column.norm()).collect();
        let lower = qr_triangle(root).transpose();
        (0..sizes.len()).all(|i| lower[(i, i)].abs() > SINGULAR * sizes[i]).then_some(Self(Form::Triangle(lower)))
    }

    /// Of the matrix with `entry(row, column, value)` in place of each stored value.
    pub fn sparse(matrix: &SparseSymmetric, entry: impl Fn(usize, usize, f64) -> f64) -> Option<Self> {
        let (n, pattern) = (matrix.order(), &matrix.pattern);
        let width = 1 + (0..n).map(|j| pattern.rows[pattern.starts[j + 1] - 1] - j).max()?;
        if n * width <= MOST_BAND_FILL * matrix.values.len() {
            let mut columns = vec![0.0; n * width];
            matrix.lower_entries().for_each(|(i, j, value)| columns[j * width + i - j] = entry(i, j, value));
            return Band::factor(width, columns).map(Form::Band).map(Self);
        }
        let values: Vec<f64> = matrix.lower_entries().map(|(i, j, value)| entry(i, j, value)).collect();
        let shape = SymbolicSparseColMatRef::new_checked(n, n, &pattern.starts, None, &pattern.rows);
        let matrix = SparseColMatRef::new(shape, &values);
        let factors = SparseLlt::try_new_with_symbolic(analysis(pattern, shape)?, matrix, Side::Lower).ok()?;
        Some(Self(Form::Sparse(factors)))
    }

    pub fn solve(&self, mut b: Vec<f64>) -> Vec<f64> {
        let n = b.len();
        match &self.0 {
            Form::Triangle(lower) => {
                let mut column = DVector::from_vec(b);
                lower.solve_lower_triangular_mut(&mut column);
                lower.tr_solve_lower_triangular_mut(&mut column);
                return column.data.into();
            }
            Form::Blocked(factors) => factors.solve_in_place(MatMut::from_column_major_slice_mut(&mut b, n, 1)),
            Form::Sparse(factors) => factors.solve_in_place(MatMut::from_column_major_slice_mut(&mut b, n, 1)),
            Form::Band(band) => band.solve(&mut b),
        }
        b
    }
}

/// `R` of the QR factorization of `A`, so that `RᵀR = AᵀA`.
pub fn qr_triangle(matrix: DMatrix<f64>) -> DMatrix<f64> {
    let (rows, columns) = matrix.shape();
    by_size(
        matrix,
        |small| small.qr().unpack_r(),
        |large| {
            let factors = large.qr();
            DMatrix::from_fn(rows.min(columns), columns, |i, j| factors.thin_R()[(i, j)])
        },
    )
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

//! Matrix factorizations, in floating point and exact. Nothing here knows of formulas or objectives.

mod band;
mod bareiss;
mod cholesky;
mod congruence;
mod eigen;
pub mod lu;
mod minors;
pub mod product;
mod saddle;
mod sparse;

use std::ops::Range;

pub use bareiss::RationalMatrix;
pub use cholesky::{Cholesky, qr_triangle};
pub use congruence::Congruence;
pub use eigen::{
    dominant_eigenvalue, eigenvectors, is_symmetric, real_eigenvalues, singular_values, symmetric_eigen,
    symmetric_eigenvalues,
};
use faer::linalg::matmul::triangular::{self, BlockStructure};
use faer::{Accum, MatMut, MatRef, Par};
pub use minors::Minors;
use nalgebra::DMatrix;
pub use saddle::{Saddle, SaddlePattern};
pub use sparse::{Pattern, SparseSymmetric};

use crate::diagnostic::interrupt;

/// A scaled pivot or eigenvalue below this is rounding error.
pub const SINGULAR: f64 = 1e-14;

/// Up to this many columns nalgebra's plain loops are faster, and beyond it faer's blocked ones.
const MOST_UNBLOCKED: usize = 100;

/// Gives a matrix to the library that is faster at its size.
fn by_size<T>(matrix: DMatrix<f64>, small: impl FnOnce(DMatrix<f64>) -> T, large: impl FnOnce(MatRef<f64>) -> T) -> T {
    if matrix.ncols() <= MOST_UNBLOCKED { small(matrix) } else { large(view(&matrix)) }
}

/// `AᵀA`, from the columns of `A`.
pub fn gram(columns: &[&[f64]]) -> DMatrix<f64> {
    // A few rows at a time stay in the cache.
    const ROWS: usize = 256;
    let (rows, n) = (columns.first().map_or(0, |column| column.len()), columns.len());
    let over = |stretch: Range<usize>| {
        let (mut product, mut block) = (DMatrix::zeros(n, n), Vec::with_capacity(ROWS * n));
        for first in stretch.clone().step_by(ROWS).take_while(|_| !interrupt::requested()) {
            let height = ROWS.min(stretch.end - first);
            block.clear();
            columns.iter().for_each(|column| block.extend_from_slice(&column[first..first + height]));
            let (block, sum) = (
                MatRef::from_column_major_slice(&block, height, n),
                MatMut::from_column_major_slice_mut(product.as_mut_slice(), n, n),
            );
            let (lower, full) = (BlockStructure::TriangularLower, BlockStructure::Rectangular);
            triangular::matmul(sum, lower, Accum::Add, block.transpose(), full, block, full, 1.0, Par::Seq);
        }
        product
    };
    let mut product = match rows > 2 * ROWS && rows * n * n > 1_000_000 {
        true => {
            let (top, bottom) = rayon::join(|| over(0..rows / 2), || over(rows / 2..rows));
            top + bottom
        }
        false => over(0..rows),
    };
    product.fill_upper_triangle_with_lower_triangle();
    product
}

fn view(matrix: &DMatrix<f64>) -> MatRef<'_, f64> {
    MatRef::from_column_major_slice(matrix.as_slice(), matrix.nrows(), matrix.ncols())
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use super::*;

    /// Diagonally dominant, with a second diagonal `gap` rows from the main one.
    fn two_diagonals(n: usize, gap: usize) -> SparseSymmetric {
        let (mut pattern, mut values) = (Pattern { starts: vec![0], rows: Vec::new() }, Vec::new());
        for j in 0..n {
            for (i, value) in [(j, 3.0), (j + gap, -1.0)].into_iter().filter(|&(i, _)| i < n) {
                pattern.rows.push(i);
                values.push(value);
            }
            pattern.starts.push(values.len());
        }
        SparseSymmetric { pattern: Arc::new(pattern), values }
    }

    #[test]
    fn every_factorization_solves_the_same_system_at_either_size() {
        for (n, gap) in [(5, 1), (30, 20), (MOST_UNBLOCKED + 20, 2), (MOST_UNBLOCKED + 20, 50)] {
            let sparse = two_diagonals(n, gap);
            let (dense, wanted) = (sparse.to_dense(), nalgebra::DVector::from_fn(n, |i, _| i as f64 - 2.0));
            let b: Vec<f64> = (&dense * &wanted).data.into();
            let root = dense.clone().cholesky().unwrap().unpack().transpose();
            let factors =
                [Cholesky::dense(dense.clone()), Cholesky::sparse(&sparse, |_, _, v| v), Cholesky::of_root(root)];
            let by_lu = [lu::solve(dense, &b), lu::solve_sparse(&sparse, &b)].map(Option::unwrap);
            for x in factors.map(|factor| factor.unwrap().solve(b.clone())).into_iter().chain(by_lu) {
                assert!(x.iter().zip(&wanted).all(|(x, wanted)| (x - wanted).abs() < 1e-11), "{n}, {gap}: {x:?}");
            }
        }
    }

    #[test]
    fn a_singular_matrix_is_refused_at_either_size() {
        for n in [3, MOST_UNBLOCKED + 1] {
            let ones = DMatrix::repeat(n, n, 1.0);
            assert!(Cholesky::dense(ones.clone()).is_none() && lu::solve(ones, &vec![1.0; n]).is_none());
        }
    }
}

//! Gaussian elimination with partial pivoting, for a matrix that need not be definite.

use faer::ColRef;
use faer::linalg::solvers::Solve;
use faer::sparse::{SparseColMat, Triplet};
use nalgebra::{DMatrix, DVector, DVectorView};

use super::{SparseSymmetric, by_size};
use crate::diagnostic::{Result, interrupt};

/// In a matrix whose entries are scaled to about 1, a pivot this small is rounding error.
const LEAST_PIVOT: f64 = 4.0 * f64::EPSILON;

/// A singular matrix gives `None`, or entries that are not finite.
pub fn solve_sparse(matrix: &SparseSymmetric, vector: &[f64]) -> Option<Vec<f64>> {
    let triplets: Vec<_> = matrix.entries().map(|(row, column, value)| Triplet::new(row, column, value)).collect();
    let matrix = SparseColMat::<usize, f64>::try_new_from_triplets(vector.len(), vector.len(), &triplets).ok()?;
    Some(matrix.sp_lu().ok()?.solve(ColRef::from_slice(vector)).iter().copied().collect())
}

/// `None` if the matrix is singular to working precision, or on Ctrl-C. Rows and columns are scaled by powers of two
/// first, so that units do not pass for singularity.
pub fn solve(mut matrix: DMatrix<f64>, vector: &[f64]) -> Option<Vec<f64>> {
    let scale = |largest: f64| if largest.is_normal() { (-largest.log2().round()).exp2() } else { 1.0 };
    // The matrix is stored by columns, and going along its rows would be many times slower.
    let mut rows = DVector::zeros(vector.len());
    matrix
        .column_iter()
        .for_each(|column| rows.zip_apply(&column, |most: &mut f64, entry| *most = most.max(entry.abs())));
    rows.apply(|largest| *largest = scale(*largest));
    matrix.column_iter_mut().for_each(|mut column| column.component_mul_assign(&rows));
    let vector = rows.component_mul(&DVectorView::from(vector));
    let factors: Vec<f64> = matrix.column_iter().map(|column| scale(column.amax())).collect();
    matrix.column_iter_mut().zip(&factors).for_each(|(mut column, &factor)| column *= factor);
    let solution = interrupt::aside_if_long(vector.len().pow(3) / 4, move || solve_scaled(matrix, vector)).ok()??;
    Some(solution.iter().zip(factors).map(|(entry, factor)| entry * factor).collect())
}

fn solve_scaled(matrix: DMatrix<f64>, vector: DVector<f64>) -> Option<Vec<f64>> {
    by_size(
        matrix,
        |small| {
            let lu = small.lu();
            (lu.lu_internal().diagonal().amin() > LEAST_PIVOT).then(|| Some(lu.solve(&vector)?.data.into()))?
        },
        |large| {
            let lu = large.partial_piv_lu();
            let is_regular = (0..vector.len()).all(|i| lu.U()[(i, i)].abs() > LEAST_PIVOT);
            is_regular.then(|| lu.solve(ColRef::from_slice(vector.as_slice())).iter().copied().collect())
        },
    )
}

pub struct Determinant {
    pub value: f64,
    /// Whether the matrix is singular but for rounding error, which is then all that the value is.
    pub is_noise: bool,
    /// The logarithm of its size to base 10, which neither overflows nor underflows.
    pub magnitude: f64,
}

pub fn determinant(matrix: DMatrix<f64>) -> Result<Determinant> {
    interrupt::aside_if_long(matrix.nrows().pow(3), move || {
        let factors = matrix.clone().lu();
        let is_noise = factors.try_inverse().is_some_and(|inverse| !is_sound(&matrix, &inverse));
        let magnitude = factors.u().diagonal().iter().map(|pivot| pivot.abs().log10()).sum();
        Determinant { value: factors.determinant(), is_noise, magnitude }
    })
}

/// `None` if it would have no correct digit.
pub fn inverse(matrix: DMatrix<f64>) -> Result<Option<DMatrix<f64>>> {
    interrupt::aside_if_long(matrix.nrows().pow(3), move || {
        matrix.clone().lu().try_inverse().filter(|inverse| is_sound(&matrix, inverse))
    })
}

/// Whether an inverse has correct digits. Unlike the usual condition number, this one does not depend on the units of
/// rows or columns.
fn is_sound(matrix: &DMatrix<f64>, inverse: &DMatrix<f64>) -> bool {
    inverse.transpose().component_mul(matrix).iter().all(|condition| condition.abs() * f64::EPSILON < 0.1)
}

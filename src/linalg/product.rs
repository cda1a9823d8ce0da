//! Matrix products on memory that is already laid out, by columns.

pub use faer::Accum;
use faer::{MatMut, MatRef, Par};

/// Each column begins `stride` numbers after the last.
pub fn strided(numbers: &[f64], rows: usize, columns: usize, stride: usize) -> MatRef<'_, f64> {
    MatRef::from_column_major_slice_with_stride(numbers, rows, columns, stride)
}

pub fn strided_mut(numbers: &mut [f64], rows: usize, columns: usize, stride: usize) -> MatMut<'_, f64> {
    MatMut::from_column_major_slice_mut(&mut numbers[..stride * columns], stride, columns).subrows_mut(0, rows)
}

/// On this thread alone, so that the result does not depend on how many there are.
pub fn multiply(product: MatMut<f64>, accumulation: Accum, left: MatRef<f64>, right: MatRef<f64>) {
    faer::linalg::matmul::matmul(product, accumulation, left, right, 1.0, Par::Seq);
}

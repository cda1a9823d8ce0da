//! Symmetric matrices in compressed columns.

use std::sync::Arc;

use nalgebra::DMatrix;

/// The lower triangle by columns. Rows ascend in each column, and every diagonal entry is present.
pub struct SparseSymmetric {
    /// Shared among matrices of one shape, so that a factorization need analyse it only once.
    pub pattern: Arc<Pattern>,
    pub values: Vec<f64>,
}

pub struct Pattern {
    /// Column `j` holds the entries `starts[j]..starts[j + 1]`.
    pub starts: Vec<usize>,
    pub rows: Vec<usize>,
}

impl SparseSymmetric {
    pub fn order(&self) -> usize {
        self.pattern.starts.len() - 1
    }

    /// The row, column and value of each stored entry.
    pub fn lower_entries(&self) -> impl Iterator<Item = (usize, usize, f64)> {
        let Pattern { starts, rows } = &*self.pattern;
        let columns = starts.windows(2).enumerate();
        columns.flat_map(move |(j, ends)| (ends[0]..ends[1]).map(move |k| (rows[k], j, self.values[k])))
    }

    /// The row, column and value of each entry, in both triangles.
    pub fn entries(&self) -> impl Iterator<Item = (usize, usize, f64)> {
        let mirrored = |(i, j, value)| std::iter::once((i, j, value)).chain((i != j).then_some((j, i, value)));
        self.lower_entries().flat_map(mirrored)
    }

    pub fn to_dense(&self) -> DMatrix<f64> {
        let mut matrix = DMatrix::zeros(self.order(), self.order());
        self.entries().for_each(|(row, column, value)| matrix[(row, column)] = value);
        matrix
    }
}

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

impl Pattern {
    /// The diagonal and the distinct cells of the lower triangle, sorted into columns by counting.
    pub fn of_cells(n: usize, cells: impl Iterator<Item = (usize, usize)> + Clone) -> Self {
        let below = cells.filter(|(row, column)| row != column);
        let mut ends = vec![0; n + 1];
        below.clone().for_each(|(_, column)| ends[column + 1] += 1);
        (0..n).for_each(|column| ends[column + 1] += ends[column]);
        let mut unsorted = vec![0; ends[n]];
        below.for_each(|(row, column)| {
            unsorted[ends[column]] = row;
            ends[column] += 1;
        });
        let mut pattern = Self { starts: Vec::with_capacity(n + 1), rows: Vec::with_capacity(n + unsorted.len()) };
        for column in 0..n {
            let rows = &mut unsorted[if column == 0 { 0 } else { ends[column - 1] }..ends[column]];
            rows.sort_unstable();
            pattern.starts.push(pattern.rows.len());
            pattern.rows.push(column);
            pattern.rows.extend(rows.chunk_by(|a, b| a == b).map(|same| same[0]));
        }
        pattern.starts.push(pattern.rows.len());
        pattern
    }

    pub fn order(&self) -> usize {
        self.starts.len() - 1
    }

    /// The row and column of each entry.
    pub fn cells(&self) -> impl Iterator<Item = (usize, usize)> + Clone {
        let columns = self.starts.windows(2).enumerate();
        columns.flat_map(move |(j, ends)| self.rows[ends[0]..ends[1]].iter().map(move |&i| (i, j)))
    }

    /// Where a cell that it has is among the entries.
    pub fn slot(&self, row: usize, column: usize) -> usize {
        let (start, end) = (self.starts[column], self.starts[column + 1]);
        start + self.rows[start..end].partition_point(|&above| above < row)
    }

    /// The product of `v` and the matrix with these entries, which is zero if there are none.
    pub fn times(&self, values: &[f64], v: &[f64]) -> Vec<f64> {
        let mut product = vec![0.0; v.len()];
        for (j, ends) in self.starts.windows(2).enumerate().filter(|_| !values.is_empty()) {
            let mut sum = values[ends[0]] * v[j];
            for (&i, entry) in self.rows[ends[0] + 1..ends[1]].iter().zip(&values[ends[0] + 1..ends[1]]) {
                product[i] += entry * v[j];
                sum += entry * v[i];
            }
            product[j] += sum;
        }
        product
    }
}

impl SparseSymmetric {
    pub fn order(&self) -> usize {
        self.pattern.order()
    }

    pub fn times(&self, v: &[f64]) -> Vec<f64> {
        self.pattern.times(&self.values, v)
    }

    /// The row, column and value of each stored entry.
    pub fn lower_entries(&self) -> impl Iterator<Item = (usize, usize, f64)> {
        self.pattern.cells().zip(&self.values).map(|((i, j), &value)| (i, j, value))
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

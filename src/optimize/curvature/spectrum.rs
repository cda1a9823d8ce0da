//! Eigenvalues and eigenvectors: all of them in a small problem, and the extreme ones in a large one.

use nalgebra::DMatrix;

use super::{Curvature, Factor, Matrix, SMALL};
use crate::diagnostic::interrupt;
use crate::linalg::{symmetric_eigen, symmetric_eigenvalues};
use crate::optimize::vector::{axis, dot, norm, scattered, times, zip};

pub const MOST_EIGENVALUES: usize = 1000;
const POWER_ITERATIONS: usize = 60;

/// A direction of length 1 and the second derivative along it.
#[derive(Clone)]
pub struct Mode {
    pub direction: Vec<f64>,
    pub curvature: f64,
}

impl Curvature {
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
        let scaled = self.lower_triangle(&free, unit)?;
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
        symmetric_eigenvalues(self.lower_triangle(&Vec::from_iter(0..n), |_| 1.0)?).ok()?
    }

    /// The rows and columns in `kept`, which has all that are not held, each times its `unit`. `None` on Ctrl-C.
    fn lower_triangle(&self, kept: &[usize], unit: impl Fn(usize) -> f64) -> Option<DMatrix<f64>> {
        let place = |i: usize| kept.partition_point(|&other| other < i);
        let mut scaled = DMatrix::zeros(kept.len(), kept.len());
        self.for_each_entry(|i, j, entry| scaled[(place(i), place(j))] = entry * unit(i) * unit(j));
        if matches!(*self.matrix, Matrix::Root(_) | Matrix::Products(..)) {
            for (column, &j) in kept.iter().enumerate() {
                interrupt::check().ok()?;
                let product = self.times(&axis(self.held.len(), j, unit(j)));
                kept.iter().enumerate().for_each(|(row, &i)| scaled[(row, column)] = product[i] * unit(i));
            }
        }
        Some(scaled)
    }

    /// In a large problem, the estimate of the power method.
    pub fn highest_eigenvalue(&self) -> Option<f64> {
        if self.held.len() <= SMALL {
            return self.eigenvalues()?.pop();
        }
        let mut v = scattered(self.held.len(), 0);
        for _ in 0..POWER_ITERATIONS {
            interrupt::check().ok()?;
            v = self.times(&times(1.0 / norm(&v), &v));
        }
        Some(self.along(&v) / dot(&v, &v))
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

/// The largest rate at which gradient descent is stable, given the Hessian's highest eigenvalue.
pub fn stable_rate(highest: f64) -> Option<f64> {
    (highest > 0.0).then(|| 2.0 / highest)
}

/// The eigenvalues, ascending, and eigenvectors of the symmetric matrix with this lower triangle.
fn eigenpairs(matrix: DMatrix<f64>) -> Option<Vec<(f64, Vec<f64>)>> {
    let eigen = symmetric_eigen(matrix)?;
    let vectors = eigen.eigenvectors.column_iter().map(|column| column.iter().copied().collect());
    let mut pairs: Vec<(f64, Vec<f64>)> = eigen.eigenvalues.iter().copied().zip(vectors).collect();
    pairs.sort_by(|a, b| a.0.total_cmp(&b.0));
    Some(pairs)
}

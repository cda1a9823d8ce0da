//! Eigenvalues and eigenvectors. Each function gives `None` if an entry is not finite or the iteration does not converge.

use nalgebra::{DMatrix, Dyn, Schur, SymmetricEigen};

use super::view;
use crate::diagnostic::{Result, interrupt};

const MOST_ITERATIONS: usize = 100_000;

/// Of the symmetric matrix with this lower triangle, in no order.
pub fn symmetric_eigen(matrix: DMatrix<f64>) -> Option<SymmetricEigen<f64, Dyn>> {
    view(&matrix).is_all_finite().then(|| matrix.try_symmetric_eigen(f64::EPSILON, MOST_ITERATIONS))?
}

/// Of the symmetric matrix with this lower triangle, ascending.
pub fn symmetric_eigenvalues(matrix: DMatrix<f64>) -> Result<Option<Vec<f64>>> {
    interrupt::aside_if_long(matrix.nrows().pow(3), move || {
        let matrix = view(&matrix);
        matrix.is_all_finite().then(|| matrix.self_adjoint_eigenvalues(faer::Side::Lower).ok())?
    })
}

/// Those eigenvalues of any square matrix that are real, ascending.
pub fn real_eigenvalues(matrix: DMatrix<f64>) -> Result<Option<Vec<f64>>> {
    if is_symmetric(&matrix) {
        return symmetric_eigenvalues(matrix);
    }
    interrupt::aside_if_long(10 * matrix.nrows().pow(3), move || {
        let (n, is_finite) = (matrix.nrows(), view(&matrix).is_all_finite());
        let triangle = is_finite.then(|| Schur::try_new(matrix, f64::EPSILON, 100 * n))??.unpack().1;
        // A complex pair is a block of two rows on the diagonal.
        let is_coupled = |i: usize| (1..n).contains(&i) && triangle[(i, i - 1)] != 0.0;
        let mut real: Vec<f64> =
            (0..n).filter(|&i| !is_coupled(i) && !is_coupled(i + 1)).map(|i| triangle[(i, i)]).collect();
        real.sort_by(f64::total_cmp);
        Some(real)
    })
}

/// The eigenvalue of largest size, as its real part and the size of its imaginary part. The matrix goes by rows.
pub fn dominant_eigenvalue(n: usize, entries: &[f64]) -> Option<[f64; 2]> {
    let dominant = match *entries {
        _ if !entries.iter().all(|entry| entry.is_finite()) => return None,
        [only] => [only, 0.0],
        [a, b, c, d] => {
            let (mean, square) = (a.midpoint(d), (0.5 * (a - d)).powi(2) + b * c);
            if square < 0.0 { [mean, (-square).sqrt()] } else { [mean + square.sqrt().copysign(mean), 0.0] }
        }
        _ => {
            let all = faer::Mat::from_fn(n, n, |i, j| entries[i * n + j]).eigenvalues().ok()?;
            all.iter().map(|z| [z.re, z.im.abs()]).max_by(|a, b| a[0].hypot(a[1]).total_cmp(&b[0].hypot(b[1])))?
        }
    };
    Some(dominant)
}

pub fn is_symmetric(matrix: &DMatrix<f64>) -> bool {
    (matrix - matrix.transpose()).amax() <= 8.0 * f64::EPSILON * matrix.amax()
}

/// Descending.
pub fn singular_values(matrix: DMatrix<f64>) -> Result<Option<Vec<f64>>> {
    interrupt::aside_if_long(10 * matrix.len() * matrix.nrows().min(matrix.ncols()), move || {
        view(&matrix).singular_values().ok()
    })
}

/// Unit columns, by ascending eigenvalue. A matrix that is not symmetric needs its `eigenvalues`, and gives `None` if it
/// is defective: the vectors of each are the null space of `A - λI`.
pub fn eigenvectors(matrix: DMatrix<f64>, eigenvalues: Vec<f64>) -> Result<Option<DMatrix<f64>>> {
    let n = matrix.nrows();
    if is_symmetric(&matrix) {
        return interrupt::aside_if_long(10 * n.pow(3), move || {
            let spectrum = view(&matrix).self_adjoint_eigen(faer::Side::Lower).ok()?;
            Some(DMatrix::from_fn(n, n, |i, j| spectrum.U()[(i, j)]))
        });
    }
    let (noise, mut columns) = (1e-12 * matrix.norm(), Vec::new());
    for repeated in eigenvalues.chunk_by(|a, b| b - a <= noise) {
        let shifted = &matrix - DMatrix::from_diagonal_element(n, n, repeated[0]);
        let null_space = interrupt::aside_if_long(10 * n.pow(3), move || view(&shifted).svd().ok())?;
        let Some(svd) = null_space.filter(|svd| svd.S()[n - repeated.len()] <= 100.0 * noise) else { return Ok(None) };
        columns.extend((n - repeated.len()..n).flat_map(|j| svd.V().col(j).iter().copied()));
        interrupt::check()?;
    }
    Ok(Some(DMatrix::from_vec(n, n, columns)))
}

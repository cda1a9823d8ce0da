//! Linear least squares that ignores the units of the columns and survives redundant ones.

use nalgebra::{DMatrix, DVector, Dyn, QR};

use crate::linalg::symmetric_eigen;
use crate::optimize::vector::{is_finite, norm};

/// Columns of unit length whose combination is shorter than this are dependent, but for rounding.
const DEPENDENT: f64 = 1e-13;

/// An eigenvalue this small is zero, in a Hessian with a unit diagonal.
const FLAT: f64 = 1e-11;

/// Below this ratio of eigenvalues, forming `AᵀA` has lost digits that are shown.
const WELL_CONDITIONED: f64 = 1e-6;

/// What `A D⁻¹ = U Σ Vᵀ` says about the unknowns, where `D` holds the lengths of the columns of `A`.
#[derive(Clone)]
pub(super) struct Spectrum {
    pub lengths: DVector<f64>,
    /// `D⁻¹ V Σ⁻¹` over the independent directions. Times its transpose, it is `(AᵀA)⁻¹`.
    pub root: DMatrix<f64>,
    /// The other columns of `V`: the directions that change nothing.
    pub null: DMatrix<f64>,
    /// How far rounding may have turned them.
    pub blur: f64,
}

impl Spectrum {
    fn new(lengths: DVector<f64>, singular: &DVector<f64>, v: &DMatrix<f64>) -> Self {
        let (kept, null): (Vec<_>, Vec<_>) = (0..singular.len()).partition(|&k| singular[k] > DEPENDENT);
        let root = DMatrix::from_fn(v.nrows(), kept.len(), |j, k| v[(j, kept[k])] / singular[kept[k]] / lengths[j]);
        let weakest = kept.iter().map(|&k| singular[k]).fold(1.0, f64::min);
        Self { lengths, root, null: v.select_columns(&null), blur: (10.0 * DEPENDENT / weakest).min(1e-3) }
    }

    /// From a Hessian, whose rounding leaves its flat directions less sharply defined.
    pub fn of_information(information: &DMatrix<f64>) -> Option<Self> {
        let lengths = information.diagonal().map(|entry| if entry > 0.0 { entry.sqrt() } else { 1.0 });
        let eigen = symmetric_eigen(information.component_div(&(&lengths * lengths.transpose())))?;
        let singular = eigen.eigenvalues.map(|square| if square > FLAT { square.sqrt() } else { 0.0 });
        Some(Self { blur: 1e-4, ..Self::new(lengths, &singular, &eigen.eigenvectors) })
    }

    /// From `AᵀA`, if that is accurate enough.
    pub fn of_normal(normal: &DMatrix<f64>) -> Option<Self> {
        let lengths = normal.diagonal().map(f64::sqrt);
        let scaled = normal.component_div(&(&lengths * lengths.transpose()));
        let eigen = symmetric_eigen(scaled)?;
        let is_accurate = eigen.eigenvalues.min() > WELL_CONDITIONED * eigen.eigenvalues.max();
        is_accurate.then(|| Self::new(lengths, &eigen.eigenvalues.map(f64::sqrt), &eigen.eigenvectors))
    }
}

pub(super) struct Factored {
    qr: QR<f64, Dyn, Dyn>,
    /// The left singular vectors of the triangle, over the independent directions.
    u: DMatrix<f64>,
    pub spectrum: Spectrum,
}

impl Factored {
    /// Needs a column, and fails if an entry is not finite.
    pub fn new(matrix: DMatrix<f64>) -> Option<Self> {
        let (rows, columns) = matrix.shape();
        let length =
            |column: &[f64]| Some(norm(column)).filter(|length| *length >= f64::MIN_POSITIVE || length.is_nan());
        let lengths = DVector::from_iterator(columns, matrix.as_slice().chunks(rows).map(|c| length(c).unwrap_or(1.0)));
        if !is_finite(lengths.as_slice()) {
            return None;
        }
        let mut scaled = matrix.resize_vertically(rows.max(columns), 0.0);
        scaled.column_iter_mut().zip(&lengths).for_each(|(mut column, length)| column *= length.recip());
        let qr = scaled.qr();
        let svd = qr.r().try_svd(true, true, f64::EPSILON, 10_000)?;
        let spectrum = Spectrum::new(lengths, &svd.singular_values, &svd.v_t?.transpose());
        Some(Self { qr, u: svd.u?.columns(0, spectrum.root.ncols()).into(), spectrum })
    }

    /// For each column `b`, the `x` that brings `A x` nearest to it.
    pub fn solve(&self, targets: &DMatrix<f64>) -> DMatrix<f64> {
        let columns = self.u.nrows();
        let mut rotated = targets.clone().resize_vertically(targets.nrows().max(columns), 0.0);
        self.qr.q_tr_mul(&mut rotated);
        &self.spectrum.root * self.u.tr_mul(&rotated.rows(0, columns))
    }
}

//! Krawczyk's test (1969) for a zero of a function whose Jacobian is symmetric.
//!
//! It is made in the basis where that Jacobian is nearly diagonal with entries of ±1, so that one inequality gives the
//! zero, its uniqueness, and by Gershgorin's theorem the signs of the eigenvalues.

use nalgebra::DMatrix;

use crate::interval::Interval;
use crate::linalg::symmetric_eigen;

const EQUILIBRATIONS: usize = 8;

/// A function's values and Jacobian, enclosed at a point or over a box.
pub struct Linearization {
    pub values: Vec<Interval>,
    pub jacobian: Vec<Vec<Interval>>,
}

/// The columns `V` of a basis, and the diagonal `S` of `VᵀJV`.
pub struct Basis {
    columns: DMatrix<f64>,
    pub signs: Vec<f64>,
}

impl Basis {
    /// `None` if the Jacobian is not finite, or is singular.
    pub fn new(at: &Linearization) -> Option<Self> {
        let n = at.values.len();
        let mut scaled = DMatrix::from_fn(n, n, |i, j| at.jacobian[i][j].middle());
        let mut units = vec![1.0; n];
        // Ruiz's equilibration, so that the eigenvectors do not depend on the units of the variables.
        for _ in 0..EQUILIBRATIONS {
            let factors: Vec<f64> = scaled.column_iter().map(|column| column.amax().sqrt().recip()).collect();
            scaled = scaled.map_with_location(|i, j, entry| entry * factors[i] * factors[j]);
            units.iter_mut().zip(factors).for_each(|(unit, factor)| *unit *= factor);
        }
        let eigen = symmetric_eigen(scaled)?;
        let columns =
            eigen.eigenvectors.map_with_location(|i, j, entry| entry * units[i] / eigen.eigenvalues[j].abs().sqrt());
        let signs = eigen.eigenvalues.iter().map(|value| value.signum()).collect();
        columns.iter().all(|entry| entry.is_finite()).then_some(Self { columns, signs })
    }

    /// `Vᵀv`
    fn components(&self, v: &[Interval]) -> Vec<Interval> {
        self.columns.column_iter().map(|column| v.iter().zip(column).map(|(&v, &entry)| v * entry).sum()).collect()
    }

    /// Newton's step, unless the values are already lost in their rounding error.
    pub fn newton_step(&self, at: &Linearization) -> Option<Vec<f64>> {
        let components = self.components(&at.values);
        let widest = components.iter().map(|component| component.width()).fold(0.0, f64::max);
        let along = |row: usize, j: usize| -self.columns[(row, j)] * self.signs[j] * components[j].middle();
        let step = |row: usize| (0..components.len()).map(|j| along(row, j)).sum();
        components.iter().any(|c| c.middle().abs() > widest).then(|| (0..components.len()).map(step).collect())
    }

    /// A box around the `centre` that holds twice Newton's step from it.
    pub fn trial_box(&self, centre: &[f64], at: &Linearization) -> Vec<Interval> {
        let reach = self.components(&at.values).into_iter().fold(Interval::ZERO, Interval::hull).magnitude();
        let offsets = Interval::new(-reach, reach) * 2.0;
        let range =
            |(i, &x): (usize, &f64)| Interval::point(x) + self.columns.row(i).iter().map(|&v| offsets * v).sum();
        centre.iter().enumerate().map(range).collect()
    }

    /// Whether `‖S - VᵀJV‖∞ ≤ 1/2` over the trial box, so that Newton's map contracts it into itself.
    pub fn contracts(&self, over: &Linearization) -> bool {
        let half: Vec<Vec<Interval>> = over.jacobian.iter().map(|row| self.components(row)).collect();
        self.signs.iter().enumerate().all(|(i, &sign)| {
            let mut row = self.components(&half.iter().map(|row| row[i]).collect::<Vec<_>>());
            row[i] = row[i] - Interval::point(sign);
            row.into_iter().map(Interval::abs).sum::<Interval>().high <= 0.5
        })
    }
}

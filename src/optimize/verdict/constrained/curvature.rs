//! The second-order test: the curvature of the Lagrangian along the constraints that push, from the inertia of the KKT
//! matrix.

use itertools::{Itertools, izip};
use nalgebra::DMatrix;

use super::Examined;
use crate::optimize::curvature::SMALL;
use crate::optimize::nlp::{KktPoint, Nlp};
use crate::optimize::vector::{minus, scattered, zip};

/// A multiplier below this share of the forces beside it may be zero.
const WEAK: f64 = 1e-9;
/// The point is taken to be uncertain by this share of each coordinate.
const UNCERTAIN: f64 = 1e-7;
/// How softly the constraints are held, each with the margin of curvature that is then clear of rounding error.
/// Each is enough, since a function that curves up off the constraints too does so along them.
const TESTS: [(f64, f64); 3] = [(0.0, 1e-5), (1e-7, 1e-8), (1e-4, 1e-11)];

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Bending {
    Up,
    /// Down along every direction, with no inequality that pushes.
    Down,
    /// Down along some direction, and up along another or off an inequality.
    Both,
    /// Level along some direction, in a quadratic under linear constraints, where that settles it.
    LevelQuadratic,
    Unclear,
}

impl Examined<'_> {
    pub(super) fn bending(&self) -> Bending {
        let (form, structure, n) = (self.form, self.form.structure(), self.sizes.len());
        let KktPoint { point, y, working } = &self.kkt;
        let hessian = form.hessian(&point.x, 1.0, y);
        // Huge multipliers would swamp the measure of themselves.
        let of_objective = form.hessian(&point.x, 1.0, &vec![0.0; y.len()]);
        let pushes = self.kkt.pushes(form, &self.kkt.residuals(structure, &of_objective, &self.sizes));
        let mut strong = izip!(working, &pushes).map(|(&is, &push)| is && push > WEAK).collect_vec();
        // An added variable that no pushing row holds down stands for a kink that does not matter here.
        let mut is_loose = (0..n).map(|j| j >= form.own && point.g[j] == 0.0).collect_vec();
        structure.entries(&point.jacobian).filter(|&(i, ..)| strong[n + i]).for_each(|(_, j, _)| is_loose[j] = false);
        is_loose.iter().positions(|&is| is).for_each(|j| strong[j] = true);
        let residuals =
            KktPoint { working: strong.clone(), ..self.kkt.clone() }.residuals(structure, &hessian, &self.sizes);
        let scales = &residuals.scales;

        let tight_rows = || (0..y.len()).filter(|&i| working[n + i]);
        let is_quadratic =
            matches!(form.degree, Some(..=2)) && tight_rows().all(|i| matches!(form.degrees[i], Some(..=1)));
        let Some(doubts) = (if is_quadratic { Some(vec![0.0; n]) } else { self.doubts(&hessian, scales) }) else {
            return Bending::Unclear;
        };
        // How many directions curve down, for `sign` times the Lagrangian with `sureness` times the doubt taken off.
        let downward = |sign: f64, sureness: f64, (softness, margin): (f64, f64)| {
            let entry = |k: usize| match scales[k].powi(-2) {
                metric if k >= n => -softness * metric,
                metric => {
                    let rounding = 1e-14 * residuals.unit / self.sizes[k].powi(2);
                    -sureness * (doubts[k] + rounding + margin * metric) - structure.resolution() * metric
                }
            };
            let (signed, diagonal) =
                (hessian.iter().map(|entry| sign * entry).collect_vec(), (0..scales.len()).map(entry).collect_vec());
            Some(structure.factor(&signed, &point.jacobian, &diagonal, scales.clone())?.downward_directions(y.len()))
        };
        let is_definite = |sign: f64| TESTS.into_iter().any(|test| downward(sign, 1.0, test) == Some(0));
        let is_semidefinite = || TESTS[1..].iter().any(|&test| downward(1.0, -1.0, test) == Some(0));
        let has_pushing_inequality = pushes.iter().any(|&push| push > WEAK && push.is_finite());
        if is_definite(1.0) {
            Bending::Up
        } else if is_quadratic && (form.degree < Some(2) || is_semidefinite()) {
            Bending::LevelQuadratic
        } else if downward(1.0, -1.0, TESTS[0]).is_none_or(|count| count <= 0) {
            Bending::Unclear
        } else if !has_pushing_inequality && is_definite(-1.0) {
            Bending::Down
        } else {
            Bending::Both
        }
    }

    /// For each variable, how much of its curvature could be due to the point's own error (by Gershgorin's theorem).
    /// `None` if that error could turn a constraint's gradient, or if a kink may lie within it.
    fn doubts(&self, hessian: &[f64], scales: &[f64]) -> Option<Vec<f64>> {
        let (form, structure, n) = (self.form, self.form.structure(), self.sizes.len());
        let KktPoint { point, y, .. } = &self.kkt;
        let errors = zip(&point.x, &self.sizes, |x, size| UNCERTAIN * x.abs().max(1e-6 * size));
        let direction = izip!(scattered(n, 0), errors, scales)
            .map(|(v, error, &scale)| if scale == 0.0 { 0.0 } else { v * error })
            .collect_vec();
        let mut doubts = vec![0.0; n];
        for sign in if form.has_kinks { &[1.0, -1.0][..] } else { &[1.0] } {
            let moved = form.at(form.bounds().along(&point.x, *sign, &direction));
            let turns = minus(&moved.jacobian, &point.jacobian);
            let is_steady = |(i, j, turn): (usize, usize, f64)| {
                scales[j] * scales[n + i] == 0.0 || (turn * scales[j] * scales[n + i]).abs() < 1e-3
            };
            let jumps = |j: usize| {
                scales[j] != 0.0 && (moved.g[j] - point.g[j]).abs() * scales[j].powi(2) > 1e-3 * self.sizes[j]
            };
            (structure.entries(&turns).all(is_steady) && !(form.has_kinks && (0..n).any(jumps))).then_some(())?;
            let changes = minus(&form.hessian(&moved.x, 1.0, y), hessian);
            for (i, j, change) in structure.curvatures(&changes).filter(|&(i, j, _)| scales[i] * scales[j] != 0.0) {
                doubts[i] += 2.0 * change.abs() * scales[j] / scales[i];
                doubts[j] += 2.0 * change.abs() * scales[i] / scales[j];
            }
        }
        (!self.has_huge_multipliers()).then_some(doubts)
    }

    /// Gradients that are nearly dependent balance any other with large enough multipliers.
    fn has_huge_multipliers(&self) -> bool {
        let KktPoint { point, y, .. } = &self.kkt;
        let slope = izip!(&point.g, &self.sizes).map(|(slope, size)| (slope * size).abs()).sum::<f64>();
        self.form
            .structure()
            .entries(&point.jacobian)
            .any(|(i, j, entry)| (entry * y[i] * self.sizes[j]).abs() > 1e7 * slope && slope > 0.0)
    }

    /// Whether a curved constraint is active and the active ones' gradients are dependent, or all but.
    pub(super) fn is_irregular(&self) -> bool {
        let (structure, (n, m)) = (self.form.structure(), self.form.structure().size());
        let KktPoint { point, working, .. } = &self.kkt;
        let active = working.iter().positions(|&is| is).collect_vec();
        if n + m > 4 * SMALL || active.iter().all(|&k| k < n || matches!(self.form.degrees[k - n], Some(..=1))) {
            return false;
        }
        let units = crate::optimize::nlp::Units::at(self.form, point, self.sizes.clone());
        let mut normals = DMatrix::<f64>::identity(n + m, n);
        structure
            .entries(&point.jacobian)
            .for_each(|(i, j, entry)| normals[(n + i, j)] += entry * self.sizes[j] / units.rows[i]);
        let normals = normals.select_rows(&active);
        let squares = crate::linalg::symmetric_eigen(&normals * normals.transpose());
        squares.is_none_or(|squares| squares.eigenvalues.min() < 1e-10)
    }
}

//! How well the data determine the parameters, to first order.

use itertools::Itertools;
use nalgebra::{DMatrix, DVector};
use statrs::distribution::{ContinuousCDF, Normal, StudentsT};

use super::Regression;
use super::factored::{Factored, Spectrum};
use crate::linalg::symmetric_eigen;
use crate::optimize::Problem;
use crate::optimize::nlp::Nlp;
use crate::optimize::objective::Squares;
use crate::optimize::vector::{is_finite, minus, norm};

/// A Jacobian with more entries is formed only if its normal equations are not accurate enough.
const MOST_STORED: usize = 100_000;

#[derive(Clone)]
pub struct Uncertainty {
    /// `None` if the model has no finite derivative at the estimates.
    spectrum: Option<Spectrum>,
    /// Under equations, the directions that they leave free. The spectrum is in terms of those.
    tangents: Option<DMatrix<f64>>,
    /// The standard deviation of one residual, which scales all the errors, in the units that the fit was made in.
    pub(super) deviation: f64,
    /// Whether the deviation was given, and not estimated.
    pub is_absolute: bool,
    /// The parameters on an edge, where the likelihood is no parabola and gives them no standard error.
    pub held: Vec<usize>,
    /// How many combinations of the parameters were estimated.
    pub rank: usize,
    /// Rows less the combinations of parameters that they determine.
    pub freedom: usize,
    pub rss: f64,
    /// The root of `rss`, which floating point can hold when it cannot hold that.
    pub(super) residual_length: f64,
}

impl Uncertainty {
    pub(super) fn new(regression: &Regression, squares: &dyn Squares, problem: &Problem, point: &[f64]) -> Self {
        let (size, is_absolute) = (regression.size(), regression.sigma.is_some());
        let has_equation = problem.constraints.has_equation();
        // Whether doubling a parameter would hardly move the model, given the length of its column of the Jacobian.
        let is_faint = |j: usize, length: f64| length * point[j].abs() < 1e-10 * size;
        let from_normal = || {
            let (rss, _, normal) = squares.normal_equations(point);
            let is_clear = |spectrum: &Spectrum| !spectrum.lengths.iter().enumerate().any(|(j, &l)| is_faint(j, l));
            Some((rss, Some(Spectrum::of_normal(&normal).filter(is_clear)?), None))
        };
        let from_jacobian = || {
            let (residuals, mut jacobian) = squares.jacobian(point);
            for (j, mut column) in jacobian.column_iter_mut().enumerate() {
                let length = norm(column.as_slice());
                if is_faint(j, length) && !responds(squares, point, &residuals, j, 1e-6 * size, length) {
                    column.fill(0.0);
                }
            }
            let lengths = || jacobian.column_iter().map(|column| column.norm()).collect_vec();
            let free = has_equation.then(|| tangents(problem, point, &lengths())).flatten();
            let jacobian = free.iter().fold(jacobian, |jacobian, free| jacobian * free);
            (norm(&residuals).powi(2), Factored::new(jacobian).map(|factored| factored.spectrum), free)
        };
        let is_tall = squares.count() * point.len() > MOST_STORED && !has_equation;
        let (rss, spectrum, tangents) = is_tall.then(from_normal).flatten().unwrap_or_else(from_jacobian);
        let rank = spectrum.as_ref().map_or(point.len(), |spectrum| spectrum.root.ncols());
        let freedom = squares.count().saturating_sub(rank);
        let (held, residual_length) = (Vec::new(), rss.sqrt());
        let mut uncertainty =
            Self { spectrum, tangents, deviation: 1.0, is_absolute, held, rank, freedom, rss, residual_length };
        if !is_absolute {
            uncertainty.deviation = uncertainty.residual_deviation();
        }
        uncertainty
    }

    /// From the Hessian of a negative log-likelihood, which is least at `point`.
    pub(super) fn of_information(
        information: Option<DMatrix<f64>>,
        problem: &Problem,
        point: &[f64],
        rows: usize,
    ) -> Self {
        let is_held = |&j: &usize| problem.bounds.touches(j, point[j]) && !problem.bounds.is_fixed(j);
        let (held, mut pinned) = ((0..point.len()).filter(is_held).collect_vec(), problem.clone());
        held.iter().for_each(|&j| drop(pinned.bounds.restrict(j, point[j], point[j], String::new)));
        // On an edge, a second derivative may be infinite.
        let is_pinned = |i: usize, j: usize| held.contains(&i) || held.contains(&j);
        let information =
            information.map(|all| all.map_with_location(|i, j, entry| if is_pinned(i, j) { 0.0 } else { entry }));
        let information = information.filter(|information| is_finite(information.as_slice()));
        let lengths = |information: &DMatrix<f64>| information.diagonal().map(|entry| entry.abs().sqrt());
        let is_free = held.is_empty() && !problem.constraints.has_equation();
        let tangents =
            information.as_ref().filter(|_| !is_free).and_then(|all| tangents(&pinned, point, lengths(all).as_slice()));
        let along = |all: DMatrix<f64>| tangents.iter().fold(all, |all, free| free.tr_mul(&all) * free);
        let spectrum = information.and_then(|information| Spectrum::of_information(&along(information)));
        let rank = spectrum.as_ref().map_or(point.len(), |spectrum| spectrum.root.ncols() + held.len());
        let (freedom, rss) = (rows.saturating_sub(rank), f64::NAN);
        Self { spectrum, tangents, deviation: 1.0, is_absolute: true, held, rank, freedom, rss, residual_length: rss }
    }

    /// For residuals and parameters that are larger by these factors.
    pub(super) fn times(mut self, residual: f64, parameters: &[f64]) -> Self {
        if let Some(Spectrum { lengths, root, .. }) = &mut self.spectrum {
            for (j, &factor) in parameters.iter().enumerate() {
                lengths[j] /= factor;
                root.row_mut(j).scale_mut(factor);
            }
        }
        Self { rss: self.rss * residual * residual, residual_length: self.residual_length * residual, ..self }
    }

    pub fn residual_deviation(&self) -> f64 {
        if self.freedom == 0 { f64::NAN } else { self.residual_length / (self.freedom as f64).sqrt() }
    }

    /// The standard error of a quantity with this gradient in the parameters; infinite if the data do not determine it.
    pub fn error(&self, gradient: &[f64]) -> f64 {
        let (Some(spectrum), gradient) = (&self.spectrum, DVector::from_column_slice(gradient)) else {
            return f64::NAN;
        };
        if self.held.iter().any(|&j| gradient[j] != 0.0) {
            return f64::NAN;
        }
        let gradient = self.tangents.iter().fold(gradient, |gradient, tangents| tangents.tr_mul(&gradient));
        let scaled = gradient.component_div(&spectrum.lengths);
        if norm(spectrum.null.tr_mul(&scaled).as_slice()) > spectrum.blur * norm(scaled.as_slice()) {
            return f64::INFINITY;
        }
        self.deviation * norm(spectrum.root.tr_mul(&gradient).as_slice())
    }

    /// How much a Gauss-Newton step would lower a sum of squares that has this gradient.
    pub(super) fn gauss_newton_gain(&self, gradient: &[f64]) -> f64 {
        let gain = |spectrum: &Spectrum| spectrum.root.tr_mul(&DVector::from_column_slice(gradient)).norm_squared();
        self.spectrum.as_ref().map_or(f64::NAN, gain) / 4.0
    }

    /// The correlations, over the directions that the data determine.
    pub(super) fn correlation(&self) -> Option<DMatrix<f64>> {
        // Each parameter is scaled first, since a variance can overflow where its root does not.
        let mut by_parameter =
            self.tangents.iter().fold(self.spectrum.as_ref()?.root.clone(), |root, free| free * root).transpose();
        for mut column in by_parameter.column_iter_mut() {
            column /= norm(column.as_slice());
        }
        Some(by_parameter.tr_mul(&by_parameter))
    }

    /// The half-width of a 95% interval, in standard errors.
    pub fn coverage(&self) -> f64 {
        match StudentsT::new(0.0, 1.0, self.freedom as f64) {
            _ if self.is_absolute || self.freedom > 100_000 => Normal::standard().inverse_cdf(0.975),
            Ok(student) => student.inverse_cdf(0.975),
            Err(_) => f64::NAN,
        }
    }
}

/// Whether a step in one parameter changes the residuals, in both directions, by about what its derivative promises.
/// A parameter on a plateau does not, and nor does the width of a peak whose height is zero.
fn responds(squares: &dyn Squares, point: &[f64], residuals: &[f64], j: usize, change: f64, slope: f64) -> bool {
    [-1.0, 1.0].into_iter().all(|sign| {
        let mut moved = point.to_vec();
        moved[j] += sign * change / slope;
        let found = norm(&minus(&squares.residuals(&moved), residuals));
        (0.01..100.0).contains(&(found / change)) || found.is_nan()
    })
}

/// The directions in which the equations let the parameters move from `x`, as columns.
/// `lengths` are how much each parameter moves the model.
fn tangents(problem: &Problem, x: &[f64], lengths: &[f64]) -> Option<DMatrix<f64>> {
    let (n, size) = (x.len(), |j: usize| if lengths[j].is_normal() { lengths[j].recip() } else { 1.0 });
    let mut normals = DMatrix::zeros(n + problem.constraints.row_count(), n);
    (0..n).filter(|&j| problem.bounds.is_fixed(j)).for_each(|j| normals[(j, j)] = 1.0);
    if let Some(form) = problem.form() {
        let (structure, point) = (form.structure(), form.at(form.lift(x)));
        let of_equations = structure.entries(&point.jacobian).filter(|&(i, j, _)| structure.is_equation[i] && j < n);
        of_equations.for_each(|(i, j, entry)| normals[(n + i, j)] += entry * size(j));
    }
    normals.row_iter_mut().for_each(|mut normal| normal /= normal.norm().max(f64::MIN_POSITIVE));
    let eigen = symmetric_eigen(normals.tr_mul(&normals))?;
    let free = eigen.eigenvalues.iter().positions(|&square| square < 1e-13).collect_vec();
    let scaled = |j: usize, k: usize| Some(eigen.eigenvectors[(j, *free.get(k)?)]).filter(|entry| entry.abs() > 1e-14);
    Some(DMatrix::from_fn(n, free.len().max(1), |j, k| scaled(j, k).unwrap_or(0.0) * size(j)))
}

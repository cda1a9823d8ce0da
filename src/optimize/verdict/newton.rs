//! Newton's step from a point: whether the point is stationary, and the second-derivative test in floating point.
//!
//! Nothing here compares a gradient or an eigenvalue with a fixed number. Distances are Newton's, curvatures are
//! scaled by the Hessian's own diagonal, and values are compared with their rounding error, so units do not matter.

use nalgebra::DVector;

use super::candidate::Candidate;
use super::proof::Enclosed;
use crate::optimize::curvature::{Curvature, Factor, Mode, SMALL};
use crate::optimize::vector::{dot, minus, plus, scattered, zip};

/// A scaled eigenvalue above this is more than the rounding error of a factorization.
pub const DEFINITE: f64 = 2e-13;
/// The quadratic model is tested where it has changed by this many margins.
const CLEARANCE: f64 = 64.0;
const GAUSS_NEWTON_STEPS: usize = 3;

/// The quadratic model at a point from which Newton's step gains next to nothing.
pub struct Model<'a> {
    pub candidate: Candidate<'a>,
    pub curvature: &'a Curvature,
    /// Of the Hessian, if that is positive definite.
    pub factor: Option<Factor<'a>>,
    pub step: Vec<f64>,
    /// Changes in f up to this are rounding error, or the gain of the step.
    pub margin: f64,
    pub nearness: Nearness,
    pub gains_nothing: bool,
}

/// Why the point may be stationary, from the best reason to the weakest.
#[derive(Clone, Copy, PartialEq)]
pub enum Nearness {
    ShortStep,
    /// The method can do no more, and the gain is within rounding error.
    Exhausted,
    /// At a saddle like that of `x y`, rounding the point changes the gradient and leaves the value alone.
    RoundedSaddle,
    /// Where the Hessian is singular, no method can find more than half the digits.
    HalfTheDigits,
}

/// The Hessian without the coordinates that are pressed against a bound, and those.
pub fn without_held(
    Candidate { problem, x, g, .. }: Candidate,
    mut curvature: Curvature,
    rounding: f64,
) -> (Curvature, Vec<usize>) {
    let mut held = problem.bounds.held(x, g);
    if !held.is_empty() {
        // A slope too slight to matter does not count: the curvature decides.
        let diagonal = curvature.diagonal();
        let is_fixed = |i: usize| problem.bounds.of(i).0 == problem.bounds.of(i).1;
        let presses = |i: usize| !diagonal[i].is_finite() || g[i] * g[i] > CLEARANCE * rounding * diagonal[i].abs();
        held.retain(|&i| is_fixed(i) || presses(i));
    }
    curvature.hold(&held);
    (curvature, held)
}

impl<'a> Model<'a> {
    /// `None` if the point is not stationary.
    pub fn new(candidate: Candidate<'a>, curvature: &'a Curvature, rounding: f64) -> Option<Self> {
        let Candidate { problem, x, g, scales, standard, .. } = candidate;
        let gradient = problem.bounds.free_part(x, g);
        let (step, factor) = curvature.descent(&gradient)?;
        let gain = 0.5 * dot(&gradient, &step).abs();
        let noise = rounding + 2.0 * curvature.resolution(x);
        let gains_nothing = gain <= 4.0 * noise;
        let is_within =
            |share: f64, sizes: &[f64]| step.iter().zip(sizes).all(|(step, size)| step.abs() <= share * size);
        let nearness = match candidate.is_final() {
            _ if is_within(standard.tolerance(), &scales.fine) => Nearness::ShortStep,
            // Under a large constant, a long step gains nothing either.
            true if gains_nothing && (factor.is_none() || is_within(0.01, &scales.coarse)) => Nearness::Exhausted,
            _ if factor.is_none() && curvature.is_rounding_error(&gradient, x) => Nearness::RoundedSaddle,
            true if scales.is_half_precise(&step) => Nearness::HalfTheDigits,
            _ => return None,
        };
        let margin = 4.0 * (noise + gain);
        (gain.is_finite() && candidate.is_slight(gain, 1e-5)).then_some(Self {
            candidate,
            curvature,
            factor,
            step,
            margin,
            nearness,
            gains_nothing,
        })
    }

    /// Whether the Hessian is positive definite and f bears that out, clear of rounding error: in each coordinate's
    /// slope, and in value along Newton's step and the softest direction. This fails near an inflection, on an
    /// asymptote and in a bottom flatter than a parabola, as Kantorovich's condition does.
    pub fn is_a_minimum(&self) -> bool {
        let Some(factor) = &self.factor else { return false };
        let (Candidate { problem, x, g, .. }, curvature) = (self.candidate, self.curvature);
        let scaled = |v: &[f64]| zip(&curvature.free(v), &curvature.weights, |v, weight| v / weight.sqrt());
        let moved = problem.bounds.along(x, self.radius(), &scaled(&scattered(x.len(), 2)));
        let expected = plus(g, 1.0, &curvature.times(&minus(&moved, x)));
        let misses = scaled(&minus(&problem.value_and_gradient(&moved).1, &expected));
        let softest = match (factor.probe(), curvature.modes()) {
            (Some(probe), _) => curvature.mode(probe),
            (_, Some(modes)) => modes.into_iter().next(),
            _ => curvature.softest(factor, 2, 0),
        };
        misses.iter().all(|miss| miss.abs() <= 0.1 * self.radius())
            && softest
                .into_iter()
                .chain(curvature.mode(&self.step))
                .all(|mode| mode.curvature > 0.0 && self.holds_along(&mode))
    }

    /// Whether f is a sum of squares with a simple zero here, so that its Hessian is `2JᵀJ` and positive definite.
    /// The Jacobian `J` shows that even where the Hessian, with half its digits, is singular.
    pub fn is_a_simple_zero(&self) -> Option<bool> {
        let Candidate { problem, x, scales, standard, .. } = self.candidate;
        let squares = problem.objective.squares().filter(|squares| (x.len()..=SMALL).contains(&squares.count()))?;
        let mut zero = x.to_vec();
        for _ in 0..GAUSS_NEWTON_STEPS {
            let (residuals, jacobian) = squares.jacobian(&zero);
            let (q, r) = jacobian.qr().unpack();
            zero = minus(&zero, r.solve_upper_triangular(&q.tr_mul(&DVector::from_vec(residuals)))?.as_slice());
        }
        let (residuals, jacobian) = squares.jacobian(&zero);
        let last_digits = zip(&zero, &scattered(x.len(), 0), |x, sign| 16.0 * f64::EPSILON * x * sign);
        let rounding = jacobian.abs() * DVector::from_column_slice(&last_digits).abs();
        let inverse = jacobian.clone().qr().unpack_r().try_inverse()?;
        // Kantorovich's condition, with the Jacobian's own rounding error.
        let change = (squares.jacobian(&plus(&zero, 1.0, &last_digits)).1 - &jacobian).abs()
            + 16.0 * f64::EPSILON * jacobian.abs();
        // The residuals' own rounding error must not be able to move the zero either.
        let blur = Enclosed::at(problem, &zero)?.value().width().sqrt();
        let is_near = (0..x.len()).all(|i| {
            let allowed = standard.tolerance() * scales.fine[i].min(zero[i].abs());
            (x[i] - zero[i]).abs() + blur * inverse.row(i).norm() <= allowed
        });
        let vanishes = residuals.iter().zip(&rounding).all(|(residual, rounding)| residual.abs() <= *rounding);
        Some(is_near && vanishes && (change * inverse.abs()).norm() < 0.01)
    }

    /// The scaled length of a move that changes the model by [`CLEARANCE`] margins where the curvature is 1.
    fn radius(&self) -> f64 {
        (2.0 * CLEARANCE * self.margin).sqrt().max(1e-100)
    }

    /// Whether f changes as the model does, over a move that is short and yet clears the margin.
    pub fn holds_along(&self, mode: &Mode) -> bool {
        let Candidate { problem, x, f, g, .. } = self.candidate;
        let length = self.radius() / mode.curvature.abs().sqrt();
        let moved = problem.bounds.along(x, length, &mode.direction);
        let step = minus(&moved, x);
        let change = dot(&self.curvature.free(g), &step) + 0.5 * self.curvature.along(&step);
        mode.curvature.abs() > DEFINITE
            && (problem.objective.value(&moved) - f - change).abs() <= 0.2 * change.abs() + self.margin
    }
}

//! The model `H = 2JᵀJ` of a sum of squares, which `gauss_newton` and `lm` share.

use std::f64::consts::SQRT_2;

use super::Choice;
use super::context::{EvaluatedPoint, StepContext, matrix};
use crate::diagnostic::{Error, Result};
use crate::linalg::qr_triangle;
use crate::optimize::curvature::{Curvature, Matrix};
use crate::optimize::objective::Squares;
use crate::optimize::vector::{dot, times};
use crate::optimize::{Evaluations, Problem};

/// The Jacobian is dense, so more variables than this are refused.
const MOST_VARIABLES: usize = 1000;
/// A Jacobian with more entries is never stored: its normal equations are summed in one pass.
const MOST_STORED: usize = 100_000;

/// Makes models of one problem, and keeps the one that came free with the last point visited.
#[derive(Clone, Default)]
pub struct Linearizer {
    /// Whether the objective is nothing but the squares, so that one pass gives value, gradient and model.
    pure: bool,
    ready: Option<(Vec<f64>, Curvature)>,
}

impl Linearizer {
    pub fn new(choice: &Choice, problem: &Problem) -> Result<Self> {
        if problem.objective.squares().is_none() {
            let message = format!("`{}` needs a sum of squares to minimize, and this is not one", choice.recipe.name);
            return Err(Error::new(message).hint("`trust` and `bfgs` take any smooth function"));
        }
        choice.admit(problem.dimension(), MOST_VARIABLES, "trust")?;
        Ok(Self::default())
    }

    pub fn model(&mut self, context: &mut StepContext, here: &EvaluatedPoint) -> Curvature {
        let (squares, n) = (squares(context.problem), here.x.len());
        let model = match self.ready.take() {
            Some((x, model)) if x == here.x => model,
            _ if squares.count() * n > MOST_STORED => {
                let (sum, _, normal) = squares.normal_equations(&here.x);
                self.pure = (sum - here.f).abs() <= 1e-12 * sum;
                Curvature::new(Matrix::Dense(2.0 * normal), &here.x, &here.g)
            }
            _ => Curvature::new(Matrix::Root(SQRT_2 * qr_triangle(squares.jacobian(&here.x).1)), &here.x, &here.g),
        };
        context.note("model", "H = 2*J'*J, for the Jacobian J of the residuals", || format!("H = {}", matrix(&model)));
        model
    }

    /// The point at `x`, keeping its model if the same pass gives that.
    pub fn visit(&mut self, context: &StepContext, x: Vec<f64>) -> EvaluatedPoint {
        if !self.pure {
            return context.evaluated(x);
        }
        context.count(Evaluations::GRADIENT);
        let (sum, half_gradient, normal) = squares(context.problem).normal_equations(&x);
        let g = times(2.0, &half_gradient);
        self.ready = Some((x.clone(), Curvature::new(Matrix::Dense(2.0 * normal), &x, &g)));
        EvaluatedPoint::new(x, sum, g)
    }

    /// Whether the model that came with `evaluated` shows that another pass over the rows would be wasted.
    pub fn promises_nothing(&self, evaluated: &EvaluatedPoint) -> bool {
        let factor = self.ready.as_ref().and_then(|(_, model)| model.factor(0.0));
        factor.is_some_and(|factor| dot(&evaluated.g, &factor.solve(&evaluated.g)) <= 1e-18 * evaluated.f)
    }
}

/// Rough operations in making and solving one model.
pub fn cost(problem: &Problem) -> u64 {
    let n = problem.dimension() as u64;
    3 * problem.objective.cost() + (squares(problem).count() as u64 + 10 * n) * n * n
}

fn squares(problem: &Problem) -> &dyn Squares {
    problem.objective.squares().expect("the method began only because there are squares")
}

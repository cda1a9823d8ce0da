//! The Gauss-Newton method with a line search.

use super::context::{EvaluatedPoint, StepContext, vector};
use super::descent::{Descent, Strategy};
use super::exact::Direction;
use super::search::{C1, C2, Search};
use super::squares::{self, Linearizer};
use super::{Recipe, Scope};
use crate::optimize::vector::times;
use crate::optimize::{Halt, Problem};

pub static RECIPE: Recipe = Recipe {
    name: "gauss_newton",
    summary: "Newton without second derivatives, for sums of squares",
    rule: "H = 2*J'*J, for the Jacobian J of the residuals\nd = -inv(H)*grad(theta)\n\
           alpha = line search along d, from 1\ntheta = theta + alpha*d",
    idea: "Replace each residual by its tangent, and solve the linear least-squares problem that results.",
    strengths: "It solves a linear problem in one step, and is as fast as Newton when the residuals go to zero.",
    weaknesses: "Its steps are wild where the Jacobian is nearly singular; `lm` cures that.",
    citation: "Gauss (1809); Hartley (1961)",
    options: &[C1, C2],
    scope: Scope::Bounds,
    build: |choice, problem, start| {
        let strategy =
            GaussNewton { linearizer: Linearizer::new(choice, problem)?, search: Search::of(choice), alpha: 0.0 };
        Descent::begin(choice, problem, start, strategy)
    },
};

#[derive(Clone)]
struct GaussNewton {
    linearizer: Linearizer,
    search: Search,
    alpha: f64,
}

impl Strategy for GaussNewton {
    const PATIENCE: u32 = 3;

    fn step(&mut self, context: &mut StepContext, here: &EvaluatedPoint) -> Result<EvaluatedPoint, Halt> {
        let mut model = self.linearizer.model(context, here);
        let d = context.direction(here, |held| {
            model.hold(held);
            let factor = model.factor(0.0).or_else(|| Some(model.least_shifted(1e-10)?.0))?;
            Some(factor.solve(&times(-1.0, &here.g)))
        })?;
        context.note("direction", "d = -inv(H)*g", || format!("d = {}", vector(&d)));
        context.arrow("Gauss-Newton step", &here.x, 1.0, &d);
        let next;
        (next, self.alpha) = self.search.run(context, here, &d, 1.0)?;
        Ok(next)
    }

    fn cost(&self, problem: &Problem) -> u64 {
        squares::cost(problem)
    }

    fn direction(&self) -> Option<Direction> {
        Some(Direction::Newton)
    }

    fn state(&self) -> Vec<(&'static str, f64)> {
        vec![("alpha", self.alpha)]
    }
}

//! The Levenberg-Marquardt method.

use super::context::{EvaluatedPoint, StepContext};
use super::descent::{Descent, Strategy};
use super::region::{Region, radius_option};
use super::squares::{self, Linearizer};
use super::{Recipe, Scope};
use crate::optimize::{Halt, Problem};

pub static RECIPE: Recipe = Recipe {
    name: "lm",
    summary: "Levenberg-Marquardt, for sums of squares",
    rule: "H = 2*J'*J, for the Jacobian J of the residuals\n\
           d = -inv(H + mu*D^2)*grad(theta), with mu >= 0 just enough for norm(D*d) <= radius\n\
           adjust the radius by how well the model predicted\ntheta = theta + d, once f falls",
    idea: "Gauss-Newton within a trust region. A small radius turns the step toward the scaled gradient, \
           and a large one leaves it as Gauss-Newton's.",
    strengths: "It is the standard for fitting: it needs first derivatives only, survives poor starts and \
                redundant parameters, and ignores the units of the variables.",
    weaknesses: "It converges only linearly when the residuals stay large, and it creeps along curved valleys.",
    citation: "Levenberg (1944); Marquardt (1963); Moré (1978)",
    options: &[radius_option(1.0)],
    scope: Scope::Bounds,
    build: |choice, problem, start| {
        let strategy = Marquardt { region: Region::new(choice), linearizer: Linearizer::new(choice, problem)? };
        Descent::begin(choice, problem, start, strategy)
    },
};

#[derive(Clone)]
struct Marquardt {
    region: Region,
    linearizer: Linearizer,
}

impl Strategy for Marquardt {
    const PATIENCE: u32 = 3;

    fn step(&mut self, context: &mut StepContext, here: &EvaluatedPoint) -> Result<EvaluatedPoint, Halt> {
        let model = self.linearizer.model(context, here);
        let next = self.region.step(context, here, model, |context, x| self.linearizer.visit(context, x))?;
        context.converged = self.linearizer.promises_nothing(&next);
        Ok(next)
    }

    fn cost(&self, problem: &Problem) -> u64 {
        squares::cost(problem)
    }

    fn state(&self) -> Vec<(&'static str, f64)> {
        self.region.state()
    }
}

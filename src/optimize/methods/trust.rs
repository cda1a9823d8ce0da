//! Trust-region Newton.

use super::context::{EvaluatedPoint, StepContext};
use super::descent::{Descent, Strategy};
use super::region::{Region, radius_option};
use super::{Recipe, Scope};
use crate::optimize::{Halt, Problem};

pub static RECIPE: Recipe = Recipe {
    name: "trust",
    summary: "trust-region Newton that follows negative curvature",
    rule: "d = the minimum of dot(g, d) + d'*H*d/2 with norm(D*d) <= radius\n\
           rho = (actual decrease)/(decrease of that model)\n\
           shrink the radius if rho < 1/4, grow it if rho > 3/4\ntheta = theta + d, once rho > 0",
    idea: "Trust the second-order Taylor model only within a radius, go to its lowest point there, and adjust the \
           radius by how well the model predicted. D scales each variable by its curvature.",
    strengths: "It leaves a saddle even where the gradient is zero, and ends as Newton's method does.",
    weaknesses: "A step may factor the Hessian several times.",
    citation: "Moré and Sorensen (1983)",
    options: &[radius_option(1.0)],
    scope: Scope::Bounds,
    build: |choice, problem, start| Descent::begin(choice, problem, start, Trust(Region::new(choice))),
};

#[derive(Clone)]
struct Trust(Region);

impl Strategy for Trust {
    const PATIENCE: u32 = 3;

    fn step(&mut self, context: &mut StepContext, here: &EvaluatedPoint) -> Result<EvaluatedPoint, Halt> {
        let model = context.hessian(here);
        self.0.step(context, here, model, |context, x| context.evaluated(x))
    }

    fn cost(&self, problem: &Problem) -> u64 {
        2 * problem.hessian_cost()
    }

    fn state(&self) -> Vec<(&'static str, f64)> {
        self.0.state()
    }
}

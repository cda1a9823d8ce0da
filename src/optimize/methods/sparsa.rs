//! Proximal gradient steps with the Barzilai-Borwein length, for a smooth function with L1 terms.

use super::context::{EvaluatedPoint, StepContext, number, vector};
use super::descent::{Descent, Strategy};
use super::search::{SUFFICIENT, first_length};
use super::{Recipe, Scope};
use crate::diagnostic::Error;
use crate::optimize::Halt;
use crate::optimize::vector::{dot, largest, minus};

pub static RECIPE: Recipe = Recipe {
    name: "sparsa",
    summary: "proximal gradient with a spectral step, for L1 terms",
    rule: "theta = prox(theta - alpha*g, alpha), with g the gradient of the smooth terms\n\
           alpha = s*s/(s*y), from the last changes s in theta and y in g, and halved until f is low enough",
    idea: "It is `ista` with a rate that measures the curvature along the last step. f may rise for a few steps, so \
           long as it stays below its recent values.",
    strengths: "It has nothing to tune, needs only gradients, and gives exact zeros.",
    weaknesses: "It is slow where the Hessian is badly conditioned.",
    citation: "Wright, Nowak and Figueiredo (2009)",
    options: &[],
    scope: Scope::Bounds,
    build: |choice, problem, start| {
        let refusal =
            || Error::new("`sparsa` needs a smooth function plus L1 terms such as `|w[i]|`").hint("use `interior`");
        problem.objective.l1_terms().ok_or_else(refusal)?;
        Descent::begin(choice, problem, start, Sparsa::default())
    },
};

/// How many past values a step is compared with.
const MEMORY: usize = 5;
const MOST_HALVINGS: usize = 60;

#[derive(Clone, Default)]
struct Sparsa {
    alpha: f64,
    recent: Vec<f64>,
}

impl Strategy for Sparsa {
    const PATIENCE: u32 = 40;

    fn step(&mut self, context: &mut StepContext, here: &EvaluatedPoint) -> Result<EvaluatedPoint, Halt> {
        let (terms, bounds) =
            (context.problem.objective.l1_terms().expect("the recipe asked for them"), &context.problem.bounds);
        let g = terms.smooth_gradient(&here.x, &here.g);
        self.recent.insert(0, here.f);
        self.recent.truncate(MEMORY);
        let ceiling = self.recent.iter().copied().fold(here.f, f64::max);
        let mut alpha = if self.alpha > 0.0 { self.alpha } else { first_length(here, &g) };
        for _ in 0..MOST_HALVINGS {
            let next = context
                .evaluated((0..g.len()).map(|j| terms.shrunk(j, here.x[j] - alpha * g[j], alpha, bounds)).collect());
            let s = minus(&next.x, &here.x);
            let excess = next.f - ceiling + SUFFICIENT * dot(&s, &s) / (2.0 * alpha);
            if excess <= 0.0 || excess <= context.noise(here) {
                let curvature = dot(&s, &minus(&terms.smooth_gradient(&next.x, &next.g), &g));
                self.alpha = if curvature > 0.0 { dot(&s, &s) / curvature } else { 4.0 * alpha };
                context.converged = largest(&s) <= 1e-14 * largest(&next.x);
                let numbers = || format!("alpha = {}, theta = {}", number(alpha), vector(&next.x));
                context.note("step", "theta = prox(theta - alpha*g, alpha)", numbers);
                return Ok(next);
            }
            alpha /= 2.0;
        }
        Err(Halt::Stuck("its line search finds nothing lower".into()))
    }

    fn state(&self) -> Vec<(&'static str, f64)> {
        vec![("alpha", self.alpha)]
    }
}

//! Newton's method with a modified Hessian and a line search.

use super::context::{EvaluatedPoint, StepContext, vector};
use super::descent::{Descent, Strategy};
use super::exact::Direction;
use super::search::{C1, C2, Search};
use super::{Recipe, Scope};
use crate::optimize::curvature::SMALL;
use crate::optimize::vector::{dot, largest, zip};
use crate::optimize::{Halt, Problem};

pub static RECIPE: Recipe = Recipe {
    name: "newton_damped",
    summary: "Newton with a modified Hessian and a line search",
    rule: "H = hess(theta), made positive definite if it is not\nd = -inv(H)*grad(theta)\n\
           alpha = line search along d, from 1\ntheta = theta + alpha*d",
    idea: "Take Newton's step, but only downhill and only as far as helps. Negative eigenvalues of the Hessian are \
           replaced by their sizes; in a large problem its diagonal is raised instead.",
    strengths: "Near a minimum it is Newton's method and doubles its digits each step. The units of the variables \
                hardly matter, and a sparse Hessian makes a million variables cheap.",
    weaknesses: "Each step factors the Hessian. It can come to rest on a saddle that it approaches head on.",
    citation: "Nocedal and Wright, Numerical Optimization, section 3.4",
    options: &[C1, C2],
    scope: Scope::Bounds,
    build: |choice, problem, start| {
        Descent::begin(choice, problem, start, Newton { search: Search::of(choice), ..Newton::default() })
    },
};

#[derive(Clone, Default)]
pub struct Newton {
    search: Search,
    /// The length of the last step, as a share of Newton's.
    alpha: f64,
    /// Of the last factorization.
    factor_cost: u64,
}

impl Strategy for Newton {
    const PATIENCE: u32 = 2;

    fn step(&mut self, context: &mut StepContext, here: &EvaluatedPoint) -> Result<EvaluatedPoint, Halt> {
        let mut curvature = context.hessian(here);
        // With many variables some are always near an inflection, and their wild steps would hold back all the rest.
        let was_held_back = 0.0 < self.alpha && self.alpha < 0.1;
        if here.x.len() > SMALL && (was_held_back || curvature.diagonal().iter().any(|&entry| entry < 0.0)) {
            curvature.damp(&here.g, &sizes(&here.x));
        }
        self.factor_cost = curvature.cost();
        let (d, factor) = if context.problem.bounds.is_open() {
            curvature.descent(&here.g).ok_or_else(|| Halt::Stuck("the Hessian is not finite".into()))?
        } else {
            let d = context.direction(here, |held| {
                curvature.hold(held);
                Some(curvature.descent(&here.g)?.0)
            })?;
            (d, curvature.factor(0.0))
        };
        let formula = if factor.is_some() { "d = -inv(H)*g" } else { "d = -inv(H made positive definite)*g" };
        context.note("direction", formula, || format!("d = {}", vector(&d)));
        context.arrow("Newton step", &here.x, 1.0, &d);

        let next;
        (next, self.alpha) = self.search.run(context, here, &d, trusted_length(context, here, &d))?;
        if let Some(factor) = factor.filter(|_| context.problem.bounds.is_open() && self.alpha == 1.0) {
            // The old factors tell whether another Hessian would be worth its cost.
            let nearly = (here.f - next.f) <= 1e-6 * here.f.abs();
            context.converged = nearly && dot(&next.g, &factor.solve(&next.g)) <= curvature.resolution(&next.x);
        }
        Ok(next)
    }

    fn cost(&self, problem: &Problem) -> u64 {
        problem.hessian_cost().max(self.factor_cost)
    }

    fn direction(&self) -> Option<Direction> {
        Some(Direction::Newton)
    }

    fn state(&self) -> Vec<(&'static str, f64)> {
        vec![("alpha", self.alpha)]
    }
}

/// A guess at a long move in each coordinate.
fn sizes(x: &[f64]) -> Vec<f64> {
    let least = Some(largest(x)).filter(|&size| size > 0.0).map_or(1.0, |size| size.min(1.0));
    x.iter().map(|x| x.abs().max(least)).collect()
}

/// 1, unless the step is far longer than the point and the parabola fails out there, as near an inflection.
/// Such a step could land in any basin, so the search starts nearby and grows.
fn trusted_length(context: &StepContext, here: &EvaluatedPoint, d: &[f64]) -> f64 {
    let overshoot = largest(&zip(d, &sizes(&here.x), |d, size| d / (2.0 * size)));
    if overshoot <= 1.0 {
        return 1.0;
    }
    let achieved = context.value(&context.problem.bounds.along(&here.x, 1.0, d)) - here.f;
    let promised = 0.5 * dot(&context.free_gradient(here), d);
    if (0.75..1.5).contains(&(achieved / promised)) { 1.0 } else { 1.0 / overshoot }
}

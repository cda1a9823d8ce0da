//! Cyclic coordinate descent with exact line searches.

use super::context::{EvaluatedPoint, StepContext, vector};
use super::descent::{Descent, Strategy};
use super::exact::Direction;
use super::search::{Search, first_length};
use super::{Recipe, Scope};
use crate::optimize::vector::axis;
use crate::optimize::{Evaluations, Halt};

pub static RECIPE: Recipe = Recipe {
    name: "coordinate",
    summary: "exact minimization along each coordinate in turn",
    rule: "i = the next coordinate, round and round\nd = -grad(theta)[i] along coordinate i\n\
           alpha = exact line search along d\ntheta = theta + alpha*d",
    idea: "Hold all the variables but one, and minimize over that one. A step is one coordinate. On a quadratic this \
           is the Gauss-Seidel method.",
    strengths: "There is nothing to tune, and the units of the variables do not matter. If no term of f joins two \
                variables, one round is enough.",
    weaknesses: "It creeps along a valley that runs across the axes, and can stop on a kink that does.",
    citation: "Hildreth (1957); Wright, Coordinate descent algorithms (2015)",
    options: &[],
    scope: Scope::Bounds,
    build: |choice, problem, start| {
        Descent::begin(choice, problem, start, Coordinate { dimension: start.len(), last: None })
    },
};

#[derive(Clone)]
struct Coordinate {
    dimension: usize,
    /// The coordinate of the last step.
    last: Option<usize>,
}

impl Strategy for Coordinate {
    const PATIENCE: u32 = 20;

    fn step(&mut self, context: &mut StepContext, here: &EvaluatedPoint) -> Result<EvaluatedPoint, Halt> {
        let (n, objective) = (self.dimension, &context.problem.objective);
        let i = *self.last.insert(self.last.map_or(0, |last| (last + 1) % n));
        let d = axis(n, i, -context.free_gradient(here)[i]);
        context.note("direction", direction(&objective.name(i), i), || format!("d = {}", vector(&d)));
        // Newton's step along the coordinate is exact on a quadratic.
        let mut column = vec![0.0; n];
        context.count(Evaluations::GRADIENT);
        objective.hessian_times(&here.x, &axis(n, i, 1.0), &mut column);
        let first = Some(column[i].recip()).filter(|length| length.is_normal() && *length > 0.0);
        let found = Search::Exact.run(context, here, &d, first.unwrap_or_else(|| first_length(here, &d)));
        Ok(found.map(|(next, _)| next).unwrap_or_else(|_| {
            context.note("update", STAYS, String::new);
            here.clone()
        }))
    }

    fn period(&self) -> u32 {
        self.dimension as u32
    }

    fn direction(&self) -> Option<Direction> {
        self.last.map(Direction::Coordinate)
    }

    fn state(&self) -> Vec<(&'static str, f64)> {
        vec![("coordinate", self.last.map_or(0.0, |last| last as f64 + 1.0))]
    }
}

pub(super) const STAYS: &str = "nothing is lower along this line, so theta stays";

pub(super) fn direction(name: &str, i: usize) -> String {
    format!("d = -g[{}] along {name}, with the others held", i + 1)
}

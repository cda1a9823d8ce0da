//! Steepest descent with a line search.

use super::context::{EvaluatedPoint, StepContext, vector};
use super::descent::{Descent, Strategy};
use super::exact::Direction;
use super::search::{C1, C2, Search, first_length};
use super::{MethodOption, Range, Recipe, Scope, Setting};
use crate::optimize::Halt;
use crate::optimize::vector::times;

pub static RECIPE: Recipe = Recipe {
    name: "steepest",
    summary: "gradient descent with a line search",
    rule: "d = -grad(theta)\nalpha = {search} search along d\ntheta = theta + alpha*d",
    idea: "Go straight downhill, and let a search choose how far. `exact` goes to the lowest point on the line, \
           `armijo` shrinks a first guess until f falls enough, and `wolfe` also asks that the slope has flattened.",
    strengths: "There is no rate to tune, and f falls at every step.",
    weaknesses: "After an exact search each step is at right angles to the last, so it zigzags in a narrow valley: \
                 with condition number k, the error in f may shrink by only ((k - 1)/(k + 1))^2 a step.",
    citation: "Cauchy (1847); Armijo (1966); Wolfe (1969)",
    options: &[
        MethodOption {
            name: "search",
            meaning: "how the length of a step is chosen",
            default: Setting::Word("exact"),
            range: Range::Words(&["exact", "armijo", "wolfe"]),
        },
        MethodOption {
            name: "lr",
            meaning: "the first length that `armijo` tries",
            default: Setting::Number(1.0),
            range: Range::Between(0.0, f64::INFINITY),
        },
        MethodOption {
            name: "shrink",
            meaning: "what `armijo` multiplies a rejected length by",
            default: Setting::Number(0.5),
            range: Range::Between(0.0, 1.0),
        },
        C1,
        C2,
    ],
    scope: Scope::Bounds,
    build: |choice, problem, start| {
        let search = Search::of(choice);
        Descent::begin(choice, problem, start, Steepest { search, lr: choice.number("lr"), alpha: 0.0 })
    },
};

#[derive(Clone)]
struct Steepest {
    search: Search,
    lr: f64,
    alpha: f64,
}

impl Strategy for Steepest {
    const PATIENCE: u32 = 20;

    fn step(&mut self, context: &mut StepContext, here: &EvaluatedPoint) -> Result<EvaluatedPoint, Halt> {
        let d = times(-1.0, &context.free_gradient(here));
        context.note("direction", "d = -g", || format!("d = {}", vector(&d)));
        let first = match self.search {
            Search::Armijo { .. } => self.lr,
            _ if self.alpha > 0.0 => 2.0 * self.alpha,
            _ => first_length(here, &d),
        };
        let next;
        (next, self.alpha) = self.search.run(context, here, &d, first)?;
        Ok(next)
    }

    fn direction(&self) -> Option<Direction> {
        Some(Direction::Steepest)
    }

    fn state(&self) -> Vec<(&'static str, f64)> {
        vec![("alpha", self.alpha)]
    }
}

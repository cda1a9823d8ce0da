//! Which method suits a problem, going by the structure of its formula.

use crate::optimize::Problem;
use crate::optimize::curvature::SMALL;
use crate::optimize::methods::{Choice, Recipe, Setting, bfgs, lbfgs, lm, newton_damped, trust};

pub struct Plan {
    /// The method to open with, then those to try from the start again should it fail.
    pub openings: Vec<Choice>,
    /// Why the first, as a phrase.
    pub reason: String,
}

impl Plan {
    pub fn new(problem: &Problem) -> Self {
        let (objective, n) = (&problem.objective, problem.dimension());
        let plain = |recipes: &[&'static Recipe]| recipes.iter().map(|&recipe| Choice::new(recipe)).collect::<Vec<_>>();
        let (openings, reason) = if n > SMALL {
            (plain(&[&newton_damped::RECIPE, &lbfgs::RECIPE]), format!("for {n} variables"))
        } else if let Some(squares) = objective.squares().filter(|squares| squares.count() >= n) {
            let mut openings =
                plain(&[&lm::RECIPE, &bfgs::RECIPE, &trust::RECIPE, &lm::RECIPE, &lm::RECIPE, &newton_damped::RECIPE]);
            for (index, radius) in [(3, 0.01), (4, 100.0)] {
                openings[index].set("radius", Setting::Number(radius)).expect("`lm` has a radius");
            }
            (openings, format!("for a sum of {} squares", squares.count()))
        } else {
            let kind = if objective.has_kinks() { "with kinks" } else { "that is smooth" };
            (plain(&[&newton_damped::RECIPE, &trust::RECIPE, &bfgs::RECIPE]), format!("for a small problem {kind}"))
        };
        Self { openings, reason }
    }
}

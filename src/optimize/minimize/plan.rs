//! Which methods suit a problem, going by the structure of its formula.

use crate::optimize::Problem;
use crate::optimize::curvature::SMALL;
use crate::optimize::methods::{Choice, bfgs, lbfgs, lm, newton_damped, trust};

/// The method to open with, then those to try from the start again should it fail.
pub fn openings(problem: &Problem) -> Vec<Choice> {
    let (objective, n) = (&problem.objective, problem.dimension());
    let [newton, bfgs, lbfgs] = [&newton_damped::RECIPE, &bfgs::RECIPE, &lbfgs::RECIPE].map(Choice::new);
    let lm = |radius| Choice::new(&lm::RECIPE).with("radius", radius);
    let trust = |radius| Choice::new(&trust::RECIPE).with("radius", radius);
    if n > SMALL {
        vec![newton, lbfgs]
    } else if objective.squares().is_some_and(|squares| squares.count() >= n) {
        vec![lm(1.0), bfgs, trust(1.0), lm(0.01), lm(100.0), newton]
    } else {
        vec![newton, trust(0.1), bfgs]
    }
}

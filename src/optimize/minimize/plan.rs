//! Which methods suit a problem, going by the structure of its formula.

use crate::optimize::Problem;
use crate::optimize::curvature::SMALL;
use crate::optimize::methods::constrained::interior;
use crate::optimize::methods::{Choice, bfgs, lbfgs, lm, newton_damped, proximal_newton, sparsa, trust};

/// Up to this many variables, following the kinks one by one is as quick as using their form.
const FEW: usize = 8;

/// The methods that treat L1 terms and maxima by their structure. Each refuses a formula that lacks it.
pub fn for_kinks(problem: &Problem) -> impl Iterator<Item = Choice> {
    let n = problem.dimension();
    let is_dense = problem.is_large_and_dense();
    let recipes = [(&proximal_newton::RECIPE, true), (&sparsa::RECIPE, is_dense), (&interior::RECIPE, true)];
    let has_kinks = n > FEW && problem.objective.has_kinks();
    recipes.into_iter().filter(move |&(_, suits)| suits && has_kinks).map(|(recipe, _)| Choice::new(recipe))
}

/// The method to open with, then those to try from the start again should it fail.
pub fn openings(problem: &Problem) -> Vec<Choice> {
    let (objective, n) = (&problem.objective, problem.dimension());
    let [newton, bfgs, lbfgs] = [&newton_damped::RECIPE, &bfgs::RECIPE, &lbfgs::RECIPE].map(Choice::new);
    let lm = |radius| Choice::new(&lm::RECIPE).with("radius", radius);
    let trust = |radius| Choice::new(&trust::RECIPE).with("radius", radius);
    if objective.has_only_products() || problem.is_large_and_dense() && !objective.has_kinks() {
        vec![lbfgs, newton]
    } else if n > SMALL {
        vec![newton, lbfgs]
    } else if objective.squares().is_some_and(|squares| squares.count() >= n) {
        vec![lm(1.0), bfgs, trust(1.0), lm(0.01), lm(100.0), newton]
    } else {
        vec![newton, trust(0.1), bfgs]
    }
}

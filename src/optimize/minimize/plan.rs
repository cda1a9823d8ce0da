//! Which methods suit a problem, going by the structure of its formula.

use crate::optimize::Problem;
use crate::optimize::curvature::SMALL;
use crate::optimize::methods::constrained::interior;
use crate::optimize::methods::{Choice, Recipe, bfgs, lbfgs, lm, newton_damped, proximal_newton, sparsa, trust};

/// Up to this many variables, following the kinks one by one is as quick as using their form.
const FEW: usize = 8;

/// The methods that treat L1 terms and maxima by their structure. Each refuses a formula that lacks it.
pub fn for_kinks(problem: &Problem) -> impl Iterator<Item = Choice> {
    let has_kinks = problem.dimension() > FEW && problem.objective.has_kinks();
    let suits =
        move |recipe: &&Recipe| has_kinks && (!std::ptr::eq(*recipe, &sparsa::RECIPE) || problem.is_large_and_dense());
    [&proximal_newton::RECIPE, &sparsa::RECIPE, &interior::RECIPE].into_iter().filter(suits).map(Choice::new)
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

//! Why a rule behaves as it does near a minimum, where each step multiplies the error by a matrix.
//!
//! The error shrinks by that matrix's spectral radius a step (Ostrowski's theorem; Polyak, Introduction to Optimization,
//! chapters 2 and 3). `iteration` has the matrix, `tuning` searches over the options, and `formulas` solves the
//! conditions that the search found to hold.

mod formulas;
mod iteration;
mod tuning;

use itertools::Itertools;
use nalgebra::DMatrix;

pub use formulas::Symbols;
pub use iteration::Iteration;

use super::rule::RuleChoice;
use crate::diagnostic::{Error, Result};
use crate::expr::Expr;
use crate::linalg::symmetric_eigenvalues;

/// A double eigenvalue of an iteration matrix is known only to the root of the rounding error.
const NOISE: f64 = 1e-7;

/// A stationary point of a smooth function.
pub struct Minimum {
    pub x: Vec<f64>,
    pub f: f64,
    pub hessian: DMatrix<f64>,
    /// Ascending. Those that are lost in rounding error are 0.
    pub eigenvalues: Vec<f64>,
    pub is_quadratic: bool,
}

/// `None` unless it is positive definite beyond rounding, in whatever units the variables have.
fn definite_inverse(hessian: &DMatrix<f64>) -> Option<DMatrix<f64>> {
    let inverse = hessian.clone().cholesky()?.inverse();
    let condition = hessian.diagonal().dot(&inverse.diagonal());
    (4.0 * f64::EPSILON * hessian.nrows() as f64 * condition < 1.0).then_some(inverse)
}

impl Minimum {
    pub fn new(x: Vec<f64>, f: f64, hessian: DMatrix<f64>, is_quadratic: bool) -> Result<Self> {
        let mut eigenvalues = symmetric_eigenvalues(hessian.clone())?
            .ok_or_else(|| Error::new("the Hessian is not finite at the minimum"))?;
        let noise = 4.0 * f64::EPSILON * x.len() as f64 * hessian.amax();
        eigenvalues.iter_mut().filter(|value| value.abs() <= noise).for_each(|value| *value = 0.0);
        // Rounding in the largest eigenvalue swamps the small ones, but those are the largest of the inverse.
        let greatest = eigenvalues[x.len() - 1];
        if let Some(inverse) = (eigenvalues[0] < 1e-6 * greatest).then(|| definite_inverse(&hessian)).flatten() {
            let reciprocals = symmetric_eigenvalues(inverse)?.unwrap_or_default();
            let middle = reciprocals.last().map_or(0.0, |largest| (largest / greatest).sqrt());
            let accurate = reciprocals.iter().rev().take_while(|&&reciprocal| reciprocal > middle);
            eigenvalues.iter_mut().zip(accurate).for_each(|(value, reciprocal)| *value = reciprocal.recip());
        }
        Ok(Self { x, f, hessian, eigenvalues, is_quadratic })
    }

    /// The least eigenvalue and the greatest.
    pub fn extremes(&self) -> [f64; 2] {
        [self.eigenvalues[0], self.eigenvalues[self.eigenvalues.len() - 1]]
    }

    pub fn condition(&self) -> Option<f64> {
        Some(self.extremes()).filter(|[least, _]| *least > 0.0).map(|[least, greatest]| greatest / least)
    }
}

/// A number, with its formula if one was found.
#[derive(Clone)]
pub struct Quantity {
    pub value: f64,
    pub formula: Option<Expr>,
}

pub struct Analysis {
    pub iteration: Iteration,
    pub rate: f64,
    /// The options that the rate depends on, by their places. The first is the learning rate.
    pub tunable: Vec<usize>,
    /// The learning rates between which the error shrinks, with the other options as they are.
    pub stable: Option<(f64, Quantity)>,
    pub best: Option<Best>,
}

pub struct Best {
    /// One for each tunable option.
    pub options: Vec<Quantity>,
    pub rate: Quantity,
}

impl Analysis {
    /// The analysis, or else a clause that says why the rule has no linearization.
    pub fn new(rule: &RuleChoice, minimum: &Minimum) -> Result<Result<Self, String>> {
        let iteration = match Iteration::new(rule, minimum)? {
            Ok(iteration) => iteration,
            Err(reason) => return Ok(Err(reason)),
        };
        // A step with a derivative leaves alone an error that the gradient does not feel. In Newton's, λ/λ has cancelled.
        let leaves_alone = || iteration.is_modal && (iteration.rate(&iteration.settings, &[0.0]) - 1.0).abs() <= NOISE;
        if minimum.eigenvalues.contains(&0.0) && rule.uses_hessian(minimum.x.len())? && !leaves_alone() {
            return Ok(Err("it divides by the Hessian, which is singular, so higher derivatives set its rate".into()));
        }
        let matters = |name| iteration.jacobian.rows.iter().flatten().any(|entry| entry.depends_on(name));
        let mut tunable = iteration.options.iter().positions(|&name| matters(name)).collect_vec();
        let learning_rate = rule.resolve("lr").ok();
        tunable.sort_by_key(|&option| Some(iteration.options[option].name()) != learning_rate);
        // An option such as weight decay changes where the rule ends, so it is not for tuning.
        let first = tunable.first().copied();
        let moves_the_end =
            |&option: &usize| iteration.jacobian.drift.iter().any(|drift| drift.depends_on(iteration.options[option]));
        tunable.retain(|option| Some(*option) == first || !moves_the_end(option));

        let rate = iteration.beyond_rounding(iteration.rate(&iteration.settings, &iteration.modes));
        let [least, greatest] = minimum.extremes();
        let (mut stable, mut best) = (None, None);
        if let Some(option) = first.filter(|_| least >= 0.0 && greatest > 0.0) {
            stable = tuning::stable_range(&iteration, option, minimum)?.map(|[low, high]| {
                (low, Quantity { value: high, formula: formulas::stable_limit(&iteration, option, high) })
            });
            let found = (least > 0.0).then(|| tuning::best(&iteration, &tunable, minimum)).transpose()?.flatten();
            best = found.map(|(settings, varied)| formulas::best(&iteration, &tunable, &varied, &settings));
        }
        best.iter_mut().for_each(|best: &mut Best| best.rate.value = iteration.beyond_rounding(best.rate.value));
        Ok(Ok(Self { iteration, rate, tunable, stable, best }))
    }

    /// Every option, with the tunable ones at their best.
    pub fn best_settings(&self) -> Option<Vec<f64>> {
        let mut settings = self.iteration.settings.clone();
        self.tunable.iter().zip(&self.best.as_ref()?.options).for_each(|(&option, best)| settings[option] = best.value);
        Some(settings)
    }
}

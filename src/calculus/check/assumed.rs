//! Equations among the assumptions. Sampling would never hit one, so they are solved and put in.

use super::{Counterexample, conjuncts, residuals, solution};
use crate::diagnostic::Result;
use crate::expr::{Expr, Node, Substitution, Symbol, postorder, rewrite};

/// Values for symbols, and for unknown functions at a point, to be put in one after the other.
pub struct Assumed(Vec<(Expr, Expr)>);

impl Assumed {
    /// Solves each equation that is linear, with a constant coefficient, in something free of the `unknowns`.
    pub fn new(given: &Expr, unknowns: &[Symbol]) -> Result<Self> {
        let mut assumed = Self(Vec::new());
        for residual in conjuncts(given).iter().filter_map(residuals).flatten() {
            let residual = assumed.apply(&residual)?;
            let is_solvable = |part: &&Expr| {
                let is_free = part.free_symbols().iter().all(|&s| residual.depends_on(s) && !unknowns.contains(&s));
                is_free && matches!(part.node(), Node::Symbol(_) | Node::Unknown(_))
            };
            let solve = |part: &Expr| {
                let spare = Symbol::new("`assumed");
                let (value, slope) = solution(&put(&residual, part, &spare.into()).ok()?, spare)?;
                slope.is_constant().then(|| (part.clone(), value))
            };
            assumed.0.extend(postorder([&residual]).into_iter().filter(is_solvable).find_map(solve));
        }
        Ok(assumed)
    }

    pub fn apply(&self, formula: &Expr) -> Result<Expr> {
        self.0.iter().try_fold(formula.clone(), |formula, (part, value)| put(&formula, part, value))
    }

    /// Adds the values to a counterexample that was found without them.
    pub fn complete(&self, counterexample: &mut Counterexample) -> Result<()> {
        for (part, value) in self.0.iter().rev() {
            let number = Substitution::from_iter(counterexample.point.iter().cloned()).apply(value)?;
            match part.as_symbol() {
                Some(symbol) if number.is_constant() => counterexample.point.push((symbol, number)),
                _ => counterexample.stand_ins.push((part.clone(), value.clone())),
            }
        }
        Ok(())
    }
}

/// `formula` with `value` in place of `part`.
pub fn put(formula: &Expr, part: &Expr, value: &Expr) -> Result<Expr> {
    match part.as_symbol() {
        Some(symbol) => Ok(formula.replace(symbol, value)),
        None => rewrite(formula, |expr| Ok(if expr == *part { value.clone() } else { expr })),
    }
}

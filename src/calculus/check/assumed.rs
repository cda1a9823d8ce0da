//! Equations among the assumptions. Sampling would never hit one, so they are solved and put in.

use super::Counterexample;
use super::condition::{Linear, conjuncts, residual};
use crate::diagnostic::Result;
use crate::expr::{Expr, Node, Substitution, Symbol, postorder};

/// Values for symbols, and for unknown functions at a point, to be put in one after the other.
pub struct Assumed(Vec<(Expr, Expr)>);

impl Assumed {
    /// Solves each equation that is linear, with a constant coefficient, in something free of the `unknowns`.
    pub fn new(given: &Expr, unknowns: &[Symbol]) -> Result<Self> {
        let mut assumed = Self(Vec::new());
        let is_symbol = |part: &Expr| part.as_symbol().is_some();
        let is_function = |part: &Expr| matches!(part.node(), Node::Unknown(_));
        // Symbols first, since their values say at which points the functions are given.
        for is_wanted in [is_symbol, is_function] {
            for residual in conjuncts(given).iter().filter_map(residual) {
                let residual = assumed.apply(&residual)?;
                let is_free = |symbol: &Symbol| residual.depends_on(*symbol) && !unknowns.contains(symbol);
                let parts = postorder([&residual]).into_iter();
                let mut solvable = parts.filter(|part| is_wanted(part) && part.free_symbols().iter().all(is_free));
                assumed.0.extend(solvable.find_map(|part| Some((part.clone(), solved_for(part, &residual)?))));
            }
        }
        Ok(assumed)
    }

    pub fn apply(&self, formula: &Expr) -> Result<Expr> {
        self.0.iter().try_fold(formula.clone(), |formula, (part, value)| formula.replace_part(part, value))
    }

    /// What is zero if a stand-in takes the values that are assumed of its function.
    pub fn residuals(&self) -> Vec<Expr> {
        self.0.iter().filter(|(part, _)| part.as_symbol().is_none()).map(|(part, value)| part - value).collect()
    }

    /// With the values of symbols alone put in.
    pub fn apply_symbols(&self, formula: &Expr) -> Result<Expr> {
        let mut symbols = self.0.iter().filter(|(part, _)| part.as_symbol().is_some());
        symbols.try_fold(formula.clone(), |formula, (part, value)| formula.replace_part(part, value))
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

fn solved_for(part: &Expr, residual: &Expr) -> Option<Expr> {
    let spare = Symbol::new("`assumed");
    let Linear { slope, zero } = Linear::of(&residual.replace_part(part, &spare.into()).ok()?, spare)?;
    slope.is_constant().then_some(zero)
}

//! Whether two equations, systems or inequalities have the same solutions.

mod search;

use super::claim::Claim;
use super::condition::{Linear, residual};
use super::sample::{Demands, Instance};
use super::slip::MAX_QUOTED_SIZE;
use super::{Evidence, Judgement, Premises, Verdict, has_floats, proof};
use crate::calculus::domain::requirements;
use crate::calculus::polynomial::{Atoms, Budget, Polynomial};
use crate::calculus::tidy;
use crate::diagnostic::{Result, interrupt};
use crate::expr::{Expr, Function, Symbol};
use search::Search;

/// The most conditions that are reported for each line.
const MAX_CONDITIONS: usize = 8;

/// Two conditions on the unknowns that should be the same, and what is assumed.
struct Step<'a> {
    before: Expr,
    after: Expr,
    given: Expr,
    unknowns: &'a [Symbol],
}

/// Each of the two is a condition on the `unknowns`. The other symbols are taken to be in general position.
pub fn same_solutions(before: &Expr, after: &Expr, unknowns: &[Symbol], premises: &Premises) -> Result<Judgement> {
    let (given, values, demands) = Demands::of(&[before, after], &premises.given, &premises.laws, unknowns)?;
    let step =
        Step { before: values.apply(before)?, after: values.apply(after)?, given: values.apply(&given)?, unknowns };
    let mut judgement = step.judge(&demands)?;
    if let Some(counterexample) = &mut judgement.counterexample {
        values.complete(counterexample)?;
    }
    Ok(judgement)
}

impl Step<'_> {
    fn judge(&self, demands: &Demands) -> Result<Judgement> {
        let Self { before, after, given, unknowns } = self;
        let mut evidence = Evidence { points: 0, terms: None, is_precise: true };
        let mut has_long_sums = false;
        let instances = Instance::all(&[before, after], given, demands)?;
        for instance in &instances {
            let mut search = Search::new(self, instance)?;
            if let Some((point, finding)) = search.counterexample()?
                && instance.obeys_laws_at(&point)?
            {
                let hint = self.slip()?.or_else(|| search.cause(&point, finding).map(String::from));
                return Ok(Judgement { hint, ..instance.counterexample(&point, finding).into() });
            }
            evidence.points += search.points;
            evidence.is_precise &= search.was_precise();
            has_long_sums |= search.has_long_sums();
        }
        let is_proved = (evidence.points > 0 || has_long_sums || !demands.is_empty())
            && !has_floats([before, after])
            && proof::equivalent(before, after, unknowns, given);
        interrupt::check()?;
        Ok(if is_proved {
            Judgement { conditions: self.conditions(), ..Verdict::Proved.into() }
        } else if evidence.points > 0 {
            Judgement { conditions: self.conditions(), evidence: Some(evidence), ..Verdict::Agrees.into() }
        } else {
            Judgement { hint: demands.hint(&instances), ..Verdict::Undecided.into() }
        })
    }

    /// Where both lines are linear in one unknown, the slip is that between their solutions.
    fn slip(&self) -> Result<Option<String>> {
        let &[unknown] = self.unknowns else { return Ok(None) };
        let solution = |equation: &Expr| Some(Linear::of(&residual(equation)?, unknown)?.zero);
        let Some((left, right)) = solution(&self.before).zip(solution(&self.after)) else { return Ok(None) };
        let claim = Claim::equality(tidy(&left), right, &Premises { given: self.given.clone(), ..Premises::none() });
        let is_solved = self.after.children().next().and_then(Expr::as_symbol) == Some(unknown);
        let hint = if is_solved && !claim.left.is_constant() { claim.judge()?.hint } else { None };
        let is_short = claim.left.tree_size() < MAX_QUOTED_SIZE;
        Ok(hint.or_else(|| is_short.then(|| format!("the line before gives `{unknown} = {}`", claim.left))))
    }

    /// What one line needs in order to be defined, or has as a factor free of the unknowns, and the other does not.
    fn conditions(&self) -> Vec<Expr> {
        let needs = |line| [requirements(line), self.fixed_factors(line).unwrap_or_default()].concat();
        let (before, after) = (needs(&self.before), needs(&self.after));
        let is_free = |&symbol: &Symbol| self.before.depends_on(symbol) || self.after.depends_on(symbol);
        let mut kept: Vec<Expr> = Vec::new();
        for (mine, theirs) in [(&after, &before), (&before, &after)] {
            let is_own =
                |need: &&Expr| !need.is_constant() && need.free_symbols().iter().all(is_free) && !theirs.contains(need);
            for need in mine.iter().filter(is_own).take(MAX_CONDITIONS) {
                if !proof::holds(need, &Expr::all([&self.given].into_iter().chain(&kept).chain(theirs))) {
                    kept.push(need.clone());
                }
            }
        }
        kept
    }

    /// That each factor of an equation which is free of the unknowns is not zero.
    fn fixed_factors(&self, equation: &Expr) -> Option<Vec<Expr>> {
        let (mut atoms, budget) = (Atoms::default(), Budget::new(proof::MAX_RATIONAL_STEPS));
        let fraction = atoms.fraction(&residual(equation)?, &budget).ok()?;
        let moves = |variable| self.unknowns.iter().any(|&unknown| atoms.atom(variable).depends_on(unknown));
        let fixed = Polynomial::gcd_of_all(fraction.numerator().collect(moves).into_values(), &budget).ok()?;
        let (_, factors) = fixed.square_free(&budget).ok()?;
        Some(factors.iter().map(|(factor, _)| atoms.expr(factor).with(Function::NotEqual, 0)).collect())
    }
}

//! One scalar claim, and the order in which proof and sampling are tried on it.

use itertools::Itertools;

use super::assumed::Assumed;
use super::sample::Instance;
use super::trial::Trial;
use super::{Evidence, Judgement, Verdict, has_floats, proof, slip};
use crate::diagnostic::{Result, interrupt};
use crate::expr::{Expr, Function, Node, Substitution, Symbol, postorder, rewrite};

/// Sums up to this long are written out if they cannot be proved equal as sums.
const MAX_UNROLLED_TERMS: usize = 200;

#[derive(Clone)]
pub struct Claim {
    pub left: Expr,
    pub right: Expr,
    /// What must hold, if it is not that the sides are equal.
    pub test: Option<Expr>,
    pub given: Expr,
    pub is_rounded: bool,
}

impl Claim {
    pub fn formulas(&self) -> Vec<&Expr> {
        [&self.left, &self.right].into_iter().chain(&self.test).collect()
    }

    pub fn depends_on(&self, symbol: Symbol) -> bool {
        self.left.depends_on(symbol) || self.right.depends_on(symbol)
    }

    pub fn map(&self, mut change: impl FnMut(&Expr) -> Result<Expr>) -> Result<Self> {
        let test = self.test.as_ref().map(&mut change).transpose()?;
        Ok(Self { left: change(&self.left)?, right: change(&self.right)?, given: change(&self.given)?, test, ..*self })
    }

    pub fn has_floats(&self) -> bool {
        has_floats(self.formulas())
    }

    pub fn is_proved(&self) -> bool {
        let holds = |claim: &Self| match &claim.test {
            Some(test) => proof::equal(test, &Expr::one(), &claim.given),
            None => proof::equal(&claim.left, &claim.right, &claim.given),
        };
        let unroll = |expr: Expr| match expr.node() {
            Node::Fold(fold) if expr.tree_size() < 1000 => Ok(fold.unrolled(MAX_UNROLLED_TERMS).unwrap_or(expr)),
            _ => Ok(expr),
        };
        let written_out = || self.map(|formula| rewrite(&rewrite(formula, unroll)?, unroll)).ok();
        let has_fold = self.left.has_fold() || self.right.has_fold();
        !self.is_rounded
            && !self.has_floats()
            && (holds(self) || has_fold && written_out().is_some_and(|claim| holds(&claim)))
    }

    pub fn judge(&self) -> Result<Judgement> {
        let (values, ranges) = (Assumed::new(&self.given, &[])?, self.forward_ranges());
        let mut claim = self.map(|formula| values.apply(formula))?;
        claim.given = ranges.iter().fold(claim.given, |given, range| given.with(Function::And, range));
        let mut judgement = claim.judge_as_stated()?;
        if let Some(counterexample) = &mut judgement.counterexample {
            values.complete(counterexample)?;
        } else {
            judgement.conditions.extend(ranges);
        }
        Ok(judgement)
    }

    /// That no range runs backwards, for each that would if its symbols were 1.
    fn forward_ranges(&self) -> Vec<Expr> {
        let length = |expr: &Expr| {
            let Node::Fold(fold) = expr.node() else { return None };
            let (first, last) = fold.domain.ends();
            let length = last - first + 1;
            let at_ones = Substitution::from_iter(length.free_symbols().iter().map(|&symbol| (symbol, Expr::one())));
            let is_free = !length.is_constant() && length.free_symbols().iter().all(|&symbol| self.depends_on(symbol));
            (is_free && at_ones.apply(&length).ok()?.sign().is_negative())
                .then(|| Expr::zero().with(Function::LessEqual, length))
        };
        postorder(self.formulas().into_iter().filter(|formula| formula.has_fold()))
            .into_iter()
            .filter_map(length)
            .unique()
            .collect()
    }

    fn judge_as_stated(&self) -> Result<Judgement> {
        let is_total = self.given.is_one() && self.formulas().iter().all(|formula| formula.is_total());
        if is_total && self.left == self.right && self.test.is_none() && !self.has_floats() {
            return Ok(Verdict::Proved.into());
        }
        let instances = Instance::all(&self.formulas(), &self.given)?;
        let mut trials: Vec<Trial> = instances.iter().map(|instance| Trial::new(self, instance)).try_collect()?;
        let refuted = |(point, counterexample)| {
            let hint = if self.test.is_none() { slip::likely(self, &instances, &point) } else { None };
            Judgement { counterexample: Some(counterexample), hint, ..Verdict::Differs.into() }
        };
        // One point first: it exposes most slips before any algebra, and shows that the claim is about something.
        for trial in &mut trials {
            if let Some(found) = trial.search(true)? {
                return Ok(refuted(found));
            } else if trial.agreements > 0 {
                break;
            }
        }
        let mut is_proved = (is_total || trials.iter().any(|trial| trial.agreements > 0)) && self.is_proved();
        interrupt::check()?;
        let mut conditions = Vec::new();
        if let Some(trial) = trials.iter_mut().max_by_key(|trial| trial.agreements) {
            let is_clear;
            (conditions, is_clear) = trial.examine_domains()?;
            is_proved &= is_clear;
        }
        if is_proved {
            return Ok(Judgement { conditions, ..Verdict::Proved.into() });
        }
        for trial in &mut trials {
            if let Some(found) = trial.search(false)? {
                return Ok(refuted(found));
            }
        }
        if let Some(found) = trials.iter().find(|trial| trial.agreements > 0).and_then(Trial::refute_exactly) {
            return Ok(Judgement { hint: None, ..refuted(found) });
        }
        let points = trials.iter().map(|trial| trial.agreements).sum();
        let evidence = Some(Evidence { points, is_precise: trials.iter().all(|trial| trial.is_precise) });
        Ok(if points == 0 {
            Verdict::Undecided.into()
        } else {
            Judgement { conditions, evidence, ..Verdict::Agrees.into() }
        })
    }
}

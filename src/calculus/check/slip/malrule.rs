//! Differentiation with one rule misapplied, in one place or wherever it is used.

use itertools::Itertools;

use super::derivatives::{Name, Place};
use super::missteps::{Misstep, Topic};
use crate::calculus::derivative::Differentiator;
use crate::calculus::rules::{Variable, step};
use crate::diagnostic::Result;
use crate::expr::{Expr, ExprSet};

/// Larger formulas are not differentiated by hand.
const MAX_SIZE: u64 = 80;

/// A wrong rule, and where it is used.
#[derive(Clone)]
pub struct Malrule {
    /// What it makes of the first formula that it is used on.
    pub misstep: Misstep,
    name: Name,
    by: Expr,
    /// `None` for everywhere.
    place: Option<Expr>,
}

impl Malrule {
    /// All that could go wrong in these derivatives, each a formula with its variable. The outer parts come first.
    pub fn all(derivatives: &[(Expr, Expr)]) -> Result<Vec<Self>> {
        let (mut found, mut results) = (Vec::new(), ExprSet::default());
        for (formula, by) in derivatives.iter().filter(|(formula, _)| formula.tree_size() <= MAX_SIZE) {
            let (variable, mut differentiator) = (Variable::new(by)?, Differentiator::new(by)?);
            for part in places(formula, &variable)?.into_iter().rev() {
                let wrong = Place::new(&part, &variable, &mut differentiator).wrong_results()?;
                found.extend(wrong.into_iter().map(|(name, misstep)| Self {
                    misstep,
                    name,
                    by: by.clone(),
                    place: Some(part.clone()),
                }));
            }
            results.extend(Some(differentiator.of(formula)?).filter(|result| result != formula));
        }
        // The terms of a first derivative on the way to a second are in neither of the student's lines.
        if derivatives.iter().any(|(formula, _)| results.contains(formula)) {
            found.retain(|own| own.misstep.topic != Topic::Detail);
        }
        let repeated = found.iter().into_group_map_by(|own| (own.name, &own.by));
        let is_repeated = |own: &&Self| !repeated[&(own.name, &own.by)].iter().map(|other| &other.place).all_equal();
        let is_habit = |own: &&Self| own.misstep.topic != Topic::Detail;
        let everywhere =
            found.iter().filter(is_habit).filter(is_repeated).unique_by(|own| (own.name, &own.by)).map(|own| {
                let message = format!("{}; the same again in another place", own.misstep.message);
                Self { misstep: Misstep { message, ..own.misstep.clone() }, place: None, ..own.clone() }
            });
        let everywhere = everywhere.collect_vec();
        Ok([found, everywhere].concat())
    }

    pub fn differentiate(&self, formula: &Expr, by: &Expr) -> Result<Expr> {
        let (variable, mut differentiator) = (Variable::new(by)?, Differentiator::new(by)?);
        match &self.place {
            _ if *by != self.by || formula.tree_size() > MAX_SIZE => {}
            Some(place) => differentiator.assume(place.clone(), self.misstep.result.clone()),
            None => {
                for part in places(formula, &variable)? {
                    let wrong = Place::new(&part, &variable, &mut differentiator).wrong_results()?;
                    if let Some((_, misstep)) = wrong.into_iter().find(|(name, _)| *name == self.name) {
                        differentiator.assume(part, misstep.result);
                    }
                }
            }
        }
        differentiator.of(formula)
    }
}

/// The formulas that a rule is applied to on the way, the inner ones first.
fn places(formula: &Expr, by: &Variable) -> Result<Vec<Expr>> {
    fn visit(part: &Expr, by: &Variable, seen: &mut ExprSet, order: &mut Vec<Expr>) -> Result<()> {
        if part.depends_on(by.name) && seen.insert(part.clone()) {
            step(part, by)?.1.inner_parts().into_iter().try_for_each(|inner| visit(inner, by, seen, order))?;
            order.push(part.clone());
        }
        Ok(())
    }
    let mut order = Vec::new();
    visit(formula, by, &mut ExprSet::default(), &mut order).map(|()| order)
}

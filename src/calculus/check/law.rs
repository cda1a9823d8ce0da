//! Assumptions that hold everywhere, such as `f'' >= 0`.

use itertools::Itertools;

use super::claim::Claim;
use super::condition::residual;
use super::sample::{generic_points, name_of};
use super::{Premises, whole_symbols};
use crate::diagnostic::Result;
use crate::expr::{Expr, Function, Node, Number, Substitution, Symbol, postorder};

/// A condition on unknown functions or long vectors, for all values of its variables.
#[derive(Clone)]
pub struct Law {
    pub(super) condition: Expr,
    /// Nobody can type these, so they are none of the claim's symbols.
    variables: Vec<Symbol>,
}

impl Law {
    pub fn new(condition: &Expr, variables: &[Symbol]) -> Result<Self> {
        let renamed = variables.iter().map(|variable| Symbol::new(&format!("`any {variable}"))).collect_vec();
        let names = Substitution::from_iter(variables.iter().copied().zip(renamed.iter().copied().map(Expr::symbol)));
        Ok(Self { condition: names.apply(condition)?, variables: renamed })
    }

    pub(super) fn map(&self, change: impl FnOnce(&Expr) -> Result<Expr>) -> Result<Self> {
        Ok(Self { condition: change(&self.condition)?, variables: self.variables.clone() })
    }

    /// The claim's symbols in it, such as the `L` of `f'' <= L`.
    pub(super) fn parameters(&self) -> Vec<Symbol> {
        self.condition.free_symbols().iter().copied().filter(|symbol| !self.variables.contains(symbol)).collect()
    }

    /// The same law with `1, 2, 3, ...` as the only values of its indexes.
    pub(super) fn with_whole_indexes(&self) -> Self {
        let indexes = whole_symbols(&[&self.condition]).into_iter().filter(|index| self.variables.contains(index));
        let whole =
            |law: Expr, index: Symbol| law.replace(index, &(Expr::from(index).abs().apply(Function::Floor) + 1));
        Self { condition: indexes.fold(self.condition.clone(), whole), variables: self.variables.clone() }
    }

    /// Each call in the formulas of what the law is about.
    fn uses<'a>(&self, formulas: &[&'a Expr]) -> Vec<&'a Expr> {
        let is_subject = |part: &&Expr| {
            name_of(part).is_some() && part.children().map(Expr::as_symbol).eq(self.variables.iter().copied().map(Some))
        };
        let subjects = postorder([&self.condition]).into_iter().filter(is_subject).map(name_of).collect_vec();
        let is_use =
            |part: &&Expr| subjects.contains(&name_of(part)) && part.children().count() == self.variables.len();
        postorder(formulas.iter().copied()).into_iter().filter(is_use).collect()
    }

    /// What it says at each point that the formulas name, which is all of it that a proof can use.
    pub(super) fn instances(&self, formulas: &[&Expr]) -> Result<Vec<Expr>> {
        let is_free = |symbol: &Symbol| formulas.iter().any(|formula| formula.depends_on(*symbol));
        let points = self.uses(formulas).into_iter().map(|call| call.children().cloned().collect_vec()).unique();
        let named = points.filter(|point| point.iter().flat_map(Expr::free_symbols).all(is_free));
        named.map(|point| self.at(point)).collect()
    }

    /// Whether its one instance says all that matters. A differential equation can be solved from any values at one
    /// point, so that holds where the formulas use no other point, and no higher derivative.
    pub(super) fn is_local_to(&self, formulas: &[&Expr]) -> bool {
        let (highest, uses) = (postorder([&self.condition]).into_iter().map(order).max(), self.uses(formulas));
        residual(&self.condition).is_some()
            && highest > Some(0)
            && !formulas.iter().any(|formula| formula.has_fold())
            && uses.iter().map(|call| call.children().collect_vec()).all_equal()
            && uses.iter().all(|call| Some(order(call)) <= highest)
    }

    fn at(&self, point: impl IntoIterator<Item = Expr>) -> Result<Expr> {
        Substitution::from_iter(self.variables.iter().copied().zip(point)).apply(&self.condition)
    }

    /// What it asks of its parameters at a few points, once stand-ins are in it.
    pub(super) fn sampled(&self) -> Result<Expr> {
        let origin = self.at(self.variables.iter().map(|_| Expr::zero()));
        let others = generic_points(&self.variables)
            .map(|point| self.at(point.iter().map(|(_, x)| Number::from(x.to_ratio()).into())));
        others.chain([origin]).process_results(|conditions| Expr::all(conditions.unique()))
    }

    /// Whether it holds everywhere for these values of its parameters, once stand-ins are in it.
    pub(super) fn holds(&self, parameters: &Substitution) -> Result<bool> {
        let test = parameters.apply(&self.condition)?;
        let claim = match residual(&test) {
            Some(residual) => Claim::equality(residual, Expr::zero(), &Premises::none()),
            None => Claim { test: Some(test), ..Claim::equality(Expr::zero(), Expr::zero(), &Premises::none()) },
        };
        Ok(claim.judge()?.verdict.holds())
    }
}

/// How often an unknown function is differentiated in a call. It is 0 for anything else.
pub(super) fn order(part: &Expr) -> usize {
    if let Node::Unknown(unknown) = part.node() { unknown.orders.iter().sum::<u32>() as usize } else { 0 }
}

//! Series in a small positive step `t`, with any rational powers and with `ln t` in their coefficients.
//! Taylor polynomials and limits are both read off them.

mod expansion;

use std::collections::BTreeMap;

use dashu_ratio::RBig;

pub use expansion::{Obstacle, expansion};

use super::polynomial::Budget;
use super::tidy::multiply_out;
use super::value;
use crate::diagnostic::Result;
use crate::expr::{Expr, Function, Node, Symbol, cancel, postorder};

/// The step, under a name that nobody can type.
pub fn step() -> Symbol {
    Symbol::new("the step")
}

/// Stands for the logarithm of the step.
pub fn logarithm() -> Symbol {
    Symbol::new("ln of the step")
}

/// The sum of `coefficient * t^power`, plus `O(t^order)`.
#[derive(Clone)]
pub struct Series {
    pub terms: BTreeMap<RBig, Expr>,
    pub order: RBig,
}

impl Series {
    /// An order so high that the series is as good as exact.
    fn exact() -> RBig {
        RBig::from(1u64 << 60)
    }

    fn remainder(order: RBig) -> Self {
        Self { terms: BTreeMap::new(), order }
    }

    fn term(coefficient: Expr, power: RBig) -> Self {
        Self {
            terms: (!is_zero(&coefficient)).then_some((power, coefficient)).into_iter().collect(),
            order: Self::exact(),
        }
    }

    fn constant(value: Expr) -> Self {
        Self::term(value, RBig::ZERO)
    }

    pub fn coefficient(&self, power: usize) -> Expr {
        self.terms.get(&RBig::from(power)).cloned().unwrap_or_else(Expr::zero)
    }

    fn lowest_power(&self) -> &RBig {
        self.terms.keys().next().unwrap_or(&self.order)
    }

    fn has_pole(&self) -> bool {
        !self.terms.is_empty() && *self.lowest_power() < RBig::ZERO
    }

    fn vanishes(&self) -> bool {
        self.terms.is_empty() && self.order > RBig::from(1u64 << 30)
    }

    fn collect(terms: impl Iterator<Item = (RBig, Expr)>, order: RBig, budget: &Budget) -> Result<Self> {
        let mut like = BTreeMap::<_, Vec<Expr>>::new();
        terms.filter(|(power, _)| *power < order).for_each(|(power, term)| like.entry(power).or_default().push(term));
        let mut series = Self::remainder(order);
        for (power, terms) in like {
            budget.spend(terms.iter().map(|term| 4 * term.tree_size().min(2000) as usize).sum())?;
            let coefficient = multiply_out(&cancel(&Expr::sum(terms))?, budget)?;
            series.terms.extend((!is_zero(&coefficient)).then_some((power, coefficient)));
        }
        Ok(series)
    }

    fn sum(parts: Vec<Self>, budget: &Budget) -> Result<Self> {
        let order = parts.iter().map(|part| &part.order).min().cloned().unwrap_or_else(Self::exact);
        Self::collect(parts.into_iter().flat_map(|part| part.terms), order, budget)
    }

    /// The product, as far as `span` above its lowest power.
    fn times(&self, other: &Self, span: &RBig, budget: &Budget) -> Result<Self> {
        let mut order = (&self.order + other.lowest_power()).min(&other.order + self.lowest_power());
        let last = self.lowest_power() + other.lowest_power() + span;
        let mut terms = Vec::new();
        for (p, a) in &self.terms {
            for (q, b) in &other.terms {
                let power = p + q;
                if power > last {
                    order = order.min(power);
                    break;
                }
                terms.push((power, a * b));
            }
        }
        Self::collect(terms.into_iter(), order, budget)
    }
}

/// Whether it is 0, or a constant that high precision cannot tell from 0.
pub fn is_zero(expr: &Expr) -> bool {
    expr.is_zero() || expr.as_number().is_none() && expr.is_constant() && value(expr) == Ok(0.0)
}

/// Whether an operation on constants in it is outside its domain.
pub fn is_undefined(expr: &Expr) -> bool {
    match expr.node() {
        _ if expr.is_total() => false,
        _ if expr.is_constant() => value(expr).is_err(),
        Node::Call(Function::If, args) => is_undefined(&args[0]),
        _ => postorder([expr])
            .into_iter()
            .any(|part| part.approximation().is_some_and(|near| !near.value.is_finite()) && value(part).is_err()),
    }
}

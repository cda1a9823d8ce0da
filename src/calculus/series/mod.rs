//! Series in a small positive step `t`, with any rational powers and with `ln t` in their coefficients.
//! Taylor polynomials and limits are both read off them.

mod expansion;

use std::collections::BTreeMap;

use dashu_ratio::RBig;

pub use expansion::{Obstacle, expansion, expansion_within};

use super::polynomial::Budget;
use super::precise::is_zero;
use super::tidy::multiply_out;
use crate::diagnostic::Result;
use crate::expr::{Expr, Symbol, cancel};

/// The work of collecting one part of a coefficient, and the most parts that are charged for, since they may be shared.
const PART_WORK: usize = 4;
const MOST_PARTS_CHARGED: u64 = 2000;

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

    /// Whether it is exactly 0. Poles and roots may have worn its order down, but not nearly this far.
    fn vanishes(&self) -> bool {
        self.terms.is_empty() && self.order > RBig::from(1u64 << 30)
    }

    fn collect(terms: impl Iterator<Item = (RBig, Expr)>, order: RBig, budget: &Budget) -> Result<Self> {
        let mut like = BTreeMap::<_, Vec<Expr>>::new();
        terms.filter(|(power, _)| *power < order).for_each(|(power, term)| like.entry(power).or_default().push(term));
        let mut series = Self::remainder(order);
        for (power, terms) in like {
            budget
                .spend(terms.iter().map(|term| PART_WORK * term.tree_size().min(MOST_PARTS_CHARGED) as usize).sum())?;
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

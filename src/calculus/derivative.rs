//! The differentiator: the rules, followed down the graph once for each distinct part.

use itertools::Itertools;

use super::matching::collapse;
use super::rules::{Link, Step, Variable, step};
use super::tidy::Tidier;
use crate::diagnostic::stack::deeper;
use crate::diagnostic::{Result, interrupt};
use crate::expr::{Expr, ExprMap, MAX_NODES};
use crate::past_limit;

/// The most times that one statement differentiates a formula.
const MAX_ORDER: usize = 1000;
/// The most operands that a differentiator goes through.
const MAX_PARTS: usize = 2 * MAX_NODES;
/// How far past ten times its own size a formula may grow over repeated derivatives.
const MAX_GROWTH: u64 = 200_000;

/// The derivative by a symbol or by an entry of a vector, as the rules leave it: for numbers and proofs.
pub fn derivative(expr: &Expr, by: &Expr) -> Result<Expr> {
    Differentiator::new(by)?.of(expr)
}

/// The derivative for people, by each variable in turn as many times as its order says.
pub fn diff(expr: &Expr, by: &[(Expr, usize)]) -> Result<Expr> {
    if by.iter().map(|(_, order)| *order).fold(0, usize::saturating_add) > MAX_ORDER {
        past_limit!("this derivative is past the limit of order {MAX_ORDER}");
    }
    let (mut result, mut tidier) = (expr.clone(), Tidier::new());
    let allowed = expr.tree_size().saturating_mul(10).saturating_add(MAX_GROWTH).min(MAX_PARTS as u64) as usize;
    for (variable, order) in by {
        let mut differentiator = Differentiator { limit: allowed, ..Differentiator::new(variable)? };
        for _ in 0..*order {
            result = tidier.tidy(&differentiator.of(&result)?)?;
        }
    }
    Ok(result)
}

/// Differentiates by one variable, and shares the work among all the formulas that it is given.
pub struct Differentiator {
    by: Variable,
    done: ExprMap<Expr>,
    parts: usize,
    limit: usize,
}

impl Differentiator {
    pub fn new(by: &Expr) -> Result<Self> {
        Ok(Self { by: Variable::new(by)?, done: ExprMap::default(), parts: 0, limit: MAX_PARTS })
    }

    /// Takes this for the derivative of a part, as a student might.
    pub fn assume(&mut self, part: Expr, derivative: Expr) {
        self.done.insert(part, derivative);
    }

    pub fn of(&mut self, expr: &Expr) -> Result<Expr> {
        if !expr.depends_on(self.by.name) {
            return Ok(Expr::zero());
        }
        if let Some(done) = self.done.get(expr) {
            return Ok(done.clone());
        }
        self.parts += expr.children().count().max(1);
        if self.parts > self.limit {
            past_limit!("this derivative is past the limit of {} parts", self.limit);
        }
        interrupt::check()?;
        let result = deeper(|| self.follow(step(expr, &self.by)?.1))?;
        // Each link of a long chain copies the factors of the one before, at a fraction of the cost of making them.
        self.parts += result.children().count() / 4;
        self.done.insert(expr.clone(), result.clone());
        Ok(result)
    }

    fn follow(&mut self, step: Step) -> Result<Expr> {
        Ok(match step {
            Step::Known(result) => result,
            Step::Links(links) => self.add(links)?,
            Step::Fraction(links, denominator) => times(denominator.recip(), self.add(links)?),
            Step::Branches(condition, then, otherwise) => match (self.of(&then)?, self.of(&otherwise)?) {
                (then, otherwise) if then == otherwise => then,
                (then, otherwise) => condition.choose(then, otherwise),
            },
            Step::Fold(kind, index, domain, link) => collapse(kind, index, domain, &self.add(vec![link])?, &self.by),
        })
    }

    fn add(&mut self, links: Vec<Link>) -> Result<Expr> {
        let terms = links.into_iter().map(|link| self.of(&link.inner).map(|inner| times(link.outer, inner)));
        terms.process_results(|terms| Expr::sum(terms))
    }
}

/// A part that does not change adds nothing, even where its factor is undefined.
fn times(outer: Expr, inner: Expr) -> Expr {
    if inner.is_zero() { inner } else { outer * inner }
}

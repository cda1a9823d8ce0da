//! Results as a careful person leaves them. From the leaves up, each sum and product becomes the shortest of a few
//! forms that are equal wherever it is defined.

mod brackets;
mod common;
mod length;
mod logistic;
mod trigonometry;

use brackets::opened;
pub use brackets::{constants_out, multiply_out};
use common::{Common, common_factor};
pub use length::Lengths;
use trigonometry::{has_rare_function, merge_ratios};
pub use trigonometry::{in_sines_and_cosines, squares_replaced};

use super::polynomial::Budget;
use crate::diagnostic::stack::deeper;
use crate::diagnostic::{Result, interrupt};
use crate::eval::in_logistic_form;
use crate::expr::{Expr, ExprMap, Function, Node, cancel};

/// A sum or product with more parts than this is left as it is.
const LONGEST_POLISHED: u64 = 1500;
/// The parts that one [`Tidier`] looks at in all, after which it only cancels.
const WORK: u64 = 100_000;
/// The work of multiplying out one sum, for each of its parts.
const EXPANSION: usize = 40;

/// An equal form that is no longer. After Ctrl-C, it is the formula itself.
pub fn tidy(expr: &Expr) -> Expr {
    Tidier::new().tidy(expr).unwrap_or_else(|_| expr.clone())
}

/// Tidies many formulas under one budget, and what they share once.
pub struct Tidier {
    done: ExprMap<Expr>,
    lengths: Lengths,
    work_left: u64,
}

impl Tidier {
    pub fn new() -> Self {
        Self { done: ExprMap::default(), lengths: Lengths::default(), work_left: WORK }
    }

    /// Fails only on Ctrl-C.
    pub fn tidy(&mut self, expr: &Expr) -> Result<Expr> {
        let plain = self.visit(&cancel(expr)?)?;
        if plain.tree_size() > LONGEST_POLISHED || self.work_left == 0 {
            return Ok(plain);
        }
        let Some(logistic) = logistic::with_sigmoids(&plain)? else { return Ok(plain) };
        // Common factors bring exponentials and sigmoids together that were apart.
        let logistic = in_logistic_form(&self.visit(&cancel(&logistic)?)?)?;
        let logistic = logistic::without_sigmoids(&self.visit(&cancel(&logistic)?)?)?;
        // The stable form of `1 - tanh(u)^2` is `sech(u)^2`.
        let is_stranger = has_rare_function(&logistic) && !has_rare_function(&plain);
        Ok(if is_stranger { plain } else { self.lengths.shortest([plain, logistic]) })
    }

    fn visit(&mut self, expr: &Expr) -> Result<Expr> {
        if let Some(done) = self.done.get(expr) {
            return Ok(done.clone());
        }
        if self.work_left == 0 || expr.children().next().is_none() {
            return Ok(expr.clone());
        }
        interrupt::check()?;
        let start = if expr.tree_size() <= LONGEST_POLISHED { reduced(expr)? } else { expr.clone() };
        let children = deeper(|| start.children().map(|child| self.visit(child)).collect::<Result<_>>())?;
        let mut result = start.with_children(children);
        if result.tree_size() <= LONGEST_POLISHED {
            self.work_left = self.work_left.saturating_sub(result.tree_size());
            result = self.polish(&if result == *expr { result } else { cancel(&result)? })?;
        }
        self.done.insert(expr.clone(), result.clone());
        Ok(result)
    }

    fn polish(&mut self, expr: &Expr) -> Result<Expr> {
        match expr.node() {
            Node::Add(_) => self.sum(expr),
            Node::Mul(_) => self.product(expr),
            Node::Pow(..) if expr.is_divisor() => self.product(expr),
            Node::Fold(fold) => Ok(constants_out(fold).unwrap_or_else(|| expr.clone())),
            // A branch need not ask its own condition again. Inside a sum the same words may mean another index.
            Node::Call(Function::If, args) if args[0].is_condition() && !expr.has_fold() => {
                let [condition, then, otherwise] = [&args[0], &args[1], &args[2]];
                let then = then.replace_part(condition, &Expr::one())?;
                Ok(condition.choose(then, otherwise.replace_part(condition, &Expr::zero())?))
            }
            _ => Ok(expr.clone()),
        }
    }

    fn sum(&mut self, sum: &Expr) -> Result<Expr> {
        let collected = self.collect(sum)?;
        let mut forms = vec![sum.clone(), collected.clone()];
        let mut starts = vec![sum.clone(), collected, opened(sum)];
        starts.dedup();
        for start in starts.iter().filter(|start| start.is_sum()) {
            let mut tried = Expr::one();
            for wanted in Common::BOTH {
                let (factor, rest) = common_factor(start, wanted)?;
                if factor != tried {
                    let (inner, rest) = common_factor(&self.collect(&rest)?, Common::Factors)?;
                    forms.push(self.finish(&(&factor * inner * rest))?);
                    tried = factor;
                }
            }
        }
        Ok(self.lengths.shortest(forms))
    }

    /// The shortest way to write a sum as a sum: as it is, with brackets opened, or with `sin² + cos² = 1` used.
    fn collect(&mut self, sum: &Expr) -> Result<Expr> {
        let mut forms = vec![sum.clone(), cancel(&opened(sum))?];
        let expanded = multiplied_out(sum);
        let mut replaced = squares_replaced(expanded.as_ref().unwrap_or(sum));
        replaced.extend(logistic::complements(sum));
        let merged = expanded.iter().map(|sum| Expr::sum(sum.terms().iter().map(merge_ratios))).collect::<Vec<_>>();
        forms.extend(expanded.into_iter().chain(merged).chain(replaced.iter().filter_map(multiplied_out)));
        Ok(self.lengths.shortest(forms))
    }

    fn product(&mut self, product: &Expr) -> Result<Expr> {
        let mut forms = vec![self.finish(product)?];
        if product.factors().iter().any(|factor| factor.base().is_sum()) {
            // What the brackets have in common may cancel against the other factors.
            for wanted in Common::BOTH {
                let factors = product.factors().iter().map(|factor| self.factored(factor, wanted));
                let factored = Expr::product(factors.collect::<Result<Vec<_>>>()?);
                if factored != *product {
                    forms.push(self.finish(&factored)?);
                }
            }
            let (above, below) = product.split_divisors();
            forms.push(self.collect(&Expr::product(above))? * Expr::product(below));
            forms.push(cancel(&opened(product))?);
        }
        Ok(self.lengths.shortest(forms))
    }

    /// A power of a sum, with the sum's common factor out of it.
    fn factored(&mut self, power: &Expr, wanted: Common) -> Result<Expr> {
        let (factor, rest) = common_factor(power.base(), wanted)?;
        Ok(if factor.is_one() { power.clone() } else { (factor * self.collect(&rest)?).pow(power.exponent()) })
    }

    /// A product with its factors merged, and its minus sign taken into a bracket if that is shorter.
    fn finish(&mut self, product: &Expr) -> Result<Expr> {
        let product = merge_signs(&cancel(product)?);
        let mut forms = vec![product.clone(), merge_ratios(&product)];
        let factors = product.factors();
        for (k, factor) in factors.iter().enumerate().filter(|(_, factor)| factor.base().is_sum()) {
            let Some(exponent) = factor.exponent().as_integer() else { continue };
            let turned = factor.base().negated();
            if product.has_minus_sign() || factors.iter().any(|other| *other.base() == turned) {
                let turned = [turned.pow(exponent), Expr::integer(-1).pow(exponent)];
                forms.push(cancel(&Expr::product([&factors[..k], &factors[k + 1..], &turned].concat()))?);
            }
        }
        Ok(self.lengths.shortest(forms))
    }
}

/// A quotient less what every term above the line shares with the denominator, before collecting them hides it.
fn reduced(quotient: &Expr) -> Result<Expr> {
    let factors = quotient.factors();
    if !factors.iter().any(Expr::is_divisor) || !factors.iter().any(Expr::is_sum) {
        return Ok(quotient.clone());
    }
    let is_below = |part: &Expr| factors.iter().any(|factor| factor.is_divisor() && factor.base() == part.base());
    let split = |factor: &Expr| {
        let (common, rest) = common_factor(factor, Common::Factors)?;
        Ok(if common.factors().iter().any(is_below) { common * rest } else { factor.clone() })
    };
    cancel(&Expr::product(factors.iter().map(split).collect::<Result<Vec<_>>>()?))
}

/// The sum with each factor of each term changed.
fn map_factors(sum: &Expr, change: impl Fn(&Expr) -> Expr) -> Expr {
    Expr::sum(sum.terms().iter().map(|term| Expr::product(term.factors().iter().map(&change))))
}

/// The sum with everything but denominators multiplied out, unless that is much work.
fn multiplied_out(sum: &Expr) -> Option<Expr> {
    let budget = Budget::new(EXPANSION * sum.tree_size() as usize);
    multiply_out(sum, &budget).ok()
}

/// `u*sign(u)` is `|u|`, and `sign(u)/|u|` is `1/u`.
fn merge_signs(product: &Expr) -> Expr {
    let factors = product.factors();
    let merged = |sign: &Expr| {
        let u = &sign.as_call(Function::Sign)?[0];
        let partner = factors.iter().find(|factor| factor.base() == u || *factor.base() == u.abs())?;
        let power = partner.exponent().as_integer()?;
        let merged = match (partner.base() == u, power % 2 == 0) {
            (true, true) => u.pow(power - 1) * u.abs(),
            (true, false) => u.abs().pow(power),
            (false, false) => u.pow(power),
            (false, true) => return None,
        };
        let others = factors.iter().filter(|&factor| factor != sign && factor != partner);
        Some(Expr::product(others.cloned()) * merged)
    };
    factors.iter().find_map(merged).unwrap_or_else(|| product.clone())
}

//! Sums, with like terms collected.

use std::cmp::Ordering;

use super::{Expr, Mode, Node, Number};

impl Expr {
    pub fn sum(terms: impl IntoIterator<Item = Expr>) -> Expr {
        sum(terms.into_iter().collect(), Mode::KeepDomain)
    }

    /// The terms of a sum, or else itself.
    pub fn terms(&self) -> &[Expr] {
        if let Node::Add(terms) = self.node() { terms } else { std::slice::from_ref(self) }
    }

    /// Its numeric factor and the rest: `3` and `x*y` for `3*x*y`.
    pub fn split_coefficient(&self) -> (Number, Expr) {
        let (coefficient, rest) = split(self);
        let rest = match rest {
            [] => Expr::one(),
            [only] => only.clone(),
            _ if rest.len() == self.factors().len() => self.clone(),
            _ => Expr::verbatim(Node::Mul(rest.to_vec())),
        };
        (coefficient, rest)
    }

    /// Whether it prints with a minus sign in front.
    pub fn has_minus_sign(&self) -> bool {
        self.factors()[0].as_number().is_some_and(Number::is_negative)
    }
}

fn split(term: &Expr) -> (Number, &[Expr]) {
    let factors = term.factors();
    match factors[0].as_number() {
        Some(coefficient) => (coefficient.clone(), &factors[1..]),
        None => (Number::integer(1), factors),
    }
}

fn without_coefficient(term: &Expr) -> &[Expr] {
    let factors = term.factors();
    &factors[usize::from(factors[0].as_number().is_some())..]
}

pub(super) fn sum(mut pending: Vec<Expr>, mode: Mode) -> Expr {
    pending.retain(|term| !term.is_zero());
    if pending.len() == 1 {
        return pending.remove(0);
    }
    let mut terms = Vec::with_capacity(pending.len());
    while let Some(term) = pending.pop() {
        match term.factors() {
            [only] if only.terms().len() > 1 => pending.extend_from_slice(only.terms()),
            // A bracket that is only subtracted is opened, so that `a - (a + 1)` collects.
            [sign, bracket] if sign.as_integer() == Some(-1) && bracket.terms().len() > 1 => {
                pending.extend(bracket.terms().iter().map(|inner| -inner));
            }
            _ => terms.push(term),
        }
    }
    terms.reverse();
    terms.sort_by(|a, b| textbook_order(without_coefficient(a), without_coefficient(b)));

    let mut collected = Vec::with_capacity(terms.len());
    let mut reopened = false;
    for like in terms.chunk_by(|a, b| without_coefficient(a) == without_coefficient(b)) {
        let term = match like {
            [only] => only.clone(),
            _ => {
                let coefficient = like.iter().fold(Number::integer(0), |total, term| &total + &split(term).0);
                let rest = without_coefficient(&like[0]).iter().cloned();
                let term = super::product::product(rest.chain([Expr::number(coefficient)]).collect(), mode);
                reopened |= term.terms().len() > 1;
                term
            }
        };
        collected.extend((!term.is_zero()).then_some(term));
    }
    match collected.len() {
        0 => Expr::zero(),
        1 => collected.remove(0),
        _ if reopened => sum(collected, mode),
        _ => Expr::settle(Node::Add(collected)),
    }
}

/// Alphabetical with higher powers first, as in `x^2 + x*y + x + y + 1`.
fn textbook_order(a: &[Expr], b: &[Expr]) -> Ordering {
    let by_factor = |(a, b): (&Expr, &Expr)| {
        let power = |factor: &Expr| match factor.node() {
            Node::Pow(_, exponent) => exponent.approximation().map_or(f64::INFINITY, |power| power.value),
            _ => 1.0,
        };
        if a == b {
            return Ordering::Equal;
        }
        a.base().cmp(b.base()).then_with(|| power(b).total_cmp(&power(a))).then_with(|| a.cmp(b))
    };
    let by_factors = |a: &[Expr], b: &[Expr]| {
        a.iter().zip(b).map(by_factor).find(|order| order.is_ne()).unwrap_or(b.len().cmp(&a.len()))
    };
    // Constant factors such as pi come first in a product, and only break ties.
    let [(a_constants, a), (b_constants, b)] = [a, b].map(|all| all.split_at(all.partition_point(Expr::is_constant)));
    by_factors(a, b).then_with(|| by_factors(a_constants, b_constants))
}

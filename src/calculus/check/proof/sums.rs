//! Sums and products over an index. A sum is a new generator only if linearity and telescoping do not give it.

use std::cmp::Ordering;

use super::tower::{Generator, Head, Tower};
use super::{Step, Stop};
use crate::calculus::polynomial::Fraction;
use crate::calculus::summation::is_whole;
use crate::expr::{Domain, Expr, Fold, FoldKind, Node, Substitution, Symbol};

/// Ranges whose lengths differ by at most this much are related by writing out the extra terms.
const MAX_EXTRA_TERMS: i64 = 3;
const MAX_TELESCOPED_DEGREE: usize = 8;

/// `body` for `index` from 1 to `count`.
#[derive(Clone)]
pub struct Sum {
    body: Expr,
    index: Symbol,
    count: Expr,
}

/// What the terms of some body add up to.
enum Total<'a> {
    Formula(Expr),
    /// The generator of this sum.
    Same(&'a Sum),
}

/// Every index is renamed to one that nobody can type.
pub fn is_index(symbol: Symbol) -> bool {
    symbol.name().starts_with('#')
}

/// Whether the number of terms is an outer index plus a number that cannot make it negative.
fn is_triangular(count: &Expr) -> bool {
    let &[index] = count.free_symbols() else { return false };
    is_index(index) && (count - index).as_integer().is_some_and(|extra| extra >= -1)
}

impl Sum {
    fn term(&self, at: impl Into<Expr>) -> Expr {
        self.body.replace(self.index, &at.into())
    }

    /// Rows of data have no order worth using.
    fn is_ordered(&self) -> bool {
        !self.body.has_part(|part| matches!(part.node(), Node::Element { array, .. } if array.is_column()))
    }

    fn of(&self, body: Expr) -> Self {
        Self { body, ..self.clone() }
    }

    /// A double sum over a rectangle with the two exchanged, if that is the standard order.
    fn exchanged(&self) -> Option<Expr> {
        let Node::Fold(inner @ Fold { kind: FoldKind::Sum, .. }) = self.body.node() else { return None };
        let (first, last) = inner.domain.ends();
        let (count, outer) = (&last - &first + 1, Expr::symbol(self.index));
        let spare = Symbol::new(&format!("{}'", self.index));
        let body = inner.term(&(&first + spare - 1));
        let swap = Substitution::from_iter([(self.index, Expr::symbol(spare)), (spare, outer)]);
        let swapped = swap.apply(&body).ok()?;
        let is_rectangle =
            !first.depends_on(self.index) && !last.depends_on(self.index) && !self.body.depends_on(spare);
        let inside = || Sum { body: swapped.clone(), index: spare, count: self.count.clone() }.expr();
        let is_standard = (&count, swapped.fingerprint()) < (&self.count, body.fingerprint());
        (is_rectangle && is_standard).then(|| Sum { body: inside(), index: self.index, count: count.clone() }.expr())
    }

    fn expr(&self) -> Expr {
        Expr::fold(FoldKind::Sum, self.index, Domain::Range(Expr::one(), self.count.clone()), self.body.clone())
    }
}

impl Tower {
    /// A range whose ends are symbols is taken not to run backwards.
    pub fn fold(&mut self, expr: &Expr, fold: &Fold) -> Step {
        let index = (0..).map(|level| Symbol::new(&format!("#{level}"))).find(|&index| !expr.depends_on(index));
        let index = index.ok_or(Stop::GaveUp)?;
        let (first, last) = fold.domain.ends();
        let sum = Sum { body: fold.term(&(&first + index - 1)), index, count: last - &first + 1 };
        let count = self.convert(&sum.count)?;
        if let Some(exchanged) = sum.exchanged().filter(|_| fold.kind == FoldKind::Sum) {
            return self.convert(&exchanged);
        } else if !is_whole(&sum.count) || self.varies(count.variables()) && !is_triangular(&sum.count) {
            let body = self.speculate(&sum.body)?.ok_or(Stop::GaveUp)?;
            return self.opaque(Head::Fold(fold.kind, index), &[count, body]);
        }
        match fold.kind {
            FoldKind::Sum => self.sum(&sum),
            FoldKind::Mean => self.sum(&sum).and_then(|total| self.div(&total, &count)),
            FoldKind::Product if !sum.body.depends_on(index) => self.convert(&sum.body.pow(&sum.count)),
            FoldKind::Product => {
                let body = self.convert(&sum.body)?;
                match self.sign(&body) {
                    Ok(Ordering::Greater) => self.sum(&sum.of(sum.body.ln())).and_then(|total| self.exp(&total)),
                    Ok(_) | Err(Stop::Varies) => self.opaque(Head::Fold(fold.kind, index), &[count, body]),
                    Err(stop) => Err(stop),
                }
            }
        }
    }

    fn sum(&mut self, sum: &Sum) -> Step {
        let is_ordered = sum.is_ordered();
        let excess = |count: &Expr| (&sum.count - count).as_integer().filter(|n| n.abs() <= MAX_EXTRA_TERMS);
        if is_ordered && self.counts.iter().filter_map(excess).any(|n| n > 0) {
            let shorter = self.sum(&Sum { count: &sum.count - 1, ..sum.clone() })?;
            let last = self.convert(&sum.term(&sum.count))?;
            return self.add(&shorter, &last);
        } else if is_ordered && !self.counts.contains(&sum.count) {
            self.run.refined |= self.counts.iter().any(|count| excess(count).is_some());
            self.counts.push(sum.count.clone());
        }
        let (inside, outside): (Vec<_>, _) = sum.body.factors().iter().cloned().partition(|f| f.depends_on(sum.index));
        if inside.is_empty() {
            return self.convert(&(&sum.body * &sum.count));
        } else if outside.is_empty() {
            return self.irreducible_sum(sum);
        }
        // What is left may not depend on an outer index any more, and is then named as it would be outside.
        let (inside, outside) =
            (self.convert(&sum.of(Expr::product(inside)).expr())?, self.convert(&Expr::product(outside))?);
        self.mul(&inside, &outside)
    }

    fn irreducible_sum(&mut self, sum: &Sum) -> Step {
        let body = self.convert(&sum.body)?;
        let earlier = self.run.sums.iter().filter(|other| other.count == sum.count && other.index == sum.index);
        let earlier: Vec<Sum> = earlier.cloned().collect();
        let (bodies, totals): (Vec<_>, Vec<_>) = self.known_sums(sum, &earlier)?.into_iter().unzip();
        let varies = |variable| self.reach(variable).indexes.contains(&sum.index);
        let Some(weights) = self.combination(&body, &bodies, varies)? else {
            self.run.sums.push(sum.clone());
            return self.generator_of(sum);
        };
        weights
            .iter()
            .try_fold(Fraction::constant(0), |all, (k, weight)| self.add(&all, &self.mul(weight, &totals[*k])?))
    }

    /// Bodies with their totals over the same range: 1, those of `earlier` sums, the same backwards, and telescopes.
    fn known_sums(&mut self, sum: &Sum, earlier: &[Sum]) -> Step<Vec<(Fraction, Fraction)>> {
        let mut known = vec![(Expr::one(), Total::Formula(sum.count.clone()))];
        known.extend(earlier.iter().map(|other| (other.body.clone(), Total::Same(other))));
        if sum.is_ordered() {
            known.extend(earlier.iter().map(|other| (other.term(&sum.count + 1 - sum.index), Total::Same(other))));
            for other in earlier.iter().chain([sum]) {
                known.extend(self.telescopes(other)?.into_iter().map(|(body, total)| (body, Total::Formula(total))));
            }
        }
        let mut converted = Vec::new();
        for (body, total) in known {
            let total = match total {
                Total::Formula(total) => self.speculate(&total)?,
                Total::Same(other) => Some(self.generator_of(other)?),
            };
            converted.extend(self.speculate(&body)?.zip(total));
        }
        Ok(converted)
    }

    fn generator_of(&mut self, sum: &Sum) -> Step {
        let arguments = [self.convert(&sum.count)?, self.convert(&sum.body)?];
        self.opaque(Head::Fold(FoldKind::Sum, sum.index), &arguments)
    }

    /// Differences `F(i + 1) - F(i)` with their sums, for `F` the body times a power of the index, or one of two terms.
    fn telescopes(&mut self, sum: &Sum) -> Step<Vec<(Expr, Expr)>> {
        let index = self.variable(Generator::Symbol(sum.index));
        let body = self.convert(&sum.body)?;
        let degree = body.numerator().degree(index).min(MAX_TELESCOPED_DEGREE) as i64;
        let is_arbitrary =
            |variable| matches!(self.generator(variable), Generator::Opaque(head, _) if *head != Head::Power);
        let powers = if body.variables().any(|v| is_arbitrary(v) && self.varies([v])) { 0..=0 } else { -degree..=2 };
        let multiples = powers.map(|power| &sum.body * Expr::symbol(sum.index).pow(power));
        let terms = sum.body.terms().iter().filter(|_| sum.body.terms().len() == 2).cloned();
        let telescope = |f: Sum| (f.term(Expr::symbol(sum.index) + 1) - &f.body, f.term(&sum.count + 1) - f.term(1));
        Ok(multiples.chain(terms).map(|body| telescope(sum.of(body))).collect())
    }
}

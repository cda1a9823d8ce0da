//! Sums and products over an index. A sum is a new generator only if linearity and telescoping do not give it.

use std::cmp::Ordering;

use super::tower::{Generator, Head, Tower};
use super::{Step, Stop};
use crate::calculus::polynomial::Fraction;
use crate::expr::{Contents, Domain, Expr, Fold, FoldKind, Node, Substitution, Symbol, postorder};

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

/// Every index is renamed to one that nobody can type.
pub fn is_index(symbol: Symbol) -> bool {
    symbol.name().starts_with('#')
}

/// Whether the number of terms is an outer index plus a number that cannot make it negative.
fn is_triangular(count: &Expr) -> bool {
    matches!(count.free_symbols(), &[index] if is_index(index) && (count - index).as_integer().is_some_and(|extra| extra >= -1))
}

impl Sum {
    fn term(&self, at: impl Into<Expr>) -> Expr {
        self.body.replace(self.index, &at.into())
    }

    /// Rows of data have no order worth using.
    fn is_ordered(&self) -> bool {
        let is_column = |e: &&Expr| matches!(e.node(), Node::Element { array, .. } if matches!(array.contents(), Contents::Column(_)));
        !postorder([&self.body]).iter().any(is_column)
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
        } else if self.varies(count.variables()) && !is_triangular(&sum.count) {
            let body = self.speculate(&sum.body)?.ok_or(Stop::GaveUp)?;
            return self.opaque(Head::Fold(fold.kind, index), &[count, body]);
        }
        match fold.kind {
            FoldKind::Sum => self.sum(&sum),
            FoldKind::Mean => self.sum(&sum).and_then(|total| self.div(&total, &count)),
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
        // Pairs of a body and its sum. `None` stands for the generator of the sum beside it.
        let mut known = vec![(Expr::one(), Ok(sum.count.clone()))];
        known.extend(earlier.iter().map(|other| (other.body.clone(), Err(other))));
        if sum.is_ordered() {
            known.extend(earlier.iter().map(|other| (other.term(&sum.count + 1 - sum.index), Err(other))));
            for other in earlier.iter().chain([sum]) {
                known.extend(self.telescopes(other)?.into_iter().map(|(body, total)| (body, Ok(total))));
            }
        }
        let (mut bodies, mut totals) = (Vec::new(), Vec::new());
        for (body, total) in known {
            let total = match total {
                Ok(total) => self.speculate(&total)?,
                Err(other) => Some(self.generator_of(other)?),
            };
            if let Some((body, total)) = self.speculate(&body)?.zip(total) {
                bodies.push(body);
                totals.push(total);
            }
        }
        match self.combination(&body, &bodies, |variable| self.reach(variable).indexes.contains(&sum.index))? {
            Some(weights) => {
                weights.iter().try_fold(Fraction::constant(0), |t, (k, w)| self.add(&t, &self.mul(w, &totals[*k])?))
            }
            None => {
                self.run.sums.push(sum.clone());
                self.generator_of(sum)
            }
        }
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
        let powers =
            if body.variables().any(|v| is_arbitrary(v) && self.varies([v].into_iter())) { 0..=0 } else { -degree..=2 };
        let multiples = powers.map(|power| &sum.body * Expr::symbol(sum.index).pow(power));
        let terms = sum.body.terms().iter().filter(|_| sum.body.terms().len() == 2).cloned();
        let telescope = |f: Sum| (f.term(Expr::symbol(sum.index) + 1) - &f.body, f.term(&sum.count + 1) - f.term(1));
        Ok(multiples.chain(terms).map(|body| telescope(sum.of(body))).collect())
    }
}

//! Sums, means and products: written out when short, and loops otherwise.

use super::Builder;
use crate::diagnostic::Result;
use crate::eval::loops::MAX_TERMS;
use crate::eval::op::Reduction;
use crate::eval::{Circuit, Op, Place, Scope, Wire};
use crate::expr::{Domain, Expr, Fold, FoldKind, Function, Rows, Symbol};
use crate::past_limit;

/// A fold is written out if it has at most this many terms, and at most [`MOST_PARTS`] parts then.
const MOST_TERMS: u64 = 32;
const MOST_PARTS: u64 = 1500;

/// The rows that one step sees: positions `first` to `last`, in the data or else in the shuffle.
#[derive(Clone)]
pub struct Batch {
    pub rows: Rows,
    pub size: usize,
    pub first: Wire,
    pub last: Wire,
    pub shuffle: Option<Shuffle>,
}

/// Where the batch's row numbers are given, and its cells in each of the circuit's `gathered` columns.
#[derive(Clone, Copy)]
pub struct Shuffle {
    pub order: Place,
    pub cells: Place,
    pub stride: usize,
}

impl Batch {
    /// A product, or a sum with no variable in it, is always taken over all the rows.
    fn applies_to(&self, fold: &Fold) -> bool {
        let has_same_rows = matches!(&fold.domain, Domain::Rows(rows) if *rows == self.rows);
        has_same_rows && fold.kind != FoldKind::Product && inputs(fold).next().is_some()
    }
}

/// What a fold ranges over, once its ends are wires.
pub(super) struct Span {
    /// A value of the index for each term, or the one value that a loop gives it.
    indexes: Vec<Wire>,
    scope: Option<Scope>,
    /// The numerator and denominator of what the sum is multiplied by, for a mean or a batch.
    weight: Option<(Wire, Wire)>,
}

impl Builder<'_> {
    pub(super) fn fold(&mut self, fold: &Fold) -> Result<Wire> {
        let span = self.span(fold, None)?;
        if fold.kind == FoldKind::Product {
            return self.loop_product(fold, &span);
        }
        let sum = self.reduce(fold, &span, Reduction::Sum, |builder| builder.build(&fold.body))?;
        Ok(self.weigh(&span, sum))
    }

    pub(super) fn weigh(&mut self, span: &Span, sum: Wire) -> Wire {
        span.weight.map_or(sum, |(above, below)| {
            let scaled = self.circuit.mul(above, sum);
            self.circuit.div(scaled, below)
        })
    }

    /// Visits the body of a sum or mean with its scope and weight: once for a loop in `outer`, or once for each term.
    pub fn each_term(
        &mut self,
        fold: &Fold,
        outer: Scope,
        mut visit: impl FnMut(&mut Self, Scope, Wire) -> Result<()>,
    ) -> Result<()> {
        let span = self.span(fold, Some(outer))?;
        let weight = self.weigh(&span, Circuit::ONE);
        self.terms(fold, &span, |builder| visit(builder, span.scope.unwrap_or(outer), weight)).map(drop)
    }

    fn terms<T>(&mut self, fold: &Fold, span: &Span, mut term: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let copies = self.copies;
        self.copies *= span.indexes.len().max(1) as u64;
        let terms = span.indexes.iter().map(|&index| self.with_index(fold.index, index, &mut term)).collect();
        self.copies = copies;
        terms
    }

    pub(super) fn reduce(
        &mut self,
        fold: &Fold,
        span: &Span,
        reduction: Reduction,
        term: impl FnMut(&mut Self) -> Result<Wire>,
    ) -> Result<Wire> {
        let terms = self.terms(fold, span, term)?;
        Ok(match span.scope {
            Some(scope) => self.circuit.reduce(reduction, scope, terms[0]),
            None => self
                .circuit
                .combine(reduction.op(), terms)
                .unwrap_or_else(|| self.circuit.constant(reduction.identity())),
        })
    }

    /// A loop goes inside `outer`, or else as far out as it can.
    pub(super) fn span(&mut self, fold: &Fold, outer: Option<Scope>) -> Result<Span> {
        let (first, last) = fold.domain.ends();
        let ends = [&first, &last].into_iter().flat_map(Expr::free_symbols).copied();
        let outer = outer.unwrap_or_else(|| self.scope_of(inputs(fold).chain(ends)));
        let batch = self.batch.as_ref().filter(|batch| batch.applies_to(fold)).cloned();
        let (first, last) = match &batch {
            Some(batch) => (batch.first, batch.last),
            None => (self.build(&first)?, self.build(&last)?),
        };

        let circuit = &mut *self.circuit;
        let gap = circuit.sub(last, first);
        let count = circuit.shift(1.0, gap);
        let weight = match (fold.kind, &batch) {
            (FoldKind::Mean, _) => Some((Circuit::ONE, count)),
            (_, Some(batch)) => Some((circuit.whole(batch.rows.count), count)),
            _ => None,
        };
        let known = circuit.value(count).or_else(|| Some(fold.domain.count().filter(|_| batch.is_none())? as f64));
        if let Some(count) = known.filter(|&count| is_short(fold, count, self.copies)) {
            let indexes = (0..count as u64).map(|k| circuit.shift(k as f64, first)).collect();
            return Ok(Span { indexes, scope: None, weight });
        }

        let typical = circuit.extent(count).map(|(least, most)| (least + most).max(0.0) / 2.0);
        let trips = batch.as_ref().map(|batch| batch.size as f64).or(known).or(typical).unwrap_or(MOST_TERMS as f64);
        if trips * circuit.passes(outer) > MAX_TERMS {
            past_limit!("this sum is past the limit of {MAX_TERMS:e} terms");
        }
        let scope = circuit.open(outer, first, last, trips);
        let counter = circuit.counter(scope);
        let index =
            batch.and_then(|batch| batch.shuffle).map_or(counter, |shuffle| circuit.load(shuffle.order, counter));
        Ok(Span { indexes: vec![index], scope: Some(scope), weight })
    }

    /// A product whose first and second derivatives are right where factors are 0. The other factors multiply as
    /// usual, and the zeros `z` enter through their power sums: `z₁z₂ = ((Σz)² - Σz²)/2`.
    fn loop_product(&mut self, fold: &Fold, span: &Span) -> Result<Wire> {
        let factors = self.terms(fold, span, |builder| builder.build(&fold.body))?;
        let circuit = &mut *self.circuit;
        let Some(scope) = span.scope else { return Ok(circuit.combine(Op::Mul, factors).unwrap_or(Circuit::ONE)) };
        let is_zero = circuit.call(Function::Equal, &[factors[0], Circuit::ZERO]);
        let nonzero = circuit.call(Function::If, &[is_zero, Circuit::ONE, factors[0]]);
        let zero = circuit.call(Function::If, &[is_zero, factors[0], Circuit::ZERO]);
        let square = circuit.mul(zero, zero);
        let sums = [is_zero, zero, square].map(|term| circuit.reduce(Reduction::Sum, scope, term));
        let [count, sum, squares] = Function::parameters().map(Expr::symbol);
        let exactly = |n: i32| count.with(Function::Equal, n);
        let zeros = exactly(0).choose(1, exactly(1).choose(&sum, exactly(2).choose((sum.pow(2) - squares) / 2, 0)));
        let (zeros, others) = (circuit.instantiate(&zeros, &sums), circuit.reduce(Reduction::Product, scope, nonzero));
        Ok(circuit.mul(zeros, others))
    }
}

/// The symbols that the terms depend on, besides the index.
fn inputs(fold: &Fold) -> impl Iterator<Item = Symbol> {
    fold.body.free_symbols().iter().copied().filter(|&symbol| symbol != fold.index)
}

/// Whether to write out `count` terms, of a fold that is itself being written out in so many `copies`.
fn is_short(fold: &Fold, count: f64, copies: u64) -> bool {
    count <= MOST_TERMS as f64 && (count as u64 * copies).saturating_mul(fold.body.tree_size()) <= MOST_PARTS
}

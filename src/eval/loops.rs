//! The loops of a circuit, and what is known of their counters.

use std::sync::Arc;

use itertools::Itertools;

use super::circuit::{Gate, Loop};
use super::op::Reduction;
use super::place::{Memory, Place};
use super::{Circuit, Op, Scope, Wire};

/// The most terms that a fold may have, those of the folds around it counted in.
pub const MAX_TERMS: f64 = 1e11;
/// An index with a longer chain of operations than this is not analysed.
const TALLEST_INDEX: u32 = 11;

impl Circuit {
    /// A loop from `first` to `last`, both included. Loops with the same ends in the same place are one.
    pub fn open(&mut self, parent: Scope, first: Wire, last: Wire, trips: f64) -> Scope {
        let is_same =
            |other: &Loop| other.depth > 0 && (other.parent, other.first, other.last) == (parent, first, last);
        let position = self.loops.iter().position(is_same).unwrap_or_else(|| {
            self.loops.push(Loop { parent, first, last, depth: self.depth(parent) + 1, trips });
            self.loops.len() - 1
        });
        Scope(position as u32)
    }

    pub fn counter(&mut self, scope: Scope) -> Wire {
        self.intern(Gate::Counter(scope))
    }

    pub(super) fn reduce(&mut self, reduction: Reduction, scope: Scope, term: Wire) -> Wire {
        self.intern(Gate::Reduce(reduction, scope, term))
    }

    pub(super) fn loop_of(&self, scope: Scope) -> Loop {
        self.loops[scope.index()]
    }

    pub fn parent(&self, scope: Scope) -> Scope {
        self.loop_of(scope).parent
    }

    pub fn depth(&self, scope: Scope) -> u32 {
        self.loop_of(scope).depth
    }

    /// The deeper of two scopes, of which one holds the other.
    pub fn inner(&self, a: Scope, b: Scope) -> Scope {
        if self.depth(b) > self.depth(a) { b } else { a }
    }

    /// `scope` and the loops around it, innermost first.
    pub fn enclosing(&self, scope: Scope) -> impl Iterator<Item = Scope> {
        std::iter::successors(Some(scope), |&scope| Some(self.parent(scope))).take(self.depth(scope) as usize)
    }

    /// About how many times `scope` is passed through.
    pub fn passes(&self, scope: Scope) -> f64 {
        self.enclosing(scope).map(|scope| self.loop_of(scope).trips).product()
    }

    /// The number of passes through `scope` and the number of the current one, from 1, if its loops have fixed ends.
    pub fn numbering(&mut self, scope: Scope) -> Option<(usize, Wire)> {
        let (mut count, mut number) = (1, Self::ONE);
        for scope in self.enclosing(scope).collect_vec() {
            let Loop { first, last, .. } = self.loop_of(scope);
            let trips = (self.value(last)? - self.value(first)? + 1.0).max(0.0) as usize;
            let counter = self.counter(scope);
            let done = self.sub(counter, first);
            let skipped = self.scale(count as f64, done);
            (count, number) = (trips.checked_mul(count)?, self.add(number, skipped));
        }
        Some((count, number))
    }

    /// A constant, and a table that it multiplies entry by entry, if `wire` is just that in a loop over all the table.
    pub fn as_multiple_of_table(&self, wire: Wire, scope: Scope) -> Option<(f64, &Arc<Vec<f64>>)> {
        let scaled =
            |factor: f64, wire| self.as_multiple_of_table(wire, scope).map(|(inner, table)| (factor * inner, table));
        match self.gate(wire) {
            Gate::Load(Place { memory: Memory::Table(table), offset: 0, .. }, index)
                if self.gate(index) == Gate::Counter(scope) =>
            {
                let (Loop { first, last, depth, .. }, table) = (self.loop_of(scope), &self.tables[table]);
                (depth == 1 && first == Self::ONE && self.value(last)? == table.len() as f64).then_some((1.0, table))
            }
            Gate::Apply(Op::Neg, [a, ..]) => scaled(-1.0, a),
            Gate::Apply(Op::Mul, [a, b, _]) => {
                self.value(a).map_or_else(|| scaled(self.value(b)?, a), |factor| scaled(factor, b))
            }
            _ => None,
        }
    }

    /// The least and greatest values of an index, if it is a polynomial in the counters with whole coefficients.
    pub(super) fn extent(&self, wire: Wire) -> Option<(f64, f64)> {
        match self.gate(wire) {
            Gate::Constant(_) => self.value(wire).filter(|value| value.fract() == 0.0).map(|value| (value, value)),
            Gate::Counter(scope) => {
                Some((self.extent(self.loop_of(scope).first)?.0, self.extent(self.loop_of(scope).last)?.1))
            }
            Gate::Apply(op @ (Op::Add | Op::Sub | Op::Mul | Op::Neg), [a, b, _])
                if self.height(wire) <= TALLEST_INDEX =>
            {
                let ((a, b), (c, d)) = (self.extent(a)?, self.extent(b)?);
                let corners = [(a, c), (a, d), (b, c), (b, d)].map(|(x, y)| op.apply(x, y, 0.0));
                corners.into_iter().minmax().into_option()
            }
            _ => None,
        }
    }
}

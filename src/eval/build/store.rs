//! Writing every entry of a vector or matrix to memory.

use super::Builder;
use crate::diagnostic::Result;
use crate::eval::{Circuit, Effect, Place, Scope, Wire, stabilize};
use crate::expr::{Entries, Expr, Value};

impl Builder<'_> {
    /// The effects that write `value` to `place`, a matrix by rows.
    pub fn store(&mut self, value: &Value, place: Place) -> Result<Vec<Effect>> {
        let Entries::Formula { body, .. } = value.entries() else { return self.store_each(&value.list()?, place) };
        let body = stabilize(body)?;
        let (scope, index, value) = self.in_loops(value, |builder| builder.build(&body))?;
        Ok(vec![Effect::store(scope, place, index, value)])
    }

    /// Builds inside a loop for each index of a value. Also gives the innermost, and the entry's number from 1.
    pub fn in_loops<T>(
        &mut self,
        value: &Value,
        build: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<(Scope, Wire, T)> {
        let indexes = if let Entries::Formula { indexes, .. } = value.entries() { &indexes[..] } else { &[] };
        let (mut scope, mut counters) = (Scope::TOP, Vec::new());
        for (&index, length) in indexes.iter().zip(value.shape().dimensions()) {
            let last = self.circuit.whole(length);
            scope = self.circuit.open(scope, Circuit::ONE, last, length as f64);
            counters.push((index, self.circuit.counter(scope)));
        }
        let built = match counters[..] {
            [(row, i), (column, j)] => self.with_index(row, i, |builder| builder.with_index(column, j, build)),
            [(index, i)] => self.with_index(index, i, build),
            _ => build(self),
        }?;
        Ok((scope, self.circuit.numbering(scope).map_or(Circuit::ZERO, |(_, number)| number), built))
    }

    pub fn store_each(&mut self, entries: &[Expr], place: Place) -> Result<Vec<Effect>> {
        let store = |(position, entry)| {
            let value = self.build(&stabilize(entry)?)?;
            Ok(Effect::store(Scope::TOP, place.part(position, 1), Circuit::ONE, value))
        };
        entries.iter().enumerate().map(store).collect()
    }
}

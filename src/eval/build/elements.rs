//! Entries of vectors and matrices. An index that is out of range, or not whole, gives NaN.

use super::{Binding, Builder, Shuffle, no_value};
use crate::diagnostic::Result;
use crate::eval::circuit::Gate;
use crate::eval::{Circuit, Place, Wire};
use crate::expr::{Array, Contents, Expr, Function};
use crate::fail;

impl Builder<'_> {
    pub(super) fn element(&mut self, array: &Array, indexes: &[Expr]) -> Result<Wire> {
        let index = match (&self.all(indexes)?[..], array.dimensions()) {
            (&[row, column], &[rows, columns]) => {
                let (row, column) = (self.within(row, rows), self.within(column, columns));
                self.circuit.matrix_index(row, column, columns)
            }
            (indexes, _) => indexes[0],
        };
        if let Some(cell) = self.gathered(array, index) {
            return Ok(cell);
        }
        let binding = match array.contents() {
            Contents::Variable => self.lookup(array.name()).ok_or_else(|| no_value(array.name()))?,
            _ => Binding::Stored(self.circuit.table(array)),
        };
        Ok(match binding {
            Binding::Stored(place) => self.circuit.load(place, index),
            Binding::Variables(place) => self.variable(place, index),
            Binding::Wires(wires) => self.select(&wires, index),
            Binding::Formula(..) if let Some(&wire) = self.entries.get(&(array.name(), index)) => wire,
            Binding::Formula(own, body) => {
                let wire = self.with_index(own, index, |builder| builder.build(&body))?;
                self.entries.insert((array.name(), index), wire);
                wire
            }
            Binding::Scalar(_) => fail!("`{}` is a scalar, so it takes no index", array.name()),
        })
    }

    /// The cell of a column in a row of a shuffled batch.
    fn gathered(&mut self, array: &Array, index: Wire) -> Option<Wire> {
        let (Contents::Column(column), Gate::Load(place, position)) = (array.contents(), self.circuit.gate(index))
        else {
            return None;
        };
        let batch = self.batch.as_ref().filter(|batch| batch.rows.count == column.len())?;
        let Shuffle { cells, stride, .. } = batch.shuffle.filter(|shuffle| shuffle.order == place)?;
        let next = self.circuit.gathered.len();
        let number = *self.columns.entry(array.fingerprint()).or_insert(next);
        self.circuit.gathered.extend((number == next).then(|| column.clone()));
        Some(self.circuit.load(cells.part(number * stride, stride), position))
    }

    pub(super) fn variable(&mut self, place: Place, index: Wire) -> Wire {
        let (value, coordinate) = (self.circuit.load(place, index), self.circuit.shift(place.offset as f64, index));
        self.circuit.variable(value, coordinate, self.circuit.scope(index))
    }

    /// One of a few wires, by a chain of tests unless the index is known.
    fn select(&mut self, wires: &[Wire], index: Wire) -> Wire {
        let circuit = &mut *self.circuit;
        let nothing = circuit.constant(f64::NAN);
        if let Some(index) = circuit.value(index) {
            return Place::given(0).position(index, wires.len()).map_or(nothing, |position| wires[position]);
        }
        wires.iter().enumerate().fold(nothing, |others, (position, &wire)| {
            let number = circuit.whole(position + 1);
            let is_chosen = circuit.call(Function::Equal, &[index, number]);
            circuit.call(Function::If, &[is_chosen, wire, others])
        })
    }

    /// `index`, or NaN where it is not a whole number from 1 to `length`.
    fn within(&mut self, index: Wire, length: usize) -> Wire {
        let circuit = &mut *self.circuit;
        if circuit.extent(index).is_some_and(|(low, high)| low >= 1.0 && high <= length as f64) {
            return index;
        }
        let (last, nothing) = (circuit.whole(length), circuit.constant(f64::NAN));
        let floor = circuit.call(Function::Floor, &[index]);
        let raised = circuit.call(Function::Max, &[floor, Circuit::ONE]);
        let clamped = circuit.call(Function::Min, &[raised, last]);
        let is_valid = circuit.call(Function::Equal, &[index, clamped]);
        circuit.call(Function::If, &[is_valid, index, nothing])
    }
}

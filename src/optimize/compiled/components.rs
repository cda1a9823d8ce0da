//! A list of functions of the point, some of them one for each pass through a loop, and their Jacobian.

use std::sync::{Arc, OnceLock};

use nalgebra::DMatrix;

use crate::eval::{Adjoint, Circuit, Effect, Place, Scope, Tape, Wire};
use crate::optimize::objective::Column;

/// The most entries of a Jacobian that is stored.
const MOST_ENTRIES: usize = 100_000_000;

/// The slices that the tapes write.
const VALUES: usize = 0;
const JACOBIAN: usize = 1;

pub struct Components {
    pub circuit: Circuit,
    pub parts: Vec<Part>,
    pub count: usize,
    pub dimension: usize,
    /// What writes the values, and then what writes the Jacobian.
    effects: Vec<Effect>,
    values: OnceLock<Tape>,
    jacobian: OnceLock<Tape>,
}

pub struct Part {
    pub scope: Scope,
    pub value: Wire,
    pub adjoints: Vec<Adjoint>,
}

impl Components {
    /// `None` if a loop's ends vary, if a component depends on a sum over the others, or if the Jacobian is huge.
    pub fn new(mut circuit: Circuit, wires: &[(Scope, Wire)], dimension: usize) -> Option<Self> {
        let (mut parts, mut rows, mut count) = (Vec::new(), Vec::new(), 0_usize);
        for &(scope, value) in wires {
            let (passes, number) = circuit.numbering(scope)?;
            rows.push(circuit.shift(count as f64, number));
            parts.push(Part { scope, value, adjoints: circuit.adjoints(value, scope)? });
            count += passes;
        }
        if count.saturating_mul(dimension) > MOST_ENTRIES {
            return None;
        }
        let store = |(part, &row): (&Part, &Wire)| Effect::store(part.scope, Place::given(VALUES), row, part.value);
        let mut effects: Vec<Effect> = parts.iter().zip(&rows).map(store).collect();
        for (part, row) in parts.iter().zip(rows) {
            for &Adjoint { scope, coordinate, derivative, .. } in &part.adjoints {
                let jacobian = Place::given(JACOBIAN);
                let (place, index) = match circuit.value(coordinate) {
                    Some(column) => (jacobian.part((column as usize).saturating_sub(1) * count, count), row),
                    None => (jacobian, circuit.matrix_index(coordinate, row, count)),
                };
                effects.push(Effect::add(scope, place, index, derivative));
            }
        }
        Some(Self { circuit, parts, count, dimension, effects, values: OnceLock::new(), jacobian: OnceLock::new() })
    }

    /// For values only, so that there is no limit on the size of the Jacobian.
    pub fn without_jacobian(mut circuit: Circuit, wires: &[(Scope, Wire)]) -> Option<Self> {
        let detached: Vec<_> = wires.iter().map(|&(scope, wire)| (scope, circuit.detached(wire))).collect();
        Self::new(circuit, &detached, 0)
    }

    /// Those of the Jacobian, if each is constant or a multiple of a column of data.
    pub fn data_columns(&self) -> Option<Vec<Column>> {
        let [Part { scope, adjoints, .. }] = &self.parts[..] else { return None };
        let (circuit, ones) = (&self.circuit, Arc::new(vec![1.0; self.count]));
        let mut columns = vec![Column { scale: 0.0, entries: ones.clone() }; self.dimension];
        for Adjoint { coordinate, derivative, .. } in adjoints.iter().copied() {
            let constant = circuit.value(derivative).map(|scale| (scale, &ones));
            let (scale, entries) = constant.or_else(|| circuit.as_multiple_of_table(derivative, *scope))?;
            let column = columns
                .get_mut((circuit.value(coordinate)? as usize).checked_sub(1)?)
                .filter(|column| column.scale == 0.0)?;
            *column = Column { scale, entries: entries.clone() };
        }
        Some(columns)
    }

    pub fn values(&self, x: &[f64]) -> Vec<f64> {
        let mut values = vec![0.0; self.count];
        let tape = self.values.get_or_init(|| self.circuit.tape(&self.effects[..self.parts.len()]));
        tape.run(&[x], &mut [&mut values], &mut []);
        values
    }

    pub fn jacobian(&self, x: &[f64]) -> (Vec<f64>, DMatrix<f64>) {
        let (mut values, mut jacobian) = (vec![0.0; self.count], vec![0.0; self.count * self.dimension]);
        let tape = self.jacobian.get_or_init(|| self.circuit.tape(&self.effects));
        tape.run(&[x], &mut [&mut values, &mut jacobian], &mut []);
        (values, DMatrix::from_vec(self.count, self.dimension, jacobian))
    }
}

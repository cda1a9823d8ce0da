//! Constraint functions `c(x)` with their sparse Jacobian, and the Hessian of the Lagrangian. A family stays one loop.

use std::sync::Arc;

use itertools::Itertools;

use super::tapes::{Inputs, POINT, SETTINGS, Tapes};
use crate::diagnostic::{Error, ErrorKind, Result};
use crate::eval::{self, Adjoint, Builder, Circuit, Effect, Op, Place, Scope, Tape, Wire};
use crate::expr::{Entries, Expr, Function, Signature, Value};
use crate::linalg::Pattern;
use crate::optimize::objective::Hessian;
use crate::past_limit;

const MOST_ENTRIES: f64 = 1e8;

/// The slices that the tapes write.
const VALUES: usize = 0;
const TERMS: usize = 1;

/// One function, once in each pass through `scope`.
struct Part {
    scope: Scope,
    /// Counting from 1.
    row: Wire,
    value: Wire,
    /// The sum of the sizes of its terms.
    terms: Wire,
    adjoints: Vec<Adjoint>,
}

pub struct Rows {
    pub count: usize,
    /// The row and column of each entry of the Jacobian. A cell may have several entries, which add up.
    pub cells: Vec<[u32; 2]>,
    /// The entries whose index is out of range, in a branch that is not taken.
    strays: Vec<usize>,
    streams: usize,
    values: Tape,
    linearization: Tape,
    /// Its settings are the multipliers, and then the weight of the objective.
    lagrangian: Tapes,
    pub hessian_pattern: Arc<Pattern>,
}

impl Rows {
    pub fn new(objective: &Expr, blocks: &[Value], signature: &Signature) -> Result<Self> {
        let (mut circuit, n) = (Circuit::default(), signature.dimension());
        let mut builder = Builder::new(&mut circuit);
        builder.bind_point(signature, POINT);
        let (mut parts, mut count) = (Vec::new(), 0);
        for block in blocks {
            parts.extend(Part::all(&mut builder, block, count)?);
            count += block.count();
        }
        let f = builder.build(&eval::stabilize(objective)?)?;

        let entries = parts.iter().flat_map(|part| part.adjoints.iter().map(|adjoint| (part.row, *adjoint)));
        let (outside, inside): (Vec<_>, Vec<_>) = entries.partition(|(_, adjoint)| adjoint.scope == Scope::TOP);
        if inside.iter().map(|(_, adjoint)| circuit.passes(adjoint.scope)).sum::<f64>() > MOST_ENTRIES {
            past_limit!("the constraints are past the limit of {MOST_ENTRIES:e} partial derivatives");
        }
        // Entries outside loops share the first stream, and each of the others has its own.
        let groups = std::iter::once(&outside[..]).chain(inside.chunks(1)).collect_vec();
        let pushes = |wire: fn(&(Wire, Adjoint)) -> Wire| {
            let entries = groups.iter().enumerate().flat_map(|(stream, group)| group.iter().map(move |e| (stream, e)));
            entries.map(|(stream, e)| Effect::Push { scope: e.1.scope, stream, value: wire(e) }).collect_vec()
        };
        let origin = vec![0.0; n];
        let numbers = |effects: Vec<Effect>| {
            let mut streams = vec![Vec::new(); groups.len()];
            circuit.tape(&effects).run(&[&origin], &mut [], &mut streams);
            streams.concat()
        };
        let (rows, columns) = (numbers(pushes(|entry| entry.0)), numbers(pushes(|entry| entry.1.coordinate)));
        let is_inside = |column: f64| (1.0..=n as f64).contains(&column);
        let cell = |(&i, &j): (&f64, &f64)| [i as u32 - 1, if is_inside(j) { j as u32 - 1 } else { 0 }];

        let store = |slice, wire: fn(&Part) -> Wire| {
            parts.iter().map(move |part| Effect::store(part.scope, Place::given(slice), part.row, wire(part)))
        };
        let values = store(VALUES, |part| part.value).collect_vec();
        let sizes = store(TERMS, |part| part.terms).collect_vec();
        let linearization = circuit.tape(&[&values[..], &sizes, &pushes(|entry| entry.1.derivative)].concat());
        let values = circuit.tape(&values);

        let lagrangian = lagrangian(circuit, f, &parts, count);
        let inputs = Inputs { settings: &vec![0.0; count + 1], ..Inputs::at(&origin) };
        let hessian_pattern = lagrangian.hessian_pattern(inputs).ok_or_else(too_dense)?;
        Ok(Self {
            count,
            cells: rows.iter().zip(&columns).map(cell).collect(),
            strays: columns.iter().positions(|&column| !is_inside(column)).collect(),
            streams: groups.len(),
            values,
            linearization,
            lagrangian,
            hessian_pattern,
        })
    }

    pub fn values(&self, x: &[f64]) -> Vec<f64> {
        let mut values = vec![0.0; self.count];
        self.values.run(&[x], &mut [&mut values], &mut []);
        values
    }

    /// The values, the sum of the sizes of the terms of each, and the entries of the Jacobian.
    pub fn linearized(&self, x: &[f64]) -> [Vec<f64>; 3] {
        let (mut values, mut terms) = (vec![0.0; self.count], vec![0.0; self.count]);
        let mut streams = vec![Vec::new(); self.streams];
        self.linearization.run(&[x], &mut [&mut values, &mut terms], &mut streams);
        let mut jacobian = streams.concat();
        self.strays.iter().for_each(|&entry| jacobian[entry] = 0.0);
        [values, terms, jacobian]
    }

    /// That of `weight·f + y·c`, as the entries of [`Self::hessian_pattern`].
    pub fn hessian(&self, x: &[f64], weight: f64, y: &[f64]) -> Vec<f64> {
        self.lagrangian.hessian_entries(Inputs { settings: &[y, &[weight]].concat(), ..Inputs::at(x) })
    }

    pub fn cost(&self) -> u64 {
        self.linearization.cost() + 4 * self.lagrangian.cost()
    }
}

fn too_dense() -> Error {
    let message = format!("every variable is tied to every other, which is limited to {}", Hessian::LARGEST_DENSE);
    Error::new(format!("{message} variables under constraints")).of_kind(ErrorKind::Limit)
}

/// A function whose multiplier is zero counts for nothing, even where its derivatives are not finite.
fn lagrangian(mut circuit: Circuit, f: Wire, parts: &[Part], count: usize) -> Tapes {
    let weight = circuit.input(SETTINGS, count);
    let mut terms = vec![(Scope::TOP, circuit.apply(Op::GuardedMul, &[weight, f]))];
    for part in parts {
        let multiplier = circuit.load(Place::given(SETTINGS), part.row);
        terms.push((part.scope, circuit.apply(Op::GuardedMul, &[multiplier, part.value])));
    }
    let sum = circuit.gather(terms, Scope::TOP);
    Tapes::new(circuit, sum, Circuit::ZERO)
}

impl Part {
    /// Those of a block whose rows come after `before` others.
    fn all(builder: &mut Builder, block: &Value, before: usize) -> Result<Vec<Self>> {
        if let Entries::Formula { body, .. } = block.entries() {
            let body = eval::stabilize(body)?;
            let (scope, number, wires) = builder.in_loops(block, |builder| Self::wires(builder, &body))?;
            let row = builder.circuit.shift(before as f64, number);
            // One that has a sum over all the variables in it must be written out after all.
            if let Some(part) = Self::new(builder.circuit, scope, row, wires) {
                return Ok(vec![part]);
            }
        }
        let mut parts = Vec::new();
        for (position, entry) in block.list()?.iter().enumerate() {
            let wires = Self::wires(builder, &eval::stabilize(entry)?)?;
            let row = builder.circuit.whole(before + position + 1);
            parts.extend(Self::new(builder.circuit, Scope::TOP, row, wires));
        }
        Ok(parts)
    }

    fn wires(builder: &mut Builder, formula: &Expr) -> Result<[Wire; 2]> {
        let mut sizes = Vec::new();
        for term in formula.terms() {
            let term = builder.build(term)?;
            sizes.push(builder.circuit.call(Function::Abs, &[term]));
        }
        Ok([builder.build(formula)?, builder.circuit.sum(sizes)])
    }

    fn new(circuit: &mut Circuit, scope: Scope, row: Wire, [value, terms]: [Wire; 2]) -> Option<Self> {
        Some(Self { scope, row, value, terms, adjoints: circuit.adjoints(value, scope)? })
    }
}

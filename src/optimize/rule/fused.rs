//! A step and the gradient that it needs as one circuit, with a wire for every number.

use super::layout::Layout;
use super::{Pass, Stage, Work};
use crate::diagnostic::Result;
use crate::eval::{Binding, Builder, Circuit, Op, Scope, Tape, Wire};
use crate::expr::{Entries, Shape, Symbol, Value};
use crate::linalg::Minors;
use crate::optimize::Compiled;

/// Past this many numbers of state, lanes over the coordinates are faster.
const LARGEST_STATE: usize = 120;

/// The most variables for which a sweep solves its linear systems in lanes, by Cramer's rule.
pub const LARGEST_SOLVED: usize = 3;

/// Whether a rule's steps suit a circuit, if its matrices may have `rows` rows.
pub fn suits(layout: &Layout, rows: usize) -> bool {
    let is_simple = |stage: &Stage| match stage.work {
        Work::Hessian(_) | Work::Solve(..) => stage.shape.dimensions()[0] <= rows,
        Work::Projection(_) | Work::Proximal(..) => false,
        _ => true,
    };
    layout.length() <= LARGEST_STATE
        && [&layout.start, &layout.step].iter().flat_map(|pass| &pass.stages).all(is_simple)
}

/// One step. The state is the layout's and then a flag, which turns NaN once the objective has been undefined.
pub fn tape(layout: &Layout, compiled: &Compiled) -> Result<Tape> {
    let mut circuit = Circuit::default();
    let mut state: Vec<Wire> = (0..=layout.length()).map(|position| circuit.input(0, position)).collect();
    // Marked as variables, these put what depends on them on the critical path, unlike the step number.
    let moving = layout.offsets().filter(|(slot, _)| slot.shape != Shape::Scalar);
    for position in moving.flat_map(|(slot, offset)| offset..offset + slot.shape.count()) {
        state[position] = circuit.variable(state[position], Circuit::ZERO, Scope::TOP);
    }
    let next = advance(&mut circuit, layout, &layout.step, compiled, &state, Scope::TOP)?;
    let effects: Vec<_> =
        next.iter().enumerate().map(|(position, &value)| Circuit::output(0, position, value)).collect();
    Ok(circuit.tape(&effects))
}

/// The wires of the state after `pass`, flag included, in one pass through `scope`.
pub fn advance(
    circuit: &mut Circuit,
    layout: &Layout,
    pass: &Pass,
    compiled: &Compiled,
    state: &[Wire],
    scope: Scope,
) -> Result<Vec<Wire>> {
    let mut flag = state[layout.length()];
    let mut builder = Builder::new(circuit);
    builder.reciprocals = true;
    for (slot, offset) in layout.offsets() {
        bind(&mut builder, slot.name, slot.shape, state[offset..offset + slot.shape.count()].to_vec());
    }
    for stage in &pass.stages {
        let operand = wires(&mut builder, stage.work.operands()[0])?;
        let result = match &stage.work {
            Work::Formula(_) => operand,
            Work::Solve(_, vector) => {
                let vector = wires(&mut builder, vector)?;
                cramer(builder.circuit, &operand, &vector)
            }
            call => {
                let circuit = &mut *builder.circuit;
                let (variables, f) = objective(circuit, compiled, &operand, scope)?;
                if !compiled.formula().is_total() {
                    let zero_or_nan = circuit.sub(f, f);
                    flag = circuit.add(flag, zero_or_nan);
                }
                let mut derivatives = |of: Wire| gradient(circuit, of, &variables, scope);
                match call {
                    Work::Gradient(_) => derivatives(f),
                    Work::Hessian(_) => derivatives(f).into_iter().flat_map(derivatives).collect(),
                    _ => vec![f],
                }
            }
        };
        bind(&mut builder, stage.name, stage.shape, result);
    }
    let results = pass.results.iter().map(|value| wires(&mut builder, value)).collect::<Result<Vec<_>>>()?;
    Ok([results.concat(), vec![flag]].concat())
}

/// The point as variables, and the objective there.
fn objective(circuit: &mut Circuit, compiled: &Compiled, point: &[Wire], scope: Scope) -> Result<(Vec<Wire>, Wire)> {
    let variable = |(position, &value): (usize, &Wire)| {
        let coordinate = circuit.whole(position + 1);
        circuit.variable(value, coordinate, scope)
    };
    let variables: Vec<Wire> = point.iter().enumerate().map(variable).collect();
    let mut builder = Builder::new(circuit);
    builder.bind_wires(compiled.signature(), &variables);
    let f = builder.build(compiled.formula())?;
    Ok((variables, f))
}

fn gradient(circuit: &mut Circuit, of: Wire, variables: &[Wire], scope: Scope) -> Vec<Wire> {
    let adjoints = circuit.adjoints(of, scope).unwrap_or_default();
    let by =
        |variable: &Wire| adjoints.iter().find(|a| a.variable == *variable).map_or(Circuit::ZERO, |a| a.derivative);
    variables.iter().map(by).collect()
}

/// `inv(matrix)*vector`. A zero vector gives zero even where the matrix is singular, as it does in a single run.
fn cramer(circuit: &mut Circuit, matrix: &[Wire], vector: &[Wire]) -> Vec<Wire> {
    let whole = determinant(circuit, matrix.to_vec());
    let inverse = circuit.div(Circuit::ONE, whole);
    let unknown = |column: usize| {
        let mut entries = matrix.to_vec();
        entries.chunks_mut(vector.len()).zip(vector).for_each(|(row, &entry)| row[column] = entry);
        let replaced = determinant(circuit, entries);
        circuit.apply(Op::GuardedMul, &[replaced, inverse])
    };
    (0..vector.len()).map(unknown).collect()
}

fn determinant(circuit: &mut Circuit, entries: Vec<Wire>) -> Wire {
    let alternating_sum = |pairs: Vec<(Wire, Wire)>| {
        pairs.into_iter().rfold(Circuit::ZERO, |later_terms, (entry, minor)| {
            let term = circuit.mul(entry, minor);
            circuit.sub(term, later_terms)
        })
    };
    Minors::new(entries, Circuit::ONE, alternating_sum).determinant()
}

pub fn bind(builder: &mut Builder, name: Symbol, shape: Shape, wires: Vec<Wire>) {
    builder.bind(name, if shape == Shape::Scalar { Binding::Scalar(wires[0]) } else { Binding::Wires(wires) });
}

/// A wire for each entry.
pub fn wires(builder: &mut Builder, value: &Value) -> Result<Vec<Wire>> {
    let entry = |position: usize| match value.entries() {
        Entries::Formula { indexes, body } if indexes.len() == 1 => {
            let index = builder.circuit.whole(position + 1);
            builder.with_index(indexes[0], index, |builder| builder.build(body))
        }
        _ => builder.build(&value.at(position)),
    };
    (0..value.count()).map(entry).collect()
}

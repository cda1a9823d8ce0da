//! A step and the gradient that it needs as one circuit, with a wire for every number.

use super::layout::Layout;
use super::{Pass, Work};
use crate::diagnostic::Result;
use crate::eval::{Binding, Builder, Circuit, Scope, Tape, Wire};
use crate::expr::{Entries, Shape, Symbol, Value};
use crate::optimize::Compiled;

/// Past this many numbers of state, lanes over the coordinates are faster.
const LARGEST_STATE: usize = 120;

/// Whether a rule's steps need nothing that a circuit cannot do.
pub fn suits(layout: &Layout) -> bool {
    let is_simple = |work: &Work| !matches!(work, Work::Hessian(_) | Work::Solve(..));
    layout.length() <= LARGEST_STATE
        && [&layout.start, &layout.step].iter().flat_map(|pass| &pass.stages).all(|stage| is_simple(&stage.work))
}

/// One step. The state is the layout's and then a flag, which turns NaN once the objective has been undefined.
pub fn tape(layout: &Layout, compiled: &Compiled) -> Result<Tape> {
    let mut circuit = Circuit::default();
    let mut state: Vec<Wire> = (0..=layout.length()).map(|position| circuit.input(0, position)).collect();
    // What depends on these is on the critical path, and what depends only on the step number is not.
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
        let result = match stage.work {
            Work::Formula(_) => operand,
            _ => {
                let (f, gradient) = slope(builder.circuit, compiled, &operand, scope)?;
                if !compiled.formula().is_total() {
                    let zero_or_nan = builder.circuit.sub(f, f);
                    flag = builder.circuit.add(flag, zero_or_nan);
                }
                if matches!(stage.work, Work::Gradient(_)) { gradient } else { vec![f] }
            }
        };
        bind(&mut builder, stage.name, stage.shape, result);
    }
    let results = pass.results.iter().map(|value| wires(&mut builder, value)).collect::<Result<Vec<_>>>()?;
    Ok([results.concat(), vec![flag]].concat())
}

/// The objective and its gradient at `point`.
pub fn slope(circuit: &mut Circuit, compiled: &Compiled, point: &[Wire], scope: Scope) -> Result<(Wire, Vec<Wire>)> {
    let variable = |(position, &value): (usize, &Wire)| {
        let coordinate = circuit.whole(position + 1);
        circuit.variable(value, coordinate, scope)
    };
    let variables: Vec<Wire> = point.iter().enumerate().map(variable).collect();
    let mut builder = Builder::new(circuit);
    builder.bind_wires(compiled.signature(), &variables);
    let f = builder.build(compiled.formula())?;
    let adjoints = circuit.adjoints(f, scope).unwrap_or_default();
    let by =
        |variable: &Wire| adjoints.iter().find(|a| a.variable == *variable).map_or(Circuit::ZERO, |a| a.derivative);
    Ok((f, variables.iter().map(by).collect()))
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

//! A step as tapes over the coordinates, with calls of the objective between them.

use std::ops::Range;

use super::layout::Layout;
use super::oracle::Oracle;
use super::plan::bare_name;
use super::{Pass, Stage, Work, fused};
use crate::diagnostic::Result;
use crate::eval::{Binding, Builder, Circuit, Place, Tape};
use crate::expr::{Entries, Shape, Symbol, Value};
use crate::optimize::objective::Hessian;
use crate::optimize::vector::is_finite;
use crate::past_limit;

/// The slices that the tapes read: the state, and what the calls have returned.
const STATE: usize = 0;
const RETURNED: usize = 1;

pub struct Staged {
    calls: Vec<Call>,
    update: Tape,
    /// How many numbers the calls return in all.
    returned: usize,
}

struct Call {
    kind: Kind,
    /// Writes the operands, one after another, unless the only one is the point.
    operands: Option<(Tape, usize)>,
    result: Range<usize>,
}

#[derive(Clone, Copy)]
enum Kind {
    Objective,
    Gradient,
    Hessian,
    Solve,
    /// A solve with the Hessian itself, which may then stay sparse.
    NewtonSolve,
    Projection,
    Proximal,
}

/// Memory that is reused from step to step, and means nothing between them.
#[derive(Default)]
pub struct Buffers {
    returned: Vec<f64>,
    operands: Vec<f64>,
    next: Vec<f64>,
}

/// A checkpoint has no need of the contents.
impl Clone for Buffers {
    fn clone(&self) -> Self {
        Self::default()
    }
}

impl Staged {
    pub fn new(layout: &Layout, pass: &Pass) -> Result<Self> {
        let mut circuit = Circuit::default();
        let mut builder = Builder::new(&mut circuit);
        for (slot, offset) in layout.offsets() {
            bind_stored(&mut builder, slot.name, slot.shape, Place::given(STATE).part(offset, slot.shape.count()));
        }
        let (mut calls, mut returned) = (Vec::new(), 0);
        for Stage { name, shape, work } in needed(pass) {
            let (kind, operands) = match work {
                Work::Formula(value) => {
                    bind_formula(&mut builder, *name, value)?;
                    continue;
                }
                Work::Objective(point) => (Kind::Objective, vec![point]),
                Work::Gradient(point) => (Kind::Gradient, vec![point]),
                Work::Hessian(point) => (Kind::Hessian, vec![point]),
                Work::Projection(point) => (Kind::Projection, vec![point]),
                Work::Proximal(rate, point) => (Kind::Proximal, vec![rate, point]),
                Work::Solve(matrix, vector) => match pass.hessian_at(matrix) {
                    Some(point) => (Kind::NewtonSolve, vec![point, vector]),
                    None => (Kind::Solve, vec![matrix, vector]),
                },
            };
            if operands.iter().map(|operand| operand.shape()).chain([*shape]).any(is_too_large) {
                past_limit!("this rule holds a full matrix, which is limited to {} variables", Hessian::LARGEST_DENSE);
            }
            let operands = match operands[..] {
                [point] if bare_name(point) == Some(layout.slots[0].name) => None,
                _ => Some(store_all(&mut builder, operands)?),
            };
            bind_stored(&mut builder, *name, *shape, Place::given(RETURNED).part(returned, shape.count()));
            calls.push(Call { kind, operands, result: returned..returned + shape.count() });
            returned += shape.count();
        }
        Ok(Self { calls, update: store_all(&mut builder, &pass.results)?.0, returned })
    }

    /// Leaves the state as it was if the step cannot be computed, and says why.
    pub fn advance(
        &self,
        oracle: &Oracle,
        n: usize,
        state: &mut Vec<f64>,
        buffers: &mut Buffers,
    ) -> Result<(), String> {
        let Buffers { returned, operands, next } = buffers;
        returned.resize(self.returned, 0.0);
        for call in &self.calls {
            let operands = match &call.operands {
                None => &state[..n],
                Some((tape, length)) => {
                    operands.resize(*length, 0.0);
                    tape.run(&[state, returned], &mut [operands], &mut []);
                    &operands[..]
                }
            };
            let result = &mut returned[call.result.clone()];
            let (first, vector) = operands.split_at(operands.len().saturating_sub(result.len()));
            match call.kind {
                Kind::Objective => result[0] = oracle.value(operands),
                Kind::Gradient => oracle.gradient(operands, result),
                Kind::Hessian => result.copy_from_slice(oracle.hessian(operands)?.into_dense().as_slice()),
                Kind::Projection => result.copy_from_slice(&oracle.project(vector)?),
                Kind::Proximal => result.copy_from_slice(&oracle.prox(vector, first[0])?),
                Kind::Solve => {
                    let matrix = Hessian::from_rows(vector.len(), first);
                    result.copy_from_slice(&solve(matrix, vector, "the matrix to be inverted")?);
                }
                Kind::NewtonSolve => result.copy_from_slice(&solve(oracle.hessian(first)?, vector, "the Hessian")?),
            }
        }
        next.resize(state.len(), 0.0);
        self.update.run_in_doubles(&[state, returned], &mut [next], &mut []);
        std::mem::swap(state, next);
        Ok(())
    }

    /// Rough operations in a step, given those in one gradient.
    pub fn cost(&self, gradient: u64, n: usize) -> u64 {
        let n = n as u64;
        let call = |call: &Call| match call.kind {
            Kind::Objective | Kind::Gradient | Kind::Projection | Kind::Proximal => gradient,
            Kind::Hessian | Kind::Solve | Kind::NewtonSolve => 500 + gradient * n.min(10) + n * n.min(200).pow(2),
        };
        100 + self.update.cost() + self.calls.iter().map(call).sum::<u64>()
    }
}

fn is_too_large(shape: Shape) -> bool {
    matches!(shape, Shape::Matrix(rows, _) if rows > Hessian::LARGEST_DENSE)
}

fn solve(matrix: Hessian, vector: &[f64], name: &str) -> Result<Vec<f64>, String> {
    let entries = match &matrix {
        Hessian::Dense(matrix) => matrix.as_slice(),
        Hessian::Sparse(matrix) => &matrix.values,
    };
    match (is_finite(vector), is_finite(entries)) {
        // The run finds the step that left the domain, and names the cause.
        (false, _) => Ok(vec![f64::NAN; vector.len()]),
        (_, false) => Err(format!("{name} is not finite")),
        _ => matrix.solve(vector).ok_or_else(|| format!("{name} is singular")),
    }
}

/// The stages that the results depend on, in order. A Hessian that is only solved with is not among them.
fn needed(pass: &Pass) -> Vec<&Stage> {
    let mut wanted: Vec<&Value> = pass.results.iter().collect();
    let mut stages = Vec::new();
    for stage in pass.stages.iter().rev() {
        if wanted.iter().any(|value| value.depends_on(stage.name)) {
            wanted.extend(match &stage.work {
                Work::Solve(matrix, vector) => vec![pass.hessian_at(matrix).unwrap_or(matrix), vector],
                work => work.operands(),
            });
            stages.push(stage);
        }
    }
    stages.reverse();
    stages
}

fn bind_stored(builder: &mut Builder, name: Symbol, shape: Shape, place: Place) {
    let binding = match shape {
        Shape::Scalar => Binding::Scalar(builder.circuit.load(place, Circuit::ONE)),
        _ => Binding::Stored(place),
    };
    builder.bind(name, binding);
}

/// A long vector is not stored, but computed inside the loops that use it.
fn bind_formula(builder: &mut Builder, name: Symbol, value: &Value) -> Result<()> {
    let index = Symbol::fresh("i", |symbol| value.depends_on(symbol));
    match (value.shape(), value.entries()) {
        (Shape::Vector(_) | Shape::Row(_), Entries::Formula { .. } | Entries::Array(_)) => {
            builder.bind(name, Binding::Formula(index, value.entry(&[index.into()])));
        }
        (shape, _) if shape.count() > Value::MAX_LISTED => {
            past_limit!("{shape} is past the limit of {} entries in a rule", Value::MAX_LISTED)
        }
        (shape, _) => {
            let wires = fused::wires(builder, value)?;
            fused::bind(builder, name, shape, wires);
        }
    }
    Ok(())
}

/// The tape that writes these values one after another, and their total length.
fn store_all<'a>(builder: &mut Builder, values: impl IntoIterator<Item = &'a Value>) -> Result<(Tape, usize)> {
    let (mut effects, mut length) = (Vec::new(), 0);
    for value in values {
        let value = &match (value.entries(), value.shape()) {
            (Entries::Array(_), shape @ Shape::Vector(_)) => {
                let index = Symbol::fresh("i", |symbol| value.depends_on(symbol));
                Value::formula(shape, vec![index], value.entry(&[index.into()]))
            }
            _ => value.clone(),
        };
        effects.extend(builder.store(value, Place::given(0).part(length, value.count()))?);
        length += value.count();
    }
    Ok((builder.circuit.tape(&effects), length))
}

//! What stands between two matrix products: formulas of one row, as a tape that also stores their partial derivatives.

use std::sync::OnceLock;

use itertools::Itertools;

use crate::diagnostic::interrupt;
use crate::eval::{Adjoint, Binding, Builder, Circuit, Effect, Op, Place, Scope, Tape, Wire};
use crate::expr::{Expr, Symbol};

/// The most rows in a block. A line holds one number for each; a power of two would crowd lines into one cache set.
pub const BLOCK: usize = 264;

/// The slices that the tapes read.
const LINES: usize = 0;
const WEIGHTS: usize = 1;
const COUNT: usize = 2;
const LINE_TANGENTS: usize = 3;
const WEIGHT_TANGENTS: usize = 4;

#[derive(Clone, Copy)]
pub enum Operand {
    Data(usize),
    Line(usize),
    Weight(usize),
}

/// The derivative of an output, from 0, by an operand. It is stored so many lines after the first output.
pub struct Partial {
    pub output: usize,
    pub by: Operand,
    pub line: usize,
}

pub struct Stage {
    pub partials: Vec<Partial>,
    /// How many lines it writes: its outputs, and then its partial derivatives.
    pub lines: usize,
    circuit: Circuit,
    scope: Scope,
    adjoints: Vec<Vec<Adjoint>>,
    tape: Tape,
    outputs: Vec<Wire>,
    tangents: OnceLock<Tape>,
    roundings: OnceLock<Tape>,
}

impl Operand {
    fn load(self, circuit: &mut Circuit, scope: Scope, [lines, weights]: [usize; 2]) -> Wire {
        let row = circuit.counter(scope);
        match self {
            Self::Data(line) | Self::Line(line) => circuit.load(Place::given(lines).part(line * BLOCK, BLOCK), row),
            Self::Weight(position) => circuit.input(weights, position),
        }
    }
}

/// The tape that writes these wires, one to a line.
fn storing(circuit: &mut Circuit, scope: Scope, wires: &[Wire]) -> Tape {
    let row = circuit.counter(scope);
    let store = |(line, &wire)| Effect::store(scope, Place::given(0).part(line * BLOCK, BLOCK), row, wire);
    circuit.tape(&wires.iter().enumerate().map(store).collect_vec())
}

impl Stage {
    pub fn new(outputs: &[Expr], mut operand: impl FnMut(Symbol) -> Operand) -> Option<Self> {
        let mut circuit = Circuit::default();
        let count = circuit.input(COUNT, 0);
        let scope = circuit.open(Scope::TOP, Circuit::ONE, count, BLOCK as f64);
        let (mut builder, mut operands) = (Builder::new(&mut circuit), Vec::new());
        for &symbol in outputs.iter().flat_map(Expr::free_symbols).unique() {
            let (operand, number) = (operand(symbol), builder.circuit.whole(operands.len()));
            let value = operand.load(builder.circuit, scope, [LINES, WEIGHTS]);
            let wire =
                if let Operand::Data(_) = operand { value } else { builder.circuit.variable(value, number, scope) };
            builder.bind(symbol, Binding::Scalar(wire));
            operands.push(operand);
        }
        let mut written: Vec<Wire> = outputs.iter().map(|output| builder.build(output)).try_collect().ok()?;
        let adjoints = written
            .iter()
            .map(|&output| interrupt::check().ok().and_then(|()| circuit.adjoints(output, scope)))
            .collect::<Option<Vec<_>>>()?;
        let (mut partials, mut lines) = (Vec::new(), rustc_hash::FxHashMap::default());
        for (output, adjoint) in adjoints.iter().enumerate().flat_map(|(k, all)| all.iter().map(move |one| (k, one))) {
            let line = *lines.entry(adjoint.derivative).or_insert_with(|| {
                written.push(adjoint.derivative);
                written.len() - 1
            });
            partials.push(Partial { output, by: operands[circuit.value(adjoint.coordinate)? as usize], line });
        }
        let (tape, lines) = (storing(&mut circuit, scope, &written), written.len());
        Some(Self {
            partials,
            lines,
            circuit,
            scope,
            adjoints,
            tape,
            outputs: written[..outputs.len()].to_vec(),
            tangents: OnceLock::new(),
            roundings: OnceLock::new(),
        })
    }

    /// Rough operations for one row.
    pub fn cost(&self) -> u64 {
        self.tape.cost() / BLOCK as u64 + 2 * self.partials.len() as u64
    }

    pub fn run(&self, lines: &[f64], weights: &[f64], count: usize, written: &mut [f64]) {
        self.tape.run_in_doubles(&[lines, weights, &[count as f64]], &mut [written], &mut []);
    }

    /// The derivative of each line that it writes, along these tangents of the lines and of the weights.
    pub fn run_tangents(&self, lines: [&[f64]; 2], weights: [&[f64]; 2], count: usize, written: &mut [f64]) {
        let inputs = [lines[0], weights[0], &[count as f64], lines[1], weights[1]];
        self.tangents.get_or_init(|| self.tangent_tape()).run_in_doubles(&inputs, &mut [written], &mut []);
    }

    /// The tangents of an output's partial derivatives are the partial derivatives of its tangent.
    fn tangent_tape(&self) -> Tape {
        let (mut circuit, scope, mut partials) = (self.circuit.clone(), self.scope, &self.partials[..]);
        let mut written = vec![Circuit::ZERO; self.lines];
        for (output, adjoints) in self.adjoints.iter().enumerate() {
            let own = partials.split_off(..adjoints.len()).unwrap_or_default();
            let along = |(adjoint, partial): (&Adjoint, &Partial)| {
                let tangent = partial.by.load(&mut circuit, scope, [LINE_TANGENTS, WEIGHT_TANGENTS]);
                circuit.apply(Op::Mul, &[adjoint.derivative, tangent])
            };
            let terms = adjoints.iter().zip(own).map(along).collect();
            written[output] = circuit.sum(terms);
            for second in circuit.adjoints(written[output], scope).unwrap_or_default() {
                let position = adjoints.iter().position(|first| first.variable == second.variable);
                position.into_iter().for_each(|k| written[own[k].line] = second.derivative);
            }
        }
        storing(&mut circuit, scope, &written)
    }

    /// For each output, a bound on the error that its own operations leave in it.
    pub fn run_roundings(&self, lines: &[f64], weights: &[f64], count: usize, written: &mut [f64]) {
        let tape = self.roundings.get_or_init(|| {
            let mut circuit = self.circuit.clone();
            let bounds = self.outputs.iter().map(|&output| circuit.rounding(output, self.scope)).collect_vec();
            storing(&mut circuit, self.scope, &bounds)
        });
        tape.run_in_doubles(&[lines, weights, &[count as f64]], &mut [written], &mut []);
    }
}

//! A tape in wide numbers, one lane at a time. The stretches of a loop that doubles can do are left to the machine.

use super::is_finite;
use super::number::Wide;
use crate::diagnostic::interrupt;
use crate::eval::loops::MAX_TERMS;
use crate::eval::machine::{input, output};
use crate::eval::op::Reduction;
use crate::eval::tape::{Blend, Indexes, Loop, Register, ScalarId, Step};
use crate::eval::{Place, Tape};

/// A stretch that doubles cannot do is cut into this many, down to this length.
const PARTS: usize = 16;
const LONGEST_STRETCH: usize = 16 * 16 * 16;

pub struct Interpreter<'a, 'o> {
    tape: &'a Tape,
    inputs: &'a [&'a [f64]],
    outputs: &'a mut [&'o mut [f64]],
    streams: &'a mut [Vec<f64>],
    scalars: Vec<Wide>,
    blocks: Vec<Wide>,
    /// Whether a loop may end once a total is not finite, and whether one has, or Ctrl-C has ended one.
    may_cut_short: bool,
    is_cut_short: bool,
    is_in_lanes: bool,
}

impl<'a, 'o> Interpreter<'a, 'o> {
    pub fn new(
        tape: &'a Tape,
        inputs: &'a [&'a [f64]],
        outputs: &'a mut [&'o mut [f64]],
        streams: &'a mut [Vec<f64>],
        may_cut_short: bool,
    ) -> Self {
        let mut scalars: Vec<Wide> = tape.constants.iter().map(|&constant| constant.into()).collect();
        scalars.resize(tape.scalars, 0.0.into());
        let blocks = vec![0.0.into(); tape.blocks];
        Self { tape, inputs, outputs, streams, scalars, blocks, may_cut_short, is_cut_short: false, is_in_lanes: false }
    }

    /// Tells whether every loop ran to its end.
    pub fn run(mut self) -> bool {
        self.pass(&self.tape.top, 1.0);
        !self.is_cut_short
    }

    fn pass(&mut self, body: &Loop, counter: f64) {
        self.scalars[body.counter as usize] = counter.into();
        let was_in_lanes = self.is_in_lanes;
        self.is_in_lanes |= body.lanes;
        body.body.iter().for_each(|step| self.step(step, body));
        self.is_in_lanes = was_in_lanes;
    }

    fn enter(&mut self, body: &Loop) {
        let first = self.number(body.first);
        let count = self.number(body.last) - first + 1.0;
        let is_possible = count <= MAX_TERMS;
        for &(reduction, total) in &body.totals {
            self.set(total, if is_possible { reduction.identity() } else { f64::NAN }.into());
        }
        let count = if is_possible { count as usize } else { 0 };
        if self.is_in_lanes {
            return (0..count).for_each(|k| self.pass(body, first + k as f64));
        }
        let scalars: Vec<f64> = self.scalars.iter().map(|scalar| scalar.to_f64()).collect();
        let stretches = Stretches { body, trial: without_writes(body), scalars };
        self.is_cut_short |= !self.go_round(&stretches, first, count, LONGEST_STRETCH);
    }

    /// In stretches of this `length`. Tells whether it reached the end.
    fn go_round(&mut self, stretches: &Stretches, first: f64, count: usize, length: usize) -> bool {
        let body = stretches.body;
        (0..count).step_by(length).all(|done| {
            let (first, count) = (first + done as f64, length.min(count - done));
            if length == 1 {
                self.pass(body, first);
                let is_lost = body.totals.iter().any(|&(_, total)| !self.get(total).to_f64().is_finite());
                return !(is_lost && self.may_cut_short);
            }
            !interrupt::requested()
                && (self.in_doubles(stretches, first, count) || self.go_round(stretches, first, count, length / PARTS))
        })
    }

    /// Does a stretch in doubles, unless a trial shows that they fail.
    fn in_doubles(&mut self, Stretches { body, trial, scalars }: &Stretches, first: f64, count: usize) -> bool {
        let mut written = [Vec::new()];
        let totals = self.tape.run_stretch(trial, scalars, (first, count), self.inputs, &mut [], &mut written);
        let is_sound = |(&(reduction, _), total): (&(Reduction, Register), &f64)| match reduction {
            Reduction::Product => total.is_normal(),
            _ => total.is_finite(),
        };
        if !is_finite(&written[0]) || !body.totals.iter().zip(&totals).all(is_sound) {
            return false;
        }
        if !written[0].is_empty() {
            self.tape.run_stretch(body, scalars, (first, count), self.inputs, self.outputs, self.streams);
        }
        for (&(reduction, total), part) in body.totals.iter().zip(totals) {
            self.reduce(reduction, total, part.into());
        }
        true
    }

    fn get(&self, register: Register) -> Wide {
        match register {
            Register::Scalar(scalar) => self.scalars[scalar as usize],
            Register::Block(block) => self.blocks[block as usize],
        }
    }

    fn set(&mut self, register: Register, value: Wide) {
        match register {
            Register::Scalar(scalar) => self.scalars[scalar as usize] = value,
            Register::Block(block) => self.blocks[block as usize] = value,
        }
    }

    fn number(&self, scalar: ScalarId) -> f64 {
        self.scalars[scalar as usize].to_f64()
    }

    fn index(&self, indexes: Indexes) -> f64 {
        match indexes {
            Indexes::Strided { first, .. } => self.number(first),
            Indexes::Block(block) => self.blocks[block as usize].to_f64(),
        }
    }

    fn load(&self, place: Place, index: f64) -> Wide {
        place.read(input(self.tape, self.inputs, place), index).into()
    }

    fn reduce(&mut self, reduction: Reduction, total: Register, term: Wide) {
        self.set(total, Wide::apply(reduction.op(), [self.get(total), term, term]));
    }

    fn step(&mut self, step: &Step, body: &Loop) {
        use Register::{Block, Scalar};
        match *step {
            Step::Apply { op, out, operands } => {
                self.set(Scalar(out), Wide::apply(op, operands.map(|operand| self.get(Scalar(operand)))));
            }
            Step::ApplyLanes { op, out, operands } => {
                self.set(Block(out), Wide::apply(op, operands.map(|operand| self.get(operand))));
            }
            Step::Fetch { slice, ref moves } => {
                for &(out, position) in moves {
                    self.set(Scalar(out), self.load(Place::given(slice), (position + 1) as f64));
                }
            }
            Step::Put { mode, slice, ref moves } => {
                for &(value, position) in moves {
                    let value = self.number(value);
                    Place::given(slice).write(self.outputs[slice], (position + 1) as f64, value, mode);
                }
            }
            Step::Load { out, place, index } => self.set(Scalar(out), self.load(place, self.number(index))),
            Step::LoadLanes { out, place, indexes } => self.set(Block(out), self.load(place, self.index(indexes))),
            Step::Columns { first, length, ref tables } => {
                for &(out, table) in tables {
                    let cell = Place::given(0).part(0, length).read(&self.tape.tables[table], self.number(first));
                    self.set(Block(out), cell.into());
                }
            }
            Step::Write { mode, place, index, value } => {
                let (index, value) = (self.number(index), self.number(value));
                place.write(output(self.outputs, place), index, value, mode);
            }
            Step::WriteLanes { mode, place, indexes, value } => {
                let (index, value) = (self.index(indexes), self.get(Block(value)).to_f64());
                place.write(output(self.outputs, place), index, value, mode);
            }
            Step::Push { stream, value } => {
                let value = self.get(value).to_f64();
                self.streams[stream].push(value);
            }
            Step::Loop(ref inner) => self.enter(inner),
            Step::Combine { out, start, ref terms } => {
                let products = terms.iter().map(|&(weight, block)| self.get(Scalar(weight)) * self.get(Block(block)));
                self.set(Block(out), products.fold(self.get(start), |sum, term| sum + term));
            }
            Step::Blend { out, blend: Blend { weight, factors: [a, b], decay, old } } => {
                let new = self.get(Scalar(weight)) * self.get(a) * self.get(b);
                self.set(Block(out), new + self.get(Scalar(decay)) * self.get(Block(old)));
            }
            Step::Ramp { out, first, .. } => self.set(Block(out), self.get(Scalar(first))),
            Step::Sum { weight, ref terms } => {
                let weight = weight.map_or(1.0.into(), |weight| self.get(Block(weight)));
                for &(term, total) in terms {
                    self.reduce(Reduction::Sum, body.totals[total].1, weight * self.get(Block(term)));
                }
            }
            Step::Collect { reduction, total, term } => self.reduce(reduction, Scalar(total), self.get(Block(term))),
            Step::Accumulate { reduction, total, term } => self.reduce(reduction, Block(total), self.get(term)),
        }
    }
}

/// What the machine needs to run parts of a loop.
struct Stretches<'a> {
    body: &'a Loop,
    trial: Loop,
    /// The registers as the loop begins.
    scalars: Vec<f64>,
}

/// The same loop, with all that it would write pushed to the first stream instead.
fn without_writes(body: &Loop) -> Loop {
    let push = |value| Step::Push { stream: 0, value };
    let steps = body.body.iter().flat_map(|step| match step {
        Step::Put { moves, .. } => moves.iter().map(|&(value, _)| push(Register::Scalar(value))).collect(),
        Step::Write { value, .. } => vec![push(Register::Scalar(*value))],
        Step::WriteLanes { value, .. } => vec![push(Register::Block(*value))],
        Step::Push { value, .. } => vec![push(*value)],
        Step::Loop(inner) => vec![Step::Loop(Box::new(without_writes(inner)))],
        other => vec![other.clone()],
    });
    Loop { body: steps.collect(), ..body.clone() }
}

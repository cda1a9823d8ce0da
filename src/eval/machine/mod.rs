//! Runs a tape: scalars one at a time, loops a block of lanes at a time, and long loops on every core.

mod exponential;
#[cfg_attr(not(target_arch = "x86_64"), path = "not_generated.rs")]
mod generated;
mod hot;
mod lanes;
mod memory;
mod registers;
mod sums;
mod threads;
mod vector_math;

pub use hot::Hot;
#[cfg(test)]
pub use hot::PASSES_BEFORE_CODE;
pub use memory::prefetch;
use pulp::{Simd, WithSimd};
use registers::LANES;
use registers::Registers;

use super::loops::MAX_TERMS;
use super::op::Reduction;
use super::tape::{Indexes, Loop, Register, Step};
use super::{Memory, Place, Tape};
use crate::diagnostic::interrupt;

struct Machine<'a, 'o> {
    tape: &'a Tape,
    inputs: &'a [&'a [f64]],
    outputs: &'a mut [&'o mut [f64]],
    streams: &'a mut [Vec<f64>],
    registers: Box<Registers>,
    /// Whether a loop may be cut up among threads: not inside a piece of another, nor inside lanes.
    may_split: bool,
    is_abandonable: bool,
}

/// The values that a counter takes, and how many lanes the loops around it have filled.
#[derive(Clone, Copy)]
struct Trips {
    first: f64,
    count: usize,
    width: usize,
}

impl Loop {
    /// The counter values that one pass takes.
    fn stride(&self) -> usize {
        if self.lanes { LANES } else { 1 }
    }
}

impl Tape {
    /// Whether long loops in lanes become machine code on this processor.
    pub fn are_generated() -> bool {
        generated::Code::can_run()
    }

    /// As [`Tape::run`], but what overflows or cancels on the way is lost.
    pub fn run_in_doubles(&self, inputs: &[&[f64]], outputs: &mut [&mut [f64]], streams: &mut [Vec<f64>]) {
        let mut machine = Machine::new(self, &self.constants, inputs, outputs, streams);
        machine.go_round(&self.top, Trips { first: 1.0, count: 1, width: 1 });
        machine.registers.recycle();
    }

    /// Goes round one loop for `count` values of its counter from `first`, and returns its totals.
    pub(super) fn run_stretch(
        &self,
        body: &Loop,
        scalars: &[f64],
        (first, count): (f64, usize),
        inputs: &[&[f64]],
        outputs: &mut [&mut [f64]],
        streams: &mut [Vec<f64>],
    ) -> Vec<f64> {
        Machine::new(self, scalars, inputs, outputs, streams).totals_of(body, Trips { first, count, width: 1 })
    }

    /// Runs it many times, each run's first output being the next one's first input.
    pub fn repeat_in_doubles(&self, state: &mut Vec<f64>, times: u64) {
        let mut next = state.clone();
        for _ in 0..times {
            self.run_in_doubles(&[state], &mut [&mut next], &mut []);
            std::mem::swap(state, &mut next);
        }
    }
}

impl<'a, 'o> Machine<'a, 'o> {
    fn new(
        tape: &'a Tape,
        scalars: &[f64],
        inputs: &'a [&'a [f64]],
        outputs: &'a mut [&'o mut [f64]],
        streams: &'a mut [Vec<f64>],
    ) -> Self {
        Self {
            tape,
            inputs,
            outputs,
            streams,
            registers: Registers::for_tape(tape, scalars),
            may_split: true,
            is_abandonable: tape.abandonable,
        }
    }

    /// Runs an inner loop. If its ends are undefined or too far apart, its totals are NaN.
    fn enter(&mut self, body: &Loop, width: usize) {
        let first = self.registers.get(body.first);
        let count = self.registers.get(body.last) - first + 1.0;
        let is_possible = count <= MAX_TERMS;
        for &(reduction, total) in &body.totals {
            let start = if is_possible { reduction.identity() } else { f64::NAN };
            match total {
                Register::Scalar(total) => self.registers.set(total, start),
                Register::Block(total) => self.registers.write(total, width, |out| out.fill(start)),
            }
        }
        if !is_possible {
            return;
        }
        // The tape's own cost was only a guess if the ends of this loop depend on its inputs.
        self.is_abandonable |= count * body.cost >= Tape::INTERRUPTIBLE_COST as f64;
        let trips = Trips { first, count: count as usize, width };
        if let Some(size) = self.piece_size(body, trips.count) {
            return self.go_round_in_pieces(body, trips, size);
        }
        let may_split = self.may_split;
        self.may_split &= !body.lanes;
        self.go_round(body, trips);
        self.may_split = may_split;
    }

    /// Runs a part of a loop by itself.
    fn totals_of(mut self, body: &Loop, trips: Trips) -> Vec<f64> {
        self.may_split = false;
        self.go_round(body, trips);
        let totals = body.totals.iter().map(|&(_, total)| self.registers.lane(total, 1, 0)).collect();
        self.registers.recycle();
        totals
    }

    fn go_round(&mut self, body: &Loop, Trips { first, count, width }: Trips) {
        let code = body.code(self.tape, count.div_ceil(body.stride()));
        if body.lanes {
            self.registers.clear_sums(body.totals.len());
        }
        let mut done = 0;
        while done < count && !(self.is_abandonable && interrupt::requested() && body.abandon()) {
            self.registers.set(body.counter, first + done as f64);
            let width = if body.lanes { LANES.min(count - done) } else { width };
            if !code.is_some_and(|code| code.run(self, width)) {
                self.interpret(&body.body, width);
            }
            done += body.stride();
        }
        for (position, &total) in body.totals.iter().enumerate().filter(|_| body.lanes) {
            if let (Reduction::Sum, Register::Scalar(total)) = total {
                self.registers.set(total, self.registers.with_sums(position, |running| sums::total(running)));
            }
        }
    }

    /// With the widest vector instructions that the processor has.
    fn interpret(&mut self, steps: &[Step], width: usize) {
        struct Job<'m, 'a, 'o>(&'m mut Machine<'a, 'o>, &'m [Step], usize);
        impl WithSimd for Job<'_, '_, '_> {
            type Output = ();

            #[inline(always)]
            fn with_simd<S: Simd>(self, _: S) {
                let Job(machine, steps, width) = self;
                for step in steps {
                    machine.step(step, width);
                }
            }
        }
        self.tape.arch.dispatch(Job(self, steps, width));
    }

    /// Everything from here down is inlined, so that it is compiled anew for each set of vector instructions.
    #[inline(always)]
    fn step(&mut self, step: &Step, width: usize) {
        let registers = &mut *self.registers;
        // A closure is inlined for certain only if it asks to be.
        macro_rules! fill {
            ($out:ident, $work:expr) => {
                registers.write(
                    $out,
                    width,
                    #[inline(always)]
                    |$out| $work,
                )
            };
        }
        match *step {
            Step::Apply { op, out, operands: [a, b, c] } => {
                registers.set(out, op.apply(registers.get(a), registers.get(b), registers.get(c)));
            }
            Step::Fetch { slice, ref moves } => {
                let input = self.inputs[slice];
                for &(out, position) in moves {
                    registers.set(out, input.get(position).copied().unwrap_or(f64::NAN));
                }
            }
            Step::Put { mode, slice, ref moves } => {
                let output = &mut *self.outputs[slice];
                for &(value, position) in moves {
                    if let Some(entry) = output.get_mut(position) {
                        mode.write(entry, registers.get(value));
                    }
                }
            }
            Step::Load { out, place, index } => {
                registers.set(out, place.read(input(self.tape, self.inputs, place), registers.get(index)));
            }
            Step::Write { mode, place, index, value } => {
                place.write(output(self.outputs, place), registers.get(index), registers.get(value), mode);
            }
            Step::Push { stream, value: Register::Scalar(value) } => self.streams[stream].push(registers.get(value)),
            Step::Push { stream, value: Register::Block(value) } => {
                self.streams[stream].extend_from_slice(registers.used(value, width));
            }
            Step::Loop(ref body) => self.enter(body, width),
            Step::ApplyLanes { op, out, ref operands } => fill!(out, lanes::apply(op, registers, out, width, operands)),
            Step::Combine { out, start, ref terms } => fill!(out, lanes::combine(registers, out, width, start, terms)),
            Step::Blend { out, blend } => fill!(out, lanes::blend(registers, out, width, blend)),
            Step::Ramp { out, first, stride } => {
                let first = registers.get(first);
                fill!(out, (0..).zip(out).for_each(|(lane, out)| *out = first + stride * f64::from(lane)));
            }
            Step::LoadLanes { out, place, indexes } => {
                memory::load(registers, input(self.tape, self.inputs, place), place, indexes, out, width);
            }
            Step::WriteLanes { mode, place, indexes, value } => {
                let values = registers.used(value, width);
                memory::write(registers, output(self.outputs, place), place, indexes, values, mode);
            }
            Step::Columns { first, length, ref tables } => {
                let place = Place::given(0).part(0, length);
                let start = place.stretch(registers.get(first), registers::padded(width), length);
                for &(out, table) in tables {
                    let column = &self.tape.tables[table][..];
                    match start.map(|start| &column[start..]) {
                        Some(rest) if registers.view(out, width, rest) => memory::prefetch_after(rest, width),
                        _ => memory::load(registers, column, place, Indexes::Strided { first, stride: 1 }, out, width),
                    }
                }
            }
            Step::Sum { weight, ref terms } => sums::sum_each(registers, weight, terms, width),
            Step::Collect { reduction, total, term } => {
                let terms = registers.used(term, width).iter();
                registers.set(total, terms.fold(registers.get(total), |all, &term| reduction.apply(all, term)));
            }
            Step::Accumulate { reduction: Reduction::Sum, total, term: Register::Block(terms) } => {
                let terms = registers.read(terms, width);
                fill!(total, total.iter_mut().zip(terms).for_each(|(sum, term)| *sum += term));
            }
            Step::Accumulate { reduction, total, term } => {
                let combine =
                    |(lane, all): (usize, &mut f64)| *all = reduction.apply(*all, registers.lane(term, width, lane));
                registers.write(total, width, |totals| totals.iter_mut().enumerate().for_each(combine));
            }
        }
    }
}

#[inline(always)]
pub(super) fn input<'m>(tape: &'m Tape, inputs: &[&'m [f64]], place: Place) -> &'m [f64] {
    match place.memory {
        Memory::Given(slice) => inputs[slice],
        Memory::Table(table) => &tape.tables[table],
    }
}

#[inline(always)]
pub(super) fn output<'m>(outputs: &'m mut [&mut [f64]], place: Place) -> &'m mut [f64] {
    if let Memory::Given(slice) = place.memory { outputs[slice] } else { &mut [] }
}

//! Runs a tape: scalars one at a time, loops a block of lanes at a time, and long loops on every core.

use pulp::{Simd, WithSimd};
use rayon::prelude::*;

use super::lanes::{self, LANES};
use super::op::Reduction;
use super::registers::Registers;
use super::tape::{Indexes, Loop, Register, Step};
use super::{Memory, Place, Tape};
use crate::diagnostic::interrupt;

/// A long loop is cut into at most this many pieces of at least this many operations. The cuts depend on the work
/// alone and the pieces are combined in order, so the bits are the same on any number of threads.
const MOST_PIECES: f64 = 32.0;
const PIECE_COST: f64 = 400_000.0;

struct Machine<'a, 'o> {
    tape: &'a Tape,
    inputs: &'a [&'a [f64]],
    outputs: &'a mut [&'o mut [f64]],
    streams: &'a mut [Vec<f64>],
    registers: Registers,
    may_split: bool,
}

impl Tape {
    pub fn run(&self, inputs: &[&[f64]], outputs: &mut [&mut [f64]], streams: &mut [Vec<f64>]) {
        let mut machine = Machine::new(self, &self.constants, inputs, outputs, streams);
        machine.trips(&self.top, 1.0, 1, 1);
        machine.registers.retire();
    }

    /// Runs it many times, each run's first output being the next one's first input.
    pub fn repeat(&self, state: &mut Vec<f64>, times: u64) {
        let mut next = state.clone();
        for _ in 0..times {
            self.run(&[state], &mut [&mut next], &mut []);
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
        Self { tape, inputs, outputs, streams, registers: Registers::for_tape(tape, scalars), may_split: true }
    }

    fn enter(&mut self, body: &Loop, width: usize) {
        for &(reduction, total) in &body.totals {
            match total {
                Register::Scalar(total) => self.registers.set(total, reduction.identity()),
                Register::Block(total) => self.registers.write(total, width, |out| out.fill(reduction.identity())),
            }
        }
        let first = self.registers.get(body.first);
        let count = (self.registers.get(body.last) - first + 1.0) as usize;
        let work = count as f64 * body.cost;
        if self.may_split
            && work >= 2.0 * PIECE_COST
            && let Some(slices) = &body.adds_to
        {
            // Each piece needs its own copy of what it adds to, which must be cheap beside its work.
            let copied =
                (0..self.outputs.len()).filter(|k| slices.contains(k)).map(|k| self.outputs[k].len()).sum::<usize>();
            let pieces = (work / PIECE_COST.max(40.0 * copied as f64)).min(MOST_PIECES) as usize;
            let size = count.div_ceil(pieces.max(1)).next_multiple_of(if body.lanes { LANES } else { 1 });
            if size < count {
                return self.split(body, slices, first, count, size);
            }
        }
        let may_split = self.may_split;
        self.may_split &= !body.lanes;
        self.trips(body, first, count, width);
        self.may_split = may_split;
    }

    fn split(&mut self, body: &Loop, slices: &[usize], first: f64, count: usize, size: usize) {
        let (tape, inputs, streams) = (self.tape, self.inputs, self.streams.len());
        let scalars = &self.registers.scalars[..tape.scalars];
        let lengths: Vec<usize> =
            self.outputs.iter().enumerate().map(|(k, out)| out.len() * usize::from(slices.contains(&k))).collect();
        let piece = |number: usize| {
            let mut sums: Vec<Vec<f64>> = lengths.iter().map(|&length| vec![0.0; length]).collect();
            let mut outputs: Vec<&mut [f64]> = sums.iter_mut().map(Vec::as_mut_slice).collect();
            let mut streams = vec![Vec::new(); streams];
            let mut machine =
                Machine { may_split: false, ..Machine::new(tape, scalars, inputs, &mut outputs, &mut streams) };
            machine.trips(body, first + (number * size) as f64, size.min(count - number * size), 1);
            let totals: Vec<f64> = body.totals.iter().map(|&(_, total)| machine.registers.lane(total, 1, 0)).collect();
            machine.registers.retire();
            (totals, sums, streams)
        };
        let pieces: Vec<_> = (0..count.div_ceil(size)).into_par_iter().map(piece).collect();
        for (totals, sums, streams) in pieces {
            for (&(reduction, total), part) in body.totals.iter().zip(totals) {
                if let Register::Scalar(total) = total {
                    self.registers.set(total, reduction.op().apply(self.registers.get(total), part, 0.0));
                }
            }
            for (output, sums) in self.outputs.iter_mut().zip(sums) {
                output.iter_mut().zip(sums).for_each(|(output, sum)| *output += sum);
            }
            self.streams.iter_mut().zip(streams).for_each(|(stream, part)| stream.extend(part));
        }
    }

    /// Goes round a loop `count` times, with the widest vector instructions that the processor has.
    fn trips(&mut self, body: &Loop, first: f64, count: usize, width: usize) {
        struct Trips<'m, 'a, 'o>(&'m mut Machine<'a, 'o>, &'m Loop, f64, usize, usize);
        impl WithSimd for Trips<'_, '_, '_> {
            type Output = ();
            #[inline(always)]
            fn with_simd<S: Simd>(self, _: S) {
                let Trips(machine, body, first, count, width) = self;
                let stride = if body.lanes { LANES } else { 1 };
                if body.lanes {
                    machine.registers.clear_sums(body.totals.len());
                }
                let mut done = 0;
                while done < count && !(machine.tape.abandonable && interrupt::requested()) {
                    machine.registers.set(body.counter, first + done as f64);
                    let width = if body.lanes { LANES.min(count - done) } else { width };
                    for step in &body.body {
                        machine.step(step, width);
                    }
                    done += stride;
                }
                for (position, &total) in body.totals.iter().enumerate().filter(|_| body.lanes) {
                    if let (Reduction::Sum, Register::Scalar(total)) = total {
                        machine.registers.set(total, machine.registers.with_sums(position, |sums| lanes::total(sums)));
                    }
                }
            }
        }
        self.tape.arch.dispatch(Trips(self, body, first, count, width));
    }

    #[inline(always)]
    fn step(&mut self, step: &Step, width: usize) {
        let registers = &mut self.registers;
        match *step {
            Step::Apply { op, out, operands: [a, b, c] } => {
                registers.set(out, op.apply(registers.get(a), registers.get(b), registers.get(c)));
            }
            Step::Fetch { slice, ref moves } => {
                let input = self.inputs[slice];
                moves
                    .iter()
                    .for_each(|&(out, position)| registers.set(out, input.get(position).copied().unwrap_or(f64::NAN)));
            }
            Step::Put { add, slice, ref moves } => {
                let output = &mut *self.outputs[slice];
                for &(value, position) in moves {
                    if let Some(entry) = output.get_mut(position) {
                        *entry = if add { *entry + registers.get(value) } else { registers.get(value) };
                    }
                }
            }
            Step::Load { out, place, index } => {
                registers.set(out, place.read(input(self.tape, self.inputs, place), registers.get(index)));
            }
            Step::Write { add, place, index, value } => {
                put(output(self.outputs, place), place, registers.get(index), registers.get(value), add);
            }
            Step::Push { stream, value: Register::Scalar(value) } => self.streams[stream].push(registers.get(value)),
            Step::Push { stream, value: Register::Block(value) } => {
                self.streams[stream].extend_from_slice(&registers.read(value, width)[..width]);
            }
            Step::Loop(ref body) => self.enter(body, width),
            Step::ApplyLanes { op, out, ref operands } => {
                registers.write(
                    out,
                    width,
                    #[inline(always)]
                    |out| lanes::apply(op, registers, out, width, operands),
                );
            }
            Step::Combine { out, start, ref terms } => {
                registers.write(
                    out,
                    width,
                    #[inline(always)]
                    |out| lanes::combine(registers, out, width, start, terms),
                );
            }
            Step::Blend { out, weights, factors, old } => {
                registers.write(
                    out,
                    width,
                    #[inline(always)]
                    |out| lanes::blend(registers, out, width, weights, factors, old),
                );
            }
            Step::Ramp { out, first, stride } => {
                let first = registers.get(first);
                let count = |(lane, out): (i32, &mut f64)| *out = first + stride * f64::from(lane);
                registers.write(out, width, |out| (0..).zip(out).for_each(count));
            }
            Step::LoadLanes { out, place, indexes } => {
                load_lanes(registers, input(self.tape, self.inputs, place), place, indexes, out, width)
            }
            Step::WriteLanes { add, place, indexes, value } => {
                write_lanes(
                    registers,
                    output(self.outputs, place),
                    place,
                    indexes,
                    &registers.read(value, width)[..width],
                    add,
                );
            }
            Step::Columns { first, length, ref tables } => {
                let place = Place::given(0).part(0, length);
                let start = stretch(place, registers.get(first), 1, lanes::padded(width), length);
                for &(out, table) in tables {
                    let column = &self.tape.tables[table][..];
                    match start {
                        Some(start) if registers.view(out, width, &column[start..]) => {
                            lanes::prefetch_after(&column[start..], width)
                        }
                        _ => load_lanes(registers, column, place, Indexes::Strided { first, stride: 1 }, out, width),
                    }
                }
            }
            Step::Sum { weight, ref terms } => lanes::sum_each(registers, weight, terms, width),
            Step::Collect { reduction, total, term } => {
                let terms = registers.read(term, width)[..width].iter();
                registers
                    .set(total, terms.fold(registers.get(total), |all, &term| reduction.op().apply(all, term, 0.0)));
            }
            Step::Accumulate { reduction: Reduction::Sum, total, term: Register::Block(terms) } => {
                let terms = registers.read(terms, width);
                registers.write(total, width, |sums| sums.iter_mut().zip(terms).for_each(|(sum, term)| *sum += term));
            }
            Step::Accumulate { reduction, total, term } => {
                let combine = |(lane, all): (usize, &mut f64)| {
                    *all = reduction.op().apply(*all, registers.lane(term, width, lane), 0.0)
                };
                registers.write(total, width, |totals| totals.iter_mut().enumerate().for_each(combine));
            }
        }
    }
}

#[inline(always)]
fn load_lanes(registers: &Registers, memory: &[f64], place: Place, indexes: Indexes, out: u32, width: usize) {
    match indexes {
        Indexes::Strided { first, stride } => {
            let first = registers.get(first);
            match stretch(place, first, stride, width, memory.len()).map(|start| &memory[start..]) {
                Some(rest) if registers.view(out, width, rest) => {}
                Some(rest) => registers.write(out, width, |out| out[..width].copy_from_slice(&rest[..width])),
                None => {
                    let read = |(lane, out): (i64, &mut f64)| *out = place.read(memory, first + (lane * stride) as f64);
                    registers.write(out, width, |out| (0..).zip(&mut out[..width]).for_each(read));
                }
            }
        }
        Indexes::Block(indexes) => {
            let read = |(out, &index): (&mut f64, &f64)| *out = place.read(memory, index);
            registers
                .write(out, width, |out| out[..width].iter_mut().zip(registers.read(indexes, width)).for_each(read));
        }
    }
}

#[inline(always)]
fn write_lanes(registers: &Registers, memory: &mut [f64], place: Place, indexes: Indexes, values: &[f64], add: bool) {
    match indexes {
        Indexes::Strided { first, stride } => {
            let first = registers.get(first);
            match stretch(place, first, stride, values.len(), memory.len()) {
                Some(start) if add => memory[start..].iter_mut().zip(values).for_each(|(sum, value)| *sum += value),
                Some(start) => memory[start..start + values.len()].copy_from_slice(values),
                None if add && stride == 0 => put(memory, place, first, lanes::sum(values), add),
                None => (0..)
                    .zip(values)
                    .for_each(|(k, &value)| put(memory, place, first + (k * stride) as f64, value, add)),
            }
        }
        Indexes::Block(indexes) => {
            let indexes = registers.read(indexes, values.len());
            indexes.iter().zip(values).for_each(|(&index, &value)| put(memory, place, index, value, add));
        }
    }
}

#[inline(always)]
fn input<'m>(tape: &'m Tape, inputs: &[&'m [f64]], place: Place) -> &'m [f64] {
    match place.memory {
        Memory::Given(slice) => inputs[slice],
        Memory::Table(table) => &tape.tables[table],
    }
}

/// Where the lanes start in memory, if they lie side by side within the place.
#[inline(always)]
fn stretch(place: Place, first: f64, stride: i64, width: usize, available: usize) -> Option<usize> {
    let start = place.position(first, available).filter(|_| stride == 1)?;
    (start + width <= available.min(place.offset + place.length)).then_some(start)
}

#[inline(always)]
fn output<'m>(outputs: &'m mut [&mut [f64]], place: Place) -> &'m mut [f64] {
    if let Memory::Given(slice) = place.memory { outputs[slice] } else { &mut [] }
}

#[inline(always)]
fn put(memory: &mut [f64], place: Place, index: f64, value: f64, add: bool) {
    if let Some(position) = place.position(index, memory.len()) {
        memory[position] = if add { memory[position] + value } else { value };
    }
}

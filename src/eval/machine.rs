//! Runs a tape: scalars one at a time, loops a block of lanes at a time, and long loops on every core.

use std::cell::Cell;

use pulp::{Arch, Simd, WithSimd};
use rayon::prelude::*;

use super::lanes::{self, Block, LANES, Operand};
use super::tape::{Indexes, Loop, Register, Step};
use super::{Memory, Place, Tape};
use crate::diagnostic::interrupt;

/// A long loop is cut into at most this many pieces of at least this many operations. The cuts depend on the work
/// alone and the pieces are combined in order, so the bits are the same on any number of threads.
const MOST_PIECES: f64 = 32.0;
const PIECE_COST: f64 = 400_000.0;

/// Registers, kept from run to run.
struct Scratch {
    scalars: Vec<f64>,
    /// A block is taken out while it is being written.
    blocks: Vec<Option<Box<Block>>>,
    /// Empty, and kept for its capacity.
    views: Vec<Option<&'static [f64]>>,
    arch: Arch,
}

thread_local! {
    static SCRATCH: Cell<Option<Box<Scratch>>> = const { Cell::new(None) };
}

struct Machine<'a, 'o> {
    tape: &'a Tape,
    inputs: &'a [&'a [f64]],
    outputs: &'a mut [&'o mut [f64]],
    streams: &'a mut [Vec<f64>],
    scratch: Box<Scratch>,
    /// For each block, the memory that stands in for it when a load needed no copy.
    views: Vec<Option<&'a [f64]>>,
    may_split: bool,
}

impl Tape {
    pub fn run(&self, inputs: &[&[f64]], outputs: &mut [&mut [f64]], streams: &mut [Vec<f64>]) {
        let mut machine = Machine::new(self, &self.constants, inputs, outputs, streams);
        machine.trips(&self.top, 1.0, 1, 1);
        machine.retire();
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
        let fresh =
            || Box::new(Scratch { scalars: Vec::new(), blocks: Vec::new(), views: Vec::new(), arch: Arch::new() });
        let mut scratch = SCRATCH.take().unwrap_or_else(fresh);
        scratch.scalars.resize(tape.scalars.max(scratch.scalars.len()), 0.0);
        scratch.scalars[..scalars.len()].copy_from_slice(scalars);
        scratch.blocks.resize_with(tape.blocks.max(scratch.blocks.len()), || Some(Box::new(Block([0.0; LANES]))));
        let mut views = std::mem::take(&mut scratch.views);
        views.resize(tape.blocks, None);
        Self { tape, inputs, outputs, streams, scratch, views, may_split: true }
    }

    /// Leaves its memory to the next run on this thread.
    fn retire(mut self) {
        self.views.clear();
        self.scratch.views = self.views.into_iter().map(|_| None).collect();
        SCRATCH.set(Some(self.scratch));
    }

    fn enter(&mut self, body: &Loop, width: usize) {
        for &(reduction, total) in &body.totals {
            match total {
                Register::Scalar(total) => *self.scalar(total) = reduction.identity(),
                Register::Block(total) => self.write(total, |_, out| out.fill(reduction.identity()), width),
            }
        }
        let first = *self.scalar(body.first);
        let count = (*self.scalar(body.last) - first + 1.0) as usize;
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
        let scalars = &self.scratch.scalars[..tape.scalars];
        let lengths: Vec<usize> =
            self.outputs.iter().enumerate().map(|(k, out)| out.len() * usize::from(slices.contains(&k))).collect();
        let piece = |number: usize| {
            let mut sums: Vec<Vec<f64>> = lengths.iter().map(|&length| vec![0.0; length]).collect();
            let mut outputs: Vec<&mut [f64]> = sums.iter_mut().map(Vec::as_mut_slice).collect();
            let mut streams = vec![Vec::new(); streams];
            let mut machine =
                Machine { may_split: false, ..Machine::new(tape, scalars, inputs, &mut outputs, &mut streams) };
            machine.trips(body, first + (number * size) as f64, size.min(count - number * size), 1);
            let totals: Vec<f64> = body.totals.iter().map(|&(_, total)| machine.operand(total, 1).at(0)).collect();
            machine.retire();
            (totals, sums, streams)
        };
        let pieces: Vec<_> = (0..count.div_ceil(size)).into_par_iter().map(piece).collect();
        for (totals, sums, streams) in pieces {
            for (&(reduction, total), part) in body.totals.iter().zip(totals) {
                if let Register::Scalar(total) = total {
                    *self.scalar(total) = reduction.op().apply(*self.scalar(total), part, 0.0);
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
                let mut done = 0;
                while done < count && !(machine.tape.abandonable && interrupt::requested()) {
                    *machine.scalar(body.counter) = first + done as f64;
                    let width = if body.lanes { LANES.min(count - done) } else { width };
                    for step in &body.body {
                        machine.step(step, width);
                    }
                    done += stride;
                }
            }
        }
        self.scratch.arch.dispatch(Trips(self, body, first, count, width));
    }

    #[inline(always)]
    fn step(&mut self, step: &Step, width: usize) {
        match *step {
            Step::Apply { op, out, operands: [a, b, c] } => {
                let scalars = &mut self.scratch.scalars[..];
                scalars[out as usize] = op.apply(scalars[a as usize], scalars[b as usize], scalars[c as usize]);
            }
            Step::Fetch { out, slice, position } => {
                *self.scalar(out) = self.inputs[slice].get(position).copied().unwrap_or(f64::NAN);
            }
            Step::Put { add, slice, position, value } => {
                let value = *self.scalar(value);
                if let Some(entry) = self.outputs[slice].get_mut(position) {
                    *entry = if add { *entry + value } else { value };
                }
            }
            Step::Load { out, place, index } => *self.scalar(out) = place.read(self.memory(place), *self.scalar(index)),
            Step::Write { add, place, index, value } => {
                let (index, value) = (*self.scalar(index), *self.scalar(value));
                put(output(self.outputs, place), place, index, value, add);
            }
            Step::Push { stream, value } => match operand(&self.scratch, &self.views, value, width) {
                Operand::Same(value) => self.streams[stream].push(value),
                Operand::Each(values) => self.streams[stream].extend_from_slice(&values[..width]),
            },
            Step::Loop(ref body) => self.enter(body, width),
            Step::ApplyLanes { op, out, operands: [a, b, c] } => {
                let mut block = self.take(out);
                let operands = [self.operand(a, width), self.operand(b, width), self.operand(c, width)];
                lanes::apply(op, &mut block.0[..lanes::padded(width)], width, operands);
                self.scratch.blocks[out as usize] = Some(block);
            }
            Step::Ramp { out, first, stride } => {
                let first = *self.scalar(first);
                let count = |(lane, out): (i32, &mut f64)| *out = first + stride * f64::from(lane);
                self.write(out, |_, out| (0..).zip(out).for_each(count), width);
            }
            Step::LoadLanes { out, place, indexes } => self.load_lanes(out, place, indexes, width),
            Step::WriteLanes { add, place, indexes, value } => self.write_lanes(add, place, indexes, value, width),
            Step::Collect { reduction, total, term, weight } => {
                let (sum, weights) = (*self.scalar(total), weight.map(|weight| self.block(weight)));
                *self.scalar(total) = lanes::collect(reduction, sum, &self.block(term)[..width], weights);
            }
            Step::Accumulate { reduction, total, term } => {
                let accumulate =
                    |machine: &Self, totals: &mut [f64]| match (reduction.op(), machine.operand(term, width)) {
                        (super::Op::Add, Operand::Each(terms)) => {
                            totals.iter_mut().zip(terms).for_each(|(sum, term)| *sum += term)
                        }
                        (op, terms) => {
                            totals.iter_mut().enumerate().for_each(|(k, all)| *all = op.apply(*all, terms.at(k), 0.0))
                        }
                    };
                self.write(total, accumulate, width);
            }
        }
    }

    #[inline(always)]
    fn load_lanes(&mut self, out: u32, place: Place, indexes: Indexes, width: usize) {
        let memory = self.memory(place);
        match indexes {
            Indexes::Strided { first, stride } => {
                let first = *self.scalar(first);
                let stretch = stretch(place, first, stride, width, memory.len());
                match stretch.map(|start| &memory[start..]) {
                    Some(rest) if rest.len() >= lanes::padded(width) => self.views[out as usize] = Some(rest),
                    Some(rest) => self.write(out, |_, out| out[..width].copy_from_slice(&rest[..width]), width),
                    None => {
                        let read =
                            |(lane, out): (i64, &mut f64)| *out = place.read(memory, first + (lane * stride) as f64);
                        self.write(out, |_, out| (0..).zip(&mut out[..width]).for_each(read), width);
                    }
                }
            }
            Indexes::Block(indexes) => {
                let read = |(out, &index): (&mut f64, &f64)| *out = place.read(memory, index);
                self.write(
                    out,
                    |machine, out| out[..width].iter_mut().zip(machine.block(indexes)).for_each(read),
                    width,
                );
            }
        }
    }

    #[inline(always)]
    fn write_lanes(&mut self, add: bool, place: Place, indexes: Indexes, value: u32, width: usize) {
        let values = &block(&self.scratch, &self.views, value)[..width];
        let memory = output(self.outputs, place);
        match indexes {
            Indexes::Strided { first, stride } => {
                let first = self.scratch.scalars[first as usize];
                match stretch(place, first, stride, width, memory.len()) {
                    Some(start) if add => memory[start..].iter_mut().zip(values).for_each(|(sum, value)| *sum += value),
                    Some(start) => memory[start..start + width].copy_from_slice(values),
                    None if add && stride == 0 => put(memory, place, first, lanes::sum(values, None), add),
                    None => (0..)
                        .zip(values)
                        .for_each(|(k, &value)| put(memory, place, first + (k * stride) as f64, value, add)),
                }
            }
            Indexes::Block(indexes) => {
                let indexes = block(&self.scratch, &self.views, indexes);
                indexes.iter().zip(values).for_each(|(&index, &value)| put(memory, place, index, value, add));
            }
        }
    }

    #[inline(always)]
    fn scalar(&mut self, register: u32) -> &mut f64 {
        &mut self.scratch.scalars[register as usize]
    }

    #[inline(always)]
    fn block(&self, register: u32) -> &[f64] {
        block(&self.scratch, &self.views, register)
    }

    #[inline(always)]
    fn operand(&self, register: Register, width: usize) -> Operand<'_> {
        operand(&self.scratch, &self.views, register, width)
    }

    #[inline(always)]
    fn take(&mut self, register: u32) -> Box<Block> {
        self.views[register as usize] = None;
        self.scratch.blocks[register as usize].take().expect("a block is put back after each write")
    }

    #[inline(always)]
    fn write(&mut self, register: u32, fill: impl FnOnce(&Self, &mut [f64]), width: usize) {
        let mut block = self.take(register);
        fill(self, &mut block.0[..lanes::padded(width)]);
        self.scratch.blocks[register as usize] = Some(block);
    }

    #[inline(always)]
    fn memory(&self, place: Place) -> &'a [f64] {
        match place.memory {
            Memory::Given(slice) => self.inputs[slice],
            Memory::Table(table) => &self.tape.tables[table],
        }
    }
}

#[inline(always)]
fn block<'s>(scratch: &'s Scratch, views: &[Option<&'s [f64]>], register: u32) -> &'s [f64] {
    let own = || &scratch.blocks[register as usize].as_ref().expect("no step reads the block that it writes").0[..];
    views[register as usize].unwrap_or_else(own)
}

#[inline(always)]
fn operand<'s>(scratch: &'s Scratch, views: &[Option<&'s [f64]>], register: Register, width: usize) -> Operand<'s> {
    match register {
        Register::Scalar(scalar) => Operand::Same(scratch.scalars[scalar as usize]),
        Register::Block(register) => Operand::Each(&block(scratch, views, register)[..lanes::padded(width)]),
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

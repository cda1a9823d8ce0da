//! A long loop on every core. The cuts depend on the work alone and the pieces are combined in order, so the bits are
//! the same on any number of threads.

use rayon::prelude::*;

use super::{Machine, Trips};
use crate::eval::tape::{Loop, Register};

const MOST_PIECES: f64 = 32.0;
/// The least operations in a piece, and the least for each number that it needs its own copy of.
const PIECE_COST: f64 = 400_000.0;
const COPY_COST: f64 = 40.0;

/// What one piece of a loop came to.
struct Piece {
    totals: Vec<f64>,
    outputs: Vec<Vec<f64>>,
    streams: Vec<Vec<f64>>,
}

impl Machine<'_, '_> {
    /// How many trips each thread should take at a time, if a loop is worth cutting up.
    pub(super) fn piece_size(&self, body: &Loop, count: usize) -> Option<usize> {
        let work = count as f64 * body.cost;
        if !self.may_split || work < 2.0 * PIECE_COST || body.adds_to.is_none() {
            return None;
        }
        let copied: usize = self.copied_lengths(body).sum();
        let pieces = (work / PIECE_COST.max(COPY_COST * copied as f64)).min(MOST_PIECES) as usize;
        let size = count.div_ceil(pieces.max(1)).next_multiple_of(body.stride());
        (size < count).then_some(size)
    }

    pub(super) fn go_round_in_pieces(&mut self, body: &Loop, Trips { first, count, .. }: Trips, size: usize) {
        let (tape, inputs, stream_count) = (self.tape, self.inputs, self.streams.len());
        let is_abandonable = self.is_abandonable;
        let scalars = &self.registers.scalars[..tape.scalars];
        let lengths: Vec<usize> = self.copied_lengths(body).collect();
        let piece = |number: usize| {
            let mut outputs: Vec<Vec<f64>> = lengths.iter().map(|&length| vec![0.0; length]).collect();
            let mut slices: Vec<&mut [f64]> = outputs.iter_mut().map(Vec::as_mut_slice).collect();
            let mut streams = vec![Vec::new(); stream_count];
            let mut machine = Machine::new(tape, scalars, inputs, &mut slices, &mut streams);
            machine.is_abandonable = is_abandonable;
            let done = number * size;
            let trips = Trips { first: first + done as f64, count: size.min(count - done), width: 1 };
            let totals = machine.totals_of(body, trips);
            Piece { totals, outputs, streams }
        };
        let pieces: Vec<Piece> = (0..count.div_ceil(size)).into_par_iter().map(piece).collect();
        pieces.into_iter().for_each(|piece| self.absorb(body, piece));
    }

    /// The length of each output that the loop adds to, and 0 for the others.
    fn copied_lengths(&self, body: &Loop) -> impl Iterator<Item = usize> {
        let is_added_to = |slice: usize| body.adds_to.as_ref().is_some_and(|slices| slices.contains(&slice));
        self.outputs.iter().enumerate().map(move |(slice, output)| if is_added_to(slice) { output.len() } else { 0 })
    }

    fn absorb(&mut self, body: &Loop, piece: Piece) {
        for (&(reduction, total), part) in body.totals.iter().zip(piece.totals) {
            if let Register::Scalar(total) = total {
                self.registers.set(total, reduction.apply(self.registers.get(total), part));
            }
        }
        for (output, parts) in self.outputs.iter_mut().zip(piece.outputs) {
            output.iter_mut().zip(parts).for_each(|(output, part)| *output += part);
        }
        self.streams.iter_mut().zip(piece.streams).for_each(|(stream, part)| stream.extend(part));
    }
}

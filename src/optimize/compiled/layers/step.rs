//! One step on a block of rows, forward and back. Each quantity is a line of the block's memory, and a step reads only
//! the lines before its own.

use std::ops::Range;

use itertools::izip;

use super::stage::{BLOCK, Operand, Partial, Stage};
use crate::eval::prefetch;
use crate::linalg::product::{Accum, multiply, strided, strided_mut};
use crate::optimize::compiled::gather::Gather;
use crate::optimize::vector::{dot_in_parts, norm, on_widest_vectors};

pub struct Step {
    pub outputs: Range<usize>,
    pub kind: Kind,
}

pub enum Kind {
    Data(Gather),
    /// Each output is a weighted sum of the inputs. `weights` is where the matrix begins, by rows.
    Product {
        inputs: Range<usize>,
        weights: usize,
        is_of_data: bool,
    },
    Stage(Box<Stage>),
}

/// The rows of a block, by their positions from 0 in `order`, or in the data if that is empty.
#[derive(Clone)]
pub struct Block<'a> {
    pub positions: Range<usize>,
    pub order: &'a [f64],
}

/// The lines of a block and the weights, or the tangents of both.
#[derive(Clone, Copy)]
pub struct State<'a> {
    pub lines: &'a [f64],
    pub weights: &'a [f64],
}

impl Step {
    /// The lines before its own, and the rest.
    pub fn split<'a>(&self, lines: &'a mut [f64]) -> (&'a mut [f64], &'a mut [f64]) {
        lines.split_at_mut(self.outputs.start * BLOCK)
    }

    pub fn forward(&self, lines: &mut [f64], weights: &[f64], Block { positions, order }: &Block) {
        let ((lines, own), count) = (self.split(lines), positions.len());
        match &self.kind {
            Kind::Data(gather) if !order.is_empty() => gather.rows(order, positions.clone(), own, BLOCK),
            Kind::Data(Gather { columns, .. }) => {
                for (k, (column, line)) in columns.iter().zip(own.chunks_mut(BLOCK)).enumerate() {
                    if let Some(later) = columns.get(k + 2) {
                        prefetch(&later[positions.clone()]);
                    }
                    line[..count].copy_from_slice(&column[positions.clone()]);
                }
            }
            Kind::Product { .. } => self.product(State { lines, weights }, count, Accum::Replace, own),
            Kind::Stage(stage) => stage.run(lines, weights, count, own),
        }
    }

    pub fn forward_tangents(&self, state: State, tangents: &mut [f64], direction: &[f64], count: usize) {
        let (tangents, own) = self.split(tangents);
        match &self.kind {
            Kind::Data(_) => {}
            Kind::Product { is_of_data, .. } => {
                self.product(State { weights: direction, ..state }, count, Accum::Replace, own);
                if !is_of_data {
                    self.product(State { lines: tangents, ..state }, count, Accum::Add, own);
                }
            }
            Kind::Stage(stage) => stage.run_tangents([state.lines, tangents], [state.weights, direction], count, own),
        }
    }

    fn product(&self, state: State, count: usize, accumulation: Accum, own: &mut [f64]) {
        let Kind::Product { inputs, weights, .. } = &self.kind else { return };
        let (p, k) = (inputs.len(), self.outputs.len());
        let (u, w) = (
            strided(&state.lines[inputs.start * BLOCK..], count, p, BLOCK),
            strided(&state.weights[*weights..], p, k, p),
        );
        multiply(strided_mut(own, count, k, BLOCK), accumulation, u, w);
    }

    /// A first-order bound on what rounding in this step changes the term by, summed over the rows.
    pub fn rounding(&self, state: State, adjoints: &[f64], count: usize, bounds: &mut [f64]) -> f64 {
        match &self.kind {
            Kind::Data(_) => return 0.0,
            Kind::Stage(stage) => stage.run_roundings(state.lines, state.weights, count, bounds),
            // The terms of a weighted sum are together at most the lengths of its two vectors.
            Kind::Product { inputs, weights, .. } => {
                let mut squares = [0.0; BLOCK];
                for line in inputs.clone() {
                    izip!(&mut squares, &state.lines[line * BLOCK..][..count]).for_each(|(sum, u)| *sum += u * u);
                }
                let rows = state.weights[*weights..].chunks(inputs.len()).take(self.outputs.len());
                for (length, line) in rows.map(norm).zip(bounds.chunks_mut(BLOCK)) {
                    izip!(&mut line[..count], squares)
                        .for_each(|(bound, sum)| *bound = 2.0 * f64::EPSILON * length * sum.sqrt());
                }
            }
        }
        let effect = |(line, bounds): (usize, &[f64])| {
            izip!(&adjoints[line * BLOCK..][..count], bounds).map(|(a, b)| (a * b).abs()).sum::<f64>()
        };
        self.outputs.clone().zip(bounds.chunks(BLOCK)).map(effect).sum()
    }

    pub fn clear(&self, adjoints: &mut [f64], count: usize) {
        if !matches!(self.kind, Kind::Data(_)) {
            self.outputs.clone().for_each(|line| adjoints[line * BLOCK..][..count].fill(0.0));
        }
    }

    /// From the adjoints of its `own` lines, adds to those of the `earlier` ones and to the gradient, if one is wanted.
    /// That is linear in `own` and in `state`.
    pub fn backward(
        &self,
        own: &[f64],
        state: State,
        count: usize,
        earlier: &mut [f64],
        mut gradient: Option<&mut [f64]>,
    ) {
        match &self.kind {
            Kind::Data(_) => {}
            Kind::Product { inputs, weights, is_of_data } => {
                let (p, k, first) = (inputs.len(), self.outputs.len(), inputs.start * BLOCK);
                let (delta, u) = (strided(own, count, k, BLOCK), strided(&state.lines[first..], count, p, BLOCK));
                if let Some(gradient) = gradient {
                    multiply(strided_mut(&mut gradient[*weights..], k, p, k), Accum::Add, delta.transpose(), u);
                }
                if !is_of_data {
                    let w = strided(&state.weights[*weights..], p, k, p);
                    multiply(strided_mut(&mut earlier[first..], count, p, BLOCK), Accum::Add, delta, w.transpose());
                }
            }
            Kind::Stage(stage) => on_widest_vectors(
                #[inline(always)]
                || {
                    for &Partial { output, by, line } in &stage.partials {
                        let delta = &own[output * BLOCK..][..count];
                        let partial = &state.lines[(self.outputs.start + line) * BLOCK..][..count];
                        match (by, &mut gradient) {
                            (Operand::Line(line), _) => {
                                add_products(&mut earlier[line * BLOCK..][..count], delta, partial)
                            }
                            (Operand::Weight(position), Some(gradient)) => {
                                gradient[position] += dot_in_parts::<8>(delta, partial);
                            }
                            _ => {}
                        }
                    }
                },
            ),
        }
    }
}

#[inline(always)]
fn add_products(sums: &mut [f64], a: &[f64], b: &[f64]) {
    for k in 0..sums.len().min(a.len()).min(b.len()) {
        sums[k] += a[k] * b[k];
    }
}

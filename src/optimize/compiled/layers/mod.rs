//! A sum over rows whose term has matrix products in it, as a network's loss has. Those run on blocks of rows as real
//! matrix products, with backpropagation for the gradient and Pearlmutter's (1994) method for the Hessian's products.

mod find;
mod stage;
mod step;

use std::cell::Cell;
use std::ops::Range;

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::gather::Gather;
use super::tapes::Inputs;
use super::weighted;
use crate::diagnostic::interrupt;
use crate::eval::Tape;
use crate::expr::{Domain, Expr, FoldKind, Rows, Signature, Symbol};
use crate::optimize::vector::add;
use find::{Found, Source};
use stage::{BLOCK, Operand, Stage};
use step::{Block, Kind, State, Step};

/// A pass is cut into at most so many pieces, each of at least so many operations, which are added in order.
const MOST_PIECES: usize = 16;
const LEAST_PIECE: u64 = 1_000_000;
/// Even a batch of so many operations repays a second thread.
const LEAST_HALVED: u64 = 200_000;

/// In numbers. A vector that straddles two lines is slow to load.
const CACHE_LINE: usize = 8;

thread_local! {
    static MEMORY: Cell<Vec<f64>> = const { Cell::new(Vec::new()) };
}

pub struct Layers {
    pub rows: Rows,
    /// What the mean of the term is multiplied by.
    scale: f64,
    /// The last has the term as its one output.
    steps: Vec<Step>,
    lines: usize,
    /// The coordinate of each weight. One may be used more than once.
    coordinates: Vec<usize>,
    /// The same, as runs of neighbours.
    runs: Vec<Range<usize>>,
    /// That of each derivative. Those of a matrix are held by columns, so that a product repacks the smaller factor.
    derivative_coordinates: Vec<usize>,
    /// Rough operations in the gradient of one row.
    pub cost: u64,
}

#[derive(Clone, Copy)]
pub enum Wanted<'a> {
    Value,
    Gradient,
    /// A bound on the value's rounding error, in place of the value.
    Rounding,
    HessianTimes(&'a [f64]),
}

impl Layers {
    /// Those of one term of the formula, and the other terms.
    pub fn split(formula: &Expr, signature: &Signature) -> Option<(Self, Expr)> {
        signature.parameters.iter().any(|parameter| parameter.count() >= find::FEWEST_WEIGHTS / 2).then_some(())?;
        formula.terms().iter().find_map(|term| {
            let (weight, sum) = weighted(term, signature)?;
            let fold = sum.as_fold().filter(|fold| fold.kind != FoldKind::Product)?;
            let Domain::Rows(rows) = fold.domain.clone() else { return None };
            let scale =
                weight.approximation()?.value * if fold.kind == FoldKind::Sum { rows.count as f64 } else { 1.0 };
            let (steps, lines, coordinates, runs, derivative_coordinates, cost) = Default::default();
            let empty = Self { rows, scale, steps, lines, coordinates, runs, derivative_coordinates, cost };
            let others = Expr::sum(formula.terms().iter().filter(|&other| other != term).cloned());
            Some((empty.with(&find::layers(fold, signature)?)?, others))
        })
    }

    fn with(mut self, Found { term, layers, sources }: &Found) -> Option<Self> {
        let (mut firsts, mut operands) = (Vec::new(), FxHashMap::default());
        for layer in layers {
            let column = |input: &Expr| match &sources[&input.as_symbol()?] {
                Source::Column(column) => column.floats(),
                _ => None,
            };
            let data = layer.inputs.iter().map(column).collect::<Option<Vec<_>>>();
            let is_of_data = data.is_some();
            let inputs = match data {
                Some(columns) => self.push(columns.len(), Kind::Data(Gather::new(columns))),
                None => self.push_stage(&layer.inputs, sources, &firsts, &mut operands)?,
            };
            let weights = self.coordinates.len();
            self.coordinates.extend(layer.weights.iter().flatten());
            self.derivative_coordinates
                .extend((0..inputs.len()).flat_map(|j| layer.weights.iter().map(move |row| row[j])));
            self.cost += (inputs.len() * layer.weights.len()) as u64;
            firsts.push(self.push(layer.weights.len(), Kind::Product { inputs, weights, is_of_data }).start);
        }
        self.push_stage(std::slice::from_ref(term), sources, &firsts, &mut operands)?;
        self.runs = self.coordinates.chunk_by(|a, b| a + 1 == *b).map(|run| run[0]..run[0] + run.len()).collect();
        Some(self)
    }

    fn push(&mut self, outputs: usize, kind: Kind) -> Range<usize> {
        let outputs = self.lines..self.lines + outputs;
        self.lines += if let Kind::Stage(stage) = &kind { stage.lines } else { outputs.len() };
        self.steps.push(Step { outputs: outputs.clone(), kind });
        outputs
    }

    /// `firsts` has the line of each layer's first output.
    fn push_stage(
        &mut self,
        outputs: &[Expr],
        sources: &FxHashMap<Symbol, Source>,
        firsts: &[usize],
        operands: &mut FxHashMap<Symbol, Operand>,
    ) -> Option<Range<usize>> {
        let mut place = |symbol: Symbol| match &sources[&symbol] {
            Source::Column(column) => {
                Operand::Data(self.push(1, Kind::Data(Gather::new(Vec::from_iter(column.floats())))).start)
            }
            Source::Output(layer, output) => Operand::Line(firsts[*layer] + output),
            Source::Coordinate(coordinate) => {
                self.coordinates.push(*coordinate);
                self.derivative_coordinates.push(*coordinate);
                Operand::Weight(self.coordinates.len() - 1)
            }
        };
        let stage = Stage::new(outputs, |symbol| *operands.entry(symbol).or_insert_with(|| place(symbol)))?;
        self.cost += stage.cost();
        Some(self.push(outputs.len(), Kind::Stage(Box::new(stage))))
    }

    /// Gives the value on the batch in the settings, or else on all rows, and adds what else is wanted to `vector`.
    pub fn run(&self, Inputs { x, settings, order, .. }: Inputs, wanted: Wanted, vector: &mut [f64]) -> f64 {
        let all = if let &[first, last] = settings { first as usize - 1..last as usize } else { 0..self.rows.count };
        let gathered = |point: &[f64]| {
            let mut weights = Vec::with_capacity(self.coordinates.len());
            self.runs.iter().for_each(|run| weights.extend_from_slice(&point[run.clone()]));
            weights
        };
        let (weights, direction) =
            (gathered(x), if let Wanted::HessianTimes(v) = wanted { gathered(v) } else { Vec::new() });
        let wanted = if direction.is_empty() { wanted } else { Wanted::HessianTimes(&direction) };

        let work = self.cost * all.len() as u64;
        let pieces = ((work / LEAST_PIECE).max((work / (LEAST_HALVED / 2)).min(2)) as usize)
            .min(all.len() / 32)
            .clamp(1, MOST_PIECES);
        let piece = |k: usize| self.run_piece(&weights, Block { positions: part(&all, k, pieces), order }, wanted);
        let sums = if pieces == 1 { vec![piece(0)] } else { (0..pieces).into_par_iter().map(piece).collect() };
        let together = |(f, mut sum): (f64, Vec<f64>), (more, part): (f64, Vec<f64>)| {
            add(&mut sum, 1.0, &part);
            (f + more, sum)
        };
        let ((total, derivatives), share) =
            (sums.into_iter().reduce(together).unwrap_or_default(), self.scale / all.len() as f64);
        self.derivative_coordinates
            .iter()
            .zip(derivatives)
            .for_each(|(&k, derivative)| vector[k] += share * derivative);
        if let Wanted::Rounding = wanted { share.abs() * total } else { share * total }
    }

    fn run_piece(&self, weights: &[f64], Block { positions, order }: Block, wanted: Wanted) -> (f64, Vec<f64>) {
        let (mut memory, size) = (MEMORY.take(), self.lines * BLOCK);
        let copies = if let Wanted::Value | Wanted::Gradient = wanted { 2 } else { 4 };
        memory.resize(memory.len().max(copies * size + weights.len() + CACHE_LINE), 0.0);
        let aligned = memory.as_ptr().align_offset(CACHE_LINE * size_of::<f64>());
        let (lines, derivatives) = memory[aligned..].split_at_mut(copies * size);
        let derivatives =
            &mut derivatives[..if let Wanted::Value | Wanted::Rounding = wanted { 0 } else { weights.len() }];
        derivatives.fill(0.0);
        let (mut total, blocks, (lines, rest)) = (0.0, positions.len().div_ceil(BLOCK), lines.split_at_mut(size));
        for k in 0..blocks {
            let block = Block { positions: part(&positions, k, blocks), order };
            let (count, term) = (block.positions.len(), self.steps[self.steps.len() - 1].outputs.start * BLOCK);
            self.steps.iter().for_each(|step| step.forward(lines, weights, &block));
            let mut sum = lines[term..][..count].iter().sum::<f64>();
            if !matches!(wanted, Wanted::Value) {
                let (adjoints, rest) = rest.split_at_mut(size);
                self.steps.iter().for_each(|step| step.clear(adjoints, count));
                adjoints[term..][..count].fill(1.0);
                self.backward(State { lines, weights }, adjoints, (wanted, rest), count, derivatives);
                if let Wanted::Rounding = wanted {
                    let of_step = |step: &Step| step.rounding(State { lines, weights }, adjoints, count, rest);
                    sum = 2.0 * f64::EPSILON * sum.abs() + self.steps.iter().map(of_step).sum::<f64>();
                }
            }
            total += sum;
            if self.cost * (positions.len() * MOST_PIECES) as u64 > Tape::INTERRUPTIBLE_COST && interrupt::abandon() {
                break;
            }
        }
        let derivatives = derivatives.to_vec();
        MEMORY.set(memory);
        (total, derivatives)
    }

    fn backward(
        &self,
        state: State,
        adjoints: &mut [f64],
        (wanted, spare): (Wanted, &mut [f64]),
        count: usize,
        sum: &mut [f64],
    ) {
        let Wanted::HessianTimes(direction) = wanted else {
            for step in self.steps.iter().rev() {
                let (earlier, own) = step.split(adjoints);
                step.backward(own, state, count, earlier, (!sum.is_empty()).then_some(sum));
            }
            return;
        };
        let (tangents, adjoint_tangents) = spare.split_at_mut(adjoints.len());
        for step in &self.steps {
            step.forward_tangents(state, tangents, direction, count);
            step.clear(adjoint_tangents, count);
        }
        let along = State { lines: tangents, weights: direction };
        for step in self.steps.iter().rev() {
            let ((earlier, own), (earlier_tangents, own_tangents)) =
                (step.split(adjoints), step.split(adjoint_tangents));
            step.backward(own, state, count, earlier, None);
            step.backward(own_tangents, state, count, earlier_tangents, Some(sum));
            if !matches!(step.kind, Kind::Product { is_of_data: true, .. }) {
                step.backward(own, along, count, earlier_tangents, Some(sum));
            }
        }
    }
}

/// Part `k` of a range that is cut evenly, but between whole cache lines.
fn part(all: &Range<usize>, k: usize, parts: usize) -> Range<usize> {
    let cut = |k: usize| all.start + (all.len() * k).div_ceil(parts).next_multiple_of(CACHE_LINE).min(all.len());
    cut(k)..cut(k + 1)
}

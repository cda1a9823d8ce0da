//! Many runs of one rule at once: a run to a lane, and a block of lanes to a thread.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use rayon::prelude::*;

use super::layout::Layout;
use super::{Pass, Plan, RuleChoice, Slot, fused};
use crate::diagnostic::{Result, interrupt, progress};
use crate::eval::{Circuit, Effect, Place, Scope, Tape, Wire};
use crate::expr::{Shape, Symbol, Value};
use crate::optimize::optimizer::Outcomes;
use crate::optimize::{Compiled, Objective};

/// A large block shares the work that depends only on the step among more runs, and small ones keep all cores busy.
const RUNS_IN_A_BLOCK: (usize, usize) = (256, 1024);
const BLOCKS_WANTED: usize = 32;
/// Steps in one run of the tape, so that the state is stored less often.
const STEPS_AT_ONCE: u64 = 8;

/// A block's state: a row of lanes for each number that differs from run to run, and one number for any other.
struct Lanes<'a> {
    layout: &'a Layout,
    compiled: &'a Compiled,
    /// For each number of the state, whether all runs share it.
    shared: Vec<bool>,
    /// The runs in a block.
    size: usize,
}

impl RuleChoice {
    pub fn sweep(
        &self,
        compiled: &Arc<Compiled>,
        starts: &[f64],
        varied: &[(&str, Vec<f64>)],
        steps: u64,
    ) -> Result<Option<Outcomes>> {
        let n = compiled.dimension();
        let names: Vec<Symbol> =
            varied.iter().map(|(name, _)| self.resolve(name).map(Symbol::new)).collect::<Result<_>>()?;
        if self.batching.size.is_some() || names.iter().any(|name| Self::COMMON.contains(&name.name())) {
            return Ok(None);
        }
        let plan = self.source.plan(n)?;
        let layout = Layout::new(&plan, self, &names)?;
        if !fused::suits(&layout, fused::LARGEST_SOLVED) {
            return Ok(None);
        }
        let is_shared = |(number, (slot, next)): (usize, (&Slot, &Value))| {
            let only_time = next.free_symbols().iter().all(|&symbol| symbol == slot.name || symbol == Plan::time());
            let first_is_fixed = layout.start.results[number].free_symbols().is_empty();
            vec![slot.shape == Shape::Scalar && only_time && first_is_fixed; slot.shape.count()]
        };
        let shared =
            layout.slots.iter().zip(&layout.step.results).enumerate().flat_map(is_shared).chain([false]).collect();
        let (fewest, most) = RUNS_IN_A_BLOCK;
        let size = (starts.len() / n / BLOCKS_WANTED).next_multiple_of(fewest).clamp(fewest, most);
        let lanes = Lanes { layout: &layout, compiled, shared, size };
        let (start, one) = (lanes.tape(&layout.start, 1)?, lanes.tape(&layout.step, 1)?);
        let several = lanes.tape(&layout.step, STEPS_AT_ONCE)?;

        let (count, flag, done) = (starts.len() / n, layout.length(), AtomicU64::new(0));
        let block = |(number, points): (usize, &mut [f64])| {
            let (first, width) = (number * size, points.len() / n);
            let mut memory = Aligned::new(2 * (flag + 1) * size);
            let (mut state, mut next) = memory.halves();
            for (lane, point) in points.chunks(n).enumerate() {
                let options =
                    varied.iter().enumerate().map(|(k, (_, values))| (flag - varied.len() + k, values[first + lane]));
                point.iter().copied().enumerate().chain(options).for_each(|(row, x)| state[row * size + lane] = x);
            }
            let runs = [(&start, 1), (&several, steps / STEPS_AT_ONCE), (&one, steps % STEPS_AT_ONCE)];
            for tape in runs.into_iter().flat_map(|(tape, times)| (0..times).map(move |_| tape)) {
                interrupt::check()?;
                tape.run(&[state, &[width as f64]], &mut [next], &mut []);
                std::mem::swap(&mut state, &mut next);
            }
            for (lane, point) in points.chunks_mut(n).enumerate() {
                let spoilt = state[flag * size + lane];
                point.iter_mut().enumerate().for_each(|(row, x)| *x = state[row * size + lane] + spoilt);
            }
            progress::report("runs", done.fetch_add(width as u64, Ordering::Relaxed), Some(count as u64));
            Ok(points.chunks(n).map(|point| compiled.value(point)).collect())
        };
        let mut points = starts.to_vec();
        let values: Result<Vec<Vec<f64>>> = points.par_chunks_mut(n * size).enumerate().map(block).collect();
        progress::clear();
        Ok(Some((points, values?.concat())))
    }
}

impl Lanes<'_> {
    fn tape(&self, pass: &Pass, times: u64) -> Result<Tape> {
        let mut circuit = Circuit::default();
        let width = circuit.input(1, 0);
        let scope = circuit.open(Scope::TOP, Circuit::ONE, width, self.size as f64);
        let lane = circuit.counter(scope);
        let home = |row: usize| {
            let place = Place::given(0).part(row * self.size, self.size);
            if self.shared[row] { (Scope::TOP, place, Circuit::ONE) } else { (scope, place, lane) }
        };
        let load = |row: usize| {
            let (_, place, index) = home(row);
            let value = circuit.load(place, index);
            if self.shared[row] { value } else { circuit.variable(value, Circuit::ZERO, scope) }
        };
        let mut state: Vec<Wire> = (0..self.shared.len()).map(load).collect();
        for _ in 0..times {
            state = fused::advance(&mut circuit, self.layout, pass, self.compiled, &state, scope)?;
        }
        let store = |(row, &value): (usize, &Wire)| {
            let (scope, place, index) = home(row);
            Effect::Store { scope, place, index, value }
        };
        Ok(circuit.tape(&state.iter().enumerate().map(store).collect::<Vec<_>>()))
    }
}

/// Zeros that start on a cache line, so that no vector load straddles two.
struct Aligned(Vec<f64>);

impl Aligned {
    const LINE: usize = 64;

    fn new(length: usize) -> Self {
        Self(vec![0.0; length + Self::LINE / size_of::<f64>()])
    }

    fn halves(&mut self) -> (&mut [f64], &mut [f64]) {
        let length = self.0.len() - Self::LINE / size_of::<f64>();
        let skipped = self.0.as_ptr().align_offset(Self::LINE).min(self.0.len() - length);
        self.0[skipped..][..length].split_at_mut(length / 2)
    }
}

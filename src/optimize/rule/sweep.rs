//! Many runs of one rule at once: a run to a lane, and a block of lanes to a thread.

use std::sync::atomic::{AtomicU64, Ordering};

use rayon::prelude::*;

use super::layout::Layout;
use super::{Pass, RuleChoice, fused};
use crate::diagnostic::{Result, interrupt, progress};
use crate::eval::{Circuit, Effect, Place, Scope, Tape, Wire};
use crate::expr::Symbol;
use crate::optimize::{Compiled, Objective};

/// A large block shares the work that depends only on the step among more runs, and small ones keep all cores busy.
/// Generated code is fast enough to need the state in the first-level cache.
const SMALLEST_BLOCK: usize = 256;
const LARGEST_BLOCK: usize = 1024;
const BLOCKS_WANTED: usize = 32;
/// Steps in one run of an interpreted tape, so that the state is stored less often. Generated code does best with one,
/// whose roots and divisions then overlap with the next lanes' other work.
const STEPS_AT_ONCE: u64 = 8;

/// The slices that the tapes read: the state, and how many runs the block has.
const STATE: usize = 0;
const WIDTH: usize = 1;

/// Many runs of equal length.
pub struct Sweep<'a> {
    /// The first point of each run, one after another.
    pub starts: &'a [f64],
    /// The options that differ from run to run, with a value for each run.
    pub varied: &'a [(&'a str, Vec<f64>)],
    pub steps: u64,
}

/// Where the runs of a sweep ended.
pub struct Outcomes {
    /// One after another.
    pub points: Vec<f64>,
    pub values: Vec<f64>,
}

impl RuleChoice {
    /// `None` where lanes cannot do it, and the runs must be stepped one by one.
    pub fn sweep(&self, compiled: &Compiled, sweep: &Sweep) -> Result<Option<Outcomes>> {
        let varied = sweep.varied.iter().map(|(name, _)| self.resolve(name).map(Symbol::new));
        let varied = varied.collect::<Result<Vec<_>>>()?;
        if self.batching.size.is_some() || varied.iter().any(|name| Self::COMMON.contains(&name.name())) {
            return Ok(None);
        }
        let n = compiled.dimension();
        let layout = Layout::new(&self.source.plan(n)?, self, &varied)?;
        if !fused::suits(&layout, fused::LARGEST_SOLVED) {
            return Ok(None);
        }
        let runs = sweep.starts.len() / n;
        let largest = if Tape::are_generated() { SMALLEST_BLOCK } else { LARGEST_BLOCK };
        let size = (runs / BLOCKS_WANTED).next_multiple_of(SMALLEST_BLOCK).clamp(SMALLEST_BLOCK, largest);
        Block { layout: &layout, compiled, sweep, size }.run_all().map(Some)
    }
}

/// How a block of runs is stepped. Its state has a row for each number in a run's state, and a column for each run.
struct Block<'a> {
    layout: &'a Layout,
    compiled: &'a Compiled,
    sweep: &'a Sweep<'a>,
    size: usize,
}

impl Block<'_> {
    fn run_all(&self) -> Result<Outcomes> {
        let (Layout { start, step, .. }, Sweep { starts, steps, .. }) = (self.layout, self.sweep);
        let at_once = if Tape::are_generated() { 1 } else { STEPS_AT_ONCE };
        let program = [
            (self.tape(start, 1)?, 1),
            (self.tape(step, at_once)?, steps / at_once),
            (self.tape(step, 1)?, steps % at_once),
        ];
        let (n, done) = (self.compiled.dimension(), AtomicU64::new(0));
        let run_block = |(number, points): (usize, &mut [f64])| {
            self.run(&program, number * self.size, points)?;
            let before = done.fetch_add((points.len() / n) as u64, Ordering::Relaxed);
            progress::report("runs", before, Some((starts.len() / n) as u64));
            points.chunks(n).map(|point| interrupt::check().map(|()| self.compiled.value(point))).collect()
        };
        let mut points = starts.to_vec();
        let values: Result<Vec<Vec<f64>>> = points.par_chunks_mut(n * self.size).enumerate().map(run_block).collect();
        progress::clear();
        Ok(Outcomes { points, values: values?.concat() })
    }

    /// Moves the `points` of the runs from number `first` on, by running each tape so many times.
    fn run(&self, program: &[(Tape, u64)], first: usize, points: &mut [f64]) -> Result<()> {
        let (n, flag, varied) = (self.compiled.dimension(), self.layout.length(), self.sweep.varied);
        let cell = |row: usize, lane: usize| row * self.size + lane;
        let mut memory = Aligned::new(2 * (flag + 1) * self.size);
        let (mut state, mut next) = memory.halves();
        for (lane, point) in points.chunks(n).enumerate() {
            let options = (flag - varied.len()..).zip(varied.iter().map(|(_, values)| &values[first + lane]));
            point.iter().enumerate().chain(options).for_each(|(row, &number)| state[cell(row, lane)] = number);
        }
        let width = [(points.len() / n) as f64];
        for (tape, times) in program {
            for _ in 0..*times {
                tape.run_in_doubles(&[state, &width], &mut [next], &mut []);
                interrupt::check()?;
                std::mem::swap(&mut state, &mut next);
            }
        }
        for (lane, point) in points.chunks_mut(n).enumerate() {
            let zero_or_nan = state[cell(flag, lane)];
            point.iter_mut().enumerate().for_each(|(row, x)| *x = state[cell(row, lane)] + zero_or_nan);
        }
        Ok(())
    }

    /// The tape that makes a pass so many times. A row that is the same in all runs uses only its first column.
    fn tape(&self, pass: &Pass, times: u64) -> Result<Tape> {
        let is_shared: Vec<bool> = self.layout.same_in_all_runs().chain([false]).collect();
        let mut circuit = Circuit::default();
        let width = circuit.input(WIDTH, 0);
        let scope = circuit.open(Scope::TOP, Circuit::ONE, width, self.size as f64);
        let lane = circuit.counter(scope);
        let home = |row: usize| {
            let place = Place::given(STATE).part(row * self.size, self.size);
            if is_shared[row] { (Scope::TOP, place, Circuit::ONE) } else { (scope, place, lane) }
        };
        let load = |row: usize| {
            let (_, place, index) = home(row);
            let value = circuit.load(place, index);
            if is_shared[row] { value } else { circuit.variable(value, Circuit::ZERO, scope) }
        };
        let mut state: Vec<Wire> = (0..is_shared.len()).map(load).collect();
        for _ in 0..times {
            state = fused::advance(&mut circuit, self.layout, pass, self.compiled, &state, scope)?;
        }
        let store = |(row, &value): (usize, &Wire)| {
            let (scope, place, index) = home(row);
            Effect::store(scope, place, index, value)
        };
        Ok(circuit.tape(&state.iter().enumerate().map(store).collect::<Vec<_>>()).abandonable())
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

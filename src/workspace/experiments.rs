//! The last comparison or sweep, which `table` and `plot` show until a run takes its place.

use std::sync::Arc;

use crate::diagnostic::Result;
use crate::optimize::{Problem, Run};

#[derive(Clone, Default)]
pub struct Experiments {
    pub comparison: Option<Arc<Comparison>>,
    pub sweep: Option<Arc<Sweep>>,
    /// What is more recent than the current run.
    pub latest: Option<Latest>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Latest {
    Comparison,
    Sweep,
}

impl Experiments {
    /// Notes that the current run has just been made or moved.
    pub fn supersede(&mut self) {
        self.latest = None;
    }
}

/// Runs on one function, side by side.
pub struct Comparison {
    pub function: String,
    pub entrants: Vec<Entrant>,
    /// The length of gradient that counts as having arrived.
    pub tolerance: f64,
}

pub struct Entrant {
    pub label: String,
    /// One for each seed, from the lowest final value to the highest.
    pub runs: Vec<Run>,
}

impl Entrant {
    /// The run that stands for all the seeds.
    pub fn median(&self) -> &Run {
        &self.runs[self.runs.len() / 2]
    }
}

/// The outcome of one run for each combination of settings. Only final points and values are kept.
pub struct Sweep {
    pub function: String,
    pub optimizer: String,
    pub problem: Problem,
    pub design: Design,
    pub steps: u64,
    /// The final points, one after another.
    pub points: Vec<f64>,
    /// Not finite where a run blew up or left the domain.
    pub values: Vec<f64>,
    /// Takes the run of this index again, with its history and verdict.
    pub rerun: Box<dyn Fn(usize) -> Result<Run> + Send + Sync>,
}

impl Sweep {
    pub fn point(&self, run: usize) -> &[f64] {
        let length = self.problem.dimension();
        &self.points[run * length..][..length]
    }

    /// The first run with the lowest final value.
    pub fn best(&self) -> usize {
        let finished = (0..self.values.len()).filter(|&run| self.values[run].is_finite());
        finished.min_by(|&a, &b| self.values[a].total_cmp(&self.values[b])).unwrap_or(0)
    }
}

/// Every combination of some factors' values. The last factor changes fastest.
#[derive(Clone, Default)]
pub struct Design {
    /// Options first, then the coordinates of a grid of starts.
    pub factors: Vec<Factor>,
    /// The start of every run, unless there is a grid.
    pub start: Option<Vec<f64>>,
}

#[derive(Clone)]
pub struct Factor {
    pub name: String,
    pub values: Vec<f64>,
    pub is_option: bool,
}

impl Design {
    pub fn count(&self) -> usize {
        self.factors.iter().fold(1, |count, factor| count.saturating_mul(factor.values.len()))
    }

    /// Each factor with its value in one run.
    pub fn settings(&self, run: usize) -> impl Iterator<Item = (&Factor, f64)> {
        self.factors.iter().scan(self.count(), move |stride, factor| {
            *stride /= factor.values.len();
            Some((factor, factor.values[run / *stride % factor.values.len()]))
        })
    }

    pub fn start(&self, run: usize) -> impl Iterator<Item = f64> {
        let on_grid = self.settings(run).filter(|(factor, _)| !factor.is_option).map(|(_, value)| value);
        self.start.iter().flatten().copied().chain(on_grid)
    }
}

//! The last comparison or sweep, which `table` and `plot` show until a run takes its place.

use std::fmt;
use std::sync::Arc;

use crate::diagnostic::{Error, Result};
use crate::expr::{Expr, Shape, Value};
use crate::optimize::analysis::{Analysis, Minimum};
use crate::optimize::{Optimizer, Problem, Run};
use crate::output::count;

#[derive(Clone, Default)]
pub struct Experiments {
    pub comparison: Option<Arc<Comparison>>,
    pub sweep: Option<Arc<Sweep>>,
    pub analysis: Option<Arc<Analyzed>>,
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

    /// `compare.f`, the final values in order; `sweep.f` and `sweep.lr`, the value and a setting of the best run.
    pub fn member(&self, owner: &str, name: &str) -> Result<Value> {
        let absent = || Error::new(format!("`{owner}.{name}` needs a `{owner}` before it"));
        let unknown = |known: &[&str]| {
            Error::new(format!("`{owner}` has no `{name}`")).hint(format!("it has {}", known.join(", ")))
        };
        if owner.starts_with("analy") {
            let analyzed = self
                .analysis
                .as_ref()
                .ok_or_else(|| Error::new(format!("`{owner}.{name}` needs an `analyze` before it")))?;
            let members = analyzed.members();
            let known: Vec<&str> = members.iter().map(|(known, _)| *known).collect();
            let own = if let Optimizer::Rule(rule) = &analyzed.optimizer { rule.resolve(name).ok() } else { None };
            let found = members.iter().find(|(known, _)| *known == name || Some(*known) == own);
            return found.map(|(_, value)| Expr::float(*value).into()).ok_or_else(|| unknown(&known));
        } else if owner == "compare" {
            let runs = self.comparison.as_ref().ok_or_else(absent)?.entrants.iter().map(Entrant::median);
            let values: Vec<f64> = match name {
                "f" => runs.map(Run::f).collect(),
                "grad_norm" => runs.map(Run::grad_norm).collect(),
                "t" => runs.map(|run| run.t() as f64).collect(),
                _ => return Err(unknown(&["f", "grad_norm", "t"])),
            };
            return Ok(Value::floats(Shape::Vector(values.len()), values));
        }
        let sweep = self.sweep.as_ref().ok_or_else(absent)?;
        let best = sweep.best();
        let settings = sweep.design.settings(best).map(|(factor, value)| (factor.name.as_str(), value));
        let (names, values): (Vec<_>, Vec<_>) = settings.chain([("f", sweep.values[best])]).unzip();
        match names.iter().position(|&known| known == name) {
            Some(_) if !sweep.values[best].is_finite() => {
                Err(Error::new("no run of the sweep ended at a finite value"))
            }
            Some(index) => Ok(Expr::float(values[index]).into()),
            None => Err(unknown(&names)),
        }
    }
}

/// A rule at a minimum.
pub struct Analyzed {
    pub function: String,
    pub optimizer: Optimizer,
    pub minimum: Minimum,
    /// Or else why it has no linearization.
    pub analysis: Result<Analysis, String>,
}

impl Analyzed {
    /// What can follow `analysis.`. An option stands for its best value.
    pub fn members(&self) -> Vec<(&'static str, f64)> {
        let mut members = Vec::from_iter(self.minimum.condition().map(|condition| ("condition", condition)));
        if let Ok(Analysis { iteration, rate, tunable, stable, best }) = &self.analysis {
            members.push(("rate", *rate));
            members.extend(stable.as_ref().map(|(_, limit)| ("stable_rate", limit.value)));
            members.extend(best.as_ref().map(|best| ("best_rate", best.rate.value)));
            let options = tunable.iter().zip(best.iter().flat_map(|best| &best.options));
            members.extend(options.map(|(&option, best)| (iteration.options[option].name(), best.value)));
        }
        members.retain(|(_, value)| value.is_finite());
        members
    }
}

/// How long each run of an experiment is.
#[derive(Clone, Copy)]
pub enum Length {
    Steps(u64),
    Epochs(u64),
}

impl fmt::Display for Length {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&match self {
            Self::Steps(steps) => count(steps, "step"),
            Self::Epochs(epochs) => count(epochs, "epoch"),
        })
    }
}

/// Runs on one function, side by side.
pub struct Comparison {
    pub function: String,
    pub entrants: Vec<Entrant>,
    /// The length of gradient that counts as having arrived.
    pub tolerance: f64,
    pub length: Length,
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
    pub length: Length,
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

    pub fn setting(&self, run: usize, factor: usize) -> f64 {
        self.settings(run).nth(factor).map_or(f64::NAN, |(_, value)| value)
    }

    pub fn start(&self, run: usize) -> impl Iterator<Item = f64> {
        let on_grid = self.settings(run).filter(|(factor, _)| !factor.is_option).map(|(_, value)| value);
        self.start.iter().flatten().copied().chain(on_grid)
    }
}

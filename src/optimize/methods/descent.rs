//! What the methods that follow derivatives downhill share: taking a step, and knowing when to stop.

use std::sync::Arc;

use itertools::izip;

use super::context::{EvaluatedPoint, StepContext, vector};
use super::exact::{Decisions, Direction};
use super::search::Search;
use super::{Choice, Recipe};
use crate::diagnostic::{Result, interrupt};
use crate::optimize::vector::{minus, norm};
use crate::optimize::verdict::Standard;
use crate::optimize::{Advance, Evaluations, Halt, Method, Problem, StepExplanation};

/// The part of a method that chooses the next point.
pub trait Strategy: Clone + Send + Sync + 'static {
    /// How many steps in a row may improve neither the value nor the gradient.
    const PATIENCE: u32;

    fn step(&mut self, context: &mut StepContext, here: &EvaluatedPoint) -> Result<EvaluatedPoint, Halt>;

    /// Rough operations in one step.
    fn cost(&self, problem: &Problem) -> u64 {
        4 * problem.objective.cost() + 20 * problem.dimension() as u64
    }

    /// How many steps it takes to move every coordinate.
    fn period(&self) -> u32 {
        1
    }

    /// How the last step's direction was chosen, if that can be redone in fractions.
    fn direction(&self) -> Option<Direction> {
        None
    }

    fn state(&self) -> Vec<(&'static str, f64)>;

    /// How many numbers the state holds.
    fn size(&self) -> usize {
        0
    }
}

/// A strategy as a [`Method`].
#[derive(Clone)]
pub struct Descent<S> {
    choice: Choice,
    problem: Problem,
    strategy: S,
    here: Arc<EvaluatedPoint>,
    /// The least move of each coordinate that counts, for those that converge to zero.
    floors: Arc<[f64]>,
    spent: Evaluations,
    record: Record,
    /// The steps in a row that have not moved the point.
    still: u32,
    halt: Option<Halt>,
}

/// The least value and gradient length so far, and the steps since either fell.
#[derive(Clone)]
struct Record {
    lowest: f64,
    flattest: f64,
    idle: u32,
}

impl Record {
    fn note(&mut self, f: f64, steepness: f64) {
        let is_better = f < self.lowest || steepness < 0.9 * self.flattest;
        self.idle = if is_better { 0 } else { self.idle + 1 };
        (self.lowest, self.flattest) = (self.lowest.min(f), self.flattest.min(steepness));
    }
}

impl<S: Strategy> Descent<S> {
    pub fn new(choice: &Choice, problem: &Problem, start: &[f64], strategy: S) -> Self {
        let context = StepContext::new(problem);
        let here = context.evaluated(start.to_vec());
        Self {
            choice: choice.clone(),
            problem: problem.clone(),
            strategy,
            floors: start.iter().map(|x| 1e-20 * x.abs()).collect(),
            spent: context.spent.get(),
            record: Record { lowest: here.f, flattest: f64::INFINITY, idle: 0 },
            still: 0,
            here: Arc::new(here),
            halt: None,
        }
    }

    pub fn begin(choice: &Choice, problem: &Problem, start: &[f64], strategy: S) -> Result<Box<dyn Method>> {
        Ok(Box::new(Self::new(choice, problem, start, strategy)))
    }

    /// Takes a step, or records why not. An interrupted step leaves no trace.
    fn try_step(&mut self) -> bool {
        let (mut context, mut strategy) = (StepContext::new(&self.problem), self.strategy.clone());
        let outcome = match context.is_usable(&self.here) {
            true => strategy.step(&mut context, &self.here),
            false => Err(Halt::Stuck("the gradient is not finite".into())),
        };
        if interrupt::requested() {
            return false;
        }
        self.spent = self.spent + context.spent.get();
        let Ok(next) = outcome.map_err(|halt| self.halt = Some(halt)) else { return false };

        self.record.note(next.f, norm(&context.free_gradient(&next)));
        let is_still = izip!(&next.x, &self.here.x, &*self.floors)
            .all(|(new, old, &floor)| (new - old).abs() - f64::EPSILON * old.abs() <= floor);
        self.still = if is_still { self.still + 1 } else { 0 };
        if context.converged
            || self.still >= strategy.period()
            || self.problem.is_certainly_near(&next.x, &next.g, Standard::Tight.tolerance())
        {
            self.halt = Some(Halt::Stuck("its steps have shrunk to rounding error".into()));
        } else if self.record.idle >= S::PATIENCE.saturating_mul(strategy.period()) {
            self.halt = Some(Halt::Stuck("its steps no longer improve f".into()));
        }
        (self.strategy, self.here) = (strategy, Arc::new(next));
        true
    }
}

impl<S: Strategy> Method for Descent<S> {
    fn name(&self) -> String {
        self.choice.recipe.name.into()
    }

    fn label(&self) -> String {
        self.choice.label()
    }

    fn recipe(&self) -> Option<&'static Recipe> {
        Some(self.choice.recipe)
    }

    fn point(&self) -> &[f64] {
        &self.here.x
    }

    fn advance(&mut self, steps: u64) -> Advance {
        let taken = (0..steps).take_while(|_| self.halt.is_none() && self.try_step()).count() as u64;
        Advance { taken, halt: self.halt.clone().filter(|_| taken < steps) }
    }

    fn evaluations(&self) -> Evaluations {
        self.spent
    }

    fn cost(&self) -> u64 {
        1000 + self.strategy.cost(&self.problem)
    }

    fn state(&self) -> Vec<(String, Vec<f64>)> {
        self.strategy.state().into_iter().map(|(name, value)| (name.into(), vec![value])).collect()
    }

    fn footprint(&self) -> usize {
        8 * (2 * self.here.x.len() + self.strategy.size())
    }

    fn value_and_gradient(&self) -> Option<(f64, &[f64])> {
        Some((self.here.f, &self.here.g))
    }

    fn descends(&self) -> bool {
        true
    }

    fn decisions(&self) -> Option<Decisions> {
        let (mut context, mut strategy) = (StepContext::with_explanation(&self.problem), self.strategy.clone());
        let reached = strategy.step(&mut context, &self.here).ok()?.x;
        Some(Decisions {
            direction: strategy.direction()?,
            search: Search::of(&self.choice),
            record: context.search,
            reached,
        })
    }

    fn explanation(&self) -> StepExplanation {
        let mut context = StepContext::with_explanation(&self.problem);
        let formula = self.problem.sense.pick("g = grad(theta)", "g = -grad(theta)");
        context.note("gradient", formula, || format!("g = {}", vector(&self.here.g)));
        if let Ok(next) = self.strategy.clone().step(&mut context, &self.here) {
            let step = minus(&next.x, &self.here.x);
            let downhill = context.free_gradient(&self.here);
            context.arrow("steepest direction", &self.here.x, -norm(&step) / norm(&downhill).max(1e-300), &downhill);
            context.arrow("step", &self.here.x, 1.0, &step);
        }
        context.into_explanation()
    }
}

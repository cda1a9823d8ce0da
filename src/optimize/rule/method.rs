//! A rule in mid-run.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, OnceLock};

use super::layout::Layout;
use super::oracle::Oracle;
use super::staged::{Buffers, Staged};
use super::{Plan, RuleChoice, Slot, Work, fused};
use crate::diagnostic::{Error, Result};
use crate::eval::{self, Native, Tape};
use crate::expr::Expr;
use crate::optimize::fractions;
use crate::optimize::{Advance, Bounds, Compiled, Evaluations, Halt, Method, Objective, Problem, StepExplanation};

/// Native code is compiled once this many steps have been asked for, which is when it repays its cost.
const STEPS_BEFORE_NATIVE: u64 = 10_000;

#[derive(Clone)]
pub struct RuleMethod {
    pub(super) shared: Arc<Shared>,
    pub(super) oracle: Oracle,
    /// In the order of the layout.
    pub(super) state: Vec<f64>,
    pub(super) taken: u64,
    buffers: Buffers,
}

/// What stays the same from step to step.
pub(super) struct Shared {
    pub choice: RuleChoice,
    pub plan: Plan,
    pub layout: Layout,
    pub start: Vec<f64>,
    /// The objective before each arrival of rows, with the steps taken by then. Only `exact` needs them.
    pub earlier: Vec<(u64, Oracle)>,
    bounds: Bounds,
    engine: Engine,
}

enum Engine {
    /// `asked` counts the steps of all the copies of the run.
    Fused {
        tape: Tape,
        native: OnceLock<Option<Native>>,
        asked: AtomicU64,
    },
    Staged(Staged),
}

impl RuleChoice {
    pub fn begin(&self, compiled: &Arc<Compiled>, problem: &Problem, start: &[f64]) -> Result<RuleMethod> {
        self.begin_after(Vec::new(), compiled, problem, start)
    }

    fn begin_after(
        &self,
        earlier: Vec<(u64, Oracle)>,
        compiled: &Arc<Compiled>,
        problem: &Problem,
        start: &[f64],
    ) -> Result<RuleMethod> {
        let (plan, bounds) = (self.source.plan(start.len())?, &problem.bounds);
        let layout = Layout::new(&plan, self, &[])?;
        let oracle = Oracle::new(compiled, problem, &plan, self.batching)?;
        let mut state = start.to_vec();
        state.resize(layout.length(), 0.0);
        let first = Staged::new(&layout, &layout.start)?;
        first.advance(&oracle, start.len(), &mut state, &mut Buffers::default()).map_err(Error::new)?;

        // A single run solves with pivoting, and says when a matrix is singular.
        let is_small = fused::suits(&layout, 0) && compiled.is_straight_line();
        let engine = if is_small && oracle.steps_per_epoch().is_none() && bounds.is_open() {
            state.push(0.0); // The flag of the fused tape.
            Engine::Fused { tape: fused::tape(&layout, compiled)?, native: OnceLock::new(), asked: AtomicU64::new(0) }
        } else {
            Engine::Staged(Staged::new(&layout, &layout.step)?)
        };
        let shared = Shared {
            choice: self.clone(),
            plan,
            layout,
            start: start.to_vec(),
            earlier,
            bounds: bounds.clone(),
            engine,
        };
        Ok(RuleMethod { shared: Arc::new(shared), oracle, state, taken: 0, buffers: Buffers::default() })
    }
}

impl RuleMethod {
    pub fn choice(&self) -> &RuleChoice {
        &self.shared.choice
    }

    /// The same rule in the same state, on a problem with more rows.
    pub fn with_rows(&self, compiled: &Arc<Compiled>, problem: &Problem) -> Result<Self> {
        let Shared { choice, layout, start, earlier, .. } = &*self.shared;
        let earlier = earlier.iter().cloned().chain([(self.taken, self.oracle.clone())]);
        let earlier = earlier.filter(|_| self.taken < fractions::MOST_STEPS).collect();
        let mut next = choice.begin_after(earlier, compiled, problem, start)?;
        if self.taken > 0 {
            next.state[..layout.length()].copy_from_slice(&self.state[..layout.length()]);
            next.oracle.resume(&self.oracle, self.taken);
            next.taken = self.taken;
        }
        Ok(next)
    }

    /// The point and the rule's own state, with their numbers.
    pub(super) fn slots(&self) -> impl Iterator<Item = (Slot, &[f64])> {
        let own = self.shared.layout.offsets().take(self.shared.plan.slots.len());
        own.map(|(slot, offset)| (slot, &self.state[offset..][..slot.shape.count()]))
    }

    fn dimension(&self) -> usize {
        self.oracle.compiled.dimension()
    }
}

impl Method for RuleMethod {
    fn name(&self) -> String {
        self.choice().name.clone()
    }

    fn label(&self) -> String {
        self.choice().label()
    }

    fn point(&self) -> &[f64] {
        &self.state[..self.dimension()]
    }

    fn advance(&mut self, steps: u64) -> Advance {
        let n = self.dimension();
        match &self.shared.engine {
            Engine::Fused { tape, native, asked } => {
                let is_long = asked.fetch_add(steps, Ordering::Relaxed).saturating_add(steps) >= STEPS_BEFORE_NATIVE;
                match is_long.then(|| native.get_or_init(|| Native::compile(tape, self.state.len()))) {
                    Some(Some(native)) => tape.repeat(&mut self.state, steps, &|state, n| native.repeat(state, n)),
                    _ => tape.repeat(&mut self.state, steps, &|state, n| tape.repeat_in_doubles(state, n)),
                }
                if self.state.last().is_some_and(|flag| flag.is_nan()) {
                    self.state[..n].fill(f64::NAN);
                }
                self.taken += steps;
            }
            Engine::Staged(staged) => {
                for taken in 0..steps {
                    self.oracle.seek(self.taken);
                    if let Err(reason) = staged.advance(&self.oracle, n, &mut self.state, &mut self.buffers) {
                        return Advance { taken, halt: Some(Halt::Undefined(reason)) };
                    }
                    self.shared.bounds.project(&mut self.state[..n]);
                    self.taken += 1;
                }
            }
        }
        Advance::all(steps)
    }

    fn evaluations(&self) -> Evaluations {
        let stages = &self.shared.plan.step.stages;
        let count = |is: fn(&Work) -> bool| self.taken * stages.iter().filter(|stage| is(&stage.work)).count() as u64;
        Evaluations {
            f: count(|work| matches!(work, Work::Objective(_))),
            grad: count(|work| matches!(work, Work::Gradient(_))),
            hess: count(|work| matches!(work, Work::Hessian(_))),
        }
    }

    fn cost(&self) -> u64 {
        match &self.shared.engine {
            Engine::Fused { tape, .. } => tape.cost(),
            Engine::Staged(staged) => staged.cost(self.oracle.cost(), self.dimension()),
        }
    }

    fn state(&self) -> Vec<(String, Vec<f64>)> {
        self.slots().skip(1).map(|(slot, numbers)| (slot.name.to_string(), numbers.to_vec())).collect()
    }

    fn footprint(&self) -> usize {
        size_of_val(self.state.as_slice()) + self.oracle.footprint()
    }

    fn steps_per_epoch(&self) -> Option<u64> {
        self.oracle.steps_per_epoch()
    }

    fn epochs(&self) -> Option<f64> {
        self.oracle.epochs(self.taken)
    }

    fn fixed_rate(&self) -> Option<f64> {
        self.choice().fixed_rate()
    }

    fn postponed(&self, steps: u64) -> Option<Box<dyn Method>> {
        let Shared { layout, plan, .. } = &*self.shared;
        let (_, first) = layout.offsets().nth(plan.slots.len()).filter(|_| !layout.clocks.is_empty())?;
        let (mut copy, t) = (self.clone(), Expr::float(self.state[first] + steps as f64));
        for (slot, clock) in copy.state[first..].iter_mut().zip(&layout.clocks) {
            *slot = eval::number(&clock.replace(Plan::time(), &t)).ok()?;
        }
        Some(Box::new(copy))
    }

    fn moved_to(&self, x: &[f64]) -> Option<Box<dyn Method>> {
        let mut copy = self.clone();
        copy.state[..x.len()].copy_from_slice(x);
        Some(Box::new(copy))
    }

    fn explanation(&self) -> StepExplanation {
        self.explain(false).unwrap_or_default()
    }
}

//! Rows that arrive during a run. Each arrival belongs to its step, so a run that goes back meets it again.

use std::any::Any;
use std::sync::Arc;

use super::Run;
use crate::diagnostic::{Result, interrupt};
use crate::fail;
use crate::optimize::methods::{self, Choice, newton_damped};
use crate::optimize::rule::RuleMethod;
use crate::optimize::vector::listed;
use crate::optimize::verdict::Trail;
use crate::optimize::{Compiled, Optimizer, Problem, Status, Verdict};

pub struct Arrival {
    pub t: u64,
    /// The problem without these rows, and with them.
    before: Problem,
    after: Problem,
    compiled: Arc<Compiled>,
    /// What the user had chosen, by which a method that is not a rule starts afresh.
    chosen: Option<Optimizer>,
}

impl Run {
    /// Goes on with `compiled` as the objective, which has more rows. A rule keeps its state.
    pub fn take_rows(&mut self, compiled: Arc<Compiled>, chosen: Option<Optimizer>) -> Result<()> {
        let after =
            Problem::new(compiled.clone()).toward(self.problem.sense).under(self.problem.constraints.clone())?;
        let arrival = Arrival { t: self.t(), before: self.problem.clone(), after, compiled, chosen };
        self.arrivals.truncate(self.now.arrivals);
        self.arrivals.push(Arc::new(arrival));
        self.arrive()?;
        self.measure();
        self.conclude(Verdict::new(Status::Running, "Going on with the new rows."));
        Ok(())
    }

    /// How many times rows have arrived by this step.
    pub fn arrivals(&self) -> usize {
        self.now.arrivals
    }

    /// The step at which rows arrive again, if the run has gone back before it.
    pub fn next_arrival(&self) -> Option<u64> {
        self.arrivals.get(self.now.arrivals).map(|arrival| arrival.t)
    }

    /// The problem after so many arrivals.
    pub(super) fn problem_after(&self, arrivals: usize) -> &Problem {
        self.arrivals.get(arrivals).filter(|_| arrivals != self.now.arrivals).map_or(&self.problem, |next| &next.before)
    }

    /// The trail remembers values, which belong to one problem.
    pub(super) fn restart_trail(&mut self) {
        self.trail = Trail::new(self.history.checkpoints()[0].method.point());
        self.trail.restart(self.now.t, self.now.method.point());
    }

    /// Takes in the rows that are due at this step.
    pub(super) fn arrive(&mut self) -> Result<()> {
        while let Some(arrival) = self.arrivals.get(self.now.arrivals).filter(|next| next.t == self.t()).cloned() {
            let (Arrival { after, compiled, chosen, .. }, method, x) = (&*arrival, self.method(), self.point());
            if !after.objective.value(x).is_finite() {
                interrupt::check()?;
                let fault = after.objective.fault(x).unwrap_or_else(|| "its value is not finite".into());
                fail!("with the new rows, the function is not defined at the run's point {}: {fault}", listed(x, 6));
            }
            let same = chosen.clone().filter(|chosen| chosen.label() == method.label());
            let by_name =
                || Optimizer::Method(Choice::new(methods::find(&method.name()).unwrap_or(&newton_damped::RECIPE)));
            self.now = match (method as &dyn Any).downcast_ref::<RuleMethod>() {
                Some(rule) => self.now.continued_by(Box::new(rule.with_rows(compiled, after)?)),
                None => self.now.handed_to(same.unwrap_or_else(by_name).begin(compiled, after, x)?),
            };
            self.now.arrivals += 1;
            self.problem = after.clone();
            self.history.switch(&self.now);
            self.restart_trail();
        }
        Ok(())
    }
}

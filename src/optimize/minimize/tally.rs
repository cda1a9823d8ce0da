//! Counting the steps of all the methods that a problem is given to, so that the search can stop at an exact step.

use std::cell::{Cell, RefCell};

use crate::diagnostic::interrupt;
use crate::optimize::curvature::SMALL;
use crate::optimize::verdict::Ending;
use crate::optimize::{Run, Status, Verdict};

/// A search that Ctrl-C stops after so many steps ends just as one with that limit does.
pub struct Tally {
    limit: u64,
    taken: Cell<u64>,
    /// The run that took the last step, as it then stood. The search itself may have dropped it.
    latest: RefCell<Option<Run>>,
}

impl Tally {
    pub fn new(limit: Option<u64>) -> Self {
        Self { limit: limit.unwrap_or(u64::MAX), taken: Cell::new(0), latest: RefCell::new(None) }
    }

    pub fn taken(&self) -> u64 {
        self.taken.get()
    }

    pub(super) fn is_over(&self) -> bool {
        self.taken() == self.limit || interrupt::requested()
    }

    /// As [`Run::descend`], with the limit taken for an interruption.
    pub(super) fn descend(&self, run: &mut Run, steps: u64) -> Ending {
        let before = run.t();
        let ending = run.descend(steps.min(self.limit - self.taken()));
        self.taken.set(self.taken() + (run.t() - before));
        if run.t() > before || self.latest.borrow().is_none() {
            self.latest.replace(Some(run.clone()));
        }
        if self.is_over() { Ending::Interrupted } else { ending }
    }

    /// Where the search stands, if it was cut short.
    pub(super) fn paused(&self) -> Option<Run> {
        let mut run = self.latest.take().filter(|_| self.is_over())?;
        // A saved script stops here, and must not take much longer to load than the steps did.
        let is_worth_examining = run.point().len() <= SMALL && !run.problem().has_a_dear_hessian()
            || run.problem().hessian_cost() <= run.t().saturating_mul(run.method().cost());
        run.judge(match is_worth_examining {
            _ if interrupt::requested() => Ending::Interrupted,
            true => Ending::Limit,
            false => Ending::Verdict(Verdict::new(Status::Limit, "No verdict yet. `run` goes on.")),
        });
        Some(run)
    }
}

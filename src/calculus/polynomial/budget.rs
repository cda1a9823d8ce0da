//! A count of work, so that exact algebra gives up at the same place on every machine.

use std::cell::Cell;

use crate::diagnostic::{Result, interrupt};
use crate::past_limit;

/// One unit is about one product of two small terms, a tenth of a microsecond.
#[derive(Debug)]
pub struct Budget {
    limit: usize,
    spent: Cell<usize>,
}

impl Budget {
    pub fn new(limit: usize) -> Self {
        Self { limit, spent: Cell::new(0) }
    }

    /// Fails once the limit is passed, and on Ctrl-C.
    pub fn spend(&self, work: usize) -> Result<()> {
        self.spent.set(self.spent.get().saturating_add(work));
        if self.spent.get() > self.limit {
            past_limit!("this needs more than the limit of {} steps of exact algebra", self.limit);
        }
        interrupt::check()
    }
}

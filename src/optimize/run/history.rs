//! Every step of a run, kept as a bounded number of checkpoints to replay from.

use std::sync::Arc;

use crate::diagnostic::{Result, interrupt};
use crate::optimize::{Evaluations, Halt, Method};

/// The bytes that the checkpoints of one run may take.
const MEMORY: usize = 128 << 20;
const MOST_CHECKPOINTS: usize = 1024;
/// Operations between looks at Ctrl-C: some tens of milliseconds.
const CHUNK_WORK: u64 = 30_000_000;
/// Replaying less work than this, or than so much for each of its bytes, is cheaper than a checkpoint.
const LEAST_SPACING_WORK: u64 = 20_000;
const WORK_A_BYTE: u64 = 100;

/// A method as it stood after `t` steps of the run.
#[derive(Clone)]
pub struct Moment {
    pub t: u64,
    /// The step at which this method took over.
    pub since: u64,
    /// How many times rows had arrived.
    pub arrivals: usize,
    /// Evaluations by the methods before it.
    spent: Evaluations,
    pub method: Arc<dyn Method>,
}

impl Moment {
    pub fn first(method: Box<dyn Method>) -> Self {
        Self { t: 0, since: 0, arrivals: 0, spent: Evaluations::default(), method: method.into() }
    }

    pub fn handed_to(&self, method: Box<dyn Method>) -> Self {
        Self { t: self.t, since: self.t, arrivals: self.arrivals, spent: self.evaluations(), method: method.into() }
    }

    /// With a method that has counted on from this one's evaluations.
    pub fn continued_by(&self, method: Box<dyn Method>) -> Self {
        Self { spent: self.spent, ..self.handed_to(method) }
    }

    pub fn evaluations(&self) -> Evaluations {
        self.spent + self.method.evaluations()
    }

    /// Goes toward step `target`, but no further than one chunk of work.
    pub fn approach(&mut self, target: u64) -> Option<Halt> {
        let steps = (target - self.t).min((CHUNK_WORK / self.method.cost().max(1)).max(1));
        if Arc::get_mut(&mut self.method).is_none() {
            self.method = self.method.boxed().into();
        }
        let advance = Arc::get_mut(&mut self.method).expect("a fresh clone is not shared").advance(steps);
        self.t += advance.taken;
        advance.halt
    }

    /// Goes to step `target`, unless the method halts first.
    pub fn replay(&mut self, target: u64) -> Result<()> {
        while self.t < target && self.approach(target).is_none() {
            interrupt::check()?;
        }
        if self.t < target { interrupt::check() } else { Ok(()) }
    }
}

#[derive(Clone)]
pub struct History {
    /// Ascending in `t`. The first moment of each method is never dropped.
    checkpoints: Vec<Moment>,
    spacing: u64,
}

impl History {
    pub fn new(first: Moment) -> Self {
        Self { checkpoints: vec![first], spacing: 1 }
    }

    pub fn checkpoints(&self) -> &[Moment] {
        &self.checkpoints
    }

    /// The step at which the next checkpoint is due.
    fn due(&self) -> u64 {
        let last = &self.checkpoints[self.checkpoints.len() - 1];
        let work = LEAST_SPACING_WORK.max(WORK_A_BYTE * last.method.footprint() as u64);
        last.t + self.spacing.max(work / last.method.cost().max(1))
    }

    pub fn offer(&mut self, moment: &Moment) {
        if moment.t < self.due() {
            return;
        }
        self.checkpoints.push(moment.clone());
        let capacity = (MEMORY / moment.method.footprint().max(1)).clamp(2, MOST_CHECKPOINTS);
        if self.checkpoints.iter().filter(|kept| kept.t > kept.since).count() > capacity {
            self.spacing = (2 * self.spacing).max(2 * moment.t / capacity as u64);
            let mut previous = 0;
            self.checkpoints.retain(|kept| {
                let keep = kept.t == kept.since || kept.t - previous >= self.spacing;
                previous = if keep { kept.t } else { previous };
                keep
            });
        }
    }

    /// Records a change of method, in place of any checkpoint at that step.
    pub fn switch(&mut self, moment: &Moment) {
        self.checkpoints.retain(|kept| kept.t < moment.t);
        self.checkpoints.push(moment.clone());
    }

    pub fn forget_after(&mut self, t: u64) {
        self.checkpoints.retain(|kept| kept.t <= t);
    }

    /// The last checkpoint at or before step `t`.
    pub fn before(&self, t: u64) -> &Moment {
        &self.checkpoints[self.checkpoints.partition_point(|kept| kept.t <= t) - 1]
    }

    /// The method that takes, or would take, the step after `t`.
    pub fn leaving(&self, t: u64) -> Result<Moment> {
        let mut moment = self.before(t).clone();
        moment.replay(t)?;
        Ok(moment)
    }

    /// The last checkpoint from which replay arrives at step `t`, with the state of the method that took that step.
    pub fn toward(&self, t: u64) -> &Moment {
        let kept = self.before(t);
        if kept.since == t && t > 0 { self.before(t - 1) } else { kept }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::optimize::Advance;

    /// Its point is the number of steps that it has taken, and it claims to be a megabyte in size.
    #[derive(Clone)]
    struct Counter([f64; 1]);

    impl Method for Counter {
        fn name(&self) -> String {
            "counter".into()
        }

        fn point(&self) -> &[f64] {
            &self.0
        }

        fn advance(&mut self, steps: u64) -> Advance {
            self.0[0] += steps as f64;
            Advance::all(steps)
        }

        fn evaluations(&self) -> Evaluations {
            Evaluations::default()
        }

        fn cost(&self) -> u64 {
            100
        }

        fn footprint(&self) -> usize {
            1 << 20
        }
    }

    #[test]
    fn ten_billion_steps_fit_in_bounded_memory_and_replay() {
        let (mut now, end) = (Moment::first(Box::new(Counter([0.0]))), 10_000_000_000);
        let mut history = History::new(now.clone());
        while now.t < end {
            now.approach(end);
            history.offer(&now);
            assert!(history.checkpoints().len() <= 1 + (MEMORY >> 20));
        }
        for t in [0, 1, 123_456_789, end - 1] {
            assert!(t - history.before(t).t < end / 20);
            assert_eq!(history.leaving(t).unwrap().method.point(), [t as f64]);
        }
    }
}

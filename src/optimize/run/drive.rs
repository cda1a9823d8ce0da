//! Going forward: in long strides, stopping only to leave a mark, to look for a verdict or to heed Ctrl-C.

use super::Run;
use super::history::Moment;
use crate::diagnostic::{Result, interrupt, progress};
use crate::eval::Tape;
use crate::optimize::vector::is_finite;
use crate::optimize::verdict::{Ending, Judge, Judged};
use crate::optimize::{Halt, Method, Status, Verdict};

/// A plain `run` stops after this many steps of a rule, steps of a method that descends, or operations.
const USUAL_STEPS: u64 = 1_000_000;
const USUAL_DESCENDING_STEPS: u64 = 100_000;
/// Enough to halve any interval of doubles down to a point.
const USUAL_ROOT_STEPS: u64 = 2200;
const USUAL_WORK: u64 = 10_000_000_000;
/// A gradient of up to this many operations is cheap enough to take at every mark.
const FREE_LOOK: u64 = 100_000;

/// A test of the method and the step number, for `run until`.
pub type Condition<'a> = &'a mut dyn FnMut(&dyn Method, u64) -> Result<bool>;

impl Run {
    /// Takes exactly `steps` steps, unless one cannot be taken. Ctrl-C is a status, not an error.
    pub fn step(&mut self, steps: u64) {
        let ending = self.travel(steps, Judged::AtTheEnd, None).expect("only a condition can fail");
        self.judge(ending);
        self.heed_strict_inequalities();
    }

    /// Steps until there is a verdict, `limit` steps have passed or `until` holds. Only `until` can fail.
    pub fn run(&mut self, limit: Option<u64>, until: Option<Condition>) -> Result<()> {
        let ending = self.travel(limit.unwrap_or_else(|| self.usual_limit()), Judged::OnTheWay, until)?;
        self.judge(ending);
        self.heed_strict_inequalities();
        Ok(())
    }

    pub fn usual_limit(&self) -> u64 {
        let method = self.method();
        let most = if method.descends() { USUAL_DESCENDING_STEPS } else { USUAL_STEPS };
        let most = if method.seeks_a_root() { USUAL_ROOT_STEPS } else { most };
        let hundred_epochs = method.steps_per_epoch().unwrap_or(0).saturating_mul(100);
        (USUAL_WORK / method.cost().max(1)).clamp(100, most.max(hundred_epochs))
    }

    /// As [`Run::run`], but leaves the costly last look to [`Run::judge`], since another method may follow.
    pub fn descend(&mut self, limit: u64) -> Ending {
        self.travel(limit, Judged::OnTheWay, None).expect("only a condition can fail")
    }

    pub fn judge(&mut self, ending: Ending) {
        let verdict = self.method().own_verdict(&ending).unwrap_or_else(|| self.judging().conclude(ending));
        // An interrupted examination may have missed something.
        self.verdict = if interrupt::requested() { self.judging().conclude(Ending::Interrupted) } else { verdict };
    }

    fn judging(&self) -> Judge<'_> {
        Judge { problem: &self.problem, method: self.method(), trail: &self.trail, t: self.t(), f: self.value() }
    }

    fn travel(&mut self, steps: u64, judged: Judged, mut until: Option<Condition>) -> Result<Ending> {
        let (mut departure, first, target) = (self.now.clone(), self.t(), self.t().saturating_add(steps));
        let watching = judged == Judged::OnTheWay;
        let mut watch = Watch { looked: self.t(), examined: self.t() };
        let mut due = watching && !self.method().descends() && self.judging().is_affordable(0);
        let ending = loop {
            if self.next_arrival() == Some(self.t()) {
                // If the value is spoiled already, the retreat below replaces this ending.
                if let Err(error) = self.arrive() {
                    break Ending::Halted(Halt::Undefined(error.message));
                }
                (departure, due, watch) = (self.now.clone(), false, Watch { looked: self.t(), examined: self.t() });
            }
            if until.as_mut().map_or(Ok(false), |holds| holds(&*self.now.method, self.now.t))? {
                break Ending::Condition;
            }
            if due && let Some(verdict) = self.look(&mut watch, until.is_some()) {
                break Ending::Verdict(verdict);
            }
            if self.t() == target {
                break if watching { Ending::Limit } else { Ending::Paused { steps } };
            }
            if interrupt::requested() {
                break Ending::Interrupted;
            }
            let stop = if until.is_some() { self.t() + 1 } else { self.trail.next_stop(self.t(), target, judged) };
            let stop = self.next_arrival().map_or(stop, |arrival| stop.min(arrival));
            let before = (self.method().cost() >= Tape::INTERRUPTIBLE_COST / 8).then(|| self.now.clone());
            let halt = self.now.approach(stop);
            if interrupt::has_abandoned() {
                self.rewind(before.unwrap_or_else(|| departure.clone()));
                break Ending::Interrupted;
            }
            if !is_finite(self.point()) {
                // The retreat below replaces this ending.
                break Ending::Limit;
            }
            self.history.offer(&self.now);
            due = self.trail.record(self.now.t, &*self.now.method) && watching;
            if let Some(halt) = halt {
                break Ending::Halted(halt);
            }
            progress::report("steps", self.t() - first, (!watching).then_some(steps));
        };
        progress::clear();
        self.measure();
        Ok(if self.f.is_finite() && is_finite(self.point()) { ending } else { self.retreat(departure) })
    }

    /// Looks for a verdict in mid-run, as often as takes a small share of the work.
    fn look(&mut self, watch: &mut Watch, has_condition: bool) -> Option<Verdict> {
        let work = (self.t() - watch.looked).saturating_mul(self.method().cost());
        // A root finder halts by itself.
        if self.method().seeks_a_root()
            || work.max(FREE_LOOK) < self.problem.objective.cost() && self.method().value_and_gradient().is_none()
        {
            return None;
        }
        watch.looked = self.t();
        self.measure();
        if !self.f.is_finite() {
            return Some(Verdict::new(Status::Undefined, "The value is not finite."));
        }
        let judge = self.judging();
        let waited = self.t() - watch.examined;
        // A method that descends halts by itself, so it is examined only as often as its age doubles.
        let ripe = !self.method().descends() || waited >= watch.examined - self.now.since;
        // A condition may ask for more digits than a verdict needs, so it is left to run while the point moves.
        let examine = !has_condition && ripe && judge.is_affordable(waited);
        if examine {
            watch.examined = self.t();
        }
        judge.in_passing(examine)
    }

    /// Goes back to the last step whose numbers were all finite, which bisection finds by replay.
    fn retreat(&mut self, departure: Moment) -> Ending {
        let objective = self.problem.objective.clone();
        let sound = |at: &Moment| is_finite(at.method.point()) && objective.value(at.method.point()).is_finite();
        let mut later = self.history.checkpoints().iter().rev().take_while(|kept| kept.t > departure.t);
        let mut good = later.find(|kept| sound(kept)).cloned().unwrap_or(departure);
        let mut bad = self.now.clone();
        while bad.t - good.t > 1 {
            let mut middle = good.clone();
            if middle.replay(good.t.midpoint(bad.t)).is_err() || middle.t == good.t {
                self.return_to(good);
                return Ending::Interrupted;
            }
            (good, bad) = if sound(&middle) { (middle, bad) } else { (good, middle) };
        }
        self.return_to(good);
        Ending::Spoiled(bad.method.point().to_vec())
    }
}

/// The steps at which the run last looked at its trend, and last examined its point.
struct Watch {
    looked: u64,
    examined: u64,
}

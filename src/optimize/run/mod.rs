//! The one run loop, under `step`, `run`, `minimize`, `fit`, `compare` and `sweep`.

mod history;

use history::{History, Moment};

use super::vector::{is_finite, listed, norm};
use super::{Account, Evaluations, Halt, Method, Problem, Status, Verdict};
use crate::diagnostic::{Result, interrupt, progress};
use crate::fail;

/// A plain `run` stops after this many steps, or after [`DEFAULT_WORK`] operations.
const DEFAULT_STEPS: u64 = 1_000_000;
const DEFAULT_WORK: u64 = 10_000_000_000;

/// A test of the method and the step number, for `run until`.
pub type Condition<'a> = &'a mut dyn FnMut(&dyn Method, u64) -> Result<bool>;

/// A method at work on a problem, with its history. Clones share their checkpoints, so they are cheap.
/// The current point and its value are always finite: a step that would spoil them is reported and not kept.
#[derive(Clone)]
pub struct Run {
    problem: Problem,
    history: History,
    now: Moment,
    f: f64,
    grad_norm: f64,
    verdict: Verdict,
}

/// One line of a run's history. `f` is the user's function, also when maximizing.
#[derive(Clone, Debug, PartialEq)]
pub struct Row {
    pub t: u64,
    pub x: Vec<f64>,
    pub f: f64,
    pub grad_norm: f64,
    pub state: Vec<(String, Vec<f64>)>,
    pub evaluations: Evaluations,
}

impl Run {
    /// Begins at the method's point, where the objective must be defined.
    pub fn start(problem: Problem, method: Box<dyn Method>) -> Result<Self> {
        let now = Moment::first(method);
        let (f, grad_norm) = measure(&problem, &*now.method);
        let x = now.method.point();
        if !f.is_finite() || !is_finite(x) {
            let fault = problem.objective.fault(x).unwrap_or_else(|| format!("its value is {f}"));
            fail!("the function is not defined at the start {}: {fault}", listed(x, 6));
        }
        let verdict = Verdict::new(Status::Running, "Ready: `step` takes one step, and `run` goes on to a verdict.");
        Ok(Self { history: History::new(now.clone()), problem, now, f, grad_norm, verdict })
    }

    pub fn problem(&self) -> &Problem {
        &self.problem
    }

    pub fn method(&self) -> &dyn Method {
        &*self.now.method
    }

    pub fn t(&self) -> u64 {
        self.now.t
    }

    pub fn point(&self) -> &[f64] {
        self.now.method.point()
    }

    /// The user's function at the current point, on all rows.
    pub fn f(&self) -> f64 {
        self.f
    }

    /// The gradient's length, without the components that press against a bound.
    pub fn grad_norm(&self) -> f64 {
        self.grad_norm
    }

    pub fn evaluations(&self) -> Evaluations {
        self.now.evaluations()
    }

    pub fn verdict(&self) -> &Verdict {
        &self.verdict
    }

    pub fn status(&self) -> Status {
        self.verdict.status
    }

    /// Goes on with `method`, which starts at the current point.
    pub fn switch(&mut self, method: Box<dyn Method>) {
        self.now = self.now.handed_to(method);
        self.history.switch(&self.now);
        self.conclude(Verdict::new(Status::Running, format!("Going on with {}.", self.method().label())));
    }

    /// Takes exactly `steps` steps, unless one cannot be taken. Ctrl-C is a status, not an error.
    pub fn step(&mut self, steps: u64) {
        self.drive(steps, None).ok();
    }

    /// Steps until there is a verdict, `limit` steps have passed or `until` holds. Only `until` can fail.
    pub fn run(&mut self, limit: Option<u64>, until: Option<Condition>) -> Result<()> {
        let limit = limit.unwrap_or((DEFAULT_WORK / self.method().cost().max(1)).clamp(100, DEFAULT_STEPS));
        self.drive(limit, until)
    }

    fn drive(&mut self, steps: u64, mut until: Option<Condition>) -> Result<()> {
        let target = self.t().saturating_add(steps);
        let mut verdict = Verdict::new(Status::Running, "No verdict yet.");
        while self.t() < target && !interrupt::requested() {
            if until.as_mut().map_or(Ok(false), |holds| holds(&*self.now.method, self.now.t))? {
                break;
            }
            let next = if until.is_some() { self.t() + 1 } else { target };
            if let Some(Halt::Undefined(why) | Halt::Stuck(why)) = self.now.approach(next) {
                verdict = Verdict::new(Status::Undefined, why);
                break;
            }
            self.history.offer(&self.now);
            progress::report("steps", self.t(), Some(target));
        }
        self.conclude(verdict);
        Ok(())
    }

    /// Undoes `steps` steps exactly, and any change of method made after the step that it returns to.
    pub fn back(&mut self, steps: u64) -> Result<()> {
        let Some(t) = self.t().checked_sub(steps) else {
            fail!("cannot go back {steps} from step {}", self.t());
        };
        self.now = self.history.leaving(t)?;
        self.history.forget_after(t);
        self.conclude(Verdict::new(Status::Running, format!("Back at step {t}.")));
        Ok(())
    }

    /// The method as it stood just before the last step.
    pub fn before_last_step(&self) -> Result<Box<dyn Method>> {
        let Some(t) = self.t().checked_sub(1) else {
            fail!("the run has not taken a step yet");
        };
        Ok(self.history.leaving(t)?.method.boxed())
    }

    /// The working of the last step.
    pub fn account(&self) -> Result<Account> {
        Ok(self.before_last_step()?.account())
    }

    /// Shows `look` the method as it stood after each of these steps. Ascending order is fastest.
    pub fn visit(
        &self,
        steps: impl IntoIterator<Item = u64>,
        mut look: impl FnMut(u64, &dyn Method) -> Result<()>,
    ) -> Result<()> {
        self.replay(steps, |moment| look(moment.t, &*moment.method))
    }

    /// The history at these steps. Steps past the current one are left out.
    pub fn rows(&self, steps: impl IntoIterator<Item = u64>) -> Result<Vec<Row>> {
        let mut rows = Vec::new();
        self.replay(steps, |moment| {
            let method = &*moment.method;
            let (f, grad_norm) = measure(&self.problem, method);
            let (x, state) = (method.point().to_vec(), method.state());
            rows.push(Row { t: moment.t, x, f, grad_norm, state, evaluations: moment.evaluations() });
            Ok(())
        })?;
        Ok(rows)
    }

    fn replay(&self, steps: impl IntoIterator<Item = u64>, mut look: impl FnMut(&Moment) -> Result<()>) -> Result<()> {
        let mut cursor = self.history.checkpoints()[0].clone();
        for t in steps.into_iter().filter(|&t| t <= self.t()) {
            interrupt::check()?;
            let current = t == self.t() && self.now.since < t;
            let kept = if current { &self.now } else { self.history.toward(t) };
            if cursor.t > t || cursor.t < kept.t || cursor.since != kept.since {
                cursor = kept.clone();
            }
            cursor.replay(t)?;
            look(&cursor)?;
        }
        Ok(())
    }

    /// Records the verdict on the current point.
    pub fn conclude(&mut self, verdict: Verdict) {
        (self.f, self.grad_norm) = measure(&self.problem, self.method());
        self.verdict = verdict;
    }
}

/// The user's function and the length of its free gradient at the method's point.
fn measure(problem: &Problem, method: &dyn Method) -> (f64, f64) {
    let x = method.point();
    let sizes = |f, gradient: &[f64]| (problem.sense.shown(f), norm(&problem.bounds.free_part(x, gradient)));
    method.slope().map(|(f, gradient)| sizes(f, gradient)).unwrap_or_else(|| {
        let (f, gradient) = problem.slope(x);
        sizes(f, &gradient)
    })
}

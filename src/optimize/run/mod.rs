//! The one run loop, under `step`, `run`, `minimize`, `fit`, `compare` and `sweep`.

mod arrivals;
mod drive;
mod history;

use std::sync::Arc;

use arrivals::Arrival;
use history::{History, Moment};

use super::methods::leap::Leap;
use super::multipliers::{Multipliers, Standing};
use super::vector::{is_finite, listed};
use super::verdict::{Scales, Trail};
use super::{Bounds, Evaluations, Method, Problem, Status, Verdict};
use crate::diagnostic::{Result, interrupt};
use crate::fail;

/// A method at work on a problem, with its history. Clones share their checkpoints, so they are cheap.
/// The current point and its value are always finite: a step that would spoil them is reported and not kept.
#[derive(Clone)]
pub struct Run {
    problem: Problem,
    history: History,
    arrivals: Vec<Arc<Arrival>>,
    now: Moment,
    trail: Trail,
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
        let (f, grad_norm) = problem.measure(&*now.method);
        if interrupt::has_abandoned() {
            interrupt::check()?;
        }
        let x = now.method.point();
        if !f.is_finite() || !is_finite(x) {
            let fault = problem.objective.fault(x).unwrap_or_else(|| format!("its value is {f}"));
            fail!("the function is not defined at the start {}: {fault}", listed(x, 6));
        }
        let verdict = Verdict::new(Status::Running, "Ready: `step` takes one step, and `run` goes on to a verdict.");
        let (history, trail) = (History::new(now.clone()), Trail::new(x));
        Ok(Self { history, trail, arrivals: Vec::new(), problem, now, f, grad_norm, verdict })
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

    /// The objective at the current point: [`Run::f`], or its negative when maximizing.
    pub fn value(&self) -> f64 {
        self.problem.sense.shown(self.f)
    }

    /// Whether the verdict is that nothing better lies nearby.
    pub fn has_succeeded(&self) -> bool {
        self.status().is_success(self.problem.sense)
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

    /// How each typed constraint stands at the current point.
    pub fn standings(&self) -> Vec<Standing> {
        let estimates = self.method().primal_dual().map(|duals| duals.y).filter(|_| self.t() > self.now.since);
        match &self.verdict.multipliers {
            _ if self.problem.constraints.typed.is_empty() => Vec::new(),
            Some(multipliers) => multipliers.standings(&self.problem),
            None => {
                interrupt::shielded(|| Multipliers::at(&self.problem, self.point(), estimates)).standings(&self.problem)
            }
        }
    }

    pub fn status(&self) -> Status {
        self.verdict.status
    }

    /// The labels of the methods that have had a turn, in order.
    pub fn method_names(&self) -> Vec<String> {
        let firsts = self.history.checkpoints().iter().filter(|kept| kept.t == kept.since);
        firsts.map(|kept| kept.method.label()).collect()
    }

    /// That of the last method, unless it only made one leap.
    pub fn label(&self) -> String {
        self.method_names().into_iter().rfind(|label| label != Leap::LABEL).unwrap_or_else(|| self.method().label())
    }

    /// What counts as a small move from the current point, given how far the run has come.
    pub fn scales(&self) -> Scales {
        self.trail.scales(self.point())
    }

    /// Where it was about half its present method's steps ago.
    pub fn earlier_point(&self) -> &[f64] {
        &self.trail.earlier(self.t()).x
    }

    /// Spends longer on proving the verdict than a search can afford to.
    pub fn prove(&mut self) {
        if !self.method().seeks_a_root() {
            self.verdict = self.verdict.clone().proved(&self.problem, self.point(), &self.scales());
        }
    }

    /// Whether the point is on the end of a strict inequality.
    pub fn is_ruled_out(&self) -> bool {
        self.problem.constraints.has_strict()
            && self.verdict.ruled_out_by(&self.problem, self.point(), &self.standings()).is_some()
    }

    /// The last step of a verdict, once no search will go on from it.
    pub fn heed_strict_inequalities(&mut self) {
        if self.problem.constraints.has_strict() {
            self.verdict = self.verdict.clone().strictly(&self.problem, self.point(), &self.standings());
        }
    }

    /// Takes the same problem in another form, for the methods that follow.
    pub fn repose(&mut self, problem: Problem) {
        self.problem = problem;
    }

    /// Replaces the bounds for the methods that follow, and for the verdict.
    pub fn confine(&mut self, bounds: Bounds) {
        self.problem.bounds = bounds;
    }

    /// Goes on with `method`, which starts at the current point, unless Ctrl-C may have spoiled its first numbers.
    pub fn switch(&mut self, method: Box<dyn Method>) {
        if interrupt::has_abandoned() {
            return;
        }
        self.now = self.now.handed_to(method);
        self.history.switch(&self.now);
        self.trail.restart(self.now.t, self.now.method.point());
        self.conclude(Verdict::new(Status::Running, format!("Going on with {}.", self.method().label())));
    }

    /// Undoes `steps` steps exactly, and any change of method made after the step that it returns to.
    pub fn back(&mut self, steps: u64) -> Result<()> {
        let Some(t) = self.t().checked_sub(steps) else {
            fail!("cannot go back {steps} from step {}", self.t());
        };
        self.return_to(self.history.leaving(t)?);
        self.conclude(Verdict::new(Status::Running, format!("Back at step {t}.")));
        Ok(())
    }

    fn return_to(&mut self, moment: Moment) {
        self.rewind(moment);
        self.measure();
    }

    fn rewind(&mut self, moment: Moment) {
        self.problem = self.problem_after(moment.arrivals).clone();
        if std::mem::replace(&mut self.now, moment).arrivals != self.now.arrivals {
            self.restart_trail();
        }
        self.history.forget_after(self.now.t);
        self.trail.rewind(self.now.t, self.now.method.point());
    }

    /// The method as it stood just before the last step.
    pub fn before_last_step(&self) -> Result<Box<dyn Method>> {
        let Some(t) = self.t().checked_sub(1) else {
            fail!("the run has not taken a step yet");
        };
        Ok(self.history.leaving(t)?.method.boxed())
    }

    /// The method that took the last step as it began, its problem, and the steps that it took before that one.
    pub fn last_turn(&self) -> Result<(Box<dyn Method>, &Problem, u64)> {
        self.before_last_step()?;
        let since = self.history.before(self.t() - 1).since;
        let first = self.history.before(since);
        Ok((first.method.boxed(), self.problem_after(first.arrivals), self.t() - 1 - since))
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
            let (f, grad_norm) = self.problem_after(moment.arrivals).measure(method);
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
        self.verdict = verdict;
    }

    fn measure(&mut self) {
        (self.f, self.grad_norm) = interrupt::shielded(|| self.problem.measure(self.method()));
    }
}

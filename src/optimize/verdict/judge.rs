//! Judging a run: by its point if that is stationary, and otherwise by how it has been moving.

use super::candidate::Candidate;
use super::constrained::{self, Unmet};
use super::escape::{Escape, Progress};
use super::finding::{Evidence, Finding};
use super::instability::BLOWN_UP;
use super::probes::ray::deepest;
use super::{Standard, Status, Trail, Verdict};
use crate::diagnostic::digits::rounded;
use crate::optimize::multipliers::Multipliers;
use crate::optimize::nlp::StandardForm;
use crate::optimize::vector::{is_finite, largest, minus, norm};
use crate::optimize::{Halt, Method, Problem};

/// Operations that a verdict may always spend: well under a millisecond.
pub const FREE_WORK: u64 = 300_000;
/// The steps after which a method that descends is slow to halt.
const SLOW: u64 = 30;
/// A coordinate has been led far out once it is this many times its size at the start.
const LED_OUT: f64 = 1e3;
/// Rounding error swamps f once it has grown this many times over, and this many times it exceeds the
/// gain of the whole run.
const SWAMPED: f64 = 1e6;

/// Why the stepping ended.
#[derive(Clone)]
pub enum Ending {
    /// `step` took all its steps.
    Paused {
        steps: u64,
    },
    Limit,
    Condition,
    Interrupted,
    Halted(Halt),
    /// The next step leads to this point, where not all is finite.
    Spoiled(Vec<f64>),
    Verdict(Verdict),
}

pub struct Judge<'a> {
    pub problem: &'a Problem,
    pub method: &'a dyn Method,
    pub trail: &'a Trail,
    pub t: u64,
    /// The objective at the method's point.
    pub f: f64,
}

impl Judge<'_> {
    /// Whether examining the point costs little beside this many steps.
    pub fn is_affordable(&self, steps: u64) -> bool {
        self.problem.hessian_cost() <= FREE_WORK.max(steps.saturating_mul(self.method.cost()) / 8)
    }

    /// A verdict that should stop a run in its course.
    pub fn in_passing(&self, may_examine: bool) -> Option<Verdict> {
        if self.method.descends() {
            return self.in_descent(may_examine);
        }
        self.examine_if(may_examine, Standard::Tight)
            .or_else(|| self.repeating())
            .or_else(|| self.blown_up())
            .or_else(|| self.method.steps_per_epoch().and_then(|_| self.hovering(Status::Stalled)))
    }

    /// A method that descends soon halts by itself, unless it has somewhere to run to or converges only linearly.
    fn in_descent(&self, may_examine: bool) -> Option<Verdict> {
        let is_slow = self.age() >= SLOW && may_examine;
        let is_cheap = self.problem.objective.cost() <= FREE_WORK;
        let has_leapt = || is_cheap && self.age() < SLOW && self.spread(self.method.point()) > BLOWN_UP;
        self.examine_if(is_slow && !self.problem.objective.has_kinks(), Standard::Tight)
            .or_else(|| (is_slow || has_leapt()).then(|| self.escape(Standard::Tight, Progress::Travelling))?)
    }

    pub fn conclude(&self, ending: Ending) -> Verdict {
        let t = self.t;
        match ending {
            Ending::Verdict(verdict) => verdict,
            Ending::Interrupted => {
                Verdict::new(Status::Interrupted, format!("Interrupted at step {t}; `run` goes on."))
            }
            Ending::Spoiled(point) => self.spoiled(&point),
            Ending::Halted(halt) => self.halted(halt),
            Ending::Condition => self
                .examine_if(self.is_affordable(self.age()), Standard::Loose)
                .unwrap_or_else(|| Verdict::new(Status::Running, format!("The condition holds at step {t}."))),
            Ending::Paused { steps } => self.paused(steps),
            Ending::Limit => self.at_limit(),
        }
    }

    fn paused(&self, steps: u64) -> Verdict {
        let verdict = self.is_affordable(steps).then(|| self.at_rest(Standard::Loose, Status::Running)).flatten();
        verdict.or_else(|| self.blown_up()).unwrap_or_else(|| Verdict::new(Status::Running, self.progress()))
    }

    fn at_limit(&self) -> Verdict {
        let verdict = self
            .at_rest(Standard::Final, Status::Limit)
            .or_else(|| self.is_travelling().then(|| self.unbounded())?)
            .or_else(|| self.at_a_pole());
        verdict.unwrap_or_else(|| {
            let progress =
                self.still_falling().map_or_else(|| self.progress(), |falling| format!("No verdict yet: {falling}"));
            let advice = if self.method.descends() { "another method" } else { "another rate" };
            Verdict::new(Status::Limit, format!("{progress} `run` goes on, and {advice} may be faster."))
        })
    }

    /// The steps that the present method has taken.
    pub(super) fn age(&self) -> u64 {
        self.t - self.trail.start.t
    }

    pub(super) fn shown(&self, f: f64) -> String {
        rounded(self.problem.sense.shown(f), 6)
    }

    fn at_candidate<T>(&self, standard: Standard, look: impl FnOnce(Candidate) -> T) -> T {
        let x = self.method.point();
        let (f, g) = self
            .method
            .value_and_gradient()
            .map_or_else(|| self.problem.value_and_gradient(x), |(f, g)| (f, g.to_vec()));
        look(Candidate { problem: self.problem, x, f, g: &g, scales: &self.trail.scales(x), standard })
    }

    /// A point from about half the method's age ago, if it has moved since.
    fn earlier(&self) -> Option<&[f64]> {
        let points = [self.trail.earlier(self.t), &self.trail.origin].map(|mark| &mark.x[..]);
        points.into_iter().find(|&point| point != self.method.point())
    }

    fn verdict(&self, finding: Finding) -> Verdict {
        finding.verdict(self.problem, self.method.point())
    }

    /// That of the constraints, or of a method that treats bounds and kinks as such.
    fn form(&self) -> Option<&StandardForm> {
        self.method.primal_dual().map(|duals| duals.form).or(self.problem.form().map(|form| &**form))
    }

    pub(super) fn examine(&self, standard: Standard) -> Option<Verdict> {
        if let Some(form) = self.form() {
            let hint = self.method.primal_dual().map(|duals| duals.y);
            let verdict = self.at_candidate(standard, |candidate| constrained::examine(candidate, form, hint))?;
            let is_sure = matches!(verdict.evidence, Some(Evidence::Proved(_) | Evidence::Numerical));
            return (is_sure || !self.is_swamped() && !self.has_run_off()).then_some(verdict);
        }
        let finding = self.at_candidate(standard, |candidate| candidate.judged(self.earlier()))?;
        let is_clear_of_rounding = matches!(finding.evidence(), Some(Evidence::Proved(_) | Evidence::Numerical));
        (is_clear_of_rounding || !(self.is_swamped() || finding.is_flat() && self.has_run_off()))
            .then(|| self.verdict(finding))
    }

    /// Whether the run has come to where the rounding error of f rivals all that it has gained.
    fn is_swamped(&self) -> bool {
        let (problem, origin) = (self.problem, &self.trail.origin);
        let gain = (origin.f(problem) - self.f).abs();
        let noise = problem.noise(self.method.point(), self.f, &[]);
        let is_overflowing = noise.is_nan() || (SWAMPED * self.f).is_infinite();
        is_overflowing || SWAMPED * noise > gain && noise > SWAMPED * problem.noise(&origin.x, origin.f(problem), &[])
    }

    /// Whether a descent has been led so far out that a level stretch there says nothing, unless f can be no lower.
    fn has_run_off(&self) -> bool {
        let (problem, x) = (self.problem, self.method.point());
        let is_least = || {
            let is_nonnegative = problem.objective.symbolic().is_some_and(|f| f.as_written.sign().is_nonnegative());
            is_nonnegative && self.f <= f64::EPSILON * self.trail.origin.f(problem)
        };
        self.method.descends() && largest(x) > SWAMPED * largest(&self.trail.origin.x).max(1.0) && !is_least()
    }

    /// For a run that could go on.
    pub(super) fn unbounded(&self) -> Option<Verdict> {
        self.escape(Standard::Final, Progress::Travelling)
    }

    /// For a method that can do no more. A valley of minima has been ruled out.
    pub(super) fn unbounded_at_rest(&self) -> Option<Verdict> {
        self.escape(Standard::Final, Progress::AtRest).or_else(|| self.at_a_pole())
    }

    fn escape(&self, standard: Standard, progress: Progress) -> Option<Verdict> {
        let is_far_out = largest(self.method.point()) > 10.0 * largest(&self.trail.origin.x).max(1.0);
        let escape = self.at_candidate(standard, |candidate| match self.problem.form() {
            Some(form) if is_far_out && candidate.is_final() => {
                Escape::within_constraints(candidate, form, self.earlier())
            }
            Some(_) => None,
            None => Escape::find(candidate, self.earlier(), progress),
        })?;
        Some(self.verdict(Finding::Unbounded(escape)))
    }

    pub(super) fn at_a_pole(&self) -> Option<Verdict> {
        let escape =
            self.problem.form().is_none().then(|| self.at_candidate(Standard::Final, Escape::into_a_pole))??;
        Some(self.verdict(Finding::Unbounded(escape)))
    }

    /// A sentence on the coordinate that has gone furthest out, if one has been led far and is still going.
    fn still_falling(&self) -> Option<String> {
        let (x, origin, earlier) = (self.method.point(), &self.trail.origin.x, self.earlier()?);
        let growth = |i: usize| x[i].abs() / origin[i].abs().max(1.0);
        let outward = (0..x.len()).filter(|&i| x[i].abs() > earlier[i].abs() && growth(i) > LED_OUT);
        let leader = outward.max_by(|&i, &j| growth(i).total_cmp(&growth(j))).filter(|_| self.method.descends())?;
        Some(format!(
            "f is still {} as {} moves out past {}, and the formula does not show whether it turns further on.",
            self.problem.sense.pick("falling", "rising"),
            self.problem.objective.name(leader),
            rounded(x[leader], 3)
        ))
    }

    fn examine_if(&self, is_due: bool, standard: Standard) -> Option<Verdict> {
        is_due.then(|| self.examine(standard))?
    }

    /// A verdict on a run that could go on. It has the status `open` if it is only hovering.
    fn at_rest(&self, standard: Standard, open: Status) -> Option<Verdict> {
        let verdict = self.examine(standard).filter(|verdict| verdict.status != Status::Stalled);
        verdict.or_else(|| self.repeating()).or_else(|| self.about_to_blow_up()).or_else(|| self.hovering(open))
    }

    fn progress(&self) -> String {
        let earlier = self.trail.earlier(self.t);
        if earlier.t == self.t || !self.is_affordable(self.t - earlier.t) {
            return "No verdict yet.".into();
        }
        let change = self.problem.sense.shown(self.f - earlier.f(self.problem));
        if change == 0.0 {
            return format!("No verdict yet: f is the same as at step {}.", earlier.t);
        }
        let verb = if change > 0.0 { "risen" } else { "fallen" };
        format!("No verdict yet: f has {verb} by {} since step {}.", rounded(change.abs(), 3), earlier.t)
    }

    fn halted(&self, halt: Halt) -> Verdict {
        let examined = self.examine(Standard::Final);
        if let Some(verdict) = examined.clone().filter(|verdict| verdict.status.is_stationary()) {
            return verdict;
        }
        match halt {
            Halt::Undefined(reason) if self.problem.form().is_some() => self.stalled(&reason),
            Halt::Undefined(reason) => self.ran_off().or(examined).unwrap_or_else(|| {
                let advice = "Start elsewhere, or use `trust`, which has a safeguard.";
                Verdict::new(Status::Undefined, format!("Step {} cannot be computed: {reason}. {advice}", self.t + 1))
            }),
            Halt::Stuck(reason) => {
                let is_final = examined.as_ref().is_some_and(|verdict| verdict.status == Status::Unbounded);
                let verdict = (!is_final).then(|| self.unbounded_at_rest()).flatten().or(examined);
                verdict.unwrap_or_else(|| self.stalled(&reason))
            }
        }
    }

    /// Whether the later half of the steps still covered a fair share of the way, as it does not in closing on a point.
    fn is_travelling(&self) -> bool {
        let distance = |from: &[f64]| largest(&minus(self.method.point(), from));
        self.method.descends() || distance(&self.trail.earlier(self.t).x) > 0.01 * distance(&self.trail.start.x)
    }

    /// For a run under constraints that has stopped, unless it has been led far out.
    fn short_of_the_conditions(&self, form: &StandardForm, cause: &str) -> Option<Verdict> {
        if let Some(conflict) = self.at_candidate(Standard::Final, |candidate| constrained::conflict(candidate, form)) {
            return Some(self.verdict(conflict));
        }
        let message = match Unmet::of(self.problem, &Multipliers::at(self.problem, self.method.point(), None)) {
            _ if self.still_falling().is_some() => return None,
            Some(unmet @ Unmet::Feasibility { .. }) => format!(
                "No verdict, as {cause}. {unmet} That does not show that no point is: try another start, or look for \
                 constraints that conflict."
            ),
            Some(unmet) => format!("No verdict, as {cause}. {unmet} Try another method or start."),
            None => "No verdict: the KKT conditions nearly hold, but no test shows what kind of point this is.".into(),
        };
        Some(Verdict::new(Status::Stalled, message))
    }

    pub(super) fn stalled(&self, cause: &str) -> Verdict {
        let (problem, x) = (self.problem, self.method.point());
        if let Some(verdict) = problem.form().and_then(|form| self.short_of_the_conditions(form, cause)) {
            return verdict;
        } else if let Some(falling) = self.still_falling() {
            let message =
                format!("No verdict: {falling} Rounding error stops it there. Add bounds, or rescale the variables.");
            return Verdict::new(Status::Stalled, message);
        }
        let (f, g) = problem.value_and_gradient(x);
        let scales = &self.trail.scales(x);
        let downhill = problem.bounds.along(x, -1e-9 * largest(&scales.coarse) / largest(&g), &g);
        let advice = match is_finite(&downhill).then(|| problem.objective.fault(&downhill)).flatten() {
            Some(fault) => format!(
                "The point is on the edge of the domain: just beyond it, {fault}. If the edge itself is outside, the best \
                 value is only approached. Otherwise state the edge as a bound, or change variables."
            ),
            None if self.method.descends() => "Try another method or start, or rescale the variables.".into(),
            None => "Take a larger rate, or let it decay more slowly.".into(),
        };
        let message = match norm(&problem.bounds.free_part(x, &g)) {
            slope if slope.is_finite() => {
                format!("Not stationary: the gradient's length is {}, but {cause}. {advice}", rounded(slope, 3))
            }
            _ => format!("The gradient is not finite here, and probing could not settle what the point is. {advice}"),
        };
        let candidate = Candidate { problem, x, f, g: &g, scales, standard: Standard::Final };
        let fall = deepest(&candidate.prober(problem.noise(x, f, &g)).all_around());
        Verdict { lower: fall.map(|fall| fall.to), ..Verdict::new(Status::Stalled, message) }
    }
}

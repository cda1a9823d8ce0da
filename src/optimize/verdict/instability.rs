//! How a rule with no safeguard goes wrong: it leaves the domain, blows up, goes round, or never settles.

use itertools::Itertools;

use super::judge::{FREE_WORK, Judge};
use super::{Standard, Status, Verdict};
use crate::diagnostic::digits::rounded;
use crate::optimize::Method;
use crate::optimize::curvature::{Curvature, stable_rate};
use crate::optimize::vector::{dot, is_finite, largest, listed, minus, norm, zip};

/// Iterates have blown up once they are this many times further out than the start and the first step.
pub const BLOWN_UP: f64 = 1e8;
/// How many steps ahead a schedule is consulted.
const FORESIGHT: u64 = 1_000_000;
/// A rule that cannot go on has run off if it is this many times further out.
const RUN_OFF: f64 = 100.0;
/// How often a copy of the run is looked at, to see whether it blows up.
const LOOKS_AHEAD: u64 = 32;
/// The steps in which a copy that is far out must come back.
const STEPS_TO_RETURN: u64 = 512;
/// How far a rule is moved from where it stopped, as a share of a long move.
const NUDGE: f64 = 1e-4;
/// Hovering is not judged before this many steps, epochs and marks.
const LEAST_STEPS: u64 = 300;
const LEAST_EPOCHS: u64 = 10;
const LEAST_MARKS: usize = 30;

impl Judge<'_> {
    /// The verdict when the next step leads to `point`, where not all is finite.
    pub(super) fn spoiled(&self, point: &[f64]) -> Verdict {
        let (objective, step) = (&self.problem.objective, self.t + 1);
        if let Some(verdict) = self.ran_off() {
            return verdict;
        }
        let value = objective.value(point);
        if value == f64::NEG_INFINITY
            && let Some(verdict) = self.unbounded().or_else(|| self.at_a_pole())
        {
            return verdict;
        }
        if value.is_infinite() || point.iter().any(|x| x.is_infinite()) {
            return self.diverged(&format!("step {step} overflows"));
        }
        let fault = is_finite(point).then(|| objective.fault(point)).flatten();
        let message = match fault {
            Some(fault) => format!(
                "Step {step} would leave the domain, at {}: {fault}. Take shorter steps, or use `minimize`, which \
                 backs off.",
                listed(point, 6)
            ),
            None => format!(
                "Step {step} cannot be computed: the gradient or the rule gives no number at this point. Start \
                 elsewhere."
            ),
        };
        Verdict::new(Status::Undefined, message)
    }

    /// How far `x` is from the start, in units of the start's size or of the first step.
    pub(super) fn spread(&self, x: &[f64]) -> f64 {
        let start = &self.trail.start.x;
        let first = self.trail.first.as_ref().map_or(0.0, |first| largest(&minus(&first.x, start)));
        largest(&minus(x, start)) / first.max(largest(start))
    }

    pub(super) fn blown_up(&self) -> Option<Verdict> {
        (!self.method.descends() && self.is_lost(self.method)).then(|| self.ran_off())?
    }

    /// Whether a method is far out and not on its way back, as Newton's is after a leap from near an inflection.
    fn is_lost(&self, method: &dyn Method) -> bool {
        let returns = || {
            let mut copy = method.boxed();
            let stride = self.stride_ahead(STEPS_TO_RETURN / LOOKS_AHEAD);
            let spreads = (0..LOOKS_AHEAD).map_while(|_| {
                (copy.advance(stride).halt.is_none() && is_finite(copy.point())).then(|| self.spread(copy.point()))
            });
            // One that swings ever wider can pass close by the start, but not twice in a row.
            spreads.tuple_windows().any(|(one, next)| one.max(next) < RUN_OFF)
        };
        self.spread(method.point()) > BLOWN_UP && !returns()
    }

    /// The steps between looks at a copy of the run.
    fn stride_ahead(&self, most: u64) -> u64 {
        (FREE_WORK / self.method.cost().max(1) / LOOKS_AHEAD).clamp(1, most)
    }

    /// For a rule that cannot go on, whether that is because it has run far from the start, uphill or down.
    pub(super) fn ran_off(&self) -> Option<Verdict> {
        let far = self.spread(self.method.point()) > RUN_OFF;
        if self.f < self.trail.start.f(self.problem) {
            return (far || self.age() >= 10).then(|| self.unbounded())?;
        }
        far.then(|| self.diverged(&self.climb()))
    }

    fn climb(&self) -> String {
        let (from, to) = (self.shown(self.trail.start.f(self.problem)), self.shown(self.f));
        format!("f has gone from {from} to {to} by step {}", self.t)
    }

    /// Whether a run that has climbed above its start would blow up if it went on, as a copy of it shows.
    pub(super) fn about_to_blow_up(&self) -> Option<Verdict> {
        if self.method.descends() || self.age() < 3 || self.f <= self.trail.start.f(self.problem) {
            return None;
        }
        let mut copy = self.method.boxed();
        let stride = self.stride_ahead(self.age());
        let escapes = (0..LOOKS_AHEAD).any(|_| {
            let halted = copy.advance(stride).halt.is_some();
            !halted && self.is_lost(&*copy)
        });
        escapes.then(|| self.diverged(&format!("{}, and goes on growing", self.climb())))
    }

    fn diverged(&self, evidence: &str) -> Verdict {
        let advice = self.rate_advice("at the start", &self.trail.start.x);
        let advice = advice.unwrap_or_else(|| match self.set_off_uphill() {
            true => "The first step pointed uphill, as with a negative rate, or Newton's where f curves down.".into(),
            false => "Take a smaller rate, start nearer, or use `minimize`.".into(),
        });
        Verdict::new(Status::Diverged, format!("The iterates blow up: {evidence}. {advice}"))
    }

    fn set_off_uphill(&self) -> bool {
        let start = &self.trail.start.x;
        self.trail
            .first
            .as_ref()
            .is_some_and(|first| dot(&self.problem.value_and_gradient(start).1, &minus(&first.x, start)) > 0.0)
    }

    fn rate_advice(&self, place: &str, x: &[f64]) -> Option<String> {
        let rate = self.method.fixed_rate()?;
        if rate < 0.0 {
            return Some(format!("lr is {}, and a negative rate steps uphill. Make it positive.", rounded(rate, 4)));
        }
        let eigenvalue = Curvature::at(&self.problem.objective, x, &[]).highest_eigenvalue()?;
        let stable = stable_rate(eigenvalue)?;
        let caveat = if rate >= stable { "" } else { ", but f is more curved elsewhere on the way, so go lower still" };
        let [rate, stable, eigenvalue] = [rate, stable, eigenvalue].map(|number| rounded(number, 4));
        Some(format!(
            "The largest stable rate {place} is {stable} (2 over the Hessian's largest eigenvalue, {eigenvalue}); \
             lr is {rate}{caveat}."
        ))
    }

    /// Whether the point has stopped, or keeps coming back.
    pub(super) fn repeating(&self) -> Option<Verdict> {
        let period = self.trail.period()?;
        let settled = self.examine(Standard::Final);
        if period == 1 {
            let stalled =
                || self.fixed_point().unwrap_or_else(|| self.stalled("the steps are too small to change the point"));
            return settled.or_else(|| self.unbounded()).or_else(|| (!self.changes_later(1, 1e-6)).then(stalled));
        }
        let points = self.trail.recent.iter().tail(period).map(|mark| &mark.x[..]).collect_vec();
        // Going round in the last digits is convergence.
        let x = self.method.point();
        let sizes = self.trail.scales(x).coarse;
        let is_tiny = points.iter().all(|point| (0..x.len()).all(|i| (point[i] - x[i]).abs() <= 1e-6 * sizes[i]));
        settled
            .filter(|verdict| is_tiny && verdict.status.is_stationary())
            .or_else(|| is_tiny.then(|| self.fixed_point())?)
            .or_else(|| (!self.changes_later(period as u64, 1e-6)).then(|| self.cycle(&points)))
    }

    /// Whether a rule that has stopped is held there: from a little way downhill, it steps back up.
    fn fixed_point(&self) -> Option<Verdict> {
        let (problem, x) = (self.problem, self.method.point());
        let gradient = problem.bounds.free_part(x, &problem.value_and_gradient(x).1);
        let long_move = largest(&zip(&gradient, &self.trail.scales(x).coarse, |slope, size| slope / size)).recip();
        let downhill = problem.bounds.along(x, -NUDGE * long_move, &gradient);
        let mut copy = self.method.moved_to(&downhill)?;
        copy.advance(1);
        (dot(&problem.value_and_gradient(&downhill).1, &minus(copy.point(), &downhill)) > 0.0).then(|| {
            let message = format!(
                "The rule is at its own fixed point, where the gradient's length is {} and not 0: a projection, a \
                 threshold or a decay in the rule balances the gradient. This is what the rule converges to, and \
                 `minimize` finds the minimum of f itself.",
                rounded(norm(&gradient), 3)
            );
            Verdict::new(Status::Stalled, message)
        })
    }

    fn cycle(&self, points: &[&[f64]]) -> Verdict {
        const MOST_SHOWN: usize = 4;
        let route = points.iter().take(MOST_SHOWN).map(|point| listed(point, 5)).join(" -> ");
        let more = if points.len() > MOST_SHOWN { " and so on" } else { "" };
        let value = |point: &[f64]| self.problem.objective.value(point);
        let lowest = points.iter().min_by(|a, b| value(a).total_cmp(&value(b)));
        let advice = lowest.and_then(|lowest| self.rate_advice("on the cycle", lowest));
        let advice = advice.unwrap_or_else(|| "Take a smaller or decaying rate, or start elsewhere.".into());
        Verdict::new(
            Status::Cycle,
            format!("The iterates repeat every {} steps: {route}{more}. {advice}", points.len()),
        )
    }

    /// Whether a schedule has something else in store: whether the next `steps` steps, taken at some later time, would
    /// lead elsewhere by more than a `share` of the way that they go now.
    fn changes_later(&self, steps: u64, share: f64) -> bool {
        let path = |mut method: Box<dyn Method>| {
            let step = |_| {
                method.advance(1);
                minus(method.point(), self.method.point())
            };
            (0..steps).flat_map(step).collect_vec()
        };
        let Some(now) = self.method.postponed(0).map(path) else { return false };
        // Each delay is a sixteenth longer than the last, or twice as long if steps are dear.
        let spacing = if steps.saturating_mul(self.method.cost()) <= FREE_WORK { 16 } else { 1 };
        let delays = std::iter::successors(Some(1), |delay| Some(delay + 1 + delay / spacing));
        let copies = delays.take_while(|&delay| delay <= FORESIGHT).map_while(|delay| self.method.postponed(delay));
        copies.map(path).any(|later| largest(&minus(&later, &now)) > share * largest(&now))
    }

    /// Whether f has been going up and down about one level, no lower of late than well before.
    pub(super) fn hovering(&self, status: Status) -> Option<Verdict> {
        let epoch = self.method.steps_per_epoch();
        let is_young = self.age() < LEAST_STEPS.max(LEAST_EPOCHS * epoch.unwrap_or(0));
        if self.method.descends() || is_young || self.trail.marks.len() < LEAST_MARKS {
            return None;
        }
        // A remark on a run that goes on is not worth a pass over all the data at every mark.
        let stride = if status != Status::Stalled && self.problem.objective.cost() > FREE_WORK { 3 } else { 1 };
        let values: Vec<f64> = self.trail.marks.iter().step_by(stride).map(|mark| mark.f(self.problem)).collect();
        let (lowest, highest) = values.iter().copied().minmax().into_option()?;
        let excess = |part: &[f64]| part.iter().map(|f| f - lowest).sum::<f64>() / part.len() as f64;
        let (early, late) = values.split_at(values.len() / 2);
        let turns = late.iter().tuple_windows().filter(|&(a, b, c)| (b - a) * (c - b) < 0.0).count();
        if turns < late.len() / 4 || excess(late) < 0.9 * excess(early) || highest - lowest <= 1e-13 * lowest.abs() {
            return None;
        }
        if status == Status::Stalled && self.changes_later(1, 0.5) {
            return None;
        }
        let (cause, or) = match epoch {
            Some(_) => ("at the noise floor of its batches", ", or take larger batches"),
            None => ("without settling", ""),
        };
        let (since, low, high) = (self.trail.marks[0].t, self.shown(lowest), self.shown(highest));
        let advice = format!("Anneal the rate, as in `lr = 0.1/(1 + 0.01t)`{or}.");
        Some(Verdict::new(
            status,
            format!("Hovering {cause}: since step {since}, f has wandered between {low} and {high}. {advice}"),
        ))
    }
}

//! Judging a run: by its point if that is stationary, and otherwise by how it has been moving.

use itertools::Itertools;

use super::probe::Prober;
use super::runaway::falls_forever;
use super::{Standard, Status, Trail, Verdict, examine};
use crate::optimize::curvature::Curvature;
use crate::optimize::vector::{is_finite, largest, listed, minus, norm, rounded};
use crate::optimize::{Halt, Method, Problem};

/// Operations that a verdict may always spend: well under a millisecond.
const POCKET_MONEY: u64 = 300_000;
/// Iterates have blown up once they are this many times further out than the start and the first step.
const BLOWN_UP: f64 = 1e8;

/// Why the stepping ended.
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
        self.problem.hessian_cost() <= POCKET_MONEY.max(steps.saturating_mul(self.method.cost()) / 8)
    }

    /// A verdict that should stop a run in its course.
    pub fn in_passing(&self, may_examine: bool) -> Option<Verdict> {
        if self.method.descends() {
            // Such a method halts by itself, unless it has somewhere to run to.
            let suspect = self.spread(self.method.point()) > BLOWN_UP || (self.age() >= 30 && may_examine);
            return suspect.then(|| self.unbounded()).flatten();
        }
        let stationary = may_examine.then(|| self.examine(Standard::Tight)).flatten();
        stationary
            .or_else(|| self.repeating())
            .or_else(|| self.blown_up(self.method.point()))
            .or_else(|| self.method.steps_per_epoch().and_then(|_| self.hovering(Status::Stalled)))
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
            Ending::Condition => {
                let verdict = self.is_affordable(self.age()).then(|| self.examine(Standard::Loose)).flatten();
                verdict.unwrap_or_else(|| Verdict::new(Status::Running, format!("The condition holds at step {t}.")))
            }
            Ending::Paused { steps } => {
                let verdict =
                    self.is_affordable(steps).then(|| self.at_rest(Standard::Loose, Status::Running)).flatten();
                verdict
                    .or_else(|| self.blown_up(self.method.point()))
                    .unwrap_or_else(|| Verdict::new(Status::Running, self.progress()))
            }
            Ending::Limit => {
                let verdict = self
                    .at_rest(Standard::Final, Status::Limit)
                    .or_else(|| self.unbounded())
                    .or_else(|| self.drifting());
                verdict.unwrap_or_else(|| {
                    let advice = if self.method.descends() { "another method" } else { "a larger rate" };
                    Verdict::new(
                        Status::Limit,
                        format!("{} `run` goes on, and {advice} may be faster.", self.progress()),
                    )
                })
            }
        }
    }

    fn age(&self) -> u64 {
        self.t - self.trail.start.t
    }

    fn shown(&self, f: f64) -> String {
        rounded(self.problem.sense.shown(f), 6)
    }

    fn examine(&self, standard: Standard) -> Option<Verdict> {
        let x = self.method.point();
        examine(self.problem, x, &self.trail.yardstick(x), standard)
    }

    /// A verdict on a run that could go on.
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
        let verb = if change > 0.0 { "risen" } else { "fallen" };
        format!("No verdict yet: f has {verb} by {} since step {}.", rounded(change.abs(), 3), earlier.t)
    }

    fn halted(&self, halt: Halt) -> Verdict {
        let examined = self.examine(Standard::Final);
        if let Some(verdict) = examined.clone().filter(|verdict| verdict.status.is_stationary()) {
            return verdict;
        }
        let name = self.method.name();
        self.unbounded().or(examined).or_else(|| self.blown_up(self.method.point())).unwrap_or_else(|| match halt {
            Halt::Undefined(reason) => Verdict::new(
                Status::Undefined,
                format!(
                    "Step {} cannot be computed: {reason}. Start elsewhere, or use `trust`, which has a safeguard.",
                    self.t + 1
                ),
            ),
            Halt::Stuck(reason) => {
                self.drifting().unwrap_or_else(|| self.stalled(&format!("`{name}` stopped because {reason}")))
            }
        })
    }

    fn stalled(&self, cause: &str) -> Verdict {
        let (problem, x) = (self.problem, self.method.point());
        let (f, g) = problem.slope(x);
        let lengths = &self.trail.yardstick(x).coarse;
        let prober = Prober { problem, x, f, margin: 4.0 * problem.noise(x, f, &g), lengths, curvature: None };
        let downhill = problem.bounds.along(x, -1e-9 * largest(lengths) / largest(&g), &g);
        let advice = match problem.objective.fault(&downhill).filter(|_| is_finite(&downhill)) {
            Some(fault) => format!(
                "The point is on the edge of the domain: just beyond it, {fault}. State the edge as a bound, or change variables."
            ),
            None => "Try another method or start, or rescale the variables.".into(),
        };
        let slope = rounded(norm(&problem.bounds.free_part(x, &g)), 3);
        let verdict = Verdict::new(
            Status::Stalled,
            format!("Not stationary: the gradient's length is {slope}, but {cause}. {advice}"),
        );
        Verdict { lower: prober.lowest(&prober.all_around()).map(|(lower, _)| lower), ..verdict }
    }

    fn spoiled(&self, point: &[f64]) -> Verdict {
        let (objective, step) = (&self.problem.objective, self.t + 1);
        if let Some(verdict) = self.unbounded().or_else(|| self.blown_up(self.method.point())) {
            return verdict;
        }
        let fault = objective.fault(point).filter(|_| is_finite(point));
        if fault.is_none() && (point.iter().any(|x| x.is_infinite()) || objective.value(point).is_infinite()) {
            return self.diverged(&format!("step {step} overflows"));
        }
        let message = match fault {
            Some(fault) => format!(
                "Step {step} would leave the domain, at {}: {fault}. Take shorter steps, or use `minimize`, which backs off.",
                listed(point, 6)
            ),
            None => format!(
                "Step {step} cannot be computed: the gradient or the rule gives no number at this point. Start elsewhere."
            ),
        };
        Verdict::new(Status::Undefined, message)
    }

    /// How far `x` is from the start, in units of the start's size or of the first step.
    fn spread(&self, x: &[f64]) -> f64 {
        let start = &self.trail.start.x;
        let first = self.trail.first.as_ref().map_or(0.0, |first| largest(&minus(&first.x, start)));
        largest(&minus(x, start)) / first.max(largest(start))
    }

    fn blown_up(&self, x: &[f64]) -> Option<Verdict> {
        if self.method.descends() || self.spread(x) <= BLOWN_UP || self.spread(x).is_nan() {
            return None;
        }
        if self.f < self.trail.start.f(self.problem) {
            return self.unbounded();
        }
        let (from, to) = (self.shown(self.trail.start.f(self.problem)), self.shown(self.f));
        Some(self.diverged(&format!("f has gone from {from} to {to} in {} steps", self.age())))
    }

    /// Whether a run that has climbed above its start would blow up if it went on, as a copy of it shows.
    fn about_to_blow_up(&self) -> Option<Verdict> {
        if self.method.descends() || self.age() < 3 || self.f <= self.trail.start.f(self.problem) {
            return None;
        }
        let mut copy = self.method.boxed();
        let stride = (POCKET_MONEY / self.method.cost().max(1) / 32).clamp(1, self.age());
        let escapes = (0..32).any(|_| {
            let halted = copy.advance(stride).halt.is_some();
            !halted && self.spread(copy.point()) > BLOWN_UP
        });
        let (from, to) = (self.shown(self.trail.start.f(self.problem)), self.shown(self.f));
        escapes.then(|| {
            self.diverged(&format!("f has gone from {from} to {to} in {} steps, and goes on growing", self.age()))
        })
    }

    fn diverged(&self, evidence: &str) -> Verdict {
        let advice = self.rate_advice("the start", &self.trail.start.x);
        let advice = advice.unwrap_or_else(|| "Take a smaller rate, start nearer, or use `minimize`.".into());
        Verdict::new(Status::Diverged, format!("The iterates blow up: {evidence}. {advice}"))
    }

    fn rate_advice(&self, place: &str, x: &[f64]) -> Option<String> {
        let (rate, stable) = (self.method.fixed_rate()?, stable_rate(self.problem, x)?);
        let advice = if rate >= stable { "" } else { ", but f is more curved further on, so go lower still" };
        Some(format!(
            "The largest stable rate at {place} is {} (2 over the Hessian's largest eigenvalue, {}); lr is {}{advice}.",
            rounded(stable, 4),
            rounded(2.0 / stable, 4),
            rounded(rate, 4)
        ))
    }

    fn unbounded(&self) -> Option<Verdict> {
        let x = self.method.point();
        let lengths = self.trail.yardstick(x).coarse;
        let (direction, limit) = falls_forever(self.problem, x, &self.trail.earlier(self.t).x, &lengths)?;
        let toward = if limit.is_finite() { format!("toward {}", self.shown(limit)) } else { "without limit".into() };
        let fastest = (0..x.len()).max_by(|&i, &j| direction[i].abs().total_cmp(&direction[j].abs()))?;
        Some(self.runs_away(&toward, fastest, direction[fastest]))
    }

    /// A runaway along a curved valley, which no ray can follow.
    fn drifting(&self) -> Option<Verdict> {
        let (x, origin) = (self.method.point(), &self.trail.origin);
        let growth = |i: usize| x[i].abs() / origin.x[i].abs().max(largest(&origin.x));
        let fastest = (0..x.len()).max_by(|&i, &j| growth(i).total_cmp(&growth(j)))?;
        let (_, g) = self.problem.slope(x);
        let (step, _) = Curvature::at(&self.problem.objective, x, &g).descent(&g)?;
        let outward =
            step[fastest] * x[fastest] > 0.0 || x[fastest].abs() > self.trail.earlier(self.t).x[fastest].abs();
        let far = x[fastest].abs() > 1e3 * largest(&origin.x).max(1.0);
        let open = !self.problem.bounds.of(fastest).0.is_finite() && x[fastest] < 0.0
            || !self.problem.bounds.of(fastest).1.is_finite() && x[fastest] > 0.0;
        (self.method.descends() && far && outward && open)
            .then(|| self.runs_away("along a curved valley", fastest, x[fastest]))
    }

    fn runs_away(&self, how: &str, coordinate: usize, heading: f64) -> Verdict {
        let (goal, falling) = (Status::goal(self.problem.sense), self.problem.sense.pick("falling", "rising"));
        let (name, sign) = (self.problem.objective.name(coordinate), if heading < 0.0 { "-" } else { "+" });
        let message = format!(
            "No {goal} this way: f keeps {falling} {how} as {name} runs to {sign}infinity. Add bounds, or start elsewhere."
        );
        Verdict::new(Status::Unbounded, message)
    }

    fn repeating(&self) -> Option<Verdict> {
        let period = self.trail.period()?;
        // Going round in the last digit is convergence.
        let settled = self.examine(Standard::Final);
        if period == 1 {
            return settled
                .or_else(|| self.unbounded())
                .or_else(|| Some(self.stalled("the steps are too small to change the point")));
        }
        let points = || self.trail.recent.iter().rev().take(period).rev().map(|mark| &mark.x);
        let x = self.method.point();
        let sizes = self.trail.yardstick(x).coarse;
        let tiny = points().all(|point| (0..x.len()).all(|i| (point[i] - x[i]).abs() <= 1e-6 * sizes[i]));
        settled.filter(|verdict| tiny && verdict.status.is_stationary()).or_else(|| {
            let route = points().take(4).map(|point| listed(point, 5)).join(" -> ");
            let advice = self
                .rate_advice("this point", x)
                .unwrap_or_else(|| "Take a smaller or decaying rate, or start elsewhere.".into());
            let more = if period > 4 { " -> ..." } else { "" };
            Some(Verdict::new(
                Status::Cycle,
                format!("The iterates repeat every {period} steps: {route}{more}. {advice}"),
            ))
        })
    }

    /// Whether f has been going up and down about one level, no lower of late than well before.
    fn hovering(&self, status: Status) -> Option<Verdict> {
        let epoch = self.method.steps_per_epoch();
        if self.method.descends() || self.age() < (10 * epoch.unwrap_or(0)).max(300) || self.trail.marks.len() < 30 {
            return None;
        }
        let values: Vec<f64> = self.trail.marks.iter().map(|mark| mark.f(self.problem)).collect();
        let (lowest, highest) = values.iter().copied().minmax().into_option()?;
        let excess = |part: &[f64]| part.iter().map(|f| f - lowest).sum::<f64>() / part.len() as f64;
        let (early, late) = values.split_at(values.len() / 2);
        let turns = late.iter().tuple_windows().filter(|&(a, b, c)| (b - a) * (c - b) < 0.0).count();
        if turns < late.len() / 4 || excess(late) < 0.9 * excess(early) || highest - lowest <= 1e-13 * lowest.abs() {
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

/// The largest rate at which gradient descent is stable near `x`: 2 over the Hessian's largest eigenvalue.
pub fn stable_rate(problem: &Problem, x: &[f64]) -> Option<f64> {
    let highest = Curvature::at(&problem.objective, x, x).highest_eigenvalue()?;
    (highest > 0.0).then(|| 2.0 / highest)
}

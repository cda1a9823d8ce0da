//! Line searches along a direction, bent to stay within the bounds.
//!
//! Nocedal and Wright, Numerical Optimization, algorithms 3.1, 3.5 and 3.6. Once differences in value drown in
//! rounding error, slopes alone decide, as in the approximate Wolfe conditions of Hager and Zhang (2005).

use std::cell::RefCell;

use super::bracket::{Bracket, Trial, longer};
use super::context::{EvaluatedPoint, StepContext, number, vector};
use super::trials::{Outcome, SearchRecord, TrialNumbers, Tried};
use super::{Choice, MethodOption, Range, Setting};
use crate::diagnostic::{Error, Result, interrupt};
use crate::fail;
use crate::optimize::vector::{dot, largest};
use crate::optimize::{Halt, StepLine};

const MOST_TRIALS: usize = 80;
/// Of more trials, an explanation shows the first and the last.
const MOST_SHOWN: usize = 60;
const MOST_SHRINKINGS: usize = 100_000;
const MOST_EXPANSIONS: usize = 24;
/// The share of the decrease promised by the slope that a step must achieve.
pub const SUFFICIENT: f64 = 1e-4;

pub const OPTION: MethodOption = MethodOption {
    name: "search",
    meaning: "the line search; `exact` matches a hand calculation",
    default: Setting::Word("wolfe"),
    range: Range::Words(&["wolfe", "exact"]),
};

pub const C1: MethodOption = MethodOption {
    name: "c1",
    meaning: "the share of the decrease promised by the slope that a step must achieve",
    default: Setting::Number(SUFFICIENT),
    range: Range::Between(0.0, 1.0),
};

/// Enough for a direction that brings its own length.
pub const C2: MethodOption = MethodOption {
    name: "c2",
    meaning: "the share of the slope that a Wolfe search may leave",
    default: Setting::Number(LOOSE),
    range: Range::Between(0.0, 1.0),
};
const LOOSE: f64 = 0.9;
/// An exact search leaves no more of the slope than this.
const FLAT: f64 = 1e-13;

#[derive(Clone, Copy)]
pub enum Search {
    /// Multiplies the length by `shrink` until the share `c1` of the promised decrease is achieved.
    Armijo {
        c1: f64,
        shrink: f64,
    },
    /// Also brings the slope down to the share `c2` of its first size.
    Wolfe {
        c1: f64,
        c2: f64,
    },
    Exact,
}

/// A first length for a direction with no natural scale: a move about as large as the point.
pub fn first_length(here: &EvaluatedPoint, direction: &[f64]) -> f64 {
    let size = largest(&here.x);
    (if size > 0.0 { 0.5 * size } else { 1.0 } / largest(direction)).min(f64::MAX)
}

impl Default for Search {
    fn default() -> Self {
        Self::Wolfe { c1: SUFFICIENT, c2: LOOSE }
    }
}

impl Search {
    /// The one that a method's options ask for.
    pub fn of(choice: &Choice) -> Self {
        match choice.get(OPTION.name) {
            _ if choice.get(C1.name).is_none() => Self::Exact,
            Some(Setting::Word("exact")) => Self::Exact,
            Some(Setting::Word("armijo")) => Self::Armijo { c1: choice.number("c1"), shrink: choice.number("shrink") },
            _ => Self::Wolfe { c1: choice.number("c1"), c2: choice.number("c2") },
        }
    }

    /// Refuses constants that the search would ignore, or that no length need satisfy.
    pub fn check(choice: &Choice) -> Result<()> {
        let unused: &[&str] = match Self::of(choice) {
            Self::Wolfe { c1, c2 } if c1 >= c2 => fail!("a Wolfe search needs c1 < c2, and these are {c1} and {c2}"),
            Self::Exact => &["c1", "c2"],
            Self::Armijo { .. } => &["c2"],
            _ => &[],
        };
        choice.changed().find(|(name, _)| unused.contains(name)).map_or(Ok(()), |(name, _)| {
            let error = Error::new(format!("the search `{}` has no use for `{name}`", choice.word(OPTION.name)));
            Err(error.hint("add `search = wolfe`"))
        })
    }

    /// What it looks for, in symbols.
    pub fn goal(self) -> &'static str {
        match self {
            Self::Armijo { .. } => "shrink alpha until f(theta + alpha*d) <= f(theta) + c1*alpha*dot(g, d)",
            Self::Wolfe { .. } => {
                "find alpha with f(theta + alpha*d) <= f(theta) + c1*alpha*dot(g, d) and |slope| <= c2*|dot(g, d)|"
            }
            Self::Exact => "alpha minimizes f(theta + alpha*d)",
        }
    }

    /// The point reached and the length of the step to it, starting with the length `first`.
    pub fn run(
        self,
        context: &mut StepContext,
        here: &EvaluatedPoint,
        direction: &[f64],
        first: f64,
    ) -> Result<(EvaluatedPoint, f64), Halt> {
        let ray = Ray { context, here, direction, tried: RefCell::new(context.is_explaining().then(Vec::new)) };
        let origin = ray.trial(0.0, here);
        if origin.slope >= 0.0 || origin.slope.is_nan() {
            return Err(Halt::Stuck("no direction leads downhill".into()));
        }
        let found = match self {
            Self::Armijo { c1, shrink } => ray.backtrack(first, c1, shrink),
            Self::Wolfe { c1, c2 } => ray.bracket(origin, first, c1, c2),
            Self::Exact => ray.bracket(origin, first, SUFFICIENT, FLAT),
        };
        let (next, alpha) = found.ok_or_else(|| Halt::Stuck("the line search finds no lower point".into()))?;
        let slope = ray.trial(alpha, &next).slope;
        if let Some(tried) = ray.tried.take() {
            let lines = ray.lines(self, &tried, origin, Trial { alpha, f: next.f, slope });
            context.add_search(lines, SearchRecord { tried, alpha });
        }
        let formula = if context.problem.bounds.is_open() { "theta + alpha*d" } else { "clip(theta + alpha*d)" };
        context.note("update", format_args!("theta = {formula}"), || {
            format!("theta = {} + {}*{} = {}", vector(&here.x), number(alpha), vector(direction), vector(&next.x))
        });
        Ok((next, alpha))
    }
}

struct Ray<'a> {
    context: &'a StepContext<'a>,
    here: &'a EvaluatedPoint,
    direction: &'a [f64],
    /// Kept only for an explanation.
    tried: RefCell<Option<Vec<Tried>>>,
}

impl Ray<'_> {
    fn point(&self, alpha: f64) -> Vec<f64> {
        self.context.problem.bounds.along(&self.here.x, alpha, self.direction)
    }

    fn trial(&self, alpha: f64, evaluated: &EvaluatedPoint) -> Trial {
        let (bounds, d) = (&self.context.problem.bounds, self.direction);
        let moving = |&i: &usize| d[i] != 0.0 && !bounds.blocks(i, evaluated.x[i], d[i]);
        let slope = match bounds.is_open() {
            true => dot(&evaluated.g, d),
            false => (0..d.len()).filter(moving).map(|i| evaluated.g[i] * d[i]).sum(),
        };
        Trial { alpha, f: evaluated.f, slope }
    }

    /// The change in value that the gradient promises for a move to `x`.
    fn promised(&self, x: &[f64]) -> f64 {
        let moves = x.iter().zip(&self.here.x).zip(&self.here.g).filter(|((new, old), _)| new != old);
        moves.map(|((new, old), slope)| (new - old) * slope).sum::<f64>().min(0.0)
    }

    fn record(&self, alpha: f64, outcome: Outcome) {
        self.tried.borrow_mut().iter_mut().for_each(|tried| tried.push(Tried { alpha, outcome }));
    }

    /// The working of a search from the `origin` to where it `ended`.
    fn lines(&self, search: Search, tried: &[Tried], origin: Trial, ended: Trial) -> Vec<StepLine> {
        let [alpha, f0, f1, s0, s1] = [ended.alpha, origin.f, ended.f, origin.slope, ended.slope].map(number);
        let (c1, c2) = match search {
            Search::Armijo { c1, .. } => (c1, None),
            Search::Wolfe { c1, c2 } => (c1, Some(c2)),
            Search::Exact => {
                let numbers = format!("alpha = {alpha}: f goes from {f0} to {f1}, its slope along d from {s0} to {s1}");
                return vec![StepLine::new("line search", search.goal(), numbers)];
            }
        };
        let constants = c2.map_or(format!("c1 = {c1}"), |c2| format!("c1 = {c1}, c2 = {c2}"));
        let opening =
            StepLine::new("line search", search.goal(), format!("f(theta) = {f0}, dot(g, d) = {s0}, {constants}"));
        let line = |(index, &Tried { alpha, outcome }): (usize, &Tried)| {
            let x = self.point(alpha);
            let ceiling = number(origin.f + c1 * self.promised(&x));
            let Trial { f, slope, .. } = self.trial(alpha, &self.context.evaluated(x));
            let slopes = c2.map(|c2| [slope, -c2 * origin.slope].map(number));
            outcome.line(index + 1, TrialNumbers { alpha: number(alpha), f: number(f), ceiling, slopes })
        };
        let is_shown = |(index, _): &(usize, &Tried)| *index < MOST_SHOWN || index + 1 == tried.len();
        let best = tried
            .last()
            .filter(|last| !matches!(last.outcome, Outcome::Accepted | Outcome::Level))
            .map(|_| StepLine::new("best trial", format!("alpha = {alpha}"), "no trial meets both conditions".into()));
        [opening].into_iter().chain(tried.iter().enumerate().filter(is_shown).map(line)).chain(best).collect()
    }

    fn backtrack(&self, first: f64, c1: f64, shrink: f64) -> Option<(EvaluatedPoint, f64)> {
        let judge = |x: Vec<f64>| match self.context.value(&x) {
            f if f.is_nan() => Err(Outcome::Undefined),
            f if f > self.here.f + c1 * self.promised(&x) => Err(Outcome::TooHigh),
            _ if self.context.barrier(&self.here.x, self.here.f, &x).is_some() => Err(Outcome::PastAPole),
            _ => Some(self.context.evaluated(x)).filter(|at| self.context.is_usable(at)).ok_or(Outcome::Undefined),
        };
        let lengths = std::iter::successors(Some(first), |alpha| Some(alpha * shrink)).take(MOST_SHRINKINGS);
        let mut trials = lengths
            .map(|alpha| (self.point(alpha), alpha))
            .take_while(|(x, _)| *x != self.here.x && !interrupt::requested());
        trials.find_map(|(x, alpha)| {
            let judged = judge(x);
            self.record(alpha, judged.as_ref().err().copied().unwrap_or(Outcome::Accepted));
            Some((judged.ok()?, alpha))
        })
    }

    /// Grows the length until a minimum is bracketed, then closes in on it.
    fn bracket(&self, origin: Trial, first: f64, c1: f64, c2: f64) -> Option<(EvaluatedPoint, f64)> {
        let mut bracket = Bracket::new(origin);
        let (mut alpha, mut best) = (first, None::<EvaluatedPoint>);
        for count in 0..MOST_TRIALS {
            let x = self.point(alpha);
            let is_spent = if bracket.high.is_some() {
                x == best.as_ref().unwrap_or(self.here).x
            } else {
                count >= MOST_EXPANSIONS
            };
            if is_spent || interrupt::requested() {
                break;
            }
            let evaluated = self.context.evaluated(x);
            let (trial, low) = (self.trial(alpha, &evaluated), bracket.low);
            let promised = self.promised(&evaluated.x);
            let is_sufficient = evaluated.f <= origin.f + c1 * promised;
            // Slopes may excuse the token decrease that is usually asked for, but not more than that.
            let level = low.f.min(origin.f + (c1 - SUFFICIENT).max(0.0) * promised);
            let is_level = || evaluated.f <= level + self.context.noise(self.here) && trial.slope < -origin.slope;
            if !self.context.is_usable(&evaluated) {
                self.record(alpha, Outcome::Undefined);
                bracket.high = Some(trial);
            } else if !(is_sufficient && evaluated.f <= low.f || is_level()) {
                self.record(alpha, if is_sufficient { Outcome::NoBetter } else { Outcome::TooHigh });
                bracket.high = Some(trial);
            } else if let Some((share, wall)) = self.context.barrier(&self.here.x, self.here.f, &evaluated.x) {
                self.record(alpha, Outcome::PastAPole);
                bracket.high = Some(Trial { f: f64::INFINITY, ..self.trial(share * alpha, &wall) });
            } else if trial.slope.abs() <= -c2 * origin.slope {
                self.record(alpha, if is_sufficient { Outcome::Accepted } else { Outcome::Level });
                return Some((evaluated, alpha));
            } else {
                self.record(alpha, Outcome::TooSteep);
                bracket.lower_to(trial);
                best = Some(evaluated);
            }
            alpha = match bracket.high {
                None => longer(low, trial, count),
                Some(high) => bracket.inside(high, count),
            };
        }
        let is_gain =
            |evaluated: &EvaluatedPoint| evaluated.f < origin.f || bracket.low.slope.abs() < -0.9 * origin.slope;
        best.filter(|evaluated| evaluated.x != self.here.x && is_gain(evaluated))
            .map(|evaluated| (evaluated, bracket.low.alpha))
    }
}

//! StepLine searches along a direction, bent to stay within the bounds.
//!
//! Nocedal and Wright, Numerical Optimization, algorithms 3.1, 3.5 and 3.6. Once differences in value drown in
//! rounding error, slopes alone decide, as in the approximate Wolfe conditions of Hager and Zhang (2005).

use super::context::{EvaluatedPoint, StepContext, number, vector};
use super::{Choice, MethodOption, Range, Setting};
use crate::diagnostic::interrupt;
use crate::optimize::Halt;
use crate::optimize::vector::{dot, largest};

const MOST_TRIALS: usize = 80;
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

#[derive(Clone, Copy)]
pub enum Search {
    /// Multiplies the length by `shrink` until the share `c` of the promised decrease is achieved.
    Armijo {
        c: f64,
        shrink: f64,
    },
    /// Also brings the slope down to this share of its first size.
    Wolfe(f64),
    Exact,
}

/// A length along the line, with the value and slope there.
#[derive(Clone, Copy)]
struct Trial {
    alpha: f64,
    f: f64,
    slope: f64,
}

/// A first length for a direction with no natural scale: a move about as large as the point.
pub fn first_length(here: &EvaluatedPoint, direction: &[f64]) -> f64 {
    let size = largest(&here.x);
    (if size > 0.0 { 0.5 * size } else { 1.0 } / largest(direction)).min(f64::MAX)
}

impl Search {
    /// Enough for a direction that brings its own length, and what conjugate gradients need.
    pub const LOOSE: Self = Self::Wolfe(0.9);
    pub const CLOSE: Self = Self::Wolfe(0.1);

    /// This search, unless [`OPTION`] asks for the exact one.
    pub fn unless_exact(self, choice: &Choice) -> Self {
        if choice.word(OPTION.name) == "exact" { Self::Exact } else { self }
    }

    /// The point reached and the length of the step to it, starting with the length `first`.
    pub fn run(
        self,
        context: &mut StepContext,
        here: &EvaluatedPoint,
        direction: &[f64],
        first: f64,
    ) -> Result<(EvaluatedPoint, f64), Halt> {
        let ray = Ray { context, here, direction };
        let origin = ray.trial(0.0, here);
        if origin.slope >= 0.0 || origin.slope.is_nan() {
            return Err(Halt::Stuck("no direction leads downhill".into()));
        }
        let (found, formula) = match self {
            Self::Armijo { c, shrink } => (
                ray.backtrack(first, c, shrink),
                "shrink alpha until f(theta + alpha*d) <= f(theta) + c*alpha*dot(g, d)",
            ),
            Self::Wolfe(flatness) => {
                (ray.bracket(origin, first, flatness), "alpha lowers f enough, and flattens the slope along d")
            }
            Self::Exact => (ray.bracket(origin, first, 1e-13), "alpha minimizes f(theta + alpha*d)"),
        };
        let (next, alpha) = found.ok_or_else(|| Halt::Stuck("the line search finds no lower point".into()))?;
        let slope = ray.trial(alpha, &next).slope;
        context.note("line search", formula, || {
            let [alpha, f0, f1, s0, s1] = [alpha, here.f, next.f, origin.slope, slope].map(number);
            format!("alpha = {alpha}: f goes from {f0} to {f1}, its slope along d from {s0} to {s1}")
        });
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

    fn backtrack(&self, first: f64, c: f64, shrink: f64) -> Option<(EvaluatedPoint, f64)> {
        let lengths = std::iter::successors(Some(first), |alpha| Some(alpha * shrink)).take(MOST_SHRINKINGS);
        lengths
            .map(|alpha| (self.point(alpha), alpha))
            .take_while(|(x, _)| *x != self.here.x && !interrupt::requested())
            .filter(|(x, _)| self.context.value(x) <= self.here.f + c * self.promised(x))
            .filter(|(x, _)| self.context.barrier(&self.here.x, self.here.f, x).is_none())
            .map(|(x, alpha)| (self.context.evaluated(x), alpha))
            .find(|(evaluated, _)| self.context.is_usable(evaluated))
    }

    /// Grows the length until a minimum is bracketed, then closes in on it.
    fn bracket(&self, origin: Trial, first: f64, flatness: f64) -> Option<(EvaluatedPoint, f64)> {
        let mut bracket = Bracket { low: origin, high: None, retreat: 0.5, width: f64::INFINITY };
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
            let is_lower = evaluated.f <= low.f && evaluated.f <= origin.f + SUFFICIENT * self.promised(&evaluated.x);
            let is_level =
                || evaluated.f <= low.f.min(origin.f) + self.context.noise(self.here) && trial.slope < -origin.slope;
            if !self.context.is_usable(&evaluated) || !(is_lower || is_level()) {
                bracket.high = Some(trial);
            } else if let Some((share, wall)) = self.context.barrier(&self.here.x, self.here.f, &evaluated.x) {
                bracket.high = Some(Trial { f: f64::INFINITY, ..self.trial(share * alpha, &wall) });
            } else if trial.slope.abs() <= -flatness * origin.slope {
                return Some((evaluated, alpha));
            } else {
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

struct Bracket {
    /// The best trial so far, and one such that a minimum lies between the two.
    low: Trial,
    high: Option<Trial>,
    /// The share of the length that was kept on the last retreat toward the origin.
    retreat: f64,
    /// How far apart the ends were at the trial before.
    width: f64,
}

impl Bracket {
    fn lower_to(&mut self, trial: Trial) {
        if trial.slope * (trial.alpha - self.low.alpha) > 0.0 {
            self.high = Some(self.low);
        }
        self.low = trial;
    }

    /// The length to try after trial number `count`: by interpolation, or by halving where that gains too little.
    fn inside(&mut self, high: Trial, count: usize) -> f64 {
        let (low, span) = (self.low, high.alpha - self.low.alpha);
        let is_sluggish = span.abs() > 0.66 * std::mem::replace(&mut self.width, span.abs());
        let guess = interpolate(low, high).map(|guess| (guess - low.alpha) / span);
        let share = match guess.filter(|share| (0.0..1.0).contains(share)) {
            // Nothing is acceptable yet, so the length may be wrong by many orders of magnitude.
            _ if low.alpha == 0.0 && (guess.is_none() || count >= 4) => {
                self.retreat = (0.5 * self.retreat).max(2e-4);
                self.retreat
            }
            Some(share) if low.alpha == 0.0 => share.clamp(0.01, 0.9),
            Some(share) if !is_sluggish || count.is_multiple_of(2) => share.max(1e-6),
            _ => 0.5,
        };
        low.alpha + share * span
    }
}

/// The length to try after trial number `count`, while f keeps falling. It grows more boldly as that goes on.
fn longer(before: Trial, last: Trial, count: usize) -> f64 {
    let most = if count < 6 { 4.0 } else { 32.0 } * last.alpha;
    match interpolate(before, last).filter(|&guess| guess > last.alpha) {
        Some(guess) => guess.clamp(1.1 * last.alpha, most),
        None if count < 2 => 2.0 * last.alpha,
        None => most,
    }
}

/// The minimizer of the cubic through two trials, or of the parabola through their slopes if the values are too close.
fn interpolate(a: Trial, b: Trial) -> Option<f64> {
    let span = b.alpha - a.alpha;
    let guess = if (b.f - a.f).abs() <= 1e-9 * a.f.abs() {
        a.alpha + span * a.slope / (a.slope - b.slope)
    } else {
        let d1 = a.slope + b.slope - 3.0 * (b.f - a.f) / span;
        let scale = largest(&[d1, a.slope, b.slope]);
        let d2 = span.signum() * scale * ((d1 / scale).powi(2) - a.slope / scale * (b.slope / scale)).sqrt();
        b.alpha - span * (b.slope + d2 - d1) / (b.slope - a.slope + 2.0 * d2)
    };
    guess.is_finite().then_some(guess)
}

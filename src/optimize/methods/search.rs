//! Line searches along a direction, bent to stay within the bounds.
//!
//! Nocedal and Wright, Numerical Optimization, algorithms 3.1, 3.5 and 3.6. Once differences in value drown in
//! rounding error, slopes alone decide, as in the approximate Wolfe conditions of Hager and Zhang (2005).

use super::descent::{Bench, Site, number, vector};
use super::{Choice, Knob, Range, Setting};
use crate::diagnostic::interrupt;
use crate::optimize::Halt;
use crate::optimize::vector::{dot, largest};

const MOST_TRIALS: usize = 80;
const MOST_EXPANSIONS: usize = 24;
/// The share of the decrease promised by the slope that a step must achieve.
pub const SUFFICIENT: f64 = 1e-4;

pub const OPTION: Knob = Knob {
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
pub fn first_length(here: &Site, direction: &[f64]) -> f64 {
    let size = largest(&here.x);
    (if size > 0.0 { 0.5 * size } else { 1.0 } / largest(direction)).min(f64::MAX)
}

impl Search {
    /// The search that [`OPTION`] asks for.
    pub fn chosen(choice: &Choice, flatness: f64) -> Self {
        if choice.get(OPTION.name) == Some(Setting::Word("exact")) { Self::Exact } else { Self::Wolfe(flatness) }
    }

    /// The point reached and the length of the step to it, starting with the length `first`.
    pub fn run(self, bench: &mut Bench, here: &Site, direction: &[f64], first: f64) -> Result<(Site, f64), Halt> {
        let line = Line { bench, here, direction };
        let origin = line.trial(0.0, here);
        if origin.slope >= 0.0 || origin.slope.is_nan() {
            return Err(Halt::Stuck("no direction leads downhill".into()));
        }
        let (found, formula) = match self {
            Self::Armijo { c, shrink } => (
                line.backtrack(first, c, shrink),
                "shrink alpha until f(theta + alpha*d) <= f(theta) + c*alpha*dot(g, d)",
            ),
            Self::Wolfe(flatness) => {
                (line.bracket(origin, first, flatness), "alpha lowers f enough, and flattens the slope along d")
            }
            Self::Exact => (line.bracket(origin, first, 1e-13), "alpha minimizes f(theta + alpha*d)"),
        };
        let (next, alpha) = found.ok_or_else(|| Halt::Stuck("the line search finds no lower point".into()))?;
        let slope = line.trial(alpha, &next).slope;
        bench.note("line search", formula, || {
            let [alpha, f0, f1, s0, s1] = [alpha, here.f, next.f, origin.slope, slope].map(number);
            format!("alpha = {alpha}: f goes from {f0} to {f1}, its slope along d from {s0} to {s1}")
        });
        let formula = if bench.problem.bounds.is_open() { "theta + alpha*d" } else { "clip(theta + alpha*d)" };
        bench.note("update", &format!("theta = {formula}"), || {
            format!("theta = {} + {}*{} = {}", vector(&here.x), number(alpha), vector(direction), vector(&next.x))
        });
        Ok((next, alpha))
    }
}

struct Line<'a> {
    bench: &'a Bench<'a>,
    here: &'a Site,
    direction: &'a [f64],
}

impl Line<'_> {
    fn point(&self, alpha: f64) -> Vec<f64> {
        self.bench.problem.bounds.along(&self.here.x, alpha, self.direction)
    }

    fn trial(&self, alpha: f64, site: &Site) -> Trial {
        let (bounds, d) = (&self.bench.problem.bounds, self.direction);
        let moving = |&i: &usize| d[i] != 0.0 && !bounds.blocks(i, site.x[i], d[i]);
        let slope = match bounds.is_open() {
            true => dot(&site.g, d),
            false => (0..d.len()).filter(moving).map(|i| site.g[i] * d[i]).sum(),
        };
        Trial { alpha, f: site.f, slope }
    }

    /// The change in value that the gradient promises for a move to `x`.
    fn promised(&self, x: &[f64]) -> f64 {
        let moves = x.iter().zip(&self.here.x).zip(&self.here.g).filter(|((new, old), _)| new != old);
        moves.map(|((new, old), slope)| (new - old) * slope).sum::<f64>().min(0.0)
    }

    fn backtrack(&self, first: f64, c: f64, shrink: f64) -> Option<(Site, f64)> {
        let lengths = std::iter::successors(Some(first), |alpha| Some(alpha * shrink)).take(100_000);
        lengths
            .map(|alpha| (self.point(alpha), alpha))
            .take_while(|(x, _)| *x != self.here.x && !interrupt::requested())
            .filter(|(x, _)| self.bench.value(x) <= self.here.f + c * self.promised(x))
            .map(|(x, alpha)| (self.bench.site(x), alpha))
            .find(|(site, _)| self.bench.is_usable(site))
    }

    /// Grows the length until a minimum is bracketed between `low` and `high`, then closes in on it.
    fn bracket(&self, origin: Trial, first: f64, flatness: f64) -> Option<(Site, f64)> {
        let (mut low, mut high, mut best) = (origin, None::<Trial>, None::<(Site, f64)>);
        let (mut alpha, mut retreat, mut width) = (first, 0.25_f64, f64::INFINITY);
        for count in 0..MOST_TRIALS {
            let x = self.point(alpha);
            let unmoved = x == best.as_ref().map_or(self.here, |(site, _)| site).x;
            if interrupt::requested() || (high.is_some() && unmoved) || (high.is_none() && count >= MOST_EXPANSIONS) {
                break;
            }
            let site = self.bench.site(x);
            let trial = self.trial(alpha, &site);
            let lower = site.f <= low.f && site.f <= origin.f + SUFFICIENT * self.promised(&site.x);
            let level = || site.f <= low.f.min(origin.f) + self.bench.noise(self.here) && trial.slope < -origin.slope;
            let previous = low;
            if self.bench.is_usable(&site) && (lower || level()) {
                if trial.slope.abs() <= -flatness * origin.slope {
                    return Some((site, alpha));
                }
                if trial.slope * (alpha - low.alpha) > 0.0 {
                    high = Some(low);
                }
                (low, best) = (trial, Some((site, alpha)));
            } else {
                high = Some(trial);
            }
            alpha = match high {
                None => {
                    let most = if count < 6 { 4.0 } else { 32.0 } * alpha;
                    let guess = interpolate(previous, low).filter(|&guess| guess > alpha);
                    guess.map_or(if count < 2 { 2.0 * alpha } else { most }, |guess| guess.clamp(1.1 * alpha, most))
                }
                Some(high) => {
                    let span = high.alpha - low.alpha;
                    let share = interpolate(low, high).map(|guess| (guess - low.alpha) / span);
                    let sluggish = span.abs() > 0.66 * std::mem::replace(&mut width, span.abs());
                    let share = match share.filter(|share| (0.0..1.0).contains(share)) {
                        _ if low.alpha == 0.0 && (share.is_none() || count >= 4) => {
                            // Nothing acceptable yet, so the length may be wrong by many orders of magnitude.
                            retreat = (0.5 * retreat).max(1e-4);
                            2.0 * retreat
                        }
                        Some(share) if low.alpha == 0.0 => share.clamp(0.01, 0.9),
                        Some(share) if !sluggish || count % 2 == 0 => share.max(1e-6),
                        _ => 0.5,
                    };
                    low.alpha + share * span
                }
            };
        }
        best.filter(|(site, _)| site.x != self.here.x && (site.f < origin.f || low.slope.abs() < -0.9 * origin.slope))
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

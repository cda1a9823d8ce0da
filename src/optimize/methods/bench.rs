//! What a method works with during one step: counted calls of the objective, the bounds, and the account of the step.

use std::cell::Cell;
use std::fmt::Display;
use std::sync::OnceLock;

use itertools::Itertools;

use crate::diagnostic::digits::rounded;
use crate::optimize::curvature::Curvature;
use crate::optimize::vector::{axis, dot, is_finite, listed, minus, plus};
use crate::optimize::{Account, Arrow, Evaluations, Halt, Line, Problem};

/// How often a direction is chosen again, after coordinates have been put onto their bounds.
const MOST_LANDINGS: usize = 3;
/// How far short of a pole f is looked at, as a share of the way there.
const BARRIER_GAP: f64 = 1e-6;
/// The digits of a number in an account, and the most rows of a matrix.
const DIGITS: usize = 5;
const LARGEST_SHOWN: usize = 4;

/// A point with its value and gradient.
#[derive(Clone)]
pub struct Site {
    pub x: Vec<f64>,
    pub f: f64,
    pub g: Vec<f64>,
    noise: OnceLock<f64>,
}

impl Site {
    pub fn new(x: Vec<f64>, f: f64, g: Vec<f64>) -> Self {
        Self { x, f, g, noise: OnceLock::new() }
    }
}

/// A strategy's access to the problem during one step.
pub struct Bench<'a> {
    pub problem: &'a Problem,
    pub spent: Cell<Evaluations>,
    /// Set by a strategy that knows this step to be its last.
    pub converged: bool,
    account: Option<Account>,
}

impl<'a> Bench<'a> {
    pub fn new(problem: &'a Problem) -> Self {
        Self { problem, spent: Cell::default(), converged: false, account: None }
    }

    /// One that writes down what is done on it.
    pub fn with_account(problem: &'a Problem) -> Self {
        Self { account: Some(Account::default()), ..Self::new(problem) }
    }

    pub fn count(&self, evaluations: Evaluations) {
        self.spent.set(self.spent.get() + evaluations);
    }

    pub fn value(&self, x: &[f64]) -> f64 {
        self.count(Evaluations::VALUE);
        self.problem.objective.value(x)
    }

    pub fn site(&self, x: Vec<f64>) -> Site {
        self.count(Evaluations::GRADIENT);
        let (f, g) = self.problem.slope(&x);
        Site::new(x, f, g)
    }

    pub fn hessian(&mut self, site: &Site) -> Curvature {
        self.count(Evaluations::HESSIAN);
        let hessian = Curvature::at(&self.problem.objective, &site.x, &site.g);
        self.note("Hessian", "H = hess(theta)", || format!("H = {}", matrix(&hessian)));
        hessian
    }

    /// Differences in value below this mean nothing near `site`.
    pub fn noise(&self, site: &Site) -> f64 {
        // Beside a pole the last digit of x moves f by as much as f itself, and that must not excuse a rise.
        let at_pole =
            || site.x.iter().zip(&site.g).any(|(x, slope)| (1e3 * f64::EPSILON * x * slope).abs() > site.f.abs());
        *site.noise.get_or_init(|| if at_pole() { 0.0 } else { self.problem.noise(&site.x, site.f, &site.g) })
    }

    pub fn free_gradient(&self, site: &Site) -> Vec<f64> {
        self.problem.bounds.free_part(&site.x, &site.g)
    }

    /// Whether a method can go on from `site`.
    pub fn is_usable(&self, site: &Site) -> bool {
        site.f.is_finite() && is_finite(&site.x) && (is_finite(&site.g) || is_finite(&self.free_gradient(site)))
    }

    /// If the way from `here`, where the value is `f`, to `x` crosses a pole or a cusp that f rises to, the share of the way to it and the site
    /// just short of it. A minimum then lies before it, however low f is beyond.
    pub fn barrier(&self, here: &[f64], f: f64, x: &[f64]) -> Option<(f64, Site)> {
        let objective = &self.problem.objective;
        let sides = Some(objective.poles(here)).filter(|sides| !sides.is_empty())?;
        let is_beyond = |x: &[f64]| {
            objective.poles(x).iter().zip(&sides).any(|(now, before)| now * before.signum() < 0.0 && *before != 0.0)
        };
        let way = is_beyond(x).then(|| minus(x, here))?;
        let (mut near, mut far) = (0.0_f64, 1.0_f64);
        while far - near > BARRIER_GAP * far && far > f64::MIN_POSITIVE {
            let middle = near.midpoint(far);
            (near, far) = if is_beyond(&plus(here, middle, &way)) { (near, middle) } else { (middle, far) };
        }
        let share = near * (1.0 - BARRIER_GAP);
        Some((share, self.site(plus(here, share, &way)))).filter(|(_, site)| dot(&site.g, &way) > 0.0 || site.f > f)
    }

    /// The direction that `choose` picks when given the coordinates to keep still. Those that it would push through a
    /// bound almost at once go onto the bound instead, and it picks again (a two-metric projection).
    pub fn direction(
        &self,
        here: &Site,
        mut choose: impl FnMut(&[usize]) -> Option<Vec<f64>>,
    ) -> Result<Vec<f64>, Halt> {
        let bounds = &self.problem.bounds;
        let mut choose = |held: &[usize]| {
            choose(held).filter(|d| is_finite(d)).ok_or_else(|| Halt::Stuck("the direction cannot be computed".into()))
        };
        let mut held = bounds.held(&here.x, &here.g);
        let mut direction = choose(&held)?;
        let mut landings = Vec::new();
        for _ in 0..if bounds.is_open() { 0 } else { MOST_LANDINGS } {
            let gap = |i: usize| if direction[i] < 0.0 { bounds.of(i).0 } else { bounds.of(i).1 } - here.x[i];
            let jams = |&i: &usize| gap(i).abs() < 0.01 * direction[i].abs() && gap(i) * here.g[i] <= 0.0;
            let jammed: Vec<(usize, f64)> = (0..here.x.len()).filter(jams).map(|i| (i, gap(i))).collect();
            if jammed.is_empty() {
                break;
            }
            held.extend(jammed.iter().map(|&(i, _)| i));
            landings.extend(jammed);
            direction = choose(&held)?;
        }
        // Twice the gap, so that rounding cannot leave the coordinate just short of its bound.
        landings.into_iter().for_each(|(i, gap)| direction[i] = 2.0 * gap);
        Ok(direction)
    }

    pub fn note(&mut self, rule: &str, formula: impl Display, numbers: impl FnOnce() -> String) {
        if let Some(account) = &mut self.account {
            account.lines.push(Line::new(rule, formula.to_string(), numbers()));
        }
    }

    pub fn arrow(&mut self, label: &str, from: &[f64], length: f64, direction: &[f64]) {
        if let Some(account) = &mut self.account {
            account.arrows.push(Arrow::new(label, from, &plus(from, length, direction)));
        }
    }

    pub fn into_account(self) -> Account {
        self.account.unwrap_or_default()
    }
}

/// A number, or a vector, as the account of a step shows it.
pub fn number(value: f64) -> String {
    rounded(value, DIGITS)
}

pub fn vector(values: &[f64]) -> String {
    listed(values, DIGITS)
}

/// In full if it is small.
pub fn matrix(matrix: &Curvature) -> String {
    let n = matrix.weights.len();
    if n > LARGEST_SHOWN {
        return format!("a {n} by {n} matrix");
    }
    let rows = (0..n).map(|i| vector(&matrix.times(&axis(n, i, 1.0))));
    format!("[{}]", rows.format(", ")).replace('(', "[").replace(')', "]")
}

//! What a method works with during one step: counted calls of the objective, the bounds, and the explanation of the
//! step.

use std::cell::Cell;
use std::fmt::Display;
use std::sync::OnceLock;

use itertools::Itertools;

use super::trials::SearchRecord;
use crate::diagnostic::digits::rounded;
use crate::optimize::curvature::Curvature;
use crate::optimize::vector::{axis, dot, is_finite, listed, minus, plus};
use crate::optimize::{Arrow, Evaluations, Halt, Problem, StepExplanation, StepLine};

/// How often a direction is chosen again, after coordinates have been put onto their bounds.
const MOST_LANDINGS: usize = 3;
/// How far short of a pole f is looked at, as a share of the way there.
const BARRIER_GAP: f64 = 1e-6;
/// The digits of a number in an explanation, and the most rows of a matrix.
const DIGITS: usize = 5;
const LARGEST_SHOWN: usize = 6;

/// A point with its value and gradient.
#[derive(Clone)]
pub struct EvaluatedPoint {
    pub x: Vec<f64>,
    pub f: f64,
    pub g: Vec<f64>,
    noise: OnceLock<f64>,
}

impl EvaluatedPoint {
    pub fn new(x: Vec<f64>, f: f64, g: Vec<f64>) -> Self {
        Self { x, f, g, noise: OnceLock::new() }
    }
}

/// A strategy's access to the problem during one step.
pub struct StepContext<'a> {
    pub problem: &'a Problem,
    pub spent: Cell<Evaluations>,
    /// Set by a strategy that knows this step to be its last.
    pub converged: bool,
    explanation: Option<StepExplanation>,
    /// The last line search, if the step is being explained.
    pub search: Option<SearchRecord>,
}

impl<'a> StepContext<'a> {
    pub fn new(problem: &'a Problem) -> Self {
        Self { problem, spent: Cell::default(), converged: false, explanation: None, search: None }
    }

    /// One that writes down what is done on it.
    pub fn with_explanation(problem: &'a Problem) -> Self {
        Self { explanation: Some(StepExplanation::default()), ..Self::new(problem) }
    }

    pub fn count(&self, evaluations: Evaluations) {
        self.spent.set(self.spent.get() + evaluations);
    }

    pub fn value(&self, x: &[f64]) -> f64 {
        self.count(Evaluations::VALUE);
        self.problem.objective.value(x)
    }

    pub fn evaluated(&self, x: Vec<f64>) -> EvaluatedPoint {
        self.count(Evaluations::GRADIENT);
        let (f, g) = self.problem.value_and_gradient(&x);
        EvaluatedPoint::new(x, f, g)
    }

    pub fn hessian(&mut self, evaluated: &EvaluatedPoint) -> Curvature {
        self.count(Evaluations::HESSIAN);
        let hessian = Curvature::at(&self.problem.objective, &evaluated.x, &evaluated.g);
        self.note("Hessian", "H = hess(theta)", || format!("H = {}", matrix(&hessian)));
        hessian
    }

    /// Differences in value below this mean nothing near `evaluated`.
    pub fn noise(&self, evaluated: &EvaluatedPoint) -> f64 {
        // Beside a pole the last digit of x moves f by as much as f itself, and that must not excuse a rise.
        let at_pole = || {
            evaluated
                .x
                .iter()
                .zip(&evaluated.g)
                .any(|(x, slope)| (1e3 * f64::EPSILON * x * slope).abs() > evaluated.f.abs())
        };
        *evaluated
            .noise
            .get_or_init(|| if at_pole() { 0.0 } else { self.problem.noise(&evaluated.x, evaluated.f, &evaluated.g) })
    }

    pub fn free_gradient(&self, evaluated: &EvaluatedPoint) -> Vec<f64> {
        self.problem.bounds.free_part(&evaluated.x, &evaluated.g)
    }

    /// Whether a method can go on from `evaluated`.
    pub fn is_usable(&self, evaluated: &EvaluatedPoint) -> bool {
        evaluated.f.is_finite()
            && is_finite(&evaluated.x)
            && (is_finite(&evaluated.g) || is_finite(&self.free_gradient(evaluated)))
    }

    /// If the way from `here`, where the value is `f`, to `x` crosses a pole or a cusp that f rises to, the share of
    /// the way to it and the point just short of it. A minimum then lies before it, however low f is beyond.
    pub fn barrier(&self, here: &[f64], f: f64, x: &[f64]) -> Option<(f64, EvaluatedPoint)> {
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
        Some((share, self.evaluated(plus(here, share, &way))))
            .filter(|(_, evaluated)| dot(&evaluated.g, &way) > 0.0 || evaluated.f > f)
    }

    /// The direction that `choose` picks when given the coordinates to keep still. Those that it would push through a
    /// bound almost at once go onto the bound instead, and it picks again (a two-metric projection).
    pub fn direction(
        &self,
        here: &EvaluatedPoint,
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

    pub fn is_explaining(&self) -> bool {
        self.explanation.is_some()
    }

    pub fn add_search(&mut self, lines: Vec<StepLine>, record: SearchRecord) {
        self.explanation.get_or_insert_default().lines.extend(lines);
        self.search = Some(record);
    }

    pub fn note(&mut self, rule: &str, formula: impl Display, numbers: impl FnOnce() -> String) {
        if let Some(explanation) = &mut self.explanation {
            explanation.lines.push(StepLine::new(rule, formula.to_string(), numbers()));
        }
    }

    pub fn arrow(&mut self, label: &str, from: &[f64], length: f64, direction: &[f64]) {
        if let Some(explanation) = &mut self.explanation {
            explanation.arrows.push(Arrow::new(label, from, &plus(from, length, direction)));
        }
    }

    pub fn into_explanation(self) -> StepExplanation {
        self.explanation.unwrap_or_default()
    }
}

/// A number, or a vector, as the explanation of a step shows it.
pub fn number(value: f64) -> String {
    rounded(value, DIGITS)
}

pub fn vector(values: &[f64]) -> String {
    listed(values, DIGITS)
}

/// In full if it is small.
pub fn matrix(matrix: &Curvature) -> String {
    symmetric(matrix.weights.len(), |v| matrix.times(v))
}

/// The symmetric matrix that has these products with vectors.
pub fn symmetric(n: usize, times: impl Fn(&[f64]) -> Vec<f64>) -> String {
    if n > LARGEST_SHOWN {
        return format!("a {n} by {n} matrix");
    }
    let rows = (0..n).map(|i| vector(&times(&axis(n, i, 1.0))));
    format!("[{}]", rows.format(", ")).replace('(', "[").replace(')', "]")
}

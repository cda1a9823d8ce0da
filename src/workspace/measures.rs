//! How fast a run went: its steps to a tolerance, and its observed order of convergence.

use std::fmt;

use itertools::Itertools;

use crate::diagnostic::Result;
use crate::diagnostic::digits::rounded;
use crate::optimize::vector::{dot, minus, norm};
use crate::optimize::verdict::{Scales, Standard, examine};
use crate::optimize::{Problem, Row, Run, Status};
use crate::output::figure::thinned;

/// Rough floating-point operations that reading one run's history may take.
const WORK: u64 = 100_000_000;
/// A gradient this much shorter than the first is mostly rounding error.
const NOISE: f64 = 1e-13;

/// A step of a run, without the point and state that would take so much memory.
#[derive(Clone, Copy)]
pub struct Sample {
    pub t: u64,
    pub f: f64,
    pub grad_norm: f64,
    /// The distance to the run's final point.
    error: f64,
}

/// Rough operations in looking at one step of a run.
pub fn cost_of_a_step(run: &Run) -> u64 {
    let objective = &run.problem().objective;
    objective.cost().max(50 * objective.dimension() as u64)
}

pub fn samples(run: &Run, steps: &[u64]) -> Result<Vec<Sample>> {
    const NUMBERS_AT_ONCE: usize = 4_000_000;
    let mut samples = Vec::new();
    for steps in steps.chunks((NUMBERS_AT_ONCE / run.point().len()).max(1)) {
        let sample = |Row { t, x, f, grad_norm, .. }| Sample { t, f, grad_norm, error: norm(&minus(&x, run.point())) };
        samples.extend(run.rows(steps.iter().copied())?.into_iter().map(sample));
    }
    Ok(samples)
}

pub struct Measures {
    /// The first step at which the gradient is no longer than the tolerance.
    pub arrival: Option<u64>,
    pub order: Option<Order>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Order {
    /// Landed on the point, as Newton's method does on a quadratic.
    Finite,
    /// Each error is about the last to this power.
    Power(f64),
    /// Faster and faster, but by no steady power.
    Superlinear,
    /// The gradient shrinks by this factor each step.
    Linear(f64),
    Sublinear,
}

impl fmt::Display for Order {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Finite => f.write_str("finite"),
            Self::Power(order) => write!(f, "{order:.1}"),
            Self::Linear(factor) => write!(f, "1 (×{})", rounded(factor, 2 + (-(1.0 - factor).log10()) as usize)),
            Self::Superlinear => f.write_str("> 1"),
            Self::Sublinear => f.write_str("< 1"),
        }
    }
}

impl Measures {
    /// A long history is read at thinned steps, and then closely around the first of those that has arrived.
    pub fn of(run: &Run, tolerance: f64) -> Result<Self> {
        let most = (WORK / cost_of_a_step(run)).clamp(30, 10_000);
        let between = |first: u64, last: u64| {
            samples(run, &thinned(last - first, most).into_iter().map(|t| first + t).collect_vec())
        };
        let mut rows = between(0, run.t())?;
        let order = order(&rows, norm(run.point()));
        let arrival = loop {
            match rows.iter().position(|row| row.grad_norm <= tolerance) {
                Some(i) if i > 0 && rows[i].t > rows[i - 1].t + 1 => rows = between(rows[i - 1].t, rows[i].t)?,
                found => break found.map(|i| rows[i].t),
            }
        };
        Ok(Self { arrival, order })
    }
}

/// What kind of stationary point `point` is, if any, judged on the scale of the way from `start`.
pub fn status_at(problem: &Problem, point: &[f64], start: &[f64]) -> Option<Status> {
    examine(problem, point, &Scales::new(point, [start]), Standard::Loose).map(|verdict| verdict.status)
}

/// `size` is the length of the final point.
fn order(rows: &[Sample], size: f64) -> Option<Order> {
    let first = rows.first()?;
    let clean = rows.iter().position(|row| row.grad_norm <= NOISE * first.grad_norm).unwrap_or(rows.len());
    let (approach, landed) = (&rows[..clean], clean < rows.len());
    if landed && approach.last()?.grad_norm > 1e-3 * first.grad_norm {
        return Some(Order::Finite);
    }
    power(approach, size).or_else(|| finish(approach)).or_else(|| rate(approach))
}

/// The slope of `ln eₖ₊₁` against `ln eₖ` over the last few distances `e` to the end, if they fall faster and faster.
fn power(rows: &[Sample], size: f64) -> Option<Order> {
    let errors = rows.iter().rev().map(|row| (row.t, row.error));
    let steps = errors.skip_while(|&(_, error)| error <= 1e-14 * size).tuple_windows();
    let falling = steps.take_while(|((t, after), (s, before))| *t == s + 1 && *after < 0.4 * before).take(4);
    let (after, before): (Vec<f64>, Vec<f64>) =
        falling.map(|((_, after), (_, before))| (after.ln(), before.ln())).unzip();
    let mean = before.iter().sum::<f64>() / before.len() as f64;
    let centred = before.iter().map(|log| log - mean).collect_vec();
    let order = dot(&centred, &after) / dot(&centred, &centred);
    (before.len() > 1 && after[0] - before[0] < -3.0 && order > 1.15).then_some(Order::Power(order))
}

/// For a run that gained many digits: from the steps that its middle digits took, and those that its last ones did.
/// A slow start, such as the way along a valley, then counts for nothing.
fn finish(rows: &[Sample]) -> Option<Order> {
    let (first, last) = (rows.first()?.grad_norm.ln(), rows.last()?.grad_norm.ln());
    let third = Some((first - last) / 3.2).filter(|&third| third > 100f64.ln())?;
    // When the gradient fell below a level for good.
    let passed = |thirds: f64| {
        let level = first - thirds * third;
        let (before, after) = rows.iter().tuple_windows().filter(|(before, _)| before.grad_norm.ln() > level).last()?;
        let share = (before.grad_norm.ln() - level) / (before.grad_norm / after.grad_norm).ln();
        Some(before.t as f64 + share * (after.t - before.t) as f64)
    };
    let (earlier, later) = (passed(2.0)? - passed(1.0)?, passed(3.0)? - passed(2.0)?);
    let factor = (-third / later).exp();
    match later / earlier {
        // One step shows no rate.
        _ if earlier + later < 1.0 => None,
        ..0.9 if factor < 0.3 => Some(Order::Superlinear),
        ..1.5 => Some(Order::Linear(factor)),
        _ => None,
    }
}

/// From the largest gradient in each of the last three quarters of the run, which sees past an oscillation.
fn rate(rows: &[Sample]) -> Option<Order> {
    let quarter = rows.last()?.t / 4;
    let peak = |from: u64, to: u64| {
        rows.iter().filter(|row| (from..to).contains(&row.t)).map(|row| row.grad_norm.ln()).reduce(f64::max)
    };
    let [second, third, fourth] = [1, 2, 3].map(|k| peak(k * quarter, (k + 1) * quarter));
    let (earlier, later) = (third? - second?, fourth? - third?);
    let latest = peak(4 * quarter - quarter / 4, u64::MAX)? - fourth?;
    if earlier >= 0.0 || later >= -1e-9 || rows.last()?.grad_norm.ln() >= fourth? + 0.1 * later {
        return None;
    }
    // Under a linear rate the logarithm falls by as much in each quarter. Under a power of t it falls by less in each.
    if later < 0.7 * earlier || later < -3.0 {
        return (latest > 3.0 * later).then(|| Order::Linear((later / quarter as f64).exp()));
    }
    (latest > later && quarter >= 10).then_some(Order::Sublinear)
}

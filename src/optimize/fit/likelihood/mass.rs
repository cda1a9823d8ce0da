//! Whether a formula is a density: over which column and which range it adds up to 1.
//!
//! Books print a density without its support, so the likely ranges are all tried.

use std::f64::consts::{PI, TAU};

use itertools::{Itertools, iproduct};

use super::logarithm::logarithm;
use crate::diagnostic::Result;
use crate::eval::Formulas;
use crate::expr::postorder;
use crate::optimize::fit::Regression;
use crate::optimize::fit::periodogram::extent;
use crate::optimize::vector::{axis, plus};

/// How near to 1 a total must be. The rule is rough across a kink.
const TOLERANCE: f64 = 0.01;
/// The step and the reach of the tanh-sinh rule (Takahasi and Mori, 1974), which bears a singularity at an end.
const STEP: f64 = 0.3;
const NODES: i32 = 12;
/// The data are cut at so many quantiles, and so many ends are tried on each side of them.
const PIECES: usize = 8;
const MOST_HALVINGS: usize = 16;
const MOST_ENDS: usize = 5;
/// Over more whole numbers than this, the integral stands in for the sum.
const MOST_TERMS: f64 = 20_000.0;
/// With more columns than a few, each is tried in one row only.
const FEW_COLUMNS: usize = 8;
const MOST_COLUMNS: usize = 100;

#[derive(Clone, Copy, PartialEq)]
pub struct Support {
    /// Which of the inputs the density is over.
    pub column: usize,
    /// Whether it is over the whole numbers.
    pub is_discrete: bool,
    pub ends: [f64; 2],
}

#[derive(Clone, Copy)]
pub enum Mass {
    One(Support),
    /// The same for all values of the parameters, so the estimates are right.
    Constant(Support, f64),
    Unknown,
}

pub(super) struct Scale<'a> {
    sample: &'a Regression,
    logarithm: Formulas,
}

impl<'a> Scale<'a> {
    /// The density is taken by its logarithm, whose parts do not overflow.
    pub fn new(sample: &'a Regression) -> Result<Self> {
        let log = logarithm(&sample.model, &sample.parameters, &|_| false)?.value;
        Ok(Self { sample, logarithm: sample.compile(&[log])? })
    }

    /// Whether it is a density in the other rows that are tried too. It is none where the outcome is censored.
    pub fn holds_throughout(&self, support: Support, total: f64, point: &[f64]) -> bool {
        let is_own = |&(column, is_discrete, _): &_| (column, is_discrete) == (support.column, support.is_discrete);
        self.cases().into_iter().filter(is_own).all(|(column, is_discrete, row)| {
            self.totals(column, is_discrete, row, point).iter().any(|(_, own)| (own / total - 1.0).abs() <= TOLERANCE)
        })
    }

    /// A total may be 1 by chance, so it is taken again at other parameters.
    pub fn weigh(&self, point: &[f64]) -> Mass {
        let others = self.nudged(point);
        let is_close = |a: f64, b: f64, tolerance: f64| a.is_normal() && (a / b - 1.0).abs() <= tolerance;
        let mut found = Mass::Unknown;
        for (column, is_discrete, row) in self.cases() {
            let totals = self.totals(column, is_discrete, row, point);
            let again = self.totals(column, is_discrete, row, &others);
            let is_one = |(_, total): &&(Support, f64)| is_close(*total, 1.0, TOLERANCE);
            let best = totals.iter().filter(is_one).min_by(|a, b| (a.1 - 1.0).abs().total_cmp(&(b.1 - 1.0).abs()));
            if let Some((support, _)) = best.filter(|_| again.iter().any(|total| is_one(&total))) {
                return Mass::One(*support);
            }
            let stays =
                |(a, b): &(&(Support, f64), &(Support, f64))| a.0 == b.0 && is_close(a.1, b.1, TOLERANCE / 10.0);
            if let (Mass::Unknown, Some((&(support, total), _))) = (found, iproduct!(&totals, &again).find(stays)) {
                found = Mass::Constant(support, total);
            }
        }
        found
    }

    /// Each parameter moves by what changes the density of a row by about a third, or else by a third of itself.
    fn nudged(&self, point: &[f64]) -> Vec<f64> {
        let logarithms = |point: &[f64]| self.sample.evaluate(&self.logarithm, point).remove(0).into_iter();
        let here = logarithms(point).collect_vec();
        let nudge = |(j, &x): (usize, &f64)| {
            let by = |share: f64| {
                let moved = logarithms(&plus(point, -share * x, &axis(point.len(), j, 1.0))).zip(&here);
                let changes = moved.filter(|(_, here)| here.is_finite()).map(|(moved, here)| (moved - here).abs());
                Some(changes.sum::<f64>() / here.len() as f64)
                    .filter(|&change| change < 1.0)
                    .map(|change| change / share)
            };
            // A position far from 0, such as a time stamp, needs the shorter step.
            let sensitivity = by(1e-7).or_else(|| by(1e-13)).unwrap_or(1.0);
            x * (1.0 - (0.3 + 0.1 * (j as f64).cos()) / sensitivity.max(1.0))
        };
        let mut others = point.iter().enumerate().map(nudge).collect_vec();
        self.sample.bounds.project(&mut others);
        others
    }

    /// Each column as the outcome, with the others as in a row. Censored rows have no density, so several are tried.
    fn cases(&self) -> Vec<(usize, bool, usize)> {
        let inputs = &self.sample.inputs[..self.sample.inputs.len().min(MOST_COLUMNS)];
        let mut cases = Vec::new();
        for (column, input) in inputs.iter().enumerate().filter(|(_, input)| !self.sample.groups.divides_by(input.name))
        {
            let others = inputs.iter().filter(|other| other.name != input.name).take(if inputs.len() > FEW_COLUMNS {
                0
            } else {
                2
            });
            let extremes = others.filter_map(|other| other.values.iter().position_minmax().into_option());
            let rows = extremes.flat_map(|(least, most)| [most, least]).pad_using(1, |_| 0).unique().collect_vec();
            let (low, high) = extent(&input.values);
            let is_whole = input.values.iter().all(|x| x.fract() == 0.0) && 21.0 * (high - low) < MOST_TERMS;
            let kinds = [true, false].into_iter().filter(|&is_discrete| is_whole || !is_discrete);
            cases.extend(iproduct!(kinds, rows).map(|(is_discrete, row)| (column, is_discrete, row)));
        }
        cases.sort_by_key(|&(_, is_discrete, _)| !is_discrete);
        cases
    }

    /// The total over each likely range that holds the data, the widest first.
    fn totals(&self, column: usize, is_discrete: bool, row: usize, point: &[f64]) -> Vec<(Support, f64)> {
        let values = self.sample.inputs[column].values.iter().copied().sorted_by(f64::total_cmp).collect_vec();
        let (low, high) = (values[0], values[values.len() - 1]);
        let spread = if high > low { high - low } else { low.abs().max(1.0) };
        let numbers = postorder([&self.sample.model]).into_iter().filter_map(|part| Some(part.as_number()?.to_f64()));
        let beside =
            self.sample.inputs.iter().enumerate().filter(|(k, _)| *k != column).map(|(_, other)| other.values[row]);
        let marks = numbers.flat_map(|x| [x, -x]).chain(beside).chain(point.iter().copied()).collect_vec();
        let ends = |side: f64, last: f64| {
            let is_outside = |x: &f64| side * (x - last) >= 0.0;
            let nearest = marks.iter().copied().filter(is_outside).sorted_by(|a, b| (side * a).total_cmp(&(side * b)));
            let usual = [0.0, 1.0, -1.0, PI, -PI, TAU].into_iter().filter(is_outside);
            [side * f64::INFINITY].into_iter().chain(usual).chain(nearest.dedup().take(MOST_ENDS)).collect_vec()
        };
        let (lows, highs) = (ends(-1.0, low), ends(1.0, high));
        let own = self.sample.inputs[column].values[row];
        let heights = |places: Vec<f64>| {
            let moved = self.sample.moved(&vec![row; places.len()], &[(self.sample.inputs[column].name, &places)]);
            let logarithms = moved.evaluate(&self.logarithm, point).remove(0);
            logarithms.into_iter().map(|log| if log.is_nan() { 0.0 } else { log.exp() }).collect_vec()
        };
        let pieces = if is_discrete {
            let reach = (10.0 * spread + 50.0).floor();
            let places = (0..=(high - low + 2.0 * reach) as usize).map(|k| low - reach + k as f64).collect_vec();
            places.iter().zip(heights(places.clone())).map(|(&x, mass)| ([x, x], mass)).collect_vec()
        } else {
            let quantiles = (0..=PIECES).map(|k| values[k * (values.len() - 1) / PIECES]);
            let inside = point.iter().copied().filter(|x| (low..high).contains(x)).take(PIECES);
            // Given the other columns the density may be far narrower than the data, but it is near the row's own value.
            let cuts = quantiles.chain(inside).chain([own, low - spread, high + spread]);
            let cuts = cuts.chain(lows.iter().chain(&highs).copied()).sorted_by(f64::total_cmp).dedup();
            integrals(cuts.tuple_windows().map(|(a, b)| [a, b]).collect(), spread, heights)
        };
        let total =
            |from: f64, to: f64| pieces.iter().filter(|([a, b], _)| from <= *a && *b <= to).map(|piece| piece.1).sum();
        iproduct!(lows, highs).map(|(a, b)| (Support { column, is_discrete, ends: [a, b] }, total(a, b))).collect()
    }
}

/// The integral over each piece. One is halved while every second node alone gives another.
fn integrals(mut open: Vec<[f64; 2]>, scale: f64, heights: impl Fn(Vec<f64>) -> Vec<f64>) -> Vec<([f64; 2], f64)> {
    let mut done = Vec::new();
    for round in 0..=MOST_HALVINGS {
        let nodes = open.iter().flat_map(|&[a, b]| rule(a, b, scale)).collect_vec();
        let heights = heights(nodes.iter().map(|node| node.0).collect());
        let terms = nodes
            .iter()
            .zip(heights)
            .map(|(node, height)| if node.1 > 0.0 { node.1 * height } else { 0.0 })
            .collect_vec();
        let is_last = round == MOST_HALVINGS || open.len() > 100;
        for ([a, b], terms) in std::mem::take(&mut open).into_iter().zip(terms.chunks(2 * NODES as usize + 1)) {
            let (fine, coarse) = (terms.iter().sum::<f64>(), 2.0 * terms.iter().step_by(2).sum::<f64>());
            match !is_last && (b - a).is_finite() && (fine - coarse).abs() > 0.05 * fine + 1e-5 {
                true => open.extend([[a, a.midpoint(b)], [a.midpoint(b), b]]),
                // What has not died away at the last node never will.
                false if (b - a).is_infinite() && terms[terms.len() - 1] > TOLERANCE * fine => {
                    done.push(([a, b], f64::INFINITY))
                }
                false => done.push(([a, b], fine)),
            }
        }
        if open.is_empty() {
            break;
        }
    }
    done
}

/// Nodes and weights between two ends. A node that rounds to an end has no weight. An infinite one is reached on this `scale`.
fn rule(a: f64, b: f64, scale: f64) -> impl Iterator<Item = (f64, f64)> {
    let node = move |k: i32| {
        let t = f64::from(k) * STEP;
        let (odds, growth) = ((PI * t.sinh()).exp(), STEP * PI * t.cosh());
        match (a.is_finite(), b.is_finite()) {
            (true, false) => (a + scale * odds, scale * odds * growth),
            (false, _) => (b - scale * odds, scale * odds * growth),
            _ => (a + (b - a) * odds / (1.0 + odds), (b - a) * odds / (1.0 + odds).powi(2) * growth),
        }
    };
    (-NODES..=NODES).map(node).map(move |(x, weight)| (x, if a < x && x < b { weight } else { 0.0 }))
}

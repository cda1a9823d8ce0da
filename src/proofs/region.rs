//! Boxes: their centres, halves and clusters, and looking at many of them on every core.

use itertools::Itertools;
use rayon::prelude::*;

use crate::calculus::degree;
use crate::diagnostic::interrupt;
use crate::expr::{Expr, Signature, Symbol};
use crate::interval::{Interval, Program};
use crate::optimize::Bounds;
use crate::optimize::symbolic::Flat;

pub type Region = Vec<Interval>;

/// A range with an infinite end is not divided beyond this.
const FARTHEST: f64 = 1e15;
/// Less work than this is not worth waking other threads for.
const LEAST_PARALLEL_WORK: u64 = 4000;
/// The most variables, and operations, of a formula that is written out for a search.
const MOST_VARIABLES: usize = 200;
const MOST_OPERATIONS: u64 = 30_000;

/// The formula with its sums written out and a symbol for each coordinate, unless that is too long.
pub fn flattened(formula: &Expr, signature: &Signature) -> Option<Flat> {
    let is_short = || !formula.has_fold() || Program::new(formula, signature).operations() <= MOST_OPERATIONS;
    (signature.dimension() <= MOST_VARIABLES && is_short()).then(|| Flat::of_any_dimension(formula, signature))?
}

/// A box that holds the bounds as they were before rounding.
pub fn around(bounds: &Bounds, dimension: usize) -> Region {
    let end = |x: f64| match Interval::decimal(x) {
        exact if exact.width() == 0.0 => exact,
        rounded => rounded.widened().widened(),
    };
    (0..dimension).map(|j| Interval::new(end(bounds.of(j).0).low, end(bounds.of(j).1).high)).collect()
}

/// The narrowest box that the rows, each at most 0, give by being linear in one variable.
pub fn bounded_by(rows: &[Expr], variables: &[Symbol]) -> Option<Region> {
    let mut region = vec![Interval::ENTIRE; variables.len()];
    for row in rows.iter().filter(|row| degree(row, variables) == Some(1)) {
        let &[x] = row.free_symbols() else { continue };
        let [at_0, at_1] = [Expr::zero(), Expr::one()].map(|value| row.replace(x, &value));
        let (Some(j), Some(slope), Some(root)) = (
            variables.iter().position(|&variable| variable == x),
            Interval::of_constant(&(&at_1 - &at_0)),
            Interval::of_constant(&(&at_0 / (&at_0 - at_1))),
        ) else {
            continue;
        };
        let side = if slope.is_positive() { -Interval::NONNEGATIVE } else { Interval::NONNEGATIVE };
        region[j] = region[j].meet(if slope.contains(0.0) { Interval::ENTIRE } else { root + side })?;
    }
    Some(region)
}

/// The middle, or if an end is infinite the point nearest to 0.
pub fn centre(x: Interval) -> f64 {
    if x.is_bounded() { x.middle() } else { 0.0_f64.clamp(x.low, x.high) }
}

pub fn points(x: &[f64]) -> Region {
    x.iter().copied().map(Interval::point).collect()
}

/// Where to divide a range, unless it cannot be divided. An infinite one loses ever larger pieces.
pub fn cut(x: Interval) -> Option<f64> {
    let at = match (x.low.is_finite(), x.high.is_finite()) {
        (true, true) => x.middle(),
        (true, false) => Some(x.low + 3.0 * x.low.abs() + 1.0).filter(|at| *at < FARTHEST)?,
        (false, true) => -cut(-x)?,
        (false, false) => 0.0,
    };
    (x.low < at && at < x.high).then_some(at)
}

pub fn halves(region: &[Interval], coordinate: usize, at: f64) -> [Region; 2] {
    let Interval { low, high } = region[coordinate];
    [Interval::new(low, at), Interval::new(at, high)].map(|half| {
        let mut region = region.to_vec();
        region[coordinate] = half;
        region
    })
}

/// The coordinate to divide, and where: that with the largest score, or an infinite one that is nearest to 0.
pub fn best_cut(region: &[Interval], score: impl Fn(usize) -> f64) -> Option<(usize, f64)> {
    let rank = |j: usize| match region[j] {
        x if x.is_bounded() => (false, score(j)),
        x => (true, -centre(x).abs()),
    };
    let cuts = region.iter().enumerate().filter_map(|(j, &x)| Some((j, cut(x)?)));
    cuts.max_by(|a, b| rank(a.0).0.cmp(&rank(b.0).0).then(rank(a.0).1.total_cmp(&rank(b.0).1)))
}

/// Whether some range has lost at least this share of its width.
pub fn has_shrunk(before: &[Interval], after: &[Interval], share: f64) -> bool {
    before.iter().zip(after).any(|(before, after)| after.width() < (1.0 - share) * before.width())
}

pub fn is_within(inner: &[Interval], outer: &[Interval]) -> bool {
    inner.iter().zip(outer).all(|(inner, &outer)| inner.is_within(outer))
}

pub fn intersection(a: &[Interval], b: &[Interval]) -> Option<Region> {
    a.iter().zip(b).map(|(a, &b)| a.meet(b)).collect()
}

pub fn overlap(a: &[Interval], b: &[Interval]) -> bool {
    a.iter().zip(b).all(|(a, &b)| a.meet(b).is_some())
}

pub fn hull(a: &[Interval], b: &[Interval]) -> Region {
    a.iter().zip(b).map(|(a, &b)| a.hull(b)).collect()
}

/// The hulls of the groups of boxes that lie within `reach` of one another, in order. Past `most`, the nearest are joined.
pub fn clusters(boxes: impl Iterator<Item = Region>, reach: impl Fn(Interval) -> f64, most: usize) -> Vec<Region> {
    let mut found: Vec<Region> = Vec::new();
    for mut region in boxes.sorted_by(|a, b| a[0].low.total_cmp(&b[0].low)) {
        let grown = region.iter().map(|&x| x + Interval::new(-1.0, 1.0) * reach(x)).collect_vec();
        let is_full = found.len() >= most;
        while let Some(k) = found.iter().rposition(|other| overlap(other, &grown)) {
            region = hull(&region, &found.remove(k));
        }
        if is_full && found.len() >= most {
            region = hull(&region, &found.pop().expect("the list is full"));
        }
        found.push(region);
    }
    found
}

/// `look` at each item, with results in order whatever the number of threads. `None` on Ctrl-C.
pub fn look_at_each<T: Sync, S: Default, R: Send>(
    items: &[T],
    work_each: u64,
    look: impl Fn(&mut S, &T) -> R + Sync,
) -> Option<Vec<R>> {
    let look = |scratch: &mut S, item: &T| (!interrupt::requested()).then(|| look(scratch, item));
    if items.len() < 2 || work_each * (items.len() as u64) < LEAST_PARALLEL_WORK {
        let mut scratch = S::default();
        return items.iter().map(|item| look(&mut scratch, item)).collect();
    }
    items.par_iter().map_init(S::default, look).collect()
}

//! A function seen along a line or across a plane, sampled with its poles and gaps left blank.

use itertools::{Itertools, iproduct};
use nalgebra::DMatrix;
use rayon::prelude::*;

use super::stationary::{StationaryPoint, local_minima};
use super::{affordable, height_name};
use crate::diagnostic::{Error, Result, interrupt};
use crate::optimize::Problem;
use crate::optimize::vector::{add, dot, minus, norm, times};
use crate::output::figure::{Axis, Field, Point, Range, extent, quantile, sorted_finite};

/// Past this many minima in view, marking them would only clutter the picture.
const MOST_MINIMA: usize = 12;
/// A `jump_ratio` above this marks a pole.
const POLE: f64 = 100.0;

/// The points `origin + u·directions[0] + v·directions[1]`. A function of one variable has one direction.
pub(super) struct Slice<'a> {
    pub problem: &'a Problem,
    /// What `over` calls each direction.
    pub names: Vec<String>,
    origin: Vec<f64>,
    directions: Vec<Vec<f64>>,
}

pub(super) struct Curve {
    pub points: Vec<Point>,
    /// The heights worth showing: all of them, unless there is a pole.
    pub heights: Option<Range>,
}

impl<'a> Slice<'a> {
    /// Along some coordinates, with the others held at their values in `through`.
    pub fn along(problem: &'a Problem, coordinates: &[usize], through: &[f64]) -> Self {
        let unit = |&i: &usize| (0..through.len()).map(|j| f64::from(i == j)).collect();
        let origin = (0..through.len()).map(|i| if coordinates.contains(&i) { 0.0 } else { through[i] }).collect();
        let names = coordinates.iter().map(|&i| problem.objective.name(i)).collect();
        Self { problem, names, origin, directions: coordinates.iter().map(unit).collect() }
    }

    /// Along every coordinate of a function of one or two variables.
    pub fn whole(problem: &'a Problem) -> Self {
        Self::along(problem, &(0..problem.dimension()).collect_vec(), &vec![0.0; problem.dimension()])
    }

    /// The plane through `origin` that lies closest to `points`, and the share of their spread along each direction.
    pub fn principal(problem: &'a Problem, origin: &[f64], points: &[&[f64]]) -> (Self, [f64; 2]) {
        let offsets = points.iter().map(|point| minus(point, origin)).collect_vec();
        let scale = offsets.iter().map(|offset| norm(offset)).fold(f64::MIN_POSITIVE, f64::max);
        let offsets = offsets.iter().map(|offset| times(1.0 / scale, offset)).collect_vec();
        // The matrix of inner products is small however many variables there are.
        let eigen =
            DMatrix::from_fn(points.len(), points.len(), |i, j| dot(&offsets[i], &offsets[j])).symmetric_eigen();
        let order = (0..points.len()).sorted_by(|&a, &b| eigen.eigenvalues[b].total_cmp(&eigen.eigenvalues[a]));
        let total = eigen.eigenvalues.sum();
        let spread = order.take(2).filter(|&k| eigen.eigenvalues[k] > 1e-13 * total).collect_vec();
        let principal = spread.iter().map(|&k| {
            let mut direction = vec![0.0; origin.len()];
            offsets.iter().zip(&eigen.eigenvectors.column(k)).for_each(|(offset, &w)| add(&mut direction, w, offset));
            // The start is on the left, and below.
            times(-dot(&direction, &offsets[0]).signum() / norm(&direction), &direction)
        });
        // A straight path leaves a direction free, and the coordinates supply it.
        let directions = two_orthonormal(principal.chain(Self::along(problem, &[0, 1], origin).directions));
        let shares = [0, 1].map(|rank| spread.get(rank).map_or(0.0, |&k| eigen.eigenvalues[k] / total));
        (Self { problem, names: vec!["u".into(), "v".into()], origin: origin.to_vec(), directions }, shares)
    }

    fn point(&self, place: Point) -> Vec<f64> {
        let mut point = self.origin.clone();
        self.directions.iter().zip(place).for_each(|(direction, length)| add(&mut point, length, direction));
        point
    }

    fn height(&self, place: Point) -> f64 {
        self.problem.sense.shown(self.problem.objective.value(&self.point(place)))
    }

    /// Where a point is drawn: projected on the plane, or at its height on the curve.
    pub fn place(&self, point: &[f64]) -> Point {
        let along = |direction: &Vec<f64>| dot(&minus(point, &self.origin), direction);
        let u = along(&self.directions[0]);
        [u, self.directions.get(1).map_or_else(|| self.height([u, 0.0]), along)]
    }

    /// How many heights the budget allows.
    fn samples(&self, least: u64, most: u64) -> u64 {
        affordable(self.problem.objective.cost() + 4 * self.origin.len() as u64, least, most)
    }

    /// How much of the change between two places survives halving the way many times, always into the half that
    /// changes more: none on a slope, all at a jump, and far more at a pole.
    fn jump_ratio(&self, from: Point, to: Point, mut heights: [f64; 2]) -> f64 {
        let change = |[a, b]: [f64; 2]| (b - a).abs();
        let (mut ends, whole) = ([from, to], change(heights));
        if whole <= 1e-9 * heights[0].abs() || !whole.is_finite() {
            return 0.0;
        }
        for _ in 0..30 {
            let middle = [0, 1].map(|i| ends[0][i].midpoint(ends[1][i]));
            let height = self.height(middle);
            let dropped = usize::from(change([heights[0], height]) > change([height, heights[1]]));
            (ends[dropped], heights[dropped]) = (middle, height);
            match change(heights) / whole {
                share if !share.is_finite() => return f64::INFINITY,
                share if share < 0.2 => return 0.0,
                _ => {}
            }
        }
        change(heights) / whole
    }

    pub fn curve(&self, axis: &Axis) -> Result<Curve> {
        let sample = |x: f64| interrupt::check().map(|()| [x, self.height([x, 0.0])]);
        let xs = axis.scale.spread(axis.range.unwrap_or_default(), self.samples(300, 6000) as usize / 5 + 1);
        let samples: Vec<Point> = xs.into_par_iter().map(sample).collect::<Result<_>>()?;
        let (mut points, mut pole) = (vec![samples[0]], samples.iter().any(|[_, y]| y.is_infinite()));
        for (&a, &b) in samples.iter().tuple_windows() {
            interrupt::check()?;
            let jump_ratio = self.jump_ratio([a[0], 0.0], [b[0], 0.0], [a[1], b[1]]);
            pole |= jump_ratio > POLE;
            match (a[1].is_finite(), b[1].is_finite()) {
                (true, false) => points.push(self.edge(a, b[0])),
                (false, true) => points.push(self.edge(b, a[0])),
                _ if jump_ratio > 0.0 => points.push([a[0], f64::NAN]),
                _ => {}
            }
            points.push(b);
        }
        let heights = sorted_finite(samples.iter().map(|[_, y]| *y));
        let [low, high] = [0.06, 0.94].map(|share| quantile(&heights, share));
        let room = if pole && high > low { 0.6 * (high - low) } else { f64::INFINITY };
        Ok(Curve { points, heights: extent(heights).map(|[a, b]| [a.max(low - room), b.min(high + room)]) })
    }

    /// The last point of the curve on the way from `inside` to a place outside the domain.
    fn edge(&self, mut inside: Point, mut outside: f64) -> Point {
        for _ in 0..12 {
            let x = inside[0].midpoint(outside);
            match self.height([x, 0.0]) {
                y if y.is_finite() => inside = [x, y],
                _ => outside = x,
            }
        }
        inside
    }

    /// The heights on a square grid with at most `side` points along each axis.
    pub fn field(&self, function: &str, axes: &[Axis; 2], side: u64) -> Result<Field> {
        let side = (self.samples(400, side * side).isqrt() | 1) as usize;
        let [xs, ys] = axes.each_ref().map(|axis| axis.scale.spread(axis.range.unwrap_or_default(), side));
        let place = |i: usize| [xs[i % side], ys[i / side]];
        let height = |i: usize| if interrupt::requested() { f64::NAN } else { self.height(place(i)) };
        let mut values: Vec<f64> = (0..side * side).into_par_iter().map(height).collect();
        self.blank_poles(&mut values, side, place);
        interrupt::check()?;
        if !values.iter().any(|value| value.is_finite()) {
            return Err(undefined(function));
        }
        Ok(Field { label: height_name(function).into(), xs, ys, values })
    }

    /// Blanks the two nodes on either side of each pole in a square grid.
    fn blank_poles(&self, values: &mut [f64], side: usize, place: impl Fn(usize) -> Point + Sync) {
        // Only a change that stands out from those on both sides can hide a pole.
        let across = iproduct!(0..side, 1..side - 2).flat_map(|(a, b)| [(a * side + b, 1), (b * side + a, side)]);
        let suspects = across.filter(|&(i, stride)| {
            let [before, change, after] = [i - stride, i, i + stride].map(|i| values[i + stride] - values[i]);
            change.abs() > before.abs().max(after.abs()) && (change * before < 0.0 || change * after < 0.0)
        });
        let is_pole = |&(i, stride): &(usize, usize)| {
            !interrupt::requested()
                && self.jump_ratio(place(i), place(i + stride), [values[i], values[i + stride]]) > POLE
        };
        let poles: Vec<_> = suspects.collect_vec().into_par_iter().filter(is_pole).collect();
        poles.into_iter().for_each(|(i, stride)| (values[i], values[i + stride]) = (f64::NAN, f64::NAN));
    }

    pub fn minima_on(&self, curve: &[Point]) -> Vec<StationaryPoint> {
        let (xs, heights): (Vec<_>, Vec<_>) = curve.iter().map(|&[x, y]| (x, y)).unzip();
        self.minima(&xs, &[0.0], &heights)
    }

    /// The minima reached from the low points of a grid of heights, row by row. Only the lowest, if there are many.
    pub fn minima(&self, xs: &[f64], ys: &[f64], heights: &[f64]) -> Vec<StationaryPoint> {
        let depth = |(i, j): (usize, usize)| self.problem.sense.shown(heights[j * xs.len() + i]);
        let near = |i: usize, length: usize| i.saturating_sub(1)..(i + 2).min(length);
        let is_grid_minimum = |&(i, j): &(usize, usize)| {
            iproduct!(near(i, xs.len()), near(j, ys.len()))
                .all(|other| other == (i, j) || depth((i, j)) <= depth(other))
        };
        let starts =
            iproduct!(1..xs.len() - 1, 0..ys.len()).filter(is_grid_minimum).filter(|&node| depth(node).is_finite());
        let starts = starts.k_smallest_by(MOST_MINIMA + 1, |&a, &b| depth(a).total_cmp(&depth(b)).then(a.cmp(&b)));
        let found = local_minima(self.problem, starts.map(|(i, j)| self.point([xs[i], ys[j]])));
        let cell = |found: &StationaryPoint| {
            let index =
                |grid: &[f64], value: f64| grid.partition_point(|&node| node < value - 1e-3 * (grid[1] - grid[0]));
            found.point.iter().zip([xs, ys]).map(|(&value, grid)| index(grid, value)).collect_vec()
        };
        let mut distinct = found.into_iter().unique_by(cell).collect_vec();
        if distinct.len() > MOST_MINIMA {
            distinct.truncate(1);
        }
        distinct
    }
}

/// Gram and Schmidt's process on unit vectors, passing over any that adds little to those before it.
fn two_orthonormal(candidates: impl Iterator<Item = Vec<f64>>) -> Vec<Vec<f64>> {
    let mut directions: Vec<Vec<f64>> = Vec::new();
    for mut candidate in candidates {
        for earlier in &directions {
            let overlap = dot(&candidate, earlier);
            add(&mut candidate, -overlap, earlier);
        }
        if directions.len() < 2 && norm(&candidate) > 0.1 {
            directions.push(times(1.0 / norm(&candidate), &candidate));
        }
    }
    directions
}

pub(super) fn undefined(function: &str) -> Error {
    Error::new(format!("`{function}` has no value anywhere in the plotted range"))
        .hint("choose one with `over x = a..b`")
}

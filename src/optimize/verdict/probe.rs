//! Walking out from a point until the value changes by more than rounding error can explain.

use crate::diagnostic::interrupt;
use crate::optimize::Problem;
use crate::optimize::curvature::{Curvature, Factor, Mode};
use crate::optimize::vector::{add, axis, dot, largest, times, zip};

/// The first real change in value along a ray.
#[derive(PartialEq)]
pub enum Change {
    Up,
    /// The point is on a bound, which bars the way.
    Bound,
    /// The point is on the edge of the domain.
    Edge,
    /// With the lowest point met, and whether the fall began only far away.
    Down {
        lower: Vec<f64>,
        far: bool,
    },
    /// None, however far.
    Level,
    /// The ray left the floor of a valley and could not be brought back.
    Lost,
}

pub struct Prober<'a> {
    pub problem: &'a Problem,
    pub x: &'a [f64],
    pub f: f64,
    /// Changes up to this do not count.
    pub margin: f64,
    /// A long move in each coordinate.
    pub lengths: &'a [f64],
    pub curvature: Option<&'a Curvature>,
}

impl Prober<'_> {
    pub fn straight(&self, direction: &[f64]) -> Change {
        self.walk(direction, |x| Some((self.problem.objective.value(&x), x)))
    }

    /// Along a mode or against it, staying on the floor of the valley if it bends.
    pub fn along(&self, mode: &Mode, sign: f64) -> Change {
        let direction = times(sign, &mode.direction);
        // Usually the parabola holds out to where it clears the margin, and one value settles the matter.
        let radius = (128.0 * self.margin / mode.curvature).sqrt();
        let rise = self.problem.objective.value(&self.problem.bounds.along(self.x, radius, &direction)) - self.f;
        if radius.is_normal() && (32.0..128.0).contains(&(rise / self.margin)) && mode.curvature > 1e-3 {
            return Change::Up;
        }
        let shift = (100.0 * mode.curvature.abs()).max(1e-10);
        let stiff =
            self.curvature.filter(|_| shift < 0.1).and_then(|curvature| Some((curvature, curvature.factor(shift)?)));
        match stiff {
            Some((curvature, factor)) => self.walk(&direction, |x| self.settle(x, mode, curvature, &factor)),
            None => self.straight(&direction),
        }
    }

    /// Slides `x` down the walls of the valley, across `mode`, if it has climbed them.
    fn settle(&self, mut x: Vec<f64>, mode: &Mode, curvature: &Curvature, stiff: &Factor) -> Option<(f64, Vec<f64>)> {
        let across = curvature.weighted(&mode.direction);
        let mut previous = f64::INFINITY;
        for _ in 0..12 {
            let (f, mut g) = self.problem.slope(&x);
            if !f.is_finite() {
                return (previous == f64::INFINITY).then_some((f, x));
            }
            g = curvature.free(&self.problem.bounds.free_part(&x, &g));
            let pull = dot(&g, &mode.direction);
            add(&mut g, -pull, &across);
            let step = stiff.solve(&g);
            let gain = dot(&g, &step);
            if gain <= 0.01 * (f - self.f).abs().max(self.margin) {
                return Some((f, x));
            }
            if gain >= std::mem::replace(&mut previous, gain) || gain.is_nan() {
                return (f - self.f <= self.noise_at(&x, f)).then_some((f, x));
            }
            x = self.problem.bounds.along(&x, -1.0, &step);
        }
        None
    }

    fn noise_at(&self, x: &[f64], f: f64) -> f64 {
        let resolution = self.curvature.map_or(0.0, |curvature| curvature.resolution(x));
        self.margin + 4.0 * self.problem.noise(x, f, &[]) + 64.0 * resolution
    }

    fn walk(&self, direction: &[f64], visit: impl Fn(Vec<f64>) -> Option<(f64, Vec<f64>)>) -> Change {
        let unit = self.unit(direction);
        // Fine rungs where a well could hide in a plateau, if there are few directions to try.
        let fine = if self.x.len() <= 3 {
            1.05
        } else if self.problem.objective.cost() < 100_000 {
            1.5
        } else {
            4.0
        };
        let next = |reach: &f64| Some(reach * if (0.01..1e4).contains(reach) { fine } else { 4.0 });
        // Any nearer, and rounding the point would turn the ray.
        let felt = |i: usize| (unit * direction[i] / self.lengths[i]).abs() >= 1e-6;
        let blur =
            (0..self.x.len()).filter(|&i| felt(i)).map(|i| (f64::EPSILON * self.x[i] / (unit * direction[i])).abs());
        let first = (16.0 * blur.fold(0.0, f64::max)).max(if self.margin == 0.0 { 1e-30 } else { 1e-16 });
        let mut last = None;
        for reach in std::iter::successors(Some(first), next).take_while(|&reach| reach < 1e9) {
            let x = self.problem.bounds.along(self.x, reach * unit, direction);
            if interrupt::requested() {
                return Change::Lost;
            }
            if reach > 1.0 && last.as_ref() == Some(&x) {
                return if x == self.x { Change::Bound } else { Change::Lost };
            }
            if last.replace(x.clone()).is_some_and(|last| last == x) || x == self.x {
                continue;
            }
            let Some((f, x)) = visit(x) else { return Change::Lost };
            if f.is_nan() {
                return if reach < 1e-9 { Change::Edge } else { Change::Lost };
            }
            if f == f64::INFINITY || ((f - self.f).abs() > self.margin && (f - self.f).abs() > self.noise_at(&x, f)) {
                if f > self.f {
                    return Change::Up;
                }
                return Change::Down { lower: self.follow(reach * unit, direction, (f, x), visit), far: reach > 0.05 };
            }
        }
        Change::Level
    }

    /// Goes on down from the first lower point for as long as the value falls, but not out of sight.
    fn follow(
        &self,
        mut length: f64,
        direction: &[f64],
        mut lowest: (f64, Vec<f64>),
        visit: impl Fn(Vec<f64>) -> Option<(f64, Vec<f64>)>,
    ) -> Vec<f64> {
        while length < 0.5 * self.unit(direction) && !interrupt::requested() {
            length *= 2.0;
            match visit(self.problem.bounds.along(self.x, length, direction)) {
                Some(next) if next.0 < lowest.0 && next.0.is_finite() => lowest = next,
                _ => break,
            }
        }
        lowest.1
    }

    /// The lowest of the points that these changes fell to.
    pub fn lowest<'c>(&self, changes: impl IntoIterator<Item = &'c Change>) -> Option<(Vec<f64>, bool)> {
        let falls = changes.into_iter().filter_map(|change| match change {
            Change::Down { lower, far } => Some((self.problem.objective.value(lower), lower, *far)),
            _ => None,
        });
        let (_, lower, far) = falls.min_by(|a, b| a.2.cmp(&b.2).then(a.0.total_cmp(&b.0)))?;
        Some((lower.clone(), far))
    }

    /// These directions, each stretched until the value changes about as much along it as along the others.
    pub fn evened<'d>(&self, directions: impl Iterator<Item = &'d [f64]>) -> Vec<Vec<f64>> {
        let change = |length: f64, direction: &[f64]| {
            (self.problem.objective.value(&self.problem.bounds.along(self.x, length, direction)) - self.f).abs()
        };
        let short: Vec<_> = directions.map(|direction| times(1e-3 * self.unit(direction), direction)).collect();
        let changes: Vec<f64> = short.iter().map(|direction| change(1.0, direction)).collect();
        let target = changes.iter().copied().filter(|&change| change > self.margin).fold(f64::INFINITY, f64::min);
        let even = |(direction, own): (Vec<f64>, f64)| {
            let halvings = (0..8).rev().fold(0, |sum, bit| {
                let more = sum + (1 << bit);
                if own > target && change(0.5_f64.powi(more), &direction) >= target { more } else { sum }
            });
            times(0.5_f64.powi(halvings), &direction)
        };
        short.into_iter().zip(changes).map(even).collect()
    }

    /// The multiple of `direction` that moves some coordinate by its length.
    fn unit(&self, direction: &[f64]) -> f64 {
        1.0 / largest(&zip(direction, self.lengths, |d, length| d / length))
    }

    /// How many directions of one kind the function's cost allows.
    pub fn affordable_rays(&self) -> usize {
        (1_000_000 / (1 + self.problem.objective.cost() + self.x.len() as u64)).clamp(1, 50) as usize
    }

    /// Both ways along some axes and some directions in general position.
    pub fn all_around(&self) -> Vec<Change> {
        let (n, count) = (self.x.len(), self.affordable_rays());
        let axes = (0..n.min(count)).map(|i| axis(n, i, 1.0));
        let mixed =
            (0..count.min(16 * (n - 1))).map(|seed| zip(&uneven(n, seed), self.lengths, |v, length| v * length));
        let both_ways = |direction: Vec<f64>| [self.straight(&direction), self.straight(&times(-1.0, &direction))];
        axes.chain(mixed).flat_map(both_ways).collect()
    }
}

/// Numbers between -1 and 1, the same for the same seed.
pub fn uneven(count: usize, seed: usize) -> Vec<f64> {
    let mut random = fastrand::Rng::with_seed(seed as u64);
    (0..count).map(|_| 2.0 * random.f64() - 1.0).collect()
}

//! Walking out from a point until the value changes by more than rounding error can explain.

use crate::diagnostic::interrupt;
use crate::optimize::curvature::{Curvature, Factor, Mode};
use crate::optimize::vector::{add, axis, dot, largest, minus, times, zip};
use crate::optimize::verdict::candidate::Candidate;

/// Reaches along a ray, as multiples of a long move: the domain ends right here, a fall is far off, the ray ends.
const AT_THE_POINT: f64 = 1e-9;
const FAR: f64 = 0.05;
/// By this reach a ray has strayed from the floor of any valley.
const ASTRAY: f64 = 1e5;
const HORIZON: f64 = 1e9;
/// Newton's steps allowed in getting back to the floor of a valley.
const MOST_SETTLING_STEPS: usize = 12;
const BISECTIONS: usize = 16;
/// The operations that one value on each ray of a kind may take in all, and the most such rays.
const WORK_FOR_RAYS: u64 = 1_000_000;
const MOST_RAYS: u64 = 50;

/// The first real change in value along a ray.
#[derive(PartialEq)]
pub enum Change {
    Up,
    /// Only far away: the point's neighbours are lost in rounding error.
    FarUp,
    Down(Fall),
    /// The point is on a bound, which bars the way.
    Bound,
    /// The point is on the edge of the domain.
    Edge,
    /// None, however far.
    Level,
    /// The ray left the floor of a valley and could not be brought back.
    Lost,
}

impl Change {
    pub fn is_up(&self) -> bool {
        matches!(self, Self::Up | Self::FarUp)
    }
}

/// A rise that first shows at this reach.
fn up(reach: f64) -> Change {
    match reach {
        ..FAR => Change::Up,
        ..ASTRAY => Change::FarUp,
        _ => Change::Level,
    }
}

#[derive(Clone, PartialEq)]
pub struct Fall {
    /// The lowest point met, and the value there.
    pub to: Vec<f64>,
    f: f64,
    /// Whether it began only far away.
    pub is_far: bool,
}

pub struct Prober<'a> {
    pub candidate: Candidate<'a>,
    /// Changes up to this do not count.
    pub margin: f64,
    pub curvature: Option<&'a Curvature>,
}

impl Prober<'_> {
    pub fn straight(&self, direction: &[f64]) -> Change {
        self.walk(direction, |x| Some((self.candidate.problem.objective.value(&x), x)))
    }

    /// Along a mode or against it, staying on the floor of the valley if it bends.
    pub fn along(&self, mode: &Mode, sign: f64) -> Change {
        let direction = times(sign, &mode.direction);
        // This shift makes the mode stiff, and leaves the walls of its valley as they are.
        let shift = if mode.curvature > 1e-3 { 1e-10 } else { (100.0 * mode.curvature.abs()).max(1e-10) };
        match self.curvature.filter(|_| shift < 0.1 && self.candidate.x.len() > 1) {
            Some(curvature) if let Some(stiff) = curvature.factor(shift) => {
                match self.walk(&direction, |x| self.settle(x, mode, curvature, &stiff)) {
                    // In a flat bottom the Hessian soon changes, and there are no walls to slide down.
                    Change::Lost if mode.curvature > 1e-3 || largest(&curvature.diagonal()) == 0.0 => {
                        self.straight(&direction)
                    }
                    change => change,
                }
            }
            _ => self.straight(&direction),
        }
    }

    /// Slides `x` down the walls of the valley, across `mode`, if it has climbed them.
    fn settle(&self, mut x: Vec<f64>, mode: &Mode, curvature: &Curvature, stiff: &Factor) -> Option<(f64, Vec<f64>)> {
        let across = curvature.weighted(&mode.direction);
        let mut previous = f64::INFINITY;
        let (start, travel) = (x.clone(), curvature.length(&minus(&x, self.candidate.x)));
        for _ in 0..MOST_SETTLING_STEPS {
            let (f, mut g) = self.candidate.problem.value_and_gradient(&x);
            if !f.is_finite() {
                return (previous == f64::INFINITY).then_some((f, x));
            }
            // It has not climbed them, and a solve is dear.
            if previous == f64::INFINITY
                && self.candidate.problem.has_a_dear_hessian()
                && (f - self.candidate.f).abs() <= self.margin
            {
                return Some((f, x));
            }
            // Where the walls are flat too, a step can leap over them to lower ground.
            if f < self.candidate.f - self.margin && curvature.length(&minus(&x, &start)) > 10.0 * travel {
                return Some((self.candidate.problem.objective.value(&start), start));
            }
            g = curvature.free(&self.candidate.problem.bounds.free_part(&x, &g));
            let pull = dot(&g, &mode.direction);
            add(&mut g, -pull, &across);
            let mut step = stiff.solve(&g);
            let slip = dot(&across, &step);
            add(&mut step, -slip, &mode.direction);
            let gain = dot(&g, &step);
            if gain <= 0.01 * (f - self.candidate.f).abs().max(self.margin) {
                return Some((f, x));
            }
            if gain >= std::mem::replace(&mut previous, gain) || gain.is_nan() {
                return (f - self.candidate.f <= self.noise_at(&x, f)).then_some((f, x));
            }
            x = self.candidate.problem.bounds.along(&x, -1.0, &step);
            // From a steep rise, a step can slip back along the valley.
            if dot(&across, &minus(&x, &start)).abs() > 0.01 * travel {
                return None;
            }
        }
        None
    }

    fn noise_at(&self, x: &[f64], f: f64) -> f64 {
        let resolution = self.curvature.map_or(0.0, |curvature| curvature.resolution(x));
        self.margin + 4.0 * self.candidate.problem.noise(x, f, &[]) + 64.0 * resolution
    }

    pub fn is_lower(&self, x: &[f64]) -> bool {
        let f = self.candidate.problem.objective.value(x);
        f == f64::NEG_INFINITY || f < self.candidate.f && self.has_changed(x, f)
    }

    fn has_changed(&self, x: &[f64], f: f64) -> bool {
        let change = (f - self.candidate.f).abs();
        f == f64::INFINITY || (change > self.margin && change > self.noise_at(x, f))
    }

    /// `visit` gives the value at a point of the ray, and may move the point first.
    fn walk(&self, direction: &[f64], visit: impl Fn(Vec<f64>) -> Option<(f64, Vec<f64>)>) -> Change {
        let Candidate { problem, x: origin, f: level, .. } = self.candidate;
        let unit = self.candidate.long_move(direction);
        let (mut last, mut reached) = (None, 0.0);
        for reach in self.rungs(unit, direction) {
            if interrupt::requested() {
                return Change::Lost;
            }
            let x = problem.bounds.along(origin, reach * unit, direction);
            let is_stuck = last.replace(x.clone()).is_some_and(|last| last == x);
            if is_stuck && reach > 1.0 {
                return if x == origin { Change::Bound } else { Change::Lost };
            }
            if is_stuck || x == origin {
                continue;
            }
            let Some((f, x)) = visit(x) else {
                let at = |reach: f64| visit(problem.bounds.along(origin, reach * unit, direction));
                return if self.rises_between(reached, reach, at) { up(reach) } else { Change::Lost };
            };
            reached = reach;
            if f.is_nan() {
                return if reach < AT_THE_POINT { Change::Edge } else { Change::Lost };
            }
            // A level valley can pass through a pole, as that of `(a/b - 1)^2` does, and be level again beyond it.
            let beyond = || visit(problem.bounds.along(origin, 2.0 * reach * unit, direction));
            let is_pole =
                f == f64::INFINITY && beyond().is_some_and(|(f, x)| f.is_finite() && !self.has_changed(&x, f));
            if self.has_changed(&x, f) && !is_pole {
                let fall = Fall { to: x, f, is_far: reach > FAR };
                return if f > level {
                    up(reach)
                } else {
                    Change::Down(self.follow(reach * unit, direction, fall, visit))
                };
            }
        }
        Change::Level
    }

    /// Whether the floor of a valley rises after the `level` reach, and before the one at which it was `lost`.
    fn rises_between(&self, mut level: f64, mut lost: f64, at: impl Fn(f64) -> Option<(f64, Vec<f64>)>) -> bool {
        (0..if self.candidate.problem.has_a_dear_hessian() { 1 } else { BISECTIONS }).any(|_| {
            let middle = level.midpoint(lost);
            let found = at(middle);
            (level, lost) = if found.is_some() { (middle, lost) } else { (level, middle) };
            found.is_some_and(|(f, x)| f > self.candidate.f && self.has_changed(&x, f))
        })
    }

    /// The reaches at which a ray is sampled, as multiples of a long move, which is `unit·direction`.
    fn rungs(&self, unit: f64, direction: &[f64]) -> impl Iterator<Item = f64> {
        let Candidate { problem, x, scales, .. } = self.candidate;
        // Close rungs where a well could hide in a plateau, if there are few directions to try.
        let close = match problem.objective.cost() {
            _ if x.len() <= 3 => 1.05,
            ..100_000 => 1.5,
            _ => 4.0,
        };
        // Any nearer, and rounding the point would turn the ray.
        let moving = (0..x.len()).filter(|&i| (unit * direction[i] / scales.coarse[i]).abs() >= 1e-6);
        let blur = moving.clone().map(|i| (f64::EPSILON * x[i] / (unit * direction[i])).abs()).fold(0.0, f64::max);
        // A run from far off makes a long move so long that even its last digit could step over a well.
        let last_digit = if self.margin == 0.0 { 1e-30 } else { 1e-16 } / (unit * largest(direction)).max(1.0);
        let least_steps = moving.map(|i| 1e-6 * scales.fine[i] / (unit * direction[i]).abs());
        let first = (16.0 * blur).max(least_steps.filter(|step| step.is_normal()).fold(last_digit, f64::min));
        let next = move |reach: &f64| Some(reach * if (0.01..1e4).contains(reach) { close } else { 4.0 });
        std::iter::successors(Some(first), next).take_while(|&reach| reach < HORIZON)
    }

    /// Goes on down from the first lower point for as long as the value falls, but not out of sight.
    fn follow(
        &self,
        mut length: f64,
        direction: &[f64],
        mut fall: Fall,
        visit: impl Fn(Vec<f64>) -> Option<(f64, Vec<f64>)>,
    ) -> Fall {
        while length < 0.5 * self.candidate.long_move(direction) && !interrupt::requested() {
            length *= 2.0;
            match visit(self.candidate.problem.bounds.along(self.candidate.x, length, direction)) {
                Some((f, to)) if f <= fall.f && f.is_finite() => fall = Fall { f, to, ..fall },
                _ => break,
            }
        }
        fall
    }

    /// How many directions of one kind the function's cost allows.
    pub fn affordable_rays(&self) -> usize {
        (WORK_FOR_RAYS / (1 + self.candidate.problem.objective.cost() + self.candidate.x.len() as u64))
            .clamp(1, MOST_RAYS) as usize
    }

    /// Both ways along some axes and some directions in general position.
    pub fn all_around(&self) -> Vec<Change> {
        let (n, count) = (self.candidate.x.len(), self.affordable_rays());
        let axes = (0..n.min(count)).map(|i| axis(n, i, 1.0));
        let mixed = (0..count.min(16 * (n - 1)))
            .map(|seed| zip(&uneven(n, seed), &self.candidate.scales.coarse, |v, length| v * length));
        let both_ways = |direction: Vec<f64>| [self.straight(&direction), self.straight(&times(-1.0, &direction))];
        axes.chain(mixed).flat_map(both_ways).collect()
    }
}

/// The deepest of these falls, and a near one rather than a far one.
pub fn deepest<'c>(changes: impl IntoIterator<Item = &'c Change>) -> Option<Fall> {
    let falls =
        changes.into_iter().filter_map(|change| if let Change::Down(fall) = change { Some(fall) } else { None });
    falls.min_by(|a, b| a.is_far.cmp(&b.is_far).then(a.f.total_cmp(&b.f))).cloned()
}

/// Numbers between -1 and 1, the same for the same seed.
fn uneven(count: usize, seed: usize) -> Vec<f64> {
    let mut random = fastrand::Rng::with_seed(seed as u64);
    (0..count).map(|_| 2.0 * random.f64() - 1.0).collect()
}

//! The primal-dual interior-point method of Wächter and Biegler (2006): Newton's steps on the barrier problem, a filter
//! line search, and a restoration phase. An active-set step then ends it on the constraints exactly.
//!
//! Each inequality has a slack, `c + s = 0` with `s > 0`. Variables and slacks together are `w`.

mod direction;
mod search;

use std::sync::Arc;

use itertools::{Itertools, izip};

use super::active_set::{self, KktPoint};
use super::{LeastViolation, Nlp, Point, Units};
use crate::diagnostic::interrupt;
use crate::optimize::vector::zip;
pub use direction::Direction;
use search::Filter;

/// The barrier parameter, in the objective's unit: at the start, where the active set is first tried, and where
/// rounding error keeps a barrier problem from being solved.
const FIRST_MU: f64 = 0.01;
const CROSSOVER_MU: f64 = 1e-6;
const LAST_MU: f64 = 1e-16;
/// A barrier problem is solved once its error is this many times its parameter.
const SOLVED: f64 = 10.0;
/// How far inside its bounds a start is pushed, as a share of a long move.
const PUSH: f64 = 0.01;
/// The pull back toward a bound, which keeps a variable that costs nothing from drifting away.
const DAMPING: f64 = 0.01;
/// A coordinate this many times its first size has run away.
const RUNAWAY: f64 = 1e10;
const MOST_STEPS: usize = 300;
const MOST_RESTORATIONS: usize = 12;
/// So many short steps in a row, away from feasibility, are a jam against the bounds.
const JAMMED: usize = 8;

/// The distance `sign*(w[index] - limit)` to a bound, which stays positive.
#[derive(Clone, Copy)]
struct Gap {
    index: usize,
    sign: f64,
    limit: f64,
    damping: f64,
}

#[derive(Clone)]
pub struct Interior {
    pub point: Point,
    pub y: Vec<f64>,
    pub mu: f64,
    /// Zero for an equation.
    slacks: Vec<f64>,
    gaps: Arc<[Gap]>,
    /// The multiplier of each gap.
    z: Vec<f64>,
    units: Units,
    first_sizes: Arc<[f64]>,
    filter: Filter,
    /// What was last added to the scaled Hessian to make it convex.
    shift: f64,
    /// Each gap over its multiplier, when `mu` was last lowered.
    ratios: Vec<f64>,
    short_steps: usize,
    /// The violation that the next restoration must get below, and how many more there may be.
    restoration: (f64, usize),
    /// Set by the last step.
    pub working: Option<Vec<bool>>,
}

/// What one step was.
pub enum Step {
    Newton { direction: Direction, alpha: f64 },
    Restoration,
    ActiveSet,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Stop {
    Solved,
    /// At a point where the violation is least.
    Infeasible,
    Runaway,
    Stuck,
}

pub struct Outcome {
    pub last: Point,
    pub y: Vec<f64>,
    pub solution: Option<KktPoint>,
}

/// Steps from `start` for as long as it can.
pub fn solve(nlp: &dyn Nlp, start: Vec<f64>, sizes: Vec<f64>) -> Outcome {
    let mut method = Interior::new(nlp, start, sizes, 1.0);
    (0..MOST_STEPS).find(|_| method.step(nlp).is_err());
    let Interior { point, y, working, .. } = method;
    Outcome {
        solution: working.map(|working| KktPoint { point: point.clone(), y: y.clone(), working }),
        last: point,
        y,
    }
}

/// The point near `point` where the rows fail least, in its first coordinates. Its multipliers weigh the rows.
pub fn least_violation(nlp: &dyn Nlp, point: &Point, units: &Units, is_enough: impl Fn(&[f64]) -> bool) -> Outcome {
    let relaxed = LeastViolation::new(nlp, units.rows.clone());
    let (start, sizes) = relaxed.start(point, &units.x);
    let mut method = Interior { restoration: (0.0, 0), ..Interior::new(&relaxed, start, sizes, 0.01) };
    (0..MOST_STEPS).find(|_| method.step(&relaxed).is_err() || is_enough(&method.point.x[..point.x.len()]));
    let Interior { point, y, working, .. } = method;
    Outcome {
        solution: working.map(|working| KktPoint { point: point.clone(), y: y.clone(), working }),
        last: point,
        y,
    }
}

impl Interior {
    /// With less `boldness` than 1 it keeps nearer to the start.
    pub fn new(nlp: &dyn Nlp, start: Vec<f64>, sizes: Vec<f64>, boldness: f64) -> Self {
        let (structure, bounds, n) = (nlp.structure(), nlp.bounds(), start.len());
        let pushed = |share: f64| {
            let inside = |(j, (&x, size)): (usize, (&f64, &f64))| {
                let (lower, upper) = bounds.of(j);
                let push = share * size.min(upper - lower);
                x.min(upper - push).max(lower + push)
            };
            nlp.at(start.iter().zip(&sizes).enumerate().map(inside).collect())
        };
        let shares = [1.0, 1e-3, 1e-6].map(|share| share * PUSH * boldness);
        let point = shares.into_iter().map(pushed).find_or_last(Point::is_defined).expect("there are three");
        let units = Units::at(nlp, &point, sizes.clone());
        let slack = |(&c, unit, &is_equation): (&f64, &f64, &bool)| {
            if is_equation { 0.0 } else { f64::max(-c, boldness * (PUSH * unit).max(0.1 * c)) }
        };
        let slacks: Vec<f64> = izip!(&point.c, &units.rows, &structure.is_equation).map(slack).collect();

        let gap = |index: usize, sign: f64, limit: f64, w: f64, size: f64| {
            limit.is_finite().then(|| Gap { index, sign, limit, damping: DAMPING / (sign * (w - limit)).max(size) })
        };
        let of_bounds = (0..n).filter(|&j| !bounds.is_fixed(j)).flat_map(|j| {
            let (lower, upper) = bounds.of(j);
            [(1.0, lower), (-1.0, upper)].map(|(sign, limit)| gap(j, sign, limit, point.x[j], sizes[j]))
        });
        let of_rows =
            structure.is_equation.iter().positions(|is| !is).map(|i| gap(n + i, 1.0, 0.0, slacks[i], units.rows[i]));
        let gaps: Arc<[Gap]> = of_bounds.chain(of_rows).flatten().collect();

        let mut method = Self {
            y: vec![0.0; slacks.len()],
            mu: FIRST_MU * boldness * units.f,
            z: Vec::new(),
            first_sizes: sizes.into(),
            filter: Filter::default(),
            shift: 0.0,
            ratios: Vec::new(),
            short_steps: 0,
            restoration: (f64::INFINITY, MOST_RESTORATIONS),
            working: None,
            point,
            slacks,
            gaps,
            units,
        };
        method.z = method.distances().map(|distance| method.mu / distance).collect();
        method.ratios = method.gaps_over_multipliers();
        method.filter = Filter::new(method.infeasibility(&method.point.c, &method.slacks));
        method.share_multipliers();
        method.y = method.point.first_multipliers(nlp, &method.y, &method.units);
        method
    }

    pub fn step(&mut self, nlp: &dyn Nlp) -> Result<Step, Stop> {
        if self.working.is_some() {
            return Err(Stop::Solved);
        } else if izip!(&self.point.x, &*self.first_sizes).any(|(x, size)| x.abs() > RUNAWAY * size) {
            return Err(Stop::Runaway);
        } else if interrupt::requested() || !self.point.is_defined() {
            return Err(Stop::Stuck);
        }
        let mut is_exhausted = false;
        loop {
            if is_exhausted || self.error(nlp) <= SOLVED * self.mu {
                let is_late = self.mu <= CROSSOVER_MU * self.units.f || self.gaps.is_empty() && is_exhausted;
                if is_late && self.cross_over(nlp) {
                    return Ok(Step::ActiveSet);
                }
                self.lower_mu(nlp);
                if self.mu <= LAST_MU * self.units.f {
                    return Err(Stop::Stuck);
                }
            }
            let direction = self.direction(nlp).filter(|_| self.short_steps < JAMMED);
            match direction.and_then(|direction| self.search(nlp, direction)) {
                Some((direction, alpha)) => return Ok(Step::Newton { direction, alpha }),
                None if self.violation(nlp, &self.point.c) > 1e-9 => return self.restore(nlp),
                None if interrupt::requested() => return Err(Stop::Stuck),
                None => (is_exhausted, self.short_steps) = (true, 0),
            }
        }
    }

    /// Superlinearly, for as long as the point solves the barrier problem. The units are then read afresh.
    fn lower_mu(&mut self, nlp: &dyn Nlp) {
        self.ratios = self.gaps_over_multipliers();
        loop {
            let share = self.mu / self.units.f;
            self.mu *= share.sqrt().clamp(1e-3, 0.2);
            if share <= CROSSOVER_MU || self.error(nlp) > SOLVED * self.mu {
                break;
            }
        }
        let size = |(j, (x, first)): (usize, (&f64, &f64))| {
            let (lower, upper) = nlp.bounds().of(j);
            x.abs().min(upper - lower).max(0.1 * first)
        };
        let sizes = self.point.x.iter().zip(&*self.first_sizes).enumerate().map(size).collect();
        self.units = Units::at(nlp, &self.point, sizes);
        self.filter = Filter::new(self.infeasibility(&self.point.c, &self.slacks));
    }

    /// Tries for the exact solution. A gap is closing if it has shrunk by more than its multiplier (Tapia's indicator).
    fn cross_over(&mut self, nlp: &dyn Nlp) -> bool {
        let (structure, n) = (nlp.structure(), self.point.x.len());
        let fixed = (0..n).map(|j| nlp.bounds().is_fixed(j));
        let mut working = fixed.chain(structure.is_equation.iter().copied()).collect_vec();
        for (gap, now, before) in izip!(&*self.gaps, self.gaps_over_multipliers(), &self.ratios) {
            working[gap.index] |= now < *before;
        }
        let promised = self.y.iter().zip(&self.point.c).map(|(y, c)| (y * c).abs()).sum::<f64>();
        let ceiling =
            self.point.f + 10.0 * (promised + self.mu * (1 + self.gaps.len()) as f64) + 1e-13 * self.point.f.abs();
        let guess = KktPoint { point: self.point.clone(), y: self.y.clone(), working };
        let found = active_set::settle(nlp, guess, &self.units.x, 1.0).filter(|found| found.point.f <= ceiling);
        let Some(KktPoint { point, y, working }) = found else { return false };
        (self.point, self.y, self.working) = (point, y, Some(working));
        true
    }

    /// Moves to a point where the rows fail far less, and starts afresh there.
    fn restore(&mut self, nlp: &dyn Nlp) -> Result<Step, Stop> {
        let (promised, left) = self.restoration;
        if left == 0 {
            return Err(if promised == 0.0 { Stop::Infeasible } else { Stop::Stuck });
        }
        let goal = (0.1 * self.violation(nlp, &self.point.c)).min(promised);
        let is_enough = |x: &[f64]| self.violation(nlp, &nlp.values(x).1) <= goal;
        let mut x = least_violation(nlp, &self.point, &self.units, is_enough).last.x;
        x.truncate(self.point.x.len());
        let restoration = if is_enough(&x) { (0.1 * goal, left - 1) } else { (0.0, 0) };
        let sizes = zip(&x, &self.first_sizes, |x, first| x.abs().max(0.1 * first));
        let fresh = Self::new(nlp, x.clone(), sizes, 0.1);
        *self = Self { restoration, first_sizes: self.first_sizes.clone(), ..fresh };
        if restoration.1 == 0 {
            (self.point, self.short_steps) = (nlp.at(x), JAMMED);
        }
        Ok(Step::Restoration)
    }

    fn distances(&self) -> impl Iterator<Item = f64> {
        self.gaps.iter().map(|gap| gap.at(&self.point.x, &self.slacks))
    }

    fn gaps_over_multipliers(&self) -> Vec<f64> {
        self.distances().zip(&self.z).map(|(distance, z)| distance / z).collect()
    }

    /// An inequality's multiplier is that of its slack's gap.
    fn share_multipliers(&mut self) {
        let n = self.point.x.len();
        for (gap, z) in self.gaps.iter().zip(&self.z).filter(|(gap, _)| gap.index >= n) {
            self.y[gap.index - n] = z - self.mu * gap.damping;
        }
    }

    fn violation(&self, nlp: &dyn Nlp, c: &[f64]) -> f64 {
        self.units.total(nlp.structure().violations(c))
    }

    /// The paper's θ.
    fn infeasibility(&self, c: &[f64], slacks: &[f64]) -> f64 {
        self.units.total(c.iter().zip(slacks).map(|(c, s)| c + s))
    }

    /// How far the point is from solving the barrier problem, in the objective's unit.
    fn error(&self, nlp: &dyn Nlp) -> f64 {
        let (Units { x: sizes, rows, f }, n) = (&self.units, self.point.x.len());
        let mut gradient = self.point.lagrangian_gradient(nlp.structure(), &self.y);
        for (gap, z) in self.gaps.iter().zip(&self.z).filter(|(gap, _)| gap.index < n) {
            gradient[gap.index] -= gap.sign * (z - self.mu * gap.damping);
        }
        // Large multipliers bring large rounding errors with them.
        let forces = self.y.iter().zip(rows).map(|(y, unit)| (y * unit).abs()).sum::<f64>() / rows.len().max(1) as f64;
        let free = (0..n).filter(|&j| !nlp.bounds().is_fixed(j));
        let stationarity = free.map(|j| gradient[j] * sizes[j] / (0.01 * forces / f).max(1.0));
        let feasibility = izip!(&self.point.c, &self.slacks, rows).map(|(c, s, unit)| f * (c + s) / unit);
        let centrality = self.distances().zip(&self.z).map(|(distance, z)| distance * z - self.mu);
        stationarity.chain(feasibility).chain(centrality).fold(0.0, |most, error| error.abs().max(most))
    }
}

impl Gap {
    fn at(&self, x: &[f64], slacks: &[f64]) -> f64 {
        self.sign * (self.of(x, slacks) - self.limit)
    }

    /// Its own entry of `w`, or of a step in `w`.
    fn of(&self, x: &[f64], slacks: &[f64]) -> f64 {
        x.get(self.index).copied().unwrap_or_else(|| slacks[self.index - x.len()])
    }
}

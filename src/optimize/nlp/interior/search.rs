//! The filter line search: a step is taken if it lowers the infeasibility θ or the barrier function φ.

use itertools::izip;

use super::Interior;
use super::direction::{Direction, System};
use crate::optimize::nlp::Nlp;
use crate::optimize::vector::{add, is_finite, plus, zip};

/// The margin by which θ or φ must fall, and the share of the promised fall that Armijo's rule asks.
const MARGIN: f64 = 1e-5;
const ARMIJO: f64 = 1e-8;
const SHORTEST: f64 = 1e-7;
const MOST_CORRECTIONS: usize = 4;
/// How far a multiplier may stray from `mu` over its gap.
const STRAY: f64 = 1e10;

/// The pairs of θ and φ that no later point may be as bad as.
#[derive(Clone, Default)]
pub(super) struct Filter {
    pairs: Vec<[f64; 2]>,
    /// Below this θ, a direction of descent must lower φ.
    nearly_feasible: f64,
}

impl Filter {
    pub fn new(theta: f64) -> Self {
        Self { pairs: vec![[1e2 * theta.max(1.0), f64::NEG_INFINITY]], nearly_feasible: 1e-4 * theta.max(1.0) }
    }

    fn admits(&self, trial: &Trial) -> bool {
        trial.phi.is_finite() && self.pairs.iter().all(|&[theta, phi]| trial.theta < theta || trial.phi < phi)
    }
}

struct Trial {
    x: Vec<f64>,
    slacks: Vec<f64>,
    /// `c + s`
    residuals: Vec<f64>,
    theta: f64,
    phi: f64,
}

impl Interior {
    /// Moves along the direction, or a correction of it, and gives that with the step's length.
    pub(super) fn search(
        &mut self,
        nlp: &dyn Nlp,
        (system, direction): (System, Direction),
    ) -> Option<(Direction, f64)> {
        let (theta, phi) =
            (self.infeasibility(&self.point.c, &self.slacks), self.barrier(self.point.f, &self.point.x, &self.slacks));
        let (slope, noise) = (direction.slope / self.units.f, 10.0 * f64::EPSILON * phi.abs().max(1.0));
        if self.units.length(&direction.x) < 1e-15 && theta < 1e-12 && self.dual_step(&direction).1 < 1e-12 {
            return None;
        }
        let is_descent =
            |alpha: f64| theta <= self.filter.nearly_feasible && alpha * (-slope).powf(2.3) > theta.powf(1.1);
        let lowers_phi = |trial: &Trial, alpha: f64| trial.phi <= phi + ARMIJO * alpha * slope + noise;
        let is_acceptable = |trial: &Trial, alpha: f64| {
            let gains = trial.theta <= (1.0 - MARGIN) * theta || trial.phi <= phi - MARGIN * theta + noise;
            self.filter.admits(trial) && if is_descent(alpha) { lowers_phi(trial, alpha) } else { gains }
        };

        let longest = self.longest_step(&direction);
        let mut alpha = longest;
        let (trial, corrected) = loop {
            let trial = self.trial(nlp, &direction, alpha);
            if is_acceptable(&trial, alpha) {
                break (trial, None);
            } else if alpha == longest
                && trial.theta >= theta.max(f64::MIN_POSITIVE)
                && let Some((trial, correction)) =
                    self.corrected(nlp, &system, trial, alpha, |trial| is_acceptable(trial, alpha))
            {
                break (trial, Some(correction));
            }
            alpha /= 2.0;
            if alpha * self.units.length(&direction.x).max(1.0) < SHORTEST {
                return None;
            }
        };
        if !is_descent(alpha) || !lowers_phi(&trial, alpha) {
            self.filter.pairs.push([(1.0 - MARGIN) * theta + 1e-13, phi - MARGIN * theta + noise]);
        }
        let (direction, alpha) = corrected.unwrap_or((direction, alpha));
        self.short_steps = if alpha < 0.01 && trial.theta > 0.99 * theta { self.short_steps + 1 } else { 0 };
        self.accept(nlp, trial, &direction, alpha);
        Some((direction, alpha))
    }

    /// A curved constraint can spoil a good step (the Maratos effect), and a second-order correction mends that.
    fn corrected(
        &self,
        nlp: &dyn Nlp,
        system: &System,
        mut trial: Trial,
        mut alpha: f64,
        is_acceptable: impl Fn(&Trial) -> bool,
    ) -> Option<(Trial, (Direction, f64))> {
        let mut residuals = plus(&self.point.c, 1.0, &self.slacks);
        for _ in 0..MOST_CORRECTIONS {
            residuals = plus(&trial.residuals, alpha, &residuals);
            let direction = self.solve(nlp, system, &residuals)?;
            alpha = self.longest_step(&direction);
            let before = std::mem::replace(&mut trial, self.trial(nlp, &direction, alpha)).theta;
            if is_acceptable(&trial) {
                return Some((trial, (direction, alpha)));
            }
            (trial.theta <= 0.99 * before).then_some(())?;
        }
        None
    }

    fn trial(&self, nlp: &dyn Nlp, direction: &Direction, alpha: f64) -> Trial {
        let x = plus(&self.point.x, alpha, &direction.x);
        let (f, c) = nlp.values(&x);
        // A slack that is short of what its row allows can only gain by growing.
        let slacks = zip(&plus(&self.slacks, alpha, &direction.slacks), &c, |s, c| if s > 0.0 { s.max(-c) } else { s });
        let phi = if is_finite(&c) { self.barrier(f, &x, &slacks) } else { f64::NAN };
        Trial { theta: self.infeasibility(&c, &slacks), residuals: plus(&c, 1.0, &slacks), phi, x, slacks }
    }

    /// φ, in the objective's unit.
    fn barrier(&self, f: f64, x: &[f64], slacks: &[f64]) -> f64 {
        let terms = self.gaps.iter().map(|gap| gap.damping * gap.at(x, slacks)).map(|scaled| scaled - scaled.ln());
        (f + self.mu * terms.sum::<f64>()) / self.units.f
    }

    /// The fraction-to-the-boundary rule, for positive numbers and their changes.
    fn to_boundary(&self, moves: impl Iterator<Item = (f64, f64)>) -> f64 {
        let fraction = f64::max(0.99, 1.0 - self.mu / self.units.f);
        moves.fold(
            1.0,
            |alpha, (value, change)| {
                if -change * alpha > fraction * value { fraction * value / -change } else { alpha }
            },
        )
    }

    fn longest_step(&self, direction: &Direction) -> f64 {
        self.to_boundary(
            self.distances().zip(self.gaps.iter().map(|gap| gap.sign * gap.of(&direction.x, &direction.slacks))),
        )
    }

    /// The changes in the gaps' multipliers, and the largest as a share of its multiplier.
    fn dual_step(&self, direction: &Direction) -> (Vec<f64>, f64) {
        let changes: Vec<f64> = izip!(&*self.gaps, self.distances(), &self.z)
            .map(|(gap, distance, z)| (self.mu - z * gap.sign * gap.of(&direction.x, &direction.slacks)) / distance - z)
            .collect();
        let largest = changes.iter().zip(&self.z).map(|(change, z)| change.abs() / z).fold(0.0, f64::max);
        (changes, largest)
    }

    fn accept(&mut self, nlp: &dyn Nlp, trial: Trial, direction: &Direction, alpha: f64) {
        let (changes, _) = self.dual_step(direction);
        let dual_alpha = self.to_boundary(self.z.iter().copied().zip(changes.iter().copied()));
        add(&mut self.z, dual_alpha, &changes);
        add(&mut self.y, alpha, &direction.y);
        (self.point, self.slacks) = (nlp.at(trial.x), trial.slacks);
        let central = self.distances().map(|distance| self.mu / distance);
        self.z = central.zip(&self.z).map(|(central, z)| z.max(central / STRAY).min(central * STRAY)).collect();
        self.share_multipliers();
    }
}

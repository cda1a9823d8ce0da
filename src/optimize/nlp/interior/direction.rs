//! Newton's direction for the barrier problem, with the Hessian raised until it is convex along the constraints.

use itertools::izip;

use super::Interior;
use crate::optimize::nlp::Nlp;
use crate::optimize::nlp::structure::Kkt;
use crate::optimize::vector::{dot, is_finite, plus};

/// The first and the largest shift of the scaled Hessian.
const FIRST_SHIFT: f64 = 1e-4;
const LARGEST_SHIFT: f64 = 1e20;
/// A step of more long moves than this comes of a Hessian that is singular.
const WILD: f64 = 1e3;

pub struct Direction {
    pub x: Vec<f64>,
    pub(super) slacks: Vec<f64>,
    pub y: Vec<f64>,
    /// Whether the Hessian had to be raised.
    pub is_convexified: bool,
    /// Of the barrier function along it.
    pub(super) slope: f64,
}

/// The factored Newton's system, which a second-order correction solves again.
pub(super) struct System {
    kkt: Kkt,
    /// The first and second derivatives of the barrier, in `w`.
    force: Vec<f64>,
    stiffness: Vec<f64>,
    is_convexified: bool,
}

impl Interior {
    pub(super) fn direction(&mut self, nlp: &dyn Nlp) -> Option<(System, Direction)> {
        let (structure, (n, m)) = (nlp.structure(), nlp.structure().size());
        let (mut force, mut stiffness) = (vec![0.0; n + m], vec![0.0; n + m]);
        for (gap, distance, z) in izip!(&*self.gaps, self.distances(), &self.z) {
            force[gap.index] += gap.sign * self.mu * (gap.damping - distance.recip());
            stiffness[gap.index] += z / distance;
        }
        let (hessian, scales) = (nlp.hessian(&self.point.x, 1.0, &self.y), self.units.scales(nlp.bounds()));
        let residuals = plus(&self.point.c, 1.0, &self.slacks);
        let mut shift = 0.0;
        while shift <= LARGEST_SHIFT {
            let entry = |k: usize| match stiffness[k] {
                stiffness if k < n => stiffness + shift * self.units.f / self.units.x[k].powi(2),
                0.0 => 0.0,
                stiffness => -stiffness.recip(),
            };
            let diagonal: Vec<f64> = (0..n + m).map(entry).collect();
            let kkt = structure.factor(&hessian, &self.point.jacobian, &diagonal, scales.clone());
            if let Some(kkt) = kkt.filter(|kkt| kkt.downward_directions(m) <= 0) {
                let system =
                    System { kkt, force: force.clone(), stiffness: stiffness.clone(), is_convexified: shift > 0.0 };
                let direction = self.solve(nlp, &system, &residuals)?;
                let is_wild = izip!(&direction.x, &self.point.x, &self.units.x)
                    .any(|(d, x, size)| d.abs() > WILD * size.max(x.abs()));
                if shift > 0.0 || !is_wild {
                    self.shift = if shift > 0.0 { shift } else { self.shift };
                    return Some((system, direction));
                }
            } else if !is_finite(&self.point.g) && !is_finite(&hessian) || crate::diagnostic::interrupt::requested() {
                return None;
            }
            shift = match (shift, self.shift) {
                (0.0, 0.0) => FIRST_SHIFT,
                (0.0, last) => last / 3.0,
                (_, 0.0) => 100.0 * shift,
                _ => 8.0 * shift,
            };
        }
        None
    }

    /// The direction that removes these residuals of `c + s`.
    pub(super) fn solve(&self, nlp: &dyn Nlp, system: &System, residuals: &[f64]) -> Option<Direction> {
        let (structure, n) = (nlp.structure(), self.point.x.len());
        let System { kkt, force, stiffness, is_convexified } = system;
        let for_slack = |i: usize, dy: f64| match stiffness[n + i] {
            0.0 => 0.0,
            stiffness => -(force[n + i] + self.y[i] + dy) / stiffness,
        };
        let mut right = plus(&self.point.lagrangian_gradient(structure, &self.y), 1.0, force);
        right.extend(residuals.iter().enumerate().map(|(i, residual)| residual + for_slack(i, 0.0)));
        right.iter_mut().for_each(|entry| *entry = -*entry);
        let mut x = kkt.solve(&right);
        let y = x.split_off(n);
        let slacks: Vec<f64> = y.iter().enumerate().map(|(i, &dy)| for_slack(i, dy)).collect();
        let moving = (0..n).filter(|&j| x[j] != 0.0);
        let slope = moving.map(|j| (self.point.g[j] + force[j]) * x[j]).sum::<f64>() + dot(&force[n..], &slacks);
        (slope.is_finite() && is_finite(&y)).then_some(Direction {
            x,
            slacks,
            y,
            is_convexified: *is_convexified,
            slope,
        })
    }
}

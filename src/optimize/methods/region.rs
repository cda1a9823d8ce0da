//! The trust region that `trust` and `lm` share.
//!
//! Moré, The Levenberg-Marquardt algorithm: implementation and theory (1978), for the scaling and the radius;
//! Moré and Sorensen, Computing a trust region step (1983), for the step.

use std::sync::Arc;

use super::context::{EvaluatedPoint, StepContext, number, vector};
use super::{Choice, MethodOption, Range, Setting};
use crate::diagnostic::interrupt;
use crate::optimize::Halt;
use crate::optimize::curvature::Curvature;
use crate::optimize::vector::{dot, minus, plus, times, zip};

const MOST_REJECTIONS: usize = 100;
const MOST_SHIFTS: usize = 60;
/// Marks for the ratio of the decrease achieved to that promised.
const ACCEPTED: f64 = 1e-4;
const POOR: f64 = 0.25;
const GOOD: f64 = 0.75;

pub const fn radius_option(default: f64) -> MethodOption {
    MethodOption {
        name: "radius",
        meaning: "the first radius, as a multiple of the start's scaled length",
        default: Setting::Number(default),
        range: Range::Between(0.0, f64::INFINITY),
    }
}

#[derive(Clone)]
pub struct Region {
    first_radius: f64,
    radius: f64,
    shift: f64,
    /// The largest curvature met so far in each coordinate, so that one that goes flat does not run off.
    weights: Option<Arc<[f64]>>,
}

impl Region {
    pub fn new(choice: &Choice) -> Self {
        Self { first_radius: choice.number("radius"), radius: 0.0, shift: 0.0, weights: None }
    }

    pub fn state(&self) -> Vec<(&'static str, f64)> {
        vec![("radius", self.radius), ("mu", self.shift)]
    }

    /// Shrinks the region until the model's best step within it lowers the value that `visit` finds.
    pub fn step(
        &mut self,
        context: &mut StepContext,
        here: &EvaluatedPoint,
        mut model: Curvature,
        mut visit: impl FnMut(&StepContext, Vec<f64>) -> EvaluatedPoint,
    ) -> Result<EvaluatedPoint, Halt> {
        let g = context.free_gradient(here);
        self.rescale(&mut model, &here.x, &g);
        for _ in (0..MOST_REJECTIONS).take_while(|_| !interrupt::requested()) {
            let d = context.direction(here, |held| {
                model.hold(held);
                let step;
                (step, self.shift) = best_step(&model, &g, self.radius)?;
                Some(step)
            })?;
            let x = context.problem.bounds.along(&here.x, 1.0, &d);
            if x == here.x {
                break;
            }
            let step = minus(&x, &here.x);
            let promised = -dot(&g, &step) - 0.5 * model.along(&step);
            let next = visit(context, x);
            let is_open =
                context.is_usable(&next) && (next.f > here.f || context.barrier(&here.x, here.f, &next.x).is_none());
            let achieved = if is_open { here.f - next.f } else { f64::NEG_INFINITY };
            let mut ratio = if promised > 0.0 { achieved / promised } else { -1.0 };
            if ratio < POOR && promised.abs().max(-achieved) <= context.noise(here) {
                // The values are too close to compare, so the gradients decide.
                if model.steepness(&context.free_gradient(&next)) >= model.steepness(&g) {
                    break;
                }
                ratio = 1.0;
            }
            let formula = "d = -inv(H + mu*D^2)*g, with mu >= 0 just enough for norm(D*d) <= radius";
            context.note("trial step", formula, || {
                format!("radius = {}, mu = {}, d = {}", number(self.radius), number(self.shift), vector(&d))
            });
            self.resize(ratio, model.length(&d));
            context.note("test", "rho = (actual decrease)/(decrease of the model)", || {
                let outcome = if ratio > ACCEPTED { "accepted" } else { "rejected" };
                let [achieved, promised, rho, radius] =
                    [achieved, promised, achieved / promised, self.radius].map(number);
                format!("rho = {achieved}/{promised} = {rho}: {outcome}, and the radius becomes {radius}")
            });
            if ratio > ACCEPTED {
                context.note("update", "theta = theta + d", || format!("theta = {}", vector(&next.x)));
                return Ok(next);
            }
        }
        Err(Halt::Stuck("no step within the trust region improves f".into()))
    }

    /// Gives the model the region's weights. The first model sets the radius.
    fn rescale(&mut self, model: &mut Curvature, x: &[f64], g: &[f64]) {
        match &self.weights {
            Some(old) => model.weights = zip(old, &model.weights, f64::max),
            None => {
                let size = [model.length(x), model.steepness(g)].into_iter().find(|size| size.is_normal());
                self.radius = self.first_radius * size.unwrap_or(1.0);
            }
        }
        self.weights = Some(model.weights.as_slice().into());
    }

    /// After a step of this length.
    fn resize(&mut self, ratio: f64, length: f64) {
        if ratio < POOR {
            self.radius = self.radius.min(length) * if ratio < -10.0 { 0.2 } else { 0.5 };
        } else if ratio > GOOD || self.shift == 0.0 {
            self.radius = 2.0 * length;
        }
    }
}

/// The step that minimizes the model within about `radius`, and the shift of the Hessian that gives it.
fn best_step(model: &Curvature, g: &[f64], radius: f64) -> Option<(Vec<f64>, f64)> {
    let downhill = times(-1.0, g);
    // A shift of `low` is too small, and one of `high` gives the step that is `inside` the region.
    let (mut low, mut high, mut shift, mut inside) = (0.0, f64::INFINITY, 0.0, None);
    for _ in 0..MOST_SHIFTS {
        let mut guess = f64::NAN;
        if let Some(factor) = model.factor(shift) {
            let step = factor.solve(&downhill);
            let length = model.length(&step);
            if length <= 1.1 * radius && (shift == 0.0 || length >= 0.9 * radius) {
                return Some((step, shift));
            }
            // Newton's method on 1/length = 1/radius, which is nearly linear in the shift.
            let weighted = model.weighted(&times(1.0 / length, &step));
            guess = shift + (length - radius) / radius / dot(&weighted, &factor.solve(&weighted));
            if length < radius {
                (high, inside) = (shift, Some((step, factor)));
            }
        }
        low = if shift < high { shift } else { low };
        if low >= 0.99 * high || high < 1e-40 {
            break;
        }
        shift = match high {
            _ if low < guess && guess < high => guess,
            f64::INFINITY => (4.0 * low).max(model.steepness(g) / radius).max(1e-3),
            _ => (low * high).sqrt().max(1e-3 * high),
        };
    }
    // The gradient has no part along the softest direction. If that curves down, follow it to the boundary.
    let (step, factor) = inside?;
    let Some(mode) = model.softest(&factor, 8, 0).filter(|mode| mode.curvature < -1e-3 * high && high > 1e-13) else {
        return Some((step, high));
    };
    let overlap = dot(&model.weighted(&step), &mode.direction);
    let reach = (overlap.powi(2) + radius.powi(2) - model.length(&step).powi(2)).sqrt();
    Some((plus(&step, reach.copysign(overlap) - overlap, &mode.direction), high))
}

//! The step that BFGS and L-BFGS share. They differ only in how they remember the inverse Hessian.

use super::context::{EvaluatedPoint, StepContext, number, symmetric, vector};
use super::descent::Strategy;
use super::exact::Direction;
use super::search::{Search, first_length};
use crate::optimize::vector::{dot, minus, times};
use crate::optimize::{Halt, Problem};

pub const ESTIMATE: &str = "B, the estimate of the inverse Hessian";
pub const SECANT: &str = "s = the step, y = the change in g";
pub const UPDATE: &str = "B = (I - s*y'/dot(s, y))*B*(I - y*s'/dot(s, y)) + s*s'/dot(s, y)";
pub const SCALING: &str = "B = dot(s, y)/dot(y, y)*I";
pub const REBUILT: &str = "B = dot(s, y)/dot(y, y)*I, updated by each remembered s and y in turn";

/// An estimate `B` of the inverse Hessian, at first the identity.
pub trait Inverse: Clone + Send + Sync + 'static {
    fn is_fresh(&self) -> bool;

    fn reset(&mut self);

    fn times(&self, v: &[f64]) -> Vec<f64>;

    /// Makes `B*y = s`, given that `dot(s, y) > 0`.
    fn learn(&mut self, s: Vec<f64>, y: Vec<f64>);

    fn direction(&self) -> Direction;

    /// How many numbers it holds once it is full.
    fn size(&self) -> usize;
}

#[derive(Clone)]
pub struct QuasiNewton<B> {
    inverse: B,
    search: Search,
    alpha: f64,
}

impl<B: Inverse> QuasiNewton<B> {
    pub fn new(inverse: B, search: Search) -> Self {
        Self { inverse, search, alpha: 0.0 }
    }

    fn shown(&self, dimension: usize) -> String {
        format!("B = {}", symmetric(dimension, |v| self.inverse.times(v)))
    }

    fn advance(&mut self, context: &mut StepContext, here: &EvaluatedPoint) -> Result<(EvaluatedPoint, f64), Halt> {
        let without = |mut v: Vec<f64>, held: &[usize]| {
            held.iter().for_each(|&i| v[i] = 0.0);
            v
        };
        let downhill = |held: &[usize]| without(times(-1.0, &here.g), held);
        let d = match self.inverse.is_fresh() {
            true => times(-1.0, &context.free_gradient(here)),
            false => context.direction(here, |held| Some(without(self.inverse.times(&downhill(held)), held)))?,
        };
        context.note("estimate", ESTIMATE, || self.shown(d.len()));
        context.note("direction", "d = -B*g", || format!("d = {}", vector(&d)));
        let first = if self.inverse.is_fresh() { first_length(here, &d) } else { 1.0 };
        self.search.run(context, here, &d, first)
    }
}

impl<B: Inverse> Strategy for QuasiNewton<B> {
    const PATIENCE: u32 = 10;

    fn step(&mut self, context: &mut StepContext, here: &EvaluatedPoint) -> Result<EvaluatedPoint, Halt> {
        let next;
        (next, self.alpha) = match self.advance(context, here) {
            Err(_) if !self.inverse.is_fresh() => {
                context.note("restart", "B = I", || "that direction led nowhere, so B is forgotten".into());
                self.inverse.reset();
                self.advance(context, here)?
            }
            outcome => outcome?,
        };
        let (s, mut y) = (minus(&next.x, &here.x), minus(&next.g, &here.g));
        // A coordinate that stayed on its bound says nothing of the curvature among the free ones.
        context.problem.bounds.held(&here.x, &here.g).into_iter().for_each(|i| y[i] = 0.0);
        let bend = dot(&s, &y);
        context.note("secant pair", SECANT, || {
            format!("s = {}, y = {}, dot(s, y) = {}", vector(&s), vector(&y), number(bend))
        });
        if bend > 0.0 && bend.is_normal() && (bend / dot(&y, &y)).is_normal() {
            let direction = self.inverse.direction();
            if self.inverse.is_fresh() && direction == (Direction::Secant { scaled: true, memory: None }) {
                context.note("scaling", SCALING, || format!("B = {}*I", number(bend / dot(&y, &y))));
            }
            self.inverse.learn(s, y);
            let formula = if matches!(direction, Direction::Secant { memory: None, .. }) { UPDATE } else { REBUILT };
            context.note("secant update", formula, || self.shown(here.x.len()));
        } else if bend >= 0.0 {
            // The update would underflow or overflow, and without it B only grows stale.
            self.inverse.reset();
        }
        Ok(next)
    }

    fn cost(&self, problem: &Problem) -> u64 {
        2 * problem.objective.cost() + 8 * self.size() as u64
    }

    fn direction(&self) -> Option<Direction> {
        Some(self.inverse.direction())
    }

    fn state(&self) -> Vec<(&'static str, f64)> {
        vec![("alpha", self.alpha)]
    }

    fn size(&self) -> usize {
        self.inverse.size()
    }
}

//! Limited-memory BFGS.

use std::collections::VecDeque;
use std::sync::Arc;

use super::descent::Descent;
use super::exact::Direction;
use super::quasi_newton::{Inverse, QuasiNewton};
use super::search::{C1, C2, Search};
use super::{MethodOption, Range, Recipe, Scope, Setting};
use crate::optimize::vector::{add, dot, times};

pub static RECIPE: Recipe = Recipe {
    name: "lbfgs",
    summary: "BFGS that remembers only its last few steps",
    rule: "d = -B*grad(theta), with B built from the last steps s and changes y of the gradient\n\
           alpha = {search} search along d\ntheta = theta + alpha*d",
    idea: "Never form the matrix of BFGS. Keep the last few steps and changes of the gradient, \
           and apply their updates to the gradient in two loops.",
    strengths: "Time and memory grow only in proportion to the number of variables.",
    weaknesses: "It converges linearly, and slowly when the problem is badly conditioned.",
    citation: "Nocedal (1980); Liu and Nocedal (1989)",
    options: &[
        MethodOption {
            name: "memory",
            meaning: "how many steps it remembers",
            default: Setting::Number(10.0),
            range: Range::Count(200),
        },
        super::search::OPTION,
        C1,
        C2,
    ],
    scope: Scope::Bounds,
    build: |choice, problem, start| {
        let inverse =
            Recent { pairs: VecDeque::new(), memory: choice.number("memory") as usize, dimension: start.len() };
        Descent::begin(choice, problem, start, QuasiNewton::new(inverse, Search::of(choice)))
    },
};

#[derive(Clone)]
struct Recent {
    /// Newest first.
    pairs: VecDeque<Arc<Pair>>,
    memory: usize,
    dimension: usize,
}

struct Pair {
    s: Vec<f64>,
    y: Vec<f64>,
    rho: f64,
}

impl Inverse for Recent {
    fn is_fresh(&self) -> bool {
        self.pairs.is_empty()
    }

    fn reset(&mut self) {
        self.pairs.clear();
    }

    fn times(&self, v: &[f64]) -> Vec<f64> {
        let mut q = v.to_vec();
        let mut alphas = Vec::new();
        for pair in &self.pairs {
            let alpha = pair.rho * dot(&pair.s, &q);
            add(&mut q, -alpha, &pair.y);
            alphas.push(alpha);
        }
        let gamma = self.pairs.front().map_or(1.0, |newest| 1.0 / (newest.rho * dot(&newest.y, &newest.y)));
        let mut r = times(gamma, &q);
        for (pair, alpha) in self.pairs.iter().zip(alphas).rev() {
            let beta = pair.rho * dot(&pair.y, &r);
            add(&mut r, alpha - beta, &pair.s);
        }
        r
    }

    fn learn(&mut self, s: Vec<f64>, y: Vec<f64>) {
        self.pairs.push_front(Arc::new(Pair { rho: 1.0 / dot(&s, &y), s, y }));
        self.pairs.truncate(self.memory);
    }

    fn direction(&self) -> Direction {
        Direction::Secant { scaled: true, memory: Some(self.memory) }
    }

    fn size(&self) -> usize {
        2 * self.memory * self.dimension
    }
}

//! Least squares with L1 terms: a Gauss-Newton model, minimized one coordinate at a time.

use rayon::prelude::*;

use super::context::{EvaluatedPoint, StepContext, number, vector};
use super::descent::{Descent, Strategy};
use super::search::SUFFICIENT;
use super::{Recipe, Scope};
use crate::diagnostic::{Error, interrupt};
use crate::linalg::Cholesky;
use crate::optimize::l1::L1Terms;
use crate::optimize::objective::Column;
use crate::optimize::vector::{add, dot, minus, plus};
use crate::optimize::{Bounds, Halt, Problem};

pub static RECIPE: Recipe = Recipe {
    name: "proximal_newton",
    summary: "coordinate descent on a Gauss-Newton model, for the lasso",
    rule: "d = the minimizer of |r + J*d|^2 plus the L1 terms at theta + d, by coordinate descent\n\
           alpha = line search along d, from 1\ntheta = theta + alpha*d",
    idea: "Keep the L1 terms as they are and linearize the residuals. In one coordinate that problem is solved by a \
           soft threshold, so sweep over the coordinates, mostly over those that are not zero.",
    strengths: "It solves a lasso in one step, with exact zeros, at a cost that goes by the number of nonzeros.",
    weaknesses: "It needs a sum of squares plus terms `|w[i]|`, in at most 2000 variables.",
    citation: "Friedman, Hastie and Tibshirani (2010)",
    options: &[],
    scope: Scope::Bounds,
    build: |choice, problem, start| {
        let refusal =
            || Error::new("`proximal_newton` needs a sum of squares plus L1 terms").hint("use `sparsa` or `interior`");
        problem.objective.l1_terms().ok_or_else(refusal)?;
        // With a term for each of many columns, compiling takes as long as solving, so its two parts go side by side.
        let (method, residuals) = rayon::join(
            || Descent::begin(choice, problem, start, ProximalNewton { alpha: 0.0 }),
            || problem.objective.smooth_residuals().map(|smooth| smooth.squares.residuals(start)),
        );
        residuals.ok_or_else(refusal).and(method)
    },
};

const MOST_ROUNDS: usize = 200;
/// Sweeps over the nonzero coordinates, after which their equations are solved outright.
const SWEEPS: usize = 40;
/// A sweep has converged once no move changes the residuals by more than this share of their first length.
const CONVERGED: f64 = 1e-14;
const MOST_HALVINGS: i32 = 40;

#[derive(Clone)]
struct ProximalNewton {
    alpha: f64,
}

impl Strategy for ProximalNewton {
    const PATIENCE: u32 = 2;

    fn step(&mut self, context: &mut StepContext, here: &EvaluatedPoint) -> Result<EvaluatedPoint, Halt> {
        let Problem { objective, bounds, .. } = context.problem;
        let (terms, smooth) =
            objective.l1_terms().zip(objective.smooth_residuals()).expect("the recipe asked for them");
        let jacobian = smooth.jacobian(&here.x);
        let mut model = Model::new(&jacobian, smooth.squares.residuals(&here.x), terms, bounds, here.x.clone());
        let is_solved = model.solve();
        let d = minus(&model.x, &here.x);
        context.note("direction", "d = the minimizer of the model, by coordinate descent", || {
            format!("d = {}", vector(&d))
        });

        let promised = dot(&terms.smooth_gradient(&here.x, &here.g), &d) + terms.change(&here.x, &model.x);
        let trials = (0..MOST_HALVINGS).map(|k| 0.5_f64.powi(k));
        let mut trials = trials.map(|alpha| {
            (context.evaluated(if alpha == 1.0 { model.x.clone() } else { plus(&here.x, alpha, &d) }), alpha)
        });
        let gains = |(next, alpha): &(EvaluatedPoint, f64)| {
            let excess = next.f - here.f - SUFFICIENT * alpha * promised;
            excess <= 0.0 || excess <= context.noise(here)
        };
        let (next, alpha) =
            trials.find(gains).ok_or_else(|| Halt::Stuck("its line search finds nothing lower".into()))?;
        (self.alpha, context.converged) = (alpha, is_solved && smooth.is_linear && alpha == 1.0);
        context.note("step", "theta = theta + alpha*d", || {
            format!("alpha = {}, theta = {}", number(alpha), vector(&next.x))
        });
        Ok(next)
    }

    fn cost(&self, problem: &Problem) -> u64 {
        20 * problem.objective.cost()
    }

    fn state(&self) -> Vec<(&'static str, f64)> {
        vec![("alpha", self.alpha)]
    }
}

/// How many columns as long as this one are worth a thread.
fn least_columns(column: &[f64]) -> usize {
    1 + 100_000 / column.len().max(1)
}

/// `|r|²` plus the L1 terms, where `r` is linear in `x`.
struct Model<'a> {
    jacobian: &'a [Column],
    /// Half the second derivative in each coordinate.
    squares: Vec<f64>,
    r: Vec<f64>,
    terms: &'a L1Terms,
    bounds: &'a Bounds,
    x: Vec<f64>,
}

impl<'a> Model<'a> {
    fn new(jacobian: &'a [Column], r: Vec<f64>, terms: &'a L1Terms, bounds: &'a Bounds, x: Vec<f64>) -> Self {
        let squares = jacobian
            .par_iter()
            .with_min_len(least_columns(&r))
            .map(|column| column.scale * column.dot(&column.entries))
            .collect();
        Self { jacobian, squares, r, terms, bounds, x }
    }

    /// Tells whether it converged.
    fn solve(&mut self) -> bool {
        let size =
            dot(&self.r, &self.r) + self.squares.iter().zip(&self.x).map(|(square, x)| square * x * x).sum::<f64>();
        let goal = CONVERGED * CONVERGED * size;
        for _ in 0..MOST_ROUNDS {
            let moved = self.sweep(&self.inclined_to_move());
            if moved <= goal || interrupt::requested() {
                return true;
            }
            // More digits on this support are wasted while it may still change.
            let enough = (1e-8 * moved).max(0.01 * goal);
            if !(0..SWEEPS).any(|_| self.sweep(&self.support()) <= enough) {
                self.solve_on_support();
            }
        }
        false
    }

    /// Most coordinates stay at their kinks, and finding that out needs no order.
    fn inclined_to_move(&self) -> Vec<usize> {
        let all = (0..self.x.len()).into_par_iter().with_min_len(least_columns(&self.r));
        all.filter(|&j| self.best(j) != self.x[j]).collect()
    }

    /// The minimizer in one coordinate.
    fn best(&self, j: usize) -> f64 {
        let square = self.squares[j].max(f64::MIN_POSITIVE);
        self.terms.shrunk(j, self.x[j] - self.jacobian[j].dot(&self.r) / square, 0.5 / square, self.bounds)
    }

    fn support(&self) -> Vec<usize> {
        (0..self.x.len())
            .filter(|&j| !self.terms.is_at_kink(j, self.x[j]) && !self.bounds.touches(j, self.x[j]))
            .collect()
    }

    /// Minimizes in each of these coordinates in turn. Gives the largest squared change in the residuals.
    fn sweep(&mut self, coordinates: &[usize]) -> f64 {
        let mut largest = 0.0_f64;
        for &j in coordinates {
            let next = self.best(j);
            largest = largest.max(self.squares[j].max(f64::MIN_POSITIVE) * (next - self.x[j]).powi(2));
            self.set(j, next);
        }
        largest
    }

    fn set(&mut self, j: usize, x: f64) {
        if x != self.x[j] {
            let Column { scale, entries } = &self.jacobian[j];
            add(&mut self.r, scale * (x - self.x[j]), entries);
            self.x[j] = x;
        }
    }

    /// Newton's step with the signs held, as far as the first kink or bound, and again from there. Correlated columns
    /// make sweeps crawl.
    fn solve_on_support(&mut self) {
        let mut support = self.support();
        let mut normal = Column::gram(self.jacobian, &support);
        normal.set_diagonal(&(normal.diagonal() * (1.0 + 1e-12)));
        for _ in 0..SWEEPS {
            let pulls = support
                .iter()
                .map(|&j| -self.jacobian[j].dot(&self.r) - self.terms.slope(j, self.x[j]) / 2.0)
                .collect();
            let Some(step) = Cholesky::dense(normal.clone()).map(|factor| factor.solve(pulls)) else { return };
            let stops = support.iter().zip(&step).enumerate().flat_map(|(k, (&j, step))| {
                let ((lower, upper), x) = (self.bounds.of(j), self.x[j]);
                let kink = if self.terms.weights[j] > 0.0 { self.terms.centres[j] } else { f64::NAN };
                [lower, upper, kink].map(|stop| ((stop - x) / step, k, stop))
            });
            let first = stops.filter(|(share, ..)| (0.0..1.0).contains(share)).min_by(|a, b| a.0.total_cmp(&b.0));
            let share = first.map_or(1.0, |(share, ..)| share);
            support.iter().zip(step).for_each(|(&j, step)| self.set(j, self.x[j] + share * step));
            let Some((_, k, stop)) = first else { return };
            self.set(support.remove(k), stop);
            normal = normal.remove_row(k).remove_column(k);
        }
    }
}

//! Sequential quadratic programming, with a line search on the ℓ1 merit function.

use std::sync::Arc;

use itertools::izip;

use super::{Counted, Iterate, Iteration, begin, note_constraints, stuck};
use crate::optimize::Halt;
use crate::optimize::methods::context::{StepContext, number, vector};
use crate::optimize::methods::search::SUFFICIENT;
use crate::optimize::methods::{Recipe, Scope};
use crate::optimize::nlp::{KktPoint, Nlp, Point, QuadraticModel, StandardForm, Units, interior, sizes};
use crate::optimize::vector::{dot, minus, plus, zip};

pub static RECIPE: Recipe = Recipe {
    name: "sqp",
    summary: "sequential quadratic programming, for constraints",
    rule: "d = the minimizer of g*d + d*H*d/2 where c + J*d <= 0, with H the Hessian of the Lagrangian\n\
           alpha = line search on f + sum(weight*violation), from 1\ntheta = theta + alpha*d",
    idea: "Replace the objective by a quadratic and the constraints by their tangents, solve that problem exactly, \
           and move toward its solution. The quadratic has the constraints' curvature in it, by their multipliers.",
    strengths: "It solves a convex quadratic program in one step, and doubles its digits near any regular solution. A \
                good start saves most of its work.",
    weaknesses: "Each step is a whole quadratic program, and far from a solution the tangents may contradict each other.",
    citation: "Nocedal and Wright, Numerical Optimization, chapter 18",
    options: &[],
    scope: Scope::Constraints,
    build: |choice, problem, start| begin(choice, problem, start, Sqp::new),
};

/// What is added to the scaled Hessian, in turn, until the model gives a direction of descent.
const SHIFTS: [f64; 9] = [0.0, 1e-6, 1e-4, 1e-2, 0.1, 1.0, 10.0, 1e3, 1e6];
/// A step of more long moves than this is not trusted.
const WILD: f64 = 100.0;
const MOST_HALVINGS: i32 = 40;
/// A coordinate this many times its first size has run away.
const RUNAWAY: f64 = 1e10;

#[derive(Clone)]
struct Sqp {
    /// Of each row's violation in the merit function.
    weights: Vec<f64>,
    first_sizes: Vec<f64>,
    alpha: f64,
    has_converged: bool,
}

impl Iteration for Sqp {
    const NEWTON_STEPS: u64 = 20;

    fn step(&mut self, context: &mut StepContext, form: &Arc<StandardForm>, here: &Iterate) -> Result<Iterate, Halt> {
        let (nlp, structure) = (Counted { form, context }, form.structure());
        if self.has_converged {
            return Err(stuck("its steps have shrunk to rounding error"));
        } else if izip!(&here.x, &self.first_sizes).any(|(x, size)| x.abs() > RUNAWAY * size) {
            return Err(stuck("its iterates have run far out"));
        }
        let point = nlp.at(here.x.clone());
        let units = Units::at(&nlp, &point, zip(&here.x, &self.first_sizes, |x, first| x.abs().max(0.1 * first)));
        // With no multipliers, the first model would know nothing of the constraints' curvature.
        let y = if self.alpha == 0.0 { point.first_multipliers(&nlp, &here.y, &units) } else { here.y.clone() };
        let hessian = nlp.hessian(&here.x, 1.0, &y);
        let mut model = QuadraticModel { structure, bounds: form.bounds().clone(), centre: point.clone(), hessian };
        let is_relaxed = relax(&mut model, &units);
        let (solution, slope, shift) =
            self.direction(&mut model, &point, &units).ok_or_else(|| stuck("its model gives no way down"))?;
        let d = minus(&solution.point.x, &here.x);

        let merit = |f: f64, c: &[f64]| f + dot(&self.weights, &structure.violations(c).collect::<Vec<_>>());
        let noise = 4.0 * (form.rounding(&here.x) + f64::EPSILON * dot(&self.weights, &point.magnitudes(structure)));
        let gains = |x: &[f64], alpha: f64| {
            let (f, c) = nlp.values(x);
            c.iter().all(|c| c.is_finite())
                && merit(f, &c) <= merit(point.f, &point.c) + SUFFICIENT * alpha * slope + noise
        };
        // A curved constraint can spoil a good step (the Maratos effect), and a second-order correction mends that.
        let corrected = || {
            model.centre.c = minus(&nlp.values(&solution.point.x).1, &structure.jacobian_times(&point.jacobian, &d));
            Some((interior::solve(&model, solution.point.x.clone(), units.x.clone()).solution?.point.x, 1.0))
        };
        let shorter = (1..MOST_HALVINGS).map(|k| 0.5_f64.powi(k)).map(|alpha| (plus(&here.x, alpha, &d), alpha));
        let mut trials = std::iter::once((solution.point.x.clone(), 1.0))
            .chain(std::iter::once_with(corrected).flatten())
            .chain(shorter);
        let (x, alpha) =
            trials.find(|(x, alpha)| gains(x, *alpha)).ok_or_else(|| stuck("its line search finds no better point"))?;
        drop(trials);
        (self.alpha, self.has_converged) =
            (alpha, units.length(&d) <= 1e-12 || -slope <= noise && units.length(&d) <= 1e-7);

        let y = plus(&y, alpha, &minus(&solution.y, &y));
        note_constraints(context, form, &here.x);
        context.note("gradient", "g = grad(theta)", || format!("g = {}", vector(&point.g[..form.own])));
        let remarks = [(shift > 0.0, ", with H raised"), (is_relaxed, ", as nearly as it can")]
            .map(|(is, words)| if is { words } else { "" });
        let formula = format!("d = the minimizer of g*d + d*H*d/2 where c + J*d <= 0{}", remarks.concat());
        context.note("quadratic program", formula, || {
            format!("d = {}, lambda = {}", vector(&d[..form.own]), vector(&solution.y))
        });
        context.note("line search", "alpha = a step that lowers f + sum(weight*violation)", || {
            format!("alpha = {}", number(alpha))
        });
        context.note("step", "theta = theta + alpha*d", || format!("theta = {}", vector(&x[..form.own])));
        Ok(Iterate { x, y })
    }

    fn state(&self) -> Vec<(&'static str, f64)> {
        vec![("alpha", self.alpha)]
    }
}

impl Sqp {
    fn new(form: &StandardForm, x: &[f64]) -> Self {
        let weights = vec![0.0; form.structure().size().1];
        Self { weights, first_sizes: sizes(x, form.bounds()), alpha: 0.0, has_converged: false }
    }

    /// The model's solution, the merit function's slope toward it, and the shift that it took.
    fn direction(&mut self, model: &mut QuadraticModel, point: &Point, units: &Units) -> Option<(KktPoint, f64, f64)> {
        let (structure, hessian) = (model.structure, model.hessian.clone());
        SHIFTS.into_iter().find_map(|shift| {
            for (&slot, size) in structure.hessian.starts.iter().zip(&units.x) {
                model.hessian[slot] = hessian[slot] + shift * units.f / (size * size);
            }
            let solution = interior::solve(model, point.x.clone(), units.x.clone()).solution?;
            let d = minus(&solution.point.x, &point.x);
            // Powell's rule lets a weight fall again, slowly.
            let weight = |(old, y, unit): (&f64, &f64, &f64)| {
                f64::max(1.5 * y.abs(), old.midpoint(y.abs())).max(1e-6 * units.f / unit)
            };
            let weights: Vec<f64> = izip!(&self.weights, &solution.y, &units.rows).map(weight).collect();
            let linearized = plus(&point.c, 1.0, &structure.jacobian_times(&point.jacobian, &d));
            let changes = izip!(&weights, structure.violations(&linearized), structure.violations(&point.c));
            let slope =
                dot(&point.g, &d) + changes.map(|(weight, after, before)| weight * (after - before)).sum::<f64>();
            let is_tame = units.length(&d) <= WILD || shift > 0.0;
            (is_tame && (slope < 0.0 || units.length(&d) <= 1e-7)).then(|| {
                self.weights = weights;
                (solution, slope.min(0.0), shift)
            })
        })
    }
}

/// Where the tangents contradict each other, asks only for most of what they allow. Tells whether it had to.
fn relax(model: &mut QuadraticModel, units: &Units) -> bool {
    let (structure, n) = (model.structure, model.centre.x.len());
    let is_enough = |x: &[f64]| units.total(structure.violations(&model.values(x).1)) <= 1e-12;
    if is_enough(&model.centre.x) {
        return false;
    }
    let nearest = interior::least_violation(model, &model.centre, units, is_enough).last.x;
    let left = model.values(&nearest[..n]).1;
    let is_contradictory = units.total(structure.violations(&left)) > 1e-8;
    for (c, left, &is_equation) in izip!(&mut model.centre.c, left, &structure.is_equation).filter(|_| is_contradictory)
    {
        let allowed = 0.9 * left + 0.1 * *c;
        *c -= if is_equation { allowed } else { allowed.max(0.0) };
    }
    is_contradictory
}

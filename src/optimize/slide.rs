//! A function along one of its seams. One coordinate, the pivot, is solved for, which leaves a smooth function of the
//! others.

use std::sync::{Arc, OnceLock};

use super::objective::{Hessian, Seam};
use super::vector::{axis, dot, plus};
use super::{Objective, Problem};

/// Newton's steps allowed in solving for the pivot.
const MOST_STEPS: usize = 30;
/// The most seams that are followed one within another.
const MOST_NESTED: usize = 3;

#[derive(Clone)]
pub struct Slide {
    pub seam: Seam,
    pub pivot: usize,
    /// Where the search for the pivot's value begins, and the bounds that it must end within.
    guess: f64,
    limits: (f64, f64),
    /// The function's other seams, within this one.
    seams: OnceLock<Vec<Seam>>,
}

impl Slide {
    /// Along the seam that passes within `reach` of `x` in some coordinate, if exactly one does.
    pub fn near(problem: &Problem, x: &[f64], reach: &[f64]) -> Option<Self> {
        Self::first_near(problem, x, reach).and_then(|(slide, has_others)| (!has_others).then_some(slide))
    }

    /// Along the first of the few seams that do, and whether there are others. Those are seams of the slide in turn.
    pub fn first_near(problem: &Problem, x: &[f64], reach: &[f64]) -> Option<(Self, bool)> {
        let crossing = |seam: &Seam| {
            let normal = seam.level.value_and_gradient(x).1;
            let free = (0..x.len()).filter(|&i| !problem.bounds.touches(i, x[i]));
            let pivot = free.max_by(|&i, &j| (normal[i] * reach[i]).abs().total_cmp(&(normal[j] * reach[j]).abs()))?;
            let across = axis(x.len(), pivot, reach[pivot]);
            let [ahead, behind] = [1.0, -1.0].map(|sign| seam.level.value(&plus(x, sign, &across)));
            let crosses = (ahead < 0.0 && behind > 0.0) || (ahead > 0.0 && behind < 0.0);
            let (guess, limits) = (x[pivot], problem.bounds.of(pivot));
            crosses.then(|| Self { seam: seam.clone(), pivot, guess, limits, seams: OnceLock::new() })
        };
        let mut slides = problem.objective.seams().iter().filter_map(crossing);
        let (first, others) = (slides.next()?, slides.count());
        (others < MOST_NESTED).then_some((first, others > 0))
    }

    /// The problem in the other coordinates.
    pub fn reduce(&self, whole: &Problem) -> Problem {
        Problem::new(Arc::new(self.clone())).within(whole.bounds.without(self.pivot)).toward(whole.sense)
    }

    pub fn without_pivot(&self, v: &[f64]) -> Vec<f64> {
        [&v[..self.pivot], &v[self.pivot + 1..]].concat()
    }

    fn with_pivot(&self, others: &[f64], pivot: f64) -> Vec<f64> {
        [&others[..self.pivot], &[pivot], &others[self.pivot..]].concat()
    }

    /// The point of the seam with these other coordinates. Its pivot is NaN if there is none.
    pub fn lift(&self, others: &[f64]) -> Vec<f64> {
        let (mut x, k) = (self.with_pivot(others, self.guess), self.pivot);
        for _ in 0..MOST_STEPS {
            let (level, normal) = self.seam.level.value_and_gradient(&x);
            let noise = self.seam.level.rounding(&x) + f64::EPSILON * (normal[k] * x[k]).abs();
            x[k] -= level / normal[k];
            if level.abs() <= noise && (self.limits.0..=self.limits.1).contains(&x[k]) {
                return x;
            }
        }
        self.with_pivot(others, f64::NAN)
    }

    /// As [`Self::lift`], or a neighbour if rounding has left that on the wrong side; and the function's value there.
    pub fn landing(&self, whole: &Problem, others: &[f64]) -> Option<(Vec<f64>, f64)> {
        let end = self.lift(others);
        let ulp = axis(end.len(), self.pivot, f64::EPSILON * end[self.pivot].abs().max(self.guess.abs()));
        let offsets = (-1..12).flat_map(|power| [1.0, -1.0].map(|sign| sign * 2.0_f64.powi(power)));
        let beside = std::iter::once(0.0).chain(offsets).map(|offset| whole.bounds.along(&end, offset, &ulp));
        let defined = beside.map(|x| (whole.objective.value(&x), x)).filter(|(f, _)| f.is_finite());
        defined.min_by(|a, b| a.0.total_cmp(&b.0)).map(|(f, x)| (x, f))
    }

    /// The multiple of the normal that has the same pivot as `v`. For a gradient it is Lagrange's multiplier.
    fn multiplier(&self, v: &[f64], normal: &[f64]) -> f64 {
        v[self.pivot] / normal[self.pivot]
    }

    /// A gradient in all the coordinates, as one along the seam.
    fn project(&self, v: &[f64], normal: &[f64]) -> Vec<f64> {
        self.without_pivot(&plus(v, -self.multiplier(v, normal), normal))
    }
}

impl Objective for Slide {
    fn dimension(&self) -> usize {
        self.seam.f.dimension() - 1
    }

    fn name(&self, coordinate: usize) -> String {
        self.seam.f.name(coordinate + usize::from(coordinate >= self.pivot))
    }

    fn value(&self, others: &[f64]) -> f64 {
        self.value_and_gradient(others).0
    }

    fn gradient(&self, others: &[f64], gradient: &mut [f64]) -> f64 {
        let x = self.lift(others);
        let (f, g) = self.seam.f.value_and_gradient(&x);
        gradient.copy_from_slice(&self.project(&g, &self.seam.level.value_and_gradient(&x).1));
        // The function may not depend on the pivot at all.
        if x[self.pivot].is_nan() { f64::NAN } else { f }
    }

    fn hessian(&self, others: &[f64]) -> Option<Hessian> {
        Hessian::by_columns(others.len(), self.cost(), |unit, product| self.hessian_times(others, unit, product))
    }

    /// That of the Lagrangian, within the tangent plane.
    fn hessian_times(&self, others: &[f64], direction: &[f64], product: &mut [f64]) {
        let (Seam { level, f, .. }, x) = (&self.seam, self.lift(others));
        let normal = level.value_and_gradient(&x).1;
        let tangent = self.with_pivot(direction, -dot(&self.without_pivot(&normal), direction) / normal[self.pivot]);
        let [of_f, of_level] = [f, level].map(|objective| {
            let mut product = vec![0.0; x.len()];
            objective.hessian_times(&x, &tangent, &mut product);
            product
        });
        let lambda = self.multiplier(&f.value_and_gradient(&x).1, &normal);
        product.copy_from_slice(&self.project(&plus(&of_f, -lambda, &of_level), &normal));
    }

    fn rounding(&self, others: &[f64]) -> f64 {
        let (Seam { level, f, .. }, x) = (&self.seam, self.lift(others));
        let g = f.value_and_gradient(&x).1;
        let lambda = self.multiplier(&g, &level.value_and_gradient(&x).1);
        f.rounding(&x) + lambda.abs() * level.rounding(&x) + f64::EPSILON * (g[self.pivot] * x[self.pivot]).abs()
    }

    fn has_kinks(&self) -> bool {
        self.seam.f.has_kinks()
    }

    fn has_roots(&self) -> bool {
        self.seam.f.has_roots()
    }

    fn seams(&self) -> &[Seam] {
        let within = |f: &Arc<dyn Objective>| -> Arc<dyn Objective> {
            Arc::new(Self { seam: Seam { f: f.clone(), ..self.seam.clone() }, seams: OnceLock::new(), ..*self })
        };
        let restrict = |other: &Seam| Seam { level: within(&other.level), f: within(&other.f), order: other.order };
        self.seams.get_or_init(|| self.seam.f.seams().iter().map(restrict).collect())
    }

    fn cost(&self) -> u64 {
        self.seam.f.cost() + 10 * self.seam.level.cost()
    }
}

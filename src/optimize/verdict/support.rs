//! A point of a smooth function with L1 terms. The coordinates at their kinks stay there if their slopes are below
//! their weights, and in the others, the support, the function is smooth.

use std::sync::Arc;

use itertools::Itertools;

use super::candidate::Candidate;
use super::finding::{Evidence, Finding, Place};
use super::{Scales, smooth};
use crate::linalg::Cholesky;
use crate::optimize::objective::{Column, Hessian};
use crate::optimize::{Objective, Problem};

/// A slope must be below its weight by this share.
const MARGIN: f64 = 1e-5;
/// The most operations spent on the support's Hessian by columns. Products with vectors cost less beyond it.
const MOST_WORK: u64 = 100_000_000;

/// `None` if the function has no such terms, or this does not settle it. `Some(None)` if the point is not stationary.
pub fn examine(candidate: Candidate) -> Option<Option<Finding>> {
    let Candidate { problem, x, f, g, scales, standard } = candidate;
    let terms = problem.objective.l1_terms().filter(|_| !problem.objective.has_roots())?;
    let (mut support, mut is_clear) = (Vec::new(), true);
    for j in (0..x.len()).filter(|&j| !problem.bounds.is_fixed(j)) {
        let weight = if terms.is_at_kink(j, x[j]) { terms.weights[j] } else { 0.0 };
        if weight == 0.0 && !problem.bounds.blocks(j, x[j], -g[j]) {
            support.push(j);
            continue;
        }
        let ways = [1.0, -1.0].into_iter().filter(|&way| !problem.bounds.blocks(j, x[j], way));
        let rise = ways.map(|way| way * g[j] + weight).fold(f64::INFINITY, f64::min);
        if rise < -1e-3 * weight {
            return Some(None);
        }
        is_clear &= rise > MARGIN * weight;
    }
    let place = if (0..x.len()).any(|j| terms.is_at_kink(j, x[j])) { Place::Kink } else { Place::Interior };
    if !is_clear || support.iter().any(|&j| problem.bounds.touches(j, x[j])) {
        return None;
    } else if support.is_empty() {
        return Some(Some(Finding::Minimum(place, Evidence::Numerical)));
    }
    let part = |v: &[f64]| support.iter().map(|&j| v[j]).collect_vec();
    let (own, scales) = ([x, g].map(part), &Scales { fine: part(&scales.fine), coarse: part(&scales.coarse) });
    if let Some(residuals) = problem.objective.smooth_residuals().filter(|residuals| residuals.is_linear) {
        // A quadratic is its own model. Its Hessian is lowered by what summing so many rows could have added.
        let mut hessian = 2.0 * Column::gram(&residuals.jacobian(x), &support);
        hessian.set_diagonal(
            &(hessian.diagonal() * (1.0 - f64::EPSILON * (residuals.squares.count() * support.len()) as f64)),
        );
        let step = Cholesky::dense(hessian).map(|factor| factor.solve(own[1].clone()));
        if step.is_some_and(|step| {
            step.iter().zip(&scales.fine).all(|(step, size)| step.abs() <= standard.tolerance() * size)
        }) {
            return Some(Some(Finding::Minimum(place, Evidence::Numerical)));
        }
    }
    let face = Face { whole: problem.objective.clone(), x: x.to_vec(), support: support.clone() };
    let problem = &Problem::new(Arc::new(face));
    match smooth::examine(Candidate { problem, x: &own[0], f, g: &own[1], scales, standard }, || None) {
        Some(Finding::Minimum(_, evidence)) => Some(Some(Finding::Minimum(place, evidence))),
        Some(flat) => flat.is_flat().then_some(Some(flat)),
        None => Some(None),
    }
}

/// The function of the support alone.
struct Face {
    whole: Arc<dyn Objective>,
    x: Vec<f64>,
    support: Vec<usize>,
}

impl Face {
    /// `others` with `part` in place of the support.
    fn embedded(&self, part: &[f64], mut others: Vec<f64>) -> Vec<f64> {
        self.support.iter().zip(part).for_each(|(&j, &entry)| others[j] = entry);
        others
    }

    fn copy_part(&self, whole: &[f64], part: &mut [f64]) {
        part.iter_mut().zip(&self.support).for_each(|(entry, &j)| *entry = whole[j]);
    }
}

impl Objective for Face {
    fn dimension(&self) -> usize {
        self.support.len()
    }

    fn value(&self, x: &[f64]) -> f64 {
        self.whole.value(&self.embedded(x, self.x.clone()))
    }

    fn gradient(&self, x: &[f64], gradient: &mut [f64]) -> f64 {
        let (f, whole) = self.whole.value_and_gradient(&self.embedded(x, self.x.clone()));
        self.copy_part(&whole, gradient);
        f
    }

    fn hessian(&self, x: &[f64]) -> Option<Hessian> {
        let by_columns =
            || Hessian::by_columns(x.len(), self.cost(), |unit, product| self.hessian_times(x, unit, product));
        (self.cost().saturating_mul(x.len() as u64) <= MOST_WORK).then(by_columns)?
    }

    fn hessian_times(&self, x: &[f64], direction: &[f64], product: &mut [f64]) {
        let mut whole = vec![0.0; self.x.len()];
        self.whole.hessian_times(
            &self.embedded(x, self.x.clone()),
            &self.embedded(direction, whole.clone()),
            &mut whole,
        );
        self.copy_part(&whole, product);
    }

    fn rounding(&self, x: &[f64]) -> f64 {
        self.whole.rounding(&self.embedded(x, self.x.clone()))
    }

    fn cost(&self) -> u64 {
        self.whole.cost()
    }
}

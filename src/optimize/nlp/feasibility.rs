//! The program of least violation: minimize `|r|²/2` with the rows `c(x) - unit·r`. It is always feasible.

use std::sync::Arc;

use itertools::izip;

use super::{Nlp, Point, Structure};
use crate::linalg::Pattern;
use crate::optimize::Bounds;
use crate::optimize::vector::dot;

pub struct LeastViolation<'a> {
    nlp: &'a dyn Nlp,
    units: Vec<f64>,
    structure: Structure,
}

impl<'a> LeastViolation<'a> {
    /// Each row's violation is measured in its own one of the `units`.
    pub fn new(nlp: &'a dyn Nlp, units: Vec<f64>) -> Self {
        let (inner, (n, m)) = (nlp.structure(), nlp.structure().size());
        let cells = inner.cells.iter().copied().chain((0..m).map(|i| [i as u32, (n + i) as u32])).collect();
        let hessian = Arc::new(Pattern::of_cells(n + m, inner.hessian.cells()));
        Self { nlp, units, structure: Structure::new(inner.is_equation.clone(), cells, hessian) }
    }

    /// A feasible start from a point of the other program, and the sizes of its variables.
    pub fn start(&self, point: &Point, sizes: &[f64]) -> (Vec<f64>, Vec<f64>) {
        let excess =
            |(&c, unit, &is_equation): (&f64, &f64, &bool)| if is_equation || c > 0.0 { c / unit } else { 0.0 };
        let excesses: Vec<f64> = izip!(&point.c, &self.units, &self.structure.is_equation).map(excess).collect();
        ([&point.x[..], &excesses].concat(), [sizes, &vec![1.0; excesses.len()]].concat())
    }

    fn split<'x>(&self, w: &'x [f64]) -> (&'x [f64], &'x [f64]) {
        w.split_at(self.nlp.structure().size().0)
    }

    fn relaxed(&self, c: &[f64], r: &[f64]) -> Vec<f64> {
        izip!(c, &self.units, r).map(|(c, unit, r)| c - unit * r).collect()
    }
}

impl Nlp for LeastViolation<'_> {
    fn structure(&self) -> &Structure {
        &self.structure
    }

    fn bounds(&self) -> &Bounds {
        self.nlp.bounds()
    }

    fn values(&self, w: &[f64]) -> (f64, Vec<f64>) {
        let (x, r) = self.split(w);
        let (f, c) = self.nlp.values(x);
        // It must stay where the objective is defined.
        (if f.is_finite() { dot(r, r) / 2.0 } else { f64::NAN }, self.relaxed(&c, r))
    }

    fn at(&self, w: Vec<f64>) -> Point {
        let (x, r) = self.split(&w);
        let Point { f, c, terms, mut jacobian, .. } = self.nlp.at(x.to_vec());
        jacobian.extend(self.units.iter().map(|unit| -unit));
        let f = if f.is_finite() { dot(r, r) / 2.0 } else { f64::NAN };
        Point { f, g: [&vec![0.0; x.len()], r].concat(), c: self.relaxed(&c, r), terms, jacobian, x: w }
    }

    fn hessian(&self, w: &[f64], weight: f64, y: &[f64]) -> Vec<f64> {
        let (x, r) = self.split(w);
        [self.nlp.hessian(x, 0.0, y), vec![weight; r.len()]].concat()
    }
}

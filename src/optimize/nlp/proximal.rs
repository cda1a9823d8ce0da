//! The proximal map of a program: its minimizer once `|x - p|²/(2·rate)` is added. With no objective it is the
//! nearest feasible point.

use super::{Nlp, Point, StandardForm, Structure, active_set, interior, sizes};
use crate::optimize::Bounds;
use crate::optimize::vector::{dot, is_finite, minus};

pub struct Proximal<'a> {
    pub form: &'a StandardForm,
    pub centre: &'a [f64],
    pub rate: f64,
}

impl Proximal<'_> {
    /// `None` if no feasible point is found.
    pub fn solve(&self) -> Option<Vec<f64>> {
        let (structure, bounds) = (self.structure(), self.bounds());
        let start = self.at(self.form.lift(&bounds.along(self.centre, 0.0, self.centre)));
        if !is_finite(self.centre) || self.form.degree == Some(0) && start.is_feasible(structure) {
            return Some(start.x[..self.form.own].to_vec());
        }
        // Newton's method on the constraints that the centre breaks is usually enough, and far quicker.
        let (sizes, m) = (sizes(&start.x, bounds), start.c.len());
        let held = start.x.iter().enumerate().map(|(j, &x)| bounds.touches(j, x));
        let broken = start.c.iter().zip(&structure.is_equation).map(|(&c, &is_equation)| is_equation || c >= 0.0);
        let guess =
            active_set::KktPoint { working: held.chain(broken).collect(), point: start.clone(), y: vec![0.0; m] };
        let direct = active_set::settle(self, guess, &sizes, active_set::LONG_WAY);
        let found = direct
            .filter(|found| found.curves_upward(self, &sizes, &[]))
            .or_else(|| interior::solve(self, start.x, sizes).solution)?;
        Some(found.point.x[..self.form.own].to_vec())
    }
}

impl Nlp for Proximal<'_> {
    fn structure(&self) -> &Structure {
        self.form.structure()
    }

    fn bounds(&self) -> &Bounds {
        self.form.bounds()
    }

    fn values(&self, x: &[f64]) -> (f64, Vec<f64>) {
        let ((f, c), offset) = (self.form.values(x), minus(x, self.centre));
        (f + dot(&offset, &offset) / (2.0 * self.rate), c)
    }

    fn at(&self, x: Vec<f64>) -> Point {
        let (offset, mut point) = (minus(&x, self.centre), self.form.at(x));
        point.f += dot(&offset, &offset) / (2.0 * self.rate);
        point.g.iter_mut().zip(offset).for_each(|(slope, offset)| *slope += offset / self.rate);
        point
    }

    fn hessian(&self, x: &[f64], weight: f64, y: &[f64]) -> Vec<f64> {
        let mut hessian = self.form.hessian(x, weight, y);
        self.structure().hessian.starts[..self.form.own].iter().for_each(|&slot| hessian[slot] += weight / self.rate);
        hessian
    }
}

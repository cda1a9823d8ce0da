//! Programs that are made from another, and share its structure.

use super::{Nlp, Point, Structure};
use crate::optimize::Bounds;
use crate::optimize::vector::{dot, minus, plus, zip};

/// The same program within other bounds.
pub struct Restricted<'a> {
    pub nlp: &'a dyn Nlp,
    pub bounds: Bounds,
}

impl Nlp for Restricted<'_> {
    fn structure(&self) -> &Structure {
        self.nlp.structure()
    }

    fn bounds(&self) -> &Bounds {
        &self.bounds
    }

    fn values(&self, x: &[f64]) -> (f64, Vec<f64>) {
        self.nlp.values(x)
    }

    fn at(&self, x: Vec<f64>) -> Point {
        self.nlp.at(x)
    }

    fn hessian(&self, x: &[f64], weight: f64, y: &[f64]) -> Vec<f64> {
        self.nlp.hessian(x, weight, y)
    }
}

/// Minimize `g·d + d·H·d/2` with the rows `c + J d`, where `d` is the move from the centre.
pub struct QuadraticModel<'a> {
    pub structure: &'a Structure,
    pub bounds: Bounds,
    pub centre: Point,
    pub hessian: Vec<f64>,
}

impl<'a> QuadraticModel<'a> {
    /// The steepest direction of descent that keeps to the `tight` bounds and rows, to first order. It is zero at a KKT
    /// point, and its multipliers are the best there are with the right signs.
    pub fn steepest_descent(nlp: &'a dyn Nlp, point: &Point, tight: &[bool], sizes: &[f64], unit: f64) -> Self {
        let (structure, n) = (nlp.structure(), point.x.len());
        let mut bounds = Bounds::default();
        for j in (0..n).filter(|&j| tight[j]) {
            let (lower, upper) = nlp.bounds().of(j);
            let ends = [(lower, f64::NEG_INFINITY), (upper, f64::INFINITY)];
            let nearest = nlp.bounds().nearest(j, point.x[j]);
            let [lower, upper] = ends.map(|(bound, open)| if bound == nearest { 0.0 } else { open });
            bounds.restrict(j, lower, upper, String::new).expect("the ends are in order");
        }
        let kept = |(i, _, entry): (usize, usize, f64)| if tight[n + i] { entry } else { 0.0 };
        let centre = Point {
            x: vec![0.0; n],
            c: tight[n..].iter().map(|&is_tight| if is_tight { 0.0 } else { -1.0 }).collect(),
            jacobian: structure.entries(&point.jacobian).map(kept).collect(),
            ..point.clone()
        };
        let stiffness = |(i, j): (usize, usize)| if i == j { unit / (sizes[j] * sizes[j]) } else { 0.0 };
        Self { structure, bounds, centre, hessian: structure.hessian.cells().map(stiffness).collect() }
    }
}

impl Nlp for QuadraticModel<'_> {
    fn structure(&self) -> &Structure {
        self.structure
    }

    fn bounds(&self) -> &Bounds {
        &self.bounds
    }

    fn values(&self, x: &[f64]) -> (f64, Vec<f64>) {
        let Point { f, c, .. } = self.at(x.to_vec());
        (f, c)
    }

    fn at(&self, x: Vec<f64>) -> Point {
        let Point { g, c, jacobian, .. } = &self.centre;
        let d = minus(&x, &self.centre.x);
        let (bend, change) =
            (self.structure.hessian_times(&self.hessian, &d), self.structure.jacobian_times(jacobian, &d));
        Point {
            f: dot(&plus(g, 0.5, &bend), &d),
            g: plus(g, 1.0, &bend),
            c: plus(c, 1.0, &change),
            terms: zip(c, &self.centre.reach(self.structure, &d), |c, reach| c.abs() + reach),
            jacobian: jacobian.clone(),
            x,
        }
    }

    fn hessian(&self, _: &[f64], weight: f64, _: &[f64]) -> Vec<f64> {
        self.hessian.iter().map(|entry| weight * entry).collect()
    }
}

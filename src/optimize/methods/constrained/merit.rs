//! The objective plus a term for each constraint, as a function for an unconstrained method to minimize.

use std::sync::Arc;

use itertools::Itertools;
use nalgebra::DMatrix;

use crate::optimize::Objective;
use crate::optimize::nlp::{Nlp, StandardForm};
use crate::optimize::objective::Hessian;
use crate::optimize::vector::dot;

#[derive(Clone)]
pub enum Term {
    /// `rho/2·(c + y/rho)²`, where that base is positive or the row is an equation. The plain penalty has `y = 0`.
    Quadratic { rho: f64, y: Vec<f64> },
    /// `-mu·ln(-c)`, for the bounds too, and `c²/(2 mu)` for an equation (Fiacco and McCormick, 1968).
    Logarithmic { mu: f64 },
}

pub struct Merit {
    pub form: Arc<StandardForm>,
    pub term: Term,
}

impl Merit {
    /// The sum of the rows' terms, and the first and second derivative of each. The first are the multipliers.
    pub fn of_rows(&self, c: &[f64]) -> (f64, Vec<f64>, Vec<f64>) {
        let quadratic = |c: f64, rho: f64, y: f64| (c * (y + rho * c / 2.0), y + rho * c, rho);
        let of_row = |(i, (&c, &is_equation)): (usize, (&f64, &bool))| match self.term {
            Term::Quadratic { rho, ref y } if is_equation || c.is_nan() || y[i] + rho * c > 0.0 => {
                quadratic(c, rho, y[i])
            }
            Term::Quadratic { rho, ref y } => (-y[i] * y[i] / (2.0 * rho), 0.0, 0.0),
            Term::Logarithmic { mu } if is_equation => quadratic(c, mu.recip(), 0.0),
            Term::Logarithmic { mu } => (-mu * (-c).ln(), -mu / c, mu / (c * c)),
        };
        let rows = c.iter().zip(&self.form.structure().is_equation).enumerate().map(of_row);
        let (terms, first, second): (Vec<f64>, _, _) = rows.multiunzip();
        (terms.iter().sum(), first, second)
    }

    /// For each bound in the barrier: its coordinate, its term, and that term's two derivatives.
    fn of_bounds(&self, x: &[f64]) -> impl Iterator<Item = (usize, [f64; 3])> {
        let (bounds, mu) = (self.form.bounds(), if let Term::Logarithmic { mu } = self.term { Some(mu) } else { None });
        let gaps = (0..x.len())
            .filter(|&j| !bounds.is_fixed(j))
            .flat_map(|j| [bounds.of(j).0, bounds.of(j).1].into_iter().zip([1.0, -1.0]).map(move |end| (j, end)));
        gaps.filter(|(_, (limit, _))| limit.is_finite()).filter_map(move |(j, (limit, sign))| {
            let gap = sign * (x[j] - limit);
            mu.map(|mu| (j, [-mu * gap.ln(), -sign * mu / gap, mu / (gap * gap)]))
        })
    }

    fn dense_hessian(&self, x: &[f64]) -> DMatrix<f64> {
        let (structure, point) = (self.form.structure(), self.form.at(x.to_vec()));
        let (_, first, second) = self.of_rows(&point.c);
        let mut hessian = DMatrix::zeros(x.len(), x.len());
        for (i, j, entry) in structure.curvatures(&self.form.hessian(x, 1.0, &first)) {
            (hessian[(i, j)], hessian[(j, i)]) = (entry, entry);
        }
        let by_row = structure
            .entries(&point.jacobian)
            .filter(|&(i, ..)| second[i] != 0.0)
            .sorted_by_key(|&(i, ..)| i)
            .collect_vec();
        for row in by_row.chunk_by(|a, b| a.0 == b.0) {
            row.iter().cartesian_product(row).for_each(|(&(i, j, a), &(_, k, b))| hessian[(j, k)] += second[i] * a * b);
        }
        self.of_bounds(x).for_each(|(j, [.., curvature])| hessian[(j, j)] += curvature);
        hessian
    }
}

impl Objective for Merit {
    fn dimension(&self) -> usize {
        self.form.structure().size().0
    }

    fn value(&self, x: &[f64]) -> f64 {
        let (f, c) = self.form.values(x);
        f + self.of_rows(&c).0 + self.of_bounds(x).map(|(_, [term, ..])| term).sum::<f64>()
    }

    fn gradient(&self, x: &[f64], gradient: &mut [f64]) -> f64 {
        let point = self.form.at(x.to_vec());
        let (terms, y, _) = self.of_rows(&point.c);
        gradient.copy_from_slice(&point.lagrangian_gradient(self.form.structure(), &y));
        self.of_bounds(x).fold(point.f + terms, |value, (j, [term, slope, _])| {
            gradient[j] += slope;
            value + term
        })
    }

    fn hessian(&self, x: &[f64]) -> Option<Hessian> {
        Some(Hessian::Dense(self.dense_hessian(x)))
    }

    fn hessian_times(&self, x: &[f64], direction: &[f64], product: &mut [f64]) {
        let hessian = self.dense_hessian(x);
        product
            .iter_mut()
            .zip(hessian.as_slice().chunks(x.len()))
            .for_each(|(entry, column)| *entry = dot(column, direction));
    }

    fn rounding(&self, x: &[f64]) -> f64 {
        let point = self.form.at(x.to_vec());
        let sizes = self.of_rows(&point.c).1.into_iter().zip(point.magnitudes(self.form.structure()));
        self.form.rounding(x) + f64::EPSILON * sizes.map(|(y, size)| y.abs() * size).sum::<f64>()
    }

    fn cost(&self) -> u64 {
        self.form.cost()
    }
}

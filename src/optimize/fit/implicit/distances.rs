//! The sum of the squared distances from the rows to an equation, as an objective in the parameters.

use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use itertools::Itertools;
use nalgebra::{DMatrix, DVector};

use super::feet::{Equation, Feet};
use crate::calculus::derivative;
use crate::diagnostic::Result;
use crate::eval::Formulas;
use crate::expr::{Expr, Signature, Symbol};
use crate::optimize::Objective;
use crate::optimize::objective::{Hessian, Squares};
use crate::optimize::vector::{axis, dot, norm, plus};

pub(super) struct Distances {
    equation: Equation,
    parameters: Vec<Symbol>,
    /// The derivative of the gap by each parameter.
    slopes: Formulas,
    /// The length of the rows, in the units of the distances.
    size: f64,
    /// A method asks for the value, the gradient and the Jacobian at one point in turn.
    last: Mutex<Option<Arc<Solved>>>,
}

struct Solved {
    point: Vec<f64>,
    feet: Feet,
    jacobian: OnceLock<DMatrix<f64>>,
    hessian: OnceLock<DMatrix<f64>>,
}

impl Distances {
    pub fn new(equation: Equation, parameters: &[Symbol]) -> Result<Self> {
        let slopes: Vec<Expr> = parameters.iter().map(|&p| derivative(&equation.gap, &p.into())).try_collect()?;
        let names = parameters.iter().copied().chain(equation.columns.iter().map(|column| column.name));
        let slopes = Formulas::new(&slopes, &Signature::scalars(names))?;
        let size = norm(&(0..equation.rows()).map(|row| equation.magnitude(row)).collect_vec());
        Ok(Self { equation, parameters: parameters.to_vec(), slopes, size, last: Mutex::default() })
    }

    fn solve(&self, x: &[f64]) -> Arc<Solved> {
        let known = self.last.lock().unwrap_or_else(PoisonError::into_inner).clone().filter(|last| last.point == x);
        let solved = known.unwrap_or_else(|| {
            let (jacobian, hessian) = Default::default();
            Arc::new(Solved { point: x.to_vec(), feet: self.equation.feet(x), jacobian, hessian })
        });
        // What Ctrl-C has cut short must not be kept.
        let is_whole = solved.feet.distances.iter().all(|distance| !distance.is_nan());
        *self.last.lock().unwrap_or_else(PoisonError::into_inner) = is_whole.then(|| solved.clone());
        solved
    }

    /// A foot is where the distance is least, so its own motion does not count, by the envelope theorem.
    fn slopes<'a>(&self, solved: &'a Solved) -> &'a DMatrix<f64> {
        solved.jacobian.get_or_init(|| {
            let Feet { places, steepness, .. } = &solved.feet;
            let slopes = self.slopes.at_rows(&solved.point, &places.iter().map(Vec::as_slice).collect_vec());
            DMatrix::from_fn(steepness.len(), slopes.len(), |row, j| slopes[j][row] / steepness[row])
        })
    }

    /// Gauss-Newton's, plus the curvature of the distances by central differences of their Jacobian.
    fn curvature(&self, x: &[f64]) -> DMatrix<f64> {
        let here = self.solve(x);
        let form = || {
            let (jacobian, distances) = (self.slopes(&here), DVector::from_column_slice(&here.feet.distances));
            let mut half = jacobian.tr_mul(jacobian);
            for j in 0..x.len() {
                let step = (1e-3 * distances.norm()).max(1e-7 * self.size) / jacobian.column(j).norm();
                let step =
                    if x[j] == 0.0 { step } else { step.min(1e-4 * x[j].abs()).max(1e-3 * step.min(x[j].abs())) };
                let pull =
                    |side: f64| self.slopes(&self.solve(&plus(x, side, &axis(x.len(), j, step)))).tr_mul(&distances);
                let bend = (pull(1.0) - pull(-1.0)) / (2.0 * step);
                if bend.iter().all(|entry| entry.is_finite()) {
                    half.column_mut(j).axpy(1.0, &bend, 1.0);
                }
            }
            half.transpose() + half
        };
        let hessian = here.hessian.get_or_init(form).clone();
        *self.last.lock().unwrap_or_else(PoisonError::into_inner) = Some(here);
        hessian
    }
}

impl Squares for Distances {
    fn count(&self) -> usize {
        self.equation.rows()
    }

    fn residuals(&self, x: &[f64]) -> Vec<f64> {
        self.solve(x).feet.distances.clone()
    }

    fn jacobian(&self, x: &[f64]) -> (Vec<f64>, DMatrix<f64>) {
        let solved = self.solve(x);
        (solved.feet.distances.clone(), self.slopes(&solved).clone())
    }
}

impl Objective for Distances {
    fn dimension(&self) -> usize {
        self.parameters.len()
    }

    fn name(&self, coordinate: usize) -> String {
        self.parameters[coordinate].to_string()
    }

    fn value(&self, x: &[f64]) -> f64 {
        let distances = &self.solve(x).feet.distances;
        dot(distances, distances)
    }

    fn gradient(&self, x: &[f64], gradient: &mut [f64]) -> f64 {
        let solved = self.solve(x);
        let distances = &solved.feet.distances;
        let columns = self.slopes(&solved).as_slice().chunks(distances.len());
        gradient.iter_mut().zip(columns).for_each(|(slope, column)| *slope = 2.0 * dot(column, distances));
        dot(distances, distances)
    }

    fn hessian(&self, x: &[f64]) -> Option<Hessian> {
        Some(Hessian::Dense(self.curvature(x)))
    }

    fn hessian_times(&self, x: &[f64], direction: &[f64], product: &mut [f64]) {
        product.copy_from_slice((self.curvature(x) * DVector::from_column_slice(direction)).as_slice());
    }

    fn rounding(&self, x: &[f64]) -> f64 {
        let (f, lost) = (self.value(x), 4.0 * f64::EPSILON * self.size);
        lost * (2.0 * f.sqrt() + lost) + 4.0 * f64::EPSILON * f
    }

    fn squares(&self) -> Option<&dyn Squares> {
        Some(self)
    }

    fn cost(&self) -> u64 {
        self.equation.rows() as u64 * (1000 + 30 * self.equation.gap.tree_size().min(10_000))
    }
}

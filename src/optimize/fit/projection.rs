//! Variable projection (Golub and Pereyra): parameters that enter linearly are solved for, which leaves a sum of
//! squares in the others alone.

use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use nalgebra::{DMatrix, DVector};

use super::Regression;
use super::factored::Factored;
use super::linearity::linear_parameters;
use crate::diagnostic::Result;
use crate::optimize::objective::{Hessian, Squares};
use crate::optimize::{Bounds, Objective, Problem};

pub(super) struct Projection {
    whole: Problem,
    /// Of the nonlinear parameters.
    bounds: Bounds,
    rows: usize,
    linear: Vec<usize>,
    pub nonlinear: Vec<usize>,
    /// A method asks for the value, the gradient and the Jacobian at one point in turn.
    last: Mutex<Option<Arc<Solved>>>,
}

/// A point whose linear parameters are the best for its other ones.
pub(super) struct Solved {
    pub point: Vec<f64>,
    pub cost: f64,
    pub residuals: DVector<f64>,
    /// The columns of the linear parameters that no bound holds.
    basis: Option<(DMatrix<f64>, Factored)>,
    jacobian: OnceLock<DMatrix<f64>>,
}

impl Projection {
    pub fn new(regression: &Regression) -> Result<Self> {
        let solved_for = linear_parameters(&regression.model, &regression.parameters);
        let (linear, nonlinear): (Vec<_>, Vec<_>) =
            (0..regression.parameters.len()).partition(|&j| solved_for.contains(&regression.parameters[j]));
        let whole = regression.problem(&regression.sum_of_squares()?)?;
        Ok(Self {
            whole,
            bounds: regression.bounds_of(&nonlinear)?,
            rows: regression.rows(),
            linear,
            nonlinear,
            last: Mutex::default(),
        })
    }

    /// The problem in the nonlinear parameters.
    pub fn problem(self: &Arc<Self>) -> Result<Problem> {
        Ok(Problem::new(self.clone()).within(self.bounds.clone()))
    }

    /// The nonlinear parameters of a whole point.
    pub fn reduce(&self, point: &[f64]) -> Vec<f64> {
        self.nonlinear.iter().map(|&j| point[j]).collect()
    }

    /// Whether the nonlinear parameters of a whole point are within their bounds.
    pub fn allows(&self, point: &[f64]) -> bool {
        self.nonlinear.iter().all(|&j| allows(&self.whole.bounds, j, point[j]))
    }

    /// `None` where the model is undefined.
    pub fn solve(&self, nonlinear: &[f64]) -> Option<Arc<Solved>> {
        let mut last = self.last.lock().unwrap_or_else(PoisonError::into_inner);
        if last.as_ref().is_none_or(|solved| self.reduce(&solved.point) != nonlinear) {
            *last = self.solve_afresh(nonlinear).map(Arc::new);
        }
        last.clone()
    }

    fn solve_afresh(&self, nonlinear: &[f64]) -> Option<Solved> {
        let (squares, bounds) = (self.whole.objective.squares()?, &self.whole.bounds);
        let mut point = vec![0.0; self.whole.dimension()];
        self.nonlinear.iter().zip(nonlinear).for_each(|(&j, &value)| point[j] = value);
        let (residuals, jacobian) = squares.jacobian(&point);
        let mut residuals = DMatrix::from_vec(residuals.len(), 1, residuals);
        let (mut free, mut basis) = (self.linear.clone(), None);
        // A parameter that leaves its bounds is held on them, and the others are solved for again.
        while !free.is_empty() && basis.is_none() {
            let columns = jacobian.select_columns(&free);
            let factored = Factored::new(columns.clone())?;
            let best = -factored.solve(&residuals);
            free.iter().zip(&best).for_each(|(&j, &value)| point[j] = value);
            match free.iter().position(|&j| !allows(bounds, j, point[j])) {
                Some(outside) => {
                    let j = free.remove(outside);
                    let (lower, upper) = bounds.of(j);
                    point[j] = point[j].max(lower).min(upper);
                    residuals += jacobian.columns(j, 1) * point[j];
                }
                None => {
                    residuals += &columns * best;
                    basis = Some((columns, factored));
                }
            }
        }
        let (cost, residuals) = (residuals.norm_squared(), residuals.column(0).into());
        cost.is_finite().then(|| Solved { point, cost, residuals, basis, jacobian: Default::default() })
    }

    /// Kaufman's Jacobian: that of the whole model, less what the linear parameters can absorb.
    fn slopes<'a>(&self, solved: &'a Solved) -> &'a DMatrix<f64> {
        solved.jacobian.get_or_init(|| {
            let squares = self.whole.objective.squares().expect("a point was solved, so there are squares");
            let slopes = squares.jacobian(&solved.point).1.select_columns(&self.nonlinear);
            match &solved.basis {
                Some((columns, factored)) => &slopes - columns * factored.solve(&slopes),
                None => slopes,
            }
        })
    }
}

fn allows(bounds: &Bounds, parameter: usize, value: f64) -> bool {
    let (lower, upper) = bounds.of(parameter);
    (lower..=upper).contains(&value)
}

impl Squares for Projection {
    fn count(&self) -> usize {
        self.rows
    }

    fn residuals(&self, x: &[f64]) -> Vec<f64> {
        self.solve(x).map_or_else(|| vec![f64::NAN; self.rows], |solved| solved.residuals.as_slice().to_vec())
    }

    fn jacobian(&self, x: &[f64]) -> (Vec<f64>, DMatrix<f64>) {
        let undefined = || DMatrix::from_element(self.rows, x.len(), f64::NAN);
        (self.residuals(x), self.solve(x).map_or_else(undefined, |solved| self.slopes(&solved).clone()))
    }
}

impl Objective for Projection {
    fn dimension(&self) -> usize {
        self.nonlinear.len()
    }

    fn value(&self, x: &[f64]) -> f64 {
        self.solve(x).map_or(f64::NAN, |solved| solved.cost)
    }

    fn gradient(&self, x: &[f64], gradient: &mut [f64]) -> f64 {
        let Some(solved) = self.solve(x) else {
            gradient.fill(f64::NAN);
            return f64::NAN;
        };
        gradient.copy_from_slice((2.0 * self.slopes(&solved).tr_mul(&solved.residuals)).as_slice());
        solved.cost
    }

    /// Gauss-Newton's, which is all that `lm` uses.
    fn hessian(&self, x: &[f64]) -> Option<Hessian> {
        Some(Hessian::Dense(2.0 * self.normal_equations(x).2))
    }

    fn hessian_times(&self, x: &[f64], direction: &[f64], product: &mut [f64]) {
        product.copy_from_slice((2.0 * self.normal_equations(x).2 * DVector::from_column_slice(direction)).as_slice());
    }

    fn squares(&self) -> Option<&dyn Squares> {
        Some(self)
    }

    fn cost(&self) -> u64 {
        self.whole.objective.cost() + (self.rows * self.linear.len().pow(2)) as u64
    }
}

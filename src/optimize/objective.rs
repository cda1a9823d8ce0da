//! What an optimizer can ask of the function that it minimizes.

use std::sync::Arc;

use nalgebra::{DMatrix, DVector};

use super::l1::{L1Terms, Residuals};
use super::symbolic::Symbolic;
use super::vector::{axis, dot, is_finite};
use crate::diagnostic::interrupt;
use crate::linalg::{SparseSymmetric, gram, lu};

/// A real function of a flat point. Outside its domain every number is NaN.
pub trait Objective: Send + Sync {
    fn dimension(&self) -> usize;

    /// The user's name for one coordinate, such as `y` or `w[3]`.
    fn name(&self, coordinate: usize) -> String {
        format!("x[{}]", coordinate + 1)
    }

    fn value(&self, x: &[f64]) -> f64;

    /// Overwrites `gradient` and returns the value.
    fn gradient(&self, x: &[f64], gradient: &mut [f64]) -> f64;

    /// The value and the gradient.
    fn value_and_gradient(&self, x: &[f64]) -> (f64, Vec<f64>) {
        let mut gradient = vec![0.0; x.len()];
        (self.gradient(x, &mut gradient), gradient)
    }

    /// The exact Hessian, unless it is too large to form; then use [`Objective::hessian_times`].
    fn hessian(&self, x: &[f64]) -> Option<Hessian>;

    /// Whether it is known beforehand that the Hessian will not be formed.
    fn has_only_products(&self) -> bool {
        false
    }

    /// Rough operations in forming the Hessian, if it is known to be dense.
    fn dense_hessian_cost(&self) -> Option<u64> {
        None
    }

    /// A positive number that no eigenvalue of the Hessian is below anywhere, where the formula shows one and the
    /// Hessian is too dear to form.
    fn strong_convexity(&self) -> Option<f64> {
        None
    }

    /// Overwrites `product` with the Hessian times `direction`, at the cost of a few gradients.
    fn hessian_times(&self, x: &[f64], direction: &[f64], product: &mut [f64]);

    /// A first-order bound on the rounding error in [`Objective::value`]; smaller differences mean nothing.
    fn rounding(&self, x: &[f64]) -> f64 {
        self.value(x).abs() * f64::EPSILON
    }

    /// The formula, if it has one to prove things by.
    fn symbolic(&self) -> Option<&Symbolic> {
        None
    }

    /// The quantities that change sign across a pole or a cusp, but for those in each row of a long table.
    fn poles(&self, _x: &[f64]) -> Vec<f64> {
        Vec::new()
    }

    /// The residuals, when the formula is a constant plus a sum of squares.
    fn squares(&self) -> Option<&dyn Squares> {
        None
    }

    /// Its kinks, when they are all terms such as `|x[j]|`.
    fn l1_terms(&self) -> Option<&L1Terms> {
        None
    }

    /// The residuals, when the terms without kinks are a sum of squares.
    fn smooth_residuals(&self) -> Option<&Residuals> {
        None
    }

    /// Whether the formula has `abs`, `min`, `max`, `if` or the like, or a root of something that can reach zero.
    fn has_kinks(&self) -> bool {
        false
    }

    /// Whether the formula has a power that is not smooth where its base is zero, or a function like `asin`.
    fn has_roots(&self) -> bool {
        false
    }

    /// The objective with its kinks rounded off over `width`, in the units of each kink's own argument.
    fn smoothed(&self, _width: f64) -> Option<Box<dyn Objective>> {
        None
    }

    /// The quantities that change sign at the kinks (`u` for `abs(u)`, `a - b` for `max(a, b)`), with their Jacobian.
    fn switches(&self, _x: &[f64]) -> Option<(Vec<f64>, DMatrix<f64>)> {
        None
    }

    /// Why the value at `x` is undefined: the operation and its argument.
    fn fault(&self, _x: &[f64]) -> Option<String> {
        None
    }

    /// Rough floating-point operations in one gradient, for budgets that do not depend on the clock.
    fn cost(&self) -> u64 {
        self.dimension() as u64
    }
}

/// `f(x) = constant + Σ r(x)²`.
pub trait Squares: Send + Sync {
    fn count(&self) -> usize;

    fn residuals(&self, x: &[f64]) -> Vec<f64>;

    /// The residuals and their Jacobian, one row for each residual.
    fn jacobian(&self, x: &[f64]) -> (Vec<f64>, DMatrix<f64>);

    /// The Jacobian's columns. Those of a linear model are its data, which need no copy.
    fn columns(&self, x: &[f64]) -> Vec<Column> {
        Column::all(&self.jacobian(x).1)
    }

    /// `Σ r²`, `Jᵀr` and `JᵀJ` in one pass that never stores `J`: the fast way through many rows.
    fn normal_equations(&self, x: &[f64]) -> (f64, Vec<f64>, DMatrix<f64>) {
        normal_equations_by_jacobian(self, x)
    }
}

/// `scale` times the `entries`.
#[derive(Clone)]
pub struct Column {
    pub scale: f64,
    pub entries: Arc<Vec<f64>>,
}

impl Column {
    pub fn all(matrix: &DMatrix<f64>) -> Vec<Self> {
        matrix
            .as_slice()
            .chunks(matrix.nrows())
            .map(|entries| Self { scale: 1.0, entries: Arc::new(entries.to_vec()) })
            .collect()
    }

    pub fn dot(&self, v: &[f64]) -> f64 {
        self.scale * dot(&self.entries, v)
    }

    /// `JᵀJ` for the `chosen` columns.
    pub fn gram(columns: &[Self], chosen: &[usize]) -> DMatrix<f64> {
        let entries = chosen.iter().map(|&j| &columns[j].entries[..]).collect::<Vec<_>>();
        gram(&entries).map_with_location(|i, j, entry| entry * columns[chosen[i]].scale * columns[chosen[j]].scale)
    }
}

/// [`Squares::normal_equations`] for where the Jacobian must be stored after all.
pub fn normal_equations_by_jacobian(squares: &(impl Squares + ?Sized), x: &[f64]) -> (f64, Vec<f64>, DMatrix<f64>) {
    let (residuals, jacobian) = squares.jacobian(x);
    let r = DVector::from_vec(residuals);
    (r.norm_squared(), jacobian.tr_mul(&r).data.into(), jacobian.transpose() * &jacobian)
}

pub enum Hessian {
    Dense(DMatrix<f64>),
    Sparse(SparseSymmetric),
}

impl Hessian {
    /// The most rows of a matrix that is held in full.
    pub const LARGEST_DENSE: usize = 4000;
    /// The most operations spent on forming one from products.
    const MOST_WORK: u64 = 50_000_000_000;

    /// One product with a unit vector at a time, given the `cost` of a gradient. Ctrl-C also gives `None`.
    pub fn by_columns(n: usize, cost: u64, times: impl Fn(&[f64], &mut [f64])) -> Option<Self> {
        if n > Self::LARGEST_DENSE || cost.saturating_mul(3 * n as u64) > Self::MOST_WORK {
            return None;
        }
        let mut dense = DMatrix::zeros(n, n);
        for (column, product) in dense.as_mut_slice().chunks_mut(n.max(1)).enumerate() {
            interrupt::check().ok()?;
            times(&axis(n, column, 1.0), product);
        }
        dense.fill_upper_triangle_with_lower_triangle();
        Some(Self::Dense(dense))
    }

    pub fn from_rows(n: usize, entries: &[f64]) -> Self {
        Self::Dense(DMatrix::from_row_slice(n, n, entries))
    }

    pub fn into_dense(self) -> DMatrix<f64> {
        match self {
            Self::Dense(matrix) => matrix,
            Self::Sparse(sparse) => sparse.to_dense(),
        }
    }

    /// Takes the matrix as it is, definite or not. `None` if it is singular to working precision, or on Ctrl-C.
    pub fn solve(self, vector: &[f64]) -> Option<Vec<f64>> {
        if vector.iter().all(|&entry| entry == 0.0) {
            return Some(vector.to_vec());
        }
        let solution = match self {
            Self::Dense(matrix) => lu::solve(matrix, vector),
            Self::Sparse(matrix) => lu::solve_sparse(&matrix, vector),
        };
        solution.filter(|solution| is_finite(solution))
    }
}

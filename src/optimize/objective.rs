//! What an optimizer can ask of the function that it minimizes.

use nalgebra::DMatrix;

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

    /// The exact Hessian, unless it is too large to form; then use [`Objective::hessian_times`].
    fn hessian(&self, x: &[f64]) -> Option<Hessian>;

    /// Overwrites `product` with the Hessian times `direction`, at the cost of a few gradients.
    fn hessian_times(&self, x: &[f64], direction: &[f64], product: &mut [f64]);

    /// A first-order bound on the rounding error in [`Objective::value`]; smaller differences mean nothing.
    fn rounding(&self, x: &[f64]) -> f64 {
        self.value(x).abs() * f64::EPSILON
    }

    /// The residuals, when the formula is a constant plus a sum of squares.
    fn squares(&self) -> Option<&dyn Squares> {
        None
    }

    /// Whether the formula has `abs`, `min`, `max`, `if` or the like, or a root of something that can reach zero.
    fn has_kinks(&self) -> bool {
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

    /// `Σ r²`, `Jᵀr` and `JᵀJ` in one pass that never stores `J`: the fast way through many rows.
    fn normal_equations(&self, x: &[f64]) -> (f64, Vec<f64>, DMatrix<f64>) {
        let (residuals, jacobian) = self.jacobian(x);
        let r = nalgebra::DVector::from_vec(residuals);
        (r.norm_squared(), jacobian.tr_mul(&r).data.into(), jacobian.tr_mul(&jacobian))
    }
}

pub enum Hessian {
    Dense(DMatrix<f64>),
    Sparse(SparseHessian),
}

/// The lower triangle by columns. Rows ascend in each column, and every diagonal entry is present.
pub struct SparseHessian {
    /// The same at every point, so a factorization need analyse it only once.
    pub pattern: std::sync::Arc<Pattern>,
    pub values: Vec<f64>,
}

pub struct Pattern {
    /// Column `j` holds the entries `starts[j]..starts[j + 1]`.
    pub starts: Vec<usize>,
    pub rows: Vec<usize>,
}

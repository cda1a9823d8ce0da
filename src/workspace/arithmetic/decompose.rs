//! Cholesky's factor, eigenvectors, singular values, and the rank and condition number.

use itertools::Itertools;
use nalgebra::DMatrix;

use super::compute::{self, MAX_RATIONAL_ORDER};
use super::square::{MAX_DENSE_ORDER, Square, inverse, square};
use super::{eigenvalues, linear};
use crate::diagnostic::{Error, Result};
use crate::expr::{Expr, Shape, Value};
use crate::linalg::{self, Congruence};
use crate::{calculus, fail, past_limit};

fn in_numbers(function: &str, value: &Value) -> Result<DMatrix<f64>> {
    let (rows, columns) = match value.shape() {
        Shape::Matrix(rows, columns) => (rows, columns),
        shape => (shape.count(), 1),
    };
    if rows.min(columns) > MAX_DENSE_ORDER {
        past_limit!("`{function}` of {} is past the limit of {MAX_DENSE_ORDER} rows", value.shape());
    }
    let entries = compute::numbers(value)?;
    if entries.is_empty() || !entries.iter().all(|entry| entry.is_finite()) {
        fail!("`{function}` takes a matrix with finite entries");
    }
    Ok(DMatrix::from_row_slice(rows, columns, &entries))
}

fn by_rows(matrix: DMatrix<f64>) -> Value {
    Value::floats(Shape::Matrix(matrix.nrows(), matrix.ncols()), Vec::from(matrix.transpose().data))
}

fn descending(function: &str, value: &Value) -> Result<Vec<f64>> {
    linalg::singular_values(in_numbers(function, value)?)?
        .ok_or_else(|| Error::new("the search for singular values did not converge"))
}

pub fn singular_values(value: &Value) -> Result<Value> {
    descending("singular_values", value).map(|values| Value::floats(Shape::Vector(values.len()), values))
}

/// Exact for a small matrix of fractions. Otherwise it counts the singular values that are above rounding error.
pub fn rank(value: &Value) -> Result<Expr> {
    if let Shape::Matrix(rows @ 1..=MAX_RATIONAL_ORDER, columns @ 1..=MAX_RATIONAL_ORDER) = value.shape()
        && let Some(entries) = compute::computed(value)?
            .list()?
            .iter()
            .map(|entry| entry.as_number()?.exact().cloned())
            .collect::<Option<Vec<_>>>()
    {
        let inner = |i: usize, j: usize| {
            (0..rows).fold(Default::default(), |sum: dashu_ratio::RBig, k| {
                sum + &entries[k * columns + i] * &entries[k * columns + j]
            })
        };
        let gram = (0..columns).map(|i| (0..columns).map(|j| inner(i, j)).collect()).collect();
        return Ok(Congruence::new(gram).signs().filter(|sign| sign.is_gt()).count().into());
    }
    let values = descending("rank", value)?;
    let noise = value.shape().dimensions().into_iter().max().unwrap_or(1) as f64 * f64::EPSILON * values[0];
    Ok(values.iter().filter(|&&size| size > noise).count().into())
}

/// The ratio of the largest singular value to the least, which is lost to rounding long before an exact inverse is.
pub fn condition_number(value: &Value) -> Result<Expr> {
    let values = descending("cond", value)?;
    let is_square = matches!(value.shape(), Shape::Matrix(rows, columns) if rows == columns);
    Ok(Expr::float(match values[0] / values[values.len() - 1] {
        _ if rank(value)?.as_integer() < Some(values.len() as i64) => {
            fail!("this matrix is singular, so its condition number is infinite")
        }
        1e4.. if is_square => values[0] * descending("cond", &inverse(value)?)?[0],
        ratio => ratio,
    }))
}

/// The lower triangular `L` with `L*L' = A`.
pub fn cholesky(value: &Value) -> Result<Value> {
    let refusal = |what: &str| {
        Error::new(format!("`cholesky` takes a symmetric positive definite matrix, and this is not {what}"))
    };
    let (n, entries) = match square("cholesky", value)? {
        Square::Exact(n, entries) => (n, entries),
        Square::Numeric(matrix) if !linalg::is_symmetric(&matrix) => return Err(refusal("symmetric")),
        Square::Numeric(matrix) => {
            return matrix.cholesky().map(|root| by_rows(root.unpack())).ok_or_else(|| refusal("positive definite"));
        }
    };
    if linear::transpose(&Value::listed(Shape::Matrix(n, n), entries.clone()))?.list()? != entries {
        return Err(refusal("symmetric"));
    }
    // Elimination first, so that no root enters a sum.
    let mut lower = entries;
    for (j, i) in (0..n).flat_map(|j| (j..n).map(move |i| (j, i))) {
        let taken = Expr::sum((0..j).map(|k| &lower[i * n + k] * &lower[j * n + k] / &lower[k * n + k]));
        lower[i * n + j] = calculus::simplify(&(&lower[i * n + j] - taken))?;
        if i == j && lower[j * n + j].is_constant() && compute::number(&lower[j * n + j])? <= 0.0 {
            return Err(refusal("positive definite"));
        }
    }
    let entry = |(i, j): (usize, usize)| match (i.cmp(&j), lower[j * n + j].sqrt()) {
        (std::cmp::Ordering::Less, _) => Expr::zero(),
        (std::cmp::Ordering::Equal, root) => root,
        (_, root) => &lower[i * n + j] / root,
    };
    Ok(Value::listed(value.shape(), (0..n).cartesian_product(0..n).map(entry).collect()))
}

/// As columns of length 1 in the order of `eigenvalues`, each with its first large entry positive.
pub fn eigenvectors(value: &Value) -> Result<Value> {
    square("eigenvectors", value)?;
    let matrix = in_numbers("eigenvectors", value)?;
    let values = if linalg::is_symmetric(&matrix) { Vec::new() } else { compute::numbers(&eigenvalues(value)?)? };
    let Some(mut vectors) = linalg::eigenvectors(matrix, values)? else {
        fail!("this matrix has no basis of eigenvectors, to within rounding error")
    };
    for mut vector in vectors.column_iter_mut() {
        let largest = vector.amax();
        vector *= vector.iter().find(|entry| entry.abs() > 0.5 * largest).map_or(1.0, |entry| entry.signum());
    }
    Ok(by_rows(vectors.add_scalar(0.0)))
}

//! Determinants, inverses and powers: exact while they are small, and in floating point beyond that.

use dashu_ratio::RBig;
use itertools::Itertools;
use nalgebra::DMatrix;

use super::compute::{self, MAX_RATIONAL_ORDER, is_constant};
use super::{linear, vector};
use crate::diagnostic::{Error, Result};
use crate::expr::{Expr, Number, Shape, Value};
use crate::linalg::lu::{self, Determinant};
use crate::linalg::{Minors, RationalMatrix};
use crate::{calculus, fail, past_limit};

/// The most rows of a matrix with symbols or roots whose determinant and inverse are exact.
const MAX_EXACT_ORDER: usize = 8;

/// The most rows of a matrix that is inverted or has its eigenvalues found.
pub(super) const MAX_DENSE_ORDER: usize = 1000;

/// A square matrix, as it is best worked on.
pub(super) enum Square {
    /// The order, and the entries by rows.
    Exact(usize, Vec<Expr>),
    Numeric(DMatrix<f64>),
}

pub(super) fn square(function: &str, value: &Value) -> Result<Square> {
    let order = match value.shape() {
        Shape::Matrix(rows, columns) if rows == columns && rows > 0 => rows,
        _ if value.count() == 1 => 1,
        shape => fail!("`{function}` takes a square matrix, not {shape}"),
    };
    let (is_numeric, limit) = if is_constant(value) { (true, MAX_DENSE_ORDER) } else { (false, MAX_EXACT_ORDER) };
    if order > limit {
        let entries = if is_numeric { "numbers" } else { "formulas" };
        past_limit!("`{function}` of {} of {entries} is past the limit of {limit} rows", value.shape());
    }
    if order <= MAX_EXACT_ORDER {
        let entries = compute::computed(value)?.list()?;
        if !is_numeric || entries.iter().all(Expr::is_exact) {
            return Ok(Square::Exact(order, entries));
        }
    }
    let entries = compute::numbers(value)?;
    if !entries.iter().all(|entry| entry.is_finite()) {
        fail!("`{function}` takes a matrix whose entries are finite");
    }
    Ok(Square::Numeric(DMatrix::from_row_slice(order, order, &entries)))
}

/// A matrix of fractions, and how to write a fraction that comes of it. `None` for any other value, or if the results
/// could be past the limit on digits.
fn rational(value: &Value) -> Result<Option<(RationalMatrix, impl Fn(RBig) -> Expr)>> {
    let Shape::Matrix(order @ 1..=MAX_RATIONAL_ORDER, columns) = value.shape() else { return Ok(None) };
    if columns != order || !is_constant(value) {
        return Ok(None);
    }
    let entries = compute::computed(value)?.list()?;
    let Some(fractions) = entries.iter().map(|entry| entry.as_number()?.exact()).collect::<Option<Vec<_>>>() else {
        return Ok(None);
    };
    let decimal = entries.iter().filter_map(Expr::as_number).any(Number::is_decimal);
    let written = move |value| Expr::number(Number::Exact { value, decimal });
    Ok(RationalMatrix::new(&fractions, Number::MAX_DIGITS * 10 / 3)?.map(|matrix| (matrix, written)))
}

fn alternating_sum(pairs: Vec<(Expr, Expr)>) -> Expr {
    Expr::sum(pairs.into_iter().zip([1, -1].into_iter().cycle()).map(|((a, b), sign)| b * a * sign).collect_vec())
}

/// From the entries by rows, with no assumption on their symbols.
pub(super) fn exact_determinant(entries: Vec<Expr>) -> Result<Expr> {
    calculus::simplify(&Minors::new(entries, Expr::one(), alternating_sum).determinant())
}

pub fn determinant(value: &Value) -> Result<Expr> {
    if let Some((matrix, written)) = rational(value)? {
        return matrix.determinant().map(written);
    }
    let matrix = match square("det", value)? {
        Square::Exact(_, entries) => return exact_determinant(entries),
        Square::Numeric(matrix) => matrix,
    };
    // Rounding errors multiply up: for a large singular matrix they can make a determinant of any size.
    let is_large = matrix.nrows() > MAX_EXACT_ORDER;
    match lu::determinant(matrix)? {
        Determinant { is_noise: true, .. } if is_large => {
            fail!("this matrix is singular to within rounding, so its determinant has no correct digit")
        }
        Determinant { value, magnitude, .. } if magnitude.is_finite() && !value.is_normal() => {
            let problem = format!("this determinant is about 1e{magnitude:.0} in size, which is beyond floating point");
            Err(Error::new(problem).hint("for the logarithm of its size, write `sum(ln(singular_values(A)))`"))
        }
        Determinant { value, .. } => Ok(Expr::float(value)),
    }
}

pub fn inverse(value: &Value) -> Result<Value> {
    let singular = || Error::new("this matrix is singular, so `inv` has no value");
    if let Some((matrix, written)) = rational(value)? {
        let entries = matrix.inverse()?.ok_or_else(singular)?;
        return Ok(Value::listed(value.shape(), entries.into_iter().map(written).collect()));
    }
    match square("inv", value)? {
        Square::Exact(order, entries) => {
            let mut minors = Minors::new(entries, Expr::one(), alternating_sum);
            let determinant =
                Some(calculus::simplify(&minors.determinant())?).filter(|d| !d.is_zero()).ok_or_else(singular)?;
            let entry = |(i, j): (usize, usize)| {
                let cofactor = minors.minor(j, i) * if (i + j) % 2 == 0 { 1 } else { -1 };
                calculus::tidy(&cofactor) / &determinant
            };
            Ok(Value::listed(value.shape(), (0..order).cartesian_product(0..order).map(entry).collect()))
        }
        Square::Numeric(matrix) => {
            let inverse = lu::inverse(matrix)?.ok_or_else(singular)?;
            Ok(Value::floats(value.shape(), Vec::from(inverse.transpose().data)))
        }
    }
}

/// The product of so many of a square matrix, or of its inverse, by repeated squaring.
pub fn power(matrix: &Value, times: i64) -> Result<Value> {
    if times == 0 {
        return vector::identity(matrix.shape().dimensions()[0]);
    }
    let base = if times < 0 { inverse(matrix)? } else { matrix.clone() };
    let times = times.unsigned_abs();
    (0..times.ilog2()).rev().try_fold(base.clone(), |power, bit| {
        let squared = linear::multiply(&power, &power)?;
        if times >> bit & 1 == 1 { linear::multiply(&squared, &base) } else { Ok(squared) }
    })
}

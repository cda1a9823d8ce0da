//! Determinants, inverses and powers: exact while they are small, and in floating point beyond that.

use itertools::Itertools;
use nalgebra::DMatrix;
use rustc_hash::FxHashMap;

use super::compute::{self, is_constant};
use super::rational::Rational;
use super::{linear, vector};
use crate::diagnostic::{Error, Result, interrupt};
use crate::expr::{Expr, Shape, Value};
use crate::{calculus, fail, past_limit};

/// The most rows of a matrix with symbols or roots whose determinant and inverse are exact.
const MAX_EXACT_ORDER: usize = 8;

/// The most rows of a matrix that is inverted or has its eigenvalues found.
const MAX_DENSE_ORDER: usize = 1000;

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

/// Determinants by expansion along the first row, which needs no pivot and so no assumption on the symbols.
pub(super) struct Minors {
    entries: Vec<Expr>,
    order: usize,
    known: FxHashMap<(u32, u32), Expr>,
}

impl Minors {
    pub fn new(order: usize, entries: Vec<Expr>) -> Self {
        Self { entries, order, known: FxHashMap::default() }
    }

    /// The determinant without the rows and columns whose bits are set.
    fn without(&mut self, rows: u32, columns: u32) -> Expr {
        let row = rows.trailing_ones() as usize;
        if row == self.order {
            return Expr::one();
        }
        if let Some(known) = self.known.get(&(rows, columns)) {
            return known.clone();
        }
        let left = (0..self.order).filter(|j| columns >> j & 1 == 0).zip([1, -1].into_iter().cycle()).collect_vec();
        let term = |(j, sign): (usize, i32)| {
            self.without(rows | 1 << row, columns | 1 << j) * &self.entries[row * self.order + j] * sign
        };
        let minor = Expr::sum(left.into_iter().map(term).collect_vec());
        self.known.insert((rows, columns), minor.clone());
        minor
    }

    pub fn determinant(&mut self) -> Result<Expr> {
        calculus::simplify(&self.without(0, 0))
    }
}

pub fn determinant(value: &Value) -> Result<Expr> {
    if let Some(matrix) = Rational::of(value)? {
        return matrix.determinant();
    }
    let matrix = match square("det", value)? {
        Square::Exact(order, entries) => return Minors::new(order, entries).determinant(),
        Square::Numeric(matrix) => matrix,
    };
    // Rounding errors multiply up: for a large singular matrix they can make a determinant of any size.
    let is_large = matrix.nrows() > MAX_EXACT_ORDER;
    let found = interrupt::aside_if_long(matrix.nrows().pow(3), move || {
        let factors = matrix.clone().lu();
        let is_noise = is_large && factors.try_inverse().is_some_and(|inverse| !is_sound(&matrix, &inverse));
        (!is_noise).then(|| factors.determinant())
    })?;
    let noise = || Error::new("this matrix is singular to within rounding, so its determinant has no correct digit");
    found.map(Expr::float).ok_or_else(noise)
}

pub fn inverse(value: &Value) -> Result<Value> {
    let singular = || Error::new("this matrix is singular, so `inv` has no value");
    if let Some(matrix) = Rational::of(value)? {
        return Ok(Value::listed(value.shape(), matrix.inverse()?.ok_or_else(singular)?));
    }
    match square("inv", value)? {
        Square::Exact(order, entries) => {
            let mut minors = Minors::new(order, entries);
            let determinant = Some(minors.determinant()?).filter(|d| !d.is_zero()).ok_or_else(singular)?;
            let entry = |(i, j): (usize, usize)| {
                let cofactor = minors.without(1 << j, 1 << i) * if (i + j) % 2 == 0 { 1 } else { -1 };
                calculus::tidy(&cofactor) / &determinant
            };
            Ok(Value::listed(value.shape(), (0..order).cartesian_product(0..order).map(entry).collect()))
        }
        Square::Numeric(matrix) => {
            let operations = matrix.nrows().pow(3);
            let invert = move || matrix.clone().lu().try_inverse().filter(|inverse| is_sound(&matrix, inverse));
            let inverse = interrupt::aside_if_long(operations, invert)?.ok_or_else(singular)?;
            Ok(Value::floats(value.shape(), Vec::from(inverse.transpose().data)))
        }
    }
}

/// Whether an inverse has correct digits. Unlike the usual condition number, this one does not depend on the units of
/// rows or columns.
fn is_sound(matrix: &DMatrix<f64>, inverse: &DMatrix<f64>) -> bool {
    inverse.transpose().component_mul(matrix).iter().all(|condition| condition.abs() * f64::EPSILON < 0.1)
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

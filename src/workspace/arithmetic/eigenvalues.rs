//! Eigenvalues, in ascending order: exact where a formula is at hand, and otherwise in floating point.

use itertools::Itertools;
use nalgebra::DMatrix;

use super::compute::{self, is_constant};
use super::square::{Square, exact_determinant, square};
use crate::diagnostic::{Error, Result};
use crate::expr::{Expr, Shape, Symbol, Value};
use crate::{calculus, fail, linalg};

pub fn eigenvalues(value: &Value) -> Result<Value> {
    let (order, entries) = match square("eigenvalues", value)? {
        Square::Exact(order, entries) => (order, entries),
        Square::Numeric(matrix) => return numeric(matrix),
    };
    let entry = |i: usize, j: usize| &entries[i * order + j];
    let above_diagonal = || (0..order).array_combinations();
    if above_diagonal().all(|[i, j]| entry(i, j).is_zero()) || above_diagonal().all(|[i, j]| entry(j, i).is_zero()) {
        return Ok(ascending((0..order).map(|i| entry(i, i).clone()).collect()));
    }
    match &entries[..] {
        [a, b, c, d] => two_by_two(a, b, c, d),
        _ if entries.iter().all(|entry| entry.as_number().is_some()) => characteristic_roots(order, entries),
        _ if is_constant(value) => numeric(DMatrix::from_row_slice(order, order, &compute::numbers(value)?)),
        _ => fail!(
            "the eigenvalues of a matrix with symbols are found only up to 2 by 2; give the symbols values with `at`"
        ),
    }
}

fn two_by_two(a: &Expr, b: &Expr, c: &Expr, d: &Expr) -> Result<Value> {
    let middle = calculus::simplify(&((a + d) / 2))?;
    let discriminant = calculus::simplify(&(((a - d) / 2).pow(2) + b * c))?;
    if discriminant.sign().is_negative() {
        return Err(complex());
    }
    Ok(Value::vector(vec![&middle - discriminant.sqrt(), middle + discriminant.sqrt()]))
}

/// The roots of `det(A - lambda I)`. In floating point, a repeated one can split into a complex pair.
fn characteristic_roots(order: usize, mut entries: Vec<Expr>) -> Result<Value> {
    let lambda = Symbol::new("lambda");
    entries.iter_mut().step_by(order + 1).for_each(|entry| *entry = &*entry - Expr::symbol(lambda));
    let polynomial = calculus::factor(&exact_determinant(entries)?)?;
    let mut roots = Vec::new();
    for factor in polynomial.factors().iter().filter(|factor| !factor.is_constant()) {
        let times = factor.exponent().as_integer().unwrap_or(1) as usize;
        let found = calculus::solve(std::slice::from_ref(factor.base()), &[lambda])?.points.concat();
        roots.extend(std::iter::repeat_n(found, times).flatten());
    }
    if roots.len() == order { Ok(ascending(roots)) } else { Err(complex()) }
}

fn numeric(matrix: DMatrix<f64>) -> Result<Value> {
    let order = matrix.nrows();
    let Some(real) = linalg::real_eigenvalues(matrix)? else {
        fail!("the search for these eigenvalues did not converge")
    };
    if real.len() == order { Ok(Value::floats(Shape::Vector(order), real)) } else { Err(complex()) }
}

/// Those with symbols go last.
fn ascending(mut entries: Vec<Expr>) -> Value {
    let size = |entry: &Expr| entry.approximation().map_or(f64::INFINITY, |near| near.value);
    entries.sort_by(|a, b| size(a).total_cmp(&size(b)));
    Value::vector(entries)
}

fn complex() -> Error {
    Error::new("this matrix has complex eigenvalues, and everything in gradus is real")
}

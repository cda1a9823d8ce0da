//! Products, totals and norms: exact while they are small, and in floating point beyond that.

use itertools::Itertools;
use nalgebra::{DMatrix, DMatrixView};

use super::compute::{self, is_constant, is_written_out};
use super::vector::{tabulated, used_by, written_out};
use crate::diagnostic::{Result, interrupt};
use crate::expr::{Domain, Entries, Expr, FoldKind, Function, Shape, Symbol, Value, read};
use crate::syntax::Operator;
use crate::{fail, past_limit};

/// The most multiplications in one product of matrices.
const MAX_PRODUCTS: usize = 100_000_000_000;
/// A product of constant matrices that takes more multiplications is done in floating point.
const MOST_EXACT_PRODUCTS: usize = 1024;

/// A sum, product or mean over `1..count` of terms made from the entries of `values`.
fn folded(
    kind: FoldKind,
    count: usize,
    values: &[&Value],
    around: &[Expr],
    term: impl Fn(&Expr) -> Expr,
) -> Result<Expr> {
    if count > Value::SHORT && !values.iter().copied().any(is_written_out) {
        let is_taken = used_by(values.iter().copied());
        let index = Symbol::fresh("i", |symbol| is_taken(symbol) || around.iter().any(|at| at.depends_on(symbol)));
        return Ok(Expr::fold(kind, index, Domain::up_to(count), term(&index.into())));
    }
    let terms = (1..=count).map(|k| interrupt::check().map(|()| term(&k.into()))).collect::<Result<Vec<_>>>()?;
    combined(kind, terms)
}

pub fn combined(kind: FoldKind, terms: Vec<Expr>) -> Result<Expr> {
    match (kind, terms.len()) {
        (FoldKind::Sum, _) => Ok(Expr::sum(terms)),
        (FoldKind::Product, _) => Ok(Expr::product(terms)),
        (FoldKind::Mean, 0) => fail!("there is nothing to take the mean of"),
        (FoldKind::Mean, count) => Ok(Expr::sum(terms) / count),
    }
}

/// The sum, product or mean of all the entries.
pub fn total(kind: FoldKind, value: &Value) -> Result<Expr> {
    match value.shape() {
        Shape::Matrix(rows, columns) => {
            let row = |i: &[Expr]| folded(kind, columns, &[value], i, |j| value.entry(&[i[0].clone(), j.clone()]));
            total(kind, &tabulated(Shape::Vector(rows), used_by([value]), row)?)
        }
        _ => folded(kind, value.count(), &[value], &[], |i| value.entry(std::slice::from_ref(i))),
    }
}

/// The least or greatest entry.
pub fn extreme(function: Function, value: &Value) -> Result<Expr> {
    if value.count() == 0 {
        fail!("an empty vector has no `{}`", function.name());
    }
    if value.count() <= Value::SHORT || !is_constant(value) {
        return Ok(read::pairwise(function, &value.list()?));
    }
    let pick = |a, b| function.row().numeric.apply(&[a, b]);
    Ok(Expr::float(compute::numbers(value)?.into_iter().reduce(pick).unwrap_or(f64::NAN)))
}

pub fn dot(u: &Value, v: &Value) -> Result<Expr> {
    if u.count() != v.count() || [u, v].iter().any(|value| matches!(value.shape(), Shape::Matrix(..))) {
        fail!("`dot` takes two vectors of one length, not {} and {}", u.shape(), v.shape());
    }
    folded(FoldKind::Sum, u.count(), &[u, v], &[], |i| {
        u.entry(std::slice::from_ref(i)) * v.entry(std::slice::from_ref(i))
    })
}

pub fn norm(value: &Value) -> Result<Expr> {
    p_norm(value, &Expr::integer(2))
}

pub fn p_norm(value: &Value, p: &Expr) -> Result<Expr> {
    if value.count() == 1 {
        return Ok(value.at(0).abs());
    }
    if p.as_symbol().is_some_and(|p| p.name() == "inf") {
        return extreme(Function::Max, &value.map(|entry| Ok(entry.abs()))?);
    }
    if value.as_floats().is_some() && p.as_integer() == Some(2) {
        // Scaled, because the squares of a tiny gradient underflow.
        let entries = compute::numbers(value)?;
        let scale =
            entries.iter().fold(f64::MIN_POSITIVE, |largest, x| largest.max(x.abs())).log2().floor().min(1023.0).exp2();
        return Ok(Expr::float(scale * entries.iter().fold(0.0, |sum, x| sum + (x / scale).powi(2)).sqrt()));
    }
    let powers = value.map_avoiding(|symbol| p.depends_on(symbol), |entry| Ok(entry.abs().pow(p)))?;
    Ok(total(FoldKind::Sum, &powers)?.pow(p.recip()))
}

pub fn transpose(value: &Value) -> Result<Value> {
    match (value.shape(), value.entries()) {
        (Shape::Scalar, _) => Ok(value.clone()),
        (Shape::Vector(n), _) => Ok(value.with_shape(Shape::Row(n))),
        (Shape::Row(n), _) => Ok(value.with_shape(Shape::Vector(n))),
        (Shape::Matrix(rows, columns), Entries::Listed(entries)) => {
            let flipped = (0..columns).cartesian_product(0..rows).map(|(j, i)| entries[i * columns + j].clone());
            Ok(Value::listed(Shape::Matrix(columns, rows), flipped.collect()))
        }
        (Shape::Matrix(rows, columns), _) => tabulated(Shape::Matrix(columns, rows), used_by([value]), |at| {
            Ok(value.entry(&[at[1].clone(), at[0].clone()]))
        }),
    }
}

pub fn operate(left: &Value, operator: Operator, right: &Value) -> Result<Value> {
    match operator {
        Operator::Over => Value::zip(&[left, right], |pair| Ok(&pair[0] / &pair[1])),
        Operator::EachTimes => Value::zip(&[left, right], |pair| Ok(&pair[0] * &pair[1])),
        _ => multiply(left, right),
    }
}

/// The matrix product when a matrix or a transposed vector takes part, and otherwise entry by entry.
pub fn multiply(left: &Value, right: &Value) -> Result<Value> {
    use Shape::{Matrix, Row, Scalar, Vector};
    if left.as_scalar().is_some_and(Expr::is_one) {
        return Ok(right.clone());
    }
    let (shape, inner) = match (left.shape(), right.shape()) {
        (Scalar, _) | (_, Scalar) | (Vector(_), Vector(_)) => {
            return Value::zip(&[left, right], |pair| Ok(&pair[0] * &pair[1]));
        }
        (Vector(rows), Row(columns)) => {
            let entry = |at: &[Expr]| Ok(left.entry(&at[..1]) * right.entry(&at[1..]));
            return tabulated(Matrix(rows, columns), used_by([left, right]), entry);
        }
        (Row(n), Vector(m)) if n == m => (Scalar, n),
        (Row(n), Matrix(m, columns)) if n == m => (Row(columns), n),
        (Matrix(rows, n), Vector(m)) if n == m => (Vector(rows), n),
        (Matrix(rows, n), Matrix(m, columns)) if n == m => (Matrix(rows, columns), n),
        (a @ Vector(n), b @ Matrix(m, _)) if n == m => {
            fail!("cannot multiply {a} by {b}: transpose the vector, as in `x'*A`")
        }
        (a, b) => fail!("cannot multiply {a} by {b}"),
    };
    let entry = |at: &[Expr]| {
        let (row, column) = at.split_at(left.shape().dimensions().len() - 1);
        let term = |k: &Expr| {
            let k = std::slice::from_ref(k);
            left.entry(&[row, k].concat()) * right.entry(&[k, column].concat())
        };
        folded(FoldKind::Sum, inner, &[left, right], at, term)
    };
    let (work, are_constant) = (shape.count().saturating_mul(inner), is_constant(left) && is_constant(right));
    if are_constant && work > MOST_EXACT_PRODUCTS {
        return numeric_product(left, right, shape, inner);
    }
    let is_matrix_of_formulas = |value: &Value| matches!(value.shape(), Matrix(..)) && is_written_out(value);
    if are_constant || is_matrix_of_formulas(left) || is_matrix_of_formulas(right) {
        return written_out(shape, inner, entry);
    }
    tabulated(shape, used_by([left, right]), entry)
}

fn numeric_product(left: &Value, right: &Value, shape: Shape, inner: usize) -> Result<Value> {
    const ROWS_AT_ONCE: usize = 64;
    compute::check_entries(shape)?;
    if shape.count().saturating_mul(inner) > MAX_PRODUCTS {
        past_limit!("this product of matrices is past the limit of {MAX_PRODUCTS} multiplications");
    }
    // Entries stored by rows are the transposes stored by columns, and (AB)' = B'A'.
    let right = DMatrix::from_vec(right.count() / inner, inner, compute::numbers(right)?);
    let mut entries = Vec::with_capacity(shape.count());
    for rows in compute::numbers(left)?.chunks(ROWS_AT_ONCE * inner) {
        interrupt::check()?;
        entries.extend((&right * DMatrixView::from_slice(rows, inner, rows.len() / inner)).iter());
    }
    Ok(Value::floats(shape, entries))
}

pub fn outer(u: &Value, v: &Value) -> Result<Value> {
    let ([rows], [columns]) = (&u.shape().dimensions()[..], &v.shape().dimensions()[..]) else {
        fail!("`outer` takes two vectors, not {} and {}", u.shape(), v.shape());
    };
    multiply(&u.with_shape(Shape::Vector(*rows)), &v.with_shape(Shape::Row(*columns)))
}

/// The exponentials of a vector less a shift, their sum, and that shift. It keeps those of numbers in range.
fn exponentials(function: &str, value: &Value) -> Result<(Value, Expr, Expr)> {
    if matches!(value.shape(), Shape::Matrix(..)) || value.count() == 0 {
        fail!("`{function}` takes a vector, not {}", value.shape());
    }
    let shift = if is_constant(value) { extreme(Function::Max, &compute::computed(value)?)? } else { Expr::zero() };
    let exponentials = value.map(|entry| Ok((entry - &shift).exp()))?;
    Ok((exponentials.clone(), total(FoldKind::Sum, &exponentials)?, shift))
}

pub fn softmax(value: &Value) -> Result<Value> {
    let (exponentials, total, _) = exponentials("softmax", value)?;
    exponentials.map(|entry| Ok(entry / &total))
}

pub fn logsumexp(value: &Value) -> Result<Expr> {
    exponentials("logsumexp", value).map(|(_, total, shift)| total.ln() + shift)
}

//! Gradients, Hessians and Jacobians. Those of a long vector are one formula in the index.

use itertools::Itertools;

use super::derivative::{Differentiator, diff};
use super::matching::by_cases;
use super::tidy::Tidier;
use crate::diagnostic::Result;
use crate::expr::{Expr, Function, Parameter, Shape, Signature, Substitution, Symbol, Value};

pub fn gradient(expr: &Expr, signature: &Signature) -> Result<Value> {
    let shape = Shape::Vector(signature.dimension());
    if is_listed(signature) {
        return Ok(Value::listed(shape, partials(std::slice::from_ref(expr), signature, |_, _| true)?));
    }
    let k = fresh_index("k", &[expr], signature);
    Ok(Value::formula(shape, vec![k], by_coordinate(expr, signature, k)?))
}

/// That by a lone matrix is a matrix too.
pub fn shaped_gradient(expr: &Expr, signature: &Signature) -> Result<Value> {
    let shape = signature.shape();
    if is_listed(signature) || !matches!(shape, Shape::Matrix(..)) {
        return Ok(gradient(expr, signature)?.part(0, shape));
    }
    let (indexes, partial) = by_entry(expr, signature.parameters[0], &[])?;
    Ok(Value::formula(shape, indexes, partial))
}

/// The indexes of any entry of a matrix, and the derivative by that entry.
fn by_entry(expr: &Expr, matrix: Parameter, taken: &[Symbol]) -> Result<(Vec<Symbol>, Expr)> {
    let is_taken = |symbol| symbol == matrix.name || expr.depends_on(symbol) || taken.contains(&symbol);
    let indexes = Value::fresh_indexes(matrix.shape, is_taken);
    let entry = matrix.variable().entry(&indexes.iter().copied().map(Expr::symbol).collect_vec());
    Ok((indexes, diff(expr, &[(entry, 1)])?))
}

pub fn hessian(expr: &Expr, signature: &Signature) -> Result<Value> {
    let n = signature.dimension();
    let gradient = gradient(expr, signature)?;
    if is_listed(signature) {
        let upper = partials(gradient.formulas(), signature, |row, column| row <= column)?;
        let entries = (0..n).cartesian_product(0..n).map(|(i, j)| upper[i.min(j) * n + i.max(j)].clone());
        return Ok(Value::listed(Shape::Matrix(n, n), entries.collect()));
    }
    let k = fresh_index("k", &[expr], signature);
    let l = fresh_index("l", &[expr, &k.into()], signature);
    let entry = by_cases(&by_coordinate(&gradient.formulas()[0], signature, l)?, l);
    Ok(Value::formula(Shape::Matrix(n, n), vec![k, l], Tidier::new().tidy(&entry)?))
}

/// One row for each formula.
pub fn jacobian(exprs: &[Expr], signature: &Signature) -> Result<Value> {
    let shape = Shape::Matrix(exprs.len(), signature.dimension());
    if is_listed(signature) {
        return Ok(Value::listed(shape, partials(exprs, signature, |_, _| true)?));
    }
    let k = fresh_index("k", &exprs.iter().collect_vec(), signature);
    let l = fresh_index("l", &exprs.iter().chain([&k.into()]).collect_vec(), signature);
    let rows = Value::vector(exprs.iter().map(|expr| by_coordinate(expr, signature, l)).try_collect()?);
    Ok(Value::formula(shape, vec![k, l], rows.entry(&[k.into()])))
}

/// Whether derivatives over this signature are written entry by entry.
fn is_listed(signature: &Signature) -> bool {
    signature.parameters.iter().all(|parameter| parameter.count() <= Value::SHORT)
}

fn fresh_index(preferred: &str, exprs: &[&Expr], signature: &Signature) -> Symbol {
    Symbol::fresh(preferred, |symbol| signature.contains(symbol) || exprs.iter().any(|expr| expr.depends_on(symbol)))
}

/// Each formula by each coordinate, by rows. Entries that are not `wanted` are left 0.
fn partials(exprs: &[Expr], signature: &Signature, wanted: fn(usize, usize) -> bool) -> Result<Vec<Expr>> {
    let n = signature.dimension();
    Shape::Matrix(exprs.len(), n).check_listed()?;
    let (mut entries, mut tidier) = (vec![Expr::zero(); exprs.len() * n], Tidier::new());
    for column in 0..n {
        let mut differentiator = Differentiator::new(&signature.coordinate(column))?;
        for (row, expr) in exprs.iter().enumerate().filter(|&(row, _)| wanted(row, column)) {
            entries[row * n + column] = tidier.tidy(&differentiator.of(expr)?)?;
        }
    }
    Ok(entries)
}

/// The derivative by coordinate `k` of a flat point, choosing among the parameters by the size of `k`.
fn by_coordinate(expr: &Expr, signature: &Signature, k: Symbol) -> Result<Expr> {
    let mut result: Option<Expr> = None;
    for (parameter, offset) in signature.offsets().collect_vec().into_iter().rev() {
        let (indexes, partial) = match parameter.shape {
            Shape::Matrix(..) => by_entry(expr, parameter, &[k])?,
            _ => (vec![k], diff(expr, &[(parameter.entry(k), 1)])?),
        };
        let places = indexes.into_iter().zip(parameter.shape.indexes_of(&(Expr::from(k) - offset)));
        let partial = Substitution::from_iter(places).apply(&partial)?;
        let is_here = Expr::from(k).with(Function::LessEqual, offset + parameter.count());
        result = Some(result.map_or_else(|| partial.clone(), |later| is_here.choose(&partial, later)));
    }
    Ok(result.unwrap_or_else(Expr::zero))
}

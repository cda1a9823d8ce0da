//! Derivatives by reverse accumulation, with the adjoint of each matrix operation (Giles, 2008).

use itertools::Itertools;

use super::collect::collected;
use super::term::*;
use crate::calculus::diff;
use crate::diagnostic::stack::deeper;
use crate::diagnostic::{Result, interrupt};
use crate::expr::{Expr, ExprMap, Symbol, cancel, postorder};
use crate::fail;

fn has(expr: &Expr, variable: &Expr) -> bool {
    name_of(variable).is_some_and(|name| expr.depends_on(name))
}

/// Entry by entry, with what cancels gone.
fn times(a: &Expr, b: &Expr, size: &Size) -> Result<Expr> {
    Ok(sized(&entrywise(&(a * b), cancel)?, size))
}

/// Of a scalar, in the size of the variable. That by a symmetric matrix is symmetric.
pub fn gradient(f: &Expr, variable: &Expr) -> Result<Expr> {
    let free = pull_back(f, &Expr::one(), variable, &mut Vec::new())?;
    let is_kept = !Op::Symmetric.is(variable) || transpose(&free) == free;
    Ok(collected(&if is_kept { free } else { (transpose(&free) + free) / 2 }))
}

/// From the gradient by `root`, that by a variable in it. `rules` gains the name of each rule that is used.
pub fn pull_back(root: &Expr, adjoint: &Expr, variable: &Expr, rules: &mut Vec<&'static str>) -> Result<Expr> {
    let mut inflows = ExprMap::from_iter([(root.clone(), vec![adjoint.clone()])]);
    for part in postorder([root]).into_iter().rev().filter(|&part| part != variable && has(part, variable)) {
        let Some(inflow) = inflows.remove(part) else { continue };
        interrupt::check()?;
        let adjoint = sized(&Expr::sum(inflow), &Size::of(part));
        let (rule, outflows) = step(part, &adjoint, variable)?;
        rules.push(rule);
        for (operand, outflow) in outflows.into_iter().filter(|(operand, _)| has(operand, variable)) {
            inflows.entry(operand).or_default().push(entrywise(&outflow, cancel)?);
        }
    }
    Ok(sized(&Expr::sum(inflows.remove(variable).unwrap_or_default()), &Size::of(variable)))
}

/// The rule for one operation, and what it adds to the gradient by each operand, given the gradient `g` by its result.
fn step(result: &Expr, g: &Expr, variable: &Expr) -> Result<(&'static str, Vec<(Expr, Expr)>)> {
    let Some((op, operands @ [a, ..])) = Op::of(result) else { return by_entries(result, g, variable) };
    let size = Size::of(a);
    let (rule, outflow) = match op {
        Op::Product => {
            let flipped = |factors: &[Expr]| factors.iter().rev().map(transpose).collect_vec();
            let around = |k: usize| [flipped(&operands[..k]), vec![g.clone()], flipped(&operands[k + 1..])].concat();
            let varying = operands.iter().positions(|factor| has(factor, variable));
            let outflows = varying.map(|k| (operands[k].clone(), product(&around(k)))).collect();
            return Ok(("product rule: through A*U*B, a gradient G becomes A'*G*B'", outflows));
        }
        Op::Transpose => ("transpose: through U', G becomes G'", transpose(g)),
        Op::Inverse => {
            let flipped = transpose(result);
            ("inverse: through inv(U), G becomes -inv(U)'*G*inv(U)'", -product([&flipped, g, &flipped]))
        }
        Op::Trace => ("trace: the gradient of trace(U) is I", g * identity(&size.rows)),
        Op::Determinant => (
            "Jacobi's formula: the gradient of det(U) is det(U)*inv(U)'",
            g * result * transpose(&Op::Inverse.apply(a)),
        ),
        Op::Sum => ("sum of entries: the gradient of sum(u) is all ones", g.clone()),
        Op::Norm => ("norm: the gradient of norm(u) is u/norm(u)", g * a / result),
        Op::Diag => ("diagonal: through diag(u), G becomes its own diagonal", Op::Diagonal.apply(g)),
        Op::Diagonal => ("diagonal: through diag(U), g becomes diag(g)", Op::Diag.apply(g)),
        Op::LogSumExp => ("log-sum-exp: its gradient is softmax", g * Op::Softmax.apply(a)),
        Op::Softmax => {
            let weighted = times(g, result, &size)?;
            ("softmax: through s = softmax(u), g becomes s.*g - (s'*g)*s", &weighted - total(&weighted) * result)
        }
        Op::Name | Op::Symmetric | Op::Identity | Op::Ones | Op::Zeros => return Ok(("", Vec::new())),
    };
    Ok((rule, vec![(a.clone(), outflow)]))
}

/// The sum of the entries, as an inner product where it is one.
fn total(expr: &Expr) -> Expr {
    let (scale, matrix) = split(expr);
    match matrix.as_ref().map(Expr::factors) {
        Some([u, v]) if Size::of(u).is_vector() && !u.is_divisor() && !v.is_divisor() => {
            scale * product([&transpose(u), v])
        }
        _ => Op::Sum.apply(expr),
    }
}

fn by_entries(result: &Expr, g: &Expr, variable: &Expr) -> Result<(&'static str, Vec<(Expr, Expr)>)> {
    let (size, mut outflows) = (Size::of(result), Vec::new());
    let operands = atoms(result).into_iter().chain(variable.as_symbol().map(Expr::symbol));
    for operand in operands.filter(|operand| has(operand, variable)) {
        let by = operand.as_symbol().unwrap_or_else(|| entry_of(&operand));
        let outflow = times(g, &entrywise(result, |entry| diff(entry, &[(by.into(), 1)]))?, &size)?;
        outflows.push((operand.clone(), if Size::of(&operand) == size { outflow } else { total(&outflow) }));
    }
    let is_linear = |term: &Expr| term.factors().iter().filter(|f| has(f, variable)).all(|f| Op::of(f).is_some());
    let rule = match result.terms().iter().all(is_linear) {
        true if result.is_sum() => "sum rule",
        true => "factors carry over",
        false if size.is_scalar() => "chain rule",
        false => "chain rule, entry by entry: through f(u), g becomes f'(u).*g",
    };
    Ok((rule, outflows))
}

fn weights(size: Size) -> Expr {
    named(Symbol::new("any weights"), size)
}

/// Of a formula of any size. It is the gradient by `V` of the derivative of `sum(V.*F)`.
pub fn scalar_derivative(expr: &Expr, variable: &Expr) -> Result<Expr> {
    let v = weights(Size::of(expr));
    gradient(&pull_back(expr, &v, variable, &mut Vec::new())?, &v)
}

/// Of a vector by a vector.
pub fn jacobian(vector: &Expr, variable: &Expr) -> Result<Expr> {
    transposed_jacobian(vector, variable).map(|flipped| collected(&transpose(&flipped)))
}

pub fn hessian(f: &Expr, variable: &Expr) -> Result<Expr> {
    transposed_jacobian(&gradient(f, variable)?, variable).map(|symmetric| collected(&symmetric))
}

/// Pulling any `v` back gives `J'*v`.
fn transposed_jacobian(vector: &Expr, variable: &Expr) -> Result<Expr> {
    let v = weights(Size::of(vector));
    matrix_of(&pull_back(vector, &v, variable, &mut Vec::new())?, &v)
}

/// The `M` in `M*v`, from a vector or scalar that is linear in `v`.
fn matrix_of(linear: &Expr, v: &Expr) -> Result<Expr> {
    let size = Size::new(Size::of(linear).rows, Size::of(v).rows);
    let of = |part: &Expr| deeper(|| matrix_of(part, v));
    let varying = |parts: &[Expr]| parts.iter().positions(|part| has(part, v)).exactly_one().ok();
    Ok(match Op::of(linear) {
        _ if linear == v => identity(&size.rows),
        _ if !has(linear, v) => sized(&Expr::zero(), &size),
        None if linear.is_sum() => {
            let term = |term: &Expr| of(&sized(term, &Size::of(linear)));
            sized(&Expr::sum(linear.terms().iter().map(term).collect::<Result<Vec<_>>>()?), &size)
        }
        None if let (factors @ [_, _, ..], Some(k)) = (linear.factors(), varying(linear.factors())) => {
            let others = Expr::product(factors[..k].iter().chain(&factors[k + 1..]).cloned());
            let left = if Size::of(&factors[k]).is_scalar() { others } else { Op::Diag.apply(&others) };
            product([&left, &of(&factors[k])?])
        }
        Some((Op::Sum, [u])) if Size::of(u).is_vector() => {
            product([&sized(&Expr::one(), &Size::of(u).transposed()), &of(u)?])
        }
        Some((Op::Product, [before @ .., last])) if has(last, v) => product(before.iter().chain([&of(last)?])),
        Some((Op::Product, factors)) if size.rows.is_one() && has(&factors[0], v) => {
            product(factors[1..].iter().rev().map(transpose).chain([of(&transpose(&factors[0]))?]).collect_vec().iter())
        }
        _ => fail!("this matrix of derivatives has no form without indexes: give the sizes values"),
    })
}

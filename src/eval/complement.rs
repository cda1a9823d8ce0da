//! Differences such as `1 - erf(u)`, rewritten so that they do not cancel.

use crate::expr::{Expr, Function, Node, Number};

/// The same operation, without cancellation in the operands whose relative error it passes on to a larger result.
pub fn without_cancellation(expr: &Expr) -> Option<Expr> {
    let magnifies =
        |factor: &Expr| factor.is_divisor() && !factor.is_constant() || factor.called() == Some(Function::Exp);
    match expr.node() {
        Node::Call(Function::Ln, args) if let Some(u) = excess_over_one(&args[0]) => Some(u.apply(Function::Log1p)),
        // Compound interest, `(1 + r/n)^n`. Further from 1 the base may be negative.
        Node::Pow(base, exponent)
            if let Some(u) = excess_over_one(base)
                && is_compounded(expr) =>
        {
            Some(
                u.pow(2)
                    .with(Function::Less, Expr::ratio(1, 4))
                    .choose((exponent * u.apply(Function::Log1p)).exp(), expr),
            )
        }
        Node::Call(Function::Ln, args) => Some(logarithm(&complemented(&args[0]))),
        Node::Pow(base, exponent) if exponent.has_minus_sign() || exponent.as_integer().is_none() => {
            Some(complemented(base).pow(exponent))
        }
        Node::Mul(factors) if factors.iter().any(magnifies) => Some(complemented(expr)),
        _ => None,
    }
}

/// The `u` of `1 + u`, if it is a quotient or a multiple of a variable, and so may be tiny.
fn excess_over_one(sum: &Expr) -> Option<Expr> {
    let [u, one] = sum.terms() else { return None };
    (one.is_one() && u.factors().iter().any(|factor| factor.is_divisor() || factor.as_symbol().is_some()))
        .then(|| u.clone())
}

/// Whether it is a power whose base and exponent change together.
pub fn is_compounded(expr: &Expr) -> bool {
    matches!(expr.node(), Node::Pow(base, exponent) if exponent.free_symbols().iter().any(|&symbol| base.depends_on(symbol)))
}

/// The logarithm of a density needs no exponential.
fn logarithm(u: &Expr) -> Expr {
    let (exponentials, others): (Vec<_>, Vec<_>) =
        u.factors().iter().cloned().partition(|factor| factor.called() == Some(Function::Exp));
    Expr::product(others).ln() + Expr::sum(exponentials.iter().map(Expr::ln))
}

fn complemented(expr: &Expr) -> Expr {
    let accurate = |base: &Expr| match base.as_call(Function::Ln).map(|args| args[0].terms()) {
        Some([excess @ .., one]) if one.is_one() => Some(Expr::sum(excess.to_vec()).apply(Function::Log1p)),
        _ => base.is_sum().then(|| complement(base))?,
    };
    let change = |factor: &Expr| accurate(factor.base()).map_or(factor.clone(), |base| base.pow(factor.exponent()));
    let changed: Vec<Expr> = expr.factors().iter().map(change).collect();
    if changed == expr.factors() { expr.clone() } else { Expr::product(changed) }
}

/// For a function less one of its limits, or the difference of two error functions.
fn complement(sum: &Expr) -> Option<Expr> {
    let opened = Expr::sum(sum.terms().iter().flat_map(|term| {
        let (weight, rest) = term.split_coefficient();
        rest.terms().iter().map(|inner| inner * weight.clone()).collect::<Vec<_>>()
    }));
    let [first, second] = opened.terms() else { return None };
    let (weight, call) = first.split_coefficient();
    let Node::Call(function, args) = call.node() else { return None };
    let (u, subtracted) = (&args[0], -second / Expr::from(weight.clone()));
    let erfc = |u: Expr| u.apply(Function::Erfc);
    let limit = subtracted.as_number().and_then(Number::to_i64);
    let difference = match (function, limit) {
        (Function::Erf, Some(limit @ (1 | -1))) => erfc(u * limit) * -limit,
        (Function::Erfc, Some(1)) => -u.apply(Function::Erf),
        (Function::Erfc, Some(2)) => -erfc(-u),
        (Function::Tanh, Some(limit @ (1 | -1))) => (u * (-2 * limit)).apply(Function::Sigmoid) * (-2 * limit),
        (Function::Exp, Some(1)) => u.apply(Function::Expm1),
        (Function::Cos, Some(1)) => (u / 2).apply(Function::Sin).pow(2) * -2,
        (Function::Cosh, Some(1)) => (u / 2).apply(Function::Sinh).pow(2) * 2,
        (Function::Erf, None) => {
            // The constructor has moved a minus sign out of the argument.
            let (sign, other) = subtracted.split_coefficient();
            let v = &other.as_call(Function::Erf)?[0] * sign.to_i64().filter(|sign| sign.abs() == 1)?;
            let side = (u + &v).with(Function::Less, 0).choose(-1, 1);
            (erfc(&side * v) - erfc(&side * u)) * side
        }
        _ => return None,
    };
    Some(difference * weight)
}

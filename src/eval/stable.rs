//! Rewrites that neither overflow nor cancel.

use super::complement::{is_compounded, without_cancellation};
use crate::diagnostic::Result;
use crate::diagnostic::stack::deeper;
use crate::expr::{Expr, Function, Node, Number, rewrite};

/// The same function, in the form that doubles compute best.
pub fn stabilize(expr: &Expr) -> Result<Expr> {
    let expr = in_logistic_form(expr)?;
    let may_cancel = |function| {
        matches!(function, Function::Erf | Function::Erfc | Function::Cos | Function::Ln) || is_logistic(function)
    };
    if !expr.has_part(|part| part.called().is_some_and(may_cancel) || is_compounded(part)) {
        return Ok(expr);
    }
    rewrite(&expr, |part| Ok(without_cancellation(&part).unwrap_or(part)))
}

/// With `ln(1 + exp(u))` as `softplus`, `1/(1 + exp(u))` as `sigmoid`, and so on.
pub fn in_logistic_form(expr: &Expr) -> Result<Expr> {
    if !expr.has_part(|part| part.called().is_some_and(is_logistic)) {
        return Ok(expr.clone());
    }
    rewrite(expr, |part| Ok(stable_form(&part).unwrap_or(part)))
}

fn is_logistic(function: Function) -> bool {
    matches!(function, Function::Exp | Function::Sigmoid | Function::Cosh | Function::Tanh)
}

fn stable_form(expr: &Expr) -> Option<Expr> {
    match expr.node() {
        Node::Call(Function::Ln, args) if let Some([u]) = args[0].as_call(Function::Cosh) => {
            // The first form overflows far out, and the second cancels near 0.
            let near = ((u / 2).apply(Function::Sinh).pow(2) * 2).apply(Function::Log1p);
            let far = (u * 2).apply(Function::Softplus) - u - Expr::from(2).ln();
            Some(u.pow(2).with(Function::Less, 400).choose(near, far))
        }
        Node::Call(Function::Ln, args) if has_exponential(&args[0]) => Some(logarithm(&args[0])),
        Node::Call(Function::Ln, args) => match args[0].as_call(Function::Sigmoid) {
            Some(inner) => Some(-(-&inner[0]).apply(Function::Softplus)),
            None => one_plus_exp(&args[0]).map(|(scale, u)| scale.ln() + u.apply(Function::Softplus)),
        },
        Node::Pow(base, exponent) if exponent.has_minus_sign() => {
            one_plus_exp(base).map(|(scale, u)| scale.pow(exponent) * (-u).apply(Function::Sigmoid).pow(-exponent))
        }
        Node::Add(terms) if terms.len() == 2 => {
            let (weight, near_one) = terms[0].split_coefficient();
            let complement = match near_one.base().node() {
                Node::Call(Function::Sigmoid, u) if near_one.exponent().is_one() => (-&u[0]).apply(Function::Sigmoid),
                Node::Call(Function::Tanh, u) if near_one.exponent().as_integer() == Some(2) => {
                    u[0].apply(Function::Sech).pow(2)
                }
                _ => return None,
            };
            (terms[1].as_number()? == &-&weight).then(|| &terms[1] * complement)
        }
        Node::Mul(factors) => {
            let exponential = factors.iter().find(|factor| factor.as_call(Function::Exp).is_some())?;
            factors.iter().find_map(|factor| {
                // exp(-u) sigmoid(u) = sigmoid(-u)
                let u = &factor.base().as_call(Function::Sigmoid)?[0];
                let v = exponential.children().next()?;
                let times = (1..=factor.exponent().as_integer()?.min(8)).find(|&k| (v + u * k).is_zero())?;
                let others = factors.iter().filter(|&other| other != exponential).cloned();
                Some(Expr::product(others) * ((-u).apply(Function::Sigmoid) / factor.base()).pow(times))
            })
        }
        _ => None,
    }
}

/// Whether it is an exponential times positive factors, as an entry of a softmax is, or chooses first among such.
fn has_exponential(expr: &Expr) -> bool {
    let (factors, chosen) = (expr.factors(), expr.as_call(Function::If));
    chosen.is_some_and(|args| has_exponential(&args[1]))
        || factors.iter().any(|factor| factor.called() == Some(Function::Exp))
            && factors.iter().all(|factor| factor.base().sign().is_positive())
}

/// Taken factor by factor, so that it does not underflow.
fn logarithm(expr: &Expr) -> Expr {
    let of_factor =
        |factor: &Expr| stable_form(&factor.base().ln()).unwrap_or_else(|| factor.base().ln()) * factor.exponent();
    match expr.as_call(Function::If) {
        Some([condition, then, otherwise]) => deeper(|| condition.choose(logarithm(then), logarithm(otherwise))),
        _ if let Some([u]) = expr.as_call(Function::Exp) => u.clone(),
        _ if has_exponential(expr) => Expr::sum(expr.factors().iter().map(of_factor)),
        _ => expr.ln(),
    }
}

/// `c` and `u` of `c*(1 + exp(u))`, for a positive number `c`.
fn one_plus_exp(sum: &Expr) -> Option<(Expr, Expr)> {
    let [growing, constant] = sum.terms() else { return None };
    let (weight, exponential) = growing.split_coefficient();
    let positive = |number: &Number| !number.is_negative() && !number.is_zero();
    let u = &exponential.as_call(Function::Exp)?[0];
    (positive(&weight) && positive(constant.as_number()?))
        .then(|| (constant.clone(), u + (Expr::from(weight) / constant).ln()))
}

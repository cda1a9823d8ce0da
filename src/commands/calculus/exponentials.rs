//! Log-sum-exp and softmax for exported code: the largest exponent is taken out of each sum, as the evaluator does.

use crate::diagnostic::Result;
use crate::expr::print::code::largest;
use crate::expr::{Expr, FoldKind, Function, Node, read, rewrite};

pub fn without_overflow(formula: &Expr) -> Result<Expr> {
    rewrite(formula, |part| Ok(shifted(&part).unwrap_or(part)))
}

fn shifted(part: &Expr) -> Option<Expr> {
    if let Some([sum]) = part.as_call(Function::Ln) {
        let shift = largest_exponent(sum).filter(|_| is_sum(sum))?;
        return Some(scaled_down(sum, &shift).ln() + shift);
    }
    let shift_of = |factor: &Expr| {
        largest_exponent(factor.base()).filter(|_| is_sum(factor.base()) && factor.exponent().is_constant())
    };
    let is_divisor = |factor: &Expr| factor.is_divisor() && shift_of(factor).is_some();
    if !matches!(part.node(), Node::Mul(factors) if factors.iter().any(is_divisor)) {
        return None;
    }
    let apart = |factor: &Expr| match (factor.as_call(Function::Exp), shift_of(factor)) {
        (Some([exponent]), _) => (exponent.clone(), Expr::one()),
        (_, Some(shift)) => (&shift * factor.exponent(), scaled_down(factor.base(), &shift).pow(factor.exponent())),
        _ => (Expr::zero(), factor.clone()),
    };
    let (exponents, rests): (Vec<_>, Vec<_>) = part.factors().iter().map(apart).unzip();
    Some(Expr::product(rests) * Expr::sum(exponents).exp())
}

fn is_sum(expr: &Expr) -> bool {
    matches!(expr.node(), Node::Add(_) | Node::Fold(_))
}

/// If it is made of exponentials and constants, the largest of its exponents.
fn largest_exponent(sum: &Expr) -> Option<Expr> {
    match sum.node() {
        _ if sum.is_constant() => None,
        Node::Add(terms) => {
            let exponent = |term: &Expr| if term.is_constant() { Some(Expr::zero()) } else { largest_exponent(term) };
            Some(read::pairwise(Function::Max, &terms.iter().map(exponent).collect::<Option<Vec<_>>>()?))
        }
        Node::Fold(fold) if fold.kind != FoldKind::Product => Some(largest(fold, largest_exponent(&fold.body)?)),
        _ => sum.factors().iter().find_map(|factor| factor.as_call(Function::Exp)?.first().cloned()),
    }
}

/// `sum*exp(-shift)`, with the shift inside each exponential.
fn scaled_down(sum: &Expr, shift: &Expr) -> Expr {
    match sum.node() {
        Node::Add(terms) => Expr::sum(terms.iter().map(|term| scaled_down(term, shift)).collect::<Vec<_>>()),
        Node::Fold(fold) if !sum.is_constant() => {
            Expr::fold(fold.kind, fold.index, fold.domain.clone(), scaled_down(&fold.body, shift))
        }
        _ => {
            let (exponentials, others): (Vec<_>, Vec<_>) =
                sum.factors().iter().cloned().partition(|factor| factor.as_call(Function::Exp).is_some());
            let exponents: Vec<_> = exponentials.iter().flat_map(Expr::children).cloned().collect();
            Expr::product(others) * (Expr::sum(exponents) - shift).exp()
        }
    }
}

//! The identity `sigmoid(u) + sigmoid(-u) = 1`, which gives cross-entropy its short gradient.

use itertools::Itertools;

use crate::diagnostic::Result;
use crate::eval::stabilize;
use crate::expr::{Expr, Function, Node, postorder, rewrite};

/// For each sigmoid among the factors of a sum's terms, the sum with it written as 1 less its complement.
pub fn complements(sum: &Expr) -> Vec<Expr> {
    let replaced = |sigmoid: &Expr| {
        let complement = Expr::one() - (-&sigmoid.as_call(Function::Sigmoid)?[0]).apply(Function::Sigmoid);
        let factor = |factor: &Expr| if factor == sigmoid { complement.clone() } else { factor.clone() };
        Some(Expr::sum(sum.terms().iter().map(|term| Expr::product(term.factors().iter().map(factor)))))
    };
    sum.terms().iter().flat_map(Expr::factors).unique().filter_map(replaced).take(4).collect()
}

fn is_logistic(part: &Expr) -> bool {
    matches!(part.node(), Node::Call(Function::Sigmoid | Function::Softplus, _))
}

/// With `1/(1 + exp(-u))` named as a sigmoid, if that is how all its sigmoids are written.
pub fn with_sigmoids(expr: &Expr) -> Result<Option<Expr>> {
    let named = stabilize(expr)?;
    Ok((named != *expr && !postorder([expr]).into_iter().any(is_logistic)).then_some(named))
}

pub fn without_sigmoids(expr: &Expr) -> Result<Expr> {
    rewrite(expr, |part| match part.node() {
        Node::Call(function, args) if is_logistic(&part) => Ok(function.definition(args).unwrap_or(part)),
        _ => Ok(part),
    })
}

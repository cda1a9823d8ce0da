//! The identity `sigmoid(u) + sigmoid(-u) = 1`, which gives cross-entropy its short gradient.

use itertools::Itertools;

use super::map_factors;
use crate::diagnostic::Result;
use crate::eval::in_logistic_form;
use crate::expr::{Expr, Function, by_definitions};

const MOST_COMPLEMENTS: usize = 4;

/// For each sigmoid among the factors of a sum's terms, the sum with it written as 1 less its complement.
pub fn complements(sum: &Expr) -> Vec<Expr> {
    let replaced = |sigmoid: &Expr| {
        let complement = Expr::one() - (-&sigmoid.as_call(Function::Sigmoid)?[0]).apply(Function::Sigmoid);
        Some(map_factors(sum, |factor| if factor == sigmoid { complement.clone() } else { factor.clone() }))
    };
    sum.terms().iter().flat_map(Expr::factors).unique().filter_map(replaced).take(MOST_COMPLEMENTS).collect()
}

fn is_logistic(function: Function) -> bool {
    matches!(function, Function::Sigmoid | Function::Softplus)
}

/// With `1/(1 + exp(-u))` named as a sigmoid, if that is how all its sigmoids are written.
pub fn with_sigmoids(expr: &Expr) -> Result<Option<Expr>> {
    let named = in_logistic_form(expr)?;
    Ok((named != *expr && !expr.has_part(|part| part.called().is_some_and(is_logistic))).then_some(named))
}

pub fn without_sigmoids(expr: &Expr) -> Result<Expr> {
    by_definitions(expr, is_logistic)
}

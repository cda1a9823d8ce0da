//! Matrix notation, as text that reads back, for the terminal, or in LaTeX.

use itertools::Itertools;

use super::term::*;
use crate::diagnostic::Result;
use crate::diagnostic::stack::deeper;
use crate::expr::print::{self, Style};
use crate::expr::{Expr, Node};
use crate::past_limit;
use crate::syntax::print::Layout;

/// The most parts of one printed formula, sizes included.
const MOST_PARTS: u64 = 1_000_000;

pub fn text(expr: &Expr, style: Style) -> Result<String> {
    if expr.tree_size() > MOST_PARTS {
        past_limit!("written out, this result is past the limit of {MOST_PARTS} parts for printing");
    }
    Ok(style.spell(&arranged(expr, style)))
}

fn arranged(expr: &Expr, style: Style) -> Layout {
    let part = |expr: &Expr| deeper(|| arranged(expr, style));
    let size = Size::of(expr);
    match (Op::of(expr), expr.node()) {
        _ if atoms(expr).is_empty() => print::layout(expr, style),
        (Some((Op::Name | Op::Symmetric, [name])), _) => part(name),
        (Some((Op::Identity, _)), _) if style != Style::Plain => Layout::Name("I".into()),
        (Some((op, [])), _) if size.rows.is_one() => Layout::Transpose(Box::new(part(&op.node(size.transposed(), [])))),
        (Some((op, [])), _) => {
            let count = if op == Op::Identity || size.is_vector() { 1 } else { 2 };
            Layout::Call(
                op.name().into(),
                [&size.rows, &size.columns][..count].iter().map(|length| part(length)).collect(),
            )
        }
        (Some((Op::Product, factors)), _) => {
            let is_entrywise = |factor: &Expr| matches!(factor.node(), Node::Mul(_)) || factor.is_divisor();
            Layout::Product(
                factors
                    .iter()
                    .map(|factor| if is_entrywise(factor) { part(factor).bracketed() } else { part(factor) })
                    .collect(),
            )
        }
        (Some((Op::Transpose, [a])), _) => Layout::Transpose(Box::new(part(a))),
        (Some((Op::Inverse, [a])), _) if style != Style::Plain => Layout::Inverse(Box::new(part(a))),
        (Some((op, operands)), _) => Layout::Call(op.name().into(), operands.iter().map(part).collect()),
        (_, Node::Add(terms)) => {
            let mut terms = terms
                .iter()
                .sorted_by_key(|term| (term.is_constant(), Op::Transpose.is(term), is_shift(term)))
                .collect_vec();
            let opening = terms.iter().position(|term| !term.has_minus_sign()).unwrap_or(0);
            terms[..=opening].rotate_right(1);
            Layout::Sum(
                terms
                    .into_iter()
                    .map(
                        |term| {
                            if term.has_minus_sign() { Layout::Negative(Box::new(part(&-term))) } else { part(term) }
                        },
                    )
                    .collect(),
            )
        }
        (_, Node::Call(function, arguments)) => {
            Layout::Call(function.name().into(), arguments.iter().map(part).collect())
        }
        _ if expr.has_minus_sign() => Layout::Negative(Box::new(part(&-expr))),
        (_, Node::Pow(base, exponent)) if !expr.is_divisor() => match size.is_scalar() {
            _ if *exponent == Expr::ratio(1, 2) => Layout::Root(Box::new(part(base))),
            true => Layout::Power(Box::new([part(base), part(exponent)])),
            false => Layout::Chain(vec![part(base), part(exponent)], vec![".^"]),
        },
        _ => quotient(expr, &part),
    }
}

/// Whether it is a lone name or a multiple of the identity, which books put last in a sum.
fn is_shift(term: &Expr) -> bool {
    split(term).1.is_none_or(|matrix| name_of(&matrix).is_some() || Op::Identity.is(&matrix))
}

/// The scalars, then the entrywise product of the others, and all that over the scalar divisors.
fn quotient(expr: &Expr, part: &dyn Fn(&Expr) -> Layout) -> Layout {
    let (coefficient, rest) = expr.split_coefficient();
    let fraction = coefficient.exact().filter(|_| !coefficient.is_decimal());
    let denominator = fraction
        .map_or(Expr::one(), |fraction| Expr::number(dashu_ratio::RBig::from(fraction.denominator().clone()).into()));
    let (below, above): (Vec<Expr>, Vec<Expr>) = rest.factors().iter().cloned().partition(Expr::is_divisor);
    let side = |number: Expr, factors: Vec<Expr>| {
        let is_alone = factors.len() == 1;
        let (scalars, others): (Vec<_>, Vec<_>) = factors.into_iter().partition(|factor| Size::of(factor).is_scalar());
        let scalar =
            |factor: &Expr| if Op::Product.is(factor) && !is_alone { part(factor).bracketed() } else { part(factor) };
        let scalars = (!number.is_one()).then_some(&number).into_iter().chain(&scalars).map(scalar).collect_vec();
        let mut others = others.iter().map(part).collect_vec();
        let links = vec![".*"; others.len().saturating_sub(1)];
        (scalars, if links.is_empty() { others.pop() } else { Some(Layout::Chain(others, links)) })
    };
    let (mut factors, matrix) = side(Expr::number(coefficient.clone()) * &denominator, above);
    let (divisors, matrix_below) =
        side(denominator, below.iter().map(|factor| factor.base().pow(-factor.exponent())).collect());
    let matrix = match matrix_below {
        Some(below) => Some(Layout::Chain(
            vec![matrix.unwrap_or_else(|| Layout::product(std::mem::take(&mut factors))), below],
            vec!["./"],
        )),
        None => matrix,
    };
    factors.extend(matrix);
    match (Layout::product(factors), divisors.is_empty()) {
        (above, true) => above,
        (above, false) => Layout::Quotient(Box::new([above, Layout::product(divisors)])),
    }
}

//! The short form that a book prints: factors that terms share are taken out.

use itertools::Itertools;

use super::print::text;
use super::term::*;
use crate::expr::print::Style;
use crate::expr::{Expr, ExprMap};

/// A longer formula is left as it is.
const MOST_PARTS: u64 = 20_000;

pub fn collected(expr: &Expr) -> Expr {
    if expr.tree_size() > MOST_PARTS { expr.clone() } else { visit(expr, &mut ExprMap::default()) }
}

fn length(expr: &Expr) -> usize {
    text(expr, Style::Plain).map_or(usize::MAX, |text| text.len())
}

fn visit(expr: &Expr, done: &mut ExprMap<Expr>) -> Expr {
    if let Some(known) = done.get(expr) {
        return known.clone();
    }
    let within = map_operands(expr, &mut |operand| visit(operand, done));
    let short = match Op::of(&within) {
        Some((Op::Product, [u, v])) if Size::of(&within).is_scalar() && Op::Ones.is(u) => Op::Sum.apply(v),
        Some((Op::Product, [u, v])) if Size::of(&within).is_scalar() && Op::Ones.is(v) => Op::Sum.apply(u),
        _ => Expr::product(
            within.factors().iter().map(|factor| if factor.is_sum() { sum(factor) } else { factor.clone() }),
        ),
    };
    done.entry(expr.clone()).or_insert(short).clone()
}

/// The scalar factors that all terms have, and what is left.
pub fn content(sum: &Expr) -> (Expr, Expr) {
    let (first, terms) = (&sum.terms()[0], sum.terms());
    let is_shared =
        |factor: &&Expr| Size::of(factor).is_scalar() && terms.iter().all(|term| term.factors().contains(factor));
    let shared =
        first.factors().iter().filter(|factor| factor.as_number().is_none()).filter(is_shared).cloned().collect_vec();
    let size = terms.iter().map(|term| term.coefficient().abs()).all_equal_value().map_or(Expr::one(), Expr::number);
    let number = if terms.iter().all(Expr::has_minus_sign) { -size } else { size };
    let rest =
        |term: &Expr| Expr::product(term.factors().iter().filter(|factor| !shared.contains(factor)).cloned()) / &number;
    (Expr::product(shared.clone()) * &number, Expr::sum(terms.iter().map(rest)))
}

fn sum(expr: &Expr) -> Expr {
    let size = Size::of(expr);
    let terms = expr.terms().iter().map(split).collect_vec();
    let end = |matrix: &Option<Expr>, is_first: bool| {
        matrix.as_ref().map(chain).map(|factors| factors[if is_first { 0 } else { factors.len() - 1 }].clone())
    };
    for is_first in [true, false] {
        let Some(shared) = terms.iter().filter_map(|(_, matrix)| end(matrix, is_first)).duplicates().next() else {
            continue;
        };
        let (with, without): (Vec<_>, Vec<_>) =
            terms.iter().partition(|(_, matrix)| end(matrix, is_first).as_ref() == Some(&shared));
        let own = Size::of(&shared);
        let inner = if is_first { Size::new(own.columns, &size.columns) } else { Size::new(&size.rows, own.rows) };
        let rest = |(scale, matrix): &&(Expr, Option<Expr>)| match matrix.as_ref().map_or(&[][..], chain) {
            [_] => scale * identity(&inner.rows),
            factors => scale * product(if is_first { &factors[1..] } else { &factors[..factors.len() - 1] }),
        };
        let are_alike = with.iter().all(|(_, matrix)| matrix.as_ref() == Some(&shared));
        let grouped = if are_alike {
            Expr::sum(with.iter().map(|(scale, _)| scale.clone())) * &shared
        } else {
            let (scale, rests) = content(&Expr::sum(with.iter().map(rest)));
            let rests = sized(&sum(&rests), &inner);
            scale * product(if is_first { [&shared, &rests] } else { [&rests, &shared] })
        };
        let others = without.iter().map(|(scale, matrix)| scale * matrix.clone().unwrap_or_else(Expr::one));
        let all = Expr::sum(others.chain([grouped]));
        if all.terms().len() < terms.len() && (are_alike || length(&all) <= length(expr)) {
            return sum(&all);
        }
    }
    let (scale, rest) = content(expr);
    std::cmp::min_by_key(expr.clone(), scale * rest, length)
}

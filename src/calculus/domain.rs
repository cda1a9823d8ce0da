//! The conditions under which a formula is defined, and how people write such conditions.

use itertools::Itertools;

use crate::expr::{Expr, Function, Node, cancel, postorder};

/// What must hold for `formula` to be defined. The needs of every branch, and of the terms of sums, are included.
pub fn requirements(formula: &Expr) -> Vec<Expr> {
    let partial = postorder([formula]).into_iter().filter(|part| !part.is_total() && !part.is_constant());
    partial.filter_map(requirement).filter(may_fail).unique().collect()
}

/// The same for a formula without branches or sums, which is undefined wherever one of them fails. Otherwise none.
pub fn strict_requirements(formula: &Expr) -> Vec<Expr> {
    let has_branch = formula.has_fold() || formula.has_part(|part| part.called() == Some(Function::If));
    if has_branch { Vec::new() } else { requirements(formula) }
}

/// What one operation needs of its operands.
fn requirement(operation: &Expr) -> Option<Expr> {
    match operation.node() {
        Node::Call(function, args) => function.domain(args),
        Node::Pow(base, exponent) => {
            let allows_negative = exponent.as_number().is_some_and(|number| number.allows_negative_base());
            match (allows_negative, operation.is_divisor()) {
                (true, false) => None,
                (true, true) => Some(base.with(Function::NotEqual, 0)),
                (false, false) => Some(Expr::zero().with(Function::LessEqual, base)),
                (false, true) => Some(Expr::zero().with(Function::Less, base)),
            }
        }
        _ => None,
    }
}

fn may_fail(requirement: &Expr) -> bool {
    as_comparison(requirement).is_some_and(|(relation, gap)| match relation {
        Function::NotEqual => !gap.sign().is_nonzero(),
        Function::Less => !gap.sign().is_negative(),
        _ => !gap.sign().is_nonpositive(),
    })
}

/// The relation, and its left side less its right.
pub fn as_comparison(condition: &Expr) -> Option<(Function, Expr)> {
    match condition.node() {
        Node::Call(relation, sides) if relation.is_relation() => Some((*relation, &sides[0] - &sides[1])),
        _ => None,
    }
}

pub fn in_words(conditions: &[Expr]) -> String {
    each_in_words(conditions).join(" and ")
}

/// Less each that a strict inequality beside it implies.
pub fn each_in_words(conditions: &[Expr]) -> Vec<String> {
    const STRICTER: [(&str, &str); 4] = [("!=", ">"), ("!=", "<"), (">=", ">"), ("<=", "<")];
    let all = conditions.iter().map(readable).unique().collect_vec();
    let is_implied = |condition: &str| {
        STRICTER.iter().any(|(weak, strict)| condition.contains(weak) && all.contains(&condition.replace(weak, strict)))
    };
    all.iter().filter(|condition| !is_implied(condition)).cloned().collect()
}

/// `x > 1` for `0 < x - 1`.
fn readable(condition: &Expr) -> String {
    let Node::Call(relation, sides) = condition.node() else { return condition.to_string() };
    let gap = sides[1].negated() + &sides[0];
    let gap = cancel(&gap).ok().filter(|simpler| !simpler.is_constant()).unwrap_or(gap);
    let (fixed, moving): (Vec<_>, Vec<_>) = gap.terms().iter().cloned().partition(Expr::is_constant);
    let (scale, moving) = match Expr::sum(moving) {
        sum if sum.is_sum() && sum.terms()[0].has_minus_sign() => (Expr::integer(-1), sum.negated()),
        other => (other.coefficient().into(), other.split_coefficient().1),
    };
    let sign = match relation {
        Function::Less if scale.has_minus_sign() => ">",
        Function::LessEqual if scale.has_minus_sign() => ">=",
        Function::Equal => "=",
        _ => relation.name(),
    };
    format!("{moving} {sign} {}", -Expr::sum(fixed) / scale)
}

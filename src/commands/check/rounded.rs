//! `~`: how far a rounded answer may be from the truth, going by the digits typed.

use crate::diagnostic::Result;
use crate::expr::{Expr, Function, Value};
use crate::syntax::{Ast, Node};
use crate::workspace::Scope;

/// An answer with no rounded number in it, such as `1/3`, must hold to this many digits.
const DEFAULT_DIGITS: i32 = 6;

/// Entry by entry. The rounded side is the right one, unless only the left has digits to go by.
pub fn tolerance(scope: &mut Scope, left: &Ast, right: &Ast) -> Result<Value> {
    let has_digits = |side: &Ast| entries(side).into_iter().any(|entry| !nudged(entry, true).is_empty());
    let rounded = if has_digits(left) && !has_digits(right) { left } else { right };
    let shape = scope.value(rounded)?.shape();
    match &entries(rounded)[..] {
        entries @ [_, _, ..] if entries.len() == shape.count() => Ok(Value::listed(
            shape,
            entries.iter().map(|entry| Ok(spread(scope, entry)?.at(0))).collect::<Result<_>>()?,
        )),
        _ => spread(scope, rounded),
    }
}

fn entries(ast: &Ast) -> Vec<&Ast> {
    ast.as_list().map_or_else(|| vec![ast], |items| items.iter().flat_map(entries).collect())
}

/// How much the value can move when each rounded number moves by half of its last digit.
fn spread(scope: &mut Scope, ast: &Ast) -> Result<Value> {
    let (value, variants) = (scope.value(ast)?, nudged(ast, true));
    if variants.is_empty() {
        return value.map(|entry| {
            Ok(entry.abs().with(Function::Max, Expr::ratio(1, 1000)) / Expr::integer(10).pow(DEFAULT_DIGITS))
        });
    }
    variants.iter().try_fold(Value::from(Expr::zero()), |total, variant| {
        Value::zip(&[&total, &value, &scope.value(variant)?], |entries| {
            Ok(&entries[0] + (&entries[1] - &entries[2]).abs())
        })
    })
}

/// The tree with a 5 after the last digit of a rounded number, once for each. A whole number is rounded only if alone.
fn nudged(ast: &Ast, is_alone: bool) -> Vec<Ast> {
    if let Node::Number(digits) = &ast.node {
        let (mantissa, exponent) = digits.split_at(digits.find(['e', 'E']).unwrap_or(digits.len()));
        let point = if mantissa.contains('.') { "" } else { "." };
        let is_rounded = is_alone || point.is_empty();
        return Vec::from_iter(
            is_rounded.then(|| Ast::new(Node::Number(format!("{mantissa}{point}5{exponent}")), ast.span)),
        );
    }
    let is_alone = is_alone && matches!(ast.node, Node::Negate(_) | Node::List(_) | Node::Tuple(_));
    let with_operand = |k: usize, variant: Ast| {
        let mut whole = ast.clone();
        match &mut whole.node {
            Node::Negate(operand) | Node::Power(operand, _) if k == 0 => **operand = variant,
            Node::Sum(parts) | Node::Product(parts) => parts[k].1 = variant,
            Node::Call { arguments: items, .. } | Node::List(items) | Node::Tuple(items) => items[k] = variant,
            Node::Power(_, exponent) if !matches!(variant.node, Node::Number(_)) => **exponent = variant,
            _ => return None,
        }
        Some(whole)
    };
    let variants = ast
        .children()
        .into_iter()
        .enumerate()
        .flat_map(|(k, child)| nudged(child, is_alone).into_iter().map(move |v| (k, v)));
    variants.filter_map(|(k, variant)| with_operand(k, variant)).collect()
}

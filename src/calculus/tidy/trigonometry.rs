//! The identities that shorten circular and hyperbolic functions of one angle.

use itertools::Itertools;

use crate::diagnostic::Result;
use crate::expr::Function::{self, Cos, Cosh, Cot, Coth, Csc, Csch, Sec, Sech, Sin, Sinh, Tan, Tanh};
use crate::expr::{Expr, Node, postorder, rewrite};

/// Each row `(f, a, b, g)` says that `f² = a + b g²`. No `g` has a smaller domain than its `f`.
const SQUARES: [(Function, i32, i32, Function); 12] = [
    (Sin, 1, -1, Cos),
    (Cos, 1, -1, Sin),
    (Sec, 1, 1, Tan),
    (Tan, -1, 1, Sec),
    (Csc, 1, 1, Cot),
    (Cot, -1, 1, Csc),
    (Cosh, 1, 1, Sinh),
    (Sinh, -1, 1, Cosh),
    (Sech, 1, -1, Tanh),
    (Tanh, 1, -1, Sech),
    (Csch, -1, 1, Coth),
    (Coth, 1, 1, Csch),
];

/// Sine, cosine, tangent, and their reciprocals.
const FAMILIES: [[Function; 6]; 2] = [[Sin, Cos, Tan, Csc, Sec, Cot], [Sinh, Cosh, Tanh, Csch, Sech, Coth]];
/// The powers of the sine and the cosine in each member of a family.
const POWERS: [(i64, i64); 6] = [(1, 0), (0, 1), (1, -1), (-1, 0), (0, -1), (-1, 1)];

/// Many readers do not know these, so they are written only where one of them already is.
const RARE: [Function; 5] = [Cot, Csc, Sech, Csch, Coth];

fn has_rare_factor(sum: &Expr) -> bool {
    sum.terms().iter().flat_map(Expr::factors).filter_map(as_power).any(|found| RARE.contains(&found.0))
}

pub fn has_rare_function(expr: &Expr) -> bool {
    postorder([expr]).into_iter().any(|part| matches!(part.node(), Node::Call(function, _) if RARE.contains(function)))
}

/// A whole power of a function of one argument.
fn as_power(factor: &Expr) -> Option<(Function, &Expr, i64)> {
    let Node::Call(function, args) = factor.base().node() else { return None };
    Some((*function, &args[0], factor.exponent().as_integer().filter(|power| power.abs() < 1 << 20)?))
}

/// For each function whose square is in the terms of a sum, the sum with that square replaced.
pub fn squares_replaced(sum: &Expr) -> Vec<Expr> {
    let replaced = |(function, a, b, other): (Function, i32, i32, Function)| {
        let factor = |factor: &Expr| match as_power(factor) {
            Some((found, angle, power)) if found == function && power >= 2 => {
                (angle.apply(other).pow(2) * b + a).pow(power / 2) * factor.base().pow(power % 2)
            }
            _ => factor.clone(),
        };
        Expr::sum(sum.terms().iter().map(|term| Expr::product(term.factors().iter().map(factor))))
    };
    let factors = sum.terms().iter().flat_map(Expr::factors);
    let squared = factors.filter_map(as_power).filter(|found| found.2 >= 2).map(|found| found.0).collect_vec();
    let is_welcome = |function| !RARE.contains(&function) || has_rare_factor(sum);
    SQUARES.into_iter().filter(|row| squared.contains(&row.0) && is_welcome(row.3)).map(replaced).collect()
}

/// A product with the functions of each angle merged: `sin/cos` is `tan`, and `tan*cos` is `sin`.
pub fn merge_ratios(product: &Expr) -> Expr {
    let mut others = Vec::new();
    let mut merged: Vec<(usize, &Expr, i64, i64)> = Vec::new();
    for factor in product.factors() {
        let member = as_power(factor).and_then(|(function, angle, power)| {
            let place = FAMILIES.as_flattened().iter().position(|&member| member == function)?;
            Some((place / 6, angle, POWERS[place % 6].0 * power, POWERS[place % 6].1 * power))
        });
        match member {
            Some(new) => match merged.iter_mut().find(|old| (old.0, old.1) == (new.0, new.1)) {
                Some(old) => (old.2, old.3) = (old.2 + new.2, old.3 + new.3),
                None => merged.push(new),
            },
            None => others.push(factor.clone()),
        }
    }
    let allows_rare = has_rare_factor(product);
    for (family, angle, sines, cosines) in merged {
        // Below the line a sine stays a sine, and keeps its cosine beside it.
        let may_rename = allows_rare || sines >= 0;
        let is_ratio = may_rename && sines * cosines < 0;
        let tangents = if is_ratio { sines.signum() * sines.abs().min(cosines.abs()) } else { 0 };
        for (member, power) in [sines - tangents, cosines + tangents, tangents].into_iter().enumerate() {
            let (function, reciprocal) = (FAMILIES[family][member], FAMILIES[family][member + 3]);
            let is_renamed = power < 0 && may_rename && (allows_rare || !RARE.contains(&reciprocal));
            let (function, power) = if is_renamed { (reciprocal, -power) } else { (function, power) };
            others.extend((power != 0).then(|| angle.apply(function).pow(power)));
        }
    }
    Expr::product(others)
}

/// With tangents, secants and their kin written as quotients.
pub fn in_sines_and_cosines(expr: &Expr) -> Result<Expr> {
    rewrite(expr, |part| match part.node() {
        Node::Call(function, args) if FAMILIES.iter().any(|family| family[2..].contains(function)) => {
            Ok(function.definition(args).unwrap_or(part))
        }
        _ => Ok(part),
    })
}

//! The stationary points at which the formula of the gradient fails, as that of `x*sqrt(x^2 + y^2)` does at the origin.

use itertools::Itertools;

use super::{Solutions, distinct_in_order, solve};
use crate::calculus::domain::{as_comparison, requirements};
use crate::calculus::limit::derivative_at;
use crate::calculus::precise::{is_undefined, is_zero};
use crate::diagnostic::{Result, interrupt};
use crate::expr::{Expr, Function, Substitution, Symbol, cancel};

/// The points where every derivative of `f` is 0, and whether those are known to be all.
pub fn stationary_points(f: &Expr, gradient: &[Expr], unknowns: &[Symbol]) -> Result<(Solutions, bool)> {
    let mut solutions = solve(gradient, unknowns)?;
    let mut is_complete = true;
    let is_defined = |point: &[Expr]| {
        let at = Substitution::from_iter(unknowns.iter().copied().zip(point.iter().cloned()));
        at.apply(f).is_ok_and(|value| !is_undefined(&value))
    };
    solutions.points.retain(|point| is_defined(point));
    let needed = requirements(f);
    // Where `f` itself needs a part to be nonzero, the gradient loses no point by needing that too.
    let is_excluded = |edge: &Expr| {
        let strict = needed.iter().filter_map(as_comparison).filter(|(relation, _)| *relation != Function::LessEqual);
        strict.into_iter().any(|(_, gap)| gap == *edge || gap == edge.negated())
    };
    let open = gradient.iter().flat_map(requirements).filter_map(|need| as_comparison(&need));
    let edges = open.filter(|(relation, _)| *relation != Function::LessEqual).map(|(_, edge)| edge).unique();
    for edge in edges.filter(|edge| unknowns.iter().any(|&x| edge.depends_on(x)) && !is_excluded(edge)) {
        let found = on_edge(f, gradient, &edge, unknowns, is_defined);
        interrupt::check()?;
        match found {
            Ok(Some(more)) => {
                solutions.exact &= more.exact || more.points.is_empty();
                solutions.points.extend(more.points);
            }
            _ => {
                is_complete = false;
                let edge = if edge.terms()[0].has_minus_sign() { edge.negated() } else { edge };
                solutions
                    .notes
                    .push(format!("There may be others where {edge} = 0: the gradient's formula fails there."));
            }
        }
    }
    solutions.points = distinct_in_order(solutions.points);
    Ok((solutions, is_complete))
}

/// Those where `edge` is 0, if they can be told. A derivative whose numerator is not 0 there is infinite.
fn on_edge(
    f: &Expr,
    gradient: &[Expr],
    edge: &Expr,
    unknowns: &[Symbol],
    is_defined: impl Fn(&[Expr]) -> bool,
) -> Result<Option<Solutions>> {
    let mut equations = vec![edge.clone()];
    for numerator in gradient.iter().map(numerator) {
        let is_closed = |need: &Expr| need.called() == Some(Function::LessEqual);
        equations.extend(requirements(&numerator).iter().all(is_closed).then_some(numerator));
    }
    let mut candidates = solve(&equations, unknowns)?;
    let mut points = Vec::new();
    for point in std::mem::take(&mut candidates.points) {
        if !is_defined(&point) {
            continue;
        } else if !point.iter().all(Expr::is_constant) {
            return Ok(None);
        }
        let at = unknowns.iter().copied().map(Expr::symbol).zip(point.iter().cloned()).collect_vec();
        let is_level = |(x, _): &(Expr, Expr)| {
            derivative_at(f, std::slice::from_ref(x), &at).ok().map(|slope| !slope.kink && is_zero(&slope.value))
        };
        match at.iter().map(is_level).collect_vec() {
            answers if answers.contains(&Some(false)) => {}
            answers if answers.contains(&None) => return Ok(None),
            _ => points.push(point),
        }
    }
    Ok(Some(Solutions { points, ..candidates }))
}

/// The sum over the least common denominator of its terms, less that denominator.
pub fn numerator(sum: &Expr) -> Expr {
    let powers = sum.terms().iter().flat_map(Expr::factors).filter(|factor| factor.is_divisor());
    let size = |factor: &&Expr| factor.exponent().approximation().map_or(0.0, |near| near.value);
    let lowest = powers.sorted_by(|a, b| size(a).total_cmp(&size(b))).unique_by(|factor| factor.base());
    let denominator = Expr::product(lowest.map(|factor| factor.base().pow(-factor.exponent())));
    Expr::sum(sum.terms().iter().map(|term| term * &denominator).map(|term| cancel(&term).unwrap_or(term)))
}

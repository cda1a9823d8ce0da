//! Proof by exact algebra.
//!
//! A formula becomes a rational function of generators (symbols, roots, exponentials, logarithms, tangents of half
//! angles, sums) that are chosen to be as independent as possible, so that an identity comes out as the zero
//! polynomial. Where a step depends on a sign, the proof splits into cases, and each that can occur must hold.
//!
//! Between continuous formulas only the open cases are proved, and the boundaries follow by continuity. That leaves
//! out isolated points of the domain, which the caller checks. With a jump in a formula, zero is a case as well.

mod angles;
mod cases;
mod convert;
mod feasible;
mod linear;
mod powers;
mod signs;
mod sums;
mod tower;

use std::cmp::Ordering;

use itertools::Itertools;

use cases::{Step, Stop};
use tower::Tower;

use crate::calculus::polynomial::{Atoms, Budget};
use crate::expr::{Expr, Function, Node, Symbol, postorder};

/// The steps of exact algebra that one attempt at a proof may take.
pub const MAX_STEPS: usize = 1_500_000;

/// Whether the two are equal wherever both are defined and `given` holds, isolated points aside.
pub fn equal(left: &Expr, right: &Expr, given: &Expr) -> bool {
    let difference = left - right;
    let rationally = || {
        let (mut atoms, budget) = (Atoms::default(), Budget::new(MAX_STEPS / 10));
        atoms.fraction(&difference, &budget).is_ok_and(|difference| difference.is_zero())
    };
    let exhaustive =
        has_jump(&[&difference]) || postorder([given]).iter().any(|e| e.as_call(Function::Equal).is_some());
    left == right
        || rationally()
        || Tower::new(&[left, right, given], &[], exhaustive).in_every_case(given, |tower| {
            let difference = tower.convert(&difference)?;
            tower.vanishes(difference.numerator())
        })
}

/// Whether two conditions hold for the same `unknowns`, wherever both are defined and `given` holds.
/// The other symbols are in general position: nothing made of them alone is zero by accident.
pub fn equivalent(before: &Expr, after: &Expr, unknowns: &[Symbol], given: &Expr) -> bool {
    let tower = || Tower::new(&[before, after, given], unknowns, true);
    tower().in_every_case(given, |tower| tower.same_span(before, after))
        || tower().in_every_case(given, |tower| Ok(tower.holds(before)? == tower.holds(after)?))
}

fn has_jump(roots: &[&Expr]) -> bool {
    let called = |expr: &Expr| if let Node::Call(function, _) = expr.node() { Some(*function) } else { None };
    postorder(roots.iter().copied()).into_iter().filter_map(called).unique().any(|function| {
        let definition = || function.definition(&Function::parameters().map(Expr::symbol));
        function.is_operator()
            || [Function::If, Function::Sign, Function::Floor, Function::Atan2].contains(&function)
            || !function.row().kink.is_empty() && definition().is_some_and(|definition| has_jump(&[&definition]))
    })
}

/// The sign of a product.
fn times(a: Ordering, b: Ordering) -> Ordering {
    (a as i8 * b as i8).cmp(&0)
}

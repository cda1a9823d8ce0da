//! Exact numbers that an enclosure suggests, and exact values at them.

use dashu_int::UBig;
use dashu_ratio::RBig;

use crate::calculus::check;
use crate::expr::{Expr, Number, Substitution, Symbol};
use crate::interval::Interval;

/// A fraction with a larger denominator is in most enclosures by chance.
const LARGEST_DENOMINATOR: u32 = 10_000;

/// The fraction with the least denominator in a range, its ends included.
pub fn simplest(range: Interval) -> Option<RBig> {
    if range.contains(0.0) {
        return Some(RBig::ZERO);
    }
    let Interval { low, high } = range.widened();
    Some(RBig::simplest_in(low.try_into().ok()?, high.try_into().ok()?))
}

/// The simplest fraction in the range, and the simplest multiple of π, if they are simple.
pub fn candidates(range: Interval) -> impl Iterator<Item = Expr> {
    let simple = |range: Interval| {
        let fraction = simplest(range).filter(|q| *q.denominator() <= UBig::from(LARGEST_DENOMINATOR))?;
        Some(Expr::from(Number::from(fraction)))
    };
    let of_pi = move |_| Some(simple(range / Interval::PI).filter(|q| !q.is_zero())? * Expr::pi());
    simple(range).into_iter().chain(std::iter::once(()).filter_map(of_pi))
}

/// The double itself, as a fraction.
pub fn fraction(x: f64) -> Option<Expr> {
    RBig::try_from(x).ok().map(|x| Number::from(x).into())
}

pub fn at(formula: &Expr, variables: &[Symbol], point: &[Expr]) -> Option<Expr> {
    Substitution::from_iter(variables.iter().copied().zip(point.iter().cloned())).apply(formula).ok()
}

/// Whether exact algebra shows that the formula is defined at the point, and 0.
pub fn vanishes(formula: &Expr, variables: &[Symbol], point: &[Expr]) -> bool {
    let may_be_zero = |value: &Expr| Interval::of_constant(value).is_some_and(|range| range.contains(0.0));
    at(formula, variables, point).is_some_and(|value| value.is_zero() || may_be_zero(&value) && check::is_zero(&value))
}

//! Derivatives at the points where their formulas fail: 0/0, 0 times infinity, and kinks.
//!
//! There the derivative is read off the function's series on either side of the point.

mod infinity;
mod kink;

use dashu_ratio::RBig;
use itertools::Itertools;

pub use infinity::{leading_terms, multiplied_out};
pub use kink::is_kink;

use super::derivative::derivative;
use super::polynomial::Budget;
use super::precise::{is_undefined, is_zero, value};
use super::series::{Obstacle, Series, expansion, logarithm, step};
use super::sums::{is_affordable, written_out};
use super::tidy::tidy;
use crate::diagnostic::{Error, Result};
use crate::expr::{Expr, Number, Substitution, Value, postorder};
use crate::{fail, past_limit};

/// The most distinct parts of a formula whose derivative is read off its series.
const MAX_PARTS: usize = 20_000;
/// The work allowed for writing out sums.
const MAX_WORK: usize = 5_000_000;
/// Longer terms of a sum may share much, so they are not looked at one by one.
const LONGEST_TERM: u64 = 100;

/// Each variable with its number.
type Point = [(Expr, Expr)];

/// The value and the derivatives, in rising order, on one side of a point. `None` if one of them is infinite.
type Side = Option<Vec<Expr>>;

pub struct Derivative {
    pub value: Expr,
    /// Whether the two sides disagree, so that the value is a convention.
    pub kink: bool,
}

/// The derivative of `expr` by each of `by` in turn.
pub fn derivative_at(expr: &Expr, by: &[Expr], point: &Point) -> Result<Derivative> {
    let at_point = Substitution::of_coordinates(point)?;
    if let Some((plain, others)) = plain_terms_apart(expr, point) {
        let known = at_point.apply(&differentiate(&plain, by)?)?;
        if !is_undefined(&known) {
            let others = derivative_at(&others, by, point)?;
            return Ok(Derivative { value: others.value + known, ..others });
        }
    }
    derivative_given_value(expr, &at_point.apply(expr)?, by, point)
}

/// As [`derivative_at`], for a function that is `centre` at the point and `expr` around it.
pub fn derivative_given_value(expr: &Expr, centre: &Expr, by: &[Expr], point: &Point) -> Result<Derivative> {
    if postorder([expr]).len() > MAX_PARTS {
        past_limit!(
            "the derivative here must be found as a limit, and this formula is past the limit of {MAX_PARTS} parts for that"
        );
    }
    if is_undefined(centre) {
        return Err(value(centre).err().unwrap_or_else(|| Error::new("the function is not defined at this point")));
    }
    let formula = differentiate(expr, by)?;
    let by_formula = Some(Substitution::of_coordinates(point)?.apply(&formula)?).filter(|value| !is_undefined(value));
    let Some(last) = by.last().filter(|_| by_formula.is_none() || is_kink(expr, point)) else {
        return Ok(Derivative { value: by_formula.unwrap_or_else(|| centre.clone()), kink: false });
    };

    let (along, before): (Vec<_>, Vec<_>) = by.iter().cloned().partition(|variable| variable == last);
    let axis = point.iter().map(|(variable, _)| i64::from(variable == last)).collect_vec();
    let mut sides = both_sides(&differentiate(expr, &before)?, along.len(), point, &axis)?;
    let jumps = before.is_empty() && sides.iter().flatten().any(|side| !are_equal(&side[0], centre));
    if sides.is_empty() {
        // The formula fails all along that axis, so it is approached from a direction with nothing special about it.
        let oblique = (1..).step_by(2).take(point.len()).collect_vec();
        sides = both_sides(&formula, 0, point, &oblique)?;
    }
    let kink = jumps || !sides_agree(&sides);
    let value = match by_formula {
        Some(convention) if kink => convention,
        _ => mean_of_highest(&sides)?,
    };
    Ok(Derivative { value, kink })
}

fn differentiate(expr: &Expr, by: &[Expr]) -> Result<Expr> {
    by.iter().try_fold(expr.clone(), |expr, variable| derivative(&expr, variable))
}

/// A long sum as the terms that need no series, if there are any, and the few that switch or may fail at the point.
fn plain_terms_apart(sum: &Expr, point: &Point) -> Option<(Expr, Expr)> {
    if sum.terms().len() <= Value::SHORT {
        return None;
    }
    let is_plain = |term: &Expr| term.is_total() && term.tree_size() <= LONGEST_TERM && !is_kink(term, point);
    let (plain, others): (Vec<_>, Vec<_>) = sum.terms().iter().cloned().partition(is_plain);
    (!plain.is_empty()).then(|| (Expr::sum(plain), Expr::sum(others)))
}

fn are_equal(a: &Expr, b: &Expr) -> bool {
    is_zero(&tidy(&(a - b)))
}

fn sides_agree(sides: &[Side]) -> bool {
    match sides {
        [Some(_)] => true,
        [Some(right), Some(left)] => right.iter().zip(left).all(|(a, b)| are_equal(a, b)),
        _ => false,
    }
}

fn mean_of_highest(sides: &[Side]) -> Result<Expr> {
    let highest: Option<Vec<Expr>> = sides.iter().map(|side| side.as_ref()?.last().cloned()).collect();
    match highest {
        _ if sides.is_empty() => fail!("this derivative has no value at this point"),
        None => fail!("this derivative is infinite at this point"),
        Some(highest) if highest.iter().all(|side| are_equal(side, &highest[0])) => Ok(tidy(&highest[0])),
        Some(highest) => Ok(tidy(&(Expr::sum(highest) / sides.len()))),
    }
}

/// The sides on which `expr` is defined, with its derivatives up to `order` along a direction.
fn both_sides(expr: &Expr, order: usize, point: &Point, direction: &[i64]) -> Result<Vec<Side>> {
    let unrolled = written_out(expr, &is_affordable, &Budget::new(MAX_WORK))?;
    let mut sides = Vec::new();
    for sign in [1, -1] {
        let moved = |((variable, at), speed): (&(Expr, Expr), &i64)| {
            (variable.clone(), made_exact(at) + Expr::from(step()) * (sign * speed))
        };
        let path = Substitution::of_coordinates(&point.iter().zip(direction).map(moved).collect_vec())?;
        match expansion(&path.apply(&unrolled)?, order) {
            Ok(series) => sides.push(derivatives(&series, order, sign)),
            Err(Obstacle::Failed(error)) => return Err(error),
            Err(_) => {}
        }
    }
    Ok(sides)
}

/// A floating-point number as the decimal that it prints as, so that terms can cancel.
fn made_exact(at: &Expr) -> Expr {
    match at.as_number() {
        Some(&Number::Float(x)) => Number::decimal(x).into(),
        _ => at.clone(),
    }
}

/// Read off a series whose step has this `sign`.
fn derivatives(series: &Series, order: usize, sign: i64) -> Side {
    let is_regular = |(power, coefficient): (&RBig, &Expr)| {
        power.is_int() && *power >= RBig::ZERO && !coefficient.depends_on(logarithm())
    };
    let derivative = |k: usize| series.coefficient(k) * Expr::product((1..=k).map(|n| Expr::from(n) * sign));
    series.terms.range(..=RBig::from(order)).all(is_regular).then(|| (0..=order).map(derivative).collect())
}

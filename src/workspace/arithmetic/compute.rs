//! Constants to numbers: exact where that stays readable, and otherwise floating-point.

use dashu_base::BitTest;

use super::{quoted, scalar};
use crate::diagnostic::stack::deeper;
use crate::diagnostic::{Error, Result};
use crate::eval;
use crate::expr::{self, Domain, Entries, Expr, ExprSet, Function, Node, Shape, Value};
use crate::{calculus, fail, past_limit};

/// Longer vectors of constants are computed in floating point.
const MOST_EXACT_ENTRIES: usize = 256;
/// The most rows of a square matrix of fractions that stays exact, with its determinant and inverse.
pub const MAX_RATIONAL_ORDER: usize = 60;
/// A constant that would be written with more parts is replaced by its number.
const MOST_EXACT_PARTS: u64 = 120;
/// How many parts may be built in writing out sums.
const UNROLLING_BUDGET: u64 = 4000;
/// The same, where there is no other way to a result.
const LAST_RESORT_BUDGET: u64 = 100_000;

pub fn is_constant(value: &Value) -> bool {
    match value.entries() {
        Entries::Listed(entries) => entries.iter().all(Expr::is_constant),
        _ => value.free_symbols().is_empty(),
    }
}

/// Whether each entry is a formula of its own, so that a symbolic index cannot choose among them.
pub fn is_written_out(value: &Value) -> bool {
    matches!(value.entries(), Entries::Listed(_)) && !is_constant(value)
}

pub fn check_entries(shape: Shape) -> Result<()> {
    if shape.count() > Value::MAX_ENTRIES {
        past_limit!("{shape} is past the limit of {} entries", Value::MAX_ENTRIES);
    }
    Ok(())
}

fn require_values(value: &Value) -> Result<()> {
    match value.free_symbols().as_slice() {
        [] => Ok(()),
        [name] => Err(Error::new(format!("`{name}` has no value")).hint(format!("give it one, as in `{name} = 1`"))),
        names => fail!("{} have no values", quoted(names)),
    }
}

pub fn number(expr: &Expr) -> Result<f64> {
    require_values(&expr.clone().into())?;
    calculus::value(expr)
}

pub fn numbers(value: &Value) -> Result<Vec<f64>> {
    require_values(value)?;
    check_entries(value.shape())?;
    match value.entries() {
        Entries::Listed(entries) => entries.iter().map(calculus::value).collect(),
        _ => eval::numbers(value),
    }
}

/// A formula as it is, or a constant as the whole number that it must be.
pub fn whole(expr: &Expr, role: &str) -> Result<Expr> {
    const LARGEST: f64 = 9e15;
    if !expr.is_constant() {
        return Ok(expr.clone());
    }
    match number(expr)? {
        x if x.abs() > LARGEST => past_limit!("{role} is past the limit of {LARGEST:e}"),
        x if x.fract() != 0.0 => fail!("{role} must be a whole number, not {x}"),
        x => Ok(Expr::integer(x as i64)),
    }
}

pub fn count(value: &Value) -> Result<usize> {
    require_values(value)?;
    let count = whole(&scalar(value)?, "a count")?.as_integer().unwrap_or(0);
    usize::try_from(count).map_err(|_| Error::new(format!("a count cannot be negative, and this is {count}")))
}

/// The value with its constant sums worked out. It is an error if it lies outside a domain.
pub fn computed(value: &Value) -> Result<Value> {
    let is_short = value.count() <= MOST_EXACT_ENTRIES;
    match value.entries() {
        Entries::Array(_) => Ok(value.clone()),
        Entries::Listed(entries) => Ok(Value::listed(value.shape(), entries.iter().map(entry).collect::<Result<_>>()?)),
        Entries::Formula { body, .. } if !is_constant(value) => check_defined(body).map(|()| value.clone()),
        Entries::Formula { body, .. } if is_short && body.is_exact() && !body.has_fold() => {
            computed(&Value::listed(value.shape(), value.list()?))
        }
        Entries::Formula { .. } => {
            fractions(value).map_or_else(|| Ok(Value::floats(value.shape(), numbers(value)?)), Ok)
        }
    }
}

/// The entries of a square matrix, if they are all fractions and it is small enough to be inverted exactly.
fn fractions(value: &Value) -> Option<Value> {
    let is_small =
        matches!(value.shape(), Shape::Matrix(rows, columns) if rows == columns && rows <= MAX_RATIONAL_ORDER);
    if !is_small || value.formulas().iter().any(|body| !body.is_exact() || body.has_fold()) {
        return None;
    }
    let entries = (0..value.count()).map(|k| Some(value.at(k)).filter(|entry| entry.as_number().is_some()));
    Some(Value::listed(value.shape(), entries.collect::<Option<_>>()?))
}

fn entry(expr: &Expr) -> Result<Expr> {
    if !expr.is_constant() {
        return check_defined(expr).map(|()| expr.clone());
    }
    if expr.as_number().is_some_and(|number| number.exact().is_some()) {
        return Ok(expr.clone());
    }
    let written = unrolled(expr, true)?;
    let is_readable = || {
        let mut numbers = expr::postorder([&written]).into_iter().filter_map(|part| part.as_number()?.exact());
        written.tree_size() <= MOST_EXACT_PARTS / 10 && numbers.all(|number| number.denominator().bit_len() <= 64)
    };
    let is_short = if expr.has_fold() { is_readable() } else { written.tree_size() <= MOST_EXACT_PARTS };
    if written.is_exact() && !written.has_fold() && is_short {
        return number(&written).map(|_| written);
    }
    number(expr).map(Expr::float)
}

/// Fails if a constant part that is always evaluated has no value, as in `x + ln(0)`.
pub fn check_defined(expr: &Expr) -> Result<()> {
    let (mut pending, mut seen) = (vec![expr], ExprSet::default());
    while let Some(part) = pending.pop() {
        match part.node() {
            _ if part.is_total() || !seen.insert(part.clone()) => {}
            _ if part.is_constant() => drop(number(part)?),
            Node::Call(Function::If | Function::And | Function::Or, arguments) => pending.push(&arguments[0]),
            Node::Fold(fold) if fold.domain.count().is_none() => {}
            _ => pending.extend(part.children()),
        }
    }
    Ok(())
}

/// The formula with its short sums written out term by term, those over data too if `rows`.
pub fn unrolled(expr: &Expr, rows: bool) -> Result<Expr> {
    unroll(expr, rows, &mut { UNROLLING_BUDGET })
}

/// The formula with even its long sums written out, unless they are too long for that.
pub fn fully_unrolled(expr: &Expr) -> Result<Option<Expr>> {
    Ok(Some(unroll(expr, true, &mut { LAST_RESORT_BUDGET })?).filter(|written| !written.has_fold()))
}

fn unroll(expr: &Expr, rows: bool, budget: &mut u64) -> Result<Expr> {
    if !expr.has_fold() {
        return Ok(expr.clone());
    }
    expr::rewrite(expr, |part| {
        let Node::Fold(fold) = part.node() else { return Ok(part) };
        let is_wanted = rows || matches!(fold.domain, Domain::Range(..));
        let cost =
            fold.domain.count().map_or(u64::MAX, |count| (count as u64).saturating_mul(fold.body.tree_size() + 8));
        if !is_wanted || cost > *budget {
            return Ok(part);
        }
        *budget -= cost;
        fold.unrolled(usize::MAX).map_or(Ok(part.clone()), |terms| deeper(|| unroll(&terms, rows, budget)))
    })
}

//! The value of a constant, or else an error that names the operation that makes it undefined.

use itertools::Itertools;

use super::formulas::unchecked_numbers;
use crate::diagnostic::digits::{self, rounded};
use crate::diagnostic::stack::deeper;
use crate::diagnostic::{Error, Result};
use crate::expr::{Array, Domain, Expr, Fold, Function, Node, Shape, Value};
use crate::fail;

/// The value of a constant. The error names the free symbol, or the operation and the argument outside its domain.
pub fn number(expr: &Expr) -> Result<f64> {
    Ok(numbers(&expr.clone().into())?[0])
}

/// The entries of a constant, a matrix by rows.
pub fn numbers(value: &Value) -> Result<Vec<f64>> {
    if let Some(floats) = value.as_floats() {
        return Ok(floats.to_vec());
    }
    let numbers = unchecked_numbers(value)?;
    // Floating point forgives some faults, such as the division in exp(-1/0).
    let forgiven = |entry: &Expr| !entry.is_total() && entry.approximation().is_some_and(|a| a.value.is_nan());
    if let Some(fault) = value.formulas().iter().filter(|entry| forgiven(entry)).find_map(outside_domain) {
        return Err(Error::new(fault));
    }
    match numbers.iter().position(|number| !number.is_finite()) {
        Some(position) => fail!("{}", fault(&value.at(position)).unwrap_or_else(|| "this has no finite value".into())),
        None => Ok(numbers),
    }
}

/// Why a constant has no finite value: the operation and its argument.
pub fn fault(expr: &Expr) -> Option<String> {
    find(expr).map(|fault| fault.message)
}

/// The fault, if it is more than an overflow.
fn outside_domain(expr: &Expr) -> Option<String> {
    find(expr).filter(|fault| !fault.overflow).map(|fault| fault.message)
}

struct Fault {
    message: String,
    overflow: bool,
}

fn value_of(expr: &Expr) -> f64 {
    let compiled = || unchecked_numbers(&expr.clone().into()).map_or(f64::NAN, |numbers| numbers[0]);
    expr.approximation().map_or_else(compiled, |near| near.value)
}

fn find(expr: &Expr) -> Option<Fault> {
    if value_of(expr).is_finite() {
        return None;
    }
    deeper(|| match expr.node() {
        Node::Fold(fold) => in_fold(fold),
        Node::Call(Function::If, args) => {
            find(&args[0]).or_else(|| find(&args[if value_of(&args[0]) == 0.0 { 2 } else { 1 }]))
        }
        _ => {
            let operands: Vec<f64> = expr.children().map(value_of).collect();
            let spoilt =
                operands.iter().position(|x| x.is_nan()).or_else(|| operands.iter().position(|x| x.is_infinite()));
            spoilt.map_or_else(|| Some(describe(expr, &operands)), |k| find(expr.children().nth(k)?))
        }
    })
}

fn in_fold(fold: &Fold) -> Option<Fault> {
    let first = fold.domain.ends().0;
    let index = Expr::symbol(fold.index) + &first - 1;
    let terms = Value::formula(Shape::Vector(fold.domain.count()?), vec![fold.index], fold.term(&index));
    let Some(position) = unchecked_numbers(&terms).ok()?.iter().position(|term| !term.is_finite()) else {
        return Some(Fault { message: "the total overflows floating point".into(), overflow: true });
    };
    let fault = find(&terms.at(position))?;
    let place = match &fold.domain {
        Domain::Rows(rows) => format!("in row {} of the rows used from `{}`", position + 1, rows.name),
        Domain::Range(..) => format!("at {} = {}", fold.index, digits::number(value_of(&first) + position as f64)),
    };
    Some(Fault { message: format!("{}, {place}", fault.message), ..fault })
}

fn describe(expr: &Expr, operands: &[f64]) -> Fault {
    let listed = operands.iter().map(|&operand| argument(operand)).join(", ");
    let undefined = |message: String| Fault { message, overflow: false };
    let overflows = |what: String| Fault { message: format!("{what} is too large for floating point"), overflow: true };
    match (expr.node(), operands) {
        (Node::Pow(..), &[0.0, _]) => undefined("division by zero".into()),
        (Node::Pow(..), &[base, exponent]) if value_of(expr).is_nan() => {
            let base = digits::number(base);
            undefined(match exponent.abs() {
                0.5 => format!("sqrt({base}) is undefined: `sqrt` needs an argument of 0 or more"),
                _ => format!(
                    "({base})^{} is undefined: this power of a negative number is not real",
                    digits::number(exponent)
                ),
            })
        }
        (Node::Pow(..), &[base, exponent]) => {
            overflows(format!("{}^{}", digits::number(base), digits::number(exponent)))
        }
        (Node::Call(function, _), _) if value_of(expr).is_nan() => {
            let name = if *function == Function::Ln { "the logarithm ln" } else { function.name() };
            let arguments = Function::parameters().iter().take(operands.len()).join(", ");
            undefined(format!(
                "{name}({listed}) is undefined: `{}({arguments})` needs {}",
                function.name(),
                function.row().domain
            ))
        }
        (Node::Call(function, _), _) => overflows(format!("{}({listed})", function.name())),
        (Node::Element { array, .. }, _) => {
            let name =
                if array.name().name() == Array::ANONYMOUS { "it".into() } else { format!("`{}`", array.name()) };
            let ranges = array.dimensions().iter().map(|length| format!("1..{length}")).join(", ");
            undefined(format!("index {listed} is out of range: {name} has indexes {ranges}"))
        }
        _ => overflows("the value".into()),
    }
}

/// All the digits of a number that would be rounded to 1, since `asin(1)` is defined and `asin(1.0000001)` is not.
fn argument(x: f64) -> String {
    if digits::number(x.abs()) == "1" { rounded(x, 17) } else { digits::number(x) }
}

//! The result of an expression: its exact form and, if it has one, its number.

use super::{Json, Math, Output, Text};
use crate::diagnostic::Result;
use crate::diagnostic::digits::{DIGITS, rounded};
use crate::expr::print::{self, Style};
use crate::expr::{Entries, Expr, Shape, Value};
use crate::{calculus, eval};

/// The digits that people see of a lone number.
const SCALAR_DIGITS: usize = 12;
/// An exact number of more characters than this says less than its digits do.
const LONGEST_EXACT: usize = 80;
/// Numbers of more entries are computed, and printed, in floating point only.
const MOST_EXACT_ENTRIES: usize = 10_000;

impl Output {
    /// A value with a label before it, such as `grad f = `.
    pub fn value_after(label: Text, value: &Value) -> Result<Self> {
        let owned = value.clone();
        let text = Json::later(move || Ok(print::json(&owned)?.into()));
        if !is_numeric(value) {
            return Ok(Self::new("value").field("text", text).line(label.math(value)));
        }
        let numbers = numbers(value)?;
        let has_text = value.count() <= if value.as_floats().is_some() { Value::SHORT } else { MOST_EXACT_ENTRIES };
        let output = if has_text { Self::new("value").field("text", text) } else { Self::new("value") };
        let line = label.append(beside_digits(value, &numbers));
        let numbers = match value.shape() {
            Shape::Scalar => numbers[0].into(),
            Shape::Matrix(_, columns) => Json::list(numbers.chunks(columns.max(1))),
            Shape::Vector(_) | Shape::Row(_) => Json::from(numbers),
        };
        Ok(output.line(line).field("value", numbers))
    }
}

impl Text {
    /// A value, beside its digits where those say more.
    pub fn of_value(value: &Value) -> Result<Self> {
        Ok(if is_numeric(value) { beside_digits(value, &numbers(value)?) } else { Self::new().math(value) })
    }
}

pub fn is_numeric(value: &Value) -> bool {
    value.free_symbols().is_empty()
}

/// The entries of a value without free symbols, correct to the last digits where it is exact.
pub fn numbers(value: &Value) -> Result<Vec<f64>> {
    match value.entries() {
        Entries::Listed(entries) if entries.len() <= MOST_EXACT_ENTRIES => {
            entries.iter().map(calculus::value).collect()
        }
        _ => eval::numbers(value),
    }
}

impl Math {
    /// A formula in matrix notation.
    pub fn in_matrices(formula: &Expr) -> Self {
        let in_style = |style| {
            let formula = formula.clone();
            move || calculus::matrix::text(&formula, style)
        };
        Self::later(in_style(Style::Terminal), in_style(Style::Latex))
    }

    /// Numbers in the shape of a value.
    pub fn shaped(shape: Shape, numbers: &[f64]) -> Self {
        match shape {
            Shape::Scalar => Self::rounded(numbers[0], SCALAR_DIGITS),
            Shape::Matrix(rows, columns) => Self::matrix(rows, columns, |i, j| numbers[i * columns + j]),
            Shape::Vector(_) | Shape::Row(_) => Self::vector(numbers),
        }
    }
}

/// `1/3 ≈ 0.333333333333`, or only the side that says it all.
fn beside_digits(value: &Value, numbers: &[f64]) -> Text {
    let digits = Text::from(Math::shaped(value.shape(), numbers));
    let Entries::Listed(entries) = value.entries() else { return digits };
    if entries.len() > Value::SHORT || entries.iter().any(|e| !e.is_exact() || e.tree_size() > LONGEST_EXACT as u64) {
        return digits;
    }
    let shown = if value.shape() == Shape::Scalar { SCALAR_DIGITS } else { DIGITS };
    let texts: Vec<String> = entries.iter().map(Expr::to_string).collect();
    let is_plain = |text: &String| text.parse::<f64>().is_ok() && text.len() <= shown + 3;
    let is_out_of_range = |(entry, x): (&Expr, &f64)| !x.is_normal() && entry.as_number().is_some_and(|n| !n.is_zero());
    let has_no_digits = numbers.iter().any(|x| x.is_infinite()) || entries.iter().zip(numbers).any(is_out_of_range);
    if has_no_digits || texts.iter().all(is_plain) {
        return Text::new().math(value);
    }
    if texts.iter().any(|text| text.len() > LONGEST_EXACT) {
        return digits;
    }
    let is_rounded = |(entry, &x): (&Expr, &f64)| entry.as_number().is_none() || rounded(x, shown).parse() != Ok(x);
    let sign = if entries.iter().zip(numbers).any(is_rounded) { " ≈ " } else { " = " };
    Text::new().math(value).plain(sign).append(digits)
}

impl From<&Value> for Math {
    fn from(value: &Value) -> Self {
        let in_style = |style| {
            let value = value.clone();
            move || print::value(&value, style)
        };
        Self::later(in_style(Style::Terminal), in_style(Style::Latex))
    }
}

impl From<&Expr> for Math {
    fn from(expr: &Expr) -> Self {
        Self::from(&Value::from(expr.clone()))
    }
}

//! Formulas as text. [`arrange`] decides signs, fractions and order, and a notation of `syntax::print` spells that.

mod arrange;
pub mod code;
mod number;
mod rows;
mod shared;
#[cfg(test)]
mod tests;
mod value;

use std::fmt;

pub use value::{bracketed, json, value};

use super::{Expr, Symbol, Value};
use crate::diagnostic::Result;
use crate::syntax::latex_name;
use crate::syntax::print::{Latex, Layout, Notation, PLAIN, TERMINAL};
use arrange::Arranger;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Style {
    /// ASCII that reads back, never abbreviated.
    Plain,
    /// As in a textbook. Once it is long, its shared parts are named on further lines.
    Terminal,
    Latex,
}

impl Style {
    pub fn spell(self, layout: &Layout) -> String {
        match self {
            Style::Plain => PLAIN.spell(layout),
            Style::Terminal => TERMINAL.spell(layout),
            Style::Latex => Latex.spell(layout),
        }
    }
}

pub fn formula(expr: &Expr, style: Style) -> Result<String> {
    value(&expr.clone().into(), style)
}

/// For a notation that has formulas as its parts.
pub fn layout(expr: &Expr, style: Style) -> Layout {
    Arranger::new(std::slice::from_ref(expr), style, arrange::MAX_PARTS).part(expr)
}

/// A name as it looks in a formula: `theta` is `θ` in the terminal.
pub fn name(name: &str, style: Style) -> String {
    match style {
        Style::Plain => PLAIN.name(name),
        Style::Terminal => TERMINAL.name(name),
        Style::Latex => latex_name(name),
    }
}

/// The unknown function that stands for a derivative not yet taken.
const PENDING: &str = "diff";

/// A stand-in that prints as the derivative of `expr` by `variable`, for showing work.
pub fn pending_derivative(expr: &Expr, variable: &Expr) -> Expr {
    Expr::unknown(Symbol::new(PENDING), vec![0, 0], vec![expr.clone(), variable.clone()])
}

/// Plain text for messages, cut short with `...` where it is very long.
impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const PARTS_IN_A_MESSAGE: usize = 1000;
        let layout = Arranger::new(self.formulas(), Style::Plain, PARTS_IN_A_MESSAGE).value(self);
        f.write_str(&Style::Plain.spell(&layout))
    }
}

impl fmt::Display for Expr {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        Value::from(self.clone()).fmt(f)
    }
}

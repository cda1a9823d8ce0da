//! The statements that begin with no command word, definitions and expressions, and declarations.

mod declare;
mod definition;
mod expression;
mod function;
pub(super) mod given;

pub use definition::describe;

use itertools::Itertools;

use super::{Command, Context};
use crate::diagnostic::Result;
use crate::expr::Symbol;
use crate::output::{Math, Output, Text, ends};
use crate::syntax::{Arguments, Ast, latex_text};

pub const COMMANDS: &[Command] = &[function::COMMAND, declare::MATRIX, declare::SYMMETRIC, declare::VECTOR];

/// An echo of more characters shows only its ends.
const LONGEST_ECHO: usize = 2000;

pub fn run(context: &mut Context, arguments: &mut Arguments) -> Result<()> {
    if arguments.is_definition() { definition::run(context, arguments) } else { expression::run(context, arguments) }
}

/// An expression as it was understood.
fn echo(ast: &Ast) -> Math {
    let text = ast.to_string();
    if text.len() <= LONGEST_ECHO {
        return Math::new(text, ast.latex());
    }
    let letters = text.chars().collect_vec();
    let short: String = ends(letters.len(), LONGEST_ECHO / 8).map(|i| i.map_or('…', |i| letters[i])).collect();
    Math::new(short.clone(), latex_text(&short))
}

fn with_free_symbols(output: Output, free: &[Symbol]) -> Output {
    let names = ends(free.len(), 12).map(|i| i.map_or("…", |i| free[i].name())).join(", ");
    match free.len() {
        0 => output,
        1 => output.line(Text::new().faint(format!("free symbol: {names}"))),
        _ => output.line(Text::new().faint(format!("free symbols: {names}"))),
    }
}

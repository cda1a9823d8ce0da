//! `latex`

use crate::calculus::matrix;
use crate::commands::{Command, Context};
use crate::diagnostic::{Locate, Result};
use crate::expr::print::{self, Style};
use crate::output::Output;
use crate::syntax::Arguments;

pub const COMMAND: Command = Command {
    name: "latex",
    usage: &["latex EXPR"],
    summary: "print the LaTeX source of a value",
    help: "The source is for math mode. Vectors, matrices and cases need the `amsmath` package.",
    examples: &["latex diff(sin(x)/x, x)", "f(x, y) = x^2 y + exp(y)\nlatex hess f"],
    words: &[],
    run,
};

fn run(context: &mut Context, arguments: &mut Arguments) -> Result<()> {
    let ast = arguments.expression(&context.workspace)?;
    arguments.finish()?;
    let source = match context.workspace.computed(&ast) {
        Ok(value) => print::value(&value, Style::Latex),
        Err(error) => matrix::text(&context.workspace.in_matrices(error, |algebra| algebra.value(&ast))?, Style::Latex),
    };
    let source = source.at(ast.span)?;
    context.emit(Output::new("text").field("text", source.as_str()).code(source));
    Ok(())
}

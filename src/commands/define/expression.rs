//! An expression on its own, which is shown with its value.

use super::{describe, echo, with_free_symbols};
use crate::calculus::matrix;
use crate::commands::Context;
use crate::commands::solve::roots::{self, Solved};
use crate::diagnostic::{Error, Result};
use crate::expr::print::Style;
use crate::expr::{Expr, Symbol, Value};
use crate::output::{Json, Math, Output, Text, numbers};
use crate::syntax::{Arguments, Ast, Meaning, Names, Node, greek_letter};
use crate::workspace::{Definition, Workspace, builtins, computed};

/// A longer expression is not repeated before its value.
const LONGEST_LABEL: usize = 40;

const ERROR_DIGITS: usize = 3;

pub fn run(context: &mut Context, arguments: &mut Arguments) -> Result<()> {
    let workspace = &context.workspace;
    let asks_equality = arguments.tokens().iter().any(|token| token.is("=="));
    let ast = arguments.expression(workspace)?;
    if arguments.sees("given") {
        return super::given::run(context, ast, arguments);
    }
    let solved = match ast.as_call().filter(|_| workspace.get("solve").is_none()) {
        Some(("solve", parts)) => match roots::solve(workspace, &ast, parts, arguments) {
            Ok(Solved::Exactly(value, unknowns)) => Some((value, unknowns)),
            Ok(Solved::Otherwise(output)) => {
                context.emit(output);
                return Ok(());
            }
            Err(error) => {
                context.emit(in_matrices(workspace, &ast, error)?);
                return arguments.finish_formula();
            }
        },
        _ => None,
    };
    arguments.finish_formula()?;
    if let Some(name) = ast.as_name()
        && let Some(data @ Definition::Data(_)) = workspace.get(name)
    {
        context.emit(Output::text(describe(name, data)));
        return Ok(());
    }
    refuse_slip(workspace, &ast, asks_equality)?;

    let value = match solved.as_ref().map_or_else(|| workspace.computed(&ast), |(value, _)| computed(value)) {
        Ok(value) => value,
        Err(error) => return in_matrices(workspace, &ast, error).map(|output| context.emit(output)),
    };
    let mut output = Output::value_after(label(&ast, &value), &value)?;
    if let Some(truth) = value.as_scalar().filter(|truth| ast.is_condition() && truth.is_constant()) {
        output.blocks = Output::text(if truth.is_zero() { "false" } else { "true" }).blocks;
    }
    if let Some((_, unknowns)) = &solved {
        output = output.field("complete", true);
        if value.count() > 0 {
            output.blocks = roots::lines(unknowns, &value)?.blocks;
        }
    }
    if let Some(error) = propagated_error(workspace, &ast)? {
        let estimate = Math::number(numbers(&value)?[0]).related("±", "\\pm", Math::rounded(error, ERROR_DIGITS));
        output.blocks = Output::text(label(&ast, &value).math(estimate)).blocks;
        output = output.field("stderr", error);
    }
    // A word with no value is more likely a slip than a letter is.
    let is_word = |symbol: &Symbol| {
        let stem = symbol.name().split(|c: char| !c.is_alphabetic()).next().unwrap_or_default();
        stem.len() > 1 && greek_letter(stem).is_none() && ast.names().any(|name| name == symbol.name())
    };
    let words: Vec<Symbol> = value.free_symbols().into_iter().filter(is_word).collect();
    context.emit(with_free_symbols(output, &words));
    Ok(())
}

fn in_matrices(workspace: &Workspace, ast: &Ast, error: Error) -> Result<Output> {
    let text = |formula: &Expr| matrix::text(formula, Style::Plain);
    let Some(("solve", arguments)) = ast.as_call() else {
        let formula = workspace.in_matrices(error, |algebra| algebra.value(ast))?;
        let is_labelled = ast.to_string().len() <= LONGEST_LABEL && text(&formula)? != ast.to_string();
        let label = if is_labelled { Text::new().math(echo(ast)).plain(" = ") } else { Text::new() };
        return Ok(Output::new("value").field("text", text(&formula)?).line(label.math(Math::in_matrices(&formula))));
    };
    let (unknown, solutions) = workspace.in_matrices(error, |algebra| algebra.solutions(arguments))?;
    let line = |value| Text::new().math(Math::in_matrices(&unknown)).plain(" = ").math(Math::in_matrices(value));
    let output =
        Output::new("value").field("text", Json::list(solutions.iter().map(text).collect::<Result<Vec<_>>>()?));
    Ok(if solutions.is_empty() {
        output.line("no solution")
    } else {
        solutions.iter().map(line).fold(output, Output::line)
    })
}

/// The standard error of a number that is made from fitted parameters, also by way of a function.
fn propagated_error(workspace: &Workspace, ast: &Ast) -> Result<Option<f64>> {
    let uses_fit = |part: &Ast| match &part.node {
        Node::Field(name, _) | Node::Name(name) | Node::Call { name, .. } => {
            name == "fit" || matches!(workspace.get(name), Some(Definition::Function(_)))
        }
        _ => false,
    };
    let Some(fitted) = workspace.fitted.as_ref().filter(|_| ast.walk().any(uses_fit) && !ast.is_condition()) else {
        return Ok(None);
    };
    let mut scope = workspace.scope();
    scope.fitted = Some(fitted.symbolic().into());
    // What needs the parameters as numbers, such as a root of a quintic, has a value but no formula for its error.
    Ok(scope.scalar(ast).and_then(|formula| fitted.error_of(&formula)).ok().flatten())
}

fn refuse_slip(workspace: &Workspace, ast: &Ast, asks_equality: bool) -> Result<()> {
    if let Some((left, _)) = ast.as_equation().filter(|_| !asks_equality) {
        let hint = match left.node {
            Node::Index(..) => "a vector is defined whole, as in `v = [1, 2]` or `v = [i^2 for i = 1..n]`",
            _ => {
                "only a name, or a function of names, can be defined; an equation goes in `solve(...)` or after `check`"
            }
        };
        return Err(Error::new(format!("`{left}` cannot be given a value")).hint(hint).at(left.span));
    }
    let builtin = ast.as_name().filter(|name| workspace.meaning(name) == Meaning::Builtin);
    match builtin.and_then(|name| builtins().into_iter().find(|entry| entry.name == name)) {
        Some(entry) => {
            Err(Error::new(format!("`{}` needs an argument", entry.name)).hint(format!("write `{}`", entry.usage)))
        }
        None => Ok(()),
    }
}

/// The expression as it was understood, where that says something that its value does not.
fn label(ast: &Ast, value: &Value) -> Text {
    let text = ast.to_string();
    let is_own_value = || value.count() <= Value::SHORT && value.to_string() == text;
    match ast.node {
        _ if ast.is_condition() || text.len() > LONGEST_LABEL || is_own_value() => Text::new(),
        Node::Number(_) | Node::List(_) | Node::Tuple(_) => Text::new(),
        Node::AtNames(..) => Text::new().math(echo(ast)).plain(": "),
        _ => Text::new().math(echo(ast)).plain(" = "),
    }
}

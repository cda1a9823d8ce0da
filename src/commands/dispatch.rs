//! Which command a statement is, or was meant to be.

use itertools::Itertools;

use super::solve::iterate;
use super::{Command, Context, define};
use crate::diagnostic::{Error, ErrorKind, Result, closest};
use crate::syntax::{Arguments, Meaning, Names, Token, TokenKind, foreign_function, greek_letter};
use crate::workspace::Workspace;

/// What other programs call our statements.
const SYNONYMS: &[(&[&str], &str)] = &[
    (&["undo", "previous"], "back"),
    (&["next", "iterate"], "step"),
    (&["continue", "resume"], "run"),
    (&["clear", "restart"], "reset"),
    (&["ls", "who", "whos", "vars", "show"], "list"),
    (&["derivative", "differentiate", "derive"], "diff(f, x)"),
    (&["gradient"], "grad f"),
    (&["hessian"], "hess f"),
    (&["optimize", "optimise", "argmin"], "minimize"),
    (&["draw", "graph", "contour"], "plot"),
    (&["read", "open"], "data d = \"file.csv\""),
    (&["analyse", "linearize"], "analyze"),
    (&["history"], "table"),
    (&["man", "doc"], "help"),
];

pub fn dispatch(context: &mut Context, mut arguments: Arguments) -> Result<()> {
    let is_value = iterate::is_formula(arguments) || uses_word_as_value(&context.workspace, arguments);
    if !arguments.is_definition() && !is_value {
        if let Some((command, mut rest)) = super::find(arguments) {
            let depth = context.sources.len();
            let result = (command.run)(context, &mut rest).and_then(|()| rest.finish());
            // An error in a script that the command ran is not about the command.
            let is_own = |error: &Error| {
                context.sources.len() == depth && error.span.is_some_and(|span| span.start <= rest.span().end)
            };
            return result.map_err(|error| if is_own(&error) { with_usage(error, command) } else { error });
        }
        arguments.refuse_foreign()?;
        refuse_near_command(&context.workspace, arguments)?;
    }
    define::run(context, &mut arguments)
}

/// `run.t`, `time/2`, or `data(3)` once the user has defined `data(x)`.
fn uses_word_as_value(workspace: &Workspace, arguments: Arguments) -> bool {
    let [word, next, ..] = arguments.tokens() else { return false };
    let touches = |symbols| next.is_any(symbols) && !next.spaced;
    next.is_any(&["*", "·", "/", "^", ".*", "./", ".^"])
        || next.kind == TokenKind::Raised
        || touches(&[".", "'"])
        || match workspace.meaning(&word.text) {
            Meaning::Function => touches(&["("]),
            Meaning::Constant => next.is_any(&["+", "-", "<", ">"]) || touches(&["["]),
            _ => false,
        }
}

/// A misspelt command would otherwise read as a product of free symbols.
fn refuse_near_command(workspace: &Workspace, arguments: Arguments) -> Result<()> {
    let [word, rest @ ..] = arguments.tokens() else { return Ok(()) };
    let name = word.text.as_str();
    let is_formula = rest.first().is_some_and(|next| matches!(next.kind, TokenKind::Symbol | TokenKind::Raised))
        && !is_followed_by_operand(workspace, name, rest);
    let is_variable = || word.kind != TokenKind::Name || name.trim_end_matches(|c: char| c.is_ascii_digit()).len() == 1;
    if is_formula || is_variable() || workspace.meaning(name) != Meaning::Unknown {
        return Ok(());
    }
    let synonym = SYNONYMS.iter().find(|(words, _)| words.contains(&name)).map(|&(_, ours)| ours);
    let near = || {
        closest(name, super::all().map(Command::first_word)).filter(|near| {
            name.len() > 3 && !name.ends_with(|c: char| c.is_ascii_digit()) || near.eq_ignore_ascii_case(name)
        })
    };
    let hint = match synonym.or_else(near) {
        Some(meant) => format!("did you mean `{meant}`?"),
        None if rest.iter().any(|token| token.is_any(&["from", "on"])) && workspace.optimizer(name).is_ok() => {
            format!("write `use {name}`, then `start f at POINT` and `run`")
        }
        None if is_followed_by_operand(workspace, name, rest) => foreign_function(name)
            .unwrap_or_else(|| format!("`help` lists the commands; for a product, write `{name}*...`")),
        None => return Ok(()),
    };
    Err(Error::new(format!("`{name}` is not a command")).hint(hint).at(word.span))
}

/// Whether a word stands as a command would, as in `tangent f` or `integrate -x^2`. A symbol such as `beta`, `k_B` or
/// `xy` is a factor there.
fn is_followed_by_operand(workspace: &Workspace, name: &str, rest: &[Token]) -> bool {
    let Some(next) = rest.first().filter(|next| next.spaced) else { return false };
    let stem = name.split(|c: char| !c.is_alphabetic()).next().unwrap_or_default();
    let is_word = match stem.chars().count() {
        _ if greek_letter(stem).is_some() || ["not", "log", "sum", "prod", "xyz"].contains(&stem) => false,
        2 => workspace.meaning(&next.text) == Meaning::Function && rest.get(1).is_none_or(|after| after.spaced),
        letters => letters > 2,
    };
    let is_operand = match next.kind {
        TokenKind::Name => next.is_name() && !next.is_any(&["and", "or", "in"]),
        TokenKind::Symbol if next.is("-") => rest.get(1).is_some_and(|after| !after.spaced),
        TokenKind::Symbol => next.is_any(&["[", "{", "|", "‖", "\\frac"]),
        _ => true,
    };
    is_word && is_operand
}

/// Adds the forms of a command to an error about how it was typed.
fn with_usage(error: Error, command: &Command) -> Error {
    if error.kind != ErrorKind::Syntax || error.hint.is_some() {
        return error;
    }
    let forms = super::all().filter(|other| other.name.starts_with(command.name)).flat_map(|other| other.usage);
    error.hint(format!("write {}", forms.map(|usage| format!("`{usage}`")).join("\nor ")))
}

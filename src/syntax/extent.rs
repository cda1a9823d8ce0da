//! How far an expression reaches among the tokens of a statement, and how deep it nests. The grammar recurses without
//! a guard, so this comes first.

use super::{Token, TokenKind};
use crate::diagnostic::{Error, ErrorKind, Result, Span};

/// Levels of brackets, signs, powers and calls in one expression.
pub(super) const MAX_NESTING: usize = 1000;

pub(super) fn too_deep(span: Span) -> Error {
    Error::new(format!("the expression nests deeper than the limit of {MAX_NESTING} levels"))
        .of_kind(ErrorKind::Limit)
        .at(span)
}

pub(super) struct Extent<'t> {
    pub tokens: &'t [Token],
    pub depth: usize,
    /// The innermost bracket or bar that is open at the end.
    pub open: Option<&'t Token>,
}

/// The tokens up to a comma, a clause word or one of `stops` outside brackets. A command such as `diff x^2, x` takes
/// its commas with it.
pub(super) fn extent<'t>(tokens: &'t [Token], stops: &[&str], is_command: bool) -> Result<Extent<'t>> {
    let (mut open, mut depth): (Vec<&Token>, _) = (Vec::new(), 0);
    let (mut wants_operand, mut has_point, mut length) = (true, false, 0);
    let is_setting = |i: usize| matches!(&tokens[i..], [name, equals, ..] if name.is_name() && equals.is("="));
    for (i, token) in tokens.iter().enumerate() {
        if token.kind == TokenKind::Unclosed {
            return Err(Error::new("this quotation is never closed").at(token.span));
        }
        let is_clause = token.kind == TokenKind::Name && !token.is_name();
        if open.is_empty() {
            let goes_on = match token.text.as_str() {
                _ if token.is_any(stops) || token.closes() || token.is_any(&["=>", ":"]) => false,
                "," if token.is(",") => is_command || has_point && is_setting(i + 1),
                word => !is_clause || word == "at" || word == "for" && is_command,
            };
            if !goes_on {
                break;
            }
            if token.is("at") {
                has_point = is_setting(i + 1);
            }
        }
        let is_bar = token.is_any(&["|", "‖"]);
        if token.closes() {
            while open.pop().is_some_and(|inner| !inner.opens()) {}
            wants_operand = false;
        } else if is_bar && !wants_operand && open.last().is_some_and(|inner| inner.text == token.text) {
            open.pop();
        } else if is_bar || token.opens() {
            open.push(token);
            wants_operand = true;
        } else {
            let is_sign = token.kind == TokenKind::Symbol
                && !token.is_any(&["'", "!"])
                && !token.text.starts_with(|c: char| c.is_ascii_digit() || c == '∞');
            wants_operand = is_sign || is_clause;
        }
        (depth, length) = (depth.max(open.len()), i + 1);
        if depth > MAX_NESTING {
            return Err(too_deep(token.span));
        }
    }
    Ok(Extent { tokens: &tokens[..length], depth, open: open.pop() })
}

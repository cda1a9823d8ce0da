//! `d/dx` and its kin, which would be misread as quotients and so are refused.

use super::extent::extent;
use super::names::Context;
use super::{Meaning, Token, TokenKind};
use crate::diagnostic::Error;

/// A longer operand is not repeated in the hint.
const LONGEST_OPERAND: usize = 60;

/// The error for `d/dx`, `df/dx`, `d^2 f/dx^2` or the same in a `\frac`, if the tokens begin with one whose parts are
/// not variables.
pub(super) fn refusal(context: &Context, source: &str, tokens: &[Token]) -> Option<Error> {
    let mut ahead = Lookahead(tokens);
    let is_fraction = ahead.takes(&["\\frac", "{"]);
    let above = ahead.name().filter(|name| name.starts_with('d'))?;
    let order = ahead.exponent();
    let function = match &above[1..] {
        "" if is_fraction || order.is_some() => ahead.name().unwrap_or_default(),
        attached => attached,
    };
    ahead.takes(if is_fraction { &["}", "{"] } else { &["/"] }).then_some(())?;
    let below = ahead.name()?;
    let variable = match below.strip_prefix('d')? {
        "" if is_fraction || ahead.0.first().is_some_and(|next| !next.spaced) => ahead.name()?,
        attached if attached.len() == 1 => attached,
        _ => return None,
    };
    if order.is_some() && ahead.exponent() != order || is_fraction && !ahead.takes(&["}"]) {
        return None;
    }
    let is_defined =
        matches!(context.meaning(function), Meaning::Function | Meaning::Constant) && context.is_undefined(above);
    if !context.is_undefined(below) || !(function.is_empty() || is_defined || order.is_some()) {
        return None;
    }
    let operand = match extent(ahead.0, &["=", "at"], false).map(|operand| operand.tokens) {
        _ if !function.is_empty() => function,
        Ok(all @ [first, ..]) if all.len() <= LONGEST_OPERAND => &source[first.span.start..all[all.len() - 1].span.end],
        _ => "f",
    };
    let order = order.map_or(String::new(), |order| format!(", {order}"));
    let span = tokens[0].span.to(tokens[tokens.len() - ahead.0.len() - 1].span);
    Some(Error::new(format!("write a derivative as `diff({operand}, {variable}{order})`")).at(span))
}

/// The tokens that are still to come.
struct Lookahead<'t>(&'t [Token]);

impl<'t> Lookahead<'t> {
    fn takes(&mut self, texts: &[&str]) -> bool {
        let fits = texts.iter().enumerate().all(|(i, text)| self.0.get(i).is_some_and(|token| token.is(text)));
        self.0 = &self.0[if fits { texts.len() } else { 0 }..];
        fits
    }

    fn take(&mut self, fits: impl Fn(&Token) -> bool) -> Option<&'t str> {
        let (token, rest) = self.0.split_first().filter(|(token, _)| fits(token))?;
        self.0 = rest;
        Some(&token.text)
    }

    fn name(&mut self) -> Option<&'t str> {
        self.take(Token::is_name)
    }

    /// The `2` of `^2`, `^{2}` or `²`.
    fn exponent(&mut self) -> Option<&'t str> {
        if !self.takes(&["^"]) {
            return self.take(|token| token.kind == TokenKind::Raised);
        }
        let is_bracketed = self.take(Token::opens).is_some();
        let digits = self.take(|token| token.kind == TokenKind::Number);
        if is_bracketed {
            self.take(Token::closes);
        }
        digits
    }
}

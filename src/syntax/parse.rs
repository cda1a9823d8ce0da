//! Running the grammar on an expression, and saying why it failed.

use pest::Parser;
use pest::error::{ErrorVariant, InputLocation};
use pest::iterators::Pairs;

use super::extent::{Extent, extent, too_deep};
use super::grammar::{Grammar, Rule};
use super::{Token, TokenKind, foreign};
use crate::diagnostic::{Error, ErrorKind, Result, Span};

/// What the generated parser may need for one level of brackets, in a build that is not optimized.
const STACK_PER_LEVEL: usize = 64 << 10;

/// Where the grammar has tried one of these, it has just read an operand.
const AFTER_OPERAND: [Rule; 6] =
    [Rule::raise, Rule::bar, Rule::double_bar, Rule::right_round, Rule::right_brace, Rule::EOI];

/// The error for a token, or for the end of the statement after `last`, where `wanted` should be.
pub(super) fn expected(wanted: &str, found: Option<&Token>, last: Span) -> Error {
    let Some(token) = found else {
        return Error::new(format!("expected {wanted}, but the statement ends"))
            .of_kind(ErrorKind::Syntax)
            .at(Span::new(last.end, last.end));
    };
    let kind = match token.kind {
        TokenKind::Name if !token.is_name() => "the reserved word ",
        TokenKind::Raised => "the exponent ",
        _ => "",
    };
    let quote = if token.kind == TokenKind::Text { "\"" } else { "" };
    let visible = |c: char| if "'\\".contains(c) { c.to_string() } else { c.escape_debug().to_string() };
    let text: String = token.text.chars().take(40).map(visible).collect();
    let error = Error::new(format!("expected {wanted}, found {kind}`{quote}{text}{quote}`"))
        .of_kind(ErrorKind::Syntax)
        .at(token.span);
    Error { hint: foreign::token(token).map(String::from), ..error }
}

/// Parses `text`, which is that of `within`, and gives the number of tokens taken. It stops early at a token that
/// cannot go on a whole expression, which is then the command's to explain. `next` comes after them all.
pub(super) fn parse<'t>(
    rule: Rule,
    text: &'t str,
    within: &Extent,
    next: Option<&Token>,
) -> Result<(Pairs<'t, Rule>, usize)> {
    let tokens = within.tokens;
    let (start, last) = (tokens[0].span.start, tokens[tokens.len() - 1].span);
    let room = (within.depth + 2) * STACK_PER_LEVEL;
    let run = |text| stacker::maybe_grow(room, 2 * room, || Grammar::parse(rule, text));
    let error = match run(text) {
        Ok(pairs) => return Ok((pairs, tokens.len())),
        Err(error) => error,
    };
    let (InputLocation::Pos(place) | InputLocation::Span((place, _))) = error.location;
    let ErrorVariant::ParsingError { positives, .. } = error.variant else { return Err(too_deep(last)) };
    let taken = tokens.partition_point(|token| token.span.end <= start + place);
    let found = tokens.get(taken).or(next);
    let wanted = match extent(&tokens[..taken], &[], true)?.open {
        _ if taken > 0 && tokens[taken - 1].is("at") => {
            return Err(expected("a point", found, last).hint(foreign::AT_IS_RESERVED));
        }
        _ if positives.contains(&Rule::negative) || taken == 0 => "a value".into(),
        _ if !positives.iter().any(|rule| AFTER_OPERAND.contains(rule)) => {
            return Err(Error { hint: None, ..expected(wanted_word(&positives), found, last) });
        }
        Some(open) => match open.closer() {
            Some(closer) => format!("`{closer}`"),
            None if found.is_some_and(|found| foreign::token(found).is_some()) => format!("`{}`", open.text),
            None => {
                let error = Error::new(format!("this `{}` is never closed", open.text)).at(open.span);
                return Err(error.hint("`abs(...)` and `norm(...)` say the same as bars"));
            }
        },
        None => match run(&text[..tokens[taken - 1].span.end - start]) {
            Ok(pairs) => return Ok((pairs, taken)),
            Err(_) => "an operator".into(),
        },
    };
    Err(expected(&wanted, found, last))
}

/// What is missing where neither a value nor an operator is.
fn wanted_word(positives: &[Rule]) -> &'static str {
    match positives {
        _ if positives.contains(&Rule::equal) => "`=`",
        _ if positives.contains(&Rule::left_brace) => "`{`",
        _ if positives.contains(&Rule::name) => "a name",
        _ => "a value",
    }
}

//! From what the grammar has parsed to an [`Ast`]: the one pass that asks what is defined.

mod brackets;
mod call;
mod name;
mod operators;
mod product;

use std::cell::Cell;

use super::extent::{MAX_NESTING, extent, too_deep};
use super::grammar::Rule;
use super::names::Context;
use super::parse::{expected, parse};
use super::{Ast, Meaning, Node, Operator, Statement, Token, TokenKind};
use crate::diagnostic::stack::deeper;
use crate::diagnostic::{Error, Result, Span, interrupt};

type Pair<'a> = pest::iterators::Pair<'a, Rule>;

/// The functions that take the whole rest of a statement that they begin, if a space follows them.
const COMMAND_LIKE: &[&str] =
    &["diff", "grad", "hess", "jacobian", "laplacian", "simplify", "expand", "factor", "solve", "taylor"];

/// The commands that show another statement's result in their own way, and so read it as it would be read alone.
const PREFIXES: &[&str] = &["explain", "latex"];

/// So many tokens on each side of the last one are searched first.
const NEAR: usize = 8;

/// These are not reserved: they are operators where they mean nothing else.
const WORD_OPERATORS: &[&str] = &["and", "or", "not", "in"];

/// Reads the expression that starts at a token, and gives the position after it.
pub(super) fn expression(context: &Context, line: &Statement, start: usize, stops: &[&str]) -> Result<(Ast, usize)> {
    let (before, tokens) = line.tokens.split_at(start);
    let opens_statement = match before {
        [prefix] => prefix.is_any(PREFIXES),
        _ => before.is_empty(),
    };
    let is_command = opens_statement && is_typed_as_command(context, tokens);
    let within = extent(tokens, stops, is_command)?;
    if within.tokens.is_empty() {
        let last = before.last().map_or(Span::new(line.span.start, line.span.start), |token| token.span);
        return Err(expected("a value", tokens.first(), last));
    }
    let text = text_for_grammar(context, &line.source, within.tokens);
    let rule = if is_command { Rule::command } else { Rule::formula };
    let (pairs, taken) = parse(rule, &text, &within, tokens.get(within.tokens.len()))?;
    let ast = Resolver::new(context, &line.source, &tokens[..taken], None).operators(pairs)?;
    context.tell_readings();
    Ok((ast, start + taken))
}

/// Whether the tokens are typed like a command, as `expand (x + 1)^2` and `grad x^2 + y^2` are.
fn is_typed_as_command(context: &Context, tokens: &[Token]) -> bool {
    let [name, next, ..] = tokens else { return false };
    if !name.is_any(COMMAND_LIKE) || !next.spaced || !context.meaning(&name.text).is_function() {
        return false;
    }
    let mut depth = 0;
    let mut in_bracket = tokens[1..].iter().map_while(|token| {
        depth += i32::from(token.opens()) - i32::from(token.closes());
        (depth > 0).then_some(depth == 1 && token.is(","))
    });
    match next.kind {
        TokenKind::Name => next.is_name() && (name.is("solve") || context.meaning(&next.text) != Meaning::Function),
        TokenKind::Symbol if next.is("(") => !in_bracket.any(|is_comma| is_comma),
        TokenKind::Symbol => {
            next.opens()
                || next.is_any(&["-", "|", "‖", "\\frac"])
                || next.text.starts_with(|c: char| c.is_ascii_digit())
        }
        _ => true,
    }
}

/// The text of the tokens, with blanks for the comments and line ends between them. A word such as `in` that the user
/// has defined is put in capitals, so that the grammar takes it for a name. Spellings are always read from the tokens.
fn text_for_grammar(context: &Context, source: &str, tokens: &[Token]) -> String {
    let start = tokens[0].span.start;
    let mut text = String::with_capacity(tokens[tokens.len() - 1].span.end - start);
    for token @ Token { span, kind, .. } in tokens {
        text.extend(std::iter::repeat_n(' ', span.start - start - text.len()));
        text += &source[span.start..span.end];
        if *kind == TokenKind::Name && token.is_any(WORD_OPERATORS) && context.meaning(&token.text) != Meaning::Unknown
        {
            text[span.start - start..].make_ascii_uppercase();
        }
    }
    text
}

struct Resolver<'a> {
    context: &'a Context<'a>,
    source: &'a str,
    tokens: &'a [Token],
    /// The place of everything, where the text stands in for characters such as `ⁿ⁺¹`.
    place: Option<Span>,
    depth: Cell<usize>,
    /// The position that was looked up last. The next is nearly always close to it.
    latest: Cell<usize>,
    /// Whether this is inside `d[...]`, where `in [1, 3]` may well mean a set.
    is_in_index: Cell<bool>,
}

impl<'a> Resolver<'a> {
    fn new(context: &'a Context, source: &'a str, tokens: &'a [Token], place: Option<Span>) -> Self {
        Self {
            context,
            source,
            tokens,
            place,
            depth: Cell::new(0),
            latest: Cell::new(0),
            is_in_index: Cell::new(false),
        }
    }

    /// Reads the plain spelling of what was typed at `place`.
    fn respelled(&self, text: &str, place: Span) -> Result<Ast> {
        let tokens = super::tokens(text);
        let read = || {
            let within = extent(&tokens, &[], false).ok().filter(|within| !within.tokens.is_empty())?;
            parse(Rule::formula, text, &within, None).ok().filter(|(_, taken)| *taken == tokens.len())
        };
        let Some((pairs, _)) = read() else {
            return Err(Error::new(format!("`{text:.40}` is not a formula")).at(place));
        };
        let resolver =
            Resolver { depth: self.depth.clone(), ..Resolver::new(self.context, text, &tokens, Some(place)) };
        resolver.operators(pairs).map_err(|error| Error { span: Some(place), ..error })
    }

    fn span(&self, pair: &Pair) -> Span {
        let (start, span) = (self.tokens[0].span.start, pair.as_span());
        self.place.unwrap_or(Span::new(start + span.start(), start + span.end()))
    }

    /// Of the pair's first token.
    fn position(&self, pair: &Pair) -> usize {
        let start = self.tokens[0].span.start + pair.as_span().start();
        let is_before = |token: &Token| token.span.end <= start;
        let near = self.latest.get().saturating_sub(NEAR)..(self.latest.get() + NEAR).min(self.tokens.len());
        let is_near = self.tokens[near.start].span.start <= start && !is_before(&self.tokens[near.end - 1]);
        let range = if is_near { near } else { 0..self.tokens.len() };
        self.latest.set((range.start + self.tokens[range].partition_point(is_before)).min(self.tokens.len() - 1));
        self.latest.get()
    }

    fn token(&self, pair: &Pair) -> &'a Token {
        &self.tokens[self.position(pair)]
    }

    /// The spelling of a name that is not reserved.
    fn name(&self, pair: &Pair, wanted: &str) -> Result<String> {
        let token = self.token(pair);
        if token.is_name() { Ok(token.text.clone()) } else { Err(expected(wanted, Some(token), token.span)) }
    }

    /// Runs `read` so many levels further down the tree.
    fn nested<T>(&self, levels: usize, span: Span, read: impl FnOnce() -> Result<T>) -> Result<T> {
        let outer = self.depth.get();
        if outer + levels > MAX_NESTING {
            return Err(too_deep(span));
        }
        interrupt::check()?;
        self.depth.set(outer + levels);
        let result = deeper(read);
        self.depth.set(outer);
        result
    }
}

fn call(name: &str, arguments: Vec<Ast>) -> Node {
    Node::Call { name: name.into(), primes: 0, arguments }
}

fn quotient(above: Ast, below: Ast) -> Node {
    Node::Product(vec![(Operator::Times, above.ungrouped()), (Operator::Over, below.ungrouped())])
}

/// A sum of one term, which is a name that keeps its brackets: the `(T)` of `x^(T)`.
fn bracketed(ast: Ast) -> Ast {
    let span = ast.span;
    Ast::new(Node::Sum(vec![(Operator::Plus, ast)]), span)
}

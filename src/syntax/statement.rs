//! Tokens to statements: `;`, continuation lines, and blocks that close with `end`.

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use super::memo::Memo;
use super::usage::Usage;
use super::{Token, TokenKind, foreign, tokens};
use crate::diagnostic::{Error, Result, Span};

const MAX_BLOCK_NESTING: usize = 50;

/// A line that ends in one of these goes on.
const CONTINUING: &[&str] = &[
    "+", "-", "*", "·", "/", "^", ",", "=", "==", "!=", "<", ">", "<=", ">=", "=>", "~", "..", "+=", "-=", "*=", "/=",
    ".*", "./", ".^",
];

#[derive(Clone, Debug)]
pub struct Statement {
    /// From the first token to the last, or to the `end` of a block.
    pub span: Span,
    /// The statements between this line and its `end`, if it opens a block.
    pub body: Option<Vec<Statement>>,
    pub(super) tokens: Vec<Token>,
    pub(super) source: Arc<str>,
    usage: OnceLock<Usage>,
    /// For a statement in a loop.
    pub(super) memo: Option<Arc<Memo>>,
}

impl Statement {
    fn new(source: &Arc<str>, mut tokens: Vec<Token>, span: Span) -> Self {
        foreign::respell_constraints(&mut tokens);
        Self { span, body: None, tokens, source: source.clone(), usage: OnceLock::new(), memo: None }
    }

    /// A stretch of a text taken as one statement, whatever is in it.
    pub(super) fn part(source: &Arc<str>, range: Range<usize>) -> Self {
        let mut tokens = tokens(&source[range.clone()]);
        tokens.retain(|token| !matches!(token.kind, TokenKind::Comment | TokenKind::Newline));
        for Token { span, .. } in &mut tokens {
            *span = Span::new(span.start + range.start, span.end + range.start);
        }
        Self::new(source, tokens, Span::new(range.start, range.end))
    }

    /// The statement as it was typed.
    pub fn text(&self) -> &str {
        &self.source[self.span.start..self.span.end]
    }

    /// Where the line ends, which for a block is before its body.
    pub(super) fn tokens_end(&self) -> usize {
        self.tokens.last().map_or(self.span.start, |last| last.span.end)
    }

    pub(super) fn usage(&self) -> &Usage {
        self.usage
            .get_or_init(|| Usage::of(&self.tokens, self.body.iter().flatten().map(|line| line.tokens.as_slice())))
    }

    fn opens_block(&self) -> bool {
        let has = |symbol| self.tokens.iter().any(|token| token.is(symbol));
        let timed = self.tokens.iter().take_while(|token| token.is("time")).count();
        match &self.tokens[timed..] {
            [word, next, ..] if word.is("for") => !next.is("="),
            [word, name, rest @ ..] if word.is("optimizer") => name.is_name() && rest.first().is_none_or(|t| t.is("(")),
            [word, rest @ ..] if word.is("check") => {
                rest.first().is_none_or(|t| t.is_any(&["for", "given"])) && !has("=>")
            }
            _ => false,
        }
    }
}

/// The statements of a text in order, up to and including the first that is malformed.
pub fn statements(text: &str) -> impl Iterator<Item = Result<Statement>> + use<> {
    Splitter::new(text)
}

/// Whether the text stops inside a bracket or a block, or after an operator, so that more lines should follow.
pub fn is_incomplete(text: &str) -> bool {
    let mut splitter = Splitter::new(text);
    splitter.by_ref().for_each(drop);
    splitter.wants_more
}

struct Splitter {
    source: Arc<str>,
    tokens: std::vec::IntoIter<Token>,
    wants_more: bool,
}

impl Iterator for Splitter {
    type Item = Result<Statement>;

    fn next(&mut self) -> Option<Result<Statement>> {
        let statement = self.line().and_then(|line| line.map(|line| self.with_body(line, 0)).transpose());
        if statement.is_err() {
            self.tokens = Vec::new().into_iter();
        }
        statement.transpose()
    }
}

impl Splitter {
    fn new(text: &str) -> Self {
        Self { source: text.into(), tokens: tokens(text).into_iter(), wants_more: false }
    }

    fn unfinished(&mut self, message: String, span: Span) -> Error {
        self.wants_more = true;
        Error::new(message).at(span)
    }

    fn with_body(&mut self, mut header: Statement, depth: usize) -> Result<Statement> {
        if is_end(&header) {
            return Err(Error::new("this `end` closes no block").at(header.span));
        }
        if !header.opens_block() {
            return Ok(header);
        }
        if depth == MAX_BLOCK_NESTING {
            let message = format!("blocks nest deeper than the limit of {MAX_BLOCK_NESTING} levels");
            return Err(Error::new(message).at(header.span));
        }
        header.tokens.pop_if(|last| last.is(":"));
        let mut body = Vec::new();
        while let Some(line) = self.line()? {
            if is_end(&line) {
                return Ok(Statement { span: header.span.to(line.span), body: Some(body), ..header });
            }
            let memo = (depth > 0 || header.tokens.iter().any(|word| word.is("for"))).then(Arc::default);
            body.push(self.with_body(Statement { memo, ..line }, depth + 1)?);
        }
        Err(self.unfinished(format!("this `{}` block has no `end`", header.tokens[0].text), header.span))
    }

    /// The next line that is not empty, joined with those that continue it.
    fn line(&mut self) -> Result<Option<Statement>> {
        let mut line: Vec<Token> = Vec::new();
        let mut open: Vec<usize> = Vec::new();
        let goes_on = |line: &[Token]| line.last().is_none_or(|last| last.is_any(CONTINUING));
        for token in self.tokens.by_ref() {
            match token.kind {
                TokenKind::Comment => {}
                TokenKind::Newline if foreign::is_import(&line) => break,
                TokenKind::Newline if !open.is_empty() || goes_on(&line) => {}
                TokenKind::Newline => break,
                TokenKind::Unclosed => return Err(Error::new("this quotation is never closed").at(token.span)),
                _ if token.is(";") && line.is_empty() => {}
                _ if token.is(";") && open.is_empty() => return Ok(self.statement(line)),
                _ => {
                    if token.opens() {
                        open.push(line.len());
                    } else if token.closes() {
                        check_closing(open.pop().map(|position| &line[position]), &token)?;
                    }
                    line.push(token);
                }
            }
        }
        match (open.last().map(|&position| &line[position]), line.last()) {
            (Some(bracket), _) => {
                Err(self.unfinished(format!("this `{}` is never closed", bracket.text), bracket.span))
            }
            (_, Some(last)) if goes_on(&line) && !foreign::is_import(&line) => {
                Err(self.unfinished(format!("something must follow `{}`", last.text), last.span))
            }
            _ => Ok(self.statement(line)),
        }
    }

    fn statement(&self, line: Vec<Token>) -> Option<Statement> {
        let span = line.first()?.span.to(line.last()?.span);
        Some(Statement::new(&self.source, line, span))
    }
}

fn is_end(line: &Statement) -> bool {
    matches!(line.tokens.as_slice(), [word] if word.is("end"))
}

fn check_closing(opening: Option<&Token>, closing: &Token) -> Result<()> {
    let message = match (opening.map(|token| token.text.as_str()), closing.text.as_str()) {
        (_, closing) if opening.and_then(Token::closer) == Some(closing) => return Ok(()),
        (Some(opening), closing) => format!("this `{closing}` does not match the `{opening}` that is open"),
        (None, closing) => format!("this `{closing}` closes no bracket"),
    };
    Err(Error::new(message).at(closing.span))
}

//! The cursor through which a command reads its own arguments, so that no command needs a rule in the grammar.

use super::names::Context;
use super::parse::expected;
use super::{Ast, Names, Statement, Token, TokenKind, foreign, resolve};
use crate::diagnostic::{Error, Result, Span};

const THE_END: &str = "the end of the statement";

/// A place in a statement. Copy it to look ahead.
#[derive(Clone, Copy)]
pub struct Arguments<'a> {
    line: &'a Statement,
    /// The statement whose use of names decides what `ax` means: the line itself, or the block that it is part of.
    whole: &'a Statement,
    position: usize,
}

impl Statement {
    /// A cursor at the first token.
    pub fn arguments(&self) -> Arguments<'_> {
        Arguments::new(self, self)
    }

    /// The whole statement as one expression.
    pub fn formula(&self, names: &dyn Names) -> Result<Ast> {
        let mut arguments = self.arguments();
        let ast = arguments.expression(names)?;
        arguments.finish_formula().map(|()| ast)
    }
}

impl<'a> Arguments<'a> {
    pub(super) fn new(line: &'a Statement, whole: &'a Statement) -> Self {
        Self { line, whole, position: 0 }
    }

    pub fn statement(&self) -> &'a Statement {
        self.line
    }

    /// The tokens not yet read.
    pub fn tokens(&self) -> &'a [Token] {
        &self.line.tokens[self.position..]
    }

    pub fn peek(&self) -> Option<&'a Token> {
        self.tokens().first()
    }

    /// The next token, if it is a name or a reserved word.
    pub fn peek_word(&self) -> Option<&'a str> {
        self.peek().filter(|token| token.kind == TokenKind::Name).map(|token| token.text.as_str())
    }

    /// Whether this word or symbol comes next.
    pub fn sees(&self, text: &str) -> bool {
        self.peek().is_some_and(|token| token.is(text))
    }

    pub fn is_empty(&self) -> bool {
        self.peek().is_none()
    }

    /// Of the next token, or of the end of the line.
    pub fn span(&self) -> Span {
        let end = self.last_span().end;
        self.peek().map_or(Span::new(end, end), |token| token.span)
    }

    /// Of the token read last.
    pub fn last_span(&self) -> Span {
        let start = self.line.span.start;
        self.line.tokens[..self.position].last().map_or(Span::new(start, start), |token| token.span)
    }

    /// The text of a span of this statement, as typed.
    pub fn source(&self, span: Span) -> &'a str {
        self.line.source.get(span.start..span.end).unwrap_or_default()
    }

    /// The error for finding something else where `wanted` should be.
    pub fn expected(&self, wanted: &str) -> Error {
        let error = expected(wanted, self.peek(), self.last_span());
        // Outside a formula, a stray number is not for want of an operator.
        if self.sees_number() { Error { hint: None, ..error } } else { error }
    }

    fn take(&mut self, fits: impl Fn(&Token) -> bool) -> Option<&'a Token> {
        self.peek().filter(|token| fits(token)).inspect(|_| self.position += 1)
    }

    /// Takes this word or symbol if it comes next.
    pub fn word(&mut self, text: &str) -> bool {
        self.take(|token| token.is(text)).is_some()
    }

    /// A cursor at the next of these words, or else at the end.
    pub fn before(&self, words: &[&str]) -> Self {
        Self {
            position: self.position + self.tokens().iter().take_while(|token| !token.is_any(words)).count(),
            ..*self
        }
    }

    /// A cursor just past the next of these words, however far ahead that is.
    pub fn after(&self, words: &[&str]) -> Option<Self> {
        let mut ahead = self.before(words);
        ahead.take(|_| true).map(|_| ahead)
    }

    pub fn comma(&mut self) -> bool {
        self.word(",")
    }

    /// Takes a word or symbol that must come next.
    pub fn expect(&mut self, text: &str) -> Result<()> {
        if self.word(text) { Ok(()) } else { Err(self.expected(&format!("`{text}`"))) }
    }

    /// A name that is not reserved. Its place is then [`Self::last_span`].
    pub fn name(&mut self) -> Result<String> {
        self.take(Token::is_name).map(|token| token.text.clone()).ok_or_else(|| self.expected("a name"))
    }

    fn sees_number(&self) -> bool {
        self.peek().is_some_and(|token| token.kind == TokenKind::Number)
    }

    pub fn sees_string(&self) -> bool {
        self.peek().is_some_and(|token| token.kind == TokenKind::Text)
    }

    /// Text in double quotes, as typed.
    pub fn string(&mut self) -> Result<String> {
        let token = self.take(|token| token.kind == TokenKind::Text);
        token.map(|token| token.text.clone()).ok_or_else(|| self.expected("text in double quotes"))
    }

    /// An expression, which ends at a comma, a `=>` or a clause word other than `at`. It may be a chain such as
    /// `a = b = c` or `0 <= x <= 2`, or a range.
    pub fn expression(&mut self, names: &dyn Names) -> Result<Ast> {
        self.expression_until(names, &[])
    }

    /// An expression that also ends at any of these words or symbols outside brackets, such as `at`, `=` or `sigma`.
    pub fn expression_until(&mut self, names: &dyn Names, stops: &[&str]) -> Result<Ast> {
        let read = |names: &dyn Names| {
            resolve::expression(&Context::new(names, self.whole.usage()), self.line, self.position, stops)
        };
        let (ast, end) = match &self.line.memo {
            Some(memo) => memo.read(self.position, stops, names, read)?,
            None => read(names)?,
        };
        self.position = end;
        Ok(ast)
    }

    /// One or more of anything, with commas between.
    pub fn separated<T>(&mut self, mut read: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let mut items = vec![read(self)?];
        while self.comma() {
            items.push(read(self)?);
        }
        Ok(items)
    }

    /// One or more expressions, with commas between.
    pub fn expressions(&mut self, names: &dyn Names) -> Result<Vec<Ast>> {
        self.separated(|arguments| arguments.expression(names))
    }

    /// The statements between this line and its `end`.
    pub fn body(&self) -> Option<&'a [Statement]> {
        self.line.body.as_deref()
    }

    /// Cursors on the lines of the block, read as parts of this one statement.
    pub fn lines(&self) -> Vec<Arguments<'a>> {
        self.body().unwrap_or_default().iter().map(|line| Self::new(line, self.whole)).collect()
    }

    /// Takes all that is left, as a statement of its own.
    pub fn rest(&mut self) -> Result<Statement> {
        let first = self.peek().ok_or_else(|| self.expected("a statement"))?;
        let mut rest = Statement::part(&self.line.source, first.span.start..self.line.tokens_end());
        rest.body.clone_from(&self.line.body);
        self.position = self.line.tokens.len();
        Ok(rest)
    }

    /// Takes all that is left, as typed.
    pub fn rest_text(&mut self) -> &'a str {
        let text = self.source(Span::new(self.span().start, self.line.tokens_end()));
        self.position = self.line.tokens.len();
        text
    }

    /// Fails with the gradus spelling if what is left is a statement of another language, such as `import numpy`.
    pub fn refuse_foreign(&self) -> Result<()> {
        foreign::statement(self.tokens()).map_or(Ok(()), Err)
    }

    /// Fails if anything is left.
    pub fn finish(&self) -> Result<()> {
        if self.is_empty() { Ok(()) } else { Err(self.expected(THE_END)) }
    }

    /// Fails if anything is left of a statement that is only a formula, with advice on how formulas are typed.
    pub fn finish_formula(&self) -> Result<()> {
        let Some(left) = self.peek() else { return Ok(()) };
        let error = expected(THE_END, Some(left), self.last_span());
        Err(if left.is(",") {
            error.hint("`;` separates statements, a list is `[1, 2]`, and a decimal is `0.5`")
        } else {
            error
        })
    }
}

pub(super) fn refuse_repeats<'n>(mut names: impl Iterator<Item = (&'n String, Span)>) -> Result<()> {
    let mut seen = std::collections::BTreeSet::new();
    match names.find(|(name, _)| !seen.insert(*name)) {
        Some((name, span)) => Err(Error::new(format!("`{name}` is given twice")).at(span)),
        None => Ok(()),
    }
}

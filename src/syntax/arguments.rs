//! The cursor through which a command reads its own arguments, so that no command needs a rule in the grammar.

use super::names::Context;
use super::parser::{Parser, expected};
use super::{Ast, Names, Operator, Statement, Token, TokenKind, WithVariables, habit};
use crate::diagnostic::{Error, Result, Span};

/// A place in a statement. Copy it to look ahead.
#[derive(Clone, Copy)]
pub struct Arguments<'a> {
    line: &'a Statement,
    /// The statement whose use of names decides what `ax` means: the line itself, or the block that it is part of.
    whole: &'a Statement,
    position: usize,
}

/// `name = value`
#[derive(Clone, Debug, PartialEq)]
pub struct Setting {
    pub name: String,
    /// Of the name.
    pub span: Span,
    pub value: Ast,
}

/// `adam` or `adam(lr = 0.1)`
#[derive(Clone, Debug, PartialEq)]
pub struct Invocation {
    pub name: String,
    /// Of the name.
    pub span: Span,
    pub options: Vec<Setting>,
}

/// `x` or `w[20]`
#[derive(Clone, Debug, PartialEq)]
pub struct Parameter {
    pub name: String,
    pub length: Option<Ast>,
}

/// `a` or `f(x, w[2])`
#[derive(Clone, Debug, PartialEq)]
pub struct Head {
    pub name: String,
    /// Of the name.
    pub span: Span,
    pub parameters: Option<Vec<Parameter>>,
}

/// `a = 1`, `f(x) = x^2` or `s += g^2`
#[derive(Clone, Debug, PartialEq)]
pub struct Assignment {
    pub head: Head,
    /// The operator before the `=`, if any.
    pub update: Option<Operator>,
    pub value: Ast,
}

/// A part of `"rate {lr}, loss {run.f:.3e}"`.
#[derive(Clone, Debug, PartialEq)]
pub enum Piece {
    Text(String),
    Value { ast: Ast, format: Option<String> },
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
        let is_number = self.peek().is_some_and(|token| token.kind == TokenKind::Number);
        if is_number { Error { hint: None, ..error } } else { error }
    }

    fn take(&mut self, fits: impl Fn(&Token) -> bool) -> Option<&'a Token> {
        self.peek().filter(|token| fits(token)).inspect(|_| self.position += 1)
    }

    /// Takes this word or symbol if it comes next.
    pub fn word(&mut self, text: &str) -> bool {
        self.take(|token| token.is(text)).is_some()
    }

    /// Takes a clause word such as `to` if it comes next.
    pub fn clause(&mut self, word: &str) -> bool {
        self.word(word)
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

    pub fn sees_string(&self) -> bool {
        self.peek().is_some_and(|token| token.kind == TokenKind::Text)
    }

    /// Text in double quotes, as typed.
    pub fn string(&mut self) -> Result<String> {
        let token = self.take(|token| token.kind == TokenKind::Text);
        token.map(|token| token.text.clone()).ok_or_else(|| self.expected("text in double quotes"))
    }

    /// Text in double quotes with `{expressions}` in it. `{{` and `}}` are braces.
    pub fn template(&mut self, names: &dyn Names) -> Result<Vec<Piece>> {
        let text = self.string()?;
        let quote = self.source(self.last_span()).chars().next().map_or(0, char::len_utf8);
        let end = self.last_span().start + quote + text.len();
        let (mut pieces, mut rest) = (Vec::new(), text.as_str());
        while let Some((before, after)) = rest.split_once('{') {
            pieces.push(Piece::Text(before.replace("}}", "}")));
            let start = end - after.len();
            if let Some(after) = after.strip_prefix('{') {
                pieces.push(Piece::Text("{".into()));
                rest = after;
                continue;
            }
            let unclosed = || Error::new("this `{` is never closed").hint("write `{{` for a brace");
            let inside;
            (inside, rest) = after.split_once('}').ok_or_else(|| unclosed().at(Span::new(start - 1, start)))?;
            let (formula, format) = inside.split_once(':').map_or((inside, None), |(a, b)| (a, Some(b.trim().into())));
            let ast = Statement::part(&self.line.source, start..start + formula.len()).formula(names)?;
            pieces.push(Piece::Value { ast, format });
        }
        pieces.push(Piece::Text(rest.replace("}}", "}")));
        Ok(pieces)
    }

    /// An expression, which ends at a comma, a `=>` or a clause word other than `at`. It may be a chain such as
    /// `a = b = c` or `0 <= x <= 2`, or a range.
    pub fn expression(&mut self, names: &dyn Names) -> Result<Ast> {
        self.expression_until(names, &[])
    }

    /// An expression that also ends at any of these words or symbols outside brackets, such as `at`, `=` or `sigma`.
    pub fn expression_until(&mut self, names: &dyn Names, stops: &[&str]) -> Result<Ast> {
        let context = Context::new(names, self.whole.usage());
        let mut parser = Parser::new(context, &self.line.tokens, self.position, stops, self.last_span());
        let ast = parser.expression()?;
        self.position = parser.position;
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

    /// Whether `name =` comes next.
    pub fn sees_setting(&self) -> bool {
        matches!(self.tokens(), [name, equals, ..] if name.is_name() && equals.is("="))
    }

    /// `name = value`
    pub fn setting(&mut self, names: &dyn Names) -> Result<Setting> {
        if !self.sees_setting() {
            return Err(self.expected("`name = value`"));
        }
        let (span, name) = (self.span(), self.name()?);
        self.expect("=")?;
        Ok(Setting { name, span, value: self.expression(names)? })
    }

    /// `a = 1, b = 2`, or `x = -2..2, y = 0..1`. No name may come twice.
    pub fn settings(&mut self, names: &dyn Names) -> Result<Vec<Setting>> {
        let settings = self.separated(|arguments| arguments.setting(names))?;
        refuse_repeats(settings.iter().map(|setting| (&setting.name, setting.span)))?;
        Ok(settings)
    }

    /// `name` or `name(option = value, ...)`
    pub fn invocation(&mut self, names: &dyn Names) -> Result<Invocation> {
        let (span, name) = (self.span(), self.name()?);
        let mut options = Vec::new();
        if self.word("(") && !self.word(")") {
            options = self.settings(names)?;
            self.expect(")")?;
        }
        Ok(Invocation { name, span, options })
    }

    /// `name` or `name(x, w[n])`
    pub fn head(&mut self, names: &dyn Names) -> Result<Head> {
        let (span, name) = (self.span(), self.name()?);
        if !self.word("(") {
            return Ok(Head { name, span, parameters: None });
        }
        let parameters = self.separated(|arguments| {
            let (span, name) = (arguments.span(), arguments.name()?);
            let length = arguments.word("[").then(|| arguments.expression(names)).transpose()?;
            length.iter().try_for_each(|_| arguments.expect("]"))?;
            Ok((Parameter { name, length }, span))
        })?;
        self.expect(")")?;
        refuse_repeats(parameters.iter().map(|(parameter, span)| (&parameter.name, *span)))?;
        Ok(Head { name, span, parameters: Some(parameters.into_iter().map(|(parameter, _)| parameter).collect()) })
    }

    /// Whether `name =`, `name +=` or `name(names) =` comes next, whatever the name otherwise means.
    pub fn is_definition(&self) -> bool {
        match self.tokens() {
            [name, ..] if name.kind != TokenKind::Name => false,
            [_, open, rest @ ..] if open.is("(") => {
                let mut depth = 0;
                let mut outside_lengths = rest.iter().filter(|token| {
                    depth += i32::from(token.is("[")) - i32::from(token.is("]"));
                    depth == 0 && !token.is("]")
                });
                while outside_lengths.next().is_some_and(|token| token.kind == TokenKind::Name) {
                    match outside_lengths.next() {
                        Some(token) if token.is(",") => {}
                        Some(token) if token.is(")") => return outside_lengths.next().is_some_and(|t| t.is("=")),
                        _ => break,
                    }
                }
                false
            }
            [_, next, ..] => next.is_any(&["=", "+=", "-=", "*=", "/="]),
            _ => false,
        }
    }

    /// A definition or update. The parameters are variables in its value.
    pub fn assignment(&mut self, names: &dyn Names) -> Result<Assignment> {
        let head = self.head(names)?;
        let update = Operator::ALL.into_iter().find(|operator| self.word(&format!("{}=", operator.symbol())));
        if update.is_none() {
            self.expect("=")?;
        }
        let variables: Vec<String> = head.parameters.iter().flatten().map(|p| p.name.clone()).collect();
        let value = self.expression(&WithVariables(names, &variables))?;
        Ok(Assignment { head, update, value })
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
        habit::statement(self.tokens()).map_or(Ok(()), Err)
    }

    /// Fails if anything is left.
    pub fn finish(&self) -> Result<()> {
        if self.is_empty() { Ok(()) } else { Err(expected("the end of the statement", self.peek(), self.last_span())) }
    }
}

fn refuse_repeats<'n>(mut names: impl Iterator<Item = (&'n String, Span)>) -> Result<()> {
    let mut seen = std::collections::BTreeSet::new();
    match names.find(|(name, _)| !seen.insert(*name)) {
        Some((name, span)) => Err(Error::new(format!("`{name}` is given twice")).at(span)),
        None => Ok(()),
    }
}

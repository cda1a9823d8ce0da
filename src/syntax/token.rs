//! Text to tokens, each with one plain spelling for the forms that the grammar allows.

use pest::Parser;
use unicode_normalization::UnicodeNormalization;

use super::grammar::{Grammar, Rule};
use super::greek::greek_name;
use super::latex;
use crate::diagnostic::Span;

/// Each opening bracket, with the one that closes it.
const BRACKETS: [(&str, &str); 6] = [("(", ")"), ("[", "]"), ("{", "}"), ("⌊", "⌋"), ("⌈", "⌉"), ("⟨", "⟩")];

/// The only reserved words.
pub const CLAUSE_WORDS: &[&str] =
    &["at", "from", "on", "to", "with", "where", "steps", "epochs", "given", "for", "over", "until"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TokenKind {
    Name,
    Number,
    /// In double quotes.
    Text,
    /// In backquotes.
    Column,
    Symbol,
    /// An exponent in raised characters, such as `⁻¹`.
    Raised,
    Comment,
    Newline,
    /// A quotation that the line ends in.
    Unclosed,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Token {
    pub kind: TokenKind,
    /// The plain spelling, without quotes.
    pub text: String,
    pub span: Span,
    /// Whether white space comes before it.
    pub spaced: bool,
}

impl Token {
    /// Whether it is this word or symbol.
    pub fn is(&self, text: &str) -> bool {
        self.text == text && matches!(self.kind, TokenKind::Name | TokenKind::Symbol)
    }

    pub fn is_any(&self, texts: &[&str]) -> bool {
        texts.iter().any(|text| self.is(text))
    }

    /// Whether it is a name that is not reserved.
    pub fn is_name(&self) -> bool {
        self.kind == TokenKind::Name && !CLAUSE_WORDS.contains(&self.text.as_str())
    }

    /// The bracket that closes this one.
    pub(super) fn closer(&self) -> Option<&'static str> {
        BRACKETS.iter().find(|(opening, _)| self.is(opening)).map(|&(_, closing)| closing)
    }

    pub fn opens(&self) -> bool {
        self.kind == TokenKind::Symbol && self.closer().is_some()
    }

    pub fn closes(&self) -> bool {
        self.kind == TokenKind::Symbol && BRACKETS.iter().any(|(_, closing)| self.text == *closing)
    }
}

/// The tokens of any text.
pub fn tokens(text: &str) -> Vec<Token> {
    let mut found: Vec<Token> = Vec::new();
    for pair in Grammar::parse(Rule::text, text).into_iter().flatten().flat_map(|text| text.into_inner()) {
        let (typed, span) = (pair.as_str(), Span::new(pair.as_span().start(), pair.as_span().end()));
        let spaced = found.last().is_none_or(|last| last.span.end < span.start || last.kind == TokenKind::Newline);
        let (kind, text) = match pair.as_rule() {
            Rule::number => (TokenKind::Number, plain(typed)),
            // A command of LaTeX that is not known has no place in any statement, so the error comes where it stands.
            Rule::name => plain_name(typed).map_or((TokenKind::Symbol, typed.into()), |name| (TokenKind::Name, name)),
            Rule::and => (TokenKind::Name, "and".into()),
            Rule::or => (TokenKind::Name, "or".into()),
            Rule::within => (TokenKind::Name, "in".into()),
            Rule::raised => (TokenKind::Raised, plain(typed)),
            Rule::newline => (TokenKind::Newline, String::new()),
            Rule::comment => (TokenKind::Comment, typed.into()),
            Rule::string => (TokenKind::Text, unquoted(typed)),
            Rule::column => (TokenKind::Column, unquoted(typed)),
            Rule::unclosed => (TokenKind::Unclosed, typed.into()),
            Rule::EOI => break,
            rule => (TokenKind::Symbol, plain_sign(rule).map_or_else(|| plain(typed), String::from)),
        };
        found.push(Token { kind, text, span, spaced });
    }
    found
}

fn unquoted(quoted: &str) -> String {
    let mut inside = quoted.chars();
    inside.next();
    inside.next_back();
    inside.as_str().into()
}

/// Full-width, raised and lowered characters as ordinary ones.
pub(super) fn plain(typed: &str) -> String {
    if typed.is_ascii() {
        return typed.into();
    }
    let plain = typed.nfkc().map(|c| match c {
        '−' | '‐'..='—' => '-',
        '⁄' => '/',
        '、' => ',',
        _ => c,
    });
    plain.collect()
}

/// Whether it is a mark over the letter before it, as in `x̄`.
pub fn is_accent(c: char) -> bool {
    unicode_normalization::char::is_combining_mark(c)
}

fn plain_name(typed: &str) -> Option<String> {
    if typed.bytes().all(|b| b.is_ascii_alphanumeric()) {
        return Some(typed.into());
    }
    let mut typed = if typed.starts_with('\\') { latex::plain(typed)? } else { typed.into() };
    // These letters below the line are indexes, and would otherwise make `xᵢ` the Greek `xi`.
    if let Some(low) = typed.find(['ᵢ', 'ⱼ', 'ₖ', 'ₙ']) {
        typed.insert(low, '_');
    }
    // An overline and a macron are the same bar.
    let typed = typed.replace('\u{305}', "\u{304}");
    let mut name = String::new();
    let mut letters = typed.nfkc().filter(|c| !matches!(c, '{' | '}')).peekable();
    while let Some(letter) = letters.next() {
        let next = letters.peek().copied();
        match letter {
            '√' => name.push_str("sqrt"),
            '∛' => name.push_str("cbrt"),
            '∇' | '▽' => name.push_str("grad"),
            '∑' => name.push_str("sum"),
            '∏' => name.push_str("prod"),
            'Δ' if next.is_some_and(char::is_alphabetic) => name.push_str("Delta_"),
            _ if let Some(spelled) = greek_name(letter).filter(|_| !next.is_some_and(is_accent)) => {
                name.push_str(spelled)
            }
            _ => name.push(letter),
        }
    }
    Some(if matches!(name.as_str(), "log_2" | "log_10") { name.replace('_', "") } else { name })
}

fn plain_sign(rule: Rule) -> Option<&'static str> {
    Some(match rule {
        Rule::times => "*",
        Rule::over => "/",
        Rule::dot => "·",
        Rule::each_times => ".*",
        Rule::raise => "^",
        Rule::prime | Rule::transposed => "'",
        Rule::dots => "..",
        Rule::equal => "=",
        Rule::less_equal => "<=",
        Rule::greater_equal => ">=",
        Rule::not_equal => "!=",
        Rule::about => "~",
        Rule::implies => "=>",
        Rule::frac => "\\frac",
        Rule::infinity => "∞",
        Rule::bar => "|",
        Rule::double_bar => "‖",
        Rule::left_square => "[",
        Rule::right_square => "]",
        Rule::left_brace => "{",
        Rule::right_brace => "}",
        Rule::left_floor => "⌊",
        Rule::right_floor => "⌋",
        Rule::left_ceiling => "⌈",
        Rule::right_ceiling => "⌉",
        Rule::left_angle => "⟨",
        Rule::right_angle => "⟩",
        _ => return None,
    })
}

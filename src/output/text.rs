//! Text marked up by meaning. Each renderer decides how a meaning looks.

use super::Math;
use crate::diagnostic::Result;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Style {
    Plain,
    Strong,
    /// An aside.
    Faint,
    /// Something to type.
    Code,
    /// Something to type, inside a sentence. Where there is no colour it goes in backticks.
    Quoted,
    Good,
    Warning,
    Bad,
}

#[derive(Clone)]
pub(super) enum Piece {
    Words(Style, String),
    Math(Math),
}

#[derive(Clone, Default)]
pub struct Text {
    pub(super) pieces: Vec<Piece>,
}

impl Text {
    pub fn new() -> Self {
        Self::default()
    }

    /// A sentence of ours, with `code` in backticks. Users' text goes through [`Text::plain`].
    pub fn prose(prose: &str) -> Self {
        let (mut text, mut rest) = (Self::new(), prose);
        while let Some((before, after)) = rest.split_once('`') {
            // As in Markdown, double backticks quote code that has single ones in it.
            let (after, closing) = after.strip_prefix('`').map_or((after, "`"), |after| (after, "``"));
            let Some((code, after)) = after.split_once(closing) else { break };
            (text, rest) = (text.plain(before).styled(Style::Quoted, code.trim()), after);
        }
        text.plain(rest)
    }

    pub fn styled(mut self, style: Style, words: impl Into<String>) -> Self {
        let words = words.into();
        if !words.is_empty() {
            self.pieces.push(Piece::Words(style, words));
        }
        self
    }

    pub fn plain(self, words: impl Into<String>) -> Self {
        self.styled(Style::Plain, words)
    }

    pub fn strong(self, words: impl Into<String>) -> Self {
        self.styled(Style::Strong, words)
    }

    pub fn faint(self, words: impl Into<String>) -> Self {
        self.styled(Style::Faint, words)
    }

    pub fn code(self, words: impl Into<String>) -> Self {
        self.styled(Style::Code, words)
    }

    pub fn good(self, words: impl Into<String>) -> Self {
        self.styled(Style::Good, words)
    }

    pub fn warning(self, words: impl Into<String>) -> Self {
        self.styled(Style::Warning, words)
    }

    pub fn bad(self, words: impl Into<String>) -> Self {
        self.styled(Style::Bad, words)
    }

    pub fn number(self, x: f64) -> Self {
        self.math(Math::number(x))
    }

    pub fn math(mut self, math: impl Into<Math>) -> Self {
        self.pieces.push(Piece::Math(math.into()));
        self
    }

    pub fn append(mut self, more: impl Into<Text>) -> Self {
        self.pieces.extend(more.into().pieces);
        self
    }

    pub fn is_empty(&self) -> bool {
        self.pieces.is_empty()
    }

    /// The text as a terminal without colour shows it.
    pub fn to_plain(&self) -> Result<String> {
        super::screen::paint(self, super::Screen::PLAIN)
    }
}

impl From<&str> for Text {
    fn from(words: &str) -> Self {
        Self::new().plain(words)
    }
}

impl From<String> for Text {
    fn from(words: String) -> Self {
        Self::new().plain(words)
    }
}

impl From<Math> for Text {
    fn from(math: Math) -> Self {
        Self::new().math(math)
    }
}

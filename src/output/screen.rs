//! What a terminal can show, and one text coloured and wrapped for it.

use anstyle::AnsiColor;
use itertools::Itertools;
use textwrap::core::display_width;

use super::text::Piece;
use super::{Style, Text};
use crate::diagnostic::Result;

const GLUED_EQUALS: &str = "\u{a0}=\u{a0}";

#[derive(Clone, Copy, Debug)]
pub struct Screen {
    pub width: usize,
    pub height: usize,
    pub colour: bool,
    /// Whether long lines are broken. A pipe gets them whole.
    pub wraps: bool,
}

impl Screen {
    /// A pipe, a file, or the text inside JSON.
    pub const PLAIN: Self = Self { width: 120, height: 36, colour: false, wraps: false };
}

impl Style {
    pub fn ansi(self) -> anstyle::Style {
        let plain = anstyle::Style::new();
        match self {
            Self::Plain => plain,
            Self::Strong => plain.bold(),
            Self::Faint => plain.dimmed(),
            Self::Code | Self::Quoted => AnsiColor::Cyan.on_default(),
            Self::Good => AnsiColor::Green.on_default().bold(),
            Self::Warning => AnsiColor::Yellow.on_default().bold(),
            Self::Bad => AnsiColor::Red.on_default().bold(),
        }
    }

    pub fn paint(self, words: &str) -> String {
        format!("{0}{words}{0:#}", self.ansi())
    }
}

/// The pieces from left to right. A formula of several lines hangs under its first, or goes below if it would not fit.
pub(super) fn paint(text: &Text, screen: Screen) -> Result<String> {
    let (mut lines, mut top) = (vec![String::new()], 0);
    for piece in &text.pieces {
        let (painted, is_math) = match piece {
            Piece::Words(style, words) if screen.colour => (style.paint(words), false),
            Piece::Words(Style::Quoted, words) if !words.contains('`') => (format!("`{words}`"), false),
            Piece::Words(_, words) => (words.clone(), false),
            Piece::Math(math) => (math.terminal()?, true),
        };
        let parts = painted.split('\n').collect_vec();
        let widths = parts.iter().map(|part| display_width(part)).collect_vec();
        let mut column = if is_math && parts.len() > 1 { display_width(&lines[top]) } else { 0 };
        if screen.wraps && column > 0 && widths.iter().any(|width| column + width > screen.width) {
            (top, column) = (lines.len(), 0);
        }
        lines.resize(lines.len().max(top + parts.len()), String::new());
        for (line, part) in lines[top..].iter_mut().zip(&parts) {
            if column > 0 {
                *line += &" ".repeat(column.saturating_sub(display_width(line)));
            }
            *line += part;
        }
        // What follows a matrix goes beside its first row, and what follows anything else after its last.
        if !is_math || !widths.iter().all_equal() {
            top += parts.len() - 1;
        }
    }
    Ok(lines.join("\n"))
}

pub(super) fn wrap(text: &str, screen: Screen) -> String {
    if !screen.wraps {
        return text.into();
    }
    let fill = |line: &str| {
        let indent = &line[..line.len() - line.trim_start_matches(' ').len()];
        let options = textwrap::Options::new(screen.width)
            .subsequent_indent(&indent[..indent.len().min(screen.width / 2)])
            .word_separator(textwrap::WordSeparator::AsciiSpace)
            .word_splitter(textwrap::WordSplitter::NoHyphenation)
            .wrap_algorithm(textwrap::WrapAlgorithm::FirstFit);
        // `f = 2` stays on one line.
        textwrap::fill(&line.replace(" = ", GLUED_EQUALS), options).replace(GLUED_EQUALS, " = ")
    };
    text.split('\n').map(fill).join("\n")
}

//! Results as data, and their renderers.

mod export;
pub mod figure;
mod grid;
pub mod html;
mod json;
pub mod markdown;
mod math;
mod number;
mod prose;
mod screen;
mod table;
pub mod terminal;
mod text;
mod value;

use std::sync::Arc;

pub use json::Json;
pub use math::{Math, ends};
pub use number::{count, grouped};
pub use screen::Screen;
pub use table::{Cell, Table};
pub use text::{Style, Text};
pub use value::{is_numeric, numbers};

use figure::Figure;

/// The result of a statement: fields for programs, and blocks for people.
#[derive(Clone)]
pub struct Output {
    pub kind: &'static str,
    pub fields: Vec<(String, Json)>,
    pub blocks: Vec<Block>,
}

#[derive(Clone)]
pub enum Block {
    Heading(Text),
    Subheading(Text),
    /// A line or paragraph, wrapped to the screen.
    Line(Text),
    /// A user's text, in Markdown.
    Prose(String),
    /// Source text, shown as it is.
    Code(String),
    /// Statements, as they are typed.
    Statement(String),
    Table(Table),
    /// Drawn only where it is shown.
    Figure(Arc<Figure>),
    /// Space between parts, on a terminal.
    Gap,
}

impl Block {
    /// The block as part of a larger section.
    pub fn demoted(self) -> Self {
        if let Self::Heading(text) = self { Self::Subheading(text) } else { self }
    }

    pub fn figure(figure: Figure) -> Self {
        Self::Figure(Arc::new(figure))
    }
}

impl Output {
    pub fn new(kind: &'static str) -> Self {
        Self { kind, fields: Vec::new(), blocks: Vec::new() }
    }

    /// An output that is only a line of text.
    pub fn text(text: impl Into<Text>) -> Self {
        Self::new("text").line(text)
    }

    pub fn field(mut self, name: &str, value: impl Into<Json>) -> Self {
        self.fields.push((name.into(), value.into()));
        self
    }

    pub fn block(mut self, block: Block) -> Self {
        self.blocks.push(block);
        self
    }

    pub fn heading(self, text: impl Into<Text>) -> Self {
        self.block(Block::Heading(text.into()))
    }

    pub fn line(self, text: impl Into<Text>) -> Self {
        self.block(Block::Line(text.into()))
    }

    /// Paragraphs parted by blank lines, with `code` in backticks.
    pub fn prose(mut self, prose: &str) -> Self {
        for (index, paragraph) in prose.split("\n\n").filter(|paragraph| !paragraph.is_empty()).enumerate() {
            self.blocks.extend((index > 0).then_some(Block::Gap));
            self = self.line(Text::prose(&paragraph.split_whitespace().collect::<Vec<_>>().join(" ")));
        }
        self
    }

    pub fn code(self, source: impl Into<String>) -> Self {
        self.block(Block::Code(source.into()))
    }

    /// A script to try.
    pub fn example(self, script: &str) -> Self {
        self.gap().line(Text::new().faint("Example:")).block(Block::Statement(script.into()))
    }

    pub fn table(self, table: Table) -> Self {
        self.block(Block::Table(table))
    }

    pub fn figure(self, figure: Figure) -> Self {
        self.block(Block::figure(figure))
    }

    pub fn gap(self) -> Self {
        self.block(Block::Gap)
    }
}

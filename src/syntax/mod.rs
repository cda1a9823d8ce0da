//! Text to statements and trees with spans.
//!
//! [`tokens`] finds the words, [`statements`] groups them, and a command reads its own through [`Arguments`]. The
//! grammar parses each expression, and `resolve` makes an [`Ast`] of it. What `f(x)` or `ax` means depends on what is
//! defined, so that pass takes [`Names`].

mod arguments;
mod ast;
mod definition;
mod extent;
mod foreign;
mod grammar;
mod greek;
mod latex;
mod leibniz;
mod memo;
mod names;
mod parse;
pub mod print;
#[cfg(test)]
mod properties;
mod resolve;
mod setting;
mod split;
mod statement;
mod template;
#[cfg(test)]
mod tests;
mod token;
mod usage;

pub use arguments::Arguments;
pub use ast::{Ast, Connective, Node, Operator, Relation, looks_transposed};
pub use definition::{Assignment, Head, Parameter};
pub use foreign::function as foreign_function;
pub use greek::{GREEK, greek_letter};
pub use latex::{latex_matrix, latex_name, latex_text};
pub use names::{Meaning, Names, WithVariables, with_respelling};
pub use setting::{Invocation, Setting};
pub use statement::{Statement, is_incomplete, statements};
pub use template::Piece;
pub use token::{CLAUSE_WORDS, Token, TokenKind, is_accent, tokens};

use crate::diagnostic::Result;

/// Reads a text that is one expression.
pub fn parse_formula(text: &str, names: &dyn Names) -> Result<Ast> {
    Statement::part(&text.into(), 0..text.len()).formula(names)
}

//! The parser that pest generates, and a `Rule` for each rule of the grammar.

#[derive(pest_derive::Parser)]
#[grammar = "../grammar/gradus.pest"]
pub(super) struct Grammar;

//! A REPL for symbolic optimization.

pub mod calculus;
pub mod commands;
pub mod data;
pub mod diagnostic;
pub mod eval;
pub mod expr;
pub mod optimize;
pub mod output;
pub mod repl;
pub mod session;
pub mod syntax;
pub mod workspace;

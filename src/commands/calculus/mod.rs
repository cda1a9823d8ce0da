//! The statements that show working, and that write formulas out for other programs.

mod explain;
mod explain_matrices;
mod exponentials;
mod export;
mod latex;

use super::Command;

pub const COMMANDS: &[Command] = &[explain::COMMAND, latex::COMMAND, export::COMMAND];

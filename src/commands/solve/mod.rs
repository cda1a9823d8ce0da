//! Statements that find and judge optima outright.

mod bounds;
mod classify;
mod minimize;
mod stationary;

pub use bounds::bounds;

use super::Command;

pub const COMMANDS: &[Command] = &[minimize::MINIMIZE, minimize::MAXIMIZE, classify::COMMAND, stationary::COMMAND];

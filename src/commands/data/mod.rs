//! Loading data, and fitting models to it.

mod dataset;
mod estimates;
mod fit;

use super::Command;

pub const COMMANDS: &[Command] = &[dataset::COMMAND, fit::COMMAND];

//! Loading data, and fitting models to it.

mod dataset;

use super::Command;

pub const COMMANDS: &[Command] = &[dataset::COMMAND];

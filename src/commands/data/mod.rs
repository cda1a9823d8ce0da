//! Loading data, and fitting models to it.

mod dataset;
mod estimates;
mod fit;
mod report;
mod rows;

pub(super) use rows::Rows;

use super::Command;

pub const COMMANDS: &[Command] = &[dataset::COMMAND, fit::COMMAND];

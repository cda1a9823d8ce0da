//! Loading data, and fitting models to it.

mod dataset;
mod estimates;
mod fit;
mod model;
mod names;
mod report;
mod request;
mod rows;

pub(super) use rows::Rows;

use super::Command;

pub const COMMANDS: &[Command] = &[dataset::COMMAND, fit::COMMAND];

//! Statements that find and judge optima outright.

mod classify;
mod dual;
mod kkt;
mod lagrangian;
mod minimize;
mod stationary;

use super::Command;
use super::posed::Posed;

pub const COMMANDS: &[Command] = &[
    minimize::MINIMIZE,
    minimize::MAXIMIZE,
    classify::COMMAND,
    stationary::COMMAND,
    stationary::EXPLAIN,
    dual::COMMAND,
];

//! Statements that find and judge optima outright.

mod classify;
mod convex;
pub mod definite;
mod dual;
pub mod iterate;
mod kkt;
mod lagrangian;
mod minimize;
pub mod roots;
mod stationary;

use super::Command;
use super::posed::Posed;

pub const COMMANDS: &[Command] = &[
    minimize::MINIMIZE,
    minimize::MAXIMIZE,
    iterate::COMMAND,
    classify::COMMAND,
    stationary::COMMAND,
    stationary::EXPLAIN,
    dual::COMMAND,
    convex::COMMAND,
    definite::COMMAND,
];

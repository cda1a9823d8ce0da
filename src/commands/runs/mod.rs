//! Choosing an optimizer and stepping it.

mod back;
mod choose;
pub(super) mod constraints;
mod describe;
mod explain_step;
mod optimizer;
mod readings;
mod report;
mod run;
mod start;
mod step;
mod unroll;

pub use describe::{describe_optimizer, optimizer_table, option_names};
pub use readings::Readings;
pub use report::{report, status_text, with_evidence};
pub use start::read_point;

use super::Command;

pub const COMMANDS: &[Command] = &[
    choose::COMMAND,
    start::COMMAND,
    step::COMMAND,
    back::COMMAND,
    run::COMMAND,
    explain_step::COMMAND,
    optimizer::COMMAND,
    unroll::COMMAND,
];

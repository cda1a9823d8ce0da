//! Many runs at once, and pictures.

mod charts;
mod compare;
mod measures;
mod plot;
mod rate;
mod sweep;
mod trial;

use super::Command;
use crate::diagnostic::Result;
use crate::output::Table;
use crate::workspace::Workspace;
use crate::workspace::experiments::Latest;

pub const COMMANDS: &[Command] = &[compare::COMMAND, sweep::COMMAND, plot::COMMAND];

/// The whole table of the last comparison or sweep, unless a run has come since.
pub fn latest_table(workspace: &Workspace) -> Option<Result<Table>> {
    let experiments = &workspace.experiments;
    match experiments.latest {
        Some(Latest::Comparison) => experiments.comparison.as_deref().map(compare::whole_table),
        Some(Latest::Sweep) => experiments.sweep.as_deref().map(sweep::whole_table),
        None => None,
    }
}

//! Many runs at once, and pictures.

mod analyze;
mod compare;
mod plot;
mod rate;
mod results;
mod standings;
mod sweep;
mod trial;

use super::Command;
use crate::diagnostic::Result;
use crate::optimize::Problem;
use crate::output::Table;
use crate::workspace::Workspace;
use crate::workspace::experiments::Latest;

pub const COMMANDS: &[Command] = &[compare::COMMAND, sweep::COMMAND, analyze::COMMAND, plot::COMMAND];

/// The whole table of the last comparison or sweep, unless a run has come since.
pub fn latest_table(workspace: &Workspace) -> Option<Result<Table>> {
    let experiments = &workspace.experiments;
    match experiments.latest {
        Some(Latest::Comparison) => experiments.comparison.as_deref().map(standings::whole_table),
        Some(Latest::Sweep) => experiments.sweep.clone().map(results::whole_table).map(Ok),
        None => None,
    }
}

/// The names of the variables whose final values a table lists: all of them, unless they are many.
fn listed_coordinates(problem: &Problem) -> Vec<String> {
    const MOST: usize = 20;
    let count = if problem.dimension() <= MOST { problem.dimension() } else { 0 };
    (0..count).map(|i| problem.objective.name(i)).collect()
}

//! From functions, runs and experiments to figures: what to sample, over which ranges, and what to mark.

pub mod analysis;
mod base;
mod basins;
pub mod classes;
pub mod convergence;
pub mod curves;
mod feasible;
pub mod fit;
pub mod function;
pub mod path;
mod ranges;
mod roots;
pub mod scatter;
mod sections;
mod slice;
pub mod state;
mod stationary;
pub mod step;
pub mod sweep;
mod time;
mod view;

pub use view::{Over, View};

use crate::optimize::{Run, Status};
use crate::output::figure::thinned;
use crate::workspace::experiments::Entrant;
use crate::workspace::measures::cost_of_a_step;

/// Rough floating-point operations that one picture may spend on evaluating a function.
const WORK: u64 = 400_000_000;

/// How many evaluations of this cost fit in the budget, within bounds.
fn affordable(cost: u64, least: u64, most: u64) -> u64 {
    (WORK / cost.max(1)).clamp(least, most)
}

/// The steps of a run that are drawn.
fn drawn_steps(run: &Run, last: u64) -> Vec<u64> {
    thinned(last, affordable(cost_of_a_step(run), 40, 3000))
}

/// What a function's value is called on an axis: its name, or `f` for a bare formula.
fn height_name(name: &str) -> &str {
    if name.chars().all(|letter| letter.is_alphanumeric() || letter == '_') { name } else { "f" }
}

/// A run's name in a legend, with the reason why it ends early.
fn legend_name(entrant: &Entrant) -> String {
    match entrant.median().status() {
        status @ (Status::Diverged | Status::Undefined | Status::Unbounded) => format!("{}, {status}", entrant.label),
        _ => entrant.label.clone(),
    }
}

/// Whether a run has diverged or risen so far that showing all of it would hide the others.
fn is_diverging(run: &Run, first_value: f64) -> bool {
    let rise = run.problem().sense.shown(run.f() - first_value);
    matches!(run.status(), Status::Diverged | Status::Unbounded) || (run.status().is_open() && rise > first_value.abs())
}

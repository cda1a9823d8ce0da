//! A sweep as its best runs, and as a table of them all.

use std::sync::Arc;

use itertools::Itertools;

use super::listed_coordinates;
use crate::commands::runs;
use crate::diagnostic::Result;
use crate::diagnostic::digits::number;
use crate::optimize::Status;
use crate::output::{Cell, Json, Output, Table, Text, count, grouped};
use crate::workspace::experiments::{Factor, Sweep};
use crate::workspace::measures::status_at;

const LEADERS: usize = 5;

/// `fallback` stands for the best when no run ends at a finite value.
pub(super) fn report(sweep @ Sweep { optimizer, function, length, .. }: &Sweep, fallback: usize) -> Result<Output> {
    let finished = (0..sweep.values.len()).filter(|&run| sweep.values[run].is_finite());
    let lost = sweep.values.len() - finished.clone().count();
    let leaders = finished.k_smallest_by(LEADERS, |&a, &b| sweep.values[a].total_cmp(&sweep.values[b]).then(a.cmp(&b)));
    let leaders = leaders.collect_vec();
    let best = leaders.first().copied().unwrap_or(fallback);
    let run = (sweep.rerun)(best)?;

    let mut heading = format!("{} of {optimizer} on {function}, {length} each", count(sweep.values.len(), "run"));
    if lost > 0 {
        heading += &format!("; {} diverged or left the domain", grouped(lost));
    }
    let settings = || sweep.design.settings(best).map(|(factor, value)| (column(factor), value));
    let named = settings().map(|(name, value)| format!("{name} = {}", number(value))).join(", ");
    let columns = columns(sweep);
    let table = Table::new(&columns).with_rows(leaders.iter().map(|&run| numbers(sweep, run, columns.len())));
    let summary =
        runs::report(&run).field("settings", Json::object(settings().map(|(name, value)| (name, value.into()))));
    let output = Output::new("sweep").field("count", sweep.values.len()).field("best", summary.clone()).line(heading);
    let output = if leaders.len() > 1 { output.table(table) } else { output };
    let output = output.line(Text::new().strong(if leaders.is_empty() { "first: " } else { "best: " }).plain(named));
    Ok(summary.blocks.into_iter().fold(output, Output::block))
}

fn column(factor: &Factor) -> String {
    if factor.is_option { factor.name.clone() } else { format!("start_{}", factor.name) }
}

/// The settings, the final point if it is short, and the final value.
fn columns(sweep: &Sweep) -> Vec<String> {
    sweep.design.factors.iter().map(column).chain(listed_coordinates(&sweep.problem)).chain(["f".into()]).collect()
}

/// One run's cells in so many [`columns`].
fn numbers(sweep: &Sweep, run: usize, columns: usize) -> impl Iterator<Item = Cell> {
    let last = sweep.values[run];
    let if_finished = move |&value: &f64| Cell::from(last.is_finite().then_some(value));
    let settings = sweep.design.settings(run).map(|(_, value)| Cell::from(value));
    settings.chain(sweep.point(run).iter().map(if_finished)).take(columns - 1).chain([if_finished(&last)])
}

pub(super) fn whole_table(sweep: Arc<Sweep>) -> Table {
    let columns = columns(&sweep);
    Table::new(columns.iter().map(String::as_str).chain(["status"]))
        .with_computed_rows(sweep.values.len(), move |run| {
            Ok(numbers(&sweep, run, columns.len()).chain([status(&sweep, run)?.name().into()]).collect())
        })
}

/// A run that went down to a stationary point is judged by that. Any other is taken again, since only its history can
/// tell a cycle or a flight from slow progress.
fn status(sweep: &Sweep, run: usize) -> Result<Status> {
    let start = sweep.design.start(run).collect_vec();
    let (first, last) = (sweep.problem.objective.value(&start), sweep.values[run]);
    if !first.is_finite() {
        return Ok(Status::Undefined);
    }
    let arrival = (last.is_finite() && last < first).then(|| status_at(&sweep.problem, sweep.point(run), &start));
    match arrival.flatten() {
        Some(status) => Ok(status),
        None => Ok((sweep.rerun)(run)?.status()),
    }
}

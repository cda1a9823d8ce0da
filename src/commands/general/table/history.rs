//! A run's history as a table.

use std::collections::BTreeMap;
use std::iter;

use itertools::Itertools;

use crate::diagnostic::{Result, progress};
use crate::optimize::vector::norm;
use crate::optimize::{Row, Run};
use crate::output::{Cell, Table, ends, grouped};
use crate::past_limit;

const MAX_CELLS: u64 = 25_000_000;
/// Rows are replayed so many numbers at a time, however few of those are kept.
const BATCH_NUMBERS: usize = 1 << 20;

/// The steps `0, every, 2*every, ...` and the last, of which only the rows `from..until` are kept.
#[derive(Clone, Copy)]
pub struct Steps {
    pub every: u64,
    pub last: u64,
    pub from: u64,
    pub until: u64,
}

impl Steps {
    pub fn len(self) -> usize {
        (self.until - self.from) as usize
    }

    pub fn at(self, row: usize) -> u64 {
        (self.from + row as u64).saturating_mul(self.every).min(self.last)
    }
}

/// The rows at `steps`, or those at both ends, with the first so many `variables` and their state.
pub fn history(run: &Run, steps: Steps, most_rows: usize, variables: usize) -> Result<Table> {
    let row_count = steps.len().min(most_rows);
    let width = 3 + variables * (1 + run.method().state().len());
    if (row_count as u64).saturating_mul(width as u64) > MAX_CELLS {
        let (rows, columns, limit) = (grouped(row_count), grouped(width), grouped(MAX_CELLS));
        past_limit!(
            "{rows} rows of {columns} numbers are past the limit of {limit} for a table; use `every N` or `last N`"
        );
    }
    let mut columns =
        Columns::new((0..variables).map(|k| run.problem().objective.name(k)).collect(), !run.method().seeks_a_root());
    let (shown, mut rows) = (ends(steps.len(), most_rows), Vec::new());
    for batch in &shown.clone().flatten().chunks((BATCH_NUMBERS / run.point().len().max(1)).clamp(1, 1 << 14)) {
        progress::report("rows", rows.len() as u64, Some(row_count as u64));
        rows.extend(run.rows(batch.map(|row| steps.at(row)))?.into_iter().map(|row| columns.cells(row)));
    }
    rows.iter_mut().for_each(|row| row.resize(columns.headers.len(), Cell::Empty));
    if let Some(gap) = shown.into_iter().position(|row| row.is_none()) {
        rows.insert(gap, vec![Cell::Gap; columns.headers.len()]);
    }
    let mut table = Table::new(columns.headers).with_rows(rows);
    table.key_columns = vec![0, variables + 1];
    Ok(table)
}

/// A change of optimizer brings new state, so columns are added as they are met.
struct Columns {
    variables: Vec<String>,
    has_gradient: bool,
    headers: Vec<String>,
    /// The first column of each state, by its name and length.
    starts: BTreeMap<(String, usize), usize>,
}

impl Columns {
    fn new(variables: Vec<String>, has_gradient: bool) -> Self {
        let mut headers = [&["t".into()], &variables[..], &["f".into()]].concat();
        headers.extend(has_gradient.then(|| "grad_norm".into()));
        Self { variables, has_gradient, headers, starts: BTreeMap::new() }
    }

    fn cells(&mut self, row: Row) -> Vec<Cell> {
        let numbers =
            row.x[..self.variables.len()].iter().chain([&row.f]).chain(self.has_gradient.then_some(&row.grad_norm));
        let mut cells: Vec<Cell> = iter::once(row.t.into()).chain(numbers.map(|&x| x.into())).collect();
        for (state, values) in row.state {
            let is_listed = values.len() == 1 || values.len() == row.x.len();
            let (state, values) = if is_listed { (state, values) } else { (state + "_norm", vec![norm(&values)]) };
            let start = self.start_of(state, values.len());
            cells.resize(self.headers.len(), Cell::Empty);
            for (cell, x) in iter::zip(&mut cells[start..], values).take(self.variables.len()) {
                *cell = x.into();
            }
        }
        cells
    }

    fn start_of(&mut self, state: String, length: usize) -> usize {
        *self.starts.entry((state, length)).or_insert_with_key(|(state, _)| {
            let start = self.headers.len();
            match length {
                1 if self.variables.contains(state) => self.headers.push(format!("state_{state}")),
                1 => self.headers.push(state.clone()),
                _ => self.headers.extend(self.variables.iter().map(|name| format!("{state}_{name}"))),
            }
            start
        })
    }
}

//! The rows of a shuffled batch, copied side by side so that they can be read as an unshuffled one is.

use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock};

use crate::eval::prefetch;

/// How many rows ahead the memory is asked for one.
const AHEAD: usize = 16;

pub struct Gather {
    pub columns: Vec<Arc<Vec<f64>>>,
    /// Each cell of a row costs a cache miss in the columns. So after one epoch they are copied, row by row.
    by_rows: OnceLock<Vec<f64>>,
    gathered: AtomicUsize,
}

impl Gather {
    pub fn new(columns: Vec<Arc<Vec<f64>>>) -> Self {
        Self { columns, by_rows: OnceLock::new(), gathered: AtomicUsize::new(0) }
    }

    /// The rows at these positions of `order`, which counts from 1. Each column begins `stride` after the last.
    pub fn rows(&self, order: &[f64], positions: Range<usize>, out: &mut [f64], stride: usize) {
        let (width, row) = (self.columns.len(), |position: usize| order[position] as usize - 1);
        let is_due = || width > 1 && self.gathered.fetch_add(positions.len(), Ordering::Relaxed) >= order.len();
        let Some(by_rows) =
            self.by_rows.get().or_else(|| is_due().then(|| self.by_rows.get_or_init(|| self.transposed())))
        else {
            for (column, line) in self.columns.iter().zip(out.chunks_mut(stride)) {
                line.iter_mut().zip(positions.clone()).for_each(|(cell, position)| *cell = column[row(position)]);
            }
            return;
        };
        let cells = |position: usize| &by_rows[row(position) * width..][..width];
        for (lane, position) in positions.enumerate() {
            prefetch(cells((position + AHEAD).min(order.len() - 1)));
            out.chunks_exact_mut(stride).zip(cells(position)).for_each(|(line, &cell)| line[lane] = cell);
        }
    }

    fn transposed(&self) -> Vec<f64> {
        let mut by_rows = Vec::with_capacity(self.columns.len() * self.columns[0].len());
        (0..self.columns[0].len()).for_each(|row| by_rows.extend(self.columns.iter().map(|column| column[row])));
        by_rows
    }
}

//! Rows of numbers as they are gathered, with a record of what was left out on the way.

use std::borrow::Cow;

use itertools::Itertools;

use super::dataset::is_text;

/// How many unreadable cells of a column are kept for messages.
pub(super) const FAULTS_KEPT: usize = 16;

/// Why a line is not an ordinary row.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Oddity {
    Comment,
    Note,
    RepeatedHeader,
    Total,
    Short,
}

/// A cell that is neither a number nor missing.
pub(super) struct Fault {
    pub row: usize,
    pub line: usize,
    pub cell: String,
    /// Whether the line has no number at all, like the header of another table.
    pub is_all_text: bool,
}

#[derive(Default)]
pub(super) struct Rows {
    pub columns: Vec<Vec<f64>>,
    pub faults: Vec<Vec<Fault>>,
    pub oddities: Vec<(Oddity, usize)>,
    /// The row and line of each row that is labelled like a total, in a column of other labels.
    pub totals: Vec<(usize, usize)>,
}

impl Rows {
    pub fn new(width: usize, capacity: usize) -> Self {
        let columns = (0..width).map(|_| Vec::with_capacity(capacity)).collect();
        Self { columns, faults: (0..width).map(|_| Vec::new()).collect(), ..Self::default() }
    }

    pub fn len(&self) -> usize {
        self.columns[0].len()
    }

    /// Adds a row that may have text in it.
    pub fn push(&mut self, numbers: &[f64], cells: &[Cow<str>], line: usize) {
        let (row, is_all_text) = (self.len(), numbers.len() > 1 && numbers.iter().all(|number| number.is_nan()));
        self.columns.iter_mut().zip(numbers).for_each(|(column, &number)| column.push(number));
        for ((faults, &number), cell) in self.faults.iter_mut().zip(numbers).zip(cells) {
            if is_text(number) && faults.len() < FAULTS_KEPT {
                faults.push(Fault { row, line, cell: cell.chars().take(60).collect(), is_all_text });
            }
        }
    }

    pub fn append(&mut self, more: Self) {
        let offset = self.len();
        self.columns.iter_mut().zip(more.columns).for_each(|(column, more)| column.extend(more));
        for (faults, more) in self.faults.iter_mut().zip(more.faults) {
            let room = FAULTS_KEPT - faults.len();
            faults.extend(more.into_iter().take(room).map(|fault| Fault { row: fault.row + offset, ..fault }));
        }
        self.oddities.extend(more.oddities);
        self.totals.extend(more.totals.into_iter().map(|(row, line)| (row + offset, line)));
    }

    /// Removes the rows labelled as totals that do hold the sum or mean of the rows above, or of their own group.
    pub fn drop_totals(&mut self) {
        let mut is_total = vec![false; self.totals.len()];
        for column in &self.columns {
            let (mut start, mut all) = (0, (0.0, 0.0));
            for (&(row, _), is_total) in self.totals.iter().zip(&mut is_total) {
                let numbers = column[start..row].iter().filter(|value| !value.is_nan());
                let group = numbers.fold((0.0, 0.0), |(sum, count), value| (sum + value, count + 1.0));
                (start, all) = (row + 1, (all.0 + group.0, all.1 + group.1));
                let is_near = |expected: f64| (column[row] - expected).abs() < 2e-3 * expected.abs();
                *is_total |= [group, all].iter().any(|&(sum, count)| is_near(sum) || is_near(sum / count));
            }
        }
        let dropped = self.totals.drain(..).zip(is_total).filter_map(|(place, is)| is.then_some(place)).collect_vec();
        if dropped.is_empty() {
            return;
        }
        let find = |row: usize| dropped.binary_search_by_key(&row, |&(row, _)| row);
        for (column, faults) in self.columns.iter_mut().zip(&mut self.faults) {
            let mut rows = 0..;
            column.retain(|_| rows.next().is_some_and(|row| find(row).is_err()));
            faults.retain_mut(|fault| find(fault.row).map_err(|above| fault.row -= above).is_err());
        }
        self.oddities.extend(dropped.iter().map(|&(_, line)| (Oddity::Total, line)));
    }
}

//! Rows of numbers as they are gathered, with a record of what was left out on the way.

use std::borrow::Cow;

use rayon::prelude::*;

use super::summary::{Labelled, summaries};
use super::text::TextCells;
use crate::diagnostic::Error;

/// How many unreadable cells of a column are kept for messages.
pub(super) const FAULTS_KEPT: usize = 16;

/// So many columns share a cache line of a row, and are filled by one thread.
const NEIGHBOURS: usize = 8;

/// Why a line is not an ordinary row.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Anomaly {
    Comment,
    Note,
    RepeatedHeader,
    Total,
    /// Labelled like a total, but with rows below it.
    Kept,
    Short,
    /// With a flag after a number.
    Flagged,
}

/// A line that may part two tables.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Break {
    Blank,
    Note,
    /// Words in several columns, which are not the table's names.
    Heading,
    RepeatedHeader,
    /// A row with such a label in a column of numbers.
    Total,
}

/// A break, on this line, above this row.
#[derive(Clone, Copy)]
pub(super) struct Mark {
    pub kind: Break,
    pub row: usize,
    pub line: usize,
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
    /// NaN where a cell is missing or is text.
    pub columns: Vec<Vec<f64>>,
    /// The rows of one chunk, one after another, until they are appended. Writing many columns a cell at a time is slow.
    pending: Vec<f64>,
    pub text: Vec<TextCells>,
    pub faults: Vec<Vec<Fault>>,
    /// Each with its line.
    pub anomalies: Vec<(Anomaly, usize)>,
    /// The rows that are labelled like a summary.
    pub labelled: Vec<Labelled>,
    /// Those among the rows that are most likely subtotals.
    pub subtotals: Vec<Labelled>,
    pub marks: Vec<Mark>,
    /// The first line that cannot be a row, which is an error unless the table has ended by then.
    pub misfit: Option<(usize, Error)>,
}

impl Rows {
    pub fn new(width: usize, capacity: usize) -> Self {
        Self {
            columns: vec![Vec::new(); width],
            pending: Vec::with_capacity(width * capacity),
            text: vec![TextCells::default(); width],
            faults: (0..width).map(|_| Vec::new()).collect(),
            ..Self::default()
        }
    }

    pub fn len(&self) -> usize {
        self.columns[0].len() + self.pending.len() / self.columns.len()
    }

    #[inline]
    pub fn push_numbers(&mut self, numbers: &[f64]) {
        self.pending.extend_from_slice(numbers);
    }

    /// Adds a row that has text in the columns `words`.
    pub fn push(&mut self, numbers: &[f64], cells: &[Cow<str>], words: &[usize], line: usize) {
        let (row, is_all_text) = (self.len(), numbers.len() > 1 && numbers.iter().all(|number| number.is_nan()));
        self.push_numbers(numbers);
        for &column in words {
            let (cell, faults) = (&cells[column], &mut self.faults[column]);
            self.text[column].push(row, cell);
            if faults.len() < FAULTS_KEPT {
                faults.push(Fault { row, line, cell: cell.chars().take(60).collect(), is_all_text });
            }
        }
    }

    /// Puts the rows of these chunks in the columns, which get room for `capacity` rows in all.
    pub fn append(&mut self, chunks: Vec<Self>, capacity: usize) {
        let (width, mut offset) = (self.columns.len(), self.len());
        self.columns.par_chunks_mut(NEIGHBOURS).enumerate().for_each(|(group, columns)| {
            columns.iter_mut().for_each(|column| column.reserve(capacity.saturating_sub(column.len())));
            for chunk in &chunks {
                for (k, column) in (NEIGHBOURS * group..).zip(&mut *columns) {
                    column.extend(chunk.pending.chunks_exact(width).map(|row| row[k]));
                }
            }
        });
        for chunk in chunks {
            let count = chunk.len();
            self.append_records(chunk, offset);
            offset += count;
        }
    }

    /// All that is not numbers, of rows that begin at `offset`.
    fn append_records(&mut self, more: Self, offset: usize) {
        self.text.iter_mut().zip(&more.text).for_each(|(text, more)| text.append(more, offset));
        for (faults, more) in self.faults.iter_mut().zip(more.faults) {
            let room = FAULTS_KEPT - faults.len();
            faults.extend(more.into_iter().take(room).map(|fault| Fault { row: fault.row + offset, ..fault }));
        }
        self.anomalies.extend(more.anomalies);
        self.marks.extend(more.marks.into_iter().map(|mark| Mark { row: mark.row + offset, ..mark }));
        self.misfit = self.misfit.take().or(more.misfit);
        self.labelled
            .extend(more.labelled.into_iter().map(|labelled| Labelled { row: labelled.row + offset, ..labelled }));
    }

    /// Without the rows from this one on, which begin at this line.
    pub fn truncate(&mut self, row: usize, line: usize) {
        self.columns.iter_mut().for_each(|column| column.truncate(row));
        self.text.iter_mut().for_each(|text| text.truncate(row));
        self.faults.iter_mut().for_each(|faults| faults.retain(|fault| fault.row < row));
        self.labelled.retain(|labelled| labelled.row < row);
        self.anomalies.retain(|&(anomaly, at)| at < line || anomaly != Anomaly::Short);
        self.misfit.take_if(|(at, _)| *at >= line);
    }

    /// Drops the summaries below the last row. One above it stays: a single one may be a firm named Total, and several
    /// are for the user to leave out, unless the user has said where the table ends.
    pub fn drop_footer(&mut self, is_trusted: bool) {
        let mut found = summaries(&self.columns, &self.labelled);
        let is_chance = found.len() == 1;
        let in_footer =
            found.iter().rev().zip((0..self.len()).rev()).take_while(|(total, row)| total.row == *row).count();
        let footer = found.split_off(found.len() - in_footer);
        if let Some(first) = footer.first() {
            self.truncate(first.row, first.line);
        }
        self.anomalies.extend(footer.iter().map(|total| (Anomaly::Total, total.line)));
        self.anomalies.extend(found.iter().map(|total| (Anomaly::Kept, total.line)));
        found.retain(|total| !total.is_among_labels || !is_chance && !is_trusted);
        self.subtotals = found;
    }
}

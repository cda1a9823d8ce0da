//! Tables as data.

use std::sync::Arc;

use rayon::prelude::*;

use super::{Math, Text, ends};
use crate::diagnostic::digits::{DIGITS, rounded};
use crate::diagnostic::{Result, interrupt};

/// Rows are computed so many at a time, on all cores.
const BATCH: usize = 1024;
/// A longer table shows only its ends to people.
const MOST_ROWS_SHOWN: usize = 41;

#[derive(Clone)]
pub enum Cell {
    Empty,
    Integer(i64),
    Number(f64),
    Text(Text),
    /// Stands for rows or columns that are left out.
    Gap,
}

#[derive(Clone)]
pub struct Table {
    /// Empty if the table only lines up its cells, with no header or rules.
    pub columns: Vec<String>,
    pub rows: Rows,
    /// The significant digits that people see. Files for programs keep them all.
    pub digits: usize,
    /// Whether people see every row, however many.
    pub whole: bool,
    /// The columns that a narrow screen leaves out last.
    pub key_columns: Vec<usize>,
}

/// Cheap to clone, however many there are.
#[derive(Clone)]
pub enum Rows {
    Stored(Arc<Vec<Vec<Cell>>>),
    /// Each made only when it is shown or written.
    Computed {
        count: usize,
        row: Arc<dyn Fn(usize) -> Result<Vec<Cell>> + Send + Sync>,
    },
}

/// The rows of a table that people see, all of one length.
pub(super) struct Excerpt {
    pub rows: Vec<Vec<Cell>>,
    /// For each column, whether it has numbers.
    pub numeric: Vec<bool>,
}

impl Table {
    pub fn new(columns: impl IntoIterator<Item = impl Into<String>>) -> Self {
        let columns = columns.into_iter().map(Into::into).collect();
        Self { columns, rows: Rows::Stored(Arc::default()), digits: DIGITS, whole: false, key_columns: Vec::new() }
    }

    /// Lines with their parts under one another, such as labels and formulas.
    pub fn aligned() -> Self {
        Self::new([""; 0]).whole()
    }

    pub fn whole(self) -> Self {
        Self { whole: true, ..self }
    }

    /// Panics if the rows are computed.
    pub fn push(&mut self, row: impl IntoIterator<Item = impl Into<Cell>>) {
        let Rows::Stored(rows) = &mut self.rows else { panic!("computed rows cannot be added to") };
        Arc::make_mut(rows).push(row.into_iter().map(Into::into).collect());
    }

    pub fn with_rows(mut self, rows: impl IntoIterator<Item = impl IntoIterator<Item = impl Into<Cell>>>) -> Self {
        rows.into_iter().for_each(|row| self.push(row));
        self
    }

    pub fn with_computed_rows(
        self,
        count: usize,
        row: impl Fn(usize) -> Result<Vec<Cell>> + Send + Sync + 'static,
    ) -> Self {
        Self { rows: Rows::Computed { count, row: Arc::new(row) }, ..self }
    }

    pub fn row_count(&self) -> usize {
        match &self.rows {
            Rows::Stored(rows) => rows.len(),
            Rows::Computed { count, .. } => *count,
        }
    }

    fn row(&self, index: usize) -> Result<Vec<Cell>> {
        interrupt::check()?;
        match &self.rows {
            Rows::Stored(rows) => Ok(rows[index].clone()),
            Rows::Computed { row, .. } => row(index),
        }
    }

    /// The same table with only these rows, which count from 0.
    pub fn only(self, mut chosen: Vec<usize>) -> Self {
        chosen.retain(|&row| row < self.row_count());
        self.clone().with_computed_rows(chosen.len(), move |row| self.row(chosen[row]))
    }

    /// At `most` so many rows: those at each end, with a gap between. It keeps no hold on the others.
    pub fn ends(&self, most: usize) -> Result<Self> {
        Ok(Self { rows: Rows::Stored(Arc::new(self.end_rows(most)?)), ..self.clone() })
    }

    fn end_rows(&self, most: usize) -> Result<Vec<Vec<Cell>>> {
        let gap = || Ok(vec![Cell::Gap; self.columns.len().max(1)]);
        ends(self.row_count(), most).map(|row| row.map_or_else(gap, |row| self.row(row))).collect()
    }

    /// Shows `visit` each row in turn.
    pub(super) fn each_row(&self, mut visit: impl FnMut(&[Cell]) -> Result<()>) -> Result<()> {
        match &self.rows {
            Rows::Stored(rows) => rows.iter().try_for_each(|row| interrupt::check().and_then(|()| visit(row))),
            Rows::Computed { count, .. } => (0..*count).step_by(BATCH).try_for_each(|first| {
                let batch = (first..(first + BATCH).min(*count)).into_par_iter().map(|row| self.row(row));
                batch.collect::<Result<Vec<_>>>()?.iter().try_for_each(|row| visit(row))
            }),
        }
    }

    pub(super) fn excerpt(&self) -> Result<Excerpt> {
        let mut rows = self.end_rows(self.most_shown())?;
        let width = rows.iter().map(Vec::len).fold(self.columns.len(), usize::max);
        rows.iter_mut().for_each(|row| row.resize(width, Cell::Empty));
        let has_numbers = |column| rows.iter().any(|row| matches!(row[column], Cell::Integer(_) | Cell::Number(_)));
        Ok(Excerpt { numeric: (0..width).map(has_numbers).collect(), rows })
    }

    /// For each column, whether it has numbers, going by the ends of the table.
    pub(super) fn numeric_columns(&self) -> Result<Vec<bool>> {
        Ok(Self { whole: false, ..self.clone() }.excerpt()?.numeric)
    }

    pub(super) fn most_shown(&self) -> usize {
        if self.whole { usize::MAX } else { MOST_ROWS_SHOWN }
    }
}

impl Cell {
    pub(super) fn plain(&self, digits: usize) -> Result<String> {
        Ok(match self {
            Self::Empty => String::new(),
            Self::Integer(n) => n.to_string(),
            Self::Number(x) => rounded(*x, digits),
            Self::Text(text) => text.to_plain()?,
            Self::Gap => "…".into(),
        })
    }
}

impl From<f64> for Cell {
    fn from(x: f64) -> Self {
        Self::Number(x)
    }
}

impl<T: Into<Cell>> From<Option<T>> for Cell {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::Empty, Into::into)
    }
}

macro_rules! convert {
    ($($source:ty),* => |$value:ident| $cell:expr) => {$(
        impl From<$source> for Cell {
            fn from($value: $source) -> Self {
                $cell
            }
        }
    )*};
}

convert!(i32, u32, u64, usize => |n| Self::Integer(n as i64));
convert!(i64 => |n| Self::Integer(n));
convert!(&str, String, Math => |text| Self::Text(text.into()));
convert!(Text => |text| Self::Text(text));

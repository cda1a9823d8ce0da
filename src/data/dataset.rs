//! Named columns of numbers and text.

use std::sync::Arc;

use itertools::{EitherOrBoth, Itertools, izip};

use super::cell::{clean, fills_in, is_missing, plain_name};
use super::rows::FAULTS_KEPT;
use super::text::TextCells;
use crate::diagnostic::{Error, Result};
use crate::expr::{Array, Symbol};
use crate::fail;
use crate::syntax::tokens;

const NAMES_LISTED: usize = 12;

/// Whether a name has to be typed in backticks. `µg` does, since a formula reads it as a product.
fn needs_backticks(name: &str) -> bool {
    let is_word = name.starts_with(char::is_alphabetic) && name.chars().all(|c| c.is_alphanumeric() || c == '_');
    !is_word || !name.is_ascii() && tokens(name).len() > 1
}

/// Columns of equal length. Cloning shares the numbers.
#[derive(Clone, Debug, Default)]
pub struct Dataset {
    columns: Vec<Column>,
}

#[derive(Clone, Debug)]
pub struct Column {
    name: String,
    /// The name as it is compared in any letter case.
    loose_name: String,
    /// NaN where a cell is missing or is text.
    values: Arc<Vec<f64>>,
    /// Kept because its fingerprint reads every value.
    array: Array,
    range: Option<(f64, f64)>,
    missing: usize,
    text: Arc<TextCells>,
    /// For the first few rows that hold text, what to say when the column is used.
    faults: Vec<(usize, Error)>,
}

/// The least and the greatest. Comparisons with NaN are false, so gaps leave them alone.
fn range(values: &[f64]) -> Option<(f64, f64)> {
    // Running extremes that are independent let the compiler use vector instructions.
    let (mut lows, mut highs) = ([f64::INFINITY; 8], [f64::NEG_INFINITY; 8]);
    let mut take = |values: &[f64]| {
        for (low, high, &x) in izip!(&mut lows, &mut highs, values) {
            (*low, *high) = (if x < *low { x } else { *low }, if x > *high { x } else { *high });
        }
    };
    let (groups, rest) = values.as_chunks::<8>();
    groups.iter().for_each(|group| take(group));
    take(rest);
    lows.into_iter().reduce(f64::min).zip(highs.into_iter().reduce(f64::max)).filter(|(low, high)| low <= high)
}

impl Column {
    pub(super) fn new(name: String, values: Vec<f64>, text: TextCells, faults: Vec<(usize, Error)>) -> Self {
        let (range, gaps) = (range(&values), values.iter().filter(|x| x.is_nan()).count());
        let values = Arc::new(values);
        Self {
            loose_name: loosely(&name),
            array: Array::column(Symbol::new(&name), values.clone()),
            name,
            values,
            range,
            missing: gaps - text.len(),
            text: Arc::new(text),
            faults,
        }
    }

    fn of_numbers(name: String, values: Vec<f64>) -> Self {
        Self::new(name, values, TextCells::default(), Vec::new())
    }

    /// With these rows, which ascend, as cells that are no numbers, so that using them gives the error.
    pub(super) fn rejecting(self, rows: &[usize], error: impl Fn(usize) -> Error) -> Self {
        let (mut values, mut faults) = (Arc::unwrap_or_clone(self.values), self.faults);
        let numbers = rows.iter().copied().enumerate().filter(|&(_, row)| !values[row].is_nan()).collect_vec();
        numbers.iter().for_each(|&(_, row)| values[row] = f64::NAN);
        let text = self.text.iter().merge(numbers.iter().map(|&(_, row)| (row, ""))).collect();
        faults.splice(..0, numbers.iter().take(FAULTS_KEPT).map(|&(k, row)| (row, error(k))));
        Self::new(self.name, values, text, faults)
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    /// The numbers, NaN where one is missing. Fails, naming the cell, if any cell is neither.
    pub fn values(&self) -> Result<&Arc<Vec<f64>>> {
        match self.faults.first() {
            Some((_, fault)) => Err(fault.clone()),
            None if self.text() > 0 => fail!("column `{}` holds text, not numbers", self.name),
            None => Ok(&self.values),
        }
    }

    /// The [`Column::values`] as formulas hold them.
    pub fn array(&self) -> Result<&Array> {
        self.values().map(|_| &self.array)
    }

    /// NaN where a cell is no number, for whatever reason.
    pub(super) fn cells(&self) -> &[f64] {
        &self.values
    }

    /// How many cells are blank, `NA` or the like.
    pub fn missing(&self) -> usize {
        self.missing
    }

    /// How many cells are neither numbers nor missing.
    pub fn text(&self) -> usize {
        self.text.len()
    }

    /// The least and greatest number, if there is any.
    pub fn range(&self) -> Option<(f64, f64)> {
        self.range
    }

    fn followed_by(&self, more: &Self) -> Self {
        let (offset, mut text) = (self.values.len(), TextCells::clone(&self.text));
        text.append(&more.text, offset);
        let faults =
            self.faults.iter().cloned().chain(more.faults.iter().map(|(row, fault)| (row + offset, fault.clone())));
        Self::new(self.name.clone(), [&self.values[..], &more.values].concat(), text, faults.collect())
    }

    fn select(&self, rows: &[usize]) -> Self {
        let moved = |(row, fault): &(usize, Error)| Some((rows.binary_search(row).ok()?, fault.clone()));
        let values = rows.iter().map(|&row| self.values[row]).collect();
        let text = self.text.iter().merge_join_by(rows.iter().enumerate(), |(row, _), (_, kept)| row.cmp(kept));
        let text = text.filter_map(EitherOrBoth::both).map(|((_, cell), (row, _))| (row, cell)).collect();
        Self::new(self.name.clone(), values, text, self.faults.iter().filter_map(moved).collect())
    }
}

fn loosely(name: &str) -> String {
    plain_name(name).to_lowercase().replace(' ', "_")
}

impl Dataset {
    /// A dataset from numbers in memory, NaN where one is missing.
    pub fn new(columns: Vec<(String, Vec<f64>)>) -> Result<Self> {
        if let Some(name) = columns.iter().map(|(name, _)| name).duplicates().next() {
            fail!("there are two columns named `{name}`");
        }
        if let Some(((a, first), (b, second))) = columns.iter().tuple_windows().find(|(a, b)| a.1.len() != b.1.len()) {
            fail!("column `{a}` has {} values but `{b}` has {}", first.len(), second.len());
        }
        Ok(Self::of(columns.into_iter().map(|(name, values)| Column::of_numbers(name, values)).collect()))
    }

    pub(super) fn of(columns: Vec<Column>) -> Self {
        Self { columns }
    }

    pub fn rows(&self) -> usize {
        self.columns.first().map_or(0, |column| column.values.len())
    }

    pub fn columns(&self) -> &[Column] {
        &self.columns
    }

    /// The column with exactly this name.
    pub fn column(&self, name: &str) -> Option<&Column> {
        self.columns.iter().find(|column| column.name == name)
    }

    /// The column with this name in any letter case, with spaces for its underscores, or with unreadable characters
    /// for those outside ASCII, if there is only one.
    pub fn column_in_any_case(&self, name: &str) -> Option<&Column> {
        let name = loosely(name);
        self.columns.iter().filter(|column| fills_in(&name, &column.loose_name)).exactly_one().ok()
    }

    /// The column with exactly this name, or else the one that has it in another spelling.
    pub fn find(&self, name: &str) -> Option<&Column> {
        self.column(name).or_else(|| self.column_in_any_case(name))
    }

    /// The columns from `first` through `last`, in the order of the file.
    pub fn column_range(&self, first: &str, last: &str) -> Result<&[Column]> {
        let (start, end) = (self.position(first)?, self.position(last)?);
        if start > end {
            fail!("column `{first}` comes after `{last}`");
        }
        Ok(&self.columns[start..=end])
    }

    fn position(&self, name: &str) -> Result<usize> {
        self.find(name).and_then(|column| self.columns.element_offset(column)).ok_or_else(|| self.no_column(name))
    }

    /// Adds a column that is 1 where the column `name` has the text `label`, and otherwise 0. Returns its name.
    pub fn add_indicator(&mut self, name: &str, label: &str) -> Result<String> {
        let (column, wanted) = (&self.columns[self.position(name)?], clean(label.as_bytes()));
        let mut matches = vec![0.0; self.rows()];
        column.text.iter().filter(|(_, cell)| *cell == wanted).for_each(|(row, _)| matches[row] = 1.0);
        if !matches.contains(&1.0) {
            let hint = match column.text() {
                0 => format!("it was read as numbers, such as 1 for yes and days for dates: compare `{name}` with one"),
                _ if is_missing(label) => "such a cell is read as missing; give the group another name".into(),
                _ => "letter case matters".into(),
            };
            return Err(Error::new(format!("no cell of the column `{name}` is \"{label}\"")).hint(hint));
        }
        let name = format!("{name} = \"{label}\"");
        self.columns.push(Column::of_numbers(name.clone(), matches));
        Ok(name)
    }

    /// Turns a column of labels into numbers, which are positions in the sorted list that is returned.
    pub fn number_labels(&mut self, name: &str) -> Result<Vec<String>> {
        let position = self.position(name)?;
        let column = &mut self.columns[position];
        let numbers = column.values.iter().enumerate().filter(|(_, value)| !value.is_nan());
        let numbers = numbers.map(|(row, value)| (row, value.to_string())).collect_vec();
        let cells = || column.text.iter().chain(numbers.iter().map(|(row, number)| (*row, number.as_str())));
        let labels = cells().map(|(_, cell)| cell).unique().sorted().collect_vec();
        let mut values = vec![f64::NAN; column.values.len()];
        cells().for_each(|(row, cell)| values[row] = labels.partition_point(|label| *label < cell) as f64);
        let labels = labels.into_iter().map(String::from).collect();
        *column = Column::of_numbers(column.name.clone(), values);
        Ok(labels)
    }

    /// The error for a name that is no column, with the nearest one or a list of them.
    pub fn no_column(&self, name: &str) -> Error {
        let mut names = self.columns.iter().map(Column::name);
        let error =
            Error::new(format!("there is no column `{name}`")).hint(self.listing()).suggest(name, names.clone());
        match names.find(|known| needs_backticks(known) && known.to_lowercase().starts_with(&name.to_lowercase())) {
            Some(known) => error.hint(format!("write `{known}`, with its backticks")),
            None => error,
        }
    }

    /// The first few names, for a hint.
    pub fn listing(&self) -> String {
        let more = if self.columns.len() > NAMES_LISTED { ", ..." } else { "" };
        let names = self.columns.iter().map(Column::name).take(NAMES_LISTED).join("`, `");
        [format!("the columns are `{names}`{more}")].into_iter().chain(self.advice_on_names()).join("; ")
    }

    /// How to type a name that is not one word, if a column of numbers has one.
    pub fn advice_on_names(&self) -> Option<String> {
        let name = &self.columns.iter().find(|column| column.range.is_some() && needs_backticks(&column.name))?.name;
        Some(format!("type a name like `{name}` with its backticks, or rename the columns by `with names = [t, y]`"))
    }

    /// Whether the two are copies of one dataset.
    pub fn is(&self, other: &Self) -> bool {
        let is_same = |(a, b): (&Column, &Column)| a.name == b.name && Arc::ptr_eq(&a.values, &b.values);
        self.columns.len() == other.columns.len() && self.columns.iter().zip(&other.columns).all(is_same)
    }

    /// With `more` rows below, which must have the same columns, in any order.
    pub fn followed_by(&self, more: &Self) -> Result<Self> {
        if let Some(extra) = more.columns.iter().find(|column| self.find(&column.name).is_none()) {
            return Err(self.no_column(&extra.name));
        }
        let joined = |column: &Column| match more.find(&column.name) {
            Some(below) => Ok(column.followed_by(below)),
            None => Err(Error::new(format!("the new rows have no column `{}`", column.name)).hint(self.listing())),
        };
        Ok(Self::of(self.columns.iter().map(joined).try_collect()?))
    }

    /// Parts of these sizes, drawn at random. Each keeps the order of the rows.
    pub fn split(&self, sizes: &[usize], seed: u64) -> Vec<Self> {
        let mut rows = (0..self.rows()).collect_vec();
        fastrand::Rng::with_seed(seed).shuffle(&mut rows);
        let mut rows = rows.into_iter();
        sizes.iter().map(|&size| self.select(&rows.by_ref().take(size).sorted().collect_vec())).collect()
    }

    /// The given rows, which ascend and count from 0. A text cell in a row left out no longer matters.
    pub fn select(&self, rows: &[usize]) -> Self {
        if rows.len() == self.rows() {
            return self.clone();
        }
        Self::of(self.columns.iter().map(|column| column.select(rows)).collect())
    }
}

//! One of the first lines of a file, as the shapes of its cells.

use std::ops::Range;

use itertools::Itertools;

use super::cell::{UNREADABLE, clean, comment, is_missing};
use super::format::is_value;
use super::records::Record;
use super::separator::Separator;
use super::{flags, number};

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) enum Shape {
    Value,
    Missing,
    Text,
}

pub(super) struct SampledLine {
    pub number: usize,
    /// Without the mark that opens a comment.
    pub cells: Vec<String>,
    pub shapes: Vec<Shape>,
    /// In aligned text, the characters that each cell covers.
    pub extents: Vec<Range<usize>>,
    pub is_comment: bool,
}

impl Shape {
    fn of(cell: &str) -> Self {
        match cell {
            _ if is_missing(cell) => Self::Missing,
            _ if is_value(cell) => Self::Value,
            _ => Self::Text,
        }
    }
}

impl SampledLine {
    pub fn new(record: &Record, separator: Separator, flags: &[String]) -> Self {
        let mut cells = record.cells.iter().map(|cell| clean(cell).into_owned()).collect_vec();
        let mut extents = record.extents.clone();
        cells.iter_mut().for_each(|cell| cell.truncate(flags::flagged(cell, flags).map_or(cell.len(), str::len)));
        // A first cell like `#12` may be a label or a row commented out; either way the line has the shape of a row.
        let is_label = cells.len() > 1 && cells[0].get(1..).is_some_and(|rest| rest.starts_with(char::is_alphanumeric));
        let is_row = is_label && is_value(&cells[1]) && !separator.is_aligned();
        let text = cells.first().and_then(|cell| comment(cell)).filter(|_| !is_row).map(String::from);
        let is_comment = text.is_some();
        match text {
            Some(text) if text.is_empty() && separator.is_aligned() => {
                cells.remove(0);
                extents.remove(0);
            }
            Some(text) => cells[0] = text,
            None => {}
        }
        let shapes = cells.iter().map(|cell| Shape::of(cell)).collect();
        Self { number: record.line, cells, shapes, extents, is_comment }
    }

    pub fn has_values(&self) -> bool {
        self.shapes.contains(&Shape::Value)
    }

    pub fn is_row(&self) -> bool {
        !self.is_comment && self.has_values()
    }

    pub fn filled(&self) -> impl Iterator<Item = &str> {
        self.cells.iter().map(String::as_str).filter(|cell| !cell.is_empty())
    }

    /// The cells that are plain numbers.
    pub fn numbers(&self) -> Vec<f64> {
        self.filled().filter_map(|cell| number::readings(cell).into_iter().flatten().next()).collect()
    }

    pub fn is_units(&self) -> bool {
        let is_named = |cell: &str| cell.starts_with(['(', '[']) && !is_value(cell) || number::is_unit(cell);
        let is_unit = |cell: &&str| is_named(cell) || cell.strip_prefix(['-', '1', UNREADABLE]) == Some("");
        2 * self.filled().filter(is_unit).count() > self.filled().count()
            && (!self.has_values() || self.filled().any(is_named))
    }

    /// As in `Gain: 10` or `mode = fast`.
    pub fn is_setting(&self) -> bool {
        let is_key = |cell: &str| cell.ends_with([':', '=']);
        self.filled().any(is_key) && !self.filled().last().is_some_and(is_key)
    }
}

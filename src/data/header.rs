//! Which of the first lines of a file names the columns, and where the rows begin.

use std::ops::RangeInclusive;

use itertools::Itertools;

use super::cell::{is_word, starts_with_letter};
use super::line::{SampledLine, Shape};
use super::separator::Separator;

const YEARS: RangeInclusive<f64> = 1700.0..=2200.0;

/// Places among the lines.
pub(super) struct Top {
    pub header: Option<usize>,
    /// The line that follows the header and its units.
    pub start: usize,
}

/// The first lines of a file, in which most rows have the `typical` shapes.
pub(super) struct Survey<'a> {
    pub lines: &'a [SampledLine],
    pub typical: &'a [Shape],
    pub separator: Separator,
}

impl Survey<'_> {
    pub fn top(&self) -> Top {
        let anchor = self.first_typical_row();
        // Between spaces any short sentence has the shape of a header, so one must stand right above its rows.
        let is_prose = |line: &SampledLine| !line.is_comment && !line.has_values() && !line.is_units();
        let is_in_reach =
            |&last: &usize| !self.separator.is_aligned() || !self.lines[last + 1..anchor].iter().any(is_prose);
        match self.lines[..anchor].iter().rposition(|line| self.is_header(line)).filter(is_in_reach) {
            Some(last) => self.under_words(last, anchor),
            None => self.without_plain_header(anchor),
        }
    }

    fn first_typical_row(&self) -> usize {
        let Self { lines, typical, .. } = *self;
        // Settings such as `Rate,100` above the header look like the rows of a table that starts with text.
        let header = lines.iter().position(|line| self.is_header(line));
        let earliest = header.filter(|_| typical[0] == Shape::Text).unwrap_or(0);
        let is_typical = |&at: &usize| !lines[at].is_comment && lines[at].shapes == typical;
        (earliest..lines.len()).chain(0..earliest).find(is_typical).unwrap_or(0)
    }

    /// `last` is the last line above the `anchor` row that could be a header. It may hold the units of the one before.
    fn under_words(&self, last: usize, anchor: usize) -> Top {
        let lines = self.lines;
        let above = lines[..last].last().filter(|line| self.is_header(line));
        let names_all = |line: &SampledLine| line.filled().unique().count() >= self.typical.len().max(3);
        let is_second = above.is_some_and(|above| lines[last].is_units() || names_all(above) && !above.is_units());
        let units = lines[last + 1..anchor].iter().take_while(|line| line.is_units()).count();
        Top { header: Some(last - usize::from(is_second)), start: last + 1 + units }
    }

    /// The names may be numbers, or stand in a comment, or be missing.
    fn without_plain_header(&self, anchor: usize) -> Top {
        let Self { lines, typical, .. } = *self;
        let is_full_row = |line: &SampledLine| {
            let is_setting = line.is_setting() && typical[0] == Shape::Value;
            line.is_row() && self.covers(line) && line.cells.len() >= typical.len() && !is_setting
        };
        let first = lines[..anchor].iter().position(is_full_row).unwrap_or(anchor);
        let (line, below) = (&lines[first], &lines[first + 1..]);
        let has_word = line.shapes.iter().zip(typical).any(|pair| pair == (&Shape::Text, &Shape::Value));
        // As in `wavelength,10,20`.
        let is_mixed_header = has_word && starts_with_letter(&line.cells[0]) && below[0].number == line.number + 1;
        let is_commented_header = |above: &SampledLine| self.has_names(above) && above.cells.len() == typical.len();
        if is_mixed_header {
            Top { header: Some(first), start: first + 1 }
        } else if lines[..first].last().is_some_and(is_commented_header) {
            Top { header: Some(first - 1), start: first }
        } else if counts_columns(line, below) {
            Top { header: Some(first), start: first + 1 }
        } else {
            let is_title = has_word && self.separator.is_aligned();
            Top { header: None, start: first + usize::from(is_title) }
        }
    }

    fn is_header(&self, line: &SampledLine) -> bool {
        !line.is_comment && self.has_names(line)
    }

    fn has_names(&self, line: &SampledLine) -> bool {
        let names_numbers = |(cell, &shape): (&String, &Shape)| shape == Shape::Value && is_word(cell);
        // An oscilloscope puts its settings beside the units, in columns that the rows leave empty.
        let has_values = match self.separator.is_aligned() || line.shapes.first() != Some(&Shape::Text) {
            true => line.has_values(),
            false => line
                .shapes
                .iter()
                .zip(self.typical)
                .any(|(&own, &usual)| own == Shape::Value && usual != Shape::Missing),
        };
        self.covers(line) && !has_values && !line.is_setting() && line.cells.iter().zip(self.typical).any(names_numbers)
    }

    /// Whether the line has a cell for most of the numeric columns, and is more than a title.
    fn covers(&self, line: &SampledLine) -> bool {
        let (cells, typical) = (&line.cells, self.typical);
        if self.separator.is_aligned() {
            return cells.len() == typical.len() || cells.len() + 1 == typical.len() && cells.len() > 1;
        }
        let numeric = typical.iter().positions(|&shape| shape == Shape::Value).collect_vec();
        let named = numeric.iter().filter(|&&at| cells.get(at).is_some_and(|cell| !cell.is_empty())).count();
        let is_title = line.filled().count() == 1 && !cells[0].is_empty();
        2 * named >= numeric.len() && !(is_title && typical.iter().skip(1).any(|&shape| shape != Shape::Missing))
    }
}

/// Whether a line of numbers names the columns: it is a run of years, or a longer run such as wavelengths that lies
/// apart from all the numbers `below` it. The rows below must not be such runs themselves.
fn counts_columns(line: &SampledLine, below: &[SampledLine]) -> bool {
    let is_years = |numbers: &[f64]| numbers.iter().all(|year| year.fract() == 0.0 && YEARS.contains(year));
    let run = line.numbers();
    let rows = below.iter().filter(|line| line.is_row()).map(SampledLine::numbers).collect_vec();
    if run.len() < 2 || rows.is_empty() || !is_monotonic(&run) {
        return false;
    } else if is_years(&run) {
        return !is_years(&rows[0]);
    }
    let (first, last) = (run[0], run[run.len() - 1]);
    let is_apart = rows.iter().flatten().all(|number| !(first.min(last)..=first.max(last)).contains(number));
    let is_like_rows = rows.iter().all(|row| is_evenly_spaced(row));
    run.len() > 2 && is_evenly_spaced(&run) && is_apart && !is_like_rows && !run.contains(&0.0) && rows.len() > 1
}

fn is_monotonic(numbers: &[f64]) -> bool {
    numbers.is_sorted_by(|a, b| a < b) || numbers.is_sorted_by(|a, b| a > b)
}

/// To within the rounding of an instrument's scale.
fn is_evenly_spaced(numbers: &[f64]) -> bool {
    numbers.iter().tuple_windows().all(|(a, b, c)| ((c - b) - (b - a)).abs() <= 0.02 * (b - a).abs())
}

//! Marks after numbers, as in `300*`, with which a table calls a value provisional or sends the reader to a footnote.

use std::borrow::Cow;
use std::ops::Range;

use itertools::Itertools;

use super::format::is_value;
use super::layout::Layout;
use super::line::{SampledLine, Shape};

const MARKS: &[char] = &['*', '†', '‡', '§'];

/// Whether it is a flag and nothing more. `letters` are those that the user has named.
fn is_flag(cell: &str, letters: &[String]) -> bool {
    let is_footnote = matches!(cell.as_bytes(), [b'[', letter, b']'] if letter.is_ascii_lowercase());
    !cell.is_empty() && cell.chars().all(|c| MARKS.contains(&c)) || is_footnote || letters.iter().any(|own| own == cell)
}

/// The number in a cell that has a flag after it.
pub(super) fn flagged<'a>(cell: &'a str, letters: &[String]) -> Option<&'a str> {
    if cell.ends_with(|c: char| c.is_ascii_digit()) {
        return None;
    }
    let (number, flag) = cell.split_at(cell.rfind(|c: char| c.is_ascii_digit() || c == '%')? + 1);
    (is_flag(flag.trim(), letters) && is_value(number)).then_some(number)
}

/// Takes the flag off each number, and tells whether there was one.
pub(super) fn strip(cells: &mut [Cow<str>], letters: &[String]) -> bool {
    let mut has_flag = false;
    for cell in cells {
        if let Some(length) = flagged(cell, letters).map(str::len) {
            cell.to_mut().truncate(length);
            has_flag = true;
        }
    }
    has_flag
}

/// In aligned text a flag may be a cell of its own. Stars there may also be a missing value, so they are flags only if
/// the line then has the table's cells, or if they stand past its last column.
pub(super) fn drop_apart(
    cells: &mut Vec<Cow<str>>,
    extents: &mut Vec<Range<usize>>,
    layout: &Layout,
    letters: &[String],
) -> bool {
    let follows_number = |&k: &usize| is_flag(&cells[k], letters) && is_value(&cells[k - 1]);
    let mut places = (1..extents.len()).filter(follows_number).collect_vec();
    let width = layout.names.len();
    if cells.len() != width + places.len() {
        let last = layout.extents.get(width.saturating_sub(1));
        let is_under_last = |own: &Range<usize>| last.is_some_and(|last| last.start < own.end && own.start < last.end);
        let is_padded = extents.iter().tuple_windows().any(|(a, b)| b.start > a.end + 2);
        places.retain(|&k| k + 1 == cells.len() && (k >= width || is_padded && is_under_last(&extents[k - 1])));
    }
    for &k in places.iter().rev() {
        cells.remove(k);
        extents.remove(k);
    }
    !places.is_empty()
}

/// Before the table's width is known, a flag of its own is one that ends its line or hugs its number, if the lines with
/// no such cell are as long as it is without them. A column of nothing but stars stays.
pub(super) fn drop_likely(lines: &mut [SampledLine], letters: &[String]) {
    let places = |SampledLine { cells, extents, shapes, .. }: &SampledLine| {
        let gap = |k: usize| extents[k].start - extents[k - 1].end;
        let is_padded = (1..extents.len()).any(|k| gap(k) > 1);
        let is_close = |k: usize| k + 1 == cells.len() || is_padded && gap(k) == 1;
        let is_likely = |&k: &usize| shapes[k - 1] == Shape::Value && is_flag(&cells[k], letters) && is_close(k);
        (1..extents.len()).filter(is_likely).collect_vec()
    };
    let places = lines.iter().map(places).collect_vec();
    let plain = lines.iter().zip(&places).filter(|(line, places)| places.is_empty() && !line.is_comment);
    let lengths = plain.map(|(line, _)| line.cells.len()).counts();
    let lines_of = |length: usize| lengths.get(&length).copied().unwrap_or(0);
    for (line, places) in lines.iter_mut().zip(places) {
        if lines_of(line.cells.len()) < lines_of(line.cells.len() - places.len()) {
            for &k in places.iter().rev() {
                line.cells.remove(k);
                line.extents.remove(k);
                line.shapes.remove(k);
            }
        }
    }
}

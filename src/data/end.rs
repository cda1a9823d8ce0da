//! Where a table ends: at a break, if what follows has another shape. Instruments put their results there.

use std::cell::LazyCell;

use super::cell::starts_with_digit;
use super::layout::Layout;
use super::rows::{Break, Mark, Rows};

/// The first break below the table, if more rows follow it.
pub(super) fn find(rows: &Rows, layout: &Layout) -> Option<Mark> {
    let misfits_above = LazyCell::new(|| {
        let running = (0..rows.len()).scan(0, |count, row| {
            *count += usize::from(!fits(rows, row, layout));
            Some(*count)
        });
        [0].into_iter().chain(running).collect::<Vec<_>>()
    });
    // Most rows must agree on either side, so that one bad cell ends nothing.
    let changes_shape = |row: usize| {
        let (above, all) = (|| misfits_above[row], || misfits_above[rows.len()]);
        !fits(rows, row, layout) && 2 * above() < row && 2 * (all() - above()) > rows.len() - row
    };
    let is_double_spaced = rows.marks.iter().filter(|mark| mark.kind == Break::Blank).count() > rows.len().max(4) / 2;
    let first_note = rows.marks.iter().find(|mark| mark.kind == Break::Note).map(|mark| mark.row);
    let ends = |marks: &&[Mark]| {
        let (row, has) = (marks[0].row, |kind| marks.iter().any(|mark| mark.kind == kind));
        let is_apart = has(Break::Note) || has(Break::Blank) && !is_double_spaced;
        let is_footer = || rows.labelled.iter().rev().take_while(|total| total.row >= row).count() == rows.len() - row;
        // Results have the shape of labelled rows, so there the first title below a gap has to do.
        let has_title = !layout.key.is_number && has(Break::Blank) && is_apart && first_note == Some(row);
        (1..rows.len()).contains(&row)
            && !has(Break::RepeatedHeader)
            && (is_apart && has(Break::Heading)
                || has_title
                || (is_apart || has(Break::Total)) && changes_shape(row) && !is_footer())
    };
    rows.marks.chunk_by(|a, b| a.row == b.row).find(ends).map(|marks| marks[0])
}

/// Whether a row starts as the table's do. Where that is with a label, it must also have most of their cells.
fn fits(rows: &Rows, row: usize, Layout { key, .. }: &Layout) -> bool {
    if key.is_number {
        let is_mistyped = || rows.text[key.column].get(row).is_some_and(starts_with_digit);
        return !rows.columns[key.column][row].is_nan() || is_mistyped();
    }
    let is_filled =
        |column: usize, row: usize| !rows.columns[column][row].is_nan() || rows.text[column].get(row).is_some();
    let others = |row: usize| (key.column + 1..rows.columns.len()).filter(|&column| is_filled(column, row)).count();
    is_filled(key.column, row) && 2 * others(row) > others(0)
}

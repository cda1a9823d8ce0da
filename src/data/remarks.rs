//! What a user is told about a file: the lines skipped, what was assumed, and why a cell is no number.

use itertools::Itertools;

use super::cell::UNREADABLE;
use super::format::{Format, Kind};
use super::layout::Layout;
use super::rows::{Anomaly, Fault, Rows};
use super::summary::Labelled;
use super::{flags, time};
use crate::diagnostic::Error;

const ENCODING_ADVICE: &str = "the file is not UTF-8; name its encoding, as in `with encoding = \"windows-1252\"`";

pub(super) const FORMULA_ADVICE: &str =
    "a formula has no stored value until a spreadsheet program has opened and saved the file";

pub(super) fn dialect(layout: &Layout, formats: &[Format]) -> String {
    let marks = if formats.iter().any(Format::shows_decimal_commas) { ", with decimal commas" } else { "" };
    match layout.names.len() {
        1 => format!("a single column{marks}"),
        _ => format!("separated by {}{marks}", layout.separator),
    }
}

pub(super) fn on_columns(names: &[String], formats: &[Format]) -> impl Iterator<Item = String> {
    let garbled = names.iter().find(|name| name.contains(UNREADABLE));
    let garbled = garbled.map(|name| format!("the name `{name}` has an unreadable character: {ENCODING_ADVICE}"));
    let doubtful = formats.iter().find_map(|format| format.doubtful.as_ref());
    let doubtful = doubtful.map(|cell| {
        format!("took the mark in `{cell}` for a decimal one, not for thousands; `decimal` overrules that")
    });
    garbled.into_iter().chain(doubtful)
}

pub(super) fn on_lines(layout: &Layout, rows: &Rows) -> Vec<String> {
    let above = |line: usize, what: &str| match line {
        ..=1 => None,
        2 => Some(format!("skipped line 1, above the {what}")),
        _ => Some(format!("skipped lines 1 to {}, above the {what}", line - 1)),
    };
    let mut notes =
        Vec::from_iter(layout.header.map_or(above(layout.start, "first row"), |line| above(line, "header")));
    if let Some(line) = layout.header.filter(|_| layout.is_header_in_doubt) {
        notes.push(format!("took the numbers on line {line} for names; `header = none` reads them as a row"));
    }
    notes.extend(
        layout.units.map(|line| format!("skipped line {line}, taken for units; `header = {line}` takes it for names")),
    );
    for (anomaly, group) in &rows.anomalies.iter().sorted().chunk_by(|(anomaly, _)| *anomaly) {
        let lines = group.map(|(_, line)| line).collect_vec();
        let listed = match lines.len() {
            1 => format!("line {}", lines[0]),
            2..=5 => format!("lines {}", lines.iter().join(", ")),
            count => format!("lines {} and {} more", lines[..4].iter().join(", "), count - 4),
        };
        notes.push(match anomaly {
            Anomaly::Comment => format!("skipped the comment on {listed}"),
            Anomaly::Note => format!("skipped the note on {listed}"),
            Anomaly::RepeatedHeader => format!("skipped the repeated header on {listed}"),
            Anomaly::Total => format!("skipped the totals on {listed}"),
            Anomaly::Kept => format!("kept what may be totals on {listed}, since more rows follow"),
            Anomaly::Flagged => format!("read the numbers on {listed} without the flags after them"),
            Anomaly::Short => format!("too few cells on {listed}: the last columns count as missing there"),
        });
    }
    notes
}

pub(super) fn on_end(last: usize) -> String {
    format!("the table ends on line {last}, and what is below has another shape; `header` or `last` reads other lines")
}

pub(super) fn on_subtotal(Labelled { line, cell, .. }: &Labelled, labels: &str, file: &str) -> Error {
    Error::new(format!("row {line} of \"{file}\" is labelled `{cell}`, and seems to sum up other rows")).hint(format!(
        "leave it out, as in `d[{labels} != \"{cell}\"]`, or say where the table ends by `with last = LINE`"
    ))
}

pub(super) fn on_code(code: f64, column: &str, file: &str) -> Error {
    let code = if code.abs() < 1e15 { code.to_string() } else { format!("{code:e}") };
    Error::new(format!(
        "{code} in column `{column}` of \"{file}\" is far from the other values, like a code for a missing one"
    ))
    .hint(format!(
        "add `with missing = {code}` to the `data` statement, or `with missing = none` if it is a true value"
    ))
}

/// What to say when a formula uses a column with this cell in it.
pub(super) fn on_cell(
    Fault { line, cell, is_all_text, .. }: &Fault,
    format: &Format,
    column: &str,
    file: &str,
) -> Error {
    let shown: String = cell.chars().map(|c| if c.is_control() { ' ' } else { c }).collect();
    let error =
        |problem: &str| Error::new(format!("`{shown}` in row {line}, column `{column}` of \"{file}\" {problem}"));
    match (format.readings(cell), format.kind) {
        ([Some(day_first), Some(month_first)], Kind::Date) => {
            error(&format!("is ambiguous: {} or {}", time::written(day_first), time::written(month_first)))
                .hint("add `with dates = \"dmy\"` (day first) or `with dates = \"mdy\"` to the `data` statement")
        }
        ([Some(point), Some(comma)], _) => error(&format!("is ambiguous: {point} or {comma}")).hint(format!(
            "add `with decimal = \".\"` for {point}, or `with decimal = \",\"` for {comma}, to the `data` statement"
        )),
        _ if cell.starts_with('=') => error("is a formula with no stored value").hint(FORMULA_ADVICE),
        _ if cell.contains(UNREADABLE) => error("is not a number").hint(ENCODING_ADVICE),
        _ if *is_all_text && !format.is_text => error("is not a number").hint(format!(
            "add `with last = {}` if the table ends there, or `with header = {line}` for a table that starts there",
            line - 1
        )),
        _ if let Some(letter) = letter_after_number(cell) => error("is not a number").hint(format!(
            "if `{letter}` is a flag, add `with flags = \"{letter}\"` to the `data` statement; or correct it, or add `with missing = \"{shown}\"`"
        )),
        _ if format.is_text => error("is not a number").hint("the column holds text"),
        (_, kind) => {
            let expected = match kind {
                Kind::Number => "is not a number",
                Kind::Date => "is not a date",
                Kind::Clock => "is not a time",
                Kind::Truth => "is neither true nor false",
            };
            error(expected).hint(format!("correct it, or add `with missing = \"{shown}\"` to the `data` statement"))
        }
    }
}

fn letter_after_number(cell: &str) -> Option<&str> {
    let letter = &cell[cell.rfind(|c: char| c.is_ascii_digit())? + 1..].trim();
    Some(*letter).filter(|letter| letter.len() <= 3 && flags::flagged(cell, &[letter.to_string()]).is_some())
}

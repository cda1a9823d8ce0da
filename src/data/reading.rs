//! A dataset, with an account of how its file was understood.

use itertools::{Itertools, izip};
use rustc_hash::FxHashSet;

use super::format::{Format, Kind};
use super::layout::Layout;
use super::rows::{Fault, Oddity, Rows};
use super::{Column, Dataset, Options, time};
use crate::diagnostic::{Error, Result};
use crate::fail;

#[derive(Debug)]
pub struct Reading {
    pub dataset: Dataset,
    /// The kind of file, such as "separated by semicolons, with decimal commas".
    pub dialect: Option<String>,
    /// For each column, what its numbers stand for, where that needs saying.
    pub meanings: Vec<Option<String>>,
    /// What was skipped or assumed.
    pub notes: Vec<String>,
}

impl From<Dataset> for Reading {
    fn from(dataset: Dataset) -> Self {
        Self { meanings: vec![None; dataset.columns().len()], dataset, dialect: None, notes: Vec::new() }
    }
}

impl Reading {
    /// The meaning of a column of words.
    pub const TEXT: &str = "text";

    pub(super) fn new(rows: Rows, formats: &[Format], layout: &Layout, file: &str, options: &Options) -> Result<Self> {
        if rows.len() == 0 {
            fail!("it has no rows of numbers");
        }
        let mut notes = skipped(layout, &rows);
        let is_empty =
            |values: &[f64], faults: &[Fault]| faults.is_empty() && values.iter().all(|value| value.is_nan());
        let mut columns = izip!(&layout.names, formats, rows.columns, rows.faults).collect_vec();
        columns.retain(|(name, _, values, faults)| !(name.is_empty() && is_empty(values, faults)));
        let names = names(columns.iter().map(|(name, ..)| name.as_str()).collect(), options, &mut notes)?;

        // All the dates share an origin and a unit, so that two columns can be subtracted.
        let dates = || columns.iter().filter(|(_, format, ..)| format.kind == Kind::Date).flat_map(|column| &column.2);
        let origin =
            options.origin.unwrap_or_else(|| dates().copied().filter(|date| !date.is_nan()).fold(f64::MAX, f64::min));
        let whole_days = dates().all(|date| date.is_nan() || date % time::DAY == 0.0);
        let seconds = ("seconds", time::SECOND);
        let date_unit = options.time.unwrap_or(if whole_days { ("days", time::DAY) } else { seconds });
        let clock_unit = options.time.unwrap_or(seconds);

        let finish = |((_, format, mut values, faults), name): ((_, &Format, Vec<f64>, Vec<Fault>), String)| {
            let mut measure = |origin: f64, unit: f64| {
                values.iter_mut().filter(|value| !value.is_nan()).for_each(|value| *value = (*value - origin) / unit);
            };
            let meaning = match format.kind {
                _ if format.is_text && format.kind == Kind::Number => Some(Self::TEXT.into()),
                Kind::Number if format.unit.as_deref() == Some("%") => {
                    Some("percentages as fractions: 50% is 0.5".into())
                }
                Kind::Number => format.unit.as_ref().map(|unit| format!("in {unit}")),
                Kind::Truth => Some("1 for true or yes, 0 for false or no".into()),
                Kind::Date => {
                    measure(origin, date_unit.1);
                    (origin < f64::MAX).then(|| format!("{} since {}", date_unit.0, time::written(origin)))
                }
                Kind::Clock => {
                    measure(0.0, clock_unit.1);
                    Some(format!("{} since 0:00, from hours:minutes[:seconds]", clock_unit.0))
                }
            };
            let faults = faults.iter().map(|fault| (fault.row, explain(fault, format, &name, file))).collect();
            (Column::new(name, values, faults), meaning)
        };
        let (columns, meanings) = columns.into_iter().zip(names).map(finish).unzip();

        let has_commas = formats.iter().any(Format::shows_decimal_commas);
        let dialect = match layout.names.len() {
            1 => "a single column".into(),
            _ => format!("separated by {}", layout.separator),
        } + if has_commas { ", with decimal commas" } else { "" };
        Ok(Self { dataset: Dataset::of(columns), dialect: Some(dialect), meanings, notes })
    }
}

/// A distinct name for every column.
fn names(in_file: Vec<&str>, options: &Options, notes: &mut Vec<String>) -> Result<Vec<String>> {
    let given = options.names.iter().map(String::as_str).collect_vec();
    if !given.is_empty() && given.len() != in_file.len() {
        fail!("it has {} columns, but `names` lists {}", in_file.len(), given.len());
    }
    let written = if given.is_empty() { in_file } else { given };
    if written.iter().all(|name| name.is_empty()) {
        notes.push("found no header; `with names = [x, y]` names the columns".into());
    }
    let mut taken: FxHashSet<_> = written.iter().map(|name| name.to_string()).collect();
    let mut seen = FxHashSet::default();
    let distinct = |(index, name): (usize, &str)| {
        if !name.is_empty() && seen.insert(name.to_owned()) {
            return name.to_owned();
        }
        let mut new = if name.is_empty() { format!("col{}", index + 1) } else { format!("{name}_{}", index + 1) };
        while !taken.insert(new.clone()) {
            new.push('_');
        }
        if !name.is_empty() && notes.len() < 12 {
            notes.push(format!("column {} is also named `{name}`, and is called `{new}` here", index + 1));
        }
        new
    };
    Ok(written.into_iter().enumerate().map(distinct).collect())
}

fn skipped(layout: &Layout, rows: &Rows) -> Vec<String> {
    let above = |line: usize, what: &str| match line {
        ..=1 => None,
        2 => Some(format!("skipped line 1, above the {what}")),
        _ => Some(format!("skipped lines 1 to {}, above the {what}", line - 1)),
    };
    let mut notes =
        Vec::from_iter(layout.header.map_or(above(layout.start, "first row"), |line| above(line, "header")));
    notes.extend(
        layout.units.map(|line| format!("skipped line {line}, taken for units; `header = {line}` takes it for names")),
    );
    for (oddity, group) in &rows.oddities.iter().sorted().chunk_by(|(oddity, _)| *oddity) {
        let lines = group.map(|(_, line)| line).collect_vec();
        let listed = match lines.len() {
            1 => format!("line {}", lines[0]),
            2..=5 => format!("lines {}", lines.iter().join(", ")),
            count => format!("lines {} and {} more", lines[..4].iter().join(", "), count - 4),
        };
        notes.push(match oddity {
            Oddity::Comment => format!("skipped the comment on {listed}"),
            Oddity::Note => format!("skipped the note on {listed}"),
            Oddity::RepeatedHeader => format!("skipped the repeated header on {listed}"),
            Oddity::Total => format!("skipped the totals on {listed}"),
            Oddity::Short => format!("too few cells on {listed}: the last columns count as missing there"),
        });
    }
    notes
}

/// What to say when a formula uses a column with this cell in it.
fn explain(Fault { line, cell, is_all_text, .. }: &Fault, format: &Format, column: &str, file: &str) -> Error {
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
        _ if *is_all_text && !format.is_text => error("is not a number").hint(format!(
            "add `with last = {}` if the table ends there, or `with header = {line}` for a table that starts there",
            line - 1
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

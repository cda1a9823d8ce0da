//! A dataset, with an account of how its file was understood.

use itertools::{Itertools, izip};
use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::cell::UNREADABLE;
use super::format::{Format, Kind};
use super::layout::{Layout, no_numbers};
use super::rows::{Fault, Rows};
use super::text::TextCells;
use super::{Column, Dataset, Options, code, remarks, time};
use crate::diagnostic::Result;
use crate::fail;

/// Past so many notes, columns are renamed without one.
const MOST_NOTES: usize = 12;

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
            return Err(no_numbers());
        }
        let mut notes = remarks::on_lines(layout, &rows);
        let mut drafts = izip!(&layout.names, formats, rows.columns, rows.text, rows.faults)
            .map(|(name, format, values, text, faults)| Draft { name, format, values, text, faults })
            .collect_vec();
        drafts.retain(|draft| !draft.is_void());
        let names = names(drafts.iter().map(|draft| draft.name).collect(), layout, options, &mut notes)?;
        notes.extend(remarks::on_columns(&names, formats));

        let calendar = Calendar::new(&drafts, options);
        let (labels, row_count) = (names[0].clone(), drafts[0].values.len());
        let subtotals = rows.subtotals.iter().map(|total| total.row).collect_vec();
        let finish = |(mut draft, name): (Draft, String)| {
            let meaning = draft.measure(&calendar);
            let explain = |fault: &Fault| (fault.row, remarks::on_cell(fault, draft.format, &name, file));
            let faults = draft.faults.iter().map(explain).collect();
            let mut column = Column::new(name.clone(), draft.values, draft.text, faults);
            if !subtotals.is_empty() {
                column = column.rejecting(&subtotals, |k| remarks::on_subtotal(&rows.subtotals[k], &labels, file));
            }
            let may_have_codes = draft.format.kind == Kind::Number && !options.has_no_codes;
            if let Some((code, rows)) = may_have_codes.then(|| code::suspect(&column)).flatten() {
                column = column.rejecting(&rows, |_| remarks::on_code(code, &name, file));
            }
            (column, meaning)
        };
        let (columns, meanings) =
            drafts.into_par_iter().zip(names).with_min_len(1 + (1 << 16) / row_count.max(1)).map(finish).unzip();
        Ok(Self { dataset: Dataset::of(columns), dialect: Some(remarks::dialect(layout, formats)), meanings, notes })
    }
}

/// A column as it was parsed.
struct Draft<'a> {
    name: &'a str,
    format: &'a Format,
    values: Vec<f64>,
    text: TextCells,
    faults: Vec<Fault>,
}

impl Draft<'_> {
    /// Whether it has neither a name nor a cell, as after a separator at the end of each line.
    fn is_void(&self) -> bool {
        self.name.is_empty() && self.faults.is_empty() && self.values.iter().all(|value| value.is_nan())
    }

    /// Brings dates and times to their unit, and says what the numbers stand for.
    fn measure(&mut self, calendar: &Calendar) -> Option<String> {
        let mut count_from = |origin: f64, unit: time::Unit| {
            let known = self.values.iter_mut().filter(|value| !value.is_nan());
            known.for_each(|value| *value = (*value - origin) / unit.length);
        };
        match (self.format.kind, self.format.unit.as_deref()) {
            (Kind::Number, _) if self.format.is_text => Some(Reading::TEXT.into()),
            (Kind::Number, Some("%")) => Some("percentages as fractions: 50% is 0.5".into()),
            (Kind::Number, unit) => unit.map(|unit| format!("in {unit}")),
            (Kind::Truth, _) => Some("1 for true or yes, 0 for false or no".into()),
            (Kind::Date, _) => {
                let origin = calendar.origin?;
                count_from(origin, calendar.date_unit);
                Some(format!("{} since {}", calendar.date_unit.name, time::written(origin)))
            }
            (Kind::Clock, _) => {
                count_from(0.0, calendar.clock_unit);
                Some(format!("{} since 0:00, from hours:minutes[:seconds]", calendar.clock_unit.name))
            }
        }
    }
}

/// All the dates of a file share an origin and a unit, so that two columns can be subtracted.
struct Calendar {
    origin: Option<f64>,
    date_unit: time::Unit,
    clock_unit: time::Unit,
}

impl Calendar {
    fn new(drafts: &[Draft], options: &Options) -> Self {
        let columns = drafts.iter().filter(|draft| draft.format.kind == Kind::Date);
        let mut dates = columns.flat_map(|draft| &draft.values).copied().filter(|date| !date.is_nan());
        let origin = options.origin.or_else(|| dates.clone().reduce(f64::min));
        let natural_unit = if dates.all(time::is_midnight) { time::DAYS } else { time::SECONDS };
        Self {
            origin,
            date_unit: options.time.unwrap_or(natural_unit),
            clock_unit: options.time.unwrap_or(time::SECONDS),
        }
    }
}

/// A distinct name for every column.
fn names<'a>(
    in_file: Vec<&'a str>,
    layout: &Layout,
    options: &'a Options,
    notes: &mut Vec<String>,
) -> Result<Vec<String>> {
    let given = options.names.iter().map(String::as_str).collect_vec();
    if !given.is_empty() && given.len() != in_file.len() {
        fail!("it has {} columns, but `names` lists {}", in_file.len(), given.len());
    }
    let written = if given.is_empty() { in_file } else { given };
    if written.iter().all(|name| name.is_empty()) {
        let line = layout.start;
        notes.push(format!(
            "found no header; `with names = [x, y]` names the columns, or `header = {line}` takes that line for names"
        ));
    }
    let mut taken: FxHashSet<_> = written.iter().map(|name| name.to_string()).collect();
    // Nothing tells which of two names that read alike is the one typed in full, so neither keeps it.
    let mut seen: FxHashSet<_> =
        written.iter().copied().filter(|name| name.contains(UNREADABLE)).duplicates().collect();
    let distinct = |(index, name): (usize, &'a str)| {
        if !name.is_empty() && seen.insert(name) {
            return name.to_owned();
        }
        let mut new = if name.is_empty() { format!("col{}", index + 1) } else { format!("{name}_{}", index + 1) };
        while !taken.insert(new.clone()) {
            new.push('_');
        }
        if !name.is_empty() && notes.len() < MOST_NOTES {
            notes.push(format!("column {} is also named `{name}`, and is called `{new}` here", index + 1));
        }
        new
    };
    Ok(written.into_iter().enumerate().map(distinct).collect())
}

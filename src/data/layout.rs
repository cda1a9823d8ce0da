//! Finding the table in the first lines of a file: the separator that makes the most of them numbers.

use std::cmp::Reverse;
use std::ops::Range;

use itertools::Itertools;
use rayon::prelude::*;

use super::cell::{is_blank, plain_name};
use super::chunks::Chunk;
use super::header::{Survey, Top};
use super::line::{SampledLine, Shape};
use super::options::Header;
use super::records::{Record, Records};
use super::separator::Separator;
use super::{Options, flags};
use crate::diagnostic::{Error, Result};
use crate::fail;

const MAX_COLUMNS: usize = 100_000;

/// How many lines with numbers decide where the table begins. Separators are all scored on the whole first chunk.
const SAMPLE: usize = 200;

pub(super) struct Layout {
    pub separator: Separator,
    /// One for each column, empty where the file gives none.
    pub names: Vec<String>,
    pub header: Option<usize>,
    /// Whether the header was found, not given, and could pass for a row of numbers.
    pub is_header_in_doubt: bool,
    /// A line of labels between the header and the rows.
    pub units: Option<usize>,
    /// The line of the first row, or of a note just before it.
    pub start: usize,
    /// In aligned text, the characters that each name covers.
    pub extents: Vec<Range<usize>>,
    pub key: Key,
    /// How much of the text this reading turns into numbers.
    score: usize,
}

/// The first column that most rows fill.
pub(super) struct Key {
    pub column: usize,
    pub is_number: bool,
}

impl Layout {
    pub fn find(head: &Chunk, options: &Options) -> Result<Self> {
        let separators = options.separator.map_or_else(|| Separator::candidates(&head.text).collect(), |one| vec![one]);
        let (layouts, errors): (Vec<_>, Vec<_>) = separators
            .into_par_iter()
            .map(|separator| Self::with(separator, head, options))
            .collect::<Vec<_>>()
            .into_iter()
            .partition_result();
        let best = layouts.into_iter().min_by_key(|layout: &Self| Reverse((layout.score, layout.names.len() > 1)));
        let hint =
            options.separator.map(|given| format!("the cells may not be between {given}: leave out `separator`"));
        best.ok_or_else(|| {
            errors.into_iter().find(|error| *error != no_numbers()).unwrap_or(Error { hint, ..no_numbers() })
        })
    }

    fn with(separator: Separator, head: &Chunk, options: &Options) -> Result<Self> {
        let all = sample(separator, head, options)?;
        let last = all.iter().positions(|line| line.is_row() && options.is_below_header(line.number)).nth(SAMPLE - 1);
        let lines = &all[..last.map_or(all.len(), |last| last + 1)];
        let typical = typical_shapes(lines, options).ok_or_else(no_numbers)?;
        let Top { header, start } = match options.header {
            Header::Found => Survey { lines, typical, separator }.top(),
            Header::Absent => Top { header: None, start: lines.iter().position(SampledLine::is_row).unwrap_or(0) },
            Header::At(number) => match lines.iter().position(|line| line.number == number) {
                Some(header) => Top { header: Some(header), start: header + 1 },
                None => fail!("line {number} has no column names"),
            },
        };
        let units = header.filter(|header| start > header + 1).map(|header| lines[header + 1].number);
        let (header, body) = (header.map(|header| &lines[header]), &lines[start.min(lines.len() - 1)..]);
        let rows = body.iter().filter(|line| line.is_row()).collect_vec();

        let mut names = header.map_or_else(Vec::new, |line| line.cells.iter().map(|name| plain_name(name)).collect());
        let mut extents = header.unwrap_or(&body[0]).extents.clone();
        if names.len() + 1 == typical.len() && separator != Separator::COMMA && starts_with_labels(&rows) {
            names.insert(0, String::new());
            extents.insert(0, rows[0].extents.first().cloned().unwrap_or_default());
        } else if header.is_none() {
            names.resize(typical.len(), String::new());
        }
        if names.len() > MAX_COLUMNS {
            fail!("it has more than the limit of {MAX_COLUMNS} columns");
        }
        let column = typical.iter().take(names.len()).position(|&shape| shape != Shape::Missing).unwrap_or(0);
        Ok(Self {
            key: Key { column, is_number: typical[column] == Shape::Value },
            separator,
            score: score(&all[lines.len() - body.len()..], &names, header, separator),
            names,
            header: header.map(|line| line.number),
            is_header_in_doubt: options.header == Header::Found && header.is_some_and(SampledLine::is_row),
            units,
            start: body[0].number,
            extents,
        })
    }
}

pub(super) fn no_numbers() -> Error {
    Error::new("it has no rows of numbers")
}

/// The lines that are not blank.
fn sample(separator: Separator, head: &Chunk, options: &Options) -> Result<Vec<SampledLine>> {
    let text = separator.tighten(&head.text);
    let (mut records, mut record) = (Records::new(&text, head.line, separator), Record::default());
    let (mut lines, mut rows) = (Vec::new(), 0);
    while records.upcoming().is_some_and(|line| options.reaches(line)) {
        match records.read(&mut record) {
            // A fault among the rows is no reason to prefer another separator; it is reported when they are parsed.
            Err(_) if rows > 0 => break,
            result => result?,
        }
        let line = SampledLine::new(&record, separator, &options.flags);
        rows += usize::from(line.is_row() && options.is_below_header(line.number));
        if !line.cells.iter().all(|cell| is_blank(cell)) {
            lines.push(line);
        }
    }
    flags::drop_likely(&mut lines, &options.flags);
    Ok(lines)
}

/// The shapes of the rows that together hold the most numbers, unless a table of as many rows stands above them.
fn typical_shapes<'a>(lines: &'a [SampledLine], options: &Options) -> Option<&'a [Shape]> {
    let rows = lines.iter().filter(|line| line.is_row() && options.is_below_header(line.number));
    let values = |shapes: &[Shape]| shapes.iter().filter(|&&shape| shape == Shape::Value).count();
    let patterns = rows.map(|line| &line.shapes[..]).counts().into_iter();
    let (most, count) =
        patterns.max_by_key(|&(shapes, count)| (count * values(shapes), shapes.len(), Reverse(shapes)))?;
    let above = &lines[..lines.iter().position(|line| line.is_row() && line.shapes == most)?];
    let is_table = |(names, rows): &(&[SampledLine], &[SampledLine])| {
        let (names, first) = (&names[names.len() - 1], &rows[0]);
        let is_named = !names.has_values() && names.filled().count() == first.shapes.len();
        let is_numeric = first.is_row() && first.shapes[0] == Shape::Value && values(&first.shapes) > 1;
        is_named && is_numeric && rows.len() >= count && options.is_below_header(first.number)
    };
    let table = above.chunk_by(|a, b| a.shapes == b.shapes).tuple_windows().find(is_table);
    Some(table.map_or(most, |(_, rows)| &rows[0].shapes))
}

/// Whether the first column labels the rows, which R and pandas write with no name above it.
fn starts_with_labels(rows: &[&SampledLine]) -> bool {
    let index = |line: &SampledLine| line.cells[0].parse::<u32>().ok();
    let is_aligned_index =
        |(a, b): (&&SampledLine, &&SampledLine)| !a.extents.is_empty() && index(a).is_some() && index(a) < index(b);
    !rows.is_empty()
        && (rows.iter().all(|line| line.shapes[0] == Shape::Text) || rows.iter().tuple_windows().all(is_aligned_index))
}

/// The characters that become numbers, counted four times over when a header names their columns.
fn score(body: &[SampledLine], names: &[String], header: Option<&SampledLine>, separator: Separator) -> usize {
    let rows = body.iter().filter(|line| line.is_row()).collect_vec();
    let fits = |line: &&&SampledLine| match line.shapes.get(names.len()..) {
        Some(extra) => !extra.contains(&Shape::Value),
        None => !separator.is_aligned(),
    };
    let is_named = |column: usize| header.is_none() || column == 0 || !names[column].is_empty();
    let characters = |line: &&SampledLine| -> usize {
        let values = line.shapes.iter().positions(|&shape| shape == Shape::Value);
        values
            .filter(|&column| column < names.len() && is_named(column))
            .map(|column| line.cells[column].len() + 1)
            .sum()
    };
    // Any title names a single column, so that reading has to account for every line.
    let is_only_title = |header: &SampledLine| {
        let is_unbroken = rows.iter().zip(header.number + 1..).all(|(line, number)| line.number == number);
        names.len() == 1 && (header.is_comment || !is_unbroken || header.filled().any(|name| name.contains(',')))
    };
    let weight = if header.is_none_or(is_only_title) { 1 } else { 4 };
    weight * rows.iter().filter(fits).map(characters).sum::<usize>()
}

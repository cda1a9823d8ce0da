//! Finding the table in the first lines of a file: its separator, its header and its first row.

use std::cmp::Reverse;
use std::ops::Range;

use itertools::Itertools;

use super::chunks::Chunk;
use super::format::is_value;
use super::records::{Record, Records, Separator, clean, plain_name};
use super::{Options, number};
use crate::diagnostic::{Error, Result};
use crate::fail;

const MAX_COLUMNS: usize = 100_000;

/// How many lines with numbers decide the layout.
const SAMPLE: usize = 200;

pub(super) struct Layout {
    pub separator: Separator,
    /// One for each column, empty where the file gives none.
    pub names: Vec<String>,
    pub header: Option<usize>,
    /// A line of labels between the header and the rows.
    pub units: Option<usize>,
    /// The line of the first row, or of a note just before it.
    pub start: usize,
    /// In aligned text, the characters that each name covers.
    pub extents: Vec<Range<usize>>,
    /// How much of the text this reading turns into numbers.
    score: usize,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
enum Shape {
    Value,
    Missing,
    Text,
}

struct Line {
    number: usize,
    cells: Vec<String>,
    shapes: Vec<Shape>,
    extents: Vec<Range<usize>>,
    is_comment: bool,
}

/// The text after the mark that opens a comment.
pub(super) fn comment(cell: &str) -> Option<&str> {
    let is_error_value = cell.starts_with("#N/A") || cell.ends_with(['!', '?']) && !cell.contains(' ');
    let text = ["#", "%", "//", "```"].iter().find_map(|mark| cell.strip_prefix(mark));
    text.filter(|_| !is_error_value).map(|text| text.trim_start_matches(['#', '%']).trim())
}

/// Whether a cell is empty or part of a line drawn across the table.
pub(super) fn is_blank(cell: &str) -> bool {
    cell.bytes().all(|byte| b"-=+:_ ".contains(&byte))
}

/// Whether a cell could be a name, and is not a number gone wrong such as `4.5O`, `about 1.5` or `#DIV/0!`.
fn is_word(cell: &str) -> bool {
    let has_decimals =
        cell.as_bytes().windows(3).any(|w| w[0].is_ascii_digit() && w[1] == b'.' && w[2].is_ascii_digit());
    let is_number =
        cell.starts_with(|c: char| c.is_ascii_digit()) || has_decimals && cell.contains(' ') || cell == "inf";
    !is_number && !cell.ends_with('!') && !number::is_missing(cell)
}

impl Line {
    fn new(record: &Record, separator: Separator) -> Self {
        let mut cells = record.cells.iter().map(|cell| clean(cell).into_owned()).collect_vec();
        let mut extents = record.extents.clone();
        // A first cell like `#12` may be a label or a row commented out; either way the line has the shape of a row.
        let is_label = cells.len() > 1 && cells[0].get(1..).is_some_and(|rest| rest.starts_with(char::is_alphanumeric));
        let is_row = is_label && is_value(&cells[1]) && !separator.is_aligned();
        let text = cells.first().and_then(|cell| comment(cell)).filter(|_| !is_row).map(String::from);
        let is_comment = text.is_some();
        match text {
            Some(text) if text.is_empty() && separator.is_aligned() => drop((cells.remove(0), extents.remove(0))),
            Some(text) => cells[0] = text,
            None => {}
        }
        let shape = |cell: &String| match cell {
            _ if number::is_missing(cell) => Shape::Missing,
            _ if is_value(cell) => Shape::Value,
            _ => Shape::Text,
        };
        Self { number: record.line, shapes: cells.iter().map(shape).collect(), cells, extents, is_comment }
    }

    fn is_row(&self) -> bool {
        !self.is_comment && self.shapes.contains(&Shape::Value)
    }

    fn filled(&self) -> impl Iterator<Item = &str> {
        self.cells.iter().map(String::as_str).filter(|cell| !cell.is_empty())
    }

    /// Whether the line has a cell for most of the numeric columns, and is more than a title.
    fn covers(&self, typical: &[Shape], separator: Separator) -> bool {
        if separator.is_aligned() {
            return self.cells.len() == typical.len() || self.cells.len() + 1 == typical.len() && self.cells.len() > 1;
        }
        let numeric = typical.iter().positions(|&shape| shape == Shape::Value).collect_vec();
        let named = numeric.iter().filter(|&&at| self.cells.get(at).is_some_and(|cell| !cell.is_empty())).count();
        let is_title = self.filled().count() == 1 && !self.cells[0].is_empty();
        2 * named >= numeric.len() && !(is_title && typical.iter().skip(1).any(|&shape| shape != Shape::Missing))
    }

    fn is_units(&self) -> bool {
        let is_unit = |cell: &&str| cell.starts_with(['(', '[']) || *cell == "-" || number::is_unit(cell);
        2 * self.filled().filter(is_unit).count() > self.filled().count()
    }
}

impl Layout {
    /// The reading of the head of a file that makes the most of it numbers.
    pub fn find(head: &Chunk, options: &Options) -> Result<Self> {
        let separators = options.separator.map_or_else(|| Separator::candidates(&head.text).collect(), |one| vec![one]);
        let (layouts, errors): (Vec<_>, Vec<_>) =
            separators.into_iter().map(|separator| Self::with(separator, head, options)).partition_result();
        let best = layouts.into_iter().min_by_key(|layout: &Self| Reverse((layout.score, layout.names.len() > 1)));
        best.ok_or_else(|| errors.into_iter().find(|error| *error != no_numbers()).unwrap_or_else(no_numbers))
    }

    fn with(separator: Separator, head: &Chunk, options: &Options) -> Result<Self> {
        let lines = sample(separator, head, options)?;
        let below_header = lines.iter().filter(|line| line.is_row() && line.number > options.header.unwrap_or(0));
        let patterns = below_header.map(|line| &line.shapes[..]).counts();
        let values = |shapes: &[Shape]| shapes.iter().filter(|&&shape| shape == Shape::Value).count();
        let most =
            patterns.into_iter().max_by_key(|&(shapes, count)| (count * values(shapes), shapes.len(), Reverse(shapes)));
        let (typical, _) = most.ok_or_else(no_numbers)?;

        let (header, start) = match options.header {
            None => locate(&lines, typical, separator),
            Some(0) => (None, lines.iter().position(Line::is_row).unwrap_or(0)),
            Some(number) => match lines.iter().position(|line| line.number == number) {
                Some(header) => (Some(header), header + 1),
                None => fail!("line {number} has no column names"),
            },
        };
        let units = header.filter(|header| start > header + 1).map(|header| lines[header + 1].number);
        let (header, start) = (header.map(|header| &lines[header]), start.min(lines.len() - 1));
        let rows = lines[start..].iter().filter(|line| line.is_row()).collect_vec();
        let mut names = header.map_or_else(Vec::new, |line| line.cells.iter().map(|name| plain_name(name)).collect());
        let mut extents = header.map_or(&lines[start].extents, |line| &line.extents).clone();
        if names.len() + 1 == typical.len() && separator != Separator::COMMA && starts_with_labels(&rows) {
            names.insert(0, String::new());
            extents.insert(0, rows[0].extents.first().cloned().unwrap_or_default());
        } else if header.is_none() {
            names.resize(typical.len(), String::new());
        }
        if names.len() > MAX_COLUMNS {
            fail!("it has more than the limit of {MAX_COLUMNS} columns");
        }
        let score = score(&rows, &names, header, separator);
        Ok(Self {
            separator,
            names,
            header: header.map(|line| line.number),
            units,
            start: lines[start].number,
            extents,
            score,
        })
    }
}

fn no_numbers() -> Error {
    Error::new("it has no rows of numbers")
}

/// The first lines that are not blank.
fn sample(separator: Separator, head: &Chunk, options: &Options) -> Result<Vec<Line>> {
    let text = separator.tighten(&head.text);
    let (mut records, mut record) = (Records::new(&text, head.line, separator), Record::default());
    let (mut lines, mut rows) = (Vec::new(), 0);
    while rows < SAMPLE && records.upcoming().is_some_and(|line| options.last.is_none_or(|last| line <= last)) {
        match records.read(&mut record) {
            // A fault among the rows is no reason to prefer another separator; it is reported when they are parsed.
            Err(_) if rows > 0 => break,
            result => result?,
        }
        let line = Line::new(&record, separator);
        rows += usize::from(line.is_row() && line.number > options.header.unwrap_or(0));
        if !line.cells.iter().all(|cell| is_blank(cell)) {
            lines.push(line);
        }
    }
    Ok(lines)
}

/// The places in `lines` of the header, and of what follows it and its units.
fn locate(lines: &[Line], typical: &[Shape], separator: Separator) -> (Option<usize>, usize) {
    let covers = |line: &Line| line.covers(typical, separator);
    let names_numbers =
        |line: &Line| line.cells.iter().zip(typical).any(|(cell, &shape)| shape == Shape::Value && is_word(cell));
    let is_names = |line: &Line| covers(line) && !line.shapes.contains(&Shape::Value) && names_numbers(line);
    let is_header = |line: &Line| !line.is_comment && is_names(line);
    let is_typical = |line: &Line| !line.is_comment && line.shapes == typical;
    // Settings such as `Rate,100` above the header look like the rows of a table that starts with text.
    let earliest = lines.iter().position(is_header).filter(|_| typical[0] == Shape::Text).unwrap_or(0);
    let anchor = (earliest..lines.len()).chain(0..earliest).find(|&at| is_typical(&lines[at])).unwrap_or(0);

    if let Some(last) = lines[..anchor].iter().rposition(is_header) {
        let above = last.checked_sub(1).map(|above| &lines[above]).filter(|&line| is_header(line));
        let names_all = |line: &Line| line.filled().unique().count() >= typical.len().max(3);
        let is_second = above.is_some_and(|above| lines[last].is_units() || names_all(above) && !above.is_units());
        let units = lines[last + 1..anchor].iter().take_while(|line| !line.is_row() && line.is_units()).count();
        return (Some(last - usize::from(is_second)), last + 1 + units);
    }
    let first =
        lines[..anchor].iter().position(|line| line.is_row() && covers(line) && line.cells.len() >= typical.len());
    let first = first.unwrap_or(anchor);
    let has_word = |line: &Line| line.shapes.iter().zip(typical).any(|pair| pair == (&Shape::Text, &Shape::Value));
    // Some names are numbers, as in `wavelength,10,20`.
    let has_numeric_names = has_word(&lines[first])
        && lines[first].cells[0].starts_with(char::is_alphabetic)
        && lines[first + 1].number == lines[first].number + 1;
    match first.checked_sub(1) {
        _ if has_numeric_names => (Some(first), first + 1),
        Some(above) if is_names(&lines[above]) && lines[above].cells.len() == typical.len() => (Some(above), first),
        _ => (None, if has_word(&lines[first]) && separator.is_aligned() { first + 1 } else { first }),
    }
}

/// Whether the first column labels the rows, which R and pandas write with no name above it.
fn starts_with_labels(rows: &[&Line]) -> bool {
    let index = |line: &Line| line.cells[0].parse::<u32>().ok();
    let is_aligned_index =
        |(a, b): (&&Line, &&Line)| !a.extents.is_empty() && index(a).is_some() && index(a) < index(b);
    !rows.is_empty()
        && (rows.iter().all(|line| line.shapes[0] == Shape::Text) || rows.iter().tuple_windows().all(is_aligned_index))
}

/// The characters that become numbers, counted four times over when a header names their columns.
fn score(rows: &[&Line], names: &[String], header: Option<&Line>, separator: Separator) -> usize {
    let fits = |line: &&&Line| match line.shapes.get(names.len()..) {
        Some(extra) => !extra.contains(&Shape::Value),
        None => !separator.is_aligned(),
    };
    let is_named = |column: usize| header.is_none() || column == 0 || !names[column].is_empty();
    let characters = |line: &&Line| -> usize {
        let values = line.shapes.iter().positions(|&shape| shape == Shape::Value);
        values
            .filter(|&column| column < names.len() && is_named(column))
            .map(|column| line.cells[column].len() + 1)
            .sum()
    };
    // Any title names a single column, so that reading has to account for every line.
    let is_only_title = |header: &Line| {
        let is_unbroken = rows.iter().zip(header.number + 1..).all(|(line, number)| line.number == number);
        names.len() == 1 && (header.is_comment || !is_unbroken || header.filled().any(|name| name.contains(',')))
    };
    let weight = if header.is_none_or(is_only_title) { 1 } else { 4 };
    weight * rows.iter().filter(fits).map(characters).sum::<usize>()
}

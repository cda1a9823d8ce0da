//! The body of a table: which records are rows, and the numbers in them.

use std::borrow::Cow;
use std::ops::Range;

use itertools::Itertools;

use super::cell::{clean, comment, is_blank, is_missing, is_word, starts_with_digit};
use super::chunks::Chunk;
use super::format::{Cell, Format, is_value};
use super::layout::Layout;
use super::records::{Record, Records};
use super::rows::{Anomaly, Break, FAULTS_KEPT, Mark, Rows};
use super::summary::{Label, Labelled};
use super::{Options, flags, number};
use crate::diagnostic::{Error, Result};

/// Reads any chunk of one file.
pub(super) struct Parser<'a> {
    layout: &'a Layout,
    options: &'a Options,
    pub formats: Vec<Format>,
}

impl<'a> Parser<'a> {
    /// Learns how each column is written from the rows in `head`.
    pub fn new(layout: &'a Layout, head: &Chunk, options: &'a Options) -> Result<Self> {
        let mut parser = Self { layout, options, formats: Vec::new() };
        let text = layout.separator.tighten(&head.text);
        let (mut records, mut read) = (Records::new(&text, head.line, layout.separator), Vec::new());
        while records.upcoming().is_some_and(|line| options.reaches(line)) {
            records.read(read.push_mut(Record::default()))?;
        }
        let is_row = |cells: &Vec<Cow<str>>| {
            let is_comment = cells.first().is_some_and(|cell| comment(cell).is_some());
            cells.iter().skip(is_comment.into()).any(|cell| is_value(cell))
        };
        let body = read.iter().filter(|record| record.line >= layout.start);
        let rows = body.map(|record| parser.cells(record).unwrap_or_default().0).filter(is_row).collect_vec();
        let sample = |column: usize| {
            let cells = rows.iter().filter_map(|cells| Some(&**cells.get(column)?));
            cells.filter(|&cell| !options.missing.iter().any(|mark| mark == cell)).collect_vec()
        };
        parser.formats = Format::infer(&(0..layout.names.len()).map(sample).collect_vec(), layout.separator, options);
        Ok(parser)
    }

    pub fn parse(&self, chunk: &Chunk) -> Result<Rows> {
        let text = self.layout.separator.tighten(&chunk.text);
        let (mut records, mut record) = (Records::new(&text, chunk.line, self.layout.separator), Record::default());
        let mut rows = Rows::new(self.formats.len(), chunk.lines + 1);
        let mut numbers = vec![0.0; self.formats.len()];
        let plain =
            self.formats.iter().map(|format| format.is_plain() && self.options.missing.is_empty()).collect_vec();
        let is_all_plain = !plain.contains(&false);
        loop {
            let upcoming = records.upcoming();
            if let Some(line) = records.blank.take() {
                rows.marks.push(Mark { kind: Break::Blank, row: rows.len(), line });
            }
            let Some(line) = upcoming.filter(|&line| self.options.reaches(line)) else {
                return Ok(rows);
            };
            let other = |column: usize, cell: &[u8]| self.ordinary(column, cell, &mut rows);
            if line < self.layout.start {
                records.read(&mut record)?;
            } else if is_all_plain && records.bare_numbers(&mut numbers).is_some()
                || records.numbers(&mut numbers, &plain, other).is_some()
            {
                rows.push_numbers(&numbers);
            } else {
                let row = rows.len();
                rows.text.iter_mut().for_each(|text| text.truncate(row));
                records.read(&mut record)?;
                if let Err(error) = self.add(&record, &mut numbers, &mut rows) {
                    rows.misfit.get_or_insert((line, error));
                    rows.push_numbers(&vec![f64::NAN; numbers.len()]);
                }
            }
        }
    }

    /// The number for a cell that neither changes what its line is nor needs recording as a fault. A label is stored.
    fn ordinary(&self, column: usize, cell: &[u8], rows: &mut Rows) -> Option<f64> {
        let format = &self.formats[column];
        if let Some(value) = format.quick(cell).filter(|_| self.options.missing.is_empty()) {
            return Some(value);
        }
        let cell = clean(cell);
        let is_label = || {
            format.is_text
                && flags::flagged(&cell, &self.options.flags).is_none()
                && rows.faults[column].len() == FAULTS_KEPT
                && comment(&cell).is_none()
                && Label::of(&cell, column).is_none()
        };
        match self.read(format, &cell) {
            Cell::Value(value) => Some(value),
            Cell::Missing => Some(f64::NAN),
            Cell::Text | Cell::Ambiguous if is_label() => {
                let row = rows.len();
                rows.text[column].push(row, &cell);
                Some(f64::NAN)
            }
            Cell::Text | Cell::Ambiguous => None,
        }
    }

    /// Takes in a record that is no ordinary row. `numbers` is room for its values.
    fn add(&self, record: &Record, numbers: &mut [f64], rows: &mut Rows) -> Result<()> {
        let (cells, has_flag) = self.cells(record)?;
        let (row, line) = (rows.len(), record.line);
        let mut mark = |kind| rows.marks.push(Mark { kind, row, line });
        if cells.iter().all(|cell| is_blank(cell)) {
            mark(Break::Blank);
            return Ok(());
        }
        numbers.fill(f64::NAN);
        let (mut words, mut has_text) = (Vec::new(), false);
        for (column, (format, cell)) in self.formats.iter().zip(&cells).enumerate() {
            match self.read(format, cell) {
                Cell::Value(value) => numbers[column] = value,
                Cell::Missing => {}
                read => {
                    has_text |= matches!(read, Cell::Text);
                    words.push(column);
                }
            }
        }
        let anomaly = has_text.then(|| self.anomaly(&cells)).flatten();
        let is_heading =
            || !cells.iter().any(|cell| is_value(cell)) && cells.iter().filter(|cell| is_word(cell)).count() > 1;
        match anomaly {
            Some(Anomaly::RepeatedHeader) => mark(Break::RepeatedHeader),
            // In aligned text any sentence has words in several cells.
            Some(Anomaly::Note) if self.layout.separator.is_aligned() || !is_heading() => mark(Break::Note),
            Some(Anomaly::Note) | None if has_text && is_heading() => mark(Break::Heading),
            _ => {}
        }
        match anomaly {
            Some(Anomaly::Total) if let Some(labelled) = self.labelled(&cells, row, line) => {
                let is_among_labels = labelled.is_among_labels;
                rows.labelled.push(labelled);
                if !is_among_labels {
                    mark(Break::Total);
                    rows.push(numbers, &cells, &words, line);
                    return Ok(());
                }
            }
            Some(anomaly) => {
                rows.anomalies.push((anomaly, line));
                return Ok(());
            }
            None => {}
        }
        if overflows(&cells, numbers.len()) {
            return Err(self.misfit(record));
        } else if self.layout.names.iter().skip(cells.len()).any(|name| !name.is_empty()) {
            rows.anomalies.push((Anomaly::Short, line));
        }
        rows.anomalies.extend(has_flag.then_some((Anomaly::Flagged, line)));
        rows.push(numbers, &cells, &words, line);
        Ok(())
    }

    /// A line with a label such as `Total`, unless that stands alone where a number should.
    fn labelled(&self, cells: &[Cow<str>], row: usize, line: usize) -> Option<Labelled> {
        let (column, cell) = cells.iter().find_position(|cell| !cell.is_empty())?;
        let (label, is_among_labels) = (Label::of(cell, column)?, self.formats.get(column)?.is_text);
        (is_among_labels || cells.iter().any(|cell| is_value(cell))).then(|| Labelled {
            row,
            line,
            label,
            cell: cell.to_string(),
            is_among_labels,
        })
    }

    fn read(&self, format: &Format, cell: &str) -> Cell {
        let same_number =
            |mark: &str| mark.parse::<f64>().is_ok_and(|mark| number::readings(cell).contains(&Some(mark)));
        let is_marked = self.options.missing.iter().any(|mark| mark == cell || same_number(mark));
        if is_marked { Cell::Missing } else { format.read(cell) }
    }

    /// What a line with words in it is, if not a row.
    fn anomaly(&self, cells: &[Cow<str>]) -> Option<Anomaly> {
        let (column, first) = cells.iter().find_position(|cell| !cell.is_empty())?;
        let among_labels = self.formats.get(column)?.is_text && cells.len() == self.formats.len();
        let is_alone = || self.formats.len() > 1 && cells.iter().filter(|cell| !cell.is_empty()).count() == 1;
        let has_value = || cells.iter().any(|cell| is_value(cell));
        let is_prose = || match self.layout.separator.is_aligned() {
            true => cells.len() != self.formats.len(),
            false => first.contains(' ') && self.formats.len() > 1 && !has_value(),
        };
        if comment(first).is_some() && column == 0 && (!among_labels || !cells[1..].iter().any(|cell| is_value(cell))) {
            Some(Anomaly::Comment)
        } else if cells.iter().zip(&self.layout.names).all(|(cell, name)| cell == name) {
            Some(Anomaly::RepeatedHeader)
        } else if Label::of(first, column).is_some_and(|label| label != Label::Mention || has_value()) {
            Some(Anomaly::Total)
        } else {
            let is_note = column == 0 && !among_labels && !starts_with_digit(first);
            (is_note && (is_alone() || is_prose())).then_some(Anomaly::Note)
        }
    }

    /// The cells of a record, and whether a flag was taken off one.
    fn cells<'r>(&self, record: &'r Record) -> Result<(Vec<Cow<'r, str>>, bool)> {
        let (mut cells, mut extents) = (record.cells.iter().map(clean).collect_vec(), record.extents.clone());
        let has_flag = flags::strip(&mut cells, &self.options.flags);
        let dropped = flags::drop_apart(&mut cells, &mut extents, self.layout, &self.options.flags);
        Ok((self.placed(cells, &extents, record)?, has_flag || dropped))
    }

    /// In aligned text, a row with blanks or with spaces in its words is read by position.
    fn placed<'r>(
        &self,
        cells: Vec<Cow<'r, str>>,
        extents: &[Range<usize>],
        record: &Record,
    ) -> Result<Vec<Cow<'r, str>>> {
        if !self.layout.separator.is_aligned() || cells.len() == self.layout.names.len() {
            return Ok(cells);
        }
        let is_comment = cells.first().is_some_and(|cell| comment(cell).is_some());
        let starts_with_number = self.formats.first().is_some_and(|format| !format.is_text);
        let is_sentence = starts_with_number && cells.iter().take(2).all(|cell| !is_value(cell) && !is_missing(cell));
        if is_comment || is_sentence || !cells.iter().any(|cell| is_value(cell)) {
            return Ok(cells);
        }
        self.under_names(cells, extents, record)
    }

    /// Each cell in the column whose name it stands under. A word under no name goes on from the cell before it.
    fn under_names<'r>(
        &self,
        cells: Vec<Cow<'r, str>>,
        extents: &[Range<usize>],
        record: &Record,
    ) -> Result<Vec<Cow<'r, str>>> {
        let mut placed = vec![Cow::Borrowed(""); self.layout.names.len()];
        let mut previous = None;
        for (cell, extent) in cells.into_iter().zip(extents) {
            let under = self.layout.extents.iter().positions(|name| name.start < extent.end && extent.start < name.end);
            let column = match under.at_most_one() {
                Ok(Some(column)) if column < placed.len() => column,
                Ok(None) if !is_value(&cell) => previous.unwrap_or(0),
                _ => return Err(self.misfit(record)),
            };
            placed[column] = if previous == Some(column) { format!("{} {cell}", placed[column]).into() } else { cell };
            previous = Some(column);
        }
        Ok(placed)
    }

    fn misfit(&self, record: &Record) -> Error {
        let (line, cells, columns) = (record.line, record.cells.len(), self.layout.names.len());
        let separator = self.layout.separator;
        let problem = format!("line {line} has {cells} cells between {separator}, but the table has {columns} columns");
        let advice = "write NA in an empty cell and quote one that holds the separator, \
                      or say where the table is: `with separator = \";\", header = LINE, last = LINE`";
        Error::new(problem).hint(advice)
    }
}

/// Whether a row has too many cells. Separators may stray into a last column of words, but not where they could have
/// shifted a number.
fn overflows(cells: &[Cow<str>], width: usize) -> bool {
    let first_extra = cells.iter().skip(width).find(|cell| !cell.is_empty());
    first_extra.is_some_and(|extra| comment(extra).is_none()) && cells[width - 1..].iter().any(|cell| is_value(cell))
}

//! A file with one series in each row. It is written out with one in each column, and then read like any other.

use itertools::Itertools;

use super::cell::{clean, comment, is_blank, is_missing, starts_with_letter};
use super::chunks::{Chunks, unreadable};
use super::format::is_value;
use super::layout::no_numbers;
use super::options::Header;
use super::records::{Record, Records};
use super::separator::Separator;
use super::{Options, flags};
use crate::diagnostic::{Error, Result, interrupt};
use crate::past_limit;

/// The file is held in memory whole.
const MAX_BYTES: usize = 200_000_000;
/// The lines that decide the separator.
const SAMPLE: usize = 100;

pub(super) struct Transposed {
    pub text: Vec<u8>,
    /// For reading that text.
    pub options: Options,
    pub separator: Separator,
    pub notes: Vec<String>,
}

pub(super) fn transposed(mut chunks: Chunks, options: &Options) -> Result<Transposed> {
    let mut text = chunks.head()?.text;
    while let Some(chunk) = chunks.batch(1)?.pop() {
        interrupt::check()?;
        text.extend(chunk.text);
        if text.len() > MAX_BYTES {
            past_limit!("it is past the limit of {MAX_BYTES} bytes for `transpose`");
        }
    }
    let separators = options.separator.map_or_else(|| Separator::candidates(&text).collect(), |one| vec![one]);
    // The characters that become numbers, in a table whose rows fit together.
    let score = |&separator: &Separator| {
        let lines = lines(&text, separator, options, SAMPLE).unwrap_or_default();
        let (series, _) = table(&lines, options);
        let numbers = series.iter().flat_map(|line| &line.cells).map(clean).filter(|cell| is_value(cell));
        let fits = series.iter().map(|line| line.cells.len()).all_equal();
        // Tabs that part every row alike are no accident.
        let is_certain = fits && series.len() > 1 && separator == Separator::Byte(b'\t');
        (is_certain, numbers.map(|cell| cell.len() + 1).sum::<usize>(), fits)
    };
    let separator = separators.into_iter().rev().max_by_key(score).ok_or_else(no_numbers)?;
    if separator == Separator::Spaces && options.separator.is_none() && has_numbers_in_names(&text, options) {
        let error = Error::new("a number follows a name after one space, so it may be a part of the name or a value");
        return Err(error.hint("put such names in quotes, or add `separator = \"spaces\"` if these are values"));
    }
    let lines = lines(&text, separator, options, usize::MAX)?;
    let (series, skipped) = table(&lines, options);
    let parted = with_names_apart(&series, options);
    let series = parted.as_ref().map_or(series, |parted| parted.iter().collect());
    let width = series.iter().map(|line| line.cells.len()).max().ok_or_else(no_numbers)?;
    if let Some(short) = series.iter().find(|line| separator.is_aligned() && line.cells.len() < width) {
        let problem =
            format!("line {} has {} cells between spaces, and another has {width}", short.line, short.cells.len());
        return Err(Error::new(problem)
            .hint("write NA in an empty cell, or say where the table is: `header = LINE, last = LINE`"));
    }
    if width.saturating_mul(series.len()) > MAX_BYTES {
        past_limit!("it has more than the limit of {MAX_BYTES} cells for `transpose`");
    }
    let delimiter = if let Separator::Byte(byte) = separator { byte } else { b'\t' };
    let mut csv = csv::WriterBuilder::new().delimiter(delimiter).from_writer(Vec::new());
    for column in 0..width {
        interrupt::check()?;
        let cell = |line: &&Record| {
            let cell = line.cells.get(column).unwrap_or_default().trim_ascii();
            // The colon of `Time:` would make the names look like a setting.
            cell.strip_suffix(b":").filter(|_| column == 0).unwrap_or(cell).to_vec()
        };
        csv.write_record(series.iter().map(cell)).map_err(unreadable)?;
    }
    let mut notes =
        vec!["each row of the file is a column here, so a `line` or `row` in a message is a column of the file".into()];
    if !skipped.is_empty() {
        let more = if skipped.len() > 5 { format!(" and {} more", skipped.len() - 5) } else { String::new() };
        let listed =
            format!("{} {}", if skipped.len() > 1 { "lines" } else { "line" }, skipped.iter().take(5).join(", "));
        notes.insert(
            0,
            format!("skipped {listed}{more} of the file; `header` and `last` give the first and last series"),
        );
    }
    let header = if options.header == Header::Absent { Header::Absent } else { Header::Found };
    let options = Options { separator: Some(Separator::Byte(delimiter)), header, last: None, ..options.clone() };
    Ok(Transposed { text: csv.into_inner().map_err(unreadable)?, options, separator, notes })
}

/// Whether wider gaps part the values, and leave names such as `Day 1`.
fn has_numbers_in_names(text: &[u8], options: &Options) -> bool {
    let lines = lines(text, Separator::Gaps, options, SAMPLE).unwrap_or_default();
    let is_numbered = |line: &&Record| {
        let (name, mut values) = (clean(&line.cells[0]), line.cells.iter().skip(1));
        let ends_in_number = name.rsplit_once(' ').is_some_and(|(words, last)| !is_value(words) && is_value(last));
        ends_in_number && line.cells.len() > 2 && values.all(|cell| is_number(cell, options))
    };
    table(&lines, options).0.iter().any(is_numbered)
}

/// The first lines that are not blank, without their empty last cells.
fn lines(text: &[u8], separator: Separator, options: &Options, most: usize) -> Result<Vec<Record>> {
    let text = separator.tighten(text);
    let (mut records, mut lines) = (Records::new(&text, 1, separator), Vec::new());
    while lines.len() < most
        && let Some(line) = records.upcoming().filter(|&line| options.reaches(line))
    {
        interrupt::check()?;
        let mut record = Record::default();
        records.read(&mut record)?;
        let last = record.cells.iter().rposition(|cell| !clean(cell).is_empty());
        record.cells.truncate(last.map_or(0, |last| last + 1));
        if separator.is_aligned() {
            join_name(&mut record, options);
        }
        if !record.cells.iter().all(|cell| is_blank(&clean(cell))) && options.is_below_header(line + 1) {
            lines.push(record);
        }
    }
    Ok(lines)
}

fn is_number(cell: &[u8], options: &Options) -> bool {
    let cell = clean(cell);
    is_value(&cell) || flags::flagged(&cell, &options.flags).is_some()
}

/// Between spaces, the words before the numbers are one name.
fn join_name(record: &mut Record, options: &Options) {
    let is_entry = |cell: &[u8]| {
        is_number(cell, options) || is_missing(&clean(cell)) || options.missing.iter().any(|own| *own == clean(cell))
    };
    if let Some(words @ 2..) = record.cells.iter().position(is_entry) {
        let name = record.cells.iter().take(words).collect_vec().join(&b' ');
        record.cells = [&name[..]].into_iter().chain(record.cells.iter().skip(words)).collect();
    }
}

/// In `x = 1, 2, 3` the first cell is a name and a value. It is a label if the name repeats, as that of `T = 300` does.
fn with_names_apart(series: &[&Record], options: &Options) -> Option<Vec<Record>> {
    let apart = |line: &&Record| {
        let first = clean(&line.cells[0]);
        let (name, value) = first.split_once('=').or_else(|| first.split_once(": "))?;
        let own = [name.trim().as_bytes(), value.trim().as_bytes()];
        let cells = own.into_iter().chain(line.cells.iter().skip(1)).collect();
        (starts_with_letter(name) && is_number(own[1], options)).then(|| Record { cells, ..(*line).clone() })
    };
    let parted: Vec<Record> = series.iter().map(apart).collect::<Option<_>>()?;
    parted.iter().map(|line| &line.cells[0]).all_unique().then_some(parted)
}

/// The series, and the numbers of the other lines. The table runs from the first to the last line that is more than
/// half as long as the longest row of numbers, and takes in the shorter rows of numbers that touch its end.
fn table<'a>(lines: &'a [Record], options: &Options) -> (Vec<&'a Record>, Vec<usize>) {
    let has_number = |line: &Record| line.cells.iter().skip(1).any(|cell| is_number(cell, options));
    let is_comment =
        |line: &Record| comment(&clean(&line.cells[0])).is_some_and(|text| text.is_empty() || text.contains(' '));
    let rows = lines.iter().filter(|line| !is_comment(line) && line.cells.len() > 1).collect_vec();
    let width = rows.iter().filter(|line| has_number(line)).map(|line| line.cells.len()).max().unwrap_or(0);
    let is_long = |line: &&Record| match has_number(line) {
        true => 2 * line.cells.len() > width + 1,
        false => line.cells.len() == width,
    };
    let first = if let Header::At(_) = options.header { Some(0) } else { rows.iter().position(is_long) };
    let mut end =
        if options.last.is_some() { rows.len() } else { rows.iter().rposition(is_long).map_or(0, |last| last + 1) };
    while end > 0 && rows.get(end).is_some_and(|next| next.line == rows[end - 1].line + 1 && has_number(next)) {
        end += 1;
    }
    let series = rows[first.unwrap_or(end).min(end)..end].to_vec();
    let is_series = |number: &usize| series.binary_search_by_key(number, |line| line.line).is_ok();
    let skipped = lines.iter().map(|line| line.line).filter(|number| !is_series(number)).collect();
    (series, skipped)
}

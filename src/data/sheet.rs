//! Spreadsheets. A sheet is written out as CSV, a line for each row, and then read like any other file.

use std::io::{self, Cursor, Read, Seek, SeekFrom};

use calamine::{Data, DataType, ExcelDateTime, Range, Reader, SheetVisible, open_workbook_auto_from_rs};
use itertools::Itertools;
use jiff::civil::DateTime;
use jiff::{SignedDuration, Span, SpanRelativeTo};

use super::chunks::unreadable;
use super::format::is_value;
use crate::diagnostic::{Error, Result, interrupt};

/// A sheet with so many rows of numbers holds a table.
const ROWS_OF_A_TABLE: usize = 2;
/// A sheet with more rows and no empty cell is not read a second time for its formulas.
const ROWS_READ_TWICE: usize = 10_000;
const SECONDS_IN_A_DAY: f64 = 86_400.0;

pub(super) struct Sheet {
    pub csv: Vec<u8>,
    /// Which sheet this is, if there are others.
    pub note: Option<String>,
    /// Whether a formula has no stored value.
    pub lacks_values: bool,
}

/// Whether a file starts like xlsx or ods, which are zip archives, or like xls.
pub(super) fn is_workbook(start: &[u8]) -> bool {
    start.starts_with(b"PK\x03\x04") || start.starts_with(b"\xd0\xcf\x11\xe0")
}

/// The sheet of that name or number, or else the first visible one that holds a table of numbers.
pub(super) fn read(bytes: &[u8], wanted: Option<&str>) -> Result<Sheet> {
    let damaged = |_| Error::new("it is no spreadsheet, or a damaged or password-protected one");
    let mut workbook = open_workbook_auto_from_rs(Interruptible(Cursor::new(bytes))).map_err(damaged)?;
    let names = workbook.sheet_names();
    let list = names.iter().map(|name| format!("\"{name}\"")).join(", ");
    let candidates = match wanted {
        Some(wanted) => {
            let named = names.iter().find(|name| name.to_lowercase() == wanted.to_lowercase());
            let found = named.or_else(|| names.get(wanted.parse::<usize>().ok()?.checked_sub(1)?));
            let missing = || Error::new(format!("it has no sheet \"{wanted}\"")).hint(format!("the sheets are {list}"));
            vec![found.ok_or_else(missing)?.clone()]
        }
        None => {
            let visible = workbook.sheets_metadata().iter().filter(|sheet| sheet.visible == SheetVisible::Visible);
            visible.map(|sheet| sheet.name.clone()).collect()
        }
    };
    let (mut name, mut cells, mut most_rows) = (String::new(), Range::empty(), 0);
    for candidate in candidates {
        let range = workbook.worksheet_range(&candidate).map_err(unreadable)?;
        let has_value = |row: &&[Data]| row.iter().any(|cell| is_value(&text(cell, false)));
        let rows = range.rows().filter(has_value).take(ROWS_OF_A_TABLE).count();
        if rows > most_rows || cells.is_empty() {
            (name, cells, most_rows) = (candidate, range, rows);
        }
        if rows == ROWS_OF_A_TABLE {
            break;
        }
    }
    let note = (names.len() > 1).then(|| format!("read sheet \"{name}\" of {list}; `sheet` picks another"));
    let mut lacks_values = false;
    if !name.is_empty() && (cells.height() <= ROWS_READ_TWICE || cells.cells().any(|(.., cell)| cell.is_empty())) {
        // The values are good without the formulas, so a formula that cannot be read is no error.
        let formulas = workbook.worksheet_formula(&name).unwrap_or_default();
        interrupt::check()?;
        (cells, lacks_values) = with_formulas(cells, &formulas);
    }
    Ok(Sheet { csv: to_csv(&cells)?, note, lacks_values })
}

/// With its formula in each cell that has no stored value, which would otherwise pass for a missing one.
fn with_formulas(cells: Range<Data>, formulas: &Range<String>) -> (Range<Data>, bool) {
    let (Some(origin), Some(start), Some(end)) = (formulas.start(), cells.start(), cells.end()) else {
        return (cells, false);
    };
    let placed = formulas
        .used_cells()
        .map(|(row, column, formula)| ((origin.0 + row as u32, origin.1 + column as u32), formula));
    let lacking = placed.filter(|&(at, _)| cells.get_value(at).is_none_or(DataType::is_empty)).collect_vec();
    // Rows of formulas alone may go on below the values, but one far below them is no part of the table.
    let rows = lacking.iter().map(|((row, _), _)| *row);
    let last_row = rows.fold(end.0, |last, row| if row == last + 1 { row } else { last });
    if lacking.is_empty() {
        return (cells, false);
    }
    let mut cells = cells.range(start, (last_row, end.1));
    for ((row, column), formula) in
        lacking.into_iter().filter(|&(at, _)| (start.0..=last_row).contains(&at.0) && (start.1..=end.1).contains(&at.1))
    {
        cells.set_value(
            (row, column),
            Data::String(format!("={}", formula.trim_start_matches("of:").trim_start_matches('='))),
        );
    }
    (cells, true)
}

/// The empty rows above the cells become empty lines, so that messages give the sheet's own row numbers.
fn to_csv(cells: &Range<Data>) -> Result<Vec<u8>> {
    let mut csv = csv::Writer::from_writer(vec![b'\n'; cells.start().map_or(0, |(row, _)| row as usize)]);
    let are_durations =
        (0..cells.width()).map(|column| are_durations(cells.rows().map(|row| &row[column]))).collect_vec();
    for row in cells.rows() {
        interrupt::check()?;
        csv.write_record(row.iter().zip(&are_durations).map(|(cell, &is_duration)| text(cell, is_duration)))
            .map_err(unreadable)?;
    }
    csv.into_inner().map_err(unreadable)
}

/// A time past 24 hours is stored just as a date in the first days of 1900 is, so the whole column decides.
fn are_durations<'a>(column: impl Iterator<Item = &'a Data>) -> bool {
    let days = column.filter_map(|cell| Some(cell.get_datetime()?.as_f64())).collect_vec();
    days.iter().all(|&day| day < 366.0) && days.iter().any(|&day| day < 1.0 || day.fract() != 0.0)
}

fn text(cell: &Data, is_duration: bool) -> String {
    let converted = match cell {
        // With an exponent, 1.234 cannot be taken for thousands.
        Data::Float(value) if value.fract() != 0.0 => Some(format!("{value:e}")),
        Data::DateTime(time) if is_duration || time.is_duration() || time.as_f64() < 1.0 => {
            SignedDuration::try_from_secs_f64(time.as_f64() * SECONDS_IN_A_DAY).ok().map(clock)
        }
        Data::DateTime(moment) => date(moment).map(|date| date.to_string()),
        Data::DurationIso(text) => {
            let span = text.parse::<Span>().ok();
            span.and_then(|span| span.to_duration(SpanRelativeTo::days_are_24_hours()).ok()).map(clock)
        }
        _ => None,
    };
    converted.unwrap_or_else(|| cell.to_string().replace(['\r', '\n'], " "))
}

/// To the 14 digits that survive being stored as a part of a day.
fn clock(duration: SignedDuration) -> String {
    let nanoseconds = duration.as_nanos().unsigned_abs();
    let unit = 10u128.pow(nanoseconds.max(1).ilog10().saturating_sub(13));
    let nanoseconds = (nanoseconds + unit / 2) / unit * unit;
    let (sign, seconds) = (if duration.is_negative() { "-" } else { "" }, nanoseconds / 1_000_000_000);
    format!("{sign}{}:{:02}:{:02}.{:09}", seconds / 3600, seconds / 60 % 60, seconds % 60, nanoseconds % 1_000_000_000)
}

/// To ten microseconds, which is what the 15 digits of a stored date hold.
fn date(moment: &ExcelDateTime) -> Option<DateTime> {
    let (year, month, day, hour, minute, second, _) = moment.to_ymd_hms_milli();
    let day = jiff::civil::Date::new(year as i16, month as i8, day as i8).ok()?;
    let seconds = moment.as_f64().fract() * SECONDS_IN_A_DAY;
    // The library has rounded, and may have carried a time just before midnight into the next day.
    let carried = if (hour, minute, second) == (0, 0, 0) && seconds > 1.0 { SECONDS_IN_A_DAY } else { 0.0 };
    day.at(0, 0, 0, 0).checked_add(SignedDuration::from_micros(((seconds - carried) * 1e5).round() as i64 * 10)).ok()
}

/// Bytes that fail after Ctrl-C. A whole sheet is parsed in one call, and this is the only way to stop it.
#[derive(Clone)]
struct Interruptible<'a>(Cursor<&'a [u8]>);

impl Read for Interruptible<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        interrupt::check().map_err(io::Error::other)?;
        self.0.read(buffer)
    }
}

impl Seek for Interruptible<'_> {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        self.0.seek(to)
    }
}

#[cfg(test)]
mod tests {
    use calamine::Cell;

    use super::*;
    use crate::data::Options;
    use crate::data::read::read_from;

    #[test]
    fn a_formula_without_a_stored_value_says_so() {
        let values = [(0, 0), (0, 1), (1, 0), (1, 1), (2, 0)].map(|at| Cell::new(at, Data::Int(7)));
        let formulas = [(1, 1), (2, 1)].map(|at| Cell::new(at, "2*A3".to_string()));
        let (cells, _) =
            with_formulas(Range::from_sparse(values.into()).unwrap(), &Range::from_sparse(formulas.into()).unwrap());
        let csv = to_csv(&cells).unwrap();
        let dataset = read_from(&csv[..], csv.len(), "d", &Options::default()).unwrap().dataset;
        let error = dataset.column("col2").unwrap().values().unwrap_err();
        assert_eq!(error.message, "`=2*A3` in row 3, column `col2` of \"d\" is a formula with no stored value");
    }

    #[test]
    fn durations_of_an_ods_file_become_times() {
        let times = ["PT26H05M03.25S", "-PT01H30M00S", "P1DT2H"].map(|iso| text(&Data::DurationIso(iso.into()), false));
        assert_eq!(times, ["26:05:03.250000000", "-1:30:00.000000000", "26:00:00.000000000"]);
    }
}

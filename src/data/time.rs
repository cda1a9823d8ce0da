//! Dates and times. Both are read as microseconds, which a double holds exactly for centuries.

use jiff::SignedDuration;
use jiff::civil::{DateTime, Time, datetime};
use jiff::fmt::strtime::BrokenDownTime;

use super::number::Readings;

pub(super) const SECOND: f64 = 1e6;
pub(super) const DAY: f64 = 86_400.0 * SECOND;

/// The units that the `time` option takes.
pub(super) const UNITS: &[(&str, f64)] = &[
    ("seconds", SECOND),
    ("minutes", 60.0 * SECOND),
    ("hours", 3600.0 * SECOND),
    ("days", DAY),
    ("weeks", 7.0 * DAY),
    ("years", 365.25 * DAY),
];

const EPOCH: DateTime = datetime(1970, 1, 1, 0, 0, 0, 0);

const UNAMBIGUOUS: &[&str] = &[
    "%Y-%m-%d",
    "%Y/%m/%d",
    "%Y.%m.%d",
    "%d.%m.%Y",
    "%d.%m.%y",
    "%d %b %Y",
    "%d %B %Y",
    "%d-%b-%Y",
    "%d-%b-%y",
    "%b %d, %Y",
    "%B %d, %Y",
    "%b %d %Y",
    "%B %d %Y",
    "%Y年%m月%d日",
    "%Y-%m",
    "%b %Y",
    "%B %Y",
];
const DAY_FIRST: &[&str] = &["%d/%m/%Y", "%d-%m-%Y", "%d/%m/%y", "%d-%m-%y"];
const MONTH_FIRST: &[&str] = &["%m/%d/%Y", "%m-%d-%Y", "%m/%d/%y", "%m-%d-%y"];
const TIMES: &[&str] = &["%H:%M:%S%.f", "%H:%M", "%I:%M:%S%.f %p", "%I:%M %p"];
const OFFSETS: &[&str] = &[" %:z", " %z", " %:::z"];

/// The time since 1970 with the day first, and with the month first.
pub(super) fn date(cell: &str) -> Readings {
    if !(6..48).contains(&cell.len()) || cell.bytes().filter(u8::is_ascii_digit).count() < 3 {
        return [None; 2];
    }
    let read = |formats: &[&str]| formats.iter().find_map(|format| date_as(cell, format));
    read(UNAMBIGUOUS).map_or_else(|| [read(DAY_FIRST), read(MONTH_FIRST)], |value| [Some(value); 2])
}

fn date_as(cell: &str, format: &str) -> Option<f64> {
    let (mut parts, length) = BrokenDownTime::parse_prefix(format, cell).ok()?;
    parts.set_day(parts.day().or(Some(1))).ok()?;
    let date = parts.to_date().ok().filter(|date| date.year() >= 1000)?;
    let time = match cell.get(length..)? {
        "" => 0.0,
        rest => time_of_day(rest.strip_prefix(['T', ' ', ','])?.trim_start())?,
    };
    Some(DateTime::from(date).duration_since(EPOCH).as_micros() as f64 + time)
}

/// The time since midnight, in UTC if an offset is given.
fn time_of_day(text: &str) -> Option<f64> {
    TIMES.iter().find_map(|format| {
        let (parts, length) = BrokenDownTime::parse_prefix(format, text).ok()?;
        let offset = match text.get(length..)? {
            "" | "Z" | " UTC" | " GMT" => 0,
            rest => OFFSETS.iter().find_map(|format| BrokenDownTime::parse(format, rest).ok()?.offset())?.seconds(),
        };
        Some(parts.to_time().ok()?.duration_since(Time::midnight()).as_micros() as f64 - f64::from(offset) * SECOND)
    })
}

/// A time of day or a duration: `9:30`, `9:30 pm`, `26:00:05`, or a stopwatch's `1:23.4`.
pub(super) fn clock(cell: &str) -> Option<f64> {
    let (first, rest) = cell.split_once(':')?;
    let below_sixty = |text: &str| {
        let value: f64 = text.replace(',', ".").parse().ok()?;
        (text.starts_with(|c: char| c.is_ascii_digit()) && value < 60.0).then_some(value)
    };
    let duration = || {
        let first = f64::from(first.parse::<u32>().ok()?);
        let seconds = match rest.split_once(':') {
            Some((minutes, seconds)) => 3600.0 * first + 60.0 * below_sixty(minutes)? + below_sixty(seconds)?,
            None if rest.len() == 2 => 3600.0 * first + 60.0 * below_sixty(rest)?,
            None => 60.0 * first + below_sixty(rest).filter(|_| rest.len() > 2)?,
        };
        Some((seconds * SECOND).round())
    };
    duration().or_else(|| time_of_day(cell))
}

/// A reading of [`date`], written out.
pub(super) fn written(date: f64) -> String {
    let moment = EPOCH.saturating_add(SignedDuration::from_micros(date as i64));
    moment.strftime(if date % DAY == 0.0 { "%F" } else { "%F %T%.f" }).to_string()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_dates_in_the_usual_spellings() {
        let read = |cell| date(cell).map(|reading| reading.map(written).unwrap_or_default());
        for cell in ["2024-01-31", "2024/1/31", "31.01.2024", "31.1.24", "31 Jan 2024", "January 31, 2024", "31-Jan-24"]
        {
            assert_eq!(read(cell), ["2024-01-31"; 2], "{cell}");
        }
        assert_eq!(read("01/02/2024"), ["2024-02-01", "2024-01-02"]);
        assert_eq!(read("1/31/24 1:05 PM"), ["", "2024-01-31 13:05:00"]);
        for cell in ["2024-03-01T01:00:00.25+05:30", "2024-02-29 19:30:00.250Z", "2024-02-29 14:30:00.25 -0500"] {
            assert_eq!(read(cell)[0], "2024-02-29 19:30:00.25", "{cell}");
        }
        assert_eq!(read("2023-02-29"), ["", ""]);
    }

    #[test]
    fn reads_clocks_and_stopwatches() {
        let seconds = ["9:30", "9:30 pm", "26:00:05", "1:23.4", "1:75", "3:2x"].map(|cell| Some(clock(cell)? / SECOND));
        assert_eq!(seconds, [Some(34_200.0), Some(77_400.0), Some(93_605.0), Some(83.4), None, None]);
    }
}

//! Dates and times. Both are read as microseconds, which a double holds exactly for centuries.

use jiff::SignedDuration;
use jiff::civil::{Date, DateTime, datetime};
use jiff::fmt::strtime::BrokenDownTime;

use super::number::Readings;

const SECOND: f64 = 1e6;
const MINUTE: f64 = 60.0 * SECOND;
const HOUR: f64 = 60.0 * MINUTE;
const DAY: f64 = 24.0 * HOUR;

#[derive(Clone, Copy, Debug)]
pub(super) struct Unit {
    pub name: &'static str,
    pub length: f64,
}

pub(super) const SECONDS: Unit = Unit { name: "seconds", length: SECOND };
pub(super) const DAYS: Unit = Unit { name: "days", length: DAY };

/// The units that the `time` option takes.
pub(super) const UNITS: &[Unit] = &[
    SECONDS,
    Unit { name: "minutes", length: MINUTE },
    Unit { name: "hours", length: HOUR },
    DAYS,
    Unit { name: "weeks", length: 7.0 * DAY },
    Unit { name: "years", length: 365.25 * DAY },
];

const EPOCH: DateTime = datetime(1970, 1, 1, 0, 0, 0, 0);

/// The spellings of a date other than three numbers close together.
const SPELLINGS: &[&str] = &[
    "%d. %m. %Y",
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
const OFFSETS: &[&str] = &[" %:z", " %z", " %:::z"];

/// The time since 1970 with the day first, and with the month first.
pub(super) fn date(cell: &str) -> Readings {
    let read = || {
        let (dates, rest) = in_numbers(cell).or_else(|| spelled(cell))?;
        let time = if rest.is_empty() { 0.0 } else { time_of_day(rest.strip_prefix(['T', ' ', ','])?.trim_start())? };
        let moment = |date: Date| date.duration_since(EPOCH.date()).as_secs() as f64 * SECOND + time;
        Some(dates.map(|date| date.filter(|date| date.year() >= 1000).map(moment)))
    };
    if (6..48).contains(&cell.len()) { read().unwrap_or_default() } else { [None; 2] }
}

/// `2024-01-31`, `31.1.24` or `1/31/2024` under both conventions, and the text after it. Trying patterns in turn would
/// be too slow for these, which fill large files.
fn in_numbers(cell: &str) -> Option<([Option<Date>; 2], &str)> {
    let (first, rest) = Digits::leading(cell)?;
    let mark = rest.chars().next().filter(|mark| matches!(mark, '-' | '/' | '.'))?;
    let (second, rest) = Digits::leading(&rest[1..])?;
    let (third, rest) = Digits::leading(rest.strip_prefix(mark)?)?;
    let date = |year: u32, month: Digits, day: Digits| {
        (month.count <= 2 && day.count <= 2).then(|| Date::new(year as i16, month.value as i8, day.value as i8).ok())?
    };
    let year = match (first.count, third.count) {
        (4, _) => return Some(([date(first.value, second, third); 2], rest)),
        (_, 4) => third.value,
        (_, 2) => third.value + if third.value < 69 { 2000 } else { 1900 },
        _ => return None,
    };
    let day_first = date(year, second, first);
    Some(([day_first, if mark == '.' { day_first } else { date(year, first, second) }], rest))
}

/// A date in one of the [`SPELLINGS`], and the text after it.
fn spelled(cell: &str) -> Option<([Option<Date>; 2], &str)> {
    if cell.bytes().filter(u8::is_ascii_digit).count() < 3 {
        return None;
    }
    SPELLINGS.iter().find_map(|spelling| {
        let (mut parts, length) = BrokenDownTime::parse_prefix(spelling, cell).ok()?;
        parts.set_day(parts.day().or(Some(1))).ok()?;
        let date = parts.to_date().ok().filter(|date| date.year() >= 1000)?;
        Some(([Some(date); 2], cell.get(length..)?))
    })
}

/// The time since midnight, in UTC if an offset is given.
fn time_of_day(text: &str) -> Option<f64> {
    let (Clock { hours, within_hour }, rest) = Clock::leading(text)?;
    let (hours, zone) = match rest.trim_start().split_at_checked(2) {
        Some((half, zone)) if half.eq_ignore_ascii_case("am") && (1..=12).contains(&hours) => (hours % 12, zone),
        Some((half, zone)) if half.eq_ignore_ascii_case("pm") && (1..=12).contains(&hours) => (hours % 12 + 12, zone),
        _ => (hours, rest),
    };
    let offset = match zone {
        "" | "Z" | " UTC" | " GMT" => 0,
        _ => OFFSETS.iter().find_map(|spelling| BrokenDownTime::parse(spelling, zone).ok()?.offset())?.seconds(),
    };
    (hours < 24).then(|| f64::from(hours) * HOUR + within_hour - f64::from(offset) * SECOND)
}

/// A time of day or a duration: `9:30`, `9:30 pm`, `26:00:05`, `-0:15`, or a stopwatch's `1:23.4`.
pub(super) fn clock(cell: &str) -> Option<f64> {
    cell.strip_prefix('-').map_or_else(|| unsigned_clock(cell), |rest| Some(0.0 - unsigned_clock(rest)?))
}

fn unsigned_clock(cell: &str) -> Option<f64> {
    let (Clock { hours, within_hour }, rest) = Clock::leading(cell)?;
    let duration = f64::from(hours) * HOUR + within_hour;
    match fraction(rest) {
        // `3:1` is a score or a ratio.
        _ if rest.is_empty() => (cell.split_once(':')?.1.len() > 1).then_some(duration),
        // What looked like hours and minutes were minutes and seconds.
        Some((part, "")) => Some(duration / 60.0 + part),
        _ => time_of_day(cell),
    }
}

struct Clock {
    hours: u32,
    within_hour: f64,
}

impl Clock {
    /// `hours:minutes[:seconds[.fraction]]`, and the text after it.
    fn leading(text: &str) -> Option<(Self, &str)> {
        let field = |text, most: u32| {
            let (digits, rest) = Digits::leading(str::strip_prefix(text, ':')?)?;
            (digits.value <= most).then_some((f64::from(digits.value), rest))
        };
        let (hours, rest) = Digits::leading(text)?;
        let (minutes, rest) = field(rest, 59)?;
        // A leap second, or a logger's rounding, makes 60.
        let (seconds, rest) = match field(rest, 60) {
            Some((seconds, rest)) => {
                let (part, rest) = fraction(rest).unwrap_or((0.0, rest));
                (seconds * SECOND + part, rest)
            }
            None => (0.0, rest),
        };
        Some((Self { hours: hours.value, within_hour: minutes * MINUTE + seconds }, rest))
    }
}

/// The part of a second that follows a decimal mark, and the text after it.
fn fraction(text: &str) -> Option<(f64, &str)> {
    let (digits, rest) = Digits::leading(text.strip_prefix(['.', ','])?)?;
    let part = f64::from(digits.value) * SECOND / f64::from(10u32.pow(digits.count as u32));
    Some((part, rest.trim_start_matches(|c: char| c.is_ascii_digit())))
}

#[derive(Clone, Copy)]
struct Digits {
    value: u32,
    count: usize,
}

impl Digits {
    /// Up to nine digits, and the text after them.
    fn leading(text: &str) -> Option<(Self, &str)> {
        let digits = text.bytes().take(9).take_while(u8::is_ascii_digit);
        let (value, count) =
            digits.fold((0, 0), |(value, count), digit| (10 * value + u32::from(digit - b'0'), count + 1));
        (count > 0).then(|| (Self { value, count }, &text[count..]))
    }
}

pub(super) fn is_midnight(date: f64) -> bool {
    date % DAY == 0.0
}

/// A reading of [`date`], written out.
pub(super) fn written(date: f64) -> String {
    let moment = EPOCH.saturating_add(SignedDuration::from_micros(date as i64));
    moment.strftime(if is_midnight(date) { "%F" } else { "%F %T%.f" }).to_string()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_dates_in_the_usual_spellings() {
        let read = |cell| date(cell).map(|reading| reading.map(written).unwrap_or_default());
        for cell in [
            "2024-01-31",
            "2024/1/31",
            "31.01.2024",
            "31.1.24",
            "31. 1. 2024",
            "31 Jan 2024",
            "January 31, 2024",
            "31-Jan-24",
        ] {
            assert_eq!(read(cell), ["2024-01-31"; 2], "{cell}");
        }
        assert_eq!(read("01/02/2024"), ["2024-02-01", "2024-01-02"]);
        assert_eq!(read("1/31/24 1:05 PM"), ["", "2024-01-31 13:05:00"]);
        for cell in ["2024-03-01T01:00:00.25+05:30", "2024-02-29 19:30:00.250Z", "2024-02-29 14:30:00.25 -0500"] {
            assert_eq!(read(cell)[0], "2024-02-29 19:30:00.25", "{cell}");
        }
        assert_eq!(read("12/31/99 12:05:00,5 am")[1], "1999-12-31 00:05:00.5");
        assert_eq!(read("2016-12-31 23:59:60")[0], "2017-01-01");
        assert_eq!(read("2024-03")[0], "2024-03-01");
        for cell in ["2023-02-29", "2024-01-257", "1.2.300", "2024-01-02 24:00", "2024-01-02 13:00 pm", "10.20.30.40"] {
            assert_eq!(read(cell), ["", ""], "{cell}");
        }
    }

    #[test]
    fn reads_clocks_and_stopwatches() {
        let seconds = ["9:30", "9:30 pm", "26:00:05", "1:23.4", "1:75", "3:2x"].map(|cell| Some(clock(cell)? / SECOND));
        assert_eq!(seconds, [Some(34_200.0), Some(77_400.0), Some(93_605.0), Some(83.4), None, None]);
    }
}

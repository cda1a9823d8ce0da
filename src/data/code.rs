//! Numbers that instruments write for a missing value, such as -9999.

use itertools::Itertools;

use super::Column;

/// The codes that are no run of nines: those of well logs and of 16-bit loggers.
const OTHER_CODES: [f64; 3] = [-999.25, -32768.0, -32767.0];
/// Fill values and overloads, such as 9.96921e36 and 9.9e37, are in this range.
const OVERLOADS: std::ops::Range<f64> = 1e30..3.5e38;
/// A price or a count may well be 999, so a positive code must be this many times the spread away from the rest.
const POSITIVE_DISTANCE: f64 = 10.0;

fn looks_like_code(value: f64) -> bool {
    let is_nines = || value.abs().to_string().bytes().all(|byte| byte == b'9' || byte == b'.');
    OTHER_CODES.contains(&value) || OVERLOADS.contains(&value.abs()) || !(-99.0 < value && value < 999.0) && is_nines()
}

/// The least or greatest number of a column, if it looks like a code and lies far from all the others, and its rows.
pub(super) fn suspect(column: &Column) -> Option<(f64, Vec<usize>)> {
    let (values, (least, greatest)) = (column.cells(), column.range()?);
    let codes = Vec::from_iter([least, greatest].into_iter().filter(|&value| looks_like_code(value)));
    let is_far = |&code: &f64| {
        let others = values.iter().copied().filter(|value| !value.is_nan() && !codes.contains(value));
        let (low, high, count) = others
            .fold((f64::INFINITY, f64::NEG_INFINITY, 0), |(low, high, count), x| (x.min(low), x.max(high), count + 1));
        count > 1
            && match code < 0.0 {
                true => low - code > (high - low).max(-low) || low >= 0.0,
                false => code - high > POSITIVE_DISTANCE * (high - low) && code > 2.0 * high,
            }
    };
    let code = codes.iter().copied().find(is_far)?;
    Some((code, values.iter().positions(|&value| value == code).collect()))
}

//! Numbers as people write them.

use super::cell::UNREADABLE;

/// A cell's value under each of two conventions: point or comma as the decimal mark, day or month first in a date.
pub(super) type Readings = [Option<f64>; 2];

/// Which of the two [`Readings`] holds.
pub(super) type Convention = usize;
pub(super) const DECIMAL_POINT: Convention = 0;
pub(super) const DECIMAL_COMMA: Convention = 1;

const CURRENCIES: &[char] = &['$', '€', '£', '¥', '₹', '₩', '₽'];

/// An unreadable character before a unit stands for `µ` or `°`.
const PREFIXES: &[char] = &['p', 'n', 'u', 'µ', 'μ', 'm', 'c', 'h', 'k', 'M', 'G', UNREADABLE];

const UNITS: &[&str] = &[
    "%", "°", "°C", "°F", "℃", "deg", "degC", "rad", "s", "sec", "min", "h", "hr", "d", "day", "days", "yr", "years",
    "seconds", "minutes", "hours", "m", "in", "ft", "g", "lb", "l", "L", "mol", "M", "K", "C", "F", "A", "V", "W",
    "Wh", "J", "eV", "N", "Pa", "bar", "psi", "Hz", "rpm", "Ω", "ohm", "Ohm", "T", "dB", "ppm", "B", "px", "counts",
    "a.u.", "USD", "EUR", "GBP",
];

/// Whether the text is a currency or a common unit, such as `ms` or `km/h`.
pub(super) fn is_unit(text: &str) -> bool {
    let is_simple = |part: &str| {
        let part = part.trim_end_matches(['^', '-', '1', '2', '3', '²', '³', '⁻', '¹']);
        let unprefixed = part.strip_prefix(PREFIXES);
        let unraised = part.strip_suffix(UNREADABLE);
        [Some(part), unprefixed, unraised].into_iter().flatten().any(|base| UNITS.contains(&base))
    };
    text.strip_prefix(CURRENCIES) == Some("") || text.trim_start_matches("1/").split(['/', '·', '*']).all(is_simple)
}

/// The currency sign or unit that is written beside a number.
pub(super) fn unit_of(cell: &str) -> Option<&str> {
    if cell.bytes().all(|byte| byte.is_ascii_digit() || b".+-eE".contains(&byte)) {
        return None;
    }
    cell.matches(CURRENCIES).next().or_else(|| {
        let starts = cell.char_indices().filter(|&(_, c)| !c.is_ascii_digit()).take(12);
        starts.map(|(at, _)| &cell[at..]).find(|rest| rest.len() < 12 && is_unit(rest))
    })
}

pub(super) fn truth(cell: &str) -> Option<f64> {
    let is = |words: [&str; 2]| words.iter().any(|word| word.eq_ignore_ascii_case(cell));
    is(["true", "yes"]).then_some(1.0).or(is(["false", "no"]).then_some(0.0))
}

/// The value with a decimal point, and with a decimal comma. Only cells like `1,234` have two.
pub(super) fn readings(cell: &str) -> Readings {
    if !cell.bytes().any(|byte| byte.is_ascii_digit()) {
        return [None; 2];
    }
    let negative = (cell.strip_prefix('(').and_then(|rest| rest.strip_suffix(')')))
        .or_else(|| cell.strip_prefix('-'))
        .or_else(|| cell.strip_suffix('-'));
    let (sign, unsigned) = negative.map_or((1.0, cell.strip_prefix('+').unwrap_or(cell)), |rest| (-1.0, rest));
    let unsigned = unsigned.trim().as_bytes();
    [b'.', b','].map(|mark| magnitude(unsigned, mark).map(|value| sign * value))
}

/// The value of digits without a sign, if `mark` is the decimal mark.
fn magnitude(text: &[u8], mark: u8) -> Option<f64> {
    let end = text.iter().position(|&byte| byte == mark || byte.is_ascii_alphabetic()).unwrap_or(text.len());
    let (whole, rest) = text.split_at(end);
    let is_plain = whole.iter().all(u8::is_ascii_digit);
    if rest == b"," || !(is_plain || is_grouped(whole) && !rest.iter().any(u8::is_ascii_alphabetic)) {
        return None;
    }
    if is_plain && mark == b'.' && !rest.iter().any(|byte| byte.eq_ignore_ascii_case(&b'd')) {
        return fast_float2::parse(text).ok().filter(|value: &f64| value.is_finite());
    }
    let mut plain = Vec::with_capacity(text.len());
    plain.extend(whole.iter().filter(|byte| byte.is_ascii_digit()));
    for &byte in rest {
        plain.push(match byte {
            _ if byte == mark => b'.',
            b'.' => return None,
            b'D' | b'd' => b'e', // Fortran's exponent
            _ => byte,
        });
    }
    fast_float2::parse(plain).ok().filter(|value: &f64| value.is_finite())
}

/// Whether the digits are in thousands, as in `1,234,567`, `1 234` or India's `12,34,567`.
fn is_grouped(whole: &[u8]) -> bool {
    let Some(separator) = whole.iter().find(|byte| b",. '".contains(byte)) else { return false };
    if whole.iter().rev().nth(3) != Some(separator) || whole[0] == b'0' {
        return false;
    }
    let mut groups = whole.split(|byte| byte == separator);
    let (Some(first), Some(last)) = (groups.next(), groups.next_back()) else { return false };
    whole.iter().all(|byte| byte.is_ascii_digit() || byte == separator)
        && matches!((first.len(), last.len()), (1..=3, 3))
        && groups.all(|group| group.len() == 3 || group.len() == 2 && *separator == b',' && first.len() < 3)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_each_spelling_under_both_marks() {
        for (cell, expected) in [
            ("12", [Some(12.0), Some(12.0)]),
            ("1.5e3", [Some(1500.0), None]),
            ("1,5E-1", [None, Some(0.15)]),
            ("1,234", [Some(1234.0), Some(1.234)]),
            ("0,234", [None, Some(0.234)]),
            ("1.234,5", [None, Some(1234.5)]),
            ("1 234,5", [None, Some(1234.5)]),
            ("1'234.5", [Some(1234.5), None]),
            ("12,34,567", [Some(1_234_567.0), None]),
            ("(2.5)", [Some(-2.5), None]),
            ("2.5-", [Some(-2.5), None]),
            ("1.0D+02", [Some(100.0), None]),
        ] {
            assert_eq!(readings(cell), expected, "{cell}");
        }
        for cell in ["4.5O", "1,2,3", "1.2.3", "--1", "1-2", "inf", "1e999", "12 34", "1,", "10²", "31.01.202"] {
            assert_eq!(readings(cell), [None, None], "{cell}");
        }
    }

    #[test]
    fn finds_the_unit_beside_a_number() {
        let units = ["-$5", "12.5 km/h", "3m2", "40%", "4.5O", "1e3"].map(unit_of);
        assert_eq!(units, [Some("$"), Some("km/h"), Some("m2"), Some("%"), None, None]);
    }
}

//! The text of one cell: made plain, and known by its look.

use std::borrow::Cow;

use itertools::Itertools;
use unicode_normalization::UnicodeNormalization;

/// Stands for a byte that is not UTF-8.
pub(super) const UNREADABLE: char = char::REPLACEMENT_CHARACTER;

const MISSING: &[&str] = &[
    "", "na", "n/a", "n.a.", "#n/a", "#na", "<na>", "nan", "-nan", "nat", "null", "none", "nil", "missing", "\\n", "-",
    "--", "---", ".", "..", "?",
];

/// A cell without padding or quotes, and with typographic digits, signs and spaces made plain.
pub(super) fn clean(cell: &[u8]) -> Cow<'_, str> {
    let is_padding = |byte: &u8| *byte <= b' ' || *byte == b'"';
    let start = cell.iter().position(|byte| !is_padding(byte)).unwrap_or(cell.len());
    let end = cell.iter().rposition(|byte| !is_padding(byte)).map_or(start, |at| at + 1);
    let text = String::from_utf8_lossy(&cell[start..end]);
    if text.is_ascii() {
        return text;
    }
    let plain = text.chars().filter_map(|c| match c {
        '\u{ff01}'..='\u{ff5e}' => char::from_u32(u32::from(c) - 0xfee0),
        '−' | '–' | '—' => Some('-'),
        '’' => Some('\''),
        '\u{feff}' | '\u{200b}'..='\u{200f}' => None,
        _ => Some(if c.is_whitespace() { ' ' } else { c }),
    });
    plain.collect::<String>().trim().to_owned().into()
}

/// A column's name as it would be typed: on one line, with single spaces and composed accents.
pub(super) fn plain_name(name: &str) -> String {
    let cleaned = clean(name.as_bytes());
    cleaned.split(|c: char| c == ' ' || c.is_control()).filter(|word| !word.is_empty()).join(" ").nfc().collect()
}

/// Whether `typed` is `name` with some character outside ASCII in the place of each unreadable one.
pub(super) fn fills_in(typed: &str, name: &str) -> bool {
    let agree = |(typed, read): (char, char)| typed == read || read == UNREADABLE && !typed.is_ascii();
    typed == name
        || !typed.is_ascii()
            && typed.chars().count() == name.chars().count()
            && typed.chars().zip(name.chars()).all(agree)
}

pub(super) fn starts_with_letter(cell: &str) -> bool {
    cell.starts_with(|c: char| c.is_alphabetic() || c == UNREADABLE)
}

pub(super) fn starts_with_digit(cell: &str) -> bool {
    cell.starts_with(|c: char| c.is_ascii_digit())
}

/// A missing number, as Fortran and many tables write it.
pub(super) fn is_stars(cell: &str) -> bool {
    !cell.is_empty() && cell.bytes().all(|byte| byte == b'*')
}

pub(super) fn is_missing(cell: &str) -> bool {
    is_stars(cell) || cell.len() < 8 && MISSING.iter().any(|word| word.eq_ignore_ascii_case(cell))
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
pub(super) fn is_word(cell: &str) -> bool {
    let has_decimals =
        cell.as_bytes().windows(3).any(|w| w[0].is_ascii_digit() && w[1] == b'.' && w[2].is_ascii_digit());
    let is_number = starts_with_digit(cell) || has_decimals && cell.contains(' ') || cell == "inf";
    !is_number && !cell.ends_with('!') && !is_missing(cell)
}

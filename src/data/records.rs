//! Text to records of cells.

use std::borrow::Cow;
use std::fmt;
use std::io::Cursor;
use std::ops::Range;

use csv::{ByteRecord, Position, Reader, ReaderBuilder};
use itertools::Itertools;
use memchr::{memchr_iter, memchr2, memmem};
use unicode_normalization::UnicodeNormalization;

use super::chunks::unreadable;
use crate::diagnostic::Result;
use crate::fail;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Separator {
    Byte(u8),
    /// Any run of spaces and tabs.
    Spaces,
    /// Two or more spaces, so that a cell can hold single ones.
    Gaps,
}

impl Separator {
    pub const COMMA: Self = Self::Byte(b',');
    pub const SEMICOLON: Self = Self::Byte(b';');

    pub fn named(name: &str) -> Option<Self> {
        match name.as_bytes() {
            b"tab" | b"\\t" => Some(Self::Byte(b'\t')),
            b"space" | b"spaces" | b" " => Some(Self::Spaces),
            &[byte] if byte == b'\t' || byte.is_ascii_punctuation() && !b"\".+-".contains(&byte) => {
                Some(Self::Byte(byte))
            }
            _ => None,
        }
    }

    /// Those worth trying on the text, the likeliest first. The semicolon is always there, for a single column.
    pub fn candidates(text: &[u8]) -> impl Iterator<Item = Self> {
        let signs: [(&[u8], Self); 7] = [
            (b"\t", Self::Byte(b'\t')),
            (b"", Self::SEMICOLON),
            (b",", Self::COMMA),
            (b"|", Self::Byte(b'|')),
            (b"\t", Self::Spaces),
            (b" ", Self::Spaces),
            (b"  ", Self::Gaps),
        ];
        signs.into_iter().filter(|(sign, _)| memmem::find(text, sign).is_some()).map(|(_, separator)| separator)
    }

    pub fn is_aligned(self) -> bool {
        !matches!(self, Self::Byte(_))
    }

    /// The text without the space in `1, "a, b"`, which would stop the quotes from counting.
    pub fn tighten(self, text: &[u8]) -> Cow<'_, [u8]> {
        let Self::Byte(byte) = self else { return text.into() };
        let loose = [byte, b' ', b'"'];
        let mut spaces = memmem::find_iter(text, &loose).map(|at| at + 1).peekable();
        if spaces.peek().is_none() {
            return text.into();
        }
        text.iter().enumerate().filter(|(at, _)| spaces.next_if_eq(at).is_none()).map(|(_, &byte)| byte).collect()
    }
}

impl fmt::Display for Separator {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Byte(b',') => f.write_str("commas"),
            Self::Byte(b';') => f.write_str("semicolons"),
            Self::Byte(b'\t') => f.write_str("tabs"),
            Self::Byte(byte) => write!(f, "`{}`", char::from(*byte)),
            Self::Spaces | Self::Gaps => f.write_str("spaces"),
        }
    }
}

#[derive(Clone, Default)]
pub(super) struct Record {
    pub line: usize,
    pub cells: ByteRecord,
    /// In aligned text, the characters of the line that each cell covers.
    pub extents: Vec<Range<usize>>,
}

pub(super) struct Records<'a> {
    text: &'a [u8],
    separator: Separator,
    at: usize,
    line: usize,
    csv: Option<Reader<Cursor<&'a [u8]>>>,
}

impl<'a> Records<'a> {
    pub fn new(text: &'a [u8], line: usize, separator: Separator) -> Self {
        Self { text, separator, at: 0, line, csv: None }
    }

    /// Passes any empty lines, and gives the line on which the next record starts.
    pub fn upcoming(&mut self) -> Option<usize> {
        while let byte @ (b'\n' | b'\r') = *self.text.get(self.at)? {
            self.line += usize::from(byte == b'\n');
            self.at += 1;
        }
        Some(self.line)
    }

    /// Reads the upcoming record in place if it is an ordinary row, as nearly all of a large file is. A `plain` column's
    /// numbers are parsed as they are met; `other` has any other cell, and declines if the row needs thought.
    pub fn numbers(
        &mut self,
        row: &mut [f64],
        plain: &[bool],
        other: impl Fn(usize, &[u8]) -> Option<f64>,
    ) -> Option<()> {
        let (separator, is_aligned) = match self.separator {
            Separator::Byte(byte) => (byte, false),
            Separator::Spaces | Separator::Gaps => (b' ', true),
        };
        let ends_cell = |byte: &u8| *byte == separator || matches!(byte, b'\n' | b'\r');
        let mut rest = &self.text[self.at..];
        for (index, (slot, &is_plain)) in row.iter_mut().zip(plain).enumerate() {
            rest = after_spaces(if index == 0 { rest } else { rest.strip_prefix(&[separator])? });
            (*slot, rest) = match is_plain.then(|| fast_float2::parse_partial::<f64, _>(rest)) {
                Some(Ok((value, end))) if value.is_finite() && rest.get(end).is_none_or(ends_cell) => {
                    (value, &rest[end..])
                }
                _ if is_aligned => return None,
                _ if let [b'"', inside @ ..] = rest => {
                    let end = inside.iter().position(|byte| matches!(byte, b'"' | b'\n' | b'\r'))?;
                    (other(index, &inside[..end])?, inside[end..].strip_prefix(b"\"")?)
                }
                _ => {
                    let (cell, after) = rest.split_at(rest.iter().position(ends_cell).unwrap_or(rest.len()));
                    (other(index, cell)?, after)
                }
            };
        }
        rest = after_spaces(rest);
        let is_row = matches!(rest, [] | [b'\n' | b'\r', ..]) && !row.iter().all(|value| value.is_nan());
        is_row.then(|| self.at = self.text.len() - rest.len())
    }

    /// Reads the upcoming record.
    pub fn read(&mut self, record: &mut Record) -> Result<()> {
        record.line = self.line;
        let rest = &self.text[self.at..];
        let line = &rest[..memchr2(b'\n', b'\r', rest).unwrap_or(rest.len())];
        let Separator::Byte(delimiter) = self.separator else {
            split_aligned(&String::from_utf8_lossy(line), self.separator, record);
            self.at += line.len();
            return Ok(());
        };
        if !line.contains(&b'"') {
            record.cells.clear();
            record.cells.extend(line.split(|&byte| byte == delimiter));
            self.at += line.len();
            return Ok(());
        }
        let csv = self.csv.get_or_insert_with(|| {
            let mut builder = ReaderBuilder::new();
            builder.delimiter(delimiter).has_headers(false).flexible(true).buffer_capacity(256);
            builder.from_reader(Cursor::new(self.text))
        });
        let mut position = Position::new();
        position.set_byte(self.at as u64);
        csv.seek_raw(std::io::SeekFrom::Start(self.at as u64), position).map_err(unreadable)?;
        csv.read_byte_record(&mut record.cells).map_err(unreadable)?;
        let raw = &self.text[self.at..csv.position().byte() as usize];
        if raw.trim_ascii_end().len() > line.len() && memchr_iter(b'"', raw).count() % 2 == 1 {
            fail!("a quote on line {} is never closed", self.line);
        }
        self.line += memchr_iter(b'\n', raw).count();
        self.at += raw.len();
        Ok(())
    }
}

fn after_spaces(mut text: &[u8]) -> &[u8] {
    while let [b' ', rest @ ..] = text {
        text = rest;
    }
    text
}

/// Quotes hold a cell together, and a unit in brackets stays with the name before it.
fn split_aligned(line: &str, separator: Separator, record: &mut Record) {
    record.cells.clear();
    record.extents.clear();
    let mut rest = line.trim_start_matches([' ', '\t']);
    let mut column = line.len() - rest.len();
    while !rest.is_empty() && (record.cells.is_empty() || !rest.starts_with("# ")) {
        let quoted = rest.strip_prefix('"').and_then(|inside| inside.find('"')).unwrap_or(0);
        let ends_cell = |&(at, gap): &(usize, &str)| match &rest.as_bytes()[at + 1..] {
            _ if at <= quoted && quoted > 0 => false,
            [] | [b' ' | b'\t', ..] => true,
            _ if gap == "\t" => true,
            [b'(' | b'[', ..] if rest.starts_with(char::is_alphabetic) => false,
            _ => separator == Separator::Spaces,
        };
        let end = rest.match_indices([' ', '\t']).find(ends_cell).map_or(rest.len(), |(at, _)| at);
        let (cell, after) = rest.split_at(end);
        let width = cell.chars().count();
        record.cells.push_field(cell.as_bytes());
        record.extents.push(column..column + width);
        rest = after.trim_start_matches([' ', '\t']);
        column += width + after.len() - rest.len();
    }
}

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

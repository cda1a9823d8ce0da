//! Text to records of cells.

use std::io::Cursor;
use std::ops::Range;

use csv::{ByteRecord, Position, Reader, ReaderBuilder};
use memchr::{memchr_iter, memchr2};

use super::cell::starts_with_letter;
use super::chunks::{unclosed, unreadable};
use super::decimal;
use super::quotes::quoted;
use super::separator::Separator;
use crate::diagnostic::Result;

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
    /// The first empty line that has been passed since this was last taken.
    pub blank: Option<usize>,
    /// Made when the first quote is met.
    csv: Option<Reader<Cursor<&'a [u8]>>>,
}

impl<'a> Records<'a> {
    pub fn new(text: &'a [u8], line: usize, separator: Separator) -> Self {
        Self { text, separator, at: 0, line, blank: None, csv: None }
    }

    /// Passes any empty lines, and gives the line on which the next record starts.
    pub fn upcoming(&mut self) -> Option<usize> {
        while let byte @ (b'\n' | b'\r') = *self.text.get(self.at)? {
            if byte == b'\n' && matches!(self.text[..self.at], [] | [b'\r'] | [.., b'\n'] | [.., b'\n', b'\r']) {
                self.blank.get_or_insert(self.line);
            }
            self.line += usize::from(byte == b'\n');
            self.at += 1;
        }
        Some(self.line)
    }

    /// Reads the upcoming record in place if it is nothing but numbers and separators.
    pub fn bare_numbers(&mut self, row: &mut [f64]) -> Option<()> {
        let Separator::Byte(separator) = self.separator else { return None };
        let rest = decimal::row(&self.text[self.at..], separator, row)?;
        matches!(rest, [] | [b'\n' | b'\r', ..]).then(|| self.at = self.text.len() - rest.len())
    }

    /// Reads the upcoming record in place if it is an ordinary row, as nearly all of a large file is. A `plain`
    /// column's numbers are parsed as they are met; `other` has any other cell, and declines if the row needs thought.
    pub fn numbers(
        &mut self,
        row: &mut [f64],
        plain: &[bool],
        mut other: impl FnMut(usize, &[u8]) -> Option<f64>,
    ) -> Option<()> {
        let (separator, is_aligned) = match self.separator {
            Separator::Byte(byte) => (byte, false),
            Separator::Spaces | Separator::Gaps => (b' ', true),
        };
        let ends_cell = |byte: &u8| *byte == separator || matches!(byte, b'\n' | b'\r');
        let mut rest = &self.text[self.at..];
        for (index, (slot, &is_plain)) in row.iter_mut().zip(plain).enumerate() {
            let padded = if index == 0 { rest } else { rest.strip_prefix(&[separator])? };
            rest = after_spaces(padded);
            (*slot, rest) = match is_plain.then(|| decimal::leading(rest)).flatten() {
                Some((value, end)) if rest.get(end).is_none_or(ends_cell) => (value, &rest[end..]),
                _ if is_aligned => return None,
                _ if let [b'"', inside @ ..] = padded => {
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
        match self.separator {
            Separator::Byte(delimiter) if line.contains(&b'"') => return self.read_quoted(record, delimiter, line),
            Separator::Byte(delimiter) => {
                record.cells.clear();
                record.cells.extend(line.split(|&byte| byte == delimiter));
            }
            aligned => split_aligned(&String::from_utf8_lossy(line), aligned, record),
        }
        self.at += line.len();
        Ok(())
    }

    /// Reads a record that starts with `line`, and runs on past it if a line ends between quotes.
    fn read_quoted(&mut self, record: &mut Record, delimiter: u8, line: &[u8]) -> Result<()> {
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
        if raw.trim_ascii_end().len() > line.len() && quoted(raw, delimiter).any(|quoted| quoted.end > raw.len()) {
            return Err(unclosed(self.line));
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
            [b'(' | b'[', ..] if starts_with_letter(rest) => false,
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

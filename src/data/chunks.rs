//! A file as pieces of UTF-8 that hold whole records, so that each piece can be parsed on its own.

use std::io::Read;

use encoding_rs::Encoding;
use encoding_rs_io::DecodeReaderBytesBuilder;
use memchr::{memchr_iter, memrchr};

use super::quotes::quoted;
use super::separator::Separator;
use crate::diagnostic::{Error, Result};
use crate::fail;

/// The longest line of a data file, in bytes.
const MAX_LINE: usize = 1 << 24;

const CHUNK_BYTES: usize = 1 << 17;

/// The first chunk, from which the layout is worked out, has at least this many bytes and lines.
const HEAD_BYTES: usize = 1 << 15;
const HEAD_LINES: usize = 64;
/// Past so many bytes, fewer lines are studied cell by cell.
const WIDE_HEAD: usize = 100_000;
const LONGEST_HEAD: usize = 1 << 20;

#[derive(Default)]
pub(super) struct Chunk {
    pub text: Vec<u8>,
    /// The number of its first line in the file.
    pub line: usize,
    pub lines: usize,
}

pub(super) struct Chunks<'a> {
    source: Box<dyn Read + Send + 'a>,
    /// What has been read past the end of the last chunk.
    rest: Vec<u8>,
    line: usize,
    /// Whether lines end in a bare carriage return.
    classic_mac: bool,
    /// What a quoted cell follows, once that is known. Until then, and in aligned text, any line ends a record.
    delimiter: Option<u8>,
    is_finished: bool,
    /// The bytes that are read for the first chunk, and for each other one.
    pub sizes: (usize, usize),
}

pub(super) fn unreadable(error: impl ToString) -> Error {
    Error::new(error.to_string())
}

impl<'a> Chunks<'a> {
    /// A byte order mark decides the encoding, then `encoding`. With neither, the bytes pass as UTF-8.
    pub fn new(bytes: impl Read + Send + 'a, encoding: Option<&'static Encoding>) -> Self {
        let source = DecodeReaderBytesBuilder::new()
            .encoding(encoding)
            .bom_override(true)
            .strip_bom(true)
            .utf8_passthru(true)
            .build(bytes);
        Self {
            source: Box::new(source),
            rest: Vec::new(),
            line: 1,
            classic_mac: false,
            delimiter: None,
            is_finished: false,
            sizes: (HEAD_BYTES, CHUNK_BYTES),
        }
    }

    /// The first chunk.
    pub fn head(&mut self) -> Result<Chunk> {
        let mut head = self.next(self.sizes.0)?.unwrap_or_default();
        let is_ample =
            |head: &Chunk| head.lines >= if head.text.len() < WIDE_HEAD { HEAD_LINES } else { HEAD_LINES / 4 };
        while !is_ample(&head) && self.lengthen(&mut head)? {}
        Ok(head)
    }

    /// Doubles the first chunk, unless the file ends or it is as long as any preamble.
    pub fn lengthen(&mut self, head: &mut Chunk) -> Result<bool> {
        let may_grow = head.text.len() < LONGEST_HEAD || head.lines < 2;
        let more = if may_grow { self.next(head.text.len().max(self.sizes.0))? } else { None };
        let Some(more) = more else { return Ok(false) };
        head.text.extend(more.text);
        head.lines += more.lines;
        Ok(true)
    }

    /// Cuts the first chunk again, now that it is known where quotes count.
    pub fn separate_by(&mut self, separator: Separator, head: &mut Chunk) -> Result<()> {
        let Separator::Byte(delimiter) = separator else { return Ok(()) };
        self.delimiter = Some(delimiter);
        if !self.is_finished && quoted(&head.text, delimiter).any(|quoted| quoted.end > head.text.len()) {
            head.text.append(&mut self.rest);
            (self.rest, self.line) = (std::mem::take(&mut head.text), head.line);
            *head = self.next(self.sizes.0)?.unwrap_or_default();
        }
        Ok(())
    }

    /// Up to `count` more chunks.
    pub fn batch(&mut self, count: usize) -> Result<Vec<Chunk>> {
        std::iter::from_fn(|| self.next(self.sizes.1).transpose()).take(count).collect()
    }

    fn next(&mut self, size: usize) -> Result<Option<Chunk>> {
        let mut text = std::mem::take(&mut self.rest);
        let end = loop {
            let (start, wanted) = (text.len(), size.max(text.len()));
            text.reserve(wanted);
            let read = self.source.by_ref().take(wanted as u64).read_to_end(&mut text).map_err(unreadable)?;
            if self.line == 1 && start == 0 {
                refuse_binary(&text)?;
                self.classic_mac = memchr_iter(b'\r', &text).count() > 4 * memchr_iter(b'\n', &text).count();
            }
            if self.classic_mac {
                text[start..].iter_mut().filter(|byte| **byte == b'\r').for_each(|byte| *byte = b'\n');
            }
            self.is_finished = read < wanted;
            if self.is_finished {
                break text.len();
            } else if let Some(end) = last_record_end(&text, self.delimiter) {
                break end;
            } else if text.len() >= MAX_LINE && text.contains(&b'\n') {
                return Err(unclosed(self.line));
            } else if text.len() >= MAX_LINE {
                fail!("line {} is longer than the limit of {MAX_LINE} bytes", self.line);
            }
        };
        self.rest = text.split_off(end);
        let (line, lines) = (self.line, memchr_iter(b'\n', &text).count());
        self.line += lines;
        Ok((!text.is_empty()).then_some(Chunk { text, line, lines }))
    }
}

fn refuse_binary(text: &[u8]) -> Result<()> {
    let controls = text.iter().filter(|&&byte| byte < 9 || (14..26).contains(&byte)).count();
    if controls > 2 + text.len() / 16 {
        let hint = "if it is UTF-16 without a byte order mark, add `with encoding = \"utf-16le\"` or \
                    `with encoding = \"utf-16be\"`, whichever is its byte order";
        return Err(Error::new("it is neither text nor a spreadsheet").hint(hint));
    }
    Ok(())
}

pub(super) fn unclosed(line: usize) -> Error {
    Error::new(format!("a quote on line {line} is never closed"))
}

/// Just past the last line end that is outside quotes.
fn last_record_end(text: &[u8], delimiter: Option<u8>) -> Option<usize> {
    let mut end = memrchr(b'\n', text)?;
    for quoted in delimiter.into_iter().flat_map(|delimiter| quoted(text, delimiter)).collect::<Vec<_>>().iter().rev() {
        if quoted.contains(&end) {
            end = memrchr(b'\n', &text[..quoted.start])?;
        }
    }
    Some(end + 1)
}

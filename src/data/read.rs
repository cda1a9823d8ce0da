//! Reading a file from end to end, in parallel when it is large.

use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::Path;

use rayon::prelude::*;

use super::chunks::{Chunk, Chunks, unreadable};
use super::layout::Layout;
use super::parser::Parser;
use super::rows::Rows;
use super::separator::Separator;
use super::transpose::{Transposed, transposed};
use super::{Options, Reading, end, remarks, sheet};
use crate::diagnostic::{Error, Result, interrupt, progress};
use crate::fail;

/// The most cells in a data file: 4 GB of numbers.
const MAX_CELLS: usize = 500_000_000;

/// How many chunks are in memory at each stage.
const BATCH: usize = 8;
const BYTES_A_COLUMN: usize = 256;

pub fn read(path: &Path, options: &Options) -> Result<Reading> {
    let name = path.file_name().unwrap_or(path.as_os_str()).to_string_lossy();
    let read = || {
        let file = File::open(path).map_err(unreadable)?;
        let size = file.metadata().map_err(unreadable)?.len() as usize;
        read_from(BufReader::with_capacity(1 << 14, file), size, &name, options)
    };
    read().map_err(|error| match interrupt::check() {
        Ok(()) => Error { message: format!("cannot read \"{name}\": {}", error.message), ..error },
        Err(interrupted) => interrupted,
    })
}

/// `size` is the length of the file in bytes, and `name` is for messages.
pub(super) fn read_from(mut file: impl BufRead + Send, size: usize, name: &str, options: &Options) -> Result<Reading> {
    if !sheet::is_workbook(file.fill_buf().map_err(unreadable)?) {
        return read_either_way(Chunks::new(file, options.encoding), size, name, options);
    }
    let mut bytes = Vec::new();
    file.read_to_end(&mut bytes).map_err(unreadable)?;
    let sheet = sheet::read(&bytes, options.sheet.as_deref())?;
    let options = Options { separator: Some(Separator::COMMA), ..options.clone() };
    let reading = read_either_way(Chunks::new(&sheet.csv[..], None), sheet.csv.len(), name, &options);
    let mut reading =
        reading.map_err(|error| if sheet.lacks_values { error.hint(remarks::FORMULA_ADVICE) } else { error })?;
    reading.dialect = Some("a spreadsheet".into());
    reading.notes.splice(..0, sheet.note);
    Ok(reading)
}

fn read_either_way(chunks: Chunks, size: usize, name: &str, options: &Options) -> Result<Reading> {
    if !options.transpose {
        return read_text(chunks, size, name, options);
    }
    let Transposed { text, options, separator, notes } = transposed(chunks, options)?;
    let mut reading = read_text(Chunks::new(&text[..], None), text.len(), name, &options)?;
    if separator.is_aligned() {
        reading.dialect = reading.dialect.map(|dialect| dialect.replace("tabs", "spaces"));
    }
    reading.notes.splice(..0, notes);
    Ok(reading)
}

pub(super) fn read_text(mut chunks: Chunks, size: usize, name: &str, options: &Options) -> Result<Reading> {
    let mut head = chunks.head()?;
    if head.text.trim_ascii().is_empty() {
        fail!("it is empty");
    }
    let layout = loop {
        match Layout::find(&head, options) {
            Err(_) if chunks.lengthen(&mut head)? => interrupt::check()?,
            found => break found?,
        }
    };
    chunks.separate_by(layout.separator, &mut head)?;
    let width = layout.names.len();
    check_size(&head, width)?;
    // Each chunk keeps records for each column, and must be long enough to repay their making.
    chunks.sizes.1 = chunks.sizes.1.max(BYTES_A_COLUMN * width.saturating_sub(16)).min(1 << 22);
    let shortened;
    let mut parser = Parser::new(&layout, &head, options)?;
    // Room for all the rows saves moving the columns as they grow.
    let expected = (size as f64 / head.text.len() as f64 * 1.1 * (head.lines + 1) as f64) as usize;
    let mut rows = parse_all(&head, chunks, &parser, expected.min(MAX_CELLS / width / 8))?;
    let end = options.last.is_none().then(|| end::find(&rows, &layout)).flatten();
    match end {
        // What is below the table must not decide how its columns are written.
        Some(end) if end.line < head.line + head.lines => {
            shortened = Options { last: Some(end.line - 1), ..options.clone() };
            parser = Parser::new(&layout, &head, &shortened)?;
            rows = Rows::new(width, 0);
            rows.append(vec![parser.parse(&head)?], 0);
        }
        Some(end) => {
            rows.truncate(end.row, end.line);
            rows.anomalies.retain(|&(_, line)| line < end.line);
        }
        None => {}
    }
    if let Some((_, error)) = rows.misfit.take() {
        return Err(error);
    }
    rows.drop_footer(options.last.is_some());
    let mut reading = Reading::new(rows, &parser.formats, &layout, name, options)?;
    reading.notes.extend(end.map(|end| remarks::on_end(end.line - 1)));
    Ok(reading)
}

/// One thread stores the last batch and reads the next, while the others parse this one.
fn parse_all(head: &Chunk, mut chunks: Chunks, parser: &Parser, capacity: usize) -> Result<Rows> {
    let mut rows = Rows::new(parser.formats.len(), 0);
    let (mut parsed, mut batch) = (vec![parser.parse(head)?], chunks.batch(BATCH)?);
    while let Some(last) = batch.last() {
        interrupt::check()?;
        check_size(last, parser.formats.len())?;
        progress::report("lines", last.line as u64, None);
        let (next, results) = rayon::join(
            || {
                rows.append(parsed, capacity);
                chunks.batch(BATCH)
            },
            || batch.par_iter().map(|chunk| parser.parse(chunk)).collect::<Vec<_>>(),
        );
        (parsed, batch) = (results.into_iter().collect::<Result<_>>()?, next?);
    }
    rows.append(parsed, 0);
    Ok(rows)
}

fn check_size(latest: &Chunk, width: usize) -> Result<()> {
    if (latest.line + latest.lines) * width > MAX_CELLS {
        fail!("it has more than the limit of {MAX_CELLS} cells");
    }
    Ok(())
}

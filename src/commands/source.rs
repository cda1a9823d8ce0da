//! A text to run, and where it came from.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use super::paths;
use crate::diagnostic::{Error, Result};

const MAX_SCRIPT_BYTES: u64 = 64 << 20;
const TABLES: [&str; 5] = ["csv", "tsv", "xlsx", "xls", "ods"];

#[derive(Clone, Debug, Default)]
pub struct Source {
    /// What errors call it.
    pub name: String,
    pub text: String,
    pub path: Option<PathBuf>,
}

impl Source {
    /// The name of a script that comes through a pipe.
    pub const PIPED: &str = "standard input";

    pub fn new(name: impl Into<String>, text: impl Into<String>) -> Self {
        Self { name: name.into(), text: text.into(), path: None }
    }

    /// What was typed at the prompt.
    pub fn typed(text: impl Into<String>) -> Self {
        Self::new("", text)
    }

    pub fn is_typed(&self) -> bool {
        self.name.is_empty()
    }

    pub fn open(path: &Path) -> Result<Self> {
        paths::check_exists(path)?;
        if path.extension().is_some_and(|found| TABLES.iter().any(|known| found.eq_ignore_ascii_case(known))) {
            let error = Error::new(format!("\"{}\" is a table, not a script", path.display()));
            return Err(error.hint(format!("read it with `data d = \"{}\"`", path.display())));
        }
        let file = File::open(path).map_err(|error| paths::failure("read", path, &error))?;
        Ok(Self { path: Some(path.into()), ..Self::read(&path.to_string_lossy(), file)? })
    }

    /// Reads UTF-8, or UTF-16 with a byte order mark.
    pub fn read(name: &str, reader: impl Read) -> Result<Self> {
        let mut decoder = encoding_rs_io::DecodeReaderBytesBuilder::new();
        let mut bytes = Vec::new();
        let failure = |error| paths::failure("read", Path::new(name), &error);
        decoder.strip_bom(true).build(reader).take(MAX_SCRIPT_BYTES + 1).read_to_end(&mut bytes).map_err(failure)?;
        if bytes.len() as u64 > MAX_SCRIPT_BYTES {
            let limit = format!("it is longer than the limit of {} megabytes for a script", MAX_SCRIPT_BYTES >> 20);
            return Err(failure(io::Error::other(limit)));
        }
        // A stray byte in a comment does no harm, and one in a statement is an error at its place.
        Ok(Self::new(name, String::from_utf8_lossy(&bytes).replace("\r\n", "\n").replace('\r', "\n")))
    }

    /// Where a file that this text names is looked for.
    pub fn beside(&self, name: &str) -> PathBuf {
        self.path.as_deref().and_then(Path::parent).unwrap_or(Path::new("")).join(paths::expand_home(name))
    }
}

//! What has worked so far: the statements for `save`, and their results for `report`.

use std::ops::Range;
use std::path::{Path, PathBuf};

use crate::diagnostic::Result;
use crate::output::Block;
use crate::past_limit;

/// Past this many statements and results, only `report` fails; nothing more is kept for it.
const MAX_REPORT_BLOCKS: usize = 100_000;

/// A statement as `save` writes it.
#[derive(Clone, Default)]
pub struct Entry {
    pub text: String,
    /// The places in the text that name files, and those files' full paths.
    pub files: Vec<(Range<usize>, PathBuf)>,
    /// Whether it stands in for what was typed.
    pub rewritten: bool,
}

#[derive(Default)]
pub struct Journal {
    entries: Vec<Entry>,
    transcript: Vec<Block>,
}

/// How long the journal was at some moment.
#[derive(Clone, Copy)]
pub struct Mark {
    entries: usize,
    transcript: usize,
}

impl Entry {
    pub fn new(text: impl Into<String>) -> Self {
        Self { text: text.into(), ..Self::default() }
    }

    pub fn standing_in(text: impl Into<String>) -> Self {
        Self { rewritten: true, ..Self::new(text) }
    }

    /// The text for a script kept in `folder`. Files in or below it keep relative names, so that they can move with it.
    fn text_for(&self, folder: &Path) -> String {
        let mut text = self.text.clone();
        for (place, path) in self.files.iter().rev() {
            let name = path.strip_prefix(folder).unwrap_or(path).to_string_lossy();
            text.replace_range(place.clone(), &format!("\"{}\"", name.replace('{', "{{").replace('}', "}}")));
        }
        text
    }
}

impl Journal {
    pub fn record(&mut self, entry: Entry) {
        self.entries.push(entry);
    }

    pub fn show(&mut self, blocks: impl IntoIterator<Item = Block>) {
        let room = MAX_REPORT_BLOCKS + 1 - self.transcript.len();
        self.transcript.extend(blocks.into_iter().take(room));
    }

    pub fn mark(&self) -> Mark {
        Mark { entries: self.entries.len(), transcript: self.transcript.len() }
    }

    pub fn rewind(&mut self, mark: Mark) {
        self.entries.truncate(mark.entries);
        self.transcript.truncate(mark.transcript);
    }

    /// Drops the statements since `mark`, but not their results.
    pub fn forget_since(&mut self, mark: Mark) {
        self.entries.truncate(mark.entries);
    }

    pub fn insert(&mut self, mark: Mark, text: String) {
        self.entries.insert(mark.entries, Entry::standing_in(text));
    }

    /// Whether the statements since `mark` would do the same again, in any folder, as they were typed.
    pub fn is_verbatim_since(&self, mark: Mark) -> bool {
        !self.names_files_since(mark) && self.entries[mark.entries..].iter().all(|entry| !entry.rewritten)
    }

    pub fn names_files_since(&self, mark: Mark) -> bool {
        self.entries[mark.entries..].iter().any(|entry| !entry.files.is_empty())
    }

    /// Notes that the latest statements stand in for what was typed.
    pub fn mark_rewritten(&mut self) {
        self.entries.last_mut().into_iter().for_each(|entry| entry.rewritten = true);
    }

    pub fn script_for(&self, folder: &Path) -> String {
        super::saved::without_writing(
            &self.entries.iter().map(|entry| entry.text_for(folder) + "\n").collect::<String>(),
        )
    }

    pub fn transcript(&self) -> Result<&[Block]> {
        if self.transcript.len() > MAX_REPORT_BLOCKS {
            past_limit!(
                "the session is longer than the limit of {MAX_REPORT_BLOCKS} lines, tables and plots for a report"
            );
        }
        Ok(&self.transcript)
    }
}

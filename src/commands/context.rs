//! What a command may touch: the workspace, the output, and files.

use std::path::{self, PathBuf};
use std::sync::Arc;

use itertools::Itertools;

use super::files::{Destination, Files};
use super::journal::{Entry, Journal};
use super::paths;
use super::{Overrides, Source, template};
use crate::diagnostic::{Error, Locate, Result, interrupt};
use crate::output::{Block, Output, Table, Text};
use crate::syntax::Arguments;
use crate::workspace::Workspace;

type Confirm = Box<dyn FnMut(&str) -> bool + Send>;

pub struct Context {
    pub workspace: Workspace,
    pub overrides: Overrides,
    /// Whether statements and comments are shown before their results.
    pub echoes: bool,
    pub has_failed_check: bool,
    pub has_quit: bool,
    /// Puts a question to the user, if there is one to ask.
    pub confirm: Option<Confirm>,
    /// The texts being run, outermost first. After an error, the last is the one that it is in.
    pub(super) sources: Vec<Arc<Source>>,
    pub(super) loop_depth: usize,
    /// Whether a loop that is being run has a `print`.
    pub(super) loop_prints: bool,
    pub(super) files: Files,
    pub(super) journal: Journal,
    pub(super) pending: Pending,
    pub(super) show: Box<dyn FnMut(Output) -> Result<()> + Send>,
}

/// What the statement being run has produced. It counts only if the statement succeeds.
#[derive(Default)]
pub(super) struct Pending {
    pub outputs: Vec<Output>,
    /// For reports, which also show the figures that went to files.
    pub blocks: Vec<Block>,
    /// `None` leaves the statement out of saved scripts.
    pub entry: Option<Entry>,
    /// Whether what it has done is sound even if Ctrl-C has come, as a paused run is.
    pub survives_interrupt: bool,
}

impl Context {
    pub fn new(show: impl FnMut(Output) -> Result<()> + Send + 'static) -> Self {
        Self {
            workspace: Workspace::default(),
            overrides: Overrides::default(),
            echoes: false,
            has_failed_check: false,
            has_quit: false,
            confirm: None,
            sources: Vec::new(),
            loop_depth: 0,
            loop_prints: false,
            files: Files::default(),
            journal: Journal::default(),
            pending: Pending::default(),
            show: Box::new(show),
        }
    }

    pub fn emit(&mut self, output: Output) {
        self.pending.blocks.extend(output.blocks.iter().cloned());
        self.pending.outputs.push(output);
    }

    /// Shows a result that is about the session, so that neither `save` nor `report` keeps the statement.
    pub fn emit_aside(&mut self, output: Output) {
        self.pending.outputs.push(output);
        self.leave_unrecorded();
    }

    pub(super) fn leave_unrecorded(&mut self) {
        self.pending.entry = None;
        self.pending.blocks.clear();
    }

    /// Makes the exit status 1, for a `check` or `assert` that does not hold.
    pub fn mark_failed(&mut self) {
        self.has_failed_check = true;
    }

    /// Keeps the work that Ctrl-C has paused. `save` writes `equivalent`, which stops at the same place.
    pub fn keep_paused(&mut self, equivalent: String) {
        self.pending.entry = Some(Entry::standing_in(equivalent));
        self.pending.survives_interrupt = true;
    }

    /// Reads quoted text and fills in each `{...}`.
    pub fn string(&self, arguments: &mut Arguments) -> Result<String> {
        template::fill(&self.workspace, &arguments.template(&self.workspace)?)
    }

    /// Reads the quoted name of a file, which is found beside the script and is from then on never overwritten.
    pub fn file_to_read(&mut self, arguments: &mut Arguments) -> Result<PathBuf> {
        let (span, name) = (arguments.span(), self.file_name(arguments)?);
        let path = self.sources.last().map_or(PathBuf::from(&name), |source| source.beside(&name));
        paths::check_exists(&path).at(span)?;
        self.files.protect(&path);
        if let Some(entry) = &mut self.pending.entry {
            let full = path.canonicalize().or_else(|_| path::absolute(&path)).unwrap_or(path.clone());
            let start = arguments.statement().span.start;
            entry.files.push((span.start - start..span.end - start, full));
        }
        Ok(path)
    }

    /// Reads the clause `to "file"`, if it comes next.
    pub fn destination(&self, arguments: &mut Arguments, extensions: &[&str]) -> Result<Option<Destination>> {
        arguments.word("to").then(|| self.file_to_write(arguments, extensions)).transpose()
    }

    /// Reads the quoted name of a file that can be written and has one of these extensions.
    pub fn file_to_write(&self, arguments: &mut Arguments, extensions: &[&str]) -> Result<Destination> {
        let (span, path) = (arguments.span(), paths::expand_home(&self.file_name(arguments)?));
        let extension = path.extension().unwrap_or_default().to_string_lossy().to_lowercase();
        self.files.check_writable(&path).at(span)?;
        if !extensions.contains(&extension.as_str()) {
            let known = extensions.iter().map(|known| format!(".{known}")).join(" or ");
            return Err(Error::new(format!("the name \"{}\" must end in {known}", path.display())).at(span));
        }
        Ok(Destination { path, extension, span })
    }

    fn file_name(&self, arguments: &mut Arguments) -> Result<String> {
        if !arguments.sees_string() {
            return Err(Error { hint: None, ..arguments.expected("a file's name in double quotes") });
        }
        self.string(arguments)
    }

    /// Writes a file, whole or not at all, and says so.
    pub fn write(&mut self, to: &Destination, bytes: &[u8]) -> Result<()> {
        interrupt::check()?;
        if let Some(confirm) = &mut self.confirm
            && self.files.holds_other_work(&to.path, bytes)
            && !confirm(&format!("Replace {:?}?", to.path))
        {
            let error = Error::new(format!("\"{}\" was left as it is", to.path.display()));
            return Err(error.hint("choose another name").at(to.span));
        }
        self.files.write(&to.path, bytes).at(to.span)?;
        self.pending.survives_interrupt = true;
        let path = to.path.to_string_lossy();
        let output = Output::new("file").field("path", &*path).line(Text::new().faint("wrote ").plain(path));
        self.pending.outputs.push(output);
        Ok(())
    }

    /// Writes a file whose contents a report shows as `block`.
    pub fn write_showing(&mut self, to: &Destination, bytes: &[u8], block: Block) -> Result<()> {
        self.pending.blocks.push(block);
        self.write(to, bytes)
    }

    /// Writes a table in one of [`Table::FORMATS`].
    pub fn export(&mut self, to: &Destination, table: &Table) -> Result<()> {
        self.write(to, &table.export(&to.extension).at(to.span)?)
    }
}

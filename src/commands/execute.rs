//! Running statements: keeping or undoing what each did.

use std::mem;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use itertools::Itertools;

use super::context::Pending;
use super::dispatch::dispatch;
use super::journal::Entry;
use super::{Context, Source, comments};
use crate::diagnostic::{Error, Locate, Result, interrupt, progress};
use crate::output::{Block, Json, Output, Text};
use crate::syntax::{self, Statement};
use crate::{fail, past_limit};

const MAX_LOAD_NESTING: usize = 50;

impl Context {
    /// Runs a text up to its first error, which comes with the text that it is in. The statement that failed is undone.
    pub fn run(&mut self, source: Source) -> Result<(), (Error, Arc<Source>)> {
        let result = self.run_with(source, Self::attempt);
        let innermost = mem::take(&mut self.sources).pop().unwrap_or_default();
        result.map_err(|error| (error, innermost))
    }

    /// Runs a text as part of the statement being run.
    pub(super) fn run_nested(&mut self, source: Source) -> Result<()> {
        let identity = |source: &Source| source.path.as_ref()?.canonicalize().ok();
        if identity(&source).is_some_and(|path| self.sources.iter().any(|open| identity(open).as_ref() == Some(&path)))
        {
            fail!("\"{}\" is already being run, so it would load itself without end", source.name);
        }
        if self.sources.len() > MAX_LOAD_NESTING {
            past_limit!("scripts load one another deeper than the limit of {MAX_LOAD_NESTING} levels");
        }
        self.run_with(source, Self::execute_part)
    }

    fn run_with(&mut self, source: Source, execute: fn(&mut Self, &Statement) -> Result<()>) -> Result<()> {
        let source = Arc::new(source);
        match &source.path {
            Some(path) => self.files.protect(path),
            None if source.name == Source::PIPED => self.files.protect_text(&source.text),
            None => {}
        }
        self.sources.push(source.clone());
        let mut read = 0;
        for statement in syntax::statements(&source.text) {
            let statement = statement?;
            self.note_comments(&source.text[read..statement.span.start], read > 0)?;
            read = statement.span.end;
            execute(self, &statement)?;
            if self.should_stop() {
                break;
            }
        }
        if !self.should_stop() {
            self.note_comments(&source.text[read..], read > 0)?;
        }
        self.sources.pop();
        Ok(())
    }

    /// After Ctrl-C or `quit`, scripts and loops end early and keep what they have done.
    pub(super) fn should_stop(&self) -> bool {
        self.has_quit || interrupt::requested()
    }

    /// Executes a statement, and puts everything back if it fails.
    fn attempt(&mut self, statement: &Statement) -> Result<()> {
        let (workspace, mark) = (self.workspace.clone(), self.journal.mark());
        let settings = (self.has_failed_check, self.echoes, self.loop_depth);
        let bug = |_| Err(Error::new("this is a bug in gradus; the statement was undone").at(statement.span));
        catch_unwind(AssertUnwindSafe(|| self.execute(statement))).unwrap_or_else(bug).inspect_err(|_| {
            self.journal.rewind(mark);
            self.workspace = workspace;
            (self.has_failed_check, self.echoes, self.loop_depth) = settings;
            self.workspace.remarks.take();
        })
    }

    /// Executes a statement of a loop or a loaded script. If Ctrl-C cuts it short, those before it stay done.
    pub(super) fn execute_part(&mut self, statement: &Statement) -> Result<()> {
        let depth = self.sources.len();
        match self.attempt(statement) {
            Err(_) if interrupt::requested() => {
                self.sources.truncate(depth);
                self.pending.survives_interrupt = true;
                Ok(())
            }
            result => result,
        }
    }

    pub(super) fn execute(&mut self, statement: &Statement) -> Result<()> {
        if let Some(replacement) = self.overrides.replacement_for(statement) {
            return self.execute_override(replacement);
        }
        let is_shown = self.loop_depth == 0 && !statement.arguments().sees("print");
        if is_shown && self.echoes {
            let echo = statement.text().lines().map(|line| format!("› {line}")).join("\n");
            (self.show)(Output::text(Text::new().code(echo)))?;
        }
        let blocks = Vec::from_iter(is_shown.then(|| Block::Statement(statement.text().into())));
        let own = Pending { blocks, entry: Some(Entry::new(statement.text())), ..Pending::default() };
        let outer = mem::replace(&mut self.pending, own);
        let outcome = dispatch(self, statement.arguments());
        if self.loop_depth > 0 {
            self.hush(statement);
        }
        // Work that Ctrl-C cut short may have come to any result or error.
        let is_sound = outcome.is_ok() && self.pending.survives_interrupt;
        let result = if is_sound { outcome } else { interrupt::check().and(outcome) }.and_then(|()| self.publish());
        self.pending = Pending { survives_interrupt: outer.survives_interrupt || result.is_ok(), ..outer };
        progress::clear();
        result.at(statement.span)
    }

    /// Keeps from people the results that a loop has not asked to see. Notes are added later, and are shown.
    fn hush(&mut self, statement: &Statement) {
        let is_stepping = ["start", "step", "back", "run"].iter().any(|word| statement.arguments().sees(word));
        let is_sound = self.workspace.runs.current().is_ok_and(|run| run.has_succeeded() || run.status().is_open());
        let is_unasked = |output: &Output| match output.kind {
            "definition" => true,
            "run" | "fit" => is_stepping || self.loop_prints && is_sound,
            kind => self.loop_prints && ["compare", "sweep", "analysis"].contains(&kind),
        };
        if !self.pending.outputs.is_empty() && self.pending.outputs.iter().all(is_unasked) {
            self.pending.outputs.iter_mut().for_each(|output| output.blocks.clear());
            self.pending.blocks.clear();
        }
    }

    /// Runs a definition from `--set`, which is not itself overridden, and records it in place of the script's.
    fn execute_override(&mut self, definition: String) -> Result<()> {
        let (mark, overrides) = (self.journal.mark(), mem::take(&mut self.overrides));
        let result = self.run_nested(Source::new("--set", &definition));
        self.overrides = overrides;
        self.journal.rewind(mark);
        self.journal.record(Entry::standing_in(&definition));
        self.journal.show([Block::Statement(definition)]);
        result
    }

    /// Says that Ctrl-C has ended a loop or a script early, if it has.
    pub(super) fn mention_interrupt(&mut self, place: &str) {
        if interrupt::requested() && self.loop_depth == 0 {
            let line = Text::new().warning("interrupted").plain(format!(" {place}; what was done until then is kept"));
            self.pending.outputs.push(Output::text(line));
        }
    }

    /// Shows and records what the statement has produced so far.
    pub(super) fn publish(&mut self) -> Result<()> {
        self.attach_remarks();
        let Pending { outputs, blocks, entry, .. } = mem::take(&mut self.pending);
        // In a report, a result's heading ranks below those that the comments make.
        self.journal.show(blocks.into_iter().map(Block::demoted));
        if let Some(entry) = entry {
            self.journal.record(entry);
        }
        // A run that Ctrl-C paused has succeeded, and printing its result must not be cut short.
        interrupt::postponed(|| outputs.into_iter().try_for_each(&mut self.show))
    }

    /// Keeps the comments between two statements, but not one that ends the line of the first.
    fn note_comments(&mut self, between: &str, follows_statement: bool) -> Result<()> {
        if self.loop_depth > 0 {
            return Ok(());
        }
        for (typed, block) in comments::paragraphs(between.lines().skip(follows_statement.into())) {
            if self.echoes {
                (self.show)(Output::new("text").gap().block(block.clone()))?;
            }
            self.journal.record(Entry::new(typed));
            self.journal.show([block]);
        }
        Ok(())
    }

    /// Adds what the statement gave cause to remark to its last result.
    fn attach_remarks(&mut self) {
        let remarks = self.workspace.remarks.take();
        if remarks.is_empty() {
            return;
        }
        let notes = remarks.iter().map(|remark| Block::Line(Text::new().warning("note: ").append(Text::prose(remark))));
        self.pending.blocks.extend(notes.clone());
        let mut output = self.pending.outputs.pop().unwrap_or_else(|| Output::new("text"));
        output.blocks.extend(notes);
        self.pending.outputs.push(output.field("notes", Json::list(remarks)));
    }
}

//! The statements of the language, one to a file.

pub mod calculus;
pub mod check;
mod comments;
mod context;
pub mod data;
pub mod define;
mod dispatch;
mod execute;
pub mod experiments;
mod files;
pub mod general;
mod journal;
mod overrides;
pub mod paths;
pub mod posed;
pub mod runs;
mod saved;
pub mod solve;
mod source;
mod template;

pub use context::Context;
pub use files::Destination;
pub use overrides::Overrides;
pub use source::Source;

use crate::diagnostic::Result;
use crate::syntax::Arguments;

/// A statement that begins with a word. Help, completion and the reference all come from here.
pub struct Command {
    /// One word or two.
    pub name: &'static str,
    pub usage: &'static [&'static str],
    pub summary: &'static str,
    /// Paragraphs parted by blank lines, with `code` in backticks.
    pub help: &'static str,
    /// Whole scripts, which a test runs in an empty folder.
    pub examples: &'static [&'static str],
    /// What completion offers after the name.
    pub words: &'static [&'static str],
    /// Reads what follows the name, and does it.
    pub run: fn(&mut Context, &mut Arguments) -> Result<()>,
}

/// The commands under their headings, in the order of `help`.
pub const GROUPS: &[(&str, &[Command])] = &[
    ("Definitions", define::COMMANDS),
    ("Calculus", calculus::COMMANDS),
    ("Checking derivations", check::COMMANDS),
    ("Data and fitting", data::COMMANDS),
    ("Runs", runs::COMMANDS),
    ("Minima", solve::COMMANDS),
    ("Experiments and plots", experiments::COMMANDS),
    ("Tables, scripts and help", general::COMMANDS),
];

pub fn all() -> impl Iterator<Item = &'static Command> {
    GROUPS.iter().flat_map(|(_, commands)| *commands)
}

/// The command with the longest name that comes next, and a cursor after that name.
pub fn find(arguments: Arguments<'_>) -> Option<(&'static Command, Arguments<'_>)> {
    let after_name = |command: &'static Command| {
        let mut rest = arguments;
        command.name.split(' ').all(|word| rest.word(word)).then_some((command, rest))
    };
    all().filter_map(after_name).max_by_key(|(command, _)| command.name.len())
}

impl Command {
    pub fn first_word(&self) -> &'static str {
        self.name.split(' ').next().unwrap_or(self.name)
    }
}

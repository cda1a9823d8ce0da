//! `quit` and `exit`

use crate::commands::{Command, Context};
use crate::diagnostic::Result;
use crate::syntax::Arguments;

pub const COMMAND: Command = Command {
    name: "quit",
    usage: &["quit"],
    summary: "leave the REPL, or end a script",
    help: "Ctrl-D on an empty line does the same. Definitions last only for the session: `save` keeps them.",
    examples: &["print \"shown\"\nquit\nprint \"not reached\""],
    words: &[],
    run,
};

pub const EXIT: Command =
    Command { name: "exit", usage: &["exit"], summary: "the same as `quit`", help: "", examples: &["exit"], ..COMMAND };

fn run(context: &mut Context, arguments: &mut Arguments) -> Result<()> {
    if arguments.word("(") {
        arguments.expect(")")?;
    }
    arguments.finish()?;
    context.leave_unrecorded();
    context.has_quit = true;
    Ok(())
}

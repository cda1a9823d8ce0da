//! `reset`

use crate::commands::{Command, Context};
use crate::diagnostic::Result;
use crate::output::{Output, Text};
use crate::syntax::Arguments;
use crate::workspace::Workspace;

pub const COMMAND: Command = Command {
    name: "reset",
    usage: &["reset"],
    summary: "forget every definition, rule and run",
    help: "What came before is still written by `save` and `report`, so a script can use it between its parts.",
    examples: &["a = 2\nreset\n3a"],
    words: &[],
    run,
};

fn run(context: &mut Context, _: &mut Arguments) -> Result<()> {
    context.workspace = Workspace::default();
    context.emit(Output::text(Text::new().faint("Nothing is defined now.")));
    Ok(())
}

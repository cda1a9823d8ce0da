//! `save`

use crate::commands::{Command, Context, files};
use crate::diagnostic::{Error, Result};
use crate::syntax::Arguments;

pub const COMMAND: Command = Command {
    name: "save",
    usage: &["save \"FILE.grad\""],
    summary: "write the statements that worked as a script",
    help: "Loading it, from any folder, brings back the definitions, rules and run exactly. Scripts that were loaded \
           are written out in it, values from `--set` are written in, and a run that Ctrl-C paused stops at the same \
           step. Data files are named, not copied.\n\n\
           A script that was read in this session is never overwritten: save under a new name.",
    examples: &["f(x) = x^2\nuse gd(lr = 0.1)\nstart f at 1\nstep 3\nsave \"mine.grad\""],
    words: &[],
    run,
};

fn run(context: &mut Context, arguments: &mut Arguments) -> Result<()> {
    if context.loop_depth > 0 {
        return Err(Error::new("a loop cannot be saved while it runs").hint("put `save` after its `end`"));
    }
    arguments.clause("to");
    let to = context.file_to_write(arguments, &["grad"])?;
    arguments.finish()?;
    let folder =
        files::folder_of(&to.path).canonicalize().map_err(|error| files::failure("write", &to.path, &error))?;
    context.write(&to, context.journal.script_for(&folder).as_bytes())?;
    context.leave_unrecorded();
    Ok(())
}

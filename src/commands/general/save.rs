//! `save`

use crate::commands::{Command, Context, paths};
use crate::diagnostic::{Error, Result};
use crate::syntax::Arguments;

pub const COMMAND: Command = Command {
    name: "save",
    usage: &["save \"FILE.grad\""],
    summary: "write the statements that worked as a script",
    help: "Loading it, from any folder, brings back the definitions, rules and run exactly. Scripts that were loaded \
           are written out in it, values from `--set` are written in, and a run that Ctrl-C paused stops at the same \
           step. Data files are named, not copied. Statements that wrote files are left out, \
           so loading it writes no file.\n\n\
           At the prompt, `save` only adds to the end of an existing file, so earlier work is never lost. In a script it \
           replaces the file, unless the session has read it.",
    examples: &["f(x) = x^2\nuse gd(lr = 0.1)\nstart f at 1\nstep 3\nsave \"mine.grad\""],
    words: &[],
    run,
};

fn run(context: &mut Context, arguments: &mut Arguments) -> Result<()> {
    if context.loop_depth > 0 {
        return Err(Error::new("a loop cannot be saved while it runs").hint("put `save` after its `end`"));
    }
    arguments.word("to");
    let path = paths::expand_home(&context.string(&mut { *arguments })?);
    let script = context.journal.script_for(&paths::folder_of(&path).canonicalize().unwrap_or_default());
    if script.is_empty() {
        return Err(Error::new("there is nothing to save yet").hint("`load` reads a saved session"));
    }
    let is_at_prompt = context.sources.last().is_some_and(|source| source.is_typed());
    if is_at_prompt
        && path.is_file()
        && path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("grad"))
    {
        // Going on from a saved session only adds to its file, which loses nothing.
        let Some(old) = std::fs::read(&path).ok().filter(|old| script.as_bytes().starts_with(old)) else {
            let error = Error::new(format!("\"{}\" holds other work, so it is not overwritten", path.display()));
            return Err(error.hint("choose another name").at(arguments.span()));
        };
        context.files.adopt(&path, &old);
    }
    let to = context.file_to_write(arguments, &["grad"])?;
    arguments.finish()?;
    context.write(&to, script.as_bytes())?;
    context.leave_unrecorded();
    Ok(())
}

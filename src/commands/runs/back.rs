//! `back`: undoing steps.

use super::report;
use super::step::Length;
use crate::commands::{Command, Context};
use crate::diagnostic::Result;
use crate::syntax::Arguments;

pub const COMMAND: Command = Command {
    name: "back",
    usage: &["back", "back COUNT", "back COUNT epochs"],
    summary: "undo steps exactly",
    help: "The optimizer's state and the order of shuffled rows go back too, so stepping again gives the very same numbers.",
    examples: &["f(x) = x^2\nuse adam(lr = 0.1)\nstart f at 1\nstep 10\nback 3"],
    words: &["epochs"],
    run,
};

fn run(context: &mut Context, arguments: &mut Arguments) -> Result<()> {
    let length = Length::read(&context.workspace, arguments)?;
    arguments.finish()?;
    let run = context.workspace.run_mut()?;
    run.back(length.map_or(Ok(1), |length| length.steps(run))?)?;
    let output = report(run);
    context.emit(output);
    context.workspace.remark_on_rows(|_| true);
    Ok(())
}

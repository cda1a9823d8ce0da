use crate::commands::{Command, Context};
use crate::diagnostic::{Locate, Result};
use crate::output::{Output, Text, count};
use crate::syntax::Arguments;

pub const COMMAND: Command = Command {
    name: "unroll",
    usage: &["unroll STATE COUNT"],
    summary: "write a rule's state in terms of its past gradients",
    help: "Shows one coordinate of a state or temporary of the chosen rule after that many steps, in terms of the rule's \
           options and the gradients `g1`, `g2`, ... of those steps. The start is `theta0`. It needs no run, and \
           `unroll(v, 4)` works inside any expression, `check` included.",
    examples: &["use momentum\nunroll v 4", "use adam\nunroll mhat 2"],
    words: &[],
    run,
};

fn run(context: &mut Context, arguments: &mut Arguments) -> Result<()> {
    let workspace = &context.workspace;
    if arguments.sees("(") {
        let whole = arguments.statement().formula(workspace)?;
        context.emit(Output::value(&workspace.computed(&whole)?)?);
        return Ok(());
    }
    let (name, span) = (arguments.name()?, arguments.last_span());
    arguments.comma();
    let steps = workspace.count(&arguments.expression(workspace)?)?;
    arguments.clause("steps");
    arguments.finish()?;
    let value = workspace.runs.unroll(&name, steps).at(span)?;
    context.emit(Output::value_after(Text::new().plain(format!("{name} after {} = ", count(steps, "step"))), &value)?);
    Ok(())
}

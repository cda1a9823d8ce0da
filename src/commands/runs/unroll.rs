//! `unroll`: a rule's state in terms of its past gradients.

use crate::commands::{Command, Context, define};
use crate::diagnostic::{Locate, Result};
use crate::output::{Output, Text, count};
use crate::syntax::Arguments;

pub const COMMAND: Command = Command {
    name: "unroll",
    usage: &["unroll STATE COUNT"],
    summary: "write a rule's state in terms of its past gradients",
    help: "Shows one coordinate of a state or temporary of the chosen rule after that many steps, in terms of the rule's \
           options and the gradients `g1`, `g2`, ... of those steps. The start is `theta0`, and an option that `use` set by another \
           name, such as `eta`, keeps that name. It needs no run, and \
           `unroll(v, 4)` works inside any expression, `check` included.",
    examples: &["use momentum\nunroll v 4", "use adam\nunroll mhat 2"],
    words: &[],
    run,
};

fn run(context: &mut Context, arguments: &mut Arguments) -> Result<()> {
    if arguments.sees("(") {
        *arguments = arguments.statement().arguments();
        return define::run(context, arguments);
    }
    let workspace = &context.workspace;
    let (name, span) = (arguments.name()?, arguments.last_span());
    arguments.comma();
    let steps = workspace.count(&arguments.expression_until(workspace, &["at"])?)?;
    arguments.word("steps");
    arguments.finish()?;
    let value = workspace.runs.rule_to_unroll().and_then(|rule| rule.unroll(&name, steps)).at(span)?.into();
    context.emit(Output::value_after(Text::new().plain(format!("{name} after {} = ", count(steps, "step"))), &value)?);
    Ok(())
}

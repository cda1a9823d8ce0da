//! `optimizer`: defining a rule or a preset.

use crate::commands::{Command, Context};
use crate::diagnostic::Result;
use crate::output::{Output, Text};
use crate::syntax::Arguments;

pub const COMMAND: Command = Command {
    name: "optimizer",
    usage: &["optimizer NAME(OPTION = DEFAULT, ...) ... end", "optimizer NAME = OPTIMIZER(OPTION = VALUE, ...)"],
    summary: "define an update rule, or name a preset",
    help: "`theta` is the point and `t` the number of the step being taken, from 1. `value(p)`, `grad(p)` and `hess(p)` \
           are the objective at any point `p`, on the current batch. Lines run in order, arithmetic is per coordinate, \
           and `+=` and `-=` work, also on one entry such as `theta[i]`. A name declared with `state` is kept from step to step, and any other is a temporary. \
           `inv(M)*v` is computed as a solve.\n\n\
           A rule sees its own names and the built-in functions, never your constants. It steps, rewinds, explains, \
           unrolls and sweeps as fast as the built-in rules, which are written the same way.",
    examples: &[
        "optimizer heavy_ball(lr = 0.01, beta = 0.9)\n    state v = 0\n    v = beta*v + lr*grad(theta)\n    theta = theta - v\nend\n\
         use heavy_ball(lr = 0.1)\nstart x^2 at 1\nstep 3",
        "optimizer fast = adam(lr = 0.3)",
    ],
    words: &["state", "end"],
    run,
};

fn run(context: &mut Context, arguments: &mut Arguments) -> Result<()> {
    let rule = context.workspace.read_optimizer_definition(arguments)?;
    let said = Text::new()
        .plain("optimizer ")
        .strong(&rule.name)
        .append(Text::prose(&format!(" is defined; `use {}` picks it", rule.name)));
    context.emit(Output::new("definition").field("text", arguments.statement().text()).line(said));
    context.workspace.runs.define(rule);
    Ok(())
}

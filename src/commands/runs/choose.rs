//! `use`: picking an optimizer.

use itertools::Itertools;

use super::describe;
use crate::commands::{Command, Context};
use crate::diagnostic::Result;
use crate::optimize::Optimizer;
use crate::optimize::rule::Batching;
use crate::output::{Output, Text};
use crate::syntax::Arguments;

pub const COMMAND: Command = Command {
    name: "use",
    usage: &["use OPTIMIZER", "use OPTIMIZER(OPTION = VALUE, ...)"],
    summary: "pick an optimizer",
    help: "The choice holds for every later `start`. In mid-run, the next step goes on from the current point with \
           fresh state, and the rule's `t` starts again at 1.\n\n\
           A rule's option may be a formula in the step number `t`. `eta` and `alpha` are accepted for `lr`, and \
           `gamma` for `beta`, except where PyTorch, Keras or optax mean something else by the name. \
           Every rule also takes `batch`, `shuffle` and `seed`. `help optimizers` compares them all.",
    examples: &["use adam(lr = 0.1)", "use gd(lr = 0.1/(1 + 0.01t))", "use momentum(lr = cosine_decay(t, 0.1, 500))"],
    words: &[],
    run,
};

fn run(context: &mut Context, arguments: &mut Arguments) -> Result<()> {
    let workspace = &mut context.workspace;
    let invocation = workspace.read_invocation(arguments)?;
    arguments.finish()?;
    let optimizer = workspace.choose(&invocation)?;
    let mut settings = describe::settings(&optimizer);
    let name = match &optimizer {
        Optimizer::Rule(rule) => {
            let Batching { size, shuffle, seed } = rule.batching;
            settings.extend(size.map(|_| format!("shuffle = {shuffle}, seed = {seed}")));
            rule.name.as_str()
        }
        Optimizer::Method(method) => method.recipe.name,
    };
    let options = if settings.is_empty() { String::new() } else { format!("({})", settings.join(", ")) };
    let text = describe::text(workspace, &optimizer).unwrap_or_default();
    let rule = text.lines().map(str::trim).filter(|line| !line.starts_with("optimizer ") && *line != "end").join("\n");
    let output = Output::new("definition").field("text", format!("{name}{options}"));
    let output = output.line(Text::new().plain("using ").strong(name).plain(options));
    workspace.runs.choose(optimizer);
    context.emit(if rule.is_empty() { output } else { output.code(rule) });
    Ok(())
}

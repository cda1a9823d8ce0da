use itertools::Itertools;

use crate::commands::{Command, Context};
use crate::diagnostic::Result;
use crate::optimize::Optimizer;
use crate::output::{Output, Text};
use crate::syntax::Arguments;

pub const COMMAND: Command = Command {
    name: "use",
    usage: &["use OPTIMIZER", "use OPTIMIZER(OPTION = VALUE, ...)"],
    summary: "pick an optimizer",
    help: "The choice holds for every later `start`. In mid-run, the next step goes on from the current point with \
           fresh state, and the rule's `t` starts again at 1.\n\n\
           A rule's option may be a formula in the step number `t`. `eta` and `alpha` are accepted for `lr`, and \
           `gamma` for `beta`. Every rule also takes `batch`, `shuffle` and `seed`. `help optimizers` compares them all.",
    examples: &["use adam(lr = 0.1)", "use gd(lr = 0.1/(1 + 0.01t))", "use momentum(lr = cosine_decay(t, 0.1, 500))"],
    words: &[],
    run,
};

fn run(context: &mut Context, arguments: &mut Arguments) -> Result<()> {
    let workspace = &mut context.workspace;
    let invocation = workspace.read_invocation(arguments)?;
    arguments.finish()?;
    let optimizer = workspace.choose(&invocation)?;
    let (name, options, rule) = match &optimizer {
        Optimizer::Rule(rule) => {
            let own = rule.options.iter().map(|(name, value)| format!("{name} = {value}"));
            let batching = rule.batching;
            let batches = batching
                .size
                .map(|size| format!("batch = {size}, shuffle = {}, seed = {}", batching.shuffle, batching.seed));
            let text = workspace.rule(&rule.name).map(|rule| rule.text).unwrap_or_default();
            let mut lines =
                text.lines().map(str::trim).filter(|line| !line.starts_with("optimizer ") && *line != "end");
            (rule.name.as_str(), own.chain(batches).join(", "), lines.join("\n"))
        }
        Optimizer::Method(method) => {
            let options = method.settings().map(|(name, value)| format!("{name} = {value}")).join(", ");
            (method.recipe.name, options, method.recipe.rule.into())
        }
    };
    let options = if options.is_empty() { options } else { format!("({options})") };
    let output = Output::new("definition").field("text", format!("{name}{options}"));
    let output = output.line(Text::new().plain("using ").strong(name).plain(options));
    workspace.runs.choose(optimizer);
    context.emit(if rule.is_empty() { output } else { output.code(rule) });
    Ok(())
}

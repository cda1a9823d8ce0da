//! `unroll`: a rule's state in terms of its past gradients.

use crate::calculus::check::Verdict;
use crate::calculus::domain;
use crate::commands::check::mark;
use crate::commands::{Command, Context, define};
use crate::diagnostic::{Locate, Result};
use crate::expr::Expr;
use crate::optimize::rule::Plan;
use crate::output::{Output, Table, Text, count};
use crate::syntax::Arguments;

pub const COMMAND: Command = Command {
    name: "unroll",
    usage: &["unroll STATE COUNT", "unroll STATE t"],
    summary: "write a rule's state in terms of its past gradients",
    help: "Shows one coordinate of a state or temporary of the chosen rule after that many steps, in terms of the rule's \
           options and the gradients `g1`, `g2`, ... of those steps. The start is `theta0`, and an option that `use` set by another \
           name, such as `eta`, keeps that name. It needs no run, and \
           `unroll(v, 4)` works inside any expression, `check` included.\n\n\
           For a symbol such as `t` the result is a sum over the gradients `g[i]`, proved by induction. That takes states \
           which are linear in their last values. `unroll(m, t) at g = G` makes every gradient `G`. \
           A rule that mixes coordinates, as by `norm`, is shown for a function of one variable.",
    examples: &[
        "use momentum\nunroll v 4\nunroll v t",
        "use adam\nunroll mhat 2\ncheck (unroll(m, t) at g = G) = (1 - beta1^t)*G",
    ],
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
    let ast = arguments.expression_until(workspace, &["at", "steps"])?;
    let (number, steps) = workspace.scope().steps_to_unroll(&ast)?;
    arguments.word("steps");
    arguments.finish()?;
    let rule = workspace.runs.rule_to_unroll().at(span)?;
    let label = |steps: String| Text::new().plain(format!("{name} after {steps} = "));
    if let Some(number) = number {
        let value = rule.unroll(&name, number).at(span)?;
        context.emit(Output::value_after(label(count(number, "step")), &value.into())?);
        return Ok(());
    }
    let (unrolled, t) = (rule.unroll_any(&name).at(span)?, Plan::time());
    if !unrolled.conditions.is_empty() {
        workspace.remarks.add(format!("provided {}", domain::in_words(&unrolled.conditions)));
    }
    let (mut table, mut is_proved) = (Table::aligned().whole(), true);
    for lemma in &unrolled.lemmas {
        let equation = |at: Expr, value: &Expr| Text::new().math(&lemma.entry(at)).plain(" = ").math(value);
        let verdict = if lemma.is_proved() { mark(Verdict::Proved) } else { Text::new() };
        is_proved &= !verdict.is_empty();
        table.push([Text::new().faint("start"), equation(Expr::zero(), &lemma.start)]);
        table.push([Text::new().faint("step"), equation(t.into(), &lemma.recurrence)]);
        table.push([
            if verdict.is_empty() { Text::new().faint("so") } else { verdict },
            equation(t.into(), &lemma.formula),
        ]);
    }
    let mut output = Output::value_after(label(format!("{ast} steps")), &unrolled.value.replace(t, &steps).into())?;
    if !unrolled.lemmas.is_empty() {
        let heading = if is_proved { "By induction on t:" } else { "From the rule:" };
        output = output.line(Text::new().faint(heading)).table(table);
    }
    context.emit(output.field("proved", is_proved));
    Ok(())
}

//! `for` ... `end`

use itertools::Itertools;

use crate::commands::journal::Entry;
use crate::commands::{Command, Context};
use crate::diagnostic::{Error, ErrorKind, Locate, Result, progress};
use crate::expr::print::{self, Style};
use crate::expr::{Shape, Value};
use crate::syntax::{Arguments, Statement};
use crate::workspace::computed;

const MAX_ROUNDS: usize = 1_000_000;

pub const COMMAND: Command = Command {
    name: "for",
    usage: &["for NAME in LIST ... end", "for NAME in FIRST..LAST ... end"],
    summary: "repeat the lines up to `end` for each value",
    help: "The list is any vector, such as `[0.1, 0.01]` or `logspace(1e-3, 1, 4)`; a list of points gives one point at \
           a time. The name has its value only inside the loop. An error undoes the whole loop, while Ctrl-C ends it \
           and keeps what it has done.\n\n\
           A loop shows only what it asks for. Definitions, `use`, `start`, `step`, `back` and `run` are silent in it. \
           If it has a `print`, so are `minimize`, `solve ... from`, `fit`, `compare`, `sweep` and `analyze`, unless \
           they fail. `--json` has every result.",
    examples: &["f(x) = x^2\nfor lr in [0.1, 0.5, 1.1]\n    use gd(lr = lr)\n    start f at 1\n    step 10\n    \
                 print \"rate {lr} ends at {run.f}\"\nend"],
    words: &["in"],
    run,
};

fn run(context: &mut Context, arguments: &mut Arguments) -> Result<()> {
    let name = arguments.name()?;
    if !arguments.word("=") {
        arguments.expect("in")?;
    }
    let list = arguments.expression(&context.workspace)?;
    arguments.finish()?;
    let values = context.workspace.value(&list)?;
    let Some(length) = values.shape().dimensions().first().copied() else {
        return Err(Error::new("`for` needs a list or a range").at(list.span).hint("write `[0.1, 0.01]` or `1..10`"));
    };
    if length > MAX_ROUNDS {
        return Err(Error::new(format!("this loop is past the limit of {MAX_ROUNDS} rounds"))
            .of_kind(ErrorKind::Limit)
            .at(list.span));
    }
    let body = arguments.body().unwrap_or_default();

    context.pending.entry = None;
    context.publish()?;
    let (start, shadowed) = (context.journal.mark(), context.workspace.get(&name).cloned());
    // The first rounds, which `save` can write as they were typed. Any later ones are written out one by one.
    let (mut verbatim, mut rounds) = (0, 0);
    context.loop_prints = context.loop_prints && context.loop_depth > 0 || prints(body);
    context.loop_depth += 1;
    for index in 0..length {
        let next = computed(&item(&values, index)).and_then(|value| Ok((print::value(&value, Style::Plain)?, value)));
        if context.should_stop() {
            break;
        }
        rounds += 1;
        progress::report("rounds", index as u64, Some(length as u64));
        let (mark, (text, value)) = (context.journal.mark(), next.at(list.span)?);
        context.workspace.define_constant(&name, value);
        for statement in body {
            if !context.should_stop() {
                context.execute_part(statement)?;
            }
        }
        if verbatim == index && context.journal.is_verbatim_since(mark) && !context.should_stop() {
            context.journal.forget_since(mark);
            verbatim += 1;
        } else {
            context.journal.insert(mark, format!("for {name} in [{text}]"));
            context.journal.record(Entry::standing_in("end"));
        }
    }
    context.loop_depth -= 1;
    context.workspace.restore(&name, shadowed);
    context.mention_interrupt(&format!("in round {rounds} of {length}"));

    if verbatim == length {
        context.journal.record(Entry::new(arguments.statement().text()));
    } else if verbatim > 0 {
        let (list, body) = (arguments.source(list.span), body.iter().map(Statement::text).join("\n"));
        context.journal.insert(start, format!("for {name} in [({list})[i_] for i_ = 1..{verbatim}]\n{body}\nend"));
    }
    Ok(())
}

fn prints(body: &[Statement]) -> bool {
    body.iter().map(Statement::arguments).any(|line| line.sees("print") || line.body().is_some_and(prints))
}

/// An entry of a vector, or a row of a matrix.
fn item(values: &Value, index: usize) -> Value {
    match values.shape() {
        Shape::Matrix(_, columns) => Value::vector((0..columns).map(|j| values.at(index * columns + j)).collect()),
        _ => values.at(index).into(),
    }
}

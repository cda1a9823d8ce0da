//! `run`: stepping to a verdict, or until a condition holds.

use super::Readings;
use super::report::report_progress;
use super::step::Length;
use crate::commands::{Command, Context};
use crate::diagnostic::{Error, Result};
use crate::syntax::{Arguments, WithVariables};
use crate::workspace::Workspace;

pub const COMMAND: Command = Command {
    name: "run",
    usage: &["run", "run COUNT [epochs]", "run [COUNT] until CONDITION"],
    summary: "step until there is a verdict",
    help: "It stops at a verdict, after that many steps, or once the condition holds at the current point. The verdict \
           says what kind of point was reached, or that the run diverged, cycles or left the domain, with the evidence.\n\n\
           A condition may use the function, its variables, `here`, `t`, `grad_norm`, and the optimizer's state.",
    examples: &[
        "f(x, y) = (1 - x)^2 + 100(y - x^2)^2\nuse newton\nstart f at (-1.2, 1)\nrun",
        "f(x) = x^2\nuse gd(lr = 0.25)\nstart f at 1\nrun until norm(grad f) < 1e-3",
    ],
    words: &["until", "epochs"],
    run,
};

fn run(context: &mut Context, arguments: &mut Arguments) -> Result<()> {
    let workspace = &mut context.workspace;
    let length = Length::read(workspace, arguments)?;
    workspace.run_to_advance()?;
    let condition = arguments.word("until").then(|| read_condition(workspace, arguments)).transpose()?;
    arguments.finish()?;
    let run = workspace.run_mut()?;
    let (before, limit) = (run.t(), length.map(|length| length.steps(run)).transpose()?);
    match condition {
        Some(condition) => {
            run.run(limit, Some(&mut |method, t| Ok(condition.at(method, t)?.iter().all(|&truth| truth == 1.0))))?
        }
        None => run.run(limit, None)?,
    }
    run.prove();
    report_progress(context, before)
}

fn read_condition(workspace: &Workspace, arguments: &mut Arguments) -> Result<Readings> {
    let ast = arguments.expression(&WithVariables(workspace, &Readings::names(workspace)?))?;
    if !ast.is_condition() {
        let hint = "such as `run until norm(grad f) < 1e-6`";
        return Err(Error::new("`until` needs a comparison").hint(hint).at(ast.span));
    }
    Readings::new(workspace, &[ast])
}

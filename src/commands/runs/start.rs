//! `start`: beginning a run, and how a point is typed.

use super::report;
use crate::commands::posed::Posed;
use crate::commands::{Command, Context};
use crate::diagnostic::{Error, Locate, Result};
use crate::expr::{Parameter, Shape, Signature, Value};
use crate::optimize::Sense;
use crate::syntax::{Arguments, Ast};
use crate::workspace::{Formula, Workspace};

pub const COMMAND: Command = Command {
    name: "start",
    usage: &["start FUNCTION at POINT [where CONSTRAINTS]"],
    summary: "begin a run at step 0",
    help: "The run uses the optimizer of the last `use`, or else `gd`, and keeps the values that constants and functions \
           have now. A point is `(1, 2)`, `[1, 2]`, a vector, `x = 1, y = 2`, or a bare number in one variable.\n\n\
           `where` takes constraints as in `minimize`. Any optimizer keeps to bounds; the others need `projected` or \
           a method such as `interior`.",
    examples: &["f(x, y) = (1 - x)^2 + 100(y - x^2)^2\nuse newton\nstart f at (-1.2, 1)"],
    words: &["at", "where"],
    run,
};

fn run(context: &mut Context, arguments: &mut Arguments) -> Result<()> {
    let function = arguments.expression_until(&context.workspace, &["at"])?;
    let posed = Posed::read(&context.workspace, &function, arguments, &["where"])?;
    let workspace = &mut context.workspace;
    posed.clause.skip(arguments);
    if !arguments.word("at") && !arguments.word("from") {
        return Err(arguments.expected("`at` and a point"));
    }
    let first = arguments.span();
    let start = read_point(workspace, arguments, &posed.formula)?;
    let place = first.to(arguments.last_span());
    posed.clause.skip(arguments);
    arguments.finish()?;
    let (compiled, problem) = posed.problem(Sense::Minimize)?;
    workspace.start_run(&function, posed.formula, &compiled, problem, start).at(place)?;
    context.emit(report(context.workspace.runs.current()?));
    Ok(())
}

/// Reads a flat point for a function, or a value for each of its parameters by name.
pub fn read_point(workspace: &Workspace, arguments: &mut Arguments, formula: &Formula) -> Result<Vec<f64>> {
    let (first, parameters) = (arguments.span(), &formula.signature.parameters);
    if arguments.sees_setting() {
        let settings = arguments.settings(workspace)?;
        let names = || parameters.iter().map(|parameter| parameter.name.name());
        if let Some(stray) = settings.iter().find(|setting| names().all(|name| name != setting.name)) {
            let error = Error::new(format!("`{}` has no variable `{}`", formula.name, stray.name));
            return Err(error.suggest(&stray.name, names()).at(stray.span));
        }
        let numbers =
            |parameter: &Parameter| match settings.iter().find(|setting| setting.name == parameter.name.name()) {
                Some(setting) => numbers_for(workspace, &setting.value, &Signature { parameters: vec![*parameter] }),
                None => Err(Error::new(format!("the point has no value for `{}`", parameter.name)).at(first)),
            };
        Ok(parameters.iter().map(numbers).collect::<Result<Vec<_>>>()?.concat())
    } else {
        numbers_for(workspace, &arguments.expression(workspace)?, &formula.signature)
    }
}

fn numbers_for(workspace: &Workspace, point: &Ast, signature: &Signature) -> Result<Vec<f64>> {
    let (shape, numbers) = workspace.scope().shaped_numbers(point)?;
    if numbers.len() != signature.dimension() || matches!(shape, Shape::Matrix(..)) {
        signature.bind(&Value::floats(shape, numbers.clone())).at(point.span)?;
    }
    Ok(numbers)
}

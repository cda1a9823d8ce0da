//! `function g`

use super::describe;
use crate::commands::{Command, Context};
use crate::diagnostic::{Error, Result};
use crate::output::Output;
use crate::syntax::{Arguments, Parameter};
use crate::workspace::Definition;

pub const COMMAND: Command = Command {
    name: "function",
    usage: &["function g", "function h(x, y)"],
    summary: "declare an unknown smooth function",
    help: "The function has no formula, but it can be called and differentiated, so a derivation holds for every \
           smooth function. Without parameters it takes one argument.\n\n\
           A function with a formula needs no keyword: `f(x) = x^2`.",
    examples: &["function g\ndiff(g(x^2), x)", "function h(x, y)\ndiff(h(t, t^2), t)"],
    words: &[],
    run,
};

fn run(context: &mut Context, arguments: &mut Arguments) -> Result<()> {
    let heads = arguments.separated(|arguments| arguments.head(&context.workspace))?;
    if arguments.sees("=") {
        let hint = "a function with a formula needs no keyword: `f(x) = x^2`";
        return Err(Error::new("`function` declares a function that has no formula").hint(hint).at(arguments.span()));
    }
    for mut head in heads {
        let parameters = head.parameters.get_or_insert_with(|| vec![Parameter { name: "x".into(), sizes: Vec::new() }]);
        if let Some(length) = parameters.iter().find_map(|parameter| parameter.sizes.first()) {
            return Err(Error::new("the parameters of an unknown function are scalars").at(length.span));
        }
        let (name, text, definition) = (head.name.clone(), format!("function {head}"), Definition::Unknown(head));
        context.emit(Output::new("definition").field("text", text).line(describe(&name, &definition)));
        context.workspace.define(&name, definition);
    }
    Ok(())
}

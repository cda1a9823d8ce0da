//! `a = 2`, `f(x) = x^2` and `a += 1`.

use itertools::Itertools;

use super::{echo, with_free_symbols};
use crate::calculus::matrix::{self, Op, Size};
use crate::commands::Context;
use crate::diagnostic::{Error, Result};
use crate::expr::{Shape, Symbol};
use crate::output::{self, Json, Math, Output, Text, count};
use crate::syntax::{Arguments, Assignment, Head, Meaning, Names, Statement, latex_name};
use crate::workspace::{Definition, Function, Workspace};

pub fn run(context: &mut Context, arguments: &mut Arguments) -> Result<()> {
    let workspace = &mut context.workspace;
    let head = { *arguments }.head(workspace)?;
    let replaces_builtin = workspace.get(&head.name).is_none() && workspace.meaning(&head.name) == Meaning::Builtin;
    if head.parameters.is_some() {
        // So that a function that names itself reads as a call, and is refused as one.
        workspace.define(&head.name, Definition::Unknown(head.clone()));
    }
    let assignment = arguments.assignment(workspace)?;
    arguments.finish_formula()?;
    let (output, free) = if head.parameters.is_some() {
        function(workspace, assignment, arguments.statement())
    } else {
        constant(workspace, assignment)
    }?;
    if replaces_builtin {
        workspace.remarks.add(format!("this replaces the built-in function `{}`", head.name));
    }
    let output = output.field("name", head.name).field("free", Json::list(free.iter().map(|symbol| symbol.name())));
    context.emit(with_free_symbols(output, &free));
    Ok(())
}

/// The echo, and the free symbols.
type Defined = (Output, Vec<Symbol>);

fn function(workspace: &mut Workspace, assignment: Assignment, statement: &Statement) -> Result<Defined> {
    let function = workspace.define_function(assignment, statement);
    let Function { head, body, .. } = &*function;
    let line = describe(&head.name, &Definition::Function(function.clone()));
    let free = workspace.examine(&function)?;
    Ok((Output::new("definition").field("text", format!("{head} = {body}")).line(line), free))
}

fn constant(workspace: &mut Workspace, Assignment { head, value: ast }: Assignment) -> Result<Defined> {
    let name = head.name.as_str();
    let mut scope = workspace.scope();
    let value = match scope.computed(&ast) {
        Ok(value) => value,
        Err(error) => {
            let formula = workspace.in_matrices(error, |algebra| algebra.value(&ast))?;
            if formula.depends_on(Symbol::new(name)) {
                return Err(Error::new(format!("`{name}` has no entries, so it cannot be defined in terms of itself"))
                    .at(head.span));
            }
            let line = describe(name, &Definition::Matrix(formula.clone()));
            workspace.declare_names_in(&formula);
            workspace.define(name, Definition::Matrix(formula));
            return Ok((Output::new("definition").field("text", format!("{name} = {ast}")).line(line), Vec::new()));
        }
    };
    let origin = scope.into_origin();
    let free = value.free_symbols();
    if workspace.get(name).is_none() && ast.names().contains(name) && free.contains(&Symbol::new(name)) {
        let error = Error::new(format!("`{name}` has no value yet, so it cannot be defined in terms of itself"));
        return Err(error.hint(format!("to solve an equation, write `solve({name} = {ast}, {name})`")).at(head.span));
    }
    let mut line = left_side(&head).math(echo(&ast));
    if free.is_empty() && !ast.is_literal() {
        line = line.plain(" = ").math(Math::shaped(value.shape(), &output::numbers(&value)?));
    } else if !free.is_empty() && ast.names().any(|used| workspace.get(used).is_some() || used == "diff") {
        line = line.plain(" = ").math(&value);
    }
    workspace.define_from(name, Definition::Constant(value), origin);
    Ok((Output::new("definition").field("text", format!("{name} = {ast}")).line(line), free))
}

fn head_math(head: &Head) -> Math {
    Math::new(head.to_string(), head.latex())
}

fn left_side(head: &Head) -> Text {
    Text::new().math(head_math(head)).plain(" = ")
}

/// A definition in one line, for its echo, `list` and `help`.
pub fn describe(name: &str, definition: &Definition) -> Text {
    let named = Text::new().math(Math::new(name, latex_name(name)));
    match definition {
        Definition::Constant(value) => match value.as_floats().filter(|_| value.shape() != Shape::Scalar) {
            Some(numbers) => named.plain(" = ").math(Math::shaped(value.shape(), numbers)),
            None => named.plain(" = ").math(value),
        },
        Definition::Matrix(formula) if matrix::name_of(formula) == Some(Symbol::new(name)) => named.plain(format!(
            " is {}{}",
            Size::of(formula),
            if Op::Symmetric.is(formula) { ", and symmetric" } else { "" }
        )),
        Definition::Matrix(formula) => named.plain(" = ").math(Math::in_matrices(formula)),
        Definition::Function(function) => left_side(&function.head).math(echo(&function.body)),
        Definition::Unknown(head) => Text::new().math(head_math(head)).plain(" is an unknown smooth function"),
        Definition::Data(dataset) => {
            let columns = dataset.columns();
            let names = output::ends(columns.len(), 12).map(|i| i.map_or("…", |i| columns[i].name())).join(", ");
            named.plain(format!(" is a dataset of {}: {names}", count(dataset.rows(), "row")))
        }
    }
}

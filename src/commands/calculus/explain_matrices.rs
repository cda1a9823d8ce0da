//! `explain` in matrix notation.

use crate::calculus::matrix::{self, Size, WorkedLine};
use crate::diagnostic::Result;
use crate::expr::print::Style;
use crate::expr::{Expr, Symbol};
use crate::fail;
use crate::output::{Json, Math, Output, Text};
use crate::syntax::Ast;
use crate::workspace::Workspace;
use crate::workspace::matrices::Algebra;

/// A function, its variable, and each derivative in turn with the name of its kind.
pub struct Derivation(Expr, Expr, Vec<(&'static str, Expr)>);

pub fn lower(algebra: &mut Algebra, ast: &Ast) -> Result<Derivation> {
    let Some((operator @ ("diff" | "grad" | "hess"), arguments @ [_, ..])) = ast.as_call() else {
        fail!("in matrix notation, `explain` takes `grad`, `hess` or `diff`");
    };
    let (function, variables) = algebra.differentiation(operator, arguments)?;
    let ([variable], true) = (&variables[..], Size::of(&function).is_scalar()) else {
        fail!("in matrix notation, `explain` takes a scalar and one variable");
    };
    let mut results = vec![(
        if matrix::Op::Symmetric.is(variable) {
            "put the names back, and take the symmetric part"
        } else {
            "put the names back, and collect terms"
        },
        algebra.derivative("grad", &function, variable)?,
    )];
    if operator == "hess" {
        results
            .push(("the Hessian is the Jacobian of the gradient", algebra.derivative(operator, &function, variable)?));
    }
    Ok(Derivation(function, variable.clone(), results))
}

pub fn output(workspace: &Workspace, Derivation(function, variable, results): &Derivation) -> Result<Output> {
    let working = matrix::working(function, variable, |name| workspace.get(name).is_some())?;
    let last = results.iter().map(|(rule, value)| WorkedLine {
        rules: vec![rule],
        name: None,
        by: None,
        value: value.clone(),
    });
    let (mut output, mut steps) =
        (Output::new("explain").line(Text::new().plain("f = ").math(Math::in_matrices(function))), Vec::new());
    let mut heading = Vec::new();
    for WorkedLine { rules, name, by, value } in working.into_iter().chain(last) {
        let is_repeated = by.is_none() && std::mem::replace(&mut heading, rules.clone()) == rules;
        output = rules
            .iter()
            .filter(|_| !is_repeated)
            .fold(output, |output, rule| output.line(Text::new().faint(format!("      {rule}"))));
        let mut line = Text::new().plain("  ");
        for left in name.iter().map(Math::in_matrices).chain(by.iter().map(gradient_by)) {
            line = line.math(left).plain(" = ");
        }
        output = output.line(line.math(Math::in_matrices(&value)));
        let mut fields = vec![("rule", rules.join("; ").into()), ("text", matrix::text(&value, Style::Plain)?.into())];
        fields.extend(name.as_ref().and_then(matrix::name_of).map(|name| ("name", name.name().into())));
        steps.push(Json::object(fields));
    }
    Ok(output.field("steps", Json::list(steps)))
}

fn gradient_by(variable: &Expr) -> Math {
    let name = |style| crate::expr::print::name(matrix::name_of(variable).map_or("", Symbol::name), style);
    Math::new(
        format!("∂f/∂{}", name(Style::Terminal)),
        format!("\\frac{{\\partial f}}{{\\partial {}}}", name(Style::Latex)),
    )
}

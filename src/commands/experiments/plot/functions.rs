//! The formulas of `plot f` and `plot surface f`.

use itertools::Itertools;

use crate::commands::experiments::charts::View;
use crate::commands::experiments::charts::function::{Named, curves, relief};
use crate::diagnostic::{Error, Locate, Result, Span};
use crate::expr::{Signature, Symbol, print};
use crate::optimize::{Problem, Sense};
use crate::output::figure::Figure;
use crate::syntax::{Ast, Node};
use crate::workspace::Workspace;

const MOST_CURVES: usize = 50;
/// A longer definition is left out of the title.
const LONGEST_TITLE: usize = 70;

pub fn functions(workspace: &Workspace, asts: &[Ast], surface: bool, view: &View) -> Result<Figure> {
    let asts =
        asts.iter().flat_map(|ast| if let Node::List(items) = &ast.node { items } else { std::slice::from_ref(ast) });
    let asts = asts.collect_vec();
    let named: Vec<Named> = asts.iter().map(|ast| compile(workspace, ast, view)).try_collect()?;
    let refuse = |message: String, hint: &str, span: Span| Err(Error::new(message).hint(hint).at(span));
    let dimension = |function: &Named| function.problem.dimension();
    match (&named[..], named.iter().zip(&asts).find(|(function, _)| dimension(function) != 1)) {
        ([function], _) if dimension(function) == 2 => relief(function, surface, view),
        ([_], None) if surface => refuse("a surface needs two variables".into(), "leave out `surface`", asts[0].span),
        (_, Some((function, ast))) if dimension(function) == 2 => {
            refuse("only functions of one variable can share a plot".into(), "plot this one alone", ast.span)
        }
        (_, Some((function, ast))) => {
            let message =
                format!("`{}` has {} variables, and a plot shows one or two", function.name, dimension(function));
            refuse(message, "give the others values, as in `plot f(x, y, 0)`", ast.span)
        }
        _ if (1..=MOST_CURVES).contains(&named.len()) => curves(&named, view),
        _ => Err(Error::new(format!("a plot is limited to between 1 and {MOST_CURVES} curves"))),
    }
}

/// A function, or a formula in its free symbols, among them any constant that `over` names.
fn compile(workspace: &Workspace, ast: &Ast, view: &View) -> Result<Named> {
    let ast = match ast.as_binding() {
        Some((height, formula)) if !formula.names().contains(height) => formula,
        _ if ast.as_equation().is_some() => {
            let error = Error::new("an equation cannot be plotted").at(ast.span);
            return Err(error.hint("plot its left side minus its right side, and read the contour at 0"));
        }
        _ => ast,
    };
    let mut scope = workspace.scope();
    let is_variable =
        |name: &&str| ast.as_name() != Some(name) && (ast.names().contains(name) || !["f", "y"].contains(name));
    view.ranges.iter().filter_map(|over| over.name.as_deref()).filter(is_variable).for_each(|name| scope.free(name));
    let mut formula = scope.function(ast)?;
    if formula.signature.dimension() == 0 {
        formula.signature = Signature::scalars([Symbol::new("x")]);
    }
    let problem = Problem::new(formula.compile(Sense::Minimize).at(ast.span)?);
    let definition = format!("{} = {}", formula.name, print::formula(&formula.body, print::Style::Terminal)?);
    let is_telling =
        ast.as_name().is_some() && definition.chars().count() <= LONGEST_TITLE && !definition.contains('\n');
    Ok(Named { title: if is_telling { definition } else { formula.name.clone() }, name: formula.name, problem })
}

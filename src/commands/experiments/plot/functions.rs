//! The formulas of `plot f` and `plot surface f`.

use itertools::Itertools;

use crate::charts::View;
use crate::charts::function::{self, Named};
use crate::commands::posed::Posed;
use crate::diagnostic::{Error, Locate, Result};
use crate::expr::{Signature, Symbol, print};
use crate::fail;
use crate::optimize::{Problem, Sense};
use crate::output::figure::Figure;
use crate::syntax::{Arguments, Ast};
use crate::workspace::Workspace;

const MOST_CURVES: usize = 50;
/// A longer definition is left out of the title.
const LONGEST_TITLE: usize = 70;

/// The curves of functions of one variable, or the contours of one function of two.
pub fn flat(workspace: &Workspace, asts: &[Ast], view: &View) -> Result<Figure> {
    let asts = asts.iter().flat_map(|ast| ast.as_list().unwrap_or(std::slice::from_ref(ast))).collect_vec();
    if !(1..=MOST_CURVES).contains(&asts.len()) {
        fail!("a plot is limited to between 1 and {MOST_CURVES} curves");
    }
    let named: Vec<Named> = asts.iter().map(|ast| compile(workspace, ast, view)).try_collect()?;
    match named.iter().position(|function| function.problem.dimension() == 2) {
        None => function::curves(&named, view),
        Some(_) if named.len() == 1 => function::contours(&named[0], view),
        Some(wide) => {
            let error = Error::new("only functions of one variable can share a plot");
            Err(error.hint("plot this one alone").at(asts[wide].span))
        }
    }
}

pub fn surface(workspace: &Workspace, ast: &Ast, view: &View) -> Result<Figure> {
    let named = compile(workspace, ast, view)?;
    if named.problem.dimension() == 1 {
        return Err(Error::new("a surface needs two variables").hint("leave out `surface`").at(ast.span));
    }
    function::surface(&named, view)
}

/// A function with the constraints that follow it.
pub fn constrained(workspace: &Workspace, ast: &Ast, arguments: &mut Arguments) -> Result<Named> {
    let posed = Posed::read(workspace, ast, arguments, &["where"])?;
    posed.clause.skip(arguments);
    let (name, (_, problem)) = (posed.formula.name.clone(), posed.problem(Sense::Minimize)?);
    if problem.dimension() > 2 {
        return Err(
            Error::new(format!("this has {} variables, and a plot shows one or two", problem.dimension())).at(ast.span)
        );
    }
    Ok(Named { title: name.clone(), name, problem: problem.by_multipliers()? })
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
    match formula.signature.dimension() {
        0 => formula.signature = Signature::scalars([Symbol::new("x")]),
        1 | 2 => {}
        many => {
            let error = Error::new(format!("`{}` has {many} variables, and a plot shows one or two", formula.name));
            return Err(error.hint("give the others values, as in `plot f(x, y, 0)`").at(ast.span));
        }
    }
    let problem = Problem::new(formula.compile(Sense::Minimize).at(ast.span)?);
    let definition = format!("{} = {}", formula.name, print::formula(&formula.body, print::Style::Terminal)?);
    let is_telling =
        ast.as_name().is_some() && definition.chars().count() <= LONGEST_TITLE && !definition.contains('\n');
    Ok(Named { title: if is_telling { definition } else { formula.name.clone() }, name: formula.name, problem })
}

//! `diff(y, x) given x^2 + y^2 = 25`: a derivative along the curve of an equation.

use itertools::Itertools;

use super::echo;
use crate::calculus;
use crate::commands::Context;
use crate::diagnostic::{Error, Result};
use crate::expr::Value;
use crate::output::{Output, Text};
use crate::syntax::{Arguments, Ast, Node, Operator};
use crate::workspace::{Workspace, computed};

/// A point in floating point is on the curve if the sides of the equation agree to this share of their size.
const TOLERANCE: f64 = 1e-9;

pub struct Implicit {
    pub asked: Ast,
    pub equations: Vec<Ast>,
    pub point: Option<Ast>,
}

pub fn run(context: &mut Context, asked: Ast, arguments: &mut Arguments) -> Result<()> {
    let implicit = Implicit::read(&context.workspace, asked, arguments)?;
    let Implicit { asked, point, .. } = &implicit;
    let label = Text::new().math(echo(&point.as_ref().map_or(asked.clone(), |point| with_body(point, asked.clone()))));
    let is_by_names = point.as_ref().is_some_and(|point| matches!(point.node, Node::AtNames(..)));
    let value = implicit.value(&context.workspace, point.as_ref())?;
    context.emit(Output::value_after(label.plain(if is_by_names { ": " } else { " = " }), &value)?);
    Ok(())
}

impl Implicit {
    /// The cursor is at `given`. A point may follow the derivative or the equations.
    pub fn read(workspace: &Workspace, mut asked: Ast, arguments: &mut Arguments) -> Result<Self> {
        arguments.expect("given")?;
        let mut equations = arguments.expressions(workspace)?;
        arguments.finish_formula()?;
        let point = [&mut asked].into_iter().chain(equations.last_mut()).find_map(take_point);
        let asked = as_derivative(&asked).unwrap_or(asked);
        if asked.names().all(|name| name != "diff") {
            let hint = "write `diff(y, x) given x^2 + y^2 = 25`, or `check LEFT = RIGHT given ...`";
            return Err(Error::new("`given` follows a derivative or a `check`").hint(hint).at(asked.span));
        }
        if let Some(other) = equations.iter().find(|ast| ast.walk().all(|part| part.as_equation().is_none())) {
            return Err(Error::new("here `given` takes equations, such as `x^2 + y^2 = 25`").at(other.span));
        }
        Ok(Self { asked, equations, point })
    }

    pub fn value(&self, workspace: &Workspace, point: Option<&Ast>) -> Result<Value> {
        let (Self { asked, equations, .. }, mut scope) = (self, workspace.scope());
        scope.free_variables_of(asked);
        scope.differentiate_along(equations, &[asked], true)?;
        let value = scope.value(asked)?;
        let Some(point) = point else { return computed(&value) };
        // With the sides of the equations beside it, the point has an entry for each of their variables.
        let sides = equations.iter().flat_map(Ast::walk).filter_map(Ast::as_equation).flat_map(|(a, b)| [a, b]);
        let sides = sides.cloned().collect_vec();
        let place = |extra: Option<&Ast>| {
            with_body(point, Ast::new(Node::Tuple(sides.iter().chain(extra).cloned().collect()), point.span))
        };
        for (left, right) in scope.value(&place(None))?.list()?.into_iter().tuples() {
            let [a, b] = [&left, &right].map(|side| calculus::value(side).ok());
            if a.zip(b).is_some_and(|(a, b)| (a - b).abs() > TOLERANCE * a.abs().max(b.abs()).max(1.0)) {
                let problem = format!("this point is not on the curve: the sides are {left} and {right} there");
                return Err(Error::new(problem).at(point.span));
            }
        }
        let hint =
            format!("the derivative is `{value}`; the tangent may be vertical there, or the curve may cross itself");
        let entries =
            scope.computed(&place(Some(asked))).map_err(|error| error.hint(hint))?.list()?.split_off(sides.len());
        computed(&Value::listed(value.shape(), entries))
    }
}

/// `diff(y, x)` for `dy/dx`.
fn as_derivative(ast: &Ast) -> Option<Ast> {
    let Node::Product(factors) = &ast.node else { return None };
    let [(_, above), (Operator::Over, below)] = &factors[..] else { return None };
    let inner =
        |side: &Ast| Some(Ast::name(side.as_name()?.strip_prefix('d').filter(|name| !name.is_empty())?, side.span));
    Some(Ast::new(
        Node::Call { name: "diff".into(), primes: 0, arguments: vec![inner(above)?, inner(below)?] },
        ast.span,
    ))
}

/// Leaves what is before an `at` at its end, and gives the `at`.
fn take_point(ast: &mut Ast) -> Option<Ast> {
    match &mut ast.node {
        Node::At(body, _) | Node::AtNames(body, _) => {
            let body = (**body).clone();
            Some(std::mem::replace(ast, body))
        }
        Node::Compare(_, rest) => take_point(&mut rest.last_mut()?.1),
        Node::Logic(_, parts) => take_point(parts.last_mut()?),
        _ => None,
    }
}

fn with_body(point: &Ast, new: Ast) -> Ast {
    let mut point = point.clone();
    if let Node::At(body, _) | Node::AtNames(body, _) = &mut point.node {
        **body = new;
    }
    point
}

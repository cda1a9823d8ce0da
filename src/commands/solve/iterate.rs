//! `solve ... from`: a run toward a root.

use std::sync::Arc;

use itertools::Itertools;

use crate::commands::{Command, Context, runs};
use crate::diagnostic::{Error, Locate, Result, Span};
use crate::expr::Signature;
use crate::optimize::{Run, Status};
use crate::root_finding::{Equations, RootFinder, Scheme};
use crate::syntax::{Arguments, Ast, Node};
use crate::workspace::{Formula, Workspace};

pub const COMMAND: Command = Command {
    name: "solve",
    usage: &[
        "solve(EQUATION, x) [over x = LOW..HIGH]",
        "solve EQUATION, ... from POINT [with newton] [steps N]",
        "solve EQUATION from (A, B) [with secant | bisection] [steps N]",
    ],
    summary: "find every solution, or run toward one root",
    help: "`solve(EQUATION, x)` and `solve([EQ1, EQ2], [x, y])` give all real solutions, also within a formula. As a \
           statement, `solve` also takes a range after `over`, and an inequality.\n\n\
           With `from` it is a run, so `table`, `plot path`, `plot convergence`, `back`, `step`, `explain step` and \
           `here` work. `f` is the left side minus the right, or for a system the length of those. The methods are the \
           textbook's, with no safeguard:\n\n\
           `newton` follows the tangent to zero, and doubles its digits each step near a simple root. It also solves \
           systems. `secant` follows the line through the last two points. `bisection` halves an interval in which f \
           changes sign, and its point is the middle. From two numbers, the default is bisection if f changes sign.\n\n\
           The status is `root` only where one is shown to lie, and not at a pole or a jump.",
    examples: &[
        "solve x^2 - x - 1 = 0",
        "solve x^3 - 2x - 5 = 0 from 2\ntable digits 12\nplot path",
        "solve cos(x) = x from (0, 1) with bisection steps 3\nexplain step\nrun",
        "solve x^2 + y^2 = 4, x*y = 1 from (2, 0) steps 1\nexplain step exact",
    ],
    words: &["from", "over", "with", "newton", "secant", "bisection", "steps"],
    run,
};

/// Whether a statement is the function `solve` on its own, and no run.
pub fn is_formula(arguments: Arguments) -> bool {
    arguments.sees("solve") && arguments.after(&["from"]).is_none()
}

fn run(context: &mut Context, arguments: &mut Arguments) -> Result<()> {
    let workspace = &context.workspace;
    let (parts, span) = read_system(workspace, arguments)?;
    let (formulas, unknowns) = workspace.scope().system(&parts).at(span)?;
    let signature = Signature::scalars(unknowns.iter().copied());
    let equations = Arc::new(Equations::new(formulas, unknowns).at(span)?);
    let formula = Formula { name: parts[0].items().iter().join(", "), body: equations.residual(), signature };

    let (mut start, mut scheme, mut steps) = (None, None, None);
    while !arguments.is_empty() {
        if start.is_none() && arguments.word("from") {
            let first = arguments.span();
            start = Some((read_start(workspace, arguments, &formula)?, first.to(arguments.last_span())));
        } else if scheme.is_none() && arguments.word("with") {
            scheme = Some(read_scheme(arguments)?);
        } else if steps.is_none() && arguments.word("steps") {
            steps = Some(workspace.count(&arguments.expression(workspace)?)? as u64);
        } else {
            arguments.finish()?;
        }
    }
    let (start, place) = start.ok_or_else(|| arguments.expected("`from`"))?;
    let scheme = suiting(scheme, &equations, &start, formula.signature.dimension()).at(place)?;
    let problem = equations.problem()?;
    let mut run = Run::start(problem, Box::new(RootFinder::new(equations, scheme, start).at(place)?)).at(place)?;
    match steps {
        Some(steps) => run.step(steps),
        None => run.run(None, None)?,
    }
    if run.status() == Status::Interrupted {
        let from = arguments.source(place);
        context.keep_paused(format!(
            "solve {} from {from} with {} steps {}",
            arguments.source(span),
            scheme.name(),
            run.t()
        ));
    }
    context.emit(runs::report(&run));
    context.workspace.set_run(formula, run);
    Ok(())
}

/// The equations as one list, and then any unknowns that were named.
fn read_system(workspace: &Workspace, arguments: &mut Arguments) -> Result<(Vec<Ast>, Span)> {
    let (first, mut whole) = (arguments.span(), arguments.statement().arguments());
    if arguments.sees("(")
        && let Ok(call) = whole.expression(workspace)
        && let Some(("solve", parts @ [_, ..])) = call.as_call()
    {
        *arguments = whole;
        return Ok((parts.to_vec(), first.to(arguments.last_span())));
    }
    let mut equations = arguments.expressions(workspace)?;
    let span = first.to(arguments.last_span());
    let unknowns = equations.split_off(1 + equations.iter().rposition(Ast::is_condition).unwrap_or(0));
    let system = if equations.len() == 1 { equations.remove(0) } else { Ast::new(Node::List(equations), span) };
    Ok(([system].into_iter().chain(unknowns).collect(), span))
}

/// A point, or in one unknown also two numbers or a range.
fn read_start(workspace: &Workspace, arguments: &mut Arguments, formula: &Formula) -> Result<Vec<f64>> {
    if formula.signature.dimension() > 1 || arguments.sees_setting() {
        return runs::read_point(workspace, arguments, formula);
    }
    let ast = arguments.expression(workspace)?;
    ast.as_range()
        .map_or_else(|| workspace.numbers(&ast), |(a, b)| Ok(vec![workspace.number(a)?, workspace.number(b)?]))
}

fn read_scheme(arguments: &mut Arguments) -> Result<Scheme> {
    let name = arguments.name()?;
    Scheme::named(&name.to_lowercase()).ok_or_else(|| {
        let error = Error::new(format!("`{name}` is not a method for roots")).at(arguments.last_span());
        error.hint(format!("they are {}", Scheme::NAMES.join(", "))).suggest(&name, Scheme::NAMES)
    })
}

/// The scheme that was asked for, if the start suits it, or else the one that does.
fn suiting(asked: Option<Scheme>, equations: &Equations, start: &[f64], unknowns: usize) -> Result<Scheme> {
    match (asked, start) {
        (None | Some(Scheme::Newton), _) if start.len() == unknowns => Ok(Scheme::Newton),
        (Some(scheme), _) if unknowns > 1 => {
            Err(Error::new(format!("`{}` is for one unknown", scheme.name())).hint("`newton` solves systems"))
        }
        (Some(scheme @ (Scheme::Secant | Scheme::Bisection)), [_, _]) => Ok(scheme),
        (None, &[a, b]) => {
            let [a, b] = [a, b].map(|end| equations.values(&[end])[0] < 0.0);
            Ok(if a == b { Scheme::Secant } else { Scheme::Bisection })
        }
        _ => Err(Error::new("`newton` starts from one number, and `secant` and `bisection` from two")
            .hint("write `from 2`, or `from (2, 3)`")),
    }
}

//! The minimum at which a rule is analyzed.

use crate::calculus::degree;
use crate::commands::runs;
use crate::diagnostic::{Error, Locate, Result};
use crate::interval::Interval;
use crate::optimize::analysis::Minimum;
use crate::optimize::minimize::starts::without_a_start;
use crate::optimize::minimize::{Tally, minimize};
use crate::optimize::vector::{largest, listed, minus, norm};
use crate::optimize::{Problem, Sense, Status};
use crate::syntax::Arguments;
use crate::workspace::measures::status_at;
use crate::workspace::{Formula, Workspace};
use crate::{fail, past_limit};

const MOST_VARIABLES: usize = 1000;
/// A typed point stands for a stationary one within this share of its size, as when it is rounded to three digits.
const ROUNDED: f64 = 1e-2;

/// Reads `at POINT` or `from POINT`, if one comes, to the end of the statement.
pub fn read(workspace: &Workspace, arguments: &mut Arguments, formula: &Formula) -> Result<Minimum> {
    let problem = Problem::new(formula.compile(Sense::Minimize)?);
    if problem.dimension() > MOST_VARIABLES {
        past_limit!("`analyze` is limited to {MOST_VARIABLES} variables");
    }
    let is_given = arguments.word("at");
    let first = arguments.span();
    let point =
        (is_given || arguments.word("from")).then(|| runs::read_point(workspace, arguments, formula)).transpose()?;
    let span = first.to(arguments.last_span());
    arguments.finish()?;
    let is_current = workspace.runs.formula().is_ok_and(|current| {
        current.body == formula.body && current.signature.parameters == formula.signature.parameters
    });
    let variables: Vec<_> = formula.signature.parameters.iter().map(|parameter| parameter.name).collect();
    let is_quadratic = degree(&formula.body, &variables).is_some_and(|degree| degree <= 2);
    // A quadratic curves alike everywhere.
    let reach = if is_quadratic { f64::INFINITY } else { ROUNDED };
    let (x, is_flat) = match point {
        Some(point) if is_given => (stationary_near(&problem, &point, reach).at(span)?, false),
        point => found(
            &problem,
            point.or_else(|| Some(workspace.runs.current().ok().filter(|_| is_current)?.point().to_vec())),
        )?,
    };
    let around = x.iter().map(|&x| Interval::around(x, 1e-12 * x.abs() + 1e-100));
    if (problem.objective.has_kinks() || problem.objective.has_roots()) && problem.is_smooth_in(around) == Some(false) {
        fail!("`{}` is not smooth at {}, so no rule can be linearized there", formula.name, listed(&x, 6));
    }
    let hessian = problem.objective.hessian(&x).ok_or_else(|| Error::new("the Hessian is too large to form"))?;
    let mut minimum = Minimum::new(x.clone(), problem.objective.value(&x), hessian.into_dense(), is_quadratic)?;
    if is_flat {
        // A flat minimum is found only roughly, and what curvature is left there is not its own.
        minimum.eigenvalues[0] = 0.0;
    }
    Ok(minimum)
}

/// The minimum that `minimize` finds, and whether its Hessian is singular.
fn found(problem: &Problem, start: Option<Vec<f64>>) -> Result<(Vec<f64>, bool)> {
    let solve = |start: &[f64]| minimize(problem.clone(), start, None);
    let run = start.map_or_else(|| without_a_start(problem, &Tally::new(None), solve), |start| solve(&start))?;
    if !run.has_succeeded() {
        let names = problem.objective.symbolic().into_iter().flat_map(|f| &f.signature.parameters);
        let names = names.map(|parameter| format!("`{}`", parameter.name)).collect::<Vec<_>>().join(", ");
        let error = Error::new(format!(
            "no minimum in {names} is found to analyze the rule at: the search ends `{}`",
            run.status()
        ));
        return Err(error.hint(
            "give a value to any of these that is a constant, a start with `from`, or a stationary point with `at`",
        ));
    }
    Ok((run.point().to_vec(), run.status() == Status::Degenerate))
}

/// The stationary point that a typed one stands for, within `reach` times its size, by Newton's method.
fn stationary_near(problem: &Problem, typed: &[f64], reach: f64) -> Result<Vec<f64>> {
    let (f, slope) = problem.value_and_gradient(typed);
    if !f.is_finite() {
        fail!("the function is not defined there: {}", problem.objective.fault(typed).unwrap_or_default());
    }
    let (mut x, size) = (typed.to_vec(), if largest(typed) > 0.0 { largest(typed) } else { f64::MIN_POSITIVE });
    for _ in 0..8 {
        let gradient = problem.value_and_gradient(&x).1;
        let Some(step) = problem.objective.hessian(&x).and_then(|hessian| hessian.solve(&gradient)) else { break };
        x = minus(&x, &step);
        if largest(&step) <= 1e-10 * size.max(largest(&x)) && largest(&minus(&x, typed)) <= reach * size {
            return Ok(x);
        }
    }
    // Newton's method is no test where the Hessian is singular.
    if status_at(problem, typed, typed).is_some_and(Status::is_stationary) {
        return Ok(typed.to_vec());
    }
    let error = Error::new(format!(
        "{} is no minimum: the gradient's length there is {}",
        listed(typed, 6),
        listed(&[norm(&slope)], 3)
    ));
    Err(error.hint("write `from` in place of `at` for the minimum that it leads to"))
}

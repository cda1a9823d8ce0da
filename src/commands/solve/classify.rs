//! `classify`: the second-derivative test at a point, and what it cannot settle.

use std::sync::Arc;

use super::Posed;
use crate::commands::{Command, Context, runs};
use crate::diagnostic::digits::rounded;
use crate::diagnostic::{Error, Result};
use crate::optimize::curvature::{self, Curvature, MOST_EIGENVALUES};
use crate::optimize::multipliers::{Multipliers, Standing};
use crate::optimize::vector::{is_finite, largest, listed, norm, plus};
use crate::optimize::verdict::{Scales, Standard, Unmet, examine, has_a_slope, kkt_point_near};
use crate::optimize::{Evidence, Problem, Sense, Status, Verdict};
use crate::output::{Math, Output, Table, Text};
use crate::syntax::Arguments;

pub const COMMAND: Command = Command {
    name: "classify",
    usage: &["classify f at POINT [where CONSTRAINTS]"],
    summary: "tell whether a point is a minimum, a maximum or a saddle",
    help: "Shows the gradient, the Hessian's eigenvalues and condition number, and the largest rate at which `gd` is \
           stable there. Where the Hessian is singular or the point is on a kink, the function is probed around the \
           point. A point whose gradient does not vanish is `not stationary`.\n\n\
           With `where`, it shows each constraint with its multiplier, and says which of the KKT conditions for a \
           minimum fails, if one does.",
    examples: &[
        "f(x, y) = x^2 + y^4/4 - y^2/2\nclassify f at (0, 0)\nclassify f at (0, 1)",
        "classify x^2 + y^2 at (1, 1) where x + y >= 2, x <= 3",
    ],
    words: &["at", "where"],
    run,
};

const UNDECIDED: &str =
    "No verdict: the gradient is 0 to rounding error, but no test shows what kind of point this is.";

const NEARLY: &str = "No verdict: the KKT conditions nearly hold, but no test shows what kind of point this is.";

fn run(context: &mut Context, arguments: &mut Arguments) -> Result<()> {
    let function = arguments.expression_until(&context.workspace, &["at"])?;
    let workspace = &context.workspace;
    let posed = Posed::read(workspace, &function, arguments, &["where"])?;
    posed.clause.skip(arguments);
    arguments.expect("at")?;
    let span = arguments.span();
    let x = runs::read_point(workspace, arguments, &posed.formula)?;
    posed.clause.skip(arguments);
    arguments.finish()?;

    let (_, problem) = posed.problem(Sense::Minimize)?;
    let (f, g) = problem.value_and_gradient(&x);
    if !f.is_finite() {
        let fault = problem.objective.fault(&x).unwrap_or_else(|| "it overflows".into());
        return Err(Error::new(format!("the function is not defined at {}: {fault}", listed(&x, 6))).at(span));
    }
    // Where a run has ended, the way it came tells how near is near enough.
    let arrived = workspace.runs.current().ok().filter(|run| run.point() == x);
    let scales = arrived.map_or_else(|| Scales::new(&x, []), |run| run.scales());
    if !posed.clause.constraints.is_empty() {
        context.emit(under_constraints(&problem.by_multipliers()?, x, &scales));
        return Ok(());
    }
    let curvature = Curvature::at(&problem.objective, &x, &g);
    let verdict = examine(&problem, &x, &scales, Standard::Final).map(|found| found.proved(&problem, &x, &scales));
    let slope = has_a_slope(&problem, &x);
    let is_level = slope.map_or(largest(&g) == 0.0, |has_a_slope| !has_a_slope);
    let proved = (slope == Some(true) && !problem.objective.has_kinks()).then_some(Evidence::Proved(None));
    let (status, evidence, message) = match verdict {
        Some(Verdict { status, evidence, message, .. })
            if status.is_stationary() || is_level && status != Status::Unbounded =>
        {
            (status.name(), evidence, message)
        }
        Some(Verdict { evidence, message, lower: Some(_), .. }) => match proved.or(evidence) {
            None => (Status::Stalled.name(), None, message),
            evidence => ("not stationary", evidence, message),
        },
        _ if is_level => (Status::Stalled.name(), None, UNDECIDED.into()),
        _ => ("not stationary", proved, way_on(&curvature, &x, &g)),
    };
    let eigenvalues = curvature.eigenvalues();
    let condition = eigenvalues.as_deref().map(condition_number);
    let highest = eigenvalues.as_ref().map_or_else(|| curvature.highest_eigenvalue(), |all| all.last().copied());
    let stable_rate = highest.and_then(curvature::stable_rate);

    let too_many = format!("not computed past {MOST_EIGENVALUES} variables");
    let unknown = Text::new().faint(if x.len() > MOST_EIGENVALUES { &too_many } else { "undefined" });
    let number = |x: f64| Text::new().number(x);
    let vector = |entries: &[f64]| Text::new().math(Math::vector(entries));
    let rows = [
        ("value", number(f)),
        ("gradient", vector(&g)),
        ("eigenvalues", eigenvalues.as_deref().map_or(unknown.clone(), vector)),
        ("condition number", condition.map_or(unknown, number)),
        ("largest stable gd rate", stable_rate.map_or(Text::new().faint("none"), number)),
    ];
    let output = runs::with_evidence(Output::new("classify"), evidence.as_ref())
        .field("status", status)
        .field("eigenvalues", eigenvalues)
        .field("x", x)
        .field("f", f)
        .field("gradient", g)
        .field("condition", condition)
        .field("stable_rate", stable_rate)
        .field("message", &*message)
        .table(Table::aligned().with_rows(rows.map(|(name, value)| [Text::new().faint(name), value])))
        .line(Text::new().strong(status).plain(": ").append(Text::prose(&message)));
    context.emit(output);
    Ok(())
}

fn under_constraints(problem: &Problem, x: Vec<f64>, scales: &Scales) -> Output {
    let (f, g) = problem.value_and_gradient(&x);
    let verdict = examine(problem, &x, scales, Standard::Final);
    let here = Arc::new(Multipliers::at(problem, &x, None));
    let verdict = verdict.filter(|_| !here.standings(problem).iter().any(Standing::rules_out_the_point));
    let multipliers = verdict.as_ref().and_then(|verdict| verdict.multipliers.clone()).unwrap_or(here);
    let standings = multipliers.standings(problem);
    let verdict = verdict.map(|verdict| verdict.strictly(problem, &x, &standings));
    let nearby = problem
        .form()
        .filter(|_| verdict.is_none())
        .and_then(|form| kkt_point_near(form, &x))
        .filter(|near| *near != x);
    let nearby = nearby.map_or(String::new(), |near| format!(" A KKT point lies close by, at {}.", listed(&near, 15)));
    let (status, evidence, message) = match (verdict, Unmet::of(problem, &multipliers)) {
        (Some(Verdict { status, evidence, message, .. }), _) => (status.name(), evidence, message),
        (None, Some(unmet @ Unmet::Feasibility { .. })) => {
            (Status::Infeasible.name(), Some(Evidence::Numerical), format!("{unmet}{nearby}"))
        }
        (None, Some(unmet)) => ("not stationary", Some(Evidence::Numerical), format!("{unmet}{nearby}")),
        (None, None) => (Status::Stalled.name(), None, NEARLY.into()),
    };
    let rows = [("value", Math::number(f)), ("gradient", Math::vector(&g))];
    let output = runs::with_evidence(Output::new("classify"), evidence.as_ref())
        .field("status", status)
        .field("x", x)
        .field("f", f)
        .field("gradient", g)
        .field("constraints", runs::constraints::json(&standings))
        .field("message", &*message)
        .table(Table::aligned().with_rows(rows.map(|(name, value)| [Text::new().faint(name), value.into()])));
    runs::constraints::with_table(output, &standings, Sense::Minimize, status == Status::Minimum.name())
        .line(Text::new().strong(status).plain(": ").append(Text::prose(&message)))
}

fn condition_number(eigenvalues: &[f64]) -> f64 {
    let smallest = eigenvalues.iter().fold(f64::INFINITY, |least, value| least.min(value.abs()));
    if smallest == 0.0 { f64::INFINITY } else { largest(eigenvalues) / smallest }
}

/// What to say of a point that is not stationary.
fn way_on(curvature: &Curvature, x: &[f64], g: &[f64]) -> String {
    if !is_finite(g) {
        return "The gradient is not finite here.".into();
    }
    let slope = rounded(norm(g), 3);
    match curvature.factor(0.0) {
        Some(factor) => {
            let target = listed(&plus(x, -1.0, &factor.solve(g)), 8);
            format!(
                "The gradient's length is {slope}. The Hessian is positive definite, and Newton's step leads to \
                 {target}."
            )
        }
        None => format!(
            "The gradient's length is {slope}, and the Hessian is not positive definite. `stationary` finds where it \
             is 0."
        ),
    }
}

//! `sweep`: one optimizer, run for every combination of options and starts.

use std::sync::Arc;

use itertools::Itertools;

use super::results;
use super::trial::Trial;
use crate::commands::{Command, Context, runs};
use crate::diagnostic::{Error, Locate, Result};
use crate::expr::Shape;
use crate::optimize::Optimizer;
use crate::optimize::rule::Outcomes;
use crate::output::figure::Scale;
use crate::output::{Table, count, grouped};
use crate::past_limit;
use crate::syntax::{Arguments, Ast, Invocation, Setting};
use crate::workspace::experiments::{Design, Factor, Latest, Sweep};
use crate::workspace::{Formula, Workspace};

pub const COMMAND: Command = Command {
    name: "sweep",
    usage: &[
        "sweep OPTIMIZER(option = VALUES, ...) on FUNCTION from POINT [steps N | epochs N] [to FILE]",
        "sweep OPTIMIZER on FUNCTION from grid(LOW..HIGH, ..., COUNT) [steps N | epochs N] [to FILE]",
    ],
    summary: "one run for each combination of options, or from each point of a grid",
    help: "An option given as a vector takes each of its values. `grid` has a range for each variable, and then the \
           number of points along each, ends included. Every run takes N steps (1000 unless told), and the best is \
           the one that ends lowest.\n\n\
           Afterwards `plot sweep` draws the results, `table` lists or exports every run, and `sweep.f` and \
           `sweep.lr` are the value and a setting of the best.",
    examples: &[
        "sweep adam(lr = logspace(1e-3, 1, 20), beta1 = [0.8, 0.9]) on rosenbrock from (-1.2, 1) steps 300\nplot sweep",
        "sweep newton on himmelblau from grid(-5..5, -5..5, 30) steps 20\nplot sweep",
    ],
    words: &["on", "from", "grid", "steps", "epochs", "to"],
    run,
};

const MOST_RUNS: usize = 4_000_000;
/// Runs times variables.
const MOST_NUMBERS: usize = 100_000_000;

fn run(context: &mut Context, arguments: &mut Arguments) -> Result<()> {
    let workspace = &context.workspace;
    let invocation = workspace.read_invocation(arguments)?;
    if arguments.sees(",") {
        return Err(Error::new("a sweep takes one optimizer").at(arguments.span()).hint("`compare` takes several"));
    }
    let (optimizer, options) = split(workspace, &invocation)?;
    let (trial, starts) =
        Trial::read(workspace, arguments, |arguments, formula| read_starts(workspace, arguments, formula))?;
    let destination = context.destination(arguments, Table::FORMATS)?;
    arguments.finish()?;
    let design = Design { factors: [options, starts.factors].concat(), ..starts };
    if design.count() > MOST_RUNS || design.count() * trial.problem.dimension() > MOST_NUMBERS {
        past_limit!(
            "a sweep is limited to {} runs, and to {} coordinates in all",
            grouped(MOST_RUNS),
            grouped(MOST_NUMBERS)
        );
    }
    // A start outside the domain is a result within a grid, but an error if there is no other.
    let first =
        (0..design.count()).find(|&index| design.start.is_some() || trial.is_defined_at(&design, index)).unwrap_or(0);
    trial.begin(&optimizer, &design.start(first).collect_vec()).at(invocation.span)?;

    let Outcomes { points, values } = trial.outcomes(&optimizer, &design)?;
    let sweep = Arc::new(Sweep {
        function: trial.function.clone(),
        optimizer: optimizer.label(),
        problem: trial.problem.clone(),
        design: design.clone(),
        length: trial.length,
        points,
        values,
        rerun: Box::new(move |index| trial.run_of(&optimizer, &design, index)),
    });
    context.emit(results::report(&sweep, first)?);
    if let Some(destination) = destination {
        context.export(&destination, &results::whole_table(sweep.clone()))?;
    }
    context.workspace.experiments.sweep = Some(sweep);
    context.workspace.experiments.latest = Some(Latest::Sweep);
    Ok(())
}

/// The optimizer with its fixed options, and the options that are vectors.
fn split(workspace: &Workspace, invocation: &Invocation) -> Result<(Optimizer, Vec<Factor>)> {
    let is_vector =
        |ast: &Ast| ast.as_list().is_some() || workspace.value(ast).is_ok_and(|value| value.shape() != Shape::Scalar);
    let (varied, options): (Vec<_>, Vec<_>) =
        invocation.options.iter().cloned().partition(|option| is_vector(&option.value));
    // `lr = 0..1` would be just its two ends.
    let lacks_values = |option: &&Setting| option.value.as_range().is_some() || option.value.as_name() == Some("best");
    if let Some(option) = invocation.options.iter().find(lacks_values) {
        let error = Error::new(format!("`{}` needs the values to try", option.name)).at(option.value.span);
        return Err(error.hint("list them, or use `linspace(a, b, n)` or `logspace(a, b, n)`"));
    }
    let optimizer = workspace.choose(&Invocation { options, ..invocation.clone() })?;
    let factor = |option: Setting| {
        let (values, mut probe) = (workspace.numbers(&option.value)?, optimizer.clone());
        if values.is_empty() {
            return Err(Error::new(format!("`{}` has no values to try", option.name)).at(option.value.span));
        }
        values.iter().try_for_each(|&value| probe.set(&option.name, value)).at(option.span.to(option.value.span))?;
        Ok(Factor { name: option.name, values, is_option: true })
    };
    let factors = varied.into_iter().map(factor).try_collect()?;
    Ok((optimizer, factors))
}

/// A point, or `grid(-5..5, -5..5, 200)`.
fn read_starts(workspace: &Workspace, arguments: &mut Arguments, formula: &Formula) -> Result<Design> {
    let mut ahead = *arguments;
    if !(ahead.word("grid") && ahead.word("(")) {
        return Ok(Design { factors: Vec::new(), start: Some(runs::read_point(workspace, arguments, formula)?) });
    }
    let parts = ahead.expressions(workspace)?;
    ahead.expect(")")?;
    let span = arguments.span().to(ahead.last_span());
    *arguments = ahead;
    let ranges = parts.iter().map_while(Ast::as_range).collect_vec();
    if ranges.len() != formula.signature.dimension() || parts.len() != ranges.len() + 1 {
        let message =
            format!("this grid needs {}, and then a number of points", count(formula.signature.dimension(), "range"));
        return Err(Error::new(message).at(span).hint("as in `grid(-5..5, -5..5, 200)` for two variables"));
    }
    let side = workspace.count(&parts[ranges.len()])?;
    if !(1..=MOST_RUNS).contains(&side) {
        let message = format!("a grid is limited to between 1 and {} points along a side", grouped(MOST_RUNS));
        return Err(Error::new(message).at(parts[ranges.len()].span));
    }
    let factor = |(index, (low, high)): (usize, (&Ast, &Ast))| {
        let values = Scale::Linear.spread([workspace.number(low)?, workspace.number(high)?], side);
        Ok(Factor { name: formula.signature.name(index), values, is_option: false })
    };
    Ok(Design { factors: ranges.into_iter().enumerate().map(factor).collect::<Result<_>>()?, start: None })
}

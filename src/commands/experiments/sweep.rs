//! `sweep`

use std::sync::Arc;

use itertools::Itertools;
use rayon::prelude::*;

use super::compare::MOST_COORDINATES;
use super::measures::status_at;
use super::trial::Trial;
use crate::commands::{Command, Context, runs};
use crate::diagnostic::{Error, Locate, Result, interrupt};
use crate::expr::Shape;
use crate::fail;
use crate::optimize::{Optimizer, Status};
use crate::output::figure::Scale;
use crate::output::{Cell, Json, Output, Table, Text, count, grouped, rounded};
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
const LEADERS: usize = 5;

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
        fail!("a sweep is limited to {} runs, and to {} coordinates in all", grouped(MOST_RUNS), grouped(MOST_NUMBERS));
    }
    // A start outside the domain is a result within a grid, but an error if there is no other.
    let first =
        (0..design.count()).find(|&index| design.start.is_some() || trial.is_defined_at(&design, index)).unwrap_or(0);
    trial.begin(&optimizer, &design.start(first).collect_vec()).at(invocation.span)?;

    let (points, values) = trial.outcomes(&optimizer, &design)?;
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
    context.emit(report(&sweep, first)?);
    if let Some(destination) = destination {
        context.export(&destination, &whole_table(&sweep)?)?;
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
    if let Some(option) = invocation
        .options
        .iter()
        .find(|option| option.value.as_range().is_some() || option.value.as_name() == Some("best"))
    {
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

/// `fallback` stands for the best when no run ends at a finite value.
fn report(sweep: &Sweep, fallback: usize) -> Result<Output> {
    let finished = (0..sweep.values.len()).filter(|&run| sweep.values[run].is_finite());
    let lost = sweep.values.len() - finished.clone().count();
    let leaders = finished.k_smallest_by(LEADERS, |&a, &b| sweep.values[a].total_cmp(&sweep.values[b]).then(a.cmp(&b)));
    let leaders = leaders.collect_vec();
    let best = leaders.first().copied().unwrap_or(fallback);
    let run = (sweep.rerun)(best)?;

    let mut heading = format!(
        "{} of {} on {}, {} each",
        count(sweep.values.len(), "run"),
        sweep.optimizer,
        sweep.function,
        sweep.length
    );
    if lost > 0 {
        heading += &format!("; {} diverged or left the domain", grouped(lost));
    }
    let settings = || sweep.design.settings(best).map(|(factor, value)| (column(factor), value));
    let named = settings().map(|(name, value)| format!("{name} = {}", rounded(value, 6))).join(", ");
    let table = Table::new(columns(sweep)).with_rows(leaders.iter().map(|&run| numbers(sweep, run)));
    let summary =
        runs::report(&run).field("settings", Json::object(settings().map(|(name, value)| (name, value.into()))));
    let output = Output::new("sweep").field("count", sweep.values.len()).field("best", summary.clone()).line(heading);
    let output = if leaders.len() > 1 { output.table(table) } else { output };
    let output = output.line(Text::new().strong(if leaders.is_empty() { "first: " } else { "best: " }).plain(named));
    Ok(summary.blocks.into_iter().fold(output, Output::block))
}

fn column(factor: &Factor) -> String {
    if factor.is_option { factor.name.clone() } else { format!("start_{}", factor.name) }
}

fn shown_coordinates(sweep: &Sweep) -> usize {
    Some(sweep.problem.dimension()).filter(|&dimension| dimension <= MOST_COORDINATES).unwrap_or(0)
}

fn columns(sweep: &Sweep) -> impl Iterator<Item = String> {
    let point = (0..shown_coordinates(sweep)).map(|i| sweep.problem.objective.name(i));
    sweep.design.factors.iter().map(column).chain(point).chain(["f".into()])
}

fn numbers(sweep: &Sweep, run: usize) -> impl Iterator<Item = Cell> {
    let point = sweep.point(run)[..shown_coordinates(sweep)].iter().copied();
    let ends = point.chain([sweep.values[run]]).map(move |value| sweep.values[run].is_finite().then_some(value).into());
    sweep.design.settings(run).map(|(_, value)| Cell::from(value)).chain(ends)
}

pub(super) fn whole_table(sweep: &Sweep) -> Result<Table> {
    let row = |run: usize| Ok(numbers(sweep, run).chain([status(sweep, run)?.name().into()]).collect());
    let rows = (0..sweep.values.len()).into_par_iter().map(row).collect::<Result<_>>()?;
    Ok(Table { rows, ..Table::new(columns(sweep).chain(["status".into()])) })
}

/// A run that went down is judged by its final point; any other is taken again, to see what became of it.
fn status(sweep: &Sweep, run: usize) -> Result<Status> {
    interrupt::check()?;
    let start = sweep.design.start(run).collect_vec();
    let first = sweep.problem.objective.value(&start);
    Ok(match sweep.values[run] {
        _ if !first.is_finite() => Status::Undefined,
        last if last.is_finite() && last < first => {
            status_at(&sweep.problem, sweep.point(run), &start).unwrap_or(Status::Running)
        }
        _ => (sweep.rerun)(run)?.status(),
    })
}

//! `compare`

use std::sync::Arc;

use itertools::Itertools;
use rayon::prelude::*;

use super::measures::Measures;
use super::rate;
use super::trial::Trial;
use crate::commands::{Command, Context, runs};
use crate::diagnostic::{Error, Locate, Result};
use crate::fail;
use crate::optimize::vector::norm;
use crate::optimize::{Optimizer, Run};
use crate::output::figure::quantile;
use crate::output::{Cell, Json, Math, Output, Table, Text, rounded};
use crate::syntax::{Arguments, Invocation, Setting};
use crate::workspace::Workspace;
use crate::workspace::experiments::{Comparison, Entrant, Latest};

pub const COMMAND: Command = Command {
    name: "compare",
    usage: &[
        "compare OPTIMIZER, ... on FUNCTION from POINT [steps N | epochs N] [with seeds = N, tolerance = X] [to FILE]",
    ],
    summary: "run optimizers side by side",
    help: "Each optimizer is stepped from the same point as by `step N` (1000 unless told). The table gives its final \
           value, the first step at which the gradient is no longer than the tolerance, its evaluations, its observed \
           order of convergence and its verdict. The tolerance is about 1e-4 of the first gradient unless told.\n\n\
           `lr = best` searches for the rate that ends lowest. `with seeds = 9` repeats each stochastic optimizer and \
           gives the median and quartiles.\n\n\
           Afterwards `plot path`, `plot convergence`, `plot state` and `table` show the comparison, and `compare.f` \
           is the vector of final values.",
    examples: &[
        "f(x, y) = x^2 + 10y^2\ncompare gd(lr = 0.09), momentum(lr = 0.02), newton on f from (-4, 1) steps 100",
        "compare gd(lr = best), adam(lr = best) on rosenbrock from (-1.2, 1) steps 500\nplot convergence",
    ],
    words: &["on", "from", "steps", "epochs", "with", "seeds", "tolerance", "best", "to"],
    run,
};

/// Optimizers times seeds.
const MOST_RUNS: usize = 1000;
/// The whole table lists the final point up to this many variables.
pub(super) const MOST_COORDINATES: usize = 20;

fn run(context: &mut Context, arguments: &mut Arguments) -> Result<()> {
    let workspace = &context.workspace;
    let invocations = arguments.separated(|arguments| workspace.read_invocation(arguments))?;
    let (trial, start) =
        Trial::read(workspace, arguments, |arguments, formula| runs::read_point(workspace, arguments, formula))?;
    let (seeds, tolerance) = read_options(workspace, arguments)?;
    let destination = context.destination(arguments, Table::FORMATS)?;
    arguments.finish()?;
    if invocations.len().saturating_mul(seeds) > MOST_RUNS {
        fail!("a comparison is limited to {MOST_RUNS} runs; `sweep` takes more");
    }

    let choose = |invocation: &Invocation| choose(workspace, invocation, &trial, &start).at(invocation.span);
    let optimizers: Vec<Optimizer> = invocations.iter().map(choose).try_collect()?;
    let entrants: Vec<_> = optimizers.par_iter().map(|optimizer| enter(&trial, optimizer, &start, seeds)).collect();
    let entrants = entrants.into_iter().try_collect()?;
    let usual = || format!("1e{}", norm(&trial.problem.slope(&start).1).log10().round() - 4.0).parse().unwrap_or(0.0);
    let tolerance = tolerance.unwrap_or_else(usual);
    let comparison = Arc::new(Comparison { function: trial.function, entrants, tolerance, length: trial.length });

    context.emit(report(&comparison, &start)?);
    if let Some(destination) = destination {
        context.export(&destination, &whole_table(&comparison)?)?;
    }
    context.workspace.experiments.comparison = Some(comparison);
    context.workspace.experiments.latest = Some(Latest::Comparison);
    Ok(())
}

/// `with seeds = 9, tolerance = 1e-6`
fn read_options(workspace: &Workspace, arguments: &mut Arguments) -> Result<(usize, Option<f64>)> {
    let (mut seeds, mut tolerance) = (1, None);
    let settings = if arguments.clause("with") { arguments.settings(workspace)? } else { Vec::new() };
    for Setting { name, span, value } in settings {
        match name.as_str() {
            "seeds" => seeds = workspace.count(&value)?,
            "tolerance" | "tol" => tolerance = Some(workspace.number(&value)?),
            _ => {
                let error = Error::new(format!("`compare` has no option `{name}`")).at(span);
                return Err(error.hint("it has `seeds` and `tolerance`"));
            }
        }
        if seeds == 0 || tolerance.is_some_and(|tolerance| tolerance <= 0.0) {
            return Err(Error::new(format!("`{name}` must be above 0")).at(value.span));
        }
    }
    Ok((seeds, tolerance))
}

/// The optimizer, with its best rate if that was asked for.
fn choose(workspace: &Workspace, invocation: &Invocation, trial: &Trial, start: &[f64]) -> Result<Optimizer> {
    let (searched, options): (Vec<_>, _) =
        invocation.options.iter().cloned().partition(|option| option.value.as_name() == Some("best"));
    let mut optimizer = workspace.choose(&Invocation { options, ..invocation.clone() })?;
    trial.begin(&optimizer, start)?;
    if let [_, second, ..] = &searched[..] {
        return Err(Error::new("only one option can be `best`").at(second.span).hint("`sweep` tries combinations"));
    }
    for Setting { name, span, .. } in &searched {
        optimizer.clone().set(name, 0.5).at(*span)?;
        // From a stationary point every rate does the same.
        if norm(&trial.problem.slope(start).1) != 0.0 {
            optimizer.set(name, rate::best(trial, &optimizer, name, start)?)?;
        }
    }
    Ok(optimizer)
}

fn enter(trial: &Trial, optimizer: &Optimizer, start: &[f64], seeds: usize) -> Result<Entrant> {
    let seeded = |seed: usize| {
        let mut optimizer = optimizer.clone();
        optimizer.set("seed", seed as f64)?;
        trial.run(&optimizer, start)
    };
    let mut runs = match seeds {
        2.. if optimizer.is_stochastic() => (0..seeds).into_par_iter().map(seeded).collect::<Result<_>>()?,
        _ => vec![trial.run(optimizer, start)?],
    };
    runs.sort_by(|a, b| a.f().total_cmp(&b.f()));
    Ok(Entrant { label: optimizer.label(), runs })
}

/// The measures of each entrant's median run.
fn measure(comparison: &Comparison) -> Result<Vec<Measures>> {
    comparison.entrants.par_iter().map(|entrant| Measures::of(entrant.median(), comparison.tolerance)).collect()
}

fn quartiles(entrant: &Entrant) -> Option<[f64; 2]> {
    let values = entrant.runs.iter().map(Run::f).collect_vec();
    (values.len() > 1).then(|| [0.25, 0.75].map(|share| quantile(&values, share)))
}

fn report(comparison: &Comparison, start: &[f64]) -> Result<Output> {
    let Comparison { function, entrants, tolerance, length } = comparison;
    let seeded = entrants.iter().any(|entrant| entrant.runs.len() > 1);
    let arrival = format!("steps to ‖∇f‖ ≤ {}", rounded(*tolerance, 3));
    let values: &[&str] = if seeded { &["median f", "quartiles"] } else { &["final f"] };
    let mut table =
        Table::new([&["optimizer"], values, &[&arrival, "evaluations", "order", "verdict"]].concat()).whole();
    table.key_columns = vec![0, 1, table.columns.len() - 1];
    let mut objects = Vec::new();
    for (entrant, Measures { arrival, order }) in entrants.iter().zip(measure(comparison)?) {
        let (run, order, quartiles) = (entrant.median(), order.map(|order| order.to_string()), quartiles(entrant));
        let evaluations = run.evaluations();
        let counts = [(evaluations.f, "f"), (evaluations.grad, "∇f"), (evaluations.hess, "∇²f")];
        let counts =
            counts.iter().filter(|(count, _)| *count > 0).map(|(count, what)| format!("{count} {what}")).join(", ");
        let spread = seeded.then(|| quartiles.map(|ends| ends.map(|end| rounded(end, 3)).join(" to ")).into());
        let rest = [arrival.into(), counts.into(), order.clone().into(), runs::status_text(run.status()).into()];
        table.push([Cell::from(entrant.label.as_str()), run.f().into()].into_iter().chain(spread).chain(rest));
        let object = runs::report(run).field("steps_to_tolerance", arrival);
        objects.push(object.field("order", order).field("quartiles", quartiles.map(Vec::from)));
    }
    let best = entrants.iter().position_min_by(|a, b| a.median().f().total_cmp(&b.median().f())).unwrap_or(0);
    let heading = Text::new().plain(format!("{length} on {function} from ")).math(Math::point(start));
    let output = Output::new("compare").field("runs", Json::list(objects.clone())).field("count", entrants.len());
    let output =
        output.field("best", objects.swap_remove(best)).field("tolerance", *tolerance).line(heading).table(table);
    let failed = entrants
        .iter()
        .filter(|entrant| !entrant.median().status().is_open() && !entrant.median().status().is_stationary());
    let why = |entrant: &Entrant| {
        Text::new().strong(&entrant.label).plain(": ").append(Text::prose(&entrant.median().verdict().message))
    };
    Ok(failed.map(why).fold(output, Output::line))
}

/// Every number in a column of its own, for programs.
pub(super) fn whole_table(comparison: &Comparison) -> Result<Table> {
    let objective = &comparison.entrants[0].median().problem().objective;
    let shown = if objective.dimension() <= MOST_COORDINATES { objective.dimension() } else { 0 };
    let seeded = comparison.entrants.iter().any(|entrant| entrant.runs.len() > 1);
    let spread: &[&str] = if seeded { &["f_lower_quartile", "f_upper_quartile"] } else { &[] };
    let rest = [
        &["f"],
        spread,
        &["grad_norm", "steps_to_tolerance", "f_evals", "grad_evals", "hess_evals", "order", "status"],
    ];
    let names = (0..shown).map(|i| objective.name(i)).chain(rest.concat().into_iter().map(String::from));
    let mut table = Table::new(["optimizer".into(), "t".into()].into_iter().chain(names)).whole();
    for (entrant, Measures { arrival, order }) in comparison.entrants.iter().zip(measure(comparison)?) {
        let (run, evaluations) = (entrant.median(), entrant.median().evaluations());
        let mut row: Vec<Cell> = vec![entrant.label.as_str().into(), run.t().into()];
        row.extend(run.point()[..shown].iter().chain([&run.f()]).map(|&value| Cell::from(value)));
        row.extend((0..spread.len()).map(|i| quartiles(entrant).map(|ends| ends[i]).into()));
        row.extend([run.grad_norm().into(), arrival.into()]);
        row.extend([evaluations.f, evaluations.grad, evaluations.hess].map(Cell::from));
        row.extend([order.map(|order| order.to_string()).into(), run.status().name().into()]);
        table.push(row);
    }
    Ok(table)
}

//! `compare`: a few optimizers, run side by side.

use std::sync::Arc;

use itertools::Itertools;
use rayon::prelude::*;

use super::trial::Trial;
use super::{rate, standings};
use crate::commands::{Command, Context, runs};
use crate::diagnostic::{Error, Locate, Result};
use crate::optimize::Optimizer;
use crate::optimize::vector::norm;
use crate::output::Table;
use crate::past_limit;
use crate::syntax::{Arguments, Invocation, Setting};
use crate::workspace::Workspace;
use crate::workspace::experiments::{Comparison, Entrant, Latest};

pub const COMMAND: Command = Command {
    name: "compare",
    usage: &[
        "compare OPTIMIZER, ... on FUNCTION from POINT [where CONSTRAINTS] [steps N | epochs N] [with seeds = N, tolerance = X] [to FILE]",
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
    words: &["on", "from", "where", "steps", "epochs", "with", "seeds", "tolerance", "best", "to"],
    run,
};

/// Optimizers times seeds.
const MOST_RUNS: usize = 1000;

fn run(context: &mut Context, arguments: &mut Arguments) -> Result<()> {
    let workspace = &context.workspace;
    let invocations = arguments.separated(|arguments| workspace.read_invocation(arguments))?;
    let (trial, start) =
        Trial::read(workspace, arguments, |arguments, formula| runs::read_point(workspace, arguments, formula))?;
    let (seeds, tolerance) = read_options(workspace, arguments)?;
    let destination = context.destination(arguments, Table::FORMATS)?;
    arguments.finish()?;
    if invocations.len().saturating_mul(seeds) > MOST_RUNS {
        past_limit!("a comparison is limited to {MOST_RUNS} runs; `sweep` takes more");
    }

    let choose = |invocation: &Invocation| choose(workspace, invocation, &trial, &start).at(invocation.span);
    let optimizers: Vec<Optimizer> = invocations.iter().map(choose).try_collect()?;
    let entrants: Vec<_> = optimizers.par_iter().map(|optimizer| enter(&trial, optimizer, &start, seeds)).collect();
    let entrants = entrants.into_iter().try_collect()?;
    let tolerance = tolerance.unwrap_or_else(|| usual_tolerance(&trial, &start));
    let comparison = Arc::new(Comparison { function: trial.function, entrants, tolerance, length: trial.length });

    context.emit(standings::report(&comparison, &start)?);
    if let Some(destination) = destination {
        context.export(&destination, &standings::whole_table(&comparison)?)?;
    }
    context.workspace.experiments.comparison = Some(comparison);
    context.workspace.experiments.latest = Some(Latest::Comparison);
    Ok(())
}

/// The power of ten nearest to 1e-4 of the first gradient's length.
fn usual_tolerance(trial: &Trial, start: &[f64]) -> f64 {
    let exponent = norm(&trial.problem.value_and_gradient(start).1).log10().round() - 4.0;
    // Parsing gives the nearest number, which a power may miss.
    format!("1e{exponent}").parse().unwrap_or(0.0)
}

/// `with seeds = 9, tolerance = 1e-6`
fn read_options(workspace: &Workspace, arguments: &mut Arguments) -> Result<(usize, Option<f64>)> {
    let (mut seeds, mut tolerance) = (1, None);
    let settings = if arguments.word("with") { arguments.settings(workspace)? } else { Vec::new() };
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
        // A trial value shows whether there is such an option.
        optimizer.clone().set(name, 0.5).at(*span)?;
        // From a stationary point every rate does the same.
        if norm(&trial.problem.value_and_gradient(start).1) != 0.0 {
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

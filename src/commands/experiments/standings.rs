//! A comparison as tables, for people and for programs.

use itertools::Itertools;
use rayon::prelude::*;

use super::listed_coordinates;
use crate::commands::runs;
use crate::diagnostic::Result;
use crate::diagnostic::digits::rounded;
use crate::optimize::{Evaluations, Run};
use crate::output::figure::quantile;
use crate::output::{Cell, Json, Math, Output, Table, Text};
use crate::workspace::experiments::{Comparison, Entrant};
use crate::workspace::measures::Measures;

/// How an entrant did, going by its median run.
struct Standing<'a> {
    label: &'a str,
    run: &'a Run,
    /// Of the final values, if there are several seeds.
    quartiles: Option<[f64; 2]>,
    arrival: Option<u64>,
    order: Option<String>,
}

impl<'a> Standing<'a> {
    fn of(entrant: &'a Entrant, tolerance: f64) -> Result<Self> {
        let Measures { arrival, order } = Measures::of(entrant.median(), tolerance)?;
        let values = entrant.runs.iter().map(Run::f).collect_vec();
        Ok(Self {
            label: &entrant.label,
            run: entrant.median(),
            quartiles: (values.len() > 1).then(|| [0.25, 0.75].map(|share| quantile(&values, share))),
            arrival,
            order: order.map(|order| order.to_string()),
        })
    }

    fn json(&self) -> Output {
        runs::report(self.run)
            .field("steps_to_tolerance", self.arrival)
            .field("order", self.order.clone())
            .field("quartiles", self.quartiles.map(Vec::from))
    }

    fn failure(&self) -> Option<Text> {
        let why = || Text::new().strong(self.label).plain(": ").append(Text::prose(&self.run.verdict().message));
        (!self.run.status().is_open() && !self.run.status().is_stationary()).then(why)
    }
}

fn standings(comparison: &Comparison) -> Result<Vec<Standing<'_>>> {
    comparison.entrants.par_iter().map(|entrant| Standing::of(entrant, comparison.tolerance)).collect()
}

fn has_seeds(standings: &[Standing]) -> bool {
    standings.iter().any(|standing| standing.quartiles.is_some())
}

pub(super) fn report(
    comparison @ Comparison { function, tolerance, length, .. }: &Comparison,
    start: &[f64],
) -> Result<Output> {
    let standings = standings(comparison)?;
    // A point that breaks the constraints can have any value.
    let key = |standing: &Standing| {
        (standing.run.standings().iter().any(|c| c.entries.iter().any(|e| c.is_broken(e))), standing.run.f())
    };
    let best = standings.iter().min_by(|a, b| key(a).partial_cmp(&key(b)).expect("a run's value is finite"));
    let output = Output::new("compare")
        .field("runs", Json::list(standings.iter().map(Standing::json)))
        .field("count", standings.len())
        .field("best", best.map(Standing::json))
        .field("tolerance", *tolerance)
        .line(Text::new().plain(format!("{length} on {function} from ")).math(Math::point(start)))
        .table(shown(&standings, *tolerance));
    Ok(standings.iter().filter_map(Standing::failure).fold(output, Output::line))
}

fn shown(standings: &[Standing], tolerance: f64) -> Table {
    let has_seeds = has_seeds(standings);
    let values: &[&str] = if has_seeds { &["median f", "quartiles"] } else { &["final f"] };
    let error = if standings[0].run.problem().form().is_some() { "KKT error" } else { "‖∇f‖" };
    let arrival = format!("steps to {error} ≤ {}", rounded(tolerance, 3));
    let columns = [&["optimizer"], values, &[&arrival, "evaluations", "order", "verdict"]].concat();
    let mut table = Table { key_columns: vec![0, 1, columns.len() - 1], ..Table::new(columns).whole() };
    for Standing { label, run, quartiles, arrival, order } in standings {
        let mut row: Vec<Cell> = vec![(*label).into(), run.f().into()];
        row.extend(has_seeds.then(|| quartiles.map(|ends| ends.map(|end| rounded(end, 3)).join(" to ")).into()));
        row.extend([(*arrival).into(), calls(run.evaluations()).into(), order.clone().into()]);
        row.push(runs::status_text(run.status()).into());
        table.push(row);
    }
    table
}

fn calls(Evaluations { f, grad, hess }: Evaluations) -> String {
    let counts = [(f, "f"), (grad, "∇f"), (hess, "∇²f")].into_iter().filter(|&(count, _)| count > 0);
    counts.map(|(count, what)| format!("{count} {what}")).join(", ")
}

/// Every number in a column of its own, for programs.
pub(super) fn whole_table(comparison: &Comparison) -> Result<Table> {
    let standings = standings(comparison)?;
    let coordinates = listed_coordinates(standings[0].run.problem());
    let spread: &[&str] = if has_seeds(&standings) { &["f_lower_quartile", "f_upper_quartile"] } else { &[] };
    let mut columns = vec!["optimizer", "t"];
    columns.extend(coordinates.iter().map(String::as_str).chain(["f"]).chain(spread.iter().copied()));
    columns.extend(["grad_norm", "steps_to_tolerance", "f_evals", "grad_evals", "hess_evals", "order", "status"]);
    let mut table = Table::new(columns).whole();
    for Standing { label, run, quartiles, arrival, order } in standings {
        let Evaluations { f, grad, hess } = run.evaluations();
        let mut row: Vec<Cell> = vec![label.into(), run.t().into()];
        row.extend(run.point()[..coordinates.len()].iter().chain([&run.f()]).map(|&value| Cell::from(value)));
        row.extend((0..spread.len()).map(|i| quartiles.map(|ends| ends[i]).into()));
        row.extend([run.grad_norm().into(), arrival.into(), f.into(), grad.into(), hess.into()]);
        row.extend([order.into(), run.status().name().into()]);
        table.push(row);
    }
    Ok(table)
}

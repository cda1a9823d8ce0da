//! The constraints at a point, with their multipliers, for programs and for people.

use itertools::Itertools;

use crate::diagnostic::digits::rounded;
use crate::optimize::Sense;
use crate::optimize::multipliers::{Entry, Standing};
use crate::output::{Json, Math, Output, Table, Text, grouped};

/// Past this many rows, the inactive constraints are only counted.
const MOST_ROWS: usize = 30;

pub fn json(standings: &[Standing]) -> Json {
    Json::list(standings.iter().map(|Standing { text, is_scalar, entries, .. }| {
        let numbers = |part: fn(&Entry) -> f64| -> Json {
            if *is_scalar { part(&entries[0]).into() } else { entries.iter().map(part).collect_vec().into() }
        };
        let flags = entries.iter().map(|entry| serde_json::Value::Bool(entry.is_active));
        let active =
            if *is_scalar { entries[0].is_active.into() } else { serde_json::Value::Array(flags.collect()).into() };
        let fields = [
            ("text", text.as_str().into()),
            ("active", active),
            ("multiplier", numbers(|e| e.multiplier)),
            ("value", numbers(|e| e.excess)),
        ];
        Json::object(fields)
    }))
}

/// The table, and under it the Lagrangian that fixes the signs. Only at a solution does a multiplier mean a price.
pub fn with_table(output: Output, standings: &[Standing], sense: Sense, is_solution: bool) -> Output {
    let is_shown = |standing: &&Standing| {
        standings.len() <= MOST_ROWS
            || standing.entries.iter().any(|entry| entry.is_active || standing.is_broken(entry))
    };
    let row = |standing: &Standing| -> [Text; 4] {
        let multipliers = standing.entries.iter().map(|entry| entry.multiplier).collect_vec();
        let [state, meaning] = match &standing.entries[..] {
            [only] if standing.is_scalar => describe(standing, only, sense, is_solution),
            _ => summarize(standing),
        };
        let multiplier = match standing.is_scalar {
            _ if multipliers.iter().any(|multiplier| multiplier.is_nan()) => "none".into(),
            true => Math::number(multipliers[0]).into(),
            false => Math::vector(&multipliers).into(),
        };
        [Text::new().plain(&standing.text), state.into(), multiplier, meaning.into()]
    };
    let table = Table::new(["constraint", "active", "multiplier", "meaning"])
        .with_rows(standings.iter().filter(is_shown).map(row));
    let hidden = standings.len() - standings.iter().filter(is_shown).count();
    let kinds = [
        (false, sense.pick("λ·(smaller side − larger side)", "λ·(larger side − smaller side)"), "inequality"),
        (true, "λ·(right side − left side)", "equation"),
    ];
    let present = kinds
        .into_iter()
        .filter(|(is_equation, ..)| standings.iter().any(|standing| standing.is_equation == *is_equation));
    let terms = present.map(|(_, term, kind)| format!("{term} for each {kind}")).join(", and ");
    let others = if hidden == 0 { String::new() } else { format!("{} more are not active. ", grouped(hidden)) };
    output.table(table.whole()).line(Text::new().faint(format!("{others}The Lagrangian is f + {terms}.")))
}

fn describe(standing: &Standing, entry: &Entry, sense: Sense, is_solution: bool) -> [String; 2] {
    let (size, excess) = (rounded(entry.multiplier.abs(), 4), rounded(entry.excess.abs(), 4));
    let verb = |rises: bool| if rises { "raises" } else { "lowers" };
    let (state, meaning) = match entry.multiplier {
        _ if entry.is_ruled_out => ("broken", "its sides are equal".into()),
        _ if standing.is_broken(entry) => ("broken", format!("it fails by {excess}")),
        _ if !entry.is_active => ("no", format!("it has a slack of {excess}")),
        ..0.0 if !standing.is_equation => ("yes", "wrong sign: f improves on moving off it".into()),
        price if !is_solution || price.is_nan() => ("yes", String::new()),
        0.0 => ("yes", "to first order it costs nothing".into()),
        price if standing.is_equation => {
            ("yes", format!("each unit more on the right {} f by about {size}", verb(price > 0.0)))
        }
        _ => ("yes", format!("each unit that it is loosened {} f by about {size}", verb(sense == Sense::Maximize))),
    };
    [state.into(), meaning]
}

fn summarize(standing: &Standing) -> [String; 2] {
    let entries = &standing.entries;
    let (active, broken) =
        (entries.iter().filter(|e| e.is_active).count(), entries.iter().filter(|e| standing.is_broken(e)).count());
    let dearest = entries.iter().position_max_by(|a, b| a.multiplier.abs().total_cmp(&b.multiplier.abs()));
    let meaning = match dearest.filter(|&k| entries[k].multiplier != 0.0) {
        _ if broken > 0 => format!("{} broken", grouped(broken)),
        Some(k) => format!("entry {} matters most", grouped(k + 1)),
        None => String::new(),
    };
    [format!("{} of {}", grouped(active), grouped(entries.len())), meaning]
}

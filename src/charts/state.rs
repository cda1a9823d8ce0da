//! `plot state`: expressions of an optimizer's state by step.

use std::any::Any;
use std::collections::BTreeMap;

use itertools::Itertools;
use rayon::prelude::*;

use super::time::{Snapshot, TimeAxis, summary};
use super::{View, height_name};
use crate::diagnostic::{Error, Result, interrupt};
use crate::optimize::rule::RuleMethod;
use crate::optimize::{Method, Run};
use crate::output::figure::{Figure, Ink, Panel, Scale};
use crate::syntax::Ast;
use crate::workspace::experiments::{Comparison, Entrant};

/// With more coordinates than this, a state is shown by its median and range.
const MOST_COORDINATES: usize = 6;

/// An expression of the state at each drawn step: one number, or one for each coordinate.
/// The steps of an optimizer that lacks it are left out.
fn evaluate(expression: &Ast, run: &Run, time: &TimeAxis) -> Result<Vec<Snapshot>> {
    let (mut passes, mut samples, mut refusal) = (BTreeMap::new(), Vec::new(), None);
    // State at step 0 is only the initial value, and `lr/sqrt(eps)` there would dwarf the rest.
    let from = u64::from(run.t() > 0 && expression.as_name() != Some("theta"));
    run.visit(time.steps(run).into_iter().filter(|&t| t >= from), |t, method| {
        let numbers = match (method as &dyn Any).downcast_ref::<RuleMethod>() {
            Some(rule) => match passes.entry(method.label()).or_insert_with(|| rule.prepare_probe(expression)) {
                Ok(pass) => rule.probe(pass),
                Err(error) => {
                    let names = method.state().into_iter().map(|(name, _)| name).chain(["theta".into()]).join(", ");
                    Err(error.clone().hint(format!("`{}` has {names}, its options and its temporaries", method.name())))
                }
            },
            None => named_state(expression, method),
        };
        match numbers {
            Ok(numbers) => samples.push((t as f64 / time.unit(run), numbers)),
            Err(error) => refusal = Some(error),
        }
        Ok(())
    })?;
    refusal.filter(|_| samples.is_empty()).map_or(Ok(samples), Err)
}

/// A method that is not a rule has no expressions, only its state and its point by name.
fn named_state(expression: &Ast, method: &dyn Method) -> Result<Vec<f64>> {
    let mut state = method.state();
    state.push(("theta".into(), method.point().to_vec()));
    let names = state.iter().map(|(name, _)| name).join(", ");
    let named = state.into_iter().find(|(name, _)| expression.as_name() == Some(name));
    named.map(|(_, numbers)| numbers).ok_or_else(|| Error::new(format!("`{}` can plot only {names}", method.name())))
}

/// A panel for each expression of the state.
pub fn state(expressions: &[Ast], comparison: &Comparison, view: &View) -> Result<Figure> {
    let (time, names) = (TimeAxis::new(comparison, view)?, expressions.iter().join(", "));
    let mut curves = Vec::new();
    let panels =
        expressions.iter().map(|expression| state_panel(expression, &comparison.entrants, &time, &mut curves, view));
    let title = match &comparison.entrants[..] {
        [only] => format!("{names} in {}", only.label),
        _ => format!("{names} on {}", comparison.function),
    };
    let panels: Vec<Panel> = panels.try_collect()?;
    // `theta` starts a step before the state does, and only the last panel's axis is labelled.
    let times = panels.iter().flat_map(|panel| &panel.series).flat_map(|series| &series.points).map(|point| point[0]);
    let x = time.axis.or_around(times, 0.02);
    Ok(Figure::new(title, panels.into_iter().map(|panel| Panel { x: x.clone(), ..panel }).collect()))
}

/// Shows every entrant that has the expression. `curves` lists the labels so far, so that each keeps its colour.
fn state_panel(
    expression: &Ast,
    entrants: &[Entrant],
    time: &TimeAxis,
    curves: &mut Vec<String>,
    view: &View,
) -> Result<Panel> {
    let name = &expression.to_string();
    let evaluated: Vec<_> = entrants.par_iter().map(|entrant| evaluate(expression, entrant.median(), time)).collect();
    interrupt::check()?;
    if evaluated.iter().all(Result::is_err) {
        evaluated[0].clone()?;
    }
    let mut series = Vec::new();
    for (entrant, samples) in entrants.iter().zip(evaluated) {
        let (Ok(samples), run) = (samples, entrant.median()) else { continue };
        let mut add = |part: String, samples: &[Snapshot]| {
            let owner = if entrants.len() > 1 { entrant.label.as_str() } else { "" };
            let label = [owner, &part].iter().filter(|text| !text.is_empty()).join(": ");
            let index = curves.iter().position(|known| *known == label).unwrap_or(curves.len());
            series.extend(summary(&label, Ink::Series(index), samples, 0.0));
            curves.extend((index == curves.len()).then_some(label));
        };
        match samples.iter().map(|(_, values)| values.len()).max().unwrap_or(0) {
            0 | 1 => add(String::new(), &samples),
            count @ ..=MOST_COORDINATES => (0..count).for_each(|i| {
                let own = samples.iter().map(|(t, values)| (*t, values.get(i).into_iter().copied().collect()));
                add(run.problem().objective.name(i), &own.collect_vec());
            }),
            count => add(format!("median and range of {count} coordinates"), &samples),
        }
    }
    let values = series.iter().flat_map(|series| &series.points).map(|point| point[1]);
    let scale = Scale::suiting(values, 100.0);
    let y =
        if height_name(name) == name { view.vertical(name, scale)? } else { view.vertical("y", scale)?.labelled(name) };
    Ok(Panel::new(time.axis.clone(), y, series))
}

//! `plot L, V vs t`: functions of a run's point, by step.

use itertools::Itertools;

use super::View;
use super::time::{Snapshot, TimeAxis, summary};
use crate::diagnostic::Result;
use crate::fail;
use crate::optimize::Method;
use crate::output::figure::{Figure, Ink, Panel, Scale};
use crate::workspace::experiments::Comparison;

/// The numbers of the curves, for a method at a step.
pub type Reading<'a> = Box<dyn Fn(&dyn Method, u64) -> Result<Vec<f64>> + 'a>;

/// A line for each of the `names` and each entrant, whose `readings` are in the same order.
pub fn curves(
    names: &[String],
    readings: &[Reading],
    comparison: &Comparison,
    in_epochs: bool,
    view: &View,
) -> Result<Figure> {
    let (time, entrants) = (TimeAxis::counting(in_epochs, view)?, &comparison.entrants);
    let mut series = Vec::new();
    for (number, (entrant, reading)) in entrants.iter().zip(readings).enumerate() {
        let (steps, unit) = (time.steps(entrant.median()), time.unit(entrant.median()));
        let mut curves: Vec<Vec<Snapshot>> =
            vec![steps.iter().map(|&t| (t as f64 / unit, Vec::new())).collect(); names.len()];
        for run in &entrant.runs {
            run.visit(steps.iter().copied(), |t, method| {
                let place = steps.partition_point(|&step| step < t);
                curves.iter_mut().zip(reading(method, t)?).for_each(|(curve, value)| curve[place].1.push(value));
                Ok(())
            })?;
        }
        for (index, (name, curve)) in names.iter().zip(&curves).enumerate() {
            if entrants.len() == 1 && !curve.iter().flat_map(|(_, values)| values).any(|value| value.is_finite()) {
                fail!("`{name}` has no value at any step");
            }
            let label = match (entrants.len(), names.len()) {
                (1, _) => name.clone(),
                (_, 1) => entrant.label.clone(),
                _ => format!("{}: {name}", entrant.label),
            };
            series.extend(summary(&label, Ink::Series(number * names.len() + index), curve, 0.25));
        }
    }
    let values = series.iter().flat_map(|series| &series.points).map(|point| point[1]);
    let y = view.vertical(if let [only] = names { only } else { "y" }, Scale::suiting(values, 30.0))?;
    let title = match &entrants[..] {
        [only] => format!("{} on {}", only.label, comparison.function),
        _ => format!("Runs on {}", comparison.function),
    };
    let label = if names.len() > 4 { String::new() } else { names.iter().join(", ") };
    Ok(Figure::new(title, vec![Panel::new(time.axis, y.labelled(label), series)]))
}

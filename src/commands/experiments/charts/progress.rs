//! `plot convergence` and `plot state`: numbers by step.

use std::any::Any;
use std::collections::BTreeMap;

use itertools::Itertools;
use rayon::prelude::*;

use super::function::height_name;
use super::view::or_over;
use super::{View, drawn_steps, is_wild, legend_name};
use crate::commands::experiments::measures::{Sample, samples};
use crate::diagnostic::{Error, Result, interrupt};
use crate::optimize::Run;
use crate::optimize::rule::RuleMethod;
use crate::output::figure::{Axis, Figure, Ink, Panel, Point, Scale, Series, Style, extent, quantile, sorted_finite};
use crate::syntax::Ast;
use crate::workspace::experiments::{Comparison, Entrant, Length};

/// With more coordinates than this, a state is shown by its median and range.
const MOST_COORDINATES: usize = 6;

/// The horizontal axis: steps, or epochs if a comparison was given in those.
struct Clock {
    axis: Axis,
    in_epochs: bool,
}

impl Clock {
    fn new(comparison: &Comparison, view: &View) -> Result<Self> {
        let in_epochs = matches!(comparison.length, Length::Epochs(_));
        let label = String::from(if in_epochs { "epoch" } else { "step" });
        let axis = view.axis(0, view.called("t", &label), Scale::Linear)?;
        Ok(Self { axis: Axis { label, whole: true, ..axis }, in_epochs })
    }

    /// The steps in one unit of the axis.
    fn unit(&self, run: &Run) -> f64 {
        run.method().steps_per_epoch().filter(|_| self.in_epochs).unwrap_or(1) as f64
    }

    fn steps(&self, run: &Run) -> Vec<u64> {
        let range = self.axis.range.unwrap_or([0.0, f64::INFINITY]);
        let [first, last] = range.map(|time| ((time * self.unit(run)).round() as u64).min(run.t()));
        drawn_steps(run, last - first).into_iter().map(|t| first + t).collect()
    }
}

/// One entrant's history: for each seed, its rows.
struct Histories<'a> {
    entrant: &'a Entrant,
    seeds: Vec<Vec<Sample>>,
    wild: bool,
}

impl Histories<'_> {
    fn median(&self) -> &[Sample] {
        &self.seeds[self.seeds.len() / 2]
    }
}

pub fn convergence(comparison @ Comparison { function, entrants, .. }: &Comparison, view: &View) -> Result<Figure> {
    let clock = Clock::new(comparison, view)?;
    let histories = entrants.par_iter().map(|entrant| {
        let steps = clock.steps(entrant.median());
        let seeds: Vec<_> = entrant.runs.par_iter().map(|run| samples(run, &steps)).collect::<Result<_>>()?;
        let wild = is_wild(entrant.median(), seeds[seeds.len() / 2][0].f);
        Ok(Histories { entrant, seeds, wild })
    });
    let histories: Vec<Histories> = histories.collect::<Result<_>>()?;

    let name = height_name(function);
    let values = in_view(&histories, &|row| row.f);
    let mut y = view.axis(1, name, Scale::suiting(values.iter().copied(), 30.0))?;
    // Values below zero have no logarithm, but their distance from the best one has.
    let sense = entrants[0].median().problem().sense;
    let best =
        extent(values).filter(|[low, _]| y.scale == Scale::Log && *low < 0.0).map(|[low, high]| sense.pick(low, high));
    if best.is_some() {
        y.label = format!("|{0} − best {0}|", y.label);
    }
    let top = panel(&histories, &clock, &y, &|row| best.map_or(row.f, |best| (row.f - best).abs()));
    let label = if name.chars().count() == 1 { format!("‖∇{name}‖") } else { "gradient norm".into() };
    let y = Axis { label, ..view.axis(1, "grad_norm", Scale::Log)? };
    let bottom = panel(&histories, &clock, &y, &|row| row.grad_norm);
    let seeds = entrants.iter().map(|entrant| entrant.runs.len()).max().filter(|&seeds| seeds > 1);
    let note = seeds.map_or(String::new(), |seeds| format!(": median and quartiles of {seeds} seeds"));
    Ok(Figure::new(format!("Convergence on {function}{note}"), vec![top, bottom]))
}

/// The values that set the range: those of the runs that behaved, and where the others began.
fn in_view(histories: &[Histories], value: &dyn Fn(&Sample) -> f64) -> Vec<f64> {
    let all_wild = histories.iter().all(|history| history.wild);
    let rows = histories.iter().flat_map(|history| {
        let shown = if history.wild && !all_wild { 1 } else { usize::MAX };
        history.median().iter().take(shown)
    });
    rows.map(value).collect()
}

fn panel(histories: &[Histories], clock: &Clock, y: &Axis, value: &dyn Fn(&Sample) -> f64) -> Panel {
    let series = histories.iter().enumerate().flat_map(|(index, Histories { entrant, seeds, .. })| {
        let unit = clock.unit(entrant.median());
        let at = |(i, row): (usize, &Sample)| {
            (row.t as f64 / unit, seeds.iter().filter_map(|rows| rows.get(i)).map(value).collect())
        };
        let samples = seeds[seeds.len() / 2].iter().enumerate().map(at).collect_vec();
        summary(&legend_name(entrant), Ink::Series(index), &samples, 0.25)
    });
    let drawable = in_view(histories, value).into_iter().filter(|&value| y.scale.forward(value).is_finite());
    let [low, high] = extent(drawable).unwrap_or([1.0, 1.0]);
    // One run that dives to 1e-300 would flatten all the others, so it may leave through the bottom.
    let lowest = |history: &Histories| history.median().iter().map(value).fold(f64::INFINITY, f64::min);
    let lows = sorted_finite(histories.iter().filter(|history| !history.wild).map(lowest));
    let usual = lows.get(lows.len() / 2).filter(|_| y.scale == Scale::Log && lows.len() > 1);
    let floor = usual.map_or(low, |usual| (1e-6 * usual).clamp(1e-34 * high, 1e-12 * high));
    Panel::new(clock.axis.clone(), or_over(y, y.scale.widen([low.max(floor), high], 0.06)), series.collect())
}

/// The median at each step, and where there are several values, a band that leaves out a `tail` on each side.
fn summary(label: &str, ink: Ink, samples: &[(f64, Vec<f64>)], tail: f64) -> Vec<Series> {
    let sorted = samples.iter().map(|(t, values)| (*t, sorted_finite(values.iter().copied()))).collect_vec();
    let points = |shares: &[f64]| -> Vec<Point> {
        sorted.iter().flat_map(|(t, values)| shares.iter().map(|&share| [*t, quantile(values, share)])).collect()
    };
    let spread = samples.iter().any(|(_, values)| values.len() > 1);
    let band = spread.then(|| Series::new("", ink, Style::Band, points(&[tail, 1.0 - tail])));
    band.into_iter().chain([Series::new(label, ink, Style::Linked, points(&[0.5]))]).collect()
}

/// An expression of the state at each drawn step: one number, or one for each coordinate.
/// The steps of an optimizer that lacks it are left out.
fn probe(expression: &Ast, run: &Run, clock: &Clock) -> Result<Vec<(f64, Vec<f64>)>> {
    let (mut passes, mut samples, mut refusal) = (BTreeMap::new(), Vec::new(), None);
    // State at step 0 is only the initial value, and `lr/sqrt(eps)` there would dwarf the rest.
    let from = u64::from(run.t() > 0 && expression.as_name() != Some("theta"));
    run.visit(clock.steps(run).into_iter().filter(|&t| t >= from), |t, method| {
        let numbers = match (method as &dyn Any).downcast_ref::<RuleMethod>() {
            Some(rule) => match passes.entry(method.label()).or_insert_with(|| rule.prepare_probe(expression)) {
                Ok(pass) => rule.probe(pass),
                Err(error) => {
                    let names = method.state().into_iter().map(|(name, _)| name).chain(["theta".into()]).join(", ");
                    Err(error.clone().hint(format!("`{}` has {names}, its options and its temporaries", method.name())))
                }
            },
            None => {
                let mut state = method.state();
                state.push(("theta".into(), method.point().to_vec()));
                let names = state.iter().map(|(name, _)| name).join(", ");
                let named = state.into_iter().find(|(name, _)| expression.as_name() == Some(name));
                named
                    .map(|(_, numbers)| numbers)
                    .ok_or_else(|| Error::new(format!("`{}` can plot only {names}", method.name())))
            }
        };
        match numbers {
            Ok(numbers) => samples.push((t as f64 / clock.unit(run), numbers)),
            Err(error) => refusal = Some(error),
        }
        Ok(())
    })?;
    refusal.filter(|_| samples.is_empty()).map_or(Ok(samples), Err)
}

/// A panel for each expression of the state.
pub fn state(expressions: &[Ast], comparison: &Comparison, view: &View) -> Result<Figure> {
    let (clock, names) = (Clock::new(comparison, view)?, expressions.iter().join(", "));
    let mut curves = Vec::new();
    let panels =
        expressions.iter().map(|expression| state_panel(expression, &comparison.entrants, &clock, &mut curves, view));
    let title = match &comparison.entrants[..] {
        [only] => format!("{names} in {}", only.label),
        _ => format!("{names} on {}", comparison.function),
    };
    Ok(Figure::new(title, panels.try_collect()?))
}

/// Shows every entrant that has the expression. `curves` lists the labels so far, so that each keeps its colour.
fn state_panel(
    expression: &Ast,
    entrants: &[Entrant],
    clock: &Clock,
    curves: &mut Vec<String>,
    view: &View,
) -> Result<Panel> {
    let name = &expression.to_string();
    let probed: Vec<_> = entrants.par_iter().map(|entrant| probe(expression, entrant.median(), clock)).collect();
    interrupt::check()?;
    if probed.iter().all(Result::is_err) {
        probed[0].clone()?;
    }
    let mut series = Vec::new();
    for (entrant, samples) in entrants.iter().zip(probed) {
        let (Ok(samples), run) = (samples, entrant.median()) else { continue };
        let mut add = |part: String, samples: &[(f64, Vec<f64>)]| {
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
    let key = if height_name(name) == name { name } else { "y" };
    let y = Axis { label: name.into(), ..view.axis(1, key, Scale::suiting(values, 100.0))? };
    Ok(Panel::new(clock.axis.clone(), y, series))
}

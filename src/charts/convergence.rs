//! `plot convergence`: the value and the gradient's norm by step.

use itertools::Itertools;
use rayon::prelude::*;

use super::time::{TimeAxis, summary};
use super::{View, height_name, is_diverging, legend_name, roots};
use crate::diagnostic::Result;
use crate::output::figure::{Axis, Figure, Ink, Panel, Scale, extent, sorted_finite};
use crate::workspace::experiments::{Comparison, Entrant};
use crate::workspace::measures::{Sample, samples};

/// One entrant's history: for each seed, its rows.
struct Histories<'a> {
    entrant: &'a Entrant,
    seeds: Vec<Vec<Sample>>,
    diverges: bool,
}

impl Histories<'_> {
    fn median(&self) -> &[Sample] {
        &self.seeds[self.seeds.len() / 2]
    }
}

pub fn convergence(comparison @ Comparison { function, entrants, .. }: &Comparison, view: &View) -> Result<Figure> {
    if entrants[0].median().method().seeks_a_root() {
        return roots::convergence(function, entrants[0].median(), view);
    }
    let time = TimeAxis::new(comparison, view)?;
    let histories = entrants.par_iter().map(|entrant| {
        let steps = time.steps(entrant.median());
        let seeds: Vec<_> = entrant.runs.par_iter().map(|run| samples(run, &steps)).collect::<Result<_>>()?;
        let diverges = is_diverging(entrant.median(), seeds[seeds.len() / 2][0].f);
        Ok(Histories { entrant, seeds, diverges })
    });
    let histories: Vec<Histories> = histories.collect::<Result<_>>()?;

    let name = height_name(function);
    let values = in_view(&histories, &|row| row.f);
    let mut y = view.vertical(name, Scale::suiting(values.iter().copied(), 30.0))?;
    // Values below zero have no logarithm, but their distance from the best one has.
    let sense = entrants[0].median().problem().sense;
    let best =
        extent(values).filter(|[low, _]| y.scale == Scale::Log && *low < 0.0).map(|[low, high]| sense.pick(low, high));
    if best.is_some() {
        y.label = format!("|{0} − best {0}|", y.label);
    }
    let top = panel(&histories, &time, &y, &|row| best.map_or(row.f, |best| (row.f - best).abs()));
    let label = if name.chars().count() == 1 { format!("‖∇{name}‖") } else { "gradient norm".into() };
    let y = view.vertical("grad_norm", Scale::Log)?.labelled(label);
    // On straight slopes the gradient's norm has nothing to show.
    let minor = in_view(&histories, &|row| row.grad_norm).into_iter().all_equal();
    let bottom = Panel { minor, ..panel(&histories, &time, &y, &|row| row.grad_norm) };
    let seeds = entrants.iter().map(|entrant| entrant.runs.len()).max().filter(|&seeds| seeds > 1);
    let note = seeds.map_or(String::new(), |seeds| format!(": median and quartiles of {seeds} seeds"));
    Ok(Figure::new(format!("Convergence on {function}{note}"), vec![top, bottom]))
}

/// The values that set the range: those of the runs that did not diverge, and where the others began.
fn in_view(histories: &[Histories], value: &dyn Fn(&Sample) -> f64) -> Vec<f64> {
    let all_diverge = histories.iter().all(|history| history.diverges);
    let rows = histories.iter().flat_map(|history| {
        let shown = if history.diverges && !all_diverge { 1 } else { usize::MAX };
        history.median().iter().take(shown)
    });
    rows.map(value).collect()
}

fn panel(histories: &[Histories], time: &TimeAxis, y: &Axis, value: &dyn Fn(&Sample) -> f64) -> Panel {
    let series = histories.iter().enumerate().flat_map(|(index, Histories { entrant, seeds, .. })| {
        let unit = time.unit(entrant.median());
        let at = |(i, row): (usize, &Sample)| {
            (row.t as f64 / unit, seeds.iter().filter_map(|rows| rows.get(i)).map(value).collect())
        };
        let samples = seeds[seeds.len() / 2].iter().enumerate().map(at).collect_vec();
        summary(&legend_name(entrant), Ink::Series(index), &samples, 0.25)
    });
    let [low, high] = y.scale.extent(in_view(histories, value));
    // One run that dives to 1e-300 would flatten all the others, so it may leave through the bottom.
    let lowest = |history: &Histories| history.median().iter().map(value).fold(f64::INFINITY, f64::min);
    let lows = sorted_finite(histories.iter().filter(|history| !history.diverges).map(lowest));
    let usual = lows.get(lows.len() / 2).filter(|_| y.scale == Scale::Log && lows.len() > 1);
    let floor = usual.map_or(low, |usual| (1e-6 * usual).clamp(1e-34 * high, 1e-12 * high));
    Panel::new(time.axis.clone(), y.clone().or_over(y.scale.widen([low.max(floor), high], 0.06)), series.collect())
}

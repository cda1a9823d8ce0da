//! `plot sweep`: the result against one or two options, or the basins of a grid of starts.

use itertools::Itertools;

use super::basins::Basins;
use super::{View, height_name};
use crate::diagnostic::Result;
use crate::diagnostic::digits::rounded;
use crate::fail;
use crate::output::figure::{Axis, Backdrop, Field, Figure, Ink, Marker, Panel, Scale, Series, Style, extent};
use crate::workspace::experiments::{Factor, Sweep};

/// A second option with no more values than this gets a line for each.
const MOST_LINES: usize = 8;

pub fn sweep(sweep: &Sweep, view: &View) -> Result<Figure> {
    let factors = &sweep.design.factors;
    if factors.is_empty() {
        fail!("the sweep varied nothing, so there is nothing to plot it against");
    }
    let varied = (0..factors.len()).filter(|&i| factors[i].values.len() > 1 || factors.len() == 1);
    let varied = varied.sorted_by_key(|&i| std::cmp::Reverse(factors[i].values.len())).collect_vec();
    let mut title = format!("{} on {}, {}", sweep.optimizer, sweep.function, sweep.length);
    let only_starts = factors.iter().all(|factor| !factor.is_option);
    let panel = match varied[..] {
        [_] if only_starts && factors.len() == 1 => destinations(sweep, view)?,
        [_, _] if only_starts && factors.len() == 2 => match Basins::of(sweep)? {
            Some(basins) => map(sweep, [0, 1], basins.series(), view)?
                .over(Backdrop::Regions, lowest(sweep, 0, Some(1), &basins.regions)),
            None => heat(sweep, [0, 1], view)?,
        },
        [] | [_] => lines(sweep, varied.first().copied().unwrap_or(0), None, view)?,
        [x, y, ..] if factors[y].values.len() <= MOST_LINES => lines(sweep, x, Some(y), view)?,
        [x, y, ..] => heat(sweep, [x.min(y), x.max(y)], view)?,
    };
    if varied.len() > 2 {
        title += &format!(", best over {}", varied[2..].iter().map(|&i| &factors[i].name).join(", "));
    }
    Ok(Figure::new(title, vec![panel]))
}

fn ascending(factor: &Factor) -> Vec<f64> {
    factor.values.iter().copied().sorted_by(f64::total_cmp).dedup().collect()
}

fn axis(direction: usize, factor: &Factor, view: &View) -> Result<Axis> {
    let values = ascending(factor);
    // As `logspace` leaves them.
    let crowded = values[0] > 0.0 && values[(values.len() - 1) / 2] < 0.3 * values[values.len() - 1];
    let usual = if crowded && factor.is_option { Scale::suiting(values, 9.0) } else { Scale::Linear };
    view.axis(direction, &factor.name, usual)
}

/// The lowest of `results` for each pair of values of two factors.
fn lowest(sweep: &Sweep, x: usize, y: Option<usize>, results: &[f64]) -> Field {
    let factors = &sweep.design.factors;
    let (xs, ys) = (ascending(&factors[x]), y.map_or(vec![0.0], |y| ascending(&factors[y])));
    let mut values = vec![f64::NAN; xs.len() * ys.len()];
    for (run, &result) in results.iter().enumerate().filter(|(_, result)| result.is_finite()) {
        let settings = sweep.design.settings(run).map(|(_, value)| value).collect_vec();
        let index = |values: &[f64], factor: usize| values.partition_point(|&value| value < settings[factor]);
        let cell = &mut values[y.map_or(0, |y| index(&ys, y)) * xs.len() + index(&xs, x)];
        *cell = cell.min(result);
    }
    Field { label: format!("final {}", height_name(&sweep.function)), xs, ys, values }
}

/// The result against factor `x`, with a line for each value of factor `y`.
fn lines(sweep: &Sweep, x: usize, y: Option<usize>, view: &View) -> Result<Panel> {
    let (factors, best) = (&sweep.design.factors, sweep.best());
    let Field { label, xs, ys, values } = lowest(sweep, x, y, &sweep.values);
    let line = |(index, (row, level)): (usize, (&[f64], &f64))| {
        let label = y.map_or(String::new(), |y| format!("{} = {}", factors[y].name, rounded(*level, 4)));
        Series::new(label, Ink::Series(index), Style::Linked, xs.iter().zip(row).map(|(&x, &f)| [x, f]).collect())
    };
    let mut series = values.chunks(xs.len()).zip(&ys).enumerate().map(line).collect_vec();

    // A run that blew up leaves through the top, and does not set the scale.
    let first = sweep.problem.objective.value(&sweep.design.start(best).collect_vec());
    let bounded = values.iter().copied().filter(|&value| value <= first + 100.0 * first.abs()).collect_vec();
    let shown = if bounded.is_empty() { values.clone() } else { bounded };
    let height = view.vertical(height_name(&sweep.function), Scale::suiting(shown.iter().copied(), 30.0))?;
    let height = height.labelled(label).or_around(shown, 0.08);

    let [bottom, top] =
        height.range.map_or([0.0; 2], |range| [0.02, 0.98].map(|share| height.scale.between(range, share)));
    for (index, row) in values.chunks(xs.len()).enumerate() {
        let lost = xs.iter().zip(row).filter(|(_, value)| !value.is_finite() || **value > top).map(|(&x, _)| [x, top]);
        series.push(Series::new("", Ink::Series(index), Style::Marker(Marker::Cross), lost.collect()));
    }
    if series[ys.len()..].iter().any(|lost| !lost.points.is_empty()) {
        series.push(Series::marker("off the scale, or diverged", Marker::Cross, Vec::new()));
    }
    let at_best = [sweep.design.setting(best, x), sweep.values[best].max(bottom)];
    series.extend(sweep.values[best].is_finite().then(|| Series::marker("best", Marker::Star, vec![at_best])));
    Ok(Panel::new(axis(0, &factors[x], view)?, height, series))
}

/// A panel for cells, each centred on its pair of values.
fn map(sweep: &Sweep, pair: [usize; 2], series: Vec<Series>, view: &View) -> Result<Panel> {
    let [x, y] = [0, 1].map(|direction| -> Result<Axis> {
        let factor = &sweep.design.factors[pair[direction]];
        let axis = axis(direction, factor, view)?;
        let half_a_cell = if axis.range.is_some() { 0.0 } else { 0.5 / (factor.values.len() - 1) as f64 };
        let axis = axis.or_over(extent(factor.values.iter().copied()).unwrap_or_default());
        Ok(Axis { range: axis.range.map(|range| axis.scale.widen(range, half_a_cell)), ..axis })
    });
    Ok(Panel::new(x?, y?, series))
}

fn heat(sweep: &Sweep, pair: [usize; 2], view: &View) -> Result<Panel> {
    let mut field = lowest(sweep, pair[0], Some(pair[1]), &sweep.values);
    let best =
        Series::marker("best", Marker::Star, vec![pair.map(|factor| sweep.design.setting(sweep.best(), factor))]);
    if field.values.iter().any(|value| !value.is_finite()) {
        field.label += " (blank: diverged)";
    }
    Ok(map(sweep, pair, vec![best], view)?.over(Backdrop::Heat, field))
}

/// Where each start of a function of one variable ends.
fn destinations(sweep: &Sweep, view: &View) -> Result<Panel> {
    let factor = &sweep.design.factors[0];
    let points = factor.values.iter().zip(&sweep.points).map(|(&start, &end)| [start, end]).collect_vec();
    let [low, high] = extent(factor.values.iter().copied()).unwrap_or_default();
    let near = sweep.points.iter().copied().filter(|end| (end - low.midpoint(high)).abs() < 5.0 * (high - low));
    let x = view.horizontal(&factor.name, Scale::Linear)?;
    let y =
        Axis::new(format!("final {}", x.label)).over(Scale::Linear.widen(extent(near).unwrap_or([low, high]), 0.08));
    let x = Axis { label: format!("starting {}", x.label), ..x };
    Ok(Panel::new(x, y, vec![Series::new("", Ink::Series(1), Style::Dots, points)]))
}

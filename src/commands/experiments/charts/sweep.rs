//! `plot sweep`: the result against one or two options, or the basins of a grid of starts.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::View;
use super::function::height_name;
use super::landmarks::{Landmark, markers};
use super::view::or_over;
use crate::diagnostic::{Result, interrupt};
use crate::fail;
use crate::optimize::vector::{listed, rounded};
use crate::output::figure::{Axis, Backdrop, Field, Figure, Ink, Marker, Panel, Scale, Series, Style, extent};
use crate::workspace::experiments::{Factor, Sweep};

/// A second option with no more values than this gets a line for each.
const MOST_LINES: usize = 8;
/// Runs that end within this share of the grid's width of a stationary point belong to its basin.
const NEAR: f64 = 0.02;
const MOST_BASINS: usize = 200;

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
        [_, _] if only_starts && factors.len() == 2 => {
            basins(sweep, view)?.map_or_else(|| heat(sweep, [0, 1], view), Ok)?
        }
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
    let tame = values.iter().copied().filter(|&value| value <= first + 100.0 * first.abs()).collect_vec();
    let shown = if tame.is_empty() { values.clone() } else { tame };
    let height = view.axis(1, height_name(&sweep.function), Scale::suiting(shown.iter().copied(), 30.0))?;
    let range =
        extent(shown.into_iter().filter(|&value| height.scale.forward(value).is_finite())).unwrap_or([1.0, 1.0]);
    let height = Axis { label, ..or_over(&height, height.scale.widen(range, 0.08)) };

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

/// A panel of cells, each centred on its pair of values.
fn cells(
    sweep: &Sweep,
    pair: [usize; 2],
    backdrop: (Backdrop, Field),
    series: Vec<Series>,
    view: &View,
) -> Result<Panel> {
    let [x, y] = [0, 1].map(|direction| -> Result<Axis> {
        let factor = &sweep.design.factors[pair[direction]];
        let (axis, range) = (axis(direction, factor, view)?, extent(factor.values.iter().copied()).unwrap_or_default());
        let fitted = or_over(&axis, range);
        let margin = if axis.range.is_some() { 0.0 } else { 0.5 / (factor.values.len() - 1) as f64 };
        Ok(axis.over(fitted.scale.widen(fitted.range.unwrap_or(range), margin)))
    });
    Ok(Panel { backdrop: Some(backdrop), ..Panel::new(x?, y?, series) })
}

fn heat(sweep: &Sweep, pair: [usize; 2], view: &View) -> Result<Panel> {
    let mut field = lowest(sweep, pair[0], Some(pair[1]), &sweep.values);
    let best =
        Series::marker("best", Marker::Star, vec![pair.map(|factor| sweep.design.setting(sweep.best(), factor))]);
    if field.values.iter().any(|value| !value.is_finite()) {
        field.label += " (blank: diverged)";
    }
    cells(sweep, pair, (Backdrop::Heat, field), vec![best], view)
}

/// Where each start of a function of one variable ends.
fn destinations(sweep: &Sweep, view: &View) -> Result<Panel> {
    let factor = &sweep.design.factors[0];
    let points = factor.values.iter().zip(&sweep.points).map(|(&start, &end)| [start, end]).collect_vec();
    let [low, high] = extent(factor.values.iter().copied()).unwrap_or_default();
    let near = sweep.points.iter().copied().filter(|end| (end - low.midpoint(high)).abs() < 5.0 * (high - low));
    let x = view.axis(0, &factor.name, Scale::Linear)?;
    let y =
        Axis::new(format!("final {}", x.label)).over(Scale::Linear.widen(extent(near).unwrap_or([low, high]), 0.08));
    let x = Axis { label: format!("starting {}", x.label), ..x };
    Ok(Panel::new(x, y, vec![Series::new("", Ink::Series(1), Style::Dots, points)]))
}

/// Each start coloured by the stationary point that it leads to, if there are two or more of those.
fn basins(sweep: &Sweep, view: &View) -> Result<Option<Panel>> {
    let width = |factor: &Factor| extent(factor.values.iter().copied()).map_or(1.0, |[low, high]| high - low);
    let reach = [0, 1].map(|i| NEAR * width(&sweep.design.factors[i]));
    let near = |a: &[f64], b: &[f64]| (0..2).all(|i| (a[i] - b[i]).abs() <= reach[i]);
    let finished = (0..sweep.values.len()).filter(|&run| sweep.values[run].is_finite());
    let mut crowds = BTreeMap::new();
    for run in finished {
        crowds.entry([0, 1].map(|i| (sweep.point(run)[i] / reach[i]).round() as i64)).or_insert((0usize, run)).0 += 1;
    }
    let mut attractors: Vec<Landmark> = Vec::new();
    for (_, run) in crowds.into_values().sorted_by_key(|&(count, _)| std::cmp::Reverse(count)).take(MOST_BASINS) {
        interrupt::check()?;
        let end = sweep.point(run);
        if !attractors.iter().any(|known| near(&known.point, end)) {
            attractors.extend(Landmark::close_to(&sweep.problem, end).filter(|found| near(&found.point, end)));
        }
    }
    if attractors.len() < 2 {
        return Ok(None);
    }

    let basin = |run: usize| match attractors.iter().position(|attractor| near(&attractor.point, sweep.point(run))) {
        Some(index) => index as f64,
        None if sweep.values[run].is_finite() => -1.0,
        None => f64::NAN,
    };
    let field = lowest(sweep, 0, Some(1), &(0..sweep.values.len()).map(basin).collect_vec());
    let key = |label: String, ink| Series::new(label, ink, Style::Swatch, Vec::new());
    let name = |attractor: &Landmark| {
        let tidied = attractor.point.iter().map(|&x| if x.abs() < 1e-6 * reach[0] { 0.0 } else { x }).collect_vec();
        format!("to {}", listed(&tidied, 3)).replace('-', "−")
    };
    let named = attractors.iter().enumerate().filter(|_| attractors.len() <= Ink::SERIES_COUNT);
    let mut series = named.map(|(index, attractor)| key(name(attractor), Ink::Tint(index))).collect_vec();
    series.extend(field.values.contains(&-1.0).then(|| key("not settled".into(), Ink::Grid)));
    series.extend(field.values.iter().any(|value| value.is_nan()).then(|| key("diverged".into(), Ink::Paper)));
    series.extend(markers(&attractors, |point| Some([point[0], point[1]])));
    cells(sweep, [0, 1], (Backdrop::Regions, field), series, view).map(Some)
}

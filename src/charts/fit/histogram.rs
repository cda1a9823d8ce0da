//! A fitted density over the histogram of its column. With other columns in it, that is its mean over the rows.

use itertools::{Itertools, iproduct};

use super::{DATA, MODEL, coordinates, measured};
use crate::charts::View;
use crate::charts::scatter::drawn_rows;
use crate::diagnostic::Result;
use crate::fail;
use crate::optimize::fit::{Estimate, Regression, Series as Column, Support};
use crate::output::figure::{Panel, Scale, Series, Style, extent, quantile, sorted_finite};

const CURVE_POINTS: usize = 400;
const MOST_BINS: f64 = 80.0;
/// The density is averaged over so many rows.
const MOST_ROWS: usize = 200;

pub(super) fn panel(estimate: &Estimate, view: &View) -> Result<Panel> {
    let regression = &estimate.regression;
    let (support, total) = match (estimate.density()?, &measured(regression)[..]) {
        (Some((support, 1.0)), [first, second]) if is_binary(regression, support) && regression.inputs.len() == 2 => {
            let outcome = &regression.inputs[support.column];
            return chances(estimate, if first.name == outcome.name { second } else { first }, outcome, view);
        }
        (Some(found), _) => found,
        (_, [only]) => {
            let column = regression.inputs.iter().position(|input| input.name == only.name).unwrap_or(0);
            (Support { column, is_discrete: false, ends: extent(only.values.iter().copied()).unwrap_or_default() }, 1.0)
        }
        _ => fail!(
            "the likelihood is not a density of one column in every row, as when some are censored, so it has no histogram"
        ),
    };
    let (column, [from, to]) = (&regression.inputs[support.column], support.ends);
    let sorted = sorted_finite(column.values.iter().copied());
    let bars = bars(&sorted, support);
    let x = view
        .horizontal(column.name.name(), Scale::Linear)?
        .or_around(coordinates(std::slice::from_ref(&bars), 0), 0.05);

    let [low, high] = x.range.unwrap_or_default();
    let along = x.scale.spread([low, high], CURVE_POINTS).into_iter();
    let along = along.map(|x| if support.is_discrete { x.round() } else { x }).dedup();
    // The ends of a conditional density may differ from row to row, and then the formula has to tell them.
    let is_alone = regression.inputs.len() == 1;
    let is_inside =
        |&x: &f64| (from..=to).contains(&x) || !is_alone && (sorted[0]..=sorted[sorted.len() - 1]).contains(&x);
    let along = along.filter(|x| is_inside(x) && (low..=high).contains(x)).collect_vec();
    let rows = regression.sampled_rows(if is_alone { 1 } else { MOST_ROWS });
    let (places, repeated): (Vec<f64>, Vec<usize>) = iproduct!(along.iter().copied(), rows.iter().copied()).unzip();
    let heights = estimate.in_rows(&regression.moved(&repeated, &[(column.name, &places)]))?;
    let mean =
        |heights: &[f64]| heights.iter().map(|height| height.max(0.0)).sum::<f64>() / (total * rows.len() as f64);
    let curve = along.iter().zip(heights.chunks(rows.len())).map(|(&x, heights)| [x, mean(heights)]).collect_vec();

    // A density may have a pole at an end of its range.
    let tallest = bars.points.iter().map(|point| point[1]).fold(0.0, f64::max);
    let top = curve.iter().map(|point| point[1]).fold(tallest, f64::max).min(2.0 * tallest);
    let name = if support.is_discrete { "probability" } else { "density" };
    let y = view.vertical(name, Scale::Linear)?.labelled(name);
    let y = if y.scale == Scale::Linear {
        y.or_over([0.0, 1.08 * top])
    } else {
        y.or_around([tallest / sorted.len() as f64, top], 0.08)
    };
    let outline = Series::new(
        "",
        DATA,
        Style::Bars,
        bars.points.iter().copied().skip(1).step_by(2).tuple_windows().flat_map(|(a, b)| [a, b]).collect(),
    );
    let style = if support.is_discrete { Style::Linked } else { Style::Line };
    let model = Series::new(if is_alone { "model" } else { "model, averaged over the rows" }, MODEL, style, curve);
    Ok(Panel::new(x, y, vec![bars, outline, model]))
}

fn is_binary(regression: &Regression, support: Support) -> bool {
    support.is_discrete && regression.inputs[support.column].values.iter().all(|&y| y == 0.0 || y == 1.0)
}

/// The outcomes against the one other column, and the probability of a 1.
fn chances(estimate: &Estimate, input: &Column, outcome: &Column, view: &View) -> Result<Panel> {
    let x = view.horizontal(input.name.name(), Scale::Linear)?.or_around(input.values.iter().copied(), 0.05);
    let along = x.scale.spread(x.range.unwrap_or_default(), CURVE_POINTS);
    let (rows, ones) = (vec![0; along.len()], vec![1.0; along.len()]);
    let heights =
        estimate.in_rows(&estimate.regression.moved(&rows, &[(input.name, &along), (outcome.name, &ones)]))?;
    let curve = along.iter().zip(heights).map(|(&x, height)| [x, height]).collect();
    let dots = drawn_rows(input.values.len()).into_iter().map(|row| [input.values[row], outcome.values[row]]);
    let series = vec![
        Series::new("data", DATA, Style::Dots, dots.collect()),
        Series::new(format!("probability that {} = 1", outcome.name), MODEL, Style::Line, curve),
    ];
    Ok(Panel::new(x, view.vertical(outcome.name.name(), Scale::Linear)?.or_over([-0.06, 1.06]), series))
}

/// Bins of the width of Freedman and Diaconis (1981), within the usual limits on their count, with an area of 1.
fn bars(sorted: &[f64], support: Support) -> Series {
    let (n, low, high) = (sorted.len() as f64, quantile(sorted, 0.0), quantile(sorted, 1.0));
    let range = if high > low { high - low } else { low.abs().max(1.0) };
    let by_spread = 2.0 * (quantile(sorted, 0.75) - quantile(sorted, 0.25)) / n.cbrt();
    let count = (range / by_spread)
        .max(n.sqrt())
        .clamp(n.log2() + 1.0, MOST_BINS.min(2.0 * n.sqrt()).max(n.log2() + 1.0))
        .ceil();
    let (first, width, count) = if support.is_discrete {
        let width = if range < MOST_BINS / 2.0 { 1.0 } else { (range / count).ceil() };
        (low - 0.5, width, ((high - low + 1.0) / width).ceil())
    } else {
        // A bin that would nearly reach the end of the support begins there.
        let first = if low - support.ends[0] < range / count { support.ends[0].min(low) } else { low };
        (first, (low + range - first) / count, count)
    };
    let mut heights = vec![0.0; count as usize];
    sorted.iter().for_each(|x| heights[(((x - first) / width) as usize).min(count as usize - 1)] += 1.0 / (n * width));
    let corners = heights.iter().enumerate().flat_map(|(k, &height)| {
        let [left, right] = [k, k + 1].map(|k| first + k as f64 * width);
        [[left, 0.0], [left, height], [right, height], [right, 0.0]]
    });
    Series::new("data", DATA, Style::Band, corners.flat_map(|[x, y]| [[x, 0.0], [x, y]]).collect())
}

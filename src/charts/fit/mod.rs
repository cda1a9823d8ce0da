//! `plot fit`: the data with their error bars, the model with its bands, and the residuals.

mod histogram;

use itertools::{Itertools, iproduct};

use super::View;
use super::scatter::{drawn_rows, label};
use crate::diagnostic::Result;
use crate::optimize::fit::{Estimate, Form, Regression, Series as Column, partition};
use crate::output::figure::{Axis, Field, Figure, Ink, Panel, Point, Scale, Series, Style};
use crate::workspace::fitted::Fitted;

const MOST_BARS: usize = 500;
const CURVE_POINTS: usize = 1200;
/// Grid points along each axis, for the curve of an equation.
const SIDE: usize = 241;
/// Past so many groups, their curves are not drawn one by one.
const MOST_GROUPS: usize = 24;
const DATA: Ink = Ink::Series(1);
const MODEL: Ink = Ink::Series(0);

/// Rows that share one curve.
struct Group {
    /// Empty if it has all the rows.
    label: String,
    ink: Option<Ink>,
    rows: Vec<usize>,
}

pub fn fit(fitted: &Fitted, view: &View) -> Result<Figure> {
    let panels = match fitted.estimate.regression.form {
        Form::Density => vec![histogram::panel(&fitted.estimate, view)?],
        Form::Implicit => implicit(&fitted.estimate, view)?,
        Form::Explicit | Form::Solved => explicit(fitted, view)?,
    };
    Ok(Figure::new(fitted.title.replace('`', ""), panels))
}

/// The inputs, but for those that name groups.
fn measured(regression: &Regression) -> Vec<&Column> {
    regression.inputs.iter().filter(|input| !regression.groups.divides_by(input.name)).collect()
}

/// `None` if they are too many to tell apart.
fn groups(regression: &Regression) -> Option<Vec<Group>> {
    let columns = regression.inputs.iter().filter(|input| regression.groups.divides_by(input.name)).collect_vec();
    if columns.is_empty() {
        return Some(together(regression));
    }
    let names = columns.iter().map(|column| column.name).collect_vec();
    let group = |(number, (key, rows)): (usize, (Vec<f64>, _))| {
        let label = format!("{} = {}", names.iter().join(", "), regression.groups.label(&names, &key));
        Group { label, ink: Some(Ink::Series(number)), rows }
    };
    let parts = partition(&columns, regression.rows());
    (parts.len() <= MOST_GROUPS).then(|| parts.into_iter().enumerate().map(group).collect())
}

fn together(regression: &Regression) -> Vec<Group> {
    vec![Group { label: String::new(), ink: None, rows: (0..regression.rows()).collect() }]
}

impl Group {
    fn drawn(&self) -> Vec<usize> {
        drawn_rows(self.rows.len()).into_iter().map(|k| self.rows[k]).collect()
    }

    /// The dots, and the bars of the errors that are known along each axis.
    fn data(&self, [xs, ys]: [&[f64]; 2], errors: [Option<&[f64]>; 2]) -> Vec<Series> {
        let (rows, ink) = (self.drawn(), self.ink.unwrap_or(DATA));
        let name = label(if self.label.is_empty() { "data" } else { &self.label }, &rows, self.rows.len());
        let bars = errors.into_iter().enumerate().filter(|_| xs.len() <= MOST_BARS).filter_map(|(axis, errors)| {
            let errors = errors?;
            let end = |(&row, side): (&usize, f64)| {
                let mut end = [xs[row], ys[row]];
                end[axis] += side * errors[row];
                end
            };
            Some(Series::new("", ink, Style::Bars, iproduct!(&rows, [-1.0, 1.0]).map(end).collect()))
        });
        let dots = Series::new(name, ink, Style::Dots, rows.iter().map(|&row| [xs[row], ys[row]]).collect());
        [dots].into_iter().chain(bars).collect()
    }
}

/// Those that `sigma` gave to a column of an equation.
fn errors_in<'a>(estimate: &'a Estimate, column: &Column) -> Option<&'a [f64]> {
    let equation = estimate.equation.as_ref().filter(|equation| equation.is_absolute)?;
    Some(equation.errors.get(equation.columns.iter().position(|own| own.name == column.name)?)?)
}

fn coordinates(series: &[Series], axis: usize) -> impl Iterator<Item = f64> {
    series.iter().flat_map(|series| &series.points).map(move |point| point[axis])
}

/// A model of several columns has no one curve, so its data are drawn against its predictions.
fn explicit(fitted: &Fitted, view: &View) -> Result<Vec<Panel>> {
    let estimate = &*fitted.estimate;
    let (regression, predicted, apart) = (&estimate.regression, estimate.predicted()?, groups(&estimate.regression));
    let (observed, sigma) = (&regression.observed.values, regression.sigma.as_ref().map(|sigma| &sigma.values[..]));
    let input = measured(regression).into_iter().exactly_one().ok().filter(|_| apart.is_some());
    let groups = apart.unwrap_or_else(|| together(regression));
    let (name, xs) = input.map_or(("predicted", &predicted[..]), |input| (input.name.name(), &input.values[..]));
    let errors = [input.and_then(|input| errors_in(estimate, input)), sigma];
    let mut series = groups.iter().flat_map(|group| group.data([xs, observed], errors)).collect_vec();

    let x = view.horizontal(name, Scale::Linear)?.or_around(coordinates(&series, 0), 0.02);
    let along = x.scale.spread(x.range.unwrap_or_default(), CURVE_POINTS / groups.len().min(4));
    let response = fitted.response.replace('`', "");
    let reach =
        estimate.noise().filter(|_| groups.len() == 1 && input.is_some()).map_or(0.0, |noise| 2.5 * noise.max(0.0));
    let heights = coordinates(&series, 1).chain(predicted.iter().flat_map(|y| [y - reach, y + reach]));
    let y = view.vertical(&response, Scale::Linear)?.labelled(&response).or_around(heights, 0.08);
    for group in groups.iter().filter(|_| input.is_some()) {
        series.extend(curve(estimate, group, &along)?);
    }
    if input.is_none() {
        series.push(Series::new("perfect fit", MODEL, Style::Line, along.iter().map(|&x| [x, x]).collect()));
    }

    let distances = estimate
        .equation
        .as_ref()
        .filter(|equation| equation.errors.len() > 1 || sigma.is_none() && equation.is_absolute);
    let distances = distances.map(|equation| equation.feet(&estimate.values).distances);
    let residual = |row: usize| match (observed[row] - predicted[row], &distances) {
        (misfit, Some(distances)) => distances[row].copysign(misfit),
        (misfit, None) => misfit / sigma.map_or(1.0, |sigma| sigma[row]),
    };
    let unit = if estimate.uncertainty.is_absolute { "residual / σ" } else { "residual" };
    let below = residual_panel(x.clone(), unit, &groups, |row| [xs[row], residual(row)]);
    Ok(vec![Panel::new(x, y, series), below])
}

/// A group's curve, the band that holds the true curve, and for a single curve the one that holds a new observation.
fn curve(estimate: &Estimate, group: &Group, along: &[f64]) -> Result<Vec<Series>> {
    let (regression, ink) = (&estimate.regression, group.ink.unwrap_or(MODEL));
    let column = |input: &Column| match regression.groups.divides_by(input.name) {
        true => vec![input.values[group.rows[0]]; along.len()],
        false => along.to_vec(),
    };
    let inputs = regression.inputs.iter().map(column).collect_vec();
    let curve = along.iter().zip(estimate.curve(&inputs.iter().map(Vec::as_slice).collect_vec())?).collect_vec();
    let coverage = estimate.uncertainty.coverage();
    let edge = |noise: f64, side: f64| {
        curve.iter().map(move |&(&x, (y, error))| [x, y + side * coverage * error.hypot(noise)])
    };
    let name = |name: &'static str| if group.ink.is_some() { "" } else { name };
    let mut series =
        vec![Series::new(name("model"), ink, Style::Line, curve.iter().map(|&(&x, (y, _))| [x, y]).collect())];
    if edge(0.0, 1.0).any(|point| point[1].is_finite()) {
        series.push(Series::new(
            name("95% confidence"),
            ink,
            Style::Band,
            edge(0.0, -1.0).interleave(edge(0.0, 1.0)).collect(),
        ));
        if let Some(noise) = estimate.noise().filter(|_| group.ink.is_none()) {
            let edges = edge(noise, -1.0).chain([[f64::NAN; 2]]).chain(edge(noise, 1.0));
            series.push(Series::new("95% prediction", ink, Style::Guide, edges.collect()));
        }
    }
    Ok(series)
}

/// In two columns, the curve on which the equation holds. In more, the distance of each row from it.
fn implicit(estimate: &Estimate, view: &View) -> Result<Vec<Panel>> {
    let regression = &estimate.regression;
    let (&[across, up], Some(groups)) = (&measured(regression)[..], groups(regression)) else {
        let distances = estimate.misfits()?;
        let x = view.horizontal("row", Scale::Linear)?.or_around([1.0, distances.len() as f64], 0.02);
        let panel = residual_panel(x, "distance", &together(regression), |row| [row as f64 + 1.0, distances[row]]);
        return Ok(vec![Panel { minor: false, ..panel }]);
    };
    let errors = [across, up].map(|column| errors_in(estimate, column));
    let mut series = groups.iter().flat_map(|group| group.data([&across.values, &up.values], errors)).collect_vec();
    let x = view.horizontal(across.name.name(), Scale::Linear)?.or_around(coordinates(&series, 0), 0.15);
    let y = view.vertical(up.name.name(), Scale::Linear)?.or_around(coordinates(&series, 1), 0.15);
    // Distances that treat both columns alike are drawn so, unless that would leave a sliver.
    let [width, height] = [&x, &y].map(|axis| axis.range.map_or(1.0, |[low, high]| high - low));
    let is_linear = x.scale == Scale::Linear && y.scale == Scale::Linear;
    let true_angles = is_linear && errors[0] == errors[1] && (0.2..5.0).contains(&(width / height));
    let [xs, ys] = [&x, &y].map(|axis| axis.scale.spread(axis.range.unwrap_or_default(), SIDE));
    let (heights, places): (Vec<f64>, Vec<f64>) = iproduct!(ys.iter().copied(), xs.iter().copied()).unzip();
    let mut boundaries = Vec::new();
    for group in &groups {
        let values = estimate.in_rows(
            &regression.moved(&vec![group.rows[0]; places.len()], &[(across.name, &places), (up.name, &heights)]),
        )?;
        boundaries
            .push((group.ink.unwrap_or(MODEL), Field { label: String::new(), xs: xs.clone(), ys: ys.clone(), values }));
    }
    series.extend((groups.len() == 1).then(|| Series::new("model", MODEL, Style::Line, Vec::new())));
    Ok(vec![Panel { boundaries, true_angles, ..Panel::new(x, y, series) }])
}

fn residual_panel(x: Axis, label: &str, groups: &[Group], dot: impl Fn(usize) -> Point) -> Panel {
    let zero = Series::new("", Ink::Muted, Style::Guide, x.range.into_iter().flatten().map(|x| [x, 0.0]).collect());
    let dots = |group: &Group| {
        Series::new("", group.ink.unwrap_or(DATA), Style::Dots, group.drawn().into_iter().map(&dot).collect())
    };
    let series = [zero].into_iter().chain(groups.iter().map(dots)).collect_vec();
    let reach = coordinates(&series, 1).map(f64::abs).fold(0.0, f64::max);
    Panel { minor: true, ..Panel::new(x, Axis::new(label).or_around([-reach, reach], 0.1), series) }
}

//! `plot fit`: the data, the model with its confidence band, and the residuals.

use itertools::Itertools;

use super::View;
use super::scatter::{drawn_rows, label};
use crate::diagnostic::Result;
use crate::expr::{Expr, print};
use crate::output::figure::{Axis, Figure, Ink, Panel, Point, Scale, Series, Style};
use crate::workspace::fitted::Fitted;

const MOST_BARS: usize = 500;
const CURVE_POINTS: usize = 1200;
const DATA: Ink = Ink::Series(1);
const MODEL: Ink = Ink::Series(0);

/// A model of several columns has no one curve, so its data are drawn against its predictions.
pub fn fit(fitted: &Fitted, view: &View) -> Result<Figure> {
    let (regression, predicted) = (&fitted.estimate.regression, fitted.estimate.predicted()?);
    let (observed, sigma) = (&regression.observed.values, regression.sigma.as_ref().map(|sigma| &sigma.values));
    let response = fitted.response.to_string().replace('`', "");
    let (name, xs) = match &regression.inputs[..] {
        [input] => (input.name.name(), &input.values[..]),
        _ => ("predicted", &predicted[..]),
    };
    let x = view.horizontal(name, Scale::Linear)?.or_around(xs.iter().copied(), 0.02);
    let along = x.scale.spread(x.range.unwrap_or_default(), CURVE_POINTS);
    let rows = drawn_rows(xs.len());
    let dots = |height: &dyn Fn(usize) -> f64| rows.iter().map(|&row| [xs[row], height(row)]).collect_vec();

    let mut series = vec![Series::new(label("data", &rows, xs.len()), DATA, Style::Dots, dots(&|row| observed[row]))];
    if let Some(sigma) = sigma.filter(|_| rows.len() <= MOST_BARS) {
        let bars = rows.iter().flat_map(|&row| [-1.0, 1.0].map(|side| [xs[row], observed[row] + side * sigma[row]]));
        series.push(Series::new("", DATA, Style::Bars, bars.collect()));
    }
    let heights =
        series.iter().flat_map(|series| &series.points).map(|point| point[1]).chain(predicted.iter().copied());
    let y = view.vertical(&response, Scale::Linear)?.labelled(&response).or_around(heights, 0.08);
    series.extend(model(fitted, &along)?);

    let residuals = dots(&|row| (observed[row] - predicted[row]) / sigma.map_or(1.0, |sigma| sigma[row]));
    let below = residual_panel(x.clone(), if sigma.is_some() { "residual / σ" } else { "residual" }, residuals);
    Ok(Figure::new(format!("{response} = {}", on_one_line(&regression.model)?), vec![Panel::new(x, y, series), below]))
}

fn on_one_line(formula: &Expr) -> Result<String> {
    let typeset = print::formula(formula, print::Style::Terminal)?;
    Ok(if typeset.contains('\n') { formula.to_string() } else { typeset }.replace('`', ""))
}

/// The model's curve with its band, or the line on which perfect predictions would lie.
fn model(fitted: &Fitted, along: &[f64]) -> Result<Vec<Series>> {
    if fitted.estimate.regression.inputs.len() != 1 {
        return Ok(vec![Series::new("perfect fit", MODEL, Style::Line, along.iter().map(|&x| [x, x]).collect())]);
    }
    let curve = along.iter().zip(fitted.curve(along)?).collect_vec();
    let band: Vec<Point> = curve.iter().flat_map(|&(&x, (y, half))| [[x, y - half], [x, y + half]]).collect();
    let mut series = vec![Series::new("model", MODEL, Style::Line, curve.iter().map(|&(&x, (y, _))| [x, y]).collect())];
    if band.iter().any(|point| point[1].is_finite()) {
        series.push(Series::new("95% confidence", MODEL, Style::Band, band));
    }
    Ok(series)
}

fn residual_panel(x: Axis, label: &str, residuals: Vec<Point>) -> Panel {
    let zero = Series::new("", Ink::Muted, Style::Guide, x.range.into_iter().flatten().map(|x| [x, 0.0]).collect());
    let reach = residuals.iter().map(|point| point[1].abs()).fold(0.0, f64::max);
    let y = Axis::new(label).or_around([-reach, reach], 0.1);
    Panel { minor: true, ..Panel::new(x, y, vec![zero, Series::new("", DATA, Style::Dots, residuals)]) }
}

//! `plot f` and `plot surface f`, and the ground that paths are drawn on.

use itertools::Itertools;

use super::landmarks::{Landmark, markers, minima_below};
use super::landscape::Landscape;
use super::view::or_over;
use super::{View, affordable};
use crate::diagnostic::{Error, Result};
use crate::fail;
use crate::optimize::Problem;
use crate::output::figure::{Axis, Backdrop, Field, Figure, Ink, Panel, Point, Range, Scale, Series, Style, extent};

/// Grid points along each axis.
const CONTOUR_SIDE: u64 = 281;
const SURFACE_SIDE: u64 = 97;

/// A function as it was named, ready to evaluate.
pub struct Named {
    pub name: String,
    pub title: String,
    pub problem: Problem,
}

/// Functions of one variable, together.
pub fn curves(functions: &[Named], view: &View) -> Result<Figure> {
    let first = Landscape::whole(&functions[0].problem);
    let mut x = view.axis(0, &first.names[0], Scale::Linear)?;
    if x.range.is_none() {
        let ranges = functions.iter().map(|function| natural_ranges(&function.problem)[0]);
        x = or_over(&x, extent(ranges.flatten()).unwrap_or_default());
    }
    let (mut series, mut heights) = (Vec::new(), Vec::new());
    for (index, Named { name, problem, .. }) in functions.iter().enumerate() {
        let curve = Landscape::whole(problem).curve(&x)?;
        heights.extend(curve.heights.ok_or_else(|| undefined(name))?);
        let label = if functions.len() > 1 { name } else { "" };
        // Blue first, which leaves the reds to paths.
        series.push(Series::new(
            label,
            Ink::Series(if index < 2 { 1 - index } else { index }),
            Style::Line,
            curve.points,
        ));
    }
    let alone = functions.len() == 1;
    let usual = if alone { height_name(&functions[0].name) } else { "y" };
    let mut y = view.axis(1, if first.names[0] == "y" { usual } else { view.called(usual, "y") }, Scale::Linear)?;
    if y.scale == Scale::Log && heights.iter().all(|&height| height <= 0.0) {
        fail!("a logarithmic axis needs values above 0, and there are none");
    }
    if y.scale == Scale::Linear {
        y = or_over(&y, y.scale.widen(extent(heights).unwrap_or_default(), 0.06));
    }
    let mut panel = Panel::new(x, y, series);
    if alone {
        let minima = curve_minima(&first, &panel.series[0].points);
        mark(&mut panel, &first, &minima);
    }
    Ok(Figure::new(if alone { &functions[0].title } else { "" }, vec![panel]))
}

/// A function of two variables, as contours or as a surface.
pub fn relief(function: &Named, surface: bool, view: &View) -> Result<Figure> {
    let landscape = Landscape::whole(&function.problem);
    let asked = [view.axis(0, &landscape.names[0], Scale::Linear)?, view.axis(1, &landscape.names[1], Scale::Linear)?];
    let over = |ranges: &[Range]| [0, 1].map(|i| or_over(&asked[i], ranges[i]));
    let label = height_name(&function.name);
    let axes = over(&natural_ranges(&function.problem));
    let panel = if surface {
        let field = defined(landscape.field(label, &axes, SURFACE_SIDE)?, &function.name)?;
        let [x, y] = axes;
        Panel {
            x,
            y,
            backdrop: Some((Backdrop::Surface(view.scales[2].unwrap_or_default()), field)),
            ..Panel::default()
        }
    } else {
        let (mut panel, minima) = contours(&landscape, &function.name, axes)?;
        mark(&mut panel, &landscape, &minima);
        panel
    };
    Ok(Figure::new(&function.title, vec![panel]))
}

/// The contours, and the minima among them if they show the whole function.
pub(super) fn contours(landscape: &Landscape, name: &str, axes: [Axis; 2]) -> Result<(Panel, Vec<Landmark>)> {
    let field = defined(landscape.field(height_name(name), &axes, CONTOUR_SIDE)?, name)?;
    let whole = landscape.problem.dimension() == 2;
    let minima = if whole { landscape.minima(&field.xs, &field.ys, &field.values) } else { Vec::new() };
    let [x, y] = axes;
    Ok((Panel { x, y, backdrop: Some((Backdrop::Contours, field)), ..Panel::default() }, minima))
}

pub(super) fn curve_minima(landscape: &Landscape, curve: &[Point]) -> Vec<Landmark> {
    let (xs, heights): (Vec<_>, Vec<_>) = curve.iter().map(|&[x, y]| (x, y)).unzip();
    landscape.minima(&xs, &[0.0], &heights)
}

/// Adds the landmarks that are in view.
pub(super) fn mark(panel: &mut Panel, landscape: &Landscape, landmarks: &[Landmark]) {
    let within = |axis: &Axis, value: f64| axis.range.is_none_or(|[low, high]| (low..=high).contains(&value));
    let place =
        |point: &[f64]| Some(landscape.place(point)).filter(|&[x, y]| within(&panel.x, x) && within(&panel.y, y));
    let markers = markers(landmarks, place);
    panel.series.extend(markers);
}

/// What a function's value is called on an axis: its name, or `f` for a bare formula.
pub(super) fn height_name(name: &str) -> &str {
    if name.chars().all(|letter| letter.is_alphanumeric() || letter == '_') { name } else { "f" }
}

fn undefined(name: &str) -> Error {
    Error::new(format!("`{name}` has no value anywhere in the plotted range")).hint("choose one with `over x = a..b`")
}

fn defined(field: Field, name: &str) -> Result<Field> {
    if field.values.iter().any(|value| value.is_finite()) { Ok(field) } else { Err(undefined(name)) }
}

/// For each variable, a range that holds the origin and the minima found from near it.
fn natural_ranges(problem: &Problem) -> Vec<Range> {
    const STARTS: [[f64; 2]; 5] = [[0.3, 0.2], [2.1, 1.9], [-1.9, -2.2], [-2.3, 2.4], [2.6, -1.8]];
    let dimension = problem.dimension();
    let minima = minima_below(problem, STARTS.map(|start| start[..dimension].to_vec()));
    let coordinates = |i: usize| minima.iter().map(move |minimum| minimum.point[i]);
    let around = |i: usize| {
        let [low, high] = extent(coordinates(i).chain([0.0])).unwrap_or_default();
        let nearest = coordinates(i).map(f64::abs).reduce(f64::min).unwrap_or(0.0);
        (low.midpoint(high), (0.75 * (high - low)).max(2.0 * nearest.min(1.0)))
    };
    let spans = (0..dimension).map(around).collect_vec();
    let widest = spans.iter().map(|&(_, half)| half).fold(0.0, f64::max);
    // A minimum at the origin is found only to rounding, and says nothing about scale.
    let widest = if widest > 1e-6 { widest } else { 3.0 };
    let range = |&(centre, half): &(f64, f64)| {
        let half = if half > 0.05 * widest || half < 1e-6 { widest } else { half };
        [centre - half, centre + half]
    };
    within_domain(problem, spans.iter().map(range).collect())
}

/// The part of the ranges in which the function has values.
fn within_domain(problem: &Problem, ranges: Vec<Range>) -> Vec<Range> {
    let side = affordable(20 * problem.objective.cost(), 25, 1681).isqrt() as usize;
    let points = ranges.iter().map(|&range| Scale::Linear.spread(range, side)).multi_cartesian_product();
    let inside = points.filter(|point| problem.objective.value(point).is_finite()).collect_vec();
    let trim = |(i, &[low, high]): (usize, &Range)| {
        let cell = (high - low) / (side - 1) as f64;
        extent(inside.iter().map(|point| point[i]))
            .map_or([low, high], |[a, b]| [low.max(a - cell), high.min(b + cell)])
    };
    ranges.iter().enumerate().map(trim).collect()
}

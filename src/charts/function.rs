//! `plot f` and `plot surface f`: curves, contours and surfaces.

use itertools::Itertools;

use super::base::BasePlot;
use super::ranges::natural_ranges;
use super::slice::{Slice, undefined};
use super::stationary::{local_minima, separation};
use super::{View, feasible, height_name};
use crate::diagnostic::{Error, Result};
use crate::fail;
use crate::optimize::Problem;
use crate::optimize::minimize::starts::spread;
use crate::optimize::vector::norm;
use crate::output::figure::{Axis, Backdrop, Figure, Ink, Panel, Scale, Series, Style, extent};

/// Grid points along each axis.
const SURFACE_SIDE: u64 = 97;
/// From which the minima under constraints are looked for.
const STARTS: usize = 12;

/// A function as it was named, ready to evaluate.
pub struct Named {
    pub name: String,
    pub title: String,
    pub problem: Problem,
}

/// Functions of one variable, together.
pub fn curves(functions: &[Named], view: &View) -> Result<Figure> {
    let first = Slice::whole(&functions[0].problem);
    let mut x = view.horizontal(&first.names[0], Scale::Linear)?;
    if x.range.is_none() {
        let ranges = functions.iter().map(|function| natural_ranges(&function.problem)[0]);
        x = x.or_over(extent(ranges.flatten()).unwrap_or_default());
    }
    let (mut series, mut heights) = (Vec::new(), Vec::new());
    for (index, Named { name, problem, .. }) in functions.iter().enumerate() {
        let curve = Slice::whole(problem).curve(&x)?;
        heights.extend(curve.heights.ok_or_else(|| undefined(name))?);
        let label = if functions.len() > 1 { name } else { "" };
        // Blue first, which leaves the reds to paths.
        let ink = Ink::Series(if index < 2 { 1 - index } else { index });
        series.push(Series::new(label, ink, Style::Line, curve.points));
    }
    let alone = functions.len() == 1;
    let usual = if alone { height_name(&functions[0].name) } else { "y" };
    let mut y = view.vertical(if first.names[0] == "y" { usual } else { view.called(usual, "y") }, Scale::Linear)?;
    if y.scale == Scale::Log && heights.iter().all(|&height| height <= 0.0) {
        fail!("a logarithmic axis needs values above 0, and there are none");
    }
    if y.scale == Scale::Linear {
        y = y.or_around(heights, 0.06);
    }
    let panel = Panel::new(x, y, series);
    if !alone {
        return Ok(Figure::new("", vec![panel]));
    }
    let minima = first.minima_on(&panel.series[0].points);
    Ok(Figure::new(&functions[0].title, vec![BasePlot { slice: first, panel, minima }.marked(Vec::new())]))
}

pub fn contours(function: &Named, view: &View) -> Result<Figure> {
    let slice = Slice::whole(&function.problem);
    let axes = axes(&slice, view)?;
    Ok(Figure::new(&function.title, vec![BasePlot::contours(slice, &function.name, axes)?.marked(Vec::new())]))
}

/// A function of one or two variables under constraints, around its feasible region and its minima there.
pub fn constrained(Named { name, title, problem }: &Named, view: &View) -> Result<Figure> {
    let ranges: Vec<(f64, f64)> =
        natural_ranges(problem).into_iter().take(problem.dimension()).map(Into::into).collect();
    let starts = spread(&ranges, STARTS).map(|start| problem.bounds.along(&start, 0.0, &start)).collect_vec();
    let mut minima = local_minima(problem, starts.clone());
    minima.sort_by(|a, b| problem.objective.value(&a.point).total_cmp(&problem.objective.value(&b.point)));
    let centre = minima.first().map_or(&starts[0], |lowest| &lowest.point).clone();
    let reach = norm(&centre).max(1.0);
    let mut shown = feasible::outline(problem, &centre, 20.0 * reach);
    shown.extend(minima.iter().map(|found| found.point.clone()));
    // An unbounded region has no outline to frame it.
    let margin = shown.iter().map(|point| separation(point, &centre)).fold(0.0, f64::max);
    shown.extend(
        [-reach, reach]
            .into_iter()
            .filter(|_| margin < 1e-6 * reach)
            .map(|offset| centre.iter().map(|x| x + offset).collect()),
    );
    let mut base =
        BasePlot::around(name, problem, &centre, &shown.iter().map(Vec::as_slice).collect_vec(), view, view.framing())?;
    base.draw_constraints()?;
    if view.gradients {
        base.draw_gradients(
            &minima.first().ok_or_else(|| Error::new("no minimum is found to draw the gradients at"))?.point,
        )?;
    }
    Ok(Figure::new(title, vec![base.marked(minima)]))
}

pub fn surface(function: &Named, view: &View) -> Result<Figure> {
    let slice = Slice::whole(&function.problem);
    let axes = axes(&slice, view)?;
    let field = slice.field(&function.name, &axes, SURFACE_SIDE)?;
    let ([x, y], [.., height_scale]) = (axes, view.scales);
    let panel = Panel::new(x, y, Vec::new()).over(Backdrop::Surface(height_scale.unwrap_or_default()), field);
    Ok(Figure::new(&function.title, vec![panel]))
}

/// The axes for a function of two variables.
fn axes(slice: &Slice, view: &View) -> Result<[Axis; 2]> {
    let x = view.horizontal(&slice.names[0], Scale::Linear)?;
    let y = view.vertical(&slice.names[1], Scale::Linear)?;
    let ranges = natural_ranges(slice.problem);
    Ok([x.or_over(ranges[0]), y.or_over(ranges[1])])
}

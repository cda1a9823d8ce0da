//! The pictures of a run toward a root.

use std::any::Any;

use itertools::Itertools;

use super::View;
use super::base::{BasePlot, Framing};
use super::time::TimeAxis;
use crate::diagnostic::Result;
use crate::optimize::vector::{minus, norm};
use crate::optimize::{Run, Status};
use crate::output::figure::{Figure, Ink, Marker, Panel, Point, Scale, Series, Style, extent};
use crate::root_finding::RootFinder;

/// The first so many steps are drawn with their tangents, secants or intervals.
const MOST_CONSTRUCTED: u64 = 8;

/// The steps from `first` on, in one unknown: each line that was followed to zero, or each interval that was halved.
pub fn construction(equation: &str, run: &Run, first: u64, view: &View) -> Result<Figure> {
    let mut iterates: Vec<(u64, f64, Vec<f64>)> = Vec::new();
    run.visit(first..=run.t().min(first + MOST_CONSTRUCTED), |t, method| {
        let companions = (method as &dyn Any).downcast_ref().map(RootFinder::companions);
        iterates.push((t, method.point()[0], companions.unwrap_or_default()));
        Ok(())
    })?;
    let (problem, is_root) = (run.problem(), run.status() == Status::Root);
    // A run that leaves for good would shrink its first steps to nothing.
    let framed = iterates.iter().take(if run.status() == Status::Diverged { 4 } else { usize::MAX });
    let xs = framed.flat_map(|(_, x, others)| others.iter().chain([x])).chain(run.point().iter().filter(|_| is_root));
    let xs = xs.map(std::slice::from_ref).collect_vec();
    let BasePlot { slice, mut panel, .. } = BasePlot::around("f", problem, run.point(), &xs, view, Framing::Fitted)?;
    let on_curve = |x: f64| slice.place(&[x]);
    let heights = extent(xs.iter().map(|x| on_curve(x[0])[1]).chain([0.0])).unwrap_or_default();
    panel.y = view.vertical("f", Scale::Linear)?.or_over(Scale::Linear.widen(heights, 0.3));
    let [low, high] = panel.y.range.unwrap_or_default();
    panel.series[0].ink = Ink::Series(1);
    panel.series.insert(
        0,
        Series::new("", Ink::Muted, Style::Line, panel.x.range.unwrap_or_default().map(|x| [x, 0.0]).into()),
    );

    for (index, (t, x, others)) in iterates.iter().enumerate() {
        let mut add = |label: &str, ink: Ink, style: Style, points: Vec<Point>, t: u64| {
            panel.series.push(Series { steps: vec![t; points.len()], ..Series::new(label, ink, style, points) });
        };
        add("", Ink::Muted, Style::Guide, vec![[*x, 0.0], on_curve(*x)], *t);
        let next = iterates.get(index + 1).map(|&(_, next, _)| [next, 0.0]);
        match (&others[..], next) {
            (&[a, b], _) => {
                let level = high - (high - low) * 0.035 * (index + 1) as f64;
                add("intervals", Ink::Series(2), Style::Linked, vec![[a, level], [b, level]], *t);
            }
            (&[other], Some(next)) => {
                let line = [on_curve(other), on_curve(*x), next].into_iter().sorted_by(|a, b| a[0].total_cmp(&b[0]));
                add("secants", Ink::Series(0), Style::Line, line.collect(), t + 1);
                add("", Ink::Series(0), Style::Dots, vec![on_curve(other)], *t);
            }
            (_, Some(next)) => add("tangents", Ink::Series(0), Style::Line, vec![on_curve(*x), next], t + 1),
            _ => {}
        }
        add("", Ink::Series(0), Style::Dots, vec![on_curve(*x)], *t);
    }
    panel.series.push(Series::marker(format!("point {first}"), Marker::Ring, vec![on_curve(iterates[0].1)]));
    panel.series.extend(is_root.then(|| Series::marker("root", Marker::Star, vec![[run.point()[0], 0.0]])));
    Ok(Figure::new(format!("{} on {equation}", run.method().name()), vec![panel]))
}

/// The size of f by step, and the distance from the root if one was reached.
pub fn convergence(equation: &str, run: &Run, view: &View) -> Result<Figure> {
    let time = TimeAxis::counting(false, view)?;
    let rows = run.rows(time.steps(run))?;
    let sizes = rows.iter().map(|row| [row.t as f64, row.f.abs()]).collect();
    let mut series = vec![Series::new("|f|", Ink::Series(0), Style::Linked, sizes)];
    if run.status() == Status::Root {
        let errors = rows.iter().map(|row| [row.t as f64, norm(&minus(&row.x, run.point()))]).collect();
        series.push(Series::new("distance from the root", Ink::Series(1), Style::Linked, errors));
    }
    let y = view.vertical("f", Scale::Log)?.labelled("error");
    Ok(Figure::new(
        format!("Convergence of {} on {equation}", run.method().name()),
        vec![Panel::new(time.axis, y, series)],
    ))
}

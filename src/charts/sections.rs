//! The picture of a golden-section search: each interval, with the two points that it compares.

use itertools::Itertools;

use super::View;
use super::base::{BasePlot, Framing};
use crate::diagnostic::Result;
use crate::optimize::Run;
use crate::output::figure::{Figure, Ink, Marker, Series, Style};

const MOST_INTERVALS: u64 = 8;

pub fn sections(function: &str, run: &Run, view: &View) -> Result<Figure> {
    let mut intervals: Vec<(u64, Vec<f64>)> = Vec::new();
    run.visit(0..=run.t().min(MOST_INTERVALS), |t, method| {
        let is_own = method.name() == run.method().name();
        intervals.extend(is_own.then(|| (t, method.state().into_iter().flat_map(|(_, x)| x).collect())));
        Ok(())
    })?;
    let xs = intervals.iter().flat_map(|(_, xs)| xs).chain(run.point()).map(std::slice::from_ref).collect_vec();
    let BasePlot { slice, mut panel, .. } =
        BasePlot::around(function, run.problem(), run.point(), &xs, view, Framing::Fitted)?;
    let [low, high] = panel.y.range.unwrap_or_default();
    for (index, (t, xs)) in intervals.iter().enumerate() {
        let level = high - (high - low) * 0.035 * (index + 1) as f64;
        let (marks, trials) = (xs.iter().map(|&x| [x, level]), xs[1..3].iter().map(|&x| slice.place(&[x])));
        let series = [
            Series::new("intervals", Ink::Series(2), Style::Linked, marks.collect()),
            Series::new("points tried", Ink::Series(0), Style::Dots, trials.collect()),
        ];
        panel.series.extend(series.map(|series| Series { steps: vec![*t; series.points.len()], ..series }));
    }
    panel.series.push(Series::marker("best so far", Marker::Ring, vec![slice.place(run.point())]));
    Ok(Figure::new(format!("golden on {function}"), vec![panel]))
}

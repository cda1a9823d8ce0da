//! What plots by step share: their horizontal axis, and the summary of several values at each step.

use itertools::Itertools;

use super::{View, drawn_steps};
use crate::diagnostic::Result;
use crate::optimize::Run;
use crate::output::figure::{Axis, Ink, Point, Scale, Series, Style, quantile, sorted_finite};
use crate::workspace::experiments::{Comparison, Length};

/// A time on the horizontal axis, and the values then.
pub(super) type Snapshot = (f64, Vec<f64>);

/// The horizontal axis: steps, or epochs if a comparison was given in those.
pub(super) struct TimeAxis {
    pub axis: Axis,
    in_epochs: bool,
}

impl TimeAxis {
    pub fn new(comparison: &Comparison, view: &View) -> Result<Self> {
        Self::counting(matches!(comparison.length, Length::Epochs(_)), view)
    }

    pub fn counting(in_epochs: bool, view: &View) -> Result<Self> {
        let label = String::from(if in_epochs { "epoch" } else { "step" });
        let axis = view.horizontal(view.called("t", &label), Scale::Linear)?;
        Ok(Self { axis: Axis { label, whole: true, ..axis }, in_epochs })
    }

    /// The steps in one unit of the axis.
    pub fn unit(&self, run: &Run) -> f64 {
        run.method().steps_per_epoch().filter(|_| self.in_epochs).unwrap_or(1) as f64
    }

    /// The steps of a run that are drawn.
    pub fn steps(&self, run: &Run) -> Vec<u64> {
        let range = self.axis.range.unwrap_or([0.0, f64::INFINITY]);
        let [first, last] = range.map(|time| ((time * self.unit(run)).round() as u64).min(run.t()));
        drawn_steps(run, last - first).into_iter().map(|t| first + t).collect()
    }
}

/// The median at each step, and where there are several values, a band that leaves out a `tail` on each side.
pub(super) fn summary(label: &str, ink: Ink, samples: &[Snapshot], tail: f64) -> Vec<Series> {
    let sorted = samples.iter().map(|(t, values)| (*t, sorted_finite(values.iter().copied()))).collect_vec();
    let points = |shares: &[f64]| -> Vec<Point> {
        sorted.iter().flat_map(|(t, values)| shares.iter().map(|&share| [*t, quantile(values, share)])).collect()
    };
    let spread = samples.iter().any(|(_, values)| values.len() > 1);
    let band = spread.then(|| Series::new("", ink, Style::Band, points(&[tail, 1.0 - tail])));
    band.into_iter().chain([Series::new(label, ink, Style::Linked, points(&[0.5]))]).collect()
}

//! Which stationary point each start of a grid leads to.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use itertools::Itertools;

use super::stationary::{StationaryPoint, markers};
use crate::diagnostic::{Result, interrupt};
use crate::optimize::vector::listed;
use crate::output::figure::{Ink, Series, Style, extent};
use crate::workspace::experiments::Sweep;

/// Runs that end within this share of the grid's width of a stationary point belong to its basin.
const NEAR: f64 = 0.02;
const MOST_BASINS: usize = 200;
/// The region of a run that ended near no stationary point.
const UNSETTLED: f64 = -1.0;

pub(super) struct Basins {
    attractors: Vec<StationaryPoint>,
    /// For each run, the number of its attractor; NaN if it diverged.
    pub regions: Vec<f64>,
    /// What counts as near, along each axis.
    reach: [f64; 2],
}

impl Basins {
    /// Those of a sweep over starts in two variables, if it reaches two stationary points or more.
    pub fn of(sweep: &Sweep) -> Result<Option<Self>> {
        let widths = [0, 1].map(|i| extent(sweep.design.factors[i].values.iter().copied()));
        let reach = widths.map(|range| NEAR * range.map_or(1.0, |[low, high]| high - low));
        let near = |a: &[f64], b: &[f64]| (0..2).all(|i| (a[i] - b[i]).abs() <= reach[i]);
        let mut attractors: Vec<StationaryPoint> = Vec::new();
        for end in commonest_ends(sweep, reach) {
            interrupt::check()?;
            if !attractors.iter().any(|known| near(&known.point, end)) {
                attractors
                    .extend(StationaryPoint::close_to(&sweep.problem, end).filter(|found| near(&found.point, end)));
            }
        }
        let region = |run: usize| match attractors.iter().position(|known| near(&known.point, sweep.point(run))) {
            Some(index) => index as f64,
            None if sweep.values[run].is_finite() => UNSETTLED,
            None => f64::NAN,
        };
        let regions = (0..sweep.values.len()).map(region).collect();
        Ok((attractors.len() > 1).then_some(Self { attractors, regions, reach }))
    }

    /// The legend's keys, and the markers.
    pub fn series(&self) -> Vec<Series> {
        let key = |label: &str, ink| Series::new(label, ink, Style::Swatch, Vec::new());
        let name = |attractor: &StationaryPoint| {
            let tidied = attractor.point.iter().map(|&x| if x.abs() < 1e-6 * self.reach[0] { 0.0 } else { x });
            format!("to {}", listed(&tidied.collect_vec(), 3)).replace('-', "−")
        };
        let named = self.attractors.iter().enumerate().filter(|_| self.attractors.len() <= Ink::SERIES_COUNT);
        let mut series = named.map(|(index, attractor)| key(&name(attractor), Ink::Tint(index))).collect_vec();
        series.extend(self.regions.contains(&UNSETTLED).then(|| key("not settled", Ink::Grid)));
        series.extend(self.regions.iter().any(|region| region.is_nan()).then(|| key("diverged", Ink::Paper)));
        series.extend(markers(&self.attractors, |point| Some([point[0], point[1]])));
        series
    }
}

/// A final point from each of the cells, of size `reach`, in which the most runs end.
fn commonest_ends(sweep: &Sweep, reach: [f64; 2]) -> impl Iterator<Item = &[f64]> {
    let mut counts = BTreeMap::new();
    for end in (0..sweep.values.len()).filter(|&run| sweep.values[run].is_finite()).map(|run| sweep.point(run)) {
        let (count, _) = counts.entry([0, 1].map(|i| (end[i] / reach[i]).round() as i64)).or_insert((0usize, end));
        *count += 1;
    }
    counts.into_values().sorted_by_key(|&(count, _)| Reverse(count)).take(MOST_BASINS).map(|(_, end)| end)
}

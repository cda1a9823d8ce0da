//! Values over a grid, and the levels that show their shape.

use super::spread::{Range, extent, quantile, sorted_finite};
use super::ticks::{decimal, multiples};

#[derive(Clone, Debug, Default)]
pub struct Field {
    pub label: String,
    /// Both ascend.
    pub xs: Vec<f64>,
    pub ys: Vec<f64>,
    /// Row by row, from the lowest `y`. What is not finite stays blank.
    pub values: Vec<f64>,
}

impl Field {
    pub(super) fn at(&self, column: usize, row: usize) -> f64 {
        self.values[row * self.xs.len() + column]
    }

    pub(super) fn row(&self, row: usize) -> &[f64] {
        &self.values[row * self.xs.len()..][..self.xs.len()]
    }

    /// The values in order; of a large grid, an even sample.
    fn sorted(&self) -> Vec<f64> {
        const SAMPLE: usize = 20_000;
        let stride = (self.values.len() / SAMPLE) | 1;
        sorted_finite(self.values.iter().copied().step_by(stride))
    }

    /// The range of the values, without the spike of a pole.
    pub(super) fn range_without_poles(&self) -> Option<Range> {
        let whole = extent(self.values.iter().copied())?;
        let sorted = self.sorted();
        let [low, high] = [0.02, 0.98].map(|share| quantile(&sorted, share));
        // A peak that the grid resolves has many values near its top, and a pole has not.
        let [near_low, near_high] = [0.002, 0.998].map(|share| quantile(&sorted, share));
        let has_gaps = self.values.iter().any(|value| !value.is_finite());
        let trim = |end: f64, near: f64, edge: f64| {
            let length = (end - edge).abs();
            let is_pole = length > 3.0 * (high - low) && (has_gaps || length > 5.0 * (near - edge).abs());
            if is_pole { edge } else { end }
        };
        let trimmed = [trim(whole[0], near_low, low), trim(whole[1], near_high, high)];
        Some(if trimmed[0] < trimmed[1] { trimmed } else { whole })
    }

    fn highest_on_border(&self) -> f64 {
        let (right, top) = (self.xs.len() - 1, self.ys.len() - 1);
        let sides = (0..=top).flat_map(|row| [(0, row), (right, row)]);
        let border = sides.chain((0..=right).flat_map(|column| [(column, 0), (column, top)]));
        border.map(|(column, row)| self.at(column, row)).fold(f64::NAN, f64::max)
    }

    /// About `count` round levels, ascending.
    ///
    /// Values that fill their range evenly get even levels. Otherwise most levels are spaced by the area below
    /// them, which crowds them into a narrow valley and spreads them over a flat bowl.
    pub(super) fn levels(&self, count: usize) -> Vec<f64> {
        let sorted = self.sorted();
        let Some([low, high]) = self.range_without_poles().filter(|[low, high]| high - low > 1e-14 * high.abs()) else {
            return Vec::new();
        };
        let height = |value: f64| ((value - low) / (high - low)).clamp(0.0, 1.0);
        let [lower, median, upper] = [0.25, 0.5, 0.75].map(|share| height(quantile(&sorted, share)));
        let bottom_heavy = median < 0.4;
        // The tails of an isolated peak are too faint to deserve levels.
        let is_peak = height(self.highest_on_border()) < 0.2 && self.values.iter().all(|&value| value <= high);
        if is_peak || (!bottom_heavy && upper - lower > 0.15) {
            return multiples([low, high], count, false)
                .into_iter()
                .filter(|&level| low < level && level < high)
                .collect();
        }
        // A level's rank mixes the share of the area below it with its height. The power favours the valley floor.
        let (by_area, power) = if bottom_heavy { (0.8, 0.42) } else { (0.55, 1.0) };
        let rank =
            |i: usize| by_area * (i as f64 / sorted.len() as f64).powf(power) + (1.0 - by_area) * height(sorted[i]);
        let ranks: Vec<f64> = (0..sorted.len()).map(rank).collect();
        let value = |level: f64| {
            let index = ranks.partition_point(|&rank| rank < level / (count + 1) as f64);
            sorted.get(index).copied().unwrap_or(high)
        };
        let round = |k: f64| {
            let slack = 0.01 * (value(k) - value(k - 2.0)).max(0.1 * (value(k) - low));
            roundest(value(k), [value(k - 0.3).min(value(k) - slack), value(k + 0.3).max(value(k) + slack)])
        };
        let mut levels: Vec<f64> = (1..=count).map(|k| round(k as f64)).filter(|&level| level > low).collect();
        // Levels a rounding error apart would trace noise.
        levels.dedup_by(|next, last| *next - *last <= 1e-9 * last.abs());
        levels
    }
}

/// The number with the fewest digits near `value` in `range`.
fn roundest(value: f64, [low, high]: Range) -> f64 {
    if low <= 0.0 && 0.0 <= high {
        return 0.0;
    }
    let magnitude = value.abs().log10().floor() as i32;
    let steps = (magnitude - 12..=magnitude + 1).rev().flat_map(|exponent| [(5, exponent), (1, exponent)]);
    let mut candidates = steps.map(|(lead, exponent)| {
        decimal(((value / decimal(lead, exponent)).round() as i64).saturating_mul(lead), exponent)
    });
    candidates.find(|candidate| (low..=high).contains(candidate)).unwrap_or(value)
}

/// The height from 0 to 1 at which a value is coloured, among `levels`.
pub(super) fn band(levels: &[f64], value: f64) -> f64 {
    levels.partition_point(|&level| level <= value) as f64 / levels.len().max(1) as f64
}

//! Axes: their ranges, their ticks, and where a value falls on the page.

use itertools::Itertools;

use super::geometry::{Point, Rect};

pub type Range = [f64; 2];

/// Ranges stop here, so that their widths and margins stay finite.
const LARGEST: f64 = 1e300;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Scale {
    #[default]
    Linear,
    Log,
}

impl Scale {
    pub fn forward(self, value: f64) -> f64 {
        if self == Scale::Log { value.log10() } else { value }
    }

    pub fn backward(self, position: f64) -> f64 {
        if self == Scale::Log { 10f64.powf(position) } else { position }
    }

    /// The value that lies `share` of the way along `range`.
    pub fn between(self, [low, high]: Range, share: f64) -> f64 {
        self.backward(self.forward(low) * (1.0 - share) + self.forward(high) * share)
    }

    /// `count` values at even distances on the page, ends included.
    pub fn spread(self, range: Range, count: usize) -> Vec<f64> {
        let ([low, high], last) = (range.map(|end| self.forward(end)), (count - 1).max(1));
        // Dividing last keeps whole numbers, and zero, exact.
        let inner = |i: usize| self.backward((low * (last - i) as f64 + high * i as f64) / last as f64);
        (0..count).map(|i| if i % last == 0 { range[i / last] } else { inner(i) }).collect()
    }

    /// `range` with a margin of `share` of its width on each side; a single value gets room around it.
    pub fn widen(self, range: Range, share: f64) -> Range {
        let [low, high] = range.map(|end| self.forward(end));
        let margin = match high - low {
            width if width > 1e-13 * high.abs().max(1e-290) => share * width,
            _ if self == Scale::Log || high.abs() < 1e-290 => 1.0,
            _ => 0.1 * high.abs(),
        };
        let smallest = if self == Scale::Log { f64::MIN_POSITIVE } else { -LARGEST };
        [self.backward(low - margin).clamp(smallest, LARGEST / 2.0), self.backward(high + margin).min(LARGEST)]
    }

    /// Logarithmic for values that are never negative and span more than `ratio`.
    pub fn suiting(values: impl IntoIterator<Item = f64>, ratio: f64) -> Scale {
        match extent(values.into_iter().filter(|&value| value != 0.0)) {
            Some([low, high]) if low > 0.0 && high > ratio * low => Scale::Log,
            _ => Scale::Linear,
        }
    }
}

#[derive(Clone, Debug, Default)]
pub struct Axis {
    pub label: String,
    /// Fits the series when absent.
    pub range: Option<Range>,
    pub scale: Scale,
    /// Counts something, so that ticks fall on whole numbers.
    pub whole: bool,
}

impl Axis {
    pub fn new(label: impl Into<String>) -> Self {
        Self { label: label.into(), ..Self::default() }
    }

    pub fn over(self, range: Range) -> Self {
        Self { range: Some(range), ..self }
    }

    pub fn scaled(self, scale: Scale) -> Self {
        Self { scale, ..self }
    }

    pub(super) fn range_for(&self, values: impl Iterator<Item = f64>, margin: f64) -> Range {
        self.range.unwrap_or_else(|| {
            let drawable = values.filter(|&value| self.scale.forward(value).is_finite());
            self.scale.widen(extent(drawable).unwrap_or([1.0, 1.0]), margin)
        })
    }

    /// About `wanted` round values in `range`, with their labels.
    pub(super) fn ticks(&self, range: Range, wanted: usize) -> Vec<(f64, String)> {
        let [low, high] = range;
        let decades = (high.log10() - low.log10()).abs();
        if self.scale == Scale::Linear || decades < 0.9 {
            // One tick gives no scale.
            let choices = (wanted..wanted + 3).map(|wanted| multiples(range, wanted, self.whole));
            let values = choices.find_or_last(|values| values.len() > 1).unwrap_or_default();
            let decimals = |value: &f64| number(*value).split_once('.').map_or(0, |(_, digits)| digits.len());
            let decimals = values.iter().map(decimals).max().unwrap_or(0);
            let plain = values.iter().all(|&value| is_plain(value));
            let label =
                |value: f64| if plain { format!("{value:.decimals$}").replace('-', "−") } else { number(value) };
            return values.into_iter().map(|value| (value, label(value))).collect();
        }
        let fine = decades * 3.0 <= wanted as f64 + 1.0;
        let exponents = multiples([low.log10().floor(), high.log10()], wanted + 1, true);
        let leads: &[i64] = if fine { &[1, 2, 5] } else { &[1] };
        let values =
            exponents.iter().flat_map(|&exponent| leads.iter().map(move |&lead| decimal(lead, exponent as i32)));
        let plain = low >= 5e-4 && high <= 2e4;
        let label = |value| if plain { number(value) } else { scientific(value) };
        values.filter(|value| (low * 0.999..=high * 1.001).contains(value)).map(|value| (value, label(value))).collect()
    }
}

/// The multiples in `range` of 1, 2 or 5 times a power of ten, about `wanted` of them.
pub(super) fn multiples([low, high]: Range, wanted: usize, whole: bool) -> Vec<f64> {
    let finest = if whole { 1.0 } else { 1e-15 * low.abs().max(high.abs()).max(1e-290) };
    let rough = ((high - low) / wanted.max(2) as f64).max(finest);
    let exponent = rough.log10().floor() as i32;
    let lead = [1, 2, 5].into_iter().find(|&lead| decimal(lead, exponent) * 1.3 >= rough).unwrap_or(10);
    let step = decimal(lead, exponent);
    let (first, last) = ((low / step - 1e-9).ceil() as i64, (high / step + 1e-9).floor() as i64);
    (first..=last).take(4 * wanted + 8).map(|k| decimal(k.saturating_mul(lead), exponent)).collect()
}

/// The number nearest to `digits × 10^exponent`, which therefore prints short.
pub(super) fn decimal(digits: i64, exponent: i32) -> f64 {
    format!("{digits}e{exponent}").parse().unwrap_or(f64::NAN)
}

fn is_plain(value: f64) -> bool {
    value == 0.0 || (1e-4..1e6).contains(&value.abs())
}

/// A round number as a label.
pub(super) fn number(value: f64) -> String {
    if is_plain(value) { value.to_string().replace('-', "−") } else { scientific(value) }
}

fn scientific(value: f64) -> String {
    let text = format!("{value:e}");
    let (lead, exponent) = text.split_once('e').unwrap_or((&text, "0"));
    let raise = |digit: char| digit.to_digit(10).and_then(|d| "⁰¹²³⁴⁵⁶⁷⁸⁹".chars().nth(d as usize)).unwrap_or('⁻');
    let power: String = "10".chars().chain(exponent.chars().map(raise)).collect();
    if lead == "1" { power } else { format!("{}×{power}", lead.replace('-', "−")) }
}

/// The least and greatest of the finite values.
pub fn extent(values: impl IntoIterator<Item = f64>) -> Option<Range> {
    let finite = values.into_iter().filter(|value| value.abs() < LARGEST);
    finite.map(|value| [value, value]).reduce(|a, b| [a[0].min(b[0]), a[1].max(b[1])])
}

pub fn sorted_finite(values: impl IntoIterator<Item = f64>) -> Vec<f64> {
    let mut sorted: Vec<f64> = values.into_iter().filter(|value| value.abs() < LARGEST).collect();
    sorted.sort_unstable_by(f64::total_cmp);
    sorted
}

/// The value `share` of the way through `sorted`, or NaN if there is none.
pub fn quantile(sorted: &[f64], share: f64) -> f64 {
    let position = share * sorted.len().saturating_sub(1) as f64;
    match (sorted.get(position.floor() as usize), sorted.get(position.ceil() as usize)) {
        (Some(&below), Some(&above)) if below == above => below,
        (Some(&below), Some(&above)) => below * (1.0 - position.fract()) + above * position.fract(),
        _ => f64::NAN,
    }
}

/// Places a panel's values in a rectangle of the page.
#[derive(Clone, Copy)]
pub(super) struct Frame {
    pub area: Rect,
    pub ranges: [Range; 2],
    pub scales: [Scale; 2],
}

impl Frame {
    pub fn x(&self, value: f64) -> f64 {
        self.area.left + share(self.scales[0], self.ranges[0], value) * self.area.width()
    }

    pub fn y(&self, value: f64) -> f64 {
        self.area.bottom - share(self.scales[1], self.ranges[1], value) * self.area.height()
    }

    pub fn place(&self, [x, y]: Point) -> Point {
        [self.x(x), self.y(y)]
    }
}

/// How far along `range` a value lies. Zero lies just off a logarithmic axis, so a line to it leaves the picture.
pub(super) fn share(scale: Scale, range: Range, value: f64) -> f64 {
    let [low, high] = range.map(|end| scale.forward(end));
    if scale == Scale::Log && value == 0.0 { -0.02 } else { (scale.forward(value) - low) / (high - low) }
}

//! Round numbers along an axis, and their labels.

use itertools::Itertools;
use plotters::coord::ranged1d::{KeyPointHint, NoDefaultFormatting, Ranged, ValueFormatter};
use plotters::coord::types::{RangedCoordf64, RangedCoordi64};

use super::axis::{Axis, Scale};
use super::font::text_width;
use super::spread::Range;

pub(super) const TICK_LENGTH: f64 = 4.0;

#[derive(Clone)]
pub(super) struct Tick {
    /// How far along the axis it lies, from 0 to 1.
    pub share: f64,
    pub label: String,
}

/// An axis as plotters sees it. It runs from 0 to 1, since plotters' own lose the ticks below `f64::EPSILON`.
#[derive(Clone)]
pub(super) struct Ticks(pub Vec<Tick>);

impl Ticks {
    /// The width of the widest label.
    pub fn width(&self, size: f64) -> f64 {
        self.0.iter().map(|tick| text_width(&tick.label, size)).fold(0.0, f64::max)
    }

    pub fn reversed(self) -> Self {
        Self(self.0.into_iter().map(|tick| Tick { share: 1.0 - tick.share, ..tick }).collect())
    }

    /// Without the labels that would touch the one before, on a horizontal axis of `length`.
    pub fn thinned(mut self, length: f64, size: f64) -> Self {
        let mut free_from = f64::NEG_INFINITY;
        for tick in &mut self.0 {
            let (centre, half) = (tick.share * length, (text_width(&tick.label, size) + size / 2.0) / 2.0);
            if centre - half < free_from {
                tick.label.clear();
            } else {
                free_from = centre + half;
            }
        }
        self
    }

    pub fn unlabelled(self) -> Self {
        Self(self.0.into_iter().map(|tick| Tick { label: String::new(), ..tick }).collect())
    }

    pub fn label(&self, share: f64) -> String {
        self.0.iter().find(|tick| tick.share == share).map(|tick| tick.label.clone()).unwrap_or_default()
    }
}

impl Ranged for Ticks {
    type FormatOption = NoDefaultFormatting;
    type ValueType = f64;

    fn map(&self, share: &f64, limits: (i32, i32)) -> i32 {
        RangedCoordf64::from(self.range()).map(share, limits)
    }

    /// There are no minor ticks.
    fn key_points<Hint: KeyPointHint>(&self, hint: Hint) -> Vec<f64> {
        self.0.iter().filter(|_| !hint.weight().allow_light_points()).map(|tick| tick.share).collect()
    }

    fn range(&self) -> std::ops::Range<f64> {
        0.0..1.0
    }
}

impl ValueFormatter<f64> for Ticks {
    fn format_ext(&self, share: &f64) -> String {
        self.label(*share)
    }
}

impl Axis {
    /// About `wanted` ticks in `range`.
    pub(super) fn ticks(&self, range: Range, wanted: usize) -> Ticks {
        let decades = (range[1].log10() - range[0].log10()).abs();
        let labelled = if self.scale == Scale::Linear || decades < 0.9 {
            even(range, wanted, self.whole)
        } else {
            logarithmic(range, decades, wanted)
        };
        let ticks = labelled
            .into_iter()
            .map(|(value, label)| Tick { share: self.scale.share(range, value).clamp(0.0, 1.0), label });
        Ticks(ticks.filter(|tick| !tick.share.is_nan()).collect())
    }

    /// Ticks about `spacing` apart along a horizontal axis of `length`, or fewer if their labels would touch.
    pub(super) fn ticks_across(&self, range: Range, length: f64, spacing: f64, width: impl Fn(&str) -> f64) -> Ticks {
        let choices = (2..=((length / spacing) as usize).max(2)).rev().map(|wanted| self.ticks(range, wanted));
        let fits = |Ticks(ticks): &Ticks| ticks.iter().all(|tick| width(&tick.label) * ticks.len() as f64 <= length);
        choices.find_or_last(fits).unwrap_or(Ticks(Vec::new()))
    }
}

/// Evenly spaced, and labelled with equally many decimals.
fn even(range: Range, wanted: usize, whole: bool) -> Vec<(f64, String)> {
    // One tick gives no scale.
    let choices = (wanted..wanted + 3).map(|wanted| multiples(range, wanted, whole));
    let values = choices.find_or_last(|values| values.len() > 1).unwrap_or_default();
    let decimals = |value: &f64| number(*value).split_once('.').map_or(0, |(_, digits)| digits.len());
    let decimals = values.iter().map(decimals).max().unwrap_or(0);
    let plain = values.iter().all(|&value| is_plain(value));
    let label = |value: f64| if plain { format!("{value:.decimals$}").replace('-', "−") } else { number(value) };
    values.into_iter().map(|value| (value, label(value))).collect()
}

/// Powers of ten, and twice and five times those where there is room.
fn logarithmic([low, high]: Range, decades: f64, wanted: usize) -> Vec<(f64, String)> {
    let leads: &[i64] = if decades * 3.0 <= wanted as f64 + 1.0 { &[1, 2, 5] } else { &[1] };
    let exponents = multiples([low.log10().floor(), high.log10()], wanted + 1, true);
    let values = exponents.iter().flat_map(|&exponent| leads.iter().map(move |&lead| decimal(lead, exponent as i32)));
    let label = if low >= 5e-4 && high <= 2e4 { number } else { scientific };
    let in_range = values.filter(|value| (low * 0.999..=high * 1.001).contains(value));
    in_range.map(|value| (value, label(value))).collect()
}

/// The multiples in `range` of 1, 2 or 5 times a power of ten, about `wanted` of them.
pub(super) fn multiples([low, high]: Range, wanted: usize, whole: bool) -> Vec<f64> {
    // plotters chooses among integers, in a unit of about a thousandth of the range, so that its choice is exact.
    let finest = if whole { 1.0 } else { 1e-15 * low.abs().max(high.abs()).max(1e-290) };
    let exponent = ((high - low) / 1e3).max(finest).log10().floor() as i32;
    let unit = decimal(1, exponent);
    let [first, last] = [(low / unit - 1e-6).ceil(), (high / unit + 1e-6).floor()];
    if !(first <= last && first.abs().max(last.abs()) < 1e17) {
        return Vec::new();
    }
    let most = (1.3 * wanted.max(2) as f64).round() as usize + 1;
    let chosen = RangedCoordi64::from(first as i64..last as i64).key_points(most);
    // It rounds a negative end towards zero, which can lie outside.
    chosen.into_iter().filter(|&units| units <= last as i64).map(|units| decimal(units, exponent)).collect()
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

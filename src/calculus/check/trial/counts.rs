//! Trying a claim about sums with more and more terms.

use fastrand::Rng;
use itertools::Itertools;

use super::screen::Screen;
use super::{Refutation, Trial};
use crate::calculus::check::sample::{exact_point, own_counts, size};
use crate::calculus::check::whole_symbols;
use crate::diagnostic::{Result, interrupt};
use crate::expr::Symbol;

/// Every count is tried up to this one, and from there they double.
const EVERY_COUNT: u64 = 128;
const LARGEST_COUNT: u64 = 1 << 40;
/// The choices of the other symbols at each count.
const SETTINGS: usize = 6;
/// Floating point is given up once it has suspected so many points at which the claim holds.
const MAX_FALSE_ALARMS: usize = 12;
/// How many doublings a margin must have shrunk over to have a trend.
const TREND: usize = 6;

pub enum Counted {
    Refuted(Refutation),
    /// It holds up to this count. If the margin is on its way to running out, that says little.
    Holds {
        largest: u64,
        is_running_out: bool,
    },
}

impl Trial<'_> {
    /// For a trial whose counts are still symbols. The other symbols take their values from the `known` points.
    pub fn search_counts(&mut self, known: &[Vec<(Symbol, f64)>], mut operations: u64) -> Result<Option<Counted>> {
        let Some(screen) = Screen::new(&self.claim, &self.variables) else { return Ok(None) };
        let whole = whole_symbols(&[self.original.formulas(), vec![&self.original.given]].concat());
        let settings = if self.variables.len() > 1 { SETTINGS } else { 1 };
        let own = own_counts(&[&self.claim.left, &self.claim.right, &self.claim.given]);
        let doubling = std::iter::successors(Some(EVERY_COUNT), |n| Some(2 * n)).take_while(|&n| n <= LARGEST_COUNT);
        let (mut largest, mut false_alarms, mut margins) = (None, 0, Vec::new());
        for count in (1..EVERY_COUNT).chain(own.iter().copied()).chain(doubling).sorted().dedup() {
            interrupt::check()?;
            let cost = size(&self.claim.left, Some(count)).saturating_add(size(&self.claim.right, Some(count)));
            let Some(left) = operations.checked_sub(cost.saturating_mul(2 * settings as u64)) else { break };
            operations = left;
            let mut least = f64::INFINITY;
            for point in (0..settings).map(|setting| self.setting(setting, count, &whole, known)).collect_vec() {
                let Some(margin) = screen.at(&point) else { continue };
                (largest, least) = (Some(count), least.min(margin.absolute));
                let is_suspect = margin.is_suspect() && false_alarms < MAX_FALSE_ALARMS;
                // A tie or a tiny difference escapes floating point, and is likeliest at the claim's own numbers.
                let is_tie = self.claim.test.is_some() && margin.absolute == 0.0 && count < EVERY_COUNT;
                if is_suspect || is_tie || own.contains(&count) {
                    self.renew_allowance();
                    let point = exact_point(&self.variables, &point, 0.0);
                    if let Some(refutation) = self.confirm(point, is_suspect && false_alarms == 0)? {
                        return Ok(Some(Counted::Refuted(refutation)));
                    }
                    false_alarms += usize::from(is_suspect);
                }
            }
            margins.extend((count.is_power_of_two() && least.is_finite()).then_some(least));
        }
        let is_running_out = self.claim.test.is_some() && false_alarms == 0 && is_running_out(&margins);
        Ok(largest.map(|largest| Counted::Holds { largest, is_running_out }))
    }

    /// One whole symbol is `count`, and the others are near it, near 1, or between.
    fn setting(&self, setting: usize, count: u64, whole: &[Symbol], known: &[Vec<(Symbol, f64)>]) -> Vec<f64> {
        let mut rng = Rng::with_seed(setting as u64);
        let known = known.get(setting * known.len() / SETTINGS).map_or(&[][..], Vec::as_slice);
        let value = |variable: &Symbol| match whole.iter().position(|symbol| symbol == variable) {
            Some(place) if place == setting % whole.len() => count as f64,
            Some(_) => [1, 2, count / 2, count - 1, count][rng.usize(..5)].max(1) as f64,
            None => known.iter().find(|(symbol, _)| symbol == variable).map_or(0.5, |(_, x)| *x),
        };
        self.variables.iter().map(value).collect()
    }
}

/// Whether the margins at doubling counts fall steadily, and Aitken's extrapolation puts their limit well below zero.
fn is_running_out(margins: &[f64]) -> bool {
    let Some(recent) = margins.last_chunk::<TREND>() else { return false };
    let falls = recent.iter().tuple_windows().map(|(before, after)| before - after).collect_vec();
    let ratio = falls.iter().tuple_windows().map(|(before, after)| after / before).fold(1.0, f64::min);
    let (margin, fall) = (recent[TREND - 1], falls[TREND - 2]);
    falls.iter().all(|&fall| fall > 1e-9 * margin.abs()) && margin > 0.0 && fall * ratio > 2.0 * margin * (1.0 - ratio)
}

//! The stable range and the best settings, by search.
//!
//! A spectral radius has kinks and cusps just where it is least, so each option is scanned and then narrowed by golden
//! sections, one search inside another.

use itertools::Itertools;

use super::{Iteration, Minimum};
use crate::diagnostic::{Result, interrupt};

const GOLDEN: f64 = 0.618_033_988_749_894_9;
const SECTIONS: usize = 56;
/// A rate within this of 1 may be 1.
const ROUNDING: f64 = 1e-12;
/// An option is changed only if that gains this share of the speed, so that one that merely repeats another stays.
const WORTHWHILE: f64 = 1e-4;
const MOST_ADDED_MODES: usize = 4;
/// Three searches, one inside another, are for a matrix of up to this many rows.
const MOST_ROWS_FOR_THREE: usize = 4;

fn decades(low: f64, high: f64, each: f64) -> impl Iterator<Item = f64> {
    ((each * low.log10()).floor() as i32..=(each * high.log10()).ceil() as i32)
        .map(move |k| 10_f64.powf(f64::from(k) / each))
}

/// Learning rates come in the units of 1 over the Hessian, or like Newton's in none.
fn learning_rates(minimum: &Minimum, each: f64) -> Vec<f64> {
    let least = minimum.eigenvalues.iter().copied().find(|&value| value > 0.0).unwrap_or(1.0);
    decades(1e-10 / minimum.extremes()[1].max(1.0), 1e6 / least.min(1.0), each).collect()
}

/// For any other option: shares, which may lie very near 1, and numbers of the size that it was given.
fn other_values(given: f64, now: f64) -> Vec<f64> {
    let shares = (0..=10).map(|k| f64::from(k) / 10.0).chain(decades(1e-5, 0.03, 2.0).map(|rest| 1.0 - rest));
    let size = if given == 0.0 { 1.0 } else { given.abs() };
    let sizes = decades(1e-2 * size, 1e2 * size, 2.0).map(|value| value.copysign(given));
    shares.chain(sizes).chain([now]).sorted_by(f64::total_cmp).dedup().collect()
}

/// The least and the greatest value of an option for which every mode that has curvature shrinks.
pub fn stable_range(iteration: &Iteration, option: usize, minimum: &Minimum) -> Result<Option<[f64; 2]>> {
    // A flatter mode is stable just when this one is, but shrinks by less than rounding error.
    let flattest = if iteration.is_modal { 1e-8 * minimum.extremes()[1] } else { 0.0 };
    let modes = iteration.modes.iter().filter(|&&mode| mode > 0.0).map(|mode| mode.max(flattest)).collect_vec();
    let mut settings = iteration.settings.clone();
    let values = learning_rates(minimum, 8.0).into_iter().chain([settings[option]]).filter(|&value| value > 0.0);
    let values = values.sorted_by(f64::total_cmp).collect_vec();
    let mut rate = |value: f64| {
        settings[option] = value;
        interrupt::check().map(|()| iteration.rate(&settings, &modes))
    };
    let rates: Vec<f64> = values.iter().map(|&value| rate(value)).try_collect()?;
    let Some(last) = rates.iter().rposition(|&rate| rate < 1.0 - ROUNDING) else { return Ok(None) };
    let below = rates[..last].iter().rposition(|&rate| rate > 1.0 + 1e3 * ROUNDING);
    let mut edge = |mut inside: f64, mut outside: f64| {
        for _ in 0..60 {
            let middle = inside.midpoint(outside);
            *if rate(middle)? < 1.0 { &mut inside } else { &mut outside } = middle;
        }
        Ok(outside)
    };
    let high: Result<f64> = values.get(last + 1).map_or(Ok(f64::INFINITY), |&outside| edge(values[last], outside));
    Ok(Some([below.map_or(Ok(0.0), |below| edge(values[below + 1], values[below]))?, high?]))
}

/// The settings with the least rate, and the options that had to be changed. `None` if no setting is stable, or if the
/// rate falls for ever as the learning rate grows.
pub fn best(iteration: &Iteration, tunable: &[usize], minimum: &Minimum) -> Result<Option<(Vec<f64>, Vec<usize>)>> {
    let (modes, rates) = (&iteration.modes, learning_rates(minimum, 3.0));
    let mut search =
        Search { iteration, modes: vec![modes[0], modes[modes.len() - 1]], rates: &rates, first: tunable[0] };
    search.modes.dedup();
    // The two extreme modes nearly always decide. Any other that turns out slower joins them.
    loop {
        let (settings, varied) = search.over(tunable)?;
        let rate = |mode: &f64| iteration.rate(&settings, &[*mode]);
        let slowest = modes.iter().copied().max_by(|a, b| rate(a).total_cmp(&rate(b))).unwrap_or(modes[0]);
        if rate(&slowest) <= iteration.rate(&settings, &search.modes) + 1e-7
            || search.modes.len() > 2 + MOST_ADDED_MODES
        {
            let is_found = rate(&slowest) < 1.0 - ROUNDING && settings[tunable[0]] < rates[rates.len() - 2];
            return Ok(is_found.then_some((settings, varied)));
        }
        search.modes.push(slowest);
    }
}

struct Search<'a> {
    iteration: &'a Iteration,
    modes: Vec<f64>,
    rates: &'a [f64],
    /// The learning rate's place among the options.
    first: usize,
}

impl Search<'_> {
    /// Tunes the learning rate, then each other option together with it, and then the first two of those at once.
    fn over(&self, tunable: &[usize]) -> Result<(Vec<f64>, Vec<usize>)> {
        let (mut settings, mut varied) = (self.iteration.settings.clone(), vec![self.first]);
        let mut rate = self.nested(&[], &mut settings, SECTIONS)?;
        let is_small = self.iteration.jacobian.names.len() <= MOST_ROWS_FOR_THREE;
        let (singles, pair) = (tunable[1..].chunks(1), tunable.get(1..3).filter(|_| is_small));
        for options in singles.clone().chain(pair).chain(singles.filter(|_| tunable.len() > 2)) {
            let (mut trial, now) = (settings.clone(), settings[self.first]);
            let least = match options {
                [_] => self.nested(options, &mut trial, SECTIONS)?,
                _ => {
                    let rates = decades(now / 100.0, now * 100.0, 2.0).collect_vec();
                    Search { rates: &rates, modes: self.modes.clone(), ..*self }.nested(
                        options,
                        &mut trial,
                        SECTIONS / 2,
                    )?
                }
            };
            if rate - least > WORTHWHILE * (1.0 - rate.min(2.0)).abs() {
                (settings, rate) = (trial, least);
                varied.extend(options);
            }
        }
        Ok((settings, varied.into_iter().unique().collect()))
    }

    /// Sets the best values of the `options` and of the learning rate, and gives their rate.
    fn nested(&self, options: &[usize], settings: &mut [f64], sections: usize) -> Result<f64> {
        let Some((&option, inner)) = options.split_last() else {
            let mut rate = |value: f64| {
                settings[self.first] = value;
                interrupt::check().map(|()| self.iteration.rate(settings, &self.modes))
            };
            return lowest(self.rates, sections, &mut rate).and_then(rate);
        };
        let values = other_values(self.iteration.settings[option], settings[option]);
        let mut rate = |value: f64| {
            settings[option] = value;
            self.nested(inner, settings, sections)
        };
        lowest(&values, sections, &mut rate).and_then(rate)
    }
}

/// Where `f` is least, between the neighbours of the best of some ascending `values`.
fn lowest(values: &[f64], sections: usize, f: &mut dyn FnMut(f64) -> Result<f64>) -> Result<f64> {
    let heights: Vec<f64> = values.iter().map(|&value| f(value)).try_collect()?;
    let best = heights.iter().position_min_by(|a, b| a.total_cmp(b)).unwrap_or(0);
    let (mut a, mut b) = (values[best.saturating_sub(1)], values[(best + 1).min(values.len() - 1)]);
    let (mut x, mut least) = (values[best], heights[best]);
    for _ in 0..sections {
        let probe = x + (1.0 - GOLDEN) * if b - x > x - a { b - x } else { a - x };
        match f(probe)? {
            height if height < least => {
                *if probe > x { &mut a } else { &mut b } = x;
                (x, least) = (probe, height);
            }
            _ => *if probe > x { &mut b } else { &mut a } = probe,
        }
    }
    Ok(x)
}

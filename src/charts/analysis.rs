//! `plot analysis`: the rate of convergence over one option, or over two.

use itertools::Itertools;
use rayon::prelude::*;

use super::View;
use crate::diagnostic::digits::rounded;
use crate::diagnostic::{Result, interrupt};
use crate::fail;
use crate::optimize::analysis::{Analysis, Iteration};
use crate::output::figure::{Axis, Backdrop, Field, Figure, Ink, Marker, Panel, Scale, Series, Style};
use crate::workspace::experiments::Analyzed;

const CURVE_POINTS: usize = 601;
/// Grid points along each axis, and fewer if the matrix is large.
const SIDES: [usize; 2] = [241, 61];
/// Of more eigenvalues, only this many evenly chosen ones, with both ends, are looked at.
const MOST_MODES: usize = 9;

pub fn analysis(Analyzed { function, optimizer, analysis, .. }: &Analyzed, view: &View) -> Result<Figure> {
    let Ok(analysis) = analysis else {
        fail!("`{}` has no linearization, so it has no rate to plot", optimizer.label())
    };
    let (all, last) = (&analysis.iteration.modes, analysis.iteration.modes.len() - 1);
    let modes = (0..MOST_MODES).map(|k| all[k * last / (MOST_MODES - 1)]).dedup().collect_vec();
    let is_named = |option: &usize| {
        view.ranges.iter().any(|over| over.name.as_deref() == Some(analysis.iteration.options[*option].name()))
    };
    let chart = Chart { analysis, modes, view };
    let panel = match &analysis.tunable[..] {
        [] => fail!("the rate of `{}` depends on no option", optimizer.label()),
        [only] => chart.curve(*only)?,
        [first, others @ ..] => chart.map([*first, others.iter().copied().find(is_named).unwrap_or(others[0])])?,
    };
    Ok(Figure::new(format!("Rate of {} on {function}", optimizer.label()), vec![panel]))
}

struct Chart<'a> {
    analysis: &'a Analysis,
    modes: Vec<f64>,
    view: &'a View,
}

impl Chart<'_> {
    /// Wide enough for the present value, the best one, and the edge of stability.
    fn axis(&self, direction: usize, option: usize) -> Result<Axis> {
        let Analysis { iteration, stable, .. } = self.analysis;
        let limit = stable.as_ref().map(|(_, limit)| limit.value).filter(|limit| direction == 0 && limit.is_finite());
        let marked =
            [iteration.settings[option]].into_iter().chain(self.analysis.best_settings().map(|best| best[option]));
        let (low, high) = marked.chain(limit).fold((0.0, 0.0), |(low, high): (f64, f64), x| (low.min(x), high.max(x)));
        let is_share = direction == 1 && high < 1.0 && (high == 0.0 || high > 0.01);
        let high = if is_share || high == 0.0 { 1.0 } else { 1.3 * high };
        let axis = self.view.axis(direction, iteration.options[option].name(), Scale::Linear)?;
        let low = if axis.scale == Scale::Log { 1e-3 * high } else { 1.3 * low };
        Ok(axis.or_over([low, high]))
    }

    fn markers(&self, place: impl Fn(&[f64]) -> [f64; 2]) -> Vec<Series> {
        let marker = |name: &str, marker: Marker, settings: &[f64], rate: f64| {
            Series::marker(format!("{name}: {}", rounded(rate, 4)), marker, vec![place(settings)])
        };
        let best = self.analysis.best_settings().zip(self.analysis.best.as_ref());
        let best = best.map(|(settings, best)| marker("best", Marker::Star, &settings, best.rate.value));
        [marker("as set", Marker::Ring, &self.analysis.iteration.settings, self.analysis.rate)]
            .into_iter()
            .chain(best)
            .collect()
    }

    fn curve(&self, option: usize) -> Result<Panel> {
        let (iteration, x) = (&self.analysis.iteration, self.axis(0, option)?);
        let range = x.range.unwrap_or_default();
        let line = |modes: &[f64]| {
            let at = |value: f64| [value, iteration.rate(&with(iteration, &[(option, value)]), modes)];
            x.scale.spread(range, CURVE_POINTS).into_iter().map(at).collect_vec()
        };
        let mut series = vec![Series::new("", Ink::Muted, Style::Guide, range.map(|end| [end, 1.0]).into())];
        if let [least, .., greatest] = self.modes[..] {
            for (index, mode) in [least, greatest].into_iter().enumerate() {
                series.push(Series::new(
                    format!("eigenvalue {}", rounded(mode, 4)),
                    Ink::Series(2 + index),
                    Style::Guide,
                    line(&[mode]),
                ));
            }
        }
        series.push(Series::new("rate", Ink::Series(1), Style::Line, line(&self.modes)));
        series.extend(self.markers(|settings| [settings[option], iteration.rate(settings, &self.modes)]));
        let y = self.view.vertical("rate", Scale::Linear)?.labelled("factor of the error each step");
        let floor = if y.scale == Scale::Log { 1e-3 } else { 0.0 };
        Ok(Panel::new(x, y.or_over([floor, 1.1 * self.analysis.rate.clamp(1.2, 3.0)]), series))
    }

    fn map(&self, [across, up]: [usize; 2]) -> Result<Panel> {
        let (iteration, axes) = (&self.analysis.iteration, [self.axis(0, across)?, self.axis(1, up)?]);
        let modes = &self.modes;
        let side = SIDES[usize::from(iteration.jacobian.names.len() > 2)];
        let [xs, ys] = axes.each_ref().map(|axis| axis.scale.spread(axis.range.unwrap_or_default(), side));
        let at = |i: usize| {
            interrupt::check()
                .map(|()| iteration.rate(&with(iteration, &[(across, xs[i % side]), (up, ys[i / side])]), modes))
        };
        let rates: Vec<f64> = (0..side * side).into_par_iter().map(at).collect::<Result<_>>()?;
        let field = |value: fn(f64) -> f64| Field {
            label: "rate".into(),
            xs: xs.clone(),
            ys: ys.clone(),
            values: rates.iter().copied().map(value).collect(),
        };
        if rates.iter().all(|&rate| rate > 1.0) {
            fail!("no setting in this range is stable");
        }
        let mut series = self.markers(|settings| [settings[across], settings[up]]);
        series.push(Series::new("blank: unstable", Ink::Paper, Style::Swatch, Vec::new()));
        let [x, y] = axes;
        Ok(Panel::new(x, y, series)
            .over(Backdrop::Heat, field(|rate| if rate <= 1.0 + 1e-12 { rate } else { f64::NAN })))
    }
}

/// The present settings, with some changed.
fn with(iteration: &Iteration, changes: &[(usize, f64)]) -> Vec<f64> {
    let mut settings = iteration.settings.clone();
    changes.iter().for_each(|&(option, value)| settings[option] = value);
    settings
}

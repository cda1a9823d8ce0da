//! Random values for a parameter that suit its role and the scales of the data.

use std::f64::consts::{PI, TAU};

use fastrand::Rng;
use itertools::Itertools;

use super::Regression;
use super::periodogram::{self, extent};
use super::role::{Kind, Role};
use crate::diagnostic::Result;
use crate::eval::Formulas;
use crate::optimize::vector::zip;

/// After so many draws outside the bounds, a value is simply put within them.
const TRIES: usize = 12;

pub(super) struct Guesser<'a> {
    sample: &'a Regression,
    /// How many rows the sample was drawn from.
    all_rows: usize,
    pub roles: Vec<Role>,
    /// For each role, its term, partner and power.
    formulas: Vec<Formulas>,
    /// What the best fit so far leaves unexplained.
    residuals: Vec<f64>,
    /// For each role, the strongest frequencies in the residuals, in cycles over the data.
    cycles: Vec<Option<Vec<f64>>>,
    /// The same for the data themselves, which is set aside while residuals are aimed at.
    cycles_of_data: Option<Vec<Option<Vec<f64>>>>,
    pub random: Rng,
}

impl<'a> Guesser<'a> {
    pub fn new(sample: &'a Regression, all_rows: usize, roles: Vec<Role>) -> Result<Self> {
        let compile = |role: &Role| sample.compile(&[role.term.clone(), role.partner.clone(), role.power.clone()]);
        let formulas = roles.iter().map(compile).try_collect()?;
        let (residuals, cycles, random) = (centred(sample), vec![None; roles.len()], Rng::with_seed(0));
        Ok(Self { sample, all_rows, roles, formulas, residuals, cycles, cycles_of_data: None, random })
    }

    /// Draws later positions and frequencies toward these residuals.
    pub fn aim_at(&mut self, residuals: &[f64]) {
        self.residuals = residuals.to_vec();
        self.cycles_of_data.get_or_insert(std::mem::replace(&mut self.cycles, vec![None; self.roles.len()]));
    }

    /// Aims at the data themselves.
    pub fn forget(&mut self) {
        if let Some(cycles) = self.cycles_of_data.take() {
            (self.residuals, self.cycles) = (centred(self.sample), cycles);
        }
    }

    /// Gives the parameter of one role a new value within its bounds.
    pub fn redraw(&mut self, place: usize, point: &mut [f64]) {
        let parameter = self.roles[place].parameter;
        point[parameter] = 1.0;
        let [term, partner, power] = &self.sample.evaluate(&self.formulas[place], point)[..] else {
            unreachable!("a role has three formulas")
        };
        let (lower, upper) = self.sample.bounds.of(parameter);
        let mut value = 1.0;
        for _ in 0..TRIES {
            let factor = self.factor(place, term, partner);
            value = factor.abs().powf(power[0].recip()).copysign(factor);
            if value.is_finite() && (lower..=upper).contains(&value) {
                point[parameter] = value;
                return;
            }
        }
        let distance = if value.is_finite() { value.abs() } else { 1.0 };
        point[parameter] = match (lower.is_finite(), upper.is_finite()) {
            (true, true) => lower + self.random.f64() * (upper - lower),
            (false, true) => upper - distance,
            (true, false) => lower + distance,
            (false, false) => distance,
        };
    }

    /// What to multiply the term by.
    fn factor(&mut self, place: usize, term: &[f64], partner: &[f64]) -> f64 {
        let sign = if self.random.f64() < 0.6 { 1.0 } else { -1.0 };
        let (low, high) = extent(term);
        match self.roles[place].kind {
            Kind::Phase if self.random.bool() => sign * self.between(0.3, 10.0) / high.abs().max(low.abs()),
            Kind::Balance | Kind::Phase => {
                self.balance(&zip(partner, term, |partner, term| -partner / term), low == high, sign)
            }
            Kind::Base => (sign * self.between(0.1, 3.0) / self.distance(partner)).exp() / high,
            _ if low == high => sign * self.between(0.2, 5.0) / high.abs(),
            Kind::Argument => sign * self.between(0.1, 4.0) / self.distance(term),
            Kind::Frequency => self.whole_turn(place, term) / (high - low),
        }
    }

    /// The angle that a wave turns through over all the data: mostly that of a peak in the periodogram.
    fn whole_turn(&mut self, place: usize, term: &[f64]) -> f64 {
        let cycles = self.cycles[place].get_or_insert_with(|| periodogram::peaks(term, &self.residuals, self.all_rows));
        let mut peak = || cycles.get((self.random.f64().powi(2) * cycles.len() as f64) as usize).copied();
        match (peak().zip(peak()), self.random.u8(..12)) {
            (Some((cycles, _)), 0..5) => TAU * cycles,
            // A squared or rectified wave repeats twice in each turn.
            (Some((cycles, _)), 5) => PI * cycles,
            // Waves that multiply or modulate each other show as the sums and differences of their frequencies.
            (Some((a, b)), 6) => PI * (a + b),
            (Some((a, b)), 7) if a != b => PI * (a - b).abs(),
            (Some((a, b)), 8 | 9) if a != b => TAU * (a - b).abs(),
            _ => TAU * self.between(0.2, 1.0 + term.len().min(80) as f64 / 4.0),
        }
    }

    /// `cancelling` has, for each row, the factor at which the two terms cancel there.
    fn balance(&mut self, cancelling: &[f64], is_shift: bool, sign: f64) -> f64 {
        let (low, high) = extent(cancelling);
        let is_position = is_shift && low < high;
        // A position is most often at a row that stands out, else among the rows, or beyond them like a pole.
        match self.random.u8(..8) {
            0..3 if is_position => cancelling[self.conspicuous_row()],
            3 | 4 if is_position => low + self.random.f64() * (high - low),
            5 if is_position => {
                let beyond = (high - low) * self.between(0.003, 3.0);
                if self.random.bool() { low - beyond } else { high + beyond }
            }
            _ => {
                let size = self.any_size(cancelling.iter().map(|factor| factor.abs()).collect());
                sign * size * if self.random.u8(..4) == 0 { self.between(1e-3, 1e3) } else { self.between(0.2, 5.0) }
            }
        }
    }

    /// A row, drawn in proportion to its squared residual.
    fn conspicuous_row(&mut self) -> usize {
        let mut left = self.random.f64() * self.residuals.iter().map(|r| r * r).sum::<f64>();
        let reached = self.residuals.iter().position(|r| {
            left -= r * r;
            left <= 0.0
        });
        reached.unwrap_or(0)
    }

    /// How far some row is from the one nearest to zero: anything from the spacing of the rows to their whole range.
    fn distance(&mut self, values: &[f64]) -> f64 {
        let nearest = values.iter().copied().min_by(|a, b| a.abs().total_cmp(&b.abs())).unwrap_or(0.0);
        self.any_size(values.iter().map(|value| (value - nearest).abs()).collect())
    }

    /// One of the sizes, with those near either extreme well represented.
    fn any_size(&mut self, mut sizes: Vec<f64>) -> f64 {
        sizes.retain(|size| size.is_normal());
        let Some(last) = sizes.len().checked_sub(1) else { return 1.0 };
        let near_end = (self.between(1.0, sizes.len() as f64) as usize).min(last);
        let rank = [near_end, last - near_end, self.random.usize(..=last)][self.random.usize(..3)];
        *sizes.select_nth_unstable_by(rank, f64::total_cmp).1
    }

    /// Uniform in the logarithm.
    fn between(&mut self, low: f64, high: f64) -> f64 {
        low * (high / low).powf(self.random.f64())
    }
}

fn centred(sample: &Regression) -> Vec<f64> {
    let observed = &sample.observed.values;
    let mean = observed.iter().sum::<f64>() / observed.len() as f64;
    observed.iter().map(|y| y - mean).collect()
}

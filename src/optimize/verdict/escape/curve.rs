//! A curve on which each coordinate follows a power of a parameter `t`, and the formula's limit as `t` grows.

use std::cmp::Ordering;

use dashu_ratio::RBig;
use itertools::Itertools;

use super::Destination;
use super::floor::Floor;
use crate::calculus::expand;
use crate::calculus::limit::{leading_terms, multiplied_out};
use crate::diagnostic::digits::number;
use crate::eval::in_logistic_form;
use crate::expr::{Expr, Function, Number, Signature, Substitution, Symbol, rewrite};
use crate::interval::{Asymptotic, Asymptotics, Interval, Limit, Program};
use crate::optimize::Bounds;
use crate::optimize::symbolic::Flat;
use crate::optimize::vector::{largest, listed, times};

/// The samples of a curve: where the first is, and how many follow at each ratio.
const FIRST_REACH: f64 = 0.02;
const SAMPLES: [(usize, f64); 2] = [(80, 1.2), (12, 4.0)];
const SAMPLES_BEHIND: i32 = 180;

/// `constant + coefficient*t^power`
#[derive(Clone, Copy, PartialEq)]
pub struct Motion {
    pub constant: f64,
    pub coefficient: f64,
    pub power: i32,
}

#[derive(Clone, PartialEq)]
pub struct Curve {
    pub motions: Vec<Motion>,
    /// Where `t` begins, and how far it goes in a long move.
    pub first: f64,
    pub stride: f64,
}

impl Curve {
    /// The point after so many long moves.
    pub fn at(&self, reach: f64) -> Vec<f64> {
        let t = self.first + reach * self.stride;
        let offset =
            |motion: &Motion| if motion.coefficient == 0.0 { 0.0 } else { motion.coefficient * t.powi(motion.power) };
        self.motions.iter().map(|motion| motion.constant + offset(motion)).collect()
    }

    pub fn samples(&self) -> impl Iterator<Item = Vec<f64>> {
        let ratios = SAMPLES.into_iter().flat_map(|(count, ratio)| std::iter::repeat_n(ratio, count));
        ratios.scan(FIRST_REACH, |reach, ratio| Some(self.at(std::mem::replace(reach, *reach * ratio))))
    }

    /// From its start to where it would have come from: a few long moves back, or nearly to `t = 0` if it has powers.
    pub fn samples_behind(&self) -> impl Iterator<Item = Vec<f64>> {
        (0..SAMPLES_BEHIND).map(|k| match self.first {
            0.0 => self.at(-FIRST_REACH * (1.03_f64.powi(k) - 1.0)),
            first => self.at(first * (0.9_f64.powi(k) - 1.0) / self.stride),
        })
    }

    /// Whether doubles cannot follow it any further: a coordinate has overflowed, or reached its limit.
    pub fn has_ended_at(&self, point: &[f64]) -> bool {
        let has_arrived = |(motion, &x): (&Motion, &f64)| motion.power < 0 && x == motion.constant;
        largest(point) > f64::MAX.sqrt() || self.motions.iter().zip(point).any(has_arrived)
    }

    /// From the leading terms of the formula's parts; or if those cancel, by exact algebra.
    pub fn limit(&self, floor: &Floor, may_expand: bool) -> Limit {
        let Some(symbolic) = floor.problem.objective.symbolic() else { return Limit::Unknown };
        let point = self.motions.iter().map(|motion| motion.asymptotic()).collect_vec();
        match (symbolic.program().run(&mut Asymptotics, &point).limit(), may_expand.then(|| symbolic.flat()).flatten())
        {
            // A point that is only rounded to the pole misses it, and the exact one need not.
            (Limit::Finite(..), Some(flat)) if self.motions.iter().all(|motion| motion.power < 0) => self.exactly(flat),
            (Limit::Unknown | Limit::Finite(_, None), Some(flat)) => self.exactly(flat),
            (limit, _) => limit,
        }
    }

    fn exactly(&self, flat: &Flat) -> Limit {
        self.along(&flat.formula, &flat.variables).map_or(Limit::Unknown, |formula| limit(&formula))
    }

    /// Each coordinate, in the [`parameter`].
    pub fn formulas(&self) -> Vec<Expr> {
        let exact = |x: f64| Expr::from(Number::from(simplest_near(x, 0.0)));
        let path = |Motion { constant, coefficient, power }: &Motion| {
            exact(*constant) + exact(*coefficient) * Expr::from(parameter()).pow(*power)
        };
        self.motions.iter().map(path).collect()
    }

    fn along(&self, formula: &Expr, variables: &[Symbol]) -> Option<Expr> {
        Substitution::from_iter(variables.iter().copied().zip(self.formulas())).apply(formula).ok()
    }

    /// Where each coordinate that moves is going. `None` if one leaves its bounds.
    pub fn destinations(&self, floor: &Floor, bounds: &Bounds) -> Option<Vec<(usize, Destination)>> {
        let mut destinations = Vec::new();
        for (i, motion) in self.motions.iter().enumerate() {
            let end = match floor.solution(i) {
                Some((formula, variables)) => limit(&self.along(formula, variables)?),
                None => motion.asymptotic().limit(),
            };
            let (lower, upper) = bounds.of(i);
            let is_inside = |gap: Interval, side: Option<Ordering>| {
                gap.is_positive() || gap.low >= 0.0 && side >= Some(Ordering::Equal)
            };
            let destination = match end {
                Limit::MinusInfinity if lower.is_infinite() => Some(Destination::Infinity(-1.0)),
                Limit::PlusInfinity if upper.is_infinite() => Some(Destination::Infinity(1.0)),
                Limit::Finite(value, side)
                    if is_inside(value - Interval::point(lower.max(f64::MIN)), side)
                        && is_inside(Interval::point(upper.min(f64::MAX)) - value, side.map(Ordering::reverse)) =>
                {
                    (side != Some(Ordering::Equal)).then_some(Destination::Value(value.middle()))
                }
                _ => return None,
            };
            destinations.extend(destination.map(|destination| (i, destination)));
        }
        Some(destinations)
    }

    /// `None` for a move in one coordinate.
    pub fn in_words(&self, floor: &Floor, moving: usize) -> Option<String> {
        let free = || {
            self.motions
                .iter()
                .enumerate()
                .filter(|&(i, motion)| floor.solution(i).is_none() && motion.coefficient != 0.0)
        };
        let name = |i: usize| floor.problem.objective.name(i);
        let course = match free().map(|(_, motion)| motion.power).all_equal_value() {
            _ if free().count() < 2 => None,
            Ok(_) if floor.is_whole() => {
                let direction =
                    self.motions.iter().map(|motion| motion.coefficient * f64::from(motion.power)).collect_vec();
                Some(format!("the direction {}", listed(&times(largest(&direction).recip(), &direction), 4)))
            }
            _ => {
                let equation = |(i, Motion { constant, coefficient, power }): (usize, &Motion)| {
                    let start = if *constant == 0.0 { String::new() } else { format!("{} + ", number(*constant)) };
                    let power = if *power == 1 { String::new() } else { format!("^{power}") };
                    format!("{} = {start}{}*t{power}", name(i), number(*coefficient)).replace("+ -", "- ")
                };
                Some(free().map(equation).join(", "))
            }
        };
        Some(floor.equations().chain(course).join(", ")).filter(|words| moving > 1 && !words.is_empty())
    }
}

impl Motion {
    pub fn fixed(constant: f64) -> Self {
        Self { constant, coefficient: 0.0, power: 1 }
    }

    fn asymptotic(self) -> Asymptotic {
        Asymptotic::monomial(Interval::point(self.constant), Interval::point(self.coefficient), self.power.into())
    }
}

/// Under a name that nobody can type.
pub fn parameter() -> Symbol {
    Symbol::new("the parameter")
}

/// Of a formula in the parameter alone.
pub fn limit(formula: &Expr) -> Limit {
    let t = parameter();
    let of = |form: &Expr| {
        let growing = Asymptotic::monomial(Interval::ZERO, Interval::ONE, 1.0);
        Program::new(form, &Signature::scalars([t])).run(&mut Asymptotics, &[growing]).limit()
    };
    let is_settled = |limit: &Limit| !matches!(limit, Limit::Unknown | Limit::Finite(_, None));
    let mut latest = of(formula);
    let opened = (!is_settled(&latest)).then(|| multiplied_out(formula)).flatten();
    latest = opened.as_ref().map_or(latest, of);
    if !is_settled(&latest) {
        latest = leading_terms(opened.as_ref().unwrap_or(formula), t).as_ref().map_or(latest, of);
    }
    if !is_settled(&latest) {
        // `softplus(u) = u + softplus(-u)` shows the growing part, which another term may cancel.
        let apart = |part: Expr| match part.as_call(Function::Softplus) {
            Some([u]) if of(u) == Limit::PlusInfinity => Ok(u + (-u).apply(Function::Softplus)),
            _ => Ok(part),
        };
        let parted =
            in_logistic_form(formula).and_then(|form| rewrite(&form, apart)).ok().filter(|form| form != formula);
        latest = parted.and_then(|form| expand(&form).ok()).as_ref().map_or(latest, of);
    }
    latest
}

/// The fraction with the smallest denominator within `reach` of `x`, or that rounds to it.
pub fn simplest_near(x: f64, reach: f64) -> RBig {
    match [x - reach, x + reach].map(RBig::try_from) {
        [Ok(low), Ok(high)] if low < high => RBig::simplest_in(low, high),
        _ => RBig::simplest_from_f64(x).unwrap_or_default(),
    }
}

//! Limits as `t` tends to infinity, from a constant and the leading term of the rest. Where leading terms cancel, the
//! limit is unknown.

use std::cmp::Ordering;

use super::Interval;
use super::program::{Arithmetic, Exponent};
use super::range::Formulas;
use super::term::{Order, Term};
use crate::expr::Function;

/// `constant + rest`, for all large enough `t`.
#[derive(Clone, Copy, Debug)]
pub struct Asymptotic {
    constant: Interval,
    rest: Option<Term>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Limit {
    MinusInfinity,
    PlusInfinity,
    /// With the side that it is neared from, if that is known: `Equal` if it is attained.
    Finite(Interval, Option<Ordering>),
    Unknown,
}

impl Asymptotic {
    const UNKNOWN: Self = Self { constant: Interval::UNDEFINED, rest: None };

    /// `constant + coefficient*t^power`
    pub fn monomial(constant: Interval, coefficient: Interval, power: f64) -> Self {
        let term = Term { coefficient: Interval::ONE, order: Order::of_power(Interval::point(power)), is_exact: true };
        Self { constant, rest: term.scaled(coefficient) }
    }

    /// Something that stays within this range.
    pub fn within(range: Interval) -> Self {
        Term::bounded(range).into()
    }

    pub fn limit(self) -> Limit {
        match self.rest.map(|rest| (rest.trend(), rest.sign())) {
            _ if !self.is_known() => Limit::Unknown,
            None => Limit::Finite(self.constant, Some(Ordering::Equal)),
            Some((Some(Ordering::Less), side)) => Limit::Finite(self.constant, side),
            Some((Some(Ordering::Greater), Some(Ordering::Less))) => Limit::MinusInfinity,
            Some((Some(Ordering::Greater), Some(Ordering::Greater))) => Limit::PlusInfinity,
            Some(_) => Limit::Unknown,
        }
    }

    fn is_known(self) -> bool {
        self.constant.is_defined() && self.rest.is_none_or(|rest| rest.trend().is_some())
    }

    fn converges(self) -> bool {
        self.rest.is_none_or(|rest| rest.trend() == Some(Ordering::Less))
    }

    fn leading(self) -> Term {
        let constant = Term { is_exact: true, ..Term::bounded(Interval::ONE) }.scaled(self.constant);
        Term::sum(constant, self.rest).filter(|_| self.is_known()).unwrap_or(Term::UNKNOWN)
    }

    /// `f(c + d) = f(c) + f'(c) d (1 + o(1))`, if `d` dies away and f is smooth at `c`.
    fn linearized(self, value: Interval, slope: impl FnOnce() -> Interval) -> Option<Self> {
        let Some(rest) = self.rest else { return Some(Self { constant: value, rest: None }) };
        let slope = self.converges().then(slope).filter(|slope| slope.is_defined() && value.is_defined())?;
        Some(Self { constant: value, rest: Some(Term::new(rest.coefficient * slope, rest.order)) })
    }

    fn negated(self) -> Self {
        Asymptotics::mul(&Asymptotics::constant(-Interval::ONE), &self)
    }

    fn plus(self, constant: Interval) -> Self {
        Self { constant: self.constant + constant, ..self }
    }
}

impl From<Term> for Asymptotic {
    fn from(term: Term) -> Self {
        Self { constant: Interval::ZERO, rest: Some(term) }
    }
}

pub struct Asymptotics;

impl Asymptotics {
    /// A function whose argument grows, or dies away where the function has no derivative.
    fn far_out(&mut self, function: Function, u: Asymptotic) -> Asymptotic {
        let term = u.leading();
        let grows = term.trend() == Some(Ordering::Greater);
        match (function, term.sign()) {
            (Function::Exp, _) if grows => term.exp().into(),
            (Function::Ln, _) => term.ln().into(),
            (Function::Sin | Function::Cos, _) => Asymptotic::within(Interval::new(-1.0, 1.0)),
            (Function::Atan | Function::Erf, Some(Ordering::Less)) => self.far_out(function, u.negated()).negated(),
            (Function::Erfc, Some(Ordering::Less)) => {
                self.far_out(function, u.negated()).negated().plus(Interval::point(2.0))
            }
            (Function::Atan, Some(_)) if grows => {
                let reciprocal = Term::new(Interval::ONE, Order::CONSTANT).times(term.pow(Exponent::whole(-1)));
                Asymptotic::from(reciprocal).negated().plus(Interval::PI * 0.5)
            }
            (Function::Erf, Some(_)) => self.far_out(Function::Erfc, u).negated().plus(Interval::ONE),
            (Function::Erfc, Some(_)) if grows && term.order.power.is_positive() => {
                term.times(term).times(Term::bounded(-Interval::ONE)).exp().into()
            }
            // In `sinh/cosh` the side from which the limit is neared would cancel.
            (Function::Tanh, _) => {
                let two = Self::constant(Interval::point(2.0));
                Self::mul(&two, &self.call(Function::Sigmoid, &Self::mul(&two, &u))).plus(-Interval::ONE)
            }
            (Function::Coth, _) => {
                let tanh = self.call(Function::Tanh, &u);
                self.power(&tanh, Exponent::whole(-1))
            }
            (Function::Exp | Function::Atan | Function::Erf | Function::Erfc, _) => Asymptotic::UNKNOWN,
            _ => Formulas::of(function).definition().run(self, &[u]),
        }
    }
}

impl Arithmetic for Asymptotics {
    type Value = Asymptotic;

    fn constant(constant: Interval) -> Asymptotic {
        Asymptotic { constant, rest: None }
    }

    fn as_constant(u: &Asymptotic) -> Option<Interval> {
        u.rest.is_none().then_some(u.constant)
    }

    fn add(a: Asymptotic, b: &Asymptotic) -> Asymptotic {
        let sum = Asymptotic { constant: a.constant + b.constant, rest: Term::sum(a.rest, b.rest) };
        if a.is_known() && b.is_known() { sum } else { Asymptotic::UNKNOWN }
    }

    fn mul(a: &Asymptotic, b: &Asymptotic) -> Asymptotic {
        let across = [(a, b), (b, a)].map(|(one, other)| one.rest.and_then(|rest| rest.scaled(other.constant)));
        let rest = across.into_iter().fold(a.rest.zip(b.rest).map(|(a, b)| a.times(b)), Term::sum);
        let product = Asymptotic { constant: a.constant * b.constant, rest };
        if a.is_known() && b.is_known() { product } else { Asymptotic::UNKNOWN }
    }

    fn power(&mut self, base: &Asymptotic, exponent: Exponent) -> Asymptotic {
        let (c, p) = (base.constant, exponent.value);
        let is_regular = base.rest.is_none() || !c.contains(0.0) || p.as_integer() > Some(0) && !c.is_zero();
        let near = is_regular.then(|| base.linearized(c.pow(exponent), || p * c.pow(exponent.less_one())));
        near.flatten().unwrap_or_else(|| base.leading().pow(exponent).into())
    }

    fn call(&mut self, function: Function, u: &Asymptotic) -> Asymptotic {
        let (c, term) = (u.constant, u.leading());
        if !u.is_known() {
            return Asymptotic::UNKNOWN;
        }
        if function == Function::Floor && u.rest.is_some() {
            let floor = c.widened().apply(function);
            let is_level = u.converges() && floor.width() == 0.0;
            return if is_level {
                Self::constant(floor)
            } else {
                Self::add(Asymptotic::within(Interval::new(-1.0, 0.0)), u)
            };
        }
        match u.linearized(c.apply(function), || c.derivative(function, 1)) {
            Some(near) => near,
            None if term.trend() == Some(Ordering::Equal) => {
                let range = term.coefficient.widened();
                Asymptotic::within(range.apply(function).if_defined([range.derivative(function, 1)]))
            }
            None => self.far_out(function, *u),
        }
    }

    fn sign(&mut self, u: &Asymptotic) -> Option<Ordering> {
        if u.rest.is_none() { u.constant.sign() } else { u.leading().sign() }
    }

    fn abs(&mut self, u: &Asymptotic) -> Asymptotic {
        let term = u.leading();
        if u.rest.is_none() {
            Self::constant(u.constant.abs())
        } else {
            Term::new(term.coefficient.abs(), term.order).into()
        }
    }
}

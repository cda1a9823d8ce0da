//! Enclosures of the value, gradient and Hessian together, by forward differentiation.
//!
//! A kink or a root that is zero within the box is put in abs-normal form (Griewank, 2013): its value becomes one more
//! variable, which is 0 there, and what is left is smooth.

use std::cmp::Ordering;

use super::Interval;
use super::program::{Arithmetic, Exponent};
use crate::expr::{Function, Parity};

/// More switches than this at one point are not followed.
const MOST_SWITCHES: usize = 24;

/// Derivatives past the ends of the lists are zero.
#[derive(Clone, Debug)]
pub struct Jet {
    pub value: Interval,
    gradient: Vec<Interval>,
    /// The lower triangle, by rows.
    hessian: Vec<Interval>,
}

impl Jet {
    pub fn variable(coordinate: usize, value: Interval) -> Self {
        let gradient = (0..=coordinate).map(|i| Interval::point(f64::from(i == coordinate))).collect();
        Self { value, gradient, hessian: Vec::new() }
    }

    pub fn slope(&self, i: usize) -> Interval {
        self.gradient.get(i).copied().unwrap_or(Interval::ZERO)
    }

    pub fn curvature(&self, i: usize, j: usize) -> Interval {
        self.hessian.get(position(i, j)).copied().unwrap_or(Interval::ZERO)
    }

    pub fn shifted(self, amount: Interval) -> Self {
        Self { value: self.value + amount, ..self }
    }

    fn varies(&self) -> bool {
        !self.gradient.is_empty()
    }

    /// Adds the derivatives of `factor` times `other`.
    fn add_derivatives(&mut self, factor: Interval, other: &Self) {
        for (sums, terms) in [(&mut self.gradient, &other.gradient), (&mut self.hessian, &other.hessian)] {
            sums.resize(sums.len().max(terms.len()), Interval::ZERO);
            for (sum, &term) in sums.iter_mut().zip(terms).filter(|(_, term)| !term.is_zero()) {
                *sum = *sum + if factor == Interval::ONE { term } else { factor * term };
            }
        }
    }

    /// Adds `factor*(a bᵀ + b aᵀ)` to the Hessian.
    fn add_outer_product(&mut self, factor: Interval, a: &[Interval], b: &[Interval]) {
        if a.is_empty() || b.is_empty() {
            return;
        }
        let rows = a.len().max(b.len());
        self.hessian.resize(self.hessian.len().max(position(rows, 0)), Interval::ZERO);
        let is_used = |(_, entry): &(usize, &Interval)| !entry.is_zero();
        for (i, &a) in a.iter().enumerate().filter(is_used) {
            let a = factor * a;
            for (j, &b) in b.iter().enumerate().filter(is_used) {
                let (sum, term) = (&mut self.hessian[position(i, j)], a * b);
                *sum = *sum + if i == j { term + term } else { term };
            }
        }
    }

    /// The chain rule, for a function with this value, and these derivatives by order.
    fn compose(&self, value: Interval, derivative: impl Fn(usize) -> Interval) -> Self {
        let mut result = Jets::constant(value);
        if self.varies() {
            let (first, second) = (derivative(1), derivative(2));
            result.value = value.if_defined([first, second]);
            result.add_derivatives(first, self);
            result.add_outer_product(second * 0.5, &self.gradient, &self.gradient);
        }
        result
    }
}

fn position(i: usize, j: usize) -> usize {
    i.max(j) * (i.max(j) + 1) / 2 + i.min(j)
}

/// A place where the formula is not smooth. Its value is the variable after the point's and the earlier switches'.
#[derive(Debug)]
pub struct Switch {
    /// What is zero there.
    pub level: Jet,
    pub kind: SwitchKind,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum SwitchKind {
    /// `|level|`
    Kink,
    /// A power below 1 that is never negative, and so outgrows any multiple of the level.
    Cusp { ends_domain: bool },
    /// A power above 1 that ends the domain, and is negligible beside the level.
    Edge,
}

pub struct Jets {
    dimension: usize,
    /// How many signs have been asked for. They come in the same order in every run.
    tests: usize,
    /// The tests that were in doubt in the first run, and whether that run is over.
    active: Vec<usize>,
    is_settled: bool,
    switches: Vec<Switch>,
}

impl Jets {
    pub fn new(dimension: usize) -> Self {
        Self { dimension, tests: 0, active: Vec::new(), is_settled: false, switches: Vec::new() }
    }

    /// One to which every switch is undefined.
    pub fn smooth() -> Self {
        Self { is_settled: true, ..Self::new(0) }
    }

    /// The switches of the run that has ended. Every later run has the same ones, whether or not they are zero in it.
    pub fn finish(&mut self) -> Vec<Switch> {
        (self.tests, self.is_settled) = (0, true);
        std::mem::take(&mut self.switches)
    }

    fn is_active(&self) -> bool {
        self.active.binary_search(&self.tests).is_ok()
    }

    fn switch(&mut self, level: &Jet, kind: SwitchKind) -> Jet {
        if !self.is_active() || !level.value.is_defined() || self.switches.len() == MOST_SWITCHES {
            return Self::constant(Interval::UNDEFINED);
        }
        self.switches.push(Switch { level: level.clone(), kind });
        Jet::variable(self.dimension + self.switches.len() - 1, Interval::ZERO)
    }
}

impl Arithmetic for Jets {
    type Value = Jet;

    fn constant(value: Interval) -> Jet {
        Jet { value, gradient: Vec::new(), hessian: Vec::new() }
    }

    fn as_constant(jet: &Jet) -> Option<Interval> {
        (!jet.varies()).then_some(jet.value)
    }

    fn add(mut a: Jet, b: &Jet) -> Jet {
        a.add_derivatives(Interval::ONE, b);
        a.shifted(b.value)
    }

    fn mul(a: &Jet, b: &Jet) -> Jet {
        let mut product = Self::constant(a.value * b.value);
        if [a, b].iter().all(|factor| factor.varies() || !factor.value.is_zero()) {
            product.add_derivatives(a.value, b);
            product.add_derivatives(b.value, a);
            product.add_outer_product(Interval::ONE, &a.gradient, &b.gradient);
        }
        product
    }

    fn power(&mut self, base: &Jet, exponent: Exponent) -> Jet {
        let p = exponent.value;
        if p.as_integer().is_none() && base.varies() && self.sign(base).is_none() {
            let ends_domain = exponent.parity.is_none();
            return match exponent.parity {
                None | Some(Parity::Even) if p.is_positive() && p.high < 1.0 => {
                    self.switch(base, SwitchKind::Cusp { ends_domain })
                }
                None if p.low > 1.0 => self.switch(base, SwitchKind::Edge),
                _ => Self::constant(Interval::UNDEFINED),
            };
        }
        base.compose(base.value.pow(exponent), |order| match order {
            1 => p * base.value.pow(exponent.less_one()),
            _ if p == Interval::ONE => Interval::ZERO,
            _ => p * (p - Interval::ONE) * base.value.pow(exponent.less_one().less_one()),
        })
    }

    fn call(&mut self, function: Function, u: &Jet) -> Jet {
        let value = u.value.apply(function);
        match function {
            Function::Floor if u.varies() && u.value.widened().apply(function).width() != 0.0 => {
                Self::constant(Interval::UNDEFINED)
            }
            Function::Floor => Self::constant(value),
            _ => u.compose(value, |order| u.value.derivative(function, order)),
        }
    }

    fn call_on_pair(&mut self, function: Function, u: &Jet, v: &Jet) -> Jet {
        let partial = |orders| Interval::partial(function, &[u.value, v.value], orders);
        let in_u = u.compose(u.value.apply_to_pair(function, v.value), |order| partial([order, 0]));
        let mut result = Self::add(in_u, &v.compose(Interval::ZERO, |order| partial([0, order])));
        if u.varies() && v.varies() {
            result.add_outer_product(partial([1, 1]), &u.gradient, &v.gradient);
        }
        result
    }

    fn sign(&mut self, u: &Jet) -> Option<Ordering> {
        self.tests += 1;
        let sign = u.value.sign().filter(|sign| sign.is_ne() || !u.varies());
        if sign.is_none() && !self.is_settled {
            self.active.push(self.tests);
        }
        sign.filter(|_| !self.is_active())
    }

    fn abs(&mut self, u: &Jet) -> Jet {
        if u.varies() { self.switch(u, SwitchKind::Kink) } else { Self::constant(u.value.abs()) }
    }
}

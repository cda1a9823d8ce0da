//! The range and regularity of each operation, from those of its operands.

use std::cmp::Ordering;

use super::Regularity::{self, Defined, Empty, Lipschitz, Partial, Smooth};
use super::{Enclosures, Graph, Operation};
use crate::expr::Function;
use crate::interval::Interval;
use crate::interval::program::Exponent;

impl Graph {
    pub fn enclose(&self, region: &[Interval], over: &mut Enclosures) {
        over.begin(region);
        for operation in &self.operations[self.dimension..] {
            let (range, regularity) = over.apply(operation);
            over.ranges.push(range);
            over.regularities.push(regularity);
        }
    }
}

impl Enclosures {
    pub(super) fn begin(&mut self, region: &[Interval]) {
        region.clone_into(&mut self.ranges);
        self.regularities.clear();
        self.regularities.resize(region.len(), Smooth);
    }

    #[inline(always)]
    pub(super) fn apply(&self, operation: &Operation) -> (Interval, Regularity) {
        let (ranges, regularities) = (&self.ranges, &self.regularities);
        let after = |a: usize, (range, own): (Interval, Regularity)| (range, own.max(regularities[a]));
        let kinked = |has_kink: bool| if has_kink { Lipschitz } else { Smooth };
        let (range, regularity) = match *operation {
            Operation::Variable => (Interval::ENTIRE, Smooth),
            Operation::Linear(constant, ref terms) => {
                terms.iter().fold((constant, Smooth), |(sum, worst), &(weight, a)| {
                    after(a, (sum + times(weight, ranges[a]), worst))
                })
            }
            Operation::Product(a, b) => after(a, (ranges[a] * ranges[b], regularities[b])),
            Operation::Power(a, exponent) => after(a, power(ranges[a], exponent)),
            Operation::Call(function, a) => (ranges[a].apply(function), regularities[a]),
            Operation::Special(function, a, b) => {
                let (u, v) = (ranges[a], ranges[b]);
                let range = if function.arity() == 1 { u.apply(function) } else { u.apply_to_pair(function, v) };
                after(a, after(b, (range, if range.is_defined() { Smooth } else { Partial })))
            }
            Operation::Ln { of, allows_zero } => after(of, logarithm(ranges[of], allows_zero)),
            Operation::Abs(a) => after(a, (ranges[a].abs(), kinked(ranges[a].contains(0.0)))),
            Operation::Max(a, b) => {
                let (u, v) = (ranges[a], ranges[b]);
                after(a, after(b, (larger(u, v), kinked(u.meet(v).is_some()))))
            }
            Operation::Step(function, a) => after(a, step(function, ranges[a])),
            Operation::If(condition, a, b) => after(condition, self.choice(ranges[condition], a, b)),
        };
        (if range.is_defined() { range } else { Interval::ENTIRE }, regularity)
    }

    fn choice(&self, condition: Interval, a: usize, b: usize) -> (Interval, Regularity) {
        let [then, otherwise] = [a, b].map(|k| (self.ranges[k], self.regularities[k]));
        match (condition.sign(), then.1, otherwise.1) {
            (Some(Ordering::Equal), ..) => otherwise,
            (Some(_), ..) | (_, Empty, Empty) => then,
            (_, Empty, _) => (otherwise.0, Partial),
            (_, _, Empty) => (then.0, Partial),
            (_, one, other) => (then.0.hull(otherwise.0), one.max(other).max(Defined)),
        }
    }
}

/// Most weights are 1 or -1.
#[inline(always)]
pub(super) fn times(weight: Interval, u: Interval) -> Interval {
    match weight {
        Interval::ONE => u,
        Interval { low: -1.0, high: -1.0 } => -u,
        _ => weight * u,
    }
}

pub(super) fn larger(u: Interval, v: Interval) -> Interval {
    Interval::new(u.low.max(v.low), u.high.max(v.high))
}

pub(super) fn power(u: Interval, exponent: Exponent) -> (Interval, Regularity) {
    let p = exponent.value;
    match p.as_integer() {
        Some(n) if n >= 0 => return (u.powi(n), Smooth),
        _ if exponent.parity.is_none() && u.high < 0.0 => return (Interval::ENTIRE, Empty),
        _ => {}
    }
    if p.is_negative() {
        let (size, regularity) = power(u, Exponent { value: -p, ..exponent });
        let own = if size.is_zero() {
            Empty
        } else if u.contains(0.0) {
            Partial
        } else {
            Smooth
        };
        return (size.reciprocals(), regularity.max(own));
    }
    let regularity = match exponent.parity {
        _ if !u.contains(0.0) => Smooth,
        None if u.low < 0.0 => Partial,
        _ if p.low > 1.0 => Lipschitz,
        _ => Defined,
    };
    (if p == Interval::point(0.5) { u.sqrt() } else { u.pow(exponent) }, regularity)
}

fn logarithm(u: Interval, allows_zero: bool) -> (Interval, Regularity) {
    match u {
        _ if u.is_positive() => (u.apply(Function::Ln), Smooth),
        _ if u.high > 0.0 => {
            (Interval::new(f64::NEG_INFINITY, Interval::point(u.high).apply(Function::Ln).high), Partial)
        }
        _ => (Interval::new(f64::NEG_INFINITY, f64::MIN), if allows_zero && u.high == 0.0 { Partial } else { Empty }),
    }
}

fn step(function: Function, u: Interval) -> (Interval, Regularity) {
    let (range, has_jump) = if function == Function::Floor {
        (u.apply(function), u.low.ceil() <= u.high)
    } else {
        let signs =
            [(Ordering::Less, u.low < 0.0), (Ordering::Equal, u.contains(0.0)), (Ordering::Greater, u.high > 0.0)];
        let value = |sign| if function == Function::Sign { sign as i8 } else { i8::from(function.holds_for(sign)) };
        let values = signs.into_iter().filter(|sign| sign.1).map(|sign| Interval::point(value(sign.0).into()));
        (values.reduce(Interval::hull).unwrap_or(Interval::ENTIRE), u.contains(0.0))
    };
    (range, if has_jump { Defined } else { Smooth })
}

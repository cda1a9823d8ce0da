//! The natural interval extension of a formula (Moore, 1966).

use std::cmp::Ordering;

use super::Interval;
use super::elementary::Exponent;
use super::program::Arithmetic;
use crate::expr::Function;

/// Encloses the values at those points of a box where every root is defined.
pub struct Ranges;

impl Arithmetic for Ranges {
    type Value = Interval;

    fn constant(value: Interval) -> Interval {
        value
    }

    fn as_constant(value: &Interval) -> Option<Interval> {
        Some(*value)
    }

    fn add(a: Interval, b: &Interval) -> Interval {
        a + *b
    }

    fn mul(a: &Interval, b: &Interval) -> Interval {
        *a * *b
    }

    fn power(&mut self, base: &Interval, exponent: Exponent) -> Interval {
        base.pow(exponent)
    }

    fn call(&mut self, function: Function, u: &Interval) -> Interval {
        u.apply(function)
    }

    fn sign(&mut self, u: &Interval) -> Option<Ordering> {
        u.sign()
    }

    fn abs(&mut self, u: &Interval) -> Interval {
        u.abs()
    }

    fn either(a: &Interval, b: &Interval) -> Interval {
        a.hull(*b)
    }
}

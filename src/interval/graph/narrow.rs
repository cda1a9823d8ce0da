//! Narrowing a box to where the outputs can have wanted values, by inverting each operation: HC4 (Benhamou, Goualard,
//! Granvilliers and Puget, 1999).

use super::forward::{power, times};
use super::{Enclosures, Graph, Operation};
use crate::expr::{Function, Parity};
use crate::interval::Interval;
use crate::interval::program::Exponent;

impl Graph {
    /// `over` must enclose the region, and is left as it was. `None` if no point is left.
    pub fn narrow(&self, over: &mut Enclosures, wanted: &[Interval], region: &mut [Interval]) -> Option<()> {
        let Enclosures { ranges, backward: narrowed, partial_sums, .. } = over;
        narrowed.clone_from(ranges);
        for (&k, &wanted) in self.outputs.iter().zip(wanted) {
            narrowed[k] = narrowed[k].meet(wanted)?;
        }
        for (k, operation) in self.operations.iter().enumerate().skip(self.dimension).rev() {
            let z = narrowed[k];
            match *operation {
                _ if !self.is_required[k] => {}
                Operation::Power(a, Exponent { parity: None, .. }) | Operation::Ln { of: a, .. } if z == ranges[k] => {
                    narrowed[a] = narrowed[a].meet(Interval::NONNEGATIVE)?;
                }
                _ if z == ranges[k] => {}
                Operation::Linear(constant, ref terms) => {
                    partial_sums.clear();
                    let mut before = constant;
                    for &(weight, a) in terms {
                        partial_sums.push(before);
                        before = before + times(weight, narrowed[a]);
                    }
                    let mut rest = z;
                    for (&(weight, a), &before) in terms.iter().zip(partial_sums.iter()).rev() {
                        let (term, allowed) = (times(weight, narrowed[a]), rest - before);
                        if !term.is_within(allowed) {
                            narrowed[a] = narrowed[a].solving(weight, allowed)?;
                        }
                        rest = rest - term;
                    }
                }
                Operation::Product(a, b) => {
                    narrowed[a] = narrowed[a].solving(narrowed[b], z)?;
                    narrowed[b] = narrowed[b].solving(narrowed[a], z)?;
                }
                Operation::Power(a, exponent) => narrowed[a] = root(narrowed[a], exponent, z)?,
                // A power of 0 is 0, though it is written as an exponential.
                Operation::Call(Function::Exp, a) if z.high <= 0.0 && self.is_logarithm_of_power(a) => {
                    narrowed[a] = narrowed[a].meet(Interval::new(f64::NEG_INFINITY, f64::MIN))?;
                }
                Operation::Call(Function::Exp, a) => {
                    let end = |y: f64| Interval::point(y).apply(Function::Ln);
                    let low = if z.low > ranges[k].low { end(z.low).low } else { f64::NEG_INFINITY };
                    let high = if z.high < ranges[k].high { end(z.high).high } else { f64::INFINITY };
                    (z.high > 0.0).then_some(())?;
                    narrowed[a] = narrowed[a].meet(Interval::new(low, high))?;
                }
                Operation::Ln { of, .. } => narrowed[of] = narrowed[of].meet(z.apply(Function::Exp))?,
                Operation::Abs(a) => narrowed[a] = either_sign(narrowed[a], Some(z), Some(z))?,
                Operation::Max(a, b) => {
                    for (one, other) in [(a, b), (b, a)] {
                        let low = if narrowed[other].high < z.low { z.low } else { f64::NEG_INFINITY };
                        narrowed[one] = narrowed[one].meet(Interval::new(low, z.high))?;
                    }
                }
                _ => {}
            }
        }
        region.iter_mut().zip(narrowed.iter()).try_for_each(|(x, &narrowed)| x.meet(narrowed).map(|both| *x = both))
    }

    fn is_logarithm_of_power(&self, position: usize) -> bool {
        let Operation::Product(_, logarithm) = self.operations[position] else { return false };
        matches!(self.operations[logarithm], Operation::Ln { allows_zero: true, .. })
    }
}

/// The members of `u` whose power is in `z`.
fn root(u: Interval, exponent: Exponent, z: Interval) -> Option<Interval> {
    let size = |z: Interval| {
        let z = z.meet(Interval::NONNEGATIVE).filter(|z| !(z.is_zero() && exponent.value.is_negative()))?;
        Some(power(z, Exponent { value: exponent.value.recip(), parity: None }).0).filter(|size| size.is_defined())
    };
    if !exponent.value.recip().is_defined() {
        return Some(u);
    }
    let positive = size(z);
    match exponent.parity {
        None => either_sign(u, positive, None),
        Some(Parity::Even) => either_sign(u, positive, positive),
        Some(Parity::Odd) => either_sign(u, positive, size(-z)),
    }
}

/// The members of `u` that are positive with one of these sizes, or negative with one of those.
fn either_sign(u: Interval, positive: Option<Interval>, negative: Option<Interval>) -> Option<Interval> {
    positive.into_iter().chain(negative.map(|size| -size)).filter_map(|part| u.meet(part)).reduce(Interval::hull)
}

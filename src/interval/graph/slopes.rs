//! Enclosures of gradients and slopes, by reverse accumulation. The outputs must be Lipschitz over the box.

use super::forward::{power, times};
use super::{Enclosures, Graph, Operation};
use crate::expr::Function;
use crate::interval::Interval;

impl Graph {
    /// Of a weighted sum of the outputs. At a kink it holds the generalized gradient (Clarke, 1975).
    pub fn gradient<'a>(&self, over: &'a mut Enclosures, weights: &[f64]) -> &'a [Interval] {
        self.accumulate(over, None, weights)
    }

    /// Intervals `S` such that at each `x` in the box, `f(x) >= f(c) + s·(x - c)` for some `s` in them.
    ///
    /// They are slopes (Krawczyk and Neumaier, 1985), except that a convex operation with a positive weight, or a concave
    /// one with a negative weight, is replaced by its tangent at the centre `c`. A convex formula so gives its tangent plane.
    pub fn lower_slopes<'a>(&self, over: &'a mut Enclosures, centre: &Enclosures, weights: &[f64]) -> &'a [Interval] {
        self.accumulate(over, Some(&centre.ranges), weights)
    }

    fn accumulate<'a>(&self, over: &'a mut Enclosures, centre: Option<&[Interval]>, weights: &[f64]) -> &'a [Interval] {
        let Enclosures { ranges, backward: adjoints, .. } = over;
        adjoints.clear();
        adjoints.resize(ranges.len(), Interval::ZERO);
        for (&k, &weight) in self.outputs.iter().zip(weights) {
            adjoints[k] = adjoints[k] + Interval::point(weight);
        }
        for (k, operation) in self.operations.iter().enumerate().skip(self.dimension).rev() {
            let adjoint = adjoints[k];
            if adjoint.is_zero() {
                continue;
            }
            let mut pass = |a: usize, slope: Interval| {
                let term = times(adjoint, if slope.is_defined() { slope } else { Interval::ENTIRE });
                adjoints[a] = if adjoints[a].is_zero() { term } else { adjoints[a] + term };
            };
            let at = match centre {
                Some(centre) if times(adjoint, bend(operation, ranges, k)).low >= 0.0 => centre,
                _ => ranges,
            };
            match *operation {
                Operation::Variable | Operation::Step(..) => {}
                Operation::Linear(_, ref terms) => terms.iter().for_each(|&(weight, a)| pass(a, weight)),
                Operation::Product(a, b) => {
                    // Δ(uv) is Δu times the mean of the two values of v, plus the same the other way.
                    let mean = |k: usize| centre.map_or(ranges[k], |centre| (ranges[k] + centre[k]) * 0.5);
                    pass(a, mean(b));
                    pass(b, mean(a));
                }
                Operation::Power(a, exponent) => match exponent.value.as_integer() {
                    Some(2) => pass(a, at[a] + centre.unwrap_or(ranges)[a]),
                    Some(-1) => pass(a, -centre.map_or_else(|| at[k].powi(2), |centre| at[k] * centre[k])),
                    _ => pass(a, exponent.value * power(at[a], exponent.less_one()).0),
                },
                Operation::Call(Function::Exp, a) => pass(a, at[k]),
                Operation::Call(Function::Sin, a) => pass(a, at[a].apply(Function::Cos)),
                Operation::Call(Function::Cos, a) => pass(a, -at[a].apply(Function::Sin)),
                Operation::Call(function, a) => pass(a, at[a].derivative(function, 1)),
                Operation::Special(function, a, b) => {
                    for (operand, orders) in [(a, [1, 0]), (b, [0, 1])].into_iter().take(function.arity()) {
                        pass(operand, Interval::partial(function, &[at[a], at[b]], orders));
                    }
                }
                Operation::Ln { of, .. } => pass(of, at[of].recip()),
                Operation::Abs(a) => {
                    let side = |is_clear: bool| if is_clear { 1.0 } else { -1.0 };
                    pass(a, Interval::new(side(at[a].is_positive()), -side(at[a].is_negative())));
                }
                Operation::Max(a, b) => {
                    for (one, other) in [(a, b), (b, a)] {
                        pass(
                            one,
                            Interval::new(
                                f64::from(at[one].low > at[other].high),
                                f64::from(at[one].high >= at[other].low),
                            ),
                        );
                    }
                }
                Operation::If(condition, a, b) => pass(if ranges[condition].is_zero() { b } else { a }, Interval::ONE),
            }
        }
        &adjoints[..self.dimension]
    }
}

/// 1 if the operation is convex over the box, -1 if it is concave, and both if that is not known.
fn bend(operation: &Operation, ranges: &[Interval], position: usize) -> Interval {
    let sign = |u: Interval| {
        Interval::new(if u.low >= 0.0 { 1.0 } else { -1.0 }, if u.high > 0.0 || u.low >= 0.0 { 1.0 } else { -1.0 })
    };
    match *operation {
        Operation::Call(Function::Exp | Function::Cosh, _) | Operation::Abs(_) | Operation::Max(..) => Interval::ONE,
        Operation::Ln { .. } => -Interval::ONE,
        Operation::Call(Function::Sin | Function::Cos, _) => -sign(ranges[position]),
        // (u^p)'' is p(p - 1) u^p/u^2.
        Operation::Power(_, p) if p.value.low > 1.0 || p.value.is_negative() => sign(ranges[position]),
        Operation::Power(_, p) if p.value.is_positive() && p.value.high < 1.0 => -sign(ranges[position]),
        _ => Interval::new(-1.0, 1.0),
    }
}

//! The quantities that pass through zero where a formula has a pole or a cusp.

use super::circuit::Gate;
use super::op::Reduction;
use super::{Circuit, Op, Scope, Wire};
use crate::expr::Function;

/// A sign is looked for this many operations deep.
const DEPTH: u32 = 6;

impl Circuit {
    /// Each factor of a divisor, or of the base of a root or a logarithm, that can change sign; with its scope.
    pub fn poles(&mut self, root: Wire) -> Vec<(Scope, Wire)> {
        let mut pending = Vec::new();
        for wire in self.varying_parts(root) {
            match self.gate(wire) {
                Gate::Apply(Op::Div, [_, divisor, _]) => pending.push(divisor),
                Gate::Power { base, exponent, .. } if self.exponents[exponent as usize].to_f64() < 1.0 => {
                    pending.push(base)
                }
                Gate::Apply(Op::Call(Function::Tan | Function::Sec), [u, ..]) => {
                    pending.push(self.call(Function::Cos, &[u]))
                }
                Gate::Apply(Op::Call(Function::Cot | Function::Csc), [u, ..]) => {
                    pending.push(self.call(Function::Sin, &[u]))
                }
                Gate::Apply(Op::Call(Function::Ln | Function::Coth | Function::Csch), [u, ..]) => pending.push(u),
                _ => {}
            }
        }
        let mut poles = std::collections::BTreeSet::new();
        let mut seen = rustc_hash::FxHashSet::default();
        while let Some(wire) = pending.pop() {
            match self.gate(wire) {
                _ if !self.varies(wire) || !seen.insert(wire) => {}
                Gate::Apply(Op::Mul, [a, b, _]) => pending.extend([a, b]),
                Gate::Apply(Op::Div | Op::Neg | Op::Call(Function::Abs), [a, ..]) | Gate::Power { base: a, .. } => {
                    pending.push(a)
                }
                _ => poles.extend((!self.is_nonnegative(wire, DEPTH)).then_some((self.scope(wire), wire))),
            }
        }
        poles.into_iter().collect()
    }

    fn is_nonnegative(&self, wire: Wire, depth: u32) -> bool {
        let is = |wire: Wire| depth > 0 && self.is_nonnegative(wire, depth - 1);
        match self.gate(wire) {
            Gate::Constant(bits) => f64::from_bits(bits) >= 0.0,
            Gate::Apply(Op::Mul, [a, b, _]) if a == b => true,
            Gate::Apply(Op::Add | Op::Mul | Op::Div, [a, b, _]) => is(a) && is(b),
            Gate::Apply(Op::Sqrt | Op::Call(Function::Abs), _) => true,
            Gate::Apply(Op::Call(function), _) => function.row().sign.is_nonnegative(),
            Gate::Power { value, .. } | Gate::Reduce(Reduction::Sum, _, value) => is(value),
            _ => false,
        }
    }
}

//! Reverse accumulation: all the derivatives of one wire, as more gates.
//! (Griewank and Walther, *Evaluating Derivatives*, 2008.)

use std::collections::{BTreeMap, BTreeSet};

use super::circuit::Gate;
use super::op::{Reduction, is_piecewise};
use super::{Circuit, Op, Scope, Wire};
use crate::expr::{Expr, Function, Number};

/// The derivative by one variable, once in each pass through `scope`.
#[derive(Clone, Copy, Debug)]
pub struct Adjoint {
    pub variable: Wire,
    /// Which variable it is, counting from 1.
    pub coordinate: Wire,
    pub scope: Scope,
    pub derivative: Wire,
}

/// What has reached a wire from its users.
#[derive(Default)]
struct Inflow {
    parts: Vec<(Scope, Wire)>,
    /// Whether a zero must win over an infinity or NaN: in a branch that may not be taken, or under a root.
    guarded: bool,
}

/// What a wire passes on to one of its operands: its adjoint times the partial derivative.
struct Outflow {
    operand: Wire,
    part: Wire,
    guarded: bool,
}

impl Circuit {
    /// The derivatives of `root` within one pass through `context`. There are none to give if it depends on a loop
    /// beside `context`, which never happens at the top level.
    pub fn adjoints(&mut self, root: Wire, context: Scope) -> Option<Vec<Adjoint>> {
        let mut adjoints = Vec::new();
        let reached = self.accumulate(root, context, |circuit, variable, scope, derivative| {
            if let Gate::Variable { coordinate, .. } = circuit.gate(variable) {
                adjoints.push(Adjoint { variable, coordinate, scope, derivative });
            }
        });
        adjoints.reverse();
        reached.then_some(adjoints)
    }

    /// The derivatives of a wire at the top level.
    pub fn gradient(&mut self, root: Wire) -> Vec<Adjoint> {
        self.adjoints(root, Scope::TOP).unwrap_or_default()
    }

    /// A first-order bound on the error that rounding each operation leaves in `root`, in one pass through `context`.
    pub fn rounding(&mut self, root: Wire, context: Scope) -> Wire {
        let mut effects = Vec::new();
        self.accumulate(root, context, |circuit, wire, scope, derivative| match circuit.gate(wire) {
            Gate::Variable { .. } | Gate::Apply(Op::Neg, _) => {}
            Gate::Apply(Op::Call(function), _) if is_piecewise(function) => {}
            _ => effects.push((scope, circuit.apply(Op::GuardedMul, &[derivative, wire]))),
        });
        let sizes = effects.into_iter().map(|(scope, effect)| (scope, self.call(Function::Abs, &[effect]))).collect();
        let total = self.gather(sizes, context);
        self.scale(f64::EPSILON, total)
    }

    /// What is zero at each kink that `root` passes through, with its scope.
    pub fn switches(&mut self, root: Wire) -> Vec<(Scope, Wire)> {
        let mut switches = Vec::new();
        for wire in self.varying_parts(root) {
            if let Gate::Apply(Op::Call(function), operands) = self.gate(wire)
                && let Some(kink) = function.kink(&Function::parameters().map(Expr::symbol))
            {
                let switch = self.instantiate(&kink, &operands);
                switches.push((self.scope(switch), switch));
            }
        }
        switches.sort();
        switches.dedup();
        switches
    }

    pub(super) fn varying_parts(&self, root: Wire) -> Vec<Wire> {
        let mut pending = BTreeSet::from([root]);
        let mut parts = Vec::new();
        while let Some(wire) = pending.pop_last() {
            parts.extend(self.varies(wire).then_some(wire));
            match self.gate(wire) {
                Gate::Apply(_, operands) if self.varies(wire) => pending.extend(operands),
                Gate::Reduce(_, _, operand) | Gate::Power { base: operand, .. } => pending.extend([operand]),
                _ => {}
            }
        }
        parts
    }

    /// Visits each wire that `root` varies with, users first, with the derivative of `root` by it.
    /// Tells whether it reached them all.
    fn accumulate(&mut self, root: Wire, context: Scope, mut visit: impl FnMut(&mut Self, Wire, Scope, Wire)) -> bool {
        let mut pending = BTreeMap::new();
        if self.varies(root) {
            pending.insert(root, Inflow { parts: vec![(context, Self::ONE)], guarded: false });
        }
        while let Some((wire, Inflow { parts, guarded })) = pending.pop_last() {
            let scope = self.inner(context, self.scope(wire));
            let adjoint = self.gather(parts, scope);
            visit(self, wire, scope, adjoint);
            let (scope, outflows) = match self.gate(wire) {
                Gate::Reduce(_, inner, _) if self.parent(inner) != scope => return false,
                Gate::Reduce(Reduction::Product, inner, factor) => {
                    let whole = self.mul(adjoint, wire);
                    (inner, vec![Outflow { operand: factor, part: self.div(whole, factor), guarded }])
                }
                Gate::Reduce(_, inner, term) => (inner, vec![Outflow { operand: term, part: adjoint, guarded }]),
                _ => (scope, self.outflows(wire, adjoint, guarded)),
            };
            for Outflow { operand, part, guarded } in outflows {
                let inflow: &mut Inflow = pending.entry(operand).or_default();
                inflow.parts.push((scope, part));
                inflow.guarded |= guarded;
            }
        }
        true
    }

    /// The sum of parts from `home` and from loops inside it, with one reduction for each loop.
    pub fn gather(&mut self, parts: Vec<(Scope, Wire)>, home: Scope) -> Wire {
        let mut by_scope: BTreeMap<Scope, Vec<Wire>> = BTreeMap::new();
        parts.into_iter().for_each(|(scope, part)| by_scope.entry(scope).or_default().push(part));
        while let Some((scope, parts)) = by_scope.pop_last() {
            let sum = self.sum(parts);
            if scope == home {
                return sum;
            }
            by_scope.entry(self.parent(scope)).or_default().push(self.reduce(Reduction::Sum, scope, sum));
        }
        Self::ZERO
    }

    fn outflows(&mut self, wire: Wire, adjoint: Wire, guarded: bool) -> Vec<Outflow> {
        match self.gate(wire) {
            Gate::Power { base, exponent, .. } => {
                let exponent = self.exponents[exponent as usize].clone();
                let is_root = !exponent.is_integer() && !exponent.is_negative();
                let lower = self.power(base, &(&exponent + &Number::integer(-1)));
                let scaled = self.scale(exponent.to_f64(), adjoint);
                vec![self.outflow(base, scaled, lower, guarded || is_root)]
            }
            Gate::Apply(op, operands) => {
                let branches = matches!(op, Op::Call(Function::If | Function::Min | Function::Max));
                let guarded = guarded || branches || matches!(op, Op::GuardedMul | Op::Pow);
                let outflow = |k: usize| {
                    let partial = self.varies(operands[k]).then(|| self.partial(wire, op, operands, k))?;
                    (partial != Self::ZERO).then(|| self.outflow(operands[k], adjoint, partial, guarded))
                };
                (0..op.arity()).filter_map(outflow).collect()
            }
            _ => Vec::new(),
        }
    }

    fn outflow(&mut self, operand: Wire, adjoint: Wire, partial: Wire, guarded: bool) -> Outflow {
        let times = if guarded { Op::GuardedMul } else { Op::Mul };
        Outflow { operand, part: self.apply(times, &[adjoint, partial]), guarded }
    }

    /// The derivative of `result`, which is `op` of the operands, by operand `k`.
    fn partial(&mut self, result: Wire, op: Op, operands @ [a, b, _]: [Wire; 3], k: usize) -> Wire {
        match (op, k) {
            (Op::Add, _) | (Op::Sub, 0) => Self::ONE,
            (Op::Sub | Op::Neg, _) => self.constant(-1.0),
            (Op::Mul | Op::GuardedMul, _) => operands[1 - k],
            (Op::Div, 0) => self.div(Self::ONE, b),
            (Op::Div, _) => {
                let inverse = self.div(Self::ONE, b);
                let slope = self.mul(result, inverse);
                self.neg(slope)
            }
            (Op::Pow, 0) => {
                let lower = self.shift(-1.0, b);
                let lower = self.apply(Op::Pow, &[a, lower]);
                self.apply(Op::GuardedMul, &[b, lower])
            }
            (Op::Pow, _) => {
                let logarithm = self.call(Function::Ln, &[a]);
                self.apply(Op::GuardedMul, &[result, logarithm])
            }
            (Op::Call(function), _) => self.instantiate(function.partial_formula(k), &operands),
            (Op::Sqrt | Op::Cbrt | Op::Fused(_), _) => {
                unreachable!("roots hide behind powers, and only the scheduler fuses")
            }
        }
    }
}

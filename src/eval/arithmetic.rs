//! Operations as gates. Each is simplified as it is made, in ways that keep a NaN a NaN.

use super::circuit::Gate;
use super::{Circuit, Op, Wire};
use crate::expr::Function;

impl Circuit {
    pub fn apply(&mut self, op: Op, operands: &[Wire]) -> Wire {
        let operands @ [a, b, c] = std::array::from_fn(|k| operands.get(k).copied().unwrap_or(Self::ZERO));
        let simpler = self
            .without_constant(op, operands)
            .or_else(|| self.with_sign_outside(op, a, b))
            .or_else(|| self.with_one_factor(op, a, b));
        simpler.unwrap_or_else(|| {
            let is_swapped = matches!(op, Op::Add | Op::Mul) && self.value(a).is_none() && b < a;
            self.intern(Gate::Apply(op, if is_swapped { [b, a, c] } else { operands }))
        })
    }

    /// Does what constant operands allow. A constant that stays comes first.
    fn without_constant(&mut self, op: Op, operands @ [a, b, c]: [Wire; 3]) -> Option<Wire> {
        Some(match (op, operands.map(|wire| self.value(wire))) {
            (_, [Some(a), Some(b), Some(c)]) if op.leaves_range([a, b, c]) => return None,
            (_, [Some(a), Some(b), Some(c)]) => self.constant(op.apply(a, b, c)),
            (Op::Call(Function::If), [Some(0.0), ..]) => c,
            (Op::Call(Function::If), [Some(condition), ..]) if !condition.is_nan() => b,
            (Op::Add | Op::Mul | Op::GuardedMul, [None, Some(_), _]) => self.apply(op, &[b, a]),
            (Op::Add, [Some(0.0), ..]) | (Op::Mul, [Some(1.0), ..]) => b,
            (Op::Sub, [_, Some(0.0), _]) | (Op::Div, [_, Some(1.0), _]) => a,
            (Op::GuardedMul, [Some(0.0), ..]) => Self::ZERO,
            (Op::GuardedMul, [Some(factor), ..]) if factor.is_finite() => self.mul(a, b),
            (Op::Mul, [Some(-1.0), ..]) | (Op::Sub, [Some(0.0), ..]) => self.neg(b),
            _ => return None,
        })
    }

    /// Moves a minus sign outward, where a sum or a constant absorbs it.
    fn with_sign_outside(&mut self, op: Op, a: Wire, b: Wire) -> Option<Wire> {
        let negated = |wire| if let Gate::Apply(Op::Neg, [inner, ..]) = self.gate(wire) { Some(inner) } else { None };
        Some(match (op, negated(a), negated(b)) {
            (Op::Neg, Some(inner), _) => inner,
            (Op::Add, _, Some(inner)) => self.sub(a, inner),
            (Op::Add, Some(inner), _) => self.sub(b, inner),
            (Op::Sub, _, Some(inner)) => self.add(a, inner),
            (Op::Mul, _, Some(inner)) if let Some(factor) = self.value(a) => self.scale(-factor, inner),
            (Op::Mul | Op::Div | Op::GuardedMul, Some(inner), _) => self.negative(op, inner, b),
            (Op::Mul | Op::Div | Op::GuardedMul, _, Some(inner)) => self.negative(op, a, inner),
            _ => return None,
        })
    }

    /// `2*(3*x)` as `6*x`.
    fn with_one_factor(&mut self, op: Op, a: Wire, b: Wire) -> Option<Wire> {
        let (Op::Mul, Gate::Apply(Op::Mul, [inner, rest, _])) = (op, self.gate(b)) else { return None };
        let factor = self.value(a)? * self.value(inner)?;
        factor.is_normal().then(|| self.scale(factor, rest))
    }

    fn negative(&mut self, op: Op, a: Wire, b: Wire) -> Wire {
        let magnitude = self.apply(op, &[a, b]);
        self.neg(magnitude)
    }

    pub fn add(&mut self, a: Wire, b: Wire) -> Wire {
        self.apply(Op::Add, &[a, b])
    }

    pub fn sub(&mut self, a: Wire, b: Wire) -> Wire {
        self.apply(Op::Sub, &[a, b])
    }

    pub fn mul(&mut self, a: Wire, b: Wire) -> Wire {
        self.apply(Op::Mul, &[a, b])
    }

    pub fn div(&mut self, a: Wire, b: Wire) -> Wire {
        self.apply(Op::Div, &[a, b])
    }

    pub fn neg(&mut self, a: Wire) -> Wire {
        self.apply(Op::Neg, &[a])
    }

    pub fn scale(&mut self, factor: f64, a: Wire) -> Wire {
        let factor = self.constant(factor);
        self.mul(factor, a)
    }

    pub fn shift(&mut self, amount: f64, a: Wire) -> Wire {
        let amount = self.constant(amount);
        self.add(amount, a)
    }

    pub fn call(&mut self, function: Function, operands: &[Wire]) -> Wire {
        self.apply(Op::Call(function), operands)
    }

    /// Combines wires with what is known earliest first, so that it can leave a loop or the critical path.
    pub fn combine(&mut self, op: Op, mut wires: Vec<Wire>) -> Option<Wire> {
        wires.sort_by_key(|&wire| self.lateness(wire));
        wires.into_iter().reduce(|all, one| self.apply(op, &[all, one]))
    }

    pub fn sum(&mut self, wires: Vec<Wire>) -> Wire {
        self.combine(Op::Add, wires).unwrap_or(Self::ZERO)
    }

    /// The index of an entry of a matrix that is stored one line of `length` entries after another.
    pub fn matrix_index(&mut self, line: Wire, entry: Wire, length: usize) -> Wire {
        let lines_before = self.shift(-1.0, line);
        let skipped = self.scale(length as f64, lines_before);
        self.add(skipped, entry)
    }
}

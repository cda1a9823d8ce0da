//! The operations of a tape, and what each does to numbers.

use crate::expr::Function;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    Add,
    Sub,
    Mul,
    Div,
    Neg,
    Sqrt,
    Cbrt,
    Pow,
    /// A product that is 0 if either factor is, even when the other is infinite or NaN.
    GuardedMul,
    Call(Function),
    Fused(Fused),
}

/// Operations that take one pass over the lanes instead of two or three. Each rounds as its parts would.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Fused {
    AddAdd,
    MulAdd,
    MulSub,
    SubMul,
    MulMul,
    DivAdd,
    SubDiv,
    MulRootAdd,
}

impl Op {
    #[inline(always)]
    pub fn arity(self) -> usize {
        match self {
            Op::Neg | Op::Sqrt | Op::Cbrt => 1,
            Op::Add | Op::Sub | Op::Mul | Op::Div | Op::Pow | Op::GuardedMul => 2,
            Op::Fused(_) => 3,
            Op::Call(function) => function.arity(),
        }
    }

    /// Operands past the arity are ignored.
    #[inline(always)]
    pub fn apply(self, a: f64, b: f64, c: f64) -> f64 {
        match self {
            Op::Add => a + b,
            Op::Sub => a - b,
            Op::Mul => a * b,
            Op::Div => a / b,
            Op::Neg => -a,
            Op::Sqrt => a.sqrt(),
            Op::Cbrt => a.cbrt(),
            Op::Pow if a.is_nan() || b.is_nan() => f64::NAN,
            Op::Pow if has_lost_its_base(a, b) => f64::NAN,
            Op::Pow => a.powf(b),
            Op::GuardedMul if (a == 0.0) | (b == 0.0) => 0.0,
            Op::GuardedMul => a * b,
            Op::Fused(Fused::AddAdd) => a + b + c,
            Op::Fused(Fused::MulAdd) => a * b + c,
            Op::Fused(Fused::MulSub) => a * b - c,
            Op::Fused(Fused::SubMul) => c - a * b,
            Op::Fused(Fused::MulMul) => a * b * c,
            Op::Fused(Fused::DivAdd) => a / b + c,
            Op::Fused(Fused::SubDiv) => c - a / b,
            Op::Fused(Fused::MulRootAdd) => (a * b).sqrt() + c,
            // A subnormal number has lost digits, which a second run in wide numbers keeps.
            Op::Call(Function::Ln) if a < f64::MIN_POSITIVE => f64::NAN,
            Op::Call(function) => function.row().numeric.apply(&[a, b, c]),
        }
    }

    /// Whether the result is past the range of doubles, though the operands are not.
    pub fn leaves_range(self, operands @ [a, b, c]: [f64; 3]) -> bool {
        let result = self.apply(a, b, c);
        let keeps_from_zero = match self {
            Op::Call(function) => function.row().sign.is_positive(),
            op => matches!(op, Op::Mul | Op::Div | Op::Pow),
        };
        let is_lost = result.is_infinite() || keeps_from_zero && result.abs() < f64::MIN_POSITIVE;
        is_lost && operands[..self.arity()].iter().all(|operand| operand.is_normal()) || a.is_subnormal()
    }

    /// Roughly, in additions.
    pub fn cost(self) -> f64 {
        match self {
            Op::Div | Op::Sqrt => 4.0,
            Op::Cbrt | Op::Pow => 40.0,
            Op::Call(function) if !is_piecewise(function) => 15.0,
            _ => 1.0,
        }
    }
}

/// Whether a function only compares, picks or truncates its arguments, and so is cheap and rounds nothing.
pub fn is_piecewise(function: Function) -> bool {
    function == Function::If || function.is_operator() || !function.row().kink.is_empty()
}

/// How a loop combines its terms.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Reduction {
    Sum,
    Product,
    Max,
}

impl Reduction {
    pub fn identity(self) -> f64 {
        match self {
            Reduction::Sum => 0.0,
            Reduction::Product => 1.0,
            Reduction::Max => f64::NEG_INFINITY,
        }
    }

    pub fn op(self) -> Op {
        match self {
            Reduction::Sum => Op::Add,
            Reduction::Product => Op::Mul,
            Reduction::Max => Op::Call(Function::Max),
        }
    }

    #[inline(always)]
    pub fn apply(self, total: f64, term: f64) -> f64 {
        self.op().apply(total, term, 0.0)
    }
}

/// A small power of what has overflowed is an ordinary number, which only a wider evaluation can find.
#[inline(always)]
pub fn has_lost_its_base(base: f64, exponent: f64) -> bool {
    base.is_infinite() & (exponent.abs() < 1.0) & (exponent != 0.0)
}

//! Straight-line work on one vector of lanes, in operations that are each an instruction or two.

use crate::eval::Op;
use crate::eval::op::Fused;
use crate::eval::tape::{BlockId, Register, ScalarId};
use crate::expr::Function;

/// The result of the instruction at this position.
pub type Value = usize;

#[derive(Clone, Copy)]
pub enum Address {
    Scalar(ScalarId),
    Constant(f64),
    /// Wherever the block's lanes are, which may be memory that it only views.
    Block(BlockId),
    /// The block's own memory.
    Own(BlockId),
    /// One of the kernel's stretches of memory, and whether to prefetch what follows it.
    Stretch(usize, bool),
    /// The running sums of one total.
    Sums(usize),
    /// The ring in which one value passes between the stages of a pipeline.
    Carried(usize),
    /// 0, 1, 2, ...
    LaneNumbers,
}

#[derive(Clone, Copy)]
pub enum Binary {
    Add,
    Sub,
    Mul,
    Div,
    And,
    /// The second operand, without the bits of the first.
    AndNot,
    Or,
    Xor,
    /// A comparison sets every bit of the lanes where it holds.
    Equal,
    Less,
    LessEqual,
    Unordered,
}

#[derive(Clone, Copy)]
pub enum Instruction {
    Load(Address),
    Store(Address, Value),
    Binary(Binary, [Value; 2]),
    Sqrt(Value),
    Floor(Value),
    /// A mask, the value where it is set, and the value elsewhere.
    Select([Value; 3]),
    /// 0 in the lanes past the width.
    Masked(Value),
}

impl Instruction {
    pub fn with_operands(self, mut rename: impl FnMut(Value) -> Value) -> Self {
        match self {
            Self::Load(_) => self,
            Self::Store(address, value) => Self::Store(address, rename(value)),
            Self::Binary(binary, operands) => Self::Binary(binary, operands.map(rename)),
            Self::Sqrt(value) => Self::Sqrt(rename(value)),
            Self::Floor(value) => Self::Floor(rename(value)),
            Self::Select(operands) => Self::Select(operands.map(rename)),
            Self::Masked(value) => Self::Masked(rename(value)),
        }
    }

    pub fn operands(&self) -> &[Value] {
        match self {
            Self::Load(_) => &[],
            Self::Store(_, value) | Self::Sqrt(value) | Self::Floor(value) | Self::Masked(value) => {
                std::slice::from_ref(value)
            }
            Self::Binary(_, operands) => operands,
            Self::Select(operands) => operands,
        }
    }
}

#[derive(Default)]
pub struct Program(pub Vec<Instruction>);

impl Program {
    pub fn can_do(op: Op) -> bool {
        Self::default().apply(op, [0; 3]).is_some()
    }

    pub fn push(&mut self, instruction: Instruction) -> Value {
        self.0.push(instruction);
        self.0.len() - 1
    }

    pub fn load(&mut self, address: Address) -> Value {
        self.push(Instruction::Load(address))
    }

    pub fn binary(&mut self, binary: Binary, a: Value, b: Value) -> Value {
        // Fused steps stand in 1 for a factor that they lack.
        let is_one =
            |value: Value| matches!(self.0.get(value), Some(Instruction::Load(Address::Scalar(Register::ONE))));
        match (binary, [a, b]) {
            (Binary::Mul, [one, other] | [other, one])
                if is_one(one) && !matches!(self.0[other], Instruction::Load(_)) =>
            {
                other
            }
            _ => self.push(Instruction::Binary(binary, [a, b])),
        }
    }

    /// As [`Op::apply`], to the bit. `None` if that takes a call.
    pub fn apply(&mut self, op: Op, [a, b, c]: [Value; 3]) -> Option<Value> {
        use Binary::*;
        Some(match op {
            Op::Add => self.binary(Add, a, b),
            Op::Sub => self.binary(Sub, a, b),
            Op::Mul => self.binary(Mul, a, b),
            Op::Div => self.binary(Div, a, b),
            Op::Sqrt => self.push(Instruction::Sqrt(a)),
            Op::Neg => self.with_constant(Xor, -0.0, a),
            Op::GuardedMul => {
                let [first, second] = [a, b].map(|factor| self.with_constant(Equal, 0.0, factor));
                let (is_zero, product) = (self.binary(Or, first, second), self.binary(Mul, a, b));
                self.binary(AndNot, is_zero, product)
            }
            Op::Fused(fused) => self.fused(fused, [a, b, c]),
            Op::Call(Function::Abs) => self.with_constant(AndNot, -0.0, a),
            Op::Call(Function::Floor) => self.push(Instruction::Floor(a)),
            Op::Call(Function::Relu) => {
                let zero = self.load(Address::Constant(0.0));
                let is_negative = self.binary(Less, a, zero);
                self.binary(AndNot, is_negative, a)
            }
            Op::Call(Function::Sign) => {
                let (sign, is_zero) = (self.with_constant(And, -0.0, a), self.with_constant(Equal, 0.0, a));
                let unit = self.with_constant(Or, 1.0, sign);
                let signum = self.binary(AndNot, is_zero, unit);
                self.or_nan([a, a], signum)
            }
            Op::Call(extreme @ (Function::Min | Function::Max)) => {
                let [low, high] = if extreme == Function::Min { [a, b] } else { [b, a] };
                let (wins, is_nan) = (self.binary(Less, low, high), self.binary(Unordered, a, a));
                let is_chosen = self.binary(Or, wins, is_nan);
                self.push(Instruction::Select([is_chosen, a, b]))
            }
            Op::Call(Function::If) => {
                let fails = self.with_constant(Equal, 0.0, a);
                let chosen = self.push(Instruction::Select([fails, c, b]));
                self.or_nan([a, a], chosen)
            }
            Op::Call(Function::Less) => self.truth(Less, a, b),
            Op::Call(Function::LessEqual) => self.truth(LessEqual, a, b),
            Op::Call(Function::Equal) => self.truth(Equal, a, b),
            _ => return None,
        })
    }

    fn fused(&mut self, fused: Fused, [a, b, c]: [Value; 3]) -> Value {
        use Binary::*;
        let (inner, outer) = match fused {
            Fused::AddAdd => (Add, Add),
            Fused::MulAdd | Fused::MulRootAdd => (Mul, Add),
            Fused::MulSub | Fused::SubMul => (Mul, Sub),
            Fused::MulMul => (Mul, Mul),
            Fused::DivAdd => (Div, Add),
            Fused::SubDiv => (Div, Sub),
        };
        let part = self.binary(inner, a, b);
        let part = if fused == Fused::MulRootAdd { self.push(Instruction::Sqrt(part)) } else { part };
        let is_subtracted = matches!(fused, Fused::SubMul | Fused::SubDiv);
        if is_subtracted { self.binary(outer, c, part) } else { self.binary(outer, part, c) }
    }

    fn with_constant(&mut self, binary: Binary, constant: f64, value: Value) -> Value {
        let constant = self.load(Address::Constant(constant));
        self.binary(binary, constant, value)
    }

    fn truth(&mut self, comparison: Binary, a: Value, b: Value) -> Value {
        let holds = self.binary(comparison, a, b);
        let truth = self.with_constant(Binary::And, 1.0, holds);
        self.or_nan([a, b], truth)
    }

    /// NaN where either operand is.
    fn or_nan(&mut self, [a, b]: [Value; 2], value: Value) -> Value {
        let (is_nan, nan) = (self.binary(Binary::Unordered, a, b), self.load(Address::Constant(f64::NAN)));
        self.push(Instruction::Select([is_nan, nan, value]))
    }
}

//! One operation over a block of lanes. The loops are plain Rust over groups of eight, which the compiler turns into
//! whatever vector instructions the caller was dispatched for; the bits do not depend on which.

use std::mem::MaybeUninit;

use super::registers::{GROUP, Group, LANES, Registers};
use super::vector_math;
use crate::eval::Op;
use crate::eval::op::Fused;
use crate::eval::tape::{Blend, BlockId, Register, ScalarId};
use crate::expr::Function;

/// A group for each eight lanes, or one group that stands for them all.
#[derive(Clone, Copy)]
pub struct Operand<'a> {
    groups: &'a [Group],
    stride: usize,
}

impl<'a> Operand<'a> {
    #[inline(always)]
    pub fn each(values: &'a [f64]) -> Self {
        Self { groups: values.as_chunks().0, stride: 1 }
    }

    #[inline(always)]
    pub fn same(group: &'a Group) -> Self {
        Self { groups: std::slice::from_ref(group), stride: 0 }
    }

    #[inline(always)]
    fn group(self, k: usize) -> Group {
        debug_assert!(k * self.stride < self.groups.len());
        // SAFETY: the loops here stay within the padded width, which an operand with a stride has.
        unsafe { *self.groups.get_unchecked(k * self.stride) }
    }
}

impl Registers {
    #[inline(always)]
    fn operand<'a>(&'a self, register: Register, width: usize, room: &'a mut MaybeUninit<Group>) -> Operand<'a> {
        match register {
            Register::Scalar(scalar) => Operand::same(room.write([self.get(scalar); _])),
            Register::Block(block) => Operand::each(self.read(block, width)),
        }
    }
}

#[inline(always)]
fn each(op: Op, registers: &Registers, out: &mut [f64], width: usize, [a, b, c]: &[Register; 3]) {
    #[inline(always)]
    fn fill(op: Op, out: &mut [f64], first: impl Fn(usize) -> Group, b: Operand, c: Operand) {
        for (k, out) in out.as_chunks_mut::<GROUP>().0.iter_mut().enumerate() {
            let (a, b, c) = (first(k), b.group(k), c.group(k));
            for lane in 0..GROUP {
                out[lane] = op.apply(a[lane], b[lane], c[lane]);
            }
            keep_groups_apart();
        }
    }
    let [x, y] = &mut [MaybeUninit::uninit(); 2];
    let unused = Operand::same(&[0.0; GROUP]);
    let b = if op.arity() > 1 { registers.operand(*b, width, x) } else { unused };
    let c = if op.arity() > 2 { registers.operand(*c, width, y) } else { unused };
    // Constants come first, and one in a processor register saves a third of the loads.
    match *a {
        Register::Scalar(a) => {
            let a = [registers.get(a); GROUP];
            fill(op, out, |_| a, b, c);
        }
        Register::Block(a) => {
            let a = Operand::each(registers.read(a, width));
            fill(op, out, |k| a.group(k), b, c);
        }
    }
}

#[inline(always)]
pub fn blend(registers: &Registers, out: &mut [f64], width: usize, Blend { weight, factors, decay, old }: Blend) {
    let (weight, decay) = (registers.get(weight), registers.get(decay));
    let [x, y] = &mut [MaybeUninit::uninit(); 2];
    let (a, b) = (registers.operand(factors[0], width, x), registers.operand(factors[1], width, y));
    let old = Operand::each(registers.read(old, width));
    for (k, out) in out.as_chunks_mut::<GROUP>().0.iter_mut().enumerate() {
        let (a, b, old) = (a.group(k), b.group(k), old.group(k));
        for lane in 0..GROUP {
            out[lane] = weight * (a[lane] * b[lane]) + decay * old[lane];
        }
        keep_groups_apart();
    }
}

/// `start + Σ weight*block`, from the left, with the running sums in the processor's registers.
#[inline(always)]
pub fn combine(registers: &Registers, out: &mut [f64], width: usize, start: Register, terms: &[(ScalarId, BlockId)]) {
    #[inline(always)]
    fn stretch<const N: usize>(
        registers: &Registers,
        width: usize,
        start: Operand,
        terms: &[(ScalarId, BlockId)],
        first: usize,
    ) -> [Group; N] {
        let mut sums: [Group; N] = [[0.0; GROUP]; N];
        for (k, sum) in sums.iter_mut().enumerate() {
            *sum = start.group(first + k);
        }
        for &(weight, block) in terms {
            let (weight, block) = (registers.get(weight), Operand::each(registers.read(block, width)));
            for (k, sum) in sums.iter_mut().enumerate() {
                let group = block.group(first + k);
                for lane in 0..GROUP {
                    sum[lane] += weight * group[lane];
                }
            }
            keep_groups_apart();
        }
        sums
    }
    let room = &mut MaybeUninit::uninit();
    let start = registers.operand(start, width, room);
    let (fours, rest) = out.as_chunks_mut::<GROUP>().0.as_chunks_mut::<4>();
    let done = 4 * fours.len();
    for (k, out) in fours.iter_mut().enumerate() {
        *out = stretch(registers, width, start, terms, 4 * k);
    }
    for (k, out) in rest.iter_mut().enumerate() {
        [*out] = stretch(registers, width, start, terms, done + k);
    }
}

/// Stops the compiler from vectorizing across groups, which shuffles, instead of within each.
#[inline(always)]
pub fn keep_groups_apart() {
    std::sync::atomic::compiler_fence(std::sync::atomic::Ordering::SeqCst);
}

/// `out` is padded, and `width` lanes of it matter.
#[inline(always)]
pub fn apply(op: Op, registers: &Registers, out: &mut [f64], width: usize, operands: &[Register; 3]) {
    macro_rules! with_a_loop_for_each {
        ($([$($known:tt)*])*) => {
            match op {
                $($($known)* => return each($($known)*, registers, out, width, operands),)*
                _ => {}
            }
        };
    }
    with_a_loop_for_each! {
        [Op::Add] [Op::Sub] [Op::Mul] [Op::Div] [Op::Neg] [Op::Sqrt] [Op::GuardedMul]
        [Op::Fused(Fused::AddAdd)] [Op::Fused(Fused::MulAdd)] [Op::Fused(Fused::MulSub)] [Op::Fused(Fused::SubMul)]
        [Op::Fused(Fused::MulMul)] [Op::Fused(Fused::DivAdd)] [Op::Fused(Fused::SubDiv)] [Op::Fused(Fused::MulRootAdd)]
        [Op::Call(Function::Abs)] [Op::Call(Function::Sign)] [Op::Call(Function::Relu)] [Op::Call(Function::Floor)]
        [Op::Call(Function::Min)] [Op::Call(Function::Max)] [Op::Call(Function::If)] [Op::Call(Function::And)]
        [Op::Call(Function::Less)] [Op::Call(Function::LessEqual)] [Op::Call(Function::Equal)]
    }
    match (op, operands[0]) {
        (Op::Pow, _) => power(registers, &mut out[..width], operands),
        (Op::Call(function), Register::Block(input))
            if vector_math::apply(function, registers.read(input, width), out, width) => {}
        _ => one_by_one(op, registers, &mut out[..width], operands),
    }
}

#[inline(never)]
fn power(registers: &Registers, out: &mut [f64], [base, exponent, _]: &[Register; 3]) {
    let width = out.len();
    let mut spare = [0.0; LANES];
    let mut room = Some(&mut spare[..width]);
    let [bases, exponents] = [*base, *exponent].map(|operand| match operand {
        Register::Block(block) => registers.used(block, width),
        Register::Scalar(scalar) => {
            let room = room.take().expect("a power in lanes has a block for one operand");
            room.fill(registers.get(scalar));
            &*room
        }
    });
    vector_math::power(bases, exponents, out);
}

#[inline(never)]
fn one_by_one(op: Op, registers: &Registers, out: &mut [f64], operands: &[Register; 3]) {
    let width = out.len();
    for (lane, out) in out.iter_mut().enumerate() {
        let [a, b, c] = operands.map(|operand| registers.lane(operand, width, lane));
        *out = op.apply(a, b, c);
    }
}

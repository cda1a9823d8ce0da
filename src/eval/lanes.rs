//! One operation over a block of lanes. The loops are plain Rust over groups of eight, which the compiler turns into
//! whatever vector instructions the caller was dispatched for; the bits do not depend on which.

use std::hint::black_box;
use std::mem::MaybeUninit;

use super::op::Fused;
use super::registers::Registers;
use super::tape::Register;
use super::{Op, vector_math};
use crate::expr::Function;

pub const LANES: usize = 256;
const GROUP: usize = 8;

pub type Group = [f64; GROUP];

/// The lanes in use and the spare ones up to a whole group, whose values mean nothing.
pub fn padded(width: usize) -> usize {
    width.next_multiple_of(GROUP)
}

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
pub fn blend(registers: &Registers, out: &mut [f64], width: usize, weights: [u32; 2], [a, b]: [Register; 2], old: u32) {
    let (weight, decay, [x, y]) =
        (registers.get(weights[0]), registers.get(weights[1]), &mut [MaybeUninit::uninit(); 2]);
    let (a, b, old) =
        (registers.operand(a, width, x), registers.operand(b, width, y), Operand::each(registers.read(old, width)));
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
pub fn combine(registers: &Registers, out: &mut [f64], width: usize, start: Register, terms: &[(u32, u32)]) {
    #[inline(always)]
    fn stretch<const N: usize>(
        registers: &Registers,
        width: usize,
        start: Operand,
        terms: &[(u32, u32)],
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
fn keep_groups_apart() {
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
        [Op::Add] [Op::Sub] [Op::Mul] [Op::Div] [Op::Neg] [Op::Sqrt] [Op::Gate]
        [Op::Fused(Fused::AddAdd)] [Op::Fused(Fused::MulAdd)] [Op::Fused(Fused::MulSub)] [Op::Fused(Fused::SubMul)]
        [Op::Fused(Fused::MulMul)] [Op::Fused(Fused::DivAdd)] [Op::Fused(Fused::SubDiv)] [Op::Fused(Fused::MulRootAdd)]
        [Op::Call(Function::Abs)] [Op::Call(Function::Sign)] [Op::Call(Function::Relu)] [Op::Call(Function::Floor)]
        [Op::Call(Function::Min)] [Op::Call(Function::Max)] [Op::Call(Function::If)] [Op::Call(Function::And)]
        [Op::Call(Function::Less)] [Op::Call(Function::LessEqual)] [Op::Call(Function::Equal)]
    }
    let vectorized = match (op, operands[0]) {
        (Op::Call(function), Register::Block(input)) => {
            vector_math::apply(function, &registers.read(input, width)[..width], &mut out[..width])
        }
        (Op::Pow, _) => {
            power(registers, &mut out[..width], operands);
            true
        }
        _ => false,
    };
    if !vectorized {
        one_by_one(op, registers, &mut out[..width], operands);
    }
}

#[inline(never)]
fn power(registers: &Registers, out: &mut [f64], [base, exponent, _]: &[Register; 3]) {
    let (width, room) = (out.len(), &mut [0.0; LANES][..out.len()]);
    let mut room = Some(room);
    let [bases, exponents] = [*base, *exponent].map(|operand| match operand {
        Register::Block(block) => &registers.read(block, width)[..width],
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

/// Adds `terms`, each times its weight if there are weights, into eight running sums.
#[inline(always)]
fn accumulate(running: &mut Group, terms: &[f64], weights: Option<&[f64]>) {
    #[inline(always)]
    fn dot<'a>(mut sums: Group, groups: &[Group], weights: impl Iterator<Item = &'a Group>) -> Group {
        for (group, weight) in groups.iter().zip(weights) {
            for lane in 0..GROUP {
                sums[lane] += group[lane] * weight[lane];
            }
            keep_groups_apart();
        }
        sums
    }
    let (groups, rest) = terms.as_chunks::<GROUP>();
    *running = match weights {
        None => dot(*running, groups, std::iter::repeat(&[1.0; GROUP])),
        Some(weights) => dot(*running, groups, weights.as_chunks::<GROUP>().0.iter()),
    };
    keep_groups_apart();
    for (lane, (sum, term)) in running.iter_mut().zip(rest).enumerate() {
        *sum += term * weights.map_or(1.0, |weights| weights[groups.len() * GROUP + lane]);
    }
}

/// Adds each term to its running sums.
#[inline(always)]
pub fn sum_each(registers: &Registers, weight: Option<u32>, terms: &[(u32, usize)], width: usize) {
    #[inline(always)]
    fn at_width(registers: &Registers, weight: Option<u32>, terms: &[(u32, usize)], width: usize) {
        let weights = weight.map(|weight| registers.read(weight, width));
        for &(term, total) in terms {
            let term = &registers.read(term, width)[..width];
            registers.with_sums(
                total,
                #[inline(always)]
                |sums| accumulate(sums, term, weights),
            );
        }
    }
    // With a width that is known to the compiler, the usual batches need no inner loop.
    match (width, weight) {
        (16, Some(_)) => at_width(registers, weight, terms, 16),
        (32, Some(_)) => at_width(registers, weight, terms, 32),
        (64, Some(_)) => at_width(registers, weight, terms, 64),
        _ => at_width(registers, weight, terms, width),
    }
}

/// The running sums as one, in an order that is always the same.
#[inline(always)]
pub fn total(sums: &Group) -> f64 {
    ((sums[0] + sums[4]) + (sums[2] + sums[6])) + ((sums[1] + sums[5]) + (sums[3] + sums[7]))
}

#[inline(always)]
pub fn sum(terms: &[f64]) -> f64 {
    let mut sums = Group::default();
    accumulate(&mut sums, terms, None);
    // Seeing the pairs that `total` adds, the compiler would make the loop above only two lanes wide.
    total(black_box(&sums))
}

/// Asks for the numbers after a short stretch. Batches walk many columns at once, which defeats the processor's own guess.
#[inline(always)]
pub fn prefetch_after(memory: &[f64], width: usize) {
    #[cfg(target_arch = "x86_64")]
    if width <= LANES / 2 {
        use std::arch::x86_64::{_MM_HINT_T1, _mm_prefetch};
        let next = memory.as_ptr().wrapping_add(width);
        for group in 0..width.div_ceil(GROUP) {
            // SAFETY: every x86-64 processor has the instruction, and it cannot fault.
            unsafe { _mm_prefetch::<_MM_HINT_T1>(next.wrapping_add(group * GROUP).cast()) };
            keep_groups_apart();
        }
    }
    let _ = (memory, width);
}

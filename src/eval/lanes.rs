//! One operation over a block of lanes. The loops are plain Rust over groups of eight, which the compiler turns into
//! whatever vector instructions the caller was dispatched for; the bits do not depend on which.

use std::iter::repeat;

use super::op::Reduction;
use super::{Op, vector_math};
use crate::expr::Function;

pub const LANES: usize = 256;
const GROUP: usize = 8;

type Group = [f64; GROUP];

#[derive(Clone)]
#[repr(align(64))]
pub struct Block(pub [f64; LANES]);

/// The lanes in use and the spare ones up to a whole group, whose values mean nothing.
pub fn padded(width: usize) -> usize {
    width.next_multiple_of(GROUP)
}

#[derive(Clone, Copy)]
pub enum Operand<'a> {
    Same(f64),
    /// Padded.
    Each(&'a [f64]),
}

impl Operand<'_> {
    #[inline(always)]
    pub fn at(self, lane: usize) -> f64 {
        match self {
            Operand::Same(value) => value,
            Operand::Each(values) => values[lane],
        }
    }
}

/// Runs `$body` with `$name` as an iterator of groups, compiled once for each kind of operand.
macro_rules! groups {
    ($name:ident, $body:expr) => {
        match $name {
            Operand::Same(value) => {
                let group = [value; GROUP];
                let $name = repeat(&group);
                $body
            }
            Operand::Each(values) => {
                let $name = values.as_chunks::<GROUP>().0.iter();
                $body
            }
        }
    };
}

#[inline(always)]
fn each<'a>(
    out: &mut [f64],
    a: impl Iterator<Item = &'a Group>,
    b: impl Iterator<Item = &'a Group>,
    c: impl Iterator<Item = &'a Group>,
    op: Op,
) {
    for (((out, a), b), c) in out.as_chunks_mut::<GROUP>().0.iter_mut().zip(a).zip(b).zip(c) {
        let mut result = [0.0; GROUP];
        for lane in 0..GROUP {
            result[lane] = op.apply(a[lane], b[lane], c[lane]);
        }
        *out = result;
        keep_groups_apart();
    }
}

/// Stops the compiler from vectorizing across groups, which shuffles, instead of within each.
#[inline(always)]
fn keep_groups_apart() {
    std::sync::atomic::compiler_fence(std::sync::atomic::Ordering::SeqCst);
}

/// `out` is padded, and `width` lanes of it matter.
#[inline(always)]
pub fn apply(op: Op, out: &mut [f64], width: usize, [a, b, c]: [Operand; 3]) {
    const UNUSED: &Group = &[0.0; GROUP];
    macro_rules! specialized {
        (unary: $([$($unary:tt)*])* binary: $([$($binary:tt)*])* ternary: $([$($ternary:tt)*])*) => {
            match op {
                $($($unary)* => return groups!(a, each(out, a, repeat(UNUSED), repeat(UNUSED), $($unary)*)),)*
                $($($binary)* => return groups!(a, groups!(b, each(out, a, b, repeat(UNUSED), $($binary)*))),)*
                $($($ternary)* => return groups!(a, groups!(b, groups!(c, each(out, a, b, c, $($ternary)*)))),)*
                _ => {}
            }
        };
    }
    specialized! {
        unary: [Op::Neg] [Op::Sqrt] [Op::Call(Function::Abs)] [Op::Call(Function::Sign)] [Op::Call(Function::Relu)]
        binary: [Op::Add] [Op::Sub] [Op::Mul] [Op::Div] [Op::Gate] [Op::Call(Function::Min)] [Op::Call(Function::Max)]
            [Op::Call(Function::Less)] [Op::Call(Function::LessEqual)] [Op::Call(Function::And)]
        ternary: [Op::MulAdd] [Op::MulSub] [Op::SubMul] [Op::Call(Function::If)]
    }
    if let (Op::Call(function), Operand::Each(input)) = (op, a)
        && vector_math::apply(function, &input[..width], &mut out[..width])
    {
        return;
    }
    for (lane, out) in out[..width].iter_mut().enumerate() {
        *out = op.apply(a.at(lane), b.at(lane), c.at(lane));
    }
}

/// The sum of `terms`, each times its weight if there are weights, in an order that is always the same.
#[inline(always)]
pub fn sum(terms: &[f64], weights: Option<&[f64]>) -> f64 {
    #[inline(always)]
    fn dot<'a>(groups: &[Group], weights: impl Iterator<Item = &'a Group>) -> f64 {
        let mut sums = [0.0; GROUP];
        for (group, weight) in groups.iter().zip(weights) {
            for lane in 0..GROUP {
                sums[lane] += group[lane] * weight[lane];
            }
            keep_groups_apart();
        }
        ((sums[0] + sums[4]) + (sums[2] + sums[6])) + ((sums[1] + sums[5]) + (sums[3] + sums[7]))
    }
    let (groups, rest) = terms.as_chunks::<GROUP>();
    match weights {
        None => rest.iter().fold(dot(groups, repeat(&[1.0; GROUP])), |sum, term| sum + term),
        Some(weights) => {
            let start = dot(groups, weights.as_chunks::<GROUP>().0.iter());
            rest.iter().zip(&weights[groups.len() * GROUP..]).fold(start, |sum, (term, weight)| sum + term * weight)
        }
    }
}

#[inline(always)]
pub fn collect(reduction: Reduction, total: f64, terms: &[f64], weights: Option<&[f64]>) -> f64 {
    match reduction {
        Reduction::Sum => total + sum(terms, weights),
        Reduction::Product => terms.iter().fold(total, |product, factor| product * factor),
        Reduction::Max => terms.iter().fold(total, |most, &term| if term > most { term } else { most }),
    }
}

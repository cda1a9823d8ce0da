//! Elementary functions on whole slices. This is the only user of the vector maths library.

use std::mem::MaybeUninit;

use elem_simd_math::{LengthMismatch, f64 as simd};

use super::exponential::{decay, exp, sech, sigmoid, tanh};
use super::registers::{GROUP, LANES};
use crate::eval::op::has_lost_its_base;
use crate::expr::Function;

type Kernel = fn(&[f64], &mut [MaybeUninit<f64>]) -> Result<(), LengthMismatch>;

/// A function that is passed as a value is not inlined for certain, and so might miss the vector instructions.
macro_rules! in_groups {
    ($input:expr, $output:expr, $function:ident) => {
        for (out, &group) in $output.as_chunks_mut::<GROUP>().0.iter_mut().zip($input.as_chunks::<GROUP>().0) {
            for lane in 0..GROUP {
                out[lane] = $function(group[lane]);
            }
            super::lanes::keep_groups_apart();
        }
    };
}

/// Applies `function` to the padded lanes of a block, if it has a vector form, to within a few ulps of the table's.
#[inline(always)]
pub fn apply(function: Function, input: &[f64], output: &mut [f64], width: usize) -> bool {
    match function {
        Function::Exp => in_groups!(input, output, exp),
        Function::Tanh => in_groups!(input, output, tanh),
        Function::Sigmoid => in_groups!(input, output, sigmoid),
        Function::Sech => in_groups!(input, output, sech),
        // The library chooses its method by all the lanes that it sees, so it must not see the padding.
        Function::Softplus => {
            let small = &mut [0.0; LANES][..input.len()];
            in_groups!(input, small, decay);
            run(simd::log1p, &small[..width], &mut output[..width]);
            finish(input, output, |u, rest| if u > 0.0 { u + rest } else { rest });
        }
        _ => return by_library(function, &input[..width], &mut output[..width]),
    }
    true
}

#[inline(always)]
fn by_library(function: Function, input: &[f64], output: &mut [f64]) -> bool {
    match function {
        Function::Expm1 => run(simd::expm1, input, output),
        Function::Sin => run(simd::sin, input, output),
        Function::Cos => run(simd::cos, input, output),
        Function::Tan => run(simd::tan, input, output),
        Function::Atan => run(simd::atan, input, output),
        Function::Ln => {
            run(simd::log, input, output);
            finish(input, output, |u, logarithm| if u >= f64::MIN_POSITIVE { logarithm } else { f64::NAN });
        }
        Function::Log1p => {
            run(simd::log1p, input, output);
            // The kernel overflows near the largest double.
            let mended = |u: f64, logarithm: f64| if logarithm.is_finite() { logarithm } else { u.ln() };
            finish(input, output, |u, logarithm| if u > -1.0 { mended(u, logarithm) } else { f64::NAN });
        }
        _ => return false,
    }
    true
}

pub fn power(bases: &[f64], exponents: &[f64], output: &mut [f64]) {
    simd::pow(bases, exponents, uninitialized(output)).expect("a block's inputs and output are equally long");
    // IEEE makes NaN^0 and 1^NaN equal 1, which would hide a step out of the domain.
    for ((out, &base), &exponent) in output.iter_mut().zip(bases).zip(exponents) {
        *out = if base.is_nan() | exponent.is_nan() | has_lost_its_base(base, exponent) { f64::NAN } else { *out };
    }
}

#[inline(always)]
fn finish(input: &[f64], output: &mut [f64], change: impl Fn(f64, f64) -> f64) {
    output.iter_mut().zip(input).for_each(|(out, &u)| *out = change(u, *out));
}

fn run(kernel: Kernel, input: &[f64], output: &mut [f64]) {
    kernel(input, uninitialized(output)).expect("a block's input and output are equally long");
}

fn uninitialized(output: &mut [f64]) -> &mut [MaybeUninit<f64>] {
    // SAFETY: the layouts are the same, and a kernel writes only initialized numbers.
    unsafe { &mut *(std::ptr::from_mut(output) as *mut [MaybeUninit<f64>]) }
}

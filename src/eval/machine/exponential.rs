//! The exponential and its relatives in a form that the compiler vectorizes, with fused multiply-adds. Models spend
//! much of their time here, and the vector library takes three to six times as long.

use std::f64::consts::LOG2_E;

/// ln 2 in two parts, for the reduction of Cody and Waite (1980).
const LN_2: [f64; 2] = [std::f64::consts::LN_2, 2.3190468138462996e-17];
/// Adding this rounds to a whole number, which is left in the low bits.
const ROUNDER: f64 = 1.5 * (1_u64 << 52) as f64;
/// 1/2!, ..., 1/13!: the series of `(exp(r) - 1 - r)/r²`, whose next term is below rounding for `|r| <= ln(2)/2`.
const SERIES: [f64; 12] = {
    let (mut terms, mut k, mut factorial) = ([0.0; 12], 0, 1.0);
    while k < terms.len() {
        factorial *= (k + 2) as f64;
        terms[k] = 1.0 / factorial;
        k += 1;
    }
    terms
};

/// `k + ROUNDER` and `p`, with `exp(u) = 2^k (1 + p)`. The polynomial is in Estrin's form, whose parts are independent.
#[inline(always)]
fn reduced(u: f64) -> (f64, f64) {
    let rounded = u.mul_add(LOG2_E, ROUNDER);
    let k = rounded - ROUNDER;
    let r = k.mul_add(-LN_2[1], k.mul_add(-LN_2[0], u));
    let (r2, c) = (r * r, SERIES);
    let (r4, four) = (r2 * r2, |j: usize| c[j + 3].mul_add(r, c[j + 2]).mul_add(r2, c[j + 1].mul_add(r, c[j])));
    (rounded, four(8).mul_add(r4, four(4)).mul_add(r4, four(0)).mul_add(r2, r))
}

/// For a `k` in the low bits.
#[inline(always)]
fn two_to_the(k: u64) -> f64 {
    f64::from_bits(k.wrapping_add(1023) << 52)
}

#[inline(always)]
pub fn exp(u: f64) -> f64 {
    let (rounded, p) = reduced(u.clamp(-746.0, 710.0));
    // In two factors, so that the result can be subnormal or infinite.
    let (k, half) = (rounded.to_bits(), rounded.to_bits() >> 1);
    (1.0 + p) * two_to_the(half) * two_to_the(k.wrapping_sub(half))
}

#[inline(always)]
pub fn tanh(u: f64) -> f64 {
    let (rounded, p) = reduced((2.0 * u.abs()).clamp(0.0, 40.0));
    let scale = two_to_the(rounded.to_bits());
    let expm1 = scale.mul_add(p, scale - 1.0);
    (expm1 / (expm1 + 2.0)).copysign(u)
}

#[inline(always)]
pub fn sigmoid(u: f64) -> f64 {
    1.0 / (1.0 + exp(-u))
}

/// `exp(-|u|)`, which cannot overflow.
#[inline(always)]
pub fn decay(u: f64) -> f64 {
    exp(-u.abs())
}

#[inline(always)]
pub fn sech(u: f64) -> f64 {
    let e = decay(u);
    2.0 * e / (1.0 + e * e)
}

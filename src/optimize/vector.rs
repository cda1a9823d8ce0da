//! Arithmetic on points held as slices, and how they read in a sentence.

use itertools::Itertools;
use pulp::Arch;

use crate::diagnostic::digits::rounded;
pub use crate::eval::is_finite;

/// From this length, the widest vector instructions repay the look at what the processor has.
const LONG: usize = 256;

/// Compiles `work`, which must be inlined, for the widest vectors that the processor has. As a closure that is called
/// only once, it has no shim in between that would be compiled for the narrowest.
#[inline(always)]
pub fn on_widest_vectors<R>(work: impl FnOnce() -> R) -> R {
    Arch::new().dispatch(work)
}

/// `N` independent partial sums let the compiler use vector instructions.
#[inline(always)]
pub fn dot_in_parts<const N: usize>(a: &[f64], b: &[f64]) -> f64 {
    let ((a_blocks, a_rest), (b_blocks, b_rest)) = (a.as_chunks::<N>(), b.as_chunks::<N>());
    let mut sums = [0.0; N];
    for (a, b) in a_blocks.iter().zip(b_blocks) {
        (0..N).for_each(|lane| sums[lane] += a[lane] * b[lane]);
    }
    a_rest.iter().zip(b_rest).fold(sums.iter().sum(), |sum, (a, b)| sum + a * b)
}

pub fn dot(a: &[f64], b: &[f64]) -> f64 {
    if a.len() < LONG {
        dot_in_parts::<4>(a, b)
    } else {
        on_widest_vectors(
            #[inline(always)]
            || dot_in_parts::<16>(a, b),
        )
    }
}

/// The Euclidean length, safe from overflow and underflow.
pub fn norm(a: &[f64]) -> f64 {
    let square = dot(a, a);
    if square.is_nan() || (1e-280..1e280).contains(&square) {
        return square.sqrt();
    }
    let scale = largest(a);
    if scale == 0.0 || scale.is_infinite() {
        return scale;
    }
    scale * a.iter().map(|a| (a / scale).powi(2)).sum::<f64>().sqrt()
}

/// The largest magnitude.
pub fn largest(a: &[f64]) -> f64 {
    a.iter().fold(0.0, |most, a| if a.abs() > most { a.abs() } else { most })
}

/// `a + factor·b`
pub fn plus(a: &[f64], factor: f64, b: &[f64]) -> Vec<f64> {
    zip(a, b, |a, b| a + factor * b)
}

/// `a += factor·b`
pub fn add(a: &mut [f64], factor: f64, b: &[f64]) {
    #[inline(always)]
    fn each(a: &mut [f64], factor: f64, b: &[f64]) {
        a.iter_mut().zip(b).for_each(|(a, b)| *a += factor * b);
    }
    if a.len() < LONG {
        each(a, factor, b)
    } else {
        on_widest_vectors(
            #[inline(always)]
            || each(a, factor, b),
        )
    }
}

pub fn minus(a: &[f64], b: &[f64]) -> Vec<f64> {
    zip(a, b, |a, b| a - b)
}

pub fn times(factor: f64, a: &[f64]) -> Vec<f64> {
    a.iter().map(|a| factor * a).collect()
}

pub fn zip(a: &[f64], b: &[f64], combine: impl Fn(f64, f64) -> f64) -> Vec<f64> {
    a.iter().zip(b).map(|(&a, &b)| combine(a, b)).collect()
}

/// `length` along one coordinate of `dimension`.
pub fn axis(dimension: usize, coordinate: usize, length: f64) -> Vec<f64> {
    (0..dimension).map(|i| if i == coordinate { length } else { 0.0 }).collect()
}

/// A direction in general position, the same for the same seed. Each entry's size is between 1/2 and 1.
pub fn scattered(dimension: usize, seed: u64) -> Vec<f64> {
    let mut random = fastrand::Rng::with_seed(seed);
    (0..dimension).map(|_| random.f64() - 0.5).map(|u| u + 0.5_f64.copysign(u)).collect()
}

/// A point to `digits` significant digits, with its middle left out if it is long.
pub fn listed(values: &[f64], digits: usize) -> String {
    let join = |part: &[f64]| part.iter().map(|&value| rounded(value, digits)).join(", ");
    match values {
        [only] => rounded(*only, digits),
        [.., last] if values.len() > 6 => format!("({}, ..., {})", join(&values[..4]), rounded(*last, digits)),
        _ => format!("({})", join(values)),
    }
}

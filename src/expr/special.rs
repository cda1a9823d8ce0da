//! The special functions in floating point, where a library has none or needs a guard. Each is NaN outside its domain.

use std::f64::consts::{FRAC_1_SQRT_2, FRAC_2_SQRT_PI, PI, TAU};

use nalgebra::Complex;

/// `B(2k)/(2k)!` from `k = 1`, for the Bernoulli numbers `B`.
pub(super) const BERNOULLI: [f64; 6] =
    [1.0 / 12.0, -1.0 / 720.0, 1.0 / 30_240.0, -1.0 / 1_209_600.0, 1.0 / 47_900_160.0, -691.0 / 1_307_674_368_000.0];
/// So many terms of a polygamma function are added before its asymptotic series takes over.
pub(super) const DIRECT_TERMS: i32 = 24;

/// The step of the trapezoidal rule for Faddeeva's function, whose error is about `exp(-(π/STEP)²)`.
pub(super) const STEP: f64 = 0.5;
/// Its nodes on each side of 0. Past them the weights are below rounding error.
pub(super) const NODES: i32 = 14;

/// The time that a Bessel function takes grows with its order.
const HIGHEST_ORDER: f64 = 1e5;
/// A binomial coefficient with more factors than this overflows.
const MOST_FACTORS: f64 = 600.0;

fn is_pole(u: f64) -> bool {
    u <= 0.0 && u == u.floor()
}

pub fn gamma(u: f64) -> f64 {
    if is_pole(u) { f64::NAN } else { pxfm::f_tgamma(u) }
}

pub fn lgamma(u: f64) -> f64 {
    if is_pole(u) { f64::NAN } else { pxfm::f_lgamma(u) }
}

/// The sign of `gamma(u)`.
pub fn gamma_sign(u: f64) -> f64 {
    if u < 0.0 && u.floor() % 2.0 != 0.0 { -1.0 } else { 1.0 }
}

/// By the recurrence and the asymptotic series of Abramowitz and Stegun, 6.4.6 and 6.4.11.
pub fn polygamma(n: f64, x: f64) -> f64 {
    if n != n.floor().abs() || is_pole(x) || x.is_nan() {
        return f64::NAN;
    } else if n == 0.0 {
        return pxfm::f_digamma(x);
    }
    let sign = if n % 2.0 == 0.0 { -1.0 } else { 1.0 };
    if x < 0.0 {
        // The terms below 0 are a stretch of those above it.
        return polygamma(n, x - x.floor()) + sign * (polygamma(n, x.ceil() - x) - polygamma(n, 1.0 - x));
    }
    let z = x + f64::from(DIRECT_TERMS);
    let (mut series, mut rising) = (1.0 / n + 0.5 / z, (n + 1.0) / (z * z));
    for (k, bernoulli) in (1..).map(f64::from).zip(BERNOULLI) {
        series += bernoulli * rising;
        rising *= (n + 2.0 * k) * (n + 2.0 * k + 1.0) / (z * z);
    }
    let terms = (0..DIRECT_TERMS).rev().map(|k| libm::pow(x + f64::from(k), -n - 1.0));
    sign * gamma(n + 1.0) * terms.fold(series * libm::pow(z, -n), |sum, term| sum + term)
}

pub fn binomial(n: f64, k: f64) -> f64 {
    if is_pole(n + 1.0) || n.is_nan() {
        return f64::NAN;
    }
    let is_whole = n == n.floor() && k == k.floor();
    if is_pole(k + 1.0) || is_pole(n - k + 1.0) && (is_whole || k != k.floor()) {
        return 0.0;
    }
    let factors = if is_whole { k.min(n - k) } else { k };
    if factors == factors.floor() && factors <= MOST_FACTORS {
        let product = (0..factors as u32).map(f64::from).fold(1.0, |product, j| product * ((n - j) / (j + 1.0)));
        return if is_whole { product.round() } else { product };
    }
    let (size, sign) = ln_binomial(n, k);
    sign * size.exp()
}

/// The logarithm of its size, and its sign.
pub fn ln_binomial(n: f64, k: f64) -> (f64, f64) {
    let [whole, part, rest] = [n + 1.0, k + 1.0, n - k + 1.0];
    (lgamma(whole) - lgamma(part) - lgamma(rest), gamma_sign(whole) * gamma_sign(part) * gamma_sign(rest))
}

/// The tail magnifies the rounding of `u/√2`, so that is corrected to first order.
pub fn normal_cdf(u: f64) -> f64 {
    /// What `FRAC_1_SQRT_2` lacks.
    const REST: f64 = -4.833_646_656_726_457e-17;
    let x = -u * FRAC_1_SQRT_2;
    let lost = if x.abs() < 30.0 { libm::fma(-u, FRAC_1_SQRT_2, -x) - u * REST } else { 0.0 };
    (libm::erfc(x) - lost * FRAC_2_SQRT_PI * (-x * x).exp()) / 2.0
}

pub fn normal_pdf(u: f64) -> f64 {
    (-u * u / 2.0).exp() / TAU.sqrt()
}

pub fn besselj(n: f64, x: f64) -> f64 {
    if n == n.floor() && n.abs() <= HIGHEST_ORDER { libm::jn(n as i32, x) } else { f64::NAN }
}

/// The real and imaginary parts of a derivative of `w(z) = (i/π) ∫ exp(-t²)/(z - t) dt`, at `z = x + iy` with `y >= 0`.
///
/// It is the trapezoidal rule with a correction for the pole (Chiarella and Reichel, 1968), on nodes that have `x`
/// midway between two of them. Past the nodes the rule itself is differentiated. Among them `w' = 2i/√π - 2zw` is used,
/// which would cancel further out.
pub fn faddeeva(order: u32, x: f64, y: f64) -> [f64; 2] {
    if y < 0.0 {
        return [f64::NAN; 2];
    } else if x.hypot(y).is_infinite() {
        return [0.0; 2];
    }
    let (z, offset) = (Complex::new(x, y), x % STEP + STEP / 2.0);
    let by_nodes = |order: u32| {
        let nodes = (-NODES..=NODES).map(|k| offset + f64::from(k) * STEP);
        let sum: Complex<f64> = nodes.map(|t| (z - t).inv().powu(order + 1) * (-t * t).exp()).sum();
        sum * Complex::new(0.0, STEP / PI) * (1..=order).map(|k| -f64::from(k)).product::<f64>()
    };
    let by_recurrence = |w: Complex<f64>, source: f64| {
        let next = |(before, w): (_, Complex<f64>), k: u32| (w * (-2.0 * f64::from(k + 1)), before - z * w * 2.0);
        (0..order).fold((Complex::new(0.0, source), w), next).1
    };
    let size = if y < PI / STEP { 2.0 * (y * y - x * x).exp() / (1.0 + (TAU * y / STEP).exp()) } else { 0.0 };
    let residue =
        if size == 0.0 { Complex::ZERO } else { Complex::new((2.0 * x * y).cos(), -(2.0 * x * y).sin()) * size };
    let w = match x.hypot(y) < f64::from(NODES) * STEP {
        true => by_recurrence(by_nodes(0) + residue, FRAC_2_SQRT_PI),
        false => by_nodes(order) + by_recurrence(residue, 0.0),
    };
    [w.re, w.im]
}

pub fn voigt(x: f64, sigma: f64, gamma: f64) -> f64 {
    match sigma {
        _ if sigma < 0.0 || gamma < 0.0 => f64::NAN,
        0.0 => gamma / (PI * (x * x + gamma * gamma)),
        _ => faddeeva(0, x * FRAC_1_SQRT_2 / sigma, gamma * FRAC_1_SQRT_2 / sigma)[0] / (sigma * TAU.sqrt()),
    }
}

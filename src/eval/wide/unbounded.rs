//! Floating point with the digits of a double and an exponent that does not run out.

use std::f64::consts::LN_2;
use std::ops::{Add, Div, Mul, Neg};

/// The exponent counts powers of `2^STEP`, so that an ordinary number is its own mantissa.
const STEP: i32 = 512;
const BASE: f64 = f64::from_bits((1023 + STEP as u64) << 52);
const ROOT_OF_BASE: f64 = f64::from_bits((1023 + STEP as u64 / 2) << 52);
/// `exp` of more than this has no correct digit.
const LARGEST_LOGARITHM: f64 = 1e15;
/// `ln 2 - LN_2`
const LN_2_ERROR: f64 = 2.319_046_813_846_299_6e-17;

#[derive(Clone, Copy, Debug)]
pub struct Unbounded {
    mantissa: f64,
    exponent: i64,
}

impl Unbounded {
    fn new(mut mantissa: f64, mut exponent: i64) -> Self {
        if mantissa == 0.0 || !mantissa.is_finite() {
            return Self { mantissa, exponent: 0 };
        }
        while mantissa.abs() >= ROOT_OF_BASE {
            (mantissa, exponent) = (mantissa / BASE, exponent.saturating_add(1));
        }
        while mantissa.abs() < ROOT_OF_BASE.recip() {
            (mantissa, exponent) = (mantissa * BASE, exponent.saturating_sub(1));
        }
        Self { mantissa, exponent }
    }

    pub fn to_f64(self) -> f64 {
        if self.exponent == 0 {
            self.mantissa
        } else {
            libm::ldexp(self.mantissa, STEP * self.exponent.clamp(-3, 3) as i32)
        }
    }

    /// -1, 0, 1 or NaN.
    pub fn sign(self) -> f64 {
        if self.mantissa == 0.0 { 0.0 } else { self.mantissa.signum() }
    }

    pub fn is_finite(self) -> bool {
        self.mantissa.is_finite()
    }

    pub fn sqrt(self) -> Self {
        let odd = if self.exponent % 2 == 0 { 1.0 } else { ROOT_OF_BASE };
        Self::new(self.mantissa.sqrt() * odd, self.exponent.div_euclid(2))
    }

    pub fn exp(self) -> Self {
        let u = self.to_f64();
        if u.abs() > LARGEST_LOGARITHM {
            return u.exp().into();
        }
        let exponent = (u / (f64::from(STEP) * LN_2)).round();
        let doublings = exponent * f64::from(STEP);
        Self::new((doublings.mul_add(-LN_2, u) - doublings * LN_2_ERROR).exp(), exponent as i64)
    }

    /// NaN unless it is positive.
    pub fn ln(self) -> f64 {
        if self.mantissa > 0.0 { self.mantissa.ln() + self.exponent as f64 * f64::from(STEP) * LN_2 } else { f64::NAN }
    }
}

impl From<f64> for Unbounded {
    fn from(x: f64) -> Self {
        Self::new(x, 0)
    }
}

impl Neg for Unbounded {
    type Output = Self;

    fn neg(self) -> Self {
        Self { mantissa: -self.mantissa, ..self }
    }
}

impl Add for Unbounded {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        let (large, small) = if self.exponent >= other.exponent { (self, other) } else { (other, self) };
        match large.exponent.saturating_sub(small.exponent) {
            0 => Self::new(large.mantissa + small.mantissa, large.exponent),
            _ if large.mantissa == 0.0 || !small.is_finite() => small,
            1 => Self::new(large.mantissa + small.mantissa / BASE, large.exponent),
            _ => large,
        }
    }
}

impl Mul for Unbounded {
    type Output = Self;

    fn mul(self, other: Self) -> Self {
        Self::new(self.mantissa * other.mantissa, self.exponent.saturating_add(other.exponent))
    }
}

impl Div for Unbounded {
    type Output = Self;

    fn div(self, other: Self) -> Self {
        Self::new(self.mantissa / other.mantissa, self.exponent.saturating_sub(other.exponent))
    }
}

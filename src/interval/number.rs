//! Intervals of doubles. Each end is rounded outward only if it is inexact, which error-free transformations tell
//! (Ogita, Rump and Oishi, 2005), so `1 - 1` is exactly 0.

use std::cmp::Ordering;
use std::f64::consts::PI;
use std::ops::{Add, Div, Mul, Neg, Sub};

use dashu_base::Approximation;

use crate::expr::Number;

/// Below this, the error of a product may itself be rounded.
const UNDERFLOW: f64 = 1e-290;

/// The real numbers from `low` to `high`. Both are NaN if a value is, or may be, undefined.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Interval {
    pub low: f64,
    pub high: f64,
}

impl Interval {
    pub const ZERO: Self = Self::point(0.0);
    pub const ONE: Self = Self::point(1.0);
    pub const PI: Self = Self::new(PI, PI.next_up());
    pub const ENTIRE: Self = Self::new(f64::NEG_INFINITY, f64::INFINITY);
    pub const NONNEGATIVE: Self = Self::new(0.0, f64::INFINITY);
    pub const UNDEFINED: Self = Self::point(f64::NAN);

    pub const fn new(low: f64, high: f64) -> Self {
        Self { low, high }
    }

    pub const fn point(x: f64) -> Self {
        Self::new(x, x)
    }

    pub fn around(centre: f64, radius: f64) -> Self {
        Self::point(centre) + Self::new(-radius, radius)
    }

    /// The decimal that was rounded to `x`.
    pub fn decimal(x: f64) -> Self {
        let is_short = (x * 1024.0).fract() == 0.0 && x.abs() < 1e5 || x.fract() == 0.0 && x.abs() < 1e15;
        if is_short { Self::point(x) } else { Self::point(x).widened() }
    }

    pub fn of(number: &Number) -> Self {
        match number.exact().map(|exact| exact.to_f64()) {
            Some(Approximation::Inexact(near, _)) => Self::point(near).widened(),
            _ => Self::point(number.to_f64()),
        }
    }

    /// By one unit in the last place, each way.
    pub fn widened(self) -> Self {
        Self::new(self.low.next_down(), self.high.next_up())
    }

    pub fn is_defined(self) -> bool {
        self.low <= self.high
    }

    pub fn is_zero(self) -> bool {
        self == Self::ZERO
    }

    pub fn contains(self, x: f64) -> bool {
        self.low <= x && x <= self.high
    }

    pub fn middle(self) -> f64 {
        self.low.midpoint(self.high)
    }

    pub fn width(self) -> f64 {
        self.high - self.low
    }

    /// The largest absolute value; NaN if undefined.
    pub fn magnitude(self) -> f64 {
        self.abs().high
    }

    /// How every member compares with 0, if they all agree.
    pub fn sign(self) -> Option<Ordering> {
        self.low.partial_cmp(&0.0).filter(|&sign| self.high.partial_cmp(&0.0) == Some(sign))
    }

    pub fn is_positive(self) -> bool {
        self.low > 0.0
    }

    pub fn is_negative(self) -> bool {
        self.high < 0.0
    }

    /// The one whole number that it is.
    pub fn as_integer(self) -> Option<i64> {
        (self.low == self.high && self.low.fract() == 0.0 && self.low.abs() < 9e15).then_some(self.low as i64)
    }

    pub fn hull(self, other: Self) -> Self {
        Self::new(self.low.min(other.low), self.high.max(other.high)).if_defined([self, other])
    }

    /// What two defined intervals have in common.
    pub fn meet(self, other: Self) -> Option<Self> {
        Some(Self::new(self.low.max(other.low), self.high.min(other.high))).filter(|common| common.is_defined())
    }

    pub fn is_within(self, other: Self) -> bool {
        other.low <= self.low && self.high <= other.high
    }

    pub fn is_bounded(self) -> bool {
        self.width().is_finite()
    }

    /// The reciprocals of its members other than 0.
    pub fn reciprocals(self) -> Self {
        match self {
            _ if !self.contains(0.0) => self.recip(),
            _ if self.low == 0.0 && self.high > 0.0 => Self::new(Self::point(self.high).recip().low, f64::INFINITY),
            _ if self.high == 0.0 && self.low < 0.0 => -(-self).reciprocals(),
            _ => Self::ENTIRE,
        }
    }

    /// Its members `x` for which `factor*x` can be in `product`: the hull of Kahan's extended division.
    pub fn solving(self, factor: Self, product: Self) -> Option<Self> {
        if !factor.contains(0.0) {
            return self.meet(product / factor);
        } else if product.contains(0.0) {
            return Some(self);
        }
        let sides = [Self::new(factor.low, 0.0), Self::new(0.0, factor.high)];
        let sides = sides.into_iter().filter(|side| !side.is_zero());
        sides.filter_map(|side| self.meet(product * side.reciprocals())).reduce(Self::hull)
    }

    /// Undefined unless all the operands that it was made from are defined.
    pub(super) fn if_defined<const N: usize>(self, operands: [Self; N]) -> Self {
        if self.is_defined() && operands.iter().all(|operand| operand.is_defined()) { self } else { Self::UNDEFINED }
    }

    pub fn abs(self) -> Self {
        match self {
            _ if self.high <= 0.0 => -self,
            _ if self.low < 0.0 => Self::new(0.0, self.high.max(-self.low)),
            _ => self,
        }
    }

    pub fn recip(self) -> Self {
        let rounded = |x: f64| {
            let q = x.recip();
            let error = if q.abs() < UNDERFLOW { f64::NAN } else { -q.mul_add(x, -1.0) };
            outward(q, error).nonnegative_part()
        };
        match self.sign() {
            Some(Ordering::Greater) => Self::new(rounded(self.high).low, rounded(self.low).high),
            Some(Ordering::Less) => -(-self).recip(),
            _ => Self::UNDEFINED,
        }
    }

    /// Over the members that are not negative.
    pub fn sqrt(self) -> Self {
        let rounded = |x: f64| {
            let root = x.sqrt();
            outward(root, if 0.0 < x && x < UNDERFLOW { f64::NAN } else { -root.mul_add(root, -x) })
        };
        let Self { low, high } = self.nonnegative_part();
        Self::new(rounded(low).low, rounded(high).high).if_defined([self])
    }

    pub fn powi(self, n: i64) -> Self {
        match n {
            ..0 => self.recip().powi(-n),
            0 => Self::ONE.if_defined([self]),
            1 => self,
            _ if n % 2 == 0 => {
                let half = self.abs().powi(n / 2);
                half * half
            }
            _ if self.low < 0.0 && 0.0 < self.high => {
                Self::point(self.low).powi(n).hull(Self::point(self.high).powi(n))
            }
            _ => self * self.powi(n - 1),
        }
    }

    pub(super) fn nonnegative_part(self) -> Self {
        Self::new(self.low.max(0.0), self.high).if_defined([self])
    }
}

/// The true result lies `error` above the `rounded` one; NaN if that is not known.
fn outward(rounded: f64, error: f64) -> Interval {
    Interval::new(
        if error >= 0.0 { rounded } else { rounded.next_down() },
        if error <= 0.0 { rounded } else { rounded.next_up() },
    )
}

/// Knuth's TwoSum.
fn sum(a: f64, b: f64) -> Interval {
    let s = a + b;
    let part_of_b = s - a;
    outward(s, (a - (s - part_of_b)) + (b - part_of_b))
}

fn product(a: f64, b: f64) -> Interval {
    let p = a * b;
    match p {
        _ if a == 0.0 || b == 0.0 => Interval::ZERO,
        _ if p.abs() >= UNDERFLOW => outward(p, a.mul_add(b, -p)),
        _ if p.is_sign_positive() => outward(p, f64::NAN).nonnegative_part(),
        _ => -outward(-p, f64::NAN).nonnegative_part(),
    }
}

impl Neg for Interval {
    type Output = Self;

    fn neg(self) -> Self {
        Self::new(-self.high, -self.low)
    }
}

impl Add for Interval {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self::new(sum(self.low, other.low).low, sum(self.high, other.high).high)
    }
}

impl Sub for Interval {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        self + -other
    }
}

impl Mul for Interval {
    type Output = Self;

    fn mul(self, other: Self) -> Self {
        if !self.is_defined() || !other.is_defined() {
            return Self::UNDEFINED;
        }
        let (Self { low: a, high: b }, Self { low: c, high: d }) = (self, other);
        let between = |(a, b), (c, d)| Self::new(product(a, b).low, product(c, d).high);
        match (a >= 0.0, c >= 0.0) {
            (true, true) => between((a, c), (b, d)),
            (false, _) if b <= 0.0 => -(-self * other),
            (_, false) if d <= 0.0 => -(self * -other),
            (true, false) => between((b, c), (b, d)),
            (false, true) => between((a, d), (b, d)),
            (false, false) => between((a, d), (a, c)).hull(between((b, c), (b, d))),
        }
    }
}

impl Div for Interval {
    type Output = Self;

    #[expect(clippy::suspicious_arithmetic_impl)]
    fn div(self, other: Self) -> Self {
        self * other.recip()
    }
}

impl Mul<f64> for Interval {
    type Output = Self;

    fn mul(self, factor: f64) -> Self {
        self * Self::point(factor)
    }
}

impl std::iter::Sum for Interval {
    fn sum<I: Iterator<Item = Self>>(terms: I) -> Self {
        terms.fold(Self::ZERO, Add::add)
    }
}

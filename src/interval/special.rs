//! Ranges of the special functions that no others define.

use std::f64::consts::FRAC_2_SQRT_PI;

use super::Interval;
use crate::expr::{Function, special};

/// Bounds the error of the functions that are not correctly rounded: relative for `polygamma`, and otherwise absolute.
/// It is some fifty times the largest that was measured against mpmath.
const ERROR: f64 = 1e-13;
/// That bound was measured up to this order.
const HIGHEST_ORDER: i64 = 100;

/// Where `gamma` is least on the positive axis, and a little less than its value and its logarithm there.
const DIP: f64 = 1.461_632_144_968_362_2;
const LEAST_GAMMA: f64 = 0.885_603_194_410_888;
const LEAST_LGAMMA: f64 = -0.121_486_290_535_85;

impl Interval {
    /// `gamma` or `lgamma`.
    pub(super) fn gamma(self, function: Function) -> Self {
        let is_logarithm = function == Function::Lgamma;
        if self.is_positive() {
            let at = |x: f64| Self::point(function.row().numeric.apply(&[x])).widened();
            let ends = at(self.low).hull(at(self.high));
            let least = Self::point(if is_logarithm { LEAST_LGAMMA } else { LEAST_GAMMA });
            return if self.widened().contains(DIP) { ends.hull(least) } else { ends };
        } else if !self.is_between_poles() {
            return Self::UNDEFINED;
        }
        // Euler's reflection formula.
        let (product, mirror) = (Self::PI / (Self::PI * self).apply(Function::Sin), (Self::ONE - self).gamma(function));
        if is_logarithm { product.abs().apply(Function::Ln) - mirror } else { product / mirror }
    }

    fn is_between_poles(self) -> bool {
        self.low > self.low.floor() && self.high < self.low.ceil()
    }

    /// A smooth function of two arguments that has no definition.
    pub(super) fn apply_to_pair(self, function: Function, v: Self) -> Self {
        let order = self.as_integer().filter(|n| n.abs() <= HIGHEST_ORDER).map(|n| n as f64);
        let radius = |u: Self| (u - Self::point(u.middle())).magnitude();
        // Both kinds are at most 1 in size, and their slopes at most 2/√π.
        let near = |middle: f64, distance: f64| match Self::around(middle, FRAC_2_SQRT_PI * distance + ERROR) {
            range if range.is_bounded() => Self::new(range.low.max(-1.0), range.high.min(1.0)),
            _ => Self::new(-1.0, 1.0),
        };
        let range = match (function, order) {
            (Function::Polygamma, Some(n @ 0.0..)) => v.polygamma(n),
            (Function::BesselJ, Some(n)) => near(special::besselj(n, v.middle()), radius(v)),
            (Function::FaddeevaRe | Function::FaddeevaIm, _) if v.low >= 0.0 => {
                near(function.row().numeric.apply(&[self.middle(), v.middle()]), radius(self) + radius(v))
            }
            _ => Self::UNDEFINED,
        };
        range.if_defined([self, v])
    }

    /// Each is monotonic on the positive axis.
    fn polygamma(self, n: f64) -> Self {
        if self.is_positive() {
            // The powers that it adds up may underflow.
            let floor = f64::MIN_POSITIVE * special::gamma(n + 2.0) * 1e3;
            let at = |x: f64| Self::point(special::polygamma(n, x)).widened() * Self::around(1.0, ERROR);
            return at(self.low).hull(at(self.high)) + Self::around(0.0, floor);
        } else if !self.is_between_poles() {
            return Self::UNDEFINED;
        }
        let (above, below) = (self - Self::point(self.low.floor()), Self::point(self.low.ceil()) - self);
        let stretch = below.polygamma(n) - (Self::ONE - self).polygamma(n);
        above.polygamma(n) + if n % 2.0 == 0.0 { -stretch } else { stretch }
    }
}

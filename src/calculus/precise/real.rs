//! Real numbers that know their own error: exact while they can be, then a midpoint and a radius.

use std::cmp::Ordering;

use dashu_base::{Abs, EstimatedLog2, Sign};
use dashu_int::Word;
use dashu_ratio::RBig;

pub(super) type BigFloat = dashu_float::Repr<2>;

/// Every floating-point number lies between 2 to the minus this and 2 to this.
const FLOAT_RANGE: f64 = 1100.0;

/// Why there is no value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Gap {
    /// An argument is certainly outside a domain.
    Undefined,
    /// The precision cannot tell on which side of a threshold a value lies, or a value is out of range.
    Unresolved,
    /// The formula needs more operations than are allowed.
    TooLong,
}

pub type Found<T = Real> = Result<T, Gap>;

#[derive(Clone, Debug)]
pub enum Real {
    Exact(RBig),
    /// The radius, like every size here, is a base-2 logarithm.
    Ball {
        middle: BigFloat,
        radius: f64,
    },
}

impl Real {
    pub fn exact(value: impl Into<RBig>) -> Self {
        Self::Exact(value.into())
    }

    pub fn to_f64(&self) -> f64 {
        match self {
            Self::Exact(value) => value.to_f64().value(),
            Self::Ball { middle, .. } if self.size().abs() > FLOAT_RANGE => {
                self.size().exp2().copysign(sign_of(middle))
            }
            Self::Ball { .. } => self.to_ratio().to_f64().value(),
        }
    }

    /// The value, or the midpoint.
    pub fn to_ratio(&self) -> RBig {
        match self {
            Self::Exact(value) => value.clone(),
            Self::Ball { middle, .. } => {
                RBig::from(middle.significand().clone()) * RBig::from(2).pow(middle.exponent())
            }
        }
    }

    /// The logarithm of the absolute value.
    pub fn size(&self) -> f64 {
        match self {
            Self::Exact(value) if value.is_zero() => f64::NEG_INFINITY,
            Self::Exact(value) => value.log2_bounds().1.into(),
            Self::Ball { middle, .. } => size_of(middle),
        }
    }

    pub fn radius(&self) -> f64 {
        match self {
            Self::Exact(_) => f64::NEG_INFINITY,
            Self::Ball { radius, .. } => *radius,
        }
    }

    /// The sign, if it is certain.
    pub fn sign(&self) -> Option<Ordering> {
        match self {
            Self::Exact(value) => Some(value.cmp(&RBig::ZERO)),
            Self::Ball { middle, radius } => (self.size() > radius + 2.0).then(|| sign_of(middle).total_cmp(&0.0)),
        }
    }

    pub fn is_certainly_nonzero(&self) -> bool {
        self.sign().is_some_and(Ordering::is_ne)
    }

    pub fn neg(&self) -> Self {
        match self {
            Self::Exact(value) => Self::Exact(-value),
            Self::Ball { middle, radius } => Self::Ball { middle: -middle.clone(), radius: *radius },
        }
    }

    pub fn abs(&self) -> Self {
        match self {
            Self::Exact(value) => Self::Exact(value.clone().abs()),
            Self::Ball { middle, .. } if middle.sign() == Sign::Negative => self.neg(),
            Self::Ball { .. } => self.clone(),
        }
    }
}

pub(super) fn size_of(x: &BigFloat) -> f64 {
    let words = x.significand().as_sign_words().1;
    let (rest, leading) = words.split_at(words.len().saturating_sub(2));
    let leading = leading.iter().rfold(0.0, |above, &word| above * f64::from(Word::BITS).exp2() + word as f64);
    leading.log2() + rest.len() as f64 * f64::from(Word::BITS) + x.exponent() as f64
}

fn sign_of(x: &BigFloat) -> f64 {
    if x.sign() == Sign::Negative { -1.0 } else { 1.0 }
}

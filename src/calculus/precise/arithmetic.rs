//! Operations on [`Real`]s, each of which widens the radius by all that it may have lost.

use std::cmp::Ordering;

use dashu_base::{BitTest, UnsignedAbs};
use dashu_float::round::mode::HalfEven;
use dashu_float::{ConstCache, Context, FBig, FpResult};
use dashu_int::{IBig, UBig};
use dashu_ratio::RBig;

use super::real::{BigFloat, size_of};
use super::{Found, Gap, Real};
use crate::calculus::polynomial::ratio;

type Rounded = FpResult<FBig<HalfEven>>;

/// A number whose size is beyond this, either way, is out of range.
const LARGEST_SIZE: f64 = i32::MAX as f64;
/// The low bits of a result that are not trusted.
const SLACK: f64 = 4.0;
/// `exp` of more than 2^this is out of reach.
const LARGEST_EXPONENT: f64 = 28.0;
/// Even leniently, a value is taken for zero only if it is known to be below 2^this.
const NEGLIGIBLE: f64 = -30.0;

/// Operations at one precision.
pub struct Arithmetic {
    pub bits: usize,
    constants: ConstCache,
    /// Takes a value that the precision cannot tell from zero to be zero, where otherwise it is unresolved.
    pub lenient: bool,
}

impl Arithmetic {
    pub fn new(bits: usize) -> Self {
        Self { bits, constants: ConstCache::new(), lenient: false }
    }

    pub fn sign(&self, x: &Real) -> Found<Ordering> {
        let is_small = x.radius() < NEGLIGIBLE;
        x.sign().or((self.lenient && is_small).then_some(Ordering::Equal)).ok_or(Gap::Unresolved)
    }

    pub fn pi(&mut self) -> Found {
        let pi = self.context().pi(Some(&mut self.constants));
        self.rounded(Ok(pi), &[])
    }

    pub fn add(&self, a: &Real, b: &Real) -> Found {
        match (a, b) {
            (Real::Exact(a), Real::Exact(b)) => self.ratio(a + b),
            _ => {
                let ((a, a_radius), (b, b_radius)) = (self.parts(a), self.parts(b));
                self.rounded(self.context().add(&a, &b), &[a_radius, b_radius])
            }
        }
    }

    pub fn sub(&self, a: &Real, b: &Real) -> Found {
        self.add(a, &b.neg())
    }

    pub fn mul(&self, a: &Real, b: &Real) -> Found {
        match (a, b) {
            (Real::Exact(a), Real::Exact(b)) => self.ratio(a * b),
            (Real::Exact(zero), _) | (_, Real::Exact(zero)) if zero.is_zero() => Ok(Real::exact(0)),
            _ => {
                let ((a, a_radius), (b, b_radius)) = (self.parts(a), self.parts(b));
                let errors = [a_radius + size_of(&b), b_radius + size_of(&a), a_radius + b_radius];
                self.rounded(self.context().mul(&a, &b), &errors)
            }
        }
    }

    pub fn div(&self, a: &Real, b: &Real) -> Found {
        let reciprocal = match b {
            _ if self.sign(b)?.is_eq() => return Err(Gap::Undefined),
            Real::Exact(b) => Real::Exact(RBig::ONE / b),
            Real::Ball { middle, radius } => {
                self.rounded(self.context().inv(middle), &[radius - 2.0 * b.size() + 1.0])?
            }
        };
        self.mul(a, &reciprocal)
    }

    /// An exact exponent with an odd denominator takes the real root.
    pub fn pow(&mut self, base: &Real, exponent: &Real) -> Found {
        if let Real::Exact(exponent) = exponent
            && exponent.is_int()
            && let Ok(whole) = i32::try_from(exponent.numerator())
        {
            let power = self.whole_power(base, whole.unsigned_abs())?;
            return if whole < 0 { self.div(&Real::exact(1), &power) } else { Ok(power) };
        }
        match (self.sign(base)?, exponent) {
            (Ordering::Equal, _) if self.sign(exponent)?.is_gt() => Ok(Real::exact(0)),
            (Ordering::Greater, Real::Exact(ratio)) if let Some(root) = self.root(base, ratio.denominator()) => {
                self.pow(&root?, &Real::exact(ratio.numerator().clone()))
            }
            (Ordering::Greater, _) => {
                let logarithm = self.ln(base)?;
                self.exp(&self.mul(&logarithm, exponent)?)
            }
            (Ordering::Less, Real::Exact(ratio)) if ratio.denominator().bit(0) => {
                let power = self.pow(&base.neg(), exponent)?;
                Ok(if ratio.numerator().bit(0) { power.neg() } else { power })
            }
            _ => Err(Gap::Undefined),
        }
    }

    /// A root that is exact, or square; others go through the logarithm.
    fn root(&self, base: &Real, order: &UBig) -> Option<Found> {
        let order = usize::try_from(order).ok().filter(|order| (2..=64).contains(order))?;
        if let Real::Exact(base) = base
            && let (above, true) = base.numerator().unsigned_abs().nth_root_with_exact(order)
            && let (below, true) = base.denominator().nth_root_with_exact(order)
        {
            return Some(Ok(Real::Exact(RBig::from_parts(above.into(), below))));
        }
        let (middle, radius) = self.parts(base);
        (order == 2).then(|| self.rounded(self.context().sqrt(&middle), &[radius - base.size() / 2.0]))
    }

    fn whole_power(&self, base: &Real, exponent: u32) -> Found {
        if exponent == 0 {
            return Ok(Real::exact(1));
        }
        let half = self.whole_power(base, exponent / 2)?;
        let square = self.mul(&half, &half)?;
        if exponent % 2 == 1 { self.mul(&square, base) } else { Ok(square) }
    }

    pub fn exp(&mut self, x: &Real) -> Found {
        let (middle, radius) = self.parts(x);
        match x.sign() {
            Some(Ordering::Equal) => Ok(Real::exact(1)),
            Some(Ordering::Less) if x.size() > LARGEST_EXPONENT => {
                Ok(Real::Ball { middle: BigFloat::zero(), radius: -LARGEST_EXPONENT.exp2() })
            }
            _ if x.size() > LARGEST_EXPONENT || radius > -1.0 => Err(Gap::Unresolved),
            _ if self.is_tiny(x) => self.ball(BigFloat::one(), &[radius + 1.0]),
            _ => {
                let value = unwrapped(self.context().exp(&middle, Some(&mut self.constants)))?;
                let error = radius + size_of(&value) + 1.0;
                self.ball(value, &[error])
            }
        }
    }

    pub fn ln(&mut self, x: &Real) -> Found {
        match x {
            Real::Exact(one) if one.is_one() => Ok(Real::exact(0)),
            _ if self.sign(x)?.is_le() => Err(Gap::Undefined),
            _ => {
                let (middle, radius) = self.parts(x);
                let value = self.context().ln(&middle, Some(&mut self.constants));
                self.rounded(value, &[radius - x.size() + 1.0])
            }
        }
    }

    pub fn sin(&mut self, x: &Real) -> Found {
        self.lipschitz(x, 0, Context::sin)
    }

    pub fn cos(&mut self, x: &Real) -> Found {
        self.lipschitz(x, 1, Context::cos)
    }

    /// The series converges slowly except near 0, so the angle that floating point gives is taken off first.
    pub fn atan(&mut self, x: &Real) -> Found {
        let near = self.float(libm::atan(x.to_f64()), None)?;
        let (sin, cos) = (self.sin(&near)?, self.cos(&near)?);
        let rest = self.div(&self.sub(&self.mul(x, &cos)?, &sin)?, &self.add(&cos, &self.mul(x, &sin)?)?)?;
        let rest = self.lipschitz(&rest, 0, Context::atan)?;
        self.add(&near, &rest)
    }

    /// A function whose slope is at most 1, and that near 0 is close to `x`, or to 1 if `at_zero` is.
    fn lipschitz(
        &mut self,
        x: &Real,
        at_zero: u8,
        f: fn(&Context<HalfEven>, &BigFloat, Option<&mut ConstCache>) -> Rounded,
    ) -> Found {
        let (middle, radius) = self.parts(x);
        match x.sign() {
            Some(Ordering::Equal) => Ok(Real::exact(at_zero)),
            _ if radius > 0.0 => Err(Gap::Unresolved),
            _ if self.is_tiny(x) => self.ball(if at_zero == 0 { middle } else { BigFloat::one() }, &[radius]),
            _ => {
                let value = f(&self.context(), &middle, Some(&mut self.constants));
                self.rounded(value, &[radius])
            }
        }
    }

    /// Whether the first term of a series in it is right to the last bit. Rounding the rest correctly can take very long.
    fn is_tiny(&self, x: &Real) -> bool {
        x.size() < -(self.bits as f64)
    }

    /// Abramowitz and Stegun 7.1.6, whose terms all have one sign.
    pub fn erf(&mut self, x: &Real) -> Found {
        let square = self.mul(x, x)?;
        if square.to_f64() > self.bits as f64 {
            let one = self.parts(&Real::exact(self.sign(x)? as i8)).0;
            return self.ball(one, &[]);
        }
        let (mut term, mut sum) = (x.clone(), x.clone());
        for n in 1.. {
            term = self.mul(&self.mul(&term, &square)?, &Real::Exact(ratio(2, 2 * n + 1)))?;
            sum = self.add(&sum, &term)?;
            if term.size() <= sum.size() - self.bits as f64 {
                break;
            }
        }
        let (pi, bell) = (self.pi()?, self.exp(&square.neg())?);
        let root_pi = self.pow(&pi, &Real::Exact(ratio(1, 2)))?;
        self.div(&self.mul(&self.add(&sum, &sum)?, &bell)?, &root_pi)
    }

    /// Far out, by Abramowitz and Stegun 7.1.23, whose error is less than the first term left out.
    pub fn erfc(&mut self, x: &Real) -> Found {
        let square = self.mul(x, x)?;
        if x.to_f64() < 0.0 || square.to_f64() < self.bits as f64 / 4.0 {
            let erf = self.erf(x)?;
            return self.sub(&Real::exact(1), &erf);
        }
        let (mut term, mut sum) = (Real::exact(1), Real::exact(0));
        for n in 1..=(square.to_f64() as i64).min(self.bits as i64) {
            sum = self.add(&sum, &term)?;
            term = self.div(&self.mul(&term, &Real::Exact(ratio(1 - 2 * n, 2)))?, &square)?;
            if term.size() <= -(self.bits as f64) {
                break;
            }
        }
        let (pi, bell) = (self.pi()?, self.exp(&square.neg())?);
        let root_pi = self.pow(&pi, &Real::Exact(ratio(1, 2)))?;
        self.div(&self.mul(&self.blur(&sum, term.size() + 1.0)?, &bell)?, &self.mul(x, &root_pi)?)
    }

    pub fn floor(&self, x: &Real) -> Found {
        if x.radius() > -2.0 {
            return Err(Gap::Unresolved);
        }
        let nearest = if x.size() < -2.0 { IBig::ZERO } else { x.to_ratio().round() };
        let is_below = self.sign(&self.sub(x, &Real::exact(nearest.clone()))?)?.is_lt();
        Ok(Real::exact(nearest - IBig::from(is_below)))
    }

    /// An exact number, rounded if it has grown long.
    pub fn ratio(&self, value: RBig) -> Found {
        if value.numerator().bit_len() + value.denominator().bit_len() <= 4 * self.bits {
            return Ok(Real::Exact(value));
        }
        self.ball(self.parts(&Real::Exact(value)).0, &[])
    }

    /// A floating-point number, of which only the leading `trusted` bits may be right.
    pub fn float(&self, x: f64, trusted: Option<f64>) -> Found {
        let exact = Real::Exact(x.try_into().map_err(|_| Gap::Undefined)?);
        trusted.map_or(Ok(exact.clone()), |bits| self.blur(&exact, exact.size() - bits))
    }

    /// The numbers within `radius` of `x`.
    pub fn blur(&self, x: &Real, radius: f64) -> Found {
        let (middle, own) = self.parts(x);
        self.ball(middle, &[own, radius])
    }

    fn parts(&self, x: &Real) -> (BigFloat, f64) {
        match x {
            Real::Ball { middle, radius } => (middle.clone(), *radius),
            Real::Exact(zero) if zero.is_zero() => (BigFloat::zero(), f64::NEG_INFINITY),
            Real::Exact(value) => {
                let middle = value.to_float::<HalfEven, 2>(self.bits).value().into_repr();
                (middle, x.size() - self.bits as f64 + SLACK)
            }
        }
    }

    fn context(&self) -> Context<HalfEven> {
        Context::new(self.bits)
    }

    fn rounded(&self, middle: Rounded, errors: &[f64]) -> Found {
        self.ball(unwrapped(middle)?, errors)
    }

    /// A rounded result, with the errors that it inherits.
    fn ball(&self, middle: BigFloat, errors: &[f64]) -> Found {
        let size = size_of(&middle);
        let rounding = size - self.bits as f64 + SLACK;
        let largest = errors.iter().copied().fold(rounding, f64::max).max(f64::MIN);
        let radius =
            largest + errors.iter().chain([&rounding]).map(|e| (e - largest).exp2()).sum::<f64>().max(1.0).log2();
        let is_out_of_range = middle.is_infinite() || size.is_finite() && size.abs() > LARGEST_SIZE;
        if is_out_of_range { Err(Gap::Unresolved) } else { Ok(Real::Ball { middle, radius }) }
    }
}

fn unwrapped(result: Rounded) -> Found<BigFloat> {
    result.map(|rounded| rounded.value().into_repr()).map_err(|_| Gap::Unresolved)
}

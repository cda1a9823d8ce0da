//! Numbers as an unevaluated sum, so that what a function lacks of its limit survives: `erf(9)` is `1 - 4.1e-37`.

use std::f64::consts::FRAC_PI_2;
use std::ops::{Add, Div, Mul, Neg, Sub};
use std::sync::{LazyLock, OnceLock};

use super::unbounded::Unbounded;
use crate::eval::Op;
use crate::eval::op::Fused;
use crate::expr::{Expr, Function, Node, special};

/// An addend this much smaller than the other would lose half its digits, and is kept apart. Anything else rounds
/// as doubles do, so `0.7 + 0.3 - 1` is 0 here too.
const APART: f64 = 1.0 / (1 << 26) as f64;

#[derive(Clone, Copy, Debug)]
pub struct Wide {
    head: Unbounded,
    tail: Unbounded,
}

impl Wide {
    fn sum(a: Unbounded, b: Unbounded) -> Self {
        match (b / a).to_f64().abs() {
            _ if !a.is_finite() || !b.is_finite() => (a + b).into(),
            ratio if ratio < APART => Self { head: a, tail: b },
            ratio if ratio > APART.recip() => Self { head: b, tail: a },
            _ => (a + b).into(),
        }
    }

    /// With the correction that the tails make to an operation on the heads.
    fn corrected(head: Unbounded, tails: [Unbounded; 2], correction: impl FnOnce() -> Unbounded) -> Self {
        let is_needed = head.is_finite() && tails.iter().any(|tail| tail.sign() != 0.0);
        if is_needed { Self::sum(head, correction()) } else { head.into() }
    }

    fn total(self) -> Unbounded {
        self.head + self.tail
    }

    pub fn to_f64(self) -> f64 {
        self.total().to_f64()
    }

    fn sign(self) -> f64 {
        self.head.sign()
    }

    fn abs(self) -> Self {
        if self.head.to_f64().is_sign_negative() { -self } else { self }
    }

    /// Operands past the arity are ignored.
    pub fn apply(op: Op, [a, b, c]: [Self; 3]) -> Self {
        match op {
            Op::Add => a + b,
            Op::Sub => a - b,
            Op::GuardedMul if a.sign() == 0.0 || b.sign() == 0.0 => 0.0.into(),
            Op::Mul | Op::GuardedMul => a * b,
            Op::Div => a / b,
            Op::Neg => -a,
            Op::Sqrt => a.sqrt(),
            Op::Cbrt => a.abs().pow((1.0 / 3.0).into()) * a.sign().into(),
            Op::Pow => a.pow(b),
            Op::Fused(Fused::AddAdd) => a + b + c,
            Op::Fused(Fused::MulAdd) => a * b + c,
            Op::Fused(Fused::MulSub) => a * b - c,
            Op::Fused(Fused::SubMul) => c - a * b,
            Op::Fused(Fused::MulMul) => a * b * c,
            Op::Fused(Fused::DivAdd) => a / b + c,
            Op::Fused(Fused::SubDiv) => c - a / b,
            Op::Fused(Fused::MulRootAdd) => (a * b).sqrt() + c,
            Op::Call(function) => call(function, [a, b, c]),
        }
    }

    fn sqrt(self) -> Self {
        let root = self.head.sqrt();
        Self::corrected(root, [self.tail; 2], || self.tail / (self.total().sqrt() + root))
    }

    fn pow(self, exponent: Self) -> Self {
        let plain = Op::Pow.apply(self.to_f64(), exponent.to_f64(), 0.0);
        let sign = Op::Pow.apply(self.sign(), exponent.to_f64(), 0.0);
        let is_plain = plain.is_normal() && self.to_f64().is_normal() && self.tail.sign() == 0.0;
        if is_plain || self.sign() == 0.0 { plain.into() } else { (exponent * self.abs().ln()).exp() * sign.into() }
    }

    /// For a function that begins as `slope*u`, which is all there is to it where `u` is too small for a double.
    fn through_zero(self, f: fn(f64) -> f64, slope: f64) -> Self {
        if self.to_f64().is_normal() || self.to_f64().is_infinite() {
            f(self.to_f64()).into()
        } else {
            self * slope.into()
        }
    }

    fn exp(self) -> Self {
        if self.to_f64().abs() < 1.0 {
            return Self::from(1.0) + self.through_zero(f64::exp_m1, 1.0);
        }
        let tail = Self::from(self.tail);
        Self::from(self.head.exp()) * if tail.to_f64().abs() < 1.0 { tail.exp() } else { self.tail.exp().into() }
    }

    fn ln(self) -> Self {
        Self::corrected(self.head.ln().into(), [self.tail; 2], || {
            Self::from(self.tail / self.head).through_zero(f64::ln_1p, 1.0).total()
        })
    }

    fn erf(self) -> Self {
        match self.to_f64().abs() > 1.0 {
            true => (Self::from(1.0) - self.abs().erfc()) * self.sign().into(),
            false => self.through_zero(libm::erf, std::f64::consts::FRAC_2_SQRT_PI),
        }
    }

    fn erfc(self) -> Self {
        match self.to_f64() > 1.0 {
            true => Self::from(pxfm::f_erfcx(self.to_f64())) * (-self * self).exp(),
            false => Self::from(1.0) - self.erf(),
        }
    }
}

fn call(function: Function, [u, v, w]: [Wide; 3]) -> Wide {
    let numeric = |args: &[f64]| function.row().numeric.apply(args);
    let one = Wide::from(1.0);
    match function {
        _ if u.sign().is_nan() => u,
        Function::Exp => u.exp(),
        Function::Ln => u.ln(),
        Function::Erf => u.erf(),
        Function::Erfc => u.erfc(),
        Function::Erfcx if u.sign() > 0.0 => numeric(&[u.to_f64()]).into(),
        Function::Lgamma if u.to_f64().is_normal() => numeric(&[u.to_f64()]).into(),
        Function::Gamma if u.sign() != 0.0 && u.to_f64().abs() < f64::MIN_POSITIVE => one / u,
        Function::Gamma if !numeric(&[u.to_f64()]).is_normal() => {
            Wide::from(special::lgamma(u.to_f64())).exp() * special::gamma_sign(u.to_f64()).into()
        }
        Function::Binomial if numeric(&[u.to_f64(), v.to_f64()]).is_infinite() => {
            let (size, sign) = special::ln_binomial(u.to_f64(), v.to_f64());
            Wide::from(size).exp() * sign.into()
        }
        Function::Sin => u.through_zero(f64::sin, 1.0),
        Function::Asin => u.through_zero(f64::asin, 1.0),
        Function::Cos if u.to_f64().abs() < 1.0 => {
            let sine = (u * 0.5.into()).through_zero(f64::sin, 1.0);
            one - sine * sine * 2.0.into()
        }
        Function::Atan if u.to_f64().abs() > 1.0 => {
            Wide::from(FRAC_PI_2 * u.sign()) - (one / u).through_zero(f64::atan, 1.0)
        }
        Function::Atan => u.through_zero(f64::atan, 1.0),
        Function::Abs => u.abs(),
        Function::If => [v, w][usize::from(u.sign() == 0.0)],
        Function::Min | Function::Max if v.sign().is_nan() => v,
        Function::Min | Function::Max => [u, v][usize::from(((u - v).sign() > 0.0) == (function == Function::Min))],
        _ if function.is_relation() && u.head.is_finite() => numeric(&[(u - v).sign(), 0.0]).into(),
        Function::Sign | Function::And | Function::Or => numeric(&[u.sign(), v.sign()]).into(),
        _ => match definition(function).filter(|_| function.arity() == 1 && u.head.is_finite()) {
            Some(definition) => evaluate(definition, u),
            None => numeric(&[u, v, w].map(Wide::to_f64)).into(),
        },
    }
}

fn definition(function: Function) -> Option<&'static Expr> {
    static ALL: LazyLock<Vec<OnceLock<Option<Expr>>>> = LazyLock::new(|| vec![OnceLock::new(); Function::ALL.len()]);
    ALL[function as usize].get_or_init(|| function.definition(&Function::parameters().map(Expr::symbol))).as_ref()
}

/// A formula of the table in its one argument.
fn evaluate(formula: &Expr, u: Wide) -> Wide {
    let mut operands = formula.children().map(|child| evaluate(child, u));
    match formula.node() {
        _ if let Some(constant) = formula.approximation() => constant.value.into(),
        Node::Add(_) => operands.fold(0.0.into(), Add::add),
        Node::Mul(_) => operands.fold(1.0.into(), Mul::mul),
        Node::Pow(base, exponent) => match exponent.as_integer() {
            Some(-1) => Wide::from(1.0) / evaluate(base, u),
            _ => evaluate(base, u).pow(evaluate(exponent, u)),
        },
        Node::Call(function, _) => call(*function, std::array::from_fn(|_| operands.next().unwrap_or(u))),
        _ => u,
    }
}

impl From<Unbounded> for Wide {
    fn from(head: Unbounded) -> Self {
        Self { head, tail: 0.0.into() }
    }
}

impl From<f64> for Wide {
    fn from(x: f64) -> Self {
        Unbounded::from(x).into()
    }
}

impl Neg for Wide {
    type Output = Self;

    fn neg(self) -> Self {
        Self { head: -self.head, tail: -self.tail }
    }
}

impl Add for Wide {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        let heads = Self::sum(self.head, other.head);
        Self::sum(heads.head, heads.tail + self.tail + other.tail)
    }
}

impl Sub for Wide {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        self + -other
    }
}

impl Mul for Wide {
    type Output = Self;

    #[expect(clippy::suspicious_arithmetic_impl)]
    fn mul(self, other: Self) -> Self {
        let correction = || self.head * other.tail + self.tail * other.total();
        Self::corrected(self.head * other.head, [self.tail, other.tail], correction)
    }
}

impl Div for Wide {
    type Output = Self;

    #[expect(clippy::suspicious_arithmetic_impl)]
    fn div(self, other: Self) -> Self {
        let quotient = self.head / other.head;
        Self::corrected(quotient, [self.tail, other.tail], || (self.tail + -quotient * other.tail) / other.total())
    }
}

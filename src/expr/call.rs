//! Calls of table functions, folded where the value is exact and plain.

use std::cell::LazyCell;
use std::f64::consts::PI;

use super::power::power;
use super::{Expr, Function, Mode, Node, Number, Parity, Sign};

/// The most factors that are multiplied out for an exact factorial or binomial coefficient.
const MOST_FACTORS: i64 = 1000;

impl Expr {
    /// `args` must be as many as [`Function::arity`].
    pub fn call(function: Function, args: impl Into<Vec<Expr>>) -> Expr {
        call(function, args.into(), Mode::KeepDomain)
    }

    /// A function of one argument, applied to this.
    pub fn apply(&self, function: Function) -> Expr {
        Expr::call(function, [self.clone()])
    }

    pub fn exp(&self) -> Expr {
        self.apply(Function::Exp)
    }

    pub fn ln(&self) -> Expr {
        self.apply(Function::Ln)
    }

    pub fn abs(&self) -> Expr {
        self.apply(Function::Abs)
    }

    /// A function of two arguments, such as a relation, applied to this and `other`.
    pub fn with(&self, function: Function, other: impl Into<Expr>) -> Expr {
        Expr::call(function, [self.clone(), other.into()])
    }

    /// The condition that all of these hold.
    pub fn all<T: Into<Expr>>(conditions: impl IntoIterator<Item = T>) -> Expr {
        conditions.into_iter().fold(Expr::one(), |all, condition| all.with(Function::And, condition))
    }

    /// `if(self, then, otherwise)`.
    pub fn choose(&self, then: impl Into<Expr>, otherwise: impl Into<Expr>) -> Expr {
        Expr::call(Function::If, [self.clone(), then.into(), otherwise.into()])
    }
}

pub(super) fn call(function: Function, mut args: Vec<Expr>, mode: Mode) -> Expr {
    debug_assert_eq!(args.len(), function.arity());
    match (function.row().parity, args[0].as_call(Function::Abs)) {
        (Some(parity), _) if args[0].has_minus_sign() => {
            return call(function, vec![-&args[0]], mode) * parity.factor();
        }
        (Some(Parity::Even), Some(inner)) => return call(function, inner.to_vec(), mode),
        _ if function == Function::BesselJ
            && let Some(order @ ..0) = args[0].as_integer() =>
        {
            return call(function, vec![-&args[0], args[1].clone()], mode) * if order % 2 == 0 { 1 } else { -1 };
        }
        _ if function.is_connective() => args = args.into_iter().map(as_condition).collect(),
        _ => {}
    }
    let may_drop = mode == Mode::Cancel || args.iter().all(Expr::is_total);
    let folded = match &args[..] {
        [condition, then, otherwise] if function == Function::If => branch(condition, then, otherwise, mode),
        [u, v] if function.is_connective() => connective(function, u, v),
        [u, v] if may_drop => binary(function, u, v),
        [u] => unary(function, u, mode, may_drop),
        _ => None,
    };
    folded.unwrap_or_else(|| Expr::settle(Node::Call(function, args)))
}

fn branch(condition: &Expr, then: &Expr, otherwise: &Expr, mode: Mode) -> Option<Expr> {
    match condition.as_number() {
        Some(number) => Some(if number.is_zero() { otherwise } else { then }.clone()),
        None => (then == otherwise && (mode == Mode::Cancel || condition.is_total())).then(|| then.clone()),
    }
}

/// Any value but 0 counts as true.
fn as_condition(value: Expr) -> Expr {
    if value.is_condition() { value } else { value.with(Function::NotEqual, 0) }
}

fn connective(function: Function, u: &Expr, v: &Expr) -> Option<Expr> {
    let decides = |side: &Expr| side.as_number().map(|number| number.is_zero() == (function == Function::And));
    match (decides(u), decides(v)) {
        (Some(true), _) | (_, Some(false)) => Some(u.clone()),
        (Some(false), _) => Some(v.clone()),
        (_, Some(true)) if u.is_total() => Some(v.clone()),
        _ => (u == v).then(|| u.clone()),
    }
}

fn binary(function: Function, u: &Expr, v: &Expr) -> Option<Expr> {
    let truth = |holds: bool, fails: bool| (holds || fails).then(|| Expr::integer(holds.into()));
    let gap = LazyCell::new(|| (u - v).sign());
    match function {
        Function::Less => truth(gap.is_negative(), gap.is_nonnegative()),
        Function::LessEqual => truth(gap.is_nonpositive(), gap.is_positive()),
        Function::Equal => truth(*gap == Sign::ZERO, gap.is_nonzero()),
        Function::NotEqual => truth(gap.is_nonzero(), *gap == Sign::ZERO),
        Function::Min | Function::Max => {
            let first_is_larger = truth(gap.is_nonnegative(), gap.is_nonpositive())?.is_one();
            Some(if first_is_larger == (function == Function::Max) { u } else { v }.clone())
        }
        Function::Mod if u.is_exact() && u.as_number().and(v.as_number()).is_some() && !v.is_zero() => {
            function.definition(&[u.clone(), v.clone()])
        }
        Function::BesselJ if v.is_zero() => u.as_integer().map(|order| Expr::integer((order == 0).into())),
        Function::Binomial if u.is_exact() && v.is_exact() && u.as_number().is_some() => binomial(u, v.as_integer()?),
        Function::Atan2 if u.is_constant() && v.is_constant() => {
            let turn = truth(u.sign().is_nonnegative(), u.sign().is_negative())? * 2 - 1;
            match v.sign() {
                Sign::POSITIVE => Some((u / v).apply(Function::Atan)),
                Sign::NEGATIVE => Some((u / v).apply(Function::Atan) + turn * Expr::pi()),
                Sign::ZERO if u.sign().is_nonzero() => Some(turn * Expr::pi() / 2),
                _ => None,
            }
        }
        _ => None,
    }
}

fn unary(function: Function, u: &Expr, mode: Mode, may_drop: bool) -> Option<Expr> {
    let inner = |function| u.as_call(function).map(|args| args[0].clone());
    match function {
        Function::Abs | Function::Relu if u.sign().is_nonnegative() => Some(u.clone()),
        Function::Abs if u.sign().is_nonpositive() => Some(-u),
        Function::Relu if u.sign().is_nonpositive() && may_drop => Some(Expr::zero()),
        Function::Sign if may_drop => match u.sign() {
            Sign::POSITIVE => Some(Expr::one()),
            Sign::NEGATIVE => Some(Expr::integer(-1)),
            Sign::ZERO => Some(Expr::zero()),
            _ => None,
        },
        Function::Floor => floor(u),
        Function::Ceil => floor(&-u).map(|floor| -floor),
        Function::Ln if u.is_one() => Some(Expr::zero()),
        Function::Ln => inner(Function::Exp),
        Function::Exp if !u.is_zero() => {
            let (exponent, logarithm) = u.split_coefficient();
            let base = &logarithm.as_call(Function::Ln)?[0];
            (mode == Mode::Cancel || base.sign().is_positive()).then(|| power(base.clone(), exponent.into(), mode))
        }
        _ if u.is_exact() && u.is_constant() && u.is_total() => special_value(function, u),
        _ => None,
    }
}

/// The floor of a number, or of a constant that is clear of every whole number.
fn floor(u: &Expr) -> Option<Expr> {
    if let Some(number) = u.as_number() {
        return Some(number.floor().into());
    }
    let [low, high] = u.approximation().filter(|_| u.is_total())?.bounds().map(f64::floor);
    Number::Float(low).to_i64().filter(|_| low == high).map(Expr::integer)
}

/// The values that a person knows by heart. Floating point suggests those of inverses, and exact algebra confirms them.
fn special_value(function: Function, u: &Expr) -> Option<Expr> {
    let rounded = |scale: f64| {
        let x = function.row().numeric.apply(&[u.approximation()?.value]) * scale;
        ((x - x.round()).abs() < 1e-9).then_some(x.round() as i64)
    };
    let angle = |inverse: Function| {
        let candidate = Expr::ratio(rounded(12.0 / PI)?, 12) * Expr::pi();
        (special_value(inverse, &candidate)? == *u).then_some(candidate)
    };
    let logarithm = |base: i32| rounded(1.0).map(Expr::integer).filter(|n| Expr::from(base).pow(n) == *u);
    let sine = |shift: i64| sine_of_twelfths(twelfths_of_pi(u)? + shift);
    let quotient = |top: Option<Expr>, bottom: Option<Expr>| Some(top? / bottom.filter(|bottom| !bottom.is_zero())?);
    match function {
        Function::Exp => Some(Expr::one()),
        Function::Sin => sine(0),
        Function::Cos => sine(6),
        Function::Tan => quotient(sine(0), sine(6)),
        Function::Cot => quotient(sine(6), sine(0)),
        Function::Sec => quotient(Some(Expr::one()), sine(6)),
        Function::Csc => quotient(Some(Expr::one()), sine(0)),
        Function::Asin => angle(Function::Sin),
        Function::Acos => angle(Function::Cos),
        Function::Atan => angle(Function::Tan),
        Function::Gamma => gamma(u),
        Function::Factorial => gamma(&(u + 1)),
        Function::Lgamma => matches!(u.as_integer(), Some(1 | 2)).then(Expr::zero),
        Function::Digamma => None,
        Function::Log2 => logarithm(2),
        Function::Log10 => logarithm(10),
        _ if u.is_zero() && function.row().parity == Some(Parity::Odd) && function.row().domain.is_empty() => {
            Some(Expr::zero())
        }
        _ if u.is_zero() || u.is_one() => {
            let value = function.definition(std::slice::from_ref(u))?;
            (value.as_number().is_some() || u.is_zero() && value.is_total()).then_some(value)
        }
        _ => None,
    }
}

/// At a whole number or a half, above 0.
fn gamma(u: &Expr) -> Option<Expr> {
    let halves = (u * 2).as_integer().filter(|halves| (1..=2 * MOST_FACTORS + 2).contains(halves))?;
    let first = if halves % 2 == 0 { Expr::one() } else { Expr::pi().sqrt() };
    Some(Expr::product((1..=halves - 2).rev().step_by(2).map(|factor| Expr::ratio(factor, 2))) * first)
}

fn binomial(n: &Expr, k: i64) -> Option<Expr> {
    let factors = match n.as_integer() {
        Some(..0) => return None,
        Some(n) => k.min(n.saturating_sub(k)),
        None => k,
    };
    match factors {
        ..0 => Some(Expr::zero()),
        0..=MOST_FACTORS => Some((0..factors).fold(Expr::one(), |product, j| product * (n - j) / (j + 1))),
        _ => None,
    }
}

fn twelfths_of_pi(angle: &Expr) -> Option<i64> {
    let (coefficient, rest) = angle.split_coefficient();
    let twelfths = (&coefficient * &Number::integer(12)).to_i64()?;
    (twelfths == 0 || matches!(rest.node(), Node::Pi)).then_some(twelfths % 24)
}

fn sine_of_twelfths(twelfths: i64) -> Option<Expr> {
    let turned = twelfths.rem_euclid(24);
    let acute = (turned % 12).min(12 - turned % 12);
    let four_times_the_square = match acute {
        0 => 0,
        2..=4 => acute - 1,
        6 => 4,
        _ => return None,
    };
    let sign = if turned > 12 { -1 } else { 1 };
    Some(Expr::integer(four_times_the_square).sqrt() * Expr::ratio(sign, 2))
}

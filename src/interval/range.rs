//! The natural interval extension of a formula (Moore, 1966), with real powers and the functions of the table.

use std::cmp::Ordering;
use std::sync::{LazyLock, OnceLock};

use super::Interval;
use super::program::{Arithmetic, Exponent, Program};
use crate::calculus::derivative;
use crate::diagnostic::interrupt::once;
use crate::expr::{Enclosure, Expr, Function, Parity, Signature};

/// Encloses the values at those points of a box where every root is defined.
pub struct Ranges;

impl Arithmetic for Ranges {
    type Value = Interval;

    fn constant(value: Interval) -> Interval {
        value
    }

    fn as_constant(value: &Interval) -> Option<Interval> {
        Some(*value)
    }

    fn add(a: Interval, b: &Interval) -> Interval {
        a + *b
    }

    fn mul(a: &Interval, b: &Interval) -> Interval {
        *a * *b
    }

    fn power(&mut self, base: &Interval, exponent: Exponent) -> Interval {
        base.pow(exponent)
    }

    fn call(&mut self, function: Function, u: &Interval) -> Interval {
        u.apply(function)
    }

    fn sign(&mut self, u: &Interval) -> Option<Ordering> {
        u.sign()
    }

    fn abs(&mut self, u: &Interval) -> Interval {
        u.abs()
    }

    fn either(a: &Interval, b: &Interval) -> Interval {
        a.hull(*b)
    }
}

impl Interval {
    /// A root of a positive order is taken over the members in its domain.
    pub(super) fn pow(self, exponent: Exponent) -> Self {
        let p = exponent.value;
        if let Some(n) = p.as_integer() {
            return self.powi(n);
        }
        let of_size = |size: Self| {
            let at = |x: f64| match x {
                0.0 if p.is_positive() => Self::ZERO,
                _ if p == Self::point(0.5) => Self::point(x).sqrt(),
                _ => (p * Self::point(x).apply(Function::Ln)).apply(Function::Exp),
            };
            at(size.low).hull(at(size.high))
        };
        match exponent.parity {
            None => of_size(self.nonnegative_part()),
            Some(Parity::Even) => of_size(self.abs()),
            Some(Parity::Odd) if self.low >= 0.0 => of_size(self),
            Some(Parity::Odd) if self.high <= 0.0 => -of_size(-self),
            Some(Parity::Odd) => of_size(Self::new(0.0, self.high)).hull(-of_size(Self::new(0.0, -self.low))),
        }
    }

    /// A smooth function of one argument, or `floor`.
    pub(super) fn apply(self, function: Function) -> Self {
        let row = function.row();
        let u = if row.parity == Some(Parity::Even) { self.abs() } else { self };
        let range = match row.enclosure {
            _ if function == Function::Floor => Self::new(u.low.floor(), u.high.floor()),
            // The domain of a monotonic function is an interval, so its ends tell.
            _ if !row.domain.is_empty()
                && matches!(row.enclosure, Enclosure::Monotonic(_))
                && [u.low, u.high].iter().any(|&end| row.numeric.apply(&[end]).is_nan()) =>
            {
                Self::UNDEFINED
            }
            Enclosure::Monotonic(f) => value(f, u.low).hull(value(f, u.high)),
            Enclosure::Wave { f, crest } => wave(f, crest, u),
            Enclosure::Special => u.gamma(function),
            Enclosure::ByDefinition => Formulas::of(function).definition().run(&mut Ranges, &[u]),
        };
        if row.sign.is_nonnegative() { range.nonnegative_part() } else { range }.if_defined([self])
    }

    /// The first or second derivative of such a function.
    pub fn derivative(self, function: Function, order: usize) -> Self {
        Self::partial(function, &[self], [order, 0])
    }

    /// A derivative of the first or second order, taken so many times in each of at most two arguments.
    pub(super) fn partial(function: Function, arguments: &[Self], orders: [usize; 2]) -> Self {
        Formulas::of(function).derivative(orders).map_or(Self::UNDEFINED, |program| program.run(&mut Ranges, arguments))
    }
}

/// `f` is within one unit in the last place, and exact in `exp(0) = 1`, `ln(1) = 0` and the like.
fn value(f: fn(f64) -> f64, x: f64) -> Interval {
    let y = Interval::point(f(x));
    if (x == 0.0 || x == 1.0) && y.as_integer().is_some() { y } else { y.widened() }
}

/// Its crests lie at `crest` half turns, plus any whole turns, and its troughs between them.
fn wave(f: fn(f64) -> f64, crest: f64, u: Interval) -> Interval {
    let half_turns = u / Interval::PI - Interval::point(crest);
    if !(half_turns.width() < 2.0 && half_turns.magnitude() < 1e15) {
        return Interval::new(-1.0, 1.0);
    }
    let extremes = (half_turns.low.ceil() as i64..=half_turns.high.floor() as i64)
        .map(|k| Interval::point(if k % 2 == 0 { 1.0 } else { -1.0 }));
    let range = extremes.fold(value(f, u.low).hull(value(f, u.high)), Interval::hull);
    Interval::new(range.low.max(-1.0), range.high.min(1.0))
}

/// The formulas of one row of the table, each compiled when it is first needed.
pub(super) struct Formulas {
    function: Function,
    definition: OnceLock<Program>,
    derivatives: [[OnceLock<Option<Program>>; 3]; 3],
}

impl Formulas {
    pub fn of(function: Function) -> &'static Self {
        static ALL: LazyLock<Vec<Formulas>> = LazyLock::new(|| {
            let unread = |&function| Formulas { function, definition: OnceLock::new(), derivatives: <_>::default() };
            Function::ALL.iter().map(unread).collect()
        });
        &ALL[function as usize]
    }

    /// Undefined everywhere, for a function that has none.
    pub fn definition(&self) -> &Program {
        let reduction = || self.function.reduction(&[Function::parameters()[0].into()]);
        self.definition.get_or_init(|| compile(&reduction().unwrap_or_else(|| Expr::zero().recip())))
    }

    /// `None` on Ctrl-C.
    fn derivative(&self, [in_u, in_v]: [usize; 2]) -> Option<&Program> {
        once(&self.derivatives[in_u][in_v], || {
            let (first, second) = (self.function.partial_formula(usize::from(in_u == 0)), usize::from(in_v > 0));
            match in_u + in_v {
                1 => Some(compile(first)),
                _ => derivative(first, &Function::parameters()[second].into()).ok().as_ref().map(compile),
            }
        })
    }
}

fn compile(formula: &Expr) -> Program {
    Program::new(formula, &Signature::scalars(Function::parameters()))
}

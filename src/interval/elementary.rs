//! The functions of the table, and real powers, over intervals.

use std::sync::{LazyLock, OnceLock};

use super::{Interval, Program, Ranges};
use crate::calculus::derivative;
use crate::diagnostic::interrupt::once;
use crate::expr::{Enclosure, Expr, Function, Number, Parity, Signature};

/// A fixed exponent.
#[derive(Clone, Copy, Debug)]
pub struct Exponent {
    pub value: Interval,
    /// How the power extends to a negative base, if it does.
    pub parity: Option<Parity>,
}

impl Exponent {
    pub fn of(number: &Number) -> Self {
        let parity = if number.has_even_numerator() { Parity::Even } else { Parity::Odd };
        Self { value: Interval::of(number), parity: number.allows_negative_base().then_some(parity) }
    }

    pub fn whole(n: i64) -> Self {
        Self { value: Interval::point(n as f64), parity: Some(if n % 2 == 0 { Parity::Even } else { Parity::Odd }) }
    }

    /// That of the power's derivative.
    pub fn less_one(self) -> Self {
        let parity = self.parity.map(|parity| if parity == Parity::Even { Parity::Odd } else { Parity::Even });
        Self { value: self.value - Interval::ONE, parity }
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
            Enclosure::ByDefinition => Formulas::of(function).definition().run(&mut Ranges, &[u]),
        };
        if row.sign.is_nonnegative() { range.nonnegative_part() } else { range }.if_defined([self])
    }

    /// The first or second derivative of such a function.
    pub(super) fn derivative(self, function: Function, order: usize) -> Self {
        Formulas::of(function).derivative(order).map_or(Self::UNDEFINED, |program| program.run(&mut Ranges, &[self]))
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
    derivatives: [OnceLock<Option<Program>>; 2],
}

impl Formulas {
    pub fn of(function: Function) -> &'static Self {
        static ALL: LazyLock<Vec<Formulas>> = LazyLock::new(|| {
            let unread = |&function| Formulas { function, definition: OnceLock::new(), derivatives: <_>::default() };
            Function::ALL.iter().map(unread).collect()
        });
        &ALL[function as usize]
    }

    pub fn definition(&self) -> &Program {
        let reduction = || self.function.reduction(&[Function::parameters()[0].into()]);
        self.definition.get_or_init(|| compile(&reduction().expect("a test encloses every function in the table")))
    }

    /// `None` on Ctrl-C.
    fn derivative(&self, order: usize) -> Option<&Program> {
        once(&self.derivatives[order - 1], || match (self.function.partial_formula(0), order) {
            (first, 1) => Some(compile(first)),
            (first, _) => derivative(first, &Function::parameters()[0].into()).ok().as_ref().map(compile),
        })
    }
}

fn compile(formula: &Expr) -> Program {
    Program::new(formula, &Signature::scalars([Function::parameters()[0]]))
}

//! The leading term of a function of `t` as `t` tends to infinity, on Hardy's scale of orders.

use std::cmp::Ordering;

use super::Interval;
use super::program::Exponent;

/// `t^power * ln(t)^logs` if the rate is 0, and otherwise `exp(rate * t^power)`.
/// An exponent that is not one number is known only to lie between its ends.
#[derive(Clone, Copy, Debug)]
pub struct Order {
    pub rate: Interval,
    pub power: Interval,
    pub logs: Interval,
}

impl Order {
    pub const CONSTANT: Self = Self::of_power(Interval::ZERO);

    pub const fn of_power(power: Interval) -> Self {
        Self { rate: Interval::ZERO, power, logs: Interval::ZERO }
    }

    pub fn is_exponential(self) -> bool {
        !self.rate.is_zero()
    }

    /// Whether it outgrows the other, if that is known.
    pub fn compare(self, other: Self) -> Option<Ordering> {
        let by = |a: Interval, b: Interval| (a - b).sign();
        let then = |first: Ordering, second: Option<Ordering>| if first.is_eq() { second } else { Some(first) };
        match (self.rate.sign()?, other.rate.sign()?) {
            (Ordering::Equal, Ordering::Equal) => then(by(self.power, other.power)?, by(self.logs, other.logs)),
            (mine, theirs) if mine == theirs => {
                let by_power = by(self.power, other.power)?;
                // Equal rates say nothing, since the lesser terms of an exponent are not kept.
                let by_rate = by(self.rate, other.rate).filter(|order| order.is_ne());
                then(if mine.is_gt() { by_power } else { by_power.reverse() }, by_rate)
            }
            (mine, theirs) => Some(mine.cmp(&theirs)),
        }
    }

    fn hull(self, other: Self) -> Self {
        Self { rate: self.rate.hull(other.rate), power: self.power.hull(other.power), logs: self.logs.hull(other.logs) }
    }
}

/// `(coefficient + o(1))` times its order. Unless that order is one power, only the coefficient's sign counts.
#[derive(Clone, Copy, Debug)]
pub struct Term {
    pub coefficient: Interval,
    pub order: Order,
    /// Whether there is no `o(1)`.
    pub is_exact: bool,
}

impl Term {
    pub const UNKNOWN: Self = Self::bounded(Interval::UNDEFINED);

    pub const fn new(coefficient: Interval, order: Order) -> Self {
        Self { coefficient, order, is_exact: false }
    }

    /// Something that ends up as near to this range as one likes.
    pub const fn bounded(range: Interval) -> Self {
        Self::new(range, Order::CONSTANT)
    }

    /// Whether it grows, stays bounded or dies away.
    pub fn trend(self) -> Option<Ordering> {
        self.order.compare(Order::CONSTANT).filter(|_| self.coefficient.is_defined())
    }

    /// The sign that it has in the end.
    pub fn sign(self) -> Option<Ordering> {
        self.coefficient.sign().filter(|sign| sign.is_ne())
    }

    /// `None` stands for exactly zero, here and below.
    pub fn scaled(self, factor: Interval) -> Option<Self> {
        (!factor.is_zero()).then_some(Self { coefficient: self.coefficient * factor, ..self })
    }

    pub fn sum(a: Option<Self>, b: Option<Self>) -> Option<Self> {
        let (Some(a), Some(b)) = (a, b) else { return a.or(b) };
        let (total, is_exact) = (a.coefficient + b.coefficient, a.is_exact && b.is_exact);
        Some(match a.order.compare(b.order) {
            _ if !total.is_defined() => Self::UNKNOWN,
            Some(Ordering::Greater) => Self::new(a.coefficient, a.order),
            Some(Ordering::Less) => Self::new(b.coefficient, b.order),
            Some(Ordering::Equal) if is_exact && total.is_zero() => return None,
            Some(Ordering::Equal) => Self { coefficient: total, order: a.order, is_exact },
            None => Self::new(total.hull(a.coefficient).hull(b.coefficient), a.order.hull(b.order)),
        })
    }

    pub fn times(self, other: Self) -> Self {
        let (a, b, coefficient) = (self.order, other.order, self.coefficient * other.coefficient);
        let order = match (a.is_exponential(), b.is_exponential()) {
            (false, false) => Order { power: a.power + b.power, logs: a.logs + b.logs, ..a },
            (true, false) => a,
            (false, true) => b,
            (true, true) => {
                let [a, b] = [a, b].map(|order| Some(Self::new(order.rate, Order::of_power(order.power))));
                return Self::sum(a, b).unwrap_or(Self::UNKNOWN).exp().times(Self::bounded(coefficient));
            }
        };
        Self { coefficient, order, is_exact: self.is_exact && other.is_exact }
    }

    pub fn pow(self, exponent: Exponent) -> Self {
        let (p, Order { rate, power, logs }) = (exponent.value, self.order);
        let is_defined = self.coefficient.is_positive() || exponent.parity.is_some();
        let order = match self.order.is_exponential() {
            true => Order { rate: rate * p, power, logs },
            false => Order { rate, power: power * p, logs: logs * p },
        };
        if is_defined { Self { coefficient: self.coefficient.pow(exponent), order, ..self } } else { Self::UNKNOWN }
    }

    /// Of a term that grows.
    pub fn exp(self) -> Self {
        let Self { coefficient: rate, order: Order { power, logs, .. }, .. } = self;
        let order = match self.order {
            _ if self.sign().is_none() => return Self::UNKNOWN,
            order if order.is_exponential() => {
                Order { rate, ..Order::of_power(Interval::new(f64::MAX, f64::INFINITY)) }
            }
            _ if power.is_positive() => {
                Order { rate, ..Order::of_power(if logs.is_zero() { power } else { power.widened() }) }
            }
            _ if power.is_zero() && logs == Interval::ONE => Order::of_power(rate.widened()),
            _ => return Self::UNKNOWN,
        };
        Self::new(Interval::ONE, order)
    }

    /// Of a term that grows or dies away.
    pub fn ln(self) -> Self {
        let Order { rate, power, logs } = self.order;
        match self.sign() {
            Some(Ordering::Greater) if self.order.is_exponential() => Self::new(rate, Order::of_power(power)),
            Some(Ordering::Greater) if !power.contains(0.0) => {
                Self::new(power, Order { logs: Interval::ONE, ..Order::CONSTANT })
            }
            // `ln ln t` grows, and more slowly than any power of `ln t`.
            Some(Ordering::Greater) if power.is_zero() && !logs.contains(0.0) => {
                Self::new(logs, Order { logs: Interval::point(f64::MIN_POSITIVE).widened(), ..Order::CONSTANT })
            }
            _ => Self::UNKNOWN,
        }
    }
}

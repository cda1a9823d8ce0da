//! Rows in which a model has only a limit, as `1/(1 + exp(-b*ln(c)))` and `sin(k*c)/c` have at `c = 0`.

use itertools::Itertools;

use super::Series;
use super::periodogram::extent;
use crate::calculus::domain::{as_comparison, requirements};
use crate::calculus::limit::leading_terms;
use crate::calculus::{expand, is_undefined, tidy};
use crate::diagnostic::stack::deeper;
use crate::diagnostic::{Result, interrupt};
use crate::eval::Formulas;
use crate::expr::{Expr, Function, Node, Number, Signature, Symbol, cancel};
use crate::optimize::vector::scattered;

/// The most values of one column at which a limit is sought, and the most signs that one may depend on.
const MOST_PLACES: usize = 4;
const MOST_SIGNS: usize = 4;
const LARGEST_MODEL: u64 = 2000;

/// The model with its limits where a logarithm or a divisor is zero for all values of the parameters, and those places.
pub fn with_limits(model: &Expr, inputs: &[Series]) -> Result<(Expr, Vec<(Symbol, f64)>)> {
    let (mut extended, mut places) = (model.clone(), Vec::new());
    for (input, value) in singular_places(model, inputs)? {
        let (x, at, (low, high)) = (input.name, Expr::from(Number::decimal(value)), extent(&input.values));
        let t = Symbol::new("fit.large");
        let from = |side: i32| {
            let near = model.replace(x, &(&at + Expr::from(t).recip() * side));
            Approach { t, signs: Vec::new() }.by_cases(&cancel(&near).unwrap_or(near))
        };
        // It is approached from where the other rows are, and the sides must agree.
        let sides = [(1, value < high || low == high), (-1, value > low)].into_iter().filter(|side| side.1);
        if let Ok(Some(limit)) = sides.map(|(side, _)| from(side)).all_equal_value() {
            extended = Expr::from(x).with(Function::Equal, at).choose(limit, extended);
            places.push((x, value));
        }
        interrupt::check()?;
    }
    Ok((extended, places))
}

fn singular_places<'a>(model: &Expr, inputs: &'a [Series]) -> Result<Vec<(&'a Series, f64)>> {
    let conditions = requirements(model).into_iter().filter(|_| model.tree_size() <= LARGEST_MODEL);
    let strict = conditions.filter_map(|c| as_comparison(&c)).filter(|(relation, _)| *relation != Function::LessEqual);
    let mut places = Vec::new();
    for (_, gap) in strict {
        let columns = inputs.iter().filter(|input| gap.depends_on(input.name)).collect_vec();
        let is_free = |symbol: &Symbol| inputs.iter().all(|input| input.name != *symbol);
        let free = gap.free_symbols().iter().copied().filter(is_free).collect_vec();
        let names = free.iter().copied().chain(columns.iter().map(|column| column.name));
        let Ok(formula) = Formulas::new(std::slice::from_ref(&gap), &Signature::scalars(names)) else { continue };
        let generic = scattered(free.len(), 1).iter().map(|x| 0.5 + x.abs()).collect_vec();
        let gaps = formula.at_rows(&generic, &columns.iter().map(|column| &column.values[..]).collect_vec()).remove(0);
        for column in columns {
            let zeros = gaps.iter().zip(column.values.iter()).filter(|(gap, _)| **gap == 0.0).map(|(_, x)| x + 0.0);
            let is_exact =
                |x: &f64| cancel(&gap.replace(column.name, &Number::decimal(*x).into())).is_ok_and(|gap| gap.is_zero());
            let values = zeros.unique_by(|x| x.to_bits()).take(MOST_PLACES).filter(is_exact);
            places.extend(values.map(|x| (column, x)));
        }
    }
    Ok(places.into_iter().unique_by(|(column, x)| (column.name, x.to_bits())).collect())
}

#[derive(Clone)]
enum Limit {
    Finite(Expr),
    Infinite { is_positive: bool },
}

enum Obstacle {
    /// The limit depends on the sign of this.
    Sign(Expr),
    Indeterminate,
}

type Found<T = Limit> = std::result::Result<T, Obstacle>;

/// Limits as `t` grows, in the extended real numbers, with series for the indeterminate forms.
struct Approach {
    t: Symbol,
    /// What is taken to be positive, or else negative.
    signs: Vec<(Expr, bool)>,
}

impl Approach {
    /// The limit for each sign of what it depends on. It has no value for the signs with which there is none.
    fn by_cases(&mut self, formula: &Expr) -> Option<Expr> {
        let factor = match self.limit(formula) {
            Ok(Limit::Finite(limit)) => return Some(limit),
            Err(Obstacle::Sign(factor)) if self.signs.len() < MOST_SIGNS => factor,
            _ => return None,
        };
        let [positive, negative] = [true, false].map(|is_positive| {
            self.signs.push((factor.clone(), is_positive));
            let limit = self.by_cases(formula);
            self.signs.pop();
            limit
        });
        // An edge of the domain leaves the sum of squares smooth, which a choice would not.
        let only_if_positive = |limit: Expr, factor: Expr| limit + Expr::zero() * factor.ln();
        match (positive, negative) {
            (positive, negative) if positive == negative => positive,
            (Some(positive), Some(negative)) => {
                Some(Expr::zero().with(Function::Less, factor).choose(positive, negative))
            }
            (Some(limit), None) => Some(only_if_positive(limit, factor)),
            (_, limit) => limit.map(|limit| only_if_positive(limit, -factor)),
        }
    }

    fn is_positive(&self, value: &Expr) -> Found<bool> {
        let of_factor = |factor: &Expr| match factor.sign() {
            _ if factor.is_zero() => Err(Obstacle::Indeterminate),
            sign if sign.is_nonnegative() || sign.is_nonpositive() => Ok(sign.is_nonnegative()),
            _ => {
                let factor = if factor.exponent().as_integer().is_some() { factor.base() } else { factor };
                let assumed = self.signs.iter().find(|(known, _)| known == factor);
                assumed.map(|&(_, is_positive)| is_positive).ok_or_else(|| Obstacle::Sign(factor.clone()))
            }
        };
        value.factors().iter().try_fold(true, |all, factor| Ok(all == of_factor(factor)?))
    }

    fn limit(&self, formula: &Expr) -> Found {
        if !formula.depends_on(self.t) {
            return Ok(Limit::Finite(formula.clone()));
        }
        match deeper(|| self.by_parts(formula)) {
            Err(obstacle) if !interrupt::requested() => match (self.by_series(formula), obstacle) {
                (Some(limit), _) => Ok(Limit::Finite(limit)),
                (None, Obstacle::Indeterminate) if formula.factors().len() > 1 => self.by_growth(formula),
                (None, obstacle) => Err(obstacle),
            },
            found => found,
        }
    }

    /// For `0*inf`: it vanishes if the fastest-growing term of its logarithm is negative, as that of `t^5*exp(-t)` is.
    fn by_growth(&self, product: &Expr) -> Found {
        let (t, logarithm) = (Expr::from(self.t), self.growth(product)?);
        let logarithm = logarithm.replace_part(&t.recip().ln(), &-t.ln()).and_then(|logarithm| expand(&logarithm));
        let logarithm = logarithm.map_err(|_| Obstacle::Indeterminate)?;
        // The powers of `t` and of its logarithm in a term, and the rest.
        let parted = |term: &Expr| {
            let (mut order, mut rest) = ([0.0; 2], Vec::new());
            for factor in term.factors() {
                match [&t, &t.ln()].iter().position(|&base| base == factor.base()) {
                    Some(k) => order[k] = factor.exponent().as_number()?.to_f64(),
                    None if factor.depends_on(self.t) => return None,
                    None => rest.push(factor.clone()),
                }
            }
            Some((order, Expr::product(rest)))
        };
        let terms = logarithm.terms().iter().map(parted).collect::<Option<Vec<_>>>().ok_or(Obstacle::Indeterminate)?;
        let highest = terms.iter().map(|(order, _)| *order).fold([0.0; 2], |a, b| if b > a { b } else { a });
        let coefficient = Expr::sum(terms.into_iter().filter(|(order, _)| *order == highest).map(|(_, rest)| rest));
        let vanishes = highest != [0.0; 2] && !self.is_positive(&coefficient)?;
        if vanishes { Ok(Limit::Finite(Expr::zero())) } else { Err(Obstacle::Indeterminate) }
    }

    /// The logarithm of its size, but for terms that stay bounded.
    fn growth(&self, formula: &Expr) -> Found<Expr> {
        Ok(match formula.node() {
            _ if !formula.depends_on(self.t) => Expr::zero(),
            Node::Symbol(_) => formula.ln(),
            Node::Mul(factors) => {
                Expr::sum(factors.iter().map(|factor| self.growth(factor)).collect::<Found<Vec<_>>>()?)
            }
            Node::Pow(base, power) if !power.depends_on(self.t) => power * self.growth(base)?,
            Node::Call(Function::Exp, power) => power[0].clone(),
            _ if matches!(self.limit(formula)?, Limit::Finite(limit) if !limit.is_zero()) => Expr::zero(),
            Node::Add(terms) => {
                let growing = terms.iter().filter(|term| !matches!(self.limit(term), Ok(Limit::Finite(_))));
                self.growth(growing.exactly_one().map_err(|_| Obstacle::Indeterminate)?)?
            }
            _ => return Err(Obstacle::Indeterminate),
        })
    }

    /// The constant term, if each other one is a falling power of `t` times a power of its logarithm.
    fn by_series(&self, formula: &Expr) -> Option<Expr> {
        let t = Expr::from(self.t);
        let vanishes = |term: &Expr| {
            let is_plain = |factor: &Expr| {
                !factor.depends_on(self.t) || [&t, &t.ln()].contains(&factor.base()) && factor.exponent().is_constant()
            };
            let falls = |factor: &Expr| *factor.base() == t && factor.exponent().sign().is_negative();
            term.factors().iter().all(is_plain) && term.factors().iter().any(falls)
        };
        let series = leading_terms(formula, self.t)?;
        let (rest, constant): (Vec<_>, Vec<_>) =
            series.terms().iter().cloned().partition(|term| term.depends_on(self.t));
        rest.iter().all(vanishes).then(|| tidy(&Expr::sum(constant)))
    }

    fn by_parts(&self, formula: &Expr) -> Found {
        use Limit::{Finite, Infinite};
        let parts: Vec<Limit> = formula.children().map(|part| self.limit(part)).try_collect()?;
        let (finite, infinite): (Vec<Expr>, Vec<bool>) = parts.iter().cloned().partition_map(|part| match part {
            Finite(value) => itertools::Either::Left(value),
            Infinite { is_positive } => itertools::Either::Right(is_positive),
        });
        let grows_if = |grows: bool| if grows { Infinite { is_positive: true } } else { Finite(Expr::zero()) };
        Ok(match (formula.node(), &parts[..]) {
            (Node::Symbol(_), _) => grows_if(true),
            (Node::Fold(_), _) => return Err(Obstacle::Indeterminate),
            (Node::Call(Function::Ln | Function::Log2 | Function::Log10, _), [Finite(u)]) if u.is_zero() => {
                Infinite { is_positive: false }
            }
            (Node::Pow(..), [Finite(base), Finite(power)]) if base.is_zero() && power.as_integer().is_none() => {
                grows_if(!self.is_positive(power)?)
            }
            // The limit at a jump is not its value there.
            (Node::Call(function, _), _) if infinite.is_empty() && is_jump(*function) => {
                return Err(Obstacle::Indeterminate);
            }
            _ if infinite.is_empty() => match formula.with_children(finite) {
                value if is_undefined(&value) => return Err(Obstacle::Indeterminate),
                value => Finite(cancel(&value).unwrap_or(value)),
            },
            (Node::Add(_), _) if infinite.iter().all_equal() => Infinite { is_positive: infinite[0] },
            (Node::Mul(_), _) if !finite.iter().any(Expr::is_zero) => {
                let of_finite = self.is_positive(&Expr::product(finite))?;
                Infinite { is_positive: infinite.iter().fold(of_finite, |all, &one| all == one) }
            }
            (Node::Pow(..), [Infinite { is_positive: true }, Finite(power)]) => grows_if(self.is_positive(power)?),
            (Node::Pow(..), [Infinite { .. }, Finite(power)]) if let Some(n) = power.as_integer() => match n {
                1.. if n % 2 == 1 => Infinite { is_positive: false },
                _ => grows_if(n > 0),
            },
            (Node::Pow(..), [Finite(base), Infinite { is_positive }]) if !base.is_zero() => {
                grows_if(self.is_positive(&base.ln())? == *is_positive)
            }
            (Node::Call(function, _), [Infinite { is_positive }]) => {
                match function.row().numeric.apply(&[if *is_positive { f64::INFINITY } else { f64::NEG_INFINITY }]) {
                    value if value.is_nan() => return Err(Obstacle::Indeterminate),
                    value if value.is_infinite() => Infinite { is_positive: value > 0.0 },
                    value => Finite(Number::decimal(value).into()),
                }
            }
            _ => return Err(Obstacle::Indeterminate),
        })
    }
}

fn is_jump(function: Function) -> bool {
    !function.is_smooth() && !matches!(function, Function::Abs | Function::Relu | Function::Min | Function::Max)
}

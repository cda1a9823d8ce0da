//! The series of a formula, from the series of its parts.

use dashu_ratio::RBig;
use itertools::Itertools;

use super::{Series, logarithm, step};
use crate::calculus::derivative::Differentiator;
use crate::calculus::polynomial::Budget;
use crate::calculus::precise::{is_undefined, is_zero};
use crate::calculus::tidy::multiply_out;
use crate::diagnostic::Error;
use crate::diagnostic::stack::deeper;
use crate::expr::{Expr, ExprMap, Function, Node, Number, Symbol, cancel};

/// The work allowed for one series.
const MAX_WORK: usize = 10_000_000;
/// What each part of the formula costs, beside the algebra on its coefficients.
const PART_WORK: usize = 200;
/// How far past the wanted degree the parts are followed, in one attempt after another, since terms may cancel.
const EXTRA_DEGREES: [usize; 5] = [0, 2, 6, 16, 40];
/// Stands for the logarithm of the step where only a sign is wanted.
const VERY_NEGATIVE: i64 = -1 << 40;

/// Why a formula has no series.
#[derive(Clone, Debug, PartialEq)]
pub enum Obstacle {
    /// It is undefined for small steps.
    Undefined,
    /// Its terms cancel as far as they were computed.
    Cancelled,
    /// It oscillates, or outgrows every power.
    Irregular,
    Failed(Error),
}

impl From<Error> for Obstacle {
    fn from(error: Error) -> Self {
        Obstacle::Failed(error)
    }
}

type Expanded = Result<Series, Obstacle>;

/// The series of a formula in the [`step`], with every power up to `degree`.
pub fn expansion(expr: &Expr, degree: usize) -> Expanded {
    expansion_within(expr, degree, &Budget::new(MAX_WORK))
}

pub fn expansion_within(expr: &Expr, degree: usize, budget: &Budget) -> Expanded {
    for extra in EXTRA_DEGREES {
        match (Expander { span: RBig::from(degree + extra), budget, done: ExprMap::default() }).expand(expr) {
            Ok(series) if series.order > RBig::from(degree) => return Ok(series),
            Ok(_) | Err(Obstacle::Cancelled) => {}
            Err(obstacle) => return Err(obstacle),
        }
    }
    Err(Obstacle::Irregular)
}

struct Expander<'a> {
    /// How far above its lowest power each series is followed.
    span: RBig,
    budget: &'a Budget,
    done: ExprMap<Series>,
}

/// A series as its value at the step 0 and what is left, which tends to 0.
struct Argument {
    centre: Expr,
    offset: Series,
}

impl Expander<'_> {
    fn expand(&mut self, expr: &Expr) -> Expanded {
        if let Some(done) = self.done.get(expr) {
            return Ok(done.clone());
        }
        self.budget.spend(PART_WORK)?;
        let series = deeper(|| self.build(expr))?;
        self.done.insert(expr.clone(), series.clone());
        Ok(series)
    }

    fn all(&mut self, exprs: &[Expr]) -> Result<Vec<Series>, Obstacle> {
        exprs.iter().map(|expr| self.expand(expr)).collect()
    }

    fn times(&self, a: &Series, b: &Series) -> Expanded {
        Ok(a.times(b, &self.span, self.budget)?)
    }

    fn plus(&self, a: Series, b: Series) -> Expanded {
        Ok(Series::sum(vec![a, b], self.budget)?)
    }

    fn build(&mut self, expr: &Expr) -> Expanded {
        let t = Series::term(Expr::one(), RBig::ONE);
        match expr.node() {
            _ if !expr.depends_on(step()) => constant(expr.clone()),
            Node::Symbol(_) => Ok(t),
            Node::Add(terms) => Ok(Series::sum(self.all(terms)?, self.budget)?),
            Node::Mul(factors) => {
                self.all(factors)?.iter().try_fold(Series::constant(Expr::one()), |all, one| self.times(&all, one))
            }
            Node::Pow(base, exponent) if !exponent.depends_on(step()) => self.power(base, exponent),
            Node::Pow(base, exponent) if is_zero(base) => {
                let is_positive = self.dominant(exponent)?.sign().is_positive();
                if is_positive { constant(Expr::zero()) } else { Err(Obstacle::Undefined) }
            }
            Node::Pow(base, exponent) => self.exponential(&(exponent * base.ln())),
            Node::Call(function, args) => self.call(expr, *function, args),
            Node::Unknown(unknown) => self.smooth(expr, &unknown.args),
            _ => self.compose(expr, &[(step(), Argument { centre: Expr::zero(), offset: t })]),
        }
    }

    fn call(&mut self, expr: &Expr, function: Function, args: &[Expr]) -> Expanded {
        let u = &args[0];
        match function {
            Function::Exp => self.exponential(u),
            Function::Ln => {
                let (power, coefficient, rest) = self.factor_out(u)?;
                let value = Expr::from(logarithm()) * Number::from(power) + coefficient.ln();
                self.plus(constant(value)?, self.compose_one(|w| w.ln(), rest)?)
            }
            Function::Sign => constant(self.dominant(u)?.apply(function)),
            Function::Abs => match self.expand(u)? {
                series if series.terms.is_empty() => Ok(series),
                series => constant(self.dominant(u)?.apply(Function::Sign)).and_then(|sign| self.times(&sign, &series)),
            },
            Function::Floor => self.floor(u),
            // It jumps where its first argument changes sign, which only its reduction shows.
            Function::Atan2 if self.argument(u).is_ok_and(|u| u.centre.is_zero()) => self.far_out(function, args),
            Function::If => match self.expand(u)?.coefficient(0) {
                holds if holds.as_number().is_some() => self.expand(&args[if holds.is_zero() { 2 } else { 1 }]),
                holds => self.expand(&(holds.choose(1, 0) * (&args[1] - &args[2]) + &args[2])),
            },
            Function::And | Function::Or => match self.expand(u)?.coefficient(0) {
                first if first.as_number().is_some() => self.expand(&first.with(function, &args[1])),
                first => constant(first.with(function, self.expand(&args[1])?.coefficient(0))),
            },
            Function::Equal | Function::NotEqual => {
                let is_equal = self.dominant(&(u - &args[1]))?.is_zero();
                constant(Expr::integer((is_equal == (function == Function::Equal)).into()))
            }
            Function::Less | Function::LessEqual => constant(self.dominant(&(u - &args[1]))?.with(function, 0)),
            _ if !function.is_smooth() => self.far_out(function, args),
            _ => match self.smooth(expr, args) {
                Err(Obstacle::Irregular) => self.far_out(function, args),
                series => series,
            },
        }
    }

    fn floor(&mut self, u: &Expr) -> Expanded {
        let centre = self.argument(u)?.centre;
        let is_whole = centre.as_number().is_some_and(Number::is_integer);
        let is_below = if is_whole { self.dominant(&(u - &centre))?.with(Function::Less, 0) } else { Expr::zero() };
        constant(centre.apply(Function::Floor) - is_below)
    }

    /// A function that has no Taylor series where its arguments are going.
    fn far_out(&mut self, function: Function, args: &[Expr]) -> Expanded {
        let u = &args[0];
        match function {
            Function::Sin | Function::Cos => Ok(Series::remainder(RBig::ZERO)),
            // Only at a pole does the reciprocal have a series that the argument lacks.
            Function::Atan if self.expand(u)?.has_pole() => {
                self.expand(&(u.apply(Function::Sign) * Expr::pi() / 2 - u.recip().apply(function)))
            }
            _ => self.expand(&function.reduction(args).ok_or(Obstacle::Irregular)?),
        }
    }

    /// Something with the sign that `expr` has for small steps.
    fn dominant(&mut self, expr: &Expr) -> Result<Expr, Obstacle> {
        let series = self.expand(expr)?;
        match series.terms.values().next() {
            Some(coefficient) => Ok(coefficient.replace(logarithm(), &Expr::integer(VERY_NEGATIVE))),
            None if series.vanishes() => Ok(Expr::zero()),
            None => Err(Obstacle::Cancelled),
        }
    }

    /// `expr` as `t^power * coefficient * (1 + ...)`.
    fn factor_out(&mut self, expr: &Expr) -> Result<(RBig, Expr, Argument), Obstacle> {
        let mut series = self.expand(expr)?;
        let obstacle = if series.vanishes() { Obstacle::Undefined } else { Obstacle::Cancelled };
        let (power, coefficient) = series.terms.pop_first().ok_or(obstacle)?;
        let offset = self.times(&series, &Series::term(coefficient.recip(), -&power))?;
        Ok((power, coefficient, Argument { centre: Expr::one(), offset }))
    }

    fn power(&mut self, base: &Expr, exponent: &Expr) -> Expanded {
        let series = self.expand(base)?;
        let rational = || match exponent.as_number().and_then(Number::exact) {
            Some(exact) => Ok(exact.clone()),
            None => exponent.approximation().and_then(|near| near.value.try_into().ok()).ok_or(Obstacle::Irregular),
        };
        if series.terms.is_empty() && exponent.sign().is_positive() {
            return Ok(Series::remainder(series.order * rational()?));
        }
        if let Some(times @ 1..=8) = exponent.as_integer() {
            return (1..times).try_fold(series.clone(), |power, _| self.times(&power, &series));
        }
        let (power, coefficient, rest) = self.factor_out(base)?;
        let power = if power.is_zero() { power } else { power * rational()? };
        let coefficient = constant(coefficient.pow(exponent))?.coefficient(0);
        self.times(&Series::term(coefficient, power), &self.compose_one(|w| w.pow(exponent), rest)?)
    }

    fn exponential(&mut self, exponent: &Expr) -> Expanded {
        let mut series = self.expand(exponent)?;
        if series.has_pole() {
            let dies_out = self.dominant(exponent)?.sign().is_negative();
            return if dies_out { constant(Expr::zero()) } else { Err(Obstacle::Irregular) };
        }
        // A multiple of `ln t` in the exponent is a power of `t`.
        let centre = series.terms.remove(&RBig::ZERO).unwrap_or_else(Expr::zero);
        let power = Differentiator::new(&logarithm().into())?.of(&centre)?;
        let power = power.as_number().and_then(Number::exact).ok_or(Obstacle::Irregular)?;
        let leading = Series::term(cancel(&centre.replace(logarithm(), &Expr::zero()).exp())?, power.clone());
        self.times(&leading, &self.compose_one(Expr::exp, split(series)?)?)
    }

    fn argument(&mut self, expr: &Expr) -> Result<Argument, Obstacle> {
        split(self.expand(expr)?)
    }

    /// A call, by its own Taylor series in each argument.
    fn smooth(&mut self, call: &Expr, args: &[Expr]) -> Expanded {
        let stand_ins = (1..=args.len()).map(|k| Symbol::new(&format!("argument {k}"))).collect_vec();
        let arguments: Vec<_> = args.iter().map(|arg| self.argument(arg)).try_collect()?;
        let formula = call.with_children(stand_ins.iter().copied().map(Expr::from).collect());
        self.compose(&formula, &stand_ins.into_iter().zip(arguments).collect_vec())
    }

    fn compose_one(&self, function: impl Fn(&Expr) -> Expr, argument: Argument) -> Expanded {
        let stand_in = Symbol::new("argument 1");
        self.compose(&function(&stand_in.into()), &[(stand_in, argument)])
    }

    /// `f(c + d) = sum of f^(k)(c) d^k/k!`, in one argument after another.
    fn compose(&self, formula: &Expr, arguments: &[(Symbol, Argument)]) -> Expanded {
        let [(stand_in, Argument { centre, offset }), others @ ..] = arguments else {
            return constant(formula.clone()).map_err(|_| Obstacle::Irregular);
        };
        let mut differentiator = Differentiator::new(&Expr::from(*stand_in))?;
        let (mut derivative, mut power) = (formula.clone(), Series::constant(Expr::one()));
        let (mut terms, last) = (Vec::new(), offset.lowest_power() + &self.span);
        for k in 1usize.. {
            terms.push(self.times(&self.compose(&derivative.replace(*stand_in, centre), others)?, &power)?);
            let step = self.times(offset, &Series::constant(Expr::from(k).recip()))?;
            power = power.times(&step, &(&last - power.lowest_power() - offset.lowest_power()), self.budget)?;
            if power.terms.is_empty() {
                break;
            }
            derivative = cancel(&differentiator.of(&derivative)?)?;
            derivative = if derivative.has_fold() { derivative } else { multiply_out(&derivative, self.budget)? };
        }
        terms.push(power);
        Ok(Series::sum(terms, self.budget)?)
    }
}

fn constant(value: Expr) -> Expanded {
    if is_undefined(&value) { Err(Obstacle::Undefined) } else { Ok(Series::constant(value)) }
}

fn split(mut series: Series) -> Result<Argument, Obstacle> {
    let centre = series.terms.remove(&RBig::ZERO).unwrap_or_else(Expr::zero);
    match series.lowest_power() {
        power if *power > RBig::ZERO && !centre.depends_on(logarithm()) => Ok(Argument { centre, offset: series }),
        _ if series.terms.is_empty() && series.order <= RBig::ZERO => Err(Obstacle::Cancelled),
        _ => Err(Obstacle::Irregular),
    }
}

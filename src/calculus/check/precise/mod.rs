//! Formulas evaluated in any precision, with a bound on the error.

mod real;

use std::cmp::Ordering;

use dashu_base::BitTest;
use dashu_ratio::RBig;

pub use real::{Arithmetic, Found, Gap, Real};

use crate::diagnostic::{Result, interrupt};
use crate::eval;
use crate::expr::{Array, Expr, ExprMap, Fold, FoldKind, Function, Node, Number, Symbol, deeper, postorder};

pub type Point = Vec<(Symbol, Real)>;

/// The work allowed for one value by [`evaluate`]. An addition is 1.
const MAX_WORK: usize = 400_000;
const FUNCTION_WORK: usize = 30;
const MAX_BITS: usize = 4096;
/// What is trusted of a floating-point number that came out of a run or a fit: twelve digits.
const FLOAT_BITS: f64 = 40.0;

/// The value of a constant for printing: in floating point where that is known to be accurate, else in high precision.
pub fn value(constant: &Expr) -> Result<f64> {
    match constant.approximation() {
        Some(near) if near.value.is_finite() && near.error <= 1e-13 * near.value.abs() => Ok(near.value),
        _ => evaluate(constant, &[]).or_else(|_| eval::number(constant)),
    }
}

/// The value of `expr` at `point`, correct to the last digit. What 4096 bits cannot tell from zero is zero.
pub fn evaluate(expr: &Expr, point: &[(Symbol, RBig)]) -> Found<f64> {
    let point: Point = point.iter().map(|(symbol, value)| (*symbol, Real::Exact(value.clone()))).collect();
    let mut work = MAX_WORK;
    for bits in [128, 512, MAX_BITS] {
        let mut evaluator = Evaluator::new(bits, work);
        evaluator.arithmetic.lenient = bits == MAX_BITS;
        match evaluator.at(&point).value(expr) {
            Ok(value) if value.radius() <= value.size() - 60.0 => return Ok(value.to_f64()),
            Ok(value) if evaluator.arithmetic.sign(&value) == Ok(Ordering::Equal) => return Ok(0.0),
            Ok(_) | Err(Gap::Unresolved) => work = evaluator.work,
            Err(gap) => return Err(gap),
        }
    }
    Err(Gap::Unresolved)
}

pub struct Evaluator {
    pub arithmetic: Arithmetic,
    /// The work that is left.
    pub work: usize,
    /// How many bits of a floating-point number in a formula are to be trusted, if not all.
    float_bits: Option<f64>,
    /// The values at the point, then those that depend on the index of each fold under way.
    scopes: Vec<(Option<Symbol>, ExprMap<Found>)>,
    /// The domain and the definition of each call that is no primitive.
    definitions: ExprMap<(Option<Expr>, Option<Expr>)>,
}

impl Evaluator {
    pub fn new(bits: usize, work: usize) -> Self {
        let scopes = vec![(None, ExprMap::default())];
        Self { arithmetic: Arithmetic::new(bits), work, float_bits: None, scopes, definitions: ExprMap::default() }
    }

    /// An evaluator that can see the smallest difference that the numbers in these formulas could make.
    pub fn suited_to(formulas: &[&Expr], work: usize) -> Self {
        let numbers = postorder(formulas.iter().copied()).into_iter().filter_map(|expr| expr.as_number()?.exact());
        let longest = numbers.map(|number| number.numerator().bit_len().max(number.denominator().bit_len())).max();
        let bits = (192 + 4 * longest.unwrap_or(0).saturating_sub(16)).next_multiple_of(64).min(MAX_BITS);
        Self { float_bits: Some(FLOAT_BITS), ..Self::new(bits, work) }
    }

    /// Moves to a point. Formulas evaluated there share their work.
    pub fn at(&mut self, point: &[(Symbol, Real)]) -> &mut Self {
        let values = point.iter().map(|(symbol, value)| (Expr::symbol(*symbol), Ok(value.clone())));
        self.scopes = vec![(None, values.collect())];
        self
    }

    pub fn value(&mut self, expr: &Expr) -> Found {
        let is_home = |(index, _): &(Option<Symbol>, _)| index.is_some_and(|index| expr.depends_on(index));
        let home = self.scopes.iter().rposition(is_home).unwrap_or(0);
        if let Some(known) = self.scopes[home].1.get(expr) {
            return known.clone();
        }
        self.spend(1 + expr.children().count())?;
        let value = deeper(|| self.compute(expr));
        self.scopes[home].1.insert(expr.clone(), value.clone());
        value
    }

    pub fn holds(&mut self, condition: &Expr) -> Found<bool> {
        Ok(self.sign(condition)?.is_ne())
    }

    fn sign(&mut self, expr: &Expr) -> Found<Ordering> {
        let value = self.value(expr)?;
        self.arithmetic.sign(&value)
    }

    fn spend(&mut self, work: usize) -> Found<()> {
        let left = self.work.checked_sub(work * (1 + self.arithmetic.bits() / 384).pow(2));
        self.work = left.filter(|_| !interrupt::requested()).unwrap_or(0);
        if self.work == 0 { Err(Gap::TooLong) } else { Ok(()) }
    }

    fn compute(&mut self, expr: &Expr) -> Found {
        match expr.node() {
            Node::Number(Number::Exact { value, .. }) => self.arithmetic.ratio(value.clone()),
            Node::Number(Number::Float(x)) => self.arithmetic.float(*x, self.float_bits.filter(|_| x.fract() != 0.0)),
            Node::Pi => self.arithmetic.pi(),
            Node::Symbol(_) | Node::Unknown(_) => Err(Gap::Undefined),
            Node::Add(terms) => self.values(terms)?.iter().try_fold(Real::exact(0), |a, b| self.arithmetic.add(&a, b)),
            Node::Mul(all) => self.values(all)?.iter().try_fold(Real::exact(1), |a, b| self.arithmetic.mul(&a, b)),
            Node::Pow(base, power) => {
                self.spend(if power.as_integer().is_some() { 2 } else { FUNCTION_WORK })?;
                let (base, power) = (self.value(base)?, self.value(power)?);
                self.arithmetic.pow(&base, &power)
            }
            Node::Call(function, args) => self.call(expr, *function, args),
            Node::Element { array, indexes } => self.element(array, indexes),
            Node::Fold(fold) => self.fold(fold),
        }
    }

    fn values(&mut self, exprs: &[Expr]) -> Found<Vec<Real>> {
        exprs.iter().map(|expr| self.value(expr)).collect()
    }

    fn call(&mut self, expr: &Expr, function: Function, args: &[Expr]) -> Found {
        let truth = |holds: bool| Ok(Real::exact(u8::from(holds)));
        match function {
            Function::If => return self.holds(&args[0]).and_then(|holds| self.value(&args[if holds { 1 } else { 2 }])),
            Function::And => return if self.holds(&args[0])? { self.value(&args[1]) } else { truth(false) },
            Function::Or => return if self.holds(&args[0])? { truth(true) } else { self.value(&args[1]) },
            _ => self.spend(FUNCTION_WORK)?,
        }
        let values = self.values(args)?;
        let (arithmetic, u) = (&mut self.arithmetic, &values[0]);
        match function {
            Function::Exp => arithmetic.exp(u),
            Function::Ln => arithmetic.ln(u),
            Function::Sin => arithmetic.sin(u),
            Function::Cos => arithmetic.cos(u),
            Function::Atan => arithmetic.atan(u),
            Function::Erf => arithmetic.erf(u),
            Function::Floor => arithmetic.floor(u),
            Function::Abs => Ok(u.abs()),
            Function::Sign => Ok(Real::exact(arithmetic.sign(u)? as i8)),
            _ if function.is_operator() => truth(relates(function, arithmetic.sign(&arithmetic.sub(u, &values[1])?)?)),
            _ => {
                let describe = || (function.domain(args), definition(function, args));
                let (domain, definition) = self.definitions.entry(expr.clone()).or_insert_with(describe).clone();
                match (domain, definition) {
                    (Some(domain), _) if !self.holds(&domain)? => Err(Gap::Undefined),
                    (_, Some(definition)) => self.value(&definition),
                    _ => {
                        let floats: Vec<f64> = values.iter().map(Real::to_f64).collect();
                        self.arithmetic.float(function.row().numeric.apply(&floats), Some(36.0))
                    }
                }
            }
        }
    }

    fn whole(&mut self, expr: &Expr) -> Found<i64> {
        match self.value(expr)? {
            Real::Exact(value) if value.is_int() => i64::try_from(value.numerator()).map_err(|_| Gap::TooLong),
            _ => Err(Gap::Undefined),
        }
    }

    fn element(&mut self, array: &Array, indexes: &[Expr]) -> Found {
        let indexes = indexes.iter().map(|index| self.whole(index).map(Expr::integer)).collect::<Found<_>>()?;
        let entry = array.element(indexes);
        if matches!(entry.node(), Node::Element { .. }) { Err(Gap::Undefined) } else { self.compute(&entry) }
    }

    fn fold(&mut self, fold: &Fold) -> Found {
        let (first, last) = fold.domain.ends();
        let (first, last) = (self.whole(&first)?, self.whole(&last)?);
        let count = last.saturating_sub(first).saturating_add(1).max(0);
        if count as usize > self.work {
            return Err(Gap::TooLong);
        }
        let is_product = fold.kind == FoldKind::Product;
        let combine = if is_product { Arithmetic::mul } else { Arithmetic::add };
        let total = (first..=last).try_fold(Real::exact(u8::from(is_product)), |total, k| {
            self.spend(1)?;
            self.scopes.push((Some(fold.index), ExprMap::from_iter([(fold.index.into(), Ok(Real::exact(k)))])));
            let term = self.value(&fold.body);
            self.scopes.pop();
            combine(&self.arithmetic, &total, &term?)
        })?;
        if fold.kind == FoldKind::Mean { self.arithmetic.div(&total, &Real::exact(count)) } else { Ok(total) }
    }
}

/// Whether a relation holds between two values that compare as `order`.
pub(super) fn relates(relation: Function, order: Ordering) -> bool {
    match relation {
        Function::Less => order.is_lt(),
        Function::LessEqual => order.is_le(),
        Function::Equal => order.is_eq(),
        _ => order.is_ne(),
    }
}

/// The table's definition of a function, with the inverse trigonometric primitives in terms of `atan`.
pub(super) fn definition(function: Function, args: &[Expr]) -> Option<Expr> {
    let atan = |slope: Expr| Expr::verbatim(Node::Call(Function::Atan, vec![slope]));
    match (function, args) {
        (Function::Asin, [u]) => Some(atan(u / ((-u.pow(2) + 1).sqrt() + 1)) * 2),
        (Function::Atan2, [y, x]) => {
            let half_turn = y.with(Function::Less, 0).choose(-Expr::pi(), Expr::pi());
            let left = x.with(Function::Less, 0).choose(half_turn, 0);
            Some(x.with(Function::Equal, 0).choose(y.apply(Function::Sign) * Expr::pi() / 2, atan(y / x) + left))
        }
        _ => function.definition(args),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::expr::read;

    fn value(text: &str) -> Found<f64> {
        evaluate(&read::formula(text).unwrap(), &[(Symbol::new("x"), RBig::from(3))])
    }

    #[test]
    fn every_function_matches_its_floating_point_row() {
        for &function in Function::ALL {
            for start in [-2.75, -0.5, 0.0, 0.25, 1.0, 7.5] {
                let floats = [start, -1.25, 2.0];
                let point: Vec<_> =
                    Function::parameters().into_iter().zip(floats.map(|x| x.try_into().unwrap())).collect();
                let args: Vec<Expr> = point[..function.arity()].iter().map(|(symbol, _)| (*symbol).into()).collect();
                let expected = function.row().numeric.apply(&floats);
                match evaluate(&Expr::call(function, args), &point) {
                    Ok(value) => assert!((value - expected).abs() <= 1e-14 * expected.abs(), "{function:?} {start}"),
                    Err(gap) => assert!(gap == Gap::Undefined && expected.is_nan(), "{function:?} {start}"),
                }
            }
        }
    }

    #[test]
    fn cancellation_loses_no_digits() {
        assert_eq!(value("(exp(x*1e-40) - 1)*1e40"), Ok(3.0));
        assert_eq!(value("sin(x)^2 + cos(x)^2 - 1"), Ok(0.0));
        assert_eq!(value("exp(800*x)/(1 + exp(800*x))"), Ok(1.0));
        assert_eq!(value("sin(1e22*x/3)"), Ok(-0.8522008497671888));
    }

    #[test]
    fn domains_are_those_of_real_numbers() {
        assert_eq!(value("(1 - x^2)^(1/3)"), Ok(-2.0));
        assert_eq!(value("(1 - x^2)^(1/2)"), Err(Gap::Undefined));
        assert_eq!(value("1/sin(pi*x)"), Err(Gap::Undefined));
        assert_eq!(value("if(x > 3, ln(x - 3), 5)"), Ok(5.0));
    }
}

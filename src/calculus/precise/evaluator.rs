//! The walk over a formula at one precision, within an allowance of work.

use std::cmp::Ordering;

use dashu_base::BitTest;

use super::{Arithmetic, Found, Gap, MAX_BITS, Real};
use crate::diagnostic::interrupt;
use crate::diagnostic::stack::deeper;
use crate::expr::{Array, Expr, ExprMap, Fold, FoldKind, Function, Node, Number, Symbol, postorder};

/// The work of one function, where that of an addition is 1.
const FUNCTION_WORK: usize = 30;
/// Work grows with the square of the precision, counted in this many bits.
const CHEAP_BITS: usize = 384;
/// The precision for formulas whose numbers are short.
const USUAL_BITS: usize = 192;
/// What is trusted of a floating-point number that came out of a run or a fit: twelve digits.
const FLOAT_BITS: f64 = 40.0;

/// The values of the parts that depend on the index of a fold under way, or without an index, on the point alone.
struct Scope {
    index: Option<Symbol>,
    values: ExprMap<Found>,
}

/// A call that is no primitive, in simpler terms.
#[derive(Clone)]
struct Reduction {
    domain: Option<Expr>,
    value: Option<Expr>,
}

pub struct Evaluator {
    pub arithmetic: Arithmetic,
    /// The work that is left.
    pub work: usize,
    /// How many bits of a floating-point number in a formula are to be trusted, if not all.
    float_bits: Option<f64>,
    /// The innermost comes last.
    scopes: Vec<Scope>,
    reductions: ExprMap<Reduction>,
}

impl Evaluator {
    pub fn new(bits: usize, work: usize) -> Self {
        let scopes = vec![Scope { index: None, values: ExprMap::default() }];
        Self { arithmetic: Arithmetic::new(bits), work, float_bits: None, scopes, reductions: ExprMap::default() }
    }

    /// An evaluator that can see the smallest difference that the numbers in these formulas could make.
    pub fn suited_to(formulas: &[&Expr], work: usize) -> Self {
        let numbers = postorder(formulas.iter().copied()).into_iter().filter_map(|expr| expr.as_number()?.exact());
        let longest = numbers.map(|number| number.numerator().bit_len().max(number.denominator().bit_len())).max();
        let bits = (USUAL_BITS + 4 * longest.unwrap_or(0).saturating_sub(16)).next_multiple_of(64).min(MAX_BITS);
        Self { float_bits: Some(FLOAT_BITS), ..Self::new(bits, work) }
    }

    /// Moves to a point. Formulas evaluated there share their work.
    pub fn at(&mut self, point: &[(Symbol, Real)]) -> &mut Self {
        let values = point.iter().map(|(symbol, value)| (Expr::symbol(*symbol), Ok(value.clone())));
        self.scopes = vec![Scope { index: None, values: values.collect() }];
        self
    }

    pub fn value(&mut self, expr: &Expr) -> Found {
        let is_home = |scope: &Scope| scope.index.is_some_and(|index| expr.depends_on(index));
        let home = self.scopes.iter().rposition(is_home).unwrap_or(0);
        if let Some(known) = self.scopes[home].values.get(expr) {
            return known.clone();
        }
        self.spend(1 + expr.children().count())?;
        let value = deeper(|| self.compute(expr));
        self.scopes[home].values.insert(expr.clone(), value.clone());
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
        let left = self.work.checked_sub(work * (1 + self.arithmetic.bits / CHEAP_BITS).pow(2));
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
            Function::Erfc => arithmetic.erfc(u),
            Function::Floor => arithmetic.floor(u),
            Function::Abs => Ok(u.abs()),
            Function::Sign => Ok(Real::exact(arithmetic.sign(u)? as i8)),
            _ if function.is_operator() => truth(function.holds_for(arithmetic.sign(&arithmetic.sub(u, &values[1])?)?)),
            _ => self.by_reduction(expr, function, args),
        }
    }

    fn by_reduction(&mut self, call: &Expr, function: Function, args: &[Expr]) -> Found {
        let reduce = || Reduction { domain: function.domain(args), value: function.reduction(args) };
        match self.reductions.entry(call.clone()).or_insert_with(reduce).clone() {
            Reduction { domain: Some(domain), .. } if !self.holds(&domain)? => Err(Gap::Undefined),
            Reduction { value: Some(value), .. } if function != Function::Binomial => self.value(&value),
            // The special functions exist only in floating point, to which callers turn as they do for a long sum.
            _ => Err(Gap::TooLong),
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
            let values = ExprMap::from_iter([(fold.index.into(), Ok(Real::exact(k)))]);
            self.scopes.push(Scope { index: Some(fold.index), values });
            let term = self.value(&fold.body);
            self.scopes.pop();
            combine(&self.arithmetic, &total, &term?)
        })?;
        if fold.kind == FoldKind::Mean { self.arithmetic.div(&total, &Real::exact(count)) } else { Ok(total) }
    }
}

//! Formulas to operations. Functions with a domain, other than `ln`, go by their definitions.

use super::{Graph, Operation};
use crate::diagnostic::stack::deeper;
use crate::expr::{Enclosure, Expr, ExprMap, Function, Node, Signature, Symbol};
use crate::interval::program::Exponent;
use crate::interval::{Interval, Program, Ranges};

/// An elementary function takes about as long as this many products.
const CALL_COST: u64 = 6;

impl Graph {
    /// `None` if a formula has another symbol, a sum over an index, or a constant with no value.
    pub fn new(formulas: &[Expr], variables: &[Symbol]) -> Option<Self> {
        let mut compiler = Compiler {
            operations: variables.iter().map(|_| Operation::Variable).collect(),
            compiled: variables.iter().enumerate().map(|(k, &variable)| (variable.into(), k)).collect(),
        };
        let outputs: Vec<usize> = formulas.iter().map(|formula| compiler.operand(formula)).collect::<Option<_>>()?;
        let (operations, mut cost) = (compiler.operations, 0);
        let mut is_required = vec![false; operations.len()];
        outputs.iter().for_each(|&k| is_required[k] = true);
        for (k, operation) in operations.iter().enumerate().rev() {
            let (operands, work) = match *operation {
                Operation::Variable => (Vec::new(), 1),
                Operation::Linear(_, ref terms) => (terms.iter().map(|term| term.1).collect(), terms.len() as u64),
                Operation::Product(a, b) | Operation::Max(a, b) => (vec![a, b], 2),
                Operation::Special(_, a, b) => (vec![a, b], 10 * CALL_COST),
                Operation::Power(a, p) => (vec![a], if p.value.as_integer().is_some() { 2 } else { 2 * CALL_COST }),
                Operation::Call(_, a) | Operation::Ln { of: a, .. } => (vec![a], CALL_COST),
                Operation::Abs(a) | Operation::Step(_, a) | Operation::If(a, ..) => (vec![a], 1),
            };
            cost += work;
            if is_required[k] {
                operands.into_iter().for_each(|operand| is_required[operand] = true);
            }
        }
        Some(Self { operations, is_required, outputs, dimension: variables.len(), cost })
    }
}

impl Interval {
    /// Of a formula without symbols.
    pub fn of_constant(constant: &Expr) -> Option<Self> {
        let enclose = || Program::new(constant, &Signature::default()).run(&mut Ranges, &[]);
        Some(constant.as_number().map_or_else(enclose, Self::of)).filter(|range| range.is_bounded())
    }
}

struct Compiler {
    operations: Vec<Operation>,
    compiled: ExprMap<usize>,
}

impl Compiler {
    fn operand(&mut self, expr: &Expr) -> Option<usize> {
        if let Some(&known) = self.compiled.get(expr) {
            return Some(known);
        }
        let position = deeper(|| self.compile(expr))?;
        self.compiled.insert(expr.clone(), position);
        Some(position)
    }

    fn push(&mut self, operation: Operation) -> usize {
        self.operations.push(operation);
        self.operations.len() - 1
    }

    fn compile(&mut self, expr: &Expr) -> Option<usize> {
        let operation = match expr.node() {
            _ if expr.is_constant() || expr.is_sum() => self.linear(expr.terms())?,
            Node::Mul(factors) if factors.iter().any(Expr::is_constant) => self.linear(expr.terms())?,
            Node::Mul(factors) => return self.product(factors),
            Node::Pow(base, exponent) => self.power(base, exponent)?,
            Node::Call(function, args) => return self.call(*function, args),
            _ => return None,
        };
        Some(self.push(operation))
    }

    fn linear(&mut self, terms: &[Expr]) -> Option<Operation> {
        let (mut constant, mut multiples) = (Interval::ZERO, Vec::new());
        for term in terms {
            let (fixed, varying): (Vec<Expr>, Vec<Expr>) = term.factors().iter().cloned().partition(Expr::is_constant);
            let weight = fixed.iter().try_fold(Interval::ONE, |all, c| Some(all * Interval::of_constant(c)?))?;
            match varying.is_empty() {
                true => constant = constant + weight,
                false => multiples.push((weight, self.product(&varying)?)),
            }
        }
        Some(Operation::Linear(constant, multiples))
    }

    fn product(&mut self, factors: &[Expr]) -> Option<usize> {
        let has_logarithm =
            |u: &Expr| factors.iter().any(|other| other.as_call(Function::Ln) == Some(std::slice::from_ref(u)));
        if let Some(u) = factors.iter().find(|u| has_logarithm(u)) {
            let first = self.entropy(u, false)?;
            return self.times(first, factors.iter().filter(|&factor| factor != u && *factor != u.ln()));
        }
        let first = self.operand(&factors[0])?;
        self.times(first, factors[1..].iter())
    }

    /// `u*ln(u)`. It is above `-sqrt(u)`, which bounds it near 0, where its factors do not.
    fn entropy(&mut self, u: &Expr, allows_zero: bool) -> Option<usize> {
        let of = self.operand(u)?;
        let product = Operation::Product(of, self.push(Operation::Ln { of, allows_zero }));
        let bounded = Operation::Max(self.push(product), self.operand(&-u.sqrt())?);
        Some(self.push(bounded))
    }

    fn times<'a>(&mut self, first: usize, mut factors: impl Iterator<Item = &'a Expr>) -> Option<usize> {
        factors.try_fold(first, |product, factor| {
            let factor = self.operand(factor)?;
            Some(self.push(Operation::Product(product, factor)))
        })
    }

    fn power(&mut self, base: &Expr, exponent: &Expr) -> Option<Operation> {
        if let Some(number) = exponent.as_number() {
            return Some(Operation::Power(self.operand(base)?, Exponent::of(number)));
        } else if base == exponent {
            return Some(Operation::Call(Function::Exp, self.entropy(base, true)?));
        } else if base.is_constant() && !Interval::of_constant(base)?.is_positive() {
            return None;
        }
        let of = self.operand(base)?;
        let (logarithm, exponent) = (self.push(Operation::Ln { of, allows_zero: true }), self.operand(exponent)?);
        Some(Operation::Call(Function::Exp, self.push(Operation::Product(exponent, logarithm))))
    }

    fn call(&mut self, function: Function, args: &[Expr]) -> Option<usize> {
        let (row, u) = (function.row(), &args[0]);
        let operation = match function {
            Function::Ln => Operation::Ln { of: self.operand(u)?, allows_zero: false },
            Function::Abs => Operation::Abs(self.operand(u)?),
            Function::Max => Operation::Max(self.operand(u)?, self.operand(&args[1])?),
            Function::Min => {
                let negative = Operation::Max(self.operand(&u.negated())?, self.operand(&args[1].negated())?);
                Operation::Linear(Interval::ZERO, vec![(-Interval::ONE, self.push(negative))])
            }
            Function::Floor | Function::Sign => Operation::Step(function, self.operand(u)?),
            Function::If => Operation::If(self.operand(u)?, self.operand(&args[1])?, self.operand(&args[2])?),
            Function::And => Operation::If(self.operand(u)?, self.operand(&args[1])?, self.operand(&Expr::zero())?),
            Function::Or => Operation::If(self.operand(u)?, self.operand(&Expr::one())?, self.operand(&args[1])?),
            _ if function.is_relation() => Operation::Step(function, self.operand(&(u - &args[1]))?),
            _ if matches!(row.enclosure, Enclosure::Special) => {
                Operation::Special(function, self.operand(u)?, self.operand(args.last()?)?)
            }
            _ if row.domain.is_empty() && !matches!(row.enclosure, Enclosure::ByDefinition) => {
                Operation::Call(function, self.operand(u)?)
            }
            _ => return self.operand(&function.reduction(args)?),
        };
        Some(self.push(operation))
    }
}

//! Follows a plan with formulas instead of tapes: in exact numbers or in floating point.

use itertools::Itertools;

use super::oracle::Oracle;
use super::plan::bare_name;
use super::{Pass, RuleMethod, Stage, Work};
use crate::calculus;
use crate::diagnostic::{Error, Result};
use crate::eval::unchecked_numbers;
use crate::expr::{self, Expr, Number, Shape, Substitution, Symbol, Value};
use crate::optimize::fractions;
use crate::optimize::objective::Hessian;
use crate::syntax::Ast;

/// A longer sum is left to floating point.
const MOST_TERMS: usize = 1000;
/// A larger Hessian is solved with, but not shown.
const LARGEST_SHOWN: usize = 200;

/// Gives each stage its value in `known`, and returns the results. `compute` gets the work with its operands filled in.
pub fn follow(
    pass: &Pass,
    known: &mut Substitution,
    mut compute: impl FnMut(&Stage, Work) -> Result<Option<Value>>,
) -> Result<Vec<Value>> {
    for stage in &pass.stages {
        let fill = |operand: &Value| match (bare_name(operand), operand.shape()) {
            (Some(name), Shape::Matrix(..)) if known.get(name).is_none() => Ok(operand.clone()),
            _ => known.apply_to(operand),
        };
        if let Some(value) = compute(stage, stage.work.map(fill)?)? {
            known.insert(stage.name, value);
        }
    }
    pass.results.iter().map(|result| known.apply_to(result)).collect()
}

/// Does a stage's work in floating point.
pub fn in_floats(oracle: &Oracle) -> impl FnMut(&Stage, Work) -> Result<Option<Value>> {
    let mut too_large_to_show = None;
    move |stage, work| {
        let numbers = match &work {
            Work::Formula(value) if !value.free_symbols().is_empty() => return Ok(Some(value.clone())),
            Work::Formula(value) => unchecked_numbers(value)?,
            Work::Objective(point) => vec![oracle.value(&unchecked_numbers(point)?)],
            Work::Gradient(point) => {
                let mut gradient = vec![0.0; point.count()];
                oracle.gradient(&unchecked_numbers(point)?, &mut gradient);
                gradient
            }
            Work::Hessian(point) => {
                let hessian = oracle.hessian(&unchecked_numbers(point)?).map_err(Error::new)?;
                if point.count() > LARGEST_SHOWN {
                    too_large_to_show = Some(hessian);
                    return Ok(None);
                }
                hessian.into_dense().data.into()
            }
            Work::Projection(point) => oracle.project(&unchecked_numbers(point)?).map_err(Error::new)?,
            Work::Proximal(rate, point) => {
                oracle.prox(&unchecked_numbers(point)?, unchecked_numbers(rate)?[0]).map_err(Error::new)?
            }
            Work::Solve(matrix, vector) => {
                let matrix = match too_large_to_show.take() {
                    Some(hessian) => hessian,
                    None => Hessian::from_rows(vector.count(), &unchecked_numbers(matrix)?),
                };
                matrix.solve(&unchecked_numbers(vector)?).ok_or_else(singular)?
            }
        };
        Ok(Some(Value::floats(stage.shape, numbers)))
    }
}

fn singular() -> Error {
    Error::new("the matrix is singular")
}

impl RuleMethod {
    /// The options and the state, as step `t` sees them.
    pub(super) fn known(&self, t: u64) -> Substitution {
        let mut known = self.choice().at_step(t);
        self.slots().for_each(|(slot, numbers)| known.insert(slot.name, Value::floats(slot.shape, numbers.to_vec())));
        known
    }

    /// The stages of an expression in the rule's names, for [`RuleMethod::probe`].
    pub fn prepare_probe(&self, expression: &Ast) -> Result<Pass> {
        self.choice().source.probe(self.shared.start.len(), expression)
    }

    /// An expression of the state as it is now, with the options of the step that led here.
    pub fn probe(&self, probe: &Pass) -> Result<Vec<f64>> {
        unchecked_numbers(&follow(probe, &mut self.known(self.taken.max(1)), in_floats(&self.oracle))?[0])
    }

    /// Every value in the next step, redone from the start in fractions for as long as the arithmetic is rational.
    pub(super) fn known_exactly(&self) -> Result<Substitution> {
        let (plan, start) = (&self.shared.plan, &self.shared.start);
        fractions::check_size(self.taken, start.len())?;
        let oracle = |taken: u64| {
            let earlier = self.shared.earlier.iter().find(|(until, _)| taken < *until);
            let mut oracle = earlier.map_or(&self.oracle, |(_, oracle)| oracle).clone();
            oracle.seek(taken);
            oracle
        };
        let mut known = self.choice().at_step(1);
        known.insert(plan.point().name, Value::vector(start.iter().map(|&x| Number::decimal(x).into()).collect()));
        let mut state = follow(&plan.start, &mut known, exactly(&oracle(0)))?;
        for taken in 0..=self.taken {
            known = self.choice().at_step(taken + 1);
            plan.slots.iter().zip(state).for_each(|(slot, value)| known.insert(slot.name, value));
            state = follow(&plan.step, &mut known, exactly(&oracle(taken)))?;
        }
        Ok(known)
    }
}

/// Does a stage's work in fractions, and in floating point where the result is not one.
fn exactly(oracle: &Oracle) -> impl FnMut(&Stage, Work) -> Result<Option<Value>> {
    move |stage, work| {
        let exact = exact_result(oracle, &work).and_then(|value| value.map(|entry| written_out(entry, oracle)));
        match exact {
            Ok(exact) if exact.list()?.iter().all(|entry| entry.as_number().is_some()) => Ok(Some(exact)),
            _ => in_floats(oracle)(stage, work),
        }
    }
}

fn exact_result(oracle: &Oracle, work: &Work) -> Result<Value> {
    let (f, signature) = (oracle.compiled.formula(), oracle.compiled.signature());
    match work {
        Work::Formula(value) => Ok(value.clone()),
        Work::Objective(point) => signature.bind(point)?.apply_to(&f.clone().into()),
        Work::Gradient(point) => signature.bind(point)?.apply_to(&calculus::gradient(f, signature)?),
        Work::Hessian(point) => signature.bind(point)?.apply_to(&calculus::hessian(f, signature)?),
        Work::Projection(_) | Work::Proximal(..) => Err(Error::new("this is found in floating point")),
        Work::Solve(matrix, vector) => {
            let unknowns = (0..vector.count()).map(|k| Symbol::new(&format!("d{k}"))).collect_vec();
            let row = |i: usize| {
                Expr::sum(unknowns.iter().enumerate().map(|(j, &d)| matrix.at(i * unknowns.len() + j) * d))
                    - vector.at(i)
            };
            let solutions = calculus::solve(&(0..unknowns.len()).map(row).collect_vec(), &unknowns)?;
            solutions.points.into_iter().next().map(Value::vector).ok_or_else(singular)
        }
    }
}

/// Writes out the sums, those over data on the current batch.
fn written_out(entry: &Expr, oracle: &Oracle) -> Result<Expr> {
    let rows = oracle.compiled.rows().map(expr::Domain::Rows);
    expr::rewrite(entry, |part| {
        let expr::Node::Fold(fold) = part.node() else { return Ok(part) };
        Ok(match oracle.batch().filter(|batch| batch.len() <= MOST_TERMS && rows.as_ref() == Some(&fold.domain)) {
            Some(batch) => {
                let weight = if fold.kind == expr::FoldKind::Mean { 1 } else { fold.domain.count().unwrap_or(0) };
                Expr::sum(batch.iter().map(|&row| fold.term(&row.into()))) * weight / batch.len()
            }
            None => fold.unrolled(MOST_TERMS).unwrap_or(part.clone()),
        })
    })
}

//! A rule or a method, with its options chosen.

use std::sync::Arc;

use super::constraints::Constraints;
use super::methods::constrained::sequential;
use super::methods::{Choice, Setting};
use super::rule::RuleChoice;
use super::{Compiled, Method, Problem};
use crate::diagnostic::Result;
use crate::expr::{Expr, Number};

#[derive(Clone)]
pub enum Optimizer {
    Rule(RuleChoice),
    Method(Choice),
}

impl Optimizer {
    /// The name, with the options that were set.
    pub fn label(&self) -> String {
        match self {
            Self::Rule(rule) => rule.label(),
            Self::Method(method) => method.label(),
        }
    }

    pub fn set(&mut self, option: &str, value: f64) -> Result<()> {
        match self {
            Self::Rule(rule) => rule.set(option, Number::decimal(value).into(), &value),
            Self::Method(method) => method.set(option, Setting::Number(value)),
        }
    }

    /// Whether a step sees only a batch of the rows.
    pub fn is_stochastic(&self) -> bool {
        matches!(self, Self::Rule(rule) if rule.batching.size.is_some())
    }

    /// The problem as this optimizer takes it. One that comes from outside charges for bounds like any other
    /// constraint, unless a formula may need them in order to be defined.
    pub fn posing(&self, problem: Problem) -> Result<Problem> {
        let is_exterior = matches!(self, Self::Method(choice) if sequential::is_exterior(choice));
        let formulas = problem.constraints.blocks.iter().flat_map(|(block, _)| block.formulas());
        let is_total =
            || problem.objective.symbolic().is_some_and(|f| formulas.chain([&f.as_written]).all(Expr::is_total));
        let (as_posed, is_relaxed) = (&problem.constraints, problem.constraints.is_all_rows);
        let constraints = match (is_exterior, problem.objective.symbolic()) {
            (true, _) if !as_posed.bounds.is_open() && is_total() => as_posed.all_as_rows(),
            (false, Some(f)) if is_relaxed => {
                Constraints::new(as_posed.typed.iter().map(|(typed, _)| typed.clone()).collect(), &f.signature)?
            }
            _ => return Ok(problem),
        };
        problem.under(Arc::new(constraints))
    }

    /// Fresh state at `start`. `compiled` is the problem's objective.
    pub fn begin(&self, compiled: &Arc<Compiled>, problem: &Problem, start: &[f64]) -> Result<Box<dyn Method>> {
        match self {
            Self::Rule(rule) => Ok(Box::new(rule.begin(compiled, problem, start)?)),
            Self::Method(method) => method.begin(problem, start),
        }
    }
}

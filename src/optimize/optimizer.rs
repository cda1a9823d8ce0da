//! A rule or a method, with its options chosen.

use std::sync::Arc;

use super::methods::{Choice, Setting};
use super::rule::RuleChoice;
use super::{Compiled, Method, Problem};
use crate::diagnostic::Result;
use crate::expr::Number;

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

    /// Fresh state at `start`. `compiled` is the problem's objective.
    pub fn begin(&self, compiled: &Arc<Compiled>, problem: &Problem, start: &[f64]) -> Result<Box<dyn Method>> {
        match self {
            Self::Rule(rule) => Ok(Box::new(rule.begin(compiled, problem, start)?)),
            Self::Method(method) => method.begin(problem, start),
        }
    }
}

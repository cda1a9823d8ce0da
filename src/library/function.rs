//! A function for Rust programs: define it as text, then differentiate, evaluate and minimize it.

use std::fmt;
use std::sync::{Arc, OnceLock};

use crate::calculus;
use crate::diagnostic::Result;
use crate::expr::{Expr, Shape, Value};
use crate::fail;
use crate::optimize::minimize::minimize;
use crate::optimize::{Compiled, Objective, Problem, Sense, Status};
use crate::syntax::{self, Ast};
use crate::workspace::{self, Definition, Formula, Workspace};

/// A real function of named variables. It prints as its formula.
pub struct Function {
    formula: Formula,
    compiled: OnceLock<Arc<Compiled>>,
}

/// Where [`Function::minimize`] stopped, and what kind of point that is.
#[derive(Clone, Debug)]
pub struct Solution {
    pub x: Vec<f64>,
    pub f: f64,
    /// Only [`Status::Minimum`] claims a minimum, and that a local one.
    pub status: Status,
    /// The evidence for the status, in a sentence or two.
    pub message: String,
}

impl Function {
    /// Reads a definition such as `f(x, y) = x^2 + 3xy`.
    pub fn new(definition: &str) -> Result<Self> {
        let statements: Vec<_> = syntax::statements(definition).collect::<Result<_>>()?;
        let [statement] = &statements[..] else { fail!("expected one definition, such as `f(x) = x^2`") };
        let (mut workspace, mut arguments) = (Workspace::default(), statement.arguments());
        let function = workspace::Function::from(arguments.assignment(&workspace)?);
        arguments.finish_formula()?;
        let head = function.head.clone();
        if head.parameters.is_none() {
            fail!("name the variables, as in `{}(x, y) = ...`", head.name);
        }
        workspace.define(&head.name, Definition::Function(Arc::new(function)));
        Ok(Self { formula: workspace.function(&Ast::name(&head.name, head.span))?, compiled: OnceLock::new() })
    }

    /// The exact derivative by a scalar variable, as a function of the same variables.
    pub fn derivative(&self, variable: &str) -> Result<Self> {
        let by = Expr::named(variable);
        let mut parameters = self.formula.signature.parameters.iter();
        if !parameters.any(|parameter| Some(parameter.name) == by.as_symbol() && parameter.length.is_none()) {
            fail!("`{}` has no scalar variable `{variable}`", self.formula.name);
        }
        let body = calculus::diff(&self.formula.body, &[(by, 1)])?;
        Ok(Self { formula: Formula { body, ..self.formula.clone() }, compiled: OnceLock::new() })
    }

    /// The value at a flat point. Outside the domain, the error names the operation and its argument.
    pub fn value(&self, x: &[f64]) -> Result<f64> {
        let compiled = self.compiled(x)?;
        match compiled.value(x) {
            value if value.is_finite() => Ok(value),
            value => fail!("{}", compiled.fault(x).unwrap_or_else(|| format!("the value is {value}"))),
        }
    }

    /// The gradient at a flat point.
    pub fn gradient(&self, x: &[f64]) -> Result<Vec<f64>> {
        self.value(x)?;
        Ok(Problem::new(self.compiled(x)?).slope(x).1)
    }

    /// Looks for a local minimum from `start`, as the statement `minimize` does. Failing to find one is a result.
    pub fn minimize(&self, start: &[f64]) -> Result<Solution> {
        let run = minimize(Problem::new(self.compiled(start)?), start, None)?;
        Ok(Solution {
            x: run.point().to_vec(),
            f: run.f(),
            status: run.status(),
            message: run.verdict().message.clone(),
        })
    }

    /// The compiled form, for use at a point that has the right length.
    fn compiled(&self, x: &[f64]) -> Result<Arc<Compiled>> {
        if x.len() != self.formula.signature.dimension() {
            self.formula.signature.bind(&Value::floats(Shape::Vector(x.len()), x.to_vec()))?;
        }
        let compiled = self.compiled.get().cloned().map_or_else(|| self.formula.compile(Sense::Minimize), Ok)?;
        Ok(self.compiled.get_or_init(|| compiled).clone())
    }
}

impl fmt::Display for Function {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.formula.body.fmt(f)
    }
}

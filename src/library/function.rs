//! A function for Rust programs: define it as text, then differentiate, evaluate and minimize it.

use std::fmt;
use std::sync::{Arc, OnceLock};

use super::search::{Search, Solution, check_length};
use crate::diagnostic::Result;
use crate::expr::Expr;
use crate::optimize::objective::Hessian;
use crate::optimize::{Compiled, Objective, Sense};
use crate::syntax::{self, Ast};
use crate::workspace::{self, Definition, Formula, Workspace};
use crate::{calculus, fail, past_limit};

/// A real function of named variables. It prints as its formula.
pub struct Function {
    formula: Formula,
    compiled: OnceLock<Arc<Compiled>>,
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
        if !parameters.any(|parameter| Some(parameter.name) == by.as_symbol() && parameter.is_scalar()) {
            fail!("`{}` has no scalar variable `{variable}`", self.formula.name);
        }
        let body = calculus::diff(&self.formula.body, &[(by, 1)])?;
        Ok(Self { formula: Formula { body, ..self.formula.clone() }, compiled: OnceLock::new() })
    }

    /// The value at a flat point. Outside the domain, the error names the operation and its argument.
    pub fn value(&self, x: &[f64]) -> Result<f64> {
        check_length(&self.formula.signature, x)?;
        let compiled = self.compiled()?;
        match compiled.value(x) {
            value if value.is_finite() => Ok(value),
            value => fail!("{}", compiled.fault(x).unwrap_or_else(|| format!("the value is {value}"))),
        }
    }

    /// The gradient at a flat point.
    pub fn gradient(&self, x: &[f64]) -> Result<Vec<f64>> {
        self.value(x)?;
        Ok(self.compiled()?.value_and_gradient(x).1)
    }

    /// The Hessian at a flat point, by rows.
    pub fn hessian(&self, x: &[f64]) -> Result<Vec<Vec<f64>>> {
        self.value(x)?;
        let hessian = (x.len() <= Hessian::LARGEST_DENSE).then(|| self.compiled().ok()?.hessian(x)).flatten();
        let Some(hessian) = hessian else { past_limit!("this Hessian is too large to write out") };
        Ok(hessian.into_dense().row_iter().map(|row| row.iter().copied().collect()).collect())
    }

    /// Looks for a local minimum from `start`, as the statement `minimize` does. Failing to find one is a result.
    pub fn minimize(&self, start: &[f64]) -> Result<Solution> {
        self.search()?.minimize(start)
    }

    /// For bounds, a choice of optimizer, or stepping.
    pub fn search(&self) -> Result<Search> {
        self.compiled().map(Search::new)
    }

    fn compiled(&self) -> Result<Arc<Compiled>> {
        let compiled = self.compiled.get().cloned().map_or_else(|| self.formula.compile(Sense::Minimize), Ok)?;
        Ok(self.compiled.get_or_init(|| compiled).clone())
    }
}

impl fmt::Display for Function {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.formula.body.fmt(f)
    }
}

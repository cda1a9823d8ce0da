//! The last fit, as formulas see it: `fit.tau`, `fit.residuals`, and the model as the function `fit`.

use std::sync::Arc;

use crate::diagnostic::{Error, Result};
use crate::expr::{Expr, Shape, Signature, Substitution, Symbol, Value};
use crate::optimize::fit::Estimate;
use crate::optimize::vector::minus;

#[derive(Clone)]
pub struct Fitted {
    pub estimate: Arc<Estimate>,
    /// The left side, such as `ln(y)`.
    pub response: Expr,
    /// Whether a parameter is the symbol `fit.NAME` and not its estimate.
    is_symbolic: bool,
}

impl Fitted {
    /// What can follow `fit.`, besides `NAME` and `NAME_stderr` for each parameter.
    pub const MEMBERS: &[&str] =
        &["rss", "dof", "rows", "sd", "r2", "values", "stderr", "covariance", "correlation", "predicted", "residuals"];

    pub fn new(estimate: Estimate, response: Expr) -> Self {
        Self { estimate: Arc::new(estimate), response, is_symbolic: false }
    }

    /// The same fit with symbols for its parameters. A formula made from it is for [`Self::error_of`].
    pub fn symbolic(&self) -> Self {
        Self { is_symbolic: true, ..self.clone() }
    }

    fn parameters(&self) -> &[Symbol] {
        &self.estimate.regression.parameters
    }

    fn parameter(&self, index: usize) -> Expr {
        if self.is_symbolic {
            stand_in(self.parameters()[index]).into()
        } else {
            Expr::float(self.estimate.values[index])
        }
    }

    /// The value of `fit.NAME`.
    pub fn member(&self, name: &str) -> Result<Value> {
        let (estimate, count) = (&*self.estimate, self.parameters().len());
        let index = |name: &str| self.parameters().iter().position(|parameter| parameter.name() == name);
        let vector = |numbers: Vec<f64>| Value::floats(Shape::Vector(numbers.len()), numbers);
        let square = |numbers: &[f64]| Value::floats(Shape::Matrix(count, count), numbers.to_vec());
        Ok(match name {
            _ if let Some(index) = index(name) => self.parameter(index).into(),
            _ if let Some(index) = name.strip_suffix("_stderr").and_then(index) => {
                Expr::float(estimate.errors()[index]).into()
            }
            "rss" => Expr::float(estimate.uncertainty.rss).into(),
            "dof" => Expr::from(estimate.uncertainty.freedom).into(),
            "rows" => Expr::from(estimate.regression.rows()).into(),
            "sd" => Expr::float(estimate.uncertainty.residual_deviation()).into(),
            "r2" => Expr::float(estimate.r_squared()).into(),
            "values" => Value::vector((0..count).map(|index| self.parameter(index)).collect()),
            "stderr" => vector(estimate.errors()),
            "covariance" => square(estimate.covariance().as_slice()),
            "correlation" => square(estimate.correlation().as_slice()),
            "predicted" => vector(estimate.predicted()?),
            "residuals" => vector(minus(&estimate.regression.observed.values, &estimate.predicted()?)),
            _ => {
                let names = self.parameters().iter().map(|parameter| parameter.name());
                let names: Vec<_> = names.chain(Self::MEMBERS.iter().copied()).collect();
                let error = Error::new(format!("the fit has no `{name}`")).hint(format!("it has {}", names.join(", ")));
                return Err(error.suggest(name, names));
            }
        })
    }

    /// The fitted model, as a function of the columns that it uses.
    pub fn function(&self) -> Result<(Signature, Expr)> {
        let regression = &self.estimate.regression;
        let values = self.parameters().iter().enumerate().map(|(index, &name)| (name, self.parameter(index)));
        let body = values.collect::<Substitution>().apply(&regression.model)?;
        Ok((Signature::scalars(regression.inputs.iter().map(|input| input.name)), body))
    }

    /// The standard error of a formula made from [`Self::symbolic`], if it is a number that depends on the parameters.
    pub fn error_of(&self, formula: &Expr) -> Result<Option<f64>> {
        let stand_ins: Substitution =
            self.parameters().iter().map(|&name| (stand_in(name), Expr::from(name))).collect();
        if formula.is_constant() || formula.free_symbols().iter().any(|&symbol| stand_ins.get(symbol).is_none()) {
            return Ok(None);
        }
        Ok(Some(self.estimate.propagate(&stand_ins.apply(formula)?, &[])?[0].1))
    }

    /// For a model of one column, its value at each of `xs` and the half-width of its 95% confidence band.
    pub fn curve(&self, xs: &[f64]) -> Result<Vec<(f64, f64)>> {
        let coverage = self.estimate.uncertainty.coverage();
        let points = self.estimate.propagate(&self.estimate.regression.model, &[xs])?;
        Ok(points.into_iter().map(|(value, error)| (value, coverage * error)).collect())
    }
}

/// A symbol that no user can type.
fn stand_in(parameter: Symbol) -> Symbol {
    Symbol::new(&format!("fit.{parameter}"))
}

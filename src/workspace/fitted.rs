//! The last fit, as formulas see it: `fit.tau`, `fit.residuals`, and the model as the function `fit`.

use std::sync::Arc;

use itertools::Itertools;

use crate::diagnostic::{Error, Result};
use crate::expr::{Expr, Shape, Signature, Substitution, Symbol, Value};
use crate::fail;
use crate::optimize::fit::{Estimate, Family, Form};

#[derive(Clone)]
pub struct Fitted {
    pub estimate: Arc<Estimate>,
    /// The model as it was typed.
    pub title: String,
    /// What it predicts, such as `ln(y)`.
    pub response: String,
    /// Whether a parameter is the symbol `fit.NAME` and not its estimate.
    is_symbolic: bool,
}

impl Fitted {
    /// What can follow `fit.`, besides `NAME`, `NAME_stderr` and `NAME_profile` for each parameter.
    pub const MEMBERS: &[&str] = &[
        "rss",
        "dof",
        "rows",
        "sd",
        "r2",
        "aic",
        "bic",
        "loglik",
        "values",
        "stderr",
        "covariance",
        "correlation",
        "predicted",
        "residuals",
    ];

    pub fn new(estimate: Estimate, title: String, response: String) -> Self {
        Self { estimate: Arc::new(estimate), title, response, is_symbolic: false }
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

    /// The parameters, and the families of them, as they follow `fit.`.
    pub fn names(&self) -> impl Iterator<Item = &'static str> {
        let groups = &self.estimate.regression.groups;
        self.parameters().iter().map(|&own| groups.family_of(own).map_or(own, |family| family.name).name()).dedup()
    }

    /// What `fit.NAME` gives for one parameter, if the name is its own `stem` with a known ending.
    fn about(&self, name: &str, stem: &str, parameter: Symbol) -> Option<Value> {
        let (ending, index) = (name.strip_prefix(stem)?, self.parameters().iter().position(|&own| own == parameter)?);
        match ending {
            "" => Some(self.parameter(index).into()),
            "_stderr" => Some(Expr::float(self.estimate.errors()[index]).into()),
            "_profile" => {
                Some(Value::floats(Shape::Vector(2), self.estimate.parameters().nth(index)?.profile.to_vec()))
            }
            _ => None,
        }
    }

    /// The value of `fit.NAME[label]`, if the name is about a family.
    pub fn member_for(&self, name: &str, label: &str) -> Option<Result<Value>> {
        let mut families = self.estimate.regression.groups.families.iter();
        let family = families.find(|family| self.about(name, family.name.name(), family.members[0].1).is_some())?;
        family.member(label).map(|member| self.about(name, family.name.name(), member)).transpose()
    }

    /// The value of `fit.NAME`.
    pub fn member(&self, name: &str) -> Result<Value> {
        let (estimate, count) = (&*self.estimate, self.parameters().len());
        let of_family = |family: &Family| -> Option<Vec<Value>> {
            family.members.iter().map(|&(_, member)| self.about(name, family.name.name(), member)).collect()
        };
        let criteria = || {
            estimate
                .criteria()
                .ok_or_else(|| Error::new("a robust loss has no likelihood, so no `aic`, `bic` or `loglik`"))
        };
        let vector = |numbers: Vec<f64>| Value::floats(Shape::Vector(numbers.len()), numbers);
        let square = |numbers: &[f64]| Value::floats(Shape::Matrix(count, count), numbers.to_vec());
        Ok(match name {
            _ if let Some(value) =
                self.parameters().iter().rev().find_map(|&own| self.about(name, own.name(), own)) =>
            {
                value
            }
            _ if let Some(values) = estimate.regression.groups.families.iter().find_map(of_family) => {
                let shape = Shape::of(&[vec![values.len()], values[0].shape().dimensions()].concat());
                Value::listed(shape, values.iter().map(Value::list).flatten_ok().try_collect()?)
            }
            "rss" | "sd" | "r2" if estimate.likelihood.is_some() => {
                fail!("a fit by likelihood has no `{name}`, but has `loglik`")
            }
            "r2" if estimate.equation.is_some() && estimate.r_squared().is_nan() => {
                fail!("a fit of distances has no `r2`")
            }
            "aic" => Expr::float(criteria()?.aic).into(),
            "bic" => Expr::float(criteria()?.bic).into(),
            "loglik" => Expr::float(criteria()?.log_likelihood).into(),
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
            "residuals" => vector(estimate.misfits()?),
            _ => {
                let names: Vec<_> = self.names().chain(Self::MEMBERS.iter().copied()).collect();
                let error = Error::new(format!("the fit has no `{name}`")).hint(format!("it has {}", names.join(", ")));
                return Err(error.suggest(name, names));
            }
        })
    }

    /// The fitted model, as a function of the columns that it uses.
    pub fn function(&self) -> Result<(Signature, Expr)> {
        let regression = &self.estimate.regression;
        if regression.form == Form::Solved {
            fail!(
                "the model is solved for `{}` at each point, so `fit` has no formula and takes only numbers",
                self.response
            );
        } else if regression.form == Form::Implicit {
            fail!("the model is an equation among the columns, so `fit` is no function");
        }
        Ok((
            Signature::scalars(regression.inputs.iter().map(|input| input.name)),
            self.estimates().apply(&regression.model)?,
        ))
    }

    fn estimates(&self) -> Substitution {
        self.parameters().iter().enumerate().map(|(index, &name)| (name, self.parameter(index))).collect()
    }

    /// For a model that is solved for its response, `fit(...)` of these numbers.
    pub fn solution(&self, inputs: &[f64]) -> Result<Expr> {
        let regression = &self.estimate.regression;
        let response = self.estimate.solve(&inputs.iter().map(std::slice::from_ref).collect_vec())?[0];
        if response.is_nan() {
            fail!("the equation was not solved for `{}` here", self.response);
        }
        let mut values = self.estimates();
        for (series, &value) in regression.inputs.iter().zip(inputs).chain([(&regression.observed, &response)]) {
            values.insert(series.name, Expr::float(value));
        }
        values.apply(&self.estimate.newton_step()?)
    }

    /// The number that stands for a group in argument `position` of `fit(...)`, if that argument names groups.
    pub fn group(&self, position: usize, label: &str) -> Option<Result<f64>> {
        let regression = &self.estimate.regression;
        let input = regression.inputs.get(position).filter(|input| regression.groups.divides_by(input.name))?;
        let values = input.values.iter().copied().unique_by(|value| value.to_bits());
        let groups = values.map(|value| (regression.groups.label(&[input.name], &[value]), value)).collect_vec();
        Some(groups.iter().find(|(own, _)| own == label).map(|&(_, value)| value).ok_or_else(|| {
            let labels = groups.iter().map(|(label, _)| label).take(12).join("; ");
            Error::new(format!("`{}` has no group `{label}`", input.name)).hint(format!("its groups are {labels}"))
        }))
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
}

/// A symbol that no user can type.
fn stand_in(parameter: Symbol) -> Symbol {
    Symbol::new(&format!("fit.{parameter}"))
}

//! The result of a fit, and what follows from it.

use itertools::{Itertools, izip};
use nalgebra::DMatrix;
use statrs::distribution::{ChiSquared, ContinuousCDF};

use super::{Loss, Regression, Residuals, Uncertainty};
use crate::diagnostic::Result;
use crate::expr::{Expr, Signature};
use crate::optimize::vector::axis;
use crate::optimize::{Compiled, Objective};

pub struct Estimate {
    pub regression: Regression,
    pub values: Vec<f64>,
    pub uncertainty: Uncertainty,
    pub(super) r_squared: f64,
    pub residuals: Residuals,
    /// The loss, if not the square, and the standard deviation of the noise that it assumed.
    pub robust: Option<(Loss, f64)>,
}

pub struct Parameter {
    pub name: &'static str,
    pub value: f64,
    pub error: f64,
    /// At 95% confidence.
    pub interval: [f64; 2],
}

impl Estimate {
    /// Infinite for the parameters that can change without changing the fit.
    pub fn errors(&self) -> Vec<f64> {
        (0..self.values.len()).map(|j| self.uncertainty.error(&axis(self.values.len(), j, 1.0))).collect()
    }

    pub fn names(&self) -> impl Iterator<Item = &'static str> {
        self.regression.parameters.iter().map(|parameter| parameter.name())
    }

    pub fn parameters(&self) -> impl Iterator<Item = Parameter> {
        let coverage = self.uncertainty.coverage();
        izip!(self.names(), &self.values, self.errors()).map(move |(name, &value, error)| Parameter {
            name,
            value,
            error,
            interval: [value - coverage * error, value + coverage * error],
        })
    }

    /// NaN in the row and column of an undetermined parameter.
    pub fn correlation(&self) -> DMatrix<f64> {
        let (errors, all) = (self.errors(), self.uncertainty.correlation());
        DMatrix::from_fn(errors.len(), errors.len(), |i, j| match &all {
            _ if errors[i].is_infinite() || errors[j].is_infinite() => f64::NAN,
            Some(_) if i == j => 1.0,
            Some(all) => all[(i, j)],
            None => f64::NAN,
        })
    }

    /// The share of the variation about the mean that the model explains.
    pub fn r_squared(&self) -> f64 {
        self.r_squared
    }

    pub fn covariance(&self) -> DMatrix<f64> {
        let errors = self.errors();
        self.correlation().map_with_location(|i, j, correlation| correlation * errors[i] * errors[j])
    }

    /// With absolute errors, the chance of a chi-square at least as large if the model and the errors are right.
    pub fn p_value(&self) -> Option<f64> {
        self.regression.sigma.as_ref().filter(|_| self.robust.is_none())?;
        Some(ChiSquared::new(self.uncertainty.freedom as f64).ok()?.sf(self.uncertainty.rss))
    }

    /// The model in each row.
    pub fn predicted(&self) -> Result<Vec<f64>> {
        let model = self.regression.compile(std::slice::from_ref(&self.regression.model))?;
        Ok(self.regression.evaluate(&model, &self.values).remove(0))
    }

    /// The value and standard error of a formula in the parameters and the inputs, at each of these inputs.
    pub fn propagate(&self, formula: &Expr, inputs: &[&[f64]]) -> Result<Vec<(f64, f64)>> {
        let Regression { parameters, inputs: series, .. } = &self.regression;
        let names = parameters.iter().copied().chain(series.iter().map(|series| series.name).take(inputs.len()));
        let compiled = Compiled::new(formula, &Signature::scalars(names))?;
        let at = |row: usize| {
            let point = self.values.iter().copied().chain(inputs.iter().map(|input| input[row])).collect_vec();
            let (value, slopes) = compiled.value_and_gradient(&point);
            (value, self.uncertainty.error(&slopes[..parameters.len()]))
        };
        Ok((0..inputs.first().map_or(1, |input| input.len())).map(at).collect())
    }
}

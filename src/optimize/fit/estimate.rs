//! The result of a fit, and what follows from it.

use std::f64::consts::TAU;
use std::sync::Arc;

use itertools::{Itertools, izip};
use nalgebra::DMatrix;
use statrs::distribution::{ChiSquared, ContinuousCDF};

use super::periodogram::extent;
use super::{Equation, Form, Likelihood, Loss, Regression, Residuals, Uncertainty, profile};
use crate::calculus::derivative;
use crate::diagnostic::Result;
use crate::expr::{Expr, Signature};
use crate::fail;
use crate::optimize::vector::{axis, minus, times};
use crate::optimize::{Compiled, Objective};

pub struct Estimate {
    pub regression: Regression,
    pub values: Vec<f64>,
    pub uncertainty: Uncertainty,
    pub(super) r_squared: f64,
    pub residuals: Residuals,
    /// The loss, if not the square, and the standard deviation of the noise that it assumed.
    pub robust: Option<(Loss, f64)>,
    /// What the residuals are the distances to, unless they are plain differences.
    pub equation: Option<Equation>,
    pub likelihood: Option<Likelihood>,
    pub(super) profiles: Vec<[f64; 2]>,
}

pub struct Parameter {
    pub name: &'static str,
    pub value: f64,
    pub error: f64,
    /// At 95% confidence.
    pub interval: [f64; 2],
    /// The same from the profile of the objective. An end is NaN if it was not found.
    pub profile: [f64; 2],
}

/// What models are compared by: the information criteria of Akaike and of Schwarz.
#[derive(Clone, Copy)]
pub struct Criteria {
    pub log_likelihood: f64,
    pub aic: f64,
    pub bic: f64,
}

impl Parameter {
    /// Whether it can change without changing the fit.
    pub fn is_undetermined(&self) -> bool {
        self.error.is_infinite() && !self.profile.iter().all(|end| end.is_finite())
    }
}

impl Estimate {
    pub(super) fn new(
        regression: Regression,
        values: Vec<f64>,
        uncertainty: Uncertainty,
        residuals: Residuals,
    ) -> Self {
        let (profiles, r_squared) = (vec![profile::UNKNOWN; values.len()], f64::NAN);
        let (robust, equation, likelihood) = (None, None, None);
        Self { regression, values, uncertainty, r_squared, residuals, robust, equation, likelihood, profiles }
    }

    /// Whether it is a sum of squares whose residuals are linear in the parameters.
    pub fn is_linear(&self) -> bool {
        self.equation.is_none() && self.likelihood.is_none() && self.regression.is_linear()
    }

    /// Infinite for the parameters that can change without changing the fit.
    pub fn errors(&self) -> Vec<f64> {
        (0..self.values.len()).map(|j| self.uncertainty.error(&axis(self.values.len(), j, 1.0))).collect()
    }

    pub fn names(&self) -> impl Iterator<Item = &'static str> {
        self.regression.parameters.iter().map(|parameter| parameter.name())
    }

    pub fn parameters(&self) -> impl Iterator<Item = Parameter> {
        let coverage = self.uncertainty.coverage();
        izip!(self.names(), &self.values, self.errors(), &self.profiles).map(move |(name, &value, error, &profile)| {
            Parameter { name, profile, value, error, interval: [value - coverage * error, value + coverage * error] }
        })
    }

    /// NaN in the row and column of an undetermined parameter.
    pub fn correlation(&self) -> DMatrix<f64> {
        let (errors, all) = (self.errors(), self.uncertainty.correlation());
        DMatrix::from_fn(errors.len(), errors.len(), |i, j| match &all {
            _ if errors[i].is_infinite() || errors[j].is_infinite() => f64::NAN,
            _ if self.uncertainty.held.iter().any(|&k| k == i || k == j) => f64::NAN,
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
        let chi_square = self.chi_square().filter(|_| self.robust.is_none())?;
        Some(ChiSquared::new(self.uncertainty.freedom as f64).ok()?.sf(chi_square))
    }

    /// The standard deviation of a new observation, if that is the same everywhere.
    pub fn noise(&self) -> Option<f64> {
        let is_response = |equation: &Equation| {
            equation.errors.len() == 1 && equation.columns[0].name == self.regression.observed.name
        };
        match (&self.regression.sigma, self.robust) {
            _ if !self.equation.as_ref().is_none_or(is_response) => None,
            (Some(sigma), _) => sigma.values.iter().copied().all_equal_value().ok(),
            (None, Some((_, scale))) => Some(scale),
            (None, None) => Some(self.uncertainty.residual_deviation()),
        }
    }

    pub fn chi_square(&self) -> Option<f64> {
        (self.uncertainty.is_absolute && self.likelihood.is_none()).then_some(self.uncertainty.rss)
    }

    /// For least squares, that of normal noise. A robust loss has none.
    fn log_likelihood(&self) -> Option<f64> {
        if let Some(likelihood) = &self.likelihood {
            return Some(likelihood.logarithm);
        }
        let (n, uncertainty) = (self.regression.rows() as f64, &self.uncertainty);
        let deviance = || match self.chi_square() {
            Some(chi_square) => {
                let own = self.regression.sigma.iter().map(|sigma| &sigma.values).collect_vec();
                // An error in x counts by what it does to the response: the effective variance.
                let effective = self.equation.as_ref().filter(|_| self.regression.form == Form::Explicit);
                let effective = effective.map(|equation| Arc::new(equation.feet(&self.values).steepness));
                let errors = self.equation.as_ref().map_or(own, |equation| equation.errors.iter().collect());
                let errors = effective.as_ref().map_or(errors, |effective| vec![effective]);
                let errors = errors.into_iter().flat_map(|errors| errors.iter()).filter(|&&error| error > 0.0);
                chi_square + errors.map(|error| TAU.ln() + 2.0 * error.ln()).sum::<f64>()
            }
            None => n * ((TAU / n).ln() + 2.0 * uncertainty.residual_length.ln() + 1.0),
        };
        self.robust.is_none().then(|| -deviance() / 2.0)
    }

    /// The size of the noise counts as a parameter if it was estimated.
    pub fn criteria(&self) -> Option<Criteria> {
        let count = (self.uncertainty.rank + usize::from(!self.uncertainty.is_absolute)) as f64;
        let log_likelihood = self.log_likelihood()?;
        let [aic, bic] =
            [2.0, (self.regression.rows() as f64).ln()].map(|penalty| penalty * count - 2.0 * log_likelihood);
        Some(Criteria { log_likelihood, aic, bic })
    }

    /// The model in each row.
    pub fn predicted(&self) -> Result<Vec<f64>> {
        let regression = &self.regression;
        match regression.form {
            Form::Explicit => self.in_rows(regression),
            Form::Solved => {
                let inputs = regression.inputs.iter().map(|input| &input.values[..]).collect_vec();
                regression.solve(&self.values, &inputs, regression.observed.values.to_vec())
            }
            Form::Implicit => fail!("this model is an equation among the columns, and predicts no one of them"),
            Form::Density => fail!("a fit by likelihood has a density, and no predictions or residuals"),
        }
    }

    /// The formula of the model, in these rows.
    pub fn in_rows(&self, rows: &Regression) -> Result<Vec<f64>> {
        Ok(rows.evaluate(&rows.compile(std::slice::from_ref(&rows.model))?, &self.values).remove(0))
    }

    /// Observed less predicted, or where there is no response, the distances.
    pub fn misfits(&self) -> Result<Vec<f64>> {
        match (self.regression.form, &self.equation) {
            (Form::Implicit, Some(equation)) => Ok(times(-1.0, &equation.feet(&self.values).distances)),
            _ => Ok(minus(&self.regression.observed.values, &self.predicted()?)),
        }
    }

    /// For [`Form::Solved`], the response at these inputs, on the branch of the nearest row.
    pub fn solve(&self, inputs: &[&[f64]]) -> Result<Vec<f64>> {
        let rows = self.regression.sample(1000, 0);
        let spans = rows.inputs.iter().map(|input| extent(&input.values)).map(|(low, high)| high - low).collect_vec();
        let guess = |k: usize| {
            let gaps = |row: usize| {
                izip!(&rows.inputs, inputs, &spans).map(move |(own, at, span)| (own.values[row] - at[k]) / span)
            };
            let distance = |row: usize| gaps(row).filter(|gap| gap.is_finite()).map(f64::abs).sum::<f64>();
            (0..rows.rows()).map(distance).position_min_by(f64::total_cmp).map_or(0.0, |row| rows.observed.values[row])
        };
        rows.solve(&self.values, inputs, (0..inputs.first().map_or(1, |input| input.len())).map(guess).collect())
    }

    /// For [`Form::Solved`], a Newton step in the response. At a solution it has that solution's value and derivatives.
    pub fn newton_step(&self) -> Result<Expr> {
        let (gap, response) = (&self.regression.model, Expr::from(self.regression.observed.name));
        Ok(&response - gap / derivative(gap, &response)?)
    }

    /// The model's value and standard error at each of these inputs.
    pub fn curve(&self, inputs: &[&[f64]]) -> Result<Vec<(f64, f64)>> {
        match self.regression.form {
            Form::Solved => self.propagate(&self.newton_step()?, &[inputs, &[&self.solve(inputs)?]].concat()),
            _ => self.propagate(&self.regression.model, inputs),
        }
    }

    /// The value and standard error of a formula in the parameters, the inputs and the response, at each of these.
    pub fn propagate(&self, formula: &Expr, inputs: &[&[f64]]) -> Result<Vec<(f64, f64)>> {
        let Regression { parameters, inputs: series, observed, .. } = &self.regression;
        let names = parameters
            .iter()
            .copied()
            .chain(series.iter().chain([observed]).map(|series| series.name).take(inputs.len()));
        let compiled = Compiled::new(formula, &Signature::scalars(names))?;
        let at = |row: usize| {
            let point = self.values.iter().copied().chain(inputs.iter().map(|input| input[row])).collect_vec();
            let (value, slopes) = compiled.value_and_gradient(&point);
            (value, self.uncertainty.error(&slopes[..parameters.len()]))
        };
        Ok((0..inputs.first().map_or(1, |input| input.len())).map(at).collect())
    }
}

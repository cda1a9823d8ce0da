//! Other units for observations and parameters whose squares would leave the range of floating point.
//!
//! `a*exp(b*x)` in calendar years is enough for that, with `a` near 1e-200. Each unit is a power of two, so changing to
//! it is exact, and it is 1 for a quantity of ordinary size.

use std::sync::Arc;

use itertools::{Itertools, izip};

use super::{Estimate, Regression, Robust, Series};
use crate::diagnostic::Result;
use crate::expr::{Expr, Substitution};
use crate::optimize::Bounds;
use crate::optimize::vector::{largest, times, zip};

/// A size above this, or below its inverse, gets a unit of its own.
const EXTREME: f64 = 1e100;

pub(super) struct Units {
    observed: f64,
    parameters: Vec<f64>,
}

fn unit_for(value: f64) -> f64 {
    let is_ordinary = value == 0.0 || (EXTREME.recip()..EXTREME).contains(&value.abs());
    if is_ordinary { 1.0 } else { libm::ldexp(1.0, libm::ilogb(value).clamp(-1000, 1000)) }
}

impl Units {
    pub fn for_observations(regression: &Regression) -> Self {
        let observed = unit_for(largest(&regression.observed.values));
        Self { observed, parameters: vec![1.0; regression.parameters.len()] }
    }

    /// With units for these values of the parameters too, if any needs one.
    pub fn for_parameters(&self, values: &[f64]) -> Option<Self> {
        let parameters = values.iter().map(|&value| unit_for(value)).collect_vec();
        parameters.iter().any(|&unit| unit != 1.0).then_some(Self { parameters, ..*self })
    }

    pub fn regression(&self, regression: &Regression) -> Result<Regression> {
        if self.observed == 1.0 && self.parameters.iter().all(|&unit| unit == 1.0) {
            return Ok(regression.clone());
        }
        let (mut bounds, mut scaled) = (Bounds::default(), Vec::new());
        for (j, &parameter, &unit) in izip!(0.., &regression.parameters, &self.parameters) {
            scaled.extend((unit != 1.0).then(|| (parameter, Expr::float(unit) * parameter)));
            let (lower, upper) = regression.bounds.of(j);
            if (lower, upper) != Bounds::OPEN {
                bounds.restrict(j, lower / unit, upper / unit, String::new)?;
            }
        }
        let factor = self.observed.recip();
        let series = |series: &Series| Series { values: Arc::new(times(factor, &series.values)), ..*series };
        Ok(Regression {
            model: Expr::float(factor) * Substitution::from_iter(scaled).apply(&regression.model)?,
            bounds,
            observed: series(&regression.observed),
            sigma: regression.sigma.as_ref().map(series),
            ..regression.clone()
        })
    }

    pub fn start(&self, given: &[Option<f64>]) -> Vec<Option<f64>> {
        given.iter().zip(&self.parameters).map(|(value, unit)| value.map(|value| value / unit)).collect()
    }

    pub fn robust(&self, robust: Robust, regression: &Regression) -> Robust {
        Robust { scale: robust.scale.map(|scale| scale / self.of_residuals(regression)), ..robust }
    }

    /// An estimate that was made in these units, in those of the user's `regression`.
    pub fn restore(&self, estimate: Estimate, regression: &Regression) -> Estimate {
        let residual = self.of_residuals(regression);
        Estimate {
            regression: regression.clone(),
            values: zip(&estimate.values, &self.parameters, |value, unit| value * unit),
            profiles: izip!(&estimate.profiles, &self.parameters)
                .map(|(ends, unit)| ends.map(|end| end * unit))
                .collect(),
            uncertainty: estimate.uncertainty.times(residual, &self.parameters),
            robust: estimate.robust.map(|(loss, scale)| (loss, scale * residual)),
            ..estimate
        }
    }

    /// Residuals that are divided by `sigma` have no unit.
    fn of_residuals(&self, regression: &Regression) -> f64 {
        if regression.sigma.is_some() { 1.0 } else { self.observed }
    }
}

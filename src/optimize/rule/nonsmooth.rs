//! What `project` and `prox` do in a rule.

use std::sync::Arc;

use crate::diagnostic::{Error, Result};
use crate::expr::{Domain, Entries, Expr, FoldKind, Value};
use crate::optimize::compiled::{has_kinks, separate_kinks};
use crate::optimize::nlp::{Proximal, StandardForm};
use crate::optimize::{Compiled, Objective, Problem};

/// The proximal map of a function within the constraints. That of the zero function is the projection.
pub struct ProximalMap {
    problem: Problem,
    kind: Kind,
}

enum Kind {
    Clamp,
    SoftThreshold,
    Program(Box<StandardForm>),
}

impl ProximalMap {
    pub fn projection(compiled: &Compiled, problem: &Problem) -> Result<Self> {
        let kind =
            if problem.form().is_some() { Self::program(&Expr::zero(), compiled, problem)? } else { Kind::Clamp };
        Ok(Self { problem: problem.clone(), kind })
    }

    /// That of the objective's nonsmooth terms, and the rest of the objective.
    pub fn of_kinks(compiled: &Arc<Compiled>, problem: &Problem) -> Result<(Self, Arc<Compiled>)> {
        let (smooth, kinked) = separate_kinks(compiled.formula(), compiled.signature())?;
        if kinked.is_empty() {
            return Ok((Self::projection(compiled, problem)?, compiled.clone()));
        }
        let kind = match compiled.l1_terms() {
            Some(_) if problem.form().is_none() => Kind::SoftThreshold,
            _ => Self::program(&Expr::sum(kinked.iter().map(total)), compiled, problem)?,
        };
        Ok((Self { problem: problem.clone(), kind }, Arc::new(Compiled::new(&smooth, compiled.signature())?)))
    }

    fn program(f: &Expr, compiled: &Compiled, problem: &Problem) -> Result<Kind> {
        let form = StandardForm::new(f, None, &problem.constraints.blocks, &problem.bounds, compiled.signature())?;
        if has_kinks(f, compiled.signature()) && form.has_kinks {
            let error = Error::new(format!("`prox` cannot be computed for the nonsmooth terms `{f}`"));
            return Err(
                error.hint("it takes sums of `abs`, `max` and `relu` with positive weights; `minimize` takes any")
            );
        }
        Ok(Kind::Program(Box::new(form)))
    }

    /// The reason, if it cannot be computed.
    pub fn at(&self, point: &[f64], rate: f64) -> Result<Vec<f64>, String> {
        let Problem { objective, bounds, .. } = &self.problem;
        match (&self.kind, objective.l1_terms()) {
            _ if rate.is_nan() || rate <= 0.0 => Err(format!("the rate of `prox` must be above 0, and it is {rate}")),
            (Kind::Program(form), _) => {
                Proximal { form, centre: point, rate }.solve().ok_or_else(|| "no feasible point is found".into())
            }
            (Kind::SoftThreshold, Some(terms)) => {
                Ok(point.iter().enumerate().map(|(j, &x)| terms.shrunk(j, x, rate, bounds)).collect())
            }
            _ => Ok(bounds.along(point, 0.0, point)),
        }
    }

    /// Rough operations in one call.
    pub fn cost(&self) -> u64 {
        if let Kind::Program(form) = &self.kind { 20 * form.cost() } else { 10 * self.problem.dimension() as u64 }
    }
}

/// The sum of a value's entries.
fn total(terms: &Value) -> Expr {
    let Entries::Formula { indexes, body } = terms.entries() else { return Expr::sum(terms.formulas().to_vec()) };
    let sum = |body: Expr, (&index, count)| Expr::fold(FoldKind::Sum, index, Domain::up_to(count), body);
    indexes.iter().zip(terms.shape().dimensions()).fold(body.clone(), sum)
}

//! What is to be solved: an objective, its constraints, and which way is better.

use std::sync::Arc;

use nalgebra::DMatrix;

use super::constraints::{Constraint, Constraints};
use super::curvature::SMALL;
use super::nlp::{KktPoint, Nlp, StandardForm, sizes};
use super::vector::{norm, times};
use super::{Bounds, Compiled, Method, Objective, PrimalDual};
use crate::diagnostic::{Error, Result};
use crate::expr::{Expr, Signature};
use crate::interval::{Interval, Jet, Jets, Ranges};

/// The most operations in a gradient, times the variables, for which the Jacobian of the kinks is formed.
const MOST_SWITCH_WORK: u64 = 200_000_000;
/// The most operations in a formula whose range is enclosed just to check a finding.
const MOST_ENCLOSED: u64 = 200_000;

/// A Hessian is dear past so many variables, and operations in a gradient for each.
const FEW: usize = 30;
const DEAR_HESSIAN: u64 = 5_000_000;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Sense {
    #[default]
    Minimize,
    Maximize,
}

impl Sense {
    /// Turns a value of the objective into one of the user's function.
    pub fn shown(self, value: f64) -> f64 {
        self.pick(value, 0.0 - value)
    }

    pub fn pick<T>(self, minimizing: T, maximizing: T) -> T {
        match self {
            Self::Minimize => minimizing,
            Self::Maximize => maximizing,
        }
    }
}

#[derive(Clone)]
pub struct Problem {
    /// Always minimized: under [`Sense::Maximize`] it is the negative of the user's function.
    pub objective: Arc<dyn Objective>,
    pub bounds: Bounds,
    pub sense: Sense,
    /// As they were typed, bounds included.
    pub constraints: Arc<Constraints>,
    /// Set if some of them are not bounds.
    pub(super) form: Option<Arc<StandardForm>>,
}

impl Problem {
    /// Minimizing without bounds.
    pub fn new(objective: Arc<dyn Objective>) -> Self {
        Self { objective, bounds: Bounds::default(), sense: Sense::Minimize, constraints: Arc::default(), form: None }
    }

    /// Minimizing `f` within the `limits` of each coordinate, where each row is at most 0, or is 0 if it is an equation.
    pub fn of_formulas(
        f: &Expr,
        rows: &[(Expr, bool)],
        signature: &Signature,
        limits: impl Fn(usize) -> (f64, f64),
    ) -> Result<Self> {
        let typed = |(row, is_equation): &(Expr, bool)| Constraint {
            text: format!("{row} {} 0", if *is_equation { "=" } else { "<=" }),
            is_equation: *is_equation,
            sides: vec![row.clone().into()],
            are_strict: vec![false],
        };
        let mut constraints = Constraints::new(rows.iter().map(typed).collect(), signature)?;
        for j in (0..signature.dimension()).filter(|&j| limits(j) != Bounds::OPEN) {
            constraints.bounds.restrict(j, limits(j).0, limits(j).1, || signature.name(j))?;
        }
        Self::new(Arc::new(Compiled::new(f, signature)?)).under(Arc::new(constraints))
    }

    pub fn toward(self, sense: Sense) -> Self {
        Self { sense, ..self }
    }

    pub fn under(self, constraints: Arc<Constraints>) -> Result<Self> {
        let posed = Self { bounds: constraints.bounds.clone(), constraints, form: None, ..self };
        Ok(Self { form: (!posed.constraints.blocks.is_empty()).then(|| posed.standard_form()).transpose()?, ..posed })
    }

    /// The same, to be judged by its multipliers even if its constraints are all bounds.
    pub fn by_multipliers(self) -> Result<Self> {
        Ok(Self { form: Some(self.standard_form()?), ..self })
    }

    /// `None` unless there are constraints besides bounds.
    pub fn form(&self) -> Option<&Arc<StandardForm>> {
        self.form.as_ref()
    }

    /// That of any problem with a formula.
    pub fn standard_form(&self) -> Result<Arc<StandardForm>> {
        if let Some(form) = &self.form {
            return Ok(form.clone());
        }
        let f = self.objective.symbolic().ok_or_else(|| Error::new("a method for constraints needs a formula"))?;
        StandardForm::new(&f.stable, Some(&self.objective), &self.constraints.blocks, &self.bounds, &f.signature)
            .map(Arc::new)
    }

    pub fn within(self, bounds: Bounds) -> Self {
        Self { bounds, ..self }
    }

    pub fn dimension(&self) -> usize {
        self.objective.dimension()
    }

    /// The value and the gradient.
    pub fn value_and_gradient(&self, x: &[f64]) -> (f64, Vec<f64>) {
        self.objective.value_and_gradient(x)
    }

    /// The user's function at a method's point, and the length of the gradient that the bounds leave free. Under other
    /// constraints, that of what is left of the KKT conditions.
    pub fn measure(&self, method: &dyn Method) -> (f64, f64) {
        let x = method.point();
        if let Some(PrimalDual { form, x: lifted, y }) = method.primal_dual() {
            let point = form.at(lifted.to_vec());
            let f = if lifted.len() == x.len() { point.f } else { self.objective.value(x) };
            return (self.sense.shown(f), KktPoint::error(form, &point, y));
        } else if let Some(form) = self.form.as_deref() {
            let point = form.at(form.lift(x));
            let sizes = sizes(&point.x, form.bounds());
            let KktPoint { point, y, .. } = KktPoint::estimate(form, point, None, &times(1e-12, &sizes), &sizes);
            return (self.sense.shown(point.f), KktPoint::error(form, &point, &y));
        }
        let sizes = |f, gradient: &[f64]| {
            let shortest = self.objective.l1_terms().map(|terms| terms.least_subgradient(x, gradient));
            let gradient = shortest.as_deref().unwrap_or(gradient);
            let length = if self.bounds.is_open() { norm(gradient) } else { norm(&self.bounds.free_part(x, gradient)) };
            (self.sense.shown(f), length)
        };
        method.value_and_gradient().map(|(f, gradient)| sizes(f, gradient)).unwrap_or_else(|| {
            let (f, gradient) = self.value_and_gradient(x);
            sizes(f, &gradient)
        })
    }

    /// The least difference in value that means something near `x`: the rounding of the formula, and of `x` itself.
    pub fn noise(&self, x: &[f64], f: f64, gradient: &[f64]) -> f64 {
        let finite = |error: f64| if error.is_finite() { error.abs() } else { 0.0 };
        let of_point: f64 = x.iter().zip(gradient).map(|(x, slope)| finite(f64::EPSILON * x * slope)).sum();
        2.0 * (finite(self.objective.rounding(x)).max(f64::EPSILON * f.abs()) + of_point)
    }

    /// Whether strong convexity, by `|x - x*| <= |g|/μ`, puts the minimizer within this share of the median coordinate.
    pub fn is_certainly_near(&self, x: &[f64], gradient: &[f64], share: f64) -> bool {
        let is_free = self.bounds.is_open() && self.form.is_none();
        is_free.then(|| self.objective.strong_convexity()).flatten().is_some_and(|modulus| {
            let mut sizes: Vec<f64> = x.iter().map(|x| x.abs()).collect();
            norm(gradient) / modulus <= share * *sizes.select_nth_unstable_by(x.len() / 2, f64::total_cmp).1
        })
    }

    /// Whether f may have a pole in the part of a box within the bounds, or an edge that is not in its domain.
    pub fn has_a_gap_in(&self, ranges: &[Interval]) -> bool {
        let within = |(i, range): (usize, &Interval)| {
            let (lower, upper) = self.bounds.of(i);
            Interval::new(range.low.max(lower), range.high.min(upper))
        };
        let ranges: Vec<Interval> = ranges.iter().enumerate().map(within).collect();
        let program = self.objective.symbolic().filter(|f| !f.as_written.is_total()).map(|f| f.program());
        program.is_some_and(|f| f.operations() <= MOST_ENCLOSED && !f.run(&mut Ranges, &ranges).is_defined())
    }

    /// Whether the formula shows that f does not jump on leaving `x` within the bounds.
    pub fn is_continuous_at(&self, x: &[f64]) -> bool {
        let beside = |(i, &x): (usize, &f64)| {
            let ((lower, upper), near) = (self.bounds.of(i), Interval::point(x).widened().widened());
            Interval::new(near.low.max(lower), near.high.min(upper))
        };
        let program = self.objective.symbolic().map(|f| f.program()).filter(|f| f.operations() <= MOST_ENCLOSED);
        !self.objective.has_kinks()
            || program.is_some_and(|f| {
                let range = f.run(&mut Ranges, &x.iter().enumerate().map(beside).collect::<Vec<_>>());
                range.width() <= 1e-12 * range.magnitude() + 1e-100
            })
    }

    /// Whether the formula shows that no kink, jump or edge passes through a box. `None` if that is long work.
    pub fn is_smooth_in(&self, ranges: impl Iterator<Item = Interval>) -> Option<bool> {
        let program =
            self.objective.symbolic().map(|f| f.program()).filter(|f| f.operations() <= MOST_ENCLOSED / 20)?;
        // The derivatives do not matter, so every coordinate can be the same variable.
        let point: Vec<Jet> = ranges.map(|range| Jet::variable(0, range)).collect();
        Some(program.run(&mut Jets::smooth(), &point).value.is_defined())
    }

    /// The arguments of the kinks and their Jacobian, unless that dense matrix could be huge.
    pub fn switches(&self, x: &[f64]) -> Option<(Vec<f64>, DMatrix<f64>)> {
        (self.objective.cost().saturating_mul(x.len() as u64) <= MOST_SWITCH_WORK)
            .then(|| self.objective.switches(x))?
    }

    /// Whether it is large, and each variable takes part in so many terms that the Hessian will be dense and dear.
    pub fn is_large_and_dense(&self) -> bool {
        self.dimension() > SMALL && self.objective.cost() > 200 * self.dimension() as u64
    }

    /// Whether Newton's steps are so dear that a verdict can afford only a few.
    pub fn has_a_dear_hessian(&self) -> bool {
        let n = self.dimension();
        let is_dense = || self.is_large_and_dense() || self.objective.dense_hessian_cost().is_some();
        n > FEW && self.objective.cost().saturating_mul(n as u64) > DEAR_HESSIAN && is_dense()
    }

    /// Rough operations in forming and factoring the Hessian, which is taken to be sparse unless it is small.
    pub fn hessian_cost(&self) -> u64 {
        let n = self.dimension() as u64;
        let products = if self.objective.has_only_products() { 200 } else { 2 + n.min(10) };
        self.objective.cost() * products + if n <= SMALL as u64 { n * n * n / 8 } else { 100 * n }
    }
}

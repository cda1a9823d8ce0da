//! A model together with the rows that it is fitted to.

use std::sync::Arc;

use itertools::Itertools;

use super::Groups;
use super::linearity::degree;
use super::periodogram::extent;
use crate::calculus::derivative;
use crate::diagnostic::Result;
use crate::eval::Formulas;
use crate::expr::{Array, Domain, Expr, FoldKind, Function, Rows, Signature, Substitution, Symbol, postorder};
use crate::optimize::{Bounds, Compiled, Problem, vector};

/// A quantity with a value in each row.
#[derive(Clone)]
pub struct Series {
    pub name: Symbol,
    pub values: Arc<Vec<f64>>,
}

/// What a model says of a row.
#[derive(Clone, Copy, PartialEq)]
pub enum Form {
    /// The value that is observed.
    Explicit,
    /// It is zero at the value that is observed, which is a column in it.
    Solved,
    /// It is zero, and no one column is its result.
    Implicit,
    /// How likely the row is.
    Density,
}

#[derive(Clone)]
pub struct Regression {
    pub form: Form,
    /// In terms of the parameters and the inputs.
    pub model: Expr,
    pub parameters: Vec<Symbol>,
    pub bounds: Bounds,
    pub inputs: Vec<Series>,
    /// Other series in the model, along which nobody would look for a pattern.
    pub auxiliary: Vec<Series>,
    pub groups: Arc<Groups>,
    /// Zero in every row, where the form has no response.
    pub observed: Series,
    /// The absolute error of each observation.
    pub sigma: Option<Series>,
    /// The rows as the user named them, such as `d[t > 5]`.
    pub source: Arc<str>,
}

impl Series {
    pub fn select(&self, rows: &[usize]) -> Self {
        Self { name: self.name, values: Arc::new(rows.iter().map(|&row| self.values[row]).collect()) }
    }
}

impl Regression {
    pub fn rows(&self) -> usize {
        self.observed.values.len()
    }

    pub fn signature(&self) -> Signature {
        Signature::scalars(self.parameters.iter().copied())
    }

    pub fn is_linear(&self) -> bool {
        degree(&self.model, &self.parameters) <= 1
    }

    fn series(&self) -> impl Iterator<Item = &Series> {
        self.inputs.iter().chain([&self.observed]).chain(&self.sigma).chain(&self.auxiliary)
    }

    /// The parameters, then the series.
    pub(super) fn names(&self) -> impl Iterator<Item = Symbol> {
        self.parameters.iter().copied().chain(self.series().map(|series| series.name))
    }

    /// Whether a formula changes from row to row.
    pub(super) fn varies(&self, formula: &Expr) -> bool {
        self.series().any(|series| formula.depends_on(series.name))
    }

    /// The model less the observation, in units of its error.
    pub(super) fn residual(&self) -> Expr {
        let difference = &self.model - self.observed.name;
        self.sigma.iter().fold(difference, |difference, sigma| difference / sigma.name)
    }

    /// The length of the observations, in the units of the residuals.
    pub(super) fn size(&self) -> f64 {
        let observed = &self.observed.values;
        match &self.sigma {
            Some(sigma) => vector::norm(&vector::zip(observed, &sigma.values, |y, sigma| y / sigma)),
            None => vector::norm(observed),
        }
    }

    /// The sum of squares that rounding alone may leave.
    pub(super) fn rounding(&self) -> f64 {
        (1e-14 * self.size()).powi(2)
    }

    /// The sum of squares that the best constant would leave.
    pub(super) fn variation(&self) -> f64 {
        let weight = |row: usize| self.sigma.as_ref().map_or(1.0, |sigma| sigma.values[row].powi(-2));
        let weighted = || self.observed.values.iter().enumerate().map(|(row, y)| (weight(row), y));
        let (total, sum) = weighted().fold((0.0, 0.0), |(total, sum), (weight, y)| (total + weight, sum + weight * y));
        weighted().map(|(weight, y)| weight * (y - sum / total).powi(2)).sum()
    }

    /// Each row's residual at a point.
    pub(super) fn residuals(&self, point: &[f64]) -> Result<Vec<f64>> {
        Ok(self.evaluate(&self.compile(&[self.residual()])?, point).remove(0))
    }

    /// The sum over the rows of a formula in the parameters and the series.
    pub(super) fn total(&self, term: &Expr) -> Result<Expr> {
        let row = Symbol::fresh("i", |symbol| term.depends_on(symbol));
        let cell = |series: &Series| Array::column(series.name, series.values.clone()).element(vec![row.into()]);
        let cells: Substitution = self.series().map(|series| (series.name, cell(series))).collect();
        let rows = Domain::Rows(Rows {
            name: self.source.clone(),
            count: self.rows(),
            columns: self.series().map(|series| series.name).collect(),
        });
        Ok(Expr::fold(FoldKind::Sum, row, rows, cells.apply(term)?))
    }

    pub(super) fn sum_of_squares(&self) -> Result<Expr> {
        self.total(&self.residual().pow(2))
    }

    pub(super) fn problem(&self, objective: &Expr) -> Result<Problem> {
        Ok(Problem::new(Arc::new(Compiled::new(objective, &self.signature())?)).within(self.bounds.clone()))
    }

    /// Compiles formulas in the parameters and the series, for [`Self::evaluate`].
    pub(super) fn compile(&self, formulas: &[Expr]) -> Result<Formulas> {
        Formulas::new(formulas, &Signature::scalars(self.names()))
    }

    /// Each formula in every row.
    pub(super) fn evaluate(&self, formulas: &Formulas, point: &[f64]) -> Vec<Vec<f64>> {
        formulas.at_rows(point, &self.series().map(|series| &series.values[..]).collect_vec())
    }

    /// The same model on about `count` rows, and on the `extremes` highest and lowest, so that a narrow peak is not missed.
    pub(super) fn sample(&self, count: usize, extremes: usize) -> Self {
        let total = self.rows();
        if total <= count + 2 * extremes {
            return self.clone();
        }
        let mut rows = self.sampled_rows(count);
        let order = |a: &usize, b: &usize| self.observed.values[*a].total_cmp(&self.observed.values[*b]);
        rows.extend((0..total).k_smallest_by(extremes, order).chain((0..total).k_largest_by(extremes, order)));
        self.select(&rows.into_iter().sorted().dedup().collect_vec())
    }

    /// At most `count` rows: one drawn from each stretch, since a regular stride would alias an oscillation.
    pub fn sampled_rows(&self, count: usize) -> Vec<usize> {
        let (mut random, total, count) = (fastrand::Rng::with_seed(0), self.rows(), count.min(self.rows()));
        (0..count).map(|k| random.usize(k * total / count..(k + 1) * total / count)).collect()
    }

    /// These rows, with other values in some of the inputs.
    pub fn moved(&self, rows: &[usize], columns: &[(Symbol, &[f64])]) -> Self {
        let mut moved = self.select(rows);
        for (input, (_, values)) in moved.inputs.iter_mut().filter_map(|input| {
            let column = columns.iter().find(|(name, _)| *name == input.name)?;
            Some((input, column))
        }) {
            input.values = values.to_vec().into();
        }
        moved
    }

    /// With observations that the model fits exactly at this point.
    pub(super) fn without_noise(self, point: &[f64]) -> Result<Self> {
        let values = self.evaluate(&self.compile(std::slice::from_ref(&self.model))?, point).remove(0).into();
        let (exact, old) = (Series { name: Symbol::new("fit.exact"), values }, self.observed.clone());
        Ok(Self { observed: exact, auxiliary: [self.auxiliary.clone(), vec![old]].concat(), ..self })
    }

    /// Another model of the same rows, without groups, and which of the parameters are left in it.
    pub(super) fn with_model(&self, model: Expr) -> Result<(Self, Vec<usize>)> {
        let kept = self.parameters.iter().positions(|&parameter| model.depends_on(parameter)).collect_vec();
        let parameters = kept.iter().map(|&j| self.parameters[j]).collect();
        let inputs = self.inputs.iter().filter(|input| model.depends_on(input.name)).cloned().collect();
        let bounds = self.bounds_of(&kept)?;
        Ok((Self { model, parameters, bounds, inputs, groups: Arc::default(), ..self.clone() }, kept))
    }

    /// For a formula that is a number times one parameter, plus a rest without any: which one, that number, and the rest.
    pub(super) fn as_bound(&self, gap: &Expr) -> Option<(usize, Expr, Expr)> {
        let (j, &parameter) =
            self.parameters.iter().enumerate().filter(|(_, p)| gap.depends_on(**p)).exactly_one().ok()?;
        let slope =
            derivative(gap, &parameter.into()).ok().filter(|slope| slope.as_number().is_some() && !slope.is_zero())?;
        Some((j, slope, gap.replace(parameter, &Expr::zero())))
    }

    /// Keeps such a formula from being negative in any row. Gives the parameter and its bound.
    pub(super) fn keep_nonnegative(&mut self, gap: &Expr) -> Result<Option<(usize, f64)>> {
        let Some((j, slope, rest)) = self.as_bound(gap) else { return Ok(None) };
        let roots = self.evaluate(&self.compile(&[-rest / &slope])?, &vec![0.0; self.parameters.len()]).remove(0);
        let (least, greatest) = extent(&roots);
        let (lower, upper) =
            if slope.has_minus_sign() { (f64::NEG_INFINITY, least) } else { (greatest, f64::INFINITY) };
        self.bounds.restrict(j, lower, upper, || self.parameters[j].to_string())?;
        Ok(Some((j, if lower.is_finite() { lower } else { upper })))
    }

    /// A Voigt profile has a value where a width is 0, and the best fit is often there.
    pub(super) fn keep_widths_nonnegative(&mut self) -> Result<()> {
        let widths = postorder([&self.model]).into_iter().filter_map(|part| part.as_call(Function::Voigt));
        let widths = widths.flat_map(|arguments| arguments[1..].to_vec()).collect_vec();
        widths.iter().try_for_each(|width| self.keep_nonnegative(width).map(drop))
    }

    /// The bounds of some of the parameters.
    pub(super) fn bounds_of(&self, chosen: &[usize]) -> Result<Bounds> {
        let mut bounds = Bounds::default();
        for (k, (lower, upper)) in chosen.iter().map(|&j| self.bounds.of(j)).enumerate() {
            if (lower, upper) != Bounds::OPEN {
                bounds.restrict(k, lower, upper, String::new)?;
            }
        }
        Ok(bounds)
    }

    pub(super) fn select(&self, rows: &[usize]) -> Self {
        Self {
            inputs: self.inputs.iter().map(|input| input.select(rows)).collect(),
            auxiliary: self.auxiliary.iter().map(|series| series.select(rows)).collect(),
            observed: self.observed.select(rows),
            sigma: self.sigma.as_ref().map(|sigma| sigma.select(rows)),
            ..self.clone()
        }
    }
}

//! Derivatives along the solutions of equations, by the implicit function theorem.

use itertools::Itertools;

use super::polynomial::{Atoms, Budget};
use super::tidy::Lengths;
use super::{derivative, simplify, solve};
use crate::diagnostic::{Error, Result};
use crate::expr::{Expr, Symbol};
use crate::past_limit;

const MAX_ORDER: usize = 10;
/// The work allowed for shortening a result with an equation.
const MAX_WORK: usize = 100_000;

/// Where each of the `residuals` is 0, with the `dependents` functions of the other symbols.
pub struct Curve<'a> {
    residuals: &'a [Expr],
    dependents: &'a [Symbol],
}

impl<'a> Curve<'a> {
    pub fn new(residuals: &'a [Expr], dependents: &'a [Symbol]) -> Self {
        Self { residuals, dependents }
    }

    pub fn derivative(&self, formula: &Expr, by: &Expr, order: usize) -> Result<Expr> {
        if order > MAX_ORDER {
            past_limit!("an implicit derivative is limited to order {MAX_ORDER}");
        }
        let slopes = self.slopes(by)?;
        let mut result = formula.clone();
        for _ in 0..order {
            result = simplify(&self.total(&result, by, &slopes)?)?;
        }
        // Books leave a first derivative as it comes, and put the equation into a second: `-25/y^3`.
        if order > 1 { self.shortened(result) } else { Ok(result) }
    }

    /// The chain rule, with these derivatives of the dependents.
    fn total(&self, formula: &Expr, by: &Expr, slopes: &[Expr]) -> Result<Expr> {
        let through = |(&y, slope): (&Symbol, &Expr)| derivative(formula, &y.into()).map(|partial| partial * slope);
        let terms: Vec<Expr> = self.dependents.iter().zip(slopes).map(through).try_collect()?;
        Ok(derivative(formula, by)? + Expr::sum(terms))
    }

    fn slopes(&self, by: &Expr) -> Result<Vec<Expr>> {
        let unknowns = self.dependents.iter().map(|y| Symbol::new(&format!("{y}'"))).collect_vec();
        let slopes = unknowns.iter().copied().map(Expr::from).collect_vec();
        let system: Vec<Expr> = self.residuals.iter().map(|each| self.total(each, by, &slopes)).try_collect()?;
        let is_settled = |point: &Vec<Expr>| !point.iter().cartesian_product(&unknowns).any(|(x, &y)| x.depends_on(y));
        solve(&system, &unknowns)?.points.into_iter().find(is_settled).ok_or_else(|| {
            Error::new(format!("the equations do not make {} depend on `{by}`", self.dependents.iter().join(" and ")))
        })
    }

    /// The shortest of the formula and those with its numerator reduced by an equation.
    fn shortened(&self, formula: Expr) -> Result<Expr> {
        let reduced = |(residual, &first): (&Expr, &Symbol)| {
            let (mut atoms, budget) = (Atoms::starting_with([first]), Budget::new(MAX_WORK));
            let (zero, fraction) = (atoms.fraction(residual, &budget)?, atoms.fraction(&formula, &budget)?);
            let remainder = fraction.numerator().divide_with_remainder(zero.numerator(), &budget)?.1;
            simplify(&(atoms.expr(&remainder) / atoms.expr(fraction.denominator())))
        };
        let orders =
            self.residuals.iter().flat_map(|residual| residual.free_symbols().iter().map(move |x| (residual, x)));
        let forms = orders.filter_map(|order| reduced(order).ok()).collect_vec();
        Ok(Lengths::default().shortest([formula].into_iter().chain(forms)))
    }
}

//! All the real solutions of polynomial equations, or an error: never some of them.
//!
//! Equations are factored, and each factor is a case. An unknown that occurs linearly is substituted, one that occurs
//! alone takes each root in turn, and otherwise one equation lowers the degree of another.

mod auxiliary;
mod moves;
mod roots;
mod search;
mod stationary;

use std::cmp::Ordering;

use itertools::Itertools;

use super::polynomial::Budget;
use super::precise::{self, is_undefined};
use super::sums::unknowns_out;
use super::{domain, simplify, tidy, value};
use crate::diagnostic::{Error, Result};
use crate::expr::{Expr, Shape, Substitution, Symbol, Value};
use auxiliary::Auxiliary;
use search::{Case, Solver};
pub use stationary::{numerator, stationary_points};

/// The work allowed for one system, and again for writing out its sums.
const MAX_WORK: usize = 10_000_000;

#[derive(Debug)]
pub struct Solutions {
    /// In rising order. An unknown that can be anything is its own value.
    pub points: Vec<Vec<Expr>>,
    /// False if some root has no formula, and is a floating-point number.
    pub exact: bool,
    /// What the solutions assume, and which unknowns are free.
    pub notes: Vec<String>,
}

/// The points where every one of `equations` is 0.
pub fn solve(equations: &[Expr], unknowns: &[Symbol]) -> Result<Solutions> {
    let budget = Budget::new(MAX_WORK);
    let equations: Vec<_> = equations.iter().map(|equation| unknowns_out(equation, unknowns, &budget)).try_collect()?;
    let (mut system, auxiliaries) = auxiliary::introduce(&equations, unknowns)?;
    system.extend(auxiliaries.iter().map(|auxiliary| auxiliary.equation.clone()));
    let all = unknowns.iter().copied().chain(auxiliaries.iter().map(|auxiliary| auxiliary.unknown)).collect();
    let mut solver = Solver::new(all, Budget::new(MAX_WORK));
    let problem = Problem { equations, unknowns, auxiliaries };

    let (mut points, mut exact) = (Vec::new(), true);
    for case in solver.solve(system)? {
        let Some(point) = problem.admit(&case, &mut solver)? else { continue };
        let is_exact = case.is_exact() && problem.equations.iter().all(Expr::is_exact);
        let finished =
            |x: &Expr| if is_exact || !x.is_constant() { in_final_form(x) } else { value(x).map(Expr::float) };
        points.push(point.iter().map(finished).try_collect()?);
        exact &= is_exact;
    }
    Ok(Solutions { points: distinct_in_order(points), exact, notes: solver.into_notes()? })
}

/// Solutions as a vector, or for several unknowns as the rows of a matrix.
pub fn as_value(points: Vec<Vec<Expr>>, unknowns: usize) -> Value {
    let is_single = unknowns == 1 || points.is_empty();
    let shape = if is_single { Shape::Vector(points.len()) } else { Shape::Matrix(points.len(), unknowns) };
    Value::listed(shape, points.concat())
}

/// The equations as they were asked, before they were made polynomial.
struct Problem<'a> {
    equations: Vec<Expr>,
    unknowns: &'a [Symbol],
    auxiliaries: Vec<Auxiliary>,
}

impl Problem<'_> {
    /// The point that a solution of the polynomial system stands for, unless these equations lack it.
    fn admit(&self, case: &Case, solver: &mut Solver) -> Result<Option<Vec<Expr>>> {
        let (values, roots) = case.values.split_at(self.unknowns.len());
        let at = Substitution::from_iter(self.unknowns.iter().copied().zip(values.iter().cloned()));
        let settled = |formula: &Expr| case.with_rounded_roots(formula, &solver.budget);
        let point: Vec<Expr> = values.iter().map(settled).try_collect()?;
        let residuals: Vec<Expr> = self.equations.iter().map(|equation| settled(&at.apply(equation)?)).try_collect()?;
        let even_roots = roots.iter().zip(&self.auxiliaries).filter(|(_, auxiliary)| auxiliary.is_nonnegative);
        let even_roots: Vec<Expr> = even_roots.map(|(root, _)| settled(root)).try_collect()?;
        if even_roots.iter().any(|root| sign(root) == Some(Ordering::Less)) || residuals.iter().any(is_undefined) {
            return Ok(None);
        }
        if !self.auxiliaries.is_empty() && point.iter().any(|x| solver.involves_unknown(x)) {
            return Err(not_covered());
        }

        for root in even_roots.iter().filter(|root| sign(root).is_none()) {
            solver.note(format!("{} holds provided {} >= 0", point.iter().map(tidy).join(", "), tidy(root)));
        }
        let needs = residuals.iter().flat_map(domain::strict_requirements);
        let needs = needs.filter(|need| solver.involves_unknown(need)).collect_vec();
        let limits = if needs.is_empty() { String::new() } else { format!(", where {}", domain::in_words(&needs)) };
        for free in self.unknowns.iter().filter(|&&unknown| point.iter().any(|x| x.depends_on(unknown))) {
            solver.note(format!("infinitely many solutions: {free} is free{limits}"));
        }
        Ok(Some(point))
    }
}

fn not_covered() -> Error {
    Error::new("`solve` cannot find every solution of this").hint(
        "with other symbols in it, it covers linear systems and quadratics, so give them values; \
         otherwise it needs as many equations as unknowns. `simplify` closes a sum, and `ln` turns a product into one",
    )
}

fn distinct_in_order(points: Vec<Vec<Expr>>) -> Vec<Vec<Expr>> {
    let mut points = points.into_iter().unique().collect_vec();
    if points.iter().flatten().all(Expr::is_constant) {
        let compare = |a: &Vec<Expr>, b: &Vec<Expr>| {
            a.iter().zip(b).filter_map(|(a, b)| sign(&(a - b))).find(|sign| sign.is_ne()).unwrap_or(Ordering::Equal)
        };
        points.sort_by(compare);
        points.dedup_by(|a, b| compare(a, b).is_eq());
    }
    points
}

/// Simplified, and `(d*p - b*q)/(a*d - b*c)` rather than the same with both signs turned.
fn in_final_form(solution: &Expr) -> Result<Expr> {
    let solution = simplify(solution)?;
    let (above, below) = solution.split_divisors();
    Ok(match (&above[..], &below[..]) {
        ([above], [below]) if below.exponent().as_integer() == Some(-1) && below.base().terms()[0].has_minus_sign() => {
            above.negated() / below.base().negated()
        }
        _ => solution,
    })
}

/// How it compares with 0, if that is known.
fn sign(expr: &Expr) -> Option<Ordering> {
    match expr.sign() {
        sign if sign.is_positive() => Some(Ordering::Greater),
        sign if sign.is_negative() => Some(Ordering::Less),
        _ if expr.is_constant() => precise::sign(expr),
        _ => None,
    }
}

//! All the real solutions of polynomial equations, or an error: never some of them.
//!
//! Equations are factored, and each factor is a case. An unknown that occurs linearly is substituted, one that occurs
//! alone takes each root in turn, and otherwise one equation lowers the degree of another.

mod auxiliary;
mod moves;
mod roots;

use itertools::Itertools;

use super::factor::irreducible_factors;
use super::polynomial::{Atoms, Budget, Polynomial};
use super::rules::is_divisor;
use super::series::is_undefined;
use super::sums::unknowns_out;
use super::tidy::{negated, tidy};
use super::{simplify, value};
use crate::diagnostic::{Error, Result};
use crate::expr::{Expr, Node, Substitution, Symbol, cancel, deeper, postorder};

/// The work allowed for one system.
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
    let equations: &Vec<_> =
        &equations.iter().map(|equation| unknowns_out(equation, unknowns, &budget)).try_collect()?;
    let (mut system, auxiliaries) = auxiliary::introduce(equations, unknowns)?;
    system.extend(auxiliaries.iter().map(|auxiliary| auxiliary.equation.clone()));
    let all = unknowns.iter().copied().chain(auxiliaries.iter().map(|auxiliary| auxiliary.unknown)).collect_vec();
    let nonzero =
        postorder(&system).into_iter().filter(|part| is_divisor(part)).map(|part| part.base().clone()).collect();
    let (values, exact) = (all.iter().copied().map(Expr::from).collect(), equations.iter().all(Expr::is_exact));
    let mut solver = Solver::new(all);
    solver.solve(Case { equations: system, nonzero, values, exact })?;

    let mut solutions = Solutions { points: Vec::new(), exact: true, notes: Vec::new() };
    for Case { values, exact, .. } in std::mem::take(&mut solver.found) {
        let (values, roots) = values.split_at(unknowns.len());
        let roots =
            roots.iter().zip(&auxiliaries).filter(|(_, auxiliary)| auxiliary.is_nonnegative).map(|(root, _)| root);
        let at = Substitution::from_iter(unknowns.iter().copied().zip(values.iter().cloned()));
        let is_outside = |equation: &Expr| at.apply(equation).is_ok_and(|residual| is_undefined(&residual));
        if roots.clone().any(|root| sign(root) == Some(-1)) || equations.iter().any(is_outside) {
            continue;
        }
        if values.iter().any(|x| solver.involves_unknown(x)) && !auxiliaries.is_empty() {
            return Err(not_covered());
        }
        roots.filter(|root| sign(root).is_none()).for_each(|root| solver.note(format!("provided {} >= 0", tidy(root))));
        for free in unknowns.iter().filter(|&&unknown| values.iter().any(|x| x.depends_on(unknown))) {
            solver.note(format!("infinitely many solutions: {free} is free"));
        }
        let finished = |x: &Expr| match exact || !x.is_constant() {
            true => simplify(x).map(|x| with_positive_denominator(&x)),
            false => value(x).map(Expr::float),
        };
        solutions.points.push(values.iter().map(finished).try_collect()?);
        solutions.exact &= exact;
    }
    solutions.points = distinct_in_order(solutions.points);
    solutions.notes = solver.conclude()?;
    Ok(solutions)
}

fn not_covered() -> Error {
    Error::new("`solve` cannot find every solution of this").hint(
        "it covers linear systems, quadratics, and polynomials with numbers for coefficients; \
         for one solution near a point, minimize the square of the difference",
    )
}

fn distinct_in_order(points: Vec<Vec<Expr>>) -> Vec<Vec<Expr>> {
    let mut points = points.into_iter().unique().collect_vec();
    if points.iter().flatten().all(Expr::is_constant) {
        let compare = |a: &Vec<Expr>, b: &Vec<Expr>| {
            a.iter().zip(b).filter_map(|(a, b)| sign(&(a - b))).find(|&sign| sign != 0).unwrap_or(0).cmp(&0)
        };
        points.sort_by(compare);
        points.dedup_by(|a, b| compare(a, b).is_eq());
    }
    points
}

/// `(d*p - b*q)/(a*d - b*c)` rather than the same with both signs turned.
fn with_positive_denominator(quotient: &Expr) -> Expr {
    let (below, above): (Vec<_>, Vec<_>) = quotient.factors().iter().cloned().partition(is_divisor);
    match (&above[..], &below[..]) {
        ([above], [below]) if below.exponent().as_integer() == Some(-1) && below.base().terms()[0].has_minus_sign() => {
            negated(above) / negated(below.base())
        }
        _ => quotient.clone(),
    }
}

fn leading_positive(sum: &Expr) -> Expr {
    if sum.terms()[0].has_minus_sign() { negated(sum) } else { sum.clone() }
}

/// -1, 0 or 1, if it is known.
fn sign(expr: &Expr) -> Option<i32> {
    match expr.sign() {
        sign if sign.is_positive() => Some(1),
        sign if sign.is_negative() => Some(-1),
        _ if expr.is_constant() => value(expr).ok().map(|x| i32::from(x > 0.0) - i32::from(x < 0.0)),
        _ => None,
    }
}

/// One branch of the search.
#[derive(Clone)]
struct Case {
    equations: Vec<Expr>,
    /// What this branch has divided by.
    nonzero: Vec<Expr>,
    /// Each unknown in terms of those not yet eliminated.
    values: Vec<Expr>,
    exact: bool,
}

impl Case {
    /// With `others` in place of equation `k`.
    fn replacing(&self, k: usize, others: impl IntoIterator<Item = Expr>) -> Self {
        let mut case = self.clone();
        case.equations.splice(k..=k, others);
        case
    }

    fn given(mut self, unknown: Symbol, value: &Expr) -> Result<Self> {
        let substitution = Substitution::from_iter([(unknown, value.clone())]);
        for formula in self.equations.iter_mut().chain(&mut self.nonzero).chain(&mut self.values) {
            *formula = substitution.apply(formula)?;
        }
        Ok(self)
    }
}

struct Solver {
    unknowns: Vec<Symbol>,
    budget: Budget,
    found: Vec<Case>,
    /// The coefficients free of unknowns that were divided by.
    pivots: Vec<Expr>,
    notes: Vec<String>,
}

impl Solver {
    fn new(unknowns: Vec<Symbol>) -> Self {
        let budget = Budget::new(MAX_WORK);
        Self { unknowns, budget, found: Vec::new(), pivots: Vec::new(), notes: Vec::new() }
    }

    fn note(&mut self, note: String) {
        self.notes.extend((!self.notes.contains(&note)).then_some(note));
    }

    fn assume_nonzero(&mut self, pivot: &Expr) {
        self.pivots.extend((!pivot.is_constant()).then(|| pivot.clone()));
    }

    /// The notes, with the conditions on the pivots. Their product is a determinant, in which much cancels.
    fn conclude(mut self) -> Result<Vec<String>> {
        let mut atoms = Atoms::default();
        let product = atoms.fraction(&Expr::product(self.pivots.iter().cloned()), &self.budget)?;
        let factors = irreducible_factors(product.numerator(), &self.budget)?;
        let conditions = factors
            .iter()
            .map(|(factor, _)| leading_positive(&atoms.expr(factor)))
            .filter(|factor| sign(factor).is_none());
        let conditions = conditions.map(|factor| format!("{factor} != 0")).join(" and ");
        self.notes.splice(..0, (!conditions.is_empty()).then(|| format!("provided {conditions}")));
        Ok(self.notes)
    }

    fn involves_unknown(&self, expr: &Expr) -> bool {
        self.unknowns.iter().any(|&unknown| expr.depends_on(unknown))
    }

    fn solve(&mut self, case: Case) -> Result<()> {
        self.budget.spend(100)?;
        deeper(|| self.branches(case)?.into_iter().try_for_each(|branch| self.solve(branch)))
    }

    /// Simpler cases that have, between them, the same solutions.
    fn branches(&mut self, mut case: Case) -> Result<Vec<Case>> {
        let mut atoms = Atoms::default();
        self.unknowns.iter().for_each(|&unknown| _ = atoms.variable(&unknown.into()));
        if case.nonzero.iter().any(|divisor| is_undefined(divisor) || sign(divisor) == Some(0)) {
            return Ok(Vec::new());
        }
        let mut excluded = Vec::new();
        for divisor in &case.nonzero {
            excluded.push(self.numerator(divisor, &mut atoms)?);
        }
        if excluded.iter().any(Polynomial::is_zero) {
            return Ok(Vec::new());
        }
        let mut system = Vec::new();
        for equation in std::mem::take(&mut case.equations) {
            let polynomial = self.numerator(&equation, &mut atoms)?;
            match atoms.expr(&polynomial) {
                rest if self.involves_unknown(&rest) => {
                    case.equations.push(equation);
                    system.push(polynomial);
                }
                rest if sign(&rest) == Some(0) => {}
                rest => {
                    self.assume_nonzero(&rest);
                    return Ok(Vec::new());
                }
            }
        }
        if system.is_empty() {
            self.found.push(case);
            return Ok(Vec::new());
        }
        if let Some(cases) = self.merge_pair(&case, &system, &atoms)? {
            return Ok(cases);
        }
        if let Some(cases) = self.substitute_linear(&case, &system, &mut atoms, false)? {
            return Ok(cases);
        }
        if let Some(cases) = self.split_into_factors(&case, &system, &excluded, &atoms)? {
            return Ok(cases);
        }
        if let Some(cases) = self.take_roots(&case, &system, &atoms)? {
            return Ok(cases);
        }
        if let Some(cases) = self.substitute_linear(&case, &system, &mut atoms, true)? {
            return Ok(cases);
        }
        self.lower_degree(&case, &system, &atoms)?.ok_or_else(not_covered)
    }

    /// The numerator, read a second time so that the squares of roots are multiplied out.
    fn numerator(&self, expr: &Expr, atoms: &mut Atoms) -> Result<Polynomial> {
        let first = atoms.fraction(expr, &self.budget)?;
        let has_root = first.variables().any(|variable| matches!(atoms.atom(variable).node(), Node::Pow(..)));
        let fraction =
            if has_root { atoms.fraction(&cancel(&atoms.expr(first.numerator()))?, &self.budget)? } else { first };
        Ok(fraction.numerator().clone())
    }
}

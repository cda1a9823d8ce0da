//! Taylor polynomials. They are read off the series along `centre + t*h`, so `sin(x)/x` has one at 0.

use dashu_ratio::RBig;
use itertools::Itertools;

use super::polynomial::{Atoms, Budget, Fraction, Variable};
use super::series::{Obstacle, expansion, logarithm, step};
use super::sums::{is_affordable, is_plainer_written_out, term_by_term, written_out};
use super::tidy::Tidier;
use crate::diagnostic::{Error, Result};
use crate::expr::{Expr, Node, Substitution, Symbol};
use crate::past_limit;

const MAX_TAYLOR_ORDER: usize = 100;
/// The work allowed for writing out sums, and again for sorting the coefficients into terms.
const MAX_WORK: usize = 5_000_000;

/// The polynomial in each `variable - centre`, in rising powers.
pub fn taylor(expr: &Expr, about: &[(Expr, Expr)], order: usize) -> Result<Expr> {
    if order > MAX_TAYLOR_ORDER {
        past_limit!("order {order} is past the limit of {MAX_TAYLOR_ORDER} for a Taylor polynomial");
    }
    // A long sum stays a sum, unless its general term has no series while each of its terms has one.
    let budget = Budget::new(MAX_WORK);
    let short = written_out(expr, &is_plainer_written_out, &budget)?;
    polynomial(&short, about, order).or_else(|error| match written_out(&short, &is_affordable, &budget)? {
        long if long == short => Err(error),
        long => polynomial(&long, about, order),
    })
}

fn polynomial(expr: &Expr, about: &[(Expr, Expr)], order: usize) -> Result<Expr> {
    let offsets = (1..=about.len()).map(|k| Symbol::new(&format!("offset {k}"))).collect_vec();
    let along =
        |((variable, centre), &h): (&(Expr, Expr), &Symbol)| (variable.clone(), centre + Expr::from(step()) * h);
    let path = Substitution::of_coordinates(&about.iter().zip(&offsets).map(along).collect_vec())?.apply(expr)?;
    let missing = |reason: &str| {
        let centre = about.iter().map(|(variable, centre)| format!("{variable} = {centre}")).join(", ");
        Error::new(format!(
            "there is no Taylor polynomial of order {order} about {centre}: the function {reason} there"
        ))
    };
    let series = expansion(&path, order).map_err(|obstacle| match obstacle {
        Obstacle::Failed(error) => error,
        Obstacle::Undefined => missing("is not defined"),
        _ => missing("is not smooth"),
    })?;

    let mut reader = Reader { about, offsets, tidier: Tidier::new(), budget: Budget::new(MAX_WORK) };
    let mut terms = Vec::new();
    for (power, coefficient) in series.terms.range(..=RBig::from(order)) {
        if *power < RBig::ZERO || power.is_zero() && coefficient.depends_on(logarithm()) {
            return Err(missing("is infinite"));
        }
        let of_this_degree = if power.is_int() { reader.terms(coefficient)? } else { None };
        terms.extend(of_this_degree.ok_or_else(|| missing("is not smooth enough"))?);
    }
    Ok(if terms.len() > 1 { Expr::verbatim(Node::Add(terms)) } else { Expr::sum(terms) })
}

/// Turns the coefficients of the series into the terms of the polynomial.
struct Reader<'a> {
    about: &'a [(Expr, Expr)],
    /// The `h` of each variable.
    offsets: Vec<Symbol>,
    tidier: Tidier,
    budget: Budget,
}

impl Reader<'_> {
    /// `None` unless the coefficient is a polynomial in the offsets.
    fn terms(&mut self, coefficient: &Expr) -> Result<Option<Vec<Expr>>> {
        let coefficient = term_by_term(coefficient, &self.offsets, &self.budget)?;
        // Reversed, since monomials put their highest variable first.
        let mut atoms = Atoms::starting_with(self.offsets.iter().rev().copied());
        let mut fraction: Fraction = atoms.polynomial(&coefficient, &self.budget)?.into();
        if !self.is_polynomial(&fraction, &atoms) {
            fraction = atoms.fraction(&self.tidier.tidy(&coefficient)?, &self.budget)?;
        }
        if !self.is_polynomial(&fraction, &atoms) {
            return Ok(None);
        }
        let mut terms = Vec::new();
        for (monomial, part) in fraction.numerator().collect(|variable| self.is_offset(variable)).into_iter().rev() {
            let factor = self.tidier.tidy(&(atoms.expr(&part) / atoms.expr(fraction.denominator())))?;
            let powers = monomial.powers().iter().map(|&(offset, exponent)| {
                let (variable, centre) = &self.about[self.about.len() - 1 - offset];
                (variable - centre).pow(exponent)
            });
            if !factor.is_zero() {
                terms.push(in_this_order(&factor, &Expr::product(powers)));
            }
        }
        Ok(Some(terms))
    }

    fn is_offset(&self, variable: Variable) -> bool {
        variable < self.offsets.len()
    }

    fn is_polynomial(&self, fraction: &Fraction, atoms: &Atoms) -> bool {
        let is_fixed =
            |variable| !self.offsets.iter().chain([&logarithm()]).any(|&h| atoms.atom(variable).depends_on(h));
        fraction.numerator().variables().into_iter().all(|variable| self.is_offset(variable) || is_fixed(variable))
            && fraction.denominator().variables().into_iter().all(is_fixed)
    }
}

/// The coefficient first, as in `g'(a)*(x - a)`.
fn in_this_order(coefficient: &Expr, powers: &Expr) -> Expr {
    if coefficient.as_number().is_some() || powers.is_one() {
        return coefficient * powers;
    }
    Expr::verbatim(Node::Mul([coefficient.factors(), powers.factors()].concat()))
}

//! Taylor polynomials. They are read off the series along `centre + t*h`, so `sin(x)/x` has one at 0.

use dashu_ratio::RBig;
use itertools::Itertools;

use super::polynomial::{Atoms, Budget, Fraction};
use super::series::{Obstacle, expansion, logarithm, step};
use super::sums::{is_affordable, is_plainer_written_out, term_by_term, written_out};
use super::tidy::Tidier;
use crate::diagnostic::{Error, Result};
use crate::expr::{Expr, Node, Symbol};
use crate::fail;

const MAX_TAYLOR_ORDER: usize = 100;
const MAX_WORK: usize = 5_000_000;

/// The polynomial in each `variable - centre`, in rising powers.
pub fn taylor(expr: &Expr, about: &[(Expr, Expr)], order: usize) -> Result<Expr> {
    if order > MAX_TAYLOR_ORDER {
        fail!("order {order} is past the limit of {MAX_TAYLOR_ORDER} for a Taylor polynomial");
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
    let path = super::limit::substitution(&about.iter().zip(&offsets).map(along).collect_vec()).apply(expr)?;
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

    let (budget, mut tidier, mut terms) = (Budget::new(MAX_WORK), Tidier::new(), Vec::new());
    for (power, coefficient) in series.terms.range(..=RBig::from(order)) {
        if *power < RBig::ZERO || power.is_zero() && coefficient.depends_on(logarithm()) {
            return Err(missing("is infinite"));
        }
        let coefficient = &term_by_term(coefficient, &offsets, &budget)?;
        let mut atoms = Atoms::default();
        offsets.iter().rev().for_each(|&h| _ = atoms.variable(&h.into()));
        let is_offset = |variable: usize| variable < offsets.len();
        let mut fraction: Fraction = atoms.polynomial(coefficient, &budget)?.into();
        let is_irregular = |atoms: &Atoms, variable: usize| {
            !is_offset(variable) && offsets.iter().chain([&logarithm()]).any(|&h| atoms.atom(variable).depends_on(h))
        };
        if fraction.variables().any(|variable| is_irregular(&atoms, variable)) {
            fraction = atoms.fraction(&tidier.tidy(coefficient)?, &budget)?;
        }
        let is_rational = fraction.denominator().variables().into_iter().any(is_offset);
        if !power.is_int() || is_rational || fraction.variables().any(|variable| is_irregular(&atoms, variable)) {
            return Err(missing("is not smooth enough"));
        }
        for (monomial, part) in fraction.numerator().collect(is_offset).into_iter().rev() {
            let factor = tidier.tidy(&(atoms.expr(&part) / atoms.expr(fraction.denominator())))?;
            let powers = monomial.powers().iter().map(|&(variable, exponent)| {
                let (variable, centre) = &about[offsets.len() - 1 - variable];
                (variable - centre).pow(exponent)
            });
            terms.extend((!factor.is_zero()).then(|| in_this_order(&factor, &Expr::product(powers))));
        }
    }
    Ok(if terms.len() > 1 { Expr::verbatim(Node::Add(terms)) } else { Expr::sum(terms) })
}

/// The coefficient first, as in `g'(a)*(x - a)`.
fn in_this_order(coefficient: &Expr, powers: &Expr) -> Expr {
    if coefficient.as_number().is_some() || powers.is_one() {
        return coefficient * powers;
    }
    Expr::verbatim(Node::Mul([coefficient.factors(), powers.factors()].concat()))
}

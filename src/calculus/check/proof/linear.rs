//! Linear dependence: among exponents, among angles, among the bodies of sums, and among equations.

use std::collections::BTreeMap;

use dashu_base::Gcd;
use dashu_ratio::RBig;

use super::tower::{Generator, Tower};
use super::{Step, Stop};
use crate::calculus::check::residuals;
use crate::calculus::polynomial::{Budget, Fraction, Monomial, Polynomial, Variable};
use crate::diagnostic::Result;
use crate::expr::Expr;

const MAX_DEGREE: isize = 100_000;

/// One of a list of independent exponents or angles. Every other is a sum of whole multiples of `argument * step`.
#[derive(Clone)]
pub struct Unit {
    argument: Fraction,
    step: RBig,
}

/// A whole number that is fit to be a degree.
pub fn small(whole: &RBig) -> Step<isize> {
    isize::try_from(whole.numerator()).ok().filter(|n| (-MAX_DEGREE..=MAX_DEGREE).contains(n)).ok_or(Stop::GaveUp)
}

impl Tower {
    /// The rational multiples of single generators in `u` that `wanted` accepts, and the rest.
    pub fn peel(
        &self,
        u: &Fraction,
        wanted: impl Fn(&Generator, &RBig) -> bool,
    ) -> Step<(Vec<(Generator, RBig)>, Fraction)> {
        let (mut peeled, mut rest) = (Vec::new(), self.rationalized(u)?);
        for (monomial, coefficient) in
            rest.numerator().divide_with_remainder(rest.denominator(), &self.budget)?.0.terms()
        {
            if let &[(variable, 1)] = monomial.powers()
                && wanted(self.generator(variable), coefficient)
            {
                peeled.push((self.generator(variable).clone(), coefficient.clone()));
                rest = self.sub(&rest, &Fraction::variable(variable).scale(coefficient))?;
            }
        }
        Ok((peeled, rest))
    }

    /// `u` as a sum of whole multiples of the steps of some units, which are added to or made finer as needed.
    pub fn multiples(&mut self, u: &Fraction, units: fn(&mut Self) -> &mut Vec<Unit>) -> Step<Vec<(Fraction, isize)>> {
        let arguments: Vec<Fraction> = units(self).iter().map(|unit| unit.argument.clone()).collect();
        let Some(weights) = combination(u, &arguments, |_| true, &self.budget)? else {
            let argument = if u.numerator().leads_negative() { -u } else { u.clone() };
            units(self).push(Unit { argument: argument.clone(), step: RBig::ONE });
            return Ok(vec![(argument.clone(), if argument == *u { 1 } else { -1 })]);
        };
        let mut multiples = Vec::new();
        for (k, weight) in weights {
            let weight = weight.as_constant().ok_or(Stop::GaveUp)?;
            let Unit { argument, step } = units(self)[k].clone();
            let ratio = weight / &step;
            let step = step / RBig::from(ratio.denominator().clone());
            multiples.push((argument.scale(&step), small(&ratio.numerator().clone().into())?));
            units(self)[k].step = step;
            self.run.refined |= !ratio.is_int();
        }
        Ok(multiples)
    }

    /// Whether each of two systems of equations is made of combinations of the other.
    pub fn same_span(&mut self, before: &Expr, after: &Expr) -> Step<bool> {
        let mut numerators = |system: &Expr| -> Step<Vec<Fraction>> {
            residuals(system).ok_or(Stop::GaveUp)?.iter().map(|residual| self.convert(residual)).collect()
        };
        let (before, after) = (numerators(before)?, numerators(after)?);
        for (targets, others) in [(&before, &after), (&after, &before)] {
            for target in targets {
                if self.combination(target, others, |variable| self.reach(variable).moves)?.is_none() {
                    return Ok(false);
                }
            }
        }
        Ok(true)
    }

    /// Like [`combination`], with weights that are checked against the relations among the generators.
    pub fn combination(
        &self,
        target: &Fraction,
        others: &[Fraction],
        varies: impl Fn(Variable) -> bool,
    ) -> Step<Option<Vec<(usize, Fraction)>>> {
        let Some(weights) = combination(target, others, varies, &self.budget)? else { return Ok(None) };
        match weights.into_iter().map(|(k, weight)| Ok((k, self.reduced(weight)?))).collect() {
            Err(Stop::Impossible) => Ok(None),
            weights => weights.map(Some),
        }
    }

    /// The same value with no root in the denominator, where conjugates can clear it.
    pub fn rationalized(&self, u: &Fraction) -> Step {
        let mut u = u.clone();
        while let Some((root, order)) = self.highest_root(u.denominator()) {
            let multiplier = match self.parts_by_root(u.denominator())? {
                _ if u.denominator().common_monomial().degree(root) > 0 => {
                    Monomial::power(root, order - u.denominator().common_monomial().degree(root)).into()
                }
                Some((even, odd, 2)) => even - &odd,
                _ => break,
            };
            let below = self.reduce(u.denominator().mul(&multiplier, &self.budget)?)?;
            if below.is_zero() || self.cases.exhaustive && multiplier.terms().len() > 1 {
                break;
            }
            u = self.div(&self.reduce(u.numerator().mul(&multiplier, &self.budget)?)?.into(), &below.into())?;
        }
        Ok(u)
    }

    pub fn highest_root(&self, p: &Polynomial) -> Option<(Variable, usize)> {
        p.variables().into_iter().rev().find_map(|variable| match self.generator(variable) {
            Generator::Root(_, order) => Some((variable, *order)),
            _ => None,
        })
    }

    /// Two parts of `p`, and a power of each that is simpler in the highest root.
    pub fn parts_by_root(&self, p: &Polynomial) -> Step<Option<(Polynomial, Polynomial, usize)>> {
        let Some((root, order)) = self.highest_root(p) else { return Ok(None) };
        let degrees: Vec<usize> = p.coefficients(root).into_keys().collect();
        let stride = degrees.iter().fold(order, |stride, &degree| stride.gcd(degree));
        let part = |chosen: &dyn Fn(usize) -> bool| -> Polynomial {
            p.terms().filter(|term| chosen(term.0.degree(root))).map(|(m, c)| (m.clone(), c.clone())).collect()
        };
        let (first, power) = match degrees[..] {
            _ if (order / stride).is_multiple_of(2) => (part(&|degree| (degree / stride).is_multiple_of(2)), 2),
            [low] | [low, _] => (part(&|degree| degree == low), order / stride),
            _ => return Ok(None),
        };
        Ok(Some((first.clone(), p.clone() - &first, power)))
    }
}

/// The numerators over a common denominator.
pub fn numerators(fractions: &[&Fraction], budget: &Budget) -> Result<Vec<Polynomial>> {
    let common = fractions.iter().try_fold(Polynomial::one(), |common, fraction| {
        let below = fraction.denominator();
        common.mul(&below.without(&common.gcd(below, budget)?, budget)?, budget)
    })?;
    fractions.iter().map(|f| f.numerator().mul(&common.without(f.denominator(), budget)?, budget)).collect()
}

/// Nonzero weights, free of the variables that vary, that make `target` a sum of some of the `others`.
/// Earlier ones are preferred.
fn combination(
    target: &Fraction,
    others: &[Fraction],
    varies: impl Fn(Variable) -> bool,
    budget: &Budget,
) -> Result<Option<Vec<(usize, Fraction)>>> {
    /// A coefficient of a monomial, or how much of one of the fractions went into the row.
    #[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
    enum Column {
        Weight(usize),
        Monomial(Monomial),
    }
    budget.spend(others.len())?;
    if target.variables().any(|v| varies(v) && !others.iter().any(|other| other.variables().any(|w| v == w))) {
        return Ok(None);
    }
    let mut pivots: BTreeMap<Column, BTreeMap<Column, Fraction>> = BTreeMap::new();
    for (k, numerator) in numerators(&others.iter().chain([target]).collect::<Vec<_>>(), budget)?.iter().enumerate() {
        let entries = numerator.collect(&varies).into_iter().map(|(m, entry)| (Column::Monomial(m), entry.into()));
        let mut row: BTreeMap<_, Fraction> = entries.chain([(Column::Weight(k), Fraction::constant(-1))]).collect();
        while let Some((column, entry)) = row.last_key_value()
            && let Some(pivot) = pivots.get(column)
        {
            let ratio = entry.div(&pivot[column], budget)?;
            for (column, entry) in pivot {
                let rest =
                    row.remove(column).unwrap_or(Fraction::constant(0)).sub(&entry.mul(&ratio, budget)?, budget)?;
                row.extend((!rest.is_zero()).then(|| (column.clone(), rest)));
            }
        }
        match row.keys().last() {
            Some(column @ Column::Monomial(_)) => drop(pivots.insert(column.clone(), row)),
            _ if k == others.len() => {
                let weight = |(column, weight)| if let Column::Weight(j) = column { Some((j, weight)) } else { None };
                return Ok(Some(row.into_iter().filter_map(weight).filter(|(j, _)| *j < k).collect()));
            }
            _ => {}
        }
    }
    Ok(None)
}

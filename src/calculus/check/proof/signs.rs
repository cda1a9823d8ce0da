//! Whether a rational function of generators is positive, negative or zero in the current case.

use std::cmp::Ordering;
use std::collections::BTreeSet;

use dashu_ratio::RBig;
use itertools::Itertools;

use super::cases::Question;
use super::feasible::{Fact, Holds, is_feasible, squares_in};
use super::tower::{Generator, Tower};
use super::{Step, Stop, times};
use crate::calculus::check::precise::{Evaluator, Real};
use crate::calculus::polynomial::{Fraction, Monomial, Polynomial, Variable};
use crate::expr::deeper;

/// The budget's charge for examining the sign of a factor.
const SIGN_STEPS: usize = 200;

impl Tower {
    pub fn sign(&mut self, u: &Fraction) -> Step<Ordering> {
        match self.sign_of(u.denominator())? {
            Ordering::Equal => Err(Stop::Impossible),
            below => Ok(times(below, self.sign_of(u.numerator())?)),
        }
    }

    fn sign_of(&mut self, p: &Polynomial) -> Step<Ordering> {
        if let Some(number) = p.as_constant() {
            return Ok(number.cmp(&RBig::ZERO));
        }
        let (content, factors) = self.factor(p)?;
        factors.iter().try_fold(content.cmp(&RBig::ZERO), |sign, (factor, multiplicity)| {
            let is_square = multiplicity.is_multiple_of(2);
            if sign.is_eq() || is_square && !self.cases.exhaustive && self.highest_root(factor).is_none() {
                return Ok(sign);
            }
            let own = deeper(|| self.sign_of_factor(factor))?;
            Ok(times(sign, if is_square { times(own, own) } else { own }))
        })
    }

    /// `factor` is in the basis, so its leading coefficient is positive.
    fn sign_of_factor(&mut self, factor: &Polynomial) -> Step<Ordering> {
        let question = Question::Sign(factor.clone());
        if self.has_positive_terms(factor) {
            return Ok(Ordering::Greater);
        } else if self.varies(factor.variables().into_iter()) {
            return Err(Stop::Varies);
        } else if let Some(sign) = self.cases.answer(&question).or_else(|| self.value(factor)?.sign()) {
            return Ok(sign);
        }
        self.budget.spend(SIGN_STEPS)?;
        if let Some(sign) = self.sign_by_inverse(factor)? {
            return Ok(sign);
        } else if let Some((first, second, power)) = self.parts_by_root(factor)? {
            let (a, b) = (self.sign_of(&first)?, self.sign_of(&second)?);
            if times(a, b).is_ge() {
                return Ok(a.then(b));
            }
            let larger = self.sign_of(&self.norm(&first, &second, power)?)?;
            return Ok(if power == 2 { times(a, larger) } else { larger });
        }
        let may_vanish = self.cases.exhaustive && (self.moves(factor) || !self.is_solving());
        let mut answers = Vec::new();
        for answer in [Ordering::Greater, Ordering::Less, Ordering::Equal] {
            if (answer.is_ne() || may_vanish) && self.allows(Fact::signed(factor, answer))? {
                answers.push(answer);
            }
        }
        self.cases.split(question, &answers)
    }

    /// `first^power - (-second)^power`, which is zero where their sum is.
    fn norm(&self, first: &Polynomial, second: &Polynomial, power: usize) -> Step<Polynomial> {
        self.reduce(first.pow(power, &self.budget)? - &(-second).pow(power, &self.budget)?)
    }

    fn moves(&self, p: &Polynomial) -> bool {
        p.variables().into_iter().any(|variable| self.reach(variable).moves)
    }

    /// Exponentials, logarithms and arctangents are increasing, so a comparison can be made inside them.
    fn sign_by_inverse(&mut self, factor: &Polynomial) -> Step<Option<Ordering>> {
        if let Some(sign) = self.sign_by_tangent(factor)? {
            return Ok(Some(sign));
        }
        let groups = factor.collect(|variable| self.reach(variable).moves);
        let all_are = |kind: fn(&Generator) -> bool| {
            groups.keys().flat_map(Monomial::powers).all(|power| kind(self.generator(power.0)))
        };
        let Some((_, leading)) = groups.last_key_value().filter(|_| self.moves(factor)) else { return Ok(None) };
        if all_are(|generator| matches!(generator, Generator::Exp(_))) && groups.len() == 2 {
            let (top, _) = groups.last_key_value().ok_or(Stop::GaveUp)?;
            let first = leading.mul(&top.clone().into(), &self.budget)?;
            let ratio = self.div(&first.clone().into(), &(first - factor).into())?;
            let outer = self.sign_of(leading)?;
            let inner = if self.sign(&ratio)?.is_lt() {
                Ordering::Greater
            } else {
                self.ln(&ratio).and_then(|u| self.sign(&u))?
            };
            return Ok(Some(times(outer, inner)));
        }
        if all_are(|generator| matches!(generator, Generator::Exp(_))) {
            return self.sign_of_quadratic(factor);
        }
        let is_plain = |(monomial, weight): (&Monomial, &Polynomial)| {
            monomial.is_one() || monomial.total_degree() == 1 && weight.primitive().1 == leading.primitive().1
        };
        if all_are(|generator| matches!(generator, Generator::Log(_))) && groups.iter().all(is_plain) {
            let unit = leading.primitive().1;
            let power = self.exp(&self.div(&factor.clone().into(), &unit.clone().into())?)?;
            return Ok(Some(times(self.sign_of(&unit)?, self.sign(&self.sub(&power, &Fraction::constant(1))?)?)));
        }
        Ok(None)
    }

    /// A quadratic in one generator, with numbers for coefficients, has the sign of its two linear factors.
    fn sign_of_quadratic(&mut self, p: &Polynomial) -> Step<Option<Ordering>> {
        let Some(variable) = p.variables().into_iter().exactly_one().ok().filter(|&v| p.degree(v) == 2) else {
            return Ok(None);
        };
        let [c, b, a] = [0, 1, 2].map(|degree| p.coefficient(&Monomial::power(variable, degree)));
        let discriminant = b.sqr() - RBig::from(4) * a * c;
        if discriminant < RBig::ZERO {
            return Ok(Some(Ordering::Greater));
        }
        let (slope, root) = (p.derivative(variable).into(), self.sqrt(&Fraction::constant(discriminant))?);
        let (lower, upper) = (self.add(&slope, &root)?, self.sub(&slope, &root)?);
        Ok(Some(times(self.sign(&lower)?, self.sign(&upper)?)))
    }

    pub fn is_evidently_positive(&self, u: &Fraction) -> bool {
        self.has_positive_terms(u.numerator()) && self.has_positive_terms(u.denominator())
    }

    fn has_positive_terms(&self, p: &Polynomial) -> bool {
        let is_positive = |power: &(Variable, usize)| {
            matches!(self.generator(power.0), Generator::Pi | Generator::Exp(_) | Generator::Root(..))
        };
        let is_nonnegative =
            |m: &Monomial| m.powers().iter().all(|power| power.1.is_multiple_of(2) || is_positive(power));
        p.terms().all(|(monomial, coefficient)| *coefficient > RBig::ZERO && is_nonnegative(monomial))
            && p.terms().any(|(monomial, _)| !self.cases.exhaustive || monomial.powers().iter().all(is_positive))
    }

    pub fn value(&self, p: &Polynomial) -> Option<Real> {
        let constant = self.constant(p)?;
        self.budget.spend(10 * SIGN_STEPS).ok()?;
        Evaluator::new(192, 10_000).value(&constant).ok()
    }

    /// Whether the choices of this case leave no room for it to be negative.
    pub fn is_known_nonnegative(&mut self, u: &Fraction) -> Step<bool> {
        let product = u.numerator().mul(u.denominator(), &self.budget)?;
        Ok(!self.varies(u.variables()) && !self.allows(Fact::signed(&product, Ordering::Less))?)
    }

    /// False only if the fact contradicts the choices of this case and what is known of the generators.
    fn allows(&mut self, fact: Fact) -> Step<bool> {
        let mut facts = vec![fact];
        for (question, answer) in &self.cases.current {
            if let Question::Sign(p) = question {
                facts.push(Fact::signed(&if answer.is_eq() { p.clone() } else { self.reduce(p.clone())? }, *answer));
            }
        }
        facts.extend(facts.iter().flat_map(|fact| squares_in(&fact.0, &self.budget)).collect::<Vec<_>>());
        let mut described = BTreeSet::new();
        while let Some(variable) = facts.iter().flat_map(|fact| fact.0.variables()).find(|v| !described.contains(v)) {
            described.insert(variable);
            facts.extend(self.facts_about(variable)?);
        }
        for fact in &mut facts {
            if fact.1 == Holds::Positive && self.is_whole(&fact.0) {
                *fact = Fact(fact.0.clone() - &Polynomial::one(), Holds::Nonnegative);
            }
        }
        Ok(is_feasible(facts, &self.budget)?)
    }

    fn facts_about(&mut self, variable: Variable) -> Step<Vec<Fact>> {
        let (own, positive) = (Polynomial::variable(variable), |p| Fact(p, Holds::Positive));
        let mut facts = match self.generator(variable).clone() {
            Generator::Root(base, order) => {
                let relation = Polynomial::from(Monomial::power(variable, order)) - &base;
                vec![positive(own.clone()), Fact(relation, Holds::Zero)]
            }
            Generator::Exp(_) => vec![positive(own.clone())],
            Generator::Atan(_) => {
                let (pi, twice) = (Polynomial::variable(self.variable(Generator::Pi)), own.scale(&2.into()));
                vec![positive(pi.clone() - &twice), positive(pi + &twice)]
            }
            _ => Vec::new(),
        };
        if let Some(value) = self.value(&own).filter(|value| value.size().abs() < 20.0 && value.radius() < -60.0) {
            let near = Polynomial::constant(RBig::simplest_from_f64(value.to_f64()).unwrap_or_default());
            let margin = Polynomial::constant(RBig::from(2).pow(-30));
            facts.extend([positive(own.clone() - &near + &margin), positive(near - &own + &margin)]);
        }
        Ok(facts)
    }

    /// Whether `p` is zero through relations that the choice of generators misses.
    pub fn vanishes(&mut self, p: &Polynomial) -> Step<bool> {
        if p.is_zero() || self.run.refined {
            return Ok(p.is_zero());
        } else if self.roots_cancel(p)? || self.tangent_cancels(p)? {
            return Ok(true);
        }
        let is_inverse = |g: &Generator| matches!(g, Generator::Log(_) | Generator::Atan(_) | Generator::Pi);
        let forms = p.collect(|variable| !is_inverse(self.generator(variable))).into_values();
        for form in forms.map(|form| form.primitive().1).collect::<BTreeSet<_>>() {
            if !self.has_vanishing_factor(&form)? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    fn has_vanishing_factor(&mut self, form: &Polynomial) -> Step<bool> {
        for (factor, _) in form.square_free(&self.budget)?.1 {
            let (logarithms, angles) = self.peel(&factor.clone().into(), |g, _| matches!(g, Generator::Log(_)))?;
            let logarithms_cancel = logarithms.is_empty() || {
                let product = self.exp(&self.sub(&factor.into(), &angles)?)?;
                self.roots_cancel(&(product.numerator().clone() - product.denominator()))?
            };
            if logarithms_cancel && self.angles_cancel(angles.numerator())? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Nested roots can depend on each other: two parts cancel if their powers are equal and their signs opposite.
    pub fn roots_cancel(&mut self, p: &Polynomial) -> Step<bool> {
        let Some((first, second, power)) = self.parts_by_root(p)? else { return Ok(p.is_zero()) };
        let norm = self.norm(&first, &second, power)?;
        Ok(deeper(|| self.roots_cancel(&norm))?
            && (power != 2 || self.sign_of(&first)? == self.sign_of(&second)?.reverse()))
    }
}

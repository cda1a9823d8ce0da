//! Roots, powers, exponentials and logarithms.

use std::cmp::Ordering;

use dashu_base::{BitTest, Gcd, UnsignedAbs};
use dashu_int::UBig;
use dashu_ratio::RBig;

use super::cases::Question;
use super::feasible::parities_agree;
use super::linear::small;
use super::tower::{Generator, Head, Tower};
use super::{Step, Stop};
use crate::calculus::polynomial::{Fraction, Polynomial};

const LARGEST_PRIME_TRIED: u32 = 1000;

impl Tower {
    pub fn power(&mut self, base: &Fraction, exponent: &Fraction) -> Step {
        let power = match (exponent.as_constant(), exponent.as_polynomial()) {
            (Some(whole), _) if whole.is_int() => self.pow(base, small(&whole)?),
            (Some(ratio), _) => self.rational_power(base, &ratio),
            (_, Some(p)) if self.is_whole(p) && !base.is_zero() && !self.is_evidently_positive(base) => {
                self.whole_power(base, p)
            }
            _ => self.symbolic_power(base, exponent),
        };
        if power == Err(Stop::Varies) { self.unexamined_power(base, exponent) } else { power }
    }

    fn rational_power(&mut self, base: &Fraction, exponent: &RBig) -> Step {
        let sign = match self.sign(base)? {
            Ordering::Equal if *exponent > RBig::ZERO => return Ok(Fraction::constant(0)),
            Ordering::Greater => 1,
            Ordering::Less if exponent.denominator().bit(0) => 1 - 2 * i8::from(exponent.numerator().bit(0)),
            _ => return Err(Stop::Impossible),
        };
        self.factors(base)?.iter().try_fold(Fraction::constant(sign), |product, (factor, multiplicity)| {
            let power = self.absolute_power(factor, &(exponent * RBig::from(*multiplicity)))?;
            self.mul(&product, &power)
        })
    }

    /// `|factor|^exponent`
    fn absolute_power(&mut self, factor: &Polynomial, exponent: &RBig) -> Step {
        let is_even = exponent.is_int() && !exponent.numerator().bit(0);
        let base = if is_even || self.sign(&factor.clone().into())?.is_ge() { factor.clone() } else { -factor };
        match self.as_generator(&base) {
            _ if exponent.is_int() => self.pow(&base.into(), small(exponent)?),
            Some(Generator::Root(base, order)) => self.root(base, &(exponent / RBig::from(order))),
            Some(Generator::Exp(u)) => self.exp(&u.scale(exponent)),
            _ => self.root(base, exponent),
        }
    }

    /// A fractional power of a nonnegative base, through the one root of it that serves for all.
    fn root(&mut self, base: Polynomial, exponent: &RBig) -> Step {
        let needed = small(&exponent.denominator().clone().into())? as usize;
        let known = self.orders.get(&base).copied().unwrap_or(needed);
        let order = small(&RBig::from(known / known.gcd(needed) * needed))? as usize;
        self.run.refined |= order != known;
        self.orders.insert(base.clone(), order);
        let whole = RBig::from(exponent.floor());
        let root = self.generate(Generator::Root(base.clone(), order))?;
        let fractional = self.pow(&root, small(&((exponent - &whole) * RBig::from(order)))?)?;
        self.mul(&self.pow(&base.into(), small(&whole)?)?, &fractional)
    }

    /// Whole exponents obey the laws of powers whatever the sign of the base.
    fn whole_power(&mut self, base: &Fraction, exponent: &Polynomial) -> Step {
        exponent.terms().try_fold(Fraction::constant(1), |product, (monomial, coefficient)| {
            let unit = Polynomial::from(monomial.clone()).into();
            let factor =
                if monomial.is_one() { base.clone() } else { self.opaque(Head::Power, &[base.clone(), unit])? };
            self.mul(&product, &self.pow(&factor, small(coefficient)?)?)
        })
    }

    fn symbolic_power(&mut self, base: &Fraction, exponent: &Fraction) -> Step {
        let sign = match self.sign(base)? {
            Ordering::Equal => return self.power_of_zero(exponent),
            Ordering::Less => self.parity(exponent)?,
            Ordering::Greater => Ordering::Greater,
        };
        let logarithm = self.ln(base)?;
        Ok(self.exp(&self.mul(&logarithm, exponent)?)?.scale(&(sign as i8).into()))
    }

    fn power_of_zero(&mut self, exponent: &Fraction) -> Step {
        if !self.cases.exhaustive {
            return self.opaque(Head::Power, &[Fraction::constant(0), exponent.clone()]);
        }
        let sign = self.sign(exponent)?;
        if sign.is_lt() { Err(Stop::Impossible) } else { Ok(Fraction::constant(u8::from(sign.is_eq()))) }
    }

    /// A negative base has a power only where the exponent is a fraction with an odd denominator.
    fn parity(&mut self, exponent: &Fraction) -> Step<Ordering> {
        let question = Question::Parity(exponent.clone());
        if self.varies(exponent.variables()) {
            return Err(Stop::Varies);
        } else if let Some(answer) = self.cases.answer(&question) {
            return Ok(answer);
        }
        let mut answers = Vec::new();
        for answer in [Ordering::Greater, Ordering::Less] {
            let known = self.cases.current.iter().filter_map(|(asked, answer)| match asked {
                Question::Parity(exponent) => Some((exponent.clone(), answer.is_lt())),
                _ => None,
            });
            let parities = known.chain([(exponent.clone(), answer.is_lt())]).collect();
            answers.extend(parities_agree(parities, &self.budget)?.then_some(answer));
        }
        self.cases.split(question, &answers)
    }

    /// A power whose base may change sign from one term of a sum to the next.
    fn unexamined_power(&mut self, base: &Fraction, exponent: &Fraction) -> Step {
        if let Some((base, exponent)) = base.as_polynomial().zip(exponent.as_constant())
            && !exponent.denominator().bit(0)
        {
            return self.root(base.clone(), &exponent);
        }
        let (whole, rest) = self.whole_part(exponent)?;
        let fractional = self.opaque(Head::Power, &[base.clone(), rest])?;
        self.mul(&self.pow(base, small(&whole)?)?, &fractional)
    }

    pub fn exp(&mut self, u: &Fraction) -> Step {
        let (logarithms, rest) = self.peel(u, |generator, _| matches!(generator, Generator::Log(_)))?;
        let mut product = Fraction::constant(1);
        for (logarithm, exponent) in logarithms {
            if let Generator::Log(factor) = logarithm {
                let power = self.absolute_power(&factor, &exponent)?;
                product = self.mul(&product, &power)?;
            }
        }
        for (unit, multiple) in self.multiples(&rest, |tower| &mut tower.exponents)? {
            let generator = self.generate(Generator::Exp(unit))?;
            product = self.mul(&product, &self.pow(&generator, multiple)?)?;
        }
        Ok(product)
    }

    /// The logarithm of the absolute value.
    pub fn ln(&mut self, u: &Fraction) -> Step {
        if u.is_zero() {
            return Err(Stop::Impossible);
        }
        self.factors(u)?.into_iter().try_fold(Fraction::constant(0), |sum, (factor, multiplicity)| {
            let logarithm = match self.as_generator(&factor) {
                Some(Generator::Exp(u)) => self.reduced(u)?,
                Some(Generator::Root(base, order)) => self.ln(&base.into())?.scale(&(RBig::ONE / RBig::from(order))),
                _ => self.generate(Generator::Log(factor))?,
            };
            self.add(&sum, &logarithm.scale(&multiplicity.into()))
        })
    }

    /// Up to its sign, `u` as a product of powers of primes and of members of the basis.
    fn factors(&mut self, u: &Fraction) -> Step<Vec<(Polynomial, isize)>> {
        let mut all = Vec::new();
        for (part, side) in [(u.numerator(), 1), (u.denominator(), -1)] {
            let (content, factors) = self.factor(part)?;
            for (factor, n) in factors {
                all.extend(
                    self.through_conjugate(factor)?.into_iter().map(|(factor, m)| (factor, side * m * n as isize)),
                );
            }
            for (number, side) in [(content.numerator().unsigned_abs(), side), (content.denominator().clone(), -side)] {
                all.extend(
                    primes(number).into_iter().map(|(prime, n)| (Polynomial::constant(prime), side * n as isize)),
                );
            }
        }
        Ok(all)
    }

    /// Conjugates multiply to something simpler, so the later of two is written by means of the earlier.
    fn through_conjugate(&mut self, factor: Polynomial) -> Step<Vec<(Polynomial, isize)>> {
        if let Some((even, odd, 2)) = self.parts_by_root(&factor)?.filter(|_| !self.cases.exhaustive) {
            let conjugate = (even - &odd).primitive().1;
            let is_earlier =
                self.basis.iter().take_while(|&member| *member != factor).any(|member| *member == conjugate);
            let norm = if is_earlier { self.reduce(factor.mul(&conjugate, &self.budget)?)? } else { Polynomial::ZERO };
            if !norm.is_zero() {
                return Ok([self.factors(&norm.into())?, vec![(conjugate, -1)]].concat());
            }
        }
        Ok(vec![(factor, 1)])
    }

    /// A number times powers of members of the basis, which grows or splits as needed.
    pub fn factor(&mut self, p: &Polynomial) -> Step<(RBig, Vec<(Polynomial, usize)>)> {
        if self.basis.contains(p) {
            return Ok((RBig::ONE, vec![(p.clone(), 1)]));
        }
        let (content, parts) = p.square_free(&self.budget)?;
        let mut factors = Vec::new();
        for (mut part, multiplicity) in parts {
            self.budget.spend(self.basis.len())?;
            for k in 0..self.basis.len() {
                let common = part.gcd(&self.basis[k], &self.budget)?;
                if common.is_constant() {
                    continue;
                } else if common != self.basis[k] {
                    self.basis.push(self.basis[k].without(&common, &self.budget)?);
                    self.basis[k] = common.clone();
                    self.run.refined = true;
                }
                part = part.without(&common, &self.budget)?;
                factors.push((common, multiplicity));
            }
            if !part.is_constant() {
                self.basis.push(part.clone());
                factors.push((part, multiplicity));
            }
        }
        Ok((content, factors))
    }
}

/// The small prime factors with their multiplicities, and what is left.
fn primes(mut number: UBig) -> Vec<(UBig, usize)> {
    let mut found = Vec::new();
    for prime in (2..=LARGEST_PRIME_TRIED).map(UBig::from) {
        if prime.sqr() > number {
            break;
        }
        found.extend(number.remove(&prime).filter(|&n| n > 0).map(|n| (prime, n)));
    }
    found.extend((number > UBig::ONE).then_some((number, 1)));
    found
}

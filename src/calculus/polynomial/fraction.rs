//! Rational functions in lowest terms.

use std::ops::Neg;

use dashu_ratio::RBig;

use super::{Budget, Polynomial, Variable};
use crate::diagnostic::Result;
use crate::fail;

/// The denominator is primitive and shares no factor with the numerator, so equal functions are equal values.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Fraction {
    numerator: Polynomial,
    denominator: Polynomial,
}

impl Fraction {
    pub fn new(numerator: &Polynomial, denominator: &Polynomial, budget: &Budget) -> Result<Self> {
        let (numerator, denominator, _) = cancel(numerator, denominator, budget)?;
        Self::from_coprime(&numerator, &denominator)
    }

    fn from_coprime(numerator: &Polynomial, denominator: &Polynomial) -> Result<Self> {
        if denominator.is_zero() {
            fail!("division by zero");
        }
        let (content, denominator) = denominator.primitive();
        Ok(Self { numerator: numerator.scale(&(RBig::ONE / content)), denominator })
    }

    pub fn constant(value: impl Into<RBig>) -> Self {
        Polynomial::constant(value).into()
    }

    pub fn variable(variable: Variable) -> Self {
        Polynomial::variable(variable).into()
    }

    pub fn numerator(&self) -> &Polynomial {
        &self.numerator
    }

    pub fn denominator(&self) -> &Polynomial {
        &self.denominator
    }

    pub fn is_zero(&self) -> bool {
        self.numerator.is_zero()
    }

    pub fn as_polynomial(&self) -> Option<&Polynomial> {
        self.denominator.is_constant().then_some(&self.numerator)
    }

    pub fn as_constant(&self) -> Option<RBig> {
        self.as_polynomial()?.as_constant()
    }

    pub fn variables(&self) -> impl Iterator<Item = Variable> + use<> {
        let mut variables = self.numerator.variables();
        variables.extend(self.denominator.variables());
        variables.into_iter()
    }

    pub fn scale(&self, factor: &RBig) -> Self {
        if factor.is_zero() {
            return Polynomial::ZERO.into();
        }
        Self { numerator: self.numerator.scale(factor), denominator: self.denominator.clone() }
    }

    /// Takes `self` by value, so that a long sum of polynomials costs no more than its terms.
    pub fn add(self, other: &Self, budget: &Budget) -> Result<Self> {
        if self.denominator.is_constant() && other.denominator.is_constant() {
            budget.spend(other.numerator.terms().len())?;
            return Ok((self.numerator + &other.numerator).into());
        }
        // Henrici: only the shared part of the denominators can cancel against the new numerator.
        let (mine, theirs, shared) = cancel(&self.denominator, &other.denominator, budget)?;
        let numerator = self.numerator.mul(&theirs, budget)? + &other.numerator.mul(&mine, budget)?;
        let (numerator, shared, _) = cancel(&numerator, &shared, budget)?;
        Self::from_coprime(&numerator, &mine.mul(&theirs, budget)?.mul(&shared, budget)?)
    }

    pub fn sub(self, other: &Self, budget: &Budget) -> Result<Self> {
        self.add(&-other, budget)
    }

    pub fn mul(&self, other: &Self, budget: &Budget) -> Result<Self> {
        if self.denominator.is_constant() && other.denominator.is_constant() {
            return Ok(self.numerator.mul(&other.numerator, budget)?.into());
        }
        let (a, d, _) = cancel(&self.numerator, &other.denominator, budget)?;
        let (c, b, _) = cancel(&other.numerator, &self.denominator, budget)?;
        Self::from_coprime(&a.mul(&c, budget)?, &b.mul(&d, budget)?)
    }

    pub fn div(&self, other: &Self, budget: &Budget) -> Result<Self> {
        self.mul(&other.reciprocal()?, budget)
    }

    pub fn reciprocal(&self) -> Result<Self> {
        Self::from_coprime(&self.denominator, &self.numerator)
    }

    pub fn pow(&self, exponent: isize, budget: &Budget) -> Result<Self> {
        let [numerator, denominator] =
            [&self.numerator, &self.denominator].map(|p| p.pow(exponent.unsigned_abs(), budget));
        let power = Self { numerator: numerator?, denominator: denominator? };
        if exponent < 0 { power.reciprocal() } else { Ok(power) }
    }
}

/// Both without their gcd, and the gcd.
fn cancel(a: &Polynomial, b: &Polynomial, budget: &Budget) -> Result<(Polynomial, Polynomial, Polynomial)> {
    let common = a.gcd(b, budget)?;
    Ok((a.without(&common, budget)?, b.without(&common, budget)?, common))
}

impl From<Polynomial> for Fraction {
    fn from(numerator: Polynomial) -> Self {
        Self { numerator, denominator: Polynomial::one() }
    }
}

impl Neg for &Fraction {
    type Output = Fraction;

    fn neg(self) -> Fraction {
        self.scale(&RBig::NEG_ONE)
    }
}

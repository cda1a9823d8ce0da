//! Factors of a polynomial in one variable modulo a prime (Cantor and Zassenhaus), lifted to a power of it (Hensel).

use dashu_base::{BitTest, ExtendedGcd, RemEuclid, UnsignedAbs};
use dashu_int::{IBig, UBig};

use crate::calculus::polynomial::Budget;
use crate::diagnostic::Result;

/// Coefficients by rising power, without leading zeros.
pub type Dense = Vec<IBig>;

/// How many primes are tried for the one that gives the fewest factors.
const PRIMES_TRIED: usize = 3;

/// A modulus above `bound`, and the monic factors modulo it of a square-free `f`. Each true factor is a product of
/// them.
pub fn lifted_factors(f: &Dense, bound: &IBig, budget: &Budget) -> Result<(IBig, Vec<Dense>)> {
    let is_prime = |n: &u64| (2..=n.isqrt()).all(|divisor| !n.is_multiple_of(divisor));
    let mut found = Vec::new();
    for prime in (3..).filter(is_prime) {
        let field = Ring { modulus: prime.into(), budget };
        let slope = f.iter().enumerate().skip(1).map(|(power, c)| c * IBig::from(power)).collect();
        let image = field.reduce(f.clone());
        if image.len() == f.len() && field.gcd(&image, &field.reduce(slope))?.0.len() == 1 {
            found.push((field.factors(field.monic(&image))?, field));
        }
        if found.len() == PRIMES_TRIED {
            break;
        }
    }
    let (factors, field) = found.into_iter().min_by_key(|(factors, _)| factors.len()).expect("primes never run out");
    let mut modulus = field.modulus.clone();
    while modulus <= *bound {
        modulus = &modulus * &modulus;
    }
    let lifted = factors.into_iter().map(|factor| field.lift(f, factor, &modulus)).collect::<Result<_>>()?;
    Ok((modulus, lifted))
}

/// Polynomials with coefficients modulo a number.
struct Ring<'a> {
    modulus: IBig,
    budget: &'a Budget,
}

impl Ring<'_> {
    fn reduce(&self, f: Dense) -> Dense {
        let mut f: Dense = f.into_iter().map(|c| c.rem_euclid(&self.modulus).into()).collect();
        f.truncate(f.iter().rposition(|c| !c.is_zero()).map_or(0, |top| top + 1));
        f
    }

    fn inverse_of_leading(&self, f: &Dense) -> IBig {
        f.last().map_or(IBig::ONE, |leading| leading.gcd_ext(&self.modulus).1)
    }

    fn monic(&self, f: &Dense) -> Dense {
        let inverse = self.inverse_of_leading(f);
        self.reduce(f.iter().map(|c| c * &inverse).collect())
    }

    fn spend(&self, a: &Dense, b: &Dense) -> Result<()> {
        self.budget.spend(1 + a.len() * b.len() * (1 + self.modulus.bit_len() / 128) / 4)
    }

    fn sub(&self, a: &Dense, b: &Dense) -> Dense {
        let at = |f: &Dense, k: usize| f.get(k).cloned().unwrap_or_default();
        self.reduce((0..a.len().max(b.len())).map(|k| at(a, k) - at(b, k)).collect())
    }

    fn mul(&self, a: &Dense, b: &Dense) -> Result<Dense> {
        self.spend(a, b)?;
        let mut product = vec![IBig::ZERO; a.len() + b.len()];
        for (i, x) in a.iter().enumerate().filter(|(_, x)| !x.is_zero()) {
            product[i..].iter_mut().zip(b).for_each(|(sum, y)| *sum += x * y);
        }
        Ok(self.reduce(product))
    }

    /// The quotient and the remainder.
    fn divide(&self, a: &Dense, b: &Dense) -> Result<(Dense, Dense)> {
        let (mut rest, inverse) = (a.clone(), self.inverse_of_leading(b));
        let mut quotient = vec![IBig::ZERO; (a.len() + 1).saturating_sub(b.len())];
        self.spend(&quotient, b)?;
        for k in (0..quotient.len()).rev() {
            quotient[k] = &rest[k + b.len() - 1] * &inverse % &self.modulus;
            rest[k..].iter_mut().zip(b).for_each(|(c, y)| *c -= &quotient[k] * y);
        }
        Ok((self.reduce(quotient), self.reduce(rest)))
    }

    fn mul_modulo(&self, a: &Dense, b: &Dense, f: &Dense) -> Result<Dense> {
        Ok(self.divide(&self.mul(a, b)?, f)?.1)
    }

    fn pow_modulo(&self, base: &Dense, exponent: &UBig, f: &Dense) -> Result<Dense> {
        (0..exponent.bit_len()).rev().try_fold(vec![IBig::ONE], |power, bit| {
            let square = self.mul_modulo(&power, &power, f)?;
            if exponent.bit(bit) { self.mul_modulo(&square, base, f) } else { Ok(square) }
        })
    }

    /// Modulo a prime: the monic gcd, and an `s` such that `s*a` is that gcd modulo `b`.
    fn gcd(&self, a: &Dense, b: &Dense) -> Result<(Dense, Dense)> {
        let (mut r, mut next_r) = (a.clone(), b.clone());
        let (mut s, mut next_s) = (vec![IBig::ONE], Dense::new());
        while !next_r.is_empty() {
            let (quotient, remainder) = self.divide(&r, &next_r)?;
            let combination = self.sub(&s, &self.mul(&quotient, &next_s)?);
            (r, next_r) = (next_r, remainder);
            (s, next_s) = (next_s, combination);
        }
        Ok((self.monic(&r), self.mul(&s, &vec![self.inverse_of_leading(&r)])?))
    }

    /// Modulo a prime `p`, the irreducible factors of degree `d` are those that divide `x^(p^d) - x`.
    fn factors(&self, mut f: Dense) -> Result<Vec<Dense>> {
        let (x, prime) = (vec![IBig::ZERO, IBig::ONE], (&self.modulus).unsigned_abs());
        let (mut factors, mut power, mut degree) = (Vec::new(), x.clone(), 1);
        let mut random = fastrand::Rng::with_seed(0);
        while 2 * degree < f.len() {
            power = self.pow_modulo(&power, &prime, &f)?;
            let of_this_degree = self.gcd(&self.sub(&power, &x), &f)?.0;
            f = self.divide(&f, &of_this_degree)?.0;
            factors.extend(self.split(of_this_degree, degree, &mut random)?);
            degree += 1;
        }
        factors.extend((f.len() > 1).then_some(f));
        Ok(factors)
    }

    /// The irreducible factors of a product, all of which have this degree.
    fn split(&self, product: Dense, degree: usize, random: &mut fastrand::Rng) -> Result<Vec<Dense>> {
        let half_the_order = (&self.modulus).unsigned_abs().pow(degree) >> 1;
        let (mut pending, mut factors) = (vec![product], Vec::new());
        while let Some(g) = pending.pop() {
            if g.len() <= degree + 1 {
                factors.extend((g.len() > 1).then_some(g));
                continue;
            }
            // A random element is a square modulo about half of the factors.
            let element = self.reduce((1..g.len()).map(|_| random.u32(..).into()).collect());
            let character = self.pow_modulo(&element, &half_the_order, &g)?;
            let part = self.gcd(&self.sub(&character, &vec![IBig::ONE]), &g)?.0;
            pending.extend([self.divide(&g, &part)?.0, part]);
        }
        Ok(factors)
    }

    /// Newton's method on a factor `g` of `f`, with `s` following the inverse of `f/g` modulo `g`.
    fn lift(&self, f: &Dense, mut g: Dense, target: &IBig) -> Result<Dense> {
        let mut s = self.gcd(&self.divide(f, &g)?.0, &g)?.1;
        let mut ring = Ring { modulus: self.modulus.clone(), budget: self.budget };
        while ring.modulus < *target {
            ring.modulus = &ring.modulus * &ring.modulus;
            let (cofactor, remainder) = ring.divide(f, &g)?;
            s = ring.mul_modulo(&s, &ring.sub(&vec![2.into()], &ring.mul_modulo(&s, &cofactor, &g)?), &g)?;
            g = ring.sub(&g, &ring.mul_modulo(&ring.sub(&Dense::new(), &remainder), &s, &g)?);
        }
        Ok(g)
    }
}

//! Sines and cosines as rational functions of the tangent of a half angle, and their inverses as arctangents.

use std::cmp::Ordering;

use dashu_base::BitTest;
use dashu_ratio::RBig;

use super::cases::Question;
use super::linear::small;
use super::tower::{Generator, Tower};
use super::{Step, Stop};
use crate::calculus::polynomial::{Fraction, Polynomial};

/// A complex number; on the unit circle, a cosine and a sine.
type Turn = [Fraction; 2];

fn ratio(numerator: isize, denominator: usize) -> RBig {
    RBig::from_parts(numerator.into(), denominator.into())
}

fn real(x: isize) -> Turn {
    [Fraction::constant(x), Fraction::constant(0)]
}

/// Whether square roots give the cosine of this multiple of π.
fn is_constructible(multiple: &RBig) -> bool {
    u32::try_from(multiple.denominator()).is_ok_and(|denominator| 480u32.is_multiple_of(denominator))
}

impl Tower {
    pub fn turn(&mut self, angle: &Fraction) -> Step<Turn> {
        if let Some((_, turn)) = self.run.turns.iter().find(|(known, _)| known == angle) {
            return Ok(turn.clone());
        }
        let (special, rest) = self.peel(angle, |generator, multiple| match generator {
            Generator::Pi => is_constructible(multiple),
            Generator::Atan(_) => (multiple * RBig::from(4)).is_int(),
            _ => false,
        })?;
        let mut total = real(1);
        for (generator, multiple) in special {
            let turn = match generator {
                Generator::Atan(slope) => self.turn_of_arctangent(&slope, &multiple)?,
                _ => self.turn_of_pi(&multiple)?,
            };
            total = self.rotate(&total, &turn)?;
        }
        for (unit, multiple) in self.multiples(&rest, |tower| &mut tower.angles)? {
            let turn = self.turn_of_unit(unit, multiple)?;
            total = self.rotate(&total, &turn)?;
        }
        self.run.turns.push((angle.clone(), total.clone()));
        Ok(total)
    }

    fn turn_of_unit(&mut self, unit: Fraction, multiple: isize) -> Step<Turn> {
        if self.cases.exhaustive && !self.varies(unit.variables()) {
            let pole = Question::Pole(unit.clone());
            let known = self.cases.answer(&pole).ok_or(());
            if known.or_else(|()| self.cases.split(pole, &[Ordering::Greater, Ordering::Equal]))?.is_eq() {
                return self.repeat(&real(-1), multiple);
            }
        }
        let tangent = self.generate(Generator::Tan(unit.scale(&ratio(1, 2))))?;
        let length = self.pow(&self.one_plus_square(&tangent)?, multiple.abs())?;
        let [x, y] = self.repeat(&[Fraction::constant(1), tangent], 2 * multiple)?;
        Ok([self.div(&x, &length)?, self.div(&y, &length)?])
    }

    fn turn_of_arctangent(&mut self, slope: &Fraction, multiple: &RBig) -> Step<Turn> {
        let cos = self.power(&self.one_plus_square(slope)?, &Fraction::constant(ratio(-1, 2)))?;
        let mut turn = [cos.clone(), self.mul(&cos, slope)?];
        for _ in 1..multiple.denominator().bit_len() {
            turn = self.halve(&turn)?;
        }
        self.repeat(&turn, small(&multiple.numerator().clone().into())?)
    }

    /// Half of an angle strictly between -π and π.
    fn halve(&mut self, [cos, sin]: &Turn) -> Step<Turn> {
        let half_cos = self.sqrt(&self.add(cos, &Fraction::constant(1))?.scale(&ratio(1, 2)))?;
        let half_sin = self.div(sin, &half_cos)?.scale(&ratio(1, 2));
        Ok([half_cos, half_sin])
    }

    /// The angle is a whole multiple of π/2^k, π/3 and π/5, one of each, by partial fractions.
    fn turn_of_pi(&mut self, multiple: &RBig) -> Step<Turn> {
        let mut rest = multiple.clone();
        let mut total = real(1);
        for prime in [3usize, 5] {
            let is_cleared = |k: &isize| !(&rest - ratio(*k, prime)).denominator().is_multiple_of(&prime.into());
            let Some(k) = (0..prime as isize).find(is_cleared).filter(|&k| k > 0) else { continue };
            let root = if prime == 5 { self.sqrt(&Fraction::constant(5))? } else { Fraction::constant(1) };
            let cos = self.add(&root, &Fraction::constant(1))?.scale(&ratio(1, 4));
            let sin = self.sqrt(&self.sub(&Fraction::constant(1), &self.pow(&cos, 2)?)?)?;
            total = self.rotate(&total, &self.repeat(&[cos, sin], k)?)?;
            rest -= ratio(k, prime);
        }
        let mut finest = if rest.is_int() { real(-1) } else { [Fraction::constant(0), Fraction::constant(1)] };
        for _ in 2..rest.denominator().bit_len() {
            let [cos, sin] = self.halve(&finest)?;
            finest = [self.rationalized(&cos)?, self.rationalized(&sin)?];
        }
        let count = rest.numerator() % dashu_int::IBig::from(rest.denominator() * 2u8);
        self.rotate(&total, &self.repeat(&finest, small(&count.into())?)?)
    }

    fn rotate(&self, [a, b]: &Turn, [c, d]: &Turn) -> Step<Turn> {
        Ok([self.sub(&self.mul(a, c)?, &self.mul(b, d)?)?, self.add(&self.mul(a, d)?, &self.mul(b, c)?)?])
    }

    /// A power of `turn`, or of its conjugate if `count` is negative.
    fn repeat(&self, turn: &Turn, count: isize) -> Step<Turn> {
        match count {
            ..0 => self.repeat(&[turn[0].clone(), -&turn[1]], -count),
            0 => Ok(real(1)),
            1 => Ok(turn.clone()),
            _ => {
                let half = self.repeat(turn, count / 2)?;
                self.rotate(&self.rotate(&half, &half)?, &self.repeat(turn, count % 2)?)
            }
        }
    }

    fn one_plus_square(&self, u: &Fraction) -> Step {
        self.add(&Fraction::constant(1), &self.pow(u, 2)?)
    }

    pub fn sqrt(&mut self, u: &Fraction) -> Step {
        self.power(u, &Fraction::constant(ratio(1, 2)))
    }

    fn quarter_turns(&mut self, count: isize) -> Step {
        Ok(self.generate(Generator::Pi)?.scale(&ratio(count, 2)))
    }

    pub fn asin(&mut self, sin: &Fraction) -> Step {
        let cos = self.sqrt(&self.sub(&Fraction::constant(1), &self.pow(sin, 2)?)?)?;
        if cos.is_zero() {
            let sign = self.sign(sin)?;
            return self.quarter_turns(sign as isize);
        }
        self.atan(&self.div(sin, &cos)?)
    }

    pub fn atan(&mut self, slope: &Fraction) -> Step {
        let slope = self.rationalized(slope)?;
        if slope.is_zero() {
            return Ok(slope);
        } else if slope.numerator().leads_negative() {
            return Ok(-&self.atan(&-&slope)?);
        }
        // The arctangent undoes the tangent of an angle that is known to be within its range.
        for (angle, [cos, sin]) in self.run.turns.clone() {
            for (parity, x, y) in [(0, &cos, &sin), (1, &-&sin, &cos)] {
                for angle in [1, -1].map(|side| (angle.scale(&side.into()), y.scale(&side.into()))) {
                    if self.mul(&slope, x)? == angle.1
                        && !x.is_zero()
                        && let Some(principal) = self.principal(&angle.0, parity)?
                    {
                        return Ok(principal);
                    }
                }
            }
        }
        self.generate(Generator::Atan(slope))
    }

    /// The angle plus an even or odd number of quarter turns, if that is known to lie from -π/2 to π/2.
    fn principal(&mut self, angle: &Fraction, parity: isize) -> Step<Option<Fraction>> {
        for count in (parity - 4..=2).step_by(2) {
            if let Some(shifted) = self.shifted_into_range(angle, count)? {
                return Ok(Some(shifted));
            }
        }
        Ok(None)
    }

    fn shifted_into_range(&mut self, angle: &Fraction, count: isize) -> Step<Option<Fraction>> {
        let quarter = self.quarter_turns(1)?;
        let shifted = self.add(angle, &quarter.scale(&count.into()))?;
        let margins = [self.sub(&quarter, &shifted)?, self.add(&quarter, &shifted)?];
        Ok((self.is_known_nonnegative(&margins[0])? && self.is_known_nonnegative(&margins[1])?).then_some(shifted))
    }

    /// Rules out a case whose sines or cosines have signs that the known range of the angle forbids.
    pub fn require_quadrants(&mut self) -> Step<()> {
        for (angle, _) in self.run.turns.clone() {
            for count in -4..=2 {
                if let Some(shifted) = self.shifted_into_range(&angle, count)? {
                    let [cos, _] = self.turn(&shifted)?;
                    if self.sign(&cos)?.is_lt() {
                        return Err(Stop::Impossible);
                    }
                }
            }
        }
        Ok(())
    }

    /// The sign of an arctangent less a constant angle within its range.
    pub fn sign_by_tangent(&mut self, p: &Polynomial) -> Step<Option<Ordering>> {
        let (angles, rest) = self.peel(&p.clone().into(), |generator, _| matches!(generator, Generator::Atan(_)))?;
        let ([(Generator::Atan(slope), weight)], false) = (&angles[..], rest.variables().any(|v| self.reach(v).free))
        else {
            return Ok(None);
        };
        let Some(angle) = self.shifted_into_range(&rest.scale(&(RBig::NEG_ONE / weight)), 0)? else { return Ok(None) };
        let [cos, sin] = self.turn(&angle)?;
        let gap = self.sub(&self.mul(slope, &cos)?, &sin)?;
        self.sign(&gap.scale(weight)).map(Some)
    }

    /// The tangent of a rational multiple of π is a root of a polynomial without repeated roots.
    /// So `p` is zero there if the part of that polynomial which it does not share is not.
    pub fn tangent_cancels(&mut self, p: &Polynomial) -> Step<bool> {
        let pi = self.generate(Generator::Pi)?;
        for variable in p.variables() {
            let Generator::Tan(angle) = self.generator(variable) else { continue };
            let Some(multiple) = self.div(angle, &pi)?.as_constant() else { continue };
            let order = small(&multiple.denominator().clone().into())?;
            let [_, whole] = self.repeat(&[Fraction::constant(1), Fraction::variable(variable)], order)?;
            let unshared = whole.numerator().without(&whole.numerator().gcd(p, &self.budget)?, &self.budget)?;
            if self.value(&unshared).and_then(|value| value.sign()).is_some_and(Ordering::is_ne) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Whether a sum of whole multiples of arctangents and of π is zero: turn through them all, counting half turns.
    pub fn angles_cancel(&mut self, form: &Polynomial) -> Step<bool> {
        let (angles, rest) =
            self.peel(&form.primitive().1.into(), |g, _| matches!(g, Generator::Atan(_) | Generator::Pi))?;
        let (mut direction, mut half_turns) = (real(1), 0);
        for (generator, multiple) in angles {
            let multiple = small(&multiple)?;
            let Generator::Atan(slope) = generator else {
                half_turns += multiple;
                continue;
            };
            for _ in 0..multiple.abs() {
                direction =
                    self.rotate(&direction, &[Fraction::constant(1), slope.scale(&multiple.signum().into())])?;
                if self.sign(&direction[0])?.is_lt() {
                    half_turns += self.sign(&direction[1])? as isize;
                    direction = [-&direction[0], -&direction[1]];
                }
            }
        }
        Ok(rest.is_zero() && half_turns == 0 && self.roots_cancel(direction[1].numerator())?)
    }
}

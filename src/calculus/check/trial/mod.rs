//! Trying a claim at points, with one choice of stand-ins.

mod counts;
mod descent;
mod domains;
mod reading;
mod rough;
mod screen;

pub use counts::Counted;
pub use domains::Domains;

use super::claim::Claim;
use super::sample::{Instance, Probe, Survey, Thresholds, extreme_points, generic_points, simple_points, substitution};
use super::{Counterexample, Finding, proof, variables_of};
use crate::calculus::precise::{Evaluator, Found, Gap, MAX_BITS, Point, Real};
use crate::diagnostic::{Result, interrupt};
use crate::expr::{Expr, Function, Symbol};
use reading::Reading;

/// The high-precision work allowed for all points, and for one.
pub const MAX_WORK: usize = 150_000;
const MAX_WORK_AT_A_POINT: usize = 50_000;
/// A rounded formula is held to its digits only at the simplest points.
const ROUNDED_POINTS: usize = 6;
/// The ordinary points that are tried with sums too long for high precision.
const MAX_ROUGH_POINTS: usize = 5;

pub struct Refutation {
    pub point: Point,
    pub counterexample: Counterexample,
}

/// How long a search goes on if it finds no counterexample.
#[derive(Clone, Copy, PartialEq)]
pub enum Until {
    FirstAgreement,
    Exhausted,
}

/// What is made of a value that the precision cannot tell from zero.
#[derive(Clone, Copy, PartialEq)]
enum Doubt {
    /// The point is passed over.
    Skip,
    /// It is zero: at a threshold something is meant to be, and a claim about constants has no other point.
    Zero,
}

pub struct Trial<'a> {
    original: &'a Claim,
    instance: &'a Instance,
    /// With the stand-ins put in.
    claim: Claim,
    variables: Vec<Symbol>,
    /// With like terms collected, so that a small remainder shows whatever the size of the sides.
    difference: Option<Expr>,
    evaluator: Evaluator,
    work: usize,
    /// Whether high precision has been given up, since the sums are too long for it.
    is_rough: bool,
    first_agreement: Option<(Point, Finding)>,
    /// The points of agreement, in floating point.
    inside: Vec<Vec<f64>>,
    pub agreements: usize,
    pub is_precise: bool,
}

impl<'a> Trial<'a> {
    pub fn new(original: &'a Claim, instance: &'a Instance) -> Result<Self> {
        let claim =
            Claim { given: instance.assuming(&original.given)?, ..original.map(|formula| instance.of(formula))? };
        let formulas = [claim.formulas(), vec![&claim.given]].concat();
        let (variables, evaluator) = (variables_of(formulas.iter().copied()), Evaluator::suited_to(&formulas, 0));
        let is_precise = !claim.has_floats();
        let difference = is_precise.then(|| &claim.left - &claim.right);
        Ok(Self {
            original,
            instance,
            claim,
            variables,
            difference,
            evaluator,
            work: MAX_WORK,
            is_rough: false,
            first_agreement: None,
            inside: Vec::new(),
            agreements: 0,
            is_precise,
        })
    }

    pub fn has_reached(&self, until: Until) -> bool {
        until == Until::FirstAgreement && self.agreements > 0
    }

    /// Looks for a counterexample: at ordinary points, then at and between thresholds, then at extreme points.
    pub fn search(&mut self, until: Until) -> Result<Option<Refutation>> {
        self.agreements = 0;
        self.inside.clear();
        let variables = self.variables.clone();
        let doubt = if variables.is_empty() { Doubt::Zero } else { Doubt::Skip };
        let ordinary = simple_points(&variables).chain(generic_points(&variables).filter(|_| !variables.is_empty()));
        for point in ordinary.take(if self.claim.is_rounded { ROUNDED_POINTS } else { usize::MAX }) {
            let refutation = self.try_at(point, doubt)?;
            if refutation.is_some() || self.has_reached(until) {
                return Ok(refutation);
            }
        }
        if self.claim.is_rounded && self.agreements > 0 || self.is_rough {
            return Ok(None);
        }
        self.renew_allowance();
        let (survey, mut probes) = self.survey(Thresholds::DomainsAndKinks)?;
        probes.sort_by_key(Probe::is_special);
        for probe in probes {
            let Some(point) = self.metered(|evaluator| survey.point(&probe, evaluator)) else { continue };
            let refutation = self.try_at(point, if probe.is_special() { Doubt::Zero } else { Doubt::Skip })?;
            if refutation.is_some() || self.has_reached(until) {
                return Ok(refutation);
            }
        }
        self.renew_allowance();
        extreme_points(&variables).find_map(|point| self.try_at(point, Doubt::Skip).transpose()).transpose()
    }

    pub fn points_inside(&self) -> impl Iterator<Item = Vec<(Symbol, f64)>> {
        self.inside.iter().map(|point| self.variables.iter().copied().zip(point.iter().copied()).collect())
    }

    /// Each kind of point has an allowance, so that none crowds out the next.
    fn renew_allowance(&mut self) {
        self.work = self.work.max(MAX_WORK / 2);
    }

    /// Algebra can show a difference that is too small for any precision, as in `tanh(1000) = 1`.
    pub fn refute_exactly(&self) -> Option<Counterexample> {
        let (point, values) = self.first_agreement.as_ref().filter(|_| !self.claim.is_rounded)?;
        let Claim { left, right, test, .. } = self.exactly_at(point)?;
        let denial = test.map_or_else(|| left.with(Function::NotEqual, right), |test| test.choose(0, 1));
        let is_refuted = proof::holds(&denial, &Expr::one()) && self.instance.obeys_laws_at(point).ok()?;
        is_refuted.then(|| self.instance.counterexample(point, *values))
    }

    /// The claim about constants that it is at a point, if nothing in either is approximate.
    fn exactly_at(&self, point: &Point) -> Option<Claim> {
        let is_exact = self.difference.is_some() && point.iter().all(|(_, x)| matches!(x, Real::Exact(_)));
        let values = is_exact.then(|| substitution(point))?;
        self.claim.map(|formula| values.apply(formula)).ok()
    }

    fn survey(&self, thresholds: Thresholds) -> Result<(Survey, Vec<Probe>)> {
        let mut survey = Survey::new(&self.claim.formulas(), &self.claim.given, &self.variables, thresholds);
        let mut probes = Vec::new();
        for start in simple_points(&self.variables).skip(1).take(self.variables.len().min(2)) {
            probes.extend(survey.walk(&start, &self.variables)?);
            probes.extend(survey.hunt(&start, &probes)?);
        }
        Ok((survey, probes))
    }

    fn try_at(&mut self, point: Point, doubt: Doubt) -> Result<Option<Refutation>> {
        let precise = if self.is_rough { Err(Gap::TooLong) } else { self.read(&point, doubt) };
        let reading = match precise {
            Err(Gap::TooLong) if self.first_agreement.is_none() || self.is_rough => {
                (self.is_rough, self.is_precise) = (true, false);
                (self.agreements < MAX_ROUGH_POINTS).then(|| self.read_roughly(&point)).flatten()
            }
            reading => reading.ok(),
        };
        self.conclude(point, reading)
    }

    /// In high precision, or if the sums are too long for that, in floating point where that is trusted.
    fn confirm(&mut self, point: Point, trusts_floats: bool) -> Result<Option<Refutation>> {
        let precise = if self.is_rough { Err(Gap::TooLong) } else { self.read(&point, Doubt::Skip) };
        let reading = match precise {
            Err(Gap::TooLong) if trusts_floats => self.read_roughly(&point),
            reading => reading.ok(),
        };
        self.conclude(point, reading)
    }

    fn conclude(&mut self, point: Point, reading: Option<Reading>) -> Result<Option<Refutation>> {
        interrupt::check()?;
        let Some(Reading { holds, values }) = reading else { return Ok(None) };
        if !holds {
            let counterexample = self.instance.counterexample(&point, values);
            return Ok(self.instance.obeys_laws_at(&point)?.then_some(Refutation { counterexample, point }));
        }
        self.agreements += 1;
        self.inside.push(point.iter().map(|(_, x)| x.to_f64()).collect());
        self.first_agreement.get_or_insert((point, values));
        Ok(None)
    }

    fn read(&mut self, point: &Point, doubt: Doubt) -> Found<Reading> {
        let bits = self.evaluator.arithmetic.bits;
        let reading = match self.read_with(point, bits, Doubt::Skip) {
            Err(Gap::Unresolved) => self.read_with(point, 3 * bits, doubt),
            reading => return reading,
        };
        // Sides that no precision tells apart meet `<=`, as they would meet `=`.
        let allows_tie = self.claim.test.as_ref().and_then(Expr::called) == Some(Function::LessEqual);
        if doubt == Doubt::Skip && allows_tie && matches!(reading, Err(Gap::Unresolved)) {
            return self.read_with(point, 3 * bits, Doubt::Zero).ok().filter(|tie| tie.holds).ok_or(Gap::Unresolved);
        }
        // Taking a small value for zero must not be all that refutes a claim, or all that is known of one.
        let is_decisive = point.is_empty() || reading.as_ref().is_ok_and(|reading| !reading.holds);
        if doubt == Doubt::Skip || !is_decisive {
            return reading;
        }
        match self.read_with(point, MAX_BITS, Doubt::Skip) {
            // So near to 0, a tie may be only a high power of the distance, as in `sin(x) < x`.
            Err(gap @ (Gap::Unresolved | Gap::TooLong)) if point.iter().any(|(_, x)| is_minute(x.to_f64())) => Err(gap),
            Err(Gap::Unresolved | Gap::TooLong) => reading.map(|mut reading| {
                reading.holds = reading.holds || self.exactly_at(point).is_some_and(|claim| claim.is_proved());
                reading
            }),
            certain => certain,
        }
    }

    fn read_with(&mut self, point: &Point, bits: usize, doubt: Doubt) -> Found<Reading> {
        let (claim, difference) = (self.claim.clone(), self.difference.clone());
        self.metered(|evaluator| {
            let usual = std::mem::replace(&mut evaluator.arithmetic.bits, bits);
            evaluator.arithmetic.lenient = doubt == Doubt::Zero;
            let reading = reading::read(&claim, difference.as_ref(), evaluator.at(point));
            evaluator.arithmetic.bits = usual;
            reading
        })
    }

    /// Runs a piece of high-precision work on what is left of the allowance.
    fn metered<T>(&mut self, task: impl FnOnce(&mut Evaluator) -> T) -> T {
        let allowed = self.work.min(MAX_WORK_AT_A_POINT);
        self.evaluator.work = allowed;
        self.evaluator.arithmetic.lenient = false;
        let result = task(&mut self.evaluator);
        self.work -= allowed - self.evaluator.work;
        result
    }
}

fn is_minute(x: f64) -> bool {
    x != 0.0 && x.abs() < 1e-20
}

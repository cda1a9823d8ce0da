//! Trying a claim at points, with one choice of stand-ins.

mod domains;
mod rough;

use super::claim::Claim;
use super::precise::{Arithmetic, Evaluator, Found, Gap, Point, Real};
use super::sample::{Instance, Place, Probe, Survey, extreme_points, generic_points, simple_points};
use super::{Counterexample, Finding, proof, variables_of};
use crate::diagnostic::{Result, interrupt};
use crate::expr::{Expr, Function, Number, Substitution, Symbol};

/// The high-precision work allowed for all points, and for one.
pub const MAX_WORK: usize = 150_000;
const MAX_WORK_AT_A_POINT: usize = 50_000;
/// A rounded formula is held to its digits only at the simplest points.
const ROUNDED_POINTS: usize = 6;

pub type Refutation = Option<(Point, Counterexample)>;

/// What is found at a point where both sides are defined and the assumptions hold.
struct Reading {
    holds: bool,
    values: Finding,
}

pub struct Trial<'a> {
    original: &'a Claim,
    instance: &'a Instance,
    claim: Claim,
    variables: Vec<Symbol>,
    /// With like terms collected, so that a small remainder shows whatever the size of the sides.
    difference: Option<Expr>,
    evaluator: Evaluator,
    work: usize,
    is_rough: bool,
    first_agreement: Option<(Point, Finding)>,
    pub agreements: usize,
    pub is_precise: bool,
}

impl<'a> Trial<'a> {
    pub fn new(original: &'a Claim, instance: &'a Instance) -> Result<Self> {
        let claim = original.map(|formula| instance.of(formula))?;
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
            agreements: 0,
            is_precise,
        })
    }

    /// Looks for a counterexample. With `quick`, the first point where the claim holds ends the search.
    pub fn search(&mut self, quick: bool) -> Result<Refutation> {
        self.agreements = 0;
        let variables = self.variables.clone();
        let ordinary = simple_points(&variables).chain(generic_points(&variables).filter(|_| !variables.is_empty()));
        for point in ordinary.take(if self.claim.is_rounded { ROUNDED_POINTS } else { usize::MAX }) {
            let refuted = self.try_at(&point, variables.is_empty())?;
            if refuted.is_some() || quick && self.agreements > 0 {
                return Ok(refuted);
            }
        }
        if self.claim.is_rounded && self.agreements > 0 || self.is_rough {
            return Ok(None);
        }
        // Each kind of point has an allowance, so that none crowds out the next.
        self.work = self.work.max(MAX_WORK / 2);
        let (survey, mut probes) = self.survey(true)?;
        probes.sort_by_key(|probe| probe.place != Place::Between);
        for probe in probes {
            let Some(point) = self.metered(|evaluator| survey.point(&probe, evaluator)) else { continue };
            let refuted = self.try_at(&point, probe.place != Place::Between)?;
            if refuted.is_some() || quick && self.agreements > 0 {
                return Ok(refuted);
            }
        }
        self.work = self.work.max(MAX_WORK / 2);
        extreme_points(&variables).find_map(|point| self.try_at(&point, false).transpose()).transpose()
    }

    /// Algebra can show a difference that is too small for any precision, as in `tanh(1000) = 1`.
    pub fn refute_exactly(&self) -> Refutation {
        let (point, values) = self.first_agreement.as_ref()?;
        let is_exact = self.difference.is_some() && point.iter().all(|(_, x)| matches!(x, Real::Exact(_)));
        let are_unequal =
            substitution(point).apply(&self.claim.left.with(Function::NotEqual, &self.claim.right)).ok()?;
        let is_refuted =
            is_exact && self.claim.test.is_none() && proof::equal(&are_unequal, &Expr::one(), &Expr::one());
        is_refuted.then(|| (point.clone(), self.instance.counterexample(point, *values)))
    }

    fn survey(&self, kinks: bool) -> Result<(Survey, Vec<Probe>)> {
        let mut survey = Survey::new(&self.claim.formulas(), &self.claim.given, &self.variables, kinks);
        let mut probes = Vec::new();
        for start in simple_points(&self.variables).skip(1).take(self.variables.len().min(2)) {
            probes.extend(survey.walk(&start, &self.variables)?);
            probes.extend(survey.hunt(&start, &probes)?);
        }
        Ok((survey, probes))
    }

    fn try_at(&mut self, point: &Point, is_special: bool) -> Result<Refutation> {
        let reading = match if self.is_rough { Err(Gap::TooLong) } else { self.read(point, is_special) } {
            Err(Gap::TooLong) if self.first_agreement.is_none() || self.is_rough => self.read_roughly(point),
            reading => reading.ok(),
        };
        interrupt::check()?;
        let Some(Reading { holds, values }) = reading else { return Ok(None) };
        if holds {
            self.agreements += 1;
            self.first_agreement.get_or_insert_with(|| (point.clone(), values));
        }
        Ok((!holds).then(|| (point.clone(), self.instance.counterexample(point, values))))
    }

    /// Runs a piece of high-precision work on what is left of the allowance.
    fn metered<T>(&mut self, task: impl FnOnce(&mut Evaluator) -> T) -> T {
        let allowed = self.work.min(MAX_WORK_AT_A_POINT);
        (self.evaluator.work, self.evaluator.arithmetic.lenient) = (allowed, false);
        let result = task(&mut self.evaluator);
        self.work -= allowed - self.evaluator.work;
        result
    }

    /// At a special point, what cannot be told from zero is zero.
    fn read(&mut self, point: &Point, is_special: bool) -> Found<Reading> {
        let (claim, difference) = (self.claim.clone(), self.difference.clone());
        self.metered(|evaluator| {
            let bits = evaluator.arithmetic.bits();
            let mut attempt = |bits, lenient| {
                evaluator.arithmetic.set_precision(bits, lenient);
                reading(&claim, difference.as_ref(), evaluator.at(point))
            };
            let result = match attempt(bits, false) {
                Err(Gap::Unresolved) => attempt(3 * bits, is_special),
                result => result,
            };
            evaluator.arithmetic.set_precision(bits, false);
            result
        })
    }
}

fn substitution(point: &Point) -> Substitution {
    point.iter().map(|(symbol, x)| (*symbol, Expr::number(Number::from(x.to_ratio())))).collect()
}

fn reading(claim: &Claim, difference: Option<&Expr>, evaluator: &mut Evaluator) -> Found<Reading> {
    if !evaluator.holds(&claim.given)? {
        return Err(Gap::Undefined);
    }
    let (left, right) = (evaluator.value(&claim.left)?, evaluator.value(&claim.right)?);
    let gap = match difference {
        Some(difference) => evaluator.value(difference)?,
        None => evaluator.arithmetic.sub(&left, &right)?,
    };
    let holds = match &claim.test {
        Some(test) => evaluator.holds(test)?,
        None => is_negligible(&gap, &left, difference.is_some(), &evaluator.arithmetic)?,
    };
    let difference = if holds { 0.0 } else { gap.to_f64() };
    Ok(Reading { holds, values: Finding::Values { before: left.to_f64(), after: right.to_f64(), difference } })
}

/// A gap that may be zero counts as none only if it is known to be small beside the sides.
fn is_negligible(gap: &Real, side: &Real, is_precise: bool, arithmetic: &Arithmetic) -> Found<bool> {
    let scale = if side.sign().is_some_and(|sign| sign.is_ne()) { side.size() } else { 0.0 };
    let bits = if is_precise { 110.0 } else { 16.0 };
    match gap.sign() {
        Some(sign) => Ok(sign.is_eq()),
        None if gap.radius() < scale - bits || arithmetic.lenient && gap.radius() < scale - 70.0 => Ok(true),
        None => Err(Gap::Unresolved),
    }
}

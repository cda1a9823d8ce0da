//! Trying a claim at points, with one choice of stand-ins.

use itertools::Itertools;

use super::claim::Claim;
use super::precise::{Arithmetic, Evaluator, Found, Gap, Point, Real};
use super::sample::{Instance, Place, Survey, extreme_points, generic_points, simple_points};
use super::{Counterexample, Finding, variables_of};
use crate::diagnostic::{Result, interrupt};
use crate::eval;
use crate::expr::{Expr, ExprMap, Fold, Function, Node, Number, Substitution, Symbol, deeper};

/// The high-precision work allowed for all points, and for one.
pub const MAX_WORK: usize = 150_000;
const MAX_WORK_AT_A_POINT: usize = 50_000;
/// How many points are tried in floating point when the sums are too long for more.
const ROUGH_POINTS: usize = 5;

enum Reading {
    Holds,
    Fails(Finding),
    /// A side is undefined, or an assumption does not hold.
    Outside,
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
    rough_points: usize,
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
        let (work, rough_points, agreements) = (MAX_WORK, 0, 0);
        Ok(Self {
            original,
            instance,
            claim,
            variables,
            difference,
            evaluator,
            work,
            rough_points,
            agreements,
            is_precise,
        })
    }

    /// Looks for a counterexample. With `quick`, the first point where the claim holds ends the search.
    pub fn search(&mut self, quick: bool) -> Result<Option<(Point, Counterexample)>> {
        self.agreements = 0;
        let variables = self.variables.clone();
        let ordinary = simple_points(&variables).chain(generic_points(&variables).filter(|_| !variables.is_empty()));
        for point in ordinary.take(if self.claim.is_rounded { 6 } else { usize::MAX }) {
            let refuted = self.try_at(&point, variables.is_empty())?;
            if refuted.is_some() || quick && self.agreements > 0 {
                return Ok(refuted);
            }
        }
        if self.claim.is_rounded && self.agreements > 0 || self.rough_points > 0 {
            return Ok(None);
        }
        let mut survey = Survey::new(&self.claim.formulas(), &self.claim.given, &variables, true);
        let mut probes = Vec::new();
        for start in starts(&variables) {
            probes.extend(survey.walk(&start, &variables)?);
        }
        probes.sort_by_key(|probe| probe.place != Place::Between);
        for probe in probes {
            let Some(point) = self.metered(|evaluator| survey.point(&probe, evaluator)) else { continue };
            let refuted = self.try_at(&point, probe.place != Place::Between)?;
            if refuted.is_some() || quick && self.agreements > 0 {
                return Ok(refuted);
            }
        }
        // They have their own allowance, so that many thresholds do not crowd them out.
        self.work = self.work.max(MAX_WORK / 3);
        extreme_points(&variables).find_map(|point| self.try_at(&point, false).transpose()).transpose()
    }

    /// The conditions that only one side imposes, and whether the claim holds at the isolated points of the domain.
    pub fn examine_domains(&mut self) -> Result<(Vec<Expr>, bool)> {
        let sides = [&self.claim.left, &self.claim.right].map(Clone::clone);
        let [left, right] = [&self.original.left, &self.original.right].map(Survey::requirements);
        let is_closed = |requirement: &Expr| requirement.as_call(Function::LessEqual).is_some();
        let may_be_isolated = !self.claim.given.is_one() || left.iter().chain(&right).any(is_closed);
        let is_free = |requirement: &&Expr| requirement.free_symbols().iter().all(|&s| self.original.depends_on(s));
        let own = |mine: &[Expr], theirs: &[Expr], side: usize| {
            mine.iter().filter(is_free).filter(|r| !theirs.contains(r)).map(|r| (r.clone(), side)).collect_vec()
        };
        let suspects = [own(&left, &right, 0), own(&right, &left, 1)].concat();
        if suspects.is_empty() && !may_be_isolated || self.claim.is_rounded {
            return Ok((Vec::new(), true));
        }

        let mut survey = Survey::new(&[&sides[0], &sides[1]], &self.claim.given, &self.variables, false);
        let mut probes = Vec::new();
        for start in starts(&self.variables) {
            probes.extend(survey.walk(&start, &self.variables)?);
        }
        let needs = [1, 0].map(|other| [Survey::requirements(&sides[other]), vec![self.claim.given.clone()]].concat());
        let mut conditions = Vec::new();
        for (suspect, side) in suspects {
            let concrete = self.instance.of(&suspect)?;
            let witnesses = probes.iter().filter(|probe| {
                survey.meets(&concrete, probe) == Some(false)
                    && needs[side].iter().all(|r| survey.meets(r, probe) != Some(false))
            });
            let given = self.claim.given.clone();
            let is_confirmed = |evaluator: &mut Evaluator, probe| {
                let point = survey.point(probe, evaluator)?;
                evaluator.arithmetic.lenient = true;
                let is_defined =
                    evaluator.at(&point).value(&sides[1 - side]).is_ok() && evaluator.holds(&given) == Ok(true);
                Some(is_defined && evaluator.value(&sides[side]).err() == Some(Gap::Undefined))
            };
            if witnesses.take(4).any(|probe| self.metered(|evaluator| is_confirmed(evaluator, probe)) == Some(true)) {
                conditions.push(suspect);
            }
        }
        for probe in probes.iter().filter(|probe| survey.is_isolated(probe)) {
            let Some(point) = self.metered(|evaluator| survey.point(probe, evaluator)) else { continue };
            if !matches!(self.read(&point, true), Ok(Reading::Holds | Reading::Outside)) {
                return Ok((conditions, false));
            }
        }
        Ok((conditions, true))
    }

    fn try_at(&mut self, point: &Point, is_special: bool) -> Result<Option<(Point, Counterexample)>> {
        let reading = match self.read(point, is_special) {
            Err(Gap::TooLong) if self.agreements == 0 || self.rough_points > 0 => self.read_roughly(point),
            reading => reading.ok(),
        };
        interrupt::check()?;
        self.agreements += usize::from(matches!(reading, Some(Reading::Holds)));
        let Some(Reading::Fails(finding)) = reading else { return Ok(None) };
        Ok(Some((point.clone(), self.instance.counterexample(point, finding))))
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
        if self.rough_points > 0 {
            return Err(Gap::TooLong);
        }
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
            if result.as_ref().err() == Some(&Gap::Undefined) { Ok(Reading::Outside) } else { result }
        })
    }

    fn read_roughly(&mut self, point: &Point) -> Option<Reading> {
        self.is_precise = false;
        self.rough_points += 1;
        if self.agreements >= ROUGH_POINTS {
            return None;
        }
        let point =
            Substitution::from_iter(point.iter().map(|(name, x)| (*name, Expr::number(Number::from(x.to_ratio())))));
        let value = |formula: &Expr| eval::number(&point.apply(formula).ok()?).ok();
        value(&self.claim.given).filter(|&truth| truth != 0.0)?;
        let (before, after) = (value(&self.claim.left)?, value(&self.claim.right)?);
        let scale = || value(&magnitude(&self.claim.left, &mut ExprMap::default())).unwrap_or(0.0);
        let holds = match &self.claim.test {
            Some(test) => value(test)? != 0.0,
            None => (before - after).abs() <= 1e-9 * before.abs() || (before - after).abs() <= 1e-9 * scale(),
        };
        Some(if holds {
            Reading::Holds
        } else {
            Reading::Fails(Finding::Values { before, after, difference: before - after })
        })
    }
}

/// Where the walks along the axes begin.
fn starts(variables: &[Symbol]) -> impl Iterator<Item = Point> {
    let count = if variables.len() > 1 { 2 } else { variables.len() };
    simple_points(variables).skip(1).take(count)
}

fn reading(claim: &Claim, difference: Option<&Expr>, evaluator: &mut Evaluator) -> Found<Reading> {
    if !evaluator.holds(&claim.given)? {
        return Ok(Reading::Outside);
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
    let (before, after) = (left.to_f64(), right.to_f64());
    Ok(if holds { Reading::Holds } else { Reading::Fails(Finding::Values { before, after, difference: gap.to_f64() }) })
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

/// The size that a formula would have if none of its terms cancelled, which is the scale of its rounding errors.
fn magnitude(expr: &Expr, done: &mut ExprMap<Expr>) -> Expr {
    if let Some(known) = done.get(expr) {
        return known.clone();
    }
    let size = deeper(|| match expr.node() {
        Node::Add(_) | Node::Mul(_) => expr.with_children(expr.children().map(|part| magnitude(part, done)).collect()),
        Node::Fold(Fold { kind, index, domain, body }) => {
            Expr::fold(*kind, *index, domain.clone(), magnitude(body, done))
        }
        _ => expr.abs(),
    });
    done.insert(expr.clone(), size.clone());
    size
}

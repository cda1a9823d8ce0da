//! Looking for a point that solves one of two lines and not the other.

use itertools::Itertools;

use super::Step;
use crate::calculus::check::condition::{alternatives, residuals};
use crate::calculus::check::sample::{
    Instance, Probe, Survey, Thresholds, generic_points, generic_points_within, polish, simple_points,
};
use crate::calculus::check::trial::MAX_WORK;
use crate::calculus::check::{Finding, has_floats, variables_of};
use crate::calculus::derivative;
use crate::calculus::precise::{Evaluator, Gap, Point};
use crate::diagnostic::{Result, interrupt};
use crate::expr::{Expr, Symbol};

/// How many choices of the other symbols are tried.
const SETTINGS: usize = 8;
/// The columns of Hadamard's matrix of order 8. Any two symbols get every choice of signs, and so do the first three.
const SIGN_COLUMNS: [usize; 7] = [1, 2, 4, 7, 3, 5, 6];
/// Newton's method on a system that is not linear: how often it starts, and how long it goes on.
const STARTS: usize = 8;
const MAX_NEWTON_STEPS: usize = 30;
/// A system with more unknowns is not solved numerically.
const MAX_UNKNOWNS: usize = 30;
/// Well beyond what a refined root is right to.
const LEAST_BITS: usize = 256;

/// Whether each of the two lines holds at a point, or `None` where it is undefined.
#[derive(Clone, Copy)]
struct Truths {
    before: Option<bool>,
    after: Option<bool>,
}

impl Truths {
    fn are_defined(self) -> bool {
        self.before.is_some() && self.after.is_some()
    }

    fn finding(self) -> Option<Finding> {
        match (self.before == Some(true), self.after == Some(true)) {
            (true, false) => Some(Finding::Lost),
            (false, true) => Some(Finding::Gained),
            _ => None,
        }
    }
}

/// A step with one choice of stand-ins.
pub struct Search {
    before: Expr,
    after: Expr,
    given: Expr,
    unknowns: Vec<Symbol>,
    variables: Vec<Symbol>,
    /// Generic points that meet the assumptions, which those near the origin may not.
    assumed: Vec<Point>,
    evaluator: Evaluator,
    /// How many points had both lines defined.
    pub points: usize,
}

impl Search {
    pub fn new(step: &Step, instance: &Instance) -> Result<Self> {
        let (before, after, given) =
            (instance.of(&step.before)?, instance.of(&step.after)?, instance.assuming(&step.given)?);
        let variables = variables_of([&before, &after, &given]);
        let unknowns =
            variables.iter().copied().filter(|&variable| step.unknowns.contains(&Instance::origin(variable)));
        let mut evaluator = Evaluator::suited_to(&[&before, &after, &given], 2 * MAX_WORK);
        evaluator.arithmetic.bits = evaluator.arithmetic.bits.max(LEAST_BITS);
        let mut assumed = if given.is_one() { Vec::new() } else { generic_points_within(&given, &variables)? };
        assumed.truncate(SETTINGS);
        Ok(Self { before, after, given, unknowns: unknowns.collect(), variables, assumed, evaluator, points: 0 })
    }

    /// For such sums floating point must do, once the high-precision work is used up.
    pub fn has_long_sums(&self) -> bool {
        [&self.before, &self.after, &self.given].into_iter().any(Expr::has_fold)
    }

    pub fn was_precise(&self) -> bool {
        let ran_out = self.has_long_sums() && self.evaluator.work == 0;
        !ran_out && !has_floats([&self.before, &self.after, &self.given])
    }

    /// A difference counts only if it shows for generic values of the other symbols, but simple ones are reported.
    pub fn counterexample(&mut self) -> Result<Option<(Point, Finding)>> {
        let variables = self.variables.clone();
        let has_others = self.unknowns.len() < variables.len();
        let simple_settings = || simple_points(&variables).filter(|_| has_others);
        let mut fruitful = 0;
        let settings = self.signed_settings().into_iter().chain(generic_points(&variables).skip(SETTINGS));
        for setting in settings.chain(self.assumed.clone()).chain(simple_settings()) {
            let points = self.points;
            if let Some(generic) = self.differ_at(&setting)? {
                self.evaluator.work = MAX_WORK;
                let simple = simple_settings().take(SETTINGS).find_map(|setting| self.differ_at(&setting).transpose());
                return simple.unwrap_or(Ok(generic)).map(Some);
            }
            fruitful += usize::from(self.points > points);
            if !has_others || fruitful == SETTINGS {
                break;
            }
        }
        Ok(None)
    }

    /// Generic values with the signs of an orthogonal array, since many a step holds only for a positive factor.
    fn signed_settings(&self) -> Vec<Point> {
        let with_signs = |(row, mut point): (usize, Point)| {
            let others = point.iter_mut().filter(|(symbol, _)| !self.unknowns.contains(symbol));
            for ((_, value), column) in others.zip(SIGN_COLUMNS.iter().cycle()) {
                *value = if (row & column).count_ones().is_multiple_of(2) { value.abs() } else { value.abs().neg() };
            }
            point
        };
        generic_points(&self.variables).take(SETTINGS).enumerate().map(with_signs).collect()
    }

    /// A solution of one and not of the other, with the other symbols as in `setting`, if that leaves each a domain.
    fn differ_at(&mut self, setting: &Point) -> Result<Option<(Point, Finding)>> {
        let readings = self.readings(setting)?;
        interrupt::check()?;
        let truths = || readings.iter().map(|(_, truths)| truths);
        self.points += truths().filter(|truths| truths.are_defined()).count();
        if truths().all(|truths| truths.before.is_none()) || truths().all(|truths| truths.after.is_none()) {
            return Ok(None);
        }
        Ok(readings.into_iter().find_map(|(point, truths)| Some((point, truths.finding()?))))
    }

    /// `None` if the point cannot be used.
    fn truths(&mut self, point: &Point) -> Option<Truths> {
        self.evaluator.arithmetic.lenient = true;
        let [before, after, given] =
            [&self.before, &self.after, &self.given].map(|formula| match self.evaluator.at(point).holds(formula) {
                Err(Gap::Undefined) => Ok(None),
                truth => truth.map(Some),
            });
        self.evaluator.arithmetic.lenient = false;
        (given == Ok(Some(true))).then_some(Truths { before: before.ok()?, after: after.ok()? })
    }

    /// The solutions of either line, the thresholds and points between them, each with its truths.
    fn readings(&mut self, setting: &Point) -> Result<Vec<(Point, Truths)>> {
        let lines = [&self.before, &self.after];
        let mut survey = Survey::new(&lines, &self.given, &self.variables, Thresholds::DomainsAndKinks);
        let mut probes = survey.walk(setting, &self.unknowns)?;
        probes.sort_by_key(|probe| !probe.is_special());
        let plain = probes.iter().filter(|probe| survey.is_plain(probe));
        let mut readings = plain.filter_map(|probe| self.read(&survey, probe)).collect_vec();
        let in_setting = |point: &Point| {
            let chosen =
                point.iter().zip(setting).map(|(own, set)| if self.unknowns.contains(&own.0) { own } else { set });
            chosen.cloned().collect()
        };
        let generic = [setting].into_iter().chain(&self.assumed).map(in_setting).collect_vec();
        for point in self.solutions_of_systems(setting).into_iter().chain(generic) {
            readings.extend(self.truths(&point).map(|truths| (point, truths)));
        }
        Ok(readings)
    }

    fn read(&mut self, survey: &Survey, probe: &Probe) -> Option<(Point, Truths)> {
        if let Some(point) = survey.point(probe, &mut self.evaluator)
            && let Some(truths) = self.truths(&point)
        {
            return Some((point, truths));
        }
        if self.evaluator.work > 0 || !self.has_long_sums() || survey.fails(&self.given, probe) {
            return None;
        }
        let rough = Truths { before: survey.meets(&self.before, probe), after: survey.meets(&self.after, probe) };
        rough.are_defined().then(|| (survey.rough_point(probe), rough))
    }

    /// No line parallel to an axis meets the solutions of a system, so Newton's method looks for them.
    fn solutions_of_systems(&mut self, setting: &Point) -> Vec<Point> {
        let movable = self.variables.iter().positions(|variable| self.unknowns.contains(variable)).collect_vec();
        if !(2..=MAX_UNKNOWNS).contains(&movable.len()) {
            return Vec::new();
        }
        let systems =
            [&self.before, &self.after].into_iter().flat_map(alternatives).filter_map(|line| residuals(&line));
        let mut points = Vec::new();
        for system in systems.filter(|system| system.len() > 1) {
            let is_linear = system.iter().all(|residual| self.is_linear(residual));
            for start in generic_points(&self.variables).skip(1).take(if is_linear { 1 } else { STARTS }) {
                let mut point = setting.clone();
                movable.iter().for_each(|&k| point[k] = start[k].clone());
                points.extend(polish(&system, point, &movable, MAX_NEWTON_STEPS, &mut self.evaluator));
            }
        }
        points
    }

    fn is_linear(&self, residual: &Expr) -> bool {
        let is_fixed = |slope: Expr| !self.unknowns.iter().any(|&unknown| slope.depends_on(unknown));
        self.unknowns.iter().all(|&unknown| derivative(residual, &unknown.into()).is_ok_and(is_fixed))
    }

    /// The usual way to lose or gain such a solution, unless others are gained or lost too.
    pub fn cause(&mut self, point: &Point, finding: Finding) -> Option<&'static str> {
        let is_undefined = self.truths(point).is_some_and(|truths| !truths.are_defined());
        let readings = self.readings(point).ok()?;
        let is_one_sided = readings.iter().filter_map(|(_, truths)| truths.finding()).all(|other| other == finding);
        let is_of_equations =
            [&self.before, &self.after].into_iter().flat_map(alternatives).all(|line| residuals(&line).is_some());
        Some(match finding {
            Finding::Lost if is_undefined => "a solution was lost: this line is not defined there",
            _ if is_undefined => "a solution was gained: the line before is not defined there",
            _ if !is_one_sided || !is_of_equations => return None,
            Finding::Lost if readings.iter().all(|(_, truths)| truths.after != Some(true)) => return None,
            Finding::Lost => {
                "a solution was lost, as by dividing by something that can be zero, or taking one root of two"
            }
            _ => "a solution was gained, as by squaring, or multiplying by something that can be zero",
        })
    }
}

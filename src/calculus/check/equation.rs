//! Whether two equations, systems or inequalities have the same solutions.

use itertools::Itertools;

use super::assumed::Assumed;
use super::claim::Claim;
use super::precise::{Evaluator, Found, Gap, Point};
use super::sample::{Instance, Place, Survey, generic_points, polish, simple_points};
use super::trial::MAX_WORK;
use super::{Evidence, Finding, Judgement, Verdict, has_floats, proof, residuals, solution, variables_of};
use crate::calculus::polynomial::{Atoms, Budget, Polynomial};
use crate::calculus::{derivative, tidy};
use crate::diagnostic::{Result, interrupt};
use crate::expr::{Expr, Function, Node, Symbol};

/// How many choices of the other symbols are tried.
const SETTINGS: usize = 6;
const MAX_CONDITIONS: usize = 8;
const STARTS: usize = 8;
const MAX_NEWTON_STEPS: usize = 30;
/// A system with more unknowns is not solved numerically.
const MAX_UNKNOWNS: usize = 30;

/// Each of the two is a condition on the `unknowns`. The other symbols are taken to be in general position.
pub fn same_solutions(before: &Expr, after: &Expr, unknowns: &[Symbol], given: &Expr) -> Result<Judgement> {
    let values = Assumed::new(given, unknowns)?;
    let mut judgement = judge(&values.apply(before)?, &values.apply(after)?, unknowns, &values.apply(given)?)?;
    judgement.counterexample.iter_mut().try_for_each(|counterexample| values.complete(counterexample))?;
    Ok(judgement)
}

fn judge(before: &Expr, after: &Expr, unknowns: &[Symbol], given: &Expr) -> Result<Judgement> {
    let (mut points, mut is_precise, mut is_long) = (0, true, false);
    for instance in Instance::all(&[before, after], given)? {
        let mut search = Search::new(&instance, [before, after, given], unknowns)?;
        if let Some((point, finding)) = search.counterexample()? {
            let counterexample = Some(instance.counterexample(&point, finding));
            let hint =
                slip(before, after, unknowns, given)?.or_else(|| search.cause(&point, finding).map(String::from));
            return Ok(Judgement { counterexample, hint, ..Verdict::Differs.into() });
        }
        points += search.points;
        let ran_out = search.is_long && search.evaluator.work == 0;
        is_precise &= !ran_out && !has_floats(&search.formulas);
        is_long |= search.is_long;
    }
    let is_proved =
        (points > 0 || is_long) && !has_floats([before, after]) && proof::equivalent(before, after, unknowns, given);
    interrupt::check()?;
    let conditions = conditions([before, after], unknowns, given);
    Ok(match points {
        _ if is_proved => Judgement { conditions, ..Verdict::Proved.into() },
        0 => Verdict::Undecided.into(),
        _ => Judgement { conditions, evidence: Some(Evidence { points, is_precise }), ..Verdict::Agrees.into() },
    })
}

/// Whether each of the two lines holds at a point, or `None` where it is undefined.
type Truths = [Option<bool>; 2];

struct Search {
    /// Before, after, and what is given.
    formulas: [Expr; 3],
    unknowns: Vec<Symbol>,
    variables: Vec<Symbol>,
    evaluator: Evaluator,
    /// Whether there are sums, for which floating point must do once the high-precision work is used up.
    is_long: bool,
    /// How many points had both defined.
    points: usize,
}

impl Search {
    fn new(instance: &Instance, formulas: [&Expr; 3], unknowns: &[Symbol]) -> Result<Self> {
        let formulas = [instance.of(formulas[0])?, instance.of(formulas[1])?, instance.of(formulas[2])?];
        let variables = variables_of(&formulas);
        let is_unknown =
            |variable: &&Symbol| unknowns.iter().any(|name| variable.name().split('[').next() == Some(name.name()));
        let unknowns = variables.iter().filter(is_unknown).copied().collect();
        let mut evaluator = Evaluator::suited_to(&formulas.each_ref(), 2 * MAX_WORK);
        evaluator.arithmetic.set_precision(evaluator.arithmetic.bits().max(256), false);
        Ok(Self { is_long: formulas.iter().any(Expr::has_fold), formulas, unknowns, variables, evaluator, points: 0 })
    }

    /// A difference counts only if it shows for generic values of the other symbols, but simple ones are reported.
    fn counterexample(&mut self) -> Result<Option<(Point, Finding)>> {
        let variables = self.variables.clone();
        let has_others = self.unknowns.len() < variables.len();
        let mut fruitful = 0;
        for setting in generic_points(&variables).chain(simple_points(&variables).filter(|_| has_others)) {
            let points = self.points;
            if let Some(generic) = self.differ_at(&setting)? {
                self.evaluator.work = MAX_WORK;
                let mut simple = simple_points(&variables).take(SETTINGS).filter(|_| has_others);
                return Ok(simple
                    .find_map(|setting| self.differ_at(&setting).transpose())
                    .transpose()?
                    .or(Some(generic)));
            }
            fruitful += usize::from(self.points > points);
            if !has_others || fruitful == SETTINGS {
                break;
            }
        }
        Ok(None)
    }

    /// A solution of one and not of the other, with the other symbols as in `setting`.
    fn differ_at(&mut self, setting: &Point) -> Result<Option<(Point, Finding)>> {
        let (mut found, mut is_defined) = (None, [false; 2]);
        for (point, truths) in self.readings(setting)? {
            is_defined = [0, 1].map(|k| is_defined[k] || truths[k].is_some());
            self.points += usize::from(truths.iter().all(Option::is_some));
            found = found.or(finding(truths).map(|finding| (point, finding)));
        }
        interrupt::check()?;
        Ok(found.filter(|_| is_defined == [true; 2]))
    }

    /// Fails if the point cannot be used.
    fn truths(&mut self, point: &Point) -> Found<Truths> {
        self.evaluator.arithmetic.lenient = true;
        let [before, after, given] =
            self.formulas.each_ref().map(|formula| match self.evaluator.at(point).holds(formula) {
                Err(Gap::Undefined) => Ok(None),
                truth => truth.map(Some),
            });
        self.evaluator.arithmetic.lenient = false;
        if given? == Some(true) { Ok([before?, after?]) } else { Err(Gap::Undefined) }
    }

    /// The solutions of either, the thresholds and points between them, each with its truths.
    fn readings(&mut self, setting: &Point) -> Result<Vec<(Point, Truths)>> {
        let [before, after, given] = self.formulas.clone();
        let mut survey = Survey::new(&[&before, &after], &given, &self.variables, true);
        let mut probes = survey.walk(setting, &self.unknowns)?;
        probes.sort_by_key(|probe| probe.place == Place::Between);
        let mut readings = Vec::new();
        for probe in probes.iter().filter(|probe| survey.is_plain(probe)) {
            let point = survey.point(probe, &mut self.evaluator);
            match point.map(|point| self.truths(&point).map(|truths| (point, truths))) {
                Some(Ok(reading)) => readings.push(reading),
                _ if self.evaluator.work > 0 || survey.meets(&given, probe) == Some(false) => {}
                _ => {
                    let truths = [&before, &after].map(|formula| survey.meets(formula, probe));
                    readings
                        .extend((self.is_long && !truths.contains(&None)).then(|| (survey.rough_point(probe), truths)));
                }
            }
        }
        for point in self.solutions_of_systems(setting).into_iter().chain([setting.clone()]) {
            readings.extend(self.truths(&point).ok().map(|truths| (point, truths)));
        }
        Ok(readings)
    }

    fn solutions_of_systems(&mut self, setting: &Point) -> Vec<Point> {
        let [before, after, _] = &self.formulas;
        let mut points = Vec::new();
        let movable = self.variables.iter().positions(|variable| self.unknowns.contains(variable)).collect_vec();
        let systems = [before, after].into_iter().flat_map(alternatives).filter_map(|system| residuals(&system));
        for system in systems.filter(|system| (2..=MAX_UNKNOWNS).contains(&movable.len()) && system.len() > 1) {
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

    fn cause(&mut self, point: &Point, finding: Finding) -> Option<&'static str> {
        let truths = self.truths(point).unwrap_or([Some(true); 2]);
        let mut readings = self.readings(point).ok()?.into_iter();
        let is_one_sided = readings.all(|(_, truths)| self::finding(truths).is_none_or(|other| other == finding));
        match (finding, truths.contains(&None)) {
            (Finding::Lost, true) => Some("a solution was lost: this line is not defined there"),
            (_, true) => Some("a solution was gained: the line before is not defined there"),
            _ if !is_one_sided => None,
            (Finding::Lost, _) => {
                Some("a solution was lost, as by dividing by something that can be zero, or taking one root of two")
            }
            _ => Some("a solution was gained, as by squaring, or multiplying by something that can be zero"),
        }
    }
}

fn finding(truths: Truths) -> Option<Finding> {
    match truths.map(|truth| truth == Some(true)) {
        [true, false] => Some(Finding::Lost),
        [false, true] => Some(Finding::Gained),
        _ => None,
    }
}

/// The conditions that `or` joins.
fn alternatives(condition: &Expr) -> Vec<Expr> {
    condition
        .as_call(Function::Or)
        .map_or_else(|| vec![condition.clone()], |parts| parts.iter().flat_map(alternatives).collect())
}

/// Where both lines are linear, the slip is that between their solutions.
fn slip(before: &Expr, after: &Expr, unknowns: &[Symbol], given: &Expr) -> Result<Option<String>> {
    let solve = |equation: &Expr| match (&residuals(equation)?[..], unknowns) {
        ([residual], &[unknown]) => Some(solution(residual, unknown)?.0),
        _ => None,
    };
    let Some((left, right)) = solve(before).zip(solve(after)) else { return Ok(None) };
    let (left, unknown) = (tidy(&left), unknowns[0]);
    let is_solved = matches!(after.node(), Node::Call(_, sides) if sides[0].as_symbol() == Some(unknown));
    let claim = Claim { left, right, test: None, given: given.clone(), is_rounded: false };
    let hint = if is_solved && !claim.left.is_constant() { claim.judge()?.hint } else { None };
    Ok(hint.or_else(|| {
        (claim.left.tree_size() < 30).then(|| format!("the line before gives `{unknown} = {}`", claim.left))
    }))
}

/// What one line needs in order to be defined, or has as a factor free of the unknowns, and the other does not.
fn conditions(lines: [&Expr; 2], unknowns: &[Symbol], given: &Expr) -> Vec<Expr> {
    let needs =
        lines.map(|line| [Survey::requirements(line), fixed_factors(line, unknowns).unwrap_or_default()].concat());
    let mut kept: Vec<Expr> = Vec::new();
    for (mine, theirs) in [(&needs[1], &needs[0]), (&needs[0], &needs[1])] {
        let is_free =
            |need: &&Expr| need.free_symbols().iter().all(|&symbol| lines.iter().any(|line| line.depends_on(symbol)));
        for need in mine
            .iter()
            .filter(is_free)
            .filter(|need| !need.is_constant() && !theirs.contains(need))
            .take(MAX_CONDITIONS)
        {
            let known = kept.iter().chain(theirs).fold(given.clone(), |known, need| known.with(Function::And, need));
            kept.extend((!proof::equal(need, &Expr::one(), &known)).then(|| need.clone()));
        }
    }
    kept
}

/// That each factor of an equation which is free of the unknowns is not zero.
fn fixed_factors(equation: &Expr, unknowns: &[Symbol]) -> Option<Vec<Expr>> {
    let (mut atoms, budget) = (Atoms::default(), Budget::new(proof::MAX_STEPS / 10));
    let residual = residuals(equation)?.into_iter().exactly_one().ok()?;
    let numerator = atoms.fraction(&residual, &budget).ok()?.numerator().clone();
    let coefficients =
        numerator.collect(|variable| unknowns.iter().any(|&unknown| atoms.atom(variable).depends_on(unknown)));
    let (_, factors) = Polynomial::gcd_of_all(coefficients.into_values(), &budget).ok()?.square_free(&budget).ok()?;
    Some(factors.iter().map(|(factor, _)| atoms.expr(factor).with(Function::NotEqual, 0)).collect())
}

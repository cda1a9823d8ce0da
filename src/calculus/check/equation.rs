//! Whether two equations, systems or inequalities have the same solutions.

use itertools::Itertools;

use super::claim::Claim;
use super::precise::{Evaluator, Found, Gap, Point};
use super::sample::{Instance, Place, Survey, generic_points, polish, simple_points};
use super::trial::MAX_WORK;
use super::{Evidence, Finding, Judgement, Verdict, conjuncts, proof, solution, variables_of};
use crate::calculus::polynomial::{Atoms, Budget, Polynomial};
use crate::diagnostic::{Result, interrupt};
use crate::expr::{Expr, Function, Node, Symbol, postorder};

/// How many choices of the other symbols are tried.
const SETTINGS: usize = 6;
const STARTS: usize = 8;
const MAX_NEWTON_STEPS: usize = 30;
/// A system with more unknowns is not solved numerically.
const MAX_UNKNOWNS: usize = 30;

/// Each of the two is a condition on the `unknowns`. The other symbols are taken to be in general position.
pub fn same_solutions(before: &Expr, after: &Expr, unknowns: &[Symbol], given: &Expr) -> Result<Judgement> {
    let (mut points, mut is_exact) = (0, true);
    for instance in Instance::all(&[before, after], given)? {
        let mut search = Search::new(&instance, [before, after, given], unknowns)?;
        if let Some((point, finding)) = search.counterexample()? {
            let counterexample = Some(instance.counterexample(&point, finding));
            let hint =
                slip(before, after, unknowns, given)?.or_else(|| search.cause(&point, finding).map(String::from));
            return Ok(Judgement { counterexample, hint, ..Verdict::Differs.into() });
        }
        points += search.points;
        is_exact &= search.formulas.iter().all(Expr::is_exact);
    }
    let is_proved = points > 0 && proof::equivalent(before, after, unknowns, given);
    interrupt::check()?;
    let conditions = divisors(before, after, unknowns, given).unwrap_or_default();
    Ok(match points {
        0 => Verdict::Undecided.into(),
        _ if is_proved => Judgement { conditions, ..Verdict::Proved.into() },
        _ => Judgement {
            conditions,
            evidence: Some(Evidence { points, is_precise: is_exact }),
            ..Verdict::Agrees.into()
        },
    })
}

/// What is zero in each equation of a system, if that is what the condition is.
pub fn residuals(system: &Expr) -> Option<Vec<Expr>> {
    conjuncts(system)
        .iter()
        .map(|equation| equation.as_call(Function::Equal).map(|sides| &sides[0] - &sides[1]))
        .collect()
}

struct Search {
    /// Before, after, and what is given.
    formulas: [Expr; 3],
    unknowns: Vec<Symbol>,
    variables: Vec<Symbol>,
    evaluator: Evaluator,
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
        Ok(Self { formulas, unknowns, variables, evaluator, points: 0 })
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
        let mut candidates = self.candidates(setting)?;
        // Solutions come first, since they make the best counterexamples.
        candidates.push(setting.clone());
        let (mut found, mut is_defined) = (None, [false; 2]);
        for point in candidates {
            let Ok(truths) = self.truths(&point) else { continue };
            is_defined = [0, 1].map(|k| is_defined[k] || truths[k].is_some());
            self.points += usize::from(truths.iter().all(Option::is_some));
            match truths.map(|truth| truth == Some(true)) {
                [true, false] => found = found.or(Some((point, Finding::Lost))),
                [false, true] => found = found.or(Some((point, Finding::Gained))),
                _ => {}
            }
        }
        interrupt::check()?;
        Ok(found.filter(|_| is_defined == [true; 2]))
    }

    /// Whether each holds, or `None` where it is undefined. Fails if the point cannot be used.
    fn truths(&mut self, point: &Point) -> Found<[Option<bool>; 2]> {
        self.evaluator.arithmetic.lenient = true;
        let [before, after, given] =
            self.formulas.each_ref().map(|formula| match self.evaluator.at(point).holds(formula) {
                Err(Gap::Undefined) => Ok(None),
                truth => truth.map(Some),
            });
        self.evaluator.arithmetic.lenient = false;
        if given? == Some(true) { Ok([before?, after?]) } else { Err(Gap::Undefined) }
    }

    fn candidates(&mut self, setting: &Point) -> Result<Vec<Point>> {
        let [before, after, given] = &self.formulas;
        let mut survey = Survey::new(&[before, after], given, &self.variables, true);
        let mut probes = survey.walk(setting, &self.unknowns)?;
        probes.sort_by_key(|probe| probe.place == Place::Between);
        // Far from a zero, a side that merely tends to the other would pass for a solution.
        let is_equation =
            |formula: &Expr| postorder([formula]).iter().any(|part| part.as_call(Function::Equal).is_some());
        let is_usable = |probe: &&_| !(is_equation(before) && is_equation(after)) || survey.is_plain(probe);
        let mut points =
            probes.iter().filter(is_usable).filter_map(|probe| survey.point(probe, &mut self.evaluator)).collect_vec();

        let movable = self.variables.iter().positions(|variable| self.unknowns.contains(variable)).collect_vec();
        let systems = [before, after].into_iter().flat_map(alternatives).filter_map(|system| residuals(&system));
        for system in systems.filter(|system| (2..=MAX_UNKNOWNS).contains(&movable.len()) && system.len() > 1) {
            let is_linear = system.iter().all(|r| {
                self.unknowns.iter().all(|&x| {
                    !r.depends_on(x)
                        || solution(r, x).is_some_and(|(_, slope)| self.unknowns.iter().all(|&y| !slope.depends_on(y)))
                })
            });
            for start in generic_points(&self.variables).skip(1).take(if is_linear { 1 } else { STARTS }) {
                let mut point = setting.clone();
                movable.iter().for_each(|&k| point[k] = start[k].clone());
                points.extend(polish(&system, point, &movable, MAX_NEWTON_STEPS, &mut self.evaluator));
            }
        }
        Ok(points)
    }

    fn cause(&mut self, point: &Point, finding: Finding) -> Option<&'static str> {
        let truths = self.truths(point).ok()?;
        let other = if finding == Finding::Lost { Finding::Gained } else { Finding::Lost };
        let candidates = self.candidates(point).ok()?;
        let is_one_sided = candidates.iter().filter_map(|point| self.truths(point).ok()).all(|truths| {
            truths.map(|truth| truth == Some(true)) != [other == Finding::Lost, other == Finding::Gained]
        });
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
    let (left, unknown) = (crate::calculus::tidy(&left), unknowns[0]);
    let is_solved = matches!(after.node(), Node::Call(_, sides) if sides[0].as_symbol() == Some(unknown));
    let claim = Claim { left, right, test: None, given: given.clone(), is_rounded: false };
    let hint = if is_solved && !claim.left.is_constant() { claim.judge()?.hint } else { None };
    Ok(hint.or_else(|| {
        (claim.left.tree_size() < 30).then(|| format!("the line before gives `{unknown} = {}`", claim.left))
    }))
}

/// What the step divides or multiplies by, or needs in order to be defined, that is free of the unknowns.
fn divisors(before: &Expr, after: &Expr, unknowns: &[Symbol], given: &Expr) -> Option<Vec<Expr>> {
    let is_fixed = |formula: &Expr| !unknowns.iter().any(|&unknown| formula.depends_on(unknown));
    let (mut atoms, budget) = (Atoms::default(), Budget::new(proof::MAX_STEPS / 10));
    let mut needs = |condition: &Expr| {
        let mut needs = Survey::requirements(condition);
        if let Some([residual]) = residuals(condition).as_deref() {
            let numerator = atoms.fraction(residual, &budget).ok()?.numerator().clone();
            let content =
                Polynomial::gcd_of_all(numerator.collect(|v| !is_fixed(atoms.atom(v))).into_values(), &budget).ok()?;
            let factors = content.square_free(&budget).ok()?.1;
            needs.extend(factors.iter().map(|(factor, _)| atoms.expr(factor).with(Function::NotEqual, 0)));
        }
        Some(needs.into_iter().filter(|need| is_fixed(need) && !need.is_constant()).collect_vec())
    };
    let (mine, theirs) = (needs(before)?, needs(after)?);
    let (before, after) = (Survey::requirements(before), Survey::requirements(after));
    let is_shared =
        |need: &Expr| before.contains(need) || mine.contains(need) && theirs.contains(need) && !after.contains(need);
    let mut kept: Vec<Expr> = Vec::new();
    for need in theirs.iter().chain(&mine).filter(|need| !is_shared(need)) {
        let known = kept.iter().fold(given.clone(), |known, need| known.with(Function::And, need));
        kept.extend((!proof::equal(need, &Expr::one(), &known)).then(|| need.clone()));
    }
    Some(kept)
}

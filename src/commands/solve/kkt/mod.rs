//! `stationary f where ...`: every KKT point, case by case, and the kind of each.

mod listing;
mod working;

use std::cmp::Ordering;
use std::sync::Arc;

use itertools::Itertools;

use super::Posed;
use super::lagrangian::Origin;
use crate::calculus::lagrange::{Admission, Lagrangian, Solution, sign};
use crate::calculus::value;
use crate::diagnostic::{Result, interrupt};
use crate::expr::{Expr, Signature, Symbol};
use crate::optimize::stationary::{ranges, search};
use crate::optimize::verdict::{Scales, Standard, examine};
use crate::optimize::{Bounds, Compiled, Problem, Sense};
use crate::output::Text;
use crate::past_limit;

/// The most cases that are searched numerically.
const MOST_SEARCHED: usize = 64;
/// Multipliers are searched for up to this size.
const LARGEST_MULTIPLIER: f64 = 1e4;

pub struct Analysis<'a> {
    posed: &'a Posed<'a>,
    lagrangian: Lagrangian,
    origins: Vec<Origin>,
    cases: Vec<Case>,
    points: Vec<Point>,
    /// Those that meet the conditions with every inequality's sign reversed.
    for_maximum: Vec<Solution>,
    is_complete: bool,
    notes: Vec<String>,
}

struct Case {
    active: Vec<usize>,
    solutions: Vec<Solution>,
    is_searched: bool,
}

struct Point {
    solution: Solution,
    f: Expr,
    /// On its symbols.
    conditions: Vec<Expr>,
    /// `None` if it has symbols in it.
    x: Option<Vec<f64>>,
    kind: Option<&'static str>,
}

impl<'a> Analysis<'a> {
    pub fn new(posed: &'a Posed<'a>) -> Result<Self> {
        let (lagrangian, origins) = posed.lagrangian(Sense::Minimize)?;
        let problem = posed.problem(Sense::Minimize).and_then(|(_, problem)| problem.by_multipliers());
        let (cases, points, for_maximum, notes) = Default::default();
        let mut all = Self { posed, lagrangian, origins, cases, points, for_maximum, is_complete: true, notes };
        let actives = all.lagrangian.cases()?;
        for active in &actives {
            let case = all.solve(active, &problem)?;
            case.solutions.iter().try_for_each(|solution| all.consider(solution, problem.as_ref().ok()))?;
            all.cases.push(case);
        }
        for active in &actives {
            match all.lagrangian.irregular(active) {
                Ok(found) => {
                    let isolated = found.iter().filter(|solution| solution.x.iter().all(Expr::is_constant));
                    isolated.into_iter().try_for_each(|solution| all.consider(solution, problem.as_ref().ok()))?;
                }
                Err(_) if all.is_complete => {
                    all.notes.push("It is not known whether the constraints' gradients are dependent or missing somewhere, where a minimum need have no multipliers.".into());
                }
                Err(_) => {}
            }
            interrupt::check()?;
        }
        all.points.sort_by(|a, b| a.x.partial_cmp(&b.x).unwrap_or(Ordering::Equal));
        all.notes = all.notes.into_iter().unique().collect();
        Ok(all)
    }

    /// Exactly if it can be, and otherwise by Newton's method from many starts.
    fn solve(&mut self, active: &[usize], problem: &Result<Problem>) -> Result<Case> {
        let error = match self.lagrangian.solve(active) {
            Ok((solutions, is_complete, notes)) => {
                self.is_complete &= is_complete;
                self.notes.extend(notes.into_iter().filter(|_| !solutions.is_empty() || !is_complete));
                return Ok(Case { active: active.to_vec(), solutions, is_searched: false });
            }
            Err(error) => error,
        };
        interrupt::check()?;
        let Ok(problem) = problem else { return Err(error) };
        if self.cases.iter().filter(|case| case.is_searched).count() == MOST_SEARCHED {
            past_limit!("more cases than the limit of {MOST_SEARCHED} have no exact solution; use `minimize`");
        }
        let unknowns = Signature::scalars(self.lagrangian.unknowns(active));
        let whole = Problem::new(Arc::new(Compiled::new(&self.lagrangian.of_rows(active.iter().copied()), &unknowns)?));
        let wide = |(lower, upper): (f64, f64)| if lower == upper { Bounds::OPEN } else { (lower, upper) };
        let mut limits = ranges(&(0..problem.dimension()).map(|j| wide(problem.bounds.of(j))).collect_vec());
        let searched =
            self.lagrangian.variables.iter().zip(&limits).map(|(x, (lower, upper))| format!("{x} = {lower}..{upper}"));
        self.notes.push(format!("Searched numerically over {}; there may be others.", searched.format(", ")));
        self.is_complete = false;
        limits.extend(active.iter().map(|_| (-LARGEST_MULTIPLIER, LARGEST_MULTIPLIER)));
        let solution = |(found, _): (Vec<f64>, _)| {
            self.lagrangian.solution(active, &found.into_iter().map(Expr::float).collect_vec(), false)
        };
        Ok(Case {
            active: active.to_vec(),
            solutions: search(&whole, &limits)?.into_iter().map(solution).try_collect()?,
            is_searched: true,
        })
    }

    /// Lists a solution, unless it fails a condition or is listed already.
    fn consider(&mut self, solution: &Solution, problem: Option<&Problem>) -> Result<()> {
        let is_same = |other: &Solution| {
            let is_exact = solution.is_exact && other.is_exact;
            solution.x.iter().zip(&other.x).all(|(a, b)| sign(&(a - b), is_exact) == Some(Ordering::Equal))
        };
        let Admission::Admitted(conditions) = self.lagrangian.admit(solution, 1) else {
            let is_new = !self.for_maximum.iter().any(is_same);
            self.for_maximum.extend(
                (is_new && matches!(self.lagrangian.admit(solution, -1), Admission::Admitted(_)))
                    .then(|| solution.clone()),
            );
            return Ok(());
        };
        if !self.points.iter().any(|point| is_same(&point.solution)) {
            let x: Option<Vec<f64>> = solution.x.iter().map(|x| x.is_constant().then(|| value(x).ok())?).collect();
            let verdict = problem
                .zip(x.as_ref())
                .and_then(|(problem, x)| examine(problem, x, &Scales::new(x, []), Standard::Final));
            let kind = verdict
                .map(|verdict| verdict.status)
                .filter(|status| status.is_stationary())
                .map(|status| status.name());
            let f = self.lagrangian.at(&solution.x, &self.lagrangian.f)?;
            self.points.push(Point { solution: solution.clone(), f, conditions, x, kind });
        }
        Ok(())
    }
}

/// `x = 1, y = 2`
fn assignments<'e>(names: impl IntoIterator<Item = Symbol>, values: impl IntoIterator<Item = &'e Expr>) -> Text {
    let pairs = names.into_iter().zip(values).enumerate();
    pairs.fold(Default::default(), |text, (k, (name, value))| {
        text.plain(if k == 0 { "" } else { ", " }).math(&Expr::symbol(name)).plain(" = ").math(value)
    })
}

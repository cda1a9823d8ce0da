//! The Lagrangian of a small problem, and its KKT points by exact algebra, one case for each set of active constraints.

mod dual;

use std::cmp::Ordering;

pub use dual::Dual;
use itertools::Itertools;

use super::domain::{as_comparison, requirements};
use super::precise::{self, is_undefined};
use super::{degree, derivative, simplify, solve, stationary_points, tidy};
use crate::diagnostic::Result;
use crate::expr::{Expr, Function, Substitution, Symbol, postorder};
use crate::past_limit;

const MAX_CASES: usize = 2000;

pub struct Lagrangian {
    pub f: Expr,
    pub variables: Vec<Symbol>,
    pub rows: Vec<Row>,
}

pub struct Row {
    /// What its multiplier multiplies: an inequality's smaller side less its larger, an equation's right side less its left.
    pub formula: Expr,
    pub is_equation: bool,
    pub is_strict: bool,
    pub multiplier: Symbol,
}

/// A solution of one case's equations.
#[derive(Clone)]
pub struct Solution {
    pub x: Vec<Expr>,
    /// One for each row. Empty at a point where there are none.
    pub multipliers: Vec<Expr>,
    /// Each row's formula there.
    pub values: Vec<Expr>,
    pub is_exact: bool,
}

/// Whether a solution meets the conditions that are inequalities.
pub enum Admission {
    /// Provided that these conditions on its symbols hold.
    Admitted(Vec<Expr>),
    Breaks(usize),
    NegativeMultiplier(usize),
}

impl Lagrangian {
    /// The multipliers are `lambda1`, `lambda2` and so on.
    pub fn new(f: Expr, variables: Vec<Symbol>, rows: Vec<(Expr, bool)>) -> Self {
        let is_taken = |symbol| {
            variables.contains(&symbol) || f.depends_on(symbol) || rows.iter().any(|(row, _)| row.depends_on(symbol))
        };
        let names = (1..)
            .map(|k| Symbol::new(&format!("lambda{k}")))
            .filter(|&name| !is_taken(name))
            .take(rows.len())
            .collect_vec();
        let row = |((formula, is_equation), multiplier)| Row { formula, is_equation, is_strict: false, multiplier };
        Self { rows: rows.into_iter().zip(names).map(row).collect(), f, variables }
    }

    /// With the terms of these rows only.
    pub fn of_rows(&self, rows: impl IntoIterator<Item = usize>) -> Expr {
        &self.f + Expr::sum(rows.into_iter().map(|i| &self.rows[i].formula * self.rows[i].multiplier))
    }

    pub fn formula(&self) -> Expr {
        self.of_rows(0..self.rows.len())
    }

    pub fn slopes(&self, of: &Expr) -> Result<Vec<Expr>> {
        self.variables.iter().map(|&x| derivative(of, &x.into())).collect()
    }

    /// The rows that are active in each case. More inequalities than variables are never needed (Carathéodory).
    pub fn cases(&self) -> Result<Vec<Vec<usize>>> {
        let (equations, inequalities): (Vec<usize>, Vec<usize>) =
            (0..self.rows.len()).partition(|&i| self.rows[i].is_equation);
        let subsets = (0..=self.variables.len().min(inequalities.len()))
            .flat_map(|size| inequalities.iter().copied().combinations(size));
        let cases = subsets
            .map(|chosen| [&equations[..], &chosen].concat().into_iter().sorted().collect())
            .take(MAX_CASES + 1)
            .collect_vec();
        if cases.len() > MAX_CASES {
            past_limit!(
                "these inequalities make more cases than the limit of {MAX_CASES}; `minimize` takes any number"
            );
        }
        Ok(cases)
    }

    /// The variables, and the multipliers of the `active` rows.
    pub fn unknowns(&self, active: &[usize]) -> Vec<Symbol> {
        self.variables.iter().copied().chain(active.iter().map(|&i| self.rows[i].multiplier)).collect()
    }

    /// Every solution of a case, whether those are known to be all, and what they assume.
    pub fn solve(&self, active: &[usize]) -> Result<(Vec<Solution>, bool, Vec<String>)> {
        let formula = self.of_rows(active.iter().copied());
        let equations = self.slopes(&formula)?.into_iter().chain(active.iter().map(|&i| self.rows[i].formula.clone()));
        let (found, is_complete) = stationary_points(&formula, &equations.collect_vec(), &self.unknowns(active))?;
        let solutions = found.points.iter().map(|values| self.solution(active, values, found.exact)).try_collect()?;
        let is_about_multipliers =
            |note: &String| active.iter().any(|&i| note.contains(&format!("{} is free", self.rows[i].multiplier)));
        Ok((solutions, is_complete, found.notes.into_iter().filter(|note| !is_about_multipliers(note)).collect()))
    }

    /// From the values of a case's unknowns. A multiplier that is free, since a constraint is redundant, is taken as 0.
    pub fn solution(&self, active: &[usize], values: &[Expr], is_exact: bool) -> Result<Solution> {
        let (x, own) = values.split_at(self.variables.len());
        let free = self.rows.iter().map(|row| row.multiplier).filter(|&name| x.iter().all(|x| !x.depends_on(name)));
        let zeros: Substitution = free.map(|name| (name, Expr::zero())).collect();
        let mut multipliers = vec![Expr::zero(); self.rows.len()];
        for (&i, value) in active.iter().zip(own) {
            multipliers[i] = zeros.apply(value)?;
        }
        let value =
            |(i, row): (usize, &Row)| if active.contains(&i) { Ok(Expr::zero()) } else { self.at(x, &row.formula) };
        Ok(Solution {
            x: x.to_vec(),
            multipliers,
            values: self.rows.iter().enumerate().map(value).try_collect()?,
            is_exact,
        })
    }

    pub fn at(&self, x: &[Expr], formula: &Expr) -> Result<Expr> {
        let value = Substitution::from_iter(self.variables.iter().copied().zip(x.iter().cloned())).apply(formula)?;
        if is_undefined(&value) { Ok(value) } else { simplify(&value) }
    }

    /// The points of a case where the constraints' gradients are dependent or missing, so that Lagrange's method may
    /// miss them.
    pub fn irregular(&self, active: &[usize]) -> Result<Vec<Solution>> {
        let mut found = Vec::new();
        for &first in
            active.iter().filter(|&&i| degree(&self.rows[i].formula, &self.variables).is_none_or(|degree| degree > 1))
        {
            let others = active.iter().copied().filter(|&i| i != first).collect_vec();
            let combination = self.of_rows(others.iter().copied()) - &self.f + &self.rows[first].formula;
            let dependent = (self.slopes(&combination)?, self.unknowns(&others));
            let missing =
                self.breaks(&self.rows[first].formula)?.into_iter().map(|gap| (vec![gap], self.variables.clone()));
            for (mut equations, unknowns) in missing.chain([dependent]) {
                equations.extend(active.iter().map(|&i| self.rows[i].formula.clone()));
                let solutions = solve(&equations, &unknowns)?;
                for values in solutions.points {
                    let solution = self.solution(active, &values[..self.variables.len()], solutions.exact)?;
                    found.extend(
                        (!is_undefined(&self.at(&solution.x, &self.f)?))
                            .then_some(Solution { multipliers: Vec::new(), ..solution }),
                    );
                }
            }
        }
        Ok(found)
    }

    /// What is 0 where a formula has a value but no gradient.
    fn breaks(&self, formula: &Expr) -> Result<Vec<Expr>> {
        let needs = self.slopes(formula)?.iter().flat_map(requirements).collect_vec();
        let own = requirements(formula);
        let edges = needs.iter().filter(|need| !own.contains(need)).filter_map(as_comparison).map(|(_, gap)| gap);
        let kinks = postorder([formula]).into_iter().filter_map(|part| Some(part.as_call(Function::Abs)?[0].clone()));
        Ok(edges.chain(kinks).filter(|gap| self.variables.iter().any(|&x| gap.depends_on(x))).unique().collect())
    }

    /// `direction` is 1 for the conditions of a minimum, and -1 for those of a maximum.
    pub fn admit(&self, solution: &Solution, direction: i64) -> Admission {
        let inequalities = || (0..self.rows.len()).filter(|&i| !self.rows[i].is_equation);
        let slacks = inequalities().map(|i| (solution.values[i].negated(), Admission::Breaks(i)));
        let prices = inequalities()
            .filter_map(|i| Some((solution.multipliers.get(i)? * direction, Admission::NegativeMultiplier(i))));
        let mut conditions = Vec::new();
        for (value, failure) in slacks.chain(prices) {
            let is_strict = matches!(failure, Admission::Breaks(i) if self.rows[i].is_strict);
            match sign(&value, solution.is_exact) {
                _ if is_undefined(&value) => return failure,
                Some(Ordering::Equal) if is_strict => return failure,
                None if is_strict && !value.sign().is_positive() => {
                    conditions.push(Expr::zero().with(Function::Less, tidy(&value)))
                }
                Some(Ordering::Less) => return failure,
                None if !value.sign().is_nonnegative() => {
                    conditions.push(Expr::zero().with(Function::LessEqual, tidy(&value)))
                }
                _ => {}
            }
        }
        Admission::Admitted(conditions)
    }
}

/// What is left of 0 in a rounded solution counts as 0.
pub fn sign(value: &Expr, is_exact: bool) -> Option<Ordering> {
    match value.approximation() {
        Some(near) if !is_exact && near.value.abs() < 1e-10 => Some(Ordering::Equal),
        _ if value.sign().is_negative() => Some(Ordering::Less),
        _ => value.is_constant().then(|| precise::sign(value))?,
    }
}

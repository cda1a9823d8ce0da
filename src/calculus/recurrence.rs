//! Linear recurrences of first order, solved by variation of constants.

use itertools::Itertools;

use super::check::is_zero;
use super::summation::{Closed, closed};
use super::sums::constants_in_front;
use super::{derivative, simplify, solve, tidy};
use crate::diagnostic::Result;
use crate::expr::{Domain, Expr, FoldKind, Function, Substitution, Symbol, cancel, rewrite};

/// One sequence. In `next`, which gives it after a step, `before` stands for it before that step.
#[derive(Clone)]
pub struct Recurrence {
    pub before: Symbol,
    pub start: Expr,
    pub next: Expr,
}

/// Each sequence after `t` steps, for `t` from 1. `None` unless the system is linear, and is one sequence or has
/// constant coefficients and distinct eigenvalues.
pub fn solve_recurrences(system: &[Recurrence], t: Symbol) -> Result<Option<Vec<Closed>>> {
    let at_rest: Substitution = system.iter().map(|each| (each.before, Expr::zero())).collect();
    let (mut matrix, mut inputs) = (Vec::new(), Vec::new());
    for Recurrence { next, .. } in system {
        let slope = |by: &Recurrence| derivative(next, &by.before.into()).map(|slope| tidy(&slope));
        let row: Vec<Expr> = system.iter().map(slope).try_collect()?;
        // A jump leaves no trace in the slope.
        let holds_state = |part: &Expr| system.iter().any(|each| part.depends_on(each.before));
        let next = cancel(next)?;
        if row.iter().any(holds_state) || next.has_part(|part| part.called().is_some() && holds_state(part)) {
            return Ok(None);
        }
        inputs.push(cancel(&at_rest.apply(&next)?)?);
        matrix.push(row);
    }
    let is_taken = |symbol| symbol == t || system.iter().any(|each| each.next.depends_on(symbol));
    let i = Symbol::fresh("i", is_taken);
    let j = Symbol::fresh("j", |symbol| symbol == i || is_taken(symbol));
    let mut conditions = Vec::new();
    // What is left after step t of a unit that was there after step i.
    let carried = match &matrix[..] {
        [row] if row[0].is_zero() => return Ok(Some(vec![Closed { value: inputs.remove(0), conditions }])),
        [row] if row[0].depends_on(t) => {
            let later = Domain::Range(Expr::from(i) + 1, t.into());
            vec![vec![Expr::fold(FoldKind::Product, j, later, row[0].replace(t, &j.into()))]]
        }
        [row] => vec![vec![row[0].pow(Expr::from(t) - i)]],
        [top, bottom] if !matrix.iter().flatten().any(|entry| entry.depends_on(t)) => {
            match power([top, bottom], &(Expr::from(t) - i), &mut conditions)? {
                Some(power) => power,
                None => return Ok(None),
            }
        }
        _ => return Ok(None),
    };
    let solution = |row: &Vec<Expr>| {
        let from_start = row.iter().zip(system).filter(|(_, each)| !each.start.is_zero());
        let from_start = Expr::sum(from_start.map(|(left, each)| left.replace(i, &Expr::zero()) * &each.start));
        let from_inputs = row.iter().zip(&inputs).filter(|(_, input)| !input.is_zero()).map(|(left, input)| {
            let steps = Domain::Range(Expr::one(), t.into());
            let sum = |term: &Expr| Expr::fold(FoldKind::Sum, i, steps.clone(), left * term.replace(t, &i.into()));
            if input.has_fold() {
                Expr::sum(input.terms().iter().flat_map(sums_apart).map(|term| sum(&term)))
            } else {
                sum(input)
            }
        });
        let from_start = if system.len() > 1 { simplify(&from_start)? } else { from_start };
        let total = closed(&(from_start + Expr::sum(from_inputs)))?;
        let value = rewrite(&total.value, |part| Ok(part.as_fold().map_or(part.clone(), constants_in_front)))?;
        Ok(Closed { value: cancel(&value)?, conditions: [conditions.clone(), total.conditions].concat() })
    };
    carried.iter().map(solution).try_collect().map(Some)
}

/// The terms of `c*(sum(...) + g)`, so that each sum may change places with one around it.
fn sums_apart(term: &Expr) -> Vec<Expr> {
    let (brackets, others): (Vec<_>, Vec<_>) =
        term.factors().iter().cloned().partition(|part| part.is_sum() && part.has_fold());
    let [bracket] = &brackets[..] else { return vec![term.clone()] };
    bracket.terms().iter().map(|inner| inner * Expr::product(others.clone())).collect()
}

/// A power of a 2 by 2 matrix by Sylvester's formula: `(pᵏ(A - q) - qᵏ(A - p))/(p - q)` for eigenvalues `p` and `q`.
fn power(rows: [&Vec<Expr>; 2], k: &Expr, conditions: &mut Vec<Expr>) -> Result<Option<Vec<Vec<Expr>>>> {
    let unknown = Symbol::new("`eigenvalue");
    let characteristic = (&rows[0][0] - unknown) * (&rows[1][1] - unknown) - &rows[0][1] * &rows[1][0];
    let eigenvalues = solve(&[characteristic], &[unknown])?.points.concat();
    let [p, q] = &eigenvalues[..] else { return Ok(None) };
    let gap = simplify(&(p - q))?;
    if is_zero(&gap) {
        return Ok(None);
    }
    conditions.extend(super::domain::requirements(&gap.recip()));
    let entry = |row: usize, column: usize| {
        let shifted = |by: &Expr| simplify(&(&rows[row][column] - by * usize::from(row == column)));
        // `0^0` is 1 here.
        let raised = |base: &Expr| if base.is_zero() { k.with(Function::Equal, 0).choose(1, 0) } else { base.pow(k) };
        cancel(&((raised(p) * shifted(q)? - raised(q) * shifted(p)?) / &gap))
    };
    (0..2).map(|row| (0..2).map(|column| entry(row, column)).collect()).try_collect().map(Some)
}

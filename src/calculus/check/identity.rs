//! Whether two values are equal, or otherwise related, wherever both are defined.

use itertools::Itertools;

use super::claim::Claim;
use super::{Judgement, Premises, Verdict};
use crate::diagnostic::Result;
use crate::eval;
use crate::expr::{Entries, Expr, Function, Shape, Value, read};
use crate::syntax::Relation;

/// Of a longer vector or matrix that is given by a formula, only some entries are compared if the formula is not
/// proved.
const MAX_ENTRIES: usize = 100;

pub enum Comparison {
    Equal,
    /// Equal give or take this much, entry by entry.
    Within(Value),
    /// An inequality, or `!=`.
    Relation(Relation),
}

impl Comparison {
    fn claim(&self, left: &Value, right: &Value, indexes: &[Expr], premises: &Premises) -> Result<Claim> {
        let (left, right) = (left.entry(indexes), right.entry(indexes));
        let test = match self {
            Self::Equal => None,
            Self::Within(tolerance) => Some((&left - &right).abs().with(Function::LessEqual, tolerance.entry(indexes))),
            Self::Relation(relation) => Some(read::relation(*relation, &left, &right)?),
        };
        Ok(Claim { test, is_rounded: matches!(self, Self::Within(_)), ..Claim::equality(left, right, premises) })
    }
}

/// A scalar goes with every entry of the other side.
pub fn compare(left: &Value, right: &Value, comparison: &Comparison, premises: &Premises) -> Result<Judgement> {
    let shape = if left.shape() == Shape::Scalar { right.shape() } else { left.shape() };
    if right.shape() != Shape::Scalar && right.shape().dimensions() != shape.dimensions() {
        let hint = Some(format!("{} cannot equal {}", left.shape(), right.shape()));
        return Ok(Judgement { hint, ..Verdict::Differs.into() });
    }
    let claim_at = |indexes: &[Expr], premises: &Premises| comparison.claim(left, right, indexes, premises);

    let mut total = Judgement::from(Verdict::Proved);
    let is_listed = |value: &&Value| value.count() > 1 && matches!(value.entries(), Entries::Listed(_));
    let positions = if shape.count() <= MAX_ENTRIES || [left, right].iter().any(is_listed) {
        (0..shape.count()).collect()
    } else {
        let (indexes, in_range) = general_entry(shape);
        if !claim_at(&indexes, &premises.and(&in_range))?.is_proved() {
            total.verdict = Verdict::Agrees;
        }
        telling_positions(left, right, shape)
    };
    for position in positions {
        let entry = shape.indexes(position);
        let mut judgement = claim_at(&entry.iter().map(|&index| index.into()).collect_vec(), premises)?.judge()?;
        if !judgement.verdict.holds() {
            judgement.counterexample.iter_mut().for_each(|counterexample| counterexample.entry.clone_from(&entry));
            return Ok(judgement);
        }
        total.verdict = total.verdict.max(judgement.verdict);
        total.evidence = total.evidence.into_iter().chain(judgement.evidence).min();
        total.conditions = total.conditions.into_iter().chain(judgement.conditions).unique().collect();
    }
    Ok(total)
}

/// Indexes that nobody can type, and the conditions that keep them in range.
fn general_entry(shape: Shape) -> (Vec<Expr>, Vec<Expr>) {
    let dimensions = shape.dimensions();
    let indexes = ["`i", "`j"].map(Expr::named)[..dimensions.len()].to_vec();
    let bounds = |(index, length): (&Expr, usize)| {
        [Expr::one().with(Function::LessEqual, index), index.with(Function::LessEqual, length)]
    };
    let in_range = indexes.iter().zip(dimensions).flat_map(bounds).collect();
    (indexes, in_range)
}

/// The entries at both ends, some between, some by the diagonal, and the one that looks worst.
fn telling_positions(left: &Value, right: &Value, shape: Shape) -> Vec<usize> {
    let (count, width) = (shape.count(), shape.dimensions().last().copied().unwrap_or(1));
    let spread = [0, 1, 2, count / 3, count / 2, count - 2, count - 1];
    let near_diagonal = (width..width + 3).filter(|&position| position < count);
    spread.into_iter().chain(near_diagonal).chain(largest_difference(left, right, count)).unique().collect()
}

/// Where floating point sees it, between constants.
fn largest_difference(left: &Value, right: &Value, count: usize) -> Option<usize> {
    if !left.free_symbols().is_empty() || !right.free_symbols().is_empty() {
        return None;
    }
    let (left, right) = (eval::numbers(left).ok()?, eval::numbers(right).ok()?);
    let gaps = left.iter().cycle().zip(right.iter().cycle()).take(count).map(|(a, b)| (a - b).abs());
    gaps.position_max_by(f64::total_cmp)
}

//! Whether two values are equal, or otherwise related, wherever both are defined.

use itertools::Itertools;

use super::claim::Claim;
use super::{Judgement, Verdict};
use crate::diagnostic::Result;
use crate::eval;
use crate::expr::{Entries, Expr, Function, Shape, Value};

/// Of a longer vector or matrix that is given by a formula, only some entries are compared if the formula is not proved.
const MAX_ENTRIES: usize = 100;

pub enum Comparison {
    Equal,
    /// Equal give or take this much, entry by entry.
    Within(Value),
    /// `<`, `<=` or `!=`; with `true`, the sides are swapped.
    Relation(Function, bool),
}

/// A scalar goes with every entry of the other side.
pub fn compare(left: &Value, right: &Value, comparison: &Comparison, given: &Expr) -> Result<Judgement> {
    let shape = if left.shape() == Shape::Scalar { right.shape() } else { left.shape() };
    if right.shape() != Shape::Scalar && right.shape().dimensions() != shape.dimensions() {
        let hint = Some(format!("{} cannot equal {}", left.shape(), right.shape()));
        return Ok(Judgement { hint, ..Verdict::Differs.into() });
    }
    let claim_at = |indexes: &[Expr], given: &Expr| {
        let (left, right) = (left.entry(indexes), right.entry(indexes));
        let test = match comparison {
            Comparison::Equal => None,
            Comparison::Within(tolerance) => {
                Some((&left - &right).abs().with(Function::LessEqual, tolerance.entry(indexes)))
            }
            Comparison::Relation(relation, false) => Some(left.with(*relation, &right)),
            Comparison::Relation(relation, true) => Some(right.with(*relation, &left)),
        };
        Claim { left, right, test, given: given.clone(), is_rounded: matches!(comparison, Comparison::Within(_)) }
    };

    let mut total = Judgement::from(Verdict::Proved);
    let is_listed = |value: &&Value| value.count() > 1 && matches!(value.entries(), Entries::Listed(_));
    let positions = if shape.count() <= MAX_ENTRIES || [left, right].iter().any(is_listed) {
        (0..shape.count()).collect()
    } else {
        let indexes = ["`i", "`j"].map(Expr::named).into_iter().zip(shape.dimensions()).collect_vec();
        let in_range = |given: Expr, (index, length): &(Expr, usize)| {
            given
                .with(Function::And, Expr::one().with(Function::LessEqual, index))
                .with(Function::And, index.with(Function::LessEqual, *length))
        };
        let general = claim_at(
            &indexes.iter().map(|pair| pair.0.clone()).collect_vec(),
            &indexes.iter().fold(given.clone(), in_range),
        );
        if !general.is_proved() {
            total.verdict = Verdict::Agrees;
        }
        telling_positions(left, right, shape)
    };
    for position in positions {
        let entry = match shape {
            Shape::Scalar => Vec::new(),
            Shape::Matrix(_, columns) => vec![position / columns + 1, position % columns + 1],
            _ => vec![position + 1],
        };
        let mut judgement = claim_at(&entry.iter().map(|&index| index.into()).collect_vec(), given).judge()?;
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

/// The entries at both ends, some between, and the one where floating point sees the largest difference.
fn telling_positions(left: &Value, right: &Value, shape: Shape) -> Vec<usize> {
    let (count, width) = (shape.count(), shape.dimensions().last().copied().unwrap_or(1));
    let worst = || {
        let mut symbols = left.free_symbols().into_iter().chain(right.free_symbols());
        let (left, right) =
            symbols.next().is_none().then(|| eval::numbers(left).ok().zip(eval::numbers(right).ok()))??;
        let gaps = left.iter().cycle().zip(right.iter().cycle()).take(count).map(|(a, b)| (a - b).abs());
        gaps.position_max_by(f64::total_cmp)
    };
    let near_diagonal = [width, width + 1, width + 2].into_iter().filter(|&position| position < count);
    [0, 1, 2, count / 3, count / 2, count - 2, count - 1]
        .into_iter()
        .chain(near_diagonal)
        .chain(worst())
        .unique()
        .collect()
}

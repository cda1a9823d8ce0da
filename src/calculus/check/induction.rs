//! Proof by induction on a symbol that counts the terms of a sum or product.

use itertools::Itertools;

use super::{proof, whole_symbols};
use crate::calculus::polynomial::Budget;
use crate::calculus::summation::may_be_negative;
use crate::calculus::sums::{constants_in_front, written_out};
use crate::diagnostic::Result;
use crate::diagnostic::stack::deeper;
use crate::expr::{Domain, Expr, Fold, FoldKind, Function, Node, Symbol, cancel, postorder, rewrite};

/// Larger claims are left to the search.
const MAX_SIZE: u64 = 2000;
const MAX_FIRST_TERMS: usize = 4;
const MAX_FACTORS: usize = 4;
const MAX_WORK: usize = 100_000;

/// The gap between the sides is 0 for `n = 1`, and each gap is a multiple of the one before.
pub fn proves_equal(left: &Expr, right: &Expr, given: &Expr) -> bool {
    let gap = left - right;
    let by = |n: Symbol| {
        let is_short = |_: &Fold, count| count <= MAX_FIRST_TERMS;
        let first = written_out(&gap.replace(n, &Expr::one()), &is_short, &Budget::new(MAX_WORK));
        let holds_at_first = first.is_ok_and(|first| is_defined(&first) && proof::equal(&first, &Expr::zero(), given));
        let next = successor(&gap, n);
        holds_at_first && factors(&gap, n).any(|factor| proof::equal(&next, &(factor * &gap), given))
    };
    let runs_backwards = |part: &Expr| {
        let count = part.as_fold().map(|fold| fold.domain.ends()).map(|(first, last)| last - first + 1);
        count.is_some_and(|count| count.free_symbols().iter().all(|&n| gap.depends_on(n)) && may_be_negative(&count))
    };
    let is_fit = |&n: &Symbol| !given.depends_on(n) && is_unbroken(&gap, n) && !gap.has_part(runs_backwards);
    gap.tree_size() <= MAX_SIZE && whole_symbols(&[&gap]).into_iter().filter(is_fit).any(by)
}

/// Whether `formula` for `n + 1` is `following`, for `n` from 1.
pub fn is_followed_by(formula: &Expr, following: &Expr, n: Symbol) -> bool {
    let sides = [&successor(formula, n), following].map(standard);
    matches!(&sides, [Ok(left), Ok(right)] if proof::equal(left, right, &Expr::one().with(Function::LessEqual, n)))
}

/// With each index named for the depth of the folds inside it, so that equal sums are one atom.
fn standard(formula: &Expr) -> Result<Expr> {
    let renamed = rewrite(formula, |part| {
        if let Some(signed) = part.as_call(Function::Sign) {
            // A step holds whatever the function is, and this spares the proof a case for each sign.
            return Ok(Expr::unknown(Symbol::new("`sign"), vec![0], signed.to_vec()));
        }
        let Some(fold) = part.as_fold() else { return Ok(part) };
        let inner =
            postorder([&fold.body]).into_iter().filter_map(Expr::as_fold).map(|inner| inner.index).collect_vec();
        let index = (0..)
            .map(|depth| Symbol::new(&format!("`{depth}")))
            .find(|index| !inner.contains(index))
            .unwrap_or(fold.index);
        Ok(constants_in_front(&Fold { index, body: cancel(&fold.term(&index.into()))?, ..fold.clone() }))
    })?;
    cancel(&renamed)
}

/// The formula for `n + 1`, in terms of its own sums for `n`.
pub fn successor(formula: &Expr, n: Symbol) -> Expr {
    next(formula, n, &mut Vec::new())
}

fn is_defined(formula: &Expr) -> bool {
    !formula.has_part(|part| part.is_divisor() && super::is_zero(part.base()))
        && !formula.has_part(|part| part.is_constant() && crate::calculus::is_undefined(part))
}

/// A kink, or the edge of a domain, could break the chain between two values of `n`. Inside a sum it cannot: once a
/// term is undefined, so are all the longer sums.
fn is_unbroken(formula: &Expr, n: Symbol) -> bool {
    let is_break = |part: &Expr| match part.node() {
        Node::Call(function, _) => !function.is_smooth() || !function.row().domain.is_empty(),
        Node::Pow(base, exponent) => base.depends_on(n) && exponent.as_integer().is_none(),
        _ => false,
    };
    !formula
        .has_part(|part| is_break(part) && part.depends_on(n) && !part.children().all(|child| only_counts(child, n)))
}

/// Whether `n` is nowhere but in the ends of ranges.
fn only_counts(formula: &Expr, n: Symbol) -> bool {
    match formula.node() {
        _ if !formula.depends_on(n) => true,
        Node::Symbol(_) => false,
        Node::Fold(fold) => deeper(|| only_counts(&fold.body, n)),
        _ => formula.children().all(|child| deeper(|| only_counts(child, n))),
    }
}

/// What one gap may be of the one before: 1, the base of a power of `n`, or the new factor of a product.
fn factors(gap: &Expr, n: Symbol) -> impl Iterator<Item = Expr> {
    let factor = |part: &Expr| match part.node() {
        Node::Pow(base, exponent) if exponent.depends_on(n) && !base.depends_on(n) => Some(base.clone()),
        Node::Fold(fold) if fold.kind == FoldKind::Product => Some(fold.term(&(fold.domain.ends().1 + 1))),
        _ => None,
    };
    let is_outside = |factor: &Expr| factor.free_symbols().iter().all(|&symbol| gap.depends_on(symbol));
    let found = postorder([gap]).into_iter().filter_map(factor).filter(is_outside).collect_vec();
    [Expr::one()].into_iter().chain(found).unique().take(MAX_FACTORS)
}

/// The formula for `n + 1`, with the last term split off each range that has grown by one. `around` has the folds
/// that it stands in, which were not split.
fn next(formula: &Expr, n: Symbol, around: &mut Vec<Fold>) -> Expr {
    let grown = |part: &Expr| part.replace(n, &(Expr::from(n) + 1));
    if !formula.has_fold() || !formula.depends_on(n) {
        return grown(formula);
    }
    let Some(fold @ Fold { domain: Domain::Range(first, last), .. }) = formula.as_fold() else {
        let children = formula.children().map(|child| deeper(|| next(child, n, around))).collect();
        return formula.with_children(children);
    };
    let count = around.iter().rev().fold(vec![last - first + 1], |counts, outer| {
        let (low, high) = outer.domain.ends();
        counts.iter().flat_map(|count| [&low, &high].map(|end| count.replace(outer.index, end))).collect()
    });
    let is_linear = !(last - first).has_part(|part| !part.exponent().is_one() || part.called().is_some());
    let grows_by_one = !first.depends_on(n) && (grown(last) - last).is_one();
    if fold.index == n || !grows_by_one || !is_linear || count.iter().any(may_be_negative) {
        return grown(formula);
    }
    around.push(fold.clone());
    let body = deeper(|| next(&fold.body, n, around));
    around.pop();
    let kind = if fold.kind == FoldKind::Mean { FoldKind::Sum } else { fold.kind };
    let earlier = Expr::fold(kind, fold.index, fold.domain.clone(), body);
    let newest = deeper(|| next(&fold.term(last), n, around));
    match fold.kind {
        FoldKind::Sum => earlier + newest,
        FoldKind::Product => earlier * newest,
        FoldKind::Mean => (earlier + newest) / (last - first + 2),
    }
}

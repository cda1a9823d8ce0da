//! Sums over an index in the forms that algebra can use: written out, or with the variables in front of them.

use itertools::Itertools;

use super::polynomial::Budget;
use super::tidy::multiply_out;
use crate::diagnostic::Result;
use crate::diagnostic::stack::deeper;
use crate::expr::{Domain, Expr, Fold, FoldKind, Node, Substitution, Symbol, Value, rewrite};

/// The most terms of a sum that are written out to find its series.
const MAX_UNROLLED: usize = 2000;
/// The work of writing out one part of one term.
const PART_WORK: usize = 10;

/// With each `wanted` fold of a known length written out, and then those inside it whose ends this settles.
pub fn written_out(expr: &Expr, wanted: &impl Fn(&Fold, usize) -> bool, budget: &Budget) -> Result<Expr> {
    if !expr.has_fold() {
        return Ok(expr.clone());
    }
    rewrite(expr, |part| {
        let Node::Fold(fold) = part.node() else { return Ok(part) };
        let Some(count) = fold.domain.count().filter(|&count| wanted(fold, count)) else { return Ok(part) };
        budget.spend(count.saturating_mul(PART_WORK).saturating_mul(fold.body.tree_size() as usize))?;
        fold.unrolled(count).map_or(Ok(part.clone()), |terms| deeper(|| written_out(&terms, wanted, budget)))
    })
}

/// Whether algebra does better with its terms: a short sum, or a power series.
pub fn is_plainer_written_out(fold: &Fold, count: usize) -> bool {
    let has_powers = || fold.body.has_part(|part| part.exponent().depends_on(fold.index));
    matches!(fold.domain, Domain::Range(..)) && (count <= Value::SHORT || is_affordable(fold, count) && has_powers())
}

/// Whether its series can be found one term at a time.
pub fn is_affordable(_: &Fold, count: usize) -> bool {
    count <= MAX_UNROLLED
}

/// With each sum over an index split into its terms, so that the `variables` come out in front of them. The range is
/// taken to have terms, and a power such as `(x[i] - mu)^2` stays whole if it has no variable in it.
pub fn term_by_term(expr: &Expr, variables: &[Symbol], budget: &Budget) -> Result<Expr> {
    let varies = |part: &Expr| variables.iter().any(|&variable| part.depends_on(variable));
    rewrite(expr, |part| match part.node() {
        Node::Fold(fold) if fold.kind != FoldKind::Product && varies(&part) => {
            let mut whole = Substitution::new();
            let body = rewrite(&fold.body, |power| {
                let is_kept = power.base().is_sum() && !power.is_sum() && !varies(&power) && !fold.body.has_fold();
                if !is_kept || fold.domain.count().is_some() {
                    return Ok(power);
                }
                let name = Symbol::new(&format!("`{:x}", power.fingerprint()));
                whole.insert(name, whole.apply(&power)?);
                Ok(name.into())
            })?;
            let over = |term: &Expr| Ok(constants_in_front(&Fold { body: whole.apply(term)?, ..fold.clone() }));
            multiply_out(&body, budget)?.terms().iter().map(over).process_results(|terms| Expr::sum(terms))
        }
        _ => Ok(part),
    })
}

/// `sum(i = 1..n, x[i])/r` for `sum(i = 1..n, x[i]/r)`, and `n*r` for `sum(i = 1..n, r)`. The range must have terms.
pub fn constants_in_front(fold: &Fold) -> Expr {
    let (inside, outside): (Vec<_>, Vec<_>) =
        fold.body.factors().iter().cloned().partition(|factor| factor.depends_on(fold.index));
    let (first, last) = fold.domain.ends();
    let over = |body| Expr::fold(fold.kind, fold.index, fold.domain.clone(), body);
    match fold.kind {
        FoldKind::Product => over(fold.body.clone()),
        FoldKind::Sum if inside.is_empty() => &fold.body * (last - first + 1),
        FoldKind::Mean if inside.is_empty() => fold.body.clone(),
        _ => Expr::product(outside) * over(Expr::product(inside)),
    }
}

/// With the `unknowns` outside its sums, as far as they come out, and the sums that are left worked out exactly.
pub fn unknowns_out(expr: &Expr, unknowns: &[Symbol], budget: &Budget) -> Result<Expr> {
    let varies = |fold: &Fold| unknowns.iter().any(|&unknown| fold.body.depends_on(unknown));
    if !expr.has_part(|part| part.as_fold().is_some_and(varies)) {
        return Ok(expr.clone());
    }
    let is_short = |fold: &Fold, count| count <= Value::SHORT || varies(fold) && is_plainer_written_out(fold, count);
    let short = written_out(expr, &is_short, budget)?;
    written_out(&term_by_term(&short, unknowns, budget)?, &adds_up, budget)
}

/// With each constant sum that comes to a fraction within the budget replaced by it.
pub fn added_up(expr: &Expr, budget: &Budget) -> Result<Expr> {
    rewrite(expr, |part| match part.node() {
        Node::Fold(_) if part.is_constant() => {
            let total = written_out(&part, &|fold, count| count <= Value::SHORT || adds_up(fold, count), budget);
            Ok(total.ok().filter(|total| total.as_number().is_some()).unwrap_or(part))
        }
        _ => Ok(part),
    })
}

/// Whether it comes to a short fraction. Any other sum has as many terms, or digits, as its index has values.
fn adds_up(fold: &Fold, _count: usize) -> bool {
    let is_arithmetic = |part: &Expr| match part.node() {
        Node::Pow(_, exponent) => exponent.as_integer() > Some(0),
        node => !matches!(node, Node::Call(..) | Node::Unknown(_)),
    };
    fold.kind != FoldKind::Product
        && fold.body.free_symbols() == [fold.index]
        && !fold.body.has_part(|part| !is_arithmetic(part))
}

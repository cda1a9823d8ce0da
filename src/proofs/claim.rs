//! Proving that an inequality holds wherever it is defined.

use itertools::Itertools;

use super::convexity::Rules;
use super::exact::{candidates, vanishes};
use super::inequality::{self, rows};
use super::minimum::{Model, Search};
use super::region::bounded_by;
use crate::calculus::check::conjuncts;
use crate::calculus::derivative;
use crate::calculus::domain::as_comparison;
use crate::expr::{Expr, Function, Signature, Symbol};
use crate::interval::Interval;

/// The operations allowed for each way of proving it.
const WORK: u64 = 600_000;

/// Whether a comparison is shown to hold wherever it is defined and `given` holds.
pub fn always_holds(test: &Expr, given: &Expr) -> bool {
    let Some((relation, gap)) = as_comparison(test) else { return test.is_one() };
    let has_no_exception = |x: Symbol| {
        let exception = match relation {
            Function::Less => Expr::zero().with(Function::LessEqual, &gap),
            Function::LessEqual => Expr::zero().with(Function::Less, &gap),
            Function::NotEqual => gap.with(Function::Equal, 0),
            _ => return false,
        };
        let premises = conjuncts(given).into_iter().filter(|premise| premise.free_symbols() == [x]);
        let exceptions = inequality::solve(&Expr::all(premises.chain([exception])), x, WORK);
        matches!(exceptions, Ok(Some(set)) if set.intervals.is_empty())
    };
    let by_search = || match relation {
        Function::Less | Function::LessEqual => is_above_zero(&gap.negated(), given, relation == Function::Less),
        Function::NotEqual => is_above_zero(&gap, given, true) || is_above_zero(&gap.negated(), given, true),
        _ => false,
    };
    matches!(gap.free_symbols(), &[x] if has_no_exception(x)) || by_search()
}

/// A search for the least value of a formula where `given` holds, or somewhat beyond.
pub(super) fn search_where(formula: &Expr, given: &Expr, variables: &[Symbol]) -> Option<Search> {
    let rows = rows(given);
    let region = bounded_by(&rows.iter().map(|row| row.0.clone()).collect_vec(), variables)?;
    let is_bound = |row: &(Expr, bool)| {
        !row.1 && row.0.free_symbols().len() == 1 && crate::calculus::degree(&row.0, variables) == Some(1)
    };
    let rows = rows.into_iter().filter(|row| !is_bound(row)).collect();
    Search::new(Model { rows, ..Model::unconstrained(formula.clone(), variables.to_vec(), region) })
}

fn is_above_zero(margin: &Expr, given: &Expr, is_strict: bool) -> bool {
    let variables = [margin, given].into_iter().flat_map(Expr::free_symbols).copied().unique().collect_vec();
    let Some(mut search) = search_where(margin, given, &variables).filter(|_| !variables.is_empty()) else {
        return false;
    };
    let level = if is_strict { f64::MIN_POSITIVE } else { 0.0 };
    search.advance(|best| if best < level { f64::NEG_INFINITY } else { level }, WORK, None);
    search.lower_bound() >= level || !is_strict && touches_zero(&search)
}

/// Whether the objective is convex, and is exactly 0 with no slope at a simple point near the best that was found.
fn touches_zero(search: &Search) -> bool {
    let (Model { objective, variables, region, .. }, Some((_, best))) = (&search.bounder.model, &search.best) else {
        return false;
    };
    let signature = Signature::scalars(variables.iter().copied());
    let is_convex = Rules::new(&signature, region).curvature(objective).is_convex;
    let is_level_at = |point: Vec<Expr>| {
        let enclosure = point.iter().map(Interval::of_constant).collect::<Option<Vec<_>>>().unwrap_or_default();
        let is_level =
            |&x: &Symbol| derivative(objective, &x.into()).is_ok_and(|slope| vanishes(&slope, variables, &point));
        enclosure.len() == region.len()
            && super::region::is_within(&enclosure, region)
            && search.bounder.graph.over(&enclosure).1 == crate::interval::Regularity::Smooth
            && vanishes(objective, variables, &point)
            && variables.iter().all(is_level)
    };
    let near =
        |radius: f64| best.iter().map(|&x| candidates(Interval::around(x, radius)).next()).collect::<Option<Vec<_>>>();
    is_convex && [1e-1, 1e-2, 1e-4].into_iter().filter_map(near).dedup().any(is_level_at)
}

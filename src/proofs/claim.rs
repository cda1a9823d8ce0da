//! Proving that an inequality holds wherever it is defined.

use std::cmp::Ordering;

use itertools::Itertools;
use nalgebra::DMatrix;

use super::enclosed::Enclosed;
use super::exact::{candidates, vanishes};
use super::inequality::{self, rows};
use super::minimum::{Model, Search};
use super::region::{Region, bounded_by, hull};
use crate::calculus::check::conjuncts;
use crate::calculus::domain::as_comparison;
use crate::calculus::{degree, gradient, hessian};
use crate::expr::{Expr, Function, Node, Signature, Symbol};
use crate::interval::convexity::Rules;
use crate::interval::{Enclosures, Graph, Interval, Regularity};

/// The operations allowed for each way of proving it.
const WORK: u64 = 400_000;
/// Where the sides touch, no bound reaches 0. So the search stops this short of it, to look for such a point.
const NEARLY_ZERO: f64 = 1e-9;
const MOST_CONTACTS: usize = 16;
const MOST_VARIABLES: usize = 12;

/// Whether a comparison is shown to hold wherever it is defined and `given` holds.
pub fn always_holds(test: &Expr, given: &Expr) -> bool {
    let Some((relation, gap)) = as_comparison(test) else { return test.is_one() };
    if gap.has_fold() || gap.has_part(|part| matches!(part.node(), Node::Element { .. } | Node::Unknown(_))) {
        return false;
    }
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
    let is_bound =
        |row: &(Expr, bool)| !row.1 && row.0.free_symbols().len() == 1 && degree(&row.0, variables) == Some(1);
    let rows = rows.into_iter().filter(|row| !is_bound(row)).collect();
    Search::new(Model { rows, ..Model::unconstrained(formula.clone(), variables.to_vec(), region) })
}

fn is_above_zero(margin: &Expr, given: &Expr, is_strict: bool) -> bool {
    let variables = [margin, given].into_iter().flat_map(Expr::free_symbols).copied().unique().collect_vec();
    let Some(mut search) =
        search_where(margin, given, &variables).filter(|_| (1..=MOST_VARIABLES).contains(&variables.len()))
    else {
        return false;
    };
    let level = if is_strict { f64::MIN_POSITIVE } else { 0.0 };
    let until = |goal: f64| move |best: f64| if best < level { f64::NEG_INFINITY } else { goal };
    for _ in 0..if is_strict { 0 } else { MOST_CONTACTS } {
        search.advance(until(-NEARLY_ZERO), WORK, None);
        let is_open = search.lower_bound() < 0.0 && search.best_value() >= 0.0;
        let near = search.lowest_centre().into_iter().chain(search.best.as_ref().map(|best| best.1.clone()));
        let Some(zone) = near.filter(|_| is_open).find_map(|near| contact(&search, &near)) else { break };
        search.exclude(zone, 0.0);
    }
    search.advance(until(level), WORK, None);
    search.lower_bound() >= level
}

/// A box in which the objective is convex, around a simple point where it is exactly 0 with no slope.
fn contact(search: &Search, near: &[f64]) -> Option<Region> {
    let Model { objective, variables, region, .. } = &search.bounder.model;
    let signature = Signature::scalars(variables.iter().copied());
    let slopes = gradient(objective, &signature).ok()?.list().ok()?;
    let simple =
        |radius: f64| near.iter().map(|&x| candidates(Interval::around(x, radius)).next()).collect::<Option<Vec<_>>>();
    let is_level = |point: &Vec<Expr>| [objective].into_iter().chain(&slopes).all(|f| vanishes(f, variables, point));
    let point = [1e-1, 1e-2, 1e-4].into_iter().filter_map(simple).dedup().find(is_level)?;
    let point: Region = point.iter().map(Interval::of_constant).collect::<Option<_>>()?;
    (search.bounder.graph.over(&point).1 == Regularity::Smooth).then_some(())?;
    let whole = hull(region, &point);
    if Rules::new(&signature, &whole).curvature(objective).is_convex {
        return Some(whole);
    }
    let entries = hessian(objective, &signature).ok()?.list().ok()?;
    let graph = Graph::new(&[&entries[..], std::slice::from_ref(objective)].concat(), variables)?;
    let (n, mut over) = (variables.len(), Enclosures::default());
    let mut zones = (0..20).map(|k| point.iter().map(|&x| x + Interval::around(0.0, 0.5_f64.powi(k))).collect_vec());
    zones.find(|zone| {
        graph.enclose(zone, &mut over);
        let matrix = Enclosed::new(DMatrix::from_fn(n, n, |i, j| graph.range(&over, i * n + j)));
        graph.regularity(&over) == Regularity::Smooth
            && matrix.and_then(|matrix| matrix.definite_sign()) == Some(Ordering::Greater)
    })
}

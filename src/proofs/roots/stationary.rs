//! Every point where a gradient is 0, by intervals.

use itertools::Itertools;

use super::{Roots, period, with_least_period};
use crate::calculus::derivative;
use crate::calculus::domain::{as_comparison, requirements};
use crate::diagnostic::Result;
use crate::expr::{Expr, Function, Signature};
use crate::interval::{Graph, Interval, Regularity};
use crate::proofs::region::flattened;

const BOUNDED_WORK: u64 = 10_000_000;

/// `None` unless the list is proved complete.
pub fn stationary_points(f: &Expr, signature: &Signature, region: &[Interval]) -> Result<Option<Roots>> {
    let Some(flat) = flattened(f, signature) else { return Ok(None) };
    let (f, variables) = (&flat.formula, &flat.variables);
    let gradient: Vec<Expr> = variables.iter().map(|&x| derivative(f, &x.into())).try_collect()?;
    let Some(graph) = Graph::new(std::slice::from_ref(f), variables) else { return Ok(None) };
    // Where the gradient's formula fails and f's does not, f may still have a slope of 0.
    let open = |f: &Expr| {
        requirements(f)
            .iter()
            .filter_map(as_comparison)
            .filter(|need| need.0 != Function::LessEqual)
            .map(|need| need.1)
            .collect_vec()
    };
    let excluded = open(f);
    let is_harmless = |edge: &Expr| {
        let is_never_zero = |graph: Graph| !graph.over(region).0.contains(0.0);
        excluded.contains(edge)
            || excluded.contains(&edge.negated())
            || Graph::new(std::slice::from_ref(edge), variables).is_some_and(is_never_zero)
    };
    let has_pieces = f.has_part(|part| part.called().is_some_and(|function| !function.is_smooth()));
    if graph.over(region).1 != Regularity::Smooth
        && (has_pieces || !gradient.iter().flat_map(open).all(|edge| is_harmless(&edge)))
    {
        return Ok(None);
    }
    let work = if region.iter().all(|x| x.is_bounded()) { BOUNDED_WORK } else { super::OPEN_WORK / 4 };
    let mut roots = with_least_period(&gradient, variables, region, work, &[1])?;
    // The gradient may repeat where the domain of f does not.
    let repeats_too = || f.is_total() || period::period(f, variables[0]) == roots.period;
    if !roots.is_complete() || roots.period.is_some() && !repeats_too() {
        return Ok(None);
    }
    roots.found.retain(|root| graph.over(&root.enclosure).1 != Regularity::Empty);
    Ok(roots.found.iter().all(|root| graph.over(&root.enclosure).1 == Regularity::Smooth).then_some(roots))
}

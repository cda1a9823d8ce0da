//! Multiple roots in one unknown, which no interval can isolate.
//!
//! If f and its first `m - 1` derivatives are exactly 0 at a point, and the next is never 0 in a range around it, then by
//! Taylor's theorem the range holds no other root.

use super::search::Root;
use crate::calculus::derivative;
use crate::expr::{Expr, Function, Symbol};
use crate::interval::{Enclosures, Graph, Interval, Regularity};
use crate::proofs::exact::{candidates, vanishes};

const HIGHEST_MULTIPLICITY: usize = 12;
const LARGEST_DERIVATIVE: u64 = 20_000;
/// The radius of the zone is sought among these powers of 2.
const RADII: std::ops::Range<i32> = -40..4;

/// A root at a simple number in the range.
pub fn exact_root(f: &Expr, x: Symbol, range: Interval) -> Option<Root> {
    candidates(range).find_map(|point| root_at(f, x, point.clone()).or_else(|| root_at_edge(f, x, point)))
}

/// At a cusp or an edge of the domain, f has no other root as far as it is strictly monotonic to each side.
fn root_at_edge(f: &Expr, x: Symbol, point: Expr) -> Option<Root> {
    let has_jump = f.has_part(|part| {
        part.called()
            .is_some_and(|function| !function.is_smooth() && function != Function::Abs || function == Function::If)
    });
    let (enclosure, point) = (Interval::of_constant(&point).filter(|x| x.width() == 0.0 && !has_jump)?, vec![point]);
    let (graph, mut over) =
        (Graph::new(std::slice::from_ref(f), &[x]).filter(|_| vanishes(f, &[x], &point))?, Enclosures::default());
    let mut is_monotonic = |side: &Interval| {
        graph.enclose(&[*side], &mut over);
        graph.regularity(&over) <= Regularity::Defined && !graph.gradient(&mut over, &[1.0])[0].contains(0.0)
    };
    let sides = [-1.0, 1.0].map(|sign: f64| {
        RADII
            .rev()
            .map(|k| enclosure + Interval::ZERO.hull(Interval::point(sign * 2.0_f64.powi(k))))
            .find(&mut is_monotonic)
    });
    let zone = sides.into_iter().flatten().reduce(Interval::hull)?;
    Some(Root { enclosure: vec![enclosure], zone: vec![zone], exact: Some(point) })
}

fn root_at(f: &Expr, x: Symbol, point: Expr) -> Option<Root> {
    let (point, mut derivatives) = ([point], vec![f.clone()]);
    while vanishes(&derivatives[0], &[x], &point) {
        (derivatives.len() <= HIGHEST_MULTIPLICITY && derivatives[0].tree_size() <= LARGEST_DERIVATIVE).then_some(())?;
        derivatives.insert(0, derivative(&derivatives[0], &x.into()).ok()?);
    }
    (derivatives.len() > 1).then_some(())?;
    let (graph, enclosure) = (Graph::new(&derivatives, &[x])?, Interval::of_constant(&point[0])?);
    let mut zones = RADII.rev().map(|k| enclosure + Interval::around(0.0, 2.0_f64.powi(k)));
    let zone =
        zones.find(|&zone| matches!(graph.over(&[zone]), (range, Regularity::Smooth) if !range.contains(0.0)))?;
    Some(Root { enclosure: vec![enclosure], zone: vec![zone], exact: Some(point.into()) })
}

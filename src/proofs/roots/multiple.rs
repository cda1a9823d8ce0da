//! Multiple roots in one unknown, which no interval can isolate.
//!
//! If f and its first `m - 1` derivatives are exactly 0 at a point, and the next is never 0 in a range around it, then by
//! Taylor's theorem the range holds no other root.

use super::search::Root;
use crate::calculus::derivative;
use crate::expr::{Expr, Symbol};
use crate::interval::{Graph, Interval, Regularity};
use crate::proofs::exact::{candidates, vanishes};

const HIGHEST_MULTIPLICITY: usize = 12;
const LARGEST_DERIVATIVE: u64 = 20_000;
/// The radius of the zone is sought among these powers of 2.
const RADII: std::ops::Range<i32> = -40..4;

/// A root at a simple number in the range.
pub fn exact_root(f: &Expr, x: Symbol, range: Interval) -> Option<Root> {
    candidates(range).find_map(|point| root_at(f, x, point))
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

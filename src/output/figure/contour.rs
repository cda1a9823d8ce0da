//! Marching squares, traced into closed rings so that one pass gives both the fill and the lines.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::axis::Frame;
use super::field::Field;
use super::geometry::{Line, Point, along, simplify};

/// The region where a field reaches a level.
pub(super) struct Contour {
    pub rings: Vec<Line>,
    /// The rings without the stretches that only follow the border or a gap.
    pub lines: Vec<Line>,
}

/// A grid node. The grid has a border of blank nodes, which closes every ring.
type Node = (usize, usize);
/// An edge that the contour crosses: the node inside, then the node outside.
type Edge = (Node, Node);

pub(super) fn trace(field: &Field, frame: &Frame, level: f64) -> Contour {
    let (columns, rows) = (field.xs.len(), field.ys.len());
    let value = |(i, j): Node| {
        let on_grid = (1..=columns).contains(&i) && (1..=rows).contains(&j);
        if on_grid { field.at(i - 1, j - 1) } else { f64::NAN }
    };
    let place = |(i, j): Node| frame.place([field.xs[i - 1], field.ys[j - 1]]);
    let crossing = |(inner, outer): Edge| -> (Point, bool) {
        let share = (value(inner) - level) / (value(inner) - value(outer));
        let real = value(outer).is_finite() && share.is_finite();
        (if real { along(place(inner), place(outer), share) } else { place(inner) }, real)
    };

    let mut next = links(columns, rows, |node| value(node).is_finite() && value(node) >= level);
    let mut contour = Contour { rings: Vec::new(), lines: Vec::new() };
    while let Some((first, mut edge)) = next.pop_first() {
        let mut ring = vec![crossing(first), crossing(edge)];
        while let Some(following) = next.remove(&edge) {
            edge = following;
            ring.push(crossing(edge));
        }
        let points = |stretch: &[(Point, bool)]| simplify(&stretch.iter().map(|&(point, _)| point).collect_vec());
        contour.lines.extend(ring.split(|&(_, real)| !real).filter(|stretch| stretch.len() > 1).map(points));
        contour.rings.push(points(&ring));
    }
    contour
}

/// For each crossed edge, the next one around its ring.
fn links(columns: usize, rows: usize, inside: impl Fn(Node) -> bool) -> BTreeMap<Edge, Edge> {
    let row = |j: usize| (0..columns + 2).map(|i| inside((i, j))).collect_vec();
    let mut next = BTreeMap::new();
    let mut below = row(0);
    for j in 0..=rows {
        let above = row(j + 1);
        for i in 0..=columns {
            let within = [below[i], below[i + 1], above[i + 1], above[i]];
            if within == [within[0]; 4] {
                continue;
            }
            let corners = [(i, j), (i + 1, j), (i + 1, j + 1), (i, j + 1)];
            for exit in (0..4).filter(|&k| within[k] && !within[(k + 1) % 4]) {
                // Going back around the cell keeps diagonal neighbours apart, so a diagonal valley stays whole.
                let entry = (0..4).map(|back| (exit + 4 - back) % 4).find(|&k| !within[(k + 3) % 4]).unwrap_or(exit);
                next.insert((corners[exit], corners[(exit + 1) % 4]), (corners[entry], corners[(entry + 3) % 4]));
            }
        }
        below = above;
    }
    next
}

//! Marching squares, traced into closed rings so that one pass gives both the fill and the lines.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::field::Field;
use super::frame::Frame;
use super::geometry::{Point, Polyline, along, simplify};
use crate::diagnostic::{Result, interrupt};

/// The region where a field reaches a level.
pub(super) struct Contour {
    pub rings: Vec<Polyline>,
    /// The rings without the stretches that only follow the border or a gap.
    pub lines: Vec<Polyline>,
}

/// A grid node. The grid has a border of blank nodes, which closes every ring.
type Node = (usize, usize);
/// An edge that the contour crosses: the node inside, then the node outside.
type Edge = (Node, Node);

/// Where a ring crosses an edge.
struct Crossing {
    point: Point,
    /// Whether the field passes the level there, and does not just end.
    is_on_level: bool,
}

pub(super) fn trace(field: &Field, frame: &Frame, level: f64) -> Result<Contour> {
    let (columns, rows) = (field.xs.len(), field.ys.len());
    let value = |(i, j): Node| {
        let on_grid = (1..=columns).contains(&i) && (1..=rows).contains(&j);
        if on_grid { field.at(i - 1, j - 1) } else { f64::NAN }
    };
    let place = |(i, j): Node| frame.place([field.xs[i - 1], field.ys[j - 1]]);
    let crossing = |(inner, outer): Edge| {
        let share = (value(inner) - level) / (value(inner) - value(outer));
        let is_on_level = value(outer).is_finite() && share.is_finite();
        Crossing {
            point: if is_on_level { along(place(inner), place(outer), share) } else { place(inner) },
            is_on_level,
        }
    };

    let mut next = links(field, level);
    let mut contour = Contour { rings: Vec::new(), lines: Vec::new() };
    while let Some((first, mut edge)) = next.pop_first() {
        interrupt::check()?;
        let mut ring = vec![crossing(first), crossing(edge)];
        while let Some(following) = next.remove(&edge) {
            edge = following;
            ring.push(crossing(edge));
        }
        let points = |stretch: &[Crossing]| simplify(&stretch.iter().map(|crossing| crossing.point).collect_vec());
        contour
            .lines
            .extend(ring.split(|crossing| !crossing.is_on_level).filter(|stretch| stretch.len() > 1).map(points));
        contour.rings.push(points(&ring));
    }
    Ok(contour)
}

/// For each crossed edge, the next one around its ring.
fn links(field: &Field, level: f64) -> BTreeMap<Edge, Edge> {
    let (columns, rows) = (field.xs.len(), field.ys.len());
    let mut next = BTreeMap::new();
    let mut below = vec![false; columns + 2];
    for j in 0..=rows {
        let mut above = vec![false; columns + 2];
        if j < rows {
            let reaches = |value: &f64| (level..=f64::MAX).contains(value);
            above[1..].iter_mut().zip(field.row(j)).for_each(|(inside, value)| *inside = reaches(value));
        }
        let cells = below.array_windows().zip(above.array_windows()).map(|(&[a, b], &[d, c])| [a, b, c, d]);
        for (i, within) in cells.enumerate().filter(|&(_, within)| within != [false; 4] && within != [true; 4]) {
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

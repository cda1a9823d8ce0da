//! A field as a surface in a box, painted from the back to the front.

use itertools::{Itertools, iproduct};

use super::Panel;
use super::axis::{Axis, Scale};
use super::field::Field;
use super::geometry::{Point, Rect};
use super::ink::Ink;
use super::layout::{LABEL, SMALL};
use super::scene::{Anchor, Mark, Shape, text_width};
use super::spread::Range;
use super::ticks::{Tick, number};

/// The view, in radians: turned about the vertical, and from above.
const AZIMUTH: f64 = 0.56;
const ELEVATION: f64 = 0.52;
/// The height of the box, whose floor is a unit square.
const HEIGHT: f64 = 0.62;

/// A place in the box, each coordinate from 0 to 1.
type Place = [f64; 3];

pub(super) struct Surface<'a> {
    field: &'a Field,
    axes: [Axis; 3],
    ranges: [Range; 3],
    centre: Point,
    zoom: f64,
}

impl<'a> Surface<'a> {
    pub fn new(panel: &Panel, field: &'a Field, scale: Scale, area: &Rect) -> Self {
        let heights = match scale {
            Scale::Linear => field.range_without_poles().unwrap_or([1.0, 1.0]),
            Scale::Log => scale.extent(field.values.iter().copied()),
        };
        let ranges = [panel.x_range(), panel.y_range(), scale.widen(heights, 0.0)];
        let axes = [panel.x.clone(), panel.y.clone(), Axis::new(&field.label).scaled(scale)];
        let diagonal = AZIMUTH.cos() + AZIMUTH.sin();
        let zoom =
            (area.width() / diagonal).min(area.height() / (diagonal * ELEVATION.sin() + HEIGHT * ELEVATION.cos()));
        Self { field, axes, ranges, centre: area.centre(), zoom }
    }

    fn project(&self, [x, y, z]: Place) -> Point {
        let (x, y, z) = (x - 0.5, y - 0.5, (z - 0.5) * HEIGHT);
        let (across, away) = (x * AZIMUTH.cos() - y * AZIMUTH.sin(), x * AZIMUTH.sin() + y * AZIMUTH.cos());
        let up = away * ELEVATION.sin() + z * ELEVATION.cos();
        [self.centre[0] + self.zoom * across, self.centre[1] - self.zoom * up]
    }

    fn share(&self, axis: usize, value: f64) -> f64 {
        self.axes[axis].scale.share(self.ranges[axis], value)
    }

    /// The floor, the two far walls, and the labelled ticks.
    pub fn walls(&self) -> Vec<Mark> {
        let line = |places: &[Place]| places.iter().map(|&place| self.project(place)).collect_vec();
        let (mut marks, mut grid) = (Vec::new(), Vec::new());
        for axis in 0..3 {
            // From the labelled edge, across the floor or one wall, and on across the next wall.
            let track = |s: f64| match axis {
                0 => line(&[[s, 0.0, 0.0], [s, 1.0, 0.0], [s, 1.0, 1.0]]),
                1 => line(&[[0.0, s, 0.0], [1.0, s, 0.0], [1.0, s, 1.0]]),
                _ => line(&[[0.0, 1.0, s], [1.0, 1.0, s], [1.0, 0.0, s]]),
            };
            let ([dx, dy], anchor) =
                [([7.0, 12.0], Anchor::Start), ([-9.0, 8.0], Anchor::End), ([-8.0, -3.0], Anchor::End)][axis];
            let mut widest = 0.0f64;
            for Tick { value, label } in self.axes[axis].ticks(self.ranges[axis], 5) {
                let track = track(self.share(axis, value));
                widest = widest.max(text_width(&label, SMALL));
                marks.push(Mark::text(&label, [track[0][0] + dx, track[0][1] + dy], SMALL, anchor));
                grid.push(track);
            }
            grid.extend([track(0.0), track(1.0)]);
            let ([x, y], label) = (track(0.5)[0], &self.axes[axis].label);
            marks.push(match axis {
                2 => Mark::side_label(label, [x - widest - 24.0, y], LABEL),
                _ => Mark::text(label, [x + dx.signum() * (widest + 20.0), y + 30.0], LABEL, anchor),
            });
        }
        marks.push(Mark::stroke(Ink::Grid, 1.0, grid));
        marks.push(self.edges());
        marks
    }

    /// The three labelled edges of the box.
    pub fn edges(&self) -> Mark {
        let corners = [[1.0, 0.0, 0.0], [0.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 1.0, 1.0]];
        Mark::stroke(Ink::Muted, 1.0, vec![corners.map(|corner| self.project(corner)).to_vec()])
    }

    /// What each edge of the box stands for, where there is no room for ticks.
    pub fn captions(&self) -> [String; 3] {
        [(0, "to the right"), (1, "to the left"), (2, "up")].map(|(axis, direction)| {
            let [low, high] = self.ranges[axis].map(|end| number(format!("{end:.2e}").parse().unwrap_or(end)));
            format!("{direction}: {} from {low} to {high}", self.axes[axis].label)
        })
    }

    /// The surface, with about `count` facets along each side.
    pub fn facets(&self, count: usize) -> Vec<Mark> {
        let Field { xs, ys, .. } = self.field;
        let cuts =
            |length: usize| (0..=count).rev().map(|k| k * (length - 1) / count).dedup().tuple_windows().collect_vec();
        let place = |(i, j): (usize, usize)| {
            [self.share(0, xs[i]), self.share(1, ys[j]), self.share(2, self.field.at(i, j)).clamp(0.0, 1.0)]
        };
        let facet = |((j1, j0), (i1, i0)): ((usize, usize), (usize, usize))| {
            let whole = iproduct!(i0..=i1, j0..=j1).all(|(i, j)| self.share(2, self.field.at(i, j)).is_finite());
            let corners = [(i0, j0), (i1, j0), (i1, j1), (i0, j1)].map(place);
            let height = corners.iter().map(|corner| corner[2]).sum::<f64>() / 4.0;
            let shape = Shape::Facet { corners: corners.map(|c| self.project(c)).to_vec(), light: light(corners) };
            whole.then(|| Mark::new(Ink::Height(0.08 + 0.92 * height.powf(0.7)), shape))
        };
        iproduct!(cuts(ys.len()), cuts(xs.len())).filter_map(facet).collect()
    }
}

/// How brightly a lamp above the viewer's left shoulder lights a facet.
fn light([a, b, c, d]: [Place; 4]) -> f64 {
    let slope_x = HEIGHT * (b[2] + c[2] - a[2] - d[2]) / (2.0 * (b[0] - a[0]));
    let slope_y = HEIGHT * (c[2] + d[2] - a[2] - b[2]) / (2.0 * (d[1] - a[1]));
    let facing = (0.5 * slope_x + 0.25 * slope_y + 0.83) / (1.0 + slope_x * slope_x + slope_y * slope_y).sqrt();
    0.72 + 0.28 * facing.max(0.0)
}

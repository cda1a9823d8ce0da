//! A field as a surface in a box, painted from the back to the front.

use itertools::{Itertools, iproduct};
use plotters::coord::CoordTranslate;
use plotters::coord::ranged3d::{Cartesian3d, ProjectionMatrixBuilder};
use plotters::prelude::{ChartBuilder, ChartContext, TRANSPARENT};

use super::Panel;
use super::axis::{Axis, Scale};
use super::field::Field;
use super::font::{LABEL, SMALL, fitted, text_width};
use super::geometry::{Point, Rect};
use super::ink::Ink;
use super::recorder::{Recorder, line_style, pixels, point, text_style};
use super::scene::{Anchor, Mark, Shape};
use super::spread::Range;
use super::ticks::{TICK_LENGTH, Ticks, number};
use crate::diagnostic::Result;

/// The view, in radians: turned about the vertical, and from above.
/// While tan(azimuth) < sin(elevation), plotters labels the left edge at its side, where long labels stay clear of it.
const AZIMUTH: f64 = 0.49;
const ELEVATION: f64 = 0.57;
/// The height of the box, whose floor is a unit square.
const HEIGHT: f64 = 0.62;

/// A place in the box, each coordinate from 0 to 1.
type Place = [f64; 3];
type Chart = ChartContext<'static, Recorder, Cartesian3d<Ticks, Ticks, Ticks>>;

pub(super) struct Surface<'a> {
    field: &'a Field,
    axes: [Axis; 3],
    ranges: [Range; 3],
}

impl<'a> Surface<'a> {
    pub fn new(panel: &Panel, field: &'a Field, scale: Scale) -> Self {
        let heights = match scale {
            Scale::Linear => field.range_without_poles().unwrap_or([1.0, 1.0]),
            Scale::Log => scale.extent(field.values.iter().copied()),
        };
        let ranges = [panel.x_range(), panel.y_range(), scale.widen(heights, 0.0)];
        Self { field, axes: [panel.x.clone(), panel.y.clone(), Axis::new(&field.label).scaled(scale)], ranges }
    }

    /// Draws the box with its labels, and about `count` facets along each side.
    pub fn draw(&self, recorder: &Recorder, free: Rect, count: usize) -> Result<()> {
        let [x, y, z] = self.ticks();
        let (left, right) = (y.width(SMALL) + 2.0 * TICK_LENGTH, z.width(SMALL) + 2.0 * TICK_LENGTH + 16.0);
        let area =
            Rect { left: free.left + left + 20.0, right: free.right - right - 4.0, bottom: free.bottom - 20.0, ..free };
        let mut chart = self.chart(recorder, area)?;
        chart
            .configure_axes()
            .axis_panel_style(TRANSPARENT)
            .bold_grid_style(line_style(Ink::Grid))
            .tick_size(pixels(TICK_LENGTH))
            .label_style(text_style(SMALL))
            .x_formatter(&|&share| x.label(share))
            .y_formatter(&|&share| z.label(share))
            .z_formatter(&|&share| y.label(share))
            .draw()?;
        // plotters does not name the axes of a box.
        let [[xa, xb], [ya, yb], [za, zb]] =
            [[0.5, 0.0, 0.0], [0.0, 0.5, 0.0], [1.0, 0.0, 0.5]].map(|middle| project(&chart, middle));
        let name = |axis: usize, room: f64| fitted(&self.axes[axis].label, LABEL, room);
        recorder.add([
            Mark::text(&name(0, free.right - xa), [xa + 6.0, xb + 38.0], LABEL, Anchor::Start),
            Mark::text(&name(1, ya - left - 10.0), [ya - left - 8.0, yb + 14.0], LABEL, Anchor::End),
            Mark::side_label(&name(2, free.height()), [za + right, zb], LABEL),
        ]);
        recorder.add(self.facets(&chart, count));
        Ok(())
    }

    /// Three edges of the box and the facets, without labels.
    pub fn wireframe(&self, area: Rect, count: usize) -> Result<Vec<Mark>> {
        let chart = self.chart(&Recorder::new([area.right, area.bottom]), area)?;
        let corners = [[1.0, 0.0, 0.0], [0.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 1.0, 1.0]];
        let edges = Mark::stroke(Ink::Muted, 1.0, vec![corners.map(|corner| project(&chart, corner)).to_vec()]);
        Ok([edges].into_iter().chain(self.facets(&chart, count)).collect())
    }

    /// The second axis is reversed, because plotters' depth grows towards the viewer.
    fn ticks(&self) -> [Ticks; 3] {
        // About the width of the front edge, along which labels stand side by side.
        const FRONT: f64 = 340.0;
        let x = self.axes[0].ticks_across(self.ranges[0], FRONT, FRONT / 5.0, |label| text_width(label, SMALL) + 14.0);
        let [y, z] = [1, 2].map(|axis| self.axes[axis].ticks(self.ranges[axis], 5));
        [x, y.reversed(), z]
    }

    /// The largest box that fits in `area`.
    fn chart(&self, recorder: &Recorder, area: Rect) -> Result<Chart> {
        let ([x, y, z], diagonal) = (self.ticks(), AZIMUTH.cos() + AZIMUTH.sin());
        let side =
            (area.width() / diagonal).min(area.height() / (diagonal * ELEVATION.sin() + HEIGHT * ELEVATION.cos()));
        let mut chart = ChartBuilder::on(&recorder.area(area)).build_cartesian_3d(x, z, y)?;
        chart.set_3d_pixel_range([side, HEIGHT * side, side].map(pixels).into());
        chart.with_projection(|mut view: ProjectionMatrixBuilder| {
            (view.yaw, view.pitch) = (-AZIMUTH, ELEVATION);
            view.into_matrix()
        });
        Ok(chart)
    }

    fn share(&self, axis: usize, value: f64) -> f64 {
        self.axes[axis].scale.share(self.ranges[axis], value)
    }

    /// What each edge of the box stands for, where there is no room for ticks.
    pub fn captions(&self) -> [String; 3] {
        [(0, "to the right"), (1, "to the left"), (2, "up")].map(|(axis, direction)| {
            let [low, high] = self.ranges[axis].map(|end| number(format!("{end:.2e}").parse().unwrap_or(end)));
            format!("{direction}: {} from {low} to {high}", self.axes[axis].label)
        })
    }

    fn facets(&self, chart: &Chart, count: usize) -> Vec<Mark> {
        let Field { xs, ys, .. } = self.field;
        let cuts =
            |length: usize| (0..=count).rev().map(|k| k * (length - 1) / count).dedup().tuple_windows().collect_vec();
        let place = |(i, j): (usize, usize)| {
            [self.share(0, xs[i]), self.share(1, ys[j]), self.share(2, self.field.at(i, j)).clamp(0.0, 1.0)]
        };
        let facet = |((j1, j0), (i1, i0)): ((usize, usize), (usize, usize))| {
            let whole = iproduct!(i0..=i1, j0..=j1).all(|(i, j)| self.share(2, self.field.at(i, j)).is_finite());
            if !whole {
                return None;
            }
            let corners = [(i0, j0), (i1, j0), (i1, j1), (i0, j1)].map(place);
            let height = corners.iter().map(|corner| corner[2]).sum::<f64>() / 4.0;
            let shape = Shape::Facet { corners: corners.map(|c| project(chart, c)).to_vec(), light: light(corners) };
            Some(Mark::new(Ink::Height(0.08 + 0.92 * height.powf(0.7)), shape))
        };
        iproduct!(cuts(ys.len()), cuts(xs.len())).filter_map(facet).collect()
    }
}

fn project(chart: &Chart, [x, y, z]: Place) -> Point {
    point(chart.as_coord_spec().translate(&(x, z, 1.0 - y)))
}

/// How brightly a lamp above the viewer's left shoulder lights a facet.
fn light([a, b, c, d]: [Place; 4]) -> f64 {
    let slope_x = HEIGHT * (b[2] + c[2] - a[2] - d[2]) / (2.0 * (b[0] - a[0]));
    let slope_y = HEIGHT * (c[2] + d[2] - a[2] - b[2]) / (2.0 * (d[1] - a[1]));
    let facing = (0.5 * slope_x + 0.25 * slope_y + 0.83) / (1.0 + slope_x * slope_x + slope_y * slope_y).sqrt();
    0.72 + 0.28 * facing.max(0.0)
}

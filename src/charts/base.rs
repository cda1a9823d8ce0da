//! The curve or contours that paths and steps are drawn on.

use itertools::Itertools;

use super::slice::Slice;
use super::stationary::{StationaryPoint, markers};
use super::{View, feasible, height_name};
use crate::diagnostic::Result;
use crate::fail;
use crate::optimize::Problem;
use crate::optimize::vector::norm;
use crate::output::figure::{Axis, Backdrop, Ink, Panel, Range, Scale, Series, Style, extent};

/// Grid points along each axis.
const CONTOUR_SIDE: u64 = 281;
/// Width over height of a panel on the page.
const ASPECT: f64 = 1.4;
/// So many of the shown points choose the plane that they are projected on.
const POINTS_FOR_A_PLANE: usize = 60;

pub(super) struct BasePlot<'a> {
    pub slice: Slice<'a>,
    pub panel: Panel,
    pub minima: Vec<StationaryPoint>,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Framing {
    /// Each axis may have its own scale.
    Fitted,
    TrueAngles,
}

impl View {
    pub(super) fn framing(&self) -> Framing {
        if self.gradients { Framing::TrueAngles } else { Framing::Fitted }
    }
}

impl<'a> BasePlot<'a> {
    /// Around the `shown` points. Past two variables it is a plane through `centre`: that of the two variables that
    /// `over` names, or else the one nearest to the points.
    pub fn around(
        function: &str,
        problem: &'a Problem,
        centre: &[f64],
        shown: &[&[f64]],
        view: &View,
        framing: Framing,
    ) -> Result<Self> {
        let coordinate = |name: &str| (0..problem.dimension()).find(|&i| problem.objective.name(i) == name);
        let named = view.ranges.iter().filter_map(|over| coordinate(over.name.as_ref()?)).collect_vec();
        let (slice, shares) = match problem.dimension() {
            1 | 2 => (Slice::whole(problem), None),
            _ if named.len() == 2 => (Slice::along(problem, &named, centre), None),
            _ => {
                let sample = shown.iter().copied().step_by(shown.len().div_ceil(POINTS_FOR_A_PLANE)).collect_vec();
                let (slice, shares) = Slice::principal(problem, centre, &sample);
                (slice, Some(shares))
            }
        };
        let places = shown.iter().map(|point| slice.place(point)).collect_vec();
        let spans = [0, 1].map(|i| extent(places.iter().map(|place| place[i])).unwrap_or_default());
        let [x_name, y_name] = &slice.names[..] else { return Self::curve(slice, function, spans, view) };
        let [across, up] = framed(spans, framing);
        let mut axes = [
            view.horizontal(x_name, Scale::Linear)?.or_over(across),
            view.vertical(y_name, Scale::Linear)?.or_over(up),
        ];
        for (axis, share) in axes.iter_mut().zip(shares.into_iter().flatten()) {
            axis.label += &format!(" ({:.1}% of the path's spread)", 100.0 * share);
        }
        let mut base = Self::contours(slice, function, axes)?;
        base.panel.true_angles = framing == Framing::TrueAngles;
        Ok(base)
    }

    /// The curve of a function of one variable, around points that span so much across and up.
    fn curve(slice: Slice<'a>, function: &str, [across, up]: [Range; 2], view: &View) -> Result<Self> {
        let x = view.horizontal(&slice.names[0], Scale::Linear)?;
        let (is_asked, natural) = (x.range.is_some(), x.scale.widen(across, 0.3));
        let x = x.or_over(natural);
        let curve = slice.curve(&x)?;
        let [low, high] = curve.heights.unwrap_or(up);
        let room = 0.8 * (up[1] - up[0]).max(0.1 * (high - low));
        let heights = if is_asked { [low, high] } else { [low.max(up[0] - room), high.min(up[1] + room)] };
        let heights = Scale::Linear.widen(heights, if view.parabolas { 0.15 } else { 0.06 });
        let y = view.vertical(height_name(function), Scale::Linear)?.or_over(heights);
        let minima = slice.minima_on(&curve.points);
        let panel = Panel::new(x, y, vec![Series::new("", Ink::Muted, Style::Line, curve.points)]);
        Ok(Self { slice, panel, minima })
    }

    /// Minima are looked for only if the contours show the whole function.
    pub fn contours(slice: Slice<'a>, function: &str, axes: [Axis; 2]) -> Result<Self> {
        let field = slice.field(function, &axes, CONTOUR_SIDE)?;
        let is_whole = slice.problem.dimension() == 2;
        let minima = if is_whole { slice.minima(&field.xs, &field.ys, &field.values) } else { Vec::new() };
        let [x, y] = axes;
        Ok(Self { slice, panel: Panel::new(x, y, Vec::new()).over(Backdrop::Contours, field), minima })
    }

    /// Those in view, for a function of one or two variables. Bounds are dashed lines.
    pub fn draw_constraints(&mut self) -> Result<()> {
        let (problem, panel) = (self.slice.problem, &mut self.panel);
        let ranges = [&panel.x, &panel.y].map(|axis| axis.range.unwrap_or_default());
        for i in (0..problem.dimension()).filter(|_| problem.dimension() <= 2) {
            let ([low, high], (lower, upper)) = (ranges[i], problem.bounds.of(i));
            for limit in [lower, upper].into_iter().filter(|limit| (low..=high).contains(limit)) {
                let ends = ranges[1 - i].map(|end| if i == 0 { [limit, end] } else { [end, limit] });
                panel.series.push(Series::new("bound", Ink::Muted, Style::Guide, ends.into()));
            }
        }
        feasible::draw(problem, panel)
    }

    /// Those of f and of the active constraints, at a point of a function of two variables.
    pub fn draw_gradients(&mut self, x: &[f64]) -> Result<()> {
        if x.len() != 2 {
            fail!("gradients are drawn for a function of two variables");
        }
        let arrows = feasible::gradients(self.slice.problem, x, &self.panel)?;
        self.panel.series.extend(arrows);
        Ok(())
    }

    /// The finished panel, with its minima and these other stationary points as far as they are in view.
    pub fn marked(self, mut stationary: Vec<StationaryPoint>) -> Panel {
        let Self { slice, mut panel, minima } = self;
        stationary.extend(minima);
        let markers = markers(&stationary, |point| Some(slice.place(point)).filter(|&place| panel.holds(place)));
        panel.series.extend(markers);
        panel
    }
}

/// Ranges with a margin around the spans, on one scale unless the variables clearly have different ones.
fn framed(spans: [Range; 2], framing: Framing) -> [Range; 2] {
    let widths = spans.map(|[low, high]| high - low);
    let [low, high] = Scale::Linear.widen(spans[usize::from(widths[1] > widths[0])], 0.0);
    let common = (widths[0] / ASPECT).max(widths[1]).max((high - low) / ASPECT);
    [(0, ASPECT), (1, 1.0)].map(|(i, aspect)| {
        let is_far_smaller = widths[i] > 0.0 && widths[i] < common / 40.0 && norm(&spans[i]) < common / 10.0;
        let half = 0.64 * if is_far_smaller && framing == Framing::Fitted { 3.0 * widths[i] } else { aspect * common };
        let centre = spans[i][0].midpoint(spans[i][1]);
        [centre - half, centre + half]
    })
}

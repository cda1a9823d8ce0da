//! Lines, points, bands and arrows, and the marks that draw them.

use std::f64::consts::PI;

use itertools::Itertools;

use super::frame::Frame;
use super::geometry::{Point, Polyline, Rect, along, distance, is_finite, simplify};
use super::ink::Ink;
use super::scene::{Mark, Shape};

#[derive(Clone, Debug)]
pub struct Series {
    /// Its name in the legend, unless empty.
    pub label: String,
    pub ink: Ink,
    pub style: Style,
    /// A point that is not finite breaks a line.
    pub points: Vec<Point>,
    /// The step at which each point appears in an animation. Empty for what is always there.
    pub steps: Vec<u64>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Style {
    Line,
    /// A thin dashed line.
    Guide,
    /// A line with a dot at each point while they are few.
    Linked,
    /// Iterates: linked, set off from the backdrop, and with the end marked.
    Path,
    Dots,
    /// Shades between a lower and an upper edge, whose points alternate.
    Band,
    /// A stroke between each pair of points.
    Bars,
    /// From the first point to the second.
    Arrow,
    Marker(Marker),
    /// Only a patch of colour in the legend.
    Swatch,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Marker {
    Ring,
    Star,
    Diamond,
    Cross,
}

/// More dots than this on a line only thicken it.
const FEW: usize = 60;

impl Series {
    pub fn new(label: impl Into<String>, ink: Ink, style: Style, points: Vec<Point>) -> Self {
        Self { label: label.into(), ink, style, points, steps: Vec::new() }
    }

    pub fn marker(label: impl Into<String>, marker: Marker, points: Vec<Point>) -> Self {
        Self::new(label, Ink::Text, Style::Marker(marker), points)
    }

    /// The points that have appeared by `step`, on the page.
    pub(super) fn placed(&self, frame: &Frame, step: u64) -> Polyline {
        let hidden = self.steps.len() - self.steps.partition_point(|&appears| appears <= step);
        self.points[..self.points.len() - hidden].iter().map(|&point| frame.place(point)).collect()
    }

    /// The lines through placed points, as far as they are in `area`.
    pub(super) fn lines(&self, points: &[Point], area: &Rect) -> Vec<Polyline> {
        let edge = |first: usize| area.clip(&points.iter().copied().skip(first).step_by(2).collect_vec());
        let pieces = match self.style {
            Style::Dots | Style::Marker(_) => Vec::new(),
            Style::Bars => points.chunks(2).flat_map(|bar| area.clip(bar)).collect(),
            Style::Band => [edge(0), edge(1)].concat(),
            _ => area.clip(points),
        };
        pieces.iter().map(|piece| simplify(piece)).collect()
    }

    /// The marks for the placed `points`, as far as they are in `area`.
    pub(super) fn marks(&self, points: &[Point], area: &Rect) -> Vec<Mark> {
        let ink = self.ink;
        let lines = self.lines(points, area);
        let half_pixel = |point: &Point| point.map(|coordinate| (2.0 * coordinate) as i64);
        let visible = points.iter().copied().filter(|&point| area.contains(point)).unique_by(half_pixel).collect_vec();
        // Once the colours run out, dashes tell the series apart.
        let dashed = matches!(ink, Ink::Series(index) if index / Ink::SERIES_COUNT % 2 == 1);
        let line = |width, lines| Mark::new(ink, Shape::Stroke { lines, width, dashed });
        match self.style {
            Style::Line => vec![line(2.0, lines)],
            Style::Guide => vec![Mark::new(ink, Shape::Stroke { lines, width: 1.2, dashed: true })],
            Style::Linked if self.points.len() <= FEW => vec![line(1.8, lines), Mark::dots(ink, 2.8, visible)],
            Style::Linked => vec![line(1.8, lines)],
            Style::Path => {
                let end = Vec::from_iter(points.last().copied().filter(|&end| area.contains(end)));
                vec![
                    Mark::stroke(Ink::Paper, 3.2, lines.clone()).faded(0.45),
                    line(1.8, lines),
                    Mark::dots(ink, 2.6, Some(spaced(&visible)).filter(|dots| dots.len() <= FEW).unwrap_or_default()),
                    Mark::dots(Ink::Paper, 6.0, end.clone()).raised(),
                    Mark::dots(ink, 4.7, end).raised(),
                ]
            }
            Style::Dots if self.points.len() <= 5 * FEW => vec![Mark::dots(ink, 3.0, visible).faded(0.85)],
            Style::Dots => vec![Mark::dots(ink, 1.4, visible).faded(0.55)],
            Style::Band => vec![Mark::new(ink, Shape::Fill(band(points, area))).faded(0.22)],
            Style::Bars => vec![Mark::stroke(ink, 1.0, lines).faded(0.6)],
            Style::Arrow => lines.iter().flat_map(|line| arrow(ink, line[0], line[line.len() - 1])).collect(),
            Style::Marker(marker) => marker.marks(ink, visible).into_iter().map(Mark::raised).collect(),
            Style::Swatch => Vec::new(),
        }
    }

    /// A sample of the series for the legend, filling `area`.
    pub(super) fn key(&self, area: &Rect) -> Vec<Mark> {
        let ([x, y], Rect { left, top, right, bottom }) = (area.centre(), *area);
        match self.style {
            Style::Path | Style::Linked => Self::new("", self.ink, Style::Line, Vec::new()).key(area),
            Style::Dots => vec![Mark::dots(self.ink, 3.0, vec![[x, y]])],
            Style::Swatch => vec![
                Mark::new(self.ink, Shape::Fill(vec![area.outline()])),
                Mark::stroke(Ink::Muted, 0.6, vec![area.outline()]),
            ],
            Style::Marker(_) => self.marks(&[[x, y]], area),
            Style::Band => self.marks(&[[left, bottom], [left, top], [right, bottom], [right, top]], area),
            _ => self.marks(&[[left, y], [right, y]], area),
        }
    }
}

/// The points far enough from the one before to be seen as dots.
fn spaced(points: &[Point]) -> Vec<Point> {
    points.iter().tuple_windows().filter(|&(&a, &b)| distance(a, b) > 6.0).map(|(_, &point)| point).collect()
}

fn band(points: &[Point], area: &Rect) -> Vec<Polyline> {
    let pairs = points.chunks_exact(2).collect_vec();
    let stretches = pairs.split(|pair| !pair.iter().all(|&point| is_finite(point))).filter(|pairs| pairs.len() > 1);
    let ring = |pairs: &[&[Point]]| {
        let edges = pairs.iter().map(|pair| pair[0]).chain(pairs.iter().rev().map(|pair| pair[1]));
        simplify(&edges.map(|point| area.clamp(point)).collect_vec())
    };
    stretches.map(ring).collect()
}

fn arrow(ink: Ink, from: Point, to: Point) -> Vec<Mark> {
    let length = distance(from, to);
    if length < 0.5 {
        return Vec::new();
    }
    let neck = along(to, from, (11.0 / length).min(0.6));
    let (dx, dy) = (0.42 * (to[1] - neck[1]), 0.42 * (neck[0] - to[0]));
    let head = vec![to, [neck[0] + dx, neck[1] + dy], [neck[0] - dx, neck[1] - dy]];
    vec![Mark::stroke(ink, 2.4, vec![vec![from, neck]]), Mark::new(ink, Shape::Fill(vec![head]))]
}

impl Marker {
    fn marks(self, ink: Ink, centres: Vec<Point>) -> Vec<Mark> {
        // A closed outline whose corners alternate between two radii.
        let spiked = |spikes: usize, radii: [f64; 2], turn: f64| -> Vec<Polyline> {
            let corner = |[x, y]: Point, k: usize| {
                let (sin, cos) = (turn + PI * k as f64 / spikes as f64).sin_cos();
                [x + radii[k % 2] * sin, y - radii[k % 2] * cos]
            };
            centres.iter().map(|&centre| (0..=2 * spikes).map(|k| corner(centre, k)).collect()).collect()
        };
        let outlines = match self {
            Marker::Ring => return vec![Mark::dots(ink, 5.6, centres.clone()), Mark::dots(Ink::Paper, 3.8, centres)],
            Marker::Star => spiked(5, [8.5, 3.5], 0.0),
            Marker::Diamond => spiked(2, [6.0, 6.0], 0.0),
            Marker::Cross => spiked(4, [7.5, 2.4], PI / 4.0),
        };
        // Filled together, two markers would cancel where they overlap.
        let halos = Mark::stroke(Ink::Paper, 2.0, outlines.clone());
        [halos]
            .into_iter()
            .chain(outlines.into_iter().map(|outline| Mark::new(ink, Shape::Fill(vec![outline]))))
            .collect()
    }
}

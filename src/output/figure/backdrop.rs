//! A field behind a panel's series, as filled contours or cells, and the bar that explains its colours.

use std::collections::BTreeMap;

use itertools::Itertools;
use plotters::prelude::{ChartBuilder, TRANSPARENT};
use rayon::prelude::*;

use super::contour;
use super::field::{Field, band};
use super::font::{SMALL, fitted};
use super::frame::Frame;
use super::geometry::{Polyline, Rect, distance};
use super::ink::Ink;
use super::recorder::{Recorder, pixels, text_style};
use super::scene::{Mark, Shape};
use super::ticks::{Tick, Ticks, number};
use super::{Backdrop, Panel, Style};
use crate::diagnostic::{Result, interrupt};

const BAR_WIDTH: f64 = 13.0;
const BAR_GAP: f64 = 14.0;
/// Where a valley is narrower than the grid, its contour breaks into fragments. Lines up to this size are left out.
const SMALLEST_CONTOUR: f64 = 9.0;

/// A field with its levels and colours chosen.
pub(super) struct Shading<'a> {
    pub kind: Backdrop,
    pub field: &'a Field,
    pub levels: Vec<f64>,
    /// Whether it leaves the strong colours to series drawn over it.
    pale: bool,
}

impl<'a> Shading<'a> {
    pub fn of(panel: &'a Panel, level_count: usize) -> Option<Self> {
        let (kind, field) = panel.backdrop.as_ref()?;
        let levels =
            if matches!(kind, Backdrop::Contours | Backdrop::Heat) { field.levels(level_count) } else { vec![] };
        Some(Self {
            kind: *kind,
            field,
            levels,
            pale: *kind == Backdrop::Contours
                && panel.series.iter().any(|series| !matches!(series.style, Style::Marker(_))),
        })
    }

    pub fn of_cells(field: &'a Field) -> Self {
        Self { kind: Backdrop::Regions, field, levels: Vec::new(), pale: false }
    }

    pub fn ink(&self, value: f64) -> Ink {
        match self.kind {
            Backdrop::Regions if value < 0.0 => Ink::Grid,
            Backdrop::Regions => Ink::Tint(value as usize),
            _ if self.pale => Ink::Wash(band(&self.levels, value)),
            _ => Ink::Height(band(&self.levels, value)),
        }
    }

    /// The lower bound of each band of colour.
    fn floors(&self) -> Vec<f64> {
        [f64::MIN].into_iter().chain(self.levels.iter().copied()).collect()
    }

    pub fn marks(&self, frame: &Frame) -> Result<Vec<Mark>> {
        if self.kind == Backdrop::Contours { self.contours(frame) } else { self.cells(frame) }
    }

    fn contours(&self, frame: &Frame) -> Result<Vec<Mark>> {
        let floors = self.floors();
        let contours: Vec<_> =
            floors.par_iter().map(|&level| contour::trace(self.field, frame, level)).collect::<Result<_>>()?;
        let (mut marks, mut lines) = (Vec::new(), Vec::new());
        for (floor, contour) in floors.into_iter().zip(contours) {
            marks.push(Mark::new(self.ink(floor), Shape::Fill(contour.rings)));
            lines.extend(
                contour.lines.into_iter().filter(|line| line.iter().any(|&p| distance(p, line[0]) > SMALLEST_CONTOUR)),
            );
        }
        marks.push(Mark::stroke(if self.pale { Ink::Muted } else { Ink::Paper }, 0.6, lines).faded(0.45));
        Ok(marks)
    }

    /// Equal neighbours in a row merge, which keeps a large grid small.
    fn cells(&self, frame: &Frame) -> Result<Vec<Mark>> {
        let (area, mut tiles) = (frame.area, BTreeMap::<[u8; 3], (Ink, Vec<Polyline>)>::new());
        let columns = spans(self.columns(frame, area.width().round() as usize));
        for row in spans(self.rows(frame, area.height().round() as usize)) {
            interrupt::check()?;
            let value = |column: &Span| Some(self.field.at(column.index, row.index)).filter(|value| value.is_finite());
            let ink = |column: &Span| value(column).map(|value| self.ink(value));
            for run in columns.chunk_by(|a, b| ink(a) == ink(b)) {
                let Some(ink) = ink(&run[0]) else { continue };
                let (left, right) = (area.left + run[0].start, area.left + run[run.len() - 1].end);
                let tile = Rect { left, right, top: area.top + row.start, bottom: area.top + row.end };
                tiles.entry(ink.rgb()).or_insert((ink, Vec::new())).1.push(tile.outline()[..4].to_vec());
            }
        }
        Ok(tiles.into_values().map(|(ink, tiles)| Mark::new(ink, Shape::Tiles(tiles))).collect())
    }

    /// The column of the field that each of `count` strips of the frame shows, from the left.
    pub fn columns(&self, frame: &Frame, count: usize) -> Vec<usize> {
        let shares = self.field.xs.iter().map(|&x| (frame.x(x) - frame.area.left) / frame.area.width());
        nearest(shares, count)
    }

    /// The row of the field that each of `count` strips of the frame shows, from the top.
    pub fn rows(&self, frame: &Frame, count: usize) -> Vec<usize> {
        let shares = self.field.ys.iter().map(|&y| (frame.area.bottom - frame.y(y)) / frame.area.height());
        nearest(shares, count).into_iter().rev().collect()
    }

    /// Every `stride`th level, on a bar whose bands are equally high.
    fn bar_ticks(&self, stride: usize) -> Ticks {
        let tick =
            |(&level, index)| Tick { share: f64::from(index) / (self.levels.len() + 1) as f64, label: number(level) };
        Ticks(self.levels.iter().zip(1u32..).skip(stride - 1).step_by(stride).map(tick).collect())
    }

    /// The room that the colour bar needs beside the panel.
    pub fn bar_width(&self) -> f64 {
        if self.levels.is_empty() { 0.0 } else { BAR_GAP + BAR_WIDTH + self.bar_ticks(1).width(SMALL - 1.0) + 20.0 }
    }

    /// plotters has no colour bar, so this is a narrow chart with an axis on its right.
    pub fn draw_bar(&self, recorder: &Recorder, beside: &Rect) -> Result<()> {
        if self.levels.is_empty() {
            return Ok(());
        }
        let bar = Rect { left: beside.right + BAR_GAP, right: beside.right + BAR_GAP + BAR_WIDTH, ..*beside };
        let height = bar.height() / (self.levels.len() + 1) as f64;
        recorder.add(self.floors().into_iter().enumerate().map(|(index, floor)| {
            let band = Rect { bottom: bar.bottom - height * index as f64, ..bar };
            Mark::new(self.ink(floor), Shape::Fill(vec![band.outline()]))
        }));
        recorder.add([Mark::stroke(Ink::Muted, 0.6, vec![bar.outline()])]);
        let right = beside.right + self.bar_width() + 2.0;
        ChartBuilder::on(&recorder.area(Rect { right, ..bar }))
            .right_y_label_area_size(pixels(right - bar.right))
            .build_cartesian_2d(0..1, self.bar_ticks(((SMALL + 2.0) / height).ceil().max(1.0) as usize))?
            .configure_mesh()
            .disable_mesh()
            .axis_style(TRANSPARENT)
            .set_all_tick_mark_size(pixels(2.5))
            .label_style(text_style(SMALL - 1.0))
            .axis_desc_style(text_style(SMALL))
            .y_desc(fitted(&self.field.label, SMALL, bar.height() + 24.0))
            .draw()?;
        Ok(())
    }
}

/// For each of `count` equal strips from 0 to 1, the index of the nearest of the ascending `shares`.
fn nearest(shares: impl Iterator<Item = f64>, count: usize) -> Vec<usize> {
    let borders = shares.tuple_windows().map(|(a, b)| a.midpoint(b)).collect_vec();
    (0..count).map(|strip| borders.partition_point(|&border| border < (strip as f64 + 0.5) / count as f64)).collect()
}

/// Neighbouring strips that show the same row or column of the field.
struct Span {
    index: usize,
    start: f64,
    end: f64,
}

fn spans(indexes: Vec<usize>) -> Vec<Span> {
    let mut end = 0.0;
    let span = |(length, index)| {
        end += length as f64;
        Span { index, start: end - length as f64, end }
    };
    indexes.into_iter().dedup_with_count().map(span).collect()
}

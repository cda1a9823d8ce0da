//! The title, panels and axes, laid out on the page by plotters.

use itertools::Itertools;
use plotters::prelude::ChartBuilder;

use super::backdrop::Shading;
use super::font::{LABEL, SMALL, TITLE, fitted, text_width};
use super::frame::Frame;
use super::geometry::Rect;
use super::ink::Ink;
use super::recorder::{Area, Recorder, bounds, line_style, pixels, text_style};
use super::scene::{Mark, Shape};
use super::surface::Surface;
use super::ticks::{TICK_LENGTH, Ticks};
use super::{Backdrop, Figure, Panel, contour, legend};
use crate::diagnostic::Result;

const NATURAL_SIZE: [f64; 2] = [760.0, 540.0];
const MARGIN: f64 = 14.0;
/// The least room between a label and the edge of the page, and how often the sides are moved in to make it.
const CLEARANCE: f64 = 4.0;
const INSET_ROUNDS: usize = 4;
/// The room between panels, and under the last one.
const GAP: f64 = 14.0;
const BELOW: f64 = 39.0;
/// The usual distances between ticks, across and up.
const TICK_SPACING: [f64; 2] = [85.0, 55.0];
/// Contour levels, and facets along a side of a surface.
const LEVELS: usize = 15;
const FACETS: usize = 48;

/// A figure laid out. Lengths are in points of the natural size; `zoom` turns them into pixels.
pub(super) struct Page<'a> {
    pub figure: &'a Figure,
    pub size: [f64; 2],
    pub zoom: f64,
    /// Everything but the series, which an animation redraws.
    pub background: Vec<Mark>,
    pub frames: Vec<Frame>,
}

impl<'a> Page<'a> {
    /// `natural_zoom` applies unless the figure has a size of its own.
    pub fn new(figure: &'a Figure, natural_zoom: f64) -> Result<Self> {
        let (size, zoom) = figure.size.map_or((NATURAL_SIZE, natural_zoom), |pixels| {
            let [width, height] = pixels.map(f64::from);
            // Text keeps its size near the natural one, and follows the page when that is far larger or smaller.
            let fit = (width / NATURAL_SIZE[0]).min(height / NATURAL_SIZE[1]);
            let zoom = fit.max((fit / 0.6).min(1.0));
            ([width / zoom, height / zoom], zoom)
        });
        let recorder = Recorder::new(size);
        let page = Rect { left: MARGIN, top: MARGIN, right: size[0] - MARGIN, bottom: size[1] - MARGIN };
        let area = legend::draw(&figure.legend(), &title(&figure.title, recorder.area(page))?)?;
        let frames = match &figure.panels[..] {
            [panel @ Panel { backdrop: Some((Backdrop::Surface(scale), field)), .. }] => {
                Surface::new(panel, field, *scale).draw(&recorder, bounds(&area), FACETS)?;
                Vec::new()
            }
            panels => stack(panels, &recorder, bounds(&area))?,
        };
        Ok(Self { figure, size, zoom, background: recorder.into_marks(), frames })
    }

    pub fn pixels(&self) -> [u32; 2] {
        self.size.map(|length| (length * self.zoom).round() as u32)
    }

    /// The series as they stand at `step`.
    pub fn series(&self, step: u64) -> Vec<Mark> {
        let panels = self.figure.panels.iter().zip(&self.frames);
        let series = panels.flat_map(|(panel, frame)| panel.series.iter().map(move |series| (series, frame)));
        let marks = series.flat_map(|(series, frame)| series.marks(&series.placed(frame, step), &frame.area));
        marks.sorted_by_key(|mark| mark.raised).collect()
    }
}

/// Draws the title at the top of `area`, and returns the rest.
fn title(text: &str, area: Area) -> Result<Area> {
    if text.is_empty() {
        return Ok(area);
    }
    let room = bounds(&area).width();
    let size = (TITLE * room / text_width(text, TITLE)).clamp(SMALL, TITLE);
    Ok(area.titled(&fitted(text, size, room), text_style(size))?.margin(pixels(12.5), 0, 0, 0))
}

/// Draws the panels one under another, with their axes aligned.
fn stack(panels: &[Panel], recorder: &Recorder, free: Rect) -> Result<Vec<Frame>> {
    let weight = |panel: &Panel| if panel.minor { 0.36 } else { 1.0 };
    let unit = (free.height() - BELOW - GAP * (panels.len() as f64 - 1.0)) / panels.iter().map(weight).sum::<f64>();
    let y_ticks = |panel: &Panel| {
        panel.y.ticks(panel.y_range(), (unit * weight(panel) / TICK_SPACING[1]).round().max(3.0) as usize)
    };
    let gutter = 30.0 + panels.iter().map(|panel| y_ticks(panel).width(SMALL)).fold(0.0, f64::max);
    let shadings = panels.iter().map(|panel| Shading::of(panel, LEVELS)).collect_vec();
    let frame_of = |index: usize, top: f64, [left, right]: [f64; 2]| {
        let (panel, bar) = (&panels[index], shadings[index].as_ref().map_or(0.0, Shading::bar_width));
        let (left, right) = (free.left + gutter + left, free.right - bar.max(10.0) - right);
        let frame = Frame::filling(panel, Rect { left, top, right, bottom: top + unit * weight(panel) });
        if panel.true_angles { frame.with_true_angles() } else { frame }
    };
    // Long labels under the last panel need more room at the sides, which can change the ticks in turn.
    let mut insets = [0.0; 2];
    for last in panels.len().checked_sub(1).into_iter().cycle().take(INSET_ROUNDS) {
        let [left, right] = overhang(&panels[last], &frame_of(last, free.top, insets), free);
        insets = [insets[0] + left, insets[1] + right].map(|inset| inset.min(free.width() / 4.0));
    }
    let (mut frames, mut top) = (Vec::new(), free.top);
    for (index, panel) in panels.iter().enumerate() {
        let frame = frame_of(index, top, insets);
        top = top + unit * weight(panel) + GAP;
        if let Some(shading) = &shadings[index] {
            recorder.add(shading.marks(&frame)?);
            shading.draw_bar(recorder, &frame.area)?;
        }
        if let Some(field) = &panel.excluded {
            recorder
                .add([Mark::new(Ink::Excluded, Shape::Fill(contour::trace(field, &frame, 0.0)?.rings)).faded(0.62)]);
        }
        axes(panel, &frame, y_ticks(panel), gutter, index + 1 == panels.len(), recorder)?;
        for (ink, field) in &panel.boundaries {
            recorder.add([Mark::stroke(*ink, 1.8, contour::trace(field, &frame, 0.0)?.lines)]);
        }
        frames.push(frame);
    }
    Ok(frames)
}

fn x_ticks(panel: &Panel, frame: &Frame) -> Ticks {
    panel
        .x
        .ticks_across(frame.ranges[0], frame.area.width(), TICK_SPACING[0], |label| text_width(label, SMALL) + 14.0)
        .thinned(frame.area.width(), SMALL)
}

/// How far the labels under a frame reach beyond the margins around `free`, on the left and on the right.
fn overhang(panel: &Panel, frame: &Frame, free: Rect) -> [f64; 2] {
    let edges = [free.left - MARGIN + CLEARANCE, free.right + MARGIN - CLEARANCE];
    x_ticks(panel, frame).0.iter().fold([0.0_f64; 2], |[left, right], tick| {
        let (centre, half) = (frame.area.left + tick.share * frame.area.width(), text_width(&tick.label, SMALL) / 2.0);
        [left.max(edges[0] - (centre - half)), right.max(centre + half - edges[1])]
    })
}

/// Draws the axes around a frame, and a grid where there is no backdrop. Only the last panel is labelled below.
fn axes(panel: &Panel, frame: &Frame, y: Ticks, gutter: f64, is_last: bool, recorder: &Recorder) -> Result<()> {
    let inner @ Rect { left, top, right, bottom } = frame.area;
    let x = x_ticks(panel, frame);
    let (x, x_name, below) = if is_last { (x, &panel.x.label[..], BELOW) } else { (x.unlabelled(), "", GAP) };
    let mut chart = ChartBuilder::on(&recorder.area(Rect { left: left - gutter, bottom: bottom + below, ..inner }))
        .y_label_area_size(pixels(gutter))
        .x_label_area_size(pixels(below))
        .build_cartesian_2d(x, y)?;
    let mut mesh = chart.configure_mesh();
    if panel.backdrop.is_some() {
        mesh.disable_mesh();
    }
    mesh.bold_line_style(line_style(Ink::Grid))
        .axis_style(line_style(Ink::Muted))
        .set_all_tick_mark_size(pixels(TICK_LENGTH))
        .label_style(text_style(SMALL))
        .axis_desc_style(text_style(LABEL))
        .x_desc(fitted(x_name, LABEL, inner.width()))
        .y_desc(fitted(&panel.y.label, LABEL, inner.height() + 24.0))
        .draw()?;
    // plotters draws only the sides that have labels.
    recorder.add([Mark::stroke(Ink::Muted, 1.0, vec![vec![[left, top], [right, top], [right, bottom]]])]);
    Ok(())
}

//! Where the title, legend, panels and axes go on the page.

use itertools::Itertools;

use super::backdrop::Shading;
use super::frame::Frame;
use super::geometry::Rect;
use super::ink::Ink;
use super::scene::{Anchor, Mark, advance, shorten, text_width};
use super::series::Series;
use super::surface::Surface;
use super::ticks::Tick;
use super::{Backdrop, Figure, Panel};
use crate::diagnostic::Result;

const NATURAL_SIZE: [f64; 2] = [760.0, 540.0];
const MARGIN: f64 = 14.0;
/// Sizes of text.
const TITLE: f64 = 16.0;
pub(super) const LABEL: f64 = 14.0;
pub(super) const SMALL: f64 = 12.0;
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
        let mut page = Self { figure, size, zoom, background: Vec::new(), frames: Vec::new() };
        let mut free = Rect { left: MARGIN, top: MARGIN, right: size[0] - MARGIN, bottom: size[1] - MARGIN };
        page.title(&mut free);
        page.legend(&mut free);
        match &figure.panels[..] {
            [panel @ Panel { backdrop: Some((Backdrop::Surface(scale), field)), .. }] => {
                let area =
                    Rect { left: free.left + 70.0, right: free.right - 20.0, bottom: free.bottom - 14.0, ..free };
                let surface = Surface::new(panel, field, *scale, &area);
                page.background.extend(surface.walls().into_iter().chain(surface.facets(FACETS)));
            }
            panels => page.panels(panels, free)?,
        }
        Ok(page)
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

    fn title(&mut self, free: &mut Rect) {
        if !self.figure.title.is_empty() {
            let size = (TITLE * free.width() / text_width(&self.figure.title, TITLE)).clamp(SMALL, TITLE);
            let title = fitted(&self.figure.title, size, free.width());
            self.background.push(Mark::text(&title, [free.centre()[0], free.top + 8.0], size, Anchor::Middle));
            free.top += 26.0;
        }
    }

    /// Centred rows above the panels, where they hide nothing.
    fn legend(&mut self, free: &mut Rect) {
        const KEY: f64 = 22.0;
        const GAP: f64 = 16.0;
        const ROW: f64 = 19.0;
        let room = free.width();
        let label = |series: &Series| fitted(&series.label, SMALL, room - KEY - GAP - 5.0);
        let width = |series: &Series| KEY + 5.0 + text_width(&label(series), SMALL) + GAP;
        let rows = wrap(self.figure.legend(), room + GAP, width);
        for row in rows.iter().take((0.45 * free.height() / ROW) as usize) {
            let mut x = free.centre()[0] - (row.iter().map(|series| width(series)).sum::<f64>() - GAP) / 2.0;
            for series in row {
                let y = free.top + 7.0;
                self.background.extend(series.key(&Rect::around([x + KEY / 2.0, y], KEY / 2.0, 5.0)));
                self.background.push(Mark::text(&label(series), [x + KEY + 5.0, y], SMALL, Anchor::Start));
                x += width(series);
            }
            free.top += ROW;
        }
        free.top += 5.0;
    }

    fn panels(&mut self, panels: &[Panel], free: Rect) -> Result<()> {
        const GAP: f64 = 14.0;
        const BELOW: f64 = 38.0;
        const TICK_SPACING: f64 = 55.0;
        let weight = |panel: &Panel| if panel.minor { 0.36 } else { 1.0 };
        let room = free.height() - BELOW - GAP * (panels.len() as f64 - 1.0);
        let unit = room / panels.iter().map(weight).sum::<f64>();
        let height = |panel: &Panel| unit * weight(panel);
        let y_ticks =
            |panel: &Panel| panel.y.ticks(panel.y_range(), (height(panel) / TICK_SPACING).round().max(3.0) as usize);
        let gutter = panels.iter().flat_map(y_ticks).map(|tick| text_width(&tick.label, SMALL)).fold(0.0, f64::max);
        let mut top = free.top;
        for (index, panel) in panels.iter().enumerate() {
            let shading = Shading::of(panel, LEVELS);
            let right = free.right - shading.as_ref().map_or(0.0, Shading::bar_width).max(10.0);
            let area = Rect { left: free.left + gutter + 30.0, top, right, bottom: top + height(panel) };
            top = area.bottom + GAP;
            let frame = Frame::filling(panel, area);
            let frame = if panel.true_angles { frame.with_true_angles() } else { frame };
            if let Some(shading) = shading {
                self.background.extend(shading.marks(&frame)?.into_iter().chain(shading.bar(&frame.area)));
            }
            let (x_ticks, y_ticks) = (x_ticks(panel, &frame), y_ticks(panel));
            self.rules(panel, &frame, &x_ticks, &y_ticks);
            self.side_labels(panel, &frame, &y_ticks, gutter);
            if index + 1 == panels.len() {
                self.bottom_labels(panel, &frame, &x_ticks);
            }
            self.frames.push(frame);
        }
        Ok(())
    }

    /// The border and its ticks, and a grid where there is no backdrop.
    fn rules(&mut self, panel: &Panel, frame: &Frame, x_ticks: &[Tick], y_ticks: &[Tick]) {
        const TICK: f64 = 4.0;
        let Rect { left, top, right, bottom } = frame.area;
        let (mut grid, mut border) = (Vec::new(), vec![frame.area.outline()]);
        for x in x_ticks.iter().map(|tick| frame.x(tick.value)) {
            grid.push(vec![[x, top], [x, bottom]]);
            border.push(vec![[x, bottom], [x, bottom + TICK]]);
        }
        for y in y_ticks.iter().map(|tick| frame.y(tick.value)) {
            grid.push(vec![[left, y], [right, y]]);
            border.push(vec![[left - TICK, y], [left, y]]);
        }
        self.background.extend(panel.backdrop.is_none().then(|| Mark::stroke(Ink::Grid, 1.0, grid)));
        self.background.push(Mark::stroke(Ink::Muted, 1.0, border));
    }

    /// `gutter` is the width of the widest tick's label in any panel.
    fn side_labels(&mut self, panel: &Panel, frame: &Frame, ticks: &[Tick], gutter: f64) {
        let area = frame.area;
        let label = |tick: &Tick| Mark::text(&tick.label, [area.left - 7.0, frame.y(tick.value)], SMALL, Anchor::End);
        self.background.extend(ticks.iter().map(label));
        let name = fitted(&panel.y.label, LABEL, area.height() + 24.0);
        self.background.push(Mark::side_label(&name, [area.left - gutter - 22.0, area.centre()[1]], LABEL));
    }

    fn bottom_labels(&mut self, panel: &Panel, frame: &Frame, ticks: &[Tick]) {
        let area = frame.area;
        let label =
            |tick: &Tick| Mark::text(&tick.label, [frame.x(tick.value), area.bottom + 14.0], SMALL, Anchor::Middle);
        self.background.extend(ticks.iter().map(label));
        let name = fitted(&panel.x.label, LABEL, area.width());
        self.background.push(Mark::text(&name, [area.centre()[0], area.bottom + 34.0], LABEL, Anchor::Middle));
    }
}

fn x_ticks(panel: &Panel, frame: &Frame) -> Vec<Tick> {
    const SPACING: f64 = 85.0;
    panel.x.ticks_across(frame.ranges[0], frame.area.width(), SPACING, |label| text_width(label, SMALL) + 14.0)
}

/// Legend entries in the fewest rows no wider than `room`, about equally full.
pub(super) fn wrap(entries: Vec<&Series>, room: f64, width: impl Fn(&Series) -> f64) -> Vec<Vec<&Series>> {
    let fewest = fill(&entries, room, &width);
    let narrower = (10..20).map(|twentieths| fill(&entries, room * f64::from(twentieths) / 20.0, &width));
    narrower.into_iter().find(|rows| rows.len() == fewest.len()).unwrap_or(fewest)
}

fn fill<'a>(entries: &[&'a Series], room: f64, width: impl Fn(&Series) -> f64) -> Vec<Vec<&'a Series>> {
    let (mut rows, mut used) = (Vec::<Vec<&Series>>::new(), 0.0);
    for &entry in entries {
        used += width(entry);
        match rows.last_mut() {
            Some(row) if used <= room => row.push(entry),
            _ => {
                rows.push(vec![entry]);
                used = width(entry);
            }
        }
    }
    rows
}

fn fitted(text: &str, size: f64, room: f64) -> String {
    shorten(text, room, |letter| advance(letter, size))
}

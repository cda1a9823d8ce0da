//! Where the title, legend, panels and axes go on the page.

use itertools::Itertools;

use super::axis::Frame;
use super::backdrop::Shading;
use super::geometry::Rect;
use super::ink::Ink;
use super::scene::{Anchor, Mark, Shape, advance, shorten, text_width};
use super::series::Series;
use super::surface::Surface;
use super::{Backdrop, Figure, Panel};

const NATURAL_SIZE: [f64; 2] = [760.0, 540.0];
const MARGIN: f64 = 14.0;
const TITLE: f64 = 16.0;
pub(super) const LABEL: f64 = 14.0;
pub(super) const SMALL: f64 = 12.0;
const LEVELS: usize = 15;
const FACETS: usize = 48;

/// A figure laid out. Lengths are in points of the natural size; `zoom` turns them into pixels.
pub(super) struct Page<'a> {
    pub figure: &'a Figure,
    pub size: [f64; 2],
    pub zoom: f64,
    /// Everything but the series, which an animation redraws.
    pub ground: Vec<Mark>,
    pub frames: Vec<Frame>,
}

impl<'a> Page<'a> {
    /// `natural_zoom` applies unless the figure has a size of its own.
    pub fn new(figure: &'a Figure, natural_zoom: f64) -> Self {
        let (size, zoom) = figure.size.map_or((NATURAL_SIZE, natural_zoom), |pixels| {
            let [width, height] = pixels.map(f64::from);
            // Text keeps its size near the natural one, and follows the page when that is far larger or smaller.
            let fit = (width / NATURAL_SIZE[0]).min(height / NATURAL_SIZE[1]);
            let zoom = fit.max((fit / 0.6).min(1.0));
            ([width / zoom, height / zoom], zoom)
        });
        let mut page = Self { figure, size, zoom, ground: Vec::new(), frames: Vec::new() };
        let mut free = Rect { left: MARGIN, top: MARGIN, right: size[0] - MARGIN, bottom: size[1] - MARGIN };
        page.title(&mut free);
        page.legend(&mut free);
        page.panels(free);
        page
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
            self.ground.push(Mark::text(&title, [free.centre()[0], free.top + 8.0], size, Anchor::Middle));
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
                self.ground.extend(series.key(&Rect::around([x + KEY / 2.0, y], KEY / 2.0, 5.0)));
                self.ground.push(Mark::text(&label(series), [x + KEY + 5.0, y], SMALL, Anchor::Start));
                x += width(series);
            }
            free.top += ROW;
        }
        free.top += 5.0;
    }

    fn panels(&mut self, free: Rect) {
        const GAP: f64 = 14.0;
        let panels = &self.figure.panels;
        if let [panel @ Panel { backdrop: Some((Backdrop::Surface(scale), field)), .. }] = &panels[..] {
            let area = Rect { left: free.left + 70.0, right: free.right - 20.0, bottom: free.bottom - 14.0, ..free };
            let surface = Surface::new(panel, field, *scale, &area);
            return self.ground.extend(surface.walls().into_iter().chain(surface.facets(FACETS)));
        }
        let weight = |panel: &Panel| if panel.minor { 0.36 } else { 1.0 };
        let room = free.height() - 38.0 - GAP * (panels.len() as f64 - 1.0);
        let unit = room / panels.iter().map(weight).sum::<f64>();
        let y_ticks = |panel: &Panel| panel.y.ticks(panel.y_range(), (unit * weight(panel) / 55.0).max(3.0) as usize);
        let widest = panels.iter().flat_map(y_ticks).map(|(_, label)| text_width(&label, SMALL)).fold(0.0, f64::max);
        let mut top = free.top;
        for (index, panel) in panels.iter().enumerate() {
            let shading = Shading::of(panel, LEVELS);
            let right = free.right - shading.as_ref().map_or(0.0, Shading::bar_width).max(10.0);
            let area = Rect { left: free.left + widest + 30.0, top, right, bottom: top + unit * weight(panel) };
            top = area.bottom + GAP;
            let frame = frame(panel, area);
            if let Some(shading) = shading {
                self.ground.extend(shading.marks(&frame).into_iter().chain(shading.bar(&frame.area)));
            }
            self.axes(panel, &frame, y_ticks(panel), widest, index + 1 == panels.len());
            self.frames.push(frame);
        }
    }

    fn axes(&mut self, panel: &Panel, frame: &Frame, y_ticks: Vec<(f64, String)>, y_tick_width: f64, lowest: bool) {
        let (area @ Rect { left, top, right, bottom }, marks) = (frame.area, &mut self.ground);
        let (mut grid, mut ticks) = (Vec::new(), vec![area.outline()]);
        for (value, label) in x_ticks(panel, area.width(), 85.0, |label| text_width(label, SMALL) + 14.0) {
            let x = frame.x(value);
            grid.push(vec![[x, top], [x, bottom]]);
            ticks.push(vec![[x, bottom], [x, bottom + 4.0]]);
            marks.extend(lowest.then(|| Mark::text(&label, [x, bottom + 14.0], SMALL, Anchor::Middle)));
        }
        for (value, label) in y_ticks {
            let y = frame.y(value);
            grid.push(vec![[left, y], [right, y]]);
            ticks.push(vec![[left - 4.0, y], [left, y]]);
            marks.push(Mark::text(&label, [left - 7.0, y], SMALL, Anchor::End));
        }
        marks.extend(panel.backdrop.is_none().then(|| Mark::stroke(Ink::Grid, 1.0, grid)));
        marks.push(Mark::new(Ink::Muted, Shape::Stroke { lines: ticks, width: 1.0, dashed: false }));
        let [x, y] = area.centre();
        let x_label = fitted(&panel.x.label, LABEL, area.width());
        marks.extend(lowest.then(|| Mark::text(&x_label, [x, bottom + 34.0], LABEL, Anchor::Middle)));
        let y_label = fitted(&panel.y.label, LABEL, area.height() + 24.0);
        marks.push(Mark::side_label(&y_label, [left - y_tick_width - 22.0, y], LABEL));
    }
}

/// The frame of a panel in as much of `area` as it can use.
pub(super) fn frame(panel: &Panel, mut area: Rect) -> Frame {
    let ranges @ [x, y] = [panel.x_range(), panel.y_range()];
    let aspect = (x[1] - x[0]) / (y[1] - y[0]);
    if panel.true_angles && (0.3..4.0).contains(&aspect) {
        let width = area.width().min(area.height() * aspect);
        area = Rect::around(area.centre(), width / 2.0, width / aspect / 2.0);
    }
    Frame { area, ranges, scales: [panel.x.scale, panel.y.scale] }
}

/// Ticks about `spacing` apart along an axis of `length`, or fewer if their labels would touch.
pub(super) fn x_ticks(panel: &Panel, length: f64, spacing: f64, width: impl Fn(&str) -> f64) -> Vec<(f64, String)> {
    let choices = (2..=((length / spacing) as usize).max(2)).rev().map(|wanted| panel.x.ticks(panel.x_range(), wanted));
    let fits = |ticks: &Vec<(f64, String)>| ticks.iter().all(|(_, label)| width(label) * ticks.len() as f64 <= length);
    choices.find_or_last(fits).unwrap_or_default()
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

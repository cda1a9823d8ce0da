//! The legend, in columns above the panels, where it hides nothing.

use std::iter::{Once, once};

use itertools::Itertools;
use plotters::element::{Drawable, PointCollection};
use plotters::prelude::{ChartBuilder, EmptyElement, SeriesLabelPosition};
use plotters_backend::BackendCoord;

use super::font::{SMALL, fitted, text_width};
use super::geometry::Rect;
use super::recorder::{Area, Drawn, Recorder, bounds, pixels, point, text_style};
use super::series::Series;
use crate::diagnostic::Result;

/// The widths of a key, of the space after it, and of that between columns.
const KEY: f64 = 22.0;
const SPACE: f64 = 5.0;
const GAP: f64 = 16.0;
/// plotters' distance between lines.
const ROW: f64 = 1.25 * SMALL;

/// Draws the legend at the top of `area`, and returns the rest.
pub(super) fn draw(entries: &[&Series], area: &Area) -> Result<Area> {
    let room = bounds(area);
    let label = |series: &Series| fitted(&series.label, SMALL, room.width() - KEY - SPACE - GAP);
    let width = |series: &Series| KEY + SPACE + text_width(&label(series), SMALL) + GAP;
    let columns = columns(entries, room.width() + GAP, (0.45 * room.height() / ROW) as usize, width);
    let mut left = (room.width() + GAP - columns.iter().map(|column| column.width).sum::<f64>()) / 2.0;
    for column in &columns {
        // A legend of plotters is one column, and belongs to a chart.
        let mut chart = ChartBuilder::on(area).build_cartesian_2d(0..1, 0..1)?;
        for series in column.entries {
            let sample = Series::new("", series.ink, series.style, Vec::new());
            let entry = chart.draw_series(once(EmptyElement::at((0, 0))))?;
            entry.label(label(series)).legend(move |left| Key { left, sample: sample.clone() });
        }
        chart
            .configure_series_labels()
            .position(SeriesLabelPosition::Coordinate(pixels(left), pixels(2.0)))
            .margin(0)
            .legend_area_size(pixels(KEY + SPACE))
            .label_font(text_style(SMALL))
            .draw()?;
        left += column.width;
    }
    let height = columns.first().map_or(0.0, |column| ROW * column.entries.len() as f64 + 4.0);
    Ok(area.split_vertically(pixels(height + 5.0)).1)
}

pub(super) struct Column<'a> {
    pub entries: &'a [&'a Series],
    pub width: f64,
}

/// The shortest columns that fit in `room`. What does not fit in `most_rows` is left out.
pub(super) fn columns<'a>(
    entries: &'a [&'a Series],
    room: f64,
    most_rows: usize,
    width: impl Fn(&Series) -> f64,
) -> Vec<Column<'a>> {
    let widths = entries.iter().map(|series| width(series)).collect_vec();
    let fitting = |rows: usize| {
        let widest = widths.chunks(rows).map(|widths| widths.iter().copied().fold(0.0, f64::max));
        let mut used = 0.0;
        let fits = |column: &Column| {
            used += column.width;
            used <= room
        };
        entries
            .chunks(rows)
            .zip(widest)
            .map(|(entries, width)| Column { entries, width })
            .take_while(fits)
            .collect_vec()
    };
    let is_whole =
        |columns: &Vec<Column>| columns.iter().map(|column| column.entries.len()).sum::<usize>() == entries.len();
    (1..=most_rows.min(entries.len())).map(fitting).find_or_last(is_whole).unwrap_or_default()
}

/// A sample of a series, as an element for plotters to place.
struct Key {
    left: BackendCoord,
    sample: Series,
}

impl<'a> PointCollection<'a, BackendCoord> for &'a Key {
    type Point = &'a BackendCoord;
    type IntoIter = Once<&'a BackendCoord>;

    fn point_iter(self) -> Self::IntoIter {
        once(&self.left)
    }
}

impl Drawable<Recorder> for Key {
    fn draw<I: Iterator<Item = BackendCoord>>(&self, places: I, recorder: &mut Recorder, _: (u32, u32)) -> Drawn {
        let areas = places.map(point).map(|[x, y]| Rect::around([x + KEY / 2.0, y], KEY / 2.0, 5.0));
        recorder.add(areas.flat_map(|area| self.sample.key(&area)));
        Ok(())
    }
}

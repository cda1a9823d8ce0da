//! Figures as text: the title, axes and legend around grids of braille.

use itertools::Itertools;
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

use super::backdrop::Shading;
use super::braille::{DOTS_ACROSS, DOTS_DOWN, Grid, Row, symbol};
use super::font::shorten;
use super::frame::Frame;
use super::ink::Ink;
use super::legend::columns;
use super::scene::printable;
use super::series::Series;
use super::surface::Surface;
use super::ticks::{Tick, Ticks};
use super::{Backdrop, Field, Figure, Panel, Scale};
use crate::diagnostic::Result;
use crate::output::Screen;

const LEVELS: usize = 5;

pub(super) fn draw(figure: &Figure, screen: Screen) -> Result<String> {
    let layout = TextLayout::new(figure, screen);
    let mut rows = vec![layout.line(Ink::Text, &figure.title)];
    for (index, panel) in figure.panels.iter().enumerate() {
        rows.extend(match &panel.backdrop {
            Some((Backdrop::Surface(scale), field)) => layout.surface(panel, field, *scale)?,
            _ => layout.panel(panel, (index + 1 == figure.panels.len()).then_some(&panel.x.label))?,
        });
    }
    rows.extend(layout.legend());
    let paint = |(ink, text): &(Ink, String)| {
        let style = if screen.colour { ink.style() } else { anstyle::Style::new() };
        format!("{style}{text}{style:#}")
    };
    Ok(rows.iter().map(|row| row.iter().map(paint).join("").trim_end().to_string()).join("\n"))
}

/// A figure with its measures, in characters.
struct TextLayout<'a> {
    figure: &'a Figure,
    screen: Screen,
    columns: usize,
    /// The width of the labels on the left.
    gutter: usize,
}

impl<'a> TextLayout<'a> {
    fn new(figure: &'a Figure, screen: Screen) -> Self {
        let layout = Self { figure, screen, columns: screen.width.clamp(24, 100), gutter: 0 };
        let widths = figure.panels.iter().flat_map(|panel| layout.y_ticks(panel)).map(|tick| tick.label.width());
        Self { gutter: widths.max().unwrap_or(0).min(layout.columns / 2), ..layout }
    }

    fn height(&self, panel: &Panel) -> usize {
        let lines = self.screen.height.saturating_sub(8);
        match self.figure.panels.len() {
            _ if panel.minor => 5,
            1 => (self.columns / 4).min(lines).clamp(10, 22),
            _ => (self.columns / 7).min(lines / 2).clamp(7, 12),
        }
    }

    fn y_ticks(&self, panel: &Panel) -> Vec<Tick> {
        panel.y.ticks(panel.y_range(), (self.height(panel) / 4).max(3)).0
    }

    fn line(&self, ink: Ink, text: &str) -> Row {
        vec![(ink, fit(text, self.columns))]
    }

    fn surface(&self, panel: &Panel, field: &Field, scale: Scale) -> Result<Vec<Row>> {
        let mut grid = Grid::new(self.columns, self.height(panel) + 2);
        let surface = Surface::new(panel, field, scale);
        surface.wireframe(grid.area(), self.columns / 6)?.iter().for_each(|mark| grid.wireframe(mark));
        Ok(grid.rows().chain(surface.captions().map(|caption| self.line(Ink::Muted, &caption))).collect())
    }

    fn panel(&self, panel: &Panel, x_label: Option<&String>) -> Result<Vec<Row>> {
        let (gutter, width) = (self.gutter, self.columns - self.gutter - 2);
        let mut grid = Grid::new(width, self.height(panel));
        let frame = Frame::filling(panel, grid.area());
        let key = match Shading::of(panel, LEVELS) {
            Some(shading) => grid.backdrop(&shading, &frame, self.screen.colour)?,
            None => None,
        };
        grid.constraints(panel, &frame)?;
        panel.series.iter().for_each(|series| grid.series(series, &frame));

        let (mut rows, ticks) = (vec![self.line(Ink::Text, &panel.y.label)], self.y_ticks(panel));
        for (index, row) in grid.rows().enumerate() {
            let edge = match ticks
                .iter()
                .find(|tick| ((1.0 - tick.share) * frame.area.height()).round() as usize / DOTS_DOWN == index)
            {
                Some(tick) => format!("{:>gutter$} ┤", fit(&tick.label, gutter)),
                None => format!("{:gutter$} │", ""),
            };
            rows.push([vec![(Ink::Muted, edge)], row].concat());
        }
        rows.extend(x_axis(panel, &frame, gutter + 2, width).map(|line| vec![(Ink::Muted, line)]));
        let centred = x_label.map(|label| format!("{:gutter$}  {:^width$}", "", fit(label, width)));
        rows.extend(centred.map(|label| self.line(Ink::Text, label.trim_end())));
        let key_lines = key.iter().flat_map(|key| textwrap::wrap(key, self.columns));
        rows.extend(key_lines.map(|line| self.line(Ink::Muted, &line)));
        Ok(rows)
    }

    fn legend(&self) -> Vec<Row> {
        let entries = self.figure.legend();
        let label = |series: &Series| fit(&series.label, self.columns - 4);
        let columns = columns(&entries, self.columns as f64, usize::MAX, |series| {
            (label(series).width() + 4).min(self.columns) as f64
        });
        let mut rows = vec![Row::new(); columns.first().map_or(0, |column| column.entries.len())];
        for column in columns {
            for (row, series) in rows.iter_mut().zip(column.entries) {
                let padding = " ".repeat((column.width as usize).saturating_sub(2 + label(series).width()));
                row.extend([(series.ink, symbol(series).into()), (Ink::Text, format!(" {}{padding}", label(series)))]);
            }
        }
        rows
    }
}

fn fit(text: &str, columns: usize) -> String {
    shorten(&printable(text), columns as f64, |letter| letter.width().unwrap_or(0) as f64)
}

/// The rule under a panel, and the labels of its ticks.
fn x_axis(panel: &Panel, frame: &Frame, indent: usize, width: usize) -> [String; 2] {
    let (mut rule, mut labels) = (vec!['─'; width], String::new());
    let Ticks(ticks) = panel.x.ticks_across(frame.ranges[0], width as f64, 11.0, |label| label.width() as f64 + 2.0);
    for Tick { share, label } in ticks {
        let column = ((share * frame.area.width()).round() as usize / DOTS_ACROSS).min(width - 1);
        rule[column] = '┬';
        let start =
            (indent + column).saturating_sub(label.width() / 2).min((indent + width).saturating_sub(label.width()));
        if start > labels.width() {
            labels += &(" ".repeat(start - labels.width()) + &label);
        }
    }
    [format!("{:>indent$}{}", '└', String::from_iter(rule)), labels]
}

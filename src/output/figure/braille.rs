//! A grid of characters to draw on, with lines in braille dots.

use itertools::Itertools;

use super::backdrop::Shading;
use super::frame::Frame;
use super::geometry::{Point, Polyline, Rect, along, distance};
use super::ink::Ink;
use super::scene::{Mark, Shape};
use super::series::{Marker, Series, Style};
use super::ticks::number;
use super::{Backdrop, Panel, contour};
use crate::diagnostic::Result;

/// The dots in one character.
pub(super) const DOTS_ACROSS: usize = 2;
pub(super) const DOTS_DOWN: usize = 4;

/// Shapes that tell series apart where there is no colour.
const SYMBOLS: [char; 9] = ['●', '■', '▲', '♦', '▼', '+', '◀', '▶', '#'];
const SHADES: [char; 4] = ['░', '▒', '▓', '█'];

/// A line of text, in runs of one colour.
pub(super) type Row = Vec<(Ink, String)>;

#[derive(Clone, Copy)]
struct Cell {
    ink: Ink,
    dots: u8,
    symbol: Option<char>,
}

pub(super) struct Grid {
    width: usize,
    cells: Vec<Cell>,
}

impl Grid {
    pub fn new(width: usize, height: usize) -> Self {
        Self { width, cells: vec![Cell { ink: Ink::Text, dots: 0, symbol: None }; width * height] }
    }

    /// In dots.
    pub fn area(&self) -> Rect {
        let (right, bottom) = (DOTS_ACROSS * self.width - 1, DOTS_DOWN * self.cells.len() / self.width - 1);
        Rect { left: 0.0, top: 0.0, right: right as f64, bottom: bottom as f64 }
    }

    /// The character at a point, and the point's bit in a braille pattern.
    fn cell(&mut self, point: Point) -> Option<(&mut Cell, u8)> {
        const BITS: [[u8; DOTS_ACROSS]; DOTS_DOWN] = [[1, 8], [2, 16], [4, 32], [64, 128]];
        let [x, y] = point.map(|coordinate| coordinate.round() as usize);
        let index = self.area().contains(point).then(|| y / DOTS_DOWN * self.width + x / DOTS_ACROSS)?;
        Some((&mut self.cells[index], BITS[y % DOTS_DOWN][x % DOTS_ACROSS]))
    }

    fn dot(&mut self, point: Point, ink: Ink) {
        if let Some((cell, bit)) =
            self.cell(point).filter(|(cell, _)| cell.symbol.is_none() || cell.ink == Ink::Excluded)
        {
            // A character has one colour, so a series clears the contours from those that it crosses.
            let covered = matches!(cell.ink, Ink::Wash(_)) && !matches!(ink, Ink::Wash(_));
            *cell = Cell { ink, dots: if covered { bit } else { cell.dots | bit }, symbol: None };
        }
    }

    fn put(&mut self, point: Point, ink: Ink, symbol: char) {
        if let Some((cell, _)) = self.cell(point) {
            *cell = Cell { ink, dots: 0, symbol: Some(symbol) };
        }
    }

    /// Sets every `spacing`th dot along the lines.
    fn stroke(&mut self, lines: &[Polyline], ink: Ink, spacing: usize) {
        for line in lines {
            let dots = line.iter().tuple_windows().flat_map(|(&a, &b)| {
                let count = distance(a, b).ceil().max(1.0);
                (0..=count as usize).map(move |k| along(a, b, k as f64 / count).map(f64::round))
            });
            dots.dedup().step_by(spacing).for_each(|dot| self.dot(dot, ink));
        }
    }

    pub fn series(&mut self, series: &Series, frame: &Frame) {
        let points = series.placed(frame, u64::MAX);
        let faint = matches!(series.style, Style::Guide | Style::Band);
        self.stroke(&series.lines(&points, &frame.area), series.ink, if faint { 3 } else { 1 });
        let stride = match series.style {
            Style::Line | Style::Guide | Style::Band | Style::Bars => return,
            Style::Dots if points.len() > 60 => {
                return points.into_iter().for_each(|point| self.dot(point, series.ink));
            }
            Style::Arrow => 2,
            Style::Path | Style::Linked if points.len() > 30 => points.len() / 4,
            _ => 1,
        };
        points.into_iter().rev().step_by(stride).for_each(|point| self.put(point, series.ink, symbol(series)));
    }

    /// Draws a field, and says what its levels are. Without colour, contours are dotted to set the paths off.
    pub fn backdrop(&mut self, shading: &Shading, frame: &Frame, colour: bool) -> Result<Option<String>> {
        let Shading { kind, field, levels, .. } = shading;
        let labels = levels.iter().map(|&level| number(level)).collect_vec();
        let key = if *kind == Backdrop::Contours {
            for &level in levels {
                let ink = shading.ink(level);
                let spacing = if matches!(ink, Ink::Wash(_)) && !colour { 2 } else { 1 };
                self.stroke(&contour::trace(field, frame, level)?.lines, ink, spacing);
            }
            (!labels.is_empty()).then(|| format!("contours of {} at {}", field.label, labels.join(", ")))
        } else {
            self.shade(shading, frame);
            labels.first().zip(labels.last()).map(|(low, high)| format!("{} from ░ {low} to █ {high}", field.label))
        };
        Ok(key)
    }

    /// Blanks the cells that are ruled out with a shade, and draws the boundaries.
    pub fn constraints(&mut self, panel: &Panel, frame: &Frame) -> Result<()> {
        if let Some(field) = &panel.excluded {
            let shading = Shading::of_cells(field);
            let places = shading
                .rows(frame, self.cells.len() / self.width)
                .into_iter()
                .cartesian_product(shading.columns(frame, self.width));
            for (cell, _) in self.cells.iter_mut().zip(places).filter(|&(_, (row, column))| field.at(column, row) > 0.0)
            {
                *cell = Cell { ink: Ink::Excluded, dots: 0, symbol: Some(region_symbol(Ink::Excluded)) };
            }
        }
        panel.boundaries.iter().try_for_each(|(ink, field)| {
            contour::trace(field, frame, 0.0).map(|found| self.stroke(&found.lines, *ink, 1))
        })
    }

    fn shade(&mut self, shading: &Shading, frame: &Frame) {
        let places = shading
            .rows(frame, self.cells.len() / self.width)
            .into_iter()
            .cartesian_product(shading.columns(frame, self.width));
        for (cell, value) in self.cells.iter_mut().zip(places.map(|(row, column)| shading.field.at(column, row))) {
            let ink = shading.ink(value);
            let shade =
                if let Ink::Height(height) = ink { SHADES[(height * 3.99) as usize] } else { region_symbol(ink) };
            *cell = Cell { ink, dots: 0, symbol: value.is_finite().then_some(shade) };
        }
    }

    /// A facet hides what lies behind it, and shows only its edges.
    pub fn wireframe(&mut self, mark: &Mark) {
        match &mark.shape {
            Shape::Stroke { lines, .. } => self.stroke(lines, mark.ink, 1),
            Shape::Facet { corners, .. } => {
                let count = distance(corners[0], corners[2]).max(distance(corners[1], corners[3])).ceil() as usize * 2;
                let shares = (0..=count).map(|k| k as f64 / count as f64);
                for (u, v) in shares.clone().cartesian_product(shares) {
                    let point = along(along(corners[0], corners[1], u), along(corners[3], corners[2], u), v);
                    self.cell(point).into_iter().for_each(|(cell, bit)| cell.dots &= !bit);
                }
                self.stroke(&[[&corners[..], &corners[..1]].concat()], mark.ink, 1);
            }
            _ => {}
        }
    }

    pub fn rows(&self) -> impl Iterator<Item = Row> {
        let letter = |cell: &Cell| {
            let braille = char::from_u32(0x2800 + u32::from(cell.dots)).filter(|_| cell.dots != 0);
            cell.symbol.or(braille).unwrap_or(' ')
        };
        self.cells.chunks(self.width).map(move |cells| {
            let used = cells.iter().rposition(|cell| letter(cell) != ' ').map_or(0, |last| last + 1);
            let runs = cells[..used].chunk_by(|a, b| a.ink == b.ink);
            runs.map(|run| (run[0].ink, run.iter().map(letter).collect())).collect()
        })
    }
}

pub(super) fn symbol(series: &Series) -> char {
    match (series.style, series.ink) {
        (Style::Marker(Marker::Ring), _) => '○',
        (Style::Marker(Marker::Star), _) => '★',
        (Style::Marker(Marker::Cross), _) => '×',
        (Style::Marker(Marker::Diamond), Ink::Text) => '◇',
        (Style::Swatch, ink) => region_symbol(ink),
        (Style::Guide | Style::Band | Style::Bars, _) => '⠒',
        (_, Ink::Series(index)) => SYMBOLS[index % SYMBOLS.len()],
        _ => '⠤',
    }
}

fn region_symbol(ink: Ink) -> char {
    match ink {
        Ink::Tint(index) => ['█', '░', '▓', '▒', '#', '=', '+', '/', ':'][index % Ink::SERIES_COUNT],
        Ink::Paper => ' ',
        Ink::Excluded => '░',
        _ => '·',
    }
}

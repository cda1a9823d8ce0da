//! Figures as text, with lines in braille dots: two across and four down in each character.

use itertools::Itertools;
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

use super::axis::{Frame, number};
use super::backdrop::Shading;
use super::geometry::{Line, Point, Rect, along, distance};
use super::ink::Ink;
use super::layout::{wrap, x_ticks};
use super::scene::{Mark, Shape, printable, shorten};
use super::series::{Marker, Series, Style, is_finite};
use super::surface::Surface;
use super::{Backdrop, Figure, Panel, contour};
use crate::output::Screen;

type Row = Vec<(Ink, String)>;

const LEVELS: usize = 5;
/// Shapes that tell series apart where there is no colour.
const SYMBOLS: [char; 9] = ['●', '■', '▲', '♦', '▼', '+', '◀', '▶', '#'];
const SHADES: [char; 4] = ['░', '▒', '▓', '█'];

pub(super) fn draw(figure: &Figure, screen: Screen) -> String {
    let paint = |(ink, text): &(Ink, String)| {
        let style = if screen.colour { ink.style() } else { anstyle::Style::new() };
        format!("{style}{text}{style:#}")
    };
    let rows = rows(figure, screen);
    rows.iter().map(|row| row.iter().map(paint).join("").trim_end().to_string()).join("\n")
}

fn rows(figure: &Figure, screen: Screen) -> Vec<Row> {
    let (columns, lines) = (screen.width.clamp(24, 100), screen.height.saturating_sub(8));
    let height = |panel: &Panel| match figure.panels.len() {
        _ if panel.minor => 5,
        1 => (columns / 4).min(lines).clamp(10, 22),
        _ => (columns / 7).min(lines / 2).clamp(7, 12),
    };
    let y_ticks = |panel: &Panel| panel.y.ticks(panel.y_range(), (height(panel) / 4).max(3));
    let gutter =
        figure.panels.iter().flat_map(y_ticks).map(|(_, label)| label.width()).max().unwrap_or(0).min(columns / 2);
    let width = columns - gutter - 2;

    let mut rows = vec![plain(Ink::Text, &figure.title, columns)];
    for panel in &figure.panels {
        if let Some((Backdrop::Surface(scale), field)) = &panel.backdrop {
            let mut grid = Grid::new(columns, height(panel) + 2);
            let surface = Surface::new(panel, field, *scale, &grid.area());
            [surface.edges()].iter().chain(&surface.facets(columns / 6)).for_each(|mark| grid.wireframe(mark));
            rows.extend(grid.rows().chain(surface.captions().map(|caption| plain(Ink::Muted, &caption, columns))));
            continue;
        }
        let mut grid = Grid::new(width, height(panel));
        let frame = Frame { area: grid.area(), ..super::layout::frame(panel, grid.area()) };
        let key = Shading::of(panel, LEVELS).and_then(|shading| grid.backdrop(&shading, &frame, screen.colour));
        panel.series.iter().for_each(|series| grid.series(series, &frame));
        rows.push(plain(Ink::Text, &panel.y.label, columns));
        let ticks = y_ticks(panel);
        for (index, row) in grid.rows().enumerate() {
            let edge = match ticks.iter().find(|(value, _)| frame.y(*value).round() as usize / 4 == index) {
                Some((_, label)) => format!("{:>gutter$} ┤", fit(label, gutter)),
                None => format!("{:gutter$} │", ""),
            };
            rows.push([vec![(Ink::Muted, edge)], row].concat());
        }
        rows.extend(x_axis(panel, &frame, gutter + 2, width).map(|line| vec![(Ink::Muted, line)]));
        if figure.panels.last().is_some_and(|last| std::ptr::eq(last, panel)) {
            let label = fit(&panel.x.label, width);
            rows.push(plain(Ink::Text, format!("{:gutter$}  {label:^width$}", "").trim_end(), columns));
        }
        rows.extend(
            key.iter().flat_map(|key| textwrap::wrap(key, columns)).map(|line| plain(Ink::Muted, &line, columns)),
        );
    }
    let entry = |series: &Series| {
        [(series.ink, symbol(series).into()), (Ink::Text, format!(" {}  ", fit(&series.label, columns - 4)))]
    };
    let legend = wrap(figure.legend(), columns as f64, |series| series.label.width() as f64 + 4.0);
    rows.extend(legend.into_iter().map(|row| row.into_iter().flat_map(entry).collect()));
    rows
}

fn fit(text: &str, columns: usize) -> String {
    shorten(&printable(text), columns as f64, |letter| letter.width().unwrap_or(0) as f64)
}

fn plain(ink: Ink, text: &str, columns: usize) -> Row {
    vec![(ink, fit(text, columns))]
}

/// The rule under a panel, and the labels of its ticks.
fn x_axis(panel: &Panel, frame: &Frame, indent: usize, width: usize) -> [String; 2] {
    let (mut rule, mut labels) = (vec!['─'; width], String::new());
    for (value, label) in x_ticks(panel, width as f64, 11.0, |label| label.width() as f64 + 2.0) {
        let column = (frame.x(value).round() as usize / 2).min(width - 1);
        rule[column] = '┬';
        let start =
            (indent + column).saturating_sub(label.width() / 2).min((indent + width).saturating_sub(label.width()));
        if start > labels.width() {
            labels += &(" ".repeat(start - labels.width()) + &label);
        }
    }
    [format!("{:>indent$}{}", '└', String::from_iter(rule)), labels]
}

fn symbol(series: &Series) -> char {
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
        _ => '·',
    }
}

#[derive(Clone, Copy)]
struct Cell {
    ink: Ink,
    dots: u8,
    symbol: Option<char>,
}

struct Grid {
    width: usize,
    cells: Vec<Cell>,
}

impl Grid {
    fn new(width: usize, height: usize) -> Self {
        Self { width, cells: vec![Cell { ink: Ink::Text, dots: 0, symbol: None }; width * height] }
    }

    /// In dots.
    fn area(&self) -> Rect {
        let (right, bottom) = (2 * self.width - 1, 4 * self.cells.len() / self.width - 1);
        Rect { left: 0.0, top: 0.0, right: right as f64, bottom: bottom as f64 }
    }

    /// The character at a point, and the point's bit in a braille pattern.
    fn cell(&mut self, point: Point) -> Option<(&mut Cell, u8)> {
        const BITS: [[u8; 2]; 4] = [[1, 8], [2, 16], [4, 32], [64, 128]];
        let [x, y] = point.map(|coordinate| coordinate.round() as usize);
        let visible = is_finite(point) && self.area().contains(point);
        visible.then(|| (&mut self.cells[y / 4 * self.width + x / 2], BITS[y % 4][x % 2]))
    }

    fn dot(&mut self, point: Point, ink: Ink) {
        if let Some((cell, bit)) = self.cell(point).filter(|(cell, _)| cell.symbol.is_none()) {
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
    fn stroke(&mut self, lines: &[Line], ink: Ink, spacing: usize) {
        for line in lines {
            let dots = line.iter().tuple_windows().flat_map(|(&a, &b)| {
                let count = distance(a, b).ceil().max(1.0);
                (0..=count as usize).map(move |k| along(a, b, k as f64 / count).map(f64::round))
            });
            dots.dedup().step_by(spacing).for_each(|dot| self.dot(dot, ink));
        }
    }

    fn series(&mut self, series: &Series, frame: &Frame) {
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
    fn backdrop(&mut self, shading: &Shading, frame: &Frame, colour: bool) -> Option<String> {
        let Shading { kind, field, levels, .. } = shading;
        let listed = levels.iter().map(|&level| number(level)).join(", ");
        if *kind == Backdrop::Contours {
            for &level in levels {
                let ink = shading.ink(level);
                self.stroke(
                    &contour::trace(field, frame, level).lines,
                    ink,
                    if matches!(ink, Ink::Wash(_)) && !colour { 2 } else { 1 },
                );
            }
            return (!levels.is_empty()).then(|| format!("contours of {} at {listed}", field.label));
        }
        let places = shading
            .rows(frame, self.cells.len() / self.width)
            .into_iter()
            .cartesian_product(shading.columns(frame, self.width));
        for (cell, value) in self.cells.iter_mut().zip(places.map(|(row, column)| field.at(column, row))) {
            let ink = shading.ink(value);
            let shade =
                if let Ink::Height(height) = ink { SHADES[(height * 3.99) as usize] } else { region_symbol(ink) };
            *cell = Cell { ink, dots: 0, symbol: value.is_finite().then_some(shade) };
        }
        Some(format!("{} from ░ {} to █ {}", field.label, number(*levels.first()?), number(*levels.last()?)))
    }

    /// A facet hides what lies behind it, and shows only its edges.
    fn wireframe(&mut self, mark: &Mark) {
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

    fn rows(&self) -> impl Iterator<Item = Row> {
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

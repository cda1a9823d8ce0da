//! A back end for plotters that records what it draws as marks.

use std::cell::RefCell;
use std::convert::Infallible;
use std::rc::Rc;

use plotters::coord::{CoordTranslate, Shift};
use plotters::prelude::{Color, DrawingArea, DrawingAreaErrorKind, RGBColor, ShapeStyle, TextStyle};
use plotters_backend::text_anchor::{HPos, VPos};
use plotters_backend::{
    BackendColor, BackendCoord, BackendStyle, BackendTextStyle, DrawingBackend, DrawingErrorKind, FontTransform,
};

use super::geometry::{Point, Polyline, Rect};
use super::ink::Ink;
use super::scene::{Anchor, Mark, Shape};
use crate::diagnostic::Error;

/// plotters' coordinates are integers, so it is given this many pixels to a point.
const PIXELS_PER_POINT: f64 = 16.0;
/// The height of a line of text over its size, as plotters assumes when it places the keys of a legend.
const TEXT_HEIGHT: f64 = 0.8;

pub(super) type Area = DrawingArea<Recorder, Shift>;
pub(super) type Drawn<T = ()> = Result<T, DrawingErrorKind<Infallible>>;

/// Clones share their marks, so that what plotters cannot draw goes in between what it does.
#[derive(Clone)]
pub(super) struct Recorder {
    size: [f64; 2],
    marks: Rc<RefCell<Vec<Mark>>>,
}

impl Recorder {
    pub fn new(size: [f64; 2]) -> Self {
        Self { size, marks: Rc::default() }
    }

    /// A part of the page for plotters to lay out.
    pub fn area(&self, rect: Rect) -> Area {
        let size = (pixels(rect.width()), pixels(rect.height()));
        Area::from(self.clone()).shrink((pixels(rect.left), pixels(rect.top)), size)
    }

    pub fn add(&self, marks: impl IntoIterator<Item = Mark>) {
        self.marks.borrow_mut().extend(marks);
    }

    pub fn into_marks(self) -> Vec<Mark> {
        self.marks.take()
    }

    /// Joins the last stroke if that looks the same, which keeps an SVG file short.
    fn stroke(&self, line: Polyline, style: &impl BackendStyle) -> Drawn {
        let Some(ink) = ink(style.color()) else { return Ok(()) };
        let (width, mut marks) = (f64::from(style.stroke_width()), self.marks.borrow_mut());
        match marks.iter_mut().rfind(|mark| !matches!(mark.shape, Shape::Text(_))) {
            Some(Mark {
                shape: Shape::Stroke { lines, width: last, dashed: false }, ink: same, opacity: 1.0, ..
            }) if (*same, *last) == (ink, width) => lines.push(line),
            _ => marks.push(Mark::stroke(ink, width, vec![line])),
        }
        Ok(())
    }
}

impl DrawingBackend for Recorder {
    type ErrorType = Infallible;

    fn get_size(&self) -> (u32, u32) {
        self.size.map(|length| pixels(length) as u32).into()
    }

    fn ensure_prepared(&mut self) -> Drawn {
        Ok(())
    }

    fn present(&mut self) -> Drawn {
        Ok(())
    }

    fn draw_pixel(&mut self, at: BackendCoord, colour: BackendColor) -> Drawn {
        self.add(ink(colour).map(|ink| Mark::dots(ink, 0.5 / PIXELS_PER_POINT, vec![point(at)])));
        Ok(())
    }

    fn draw_line<S: BackendStyle>(&mut self, from: BackendCoord, to: BackendCoord, style: &S) -> Drawn {
        self.draw_path([from, to], style)
    }

    fn draw_path<S: BackendStyle, I: IntoIterator<Item = BackendCoord>>(&mut self, path: I, style: &S) -> Drawn {
        self.stroke(path.into_iter().map(point).collect(), style)
    }

    fn draw_rect<S: BackendStyle>(&mut self, a: BackendCoord, b: BackendCoord, style: &S, fill: bool) -> Drawn {
        let outline = [a, (b.0, a.1), b, (a.0, b.1), a];
        if fill { self.fill_polygon(outline, style) } else { self.draw_path(outline, style) }
    }

    fn fill_polygon<S: BackendStyle, I: IntoIterator<Item = BackendCoord>>(&mut self, corners: I, style: &S) -> Drawn {
        let ring = corners.into_iter().map(point).collect();
        self.add(ink(style.color()).map(|ink| Mark::new(ink, Shape::Fill(vec![ring]))));
        Ok(())
    }

    fn draw_text<S: BackendTextStyle>(&mut self, text: &str, style: &S, at: BackendCoord) -> Drawn {
        let ([x, y], size) = (point(at), style.size() / PIXELS_PER_POINT);
        let to_middle = match style.anchor().v_pos {
            VPos::Top => TEXT_HEIGHT * size / 2.0,
            VPos::Center => 0.0,
            VPos::Bottom => -TEXT_HEIGHT * size / 2.0,
        };
        let anchor = match style.anchor().h_pos {
            HPos::Left => Anchor::Start,
            HPos::Center => Anchor::Middle,
            HPos::Right => Anchor::End,
        };
        // plotters turns only the names of vertical axes.
        let mark = match style.transform() {
            FontTransform::Rotate270 => Mark::side_label(text, [x + to_middle, y], size),
            FontTransform::Rotate90 => Mark::side_label(text, [x - to_middle, y], size),
            _ => Mark::text(text, [x, y + to_middle], size, anchor),
        };
        self.add((!text.is_empty()).then_some(mark));
        Ok(())
    }

    /// Reports no width: plotters uses it only to push short labels on a right axis away from their ticks.
    fn estimate_text_size<S: BackendTextStyle>(&self, _: &str, style: &S) -> Drawn<(u32, u32)> {
        Ok((0, (TEXT_HEIGHT * style.size()) as u32))
    }
}

impl From<DrawingAreaErrorKind<Infallible>> for Error {
    fn from(error: DrawingAreaErrorKind<Infallible>) -> Self {
        Error::new(format!("cannot lay out the picture: {error}"))
    }
}

pub(super) fn pixels(points: f64) -> i32 {
    (points * PIXELS_PER_POINT).round() as i32
}

pub(super) fn point((x, y): BackendCoord) -> Point {
    [x, y].map(|pixels| f64::from(pixels) / PIXELS_PER_POINT)
}

/// Where an area lies on the page.
pub(super) fn bounds(area: &DrawingArea<Recorder, impl CoordTranslate>) -> Rect {
    let (across, down) = area.get_pixel_range();
    let ([left, top], [right, bottom]) = (point((across.start, down.start)), point((across.end, down.end)));
    Rect { left, top, right, bottom }
}

pub(super) fn text_style(size: f64) -> TextStyle<'static> {
    ("sans-serif", size * PIXELS_PER_POINT).into()
}

/// A line one point wide.
pub(super) fn line_style(ink: Ink) -> ShapeStyle {
    let [red, green, blue] = ink.rgb();
    Color::stroke_width(&RGBColor(red, green, blue), 1)
}

/// plotters draws only grids and axes, and the colour of its 3-D axes cannot be set.
fn ink(colour: BackendColor) -> Option<Ink> {
    (colour.alpha > 0.0).then(|| if colour.rgb == Ink::Grid.rgb().into() { Ink::Grid } else { Ink::Muted })
}

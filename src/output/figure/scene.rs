//! The few marks that every picture is made of.

use super::geometry::{Point, Polyline};
use super::ink::Ink;

/// The lengths of a dash and of the gap after it.
pub(super) const DASH: [f32; 2] = [5.0, 4.5];

pub(super) struct Mark {
    pub shape: Shape,
    pub ink: Ink,
    pub opacity: f64,
    /// Stays above the lines of later series.
    pub raised: bool,
}

pub(super) enum Shape {
    Stroke {
        lines: Vec<Polyline>,
        width: f64,
        dashed: bool,
    },
    /// Filled by the even-odd rule.
    Fill(Vec<Polyline>),
    /// Filled without smoothing, so that neighbours meet without a seam.
    Tiles(Vec<Polyline>),
    /// A piece of a surface, edged in its own colour for the same reason, in `light` from 0 to 1.
    Facet {
        corners: Polyline,
        light: f64,
    },
    Dots {
        centres: Vec<Point>,
        radius: f64,
    },
    Text(Text),
}

pub(super) struct Text {
    pub text: String,
    /// The anchor, halfway up a digit.
    pub at: Point,
    pub size: f64,
    pub anchor: Anchor,
    /// Reads from bottom to top.
    pub turned: bool,
}

#[derive(Clone, Copy)]
pub(super) enum Anchor {
    Start,
    Middle,
    End,
}

impl Anchor {
    /// The share of the text's width that comes before the anchor.
    pub fn lead(self) -> f64 {
        match self {
            Self::Start => 0.0,
            Self::Middle => 0.5,
            Self::End => 1.0,
        }
    }
}

impl Text {
    /// How far the baseline lies below the anchor.
    pub fn drop(&self) -> f64 {
        0.36 * self.size
    }
}

impl Mark {
    pub fn new(ink: Ink, shape: Shape) -> Self {
        Self { shape, ink, opacity: 1.0, raised: false }
    }

    pub fn stroke(ink: Ink, width: f64, lines: Vec<Polyline>) -> Self {
        Self::new(ink, Shape::Stroke { lines, width, dashed: false })
    }

    pub fn dots(ink: Ink, radius: f64, centres: Vec<Point>) -> Self {
        Self::new(ink, Shape::Dots { centres, radius })
    }

    pub fn text(text: &str, at: Point, size: f64, anchor: Anchor) -> Self {
        Self::new(Ink::Text, Shape::Text(Text { text: printable(text), at, size, anchor, turned: false }))
    }

    /// The name of a vertical axis. A letter or two stays upright.
    pub fn side_label(text: &str, at: Point, size: f64) -> Self {
        let turned = text.chars().count() > 2;
        Self::new(Ink::Text, Shape::Text(Text { text: printable(text), at, size, anchor: Anchor::Middle, turned }))
    }

    pub fn faded(self, opacity: f64) -> Self {
        Self { opacity, ..self }
    }

    pub fn raised(self) -> Self {
        Self { raised: true, ..self }
    }

    pub fn rgb(&self) -> [u8; 3] {
        match self.shape {
            Shape::Facet { light, .. } => self.ink.rgb().map(|channel| (channel as f64 * light) as u8),
            _ => self.ink.rgb(),
        }
    }
}

/// Control characters would break an SVG file or steer a terminal.
pub(super) fn printable(text: &str) -> String {
    text.replace(|c: char| c.is_control() || matches!(c, '\u{FFFE}' | '\u{FFFF}'), " ")
}

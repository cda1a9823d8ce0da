//! Figures as plain data, and their drawing as SVG, PNG, GIF and terminal text.
//!
//! `layout` has plotters lay a figure out once, and `recorder` keeps the result as the marks of `scene`,
//! which `svg` and `raster` only paint. `terminal` sets the same ticks and projection in characters.

mod animation;
mod axis;
mod backdrop;
mod braille;
mod contour;
mod field;
mod font;
mod frame;
mod geometry;
mod ink;
mod layout;
mod legend;
mod raster;
mod recorder;
mod scene;
mod series;
mod spread;
mod surface;
mod svg;
mod terminal;
#[cfg(test)]
mod tests;
mod ticks;

pub use animation::thinned;
pub use axis::{Axis, Scale};
pub use field::Field;
pub use geometry::Point;
pub use ink::Ink;
pub use series::{Marker, Series, Style};
pub use spread::{Range, extent, quantile, sorted_finite};

use itertools::Itertools;

use super::Screen;
use crate::diagnostic::Result;
use font::Fallbacks;
use layout::Page;

/// Panels stacked over one horizontal axis, under one title and legend.
#[derive(Clone, Debug, Default)]
pub struct Figure {
    pub title: String,
    /// Width and height in pixels, if the user chose them.
    pub size: Option<[u32; 2]>,
    pub panels: Vec<Panel>,
}

#[derive(Clone, Debug, Default)]
pub struct Panel {
    pub x: Axis,
    pub y: Axis,
    pub backdrop: Option<(Backdrop, Field)>,
    /// Shaded where it is above 0.
    pub excluded: Option<Field>,
    /// Each is drawn where it is 0.
    pub boundaries: Vec<(Ink, Field)>,
    pub series: Vec<Series>,
    /// Takes less height than the other panels, as residuals do.
    pub minor: bool,
    /// Gives a unit the same length on both axes, so that angles are true.
    pub true_angles: bool,
}

/// How a [`Field`] is shown.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Backdrop {
    /// Filled contours: vivid alone, pale under series.
    Contours,
    /// A surface in three dimensions, with this scale for its height.
    Surface(Scale),
    /// One cell for each value, coloured by size.
    Heat,
    /// One cell for each value, which is the number of a series whose colour it takes, or negative for grey.
    Regions,
}

impl Figure {
    pub fn new(title: impl Into<String>, panels: Vec<Panel>) -> Self {
        Self { title: title.into(), size: None, panels }
    }

    pub(super) fn terminal(&self, screen: Screen) -> Result<String> {
        terminal::draw(self, screen)
    }

    /// A bare `<svg>` element without ids, so that several can share an HTML page.
    pub fn svg(&self) -> Result<String> {
        svg::draw(&Page::new(self, 1.0)?)
    }

    /// At twice the natural size, to stay sharp on a slide.
    pub fn png(&self) -> Result<Vec<u8>> {
        raster::png(&Page::new(self, 2.0)?)
    }

    /// An animation in which the series that have steps grow.
    pub fn gif(&self) -> Result<Vec<u8>> {
        animation::gif(&Page::new(self, 1.0)?)
    }

    /// How many dots of the first panel are lost to a logarithmic axis.
    pub fn dots_off_scale(&self) -> usize {
        let Some(panel) = self.panels.first() else { return 0 };
        let dots = panel.series.iter().filter(|series| series.style == Style::Dots).flat_map(|series| &series.points);
        let is_lost = |axis: &Axis, value: f64| axis.scale == Scale::Log && value <= 0.0;
        dots.filter(|&&[x, y]| is_lost(&panel.x, x) || is_lost(&panel.y, y)).count()
    }

    /// A letter that PNG and GIF cannot draw, since no font has it. SVG leaves its letters to the viewer.
    pub fn undrawable_letter(&self) -> Result<Option<char>> {
        Ok(self.fallbacks()?.missing.first().copied())
    }

    fn fallbacks(&self) -> Result<Fallbacks> {
        let axes = self.panels.iter().flat_map(|panel| [&panel.x.label, &panel.y.label]);
        let fields = self.panels.iter().flat_map(|panel| &panel.backdrop).map(|(_, field)| &field.label);
        let texts = axes.chain(fields).chain(self.series().map(|series| &series.label)).chain([&self.title]);
        Fallbacks::new(texts.flat_map(|text| text.chars()))
    }

    fn series(&self) -> impl Iterator<Item = &Series> {
        self.panels.iter().flat_map(|panel| &panel.series)
    }

    /// The first series with each label.
    fn legend(&self) -> Vec<&Series> {
        self.series().filter(|series| !series.label.is_empty()).unique_by(|series| &series.label).collect()
    }
}

impl Panel {
    pub fn new(x: Axis, y: Axis, series: Vec<Series>) -> Self {
        Self { x, y, series, ..Self::default() }
    }

    pub fn over(self, backdrop: Backdrop, field: Field) -> Self {
        Self { backdrop: Some((backdrop, field)), ..self }
    }

    /// Whether a point is in view.
    pub fn holds(&self, [x, y]: Point) -> bool {
        self.x.holds(x) && self.y.holds(y)
    }

    fn x_range(&self) -> Range {
        self.x.range_for(self.series.iter().flat_map(|series| &series.points).map(|point| point[0]), 0.02)
    }

    fn y_range(&self) -> Range {
        self.y.range_for(self.series.iter().flat_map(|series| &series.points).map(|point| point[1]), 0.05)
    }
}

//! Marks as antialiased pixels.

use std::io::Write;
use std::sync::Arc;

use ab_glyph::OutlineCurve;
use rayon::prelude::*;
use tiny_skia::{FillRule, LineCap, LineJoin, Paint, Path, PathBuilder, PixmapMut, Stroke, StrokeDash, Transform};

use super::font::Fallbacks;
use super::geometry::{Point, Polyline};
use super::layout::Page;
use super::scene::{DASH, Mark, Shape, Text};
use crate::diagnostic::{Error, Result, interrupt};

/// A picture is painted in strips of at most so many pixels, which share the cores and keep any one mark brief.
const STRIP: usize = 1 << 20;

/// Red, green, blue and opacity.
pub(super) type Pixel = [u8; 4];

pub(super) fn png(page: &Page) -> Result<Vec<u8>> {
    let mut canvas = Canvas::with_background(page)?;
    canvas.paint(&page.series(u64::MAX))?;
    let (mut bytes, [width, height]) = (Vec::new(), page.pixels());
    let mut encoder = png::Encoder::new(&mut bytes, width, height);
    encoder.set_color(png::ColorType::Rgb);
    encoder.set_deflate_compression(png::DeflateCompression::Level(2));
    encoder.set_filter(png::Filter::Up);
    let mut writer = encoder.write_header().map_err(unencodable)?;
    let mut stream = writer.stream_writer_with_size(1 << 16).map_err(unencodable)?;
    for row in canvas.pixels.chunks(canvas.width) {
        interrupt::check()?;
        let opaque: Vec<[u8; 3]> = row.iter().map(|&[red, green, blue, _]| [red, green, blue]).collect();
        stream.write_all(opaque.as_flattened()).map_err(unencodable)?;
    }
    stream.finish().map_err(unencodable)?;
    writer.finish().map_err(unencodable)?;
    Ok(bytes)
}

pub(super) fn unencodable(error: impl std::fmt::Display) -> Error {
    Error::new(format!("cannot encode the picture: {error}"))
}

#[derive(Clone)]
pub(super) struct Canvas {
    /// Row by row, from the top.
    pub pixels: Vec<Pixel>,
    width: usize,
    zoom: f32,
    fonts: Arc<Fallbacks>,
}

impl Canvas {
    pub fn with_background(page: &Page) -> Result<Self> {
        let [width, height] = page.pixels().map(|length| length as usize);
        let fonts = Arc::new(page.figure.fallbacks()?);
        let mut canvas = Self { pixels: vec![[u8::MAX; 4]; width * height], width, zoom: page.zoom as f32, fonts };
        canvas.paint(&page.background)?;
        Ok(canvas)
    }

    pub fn paint(&mut self, marks: &[Mark]) -> Result<()> {
        let (width, zoom, fonts) = (self.width, self.zoom, &*self.fonts);
        let rows = (self.pixels.len() / width).div_ceil(self.pixels.len().div_ceil(STRIP));
        self.pixels.par_chunks_mut(rows * width).enumerate().try_for_each(|(index, pixels)| {
            let height = pixels.len() / width;
            let pixmap = PixmapMut::from_bytes(pixels.as_flattened_mut(), width as u32, height as u32);
            let placing = Transform::from_scale(zoom, zoom).post_translate(0.0, -((index * rows) as f32));
            let [top, bottom] = [index * rows, index * rows + height].map(|row| row as f64 / f64::from(zoom));
            Strip { pixmap: pixmap.expect("a strip is whole rows"), placing, top, bottom, fonts }.paint(marks)
        })
    }
}

struct Strip<'a> {
    pixmap: PixmapMut<'a>,
    /// From the page to the strip's own pixels.
    placing: Transform,
    /// Its edges on the page.
    top: f64,
    bottom: f64,
    fonts: &'a Fallbacks,
}

impl Strip<'_> {
    fn paint(&mut self, marks: &[Mark]) -> Result<()> {
        for mark in marks {
            interrupt::check()?;
            let (mut paint, [red, green, blue]) = (Paint::default(), mark.rgb());
            paint.set_color_rgba8(red, green, blue, (255.0 * mark.opacity) as u8);
            paint.anti_alias = !matches!(mark.shape, Shape::Tiles(_));
            match &mark.shape {
                Shape::Stroke { lines, width, dashed } => self.stroke(lines, &paint, *width, *dashed)?,
                Shape::Fill(rings) | Shape::Tiles(rings) => {
                    let near = rings.iter().map(Vec::as_slice).filter(|ring| self.is_near(ring));
                    self.fill(path(near), &paint, FillRule::EvenOdd);
                }
                Shape::Facet { corners, .. } => {
                    let outline = [[&corners[..], &corners[..1]].concat()];
                    self.fill(path([&outline[0][..]]), &paint, FillRule::EvenOdd);
                    self.stroke(&outline, &paint, 0.6, false)?;
                }
                Shape::Dots { centres, radius } => {
                    for &[x, y] in centres {
                        if !self.is_near(&[[x, y]]) {
                            continue;
                        }
                        let circle = PathBuilder::from_circle(x as f32, y as f32, *radius as f32);
                        self.fill(circle, &paint, FillRule::Winding);
                    }
                }
                Shape::Text(text) => self.fill(text_outline(text, self.fonts), &paint, FillRule::Winding),
            }
        }
        Ok(())
    }

    /// Whether a line or dot through these points can touch the strip.
    fn is_near(&self, points: &[Point]) -> bool {
        const WIDEST_REACH: f64 = 8.0;
        points.iter().any(|[_, y]| *y > self.top - WIDEST_REACH)
            && points.iter().any(|[_, y]| *y < self.bottom + WIDEST_REACH)
    }

    fn fill(&mut self, path: Option<Path>, paint: &Paint, rule: FillRule) {
        if let Some(path) = path {
            self.pixmap.fill_path(&path, paint, rule, self.placing, None);
        }
    }

    fn stroke(&mut self, lines: &[Polyline], paint: &Paint, width: f64, dashed: bool) -> Result<()> {
        // The rasterizer is quadratic in the edges that cross a row, so a long zigzag goes in pieces.
        const PIECE: usize = 128;
        let dash = StrokeDash::new(DASH.to_vec(), 0.0).filter(|_| dashed);
        let (line_cap, line_join) = (LineCap::Round, LineJoin::Round);
        let stroke = Stroke { width: width as f32, line_cap, line_join, dash, ..Stroke::default() };
        for line in lines {
            for from in (0..line.len()).step_by(PIECE) {
                interrupt::check()?;
                let piece = &line[from..line.len().min(from + PIECE + 1)];
                if self.is_near(piece)
                    && let Some(path) = path([piece])
                {
                    self.pixmap.stroke_path(&path, paint, &stroke, self.placing, None);
                }
            }
        }
        Ok(())
    }
}

fn path<'a>(lines: impl IntoIterator<Item = &'a [Point]>) -> Option<Path> {
    let mut builder = PathBuilder::new();
    for line in lines {
        for (index, &[x, y]) in line.iter().enumerate() {
            if index == 0 { builder.move_to(x as f32, y as f32) } else { builder.line_to(x as f32, y as f32) }
        }
    }
    builder.finish()
}

/// The outlines of a text's letters, in place.
fn text_outline(text: &Text, fonts: &Fallbacks) -> Option<Path> {
    let (mut builder, mut pen) = (PathBuilder::new(), 0.0);
    for glyph in text.text.chars().map(|letter| fonts.glyph(letter)) {
        let unit = text.size as f32 / glyph.em;
        let place = |point: ab_glyph::Point| (pen + point.x * unit, text.drop() as f32 - point.y * unit);
        let mut end = None;
        for curve in glyph.curves {
            let [from, first, second, to] = match curve {
                OutlineCurve::Line(a, b) => [a, a, b, b],
                OutlineCurve::Quad(a, b, c) => [a, toward(a, b), toward(c, b), c],
                OutlineCurve::Cubic(a, b, c, d) => [a, b, c, d],
            }
            .map(place);
            if end.replace(to) != Some(from) {
                builder.move_to(from.0, from.1);
            }
            builder.cubic_to(first.0, first.1, second.0, second.1, to.0, to.1);
        }
        pen += glyph.advance * unit;
    }
    let turn = Transform::from_rotate(if text.turned { -90.0 } else { 0.0 })
        .pre_translate(-text.anchor.lead() as f32 * pen, 0.0);
    builder.finish()?.transform(turn.post_translate(text.at[0] as f32, text.at[1] as f32))
}

/// The cubic control point that matches a quadratic's `control` at one `end`.
fn toward(end: ab_glyph::Point, control: ab_glyph::Point) -> ab_glyph::Point {
    ab_glyph::point((end.x + 2.0 * control.x) / 3.0, (end.y + 2.0 * control.y) / 3.0)
}

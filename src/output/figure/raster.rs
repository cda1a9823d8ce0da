//! Marks as antialiased pixels.

use ab_glyph::{Font, OutlineCurve};
use tiny_skia::{Color, FillRule, LineCap, LineJoin, Paint, Path, PathBuilder, Pixmap, Stroke, StrokeDash, Transform};

use super::geometry::Line;
use super::layout::Page;
use super::scene::{DASH, FONT, Mark, Shape, Text, advance, font_unit, text_width};
use crate::diagnostic::{Error, Result, interrupt};

pub(super) fn png(page: &Page) -> Result<Vec<u8>> {
    let mut canvas = Canvas::with_ground(page)?;
    canvas.paint(&page.series(u64::MAX))?;
    let opaque: Vec<[u8; 3]> = canvas.pixels().iter().map(|&[red, green, blue, _]| [red, green, blue]).collect();
    let mut bytes = Vec::new();
    let mut encoder = png::Encoder::new(&mut bytes, canvas.pixmap.width(), canvas.pixmap.height());
    encoder.set_color(png::ColorType::Rgb);
    encoder.set_deflate_compression(png::DeflateCompression::Level(2));
    encoder.set_filter(png::Filter::Up);
    let written = encoder.write_header().and_then(|mut writer| writer.write_image_data(opaque.as_flattened()));
    written.map_err(|error| Error::new(format!("cannot encode the picture: {error}")))?;
    Ok(bytes)
}

#[derive(Clone)]
pub(super) struct Canvas {
    pixmap: Pixmap,
    zoom: Transform,
}

impl Canvas {
    pub fn with_ground(page: &Page) -> Result<Self> {
        let [width, height] = page.pixels();
        let mut pixmap = Pixmap::new(width, height).ok_or_else(|| Error::new("the picture has no area"))?;
        pixmap.fill(Color::WHITE);
        let mut canvas = Self { pixmap, zoom: Transform::from_scale(page.zoom as f32, page.zoom as f32) };
        canvas.paint(&page.ground)?;
        Ok(canvas)
    }

    pub fn pixels(&self) -> &[[u8; 4]] {
        self.pixmap.data().as_chunks().0
    }

    pub fn paint(&mut self, marks: &[Mark]) -> Result<()> {
        for mark in marks {
            interrupt::check()?;
            let (mut paint, [red, green, blue]) = (Paint::default(), mark.rgb());
            paint.set_color_rgba8(red, green, blue, (255.0 * mark.opacity) as u8);
            paint.anti_alias = !matches!(mark.shape, Shape::Tiles(_));
            match &mark.shape {
                Shape::Stroke { lines, width, dashed } => self.stroke(lines, &paint, *width, *dashed),
                Shape::Fill(rings) | Shape::Tiles(rings) => self.fill(path(rings), &paint, FillRule::EvenOdd),
                Shape::Facet { corners, .. } => {
                    let outline = [[&corners[..], &corners[..1]].concat()];
                    self.fill(path(&outline), &paint, FillRule::EvenOdd);
                    self.stroke(&outline, &paint, 0.6, false);
                }
                Shape::Dots { centres, radius } => {
                    for &[x, y] in centres {
                        self.fill(
                            PathBuilder::from_circle(x as f32, y as f32, *radius as f32),
                            &paint,
                            FillRule::Winding,
                        );
                    }
                }
                Shape::Text(text) => self.fill(lettering(text), &paint, FillRule::Winding),
            }
        }
        Ok(())
    }

    fn fill(&mut self, path: Option<Path>, paint: &Paint, rule: FillRule) {
        if let Some(path) = path {
            self.pixmap.fill_path(&path, paint, rule, self.zoom, None);
        }
    }

    fn stroke(&mut self, lines: &[Line], paint: &Paint, width: f64, dashed: bool) {
        // The rasterizer is quadratic in the edges that cross a row, so a long zigzag goes in pieces.
        const PIECE: usize = 128;
        let dash = StrokeDash::new(DASH.to_vec(), 0.0).filter(|_| dashed);
        let (line_cap, line_join) = (LineCap::Round, LineJoin::Round);
        let stroke = Stroke { width: width as f32, line_cap, line_join, dash, ..Stroke::default() };
        for line in lines {
            let pieces =
                (0..line.len()).step_by(PIECE).map(|from| line[from..line.len().min(from + PIECE + 1)].to_vec());
            for path in pieces.filter_map(|piece| path(&[piece])) {
                self.pixmap.stroke_path(&path, paint, &stroke, self.zoom, None);
            }
        }
    }
}

fn path(lines: &[Line]) -> Option<Path> {
    let mut builder = PathBuilder::new();
    for line in lines {
        for (index, &[x, y]) in line.iter().enumerate() {
            if index == 0 { builder.move_to(x as f32, y as f32) } else { builder.line_to(x as f32, y as f32) }
        }
    }
    builder.finish()
}

/// The outlines of a text's letters, in place.
fn lettering(text: &Text) -> Option<Path> {
    let mut builder = PathBuilder::new();
    let unit = font_unit(text.size) as f32;
    let mut pen = -text.anchor.lead() * text_width(&text.text, text.size);
    for letter in text.text.chars() {
        let place = |point: ab_glyph::Point| (pen as f32 + point.x * unit, text.drop() as f32 - point.y * unit);
        let mut end = None;
        for curve in FONT.outline(FONT.glyph_id(letter)).into_iter().flat_map(|outline| outline.curves) {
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
        pen += advance(letter, text.size);
    }
    let turn = Transform::from_rotate(if text.turned { -90.0 } else { 0.0 });
    builder.finish()?.transform(turn.post_translate(text.at[0] as f32, text.at[1] as f32))
}

/// The cubic control point that matches a quadratic's `control` at one `end`.
fn toward(end: ab_glyph::Point, control: ab_glyph::Point) -> ab_glyph::Point {
    ab_glyph::point((end.x + 2.0 * control.x) / 3.0, (end.y + 2.0 * control.y) / 3.0)
}

//! Marks as SVG.

use html_escape::encode_text;
use itertools::Itertools;

use super::geometry::{Point, Polyline};
use super::layout::Page;
use super::scene::{Anchor, DASH, Mark, Shape, Text, printable};
use crate::diagnostic::{Result, interrupt};

pub(super) fn draw(page: &Page) -> Result<String> {
    let ([width, height], [view_width, view_height]) = (page.pixels(), page.size.map(short));
    let title = encode_text(&printable(&page.figure.title)).into_owned();
    let mut svg = format!(
        "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"{width}\" height=\"{height}\" \
         viewBox=\"0 0 {view_width} {view_height}\" role=\"img\" font-family=\"DejaVu Sans,Verdana,sans-serif\" \
         fill=\"none\" fill-rule=\"evenodd\" stroke-linecap=\"round\" stroke-linejoin=\"round\" stroke-width=\"0.6\">\n\
         <title>{title}</title>\n<rect width=\"100%\" height=\"100%\" fill=\"#fff\"/>\n"
    );
    for mark in page.background.iter().chain(&page.series(u64::MAX)) {
        interrupt::check()?;
        svg.extend(element(mark).map(|element| element + "\n"));
    }
    Ok(svg + "</svg>\n")
}

fn element(mark: &Mark) -> Option<String> {
    let [red, green, blue] = mark.rgb();
    let colour = format!("#{red:02x}{green:02x}{blue:02x}");
    let (data, paint) = match &mark.shape {
        Shape::Stroke { lines, width, dashed } => {
            let dashes =
                if *dashed { format!(r#" stroke-dasharray="{} {}""#, DASH[0], DASH[1]) } else { String::new() };
            (path(lines, ""), format!(r#"stroke="{colour}" stroke-width="{width}"{dashes}"#))
        }
        Shape::Fill(rings) => (path(rings, "z"), format!(r#"fill="{colour}""#)),
        Shape::Tiles(rings) => (path(rings, "z"), format!(r#"fill="{colour}" shape-rendering="crispEdges""#)),
        Shape::Facet { corners, .. } => {
            (path(std::slice::from_ref(corners), "z"), format!(r#"fill="{colour}" stroke="{colour}""#))
        }
        // A stroke of no length with round caps is the shortest way to write a dot.
        Shape::Dots { centres, radius } => (
            centres.iter().map(|&[x, y]| format!("M{} {}h0", short(x), short(y))).collect(),
            format!(r#"stroke="{colour}" stroke-width="{}""#, 2.0 * radius),
        ),
        Shape::Text(text) => return Some(text_element(text, &colour)),
    };
    let opacity = if mark.opacity < 1.0 { format!(r#" opacity="{}""#, mark.opacity) } else { String::new() };
    (!data.is_empty()).then(|| format!(r#"<path d="{data}" {paint}{opacity}/>"#))
}

fn text_element(text: &Text, colour: &str) -> String {
    let ([x, y], drop, size) = (text.at.map(short), short(text.drop()), short(text.size));
    let anchor = match text.anchor {
        Anchor::Start => "start",
        Anchor::Middle => "middle",
        Anchor::End => "end",
    };
    let turn = if text.turned { format!(r#" transform="rotate(-90 {x} {y})""#) } else { String::new() };
    let words = encode_text(&text.text);
    format!(
        r#"<text x="{x}" y="{y}" dy="{drop}" font-size="{size}" text-anchor="{anchor}" fill="{colour}"{turn}>{words}</text>"#
    )
}

/// Path data in relative steps, which are short. Rounding comes first, so that errors do not add up.
fn path(lines: &[Polyline], ending: &str) -> String {
    let line = |line: &Polyline| {
        let points = line.iter().map(|point| point.map(short));
        let steps = points.clone().tuple_windows().map(|(a, b): (Point, Point)| [b[0] - a[0], b[1] - a[1]]);
        let pair = |[x, y]: Point| format!("{} {}", short(x), short(y));
        format!("M{}l{}{ending}", points.take(1).map(pair).join(""), steps.map(pair).join(" "))
    };
    lines.iter().filter(|line| line.len() > 1).map(line).join("").replace(" -", "-")
}

/// To a tenth of a point. Adding zero turns -0 into 0.
fn short(length: f64) -> f64 {
    (length * 10.0).round() / 10.0 + 0.0
}

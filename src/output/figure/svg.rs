//! Marks as SVG.

use itertools::Itertools;

use super::geometry::{Line, Point};
use super::layout::Page;
use super::scene::{DASH, Mark, Shape};

pub(super) fn draw(page: &Page) -> String {
    let ([width, height], [view_width, view_height]) = (page.pixels(), page.size.map(short));
    let series = page.series(u64::MAX);
    let elements = page.ground.iter().chain(&series).filter_map(element).join("\n");
    let title = html_escape::encode_text(&super::scene::printable(&page.figure.title)).into_owned();
    format!(
        "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"{width}\" height=\"{height}\" \
         viewBox=\"0 0 {view_width} {view_height}\" role=\"img\" font-family=\"DejaVu Sans,Verdana,sans-serif\" \
         fill=\"none\" fill-rule=\"evenodd\" stroke-linecap=\"round\" stroke-linejoin=\"round\" stroke-width=\"0.6\">\n\
         <title>{title}</title>\n<rect width=\"100%\" height=\"100%\" fill=\"#fff\"/>\n{elements}\n</svg>\n"
    )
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
        Shape::Text(text) => {
            let ([x, y], drop) = (text.at.map(short), short(text.drop()));
            let anchor = ["start", "middle", "end"][text.anchor as usize];
            let turn = if text.turned { format!(r#" transform="rotate(-90 {x} {y})""#) } else { String::new() };
            return Some(format!(
                r#"<text x="{x}" y="{y}" dy="{drop}" font-size="{}" text-anchor="{anchor}" fill="{colour}"{turn}>{}</text>"#,
                short(text.size),
                html_escape::encode_text(&text.text)
            ));
        }
    };
    let opacity = if mark.opacity < 1.0 { format!(r#" opacity="{}""#, mark.opacity) } else { String::new() };
    (!data.is_empty()).then(|| format!(r#"<path d="{data}" {paint}{opacity}/>"#))
}

/// Path data in relative steps, which are short. Rounding comes first, so that errors do not add up.
fn path(lines: &[Line], ending: &str) -> String {
    let line = |line: &Line| {
        let points = line.iter().map(|point| point.map(short));
        let steps = points.clone().tuple_windows().map(|(a, b): (Point, Point)| [b[0] - a[0], b[1] - a[1]]);
        let pair = |[x, y]: Point| format!("{} {}", short(x), short(y));
        format!("M{}l{}{ending}", points.take(1).map(pair).join(""), steps.map(pair).join(" "))
    };
    lines.iter().filter(|line| line.len() > 1).map(line).join("").replace(" -", "-")
}

fn short(length: f64) -> f64 {
    (length * 10.0).round() / 10.0 + 0.0
}

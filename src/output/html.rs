//! Blocks as one HTML page that needs no other file, with formulas in MathML.

use html_escape::encode_text;
use pulldown_latex::config::DisplayMode;
use pulldown_latex::event::{Content, Event};
use pulldown_latex::{Parser, RenderConfig, Storage};

use super::table::Excerpt;
use super::text::Piece;
use super::{Block, Cell, Math, Style, Table, Text, prose};
use crate::diagnostic::{Result, interrupt};

const STYLESHEET: &str = include_str!("report.css");

pub fn render(title: &str, blocks: &[Block]) -> Result<String> {
    let title = encode_text(title);
    let mut body = String::new();
    for block in blocks {
        interrupt::check()?;
        body += &match block {
            Block::Heading(words) => format!("<h2>{}</h2>\n", text(words)?),
            Block::Subheading(words) => format!("<h3>{}</h3>\n", text(words)?),
            Block::Line(words) => format!("<p>{}</p>\n", text(words)?),
            Block::Prose(source) => prose::html(source),
            Block::Code(source) => format!("<pre>{}</pre>\n", encode_text(source)),
            Block::Statement(source) => format!("<pre class=\"statement\">{}</pre>\n", encode_text(source)),
            Block::Table(data) => table(data)?,
            Block::Figure(figure) => format!("<figure>{}</figure>\n", figure.svg()?),
            Block::Gap => continue,
        };
    }
    Ok(format!(
        r#"<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; img-src data:">
<title>{title}</title>
<style>
{STYLESHEET}</style>
<main>
<h1>{title}</h1>
{body}</main>
</html>
"#
    ))
}

fn text(text: &Text) -> Result<String> {
    let piece = |piece: &Piece| match piece {
        Piece::Words(Style::Plain, words) => Ok(encode_text(words).into()),
        Piece::Words(style, words) => {
            Ok(format!("<span class=\"{}\">{}</span>", format!("{style:?}").to_lowercase(), encode_text(words)))
        }
        Piece::Math(math) => mathml(math),
    };
    text.pieces.iter().map(piece).collect()
}

fn mathml(math: &Math) -> Result<String> {
    match typeset(&math.latex()?, false) {
        Some(markup) => Ok(markup),
        None => Ok(format!("<span class=\"code\">{}</span>", encode_text(&math.terminal()?))),
    }
}

/// MathML, unless the LaTeX is faulty.
pub(super) fn typeset(latex: &str, is_display: bool) -> Option<String> {
    let storage = Storage::new();
    let events = Parser::new(latex, &storage).collect::<Result<Vec<_>, _>>().ok()?;
    // The writer does not escape the name in `\operatorname{...}`.
    if events.iter().any(|event| matches!(event, Event::Content(Content::Function(name)) if name.contains(['<', '&'])))
    {
        return None;
    }
    let display_mode = if is_display { DisplayMode::Block } else { DisplayMode::Inline };
    let (mut markup, events) = (String::new(), events.into_iter().map(Ok::<_, std::convert::Infallible>));
    pulldown_latex::push_mathml(&mut markup, events, RenderConfig { display_mode, ..RenderConfig::default() }).ok()?;
    Some(markup.replace("><</mo>", ">&lt;</mo>"))
}

fn table(table: &Table) -> Result<String> {
    let Excerpt { rows, numeric } = table.excerpt()?;
    let class: Vec<_> = numeric.into_iter().map(|numeric| if numeric { " class=\"number\"" } else { "" }).collect();
    let mut markup = String::from("<div class=\"table\"><table>\n");
    if !table.columns.is_empty() {
        let header = |(name, class)| format!("<th{class}>{}</th>", encode_text(name));
        markup +=
            &format!("<thead><tr>{}</tr></thead>\n", table.columns.iter().zip(&class).map(header).collect::<String>());
    }
    for row in &rows {
        interrupt::check()?;
        markup += "<tr>";
        for (cell, class) in row.iter().zip(&class) {
            let content = match cell {
                Cell::Text(words) => text(words)?,
                other => other.plain(table.digits)?,
            };
            markup += &format!("<td{class}>{content}</td>");
        }
        markup += "</tr>\n";
    }
    Ok(markup + "</table></div>\n")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn formulas_are_typeset_and_text_stays_text() {
        let line = Text::from("<b>").math(Math::new("1/x", r"\frac{1}{x}"));
        let page = render("<i>", &[Block::Line(line), Block::Table(Table::new(["<u>"]))]).unwrap();
        assert!(page.contains("&lt;b&gt;") && page.contains("<mfrac>"));
        assert!(["<b>", "<i>", "<u>"].iter().all(|tag| !page.contains(tag)));
    }
}

//! Blocks as Markdown, with formulas between dollar signs.

use itertools::Itertools;

use super::text::Piece;
use super::{Block, Cell, Style, Table, Text, prose};
use crate::diagnostic::{Result, interrupt};

/// The blocks as a document. `place_figure` stores a figure's SVG and returns the address to link to.
pub fn render(title: &str, blocks: &[Block], mut place_figure: impl FnMut(String) -> String) -> Result<String> {
    let mut parts = vec![format!("# {}\n", escape(title))];
    for block in blocks {
        interrupt::check()?;
        parts.push(match block {
            Block::Heading(words) => format!("## {}\n", text(words)?),
            Block::Subheading(words) => format!("### {}\n", text(words)?),
            Block::Line(words) => text(words)?.trim().lines().map(unlisted).join("\\\n") + "\n",
            Block::Prose(source) => prose::markdown(source) + "\n",
            Block::Code(source) => fenced("text", source),
            Block::Statement(source) => fenced("gradus", source),
            Block::Table(data) => table(&data.ends(data.most_shown())?)?,
            Block::Figure(figure) => format!("![figure](<{}>)\n", place_figure(figure.svg()?)),
            Block::Gap => continue,
        });
    }
    Ok(parts.join("\n"))
}

/// A line that begins like an item of a list or the rule under a heading, made to stay as it is.
fn unlisted(line: &str) -> String {
    let rest = line.trim_start().trim_start_matches(|c: char| c.is_ascii_digit());
    let is_numbered = rest.len() < line.trim_start().len();
    let is_markup =
        if is_numbered { rest.starts_with(". ") || rest.starts_with(") ") } else { rest.starts_with(['-', '+', '=']) };
    if is_markup { format!("{}\\{rest}", &line[..line.len() - rest.len()]) } else { line.into() }
}

fn fenced(language: &str, source: &str) -> String {
    let longest_run = source.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest_run.max(2) + 1);
    format!("{fence}{language}\n{}\n{fence}\n", source.trim_end())
}

pub(super) fn table(table: &Table) -> Result<String> {
    let numeric = table.numeric_columns()?;
    let line = |cells: Vec<String>| {
        format!("| {} |\n", cells.into_iter().pad_using(numeric.len(), |_| String::new()).join(" | "))
    };
    let cell = |cell: &Cell| match cell {
        // A bar ends a cell even inside code or a formula.
        Cell::Text(words) => Ok(text(words)?.replace("\\|", "|").replace('|', "\\|").replace('\n', " ")),
        other => other.plain(table.digits),
    };
    let mut source = line(table.columns.iter().map(|name| escape(name)).collect());
    source += &line(numeric.iter().map(|&numeric| if numeric { "--:" } else { "---" }.into()).collect());
    table.each_row(|row| {
        source += &line(row.iter().map(cell).try_collect()?);
        Ok(())
    })?;
    Ok(source)
}

fn text(text: &Text) -> Result<String> {
    let piece = |piece: &Piece| match piece {
        Piece::Words(Style::Code | Style::Quoted, words) if !words.contains("``") && !words.contains('\n') => {
            Ok(if words.contains('`') { format!("`` {words} ``") } else { format!("`{words}`") })
        }
        Piece::Words(Style::Strong | Style::Good | Style::Warning | Style::Bad, words) if words.trim() == words => {
            Ok(format!("**{}**", escape(words)))
        }
        Piece::Words(_, words) => Ok(escape(words)),
        Piece::Math(math) => Ok(format!("${}$", math.latex()?.trim().replace('\n', " "))),
    };
    text.pieces.iter().map(piece).collect()
}

pub(super) fn escape(words: &str) -> String {
    let is_markup = |c: char| "\\`*_[]<>&|$#~".contains(c);
    words.chars().flat_map(|c| is_markup(c).then_some('\\').into_iter().chain([c])).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_stays_text() {
        let page = render("*", &[Block::Line("1. <b>\n- 2.5\n---".into())], |svg| svg).unwrap();
        assert_eq!(page, "# \\*\n\n1\\. \\<b\\>\\\n\\- 2.5\\\n\\---\n");
    }
}

//! Blocks as text for a terminal or a pipe.

use super::screen::{Screen, paint, wrap};
use super::{Block, Style, Text, grid, prose};
use crate::diagnostic::Result;

pub fn render(blocks: &[Block], screen: Screen) -> Result<String> {
    let mut page = String::new();
    for block in blocks {
        let part = match block {
            Block::Heading(text) | Block::Subheading(text) if screen.colour => {
                Style::Strong.paint(&wrap(&text.to_plain()?, screen))
            }
            Block::Heading(text) | Block::Subheading(text) | Block::Line(text) => wrap(&paint(text, screen)?, screen),
            Block::Prose(source) => render(&prose::plain(source), screen)?,
            Block::Code(source) => source.clone(),
            Block::Statement(source) => paint(&Text::new().code(textwrap::indent(source, "  ")), screen)?,
            Block::Table(table) => grid::draw(table, screen)?,
            Block::Figure(figure) => figure.terminal(screen)?,
            Block::Gap => String::new(),
        };
        page.push_str(part.trim_end_matches('\n'));
        page.push('\n');
    }
    Ok(page)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::output::Math;

    fn shown(line: &Text, width: usize) -> String {
        render(&[Block::Line(line.clone())], Screen { width, wraps: true, ..Screen::PLAIN }).unwrap()
    }

    #[test]
    fn matrices_stand_side_by_side_while_they_fit() {
        let matrix = Math::matrix(2, 2, |i, j| (2 * i + j) as f64);
        let line = Text::from("H = ").math(matrix.clone()).plain(" ≈ ").math(matrix);
        assert_eq!(shown(&line, 80), "H = ⎡ 0   1 ⎤ ≈ ⎡ 0   1 ⎤\n    ⎣ 2   3 ⎦   ⎣ 2   3 ⎦\n");
        assert_eq!(shown(&line, 20), "H = ⎡ 0   1 ⎤ ≈\n    ⎣ 2   3 ⎦\n⎡ 0   1 ⎤\n⎣ 2   3 ⎦\n");
    }

    #[test]
    fn a_name_stays_with_its_value() {
        assert_eq!(shown(&"step 1: f = 24.2".into(), 12), "step 1:\nf = 24.2\n");
    }
}

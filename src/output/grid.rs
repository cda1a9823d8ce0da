//! Tables for a terminal, made to fit its width.

use comfy_table::{Attribute, CellAlignment, Color, ColumnConstraint, ContentArrangement, LineStyle, TableStyle};
use itertools::Itertools;
use textwrap::core::display_width;

use super::screen::{paint, wrap};
use super::table::Excerpt;
use super::text::Piece;
use super::{Cell, Screen, Style, Table, Text, count, ends};
use crate::diagnostic::digits::DIGITS;
use crate::diagnostic::{Result, interrupt};

const COLUMN_GAP: usize = 2;
/// A table rounds its numbers down to so many digits before it leaves columns out.
const FEWEST_DIGITS: usize = 4;
/// A column of words is not wrapped narrower than this.
const NARROWEST_WORDS: usize = 12;

impl Style {
    fn apply(self, cell: comfy_table::Cell) -> comfy_table::Cell {
        match self {
            Self::Plain => cell,
            Self::Strong => cell.add_attribute(Attribute::Bold),
            Self::Faint => cell.add_attribute(Attribute::Dim),
            Self::Code | Self::Quoted => cell.fg(Color::DarkCyan),
            Self::Good => cell.fg(Color::DarkGreen),
            Self::Warning => cell.fg(Color::DarkYellow),
            Self::Bad => cell.fg(Color::DarkRed),
        }
    }
}

/// A column of a table, as text.
struct Column {
    index: usize,
    header: String,
    cells: Vec<(Style, String)>,
    numeric: bool,
}

impl Column {
    fn new(table: &Table, excerpt: &Excerpt, index: usize, digits: usize) -> Result<Self> {
        let cell = |cell: &Cell| {
            interrupt::check()?;
            let style = match cell {
                Cell::Text(Text { pieces }) if let [Piece::Words(style, _)] = pieces[..] => style,
                Cell::Gap => Style::Faint,
                _ => Style::Plain,
            };
            Ok((style, cell.plain(digits)?))
        };
        Ok(Self {
            index,
            header: table.columns.get(index).cloned().unwrap_or_default(),
            cells: excerpt.rows.iter().map(|row| cell(&row[index])).collect::<Result<_>>()?,
            numeric: excerpt.numeric[index],
        })
    }

    /// The room that it cannot do without: words wrap, numbers do not.
    fn least_width(&self) -> usize {
        let widest = self.cells.iter().map(|(_, cell)| display_width(cell)).max().unwrap_or(0);
        let widest = if self.numeric { widest } else { widest.min(NARROWEST_WORDS) };
        widest.max(display_width(&self.header)) + COLUMN_GAP
    }
}

/// The columns that fit: with fewer digits if that is enough, and otherwise without the last ones.
fn fit(table: &Table, width: usize) -> Result<Vec<Column>> {
    let excerpt = table.excerpt()?;
    let all = excerpt.numeric.len();
    let candidates = table.key_columns.iter().copied().chain(0..all.min(width)).unique();
    let at = |digits| {
        candidates.clone().map(|index| Column::new(table, &excerpt, index, digits)).collect::<Result<Vec<_>>>()
    };
    let fitting = |columns: &[Column]| {
        let needed = |count: usize| columns[..count].iter().map(Column::least_width).sum::<usize>();
        (1..=columns.len()).take_while(|&count| needed(count) <= width + COLUMN_GAP).count()
    };
    let mut columns = at(table.digits)?;
    if !table.columns.is_empty() && fitting(&columns) < all {
        if table.digits == DIGITS {
            columns = at(FEWEST_DIGITS)?;
        }
        columns.truncate(fitting(&columns).max(1));
    }
    columns.sort_by_key(|column| column.index);
    Ok(columns)
}

pub fn draw(table: &Table, screen: Screen) -> Result<String> {
    let columns = fit(table, screen.width)?;
    let mut drawn = comfy_table::Table::new();
    drawn.load_style(TableStyle::new().header_separator(LineStyle::none().fill('─'))).force_no_tty();
    if screen.wraps || !table.columns.is_empty() {
        drawn.set_content_arrangement(ContentArrangement::Dynamic).set_width(screen.width.min(1000) as u16);
    }
    if screen.colour {
        drawn.enforce_styling().style_text_only();
    }
    if !table.columns.is_empty() {
        drawn.set_header(columns.iter().map(|column| Style::Strong.apply((&column.header).into())).collect_vec());
    }
    for row in 0..columns.first().map_or(0, |column| column.cells.len()) {
        interrupt::check()?;
        let cells = columns.iter().map(|column| &column.cells[row]);
        drawn.add_row(cells.map(|(style, text)| style.apply(text.into())).collect_vec());
    }
    for (index, (drawn, column)) in drawn.column_iter_mut().zip(&columns).enumerate() {
        drawn.set_padding((if index == 0 { 0 } else { COLUMN_GAP as u16 }, 0));
        if column.numeric {
            drawn.set_constraint(ColumnConstraint::ContentWidth).set_cell_alignment(CellAlignment::Right);
        }
    }
    let text = interrupt::aside(move || drawn.trim_fmt())?;
    match left_out(table, &columns) {
        Some(note) => Ok(text + "\n" + &wrap(&paint(&note, screen)?, screen)),
        None => Ok(text),
    }
}

/// A note that names the columns for which there was no room.
fn left_out(table: &Table, shown: &[Column]) -> Option<Text> {
    let is_hidden = |(index, _): &(usize, &String)| shown.iter().all(|column| column.index != *index);
    let hidden = table.columns.iter().enumerate().filter(is_hidden).map(|(_, name)| name.as_str()).collect_vec();
    let names = ends(hidden.len(), 8).map(|index| index.map_or("…", |index| hidden[index])).join(", ");
    (!hidden.is_empty()).then(|| Text::new().faint(format!("no room for {}: {names}", count(hidden.len(), "column"))))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shown(table: Table, width: usize) -> String {
        draw(&table, Screen { width, wraps: true, ..Screen::PLAIN }).unwrap() + "\n"
    }

    fn thirds(rows: i32) -> Table {
        let row = |t: i32| [Cell::from(t), (f64::from(t) / 3.0).into(), (-1e-9 / 3.0).into()];
        Table::new(["t", "x", "grad_norm"]).with_rows((1..=rows).map(row))
    }

    #[test]
    fn a_narrow_table_drops_digits_and_then_columns() {
        assert!(shown(thirds(1), 25).ends_with("1  0.333333  -3.33333e-10\n"));
        assert!(shown(thirds(1), 24).ends_with("1  0.3333  -3.333e-10\n"));
        assert!(shown(thirds(1), 20).ends_with("1  0.3333\nno room for 1\ncolumn: grad_norm\n"));
    }

    #[test]
    fn a_key_column_stays() {
        let table = Table { key_columns: vec![2], ..thirds(1) };
        assert!(shown(table, 20).contains("1  -3.333e-10\nno room for 1\ncolumn: x"));
    }

    #[test]
    fn a_long_table_shows_its_ends() {
        let text = shown(thirds(1000), 80);
        assert_eq!(text.lines().count(), 43);
        assert!(text.contains('…') && text.contains("1000"));
    }
}

//! Whole results: vectors and matrices as grids, and a `where` clause for the parts that they share.

use itertools::Itertools;
use serde_json::Value as Json;
use unicode_width::UnicodeWidthStr;

use super::arrange::{Arranger, MAX_PARTS, too_long};
use super::shared::{fresh_names, shared_parts};
use super::{Style, name};
use crate::diagnostic::Result;
use crate::expr::{Entries, Expr, Shape, Value};
use crate::syntax::latex_matrix;

/// Shared parts are named once a formula has more parts than this.
const LONG: u64 = 60;
const SMALLEST_NAMED: usize = 6;
/// The most rows and columns that people are shown.
const MOST_ROWS: usize = Value::SHORT;
const MOST_COLUMNS: usize = 12;
/// Of more than that, they see this many at the start and at the end.
const SHOWN_FIRST: usize = 4;
const SHOWN_LAST: usize = 2;
/// The widest that a vector is kept on one line, and that a matrix is drawn as a grid.
const WIDEST_LINE: usize = 64;
const WIDEST_GRID: usize = 110;
/// What stands between two columns.
const GUTTER: &str = "   ";
/// A formula in the index is written out entry by entry for programs up to this count.
const LISTED_FOR_PROGRAMS: usize = 10_000;

fn check_length(formulas: &[Expr]) -> Result<()> {
    let parts = formulas.iter().map(Expr::tree_size).fold(0, u64::saturating_add);
    if parts > MAX_PARTS as u64 { Err(too_long()) } else { Ok(()) }
}

pub fn value(value: &Value, style: Style) -> Result<String> {
    if style == Style::Plain { in_full(value) } else { for_people(value, style) }
}

fn in_full(value: &Value) -> Result<String> {
    check_length(value.formulas())?;
    let mut arranger = Arranger::new(value.formulas(), Style::Plain, MAX_PARTS);
    let layout = arranger.value(value);
    arranger.check()?;
    Ok(Style::Plain.spell(&layout))
}

fn for_people(value: &Value, style: Style) -> Result<String> {
    let grid = Grid::of(value);
    let roots = grid.as_ref().map_or_else(|| value.formulas().to_vec(), Grid::entries);
    let is_long = roots.iter().any(|root| root.tree_size() > LONG);
    let shared = if is_long { shared_parts(&roots, SMALLEST_NAMED) } else { Vec::new() };
    let mut arranger = Arranger::new(&roots, style, MAX_PARTS);
    if !shared.is_empty() {
        arranger.names = shared.iter().copied().cloned().zip(fresh_names(shared.len(), &roots)).collect();
    }
    let main = match grid {
        Some(grid) => grid.draw(style, |entry| style.spell(&arranger.part(entry))),
        None => style.spell(&arranger.value(value)),
    };
    let define =
        |part: &Expr| format!("{} = {}", name(&arranger.names[part], style), style.spell(&arranger.written_out(part)));
    let definitions = shared.into_iter().map(define).collect_vec();
    arranger.check()?;
    Ok(match style {
        _ if definitions.is_empty() => main,
        Style::Latex => {
            let lines = definitions.join(" \\\\ & ");
            format!("\\begin{{aligned}} & {main} \\\\ \\text{{where }} & {lines} \\end{{aligned}}")
        }
        _ => format!("{main}\nwhere {}", definitions.join("\n      ")),
    })
}

/// Plain text for programs: a string, or nested lists of strings. A very long formula in the index stays one string.
pub fn json(value: &Value) -> Result<Json> {
    let is_listed = matches!(value.entries(), Entries::Listed(_)) || value.count() <= LISTED_FOR_PROGRAMS;
    if value.shape() == Shape::Scalar || !is_listed {
        return Ok(in_full(value)?.into());
    }
    let entries = value.list()?;
    check_length(&entries)?;
    let texts: Vec<String> = entries.iter().map(|entry| super::formula(entry, Style::Plain)).try_collect()?;
    Ok(match value.shape() {
        Shape::Matrix(_, columns) => texts.chunks(columns.max(1)).collect(),
        _ => texts.into(),
    })
}

/// The entries that people are shown, with `None` for those left out.
struct Grid {
    shape: Shape,
    rows: Vec<Vec<Option<Expr>>>,
}

impl Grid {
    /// A scalar, a vector variable and a formula in the index are written as formulas instead.
    fn of(value: &Value) -> Option<Self> {
        let (height, width) = match (value.entries(), value.shape()) {
            (Entries::Formula { .. }, _) | (_, Shape::Scalar) => return None,
            (Entries::Array(array), _) if array.is_variable() => return None,
            (_, Shape::Vector(n)) => (n, 1),
            (_, Shape::Row(n)) => (1, n),
            (_, Shape::Matrix(rows, columns)) => (rows, columns),
        };
        let row = |i: Option<usize>| {
            shown(width, MOST_COLUMNS).into_iter().map(|j| Some(value.at(i? * width + j?))).collect()
        };
        Some(Self { shape: value.shape(), rows: shown(height, MOST_ROWS).into_iter().map(row).collect() })
    }

    fn entries(&self) -> Vec<Expr> {
        self.rows.iter().flatten().flatten().cloned().collect()
    }

    fn draw(&self, style: Style, mut spell: impl FnMut(&Expr) -> String) -> String {
        let dots = if style == Style::Latex { "\\cdots" } else { "…" };
        let mut cell = |entry: &Option<Expr>| entry.as_ref().map_or_else(|| dots.into(), &mut spell);
        let cells = self.rows.iter().map(|row| row.iter().map(&mut cell).collect_vec()).collect_vec();
        if style == Style::Latex {
            let rows = cells.iter().map(|row| row.join(" & ")).join(" \\\\ ");
            return latex_matrix(&rows, cells.first().map_or(0, Vec::len));
        }
        let line = format!("[{}]", cells.iter().flatten().join(", "));
        match self.shape {
            Shape::Row(_) => line + "'",
            Shape::Vector(n) if line.width() <= WIDEST_LINE || n == 1 => line,
            _ if cells.len() <= 1 => format!("[{line}]"),
            _ => bracketed(&cells),
        }
    }
}

/// The positions that are shown, with `None` for a gap.
fn shown(count: usize, most: usize) -> Vec<Option<usize>> {
    if count <= most {
        return (0..count).map(Some).collect();
    }
    (0..SHOWN_FIRST).map(Some).chain([None]).chain((count - SHOWN_LAST..count).map(Some)).collect()
}

/// Aligned columns between tall brackets, or one entry a line where they would not fit.
pub fn bracketed(cells: &[Vec<String>]) -> String {
    let widths = (0..cells[0].len()).map(|j| cells.iter().map(|row| row[j].width()).max().unwrap_or(0)).collect_vec();
    if widths.iter().map(|width| width + GUTTER.len()).sum::<usize>() > WIDEST_GRID {
        let row = |row: &Vec<String>| if widths.len() == 1 { row.concat() } else { format!("[{}]", row.join(",\n  ")) };
        return format!("[{}]", cells.iter().map(row).join(",\n "));
    }
    let is_numeric = cells.iter().flatten().all(|cell| cell.chars().all(|c| "0123456789-./e…".contains(c)));
    let pad = |(cell, &width): (&String, &usize)| {
        let gap = " ".repeat(width - cell.width());
        if is_numeric { gap + cell } else { cell.clone() + &gap }
    };
    let line = |(i, row): (usize, &Vec<String>)| {
        let (left, right) = match i {
            0 => ('⎡', '⎤'),
            _ if i + 1 == cells.len() => ('⎣', '⎦'),
            _ => ('⎢', '⎥'),
        };
        format!("{left} {} {right}", row.iter().zip(&widths).map(pad).join(GUTTER))
    };
    cells.iter().enumerate().map(line).join("\n")
}

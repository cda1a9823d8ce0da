//! Whole results: vectors and matrices as grids, and a `where` clause for the parts that they share.

use itertools::Itertools;
use serde_json::Value as Json;
use unicode_width::UnicodeWidthStr;

use super::layout::{Arranger, MAX_PARTS};
use super::shared::{fresh_names, shared_parts};
use super::{Style, name};
use crate::diagnostic::{Error, Result};
use crate::expr::{Contents, Entries, Expr, Shape, Value};

/// Shared parts are named once a formula has more parts than this.
const LONG: u64 = 60;
const SMALLEST_NAMED: usize = 6;
/// The most rows and columns that people are shown.
const SHOWN: (usize, usize) = (Value::SHORT, 12);
/// The widest that a vector is kept on one line, and that a matrix is drawn as a grid.
const WIDEST: (usize, usize) = (64, 110);
/// A formula in the index is written out entry by entry for programs up to this count.
const LISTED_FOR_PROGRAMS: usize = 10_000;

pub(super) fn too_long() -> Error {
    Error::new(format!("written out, this result is past the limit of {MAX_PARTS} parts for printing"))
        .hint("ask for its value at a point with `at`")
}

fn check_length(formulas: &[Expr]) -> Result<()> {
    let parts = formulas.iter().map(Expr::tree_size).fold(0, u64::saturating_add);
    if parts > MAX_PARTS as u64 { Err(too_long()) } else { Ok(()) }
}

pub fn value(value: &Value, style: Style) -> Result<String> {
    if style == Style::Plain {
        check_length(value.formulas())?;
        let mut arranger = Arranger::new(value.formulas(), style, MAX_PARTS);
        let layout = arranger.value(value);
        return arranger.check().map(|()| style.spell(&layout));
    }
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
    let mut define = |part: &Expr| (name(&arranger.names[part], style), style.spell(&arranger.written_out(part)));
    let mut definitions = shared.iter().map(|part| define(part));
    let text = match style {
        _ if shared.is_empty() => main,
        Style::Latex => {
            let lines = definitions.map(|(name, part)| format!("& {name} = {part}")).join(" \\\\ ");
            format!("\\begin{{aligned}} & {main} \\\\ \\text{{where }} {lines} \\end{{aligned}}")
        }
        _ => {
            format!("{main}\nwhere {}", definitions.by_ref().map(|(u, part)| format!("{u} = {part}")).join("\n      "))
        }
    };
    arranger.check().map(|()| text)
}

/// Plain text for programs: a string, or nested lists of strings. A very long formula in the index stays one string.
pub fn json(value: &Value) -> Result<Json> {
    let is_listed = matches!(value.entries(), Entries::Listed(_)) || value.count() <= LISTED_FOR_PROGRAMS;
    if value.shape() == Shape::Scalar || !is_listed {
        return Ok(self::value(value, Style::Plain)?.into());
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
            (Entries::Array(array), _) if matches!(array.contents(), Contents::Variable) => return None,
            (_, Shape::Vector(n)) => (n, 1),
            (_, Shape::Row(n)) => (1, n),
            (_, Shape::Matrix(rows, columns)) => (rows, columns),
        };
        let shown = |count: usize, most: usize| match count {
            _ if count <= most => (0..count).map(Some).collect_vec(),
            _ => (0..4).map(Some).chain([None]).chain((count - 2..count).map(Some)).collect(),
        };
        let row = |i: Option<usize>| shown(width, SHOWN.1).into_iter().map(move |j| Some(value.at(i? * width + j?)));
        Some(Self {
            shape: value.shape(),
            rows: shown(height, SHOWN.0).into_iter().map(|i| row(i).collect()).collect(),
        })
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
            return format!("\\begin{{bmatrix}} {rows} \\end{{bmatrix}}");
        }
        let line = format!("[{}]", cells.iter().flatten().join(", "));
        match self.shape {
            Shape::Row(_) => line + "'",
            Shape::Vector(n) if line.width() <= WIDEST.0 || n == 1 => line,
            _ if cells.len() <= 1 => format!("[{line}]"),
            _ => bracketed(&cells),
        }
    }
}

/// Aligned columns between tall brackets, or one entry a line where they would not fit.
pub fn bracketed(cells: &[Vec<String>]) -> String {
    let widths = (0..cells[0].len()).map(|j| cells.iter().map(|row| row[j].width()).max().unwrap_or(0)).collect_vec();
    if widths.iter().map(|width| width + 3).sum::<usize>() > WIDEST.1 {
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
        format!("{left} {} {right}", row.iter().zip(&widths).map(pad).join("   "))
    };
    cells.iter().enumerate().map(line).join("\n")
}

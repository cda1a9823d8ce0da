//! `plot y vs t on d`: the rows of a dataset as dots.

use itertools::Itertools;

use super::View;
use crate::diagnostic::Result;
use crate::output::figure::{Figure, Ink, Panel, Scale, Series, Style};

/// More rows than this are drawn as an even sample.
const MOST_DOTS: usize = 20_000;

/// A column, or a formula in the columns, in every row.
pub struct Quantity {
    pub name: String,
    pub values: Vec<f64>,
}

pub fn scatter(title: &str, across: &Quantity, heights: &[Quantity], view: &View) -> Result<Figure> {
    let rows = drawn_rows(across.values.len());
    let dots = |(number, height): (usize, &Quantity)| {
        let points = rows.iter().map(|&row| [across.values[row], height.values[row]]).collect();
        Series::new(label(&height.name, &rows, across.values.len()), Ink::Series(number), Style::Dots, points)
    };
    let x = view.horizontal(&across.name, Scale::Linear)?;
    let y = view.vertical(if let [only] = heights { &only.name } else { "y" }, Scale::Linear)?;
    Ok(Figure::new(title, vec![Panel::new(x, y, heights.iter().enumerate().map(dots).collect())]))
}

pub(super) fn drawn_rows(count: usize) -> Vec<usize> {
    (0..count).step_by(count.div_ceil(MOST_DOTS)).collect_vec()
}

/// A name in the legend, which says so if only some of the rows are drawn.
pub(super) fn label(name: &str, rows: &[usize], count: usize) -> String {
    if rows.len() < count { format!("{name} ({} of {count} rows)", rows.len()) } else { name.into() }
}

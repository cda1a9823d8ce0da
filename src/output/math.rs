//! Formulas inside text, for the terminal and for typesetting.

use std::sync::Arc;

use itertools::Itertools;

use super::number::{self, grouped};
use crate::diagnostic::Result;
use crate::diagnostic::digits::{self, DIGITS, rounded};
use crate::expr::print;
use crate::syntax::latex_matrix;

/// A longer vector or side of a matrix shows only its ends.
const MOST_ENTRIES: usize = 10;
/// So many columns of six digits still fit side by side.
const MOST_COLUMNS: usize = 8;

type Writer = Arc<dyn Fn() -> Result<String> + Send + Sync>;

/// A formula in two notations, each written only if it is shown.
#[derive(Clone)]
pub struct Math {
    terminal: Writer,
    latex: Writer,
}

impl Math {
    pub fn new(terminal: impl Into<String>, latex: impl Into<String>) -> Self {
        let (terminal, latex) = (terminal.into(), latex.into());
        Self::later(move || Ok(terminal.clone()), move || Ok(latex.clone()))
    }

    pub fn later(
        terminal: impl Fn() -> Result<String> + Send + Sync + 'static,
        latex: impl Fn() -> Result<String> + Send + Sync + 'static,
    ) -> Self {
        Self { terminal: Arc::new(terminal), latex: Arc::new(latex) }
    }

    pub fn terminal(&self) -> Result<String> {
        (self.terminal)()
    }

    pub fn latex(&self) -> Result<String> {
        (self.latex)()
    }

    /// Two formulas of one line each, with a sign between them.
    pub fn related(self, sign: &'static str, latex_sign: &'static str, right: Math) -> Self {
        let join = |left: Writer, sign, right: Writer| move || Ok(format!("{} {sign} {}", left()?, right()?));
        Self::later(join(self.terminal, sign, right.terminal), join(self.latex, latex_sign, right.latex))
    }

    pub fn number(x: f64) -> Self {
        Self::rounded(x, DIGITS)
    }

    pub fn rounded(x: f64, digits: usize) -> Self {
        Self::later(move || Ok(rounded(x, digits)), move || Ok(number::latex(&rounded(x, digits))))
    }

    /// `(1, 2)`, or a bare number in one variable.
    pub fn point(x: &[f64]) -> Self {
        match x {
            [only] => Self::number(*only),
            _ => Self::list(x, '(', ')'),
        }
    }

    /// `[1, 2]`
    pub fn vector(x: &[f64]) -> Self {
        Self::list(x, '[', ']')
    }

    fn list(x: &[f64], open: char, close: char) -> Self {
        let entries = ends(x.len(), MOST_ENTRIES).map(|i| i.map_or("…".into(), |i| digits::number(x[i]))).collect_vec();
        let (terminal, latex) = (entries.join(", "), entries.iter().map(|entry| number::latex(entry)).join(",\\; "));
        let size = if x.len() > MOST_ENTRIES { format!(" ({} entries)", grouped(x.len())) } else { String::new() };
        let latex_size = if size.is_empty() { String::new() } else { format!("\\text{{{size}}}") };
        Self::new(format!("{open}{terminal}{close}{size}"), format!("{open}{latex}{close}{latex_size}"))
    }

    /// A matrix of numbers, a row to a line. `entry` counts from 0.
    pub fn matrix(rows: usize, columns: usize, entry: impl Fn(usize, usize) -> f64) -> Self {
        let text =
            |i: Option<usize>, j: Option<usize>| i.zip(j).map_or("…".into(), |(i, j)| digits::number(entry(i, j)));
        let row = |i| ends(columns, MOST_COLUMNS).map(|j| text(i, j)).collect_vec();
        let grid = ends(rows, MOST_ENTRIES).map(row).collect_vec();
        let latex = grid.iter().map(|row| row.iter().map(|entry| number::latex(entry)).join(" & ")).join(" \\\\ ");
        let terminal = if rows > 1 { print::bracketed(&grid) } else { format!("[[{}]]", grid.concat().join(", ")) };
        Self::new(terminal, latex_matrix(&latex, grid.first().map_or(0, Vec::len)))
    }
}

/// The indexes below `length`, or if there are more than `most`, those at each end with `None` between.
pub fn ends(length: usize, most: usize) -> impl Iterator<Item = Option<usize>> + Clone {
    let (head, tail) = if length > most { (most / 2, (most - 1) / 2) } else { (length, 0) };
    let gap = (length > most).then_some(None);
    (0..head).map(Some).chain(gap).chain((length - tail..length).map(Some))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_vector_shows_its_ends() {
        let x: Vec<f64> = (1..=1_000_000).map(f64::from).collect();
        let wanted = "[1, 2, 3, 4, 5, …, 999997, 999998, 999999, 1000000] (1,000,000 entries)";
        assert_eq!(Math::vector(&x).terminal().unwrap(), wanted);
    }

    #[test]
    fn a_matrix_lines_up() {
        let matrix = Math::matrix(2, 2, |i, j| [[802.0, -400.0], [-400.0, 2e-9]][i][j]);
        assert_eq!(matrix.terminal().unwrap(), "⎡  802   -400 ⎤\n⎣ -400   2e-9 ⎦");
        assert!(matrix.latex().unwrap().contains(r"802 & -400 \\ -400 & 2 \times 10^{-9}"));
    }
}

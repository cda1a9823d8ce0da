//! `plot f = 0 on d by y`: rows coloured by their class, and a boundary between them.

use itertools::{Itertools, iproduct};

use super::View;
use super::scatter::{Quantity, drawn_rows, label};
use crate::diagnostic::Result;
use crate::eval::Formulas;
use crate::output::figure::{Field, Figure, Ink, Panel, Scale, Series, Style};

/// Grid points along each axis.
const SIDE: usize = 241;

pub struct Classes {
    pub names: Vec<String>,
    /// The number of each row's class.
    pub of_rows: Vec<usize>,
}

/// An equation in the two columns.
pub struct Boundary {
    pub text: String,
    /// What the legend calls the side on which the left is the greater.
    pub above: String,
    /// The left side minus the right.
    pub difference: Formulas,
}

/// Also tells whether the boundary passes through the picture.
pub fn classes(
    title: &str,
    [across, up]: &[Quantity; 2],
    classes: &Classes,
    boundary: Option<&Boundary>,
    view: &View,
) -> Result<(Figure, bool)> {
    let rows = drawn_rows(across.values.len());
    let dots = |(class, name): (usize, &String)| {
        let own = rows.iter().filter(|&&row| classes.of_rows[row] == class);
        let points = own.map(|&row| [across.values[row], up.values[row]]).collect();
        // Blue first, so that of two classes the positive one is red.
        let ink = Ink::Series(if class < 2 { 1 - class } else { class });
        Series::new(label(name, &rows, across.values.len()), ink, Style::Dots, points)
    };
    let x = view.horizontal(&across.name, Scale::Linear)?.or_around(across.values.iter().copied(), 0.1);
    let y = view.vertical(&up.name, Scale::Linear)?.or_around(up.values.iter().copied(), 0.1);
    let mut panel = Panel::new(x, y, classes.names.iter().enumerate().map(dots).collect());
    let mut is_in_view = true;
    if let Some(Boundary { text, above, difference }) = boundary {
        let [xs, ys] = [&panel.x, &panel.y].map(|axis| axis.scale.spread(axis.range.unwrap_or_default(), SIDE));
        let (heights, places): (Vec<f64>, Vec<f64>) = iproduct!(ys.iter().copied(), xs.iter().copied()).unzip();
        let values = difference.at_many(&[&places, &heights]).remove(0);
        is_in_view = !values.iter().filter(|value| !value.is_nan()).map(|&value| value > 0.0).all_equal();
        let field = Field { label: String::new(), xs, ys, values };
        panel.boundaries.push((Ink::Text, field.clone()));
        panel.excluded = Some(field);
        panel.series.push(Series::new(text, Ink::Text, Style::Line, Vec::new()));
        panel.series.push(Series::new(above, Ink::Excluded, Style::Swatch, Vec::new()));
    }
    Ok((Figure::new(title, vec![panel]), is_in_view))
}

//! The scales of a program, read from its derivatives, so that nothing depends on the units it was written in.

use itertools::izip;

use super::{Nlp, Point};
use crate::optimize::Bounds;
use crate::optimize::vector::{largest, scattered, zip};

/// Second derivatives are sensed over this share of a long move.
const NUDGE: f64 = 0.01;

/// A long move in each variable, and how much such a move changes each row and the objective.
#[derive(Clone)]
pub struct Units {
    pub x: Vec<f64>,
    pub rows: Vec<f64>,
    pub f: f64,
}

/// A guess at a long move in each coordinate.
pub fn sizes(x: &[f64], bounds: &Bounds) -> Vec<f64> {
    let least = Some(largest(x)).filter(|size| size.is_normal()).map_or(1.0, |size| size.min(1.0));
    let size = |(j, x): (usize, &f64)| {
        let (lower, upper) = bounds.of(j);
        Some(x.abs().max(least).min(upper - lower)).filter(|size| size.is_normal()).unwrap_or(least)
    };
    x.iter().enumerate().map(size).collect()
}

impl Units {
    pub fn at(nlp: &dyn Nlp, point: &Point, sizes: Vec<f64>) -> Self {
        let direction = zip(&scattered(sizes.len(), 0), &sizes, |v, size| v * size);
        let nudged = nlp.at(nlp.bounds().along(&point.x, NUDGE, &direction));
        // A first derivative may be zero by chance, and the second then gives the scale.
        let change = |here: f64, there: f64, j: usize| {
            let sensed = [here, 0.1 * (there - here) / NUDGE].map(|slope| (slope * sizes[j]).abs());
            sensed.into_iter().filter(|change| change.is_finite()).fold(0.0, f64::max)
        };
        let mut rows = vec![0.0_f64; point.c.len()];
        for ((i, j, here), &there) in nlp.structure().entries(&point.jacobian).zip(&nudged.jacobian) {
            rows[i] = rows[i].max(change(here, there, j));
        }
        let or_else = |unit: f64, value: f64| [unit, value.abs()].into_iter().find(|u| u.is_normal()).unwrap_or(1.0);
        let f = izip!(&point.g, &nudged.g, 0..).map(|(&here, &there, j)| change(here, there, j)).fold(0.0, f64::max);
        Self { rows: zip(&rows, &point.c, or_else), f: or_else(f, 0.0), x: sizes }
    }

    /// The scales for [`Structure::factor`](super::Structure::factor), with the fixed variables left out.
    pub fn scales(&self, bounds: &Bounds) -> Vec<f64> {
        let root = self.f.sqrt();
        let of_variable = |(j, size): (usize, &f64)| if bounds.is_fixed(j) { 0.0 } else { size / root };
        self.x.iter().enumerate().map(of_variable).chain(self.rows.iter().map(|unit| root / unit)).collect()
    }

    /// The sum of the rows' sizes, each in its own unit.
    pub fn total(&self, rows: impl Iterator<Item = f64>) -> f64 {
        rows.zip(&self.rows).map(|(row, unit)| row.abs() / unit).sum()
    }

    /// The largest move in any coordinate, as a share of a long one.
    pub fn length(&self, step: &[f64]) -> f64 {
        largest(&zip(step, &self.x, |step, size| step / size))
    }
}

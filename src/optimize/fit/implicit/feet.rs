//! For each row, the nearest point that satisfies an equation, with each column measured in its own error.

use std::sync::Arc;

use itertools::Itertools;

use crate::calculus::derivative;
use crate::diagnostic::{Result, interrupt};
use crate::eval::Formulas;
use crate::expr::{Expr, Signature, Symbol};
use crate::optimize::fit::Series;
use crate::optimize::vector::dot;

/// Newton's method comes down an exponential by one factor of e in a round.
const MOST_ROUNDS: usize = 400;
/// In units of the errors.
const ASIDE: f64 = 0.1;
/// So many rows are walked together, between two looks for Ctrl-C.
const BLOCK: usize = 4096;

/// An equation among columns, some of which were measured with errors.
#[derive(Clone)]
pub struct Equation {
    /// Zero where it holds.
    pub gap: Expr,
    /// Those with errors come first.
    pub columns: Vec<Series>,
    /// The size of the error in each row, for each of those.
    pub errors: Vec<Arc<Vec<f64>>>,
    /// Whether the errors are known, and not only equal.
    pub is_absolute: bool,
    /// The gap, then its derivative by each column that has errors.
    slopes: Arc<Formulas>,
}

pub struct Feet {
    /// By column, and then by row.
    pub places: Vec<Vec<f64>>,
    /// With the sign of the gap. NaN where no point was found.
    pub distances: Vec<f64>,
    /// The length of the gap's gradient at each foot, in units of the errors.
    pub steepness: Vec<f64>,
}

/// The search in one row. Its offset from the datum and its gradient are in units of the errors.
struct Walk {
    row: usize,
    offset: Vec<f64>,
    gap: f64,
    gradient: Vec<f64>,
    /// The share of a whole step that is tried next.
    share: f64,
}

impl Walk {
    /// The signed distance from the datum to the tangent plane, and the length of the gradient.
    fn tangent_plane(&self) -> (f64, f64) {
        let steepness = dot(&self.gradient, &self.gradient).sqrt();
        ((self.gap - dot(&self.gradient, &self.offset)) / steepness, steepness)
    }

    /// Toward the foot on the tangent plane.
    fn step(&self) -> impl Iterator<Item = f64> {
        let (distance, steepness) = self.tangent_plane();
        self.gradient.iter().zip(&self.offset).map(move |(slope, offset)| -slope * distance / steepness - offset)
    }
}

impl Equation {
    /// `errors` names the columns that have them.
    pub fn new(
        gap: Expr,
        parameters: &[Symbol],
        mut columns: Vec<Series>,
        errors: Vec<Series>,
        is_absolute: bool,
    ) -> Result<Self> {
        columns.sort_by_key(|column| errors.iter().position(|own| own.name == column.name).unwrap_or(errors.len()));
        let slopes = errors.iter().map(|column| derivative(&gap, &column.name.into()));
        let formulas: Vec<Expr> = [Ok(gap.clone())].into_iter().chain(slopes).try_collect()?;
        let names = parameters.iter().copied().chain(columns.iter().map(|column| column.name));
        let slopes = Arc::new(Formulas::new(&formulas, &Signature::scalars(names))?);
        Ok(Self { gap, columns, errors: errors.into_iter().map(|errors| errors.values).collect(), is_absolute, slopes })
    }

    pub fn rows(&self) -> usize {
        self.columns[0].values.len()
    }

    pub(super) fn select(&self, rows: &[usize]) -> Self {
        let errors = self.errors.iter().map(|errors| Arc::new(rows.iter().map(|&row| errors[row]).collect())).collect();
        Self { columns: self.columns.iter().map(|column| column.select(rows)).collect(), errors, ..self.clone() }
    }

    /// The size of a row's numbers in units of their errors, which tells what rounding leaves of a distance.
    pub(super) fn magnitude(&self, row: usize) -> f64 {
        let sizes = self.columns.iter().zip(&self.errors).map(|(column, errors)| column.values[row] / errors[row]);
        sizes.filter(|size| size.is_finite()).map(f64::abs).sum()
    }

    pub fn feet(&self, point: &[f64]) -> Feet {
        let mut all = self.unfound();
        for first in (0..self.rows()).step_by(BLOCK).take_while(|_| !interrupt::requested()) {
            let rows = first..self.rows().min(first + BLOCK);
            let found = self.select(&rows.clone().collect_vec()).walk(point);
            let wholes = all.places.iter_mut().chain([&mut all.distances, &mut all.steepness]);
            let parts = found.places.iter().chain([&found.distances, &found.steepness]);
            wholes.zip(parts).for_each(|(whole, part)| whole[rows.clone()].copy_from_slice(part));
        }
        all
    }

    fn unfound(&self) -> Feet {
        let places = self.columns.iter().map(|column| column.values.to_vec()).collect();
        Feet { places, distances: vec![f64::NAN; self.rows()], steepness: vec![f64::NAN; self.rows()] }
    }

    /// Steps from each datum to its foot on the tangent plane, and halves a step that does not lower an exact penalty
    /// function (Zhang and Der Kiureghian, 1995). With errors in one column, that is a damped Newton's method.
    fn walk(&self, point: &[f64]) -> Feet {
        let (rows, moving) = (self.rows(), self.errors.len());
        let Feet { mut places, mut distances, mut steepness } = self.unfound();
        // A datum on the edge of the domain, or where the slope is infinite, is left a little way behind.
        let (mut at_data, mut offsets) = (self.evaluate(point, &places), vec![0.0; rows]);
        for offset in [ASIDE, -ASIDE] {
            let unusable = (0..rows).filter(|&row| at_data.iter().any(|values| !values[row].is_finite())).collect_vec();
            if unusable.is_empty() {
                break;
            }
            let mut aside = places.clone();
            for (k, row) in (0..moving).cartesian_product(unusable) {
                (aside[k][row], offsets[row]) = (places[k][row] + offset * self.errors[k][row], offset);
            }
            let found = self.evaluate(point, &aside);
            for (k, row) in (0..found.len()).cartesian_product((0..rows).filter(|&row| offsets[row] == offset)) {
                at_data[k][row] = found[k][row];
            }
        }
        let gradient = |values: &[Vec<f64>], k: usize, row: usize, column: usize| match self.errors[column][row] {
            0.0 => 0.0,
            error => error * values[column + 1][k],
        };
        let begin = |row| {
            let gradient = (0..moving).map(|column| gradient(&at_data, row, row, column)).collect();
            Walk { row, offset: vec![offsets[row]; moving], gap: at_data[0][row], gradient, share: 1.0 }
        };
        let (mut walks, mut moved) = ((0..rows).map(begin).collect_vec(), Vec::new());
        for round in 0..=MOST_ROUNDS {
            walks.retain(|walk| {
                let (row, (distance, slope)) = (walk.row, walk.tangent_plane());
                let left = walk.step().map(|step| step * step).sum::<f64>().sqrt();
                // Once a step has failed, the penalty function may be too coarse to tell.
                let slack = if round == MOST_ROUNDS {
                    1e7
                } else if walk.share < 1.0 {
                    1e4
                } else {
                    1.0
                };
                let has_arrived = left <= slack * (1e-10 * distance.abs() + 4.0 * f64::EPSILON * self.magnitude(row));
                if has_arrived {
                    (distances[row], steepness[row]) = (distance, slope);
                    (0..moving).for_each(|k| places[k][row] += walk.offset[k] * self.errors[k][row]);
                }
                !has_arrived && left.is_finite() && walk.share > 1e-12
            });
            if walks.is_empty() || interrupt::requested() {
                break;
            }
            moved.clear();
            for walk in &walks {
                moved.extend(walk.step().zip(&walk.offset).map(|(step, offset)| offset + walk.share * step));
            }
            let trial = |k: usize| {
                let shift =
                    |i: usize, row: usize| self.errors.get(k).map_or(0.0, |errors| errors[row] * moved[i * moving + k]);
                walks.iter().enumerate().map(|(i, walk)| places[k][walk.row] + shift(i, walk.row)).collect_vec()
            };
            let values = self.evaluate(point, &(0..places.len()).map(trial).collect_vec());
            for (i, (walk, offset)) in walks.iter_mut().zip(moved.chunks(moving)).enumerate() {
                let (distance, slope) = walk.tangent_plane();
                let penalty = 2.0 * distance.abs().max(dot(&walk.offset, &walk.offset).sqrt()) / slope;
                let merit = |offset: &[f64], gap: f64| dot(offset, offset) / 2.0 + penalty * gap.abs();
                if merit(offset, values[0][i]) < merit(&walk.offset, walk.gap) {
                    (walk.gap, walk.share) = (values[0][i], (1.5 * walk.share).min(1.0));
                    walk.offset.copy_from_slice(offset);
                    (0..moving).for_each(|column| walk.gradient[column] = gradient(&values, i, walk.row, column));
                } else {
                    walk.share /= 2.0;
                }
            }
        }
        Feet { places, distances, steepness }
    }

    fn evaluate(&self, point: &[f64], places: &[Vec<f64>]) -> Vec<Vec<f64>> {
        self.slopes.at_rows(point, &places.iter().map(Vec::as_slice).collect_vec())
    }
}

//! Fitting a wave on a short stretch of the data first, and then on longer and longer ones.
//!
//! Over many cycles, a sum of squares has a narrow valley for each way of slipping by one cycle. Over a few it has few,
//! and the best fits to one stretch lie in the right valleys of the next.

use std::sync::Arc;

use itertools::Itertools;

use super::Regression;
use super::projection::Projection;
use super::residuals::TESTED_ROWS;
use crate::diagnostic::Result;

/// The length of each stretch, as a part of the next.
const SHORTENING: f64 = 0.7;
/// The shortest has so many rows for each parameter.
const ROWS_PER_PARAMETER: usize = 3;
/// A stretch with more rows is sampled.
const MOST_ROWS: usize = 150;

/// The model on stretches of rising length, which begin where this input is nearest to zero: a phase is counted from
/// there.
pub(super) fn stretches(regression: &Regression, input: usize) -> Result<Vec<Arc<Projection>>> {
    let all = regression.sample(TESTED_ROWS, 0);
    let places = &all.inputs[input].values;
    let outward = (0..all.rows()).sorted_by(|&a, &b| places[a].abs().total_cmp(&places[b].abs())).collect_vec();
    let lengths = std::iter::successors(Some(all.rows()), |&rows| Some((rows as f64 * SHORTENING) as usize)).skip(1);
    let lengths = lengths.take_while(|&rows| rows >= ROWS_PER_PARAMETER * all.parameters.len()).collect_vec();
    let stretch = |&rows: &usize| Projection::new(&all.select(&outward[..rows]).sample(MOST_ROWS, 0)).map(Arc::new);
    lengths.iter().rev().map(stretch).collect()
}

//! The minima and other stationary points that a picture marks.

use itertools::Itertools;
use nalgebra::DVector;

use super::WORK;
use crate::optimize::methods::constrained::interior;
use crate::optimize::methods::{Choice, trust};
use crate::optimize::objective::Hessian;
use crate::optimize::vector::{minus, norm};
use crate::optimize::{Problem, Run, Status};
use crate::output::figure::{Marker, Point, Series};
use crate::workspace::measures::status_at;

const DESCENT_STEPS: u64 = 120;
const NEWTON_STEPS: usize = 20;

pub(super) struct StationaryPoint {
    pub point: Vec<f64>,
    pub status: Status,
}

impl StationaryPoint {
    /// Where a run ended, if that is a stationary point.
    pub fn reached_by(run: &Run) -> Option<Self> {
        run.status().is_stationary().then(|| Self { point: run.point().to_vec(), status: run.status() })
    }

    /// The stationary point, of any kind, that Newton's method finds from `start`.
    pub fn close_to(problem: &Problem, start: &[f64]) -> Option<Self> {
        let mut point = start.to_vec();
        for _ in 0..NEWTON_STEPS {
            let Some(Hessian::Dense(hessian)) = problem.objective.hessian(&point) else { break };
            let Some(step) = hessian.lu().solve(&DVector::from_vec(problem.value_and_gradient(&point).1)) else {
                break;
            };
            point = minus(&point, step.as_slice());
        }
        status_at(problem, &point, start).map(|status| Self { point, status })
    }
}

/// The minima that lie downhill of these starts, from as many of them as the budget allows.
pub(super) fn local_minima(problem: &Problem, starts: impl IntoIterator<Item = Vec<f64>>) -> Vec<StationaryPoint> {
    let descent = problem.objective.cost().max(1) * DESCENT_STEPS * (problem.dimension() as u64).pow(2);
    let descend = |start: Vec<f64>| {
        let method = Choice::new(if problem.form().is_some() { &interior::RECIPE } else { &trust::RECIPE })
            .begin(problem, &start)
            .ok()?;
        let mut run = Run::start(problem.clone(), method).ok()?;
        run.run(Some(DESCENT_STEPS), None).ok()?;
        StationaryPoint::reached_by(&run).filter(|end| end.status == Status::goal(problem.sense))
    };
    starts.into_iter().take((WORK / descent) as usize).filter_map(descend).collect()
}

/// Markers for the stationary points, one series for each status.
pub(super) fn markers(stationary: &[StationaryPoint], place: impl Fn(&[f64]) -> Option<Point>) -> Vec<Series> {
    let kinds = [
        (Status::Minimum, "minimum", Marker::Star),
        (Status::Maximum, "maximum", Marker::Diamond),
        (Status::Saddle, "saddle", Marker::Cross),
        (Status::Degenerate, "stationary point", Marker::Diamond),
    ];
    let series = kinds.into_iter().map(|(status, label, marker)| {
        let points = stationary.iter().filter(|found| found.status == status);
        Series::marker(label, marker, points.filter_map(|found| place(&found.point)).collect_vec())
    });
    series.filter(|series| !series.points.is_empty()).collect()
}

pub(super) fn separation(a: &[f64], b: &[f64]) -> f64 {
    norm(&minus(a, b))
}

//! Least squares from the user's start, from one that is found, or from the better of the two.

use super::Regression;
use super::residuals::{LEVEL, TESTED_ROWS};
use super::search::{Aim, SUSPICION, search};
use crate::diagnostic::{Error, Result, interrupt};
use crate::optimize::methods::{Choice, lm};
use crate::optimize::minimize::{Begin, minimize};
use crate::optimize::{Problem, Run, Status};

/// With five times as many rows as this, a fit converges on so many first, which leaves few passes over them all.
const REHEARSAL: usize = 4000;

/// A gain in the sum of squares of so many times the noise's variance is five standard deviations, and no accident.
const TELLING_GAIN: f64 = 25.0;

/// Where the run that gave the estimates began.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Start {
    Given,
    /// Given, though a search finds a fit whose sum of squares is only this share of its own.
    Outdone(f64),
    Found,
    /// Found, after the given one led to no minimum or to a plainly wrong one.
    Replaced,
}

pub(super) fn least_squares(regression: &Regression, problem: &Problem, given: &[Option<f64>]) -> Result<(Run, Start)> {
    let descend_from_search = |aim| {
        let start = search(regression, given, aim)?.ok_or_else(|| undefined(problem, given))?;
        descend(regression, problem, &start)
    };
    if given.iter().all(Option::is_none) {
        return Ok((look_closer(descend_from_search(Aim::Best)?, regression, problem)?, Start::Found));
    }
    let run = match given.iter().copied().collect::<Option<Vec<_>>>() {
        Some(start) => descend(regression, problem, &start),
        None => descend_from_search(Aim::Rest),
    };
    interrupt::check()?;
    match run {
        Ok(run) => challenge(run, regression, problem, given),
        Err(_) => Ok((descend_from_search(Aim::Best)?, Start::Replaced)),
    }
}

/// Searches again on more rows, if all the rows show a pattern that the first search had too few to see.
fn look_closer(run: Run, regression: &Regression, problem: &Problem) -> Result<Run> {
    let shows_pattern = |rows: usize| {
        let sample = regression.sample(rows, 0);
        sample.residuals(run.point()).map(|residuals| sample.has_pattern(&residuals, LEVEL))
    };
    let rows = Aim::Best.rows();
    if regression.is_linear() || regression.rows() <= rows || !shows_pattern(TESTED_ROWS)? || shows_pattern(rows)? {
        return Ok(run);
    }
    let reached = run.point().iter().copied().map(Some).collect::<Vec<_>>();
    let found = search(regression, &reached, Aim::Closer)?.and_then(|start| descend(regression, problem, &start).ok());
    Ok(found.filter(|other| gain(&run, other, regression) > TELLING_GAIN).unwrap_or(run))
}

/// How much lower the other's sum of squares is, in units of the noise's variance.
fn gain(run: &Run, other: &Run, regression: &Regression) -> f64 {
    (run.f() - other.f()) / other.f() * regression.rows() as f64
}

/// Holds the run from the given start against a search, unless it has accounted for all the data.
fn challenge(run: Run, regression: &Regression, problem: &Problem, given: &[Option<f64>]) -> Result<(Run, Start)> {
    let sample = regression.sample(500, 0);
    let residual = sample.compile(&[sample.residual()])?;
    let exact = sample.rounding() * (regression.rows() / sample.rows()) as f64;
    let leaves_noise =
        |run: &Run, level| run.f() <= exact || sample.is_explained(&sample.evaluate(&residual, run.point())[0], level);
    let is_minimum = run.status() == Status::Minimum;
    if run.status().is_stationary() && run.f() <= exact || is_minimum && leaves_noise(&run, SUSPICION) {
        return Ok((run, Start::Given));
    }
    let promises = |start: &Vec<f64>| !is_minimum || problem.objective.value(start) < run.f();
    let found = search(regression, given, Aim::Best).ok().flatten().filter(promises);
    let Some(Ok(other)) = found.map(|start| descend(regression, problem, &start)) else {
        return Ok((run, Start::Given));
    };
    // A start may be meant to pick one peak of two, so a minimum gives way only to a fit that accounts for all the
    // data.
    let gain = gain(&run, &other, regression);
    Ok(match is_minimum {
        true if gain > TELLING_GAIN && leaves_noise(&other, LEVEL) => (other, Start::Replaced),
        true if gain > TELLING_GAIN => {
            let share = other.f() / run.f();
            (run, Start::Outdone(share))
        }
        false if gain > 1e-4 || other.status() == Status::Minimum && !run.status().is_stationary() => {
            (other, Start::Replaced)
        }
        _ => (run, Start::Given),
    })
}

fn descend(regression: &Regression, problem: &Problem, start: &[f64]) -> Result<Run> {
    if regression.rows() > 5 * REHEARSAL {
        let sample = regression.sample(REHEARSAL, 0);
        let rehearsal = minimize(sample.problem(&sample.sum_of_squares()?)?, start, None)?;
        interrupt::check()?;
        let lm: Begin = &|problem, start| Choice::new(&lm::RECIPE).begin(problem, start);
        let run = match rehearsal.status() {
            Status::Minimum => minimize(problem.clone(), rehearsal.point(), None).ok(),
            // The rehearsal has tried the other methods, which would be slow to try again.
            Status::Degenerate => {
                minimize(problem.clone(), start, Some(lm)).ok().filter(|run| run.status().is_stationary())
            }
            _ => None,
        };
        if let Some(run) = run {
            return Ok(run);
        }
    }
    interrupt::check()?;
    minimize(problem.clone(), start, None)
}

fn undefined(problem: &Problem, given: &[Option<f64>]) -> Error {
    let start: Vec<_> = given.iter().map(|value| value.unwrap_or(1.0)).collect();
    let fault = problem.objective.fault(&start).map_or_else(String::new, |fault| format!(": {fault}"));
    Error::new(format!("the model is undefined in some row at every start that was tried{fault}"))
        .hint("leave such rows out, as in `on d[x > 0]`, or give a start with `from`")
}

//! Searching from many starts for the distinct minima.

use rayon::prelude::*;

use super::{Tally, rank};
use crate::diagnostic::{Result, interrupt};
use crate::optimize::vector::{minus, plus};
use crate::optimize::{Problem, Run, Status};

/// Searches made together. Only the histories of distinct minima outlast them.
const AT_A_TIME: usize = 64;

/// With no start given: how many more are tried, if a step takes no more operations than this.
const OTHER_STARTS: usize = 7;
const MAX_COST_TO_VARY: u64 = 30_000;

/// A point where searches ended, and how many of them did.
pub struct Basin {
    pub run: Run,
    pub hits: usize,
}

/// `count` points spread evenly over a box, by the additive recurrence on the generalized golden ratio (Roberts, 2018).
pub fn spread(ranges: &[(f64, f64)], count: usize) -> impl Iterator<Item = Vec<f64>> {
    // The root of φ^(n + 1) = φ + 1, by iteration.
    let phi = (0..40).fold(2.0_f64, |phi, _| (1.0 + phi).powf(1.0 / (ranges.len() as f64 + 1.0)));
    (1..=count).map(move |k| {
        let share = |i: usize| (0.5 + k as f64 * phi.powi(-1 - i as i32)).fract();
        ranges.iter().enumerate().map(|(i, (lower, upper))| lower + share(i) * (upper - lower)).collect()
    })
}

/// Solves from the middle of the bounds. Under a few other constraints, also from some more starts, for the best result.
pub fn without_a_start(problem: &Problem, tally: &Tally, solve: impl Fn(&[f64]) -> Result<Run>) -> Result<Run> {
    let range = |j: usize| match problem.bounds.of(j) {
        (lower, upper) if (upper - lower).is_finite() => (lower, upper),
        (lower, _) if lower > -1.0 => (lower, lower + 2.0 * lower.max(1.0)),
        (_, upper) if upper < 1.5 => (upper - 2.0 * (-upper).max(1.0), upper),
        (lower, upper) => (lower.max(-2.0), upper.min(4.0)),
    };
    let ranges: Vec<(f64, f64)> = (0..problem.dimension()).map(range).collect();
    let mut best = solve(&ranges.iter().map(|(lower, upper)| lower.midpoint(*upper)).collect::<Vec<_>>());
    let may_have_others =
        problem.form().is_some_and(|form| !form.is_linear_with_degree(1) && form.cost() <= MAX_COST_TO_VARY);
    for start in spread(&ranges, if may_have_others || best.is_err() { OTHER_STARTS } else { 0 }) {
        if tally.is_over()
            || best.as_ref().is_ok_and(|best| matches!(best.status(), Status::Infeasible | Status::Unbounded))
        {
            break;
        }
        let Ok(run) = solve(&start) else { continue };
        let is_better = |best: &Run| {
            let ((class, value), (best_class, best_value)) = (rank(&run), rank(best));
            run.status() == Status::Unbounded || (class, value) < (best_class, best_value - 1e-9 * best_value.abs())
        };
        if tally.is_over() || best.as_ref().ok().is_none_or(is_better) {
            best = Ok(run);
        }
    }
    best
}

/// Solves from each start, and groups the searches by where they ended: minima first, the lowest first.
/// Starts where the function is not defined are skipped, unless all are.
pub fn survey(starts: &[Vec<f64>], widths: &[f64], solve: impl Fn(&[f64]) -> Result<Run> + Sync) -> Result<Vec<Basin>> {
    let (mut basins, mut refusal) = (Vec::<Basin>::new(), None);
    for batch in starts.chunks(AT_A_TIME) {
        let runs: Vec<Result<Run>> = batch.par_iter().map(|start| solve(start)).collect();
        interrupt::check()?;
        for run in runs {
            match run {
                Ok(run) => match basins.iter_mut().find(|basin| is_same_place(&basin.run, &run, widths)) {
                    Some(basin) => basin.hits += 1,
                    None => basins.push(Basin { run, hits: 1 }),
                },
                Err(error) => refusal = refusal.or(Some(error)),
            }
        }
    }
    let rank = |basin: &Basin| (!basin.run.has_succeeded(), basin.run.value());
    basins.sort_by(|a, b| rank(a).partial_cmp(&rank(b)).expect("a run's value is finite"));
    refusal.filter(|_| basins.is_empty()).map_or(Ok(basins), Err)
}

fn is_same_place(a: &Run, b: &Run, widths: &[f64]) -> bool {
    let Problem { objective, sense, .. } = a.problem();
    let gap = minus(b.point(), a.point());
    let level = |f: f64| (f - a.f()).abs() <= 1e-9 * a.f().abs() + 1e-20;
    match (a.status(), b.status()) {
        (Status::Degenerate, Status::Degenerate) if level(b.f()) => true,
        _ if a.has_succeeded() && b.has_succeeded() => {
            let near = |share: f64| gap.iter().zip(widths).all(|(gap, width)| gap.abs() <= share * width);
            near(1e-7) || (near(1e-3) && level(sense.shown(objective.value(&plus(a.point(), 0.5, &gap)))))
        }
        (one, other) => one == other,
    }
}

//! Solving a problem outright: choosing a method, and doing what it takes until the verdict is final.

mod attempt;
mod constrained;
mod edges;
mod plan;
mod ravine;
mod rescue;
mod sliding;
pub mod starts;
mod tally;

use attempt::Attempt;
pub use constrained::rank;
pub use tally::Tally;

use super::methods::Choice;
use super::vector::listed;
use super::{Method, Problem, Run, Status, Verdict};
use crate::diagnostic::Result;

/// A failed attempt that took more operations than this is not followed by another.
const WORK_TO_RETRY: u64 = 3_000_000_000;
/// How often the user's own choice of method is started again from a lower point.
const MOST_RESTARTS: usize = 10;

/// Starts the user's choice of method at a point.
pub type Begin<'a> = &'a dyn Fn(&Problem, &[f64]) -> Result<Box<dyn Method>>;

/// Minimizes from `start`, with the given method alone or else with whatever suits the problem.
pub fn minimize(problem: Problem, start: &[f64], with: Option<Begin>) -> Result<Run> {
    minimize_counting(&problem, start, with, &Tally::new(None))
}

/// As [`minimize`], within the tally's limit on steps.
pub fn minimize_counting(problem: &Problem, start: &[f64], with: Option<Begin>, tally: &Tally) -> Result<Run> {
    let solve = |x: &[f64], why: &str| {
        let mut attempt = match (with, problem.form()) {
            (Some(begin), _) => insist(problem, x, begin, tally),
            (None, Some(_)) => constrained::choose(problem, x, tally),
            (None, None) => by_structure(problem, x, tally).map_or_else(|| choose(problem, x, tally), Ok),
        }?;
        let verdict = attempt.run.verdict().clone();
        if verdict.status == Status::Unbounded && attempt.leap_lower() {
            attempt.run.conclude(Verdict { lower: None, ..verdict });
        }
        let mut run = tally.paused().unwrap_or(attempt.run);
        if listed(x, 6) != listed(start, 6) {
            remark(&mut run, &format!("Began at {}, since {why}.", listed(x, 6)));
        }
        Ok(run)
    };
    let mut x = start.to_vec();
    problem.bounds.project(&mut x);
    solve(&x, "the start is outside the bounds")
        .or_else(|error| finite_start(problem, &x).map_or(Err(error), |(x, why)| solve(&x, why)))
}

/// A point near `x` at which the function is finite, if it is not at `x` and one is at hand, and why `x` would not do.
fn finite_start(problem: &Problem, x: &[f64]) -> Option<(Vec<f64>, &'static str)> {
    let f = Some(problem.objective.value(x)).filter(|f| !f.is_finite())?;
    let step_inside = |(i, &x): (usize, &f64)| {
        let (lower, upper) = problem.bounds.of(i);
        x + 0.01 * (upper - lower).min(x.abs().max(1.0)) * (f64::from(x == lower) - f64::from(x == upper))
    };
    let inside = (x.iter().enumerate().map(step_inside).collect(), "f is not defined on the bounds");
    let nearer = |halvings| (problem.bounds.along(x, 0.5_f64.powi(halvings) - 1.0, x), "f overflows at the start");
    let mut candidates = std::iter::once(inside).chain((1..64).filter(|_| f == f64::INFINITY).map(nearer));
    candidates.find(|(point, _)| problem.objective.value(point).is_finite())
}

/// Runs the user's method, starting it afresh from any lower point that the verdict turns up.
fn insist<'a>(problem: &'a Problem, start: &[f64], begin: Begin, tally: &'a Tally) -> Result<Attempt<'a>> {
    let run_to_a_verdict = |attempt: &mut Attempt| {
        let limit = attempt.run.usual_limit();
        let ending = tally.descend(&mut attempt.run, limit);
        attempt.judge(ending);
    };
    let mut attempt = Attempt::new(problem, begin(problem, start)?, tally)?;
    if problem.form().is_some() || attempt.run.method().primal_dual().is_some() {
        return constrained::insist(attempt, begin);
    }
    run_to_a_verdict(&mut attempt);
    for _ in 0..MOST_RESTARTS {
        if attempt.run.status() == Status::Degenerate {
            attempt.snap();
        }
        let has_moved = match attempt.run.status() {
            Status::Unbounded => false,
            Status::Stalled => attempt.confine_to_domain() || attempt.leap_lower(),
            _ => attempt.leap_lower(),
        };
        if !has_moved || tally.is_over() {
            break;
        }
        attempt.run.switch(begin(attempt.run.problem(), attempt.run.point())?);
        run_to_a_verdict(&mut attempt);
    }
    Ok(attempt)
}

/// The first of the methods that use the form of the kinks to reach a minimum.
fn by_structure<'a>(problem: &'a Problem, start: &[f64], tally: &'a Tally) -> Option<Attempt<'a>> {
    plan::for_kinks(problem).find_map(|choice| {
        let attempt = Attempt::new(problem, choice.begin(problem, start).ok()?, tally).ok()?;
        let is_smoothed = attempt.run.method().primal_dual().is_none_or(|duals| !duals.form.has_kinks);
        let attempt =
            is_smoothed.then(|| constrained::insist(attempt, &|problem, x| choice.begin(problem, x)))?.ok()?;
        (attempt.run.has_succeeded() || tally.is_over()).then_some(attempt)
    })
}

/// Tries the plan's openings in turn, each from the start, until one leads to a minimum.
fn choose<'a>(problem: &'a Problem, start: &[f64], tally: &'a Tally) -> Result<Attempt<'a>> {
    let openings = plan::openings(problem);
    let attempt = |opening: &Choice| -> Result<Run> {
        let mut attempt = Attempt::new(problem, opening.begin(problem, start)?, tally)?;
        attempt.solve();
        Ok(attempt.run)
    };
    let work = |run: &Run| run.t().saturating_mul(run.method().cost());
    let mut best = attempt(&openings[0])?;
    let mut spent = work(&best);
    for opening in &openings[1..] {
        if is_settled(&best) || spent > WORK_TO_RETRY || tally.is_over() {
            break;
        }
        let run = attempt(opening)?;
        spent += work(&run);
        if improves_on(&run, &best) {
            best = run;
        }
    }
    Ok(Attempt { run: best, posed: problem, tally })
}

/// Whether another attempt from the start could not be expected to do better.
fn is_settled(run: &Run) -> bool {
    // A sum of squares that is level in some direction, and not zero, has often lost a term to underflow.
    let suspect = run.status() == Status::Degenerate && run.problem().objective.squares().is_some() && run.f() > 1e-20;
    run.has_succeeded() && (!suspect || run.problem().is_large_and_dense())
}

fn improves_on(run: &Run, best: &Run) -> bool {
    let gain = best.value() - run.value();
    let slack = 1e-9 * best.f().abs();
    // A method can step past a minimum to where f is unbounded, and its value there is no merit. Squares are bounded.
    let has_escaped = best.status() == Status::Unbounded && run.problem().objective.squares().is_none();
    match (run.has_succeeded(), best.has_succeeded()) {
        (true, false) if best.status() == Status::Unbounded && run.status() == Status::Degenerate => {
            gain > slack && !has_escaped
        }
        (true, false) => has_escaped || gain >= -slack,
        _ => !has_escaped && gain > slack,
    }
}

fn remark(run: &mut Run, sentence: &str) {
    let verdict = run.verdict().clone();
    run.conclude(Verdict { message: format!("{} {sentence}", verdict.message), ..verdict });
}

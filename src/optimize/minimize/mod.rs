//! Solving a problem outright: choosing a method, and doing what it takes until the verdict is final.

mod edges;
mod plan;
mod rescue;
pub mod starts;

use itertools::Itertools;
use plan::Plan;

use super::vector::listed;

use super::{Method, Problem, Run, Status, Verdict};
use crate::diagnostic::{Result, interrupt};

/// A failed attempt that took more operations than this is not followed by another.
const WORK_TO_RETRY: u64 = 3_000_000_000;
/// How often the user's own choice of method is started again from a lower point.
const MOST_RESTARTS: usize = 10;

/// Starts the user's choice of method at a point.
pub type Begin<'a> = &'a dyn Fn(&Problem, &[f64]) -> Result<Box<dyn Method>>;

/// Minimizes from `start`, with the given method alone or else with whatever suits the problem.
pub fn minimize(problem: Problem, start: &[f64], with: Option<Begin>) -> Result<Run> {
    let solve = |x: &[f64], why: &str| {
        let mut run = with.map_or_else(|| choose(&problem, x), |begin| insist(&problem, x, begin))?;
        let verdict = run.verdict().clone();
        if verdict.status == Status::Unbounded && rescue::leap_lower(&mut run) {
            run.conclude(Verdict { lower: None, ..verdict });
        }
        if x != start {
            remark(&mut run, &format!("Began at {}, since {why}.", listed(x, 6)));
        }
        Ok(run)
    };
    let mut x = start.to_vec();
    problem.bounds.project(&mut x);
    solve(&x, "the start is outside the bounds")
        .or_else(|error| edges::finite_start(&problem, &x).map_or(Err(error), |(x, why)| solve(&x, why)))
}

/// Runs the user's method, starting it afresh from any lower point that the verdict turns up.
fn insist(problem: &Problem, start: &[f64], begin: Begin) -> Result<Run> {
    let mut run = Run::start(problem.clone(), begin(problem, start)?)?;
    run.run(None, None)?;
    for _ in 0..MOST_RESTARTS {
        if run.status() == Status::Degenerate {
            edges::tidy(&mut run);
        }
        let at_edge = run.status() == Status::Stalled && edges::confine_to_domain(&mut run);
        if run.status() == Status::Unbounded || !at_edge && !rescue::leap_lower(&mut run) {
            break;
        }
        run.switch(begin(run.problem(), run.point())?);
        run.run(None, None)?;
    }
    Ok(run)
}

/// Tries the plan's openings in turn, each from the start, until one leads to a minimum.
fn choose(problem: &Problem, start: &[f64]) -> Result<Run> {
    let Plan { openings, reason } = Plan::new(problem);
    let attempt = |index: usize| -> Result<Run> {
        let mut run = Run::start(problem.clone(), openings[index].begin(problem, start)?)?;
        let ending = rescue::descend(&mut run);
        rescue::finish(&mut run, ending);
        Ok(run)
    };
    let work = |run: &Run| run.t().saturating_mul(run.method().cost());
    let mut best = attempt(0)?;
    let (first_status, mut spent, mut began_again) = (best.status(), work(&best), false);
    for index in 1..openings.len() {
        if is_settled(&best) || spent > WORK_TO_RETRY || interrupt::requested() {
            break;
        }
        let run = attempt(index)?;
        spent += work(&run);
        if improves_on(&run, &best) {
            (best, began_again) = (run, true);
        }
    }
    let route = best.method_names().into_iter().dedup().collect_vec();
    let route = match began_again {
        true => format!("; that ended {first_status}, so began again with {}", route.join(", then ")),
        false => route.iter().skip(1).map(|name| format!(", then {name}")).collect(),
    };
    remark(&mut best, &format!("Chose {} {reason}{route}.", openings[0].recipe.name));
    Ok(best)
}

/// Whether another attempt from the start could not be expected to do better.
fn is_settled(run: &Run) -> bool {
    // A sum of squares that is level in some direction, and not zero, has often lost a term to underflow.
    let suspect = run.status() == Status::Degenerate && run.problem().objective.squares().is_some() && run.f() > 1e-20;
    run.status().is_success(run.problem().sense) && !suspect
}

fn improves_on(run: &Run, best: &Run) -> bool {
    let Problem { objective, sense, .. } = run.problem();
    let gain = sense.shown(best.f() - run.f());
    let slack = 1e-9 * best.f().abs();
    // A method can leap past a minimum into an abyss, and how deep it got there is no merit. Squares have no abyss.
    let in_abyss = best.status() == Status::Unbounded && objective.squares().is_none();
    match (run.status().is_success(*sense), best.status().is_success(*sense)) {
        (true, false) if best.status() == Status::Unbounded && run.status() == Status::Degenerate => {
            gain > slack && !in_abyss
        }
        (true, false) => in_abyss || gain >= -slack,
        _ => !in_abyss && gain > slack,
    }
}

fn remark(run: &mut Run, sentence: &str) {
    let verdict = run.verdict().clone();
    run.conclude(Verdict { message: format!("{} {sentence}", verdict.message), ..verdict });
}

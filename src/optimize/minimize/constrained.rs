//! Minimizing under general constraints: the interior-point method, and other methods and starts should it fail.

use super::attempt::Attempt;
use super::{Begin, Tally, WORK_TO_RETRY, remark};
use crate::diagnostic::Result;
use crate::optimize::methods::constrained::{interior, sequential, sqp};
use crate::optimize::methods::{Choice, Recipe};
use crate::optimize::nlp::{Nlp, sizes};
use crate::optimize::vector::{largest, listed, minus, scattered, zip};
use crate::optimize::{Problem, Run, Status};

/// The steps that one method may take, and how often it begins again from a lower point.
const MOST_STEPS: u64 = 500;
const MOST_RESTARTS: usize = 8;
/// A share of the value that shows in print.
const VISIBLE: f64 = 1e-6;
/// How far each other start is from the given one, in long moves.
const OTHER_STARTS: [f64; 8] = [0.1, -0.1, 1.0, -1.0, 0.5, -0.5, 3.0, -3.0];

/// One method alone, begun again wherever its verdict has found a lower point, or a fresh scale may help.
pub fn insist<'a>(mut attempt: Attempt<'a>, begin: Begin) -> Result<Attempt<'a>> {
    let Attempt { posed: problem, tally, .. } = attempt;
    let mut may_rescale = interior::RECIPE.made(attempt.run.method());
    for restart in 0..=MOST_RESTARTS {
        let (from, has_multipliers) = (attempt.run.point().to_vec(), attempt.run.method().primal_dual().is_some());
        let limit = if has_multipliers { MOST_STEPS } else { attempt.run.usual_limit() };
        let ending = tally.descend(&mut attempt.run, limit);
        attempt.run.judge(ending);
        if is_final(&attempt.run) || tally.is_over() || restart == MOST_RESTARTS {
            break;
        } else if !attempt.leap_lower() {
            let has_moved = largest(&minus(attempt.run.point(), &from)) > 0.0;
            if !(std::mem::take(&mut may_rescale) && has_moved) {
                break;
            }
        }
        attempt.run.switch(begin(problem, attempt.run.point())?);
    }
    // A steep objective makes much of the little by which a penalty method misses the constraints.
    let (verdict, n) = (attempt.run.verdict().clone(), problem.dimension());
    if let Some(x) =
        verdict.multipliers.as_ref().map(|found| found.point()[..n].to_vec()).filter(|_| attempt.run.has_succeeded())
        && (problem.objective.value(&x) - attempt.run.value()).abs() > VISIBLE * attempt.run.value().abs().max(1.0)
    {
        attempt.leap(x, "the KKT point that it has all but reached");
        attempt.run.conclude(verdict);
    }
    Ok(attempt)
}

pub fn choose<'a>(problem: &'a Problem, start: &[f64], tally: &'a Tally) -> Result<Attempt<'a>> {
    let attempt = |recipe: &'static Recipe, x: &[f64]| {
        let begin = |problem: &Problem, x: &[f64]| Choice::new(recipe).begin(problem, x);
        insist(Attempt::new(problem, begin(problem, x)?, tally)?, &begin).map(|attempt| attempt.run)
    };
    let long_moves = sizes(start, &problem.bounds);
    let other_starts = OTHER_STARTS.into_iter().enumerate().map(|(k, length)| {
        let direction = zip(&scattered(start.len(), k as u64 / 2), &long_moves, |v, size| v * size);
        (&interior::RECIPE, problem.bounds.along(start, length, &direction))
    });
    let other_methods = [&sqp::RECIPE, &sequential::AUGMENTED_LAGRANGIAN].map(|recipe| (recipe, start.to_vec()));

    let work = |run: &Run| run.t().max(1).saturating_mul(run.method().cost());
    let mut best = attempt(&interior::RECIPE, start)?;
    let mut spent = work(&best);
    // A method can step past a minimum to where a curved function is unbounded.
    let mut wants_second_opinion = problem.form().is_some_and(|form| !form.is_linear_with_degree(1));
    for (recipe, x) in other_methods.into_iter().chain(other_starts) {
        let is_doubted = std::mem::take(&mut wants_second_opinion) && best.status() == Status::Unbounded;
        if is_final(&best) && !is_doubted || spent > WORK_TO_RETRY || tally.is_over() {
            break;
        }
        let Ok(mut run) = attempt(recipe, &x) else { continue };
        spent += work(&run);
        if rank(&run) < rank(&best) {
            if x != start {
                remark(
                    &mut run,
                    &format!("Began again at {}, since the given start led to no verdict.", listed(&x, 6)),
                );
            }
            best = run;
        }
    }
    Ok(Attempt { run: best, posed: problem, tally })
}

fn is_final(run: &Run) -> bool {
    run.has_succeeded() || matches!(run.status(), Status::Unbounded | Status::Infeasible | Status::Interrupted)
}

/// Less is better: a minimum, another verdict, a feasible point, and among those the lower.
pub fn rank(run: &Run) -> (u8, f64) {
    let is_feasible =
        || run.problem().form().is_none_or(|form| form.at(form.lift(run.point())).is_feasible(form.structure()));
    match run.status() {
        _ if run.has_succeeded() => (0, run.value()),
        _ if is_final(run) => (1, 0.0),
        _ if is_feasible() => (2, run.value()),
        _ => (3, 0.0),
    }
}

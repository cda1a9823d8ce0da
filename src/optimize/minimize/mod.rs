//! Solving a problem outright: choosing a method, and doing what it takes until the verdict is final.

mod edges;
mod plan;
pub mod starts;

use itertools::Itertools;
use plan::Plan;

use super::methods::leap::Leap;
use super::methods::{Choice, Recipe, nelder_mead, newton_damped, smoothing};
use super::verdict::Ending;
use super::{Halt, Method, Problem, Run, Status, Verdict};
use crate::diagnostic::{Result, interrupt};

/// How often one attempt may leave a saddle or plateau, or change method.
const MOST_RESCUES: usize = 40;
/// Operations that one method may spend, and above which a failed attempt is not followed by another.
const WORK_A_METHOD: u64 = 30_000_000_000;
const WORK_TO_RETRY: u64 = 3_000_000_000;

/// Starts the user's choice of method at a point.
pub type Begin<'a> = &'a dyn Fn(&Problem, &[f64]) -> Result<Box<dyn Method>>;

/// Minimizes from `start`, with the given method alone or else with whatever suits the problem.
pub fn minimize(problem: Problem, start: &[f64], with: Option<Begin>) -> Result<Run> {
    let start = edges::feasible_start(&problem, start);
    if let Some(begin) = with {
        return insist(problem, &start, begin);
    }
    let Plan { openings, reason } = Plan::new(&problem);
    let mut best: Option<Run> = None;
    let mut abandoned = None;
    for opening in &openings {
        let mut run = Run::start(problem.clone(), opening.begin(&problem, &start)?)?;
        let ending = run.descend(step_limit(&run));
        finish(&mut run, ending);
        let dear = run.t().saturating_mul(run.method().cost()) > WORK_TO_RETRY;
        if best.as_ref().is_none_or(|best| improves_on(&run, best)) {
            abandoned = abandoned.or(best.replace(run).map(|first| first.status()));
        }
        let best = best.as_ref().expect("the first attempt is kept");
        if dear || interrupt::requested() || is_settled(best) {
            break;
        }
    }
    let mut run = best.expect("a plan has an opening");
    let chosen = openings[0].recipe.name;
    let methods = run.method_names().into_iter().dedup().collect::<Vec<_>>();
    let route = match abandoned {
        Some(status) => format!("; that ended {status}, so began again with {}", methods.join(", then ")),
        None => methods.iter().skip_while(|name| *name == chosen).map(|name| format!(", then {name}")).collect(),
    };
    let verdict = run.verdict().clone();
    run.conclude(Verdict { message: format!("{} Chose {chosen} {reason}{route}.", verdict.message), ..verdict });
    Ok(run)
}

/// Takes a run from wherever a method left it to full precision and a verdict.
pub fn polish(run: &mut Run) {
    finish(run, Ending::Limit);
}

/// Whether another attempt from the start could not be expected to do better.
fn is_settled(run: &Run) -> bool {
    let Problem { objective, sense, .. } = run.problem();
    // A sum of squares with a redundant direction has often lost a term to underflow.
    let suspect = run.status() == Status::Degenerate && objective.squares().is_some() && run.f() > 1e-20;
    run.status().is_success(*sense) && !suspect
}

fn improves_on(run: &Run, best: &Run) -> bool {
    let sense = run.problem().sense;
    let (new, old) = (sense.shown(run.f()), sense.shown(best.f()));
    let slack = 1e-9 * old.abs();
    match (run.status().is_success(sense), best.status().is_success(sense)) {
        (true, false) => new <= old + slack,
        _ => {
            new < old - slack && best.status() != Status::Unbounded
                || new < old - slack && run.status().is_success(sense)
                || (new < old - slack && old > -1e100 && new > -1e100 && run.problem().objective.squares().is_some())
        }
    }
}

fn step_limit(run: &Run) -> u64 {
    let usual =
        if run.problem().objective.has_kinks() && run.t() == 0 { 50 } else { 2000 + 10 * run.point().len() as u64 };
    usual.min((WORK_A_METHOD / run.method().cost()).max(200))
}

/// Hands the run to another method, unless that takes no step or ends worse.
fn hand_to(run: &mut Run, recipe: &'static Recipe) -> Option<Ending> {
    let mut next = run.clone();
    next.switch(Choice::new(recipe).begin(run.problem(), run.point()).ok()?);
    let ending = next.descend(step_limit(&next));
    let sense = run.problem().sense;
    if next.t() > run.t() && sense.shown(next.f()) <= sense.shown(run.f()) + noise(run) {
        *run = next;
    }
    Some(ending)
}

fn noise(run: &Run) -> f64 {
    4.0 * run.problem().noise(run.point(), run.f(), &[])
}

fn leap(run: &mut Run, to: Vec<f64>, reason: &'static str) {
    run.switch(Box::new(Leap::new(run.point(), to, reason)));
    run.descend(1);
}

fn finish(run: &mut Run, mut ending: Ending) {
    let (kinked, sense) = (run.problem().objective.has_kinks(), run.problem().sense);
    let mut spare: Vec<&Recipe> =
        if kinked { vec![&nelder_mead::RECIPE, &smoothing::RECIPE, &smoothing::RECIPE] } else { Vec::new() };
    let mut stalls = 0;
    for round in 0..MOST_RESCUES {
        let had_newton = run.method().name() == newton_damped::RECIPE.name && round == 0;
        if !had_newton && !matches!(ending, Ending::Verdict(_) | Ending::Interrupted) {
            ending = if kinked { polish_briefly(run) } else { hand_to(run, &newton_damped::RECIPE) }.unwrap_or(ending);
        }
        run.judge(std::mem::replace(&mut ending, Ending::Halted(Halt::Stuck("nothing lower was found".into()))));
        let status = run.status();
        if status.is_success(sense) {
            return edges::tidy(run);
        }
        if matches!(status, Status::Unbounded | Status::Interrupted) {
            return;
        }
        if !status.is_stationary() {
            if edges::confine_to_domain(run) {
                if run.status() == Status::Unbounded {
                    return;
                }
                continue;
            }
            if let Some(recipe) =
                spare.pop().filter(|recipe| recipe.name != nelder_mead::RECIPE.name || run.point().len() <= 20)
            {
                ending = hand_to(run, recipe).unwrap_or(ending);
                continue;
            }
            stalls += 1;
        }
        match run.verdict().lower.clone() {
            Some(lower) if stalls <= 12 && round + 1 < MOST_RESCUES => {
                leap(run, lower, "a lower point, found by probing")
            }
            _ => return,
        }
    }
    run.judge(ending);
}

/// Newton's method for a function with kinks, on which it may creep.
fn polish_briefly(run: &mut Run) -> Option<Ending> {
    hand_to(run, &newton_damped::RECIPE)
}

/// Runs the user's method, starting it afresh from any lower point that the verdict turns up.
fn insist(problem: Problem, start: &[f64], begin: Begin) -> Result<Run> {
    let mut run = Run::start(problem.clone(), begin(&problem, start)?)?;
    run.run(None, None)?;
    for _ in 0..MOST_RESCUES / 4 {
        let Some(lower) = run.verdict().lower.clone() else { break };
        leap(&mut run, lower, "a lower point, found by probing");
        run.switch(begin(&problem, run.point())?);
        run.run(None, None)?;
    }
    Ok(run)
}

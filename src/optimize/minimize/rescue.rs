//! From where a method stopped to a final verdict: polishing, leaving saddles and plateaus, and changing method.

use super::edges;
use crate::optimize::curvature::SMALL;
use crate::optimize::methods::leap::Leap;
use crate::optimize::methods::{Choice, Recipe, lm, nelder_mead, newton_damped, smoothing};
use crate::optimize::vector::{largest, plus};
use crate::optimize::verdict::{Ending, Standard, Yardstick, examine};
use crate::optimize::{Halt, Run, Status};

/// How often one attempt may leave a saddle or change method, and how often it may be prodded out of a stall.
const MOST_RESCUES: usize = 40;
const MOST_PRODS: usize = 12;
/// Operations that one method may spend.
const WORK_A_METHOD: u64 = 100_000_000_000;
/// Steps after which a method knows what its steps cost.
const FIRST_STEPS: u64 = 8;
/// Steps for a method meant for smooth functions, where it may be creeping along a kink.
const STEPS_AMONG_KINKS: u64 = 50;
const DEAR: u64 = 50_000_000;
/// Steps for `lm` before Newton's method takes over, which is faster if the residuals stay large.
const STEPS_OF_LM: u64 = 500;
const MOST_VARIABLES_FOR_SIMPLEX: usize = 20;
/// How many lower points are followed down a crease, if a Hessian takes no more operations than [`CHEAP`].
const MOST_LEAPS: usize = 100;
const CHEAP: u64 = 10_000;

/// Lets the run's method take as many steps as it is worth.
pub fn descend(run: &mut Run) -> Ending {
    let opening = run.t() == 0;
    match run.descend(FIRST_STEPS) {
        Ending::Limit => run.descend(step_limit(run, opening) - FIRST_STEPS),
        ending => ending,
    }
}

fn step_limit(run: &Run, opening: bool) -> u64 {
    if run.problem().objective.has_kinks() && opening {
        return STEPS_AMONG_KINKS;
    }
    let usual = if opening && run.method().name() == lm::RECIPE.name {
        STEPS_OF_LM
    } else {
        2000 + 10 * run.point().len() as u64
    };
    usual.min((WORK_A_METHOD / run.method().cost()).max(200))
}

pub fn finish(run: &mut Run, mut ending: Ending) {
    let mut spares = spares(run).into_iter();
    // Where a Hessian is dear, a method that has come to rest is polished only if the verdict finds fault.
    let at_rest = matches!(ending, Ending::Halted(_)) && run.problem().hessian_cost() > DEAR;
    let mut polished = run.method().label() == newton_damped::RECIPE.name;
    if at_rest && !polished {
        run.judge(ending.clone());
        if run.status() == Status::goal(run.problem().sense) {
            return;
        }
    }
    let mut prods = 0;
    for rescues in 0.. {
        let before = run.f();
        let improvable = match &ending {
            Ending::Verdict(verdict) => verdict.status == Status::goal(run.problem().sense),
            other => !matches!(other, Ending::Interrupted),
        };
        if improvable && !polished {
            ending = hand_to(run, &newton_damped::RECIPE);
        }
        run.judge(ending);
        (ending, polished) = (Ending::Limit, false);
        if run.status().is_success(run.problem().sense) {
            edges::tidy(run);
        }
        let status = run.status();
        let spent = rescues == MOST_RESCUES || run.t() > 8 * step_limit(run, false);
        if status.is_success(run.problem().sense) || matches!(status, Status::Unbounded | Status::Interrupted) {
            return;
        }
        if spent {
            break;
        }
        if !status.is_stationary() {
            if edges::confine_to_domain(run) {
                continue;
            }
            if let Some(recipe) = spares.next() {
                hand_to(run, recipe);
                continue;
            }
            if status == Status::Limit && (rescues == 0 || (before - run.f()).abs() > 0.1 * before.abs()) {
                continue;
            }
            prods += 1;
        }
        if prods > MOST_PRODS || !leap_lower(run) {
            break;
        }
    }
    follow_crease(run);
}

/// Goes from each lower point to the next, down a crease that no method could follow, to see if it leads away for good.
fn follow_crease(run: &mut Run) {
    let problem = run.problem();
    if run.status() != Status::Stalled || !problem.objective.has_kinks() || problem.hessian_cost() > CHEAP {
        return;
    }
    let origin = plus(run.point(), -1.0, &run.yardstick().coarse);
    let next = |x: &Vec<f64>| examine(problem, x, &Yardstick::new(x, [&origin[..]]), Standard::Final)?.lower;
    let mut trail = std::iter::successors(run.verdict().lower.clone(), next).take(MOST_LEAPS);
    if let Some(far) = trail.find(|x| largest(x) > 1e3 * largest(run.point())) {
        leap(run, far, "a better point, found by following the crease");
        run.judge(Ending::Limit);
    }
}

/// The methods to turn to, in order, when Newton's stalls.
fn spares(run: &Run) -> Vec<&'static Recipe> {
    let simplex = (run.point().len() <= MOST_VARIABLES_FOR_SIMPLEX).then_some(&nelder_mead::RECIPE);
    let methods = [&smoothing::RECIPE].into_iter().chain(simplex).chain([&smoothing::RECIPE]);
    let objective = &run.problem().objective;
    let for_squares = (run.point().len() <= SMALL && objective.squares().is_some()).then_some(&lm::RECIPE);
    methods.filter(|_| objective.has_kinks()).chain(for_squares).collect()
}

/// Hands the run to another method, unless that takes no step or ends higher.
fn hand_to(run: &mut Run, recipe: &'static Recipe) -> Ending {
    let Ok(method) = Choice::new(recipe).begin(run.problem(), run.point()) else {
        return Ending::Halted(Halt::Stuck("it finds nothing lower".into()));
    };
    let mut next = run.clone();
    next.switch(method);
    let ending = descend(&mut next);
    if next.t() > run.t() && is_no_worse(run, next.problem().sense.shown(next.f())) {
        *run = next;
    }
    ending
}

/// Whether this value of the objective is as low as the run's, to within rounding error.
pub fn is_no_worse(run: &Run, value: f64) -> bool {
    let rise = value - run.problem().sense.shown(run.f());
    rise <= 0.0 || rise <= 4.0 * run.problem().noise(run.point(), run.f(), &[])
}

/// Moves to the lower point that the verdict came across, if there is one.
pub fn leap_lower(run: &mut Run) -> bool {
    run.verdict().lower.clone().map(|lower| leap(run, lower, "a better point, found by probing")).is_some()
}

pub fn leap(run: &mut Run, to: Vec<f64>, reason: &'static str) {
    run.switch(Box::new(Leap::new(run.method(), to, reason)));
    run.descend(1);
}

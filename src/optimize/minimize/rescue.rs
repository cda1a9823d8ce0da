//! From where a method stopped to a final verdict: polishing, leaving saddles and plateaus, and changing method.

use super::attempt::Attempt;
use crate::optimize::Status;
use crate::optimize::curvature::SMALL;
use crate::optimize::methods::{Recipe, lm, nelder_mead, newton_damped, smoothing};
use crate::optimize::verdict::Ending;

/// How often one attempt may leave a saddle or change method, restart from a lower point, and slide along a seam.
const MOST_RESCUES: usize = 40;
const MOST_RESTARTS: usize = 12;
const MOST_SLIDES: usize = 5;
/// One attempt may take this many times the steps of one method.
const MOST_TURNS: u64 = 8;
/// The operations in a Hessian that is dear.
const MAX_COST_TO_POLISH: u64 = 50_000_000;
const MOST_VARIABLES_FOR_SIMPLEX: usize = 20;

/// The ways out of a stall that are left.
struct Remedies {
    methods: std::vec::IntoIter<&'static Recipe>,
    slides: usize,
    restarts: usize,
}

impl Attempt<'_> {
    /// Runs the opening method, and then does what it takes.
    pub fn solve(&mut self) {
        let ending = self.descend();
        if self.needs_no_polish(&ending) {
            return;
        }
        let mut remedies =
            Remedies { methods: self.spare_methods().into_iter(), slides: MOST_SLIDES, restarts: MOST_RESTARTS };
        let is_polished = newton_damped::RECIPE.made(self.run.method());
        let ending = if is_polished || !self.is_improvable(&ending) { ending } else { self.polish() };
        self.conclude(ending);
        let mut is_gaining = true;
        for _ in 0..MOST_RESCUES {
            let is_spent = self.run.t() > MOST_TURNS * self.step_limit();
            if self.is_final() || is_spent || !self.rescue(&mut remedies, is_gaining) {
                break;
            }
            // A slide comes with its own verdict.
            if self.is_final() {
                return self.tidy();
            }
            let before = self.run.f();
            let ending = self.polish();
            self.conclude(ending);
            is_gaining = (before - self.run.f()).abs() > 0.1 * before.abs();
        }
    }

    /// Where a Hessian is dear, a method that has come to rest is polished only if the verdict finds fault.
    fn needs_no_polish(&mut self, ending: &Ending) -> bool {
        let is_newton = newton_damped::RECIPE.made(self.run.method());
        if is_newton || !matches!(ending, Ending::Halted(_)) || self.run.problem().hessian_cost() <= MAX_COST_TO_POLISH
        {
            return false;
        }
        self.judge(ending.clone());
        self.run.has_succeeded()
    }

    fn is_improvable(&self, ending: &Ending) -> bool {
        match ending {
            Ending::Verdict(verdict) => verdict.status == Status::goal(self.run.problem().sense),
            other => !matches!(other, Ending::Interrupted),
        }
    }

    fn polish(&mut self) -> Ending {
        self.hand_to(&newton_damped::RECIPE)
    }

    fn conclude(&mut self, ending: Ending) {
        self.judge(ending);
        self.tidy();
    }

    /// Takes a point that has been accepted the last of the way.
    fn tidy(&mut self) {
        if self.run.status() == Status::goal(self.run.problem().sense) {
            self.settle();
        }
        if self.run.has_succeeded() {
            self.snap();
        }
    }

    fn is_final(&self) -> bool {
        self.run.has_succeeded() || matches!(self.run.status(), Status::Unbounded | Status::Interrupted)
    }

    /// Tries the next way of getting on, and tells whether there was one.
    fn rescue(&mut self, remedies: &mut Remedies, is_gaining: bool) -> bool {
        if self.run.status().is_stationary() {
            return self.leap_lower();
        }
        self.confine_to_domain()
            || remedies.methods.next().map(|recipe| self.hand_to(recipe)).is_some()
            || spend(&mut remedies.slides, || self.slide())
            || self.stride_down_the_valley()
            || (self.run.status() == Status::Limit && is_gaining)
            || spend(&mut remedies.restarts, || self.leap_lower())
    }

    /// The methods to turn to, in order, when Newton's stalls.
    fn spare_methods(&self) -> Vec<&'static Recipe> {
        let (objective, n) = (&self.run.problem().objective, self.run.point().len());
        let candidates = [
            (&smoothing::RECIPE, objective.has_kinks()),
            (&nelder_mead::RECIPE, objective.has_kinks() && n <= MOST_VARIABLES_FOR_SIMPLEX),
            (&smoothing::RECIPE, objective.has_kinks()),
            (&lm::RECIPE, n <= SMALL && objective.squares().is_some()),
        ];
        candidates.into_iter().filter_map(|(recipe, suits)| suits.then_some(recipe)).collect()
    }
}

/// Tries a remedy if any of its uses are `left`, and counts one if it works.
fn spend(left: &mut usize, remedy: impl FnOnce() -> bool) -> bool {
    let has_worked = *left > 0 && remedy();
    *left -= usize::from(has_worked);
    has_worked
}

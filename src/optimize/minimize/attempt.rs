//! One run from the start, and the moves that can be made with it.

use super::Tally;
use crate::diagnostic::Result;
use crate::optimize::methods::leap::Leap;
use crate::optimize::methods::{Choice, Recipe, lbfgs, lm};
use crate::optimize::verdict::Ending;
use crate::optimize::{Halt, Method, Problem, Run};

/// Operations that one method may spend.
const WORK_A_METHOD: u64 = 100_000_000_000;
/// Steps after which a method knows what its steps cost.
const FIRST_STEPS: u64 = 8;
/// Steps for a method meant for smooth functions, where it may be creeping along a kink.
const STEPS_AMONG_KINKS: u64 = 50;
/// Steps for `lm` before Newton's method takes over, which is faster if the residuals stay large.
const STEPS_OF_LM: u64 = 500;

#[derive(Clone)]
pub struct Attempt<'a> {
    pub run: Run,
    /// As it was posed. The run's own may have the edges of the domain for bounds too.
    pub posed: &'a Problem,
    pub tally: &'a Tally,
}

impl<'a> Attempt<'a> {
    pub fn new(problem: &'a Problem, method: Box<dyn Method>, tally: &'a Tally) -> Result<Self> {
        Ok(Self { run: Run::start(problem.clone(), method)?, posed: problem, tally })
    }

    /// Lets the method take as many steps as it is worth.
    pub fn descend(&mut self) -> Ending {
        let is_opening = self.run.t() == 0;
        match self.tally.descend(&mut self.run, FIRST_STEPS) {
            Ending::Limit => {
                let limit = if is_opening { self.opening_limit() } else { self.step_limit() };
                self.tally.descend(&mut self.run, limit - FIRST_STEPS)
            }
            ending => ending,
        }
    }

    fn opening_limit(&self) -> u64 {
        match self.run.problem().objective.has_kinks() {
            true => STEPS_AMONG_KINKS,
            false if lm::RECIPE.made(self.run.method()) => self.step_limit().min(STEPS_OF_LM),
            // By then it has cost as much as a step of Newton's method, which takes over.
            false
                if lbfgs::RECIPE.made(self.run.method())
                    && !self.run.problem().objective.has_only_products()
                    && self.run.problem().is_large_and_dense() =>
            {
                self.step_limit().min(self.run.point().len() as u64)
            }
            false => self.step_limit(),
        }
    }

    pub fn step_limit(&self) -> u64 {
        let usual = 2000 + 10 * self.run.point().len() as u64;
        usual.min((WORK_A_METHOD / self.run.method().cost()).max(200))
    }

    /// Hands the run to another method, unless that takes no step or ends higher.
    pub fn hand_to(&mut self, recipe: &'static Recipe) -> Ending {
        let Ok(method) = Choice::new(recipe).begin(self.run.problem(), self.run.point()) else {
            return Ending::Halted(Halt::Stuck("it finds nothing lower".into()));
        };
        let mut next = self.clone();
        next.run.switch(method);
        let ending = next.descend();
        if next.run.t() > self.run.t() && self.is_no_worse(next.run.value()) {
            *self = next;
        }
        ending
    }

    /// Whether this value of the objective is as low as the run's, to within rounding error.
    pub fn is_no_worse(&self, value: f64) -> bool {
        let rise = value - self.run.value();
        rise <= 0.0 || rise <= 4.0 * self.run.problem().noise(self.run.point(), self.run.f(), &[])
    }

    /// Moves to the lower point that the verdict came across. Tells whether there is one.
    pub fn leap_lower(&mut self) -> bool {
        let Some(lower) = self.run.verdict().lower.clone() else { return false };
        self.leap(lower, "a better point, found by probing");
        true
    }

    pub fn leap(&mut self, to: Vec<f64>, reason: &'static str) {
        self.run.switch(Box::new(Leap::new(self.run.method(), to, reason)));
        self.tally.descend(&mut self.run, 1);
    }
}

//! Long strides down a narrow valley that bends, where every straight step is short (Gelfand and Tsetlin, 1961).

use super::attempt::Attempt;
use crate::optimize::methods::{Choice, newton_damped};
use crate::optimize::vector::minus;
use crate::optimize::{Problem, Status};

const MOST_STRIDES: usize = 60;
/// Newton's steps in getting back to the floor after each.
const STEPS_TO_FLOOR: u64 = 6;
/// Past this many operations in a Hessian, the strides would cost more than the method has.
const MAX_HESSIAN_COST: u64 = 10_000_000;

impl Attempt<'_> {
    /// Extends the line through the last two points on the floor, twice as far each time, and slides back down.
    /// Tells whether that gained anything.
    pub fn stride_down_the_valley(&mut self) -> bool {
        let problem = self.run.problem();
        if self.run.status() != Status::Limit || problem.hessian_cost() > MAX_HESSIAN_COST || self.tally.is_over() {
            return false;
        }
        let (mut here, mut f) = (self.run.point().to_vec(), self.run.value());
        let (mut heading, mut length) = (minus(&here, self.run.earlier_point()), 1.0);
        for _ in 0..MOST_STRIDES {
            match floor_near(problem, &problem.bounds.along(&here, length, &heading)) {
                Some((next, lower)) if lower + 4.0 * problem.noise(&next, lower, &[]) < f => {
                    (heading, length) = (minus(&next, &here), 2.0);
                    (here, f) = (next, lower);
                }
                _ if length < 0.01 => break,
                _ => length /= 4.0,
            }
        }
        let has_gained = f < self.run.value();
        if has_gained {
            self.leap(here, "a better point, found by striding along the valley");
        }
        has_gained
    }
}

fn floor_near(problem: &Problem, x: &[f64]) -> Option<(Vec<f64>, f64)> {
    let mut newton = Choice::new(&newton_damped::RECIPE).begin(problem, x).ok()?;
    newton.advance(STEPS_TO_FLOOR);
    Some((newton.point().to_vec(), newton.value_and_gradient()?.0)).filter(|(_, f)| f.is_finite())
}

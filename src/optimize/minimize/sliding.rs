//! Going down along a curved edge of the domain, a jump or a crease, where every straight step fails.

use super::attempt::Attempt;
use crate::optimize::methods::{Choice, newton_damped};
use crate::optimize::slide::Slide;
use crate::optimize::vector::{minus, plus, times};
use crate::optimize::verdict::{Ending, Standard, examine};
use crate::optimize::{Problem, Run};

/// How near the seam must be, as a share of each coordinate's coarse size.
const REACH: f64 = 1e-6;
const MOST_STEPS: u64 = 100;
/// The share of a slide that is kept each time its end turns out to be unusable.
const RETREAT: f64 = 0.9;
const MOST_RETREATS: i32 = 30;
const REASON: &str = "the best point along the edge, jump or kink that it was on";

impl Attempt<'_> {
    /// Slides from a stall, and judges the end. Tells whether that led anywhere.
    pub fn slide(&mut self) -> bool {
        let foot = self.foot().filter(|(x, f)| x != self.run.point() && self.is_no_worse(*f));
        let Some((x, _)) = foot else { return false };
        self.leap(x, REASON);
        self.judge(Ending::Limit);
        true
    }

    /// Slides the rest of the way from a point that was accepted as a minimum.
    pub fn settle(&mut self) {
        if let Some((x, f)) = self.foot()
            && f < self.run.value()
            && let Some(verdict) = examine(self.run.problem(), &x, &self.run.scales(), Standard::Final)
            && verdict.status == self.run.status()
        {
            self.leap(x, REASON);
            self.run.conclude(verdict);
        }
    }

    fn foot(&self) -> Option<(Vec<f64>, f64)> {
        self.foot_of(self.run.problem(), self.run.point(), &times(REACH, &self.run.scales().coarse))
    }

    /// The best point down all the seams within `reach` of `x`, and its value.
    fn foot_of(&self, problem: &Problem, x: &[f64], reach: &[f64]) -> Option<(Vec<f64>, f64)> {
        let (slide, has_others) = Slide::first_near(problem, x, reach)?;
        let on_seam = |others: &[f64]| slide.landing(problem, others);
        if x.len() == 1 {
            return on_seam(&[]);
        }
        let (along, others) = (slide.reduce(problem), slide.without_pivot(x));
        if has_others {
            return on_seam(&self.foot_of(&along, &others, &slide.without_pivot(reach))?.0);
        }
        let newton = Choice::new(&newton_damped::RECIPE).begin(&along, &others).ok()?;
        let mut run = Run::start(along, newton).ok()?;
        run.run(Some(MOST_STEPS), None).ok()?;
        // The pivot fails where the seam turns to run along it. The next slide goes on from before, with another.
        let way = minus(run.point(), &others);
        (0..MOST_RETREATS).find_map(|k| on_seam(&plus(run.point(), RETREAT.powi(k) - 1.0, &way)))
    }
}

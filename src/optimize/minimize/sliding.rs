//! Going down along a curved edge of the domain, a jump or a crease, where every straight step fails.

use super::attempt::Attempt;
use crate::optimize::face::Face;
use crate::optimize::methods::constrained::sqp;
use crate::optimize::methods::{Choice, newton_damped};
use crate::optimize::vector::{minus, plus, times};
use crate::optimize::verdict::{Ending, Standard, examine};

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
        let foot = self.foot().filter(|(x, _)| x != self.run.point());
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

    /// The best point of the face that the run is on, and its value.
    fn foot(&self) -> Option<(Vec<f64>, f64)> {
        let (whole, x) = (self.run.problem(), self.run.point());
        let face = Face::through(whole, x, &times(REACH, &self.run.scales().coarse))?;
        let (start, recipe) =
            (face.nearest(x)?, if face.problem.form().is_some() { &sqp::RECIPE } else { &newton_damped::RECIPE });
        let mut method = Choice::new(recipe).begin(&face.problem, &start).ok()?;
        method.advance(MOST_STEPS);
        let way = minus(method.point(), &start);
        let retreats = (0..MOST_RETREATS).map(|k| plus(method.point(), RETREAT.powi(k) - 1.0, &way)).chain([start]);
        retreats.filter_map(|x| face.landing(whole, &x)).find(|&(_, f)| self.is_no_worse(f))
    }
}

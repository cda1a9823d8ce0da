//! The verdict on a run toward a root.

use super::{RootFinder, Scheme, Stop};
use crate::diagnostic::digits::rounded;
use crate::interval::Interval;
use crate::optimize::vector::{is_finite, largest, listed, minus};
use crate::optimize::verdict::Ending;
use crate::optimize::{Evidence, Status, Verdict};

/// Rounding error hides f over up to this share of the point around a multiple root.
const WIDEST: f64 = 1e-2;
/// The iterates have run away once they are this many times further out than the start.
const FAR: f64 = 10.0;

impl RootFinder {
    /// How near a root must be to count as the one that was reached: further off only if f is lost in rounding error.
    pub(super) fn radii(&self) -> Vec<f64> {
        let (size, floor) = (largest(&self.here.x), f64::EPSILON * largest(&self.start));
        let is_at_zero = size <= floor && self.equations.may_vanish_at(&vec![0.0; self.here.x.len()]);
        let least = (4.0 * f64::EPSILON * size).max(if is_at_zero { 4.0 * floor } else { f64::MIN_POSITIVE });
        let most = match self.equations.may_vanish_at(&self.here.x) {
            true => WIDEST * size.max(largest(&self.start).min(1.0)),
            false => 64.0 * least,
        };
        std::iter::successors(Some(least), |radius| Some(8.0 * radius).filter(|&next| next <= most)).collect()
    }

    pub(super) fn verdict(&self, ending: &Ending) -> Verdict {
        let Some(stop) = &self.stop else {
            return match ending {
                Ending::Limit => self.failure(Status::Limit, format!("No root after {} steps.", self.taken)),
                // The length of a system's values overflows before they do.
                Ending::Spoiled(_) => self.ran_away(),
                Ending::Condition => {
                    Verdict::new(Status::Running, format!("The condition holds at step {}.", self.taken))
                }
                _ => Verdict::new(Status::Running, "No verdict yet."),
            };
        };
        match self.equations.root_near(&self.here.x, self.radii()) {
            Some(evidence) => {
                Verdict { evidence: Some(evidence.clone()), ..Verdict::new(Status::Root, self.found(&evidence)) }
            }
            None if self.scheme == Scheme::Bisection => self.without_a_root(stop),
            None => self.astray(stop),
        }
    }

    fn found(&self, evidence: &Evidence) -> String {
        let Some(region) = evidence.enclosure() else {
            return "The values around this point are those of a root, but that is not proved.".into();
        };
        let reach = region.iter().zip(&self.here.x).map(|(range, &x)| (*range - Interval::point(x)).magnitude());
        match reach.fold(0.0, f64::max) {
            0.0 => "This is exactly a root.".into(),
            reach => format!("A root lies within {} of this point. This is proved.", rounded(1.05 * reach, 2)),
        }
    }

    /// With what to try, or with the reason why nothing can help.
    fn failure(&self, status: Status, cause: String) -> Verdict {
        let advice = match (self.equations.has_no_root(), self.here.x.len()) {
            (true, _) => "There is no real root at all. This is proved.",
            (_, 1) => "Start elsewhere, or use `bisection` between two points where f has opposite signs.",
            _ => "Start elsewhere.",
        };
        Verdict::new(status, format!("{cause} {advice}"))
    }

    fn ran_away(&self) -> Verdict {
        let cause = format!("The iterates run away, to {} by step {}.", listed(&self.here.x, 3), self.taken);
        self.failure(Status::Diverged, cause)
    }

    /// For Newton's method and the secant method.
    fn astray(&self, stop: &Stop) -> Verdict {
        let (x, step) = (&self.here.x, self.taken + 1);
        let is_far = largest(&minus(x, &self.start[..x.len()])) > FAR * largest(&self.start).max(1.0);
        let is_running_away = is_far && self.taken > 2 && self.stride() > 1e-6 * largest(x);
        match stop {
            Stop::Cycle(period) => {
                let [last, here] = [&self.last.x, x].map(|point| listed(point, 6));
                self.failure(
                    Status::Cycle,
                    format!("The iterates repeat every {period} steps, through {last} and {here}."),
                )
            }
            _ if is_running_away => self.ran_away(),
            Stop::Outside(next) if !is_finite(next) => self.ran_away(),
            Stop::Outside(next) => {
                let (place, fault) = (listed(next, 6), self.equations.fault(next));
                self.failure(Status::Undefined, format!("Step {step} would leave the domain, at {place}: {fault}."))
            }
            Stop::Level => {
                let reason = match (self.scheme, x.len()) {
                    (Scheme::Secant, _) => "f is the same at the last two points, so the secant is level",
                    _ if !is_finite(&self.equations.jacobian(x)) => "a derivative is not finite",
                    (_, 1) => "the tangent is level",
                    _ => "the Jacobian is singular",
                };
                self.failure(Status::Undefined, format!("Step {step} cannot be computed: {reason}."))
            }
            Stop::Settled if self.equations.may_vanish_at(x) => self
                .failure(Status::Stalled, "f is zero to rounding error here, but no root can be shown nearby.".into()),
            Stop::Settled => {
                self.failure(Status::Stalled, "The steps have shrunk to nothing, but f is not zero.".into())
            }
        }
    }

    /// For bisection, which closes in on any change of sign.
    fn without_a_root(&self, stop: &Stop) -> Verdict {
        let ([a, b], name) = (&self.ends, self.equations.name(0));
        let x = if let Stop::Outside(next) = stop { next[0] } else { self.here.x[0] };
        let place = format!("{name} = {}", rounded(if x.abs() < 1e-300 { 0.0 } else { x }, 12));
        let is_bounded = self.equations.range(0, &[Interval::new(a.x[0], b.x[0]).widened()]).is_bounded();
        let first = largest(&self.start.iter().flat_map(|&end| self.equations.values(&[end])).collect::<Vec<_>>());
        let has_grown = a.f[0].abs().max(b.f[0].abs()) > 1e3 * first;
        let (status, message) = match stop {
            _ if has_grown && !is_bounded => {
                (Status::Undefined, format!("f changes sign at a pole, at {place}, which is no root."))
            }
            Stop::Outside(next) => {
                let fault = self.equations.fault(next);
                (
                    Status::Undefined,
                    format!("f has no value at {place}: {fault}. It may change sign there without a root."),
                )
            }
            _ if self.here.f[0] == 0.0 || a.f[0].abs().max(b.f[0].abs()) <= 8.0 * f64::EPSILON * first => {
                (Status::Stalled, format!("f is zero to rounding error at {place}, but no root can be shown nearby."))
            }
            _ => {
                let [from, to] = [a.f[0], b.f[0]].map(|f| rounded(f, 6));
                (
                    Status::Stalled,
                    format!("f changes sign at a jump, from {from} to {to} at {place}, which is no root."),
                )
            }
        };
        Verdict::new(status, format!("{message} Choose an interval in which f is continuous."))
    }
}

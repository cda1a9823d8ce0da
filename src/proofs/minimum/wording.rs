//! The words for how far a minimum is known to reach.

use itertools::Itertools;

use super::{Extent, Searched};
use crate::diagnostic::digits::rounded;
use crate::diagnostic::interrupt;
use crate::optimize::verdict::elsewhere;
use crate::optimize::{Evidence, Run, Status, Verdict};

impl Extent {
    /// Puts what is known in place of the verdict's warning that it is local.
    pub fn conclude(&mut self, run: &mut Run, is_long: bool) {
        if run.status().is_stationary() && run.is_ruled_out() {
            run.heed_strict_inequalities();
            *self = Self::Local;
        }
        let (sense, verdict) = (run.problem().sense, run.verdict().clone());
        let (goal, below, shape) = sense.pick(("minimum", "below", "convex"), ("maximum", "above", "concave"));
        let point = if run.problem().constraints.typed.is_empty() { "point" } else { "feasible point" };
        let bound = |lower: f64| {
            // Rounded away from the value, so that what is printed is still true.
            let outward = lower - 1e-9 * lower.abs();
            format!("no {point} is {below} {}", rounded(sense.shown(outward), 10))
        };
        let sentence = match self {
            Self::Local => return,
            Self::Searched(Searched { lower_bound: f64::MAX.., is_global: false, .. }) => {
                let constraints = run.problem().constraints.typed.iter().map(|(typed, _)| format!("`{}`", typed.text));
                let message = format!(
                    "No point at which f is defined meets {}. This is proved by a search over intervals.",
                    constraints.format(" and ")
                );
                let evidence = Some(Evidence::Proved(None));
                return run.conclude(Verdict { evidence, ..Verdict::new(Status::Infeasible, message) });
            }
            Self::Searched(_) if verdict.status == Status::Unbounded => return,
            Self::Convex { .. } if run.problem().form().is_some() => {
                format!("It is the global {goal}, since f is {shape} and the feasible set is convex.")
            }
            Self::Convex { .. } => format!("It is the global {goal}, since f is {shape}."),
            Self::Searched(Searched { is_global: true, lower_bound, .. }) if !run.has_succeeded() => {
                format!("Still, a search by intervals proves that {}.", bound(*lower_bound))
            }
            Self::Searched(Searched { is_global: true, lower_bound, .. }) => {
                format!("It is the global {goal}: a search by intervals proves that {}.", bound(*lower_bound))
            }
            Self::Searched(Searched { lower_bound, is_at_limit, boxes, .. }) => {
                let shown =
                    if lower_bound.abs() < f64::MAX { format!(", but {}", bound(*lower_bound)) } else { String::new() };
                let why = match (is_at_limit, is_long) {
                    _ if interrupt::requested() => format!("The search was interrupted after {boxes} boxes."),
                    _ if shown.is_empty() => "No bound on f was found; bounds on the variables may give one.".into(),
                    (true, true) => format!("The search reached its limit after {boxes} boxes."),
                    (true, false) => "`globally` searches for longer.".into(),
                    (false, _) => "Floating point cannot narrow the gap.".into(),
                };
                format!("It is not proved global{shown}. {why}")
            }
        };
        let message = verdict.message.replace(&elsewhere(sense), "");
        run.conclude(Verdict { message: format!("{} {sentence}", message.trim_end().replace("  ", " ")), ..verdict });
    }
}

//! Strict inequalities. Searches and proofs take them with their ends, so a point on such an end is refused here.

use super::{Evidence, Status, Verdict};
use crate::diagnostic::digits::number;
use crate::optimize::Problem;
use crate::optimize::multipliers::Standing;
use crate::optimize::vector::listed;

impl Verdict {
    /// As it is, unless it speaks of a point that a strict inequality rules out. `standings` are those at `x`.
    pub fn strictly(self, problem: &Problem, x: &[f64], standings: &[Standing]) -> Self {
        let ruling = standings.iter().find(|standing| standing.rules_out_the_point());
        let Some(Standing { text, .. }) = ruling.filter(|_| self.status.is_stationary()) else { return self };
        let (sense, point) = (problem.sense, listed(x, 6));
        let (goal, falls) = (Status::goal(sense), sense.pick("falls", "rises"));
        let advice = "To allow it, write `<=` or `>=`.";
        let is_pinned = problem.constraints.strict_bounds().any(|bound| {
            problem.bounds.is_fixed(bound.coordinate) && problem.bounds.touches(bound.coordinate, bound.root)
        });
        // Independent gradients, which a proof has, mean that feasible points come as near as one likes.
        let is_approached = problem.constraints.blocks.is_empty()
            || self.evidence.as_ref().is_some_and(|evidence| evidence.enclosure().is_some());
        if is_pinned {
            let message =
                format!("No point is feasible: the bounds leave one value, and `{text}` rules it out. {advice}");
            Self { evidence: Some(Evidence::Proved(None)), ..Self::new(Status::Infeasible, message) }
        } else if self.status == goal && is_approached {
            let limit = number(sense.shown(problem.objective.value(x)));
            let message = format!(
                "No {goal} this way: f {falls} toward {limit} as the point nears {point}, but `{text}` rules that point \
                 out. {advice}"
            );
            Self { evidence: self.evidence.map(Evidence::without_enclosure), ..Self::new(Status::Unbounded, message) }
        } else {
            Self::new(
                Status::Stalled,
                format!("No verdict: `{text}` rules out {point}, where the search ends. {advice}"),
            )
        }
    }
}

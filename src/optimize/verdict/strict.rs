//! Strict inequalities. Searches and proofs take them with their ends, so a point on such an end is refused here.

use super::{Evidence, Status, Verdict};
use crate::diagnostic::digits::number;
use crate::interval::Interval;
use crate::optimize::Problem;
use crate::optimize::constraints::Affine;
use crate::optimize::multipliers::Standing;
use crate::optimize::vector::listed;

/// A flat bottom may end this share of a coordinate, or of 1, from where a search stops.
const FLAT_REACH: f64 = 1e-2;

impl Verdict {
    /// The strict inequality, if any, on whose end lies the point that it speaks of. `standings` are those at `x`.
    pub fn ruled_out_by(&self, problem: &Problem, x: &[f64], standings: &[Standing]) -> Option<String> {
        if let Some(standing) = standings.iter().find(|standing| standing.rules_out_the_point()) {
            return Some(standing.text.clone());
        }
        // A method that converges slowly stops a little short.
        let stands_for =
            |&Affine { coordinate: j, root, .. }: &Affine| match self.evidence.as_ref().and_then(Evidence::enclosure) {
                Some(enclosure) => enclosure[j].contains(root),
                None => {
                    let is_lower_there = || {
                        problem.objective.value(&[&x[..j], &[root], &x[j + 1..]].concat()) < problem.objective.value(x)
                    };
                    problem.form().is_none()
                        && self.status.is_success(problem.sense)
                        && (x[j] - root).abs() <= FLAT_REACH * root.abs().max(1.0)
                        && is_lower_there()
                }
            };
        let end = problem.constraints.strict_bounds().find(|bound| stands_for(bound))?;
        problem.constraints.named(|_| false, |j, root| (j, root) == (end.coordinate, end.root)).into_iter().next()
    }

    /// As it is, unless it speaks of a point that a strict inequality rules out.
    pub fn strictly(self, problem: &Problem, x: &[f64], standings: &[Standing]) -> Self {
        let Some(text) = self.status.is_stationary().then(|| self.ruled_out_by(problem, x, standings)).flatten() else {
            return self;
        };
        let region = self
            .evidence
            .as_ref()
            .and_then(Evidence::enclosure)
            .map_or_else(|| x.iter().map(|&x| Interval::point(x)).collect(), <[_]>::to_vec);
        let x = &x.iter().zip(&region).map(|(x, range)| x.clamp(range.low, range.high)).collect::<Vec<_>>();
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
        } else if self.status == goal && is_approached && problem.is_continuous_at(x) {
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

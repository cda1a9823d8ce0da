//! The words for each finding: what was found, how sure that is, and what to try.

use itertools::Itertools;

use super::escape::{Destination, Escape};
use super::finding::{Evidence, Finding, Place};
use super::{Status, Verdict};
use crate::diagnostic::digits::{number, rounded};
use crate::optimize::vector::listed;
use crate::optimize::{Problem, Sense};

/// The most variables that a sentence names.
const MOST_NAMED: usize = 4;

impl Finding {
    pub fn verdict(self, problem: &Problem, x: &[f64]) -> Verdict {
        let (goal, opposite) =
            problem.sense.pick((Status::Minimum, Status::Maximum), (Status::Maximum, Status::Minimum));
        let (lower, higher, falls) = problem.sense.pick(("lower", "higher", "falls"), ("higher", "lower", "rises"));
        let feasible = if problem.form().is_some() { "feasible " } else { "" };
        let beaten = self.lower().map(|point| format!("f is {lower} at {}", listed_apart(point, x)));
        let leave =
            beaten.as_ref().map_or(String::new(), |beaten| format!("{beaten}, so a search can go on from there."));
        let beaten = beaten.unwrap_or_default();
        let sure = self.evidence().map_or(String::new(), |evidence| how_sure(&evidence, x));
        let (level, are) = match self.evidence() {
            Some(Evidence::Sampled) => ("level to within rounding error", "may be"),
            _ => ("level", "are"),
        };
        let (status, message) = match &self {
            Self::Minimum(place, evidence) => {
                let (place, why) = minimum(problem, x, *place, evidence);
                match problem.form().is_some_and(|form| form.is_linear_with_degree(1) && !problem.objective.has_kinks())
                {
                    true => (goal, format!("The {goal} of a linear program: the KKT conditions hold. {sure}")),
                    false => (goal, format!("A local {goal}{place}: {why}. {sure} {}", elsewhere(problem.sense))),
                }
            }
            Self::FlatBottom { .. } if problem.form().is_some() => (
                Status::Degenerate,
                format!(
                    "No feasible point nearby is {lower}, but the curvature along the constraints is too slight to tell \
                     from 0, so other points may be as good. {sure}"
                ),
            ),
            Self::Valley(_) if problem.form().is_some() => (
                Status::Degenerate,
                format!(
                    "No feasible point nearby is {lower}, but f stays {level} along the constraints, so others {are} as \
                     good. {sure}"
                ),
            ),
            Self::Infeasible { conflict, .. } => (Status::Infeasible, format!("{} {sure}", infeasible(conflict))),
            Self::FlatBottom { .. } => (
                Status::Degenerate,
                format!(
                    "Nothing nearby is {lower}, but the Hessian is singular to within rounding error, so few digits of the \
                     point matter. {sure}"
                ),
            ),
            Self::Valley(_) => (
                Status::Degenerate,
                format!(
                    "Nothing nearby is {lower}, but f stays {level} in some direction, so other points {are} as good. \
                     {sure} Fix a variable to pick one."
                ),
            ),
            Self::Peak { .. } => {
                (opposite, format!("A local {opposite}: no {feasible}point nearby is {higher}. {sure} {leave}"))
            }
            Self::Saddle { .. } => (
                Status::Saddle,
                format!("Neither a minimum nor a maximum: f rises one way and falls another. {sure} {leave}"),
            ),
            Self::Unbounded(escape) => (Status::Unbounded, unbounded(problem, escape)),
            Self::NoRise(_) => (Status::Stalled, format!("Not a {goal}, and the kind of point is unclear: {leave}")),
            Self::LevelOneWay => (
                Status::Stalled,
                format!(
                    "No verdict: to one side f changes by less than its rounding error, so a {goal} cannot be told from \
                     an asymptote. Add bounds, or start elsewhere."
                ),
            ),
            Self::Constant => (
                Status::Stalled,
                "f is level in every direction tried: it is constant, or has underflowed. Start where it varies."
                    .into(),
            ),
            Self::Plateau(_) => (Status::Stalled, format!("A plateau: f is level to rounding error, but {leave}")),
            Self::Crease(_) => {
                (Status::Stalled, format!("The point is on a kink or an edge, and {beaten}. `minimize` follows those."))
            }
            Self::Corner(_) => {
                (Status::Stalled, format!("No one variable improves f, but it is not differentiable here, and {leave}"))
            }
            Self::Jump { at, to } => (
                Status::Stalled,
                format!(
                    "No {goal} here: f {falls} as the point nears {}, but jumps to {} there, so its limit is never \
                     attained. Define f so that the point of the jump is on the {lower} side.",
                    listed(at, 6),
                    number(problem.sense.shown(*to))
                ),
            ),
        };
        Verdict { evidence: self.evidence(), lower: self.lower().cloned(), ..Verdict::new(status, message.trim_end()) }
    }
}

/// The warning that a minimum is local.
pub fn elsewhere(sense: Sense) -> String {
    format!("A {} one may lie elsewhere.", sense.pick("lower", "higher"))
}

fn how_sure(evidence: &Evidence, x: &[f64]) -> String {
    let farthest = |(range, x): (&crate::interval::Interval, &f64)| (range.high - x).max(x - range.low);
    match (evidence, evidence.enclosure().map(|ranges| ranges.iter().zip(x).map(farthest).fold(0.0, f64::max))) {
        (Evidence::Proved(_), None | Some(0.0)) => "This is proved.".into(),
        (Evidence::Proved(_), Some(gap)) => {
            format!("This is proved for a point within 1e{} of this one.", gap.log10().ceil())
        }
        (Evidence::Numerical, _) => "This holds well clear of rounding error, but is not proved.".into(),
        (Evidence::Sampled, _) => "This rests on trying nearby points, and is not proved.".into(),
    }
}

/// Where it is, and why it is one.
fn minimum(problem: &Problem, x: &[f64], place: Place, evidence: &Evidence) -> (String, String) {
    let on_bound: Vec<usize> = (0..x.len()).filter(|&i| problem.bounds.touches(i, x[i])).collect();
    let name = |i| problem.objective.name(i);
    let bounds = match on_bound[..] {
        [] => String::new(),
        [only] => format!(" with {} at its bound", name(only)),
        [first, second] => format!(" with {} and {} at their bounds", name(first), name(second)),
        _ => format!(" with {} variables at their bounds", on_bound.len()),
    };
    let definite =
        format!("the gradient is 0 and the Hessian is {} definite", problem.sense.pick("positive", "negative"));
    let (place, why) = match place {
        Place::Constraints if *evidence == Evidence::Sampled => {
            return (
                String::new(),
                "the KKT conditions hold, and f gets worse in every feasible direction tried".into(),
            );
        }
        Place::Constraints => {
            return (String::new(), "the KKT conditions hold, and so does the second-order condition".into());
        }
        Place::Irregular => {
            let why = "f gets worse in every feasible direction tried. The active constraints' gradients are dependent \
                       here, so multipliers need not exist, or be unique";
            return (String::new(), why.into());
        }
        Place::Interior if on_bound.len() == x.len() => ("", "every move that the bounds allow makes f worse".into()),
        Place::Interior if *evidence == Evidence::Sampled => ("", "f gets worse in every direction tried".into()),
        Place::Interior if on_bound.is_empty() => ("", definite),
        Place::Interior => ("", format!("in the other variables {definite}")),
        Place::Kink => (" at a kink", "f gets worse to each side".into()),
        Place::Edge if x.len() == 1 => (" on the edge of the domain", "f gets worse inward".into()),
        Place::Edge => (" on the edge of the domain", "f gets worse inward, and along the edge".into()),
        Place::Jump => (" where two pieces meet", "f gets worse into both, and every way between them".into()),
    };
    (format!("{place}{bounds}"), why)
}

fn infeasible(conflict: &[String]) -> String {
    let quoted = conflict.iter().map(|text| format!("`{text}`")).collect_vec();
    match &quoted[..] {
        [only] => format!("No point is feasible: {only} cannot hold."),
        [first, second] => format!("No point is feasible: {first} and {second} cannot both hold."),
        [others @ .., last] => format!("No point is feasible: {} and {last} cannot all hold.", others.join(", ")),
        [] => "No point is feasible.".into(),
    }
}

fn unbounded(problem: &Problem, Escape { limit, destinations, path, evidence, .. }: &Escape) -> String {
    let (goal, falls) = (Status::goal(problem.sense), problem.sense.pick("falls", "rises"));
    let how = limit.map_or("without limit".into(), |limit| {
        format!("toward {} but never gets there,", number(problem.sense.shown(limit)))
    });
    let going = |(i, destination): &(usize, Destination)| match *destination {
        Destination::Infinity(sign) => {
            format!("{} runs to {}infinity", problem.objective.name(*i), if sign < 0.0 { "-" } else { "+" })
        }
        Destination::Value(value) => format!("{} nears {}", problem.objective.name(*i), number(value)),
    };
    let moves = match destinations.len() {
        ..=MOST_NAMED => destinations.iter().map(going).join(" and "),
        count => format!("{} and {} more variables move with it", going(&destinations[0]), count - 1),
    };
    let path = path.as_ref().map_or(String::new(), |path| format!(", along {path}"));
    let sure = if *evidence == Evidence::Numerical {
        how_sure(evidence, &[])
    } else {
        "This is proved from the formula.".into()
    };
    let advice =
        if problem.form().is_some() { "A constraint may be missing." } else { "Add bounds, or start elsewhere." };
    format!("No {goal} this way: f {falls} {how} as {moves}{path}. {sure} {advice}")
}

/// The point to 4 digits, or as many more as tell it from `other`.
fn listed_apart(point: &[f64], other: &[f64]) -> String {
    let differs = |&digits: &usize| point.iter().zip(other).any(|(&a, &b)| rounded(a, digits) != rounded(b, digits));
    listed(point, (4..17).find(differs).unwrap_or(17))
}

//! What kind of point a candidate is, by the strongest evidence to be had: a proof, the second-derivative test, or
//! probes.

use std::sync::Arc;

use super::candidate::Candidate;
use super::escape::{Escape, Progress};
use super::finding::{Evidence, Finding, Place};
use super::probes::kink;
use super::probes::seam::{self, Along};
use super::proof::{CLOSING_WORK, PASSING_WORK, Proof, has_a_slope};
use super::{Scales, Standard, Verdict, constrained, smooth, support};
use crate::optimize::vector::{largest, plus, times};
use crate::optimize::{Compiled, Problem};

/// Past this many variables, L1 terms are judged by their structure, since probes among their kinks are slow.
const FEW_FOR_PROBES: usize = 8;

/// The verdict on `x`, or `None` if it is not stationary.
pub fn examine(problem: &Problem, x: &[f64], scales: &Scales, standard: Standard) -> Option<Verdict> {
    let (f, g) = problem.value_and_gradient(x);
    let candidate = Candidate { problem, x, f, g: &g, scales, standard };
    match problem.form() {
        Some(form) => constrained::examine(candidate, form, None),
        None => Some(candidate.judged(None)?.verdict(problem, x)),
    }
}

/// The verdict `unbounded`, if the formula bears it out on a curve from `x` through a point `further` on.
pub fn unbounded_beyond(problem: &Problem, x: &[f64], further: &[f64]) -> Option<Verdict> {
    let ((f, g), scales) = (problem.value_and_gradient(further), &Scales::new(further, [x]));
    let candidate = Candidate { problem, x: further, f, g: &g, scales, standard: Standard::Final };
    Some(Finding::Unbounded(Escape::find(candidate, Some(x), Progress::AtRest)?).verdict(problem, further))
}

impl Verdict {
    /// With a proof that was too long to try while searching, if there is one.
    pub fn proved(self, problem: &Problem, x: &[f64], scales: &Scales) -> Self {
        let is_dear = |work| problem.objective.symbolic().is_some_and(|formula| Proof::is_beyond(formula, work));
        if !self.status.is_stationary() || self.multipliers.is_some() || !is_dear(PASSING_WORK) || is_dear(CLOSING_WORK)
        {
            return self;
        }
        let (f, g) = problem.value_and_gradient(x);
        let candidate = Candidate { problem, x, f, g: &g, scales, standard: Standard::Final };
        let proved = Proof::by_intervals(candidate, CLOSING_WORK);
        proved.map_or(self.clone(), |finding| finding.with_lower(self.lower).verdict(problem, x))
    }
}

impl Candidate<'_> {
    /// `earlier` is a point that a run passed on its way here.
    pub fn judged(self, earlier: Option<&[f64]>) -> Option<Finding> {
        let finding = self.finding()?;
        match finding {
            // Over a stretch that is level to rounding error, f may be falling toward the gap.
            Finding::FlatBottom { is_wide: true } if self.is_beside_a_gap(1.0) && !self.is_level_between_kinks() => {
                Some(Finding::LevelOneWay)
            }
            Finding::NoRise(lower) => Some(self.peak_or_saddle(lower)),
            // Probes cannot tell a level stretch from a slope below rounding error, but the formula can.
            Finding::Valley(Evidence::Sampled)
            | Finding::LevelOneWay
            | Finding::Constant
            | Finding::FlatBottom { is_wide: true } => {
                // Such a finding would end a run, so it is worth exact algebra.
                let standard = if self.standard == Standard::Tight { Standard::Final } else { self.standard };
                let escape = Escape::find(Self { standard, ..self }, earlier, Progress::AtRest);
                Some(escape.map_or(finding, Finding::Unbounded))
            }
            Finding::Minimum(_, Evidence::Sampled) | Finding::FlatBottom { .. } if self.is_beside_a_gap(1e-100) => None,
            _ => Some(finding),
        }
    }

    pub fn finding(self) -> Option<Finding> {
        // Where the Hessian is singular, Newton's step magnifies a gradient that is only rounding error.
        let is_noise = || self.is_final() && largest(self.g) > 0.0 && has_a_slope(self.problem, self.x) == Some(false);
        self.by_best_evidence()
            .or_else(|| is_noise().then(|| Candidate { g: &vec![0.0; self.x.len()], ..self }.by_best_evidence())?)
    }

    fn by_best_evidence(self) -> Option<Finding> {
        if !self.f.is_finite() {
            return None;
        } else if self.problem.is_certainly_near(self.x, self.g, self.standard.tolerance()) {
            return Some(Finding::Minimum(Place::Interior, Evidence::Numerical));
        }
        let objective = &self.problem.objective;
        let by_intervals = || Some(self.with_a_way_down(Proof::by_intervals(self, PASSING_WORK)?));
        if let Some(finding) = (self.x.len() > FEW_FOR_PROBES).then(|| support::examine(self)).flatten() {
            return finding.map(|finding| by_intervals().unwrap_or(finding));
        }
        if objective.has_kinks() && kink::is_near(self) {
            return by_intervals().or_else(|| self.by_probes(kink::examine(self)));
        }
        let by_algebra = || Some(Proof::by_algebra(self)?.map(|finding| self.with_a_way_down(finding)));
        match smooth::examine(self, || by_intervals().map(Some).or_else(by_algebra)) {
            Some(finding) if finding.is_proved() || !self.is_final() => Some(finding),
            finding if self.is_final() && (objective.has_roots() || objective.has_kinks()) => {
                by_intervals().or_else(|| self.by_probes(self.or_cusp(finding)))
            }
            finding => finding,
        }
    }

    /// A proof shows that lower points exist, and probes find one for a search to go on from.
    fn with_a_way_down(self, proved: Finding) -> Finding {
        if !matches!(proved, Finding::Saddle { .. } | Finding::Peak { .. }) {
            return proved;
        }
        let is_kinked = self.problem.objective.has_kinks() && kink::is_near(self);
        let probed = if is_kinked { kink::examine(self) } else { smooth::examine(self, || None) };
        let along_seams = || if let Along::Fall(lower) = seam::course(self) { Some(lower) } else { None };
        proved.with_lower(probed.and_then(|finding| finding.lower().cloned()).or_else(along_seams))
    }

    /// Tells an edge from a kink, and looks along an edge or a jump if there is no finding yet.
    fn by_probes(self, finding: Option<Finding>) -> Option<Finding> {
        match finding {
            Some(Finding::Minimum(Place::Kink, evidence)) if self.is_on_an_edge_alone() => {
                Some(Finding::Minimum(Place::Edge, evidence))
            }
            None if self.is_final() => seam::examine(self),
            finding => finding,
        }
    }

    /// Whether the gradient jumps here because the domain ends.
    fn is_on_an_edge_alone(self) -> bool {
        let Candidate { problem, x, scales, .. } = self;
        let is_outside = |sign: f64| problem.objective.value(&plus(x, sign, &scales.fine_step(1e-8))).is_nan();
        (x.len() == 1 || !problem.objective.has_kinks()) && (is_outside(1.0) || is_outside(-1.0))
    }

    /// A formula can have a cusp without showing it, as `x^(2/3)` does, or infinite curvature, as `x^(4/3)` does.
    fn or_cusp(self, finding: Option<Finding>) -> Option<Finding> {
        let is_unsure =
            finding.as_ref().is_none_or(|finding| finding.is_flat() || matches!(finding, Finding::Constant));
        if !is_unsure || self.problem.objective.has_kinks() {
            return finding;
        }
        if finding.is_none() && largest(self.g) == 0.0 {
            return kink::examine(self);
        }
        let cusp = kink::is_near(self).then(|| kink::examine(self)).flatten();
        cusp.filter(|cusp| matches!(cusp, Finding::Minimum(Place::Kink, _))).or(finding)
    }

    /// A maximum needs all the evidence that a minimum of `-f` does.
    fn peak_or_saddle(self, lower: Vec<f64>) -> Finding {
        let negated = self.problem.objective.symbolic().and_then(|f| Compiled::new(&-&f.as_written, &f.signature).ok());
        let mirrored = negated.and_then(|negated| {
            let problem = &Problem { objective: Arc::new(negated), ..self.problem.clone() };
            Candidate { problem, f: -self.f, g: &times(-1.0, self.g), ..self }.finding()
        });
        let is_level = largest(self.g) == 0.0
            || !self.problem.objective.has_kinks()
            || has_a_slope(self.problem, self.x) == Some(false);
        match mirrored {
            Some(Finding::Minimum(_, evidence) | Finding::Valley(evidence)) => {
                Finding::Peak { evidence, lower: Some(lower) }
            }
            Some(Finding::FlatBottom { .. }) => Finding::Peak { evidence: Evidence::Sampled, lower: Some(lower) },
            Some(other) if other.lower().is_some() && is_level => {
                Finding::Saddle { evidence: Evidence::Sampled, lower: Some(lower) }
            }
            _ => Finding::NoRise(lower),
        }
    }
}

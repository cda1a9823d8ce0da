//! A point under general constraints. Newton's method on the KKT conditions must confirm it. Its kind is then told by a
//! proof, by the curvature of the Lagrangian along the active constraints, or by searches around it.

mod curvature;
mod infeasible;
mod searches;
mod unmet;

use std::sync::Arc;

pub use infeasible::conflict;
use itertools::{Itertools, izip};
pub use unmet::Unmet;

use super::candidate::Candidate;
use super::finding::{Evidence, Finding, Place};
use super::proof::Proof;
use super::{Scales, Verdict};
use crate::optimize::multipliers::Multipliers;
use crate::optimize::nlp::active_set::Residuals;
use crate::optimize::nlp::{self, KktPoint, Nlp, StandardForm, active_set};
use crate::optimize::vector::{is_finite, times, zip};
use curvature::Bending;
use searches::Searches;

/// Where values can no longer tell two points apart, they must still agree to this share of a long move.
const ROUGHLY: f64 = 1e-4;
/// How far rounding a point to a few digits moves it.
const CLOSE: f64 = 1e-2;

/// A KKT point, or a feasible point where the multipliers fail.
struct Examined<'a> {
    candidate: Candidate<'a>,
    form: &'a StandardForm,
    kkt: KktPoint,
    sizes: Vec<f64>,
}

/// `hint` has a method's own multipliers. `None` if the point is not stationary.
pub fn examine(candidate: Candidate, form: &StandardForm, hint: Option<&[f64]>) -> Option<Verdict> {
    let (finding, multipliers) = finding(candidate, form, hint)?;
    Some(Verdict { multipliers: Some(Arc::new(multipliers)), ..finding.verdict(candidate.problem, candidate.x) })
}

pub fn finding(candidate: Candidate, form: &StandardForm, hint: Option<&[f64]>) -> Option<(Finding, Multipliers)> {
    let Candidate { x, scales, standard, .. } = candidate;
    let (structure, point) = (form.structure(), form.at(form.lift(x)));
    let sizes = sizes(form, &point.x, scales);
    let reach = |j: usize| {
        let fine = scales.fine.get(j).unwrap_or(&sizes[j]);
        (standard.tolerance() * fine).min(ROUGHLY * sizes[j]).max(1e-9 * point.x[j].abs()).max(1e-13 * sizes[j])
    };
    let reach = (0..sizes.len()).map(reach).collect_vec();
    let no_reach = vec![0.0; reach.len()];
    let is_feasible =
        structure.violations(&point.c).zip(point.tolerances(structure, &reach)).all(|(by, allowed)| by <= allowed);
    (point.is_defined() && is_feasible).then_some(())?;

    let guess = KktPoint::estimate(form, point, hint, &reach, &sizes);
    let is_near = |found: &KktPoint| {
        let unit = found.residuals(structure, &[], &sizes).unit;
        let is_as_good = || (found.point.f - guess.point.f).abs() <= 4.0 * form.rounding(&found.point.x) + 1e-12 * unit;
        izip!(&found.point.x, x, &reach).all(|(there, x, reach)| (there - x).abs() <= *reach)
            || candidate.is_final() && is_as_good()
    };
    let settle = |guess: KktPoint| active_set::settle(form, guess, &sizes, ROUGHLY).filter(is_near);
    // Among many constraints, one may be within reach and yet inactive. Holding it too leaves no solution.
    let by_those_met = || {
        let strict = KktPoint::estimate(form, guess.point.clone(), hint, &no_reach, &sizes);
        (strict.working != guess.working).then(|| settle(strict))?
    };
    let settled = settle(guess.clone()).or_else(|| candidate.is_final().then(by_those_met)?);
    let is_stationary = settled.as_ref().is_some_and(|found| is_balanced(form, found, &sizes));
    let examined = Examined { candidate, form, kkt: settled.unwrap_or(guess), sizes };
    // Near a pole of a constraint, a move within reach can change it by any amount, and the limit is not feasible.
    let found = &examined.kkt.point;
    let allowed = zip(&found.tolerances(structure, &no_reach), &found.terms, |rounding, terms| {
        rounding + ROUGHLY.powi(2) * terms
    });
    structure.violations(&found.c).zip(allowed).all(|(by, allowed)| by <= allowed).then_some(())?;
    let at_limit = zip(&found.x, &examined.sizes, |x, size| if x.abs() <= 1e-13 * size { 0.0 } else { x });
    (at_limit == found.x || is_finite(&form.values(&at_limit).1)).then_some(())?;
    let finding = if is_stationary { examined.finding() } else { examined.without_multipliers() }?;
    let multipliers = Multipliers::of(form, &examined.kkt, &examined.sizes, &no_reach);
    Some((finding, if is_stationary { multipliers } else { multipliers.nonexistent() }))
}

/// KKT points can tend to a limit that is none, as their multipliers grow. So the objective alone sets the scale.
fn is_balanced(form: &StandardForm, found: &KktPoint, sizes: &[f64]) -> bool {
    let hessian = form.hessian(&found.point.x, 1.0, &vec![0.0; found.y.len()]);
    let Residuals { gradient, gradient_sizes, unit, .. } = found.residuals(form.structure(), &hessian, sizes);
    izip!(gradient, gradient_sizes, sizes, &found.working)
        .all(|(slope, terms, size, &is_held)| is_held || slope.abs() <= ROUGHLY * terms.max(unit / size))
}

/// The KKT point that Newton's method finds close to `x`, which may be one that was rounded.
pub fn kkt_point_near(form: &StandardForm, x: &[f64]) -> Option<Vec<f64>> {
    let point = form.at(form.lift(x));
    let sizes = nlp::sizes(&point.x, form.bounds());
    let guess = KktPoint::estimate(form, point, None, &times(CLOSE, &sizes), &sizes);
    Some(active_set::settle(form, guess, &sizes, CLOSE)?.point.x[..x.len()].to_vec())
}

/// A long move in each variable of the standard form. A far start must not make it long beside the point itself.
fn sizes(form: &StandardForm, lifted: &[f64], scales: &Scales) -> Vec<f64> {
    let mut sizes = nlp::sizes(lifted, form.bounds());
    let own = zip(&sizes, &scales.coarse, |size, coarse| size.max((1e-3 * coarse).min(1.0)));
    sizes.splice(..own.len(), own);
    sizes
}

impl Examined<'_> {
    fn finding(&self) -> Option<Finding> {
        let place = self.place();
        let searches = Searches::around(self);
        if let Some(proved) = self.proof() {
            return Some(match proved {
                Finding::Minimum(found, evidence) if found == Place::Interior || place == Place::Constraints => {
                    Finding::Minimum(place, evidence)
                }
                Finding::Saddle { .. } | Finding::Peak { .. } => proved.with_lower(searches.way_down()),
                _ => proved,
            });
        }
        let bending = self.bending();
        if bending == Bending::Up {
            return Some(Finding::Minimum(place, Evidence::Numerical));
        } else if bending == Bending::LevelQuadratic {
            return Some(match searches.is_unique() {
                Some(true) => Finding::Minimum(place, Evidence::Numerical),
                Some(false) => Finding::Valley(Evidence::Numerical),
                None => Finding::FlatBottom { is_wide: false },
            });
        } else if !self.candidate.is_final() {
            return None;
        }
        let evidence =
            if matches!(bending, Bending::Down | Bending::Both) { Evidence::Numerical } else { Evidence::Sampled };
        Some(match (bending, searches.outcome()) {
            (Bending::Down, searches::Outcome::Lower { point, .. }) => Finding::Peak { evidence, lower: Some(point) },
            (Bending::Both, searches::Outcome::Lower { point, .. })
            | (_, searches::Outcome::Lower { point, also_rises: true }) => {
                Finding::Saddle { evidence, lower: Some(point) }
            }
            (_, searches::Outcome::Lower { point, .. }) => Finding::NoRise(point),
            (_, searches::Outcome::LevelOneWay) => Finding::LevelOneWay,
            (_, searches::Outcome::Higher) if self.is_irregular() => {
                Finding::Minimum(Place::Irregular, Evidence::Sampled)
            }
            (Bending::Down | Bending::Both, searches::Outcome::Higher) => Finding::Minimum(place, Evidence::Sampled),
            (Bending::Down | Bending::Both, _) => return None,
            (_, searches::Outcome::Level) => Finding::Valley(Evidence::Sampled),
            (_, searches::Outcome::Higher | searches::Outcome::NoLower) => Finding::FlatBottom { is_wide: false },
        })
    }

    /// Where the active constraints' gradients are dependent, a minimum need not have multipliers.
    fn without_multipliers(&self) -> Option<Finding> {
        let is_suspect =
            self.candidate.is_final() && self.kkt.point.is_feasible(self.form.structure()) && self.is_irregular();
        (is_suspect && Searches::around(self).rises_at_every_scale())
            .then_some(Finding::Minimum(Place::Irregular, Evidence::Sampled))
    }

    fn place(&self) -> Place {
        let (own, rows) = (self.form.own, self.candidate.problem.constraints.row_count());
        let tight = &self.kkt.working[self.sizes.len()..];
        match (tight[..rows].contains(&true), self.sizes.len() > own && self.candidate.problem.objective.has_kinks()) {
            (true, _) => Place::Constraints,
            (false, true) if tight[rows..].iter().filter(|&&is| is).count() > self.sizes.len() - own => Place::Kink,
            _ => Place::Interior,
        }
    }

    /// By the same test as a bound, an edge or a kink, on the formulas as they were typed.
    fn proof(&self) -> Option<Finding> {
        let (own, point) = (self.form.own, &self.kkt.point);
        let g = point.lagrangian_gradient(self.form.structure(), &self.kkt.y);
        let candidate = Candidate { x: &point.x[..own], f: point.f, g: &g[..own], ..self.candidate };
        Proof::under_constraints(candidate, &self.kkt.working[self.sizes.len()..])
    }
}

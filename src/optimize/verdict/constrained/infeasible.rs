//! Showing that no point meets the constraints.
//!
//! Where they fail least, the multipliers weigh them into one function that is at most 0 on every feasible point. If it
//! is positive everywhere, there is none (Farkas's lemma, where they are linear).

use std::cmp::Ordering;

use dashu_ratio::RBig;
use itertools::{Itertools, izip};

use super::super::candidate::Candidate;
use super::super::escape::simplest_near;
use super::super::finding::{Evidence, Finding};
use crate::calculus::{self, Quadratic};
use crate::diagnostic::interrupt;
use crate::expr::{Expr, Number, Signature, Substitution};
use crate::interval::{Interval, Program, Ranges};
use crate::optimize::nlp::{Nlp, StandardForm, Structure, Units, interior};
use crate::optimize::symbolic::Flat;
use crate::optimize::vector::{dot, largest};
use crate::optimize::{Bounds, Problem};

/// A weight below this share of the largest is rounding error, and a violation below it is no proof.
const NEGLIGIBLE: f64 = 1e-9;
/// The most rows that are enclosed one by one, and the operations allowed for that.
const MOST_ROWS: usize = 200;
const MOST_WORK: u64 = 3_000_000;

/// The rows and bounds that are in conflict, with their weights.
struct Combination {
    rows: Vec<(usize, f64)>,
    /// The coordinate, its limit, and the weight of `limit - x`.
    bounds: Vec<(usize, f64, f64)>,
}

pub fn conflict(candidate: Candidate, form: &StandardForm) -> Option<Finding> {
    let (problem, structure) = (candidate.problem, form.structure());
    let start = form.at(form.lift(candidate.x));
    (start.is_defined() && !start.is_feasible(structure)).then_some(())?;
    let units = Units::at(form, &start, super::sizes(form, &start.x, candidate.scales));
    let least = interior::least_violation(form, &start, &units, |_| false);
    let mut point = form.at(least.last.x[..start.x.len()].to_vec());
    point.g.fill(0.0);
    let sizes = least.y.iter().map(|y| y.abs()).collect_vec();
    (dot(&least.y, &point.c) > NEGLIGIBLE * dot(&sizes, &point.magnitudes(structure))).then_some(())?;

    let forces = izip!(&sizes, &units.rows).map(|(y, unit)| y * unit).collect_vec();
    let floor = NEGLIGIBLE * largest(&forces);
    let is_signed = |i: usize| structure.is_equation[i] || least.y[i] > 0.0;
    let pressed = point.lagrangian_gradient(structure, &least.y).into_iter().enumerate().filter_map(|(j, z)| {
        let limit = if z > 0.0 { form.bounds().of(j).0 } else { form.bounds().of(j).1 };
        (z.abs() * units.x[j] > floor && limit == point.x[j]).then_some((j, limit, z))
    });
    let rows = (0..forces.len()).filter(|&i| forces[i] > floor && is_signed(i)).map(|i| (i, least.y[i])).collect();
    let combination = Combination { rows, bounds: pressed.collect() };

    let constraints = &problem.constraints;
    let typed = (constraints.row_count() <= MOST_ROWS).then(|| constraints.rows().collect_vec());
    let signature = &problem.objective.symbolic()?.signature;
    let names = constraints.named(
        |i| combination.rows.iter().any(|row| row.0 == i),
        |j, limit| combination.bounds.iter().any(|bound| (bound.0, bound.1) == (j, limit)),
    );
    let is_linear = combination.rows.iter().all(|&(i, _)| matches!(form.degrees[i], Some(..=1)));
    let (conflict, evidence) = match typed {
        Some(typed)
            if combination.is_positive(&typed, signature) || combination.excludes_every_box(&typed, signature) =>
        {
            (names, Evidence::Proved(None))
        }
        _ if is_linear && least.solution.is_some() && combination.is_level(structure, &point.jacobian) => {
            (names, Evidence::Numerical)
        }
        Some(typed) if excludes_every_box(&typed, signature, &problem.bounds) => {
            (everything(problem), Evidence::Proved(None))
        }
        _ => return None,
    };
    Some(Finding::Infeasible { conflict, evidence })
}

fn everything(problem: &Problem) -> Vec<String> {
    problem.constraints.named(|_| true, |_, _| true)
}

impl Combination {
    /// Whether every variable cancels out of it, but for those that a bound holds (Farkas's lemma).
    fn is_level(&self, structure: &Structure, jacobian: &[f64]) -> bool {
        let (n, m) = structure.size();
        let (mut weights, mut slopes, mut terms) = (vec![0.0; m], vec![0.0; n], vec![0.0; n]);
        self.rows.iter().for_each(|&(i, weight)| weights[i] = weight);
        for (i, j, entry) in structure.entries(jacobian) {
            (slopes[j], terms[j]) = (slopes[j] + weights[i] * entry, terms[j] + (weights[i] * entry).abs());
        }
        self.bounds.iter().for_each(|&(j, ..)| slopes[j] = 0.0);
        izip!(slopes, terms).all(|(slope, terms)| slope.abs() <= 1e3 * NEGLIGIBLE * terms)
    }

    /// With the weights as fractions within this share of their values. Rows that the standard form added are left out.
    fn formula(&self, typed: &[(Expr, bool)], signature: &Signature, tolerance: f64) -> Expr {
        let unit = self.rows.first().map_or(1.0, |(_, weight)| weight.abs());
        let exact =
            |weight: f64| Expr::from(Number::from(simplest_near(weight / unit, tolerance * (weight / unit).abs())));
        let rows = self.rows.iter().filter_map(|&(i, weight)| Some(exact(weight) * &typed.get(i)?.0));
        // A bound is rounded, so it is taken a little wider.
        let wider =
            |limit: f64, weight: f64| Expr::from(Number::decimal(limit - (f64::EPSILON * limit).copysign(weight)));
        let bounds = self
            .bounds
            .iter()
            .map(|&(j, limit, weight)| exact(weight) * (wider(limit, weight) - signature.coordinate(j)));
        Expr::sum(rows.chain(bounds))
    }

    /// By exact algebra, if it is a convex quadratic.
    fn is_positive(&self, typed: &[(Expr, bool)], signature: &Signature) -> bool {
        let least_is_positive = |tolerance: f64| {
            let Flat { formula, variables } = Flat::new(&self.formula(typed, signature, tolerance), signature)?;
            let quadratic =
                Quadratic::new(&formula, &variables).filter(|q| q.signs().all(|sign| sign != Ordering::Less))?;
            let lowest = quadratic.stationary_point(vec![RBig::ZERO; variables.len()])?;
            let at: Substitution =
                variables.into_iter().zip(lowest.into_iter().map(|x| Expr::from(Number::from(x)))).collect();
            Some(calculus::value(&at.apply(&formula).ok()?).ok()? > 0.0)
        };
        [1e-6, 1e-12].into_iter().any(|tolerance| least_is_positive(tolerance) == Some(true))
    }

    fn excludes_every_box(&self, typed: &[(Expr, bool)], signature: &Signature) -> bool {
        let mut bounds = Bounds::default();
        for &(j, limit, weight) in &self.bounds {
            let (lower, upper) = if weight > 0.0 { (limit, f64::INFINITY) } else { (f64::NEG_INFINITY, limit) };
            drop(bounds.restrict(j, lower, upper, String::new));
        }
        let rows = self.rows.iter().filter_map(|&(i, _)| typed.get(i).cloned());
        excludes_every_box(
            &rows.chain([(self.formula(typed, signature, 1e-6), false)]).collect_vec(),
            signature,
            &bounds,
        )
    }
}

/// Bisection, until the range of some row rules out each box.
fn excludes_every_box(rows: &[(Expr, bool)], signature: &Signature, bounds: &Bounds) -> bool {
    let programs = rows.iter().map(|(row, is_equation)| (Program::new(row, signature), *is_equation)).collect_vec();
    let n = signature.dimension();
    let is_used = |j: &usize| {
        signature.coordinate(*j).free_symbols().iter().any(|&name| rows.iter().any(|(row, _)| row.depends_on(name)))
    };
    let (used, cost) =
        ((0..n).filter(is_used).collect_vec(), programs.iter().map(|(program, _)| program.operations()).sum::<u64>());
    let mut boxes = vec![(0..n).map(|j| Interval::new(bounds.of(j).0, bounds.of(j).1).widened()).collect_vec()];
    for _ in 0..MOST_WORK / (cost + 10 * n as u64) {
        let Some(mut ranges) = boxes.pop().filter(|_| !interrupt::requested()) else { return !interrupt::requested() };
        let rules_it_out = |(program, is_equation): &(Program, bool)| {
            let range = program.run(&mut Ranges, &ranges);
            range.is_positive() || *is_equation && range.is_negative()
        };
        if programs.iter().any(rules_it_out) {
            continue;
        }
        // On this scale an infinite range has a width and a middle.
        let angles = |j: usize| [ranges[j].low, ranges[j].high].map(|end| end.asinh().atan());
        let Some(&j) =
            used.iter().max_by(|&&a, &&b| (angles(a)[1] - angles(a)[0]).total_cmp(&(angles(b)[1] - angles(b)[0])))
        else {
            return false;
        };
        let (whole, middle) = (ranges[j], angles(j)[0].midpoint(angles(j)[1]).tan().sinh());
        if !(whole.low < middle && middle < whole.high) {
            return false;
        }
        for half in [Interval::new(whole.low, middle), Interval::new(middle, whole.high)] {
            ranges[j] = half;
            boxes.push(ranges.clone());
        }
    }
    false
}

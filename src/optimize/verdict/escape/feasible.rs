//! Under constraints: a curve that stays feasible from some point on, and along which f has no minimum.

use std::cmp::Ordering;

use itertools::{Itertools, izip};
use nalgebra::DMatrix;

use super::curve::{Curve, Motion, limit, parameter};
use super::floor::Floor;
use super::{Destination, Escape, guess};
use crate::calculus::{self, expand};
use crate::expr::{Expr, Number, Substitution, Symbol};
use crate::interval::Limit;
use crate::optimize::nlp::{Nlp, Point, QuadraticModel, StandardForm, Units, interior, sizes};
use crate::optimize::symbolic::Flat;
use crate::optimize::vector::{dot, largest, listed, times};
use crate::optimize::verdict::Evidence;
use crate::optimize::verdict::candidate::Candidate;

/// The most rows that are followed by exact algebra.
const MOST_ROWS: usize = 60;
/// An inequality is followed as an equation if it is within this share of the numbers that it is made of.
const TIGHT: f64 = 1e-3;

/// The problem in plain variables, with its bounds among the rows.
struct Exact<'a> {
    f: &'a Flat,
    /// Each at most 0, or equal to 0.
    rows: Vec<(Expr, bool)>,
}

impl Escape {
    /// `earlier` is a point that the run passed on its way far out to the candidate.
    pub fn within_constraints(candidate: Candidate, form: &StandardForm, earlier: Option<&[f64]>) -> Option<Self> {
        let (exact, point) = (Exact::new(candidate), form.at(form.lift(candidate.x)));
        if form.is_linear_with_degree(1) {
            let direction = recession(form, &point)?;
            let direction = times(largest(&direction[..form.own]).recip(), &direction[..form.own]);
            let rays =
                guess::rational_directions(&direction).into_iter().map(|direction| guess::ray(candidate, &direction));
            let mut proved = rays.filter_map(|ray| exact.as_ref()?.along(candidate, form, &point, &ray));
            let moving = direction
                .iter()
                .enumerate()
                .filter(|(_, d)| **d != 0.0)
                .map(|(j, &d)| (j, Destination::Infinity(d.signum())));
            let path = Some(format!("the feasible direction {}", listed(&direction, 4)));
            let evidence =
                proved.find(|escape| escape.limit.is_none()).map_or(Evidence::Numerical, |escape| escape.evidence);
            return Some(Self { limit: None, destinations: moving.collect(), path, lower: None, evidence });
        }
        let (exact, whole, directions) =
            (exact?, Floor::whole(candidate.problem)?, guess::directions(candidate, earlier));
        let mut escapes = guess::outward(candidate, &whole, earlier, &directions)
            .filter_map(|curve| exact.along(candidate, form, &point, &curve));
        // A finite limit says little unless the run has all but reached it.
        let gain = earlier.map_or(0.0, |earlier| (candidate.problem.objective.value(earlier) - candidate.f).abs());
        let is_approached =
            |limit: f64| (-1e-9 * limit.abs()..=10.0 * gain + 1e-9 * limit.abs()).contains(&(candidate.f - limit));
        escapes.find(|escape| escape.limit.is_none_or(is_approached))
    }
}

/// In a linear program that has a feasible point, a direction in which f falls and no constraint is ever met.
fn recession(form: &StandardForm, point: &Point) -> Option<Vec<f64>> {
    let (structure, (n, m)) = (form.structure(), form.structure().size());
    let origin = form.at(form.bounds().along(&vec![0.0; n], 0.0, &point.x));
    let units = Units::at(form, &origin, sizes(&origin.x, form.bounds()));
    let is_feasible = |x: &[f64]| form.at(x.to_vec()).is_feasible(structure);
    is_feasible(&interior::least_violation(form, &origin, &units, is_feasible).last.x[..n]).then_some(())?;

    let mut cone =
        QuadraticModel::steepest_descent(form, &origin, &[vec![false; n], vec![true; m]].concat(), &units.x, units.f);
    for j in 0..n {
        let [lower, upper] =
            <[f64; 2]>::from(form.bounds().of(j)).map(|limit| if limit.is_finite() { 0.0 } else { limit });
        cone.bounds.restrict(j, lower, upper, String::new).ok()?;
    }
    let steepest = interior::solve(&cone, vec![0.0; n], units.x.clone()).solution?.point.x;
    let length = units.length(&steepest);
    let direction = izip!(&steepest, &units.x)
        .map(|(&d, size)| if d.abs() <= 1e-13 * length * size { 0.0 } else { d })
        .collect_vec();
    (-dot(&origin.g, &direction) > 1e-12 * units.f && cone.at(direction.clone()).is_feasible(structure))
        .then_some(direction)
}

impl<'a> Exact<'a> {
    fn new(candidate: Candidate<'a>) -> Option<Self> {
        let problem = candidate.problem;
        let symbolic = problem.objective.symbolic().filter(|_| problem.constraints.row_count() <= MOST_ROWS)?;
        let f = symbolic.flat()?;
        let flat =
            |(row, is_equation): (Expr, bool)| Some((Flat::new(&row, &symbolic.signature)?.formula, is_equation));
        let mut rows: Vec<(Expr, bool)> = problem.constraints.rows().map(flat).collect::<Option<_>>()?;
        for (j, &x) in f.variables.iter().enumerate() {
            let ends =
                <[f64; 2]>::from(problem.bounds.of(j)).into_iter().zip([1, -1]).filter(|(limit, _)| limit.is_finite());
            rows.extend(ends.map(|(limit, sign)| ((Expr::from(Number::decimal(limit)) - x) * sign, false)));
        }
        Some(Self { f, rows })
    }

    /// The curve as it is, or with some coordinates solved for so that it keeps to the equations, or to those and the
    /// inequalities that the point is on.
    fn along(&self, candidate: Candidate, form: &StandardForm, point: &Point, curve: &Curve) -> Option<Escape> {
        let own_rows = 0..candidate.problem.constraints.row_count();
        let (is_equation, sizes) = (&form.structure().is_equation, point.magnitudes(form.structure()));
        let equations = own_rows.clone().filter(|&i| is_equation[i]).collect_vec();
        let tight = own_rows.filter(|&i| is_equation[i] || point.c[i] >= -TIGHT * sizes[i]).collect_vec();
        // An equation may have another branch than the one that the run is on.
        let is_followed = |escape: &Escape| {
            escape
                .destinations
                .iter()
                .all(|&(j, end)| !matches!(end, Destination::Infinity(sign) if sign * point.x[j] < 0.0))
        };
        let given = curve.formulas();
        let tied = [Vec::new(), equations, tight].into_iter().dedup();
        tied.flat_map(|rows| self.solved(&given, &rows, &basics(form, point, &rows, &curve.motions)))
            .filter_map(|path| self.escape(&path))
            .find(is_followed)
    }

    /// The paths that meet these rows exactly, by way of each choice of `basics`.
    fn solved(&self, given: &[Expr], rows: &[usize], basics: &[Vec<usize>]) -> Vec<Vec<Expr>> {
        let solve = |basics: &Vec<usize>| {
            let mut path = given.to_vec();
            basics.iter().for_each(|&j| path[j] = self.f.variables[j].into());
            let unknowns: Vec<Symbol> = basics.iter().map(|&j| self.f.variables[j]).collect();
            let equations = rows.iter().map(|&i| self.on(&path, &self.rows[i].0)).collect::<Option<Vec<_>>>()?;
            let solutions = calculus::solve(&equations, &unknowns).ok().filter(|solutions| solutions.exact)?;
            let filled = |values: Vec<Expr>| {
                basics.iter().zip(values).for_each(|(&j, value)| path[j] = value);
                path.clone()
            };
            Some(solutions.points.into_iter().map(filled).collect_vec())
        };
        if rows.is_empty() { vec![given.to_vec()] } else { basics.iter().filter_map(solve).flatten().collect() }
    }

    fn on(&self, path: &[Expr], formula: &Expr) -> Option<Expr> {
        Substitution::from_iter(self.f.variables.iter().copied().zip(path.iter().cloned())).apply(formula).ok()
    }

    fn escape(&self, path: &[Expr]) -> Option<Escape> {
        path.iter()
            .all(|coordinate| coordinate.free_symbols().iter().all(|&symbol| symbol == parameter()))
            .then_some(())?;
        let value = match limit(&self.on(path, &self.f.formula)?) {
            Limit::MinusInfinity => None,
            Limit::Finite(value, Some(Ordering::Greater)) => Some(value.middle()),
            _ => return None,
        };
        for (row, is_equation) in &self.rows {
            let row = self.on(path, row)?;
            let is_zero = || {
                expand(&row).is_ok_and(|row| row.is_zero()) || calculus::simplify(&row).is_ok_and(|row| row.is_zero())
            };
            let ends_below = || match limit(&row) {
                Limit::Finite(value, side) => {
                    value.is_negative() || value.high <= 0.0 && side.is_some_and(Ordering::is_le)
                }
                end => matches!(end, Limit::MinusInfinity),
            };
            (!is_equation && ends_below() || is_zero()).then_some(())?;
        }
        let mut destinations = Vec::new();
        for (j, coordinate) in path.iter().enumerate() {
            match limit(coordinate) {
                Limit::MinusInfinity => destinations.push((j, Destination::Infinity(-1.0))),
                Limit::PlusInfinity => destinations.push((j, Destination::Infinity(1.0))),
                Limit::Finite(_, Some(Ordering::Equal)) => {}
                Limit::Finite(value, _) => destinations.push((j, Destination::Value(value.middle()))),
                Limit::Unknown => return None,
            }
        }
        let path = Some("a feasible curve".into());
        Some(Escape { limit: value, destinations, path, lower: None, evidence: Evidence::Proved(None) })
    }
}

/// Choices of as many coordinates as these rows determine, by elimination with pivoting: from the last coordinate
/// back, and from the first on.
fn basics(form: &StandardForm, point: &Point, rows: &[usize], motions: &[Motion]) -> Vec<Vec<usize>> {
    let mut jacobian = DMatrix::<f64>::zeros(point.c.len(), point.x.len());
    form.structure()
        .entries(&point.jacobian)
        .for_each(|(i, j, entry)| jacobian[(i, j)] += entry * point.x[j].abs().max(1.0));
    let choose = |order: Vec<usize>| {
        let (mut left, mut chosen) = (jacobian.select_rows(rows), Vec::new());
        let sizes = left.abs();
        for j in order.into_iter().filter(|&j| !rows.is_empty() && !form.bounds().touches(j, point.x[j])) {
            let i = left.column(j).iamax();
            if left[(i, j)].abs() > 1e-9 * sizes.column(j).max() {
                left -= left.column(j) / left[(i, j)] * left.row(i);
                chosen.push(j);
            }
        }
        chosen
    };
    [(0..motions.len()).rev().collect(), (0..motions.len()).collect()].map(choose).into_iter().dedup().collect()
}

//! How each constraint stands at a point: whether it is active, and its multiplier.

use itertools::{Itertools, izip};

use super::constraints::{Affine, Constraint, Placement};
use super::nlp::{KktPoint, Nlp, Point, StandardForm, sizes};
use super::vector::{norm, zip};
use super::{Problem, Sense};

/// Without a verdict to go by, a constraint is active within this share of each coordinate.
const NEAR: f64 = 1e-9;

/// In the terms of the standard form, whose Lagrangian is `f + y·c`.
#[derive(Debug, PartialEq)]
pub struct Multipliers {
    x: Vec<f64>,
    c: Vec<f64>,
    y: Vec<f64>,
    /// How far each row may be from 0 and count as 0.
    tolerances: Vec<f64>,
    /// How far rounding alone may move each.
    roundings: Vec<f64>,
    /// The Lagrangian's gradient in the coordinates that are at a bound, and 0 in the others.
    z: Vec<f64>,
    is_held: Vec<bool>,
    /// The length of that gradient in the others, unless it is only rounding error.
    pub imbalance: Option<f64>,
}

/// A constraint as it was typed.
pub struct Standing {
    pub text: String,
    pub is_equation: bool,
    pub is_scalar: bool,
    pub entries: Vec<Entry>,
}

#[derive(Clone, Copy)]
pub struct Entry {
    pub is_active: bool,
    /// An inequality's is 0 or more at a solution. An equation's is the optimum's change for each unit added to the
    /// right side.
    pub multiplier: f64,
    /// By how much it fails, or less than 0 by its slack. An equation's is its left side less its right.
    pub excess: f64,
    /// Whether it is strict, and its sides are equal.
    pub is_ruled_out: bool,
}

impl Multipliers {
    /// With a method's own estimates `y`, or else those that best balance the gradient.
    pub fn at(problem: &Problem, x: &[f64], y: Option<&[f64]>) -> Self {
        let Some(form) = problem.form() else {
            let is_held = (0..x.len()).map(|j| problem.bounds.touches(j, x[j])).collect_vec();
            let g = if is_held.contains(&true) { problem.value_and_gradient(x).1 } else { vec![0.0; x.len()] };
            let z = g.into_iter().zip(&is_held).map(|(slope, &is_held)| if is_held { slope } else { 0.0 }).collect();
            return Self {
                x: x.to_vec(),
                c: Vec::new(),
                y: Vec::new(),
                tolerances: Vec::new(),
                roundings: Vec::new(),
                z,
                is_held,
                imbalance: None,
            };
        };
        let point = form.at(form.lift(x));
        let sizes = sizes(&point.x, form.bounds());
        let reach = zip(&point.x, &sizes, |x, size| NEAR * x.abs().max(1e-4 * size));
        let found = match y {
            Some(y) => {
                let held = (0..point.x.len()).map(|j| form.bounds().touches(j, point.x[j]));
                KktPoint { working: held.chain(y.iter().map(|_| true)).collect(), y: y.to_vec(), point }
            }
            None => KktPoint::estimate(&**form, point, None, &reach, &sizes),
        };
        Self::of(form, &found, &sizes, &reach)
    }

    /// Rows count as active within the `reach` of each coordinate.
    pub fn of(form: &StandardForm, found: &KktPoint, sizes: &[f64], reach: &[f64]) -> Self {
        let (structure, n, Point { x, c, .. }) = (form.structure(), sizes.len(), &found.point);
        let residuals = found.residuals(structure, &[], sizes);
        let is_noise = found.shares(form, &residuals).into_iter().map(|share| share.abs() <= 1e-12).collect_vec();
        let cleaned = |values: &[f64], is_noise: &[bool]| {
            izip!(values, is_noise).map(|(&v, &is)| if is { 0.0 } else { v }).collect()
        };
        let free =
            izip!(&residuals.gradient, &found.working).filter(|(_, is_held)| !**is_held).map(|(slope, _)| *slope);
        Self {
            imbalance: (found.errors(&residuals)[0] > NEAR).then(|| norm(&free.collect_vec())),
            tolerances: found.point.tolerances(structure, reach),
            roundings: found.point.tolerances(structure, &vec![0.0; n]),
            y: cleaned(&found.y, &is_noise[n..]),
            z: cleaned(&residuals.gradient, &is_noise),
            is_held: (0..n).map(|j| found.working[j] || form.bounds().touches(j, x[j])).collect(),
            x: x.clone(),
            c: c.clone(),
        }
    }

    /// For a point where none balance the gradient.
    pub fn nonexistent(self) -> Self {
        let y = zip(&self.c, &self.tolerances, |c, tolerance| if c.abs() <= tolerance { f64::NAN } else { 0.0 });
        Self { y, z: vec![f64::NAN; self.z.len()], ..self }
    }

    /// Where they belong, with any variables that the standard form added.
    pub fn point(&self) -> &[f64] {
        &self.x
    }

    pub fn standings(&self, problem: &Problem) -> Vec<Standing> {
        // Where two bounds coincide, the first takes the multiplier.
        let mut unclaimed = self.z.clone();
        let mut of_bound = |&Affine { coordinate: j, slope, root }: &Affine, is_equation: bool| {
            let is_active = self.x[j] == root || self.is_held[j] && problem.bounds.nearest(j, self.x[j]) == root;
            let takes_it = is_active && (is_equation || !problem.bounds.is_fixed(j) || unclaimed[j] * slope < 0.0);
            let multiplier = if takes_it { -std::mem::take(&mut unclaimed[j]) / slope } else { 0.0 };
            Entry {
                is_active,
                multiplier,
                excess: slope * (self.x[j] - root),
                is_ruled_out: slope * (self.x[j] - root) >= 0.0,
            }
        };
        let of_row = |i: usize| Entry {
            is_active: self.c[i].abs() <= self.tolerances[i],
            multiplier: self.y[i],
            excess: self.c[i],
            is_ruled_out: self.c[i] >= -self.roundings[i],
        };
        let mut standings = Vec::new();
        for (constraint, placements) in &problem.constraints.typed {
            let is_equation = constraint.is_equation;
            let sides = placements.iter().zip(&constraint.are_strict).map(|(placement, &is_strict)| {
                let mut entries = match placement {
                    Placement::Bounds(limits) => limits.iter().map(|limit| of_bound(limit, is_equation)).collect_vec(),
                    Placement::Rows(rows) => rows.clone().map(of_row).collect(),
                };
                entries.iter_mut().for_each(|entry| entry.is_ruled_out &= is_strict && entry.is_active);
                entries
            });
            let nearer = |(a, b): (Entry, Entry)| Entry {
                multiplier: a.multiplier + b.multiplier,
                is_ruled_out: a.is_ruled_out || b.is_ruled_out,
                ..if a.excess >= b.excess { a } else { b }
            };
            let mut entries =
                sides.reduce(|one, other| one.into_iter().zip(other).map(nearer).collect()).unwrap_or_default();
            let sign = if is_equation && problem.sense == Sense::Minimize { -1.0 } else { 1.0 };
            entries.iter_mut().for_each(|entry| entry.multiplier = sign * entry.multiplier + 0.0);
            standings.push(Standing::new(constraint, entries));
        }
        standings
    }
}

impl Standing {
    pub fn new(Constraint { text, is_equation, sides, .. }: &Constraint, entries: Vec<Entry>) -> Self {
        Self { text: text.clone(), is_equation: *is_equation, is_scalar: sides[0].as_scalar().is_some(), entries }
    }

    pub fn rules_out_the_point(&self) -> bool {
        self.entries.iter().any(|entry| entry.is_ruled_out)
    }

    pub fn is_broken(&self, entry: &Entry) -> bool {
        entry.is_ruled_out || !entry.is_active && (self.is_equation || entry.excess > 0.0 || entry.excess.is_nan())
    }
}

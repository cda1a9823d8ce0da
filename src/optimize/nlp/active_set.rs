//! Newton's method on the KKT conditions of a working set of constraints, which it revises as it goes: the primal-dual
//! active-set method (Hintermüller, Ito and Kunisch, 2002). From near a solution it lands on it exactly.

use itertools::{Itertools, izip};

use super::{Nlp, Point, Structure};
use crate::diagnostic::interrupt;
use crate::optimize::vector::{add, is_finite, largest, minus, zip};

/// A limit on the whole move, in long moves, that only stops a step which has lost its way.
pub const LONG_WAY: f64 = 100.0;
const MOST_STEPS: usize = 100;
/// Operations after which linear convergence is not waited for.
const MOST_WORK: u64 = 100_000_000;
const LEAST_STEPS: usize = 20;
const MOST_REVISIONS: usize = 12;
/// Past this many steps on one working set, convergence is only linear, and only half the digits are found.
const QUADRATIC_STEPS: usize = 8;
/// The relative error in the conditions at which there is no more to gain, and that which is still accepted.
const EXACT: f64 = 4e-15;
const ACCEPTED: f64 = 1e-9;
/// A number that tends to zero is measured as if it were this share of its usual size.
const FLOOR: f64 = 1e-3;

/// A point with multipliers, and the constraints that are held as equations there.
#[derive(Clone)]
pub struct KktPoint {
    pub point: Point,
    pub y: Vec<f64>,
    /// For each variable whether it is at a bound, and then for each row.
    pub working: Vec<bool>,
}

/// The KKT conditions at a point, each beside the size of the numbers that it is made of.
pub struct Residuals {
    /// The gradient of the Lagrangian. At a bound it is that bound's multiplier.
    pub gradient: Vec<f64>,
    pub gradient_sizes: Vec<f64>,
    row_sizes: Vec<f64>,
    /// For factoring, with what is not in play left out.
    pub scales: Vec<f64>,
    /// How much a long move changes the Lagrangian.
    pub unit: f64,
}

impl KktPoint {
    pub fn residuals(&self, structure: &Structure, hessian: &[f64], sizes: &[f64]) -> Residuals {
        let (Self { point, y, working }, n) = (self, sizes.len());
        let finite = |x: f64| if x.is_finite() { x.abs() } else { 0.0 };
        let free = |j: usize| if working[j] { 0.0 } else { sizes[j] };
        let slopes = (0..n).map(|j| finite(point.g[j] * sizes[j]));
        let bends = structure.curvatures(hessian).map(|(i, j, entry)| finite(entry * free(i) * free(j)));
        let unit = Some(slopes.chain(bends).fold(0.0, f64::max)).filter(|unit| unit.is_normal()).unwrap_or(1.0);
        let scales = self.equilibrated(structure, hessian, (0..n).map(|j| free(j) / unit.sqrt()).collect());

        let x_sizes = zip(&point.x, sizes, |x, size| x.abs() + FLOOR * size);
        let mut gradient_sizes = structure.hessian_times(&hessian.iter().copied().map(finite).collect_vec(), &x_sizes);
        gradient_sizes.iter_mut().zip(&point.g).for_each(|(size, &slope)| *size += finite(slope));
        for (i, j, entry) in structure.entries(&point.jacobian) {
            gradient_sizes[j] += finite(entry * (y[i].abs() + FLOOR * unit.sqrt() * scales[n + i]));
        }
        let row_sizes = zip(&point.reach(structure, &x_sizes), &point.terms, |reach, terms| reach + terms);
        Residuals { gradient: point.lagrangian_gradient(structure, y), gradient_sizes, row_sizes, scales, unit }
    }

    /// From the variables' scales: those that bring the largest entry of each row and column near 1 (Ruiz, 2001).
    fn equilibrated(&self, structure: &Structure, hessian: &[f64], mut scales: Vec<f64>) -> Vec<f64> {
        let (n, m) = structure.size();
        let entries =
            || structure.entries(&self.point.jacobian).filter(|(i, _, v)| self.working[n + i] && v.is_finite());
        let mut rows = vec![0.0_f64; m];
        entries().for_each(|(i, j, entry)| rows[i] = rows[i].max((entry * scales[j]).abs()));
        rows.iter_mut().for_each(|row| *row = if row.is_normal() { row.recip() } else { 0.0 });
        let mut columns = vec![0.0_f64; n];
        entries().for_each(|(i, j, entry)| columns[j] = columns[j].max((entry * scales[j] * rows[i]).abs()));
        for (i, j, entry) in structure.curvatures(hessian).filter(|(.., entry)| entry.is_finite()) {
            let root = (entry * scales[i] * scales[j]).abs().sqrt();
            (columns[i], columns[j]) = (columns[i].max(root), columns[j].max(root));
        }
        scales
            .iter_mut()
            .zip(columns)
            .filter(|(_, most)| *most > 0.0)
            .for_each(|(scale, most)| *scale /= most.max(1e-6));
        [scales, rows].concat()
    }

    /// Whether the Lagrangian does not curve down along the working set, with `lowered` taken off its diagonal.
    pub fn curves_upward(&self, nlp: &dyn Nlp, sizes: &[f64], lowered: &[f64]) -> bool {
        let (structure, hessian) = (nlp.structure(), nlp.hessian(&self.point.x, 1.0, &self.y));
        let scales = self.residuals(structure, &hessian, sizes).scales;
        let diagonal = (0..scales.len()).map(|k| -lowered.get(k).unwrap_or(&0.0)).collect_vec();
        let kkt = structure.factor(&hessian, &self.point.jacobian, &diagonal, scales);
        kkt.is_some_and(|kkt| kkt.downward_directions(self.y.len()) == 0)
    }

    /// The relative errors in stationarity and in the rows of the working set.
    pub fn errors(&self, residuals: &Residuals) -> [f64; 2] {
        let (is_held, is_tight) = self.working.split_at(self.point.x.len());
        let worst = |values: &[f64], sizes: &[f64], chosen: &[bool], wanted: bool| {
            let counted = izip!(values, sizes, chosen).filter(|&(value, _, &is)| is == wanted && *value != 0.0);
            counted.map(|(value, size, _)| (value.abs() / size).min(f64::MAX)).fold(0.0, f64::max)
        };
        [
            worst(&residuals.gradient, &residuals.gradient_sizes, is_held, false),
            worst(&self.point.c, &residuals.row_sizes, is_tight, true),
        ]
    }

    /// For each bound and row, whether it is an inequality in the working set that pulls instead of pushing.
    pub fn wrong_signs(&self, nlp: &dyn Nlp, residuals: &Residuals) -> Vec<bool> {
        self.pushes(nlp, residuals).into_iter().map(|push| push < -ACCEPTED).collect()
    }

    /// As [`Self::shares`], but infinite for an equation, which holds whatever its multiplier.
    pub fn pushes(&self, nlp: &dyn Nlp, residuals: &Residuals) -> Vec<f64> {
        let is_equation = (0..self.point.x.len())
            .map(|j| nlp.bounds().is_fixed(j))
            .chain(nlp.structure().is_equation.iter().copied());
        self.shares(nlp, residuals)
            .into_iter()
            .zip(is_equation)
            .map(|(share, is)| if is { f64::INFINITY } else { share })
            .collect()
    }

    /// For each bound and row, its multiplier as a share of the forces that it balances.
    pub fn shares(&self, nlp: &dyn Nlp, residuals: &Residuals) -> Vec<f64> {
        let (structure, n) = (nlp.structure(), self.point.x.len());
        let of_bound = |j: usize| match nlp.bounds().of(j) {
            _ if !self.working[j] || residuals.gradient[j] == 0.0 => 0.0,
            (lower, _) if nlp.bounds().nearest(j, self.point.x[j]) == lower => {
                residuals.gradient[j] / residuals.gradient_sizes[j]
            }
            _ => -residuals.gradient[j] / residuals.gradient_sizes[j],
        };
        let mut shares = (0..n).map(of_bound).chain(self.y.iter().map(|_| 0.0)).collect_vec();
        for (i, j, entry) in structure.entries(&self.point.jacobian).filter(|&(i, ..)| self.y[i] != 0.0) {
            let share = shares[n + i].abs().max((entry * self.y[i] / residuals.gradient_sizes[j]).abs());
            shares[n + i] = share.copysign(self.y[i]);
        }
        shares
    }

    /// Takes in the rows that fail, and lets go of what pulls. Tells whether anything changed.
    fn revise(&mut self, nlp: &dyn Nlp, residuals: &Residuals) -> bool {
        let (n, mut has_changed) = (self.point.x.len(), false);
        for (k, pulls) in self.wrong_signs(nlp, residuals).into_iter().enumerate() {
            let fails = |i: usize| self.point.c[i] > Point::ROUNDING * residuals.row_sizes[i];
            if pulls || !self.working[k] && k >= n && fails(k - n) {
                (self.working[k], has_changed) = (!pulls, true);
                self.y.get_mut(k.wrapping_sub(n)).into_iter().for_each(|y| *y = 0.0);
            }
        }
        has_changed
    }

    /// With the multipliers nearest to its own that best balance the gradient, whatever their signs.
    pub fn with_least_squares(mut self, structure: &Structure, sizes: &[f64]) -> Self {
        let (n, m) = structure.size();
        let Residuals { gradient, scales, .. } = self.residuals(structure, &[], sizes);
        let metric = (0..n + m).map(|k| if k < n { scales[k].powi(-2) } else { 0.0 }).collect_vec();
        if let Some(kkt) = structure.factor(&[], &self.point.jacobian, &metric, scales) {
            let change = kkt.solve(&[gradient, vec![0.0; m]].concat());
            add(&mut self.y, if is_finite(&change) { -1.0 } else { 0.0 }, &change[n..]);
        }
        self
    }
}

/// The KKT point that Newton's method reaches from the guess, within `reach` long moves.
pub fn settle(nlp: &dyn Nlp, mut guess: KktPoint, sizes: &[f64], reach: f64) -> Option<KktPoint> {
    let (structure, n, origin) = (nlp.structure(), sizes.len(), guess.point.x.clone());
    let onto_bound = |j: usize| if guess.working[j] { nlp.bounds().nearest(j, origin[j]) } else { origin[j] };
    let x = (0..n).map(onto_bound).collect_vec();
    if x != origin {
        guess.point = nlp.at(x);
    }
    guess.y.iter_mut().zip(&guess.working[n..]).filter(|(_, is_tight)| !**is_tight).for_each(|(y, _)| *y = 0.0);
    let length = |step: &[f64]| largest(&zip(step, sizes, |step, size| step / size));
    let (mut revisions, mut age, mut shift) = (0, 0, 0.0);
    let (mut last_error, mut last_step, mut best) = (f64::INFINITY, [f64::INFINITY; 2], None);
    for taken in 0..((MOST_WORK / structure.cost().max(1)) as usize).clamp(LEAST_STEPS, MOST_STEPS) {
        if !guess.point.is_defined() || length(&minus(&guess.point.x, &origin)) > reach || interrupt::requested() {
            break;
        }
        let hessian = nlp.hessian(&guess.point.x, 1.0, &guess.y);
        let mut residuals = guess.residuals(structure, &hessian, sizes);
        let [stationarity, feasibility] = guess.errors(&residuals);
        let error = stationarity.max(feasibility);
        if (taken > 0 || error <= ACCEPTED) && guess.revise(nlp, &residuals) {
            (revisions, age, shift, last_error, best) = (revisions + 1, 0, 0.0, f64::INFINITY, None);
            residuals = guess.residuals(structure, &hessian, sizes);
        } else {
            let is_negligible =
                |j: usize| guess.working[j] || (residuals.gradient[j] * sizes[j]).abs() <= 1e-14 * residuals.unit;
            if feasibility <= Point::ROUNDING && (stationarity <= ACCEPTED || (0..n).all(is_negligible)) {
                best = Some(guess.clone());
            }
            // Where the Hessian is singular, steps made of rounding error stop only when it is raised.
            if error > 0.5 * last_error && last_step[0] > 0.9 * last_step[1] {
                shift = f64::max(1e3 * shift, 1e-9);
            }
            if error <= EXACT || shift > 1e-2 || best.is_some() && error > 0.5 * last_error && error <= Point::ROUNDING
            {
                break;
            }
            (last_error, age) = (error, age + 1);
        }
        let Residuals { gradient, scales, .. } = residuals;
        let diagonal = (0..scales.len()).map(|k| if k < n { shift / scales[k].powi(2) } else { 0.0 }).collect_vec();
        let kkt = structure.factor(&hessian, &guess.point.jacobian, &diagonal, scales);
        let Some(kkt) = kkt.filter(|_| revisions <= MOST_REVISIONS) else { break };
        let step = kkt.solve(&[gradient, guess.point.c.clone()].concat());
        let x = nlp.bounds().along(&guess.point.x, -1.0, &step[..n]);
        (0..n).filter(|&j| x[j] != guess.point.x[j] - step[j]).for_each(|j| guess.working[j] = true);
        add(&mut guess.y, -1.0, &step[n..]);
        (guess.point, last_step) = (nlp.at(x), [length(&step[..n]), last_step[0]]);
    }
    best.map(|found| rounded(nlp, found, sizes, if age > QUADRATIC_STEPS { 1e-6 } else { 1e-15 }))
}

/// With the coordinates that are within this `share` of a short decimal moved onto it, if the point is as good there.
fn rounded(nlp: &dyn Nlp, mut found: KktPoint, sizes: &[f64], share: f64) -> KktPoint {
    let KktPoint { point, y, .. } = &found;
    let short = |x: f64, size: f64| {
        let places = 10.0_f64.powi(3 - size.log10().floor().min(3.0) as i32);
        Some((x * places).round() / places + 0.0).filter(|short| (short - x).abs() <= share * size).unwrap_or(x)
    };
    let mut x = zip(&point.x, sizes, short);
    nlp.bounds().project(&mut x);
    if x != point.x {
        let credit: f64 = izip!(y, &point.c, point.magnitudes(nlp.structure()))
            .map(|(y, c, size)| y.abs() * (c.abs() + EXACT * size))
            .sum();
        let there = nlp.at(x);
        // At a cusp, breaking a constraint slightly gains several times what its multiplier says.
        if there.is_feasible(nlp.structure()) && there.f <= point.f + 10.0 * credit + EXACT * point.f.abs() {
            found.point = there;
        }
    }
    found
}

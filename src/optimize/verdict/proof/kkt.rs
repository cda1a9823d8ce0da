//! The Karush-Kuhn-Tucker conditions, proved by intervals. Active constraints, bounds, edges of the domain and kinks
//! are all equations `z(x) = 0`, and a smooth point has none.
//!
//! With each kink's value `s = |z|` as a variable, f is a smooth `F(x, s)`. The Lagrangian `L = F + λ·z` is stationary
//! in `x`, and off a constraint f changes by `s ∂L/∂s - λz` (Griewank and Walther, 2016). Along the constraints it has
//! the curvature of `L`, whose signs are those of the KKT matrix less one of each for each constraint.

use std::cmp::Ordering;

use nalgebra::DMatrix;

use super::krawczyk::{Basis, Linearization};
use super::{PASSING_WORK, Proof};
use crate::interval::{Interval, Jet, Jets, Program, Switch, SwitchKind};
use crate::optimize::Problem;
use crate::optimize::vector::plus;
use crate::optimize::verdict::candidate::Candidate;
use crate::optimize::verdict::finding::Place;

const MOST_NEWTON_STEPS: usize = 4;
/// A stationary point further off than this share of a long move is not the candidate's.
const FAR: f64 = 1e-3;
/// The relative error allowed for in a pseudoinverse.
const INVERSE_ERROR: f64 = 1e-12;

/// A constraint other than a bound: `program <= 0`, or `program = 0`.
pub struct Row {
    pub program: Program,
    pub is_equation: bool,
}

/// The candidate's gradient is that of the Lagrangian of the `active` rows.
pub fn prove(candidate: Candidate, active: &[Row], work: u64) -> Option<Proof> {
    let Candidate { problem, x, g, scales, standard, .. } = candidate;
    let n = x.len();
    let program = problem.objective.symbolic().filter(|formula| !Proof::is_beyond(formula, work))?.program();
    let mut system =
        System { program, active, jets: Jets::new(n), x, held: problem.bounds.held(x, g), switches: Vec::new() };
    if problem.objective.has_kinks() || problem.objective.has_roots() || !active.is_empty() {
        let reach = |i: usize| standard.tolerance() * scales.fine[i] + 4.0 * f64::EPSILON * x[i].abs();
        system.run(&variables((0..n).map(|i| Interval::around(x[i], reach(i)))));
    }
    let multipliers = system.jets.finish().len() + system.held.len() + active.len();

    let mut centre = [x, &vec![0.0; multipliers]].concat();
    if multipliers > 0 {
        let (here, _) = system.linearize(&points(&centre))?;
        centre.splice(n.., least_squares_multipliers(&here, n)?.into_iter().map(Interval::middle));
    }
    let mut steps = 0;
    let (basis, at_centre) = loop {
        let (here, _) = system.linearize(&points(&centre))?;
        let basis = Basis::new(&here)?;
        match basis.newton_step(&here).map(|step| plus(&centre, 1.0, &step)) {
            Some(next) if (0..n).any(|i| (next[i] - x[i]).abs() > FAR * scales.coarse[i]) => return None,
            Some(next) if next != centre && steps < MOST_NEWTON_STEPS => (centre, steps) = (next, steps + 1),
            _ => break (basis, here),
        }
    };
    let unknowns = basis.trial_box(&centre, &at_centre);
    let (_, normal_slopes) = system.linearize(&unknowns).filter(|(over_box, _)| basis.contracts(over_box))?;

    let (enclosure, lambdas) = unknowns.split_at(n);
    let is_inside =
        |i: usize| problem.bounds.of(i).0 <= enclosure[i].low && enclosure[i].high <= problem.bounds.of(i).1;
    (0..n).all(|i| system.held.contains(&i) || is_inside(i)).then_some(())?;
    let mut changes = Vec::new();
    for ((switch, &lambda), slope) in system.switches.iter().zip(lambdas).zip(normal_slopes) {
        changes.push(change_off(switch, lambda, slope)?);
    }
    for (&i, &lambda) in system.held.iter().zip(&lambdas[system.switches.len()..]) {
        let (lower, upper) = problem.bounds.of(i);
        let presses = if x[i] == lower { lambda.is_negative() } else { lambda.is_positive() };
        // There is no move off a variable that is fixed.
        if lower != upper {
            changes.push(presses.then_some(Ordering::Greater)?);
        }
    }
    for (_, lambda) in active.iter().zip(&lambdas[multipliers - active.len()..]).filter(|(row, _)| !row.is_equation) {
        changes.push(lambda.is_positive().then_some(Ordering::Greater)?);
    }
    for (sign, change) in [(1.0, Ordering::Greater), (-1.0, Ordering::Less)] {
        let count = basis.signs.iter().filter(|&&other| other == sign).count();
        changes.extend((count > multipliers).then_some(change));
    }
    // A bound that the gradient does not press may still bar the way down.
    let touches = |i: usize| [enclosure[i].low, enclosure[i].high].iter().any(|&end| problem.bounds.touches(i, end));
    if changes.contains(&Ordering::Less) && (0..n).any(|i| !system.held.contains(&i) && touches(i)) {
        return None;
    }
    let is_edge = |switch: &Switch| !matches!(switch.kind, SwitchKind::Kink | SwitchKind::Cusp { ends_domain: false });
    let place = match &system.switches[..] {
        [] => Place::Interior,
        switches if switches.iter().all(is_edge) => Place::Edge,
        _ => Place::Kink,
    };
    Some(Proof { enclosure: enclosure.to_vec(), place, changes })
}

/// Whether the first-order conditions fail at every point that rounds to `x`. On a kink they ask for zero to lie
/// between the gradients of its sides. `None` if the gradient cannot be enclosed.
pub fn has_a_slope(problem: &Problem, x: &[f64]) -> Option<bool> {
    let n = x.len();
    let program = problem.objective.symbolic().filter(|formula| !Proof::is_beyond(formula, PASSING_WORK))?.program();
    let mut system = System { program, active: &[], jets: Jets::new(n), x, held: Vec::new(), switches: Vec::new() };
    let mut unknowns: Vec<Interval> = x.iter().map(|&x| Interval::decimal(x)).collect();
    program.run(&mut system.jets, &variables(unknowns.iter().copied()));
    let switches = system.jets.finish().len();
    if switches > 0 {
        let (here, _) = system.linearize(&[unknowns.clone(), vec![Interval::ZERO; switches]].concat())?;
        unknowns.extend(least_squares_multipliers(&here, n)?);
    }
    let (here, normal_slopes) = system.linearize(&unknowns)?;
    system.switches.iter().all(|switch| switch.kind == SwitchKind::Kink).then_some(())?;
    here.values.iter().all(|slope| slope.width().is_finite()).then_some(())?;
    let mut normals = unknowns[n..].iter().zip(normal_slopes);
    let tilts = normals.any(|(lambda, slope)| lambda.abs().low > slope.magnitude());
    Some(tilts || here.values[..n].iter().any(|slope| !slope.contains(0.0)))
}

/// Whether f rises or falls on leaving a switch, if it does so on every side. Falling off an edge is a plain slope.
fn change_off(switch: &Switch, lambda: Interval, slope: Interval) -> Option<Ordering> {
    let change = match switch.kind {
        SwitchKind::Kink => (slope + lambda).hull(slope - lambda).sign(),
        SwitchKind::Cusp { ends_domain } => slope.sign().filter(|change| change.is_gt() || !ends_domain),
        SwitchKind::Edge => lambda.is_negative().then_some(Ordering::Greater),
    };
    change.filter(|change| change.is_ne())
}

/// Those that best balance the gradient, given the system with none.
fn least_squares_multipliers(at: &Linearization, n: usize) -> Option<Vec<Interval>> {
    let normals = DMatrix::from_fn(at.values.len() - n, n, |k, i| at.jacobian[i][n + k].middle());
    let pseudoinverse = (&normals * normals.transpose()).lu().solve(&normals)?;
    let term = |(&weight, &slope): (&f64, &Interval)| -slope * Interval::around(weight, INVERSE_ERROR * weight.abs());
    Some(pseudoinverse.row_iter().map(|row| row.iter().zip(&at.values).map(term).sum()).collect())
}

fn points(values: &[f64]) -> Vec<Interval> {
    values.iter().copied().map(Interval::point).collect()
}

fn variables(ranges: impl Iterator<Item = Interval>) -> Vec<Jet> {
    ranges.enumerate().map(|(i, range)| Jet::variable(i, range)).collect()
}

/// The equations `∇ₓL = 0, z = 0` in the point and the multipliers.
struct System<'a> {
    program: &'a Program,
    /// Their equations come last.
    active: &'a [Row],
    jets: Jets,
    x: &'a [f64],
    /// The coordinates at a bound. Their constraints come after those of the switches.
    held: Vec<usize>,
    /// As of the last linearization.
    switches: Vec<Switch>,
}

impl System<'_> {
    /// The objective, and the active rows.
    fn run(&mut self, point: &[Jet]) -> (Jet, Vec<Jet>) {
        let f = self.program.run(&mut self.jets, point);
        (f, self.active.iter().map(|row| row.program.run(&mut self.jets, point)).collect())
    }

    /// Also gives `∂L/∂s` for each switch. `None` where F is not smooth.
    fn linearize(&mut self, unknowns: &[Interval]) -> Option<(Linearization, Vec<Interval>)> {
        let (n, size) = (self.x.len(), unknowns.len());
        let point = variables(unknowns[..n].iter().copied());
        let (f, rows) = self.run(&point);
        self.switches = self.jets.finish();
        let gaps = self.held.iter().map(|&i| point[i].clone().shifted(-Interval::decimal(self.x[i])));
        let levels: Vec<Jet> =
            self.switches.iter().map(|switch| switch.level.clone()).chain(gaps).chain(rows).collect();
        if levels.iter().chain([&f]).any(|jet| !jet.value.is_defined()) || n + levels.len() != size {
            return None;
        }
        let of_lagrangian = |part: &dyn Fn(&Jet) -> Interval| {
            part(&f) + levels.iter().zip(&unknowns[n..]).map(|(level, &lambda)| lambda * part(level)).sum()
        };
        let value = |i: usize| if i < n { of_lagrangian(&|jet| jet.slope(i)) } else { levels[i - n].value };
        let entry = |i: usize, j: usize| match (i.max(j), i.min(j)) {
            (row, _) if row < n => of_lagrangian(&|jet| jet.curvature(i, j)),
            (row, column) if column < n => levels[row - n].slope(column),
            _ => Interval::ZERO,
        };
        let jacobian = (0..size).map(|i| (0..size).map(|j| entry(i, j)).collect()).collect();
        let normal_slopes = (n..n + self.switches.len()).map(|s| of_lagrangian(&|jet| jet.slope(s))).collect();
        Some((Linearization { values: (0..size).map(value).collect(), jacobian }, normal_slopes))
    }
}

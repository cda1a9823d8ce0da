//! The Karush-Kuhn-Tucker conditions, proved by intervals. Bounds, edges of the domain and kinks are all constraints
//! `z(x) = 0`, and a smooth point has none.
//!
//! With each kink's value `s = |z|` as a variable, f is a smooth `F(x, s)`. The Lagrangian `L = F + λ·z` is stationary
//! in `x`, and off a constraint f changes by `s ∂L/∂s - λz` (Griewank and Walther, 2016). Along the constraints it has
//! the curvature of `L`, whose signs are those of the KKT matrix less one of each for each constraint.

use std::cmp::Ordering;

use super::Proof;
use super::krawczyk::{Basis, Linearization};
use crate::interval::{Interval, Jet, Jets, Program, Switch, SwitchKind};
use crate::optimize::vector::plus;
use crate::optimize::verdict::finding::Place;
use crate::optimize::verdict::spot::Spot;

const MOST_NEWTON_STEPS: usize = 4;
/// A stationary point further off than this share of a long move is not the spot's.
const FAR: f64 = 1e-3;

pub fn prove(spot: Spot, work: u64) -> Option<Proof> {
    let Spot { problem, x, g, yardstick, standard, .. } = spot;
    let n = x.len();
    let program = problem.objective.symbolic().filter(|formula| !Proof::is_beyond(formula, work))?.program();
    let mut system = System { program, jets: Jets::new(n), x, held: problem.bounds.held(x, g), switches: Vec::new() };
    if problem.objective.has_kinks() || problem.objective.has_roots() {
        let reach = |i: usize| standard.tolerance() * yardstick.fine[i] + 4.0 * f64::EPSILON * x[i].abs();
        program.run(&mut system.jets, &variables((0..n).map(|i| Interval::around(x[i], reach(i)))));
    }
    let multipliers = system.jets.finish().len() + system.held.len();

    let mut centre = [x, &vec![0.0; multipliers]].concat();
    let mut steps = 0;
    let (basis, at_centre) = loop {
        let (here, _) = system.linearize(&centre.iter().copied().map(Interval::point).collect::<Vec<_>>())?;
        let basis = Basis::new(&here)?;
        match basis.newton_step(&here).map(|step| plus(&centre, 1.0, &step)) {
            Some(next) if (0..n).any(|i| (next[i] - x[i]).abs() > FAR * yardstick.coarse[i]) => return None,
            Some(next) if next != centre && steps < MOST_NEWTON_STEPS => (centre, steps) = (next, steps + 1),
            _ => break (basis, here),
        }
    };
    let unknowns = basis.trial_box(&centre, &at_centre);
    let (_, normal_slopes) = system.linearize(&unknowns).filter(|(over_box, _)| basis.contracts(over_box))?;

    let (enclosure, lambdas) = unknowns.split_at(n);
    let is_inside = |i: usize| problem.bounds.of(i).0 <= enclosure[i].low && enclosure[i].high <= problem.bounds.of(i).1;
    (0..n).all(|i| system.held.contains(&i) || is_inside(i)).then_some(())?;
    let mut changes = Vec::new();
    for ((switch, &lambda), slope) in system.switches.iter().zip(lambdas).zip(normal_slopes) {
        changes.push(change_off(switch, lambda, slope)?);
    }
    for (&i, &lambda) in system.held.iter().zip(&lambdas[system.switches.len()..]) {
        let (lower, upper) = problem.bounds.of(i);
        let presses = if x[i] == lower { lambda.is_negative() } else { lambda.is_positive() };
        changes.push((presses || lower == upper).then_some(Ordering::Greater)?);
    }
    for (sign, change) in [(1.0, Ordering::Greater), (-1.0, Ordering::Less)] {
        let count = basis.signs.iter().filter(|&&other| other == sign).count();
        changes.extend((count > multipliers).then_some(change));
    }
    let is_edge = |switch: &Switch| !matches!(switch.kind, SwitchKind::Kink | SwitchKind::Cusp { ends_domain: false });
    let place = match &system.switches[..] {
        [] => Place::Interior,
        switches if switches.iter().all(is_edge) => Place::Edge,
        _ => Place::Kink,
    };
    Some(Proof { enclosure: enclosure.to_vec(), place, changes })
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

fn variables(ranges: impl Iterator<Item = Interval>) -> Vec<Jet> {
    ranges.enumerate().map(|(i, range)| Jet::variable(i, range)).collect()
}

/// The equations `∇ₓL = 0, z = 0` in the point and the multipliers.
struct System<'a> {
    program: &'a Program,
    jets: Jets,
    x: &'a [f64],
    /// The coordinates at a bound. Their constraints come after those of the switches.
    held: Vec<usize>,
    /// As of the last linearization.
    switches: Vec<Switch>,
}

impl System<'_> {
    /// Also gives `∂L/∂s` for each switch. `None` where F is not smooth.
    fn linearize(&mut self, unknowns: &[Interval]) -> Option<(Linearization, Vec<Interval>)> {
        let (n, size) = (self.x.len(), unknowns.len());
        let point = variables(unknowns[..n].iter().copied());
        let f = self.program.run(&mut self.jets, &point);
        self.switches = self.jets.finish();
        let gaps = self.held.iter().map(|&i| point[i].clone().shifted(-Interval::decimal(self.x[i])));
        let levels: Vec<Jet> = self.switches.iter().map(|switch| switch.level.clone()).chain(gaps).collect();
        if !f.value.is_defined() || n + levels.len() != size {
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

//! The thresholds of formulas: where a domain ends, a denominator vanishes, or a branch changes.
//!
//! They are looked for along lines parallel to the axes, in floating point. That only chooses points;
//! whatever is concluded at one is confirmed in high precision.

use dashu_ratio::RBig;
use itertools::Itertools;

use super::roots::{grid, polish, recognize, zeros};
use crate::calculus::check::conjuncts;
use crate::calculus::check::precise::{Evaluator, Point, Real, relates};
use crate::calculus::derivative;
use crate::diagnostic::{Result, interrupt};
use crate::eval::Formulas;
use crate::expr::{Expr, ExprMap, Function, Node, Signature, Symbol, postorder};

const MAX_GUARDS: usize = 100;
/// The total size of the guards whose zeros may be sought, each counted once for each line and each term of its sums.
const MAX_SCANNED_SIZE: u64 = 5_000_000;
const MAX_SCANS: usize = 400;
const MAX_HUNTS: usize = 8;
const MAX_DESCENT_STEPS: usize = 12;

#[derive(Clone, Debug)]
pub struct Probe {
    coordinates: Vec<f64>,
    /// The coordinate that was moved.
    along: usize,
    pub place: Place,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    /// At a zero of this guard.
    Edge(usize),
    /// Between the zeros of two guards that floating point cannot tell apart.
    Crack(usize, usize),
    Between,
}

pub struct Survey {
    variables: Vec<Symbol>,
    /// Formulas whose sign matters, the inner ones first.
    guards: Vec<(Expr, Formulas)>,
    /// What must hold for the formulas to be defined and the assumptions to be met.
    requirements: Vec<Expr>,
    scans: usize,
    scanned_size: u64,
}

impl Survey {
    /// What must hold for `formula` to be defined. Those of branches and of terms of sums are included.
    pub fn requirements(formula: &Expr) -> Vec<Expr> {
        let of_node = |expr: &Expr| match expr.node() {
            Node::Call(function, args) => function.domain(args),
            Node::Pow(base, exponent) => {
                let number = exponent.as_number();
                match (number.is_some_and(|n| n.allows_negative_base()), number.is_some_and(|n| n.is_negative())) {
                    (true, false) => None,
                    (true, true) => Some(base.with(Function::NotEqual, 0)),
                    (false, false) => Some(Expr::zero().with(Function::LessEqual, base)),
                    (false, true) => Some(Expr::zero().with(Function::Less, base)),
                }
            }
            _ => None,
        };
        let partial = postorder([formula]).into_iter().filter(|expr| !expr.is_total() && !expr.is_constant());
        let is_needed = |requirement: &Expr| {
            sides(requirement).is_some_and(|(relation, gap)| match relation {
                Function::NotEqual => !gap.sign().is_nonzero(),
                Function::Less => !gap.sign().is_negative(),
                _ => !gap.sign().is_nonpositive(),
            })
        };
        partial.filter_map(of_node).filter(is_needed).unique().collect()
    }

    /// With `kinks`, the places where a formula bends or jumps count as thresholds too.
    pub fn new(formulas: &[&Expr], given: &Expr, variables: &[Symbol], kinks: bool) -> Self {
        let requirements = formulas.iter().chain([&given]).flat_map(|formula| Self::requirements(formula));
        let requirements = requirements.chain(conjuncts(given)).unique().collect_vec();
        let bent = if kinks { formulas } else { &[] };
        let guards =
            postorder(requirements.iter().chain(bent.iter().copied())).into_iter().filter_map(|expr| {
                match expr.node() {
                    Node::Call(Function::Atan2, args) => Some(args[0].clone()),
                    Node::Call(function, args) => function.kink(args),
                    _ => None,
                }
            });
        let signature = Signature::scalars(variables.iter().copied());
        let compiled = |guard: Expr| Some((guard.clone(), Formulas::new(&[guard], &signature).ok()?));
        let is_cheap = |guard: &Expr| !guard.is_constant() && size(guard) <= MAX_SCANNED_SIZE;
        let guards = guards.filter(is_cheap).unique().sorted_by_key(Expr::depth).filter_map(compiled).take(MAX_GUARDS);
        Self { variables: variables.to_vec(), guards: guards.collect(), requirements, scans: 0, scanned_size: 0 }
    }

    /// Probes along each of the `movable` variables in turn, moving toward the domain while outside it.
    pub fn walk(&mut self, start: &Point, movable: &[Symbol]) -> Result<Vec<Probe>> {
        let mut base = Probe::at(start);
        let mut probes = Vec::new();
        for _ in 0..if movable.len() > 1 { 4 } else { 1 } {
            let was_inside = self.violation(&base).0 == 0;
            for along in (0..self.variables.len()).filter(|&k| movable.contains(&self.variables[k])).collect_vec() {
                let line = self.line(&Probe { along, ..base.clone() })?;
                if movable.len() > 1 && self.violation(&base).0 > 0 {
                    let candidates = [&base].into_iter().chain(&line).filter(|probe| probe.place == Place::Between);
                    let scored = candidates.map(|probe| (self.violation(probe), probe));
                    let best = scored.min_by(|(a, _), (b, _)| a.0.cmp(&b.0).then(a.1.total_cmp(&b.1)));
                    base = best.map_or(&base, |best| best.1).clone();
                }
                probes.extend(line);
            }
            if was_inside {
                break;
            }
        }
        Ok(probes)
    }

    /// Probes across the zeros that no line from `start` meets, found by descending toward each guard's zero in turn.
    pub fn hunt(&mut self, start: &Point, met: &[Probe]) -> Result<Vec<Probe>> {
        let unmet = (0..self.guards.len()).filter(|&guard| !met.iter().any(|probe| probe.place == Place::Edge(guard)));
        let mut probes = Vec::new();
        for guard in unmet.take(MAX_HUNTS).collect_vec() {
            let mut base = Probe::at(start);
            for along in (0..self.variables.len()).cycle().take(MAX_DESCENT_STEPS) {
                let (formula, formulas) = &self.guards[guard];
                if formula.has_fold() || formula.free_symbols().len() < 2 {
                    break;
                }
                base.along = along;
                let value = |x| formulas.at(&base.moved(x, Place::Between).coordinates)[0];
                let (zeros, dips) = zeros(value, &grid());
                if !zeros.is_empty() {
                    probes.extend(self.line(&base)?);
                    break;
                }
                let lowest = dips.into_iter().min_by(|&a, &b| value(a).abs().total_cmp(&value(b).abs()));
                base.coordinates[along] = lowest.map_or(base.x(), |x| recognize(x, 1e-7).to_f64().value());
            }
        }
        Ok(probes)
    }

    fn line(&mut self, base: &Probe) -> Result<Vec<Probe>> {
        let (mut grid, mut edges, mut dips) = (grid(), Vec::new(), Vec::new());
        let moving = self.variables[base.along];
        for (k, (guard, formulas)) in self.guards.iter().enumerate().filter(|(_, guard)| guard.0.depends_on(moving)) {
            interrupt::check()?;
            (self.scans, self.scanned_size) = (self.scans + 1, self.scanned_size + size(guard));
            if self.scans > MAX_SCANS || self.scanned_size > MAX_SCANNED_SIZE {
                break;
            }
            let (zeros, near_misses) = zeros(|x| formulas.at(&base.moved(x, Place::Between).coordinates)[0], &grid);
            // An outer guard may be defined only just beside the zero of an inner one.
            let beside = zeros.iter().flat_map(|x| [-1e-12, -1e-4, 1e-12, 1e-4].map(|offset| x + x * offset));
            grid = grid.into_iter().chain(beside).sorted_by(f64::total_cmp).dedup().collect();
            edges.extend(zeros.into_iter().map(|x| (x, k)));
            dips.extend(near_misses);
        }
        edges.sort_by(|a, b| a.0.total_cmp(&b.0));
        let ends = edges.iter().map(|edge| edge.0).collect_vec();
        let outside =
            ends.first().zip(ends.last()).into_iter().flat_map(|(a, b)| [a - 1.0 - a.abs(), b + 1.0 + b.abs()]);
        let bounds = ends.iter().copied().chain(outside).sorted_by(f64::total_cmp).tuple_windows();
        let gaps = bounds.filter(|(a, b)| b - a > 1e-14 * a.abs());
        let inner = gaps.flat_map(|(a, b): (f64, f64)| {
            [(0.5, 0.3), (0.1, 0.05), (0.9, 0.05)].map(|(part, slack)| {
                let x = a + part * (b - a);
                recognize(x, (slack * (b - a) / x.abs()).min(0.5)).to_f64().value()
            })
        });
        let between = inner.chain(dips).map(|x| base.moved(x, Place::Between));
        let cracks = edges.iter().tuple_windows().filter(|(a, b)| b.0 - a.0 <= 1e-14 * a.0.abs());
        let cracks = cracks.map(|(a, b)| base.moved(a.0, Place::Crack(a.1, b.1)));
        let probes = between.chain(edges.iter().map(|&(x, guard)| base.moved(x, Place::Edge(guard)))).chain(cracks);
        Ok(probes.filter(|probe| probe.x().is_finite()).sorted_by(|a, b| a.x().abs().total_cmp(&b.x().abs())).collect())
    }

    /// The value of a guard; zero if it is far smaller at an edge than beside it.
    fn value(&self, gap: &Expr, probe: &Probe) -> Option<f64> {
        let (_, formulas) = self.guards.iter().find(|(guard, _)| guard == gap)?;
        let value = formulas.at(&probe.coordinates)[0];
        let beside = || {
            probe.neighbours().map(|near| formulas.at(&near.coordinates)[0].abs()).into_iter().fold(f64::NAN, f64::min)
        };
        Some(if probe.place != Place::Between && value.abs() < 1e-2 * beside() { 0.0 } else { value })
    }

    /// Whether a requirement is met, if it is defined there and was surveyed.
    pub fn meets(&self, requirement: &Expr, probe: &Probe) -> Option<bool> {
        if let Some([a, b]) = requirement.as_call(Function::Or).or(requirement.as_call(Function::And)) {
            let (a, b) = (self.meets(a, probe)?, self.meets(b, probe)?);
            return Some(if requirement.as_call(Function::Or).is_some() { a || b } else { a && b });
        }
        let (relation, gap) = sides(requirement)?;
        Some(relates(relation, self.value(&gap, probe)?.partial_cmp(&0.0)?))
    }

    /// How many requirements fail, and by how much.
    fn violation(&self, probe: &Probe) -> (usize, f64) {
        let failed = self.requirements.iter().filter(|requirement| self.meets(requirement, probe) == Some(false));
        let size = |requirement| sides(requirement).and_then(|(_, gap)| self.value(&gap, probe)).map_or(0.0, f64::abs);
        failed.fold((0, 0.0), |(count, total), requirement| (count + 1, total + size(requirement)))
    }

    /// Whether the formulas are defined at an edge and on neither side of it.
    pub fn is_isolated(&self, probe: &Probe) -> bool {
        let is_inside = |probe: &Probe| self.violation(probe).0 == 0;
        probe.place != Place::Between && is_inside(probe) && !probe.neighbours().iter().any(is_inside)
    }

    /// Whether a probe is at an edge, or else clear of every guard's zero.
    pub fn is_plain(&self, probe: &Probe) -> bool {
        let is_tiny = |(_, formulas): &(Expr, Formulas)| formulas.at(&probe.coordinates)[0].abs() < 1e-8;
        probe.place != Place::Between || !self.guards.iter().any(is_tiny)
    }

    /// The point as floating point has it.
    pub fn rough_point(&self, probe: &Probe) -> Point {
        super::point(&self.variables, |k| recognize(probe.coordinates[k], 2.0 * f64::EPSILON))
    }

    /// The point in high precision. An edge has none if its guard has no zero there after all.
    pub fn point(&self, probe: &Probe, evaluator: &mut Evaluator) -> Option<Point> {
        let mut point = self.rough_point(probe);
        match probe.place {
            Place::Between => Some(point),
            Place::Edge(guard) => self.zero_of(guard, point, probe.along, evaluator),
            Place::Crack(first, second) => {
                let mut end = |guard| {
                    Some(self.zero_of(guard, point.clone(), probe.along, evaluator)?.swap_remove(probe.along).1)
                };
                let (a, b) = (end(first)?, end(second)?);
                evaluator.arithmetic.sub(&a, &b).ok()?.sign().filter(|sign| sign.is_ne())?;
                point[probe.along].1 = Real::Exact((a.to_ratio() + b.to_ratio()) / RBig::from(2));
                Some(point)
            }
        }
    }

    fn zero_of(&self, guard: usize, point: Point, along: usize, evaluator: &mut Evaluator) -> Option<Point> {
        let guard = &self.guards[guard].0;
        // A multiple zero is a simple zero of a derivative.
        let variable = Expr::symbol(self.variables[along]);
        let slopes = std::iter::successors(Some(guard.clone()), |f| derivative(f, &variable).ok());
        slopes.take(4).find_map(|f| {
            let root = polish(&[f], point.clone(), &[along], 6, evaluator)?;
            let sign = evaluator.at(&root).value(guard).ok().as_ref().map(Real::sign)?;
            sign.is_none_or(|sign| sign.is_eq()).then_some(root)
        })
    }
}

impl Probe {
    fn at(point: &Point) -> Self {
        Self { coordinates: point.iter().map(|(_, value)| value.to_f64()).collect(), along: 0, place: Place::Between }
    }

    fn x(&self) -> f64 {
        self.coordinates[self.along]
    }

    fn moved(&self, x: f64, place: Place) -> Self {
        let mut coordinates = self.coordinates.clone();
        coordinates[self.along] = x;
        Self { coordinates, along: self.along, place }
    }

    fn neighbours(&self) -> [Self; 2] {
        let step = 1e-4 * if self.x() == 0.0 { 1.0 } else { self.x().abs() };
        [-step, step].map(|step| self.moved(self.x() + step, Place::Between))
    }
}

/// The operations that one value takes, or more.
fn size(formula: &Expr) -> u64 {
    if !formula.has_fold() {
        return postorder([formula]).len() as u64;
    }
    let mut sizes = ExprMap::<u64>::default();
    for expr in postorder([formula]) {
        let own = expr.children().fold(1, |total: u64, child| total.saturating_add(sizes[child]));
        let terms = if let Node::Fold(fold) = expr.node() { fold.domain.count().unwrap_or(1000) } else { 1 };
        sizes.insert(expr.clone(), own.saturating_mul(terms as u64));
    }
    sizes[formula]
}

/// A relation, and the difference of its sides.
fn sides(requirement: &Expr) -> Option<(Function, Expr)> {
    match requirement.node() {
        Node::Call(relation, args) if relation.is_operator() => Some((*relation, relation.kink(args)?)),
        _ => None,
    }
}

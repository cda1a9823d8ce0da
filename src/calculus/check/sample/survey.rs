//! The thresholds of formulas: where a domain ends, a denominator vanishes, or a branch changes.
//!
//! They are looked for along lines parallel to the axes, in floating point. That only chooses points;
//! whatever is concluded at one is confirmed in high precision.

use dashu_ratio::RBig;
use itertools::Itertools;

use super::probe::{Edge, Place, Probe};
use super::roots::{SIMPLE_NEARBY, Scan, grid, polish, recognize, scan};
use crate::calculus::check::condition::conjuncts;
use crate::calculus::derivative;
use crate::calculus::domain::{as_comparison, requirements};
use crate::calculus::precise::{Evaluator, Point, Real};
use crate::diagnostic::{Result, interrupt};
use crate::eval::Formulas;
use crate::expr::{Expr, ExprMap, Fold, Function, Node, Signature, Symbol, postorder};

const MAX_GUARDS: usize = 100;
/// The total size of the guards whose zeros may be sought, each counted once for each line and each term of its sums.
const MAX_SCANNED_SIZE: u64 = 5_000_000;
const MAX_SCANS: usize = 400;
/// How often a walk goes through all the variables while it is outside the domain.
const MAX_ROUNDS: usize = 4;
const MAX_HUNTS: usize = 8;
const MAX_DESCENT_STEPS: usize = 12;
/// The highest multiplicity of a zero that is refined, and the steps of Newton's method for each try.
const MAX_MULTIPLICITY: usize = 4;
const MAX_NEWTON_STEPS: usize = 6;
/// A guard counts as zero at an edge if it is this much smaller there than beside it.
const DROP_AT_AN_EDGE: f64 = 1e-2;
/// Away from the edges, a guard smaller than this may be zero without having been noticed.
const TINY: f64 = 1e-8;

#[derive(Clone, Copy, PartialEq)]
pub enum Thresholds {
    Domains,
    /// Also the places where a formula bends or jumps.
    DomainsAndKinks,
}

/// A formula whose sign matters.
struct Guard {
    formula: Expr,
    compiled: Formulas,
    size: u64,
}

impl Guard {
    /// What changes sign where this part switches.
    fn formula_of(part: &Expr) -> Option<Expr> {
        match part.node() {
            Node::Call(Function::Atan2, args) => Some(args[0].clone()),
            Node::Call(function, args) => function.kink(args),
            _ => None,
        }
    }

    /// The formula, and those of its factors whose zeros its other factors could keep a hunt from looking for.
    fn with_factors(formula: Expr) -> Vec<Expr> {
        let factors =
            formula.factors().iter().map(Expr::base).filter(|base| base.is_sum() && base.free_symbols().len() > 1);
        [&formula].into_iter().chain(factors).cloned().collect()
    }

    fn new(formula: Expr, signature: &Signature) -> Option<Self> {
        let size = Some(size(&formula, None)).filter(|&size| size <= MAX_SCANNED_SIZE)?;
        Some(Self { compiled: Formulas::new(std::slice::from_ref(&formula), signature).ok()?, formula, size })
    }

    fn at(&self, probe: &Probe) -> f64 {
        self.compiled.at(&probe.coordinates)[0]
    }

    /// On the line through `base`.
    fn along(&self, base: &Probe, x: f64) -> f64 {
        self.at(&base.moved(x, Place::Between))
    }
}

/// How many requirements fail at a probe, and by how much in all.
#[derive(Default)]
struct Violation {
    count: usize,
    amount: f64,
}

pub struct Survey {
    variables: Vec<Symbol>,
    /// The inner ones first.
    guards: Vec<Guard>,
    /// What must hold for the formulas to be defined and the assumptions to be met.
    requirements: Vec<Expr>,
    scans: usize,
    scanned_size: u64,
}

impl Survey {
    pub fn new(formulas: &[&Expr], given: &Expr, variables: &[Symbol], thresholds: Thresholds) -> Self {
        let requirements = formulas.iter().chain([&given]).flat_map(|formula| requirements(formula));
        let requirements = requirements.chain(conjuncts(given)).unique().collect_vec();
        let bent = if thresholds == Thresholds::DomainsAndKinks { formulas } else { &[] };
        let parts = postorder(requirements.iter().chain(bent.iter().copied()));
        let switches = parts
            .into_iter()
            .filter_map(Guard::formula_of)
            .flat_map(Guard::with_factors)
            .filter(|formula| !formula.is_constant())
            .unique();
        let signature = Signature::scalars(variables.iter().copied());
        let guards = switches.sorted_by_key(Expr::depth).filter_map(|formula| Guard::new(formula, &signature));
        let guards = guards.take(MAX_GUARDS).collect();
        Self { variables: variables.to_vec(), guards, requirements, scans: 0, scanned_size: 0 }
    }

    /// Probes along each of the `movable` variables in turn, moving toward the domain while outside it.
    pub fn walk(&mut self, start: &Point, movable: &[Symbol]) -> Result<Vec<Probe>> {
        let axes = self.variables.iter().positions(|variable| movable.contains(variable)).collect_vec();
        let can_turn = axes.len() > 1;
        let mut base = Probe::at(start);
        let mut probes = Vec::new();
        for _ in 0..MAX_ROUNDS {
            let was_inside = self.is_inside(&base);
            for &along in &axes {
                let line = self.line(&Probe { along, ..base.clone() })?;
                if can_turn && !self.is_inside(&base) {
                    base = self.nearest_to_domain(&base, &line).clone();
                }
                probes.extend(line);
            }
            if was_inside || !can_turn {
                break;
            }
        }
        Ok(probes)
    }

    fn nearest_to_domain<'a>(&self, base: &'a Probe, line: &'a [Probe]) -> &'a Probe {
        let candidates = [base].into_iter().chain(line).filter(|probe| !probe.is_special());
        let scored = candidates.map(|probe| (self.violation(probe), probe));
        let best = scored.min_by(|(a, _), (b, _)| a.count.cmp(&b.count).then(a.amount.total_cmp(&b.amount)));
        best.map_or(base, |(_, probe)| probe)
    }

    /// Probes across the zeros that no line from `start` has `met`.
    pub fn hunt(&mut self, start: &Point, met: &[Probe]) -> Result<Vec<Probe>> {
        let unmet = (0..self.guards.len()).filter(|&guard| !met.iter().any(|probe| probe.place == Place::Edge(guard)));
        let bases = unmet.take(MAX_HUNTS).filter_map(|guard| self.descend(&self.guards[guard], start)).collect_vec();
        bases.iter().map(|base| self.line(base)).flatten_ok().collect()
    }

    /// A line that meets a zero of the guard, found by moving one variable at a time to where it is smallest.
    fn descend(&self, guard: &Guard, start: &Point) -> Option<Probe> {
        if guard.formula.has_fold() || guard.formula.free_symbols().len() < 2 {
            return None;
        }
        let mut base = Probe::at(start);
        for along in (0..self.variables.len()).cycle().take(MAX_DESCENT_STEPS) {
            base.along = along;
            let value = |x| guard.along(&base, x);
            let Scan { zeros, dips } = scan(value, &grid());
            if !zeros.is_empty() {
                return Some(base);
            }
            if let Some(lowest) = dips.into_iter().min_by(|&a, &b| value(a).abs().total_cmp(&value(b).abs())) {
                base.coordinates[along] = recognize(lowest, SIMPLE_NEARBY).to_f64().value();
            }
        }
        None
    }

    /// Zeros are sought from the origin outward, and again from where the domain begins if that is far from it.
    fn line(&mut self, base: &Probe) -> Result<Vec<Probe>> {
        let mut probes = self.line_about(base, 0.0)?;
        let nearest = probes.iter().find(|probe| !probe.is_special() && self.is_inside(probe)).map(Probe::x);
        if let Some(centre) = nearest.filter(|x| x.abs() > 1.0 && !self.is_inside(&base.moved(0.0, Place::Between))) {
            let more = self.line_about(base, centre)?;
            let is_new = |probe: &Probe| self.is_inside(probe) && probes.iter().all(|known| known.x() != probe.x());
            probes.extend(more.into_iter().filter(is_new).collect_vec());
        }
        Ok(probes)
    }

    fn line_about(&mut self, base: &Probe, centre: f64) -> Result<Vec<Probe>> {
        let (mut grid, mut edges, mut dips) = (grid(), Vec::new(), Vec::new());
        let moving = self.variables[base.along];
        for (k, guard) in self.guards.iter().enumerate().filter(|(_, guard)| guard.formula.depends_on(moving)) {
            interrupt::check()?;
            self.scans += 1;
            self.scanned_size += guard.size;
            if self.scans > MAX_SCANS || self.scanned_size > MAX_SCANNED_SIZE {
                break;
            }
            let found = scan(|x| guard.along(base, centre + x), &grid);
            // An outer guard may be defined only just beside the zero of an inner one.
            let beside = found.zeros.iter().flat_map(|x| [-1e-12, -1e-4, 1e-12, 1e-4].map(|offset| x + x * offset));
            grid = grid.into_iter().chain(beside).sorted_by(f64::total_cmp).dedup().collect();
            edges.extend(found.zeros.into_iter().map(|x| Edge { x: centre + x, guard: k }));
            dips.extend(found.dips.into_iter().map(|x| centre + x));
        }
        Ok(base.spread(edges, dips))
    }

    /// The value of a guard, if it is one.
    fn value(&self, formula: &Expr, probe: &Probe) -> Option<f64> {
        let guard = self.guards.iter().find(|guard| guard.formula == *formula)?;
        let value = guard.at(probe);
        let beside = || probe.neighbours().iter().map(|near| guard.at(near).abs()).fold(f64::NAN, f64::min);
        Some(if probe.is_special() && value.abs() < DROP_AT_AN_EDGE * beside() { 0.0 } else { value })
    }

    /// Whether a requirement is met, if it is defined there and was surveyed.
    pub fn meets(&self, requirement: &Expr, probe: &Probe) -> Option<bool> {
        match requirement.node() {
            Node::Call(Function::And, parts) => Some(self.meets(&parts[0], probe)? & self.meets(&parts[1], probe)?),
            Node::Call(Function::Or, parts) => Some(self.meets(&parts[0], probe)? | self.meets(&parts[1], probe)?),
            _ => {
                let (relation, gap) = as_comparison(requirement)?;
                Some(relation.holds_for(self.value(&gap, probe)?.partial_cmp(&0.0)?))
            }
        }
    }

    pub fn fails(&self, requirement: &Expr, probe: &Probe) -> bool {
        self.meets(requirement, probe) == Some(false)
    }

    fn is_inside(&self, probe: &Probe) -> bool {
        !self.requirements.iter().any(|requirement| self.fails(requirement, probe))
    }

    fn violation(&self, probe: &Probe) -> Violation {
        let mut violation = Violation::default();
        for requirement in self.requirements.iter().filter(|requirement| self.fails(requirement, probe)) {
            violation.count += 1;
            violation.amount +=
                as_comparison(requirement).and_then(|(_, gap)| self.value(&gap, probe)).map_or(0.0, f64::abs);
        }
        violation
    }

    /// Whether the formulas are defined at an edge and on neither side of it.
    pub fn is_isolated(&self, probe: &Probe) -> bool {
        probe.is_special() && self.is_inside(probe) && !probe.neighbours().iter().any(|near| self.is_inside(near))
    }

    /// Whether a probe is at an edge, or else clear of every guard's zero.
    pub fn is_plain(&self, probe: &Probe) -> bool {
        probe.is_special() || !self.guards.iter().any(|guard| guard.at(probe).abs() < TINY)
    }

    /// The point as floating point has it.
    pub fn rough_point(&self, probe: &Probe) -> Point {
        super::exact_point(&self.variables, &probe.coordinates, 0.0)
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
                evaluator.arithmetic.sub(&a, &b).ok().filter(Real::is_certainly_nonzero)?;
                point[probe.along].1 = Real::Exact((a.to_ratio() + b.to_ratio()) / RBig::from(2));
                Some(point)
            }
        }
    }

    fn zero_of(&self, guard: usize, point: Point, along: usize, evaluator: &mut Evaluator) -> Option<Point> {
        let guard = &self.guards[guard].formula;
        // A multiple zero is a simple zero of a derivative.
        let variable = Expr::symbol(self.variables[along]);
        let slopes = std::iter::successors(Some(guard.clone()), |f| derivative(f, &variable).ok());
        slopes.take(MAX_MULTIPLICITY).find_map(|f| {
            let root = polish(&[f], point.clone(), &[along], MAX_NEWTON_STEPS, evaluator)?;
            (!evaluator.at(&root).value(guard).ok()?.is_certainly_nonzero()).then_some(root)
        })
    }
}

/// The operations that one value takes, or more, if a sum of unknown length has so many `terms`.
pub fn size(formula: &Expr, terms: Option<u64>) -> u64 {
    const GUESSED_TERMS: u64 = 1000;
    if !formula.has_fold() {
        return postorder([formula]).len() as u64;
    }
    let mut sizes = ExprMap::<u64>::default();
    for expr in postorder([formula]) {
        let own = expr.children().fold(1, |total: u64, child| total.saturating_add(sizes[child]));
        let count = |fold: &Fold| fold.domain.count().map_or(terms.unwrap_or(GUESSED_TERMS), |count| count as u64);
        sizes.insert(expr.clone(), own.saturating_mul(expr.as_fold().map_or(1, count)));
    }
    sizes[formula]
}

//! Global minima. Local searches find the points, and a search over boxes proves that nothing is lower.

mod bound;
mod model;
mod relaxation;
mod search;
mod wording;

use itertools::Itertools;

pub use model::Model;
pub use search::Search;

use super::convexity::is_convex_problem;
use super::exact;
use super::region::{Region, centre, points};
use crate::diagnostic::{Result, interrupt};
use crate::expr::Signature;
use crate::interval::{Enclosures, Graph, Interval, Ranges, Regularity};
use crate::optimize::methods::leap::Leap;
use crate::optimize::minimize::{Tally, minimize_counting};
use crate::optimize::{Evidence, Problem, Run, Status};

/// A minimum is global once no point can be lower by this share of its size, which counts as at least 1.
pub const GAP: f64 = 1e-6;
/// The operations allowed without `globally`, and with it.
pub const SHORT_WORK: u64 = 1_500_000;
pub const LONG_WORK: u64 = 2_000_000_000;
/// The least work allowed for telling the minimizers apart.
const ISOLATING_WORK: u64 = 150_000;
const MOST_MINIMIZERS: usize = 100;
const MOST_LOCAL_STEPS: u64 = 80;
/// The share of each coordinate by which a local solution may miss its constraints.
const FEASIBILITY: f64 = 1e-9;

/// What is known of the objective over the whole feasible set.
pub enum Extent {
    /// Nothing: the problem is too large to search, or no search was asked for.
    Local,
    /// A local minimum is a global one.
    Convex {
        lower_bound: Option<f64>,
    },
    Searched(Searched),
}

pub struct Searched {
    pub lower_bound: f64,
    pub is_global: bool,
    pub boxes: u64,
    /// Whether the limit on work or memory ended the search.
    pub is_at_limit: bool,
    /// The points that tie for the minimum, if there are several and they were told apart.
    pub minimizers: Vec<Vec<f64>>,
}

impl Extent {
    /// Of a run from a start.
    pub fn by_convexity(run: &Run, problem: &Problem) -> Self {
        let evidence = run.verdict().evidence.as_ref().filter(|&evidence| *evidence != Evidence::Sampled);
        let Some(evidence) = evidence.filter(|_| run.has_succeeded() && is_convex_problem(problem)) else {
            return Self::Local;
        };
        let range =
            evidence.enclosure().zip(problem.objective.symbolic()).map(|(x, f)| f.program().run(&mut Ranges, x));
        Self::Convex { lower_bound: range.map(|range| range.low).filter(|low| low.is_finite()) }
    }

    pub fn is_global(&self) -> bool {
        matches!(self, Self::Convex { .. } | Self::Searched(Searched { is_global: true, .. }))
    }

    pub fn lower_bound(&self) -> Option<f64> {
        match self {
            Self::Local => None,
            Self::Convex { lower_bound } => *lower_bound,
            Self::Searched(searched) => Some(searched.lower_bound),
        }
    }
}

/// Improves on a `first` local search, within so many operations. `solve` is the local search that gives the result.
pub fn globally(
    problem: &Problem,
    first: Result<Run>,
    work: u64,
    solve: impl Fn(&[f64]) -> Result<Run>,
) -> Result<(Run, Extent)> {
    let mut known = Extent::Local;
    if let Ok(run) = &first {
        known = Extent::by_convexity(run, problem);
        let is_closed =
            known.lower_bound().is_some_and(|lower| run.value() - lower <= GAP * run.value().abs().max(1.0));
        if is_closed || matches!(run.status(), Status::Infeasible | Status::Interrupted | Status::Limit) {
            return Ok((first?, known));
        }
    }
    let Some((model, mut parts)) = Model::of(problem).and_then(|model| Parts::new(&model).map(|parts| (model, parts)))
    else {
        return Ok((first?, known));
    };
    if let Ok(run) = &first {
        parts.start_from(run, value_of(&model, run).is_some());
    }
    parts.close_gap(work, problem);
    let ties = if parts.is_closed() { parts.isolate() } else { Vec::new() };
    parts.close_gap(work, problem);

    // After Ctrl-C the best point is still worth its short local search.
    let polished =
        |x: &[f64]| if interrupt::requested() { interrupt::postponed(|| descend(problem, x)) } else { solve(x) };
    let is_beaten = |run: &Run| {
        !run.has_succeeded()
            || value_of(&model, run).is_none()
            || parts.best_value() < run.value() - search::TIE * run.value().abs()
    };
    let second =
        parts.best_point().filter(|_| first.as_ref().ok().is_none_or(is_beaten)).and_then(|x| polished(&x).ok());
    let lower_bound = parts.lower_bound();
    let is_global =
        |run: &Run| value_of(&model, run).is_some_and(|value| value - lower_bound <= GAP * value.abs().max(1.0));
    // Far along an asymptote, a point is within the gap too.
    let is_attained = |run: &Run| {
        let is_isolated = !ties.is_empty() && ties.iter().flatten().all(|x| x.is_bounded());
        run.has_succeeded() && (is_isolated || matches!(run.verdict().evidence, Some(Evidence::Proved(_))))
    };
    let opening = first.as_ref().ok().cloned();
    let mut run = match (first, second) {
        (Ok(first), Some(second))
            if first.status() == Status::Unbounded && !(is_attained(&second) && is_global(&second)) =>
        {
            first
        }
        (Ok(first), Some(second)) if value_of(&model, &first).is_some_and(|_| first.value() < second.value()) => first,
        (Ok(first), Some(second)) if first.has_succeeded() && value_of(&model, &second).is_none() => first,
        // The lower value is no limit of f if it belongs to the excluded end alone.
        (Ok(first), Some(second))
            if first.has_succeeded() && second.is_ruled_out() && !problem.is_continuous_at(second.point()) =>
        {
            first
        }
        (_, Some(second)) => second,
        (first, None) => first?,
    };
    run.prove();
    let is_global = run.status() != Status::Unbounded && is_global(&run);
    if known.is_global() && !is_global {
        return Ok((run, known));
    }
    let tied = if is_global && ties.len() > 1 { tied_runs(&run, &ties, &solve) } else { Vec::new() };
    if let Some(allowed) = tied.first().filter(|_| run.is_ruled_out()) {
        run = allowed.clone();
        run.prove();
    }
    if let Some(opening) = opening.filter(|opening| opening.point() != run.point()) {
        run = continued(opening, &run);
    }
    let minimizers = tied.iter().map(|run| run.point().to_vec()).collect();
    let boxes = parts.0.iter().map(|part| part.1.boxes).sum();
    let is_at_limit = parts.work() >= work || parts.0.iter().any(|part| part.1.is_full());
    Ok((run, Extent::Searched(Searched { lower_bound, is_global, boxes, is_at_limit, minimizers })))
}

/// One run that shows the whole way: the first local search, and a leap from there to where the `last` ended.
fn continued(mut first: Run, last: &Run) -> Run {
    // A search that failed may have gone very far.
    if !first.has_succeeded() && first.back(first.t()).is_err() {
        return last.clone();
    }
    let reason = "the lowest point found by a search over boxes";
    first.switch(Box::new(Leap::new(first.method(), last.point().to_vec(), reason)));
    interrupt::postponed(|| first.descend(1));
    first.confine(last.problem().bounds.clone());
    first.conclude(last.verdict().clone());
    if first.point() == last.point() { first } else { last.clone() }
}

/// A bound above the objective at a run's point, if that point is feasible.
fn value_of(model: &Model, run: &Run) -> Option<f64> {
    let (graph, mut at) = (Graph::new(&model.formulas(), &model.variables)?, Enclosures::default());
    // An active constraint is met only to within rounding, so the point is given that much room.
    let room = |&x: &f64| {
        Interval::around(x, if run.has_succeeded() { FEASIBILITY * (x.abs() + FEASIBILITY.sqrt()) } else { 0.0 })
    };
    graph.enclose(&run.point().iter().map(room).collect_vec(), &mut at);
    let holds = |(k, row): (usize, &(_, bool))| match graph.range(&at, k + 1) {
        value if run.has_succeeded() => value.low <= 0.0 && (!row.1 || value.high >= 0.0),
        value => value.is_zero() || !row.1 && value.high <= 0.0,
    };
    model.rows.iter().enumerate().all(holds).then_some(())?;
    graph.enclose(&points(run.point()), &mut at);
    let value = graph.range(&at, 0);
    if graph.regularity(&at) <= Regularity::Defined && value.width() <= 0.01 * GAP {
        return Some(value.high);
    }
    // At a cusp or an edge, rounding the constants costs half the digits.
    let point: Vec<_> = run.point().iter().map(|&x| exact::fraction(x)).collect::<Option<_>>()?;
    Some(Interval::of_constant(&exact::at(&model.objective, &model.variables, &point)?)?.high)
}

/// The distinct ends of local searches from the clusters, that are as low as the run.
fn tied_runs(run: &Run, clusters: &[Region], solve: &impl Fn(&[f64]) -> Result<Run>) -> Vec<Run> {
    let is_tied =
        |other: &Run| other.has_succeeded() && other.value() <= run.value() + 1e-9 * run.value().abs().max(1e-6);
    let ends = clusters.iter().filter_map(|cluster| solve(&cluster.iter().map(|&x| centre(x)).collect_vec()).ok());
    let mut found: Vec<Run> = Vec::new();
    for end in ends.filter(|end| is_tied(end) && !end.is_ruled_out()) {
        let is_same =
            |other: &Run| other.point().iter().zip(end.point()).all(|(a, b)| (a - b).abs() <= 1e-4 * a.abs().max(1.0));
        if !found.iter().any(is_same) {
            found.push(end);
        }
    }
    found
}

fn descend(problem: &Problem, start: &[f64]) -> Result<Run> {
    minimize_counting(problem, start, None, &Tally::new(Some(MOST_LOCAL_STEPS)))
}

/// A search for each independent part of a problem, with its coordinates.
struct Parts(Vec<(Vec<usize>, Search)>);

impl Parts {
    fn new(model: &Model) -> Option<Self> {
        model
            .separated()
            .into_iter()
            .map(|(own, part)| Some((own, Search::new(part)?)))
            .collect::<Option<_>>()
            .map(Self)
    }

    fn start_from(&mut self, run: &Run, is_feasible: bool) {
        for (own, search) in &mut self.0 {
            let x = own.iter().map(|&j| run.point()[j]).collect_vec();
            let (value, regularity) = search.bounder.graph.over(&points(&x));
            if is_feasible && regularity <= Regularity::Defined {
                search.offer(value.high, x.clone());
            }
            search.try_point(x);
        }
    }

    fn work(&self) -> u64 {
        self.0.iter().map(|part| part.1.work).sum()
    }

    fn best_value(&self) -> f64 {
        self.0.iter().map(|part| part.1.best_value()).sum()
    }

    fn lower_bound(&self) -> f64 {
        self.0.iter().map(|part| Interval::new(part.1.lower_bound().min(f64::MAX), f64::INFINITY)).sum::<Interval>().low
    }

    fn is_closed(&self) -> bool {
        self.best_value().is_finite()
            && self.best_value() - self.lower_bound() <= GAP * self.best_value().abs().max(1.0)
    }

    fn best_point(&self) -> Option<Vec<f64>> {
        let coordinates: Vec<_> =
            self.0.iter().map(|(own, search)| Some(own.iter().zip(&search.best.as_ref()?.1))).collect::<Option<_>>()?;
        Some(coordinates.into_iter().flatten().sorted_by_key(|(j, _)| **j).map(|(_, &x)| x).collect())
    }

    /// Each part has an equal share of the gap, whose size is known only once all have been searched.
    fn close_gap(&mut self, work: u64, whole: &Problem) {
        let count = self.0.len();
        for k in (0..count).cycle().take(if count == 1 { 1 } else { 2 * count }) {
            let others: f64 =
                self.0.iter().enumerate().filter(|(i, _)| *i != k).map(|(_, part)| part.1.best_value()).sum();
            let others = if others.is_finite() { others } else { 0.0 };
            let goal = |best: f64| best - 0.9 * GAP * (best + others).abs().clamp(1.0, f64::MAX) / count as f64;
            let share = work.saturating_sub(self.work()) / (count - k) as u64;
            let search = &mut self.0[k].1;
            let model = search.bounder.model.clone();
            let problem = std::cell::LazyCell::new(|| if count == 1 { Some(whole.clone()) } else { posed(&model) });
            let descent = |start: &[f64]| {
                let run = descend(problem.as_ref()?, start).ok()?;
                Some((value_of(&model, &run)?, run.point().to_vec()))
            };
            // In one variable the centres of the boxes get there sooner.
            let is_worthwhile = model.variables.len() > 1 || !model.rows.is_empty();
            search.advance(goal, search.work + share, is_worthwhile.then_some(&descent));
        }
    }

    /// A small box around each point that ties with the best; none if they could not be told apart.
    fn isolate(&mut self) -> Vec<Region> {
        let work = (ISOLATING_WORK + self.work() / 4) / self.0.len() as u64;
        let found = self.0.iter_mut().map(|part| part.1.isolate(work)).collect_vec();
        let Some(found) = found.into_iter().collect::<Option<Vec<_>>>() else { return Vec::new() };
        if found.iter().map(Vec::len).fold(1, usize::saturating_mul) > MOST_MINIMIZERS {
            return Vec::new();
        }
        let joined = |choice: Vec<Region>| {
            let ranges = self.0.iter().zip(choice).flat_map(|(part, region)| part.0.iter().zip(region));
            ranges.sorted_by_key(|(j, _)| **j).map(|(_, range)| range).collect()
        };
        found.into_iter().multi_cartesian_product().map(joined).collect()
    }
}

/// A part as a problem for the local methods.
fn posed(model: &Model) -> Option<Problem> {
    let signature = Signature::scalars(model.variables.iter().copied());
    Problem::of_formulas(&model.objective, &model.rows, &signature, |j| (model.limits[j].low, model.limits[j].high))
        .ok()
}

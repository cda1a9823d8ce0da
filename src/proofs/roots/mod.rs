//! Every root of a square system in a region, each proved, and the places that could not be settled.

mod multiple;
pub mod newton;
pub mod period;
mod search;
pub mod stationary;

use std::cmp::Ordering;

use itertools::{Itertools, izip};

pub use search::Root;

use super::exact::{self, candidates, vanishes};
use super::region::{Region, clusters, flattened, intersection, is_within, overlap};
use crate::calculus::{self, degree, numerator, precise};
use crate::diagnostic::{Error, Result, interrupt};
use crate::expr::{Expr, Function, Signature, Symbol, Value, by_definitions};
use crate::interval::{Graph, Interval, Regularity};
use search::Search;

/// The operations allowed within a bounded region, and otherwise.
pub const BOUNDED_WORK: u64 = 100_000_000;
pub const OPEN_WORK: u64 = 1_000_000;
/// Multiple roots are looked for after this much, and then each time that the work has grown eightfold.
const FIRST_PAUSE: u64 = 20_000;
const MOST_UNKNOWNS: usize = 30;
/// Exact algebra goes first for a system with at most this many solutions, by Bézout's theorem.
const FEW_SOLUTIONS: u64 = 4;

#[derive(Default)]
pub struct Roots {
    /// In rising order.
    pub found: Vec<Root>,
    /// Where there may be others.
    pub unsettled: Vec<Region>,
    /// If set, the roots are those from 0 up to it, and the rest differ from them by its multiples.
    pub period: Option<Expr>,
}

impl Root {
    /// Exact where that is known.
    pub fn coordinates(&self) -> Vec<Expr> {
        self.exact.clone().unwrap_or_else(|| self.numbers().into_iter().map(Expr::float).collect())
    }

    pub fn numbers(&self) -> Vec<f64> {
        self.enclosure.iter().map(|x| if x.contains(0.0) { 0.0 } else { x.middle() }).collect()
    }

    fn of_constants(point: Vec<Expr>) -> Option<Self> {
        let is_exact = point.iter().all(Expr::is_exact);
        let enclose = |x: &Expr| Interval::of_constant(x).map(|x| if is_exact { x } else { x.widened().widened() });
        let enclosure: Region = point.iter().map(enclose).collect::<Option<_>>()?;
        Some(Self { zone: enclosure.clone(), enclosure, exact: is_exact.then_some(point) })
    }
}

impl Roots {
    /// Leaves out those where `row` is 0. One that is too near to tell becomes unsettled.
    pub fn keep_below_zero(&mut self, row: &Expr, unknowns: &[Symbol]) {
        let graph = Graph::new(std::slice::from_ref(row), unknowns);
        for root in std::mem::take(&mut self.found) {
            let exactly = root.exact.as_ref().and_then(|x| precise::sign(&exact::at(row, unknowns, x)?));
            match exactly.or_else(|| graph.as_ref()?.over(&root.enclosure).0.sign()) {
                Some(Ordering::Less) => self.found.push(root),
                Some(_) => {}
                None => self.unsettled.push(root.enclosure),
            }
        }
    }

    pub fn is_complete(&self) -> bool {
        self.unsettled.is_empty()
    }

    /// A vector, or for several unknowns the rows of a matrix.
    pub fn value(&self, unknowns: usize) -> Value {
        calculus::as_value(self.found.iter().map(Root::coordinates).collect(), unknowns)
    }

    /// Keeps those in the region. One that may lie on either side of its edge is unsettled, unless it is exact.
    fn within(mut self, region: &[Interval]) -> Self {
        self.found.retain(|root| overlap(&root.enclosure, region));
        let doubtful = self.found.extract_if(.., |root| root.exact.is_none() && !is_within(&root.enclosure, region));
        self.unsettled.extend(doubtful.map(|root| root.enclosure));
        // Around a singular root, rounding leaves many specks that are better given as one place.
        let reach = |x: Interval| if x.is_bounded() { 1e-7 * x.magnitude().max(1.0) } else { 0.0 };
        self.unsettled =
            clusters(self.unsettled.iter().filter_map(|part| intersection(part, region)), reach, usize::MAX);
        // Coordinates that may be equal are ordered by the next.
        let coarse = |root: &Root| root.numbers().into_iter().map(|x| f64::from(x as f32)).chain(root.numbers());
        self.found.sort_by(|a, b| {
            izip!(coarse(a), coarse(b)).fold(std::cmp::Ordering::Equal, |order, (a, b)| order.then(a.total_cmp(&b)))
        });
        self
    }
}

/// By exact algebra or by intervals, whichever suits. With no bounds, a periodic equation is solved in one period.
pub fn solve(equations: &[Expr], unknowns: &[Symbol], region: &[Interval], work: u64) -> Result<Roots> {
    let by_algebra = || {
        let points = calculus::solve(equations, unknowns).ok()?.points;
        let found = points.into_iter().map(Root::of_constants).collect::<Option<_>>()?;
        Some(Roots { found, ..Roots::default() }.within(region))
    };
    let solutions = equations.iter().try_fold(1, |all: u64, f| Some(all.saturating_mul(degree(f, unknowns)?)));
    let is_small =
        unknowns.len() == 1 || equations.len() != unknowns.len() || solutions.is_some_and(|n| n <= FEW_SOLUTIONS);
    if let Some(roots) = is_small.then(by_algebra).flatten() {
        return Ok(roots);
    }
    let roots = by_intervals(equations, unknowns, region, work)?;
    let roots = (!is_small && !roots.is_complete()).then(by_algebra).flatten().unwrap_or(roots);
    interrupt::check().map(|()| roots)
}

pub fn by_intervals(equations: &[Expr], unknowns: &[Symbol], region: &[Interval], work: u64) -> Result<Roots> {
    with_least_period(equations, unknowns, region, work, &[1, -1])
}

/// A shift counts as a period if it multiplies the equation by one of the `signs`.
fn with_least_period(
    equations: &[Expr],
    unknowns: &[Symbol],
    region: &[Interval],
    work: u64,
    signs: &[i32],
) -> Result<Roots> {
    let original = equations.first();
    let equations = prepared(equations, unknowns)?;
    let ([f], &[x]) = (&equations[..], unknowns) else {
        return Ok(searched(&equations, unknowns, region, work)?.within(region));
    };
    let Some(mut period) = period::period(f, x).filter(|_| region == [Interval::ENTIRE]) else {
        return Ok(in_one_unknown(f, x, region, work)?.within(region));
    };
    let mut roots = in_one_period(f, x, &period, work)?;
    for parts in [2, 2, 3, 5] {
        let shorter = &period / parts;
        let (count, length) = (roots.found.len(), calculus::value(&shorter)?);
        let kept = count / parts as usize;
        let repeats = |k: usize| {
            (roots.found[k + kept].enclosure[0].middle() - roots.found[k].enclosure[0].middle() - length).abs()
                < 1e-6 * length
        };
        let may_repeat =
            roots.is_complete() && kept > 0 && count % parts as usize == 0 && (0..count - kept).all(repeats);
        if may_repeat && original.is_some_and(|f| signs.iter().any(|&sign| period::repeats(f, x, &shorter, sign))) {
            roots.found.truncate(kept);
            period = shorter;
        }
    }
    Ok(Roots { period: Some(period).filter(|_| !roots.found.is_empty() || !roots.is_complete()), ..roots })
}

/// From 0, up to but without the period.
fn in_one_period(f: &Expr, x: Symbol, period: &Expr, work: u64) -> Result<Roots> {
    let region = [Interval::ZERO.hull(Interval::of_constant(period).unwrap_or(Interval::NONNEGATIVE))];
    let mut roots = in_one_unknown(f, x, &region, work)?;
    if vanishes(f, &[x], &[Expr::zero()]) {
        let end = Interval::of_constant(period).unwrap_or(Interval::ZERO);
        roots.found.retain(|root| {
            !(root.exact.as_deref() == Some(std::slice::from_ref(period)) || end.is_within(root.zone[0]))
        });
    }
    Ok(roots.within(&region))
}

pub fn is_searchable(equations: &[Expr], unknowns: &[Symbol]) -> bool {
    prepared(equations, unknowns).is_ok()
}

/// With sums written out, and less the coefficients, powers and absolute values that do not move the roots.
fn prepared(equations: &[Expr], unknowns: &[Symbol]) -> Result<Vec<Expr>> {
    let refuse = |why: String| Error::new("`solve` cannot find every solution of this").hint(why);
    if let Some(other) = equations.iter().flat_map(Expr::free_symbols).find(|symbol| !unknowns.contains(symbol)) {
        return Err(refuse(format!(
            "it has no formula for them; give `{other}` a value, and it finds them as numbers"
        )));
    } else if equations.len() != unknowns.len() || unknowns.len() > MOST_UNKNOWNS {
        return Err(refuse(format!(
            "it has no formula for them, and a search needs one equation for each of at most {MOST_UNKNOWNS} unknowns"
        )));
    }
    let simple = |factor: &Expr| {
        let base = if factor.exponent().as_integer() > Some(0) { factor.base() } else { factor };
        base.as_call(Function::Abs).map_or(base, |inner| &inner[0]).clone()
    };
    let signature = Signature::scalars(unknowns.iter().copied());
    let prepare = |f: &Expr| {
        let flat = flattened(f, &signature)?.formula;
        let f = Expr::product(
            flat.factors().iter().filter(|factor| factor.as_number().is_none() || factor.is_zero()).map(simple),
        );
        Graph::new(std::slice::from_ref(&f), unknowns).map(|_| f)
    };
    let prepared = equations.iter().map(prepare).collect::<Option<_>>();
    prepared.ok_or_else(|| refuse("its sums are too long to search, or one of its constants has no value".into()))
}

/// Beside a pole or a 0/0 no range helps, so the denominators are cleared if that settles more.
fn in_one_unknown(f: &Expr, x: Symbol, region: &[Interval], work: u64) -> Result<Roots> {
    use Function::{Cot, Coth, Csc, Csch, Sec, Tan};
    let direct = |work| searched(std::slice::from_ref(f), &[x], region, work);
    let written_out = by_definitions(f, |function| matches!(function, Tan | Cot | Sec | Csc | Coth | Csch))?;
    let cleared = numerator(&written_out);
    let graphs = Graph::new(std::slice::from_ref(f), &[x]).zip(Graph::new(std::slice::from_ref(&cleared), &[x]));
    let Some((graph, _)) = graphs.filter(|_| cleared != written_out) else { return direct(work) };
    let first = direct(work.min(FIRST_PAUSE * 8))?;
    if first.is_complete() {
        return Ok(first);
    }
    let mut roots = searched(&[cleared], &[x], region, work)?;
    for root in std::mem::take(&mut roots.found) {
        let value = root.exact.as_ref().and_then(|point| exact::at(f, &[x], point));
        match graph.over(&root.enclosure).1 {
            regularity if regularity <= Regularity::Defined => roots.found.push(root),
            Regularity::Empty => {}
            _ if value.as_ref().is_some_and(calculus::is_undefined) => {}
            _ if value.as_ref().is_some_and(Expr::is_zero) => roots.found.push(root),
            _ => roots.unsettled.push(root.enclosure),
        }
    }
    Ok(if roots.is_complete() { roots } else { direct(work)? })
}

fn searched(equations: &[Expr], unknowns: &[Symbol], region: &[Interval], work: u64) -> Result<Roots> {
    let Some(graph) = Graph::new(equations, unknowns) else {
        return Ok(Roots { unsettled: vec![region.to_vec()], ..Roots::default() });
    };
    let (mut search, mut pause) = (Search::new(graph, region), FIRST_PAUSE);
    loop {
        search.advance(pause.min(work))?;
        let mut has_settled = false;
        if let ([f], &[x]) = (equations, unknowns) {
            for cluster in search.unsettled() {
                let is_new = |root: &Root| search.roots.iter().all(|other| other.exact != root.exact);
                if let Some(root) = multiple::exact_root(f, x, cluster[0]).filter(is_new) {
                    search.settle(root);
                    has_settled = true;
                }
            }
        }
        if !has_settled && search.is_over() || search.work >= work {
            break;
        }
        pause = pause.saturating_mul(8);
    }
    let (unsettled, mut found) = (search.unsettled(), search.roots);
    let exact_in = |region: &[Interval]| {
        let mut points = region.iter().map(|&x| candidates(x).collect_vec()).multi_cartesian_product().take(4);
        points.find(|point| equations.iter().all(|f| vanishes(f, unknowns, point)))
    };
    for root in found.iter_mut().filter(|root| root.exact.is_none()) {
        interrupt::check()?;
        // The guess is that root only if it lies where there is no other.
        let guess = exact_in(&root.enclosure).and_then(Root::of_constants);
        root.exact = guess.filter(|guess| is_within(&guess.enclosure, &root.zone)).and_then(|guess| guess.exact);
    }
    // A singular root is still worth listing, though there may be more beside it.
    for root in unsettled.iter().filter_map(|cluster| Root::of_constants(exact_in(cluster)?)) {
        if found.iter().all(|other| !overlap(&other.enclosure, &root.enclosure)) {
            found.push(root);
        }
    }
    interrupt::check().map(|()| Roots { found, unsettled, period: None })
}

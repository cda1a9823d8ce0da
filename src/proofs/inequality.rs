//! The set where a condition on one unknown holds, by a sign chart: its truth can change only at the roots of its
//! comparisons, the edges of its domain and its jumps.

use itertools::Itertools;

use super::exact;
use super::region::{bounded_by, flattened};
use super::roots::{self, Root, period::period};
use crate::calculus::check::{conjuncts, is_zero};
use crate::calculus::domain::{as_comparison, requirements, strict_requirements};
use crate::calculus::{expand, is_undefined};
use crate::diagnostic::Result;
use crate::expr::{Expr, Function, Node, Signature, Symbol, postorder, rewrite};
use crate::interval::{Graph, Interval, Regularity};

const MOST_KINKS: usize = 6;

/// An end of an interval, and whether it belongs to it. `None` is infinite.
pub type End = Option<(Root, bool)>;

pub struct SolutionSet {
    /// In rising order.
    pub intervals: Vec<[End; 2]>,
    /// If set, they are those from 0 up to it, and repeat.
    pub period: Option<Expr>,
}

/// A point where the truth may change, with the formulas that are 0 there.
struct Breakpoint {
    root: Root,
    zeros: Vec<Expr>,
}

/// What is at most 0 where `given` holds, and whether it is 0. Other kinds of condition are left out.
pub fn rows(given: &Expr) -> Vec<(Expr, bool)> {
    let comparisons = conjuncts(given).into_iter().filter_map(|condition| as_comparison(&condition));
    comparisons
        .filter(|row| row.0 != Function::NotEqual)
        .map(|(relation, gap)| (gap, relation == Function::Equal))
        .collect()
}

/// `None` if some part of the line could not be settled.
pub fn solve(condition: &Expr, x: Symbol, work: u64) -> Result<Option<SolutionSet>> {
    let Some(mut condition) = flattened(condition, &Signature::scalars([x])).map(|flat| flat.formula) else {
        return Ok(None);
    };
    let mut period = period(&condition, x);
    if let Some(period) = &period {
        let within = [Expr::zero().with(Function::LessEqual, x), Expr::from(x).with(Function::Less, period)];
        condition = Expr::all(within.into_iter().chain([condition]));
    }
    let bounds = rows(&condition).into_iter().map(|row| row.0).collect_vec();
    let Some(region) = bounded_by(&bounds, &[x]) else {
        return Ok(Some(SolutionSet { intervals: Vec::new(), period: None }));
    };
    let mut found = Vec::new();
    for edge in edges(&condition, x) {
        let Some(points) = breakpoints(&edge, true, x, &region, work)? else { return Ok(None) };
        found.extend(points);
    }
    let Some(mut intervals) = merged(found).and_then(|points| chart(&condition, x, &points)) else { return Ok(None) };
    let is_at = |end: &End, place: &Expr| end.as_ref().is_some_and(|(root, _)| root.coordinates()[0] == *place);
    match (&intervals[..], &period) {
        ([], _) => period = None,
        ([[low @ Some((_, true)), high]], Some(end)) if is_at(low, &Expr::zero()) && is_at(high, end) => {
            (intervals, period) = (vec![[None, None]], None);
        }
        _ => {}
    }
    Ok(Some(SolutionSet { intervals, period }))
}

/// The roots of an edge. If it has kinks it may be 0 on whole stretches, which end at the kinks. The roots of its pieces
/// are then taken instead, though not all are its own.
fn breakpoints(
    edge: &Expr,
    is_own: bool,
    x: Symbol,
    region: &[Interval],
    work: u64,
) -> Result<Option<Vec<Breakpoint>>> {
    let kink = postorder([edge]).into_iter().find_map(|part| match part.node() {
        _ if !part.depends_on(x) => None,
        Node::Call(Function::Abs, args) => Some((part, [args[0].clone(), args[0].negated()])),
        Node::Call(Function::Min | Function::Max, args) if let [a, b] = &args[..] => {
            Some((part, [a.clone(), b.clone()]))
        }
        _ => None,
    });
    if !is_own && kink.is_none() && (!edge.depends_on(x) || is_zero(edge)) {
        return Ok(Some(Vec::new()));
    }
    if is_own || kink.is_none() {
        let roots = roots::solve(std::slice::from_ref(edge), &[x], region, work)?;
        if roots.is_complete() && roots.period.is_none() {
            let zeros = if is_own { vec![edge.clone(), edge.negated()] } else { Vec::new() };
            return Ok(Some(roots.found.into_iter().map(|root| Breakpoint { root, zeros: zeros.clone() }).collect()));
        }
    }
    let is_kink = |part: &&Expr| matches!(part.called(), Some(Function::Abs | Function::Min | Function::Max));
    let is_few = postorder([edge]).into_iter().filter(is_kink).count() <= MOST_KINKS;
    let Some((kink, [a, b])) = kink.filter(|_| is_few) else { return Ok(None) };
    let pieces = [edge.replace_part(kink, &a)?, edge.replace_part(kink, &b)?, a - b];
    let found = pieces.iter().map(|piece| breakpoints(&expand(piece)?, false, x, region, work));
    Ok(found.collect::<Result<Option<Vec<_>>>>()?.map(|lists| lists.into_iter().flatten().collect()))
}

fn edges(condition: &Expr, x: Symbol) -> Vec<Expr> {
    let at_whole_numbers = |u: Expr| (u * Expr::pi()).apply(Function::Sin);
    let jump = |part: &Expr| match part.node() {
        Node::Call(Function::Floor | Function::Ceil, args) => Some(at_whole_numbers(args[0].clone())),
        Node::Call(Function::Mod, args) => Some(at_whole_numbers(&args[0] / &args[1])),
        Node::Call(Function::Sign | Function::Atan2, args) => Some(args[0].clone()),
        Node::Call(Function::If, args) if !args[0].is_condition() => Some(args[0].clone()),
        _ => as_comparison(part).map(|(_, gap)| gap),
    };
    let needs = requirements(condition);
    let all = postorder([condition]).into_iter().chain(&needs).filter_map(jump).filter(|edge| edge.depends_on(x));
    all.unique_by(|edge| edge.fingerprint().min(edge.negated().fingerprint())).collect()
}

/// In order, with each point once. `None` if two cannot be told apart, or shown to be equal.
fn merged(found: Vec<Breakpoint>) -> Option<Vec<Breakpoint>> {
    let mut points: Vec<Breakpoint> = Vec::new();
    for next in found.into_iter().sorted_by(|a, b| a.root.enclosure[0].low.total_cmp(&b.root.enclosure[0].low)) {
        match points.last_mut().filter(|last| last.root.enclosure[0].high >= next.root.enclosure[0].low) {
            Some(last) => {
                let difference = &last.root.exact.as_ref()?[0] - &next.root.exact?[0];
                (difference.is_zero() || is_zero(&difference)).then(|| last.zeros.extend(next.zeros))?;
            }
            None => points.push(next),
        }
    }
    Some(points)
}

fn chart(condition: &Expr, x: Symbol, points: &[Breakpoint]) -> Option<Vec<[End; 2]>> {
    let graph = Graph::new(std::slice::from_ref(condition), &[x])?;
    let holds_before = |k: usize| {
        let ends = (
            k.checked_sub(1).map(|k| points[k].root.enclosure[0].high),
            points.get(k).map(|p| p.root.enclosure[0].low),
        );
        let (low, high) = match ends {
            (Some(low), Some(high)) => (low, high),
            (Some(low), None) => (low, low + 2.0 * (1.0 + low.abs())),
            (None, Some(high)) => (high - 2.0 * (1.0 + high.abs()), high),
            (None, None) => (-1.0, 2.0),
        };
        let samples = [0.5, 0.1, 0.9, 1e-3, 0.999].map(|share| low + share * (high - low));
        let mut samples = samples.into_iter().filter(|&at| low < at && at < high);
        let in_numbers = samples.clone().find_map(|at| truth(&graph, Interval::point(at)));
        in_numbers.or_else(|| exact_truth(condition, x, &[exact::fraction(samples.next()?)?]))
    };
    let mut intervals = Vec::new();
    let mut start: Option<End> = holds_before(0)?.then_some(None);
    for (k, point) in points.iter().enumerate() {
        let (is_in, goes_on) = (holds_at(condition, x, point)?, holds_before(k + 1)?);
        let end = Some((point.root.clone(), is_in));
        if !(is_in && goes_on) {
            intervals.extend(start.take().or(is_in.then(|| end.clone())).map(|start| [start, end.clone()]));
        }
        start = start.or(goes_on.then_some(end));
    }
    intervals.extend(start.map(|start| [start, None]));
    Some(intervals)
}

/// A condition does not hold where it is undefined.
fn truth(graph: &Graph, range: Interval) -> Option<bool> {
    match graph.over(&[range]) {
        (_, Regularity::Empty) | (Interval::ZERO, _) => Some(false),
        (Interval::ONE, regularity) if regularity <= Regularity::Defined => Some(true),
        _ => None,
    }
}

fn holds_at(condition: &Expr, x: Symbol, Breakpoint { root, zeros }: &Breakpoint) -> Option<bool> {
    let at_equality = |part: &Expr| {
        let (relation, _) = as_comparison(part).filter(|(_, gap)| zeros.contains(gap))?;
        Some(relation.holds_for(std::cmp::Ordering::Equal))
    };
    if strict_requirements(condition).iter().any(|need| at_equality(need) == Some(false)) {
        return Some(false);
    }
    let rest = rewrite(condition, |part| Ok(at_equality(&part).map_or(part, |holds| i32::from(holds).into()))).ok()?;
    truth(&Graph::new(std::slice::from_ref(&rest), &[x])?, root.enclosure[0])
        .or_else(|| exact_truth(&rest, x, root.exact.as_ref()?))
}

fn exact_truth(condition: &Expr, x: Symbol, point: &[Expr]) -> Option<bool> {
    let value = exact::at(condition, &[x], point)?;
    if is_undefined(&value) { Some(false) } else { Interval::of_constant(&value)?.sign().map(|sign| sign.is_ne()) }
}

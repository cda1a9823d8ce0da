//! Derivatives at the points where their formulas fail: 0/0, 0 times infinity, and kinks.
//!
//! There the derivative is read off the function's series on either side of the point.

use dashu_ratio::RBig;
use itertools::Itertools;

use super::derivative::derivative;
use super::polynomial::Budget;
use super::series::{Obstacle, expansion, is_undefined, is_zero, logarithm, step};
use super::sums::{is_affordable, written_out};
use super::tidy::tidy;
use super::value;
use crate::diagnostic::{Error, Result};
use crate::expr::{Expr, ExprMap, Fold, FoldKind, Function, Node, Number, Substitution, Symbol, Value, postorder};
use crate::fail;

/// The most distinct parts of a formula whose derivative is read off its series.
const MAX_PARTS: usize = 20_000;
/// The work allowed for writing out sums.
const MAX_WORK: usize = 5_000_000;
/// Longer terms of a sum may share much, so they are not looked at one by one.
const LONGEST_TERM: u64 = 100;

pub struct Slope {
    pub value: Expr,
    /// Whether the two sides disagree, so that the value is a convention.
    pub kink: bool,
}

/// Whether `abs`, `max`, a condition or the like switches at the point. The formula may still be smooth there.
pub fn is_kink(expr: &Expr, point: &[(Expr, Expr)]) -> bool {
    let names = point.iter().flat_map(|(variable, _)| variable.free_symbols()).copied().sorted().dedup().collect_vec();
    let switches = switches(expr, &names);
    !switches.is_zero() && substitution(point).apply(&switches).and_then(|at| value(&at)).is_ok_and(|n| n > 0.0)
}

/// A formula that is positive where a part of `expr` switches as the `variables` move, and 0 elsewhere.
fn switches(expr: &Expr, variables: &[Symbol]) -> Expr {
    let mut found = ExprMap::<Expr>::default();
    for part in postorder([expr]) {
        let own = match part.node() {
            Node::Call(function, args) if variables.iter().any(|&v| part.depends_on(v)) => function.kink(args),
            _ => None,
        };
        let of = |child: &Expr| found.get(child).cloned().unwrap_or_else(Expr::zero);
        let inner = match part.node() {
            Node::Call(Function::If, args) if found.contains_key(&args[1]) || found.contains_key(&args[2]) => {
                vec![of(&args[0]), args[0].choose(of(&args[1]), of(&args[2]))]
            }
            Node::Fold(Fold { index, domain, body, .. }) => {
                vec![Expr::fold(FoldKind::Sum, *index, domain.clone(), of(body))]
            }
            _ => part.children().filter_map(|child| found.get(child)).cloned().collect(),
        };
        let own = own.map(|kink| kink.with(Function::Equal, 0));
        let all = own.into_iter().chain(inner).filter(|test| !test.is_zero()).unique();
        found.extend(all.tree_reduce(|a, b| a.with(Function::Or, b)).map(|any| (part.clone(), any)));
    }
    found.remove(expr).unwrap_or_else(Expr::zero)
}

/// The derivative of `expr` by each of `by` in turn, at a point that gives each variable a number.
pub fn derivative_at(expr: &Expr, by: &[Expr], point: &[(Expr, Expr)]) -> Result<Slope> {
    let at_point = substitution(point);
    let differentiate = |f: &Expr, by: &[Expr]| by.iter().try_fold(f.clone(), |f, variable| derivative(&f, variable));
    if expr.terms().len() > Value::SHORT {
        // In a long sum, only the few terms that switch or fail here need a series.
        let is_plain = |term: &Expr| term.is_total() && term.tree_size() <= LONGEST_TERM && !is_kink(term, point);
        let (plain, others): (Vec<_>, Vec<_>) = expr.terms().iter().cloned().partition(is_plain);
        let known = at_point.apply(&differentiate(&Expr::sum(plain), by)?)?;
        if others.len() < expr.terms().len() && !is_undefined(&known) {
            let slope = derivative_at(&Expr::sum(others), by, point)?;
            return Ok(Slope { value: slope.value + known, ..slope });
        }
    }
    if postorder([expr]).len() > MAX_PARTS {
        fail!(
            "the derivative here must be found as a limit, and this formula is past the limit of {MAX_PARTS} parts for that"
        );
    }
    let centre = at_point.apply(expr)?;
    if is_undefined(&centre) {
        return Err(value(&centre).err().unwrap_or_else(|| Error::new("the function is not defined at this point")));
    }
    let formula = differentiate(expr, by)?;
    let by_formula = Some(at_point.apply(&formula)?).filter(|value| !is_undefined(value));
    let Some(last) = by.last().filter(|_| by_formula.is_none() || is_kink(expr, point)) else {
        return Ok(Slope { value: by_formula.unwrap_or(centre), kink: false });
    };

    let (along, before): (Vec<_>, Vec<_>) = by.iter().cloned().partition(|variable| variable == last);
    let mut sides =
        both_sides(&differentiate(expr, &before)?, along.len(), point, |_, variable| usize::from(variable == last))?;
    let mut jumps = before.is_empty() && sides.iter().flatten().any(|side| !is_zero(&tidy(&(&side[0] - &centre))));
    if sides.is_empty() {
        // The formula fails all along that axis, so it is approached from a direction with nothing special about it.
        (sides, jumps) = (both_sides(&formula, 0, point, |k, _| 2 * k + 1)?, false);
    }
    let finite = sides.iter().flatten().collect_vec();
    let is_finite = !finite.is_empty() && finite.len() == sides.len();
    let agree = |a: &[Expr], b: &[Expr]| a.iter().zip(b).all(|(a, b)| is_zero(&tidy(&(a - b))));
    let kink = !is_finite || jumps || !agree(finite[0], finite[finite.len() - 1]);
    let value = match by_formula {
        Some(value) if kink => value,
        _ if is_finite => tidy(&(Expr::sum(finite.iter().filter_map(|side| side.last()).cloned()) / finite.len())),
        _ if sides.is_empty() => fail!("this derivative has no value at this point"),
        _ => fail!("this derivative is infinite at this point"),
    };
    Ok(Slope { value, kink })
}

/// For each side on which `expr` is defined, its derivatives up to `order` along a direction, or `None` if infinite.
fn both_sides(
    expr: &Expr,
    order: usize,
    point: &[(Expr, Expr)],
    direction: impl Fn(usize, &Expr) -> usize,
) -> Result<Vec<Option<Vec<Expr>>>> {
    let unrolled = written_out(expr, &is_affordable, &Budget::new(MAX_WORK))?;
    let mut sides = Vec::new();
    for sign in [1, -1] {
        let moved = |(k, (variable, at)): (usize, &(Expr, Expr))| {
            let exact = at.as_number().filter(|_| !at.is_exact()).map(|float| Number::decimal(float.to_f64()).into());
            (variable.clone(), exact.unwrap_or_else(|| at.clone()) + Expr::from(step()) * direction(k, variable) * sign)
        };
        let path = substitution(&point.iter().enumerate().map(moved).collect_vec()).apply(&unrolled)?;
        let series = match expansion(&path, order) {
            Ok(series) => series,
            Err(Obstacle::Failed(error)) => return Err(error),
            Err(_) => continue,
        };
        let mut low = series.terms.range(..=RBig::from(order));
        let is_finite = low.all(|(power, c)| power.is_int() && *power >= RBig::ZERO && !c.depends_on(logarithm()));
        let derivative = |k: usize| series.coefficient(k) * Expr::product((1..=k).map(|n| Expr::from(n) * sign));
        sides.push(is_finite.then(|| (0..=order).map(derivative).collect()));
    }
    Ok(sides)
}

/// Puts the point's values for its symbols and for the entries of its vectors.
pub(super) fn substitution(point: &[(Expr, Expr)]) -> Substitution {
    let mut substitution = Substitution::new();
    let mut vectors = std::collections::BTreeMap::<Symbol, Vec<Expr>>::new();
    for (variable, at) in point {
        match variable.node() {
            Node::Symbol(symbol) => substitution.insert(*symbol, at.clone()),
            Node::Element { array, indexes } if let Some(position) = array.position(indexes) => {
                let unset = || Value::from(array.clone()).list().unwrap_or_default();
                vectors
                    .entry(array.name())
                    .or_insert_with(unset)
                    .get_mut(position)
                    .into_iter()
                    .for_each(|e| *e = at.clone());
            }
            _ => {}
        }
    }
    vectors.into_iter().for_each(|(name, entries)| substitution.insert(name, Value::vector(entries)));
    substitution
}

//! The likely slip in a wrong line: the simplest change that would make its values match.

use itertools::Itertools;

use super::assumed::put;
use super::claim::Claim;
use super::precise::Point;
use super::sample::{Instance, generic_points, recognize};
use super::variables_of;
use crate::calculus::polynomial::{Atoms, Budget};
use crate::calculus::{derivative, tidy};
use crate::eval::Formulas;
use crate::expr::{Expr, Function, Node, Number, Signature, cancel, postorder};

/// Larger lines get only the hints that concern them as a whole.
const MAX_SIZE: u64 = 400;
const MAX_PARTS: usize = 40;
/// A formula in a hint must be short enough to take in at a glance.
const MAX_QUOTED_SIZE: u64 = 30;
const POINTS: usize = 5;

/// Points near the counterexample and elsewhere in the domain, a few for each choice of stand-ins.
struct Values<'a>(Vec<(&'a Instance, Signature, Vec<Vec<f64>>)>);

impl<'a> Values<'a> {
    fn new(claim: &Claim, instances: &'a [Instance], counterexample: &Point) -> Option<Self> {
        let mut all = Vec::new();
        for instance in instances {
            let formulas = [&claim.left, &claim.right, &claim.given].map(|formula| instance.of(formula).ok());
            let formulas: Vec<Expr> = formulas.into_iter().collect::<Option<_>>()?;
            let variables = variables_of(&formulas);
            let signature = Signature::scalars(variables.iter().copied());
            let compiled = Formulas::new(&formulas, &signature).ok()?;
            let at = |point: &Point, scale: f64| point.iter().map(|(_, x)| x.to_f64() * scale).collect_vec();
            let nearby = [1.0, 1.0137, 0.9871].map(|scale| at(counterexample, scale));
            let points = nearby.into_iter().filter(|point| point.len() == variables.len());
            let points = points.interleave(generic_points(&variables).map(|point| at(&point, 1.0))).dedup();
            let is_telling = |point: &Vec<f64>| matches!(compiled.at(point)[..], [a, b, given] if (a.abs() + b.abs()).is_normal() && given != 0.0 && !given.is_nan());
            let points = points.filter(is_telling).take(POINTS).collect_vec();
            all.extend((points.len() > 2 || variables.is_empty()).then_some((instance, signature, points)));
        }
        Some(Self(all))
    }

    fn of(&self, formula: &Expr) -> Option<Vec<f64>> {
        let mut values = Vec::new();
        for (instance, signature, points) in &self.0 {
            let compiled = Formulas::new(&[instance.of(formula).ok()?], signature).ok()?;
            values.extend(points.iter().map(|point| compiled.at(point)[0]));
        }
        Some(values).filter(|values| !values.is_empty())
    }

    fn agree(&self, a: &[f64], b: &Expr) -> bool {
        self.of(b).is_some_and(|b| a.iter().zip(b).all(|(&a, b)| is_close(a, b)))
    }
}

fn is_close(a: f64, b: f64) -> bool {
    a.is_finite() && b.is_finite() && (a - b).abs() <= 1e-9 * a.abs().max(b.abs())
}

/// The simple number that all of these are.
fn constant(values: impl Iterator<Item = f64>) -> Option<Expr> {
    let values = values.collect_vec();
    let simple = recognize(*values.first().filter(|x| x.is_normal())?, 1e-9);
    let is_simple = *simple.denominator() <= 1000u32.into() && values[0].abs() < 1e6;
    (is_simple && values.iter().all(|&x| is_close(x, values[0]))).then(|| Number::from(simple).into())
}

/// `claim.left` is the line before, taken to be right.
pub fn likely(claim: &Claim, instances: &[Instance], counterexample: &Point) -> Option<String> {
    let Claim { left: before, right: after, .. } = claim;
    let values = Values::new(claim, instances, counterexample)?;
    let (right, wrong) = (values.of(before)?, values.of(after)?);
    let pairs = || right.iter().copied().zip(wrong.iter().copied());

    if pairs().all(|(a, b)| is_close(a, b)) {
        return remainder(before, after);
    } else if pairs().all(|(a, b)| is_close(a, -b)) {
        return Some("the sign is wrong".into());
    } else if pairs().all(|(a, b)| is_close(a.abs(), b.abs())) {
        return Some("the sign is wrong at some points only; an absolute value or a `given` may be missing".into());
    } else if before.is_constant() && after.is_constant() {
        return rounding(right[0], wrong[0], after).or_else(|| factor(pairs()).filter(|_| after.as_number().is_none()));
    }
    let mends = |candidate: &Expr| values.agree(&right, candidate);
    let is_small = before.tree_size().max(after.tree_size()) <= MAX_SIZE;
    let parts = if is_small { quotable_parts(after) } else { Vec::new() };
    inner_derivative(after, &parts, mends)
        .or_else(|| factor(pairs()))
        .or_else(|| in_one_term(after, &parts, &values, &right, &wrong))
        .or_else(|| is_small.then(|| stray_factor(before, after, mends)).flatten())
        .or_else(|| in_one_part(after, &parts, mends))
        .or_else(|| remainder(before, after))
}

fn quotable_parts(formula: &Expr) -> Vec<Expr> {
    let is_closed = |part: &&Expr| part.free_symbols().iter().all(|&symbol| formula.depends_on(symbol));
    let parts =
        postorder([formula]).into_iter().rev().filter(|part| part.tree_size() <= MAX_QUOTED_SIZE).filter(is_closed);
    parts.take(MAX_PARTS).cloned().collect()
}

fn replaced(formula: &Expr, part: &Expr, with: &Expr) -> Expr {
    put(formula, part, with).unwrap_or_else(|_| formula.clone())
}

fn rounding(right: f64, wrong: f64, after: &Expr) -> Option<String> {
    let is_rounded =
        after.as_number().is_some_and(Number::is_decimal) || (right - wrong).abs() < 1e-6 * right.abs().max(1.0);
    (is_rounded && (right - wrong).abs() < 0.01 * right.abs().max(1.0))
        .then(|| "for a rounded answer, write `~` in place of `=`".into())
}

fn factor(pairs: impl Iterator<Item = (f64, f64)>) -> Option<String> {
    let ratio = constant(pairs.map(|(right, wrong)| right / wrong))?;
    Some(match ratio.recip() {
        extra if extra.as_integer().is_some() => format!("there is an extra factor of {extra}"),
        _ => format!("a factor of {ratio} is missing"),
    })
}

/// The chain rule's last factor was left off the whole line, or off one term.
fn inner_derivative(after: &Expr, parts: &[Expr], mends: impl Fn(&Expr) -> bool) -> Option<String> {
    let inner = |part: &Expr| match part.node() {
        Node::Call(..) | Node::Unknown(_) | Node::Pow(..) => part.children().cloned().collect(),
        _ => Vec::new(),
    };
    for inner in parts.iter().flat_map(inner).filter(|inner| inner.as_symbol().is_none()).unique() {
        for variable in postorder([&inner]).into_iter().filter(|expr| expr.as_symbol().is_some()).take(4) {
            let Some(slope) = derivative(&inner, variable).ok().map(|slope| tidy(&slope)) else { continue };
            let holds_inner = |term: &&Expr| postorder([*term]).contains(&&inner);
            let mut places = after.terms().iter().filter(holds_inner).chain([after]).unique();
            if !slope.is_one() && places.any(|term| mends(&(after + term * (&slope - 1)))) {
                return Some(format!(
                    "a factor of `{slope}` is missing: the inner derivative of `{inner}` (chain rule)"
                ));
            }
        }
    }
    None
}

fn in_one_term(after: &Expr, parts: &[Expr], values: &Values, right: &[f64], wrong: &[f64]) -> Option<String> {
    let sums = parts.iter().chain([after]).filter(|part| part.terms().len() > 1).unique();
    let sums = sums.sorted_by_key(|sum| std::cmp::Reverse(sum.tree_size()));
    let mut terms = sums.flat_map(|sum| sum.terms().iter().map(move |term| (sum, term))).take(MAX_PARTS);
    terms.find_map(|(sum, term)| {
        let scaled = |by: &Expr| replaced(after, sum, &(sum + term * (by - 1)));
        // The factor that would mend the line if it were linear in this term.
        let without = values.of(&scaled(&Expr::zero()))?;
        let linear = constant((0..right.len()).map(|k| (right[k] - without[k]) / (wrong[k] - without[k])));
        let by =
            [Expr::integer(-1), Expr::zero()].into_iter().chain(linear).find(|by| values.agree(right, &scaled(by)))?;
        let shown = if term.has_minus_sign() && by.as_integer().is_some_and(|n| n <= 0) { -term } else { term.clone() };
        (term.tree_size() <= MAX_QUOTED_SIZE).then(|| match by.as_integer() {
            Some(-1) => format!("the sign of the term `{shown}` is wrong"),
            Some(0) => format!("the term `{shown}` should not be there"),
            _ => format!("the term `{term}` should be `{}`", term * by),
        })
    })
}

fn stray_factor(before: &Expr, after: &Expr, mends: impl Fn(&Expr) -> bool) -> Option<String> {
    let parts = [after, before].into_iter().flat_map(quotable_parts).filter(|part| part.as_number().is_none());
    let parts = parts.filter(|part| {
        !matches!(part.node(), Node::Pow(_, n) if n.has_minus_sign()) && part != after && part != before
    });
    parts.unique().sorted_by_key(Expr::tree_size).find_map(|part| {
        if mends(&(after * &part)) {
            Some(format!("a factor of `{part}` is missing"))
        } else {
            mends(&(after / &part)).then(|| format!("there is an extra factor of `{part}`"))
        }
    })
}

/// A number is off by one, or a sine stands for a cosine.
fn in_one_part(after: &Expr, parts: &[Expr], mends: impl Fn(&Expr) -> bool) -> Option<String> {
    parts.iter().rev().find_map(|part| {
        let swaps = [(Function::Sin, Function::Cos), (Function::Cos, Function::Sin)];
        let swapped = swaps.into_iter().filter_map(|(is, meant)| Some(part.as_call(is)?[0].apply(meant)));
        let numbers = part.children().positions(|child| child.as_number().is_some()).cartesian_product([-1, 1]);
        let nudged = numbers.map(|(place, step)| {
            part.with_children(
                part.children().enumerate().map(|(k, child)| child + if k == place { step } else { 0 }).collect(),
            )
        });
        let meant = swapped.chain(nudged).find(|meant| mends(&replaced(after, part, meant)))?;
        Some(format!("`{part}` should be `{meant}`"))
    })
}

/// What would have to be added to the line, if that is short.
fn remainder(before: &Expr, after: &Expr) -> Option<String> {
    let (mut atoms, collected) = (Atoms::default(), cancel(&(before - after)).ok()?);
    let expanded = atoms.fraction(&collected, &Budget::new(20_000)).ok().map(|fraction| atoms.quotient(&fraction));
    let missing = expanded.into_iter().chain([collected]).min_by_key(Expr::tree_size)?;
    let is_telling =
        missing.terms().len() <= 2 && missing.tree_size() < before.tree_size().max(after.tree_size()).max(4);
    let is_new = after.terms().iter().all(|term| !missing.terms().contains(&-term)) || after.terms().len() > 1;
    let is_shown =
        is_telling && is_new && missing.tree_size() <= MAX_QUOTED_SIZE && !variables_of([before, after]).is_empty();
    let noun = if missing.terms().len() == 1 { "a term" } else { "the terms" };
    (is_shown && !missing.is_zero()).then(|| format!("{noun} `{missing}` may have been dropped"))
}

//! The likely slip in a wrong line: the wrong rule that gives it, or else the simplest change that would mend it.

mod algebra;
mod derivatives;
mod equations;
mod malrule;
mod missteps;
mod typed;
mod values;

pub use algebra::missteps as in_algebra;
pub use equations::{missteps as in_solving, with_solutions};
pub use malrule::Malrule;
pub use missteps::{Misstep, Topic, giving, in_words};
pub use typed::{Lowering, Typed};

use std::cmp::Reverse;

use itertools::{Itertools, izip};

use super::claim::Claim;
use super::sample::Instance;
use crate::calculus::polynomial::Budget;
use crate::calculus::precise::Point;
use crate::calculus::tidy::multiply_out;
use crate::expr::{Expr, Function, Number, cancel, postorder};
use values::{Values, constant, is_close};

/// Larger lines get only the hints that concern them as a whole.
const MAX_SIZE: u64 = 400;
/// The most parts, or terms, that are suspected.
const MAX_PARTS: usize = 40;
/// A formula in a hint must be short enough to take in at a glance.
pub const MAX_QUOTED_SIZE: u64 = 30;
/// The work allowed for multiplying out the difference of the lines.
const MAX_WORK: usize = 20_000;

/// `claim.left` is the line before, taken to be right.
pub(super) fn likely(claim: &Claim, instances: &[Instance], counterexample: &Point) -> Option<String> {
    let Claim { left: before, right: after, .. } = claim;
    let values = Values::new(claim, instances, counterexample);
    let is_small = before.tree_size().max(after.tree_size()) <= MAX_SIZE;
    let parts = if is_small { quotable_parts(after) } else { Vec::new() };
    let slip = Slip { before, after, parts, right: values.of(before)?, wrong: values.of(after)?, values };

    if slip.pairs().all(|(a, b)| is_close(a, b)) {
        slip.dropped_terms()
    } else if slip.pairs().all(|(a, b)| is_close(a, -b)) {
        Some("the sign is wrong".into())
    } else if slip.pairs().all(|(a, b)| is_close(a.abs(), b.abs())) {
        Some("the sign is wrong at some points only; an absolute value or a `given` may be missing".into())
    } else if before.is_constant() && after.is_constant() {
        slip.rounding().or_else(|| slip.constant_factor().filter(|_| after.as_number().is_none()))
    } else {
        slip.constant_factor()
            .or_else(|| slip.in_one_term())
            .or_else(|| slip.stray_factor())
            .or_else(|| slip.in_one_part())
            .or_else(|| slip.dropped_terms())
    }
}

fn quotable_parts(formula: &Expr) -> Vec<Expr> {
    let is_closed = |part: &Expr| part.free_symbols().iter().all(|&symbol| formula.depends_on(symbol));
    let parts = postorder([formula]).into_iter().rev();
    parts.filter(|part| part.tree_size() <= MAX_QUOTED_SIZE && is_closed(part)).take(MAX_PARTS).cloned().collect()
}

struct Slip<'a> {
    before: &'a Expr,
    after: &'a Expr,
    /// Those of `after` that may be at fault, the outer ones first. A large line has none.
    parts: Vec<Expr>,
    values: Values<'a>,
    /// The values of `before` and of `after`.
    right: Vec<f64>,
    wrong: Vec<f64>,
}

impl Slip<'_> {
    fn pairs(&self) -> impl Iterator<Item = (f64, f64)> {
        self.right.iter().copied().zip(self.wrong.iter().copied())
    }

    fn is_mended_by(&self, line: &Expr) -> bool {
        self.values.of(line).is_some_and(|values| self.right.iter().zip(values).all(|(&a, b)| is_close(a, b)))
    }

    fn with_part(&self, part: &Expr, meant: &Expr) -> Expr {
        self.after.replace_part(part, meant).unwrap_or_else(|_| self.after.clone())
    }

    /// A decimal that is near the truth, or anything else that is very near.
    fn rounding(&self) -> Option<String> {
        let error = (self.right[0] - self.wrong[0]).abs() / self.right[0].abs().max(1.0);
        let allowed = if self.after.as_number().is_some_and(Number::is_decimal) { 1e-2 } else { 1e-6 };
        (error < allowed).then(|| "for a rounded answer, write `~` in place of `=`".into())
    }

    fn constant_factor(&self) -> Option<String> {
        let ratio = constant(self.pairs().map(|(right, wrong)| right / wrong))?;
        Some(match ratio.recip() {
            extra if extra.as_integer().is_some() => format!("there is an extra factor of {extra}"),
            _ => format!("a factor of {ratio} is missing"),
        })
    }

    fn in_one_term(&self) -> Option<String> {
        let sums = self.parts.iter().chain([self.after]).filter(|part| part.is_sum()).unique();
        let sums = sums.sorted_by_key(|sum| Reverse(sum.tree_size()));
        let terms = sums.flat_map(|sum| sum.terms().iter().map(move |term| (sum, term))).take(MAX_PARTS);
        terms.filter(|(_, term)| term.tree_size() <= MAX_QUOTED_SIZE).find_map(|(sum, term)| {
            let scale = self.scale_that_mends(sum, term)?;
            let unsigned = if term.has_minus_sign() { -term } else { term.clone() };
            Some(match scale.as_integer() {
                Some(-1) => format!("the sign of the term `{unsigned}` is wrong"),
                Some(0) => format!("the term `{unsigned}` should not be there"),
                _ => format!("the term `{term}` should be `{}`", term * scale),
            })
        })
    }

    /// The number that one term of a sum in the line should have been multiplied by.
    fn scale_that_mends(&self, sum: &Expr, term: &Expr) -> Option<Expr> {
        let scaled = |by: &Expr| self.with_part(sum, &(sum + term * (by - 1)));
        let without = self.values.of(&scaled(&Expr::zero()))?;
        let ratios =
            izip!(&self.right, &self.wrong, without).map(|(right, wrong, rest)| (right - rest) / (wrong - rest));
        let if_linear = constant(ratios);
        [Expr::integer(-1), Expr::zero()].into_iter().chain(if_linear).find(|by| self.is_mended_by(&scaled(by)))
    }

    fn stray_factor(&self) -> Option<String> {
        if self.parts.is_empty() {
            return None;
        }
        let is_reciprocal = |part: &Expr| part.exponent().has_minus_sign();
        let parts = self.parts.iter().cloned().chain(quotable_parts(self.before));
        let parts = parts.filter(|part| part.as_number().is_none() && !is_reciprocal(part));
        parts.filter(|part| part != self.after && part != self.before).unique().sorted_by_key(Expr::tree_size).find_map(
            |part| {
                if self.is_mended_by(&(self.after * &part)) {
                    Some(format!("a factor of `{part}` is missing"))
                } else {
                    self.is_mended_by(&(self.after / &part)).then(|| format!("there is an extra factor of `{part}`"))
                }
            },
        )
    }

    fn in_one_part(&self) -> Option<String> {
        self.parts.iter().rev().find_map(|part| {
            let meant = near_misses(part).find(|meant| self.is_mended_by(&self.with_part(part, meant)))?;
            Some(format!("`{part}` should be `{meant}`"))
        })
    }

    /// The terms of the line before that this line lacks, if they are all that is wrong.
    fn dropped_terms(&self) -> Option<String> {
        let Self { before, after, .. } = *self;
        let opened = |formula: &Expr| multiply_out(&cancel(formula).ok()?, &Budget::new(MAX_WORK)).ok();
        let (missing, all) = (opened(&(before - after))?, opened(before)?);
        let is_short = missing.terms().len() <= 2 && missing.tree_size() <= MAX_QUOTED_SIZE;
        let is_part = missing != all && missing.terms().iter().all(|term| all.terms().contains(term));
        let noun = if missing.is_sum() { "the terms" } else { "a term" };
        (is_short && is_part).then(|| format!("{noun} `{missing}` may have been dropped"))
    }
}

/// With a sine for a cosine or the other way round, or with one number off by one.
fn near_misses(part: &Expr) -> impl Iterator<Item = Expr> {
    let swaps = [(Function::Sin, Function::Cos), (Function::Cos, Function::Sin)];
    let swapped = swaps.into_iter().filter_map(|(is, meant)| Some(part.as_call(is)?[0].apply(meant)));
    let numbers = part.children().positions(|child| child.as_number().is_some());
    let nudged = numbers.cartesian_product([-1, 1]).map(|(place, step)| {
        let mut operands = part.children().cloned().collect_vec();
        operands[place] = &operands[place] + step;
        part.with_children(operands)
    });
    swapped.chain(nudged)
}

//! Sums in closed form: a polynomial times a geometric term, by finite differences (Graham, Knuth and Patashnik,
//! *Concrete Mathematics*, 2.6).

use itertools::Itertools;

use super::polynomial::Budget;
use super::tidy::multiply_out;
use super::{expand, simplify};
use crate::diagnostic::stack::deeper;
use crate::diagnostic::{Result, interrupt};
use crate::expr::{Domain, Expr, ExprMap, Fold, FoldKind, Function, Node, Substitution, Symbol, cancel, postorder};

const MAX_DEGREE: i64 = 30;
/// The work allowed for one sum.
const MAX_WORK: usize = 1_000_000;

/// A formula that equals another where the conditions hold.
pub struct Closed {
    pub value: Expr,
    pub conditions: Vec<Expr>,
}

/// With a closed form for each sum over an index that has one.
pub fn closed(expr: &Expr) -> Result<Closed> {
    let mut done = ExprMap::<Closed>::default();
    for part in postorder([expr]) {
        interrupt::check()?;
        let children = part.children().map(|child| &done[child]).collect_vec();
        let conditions = children.iter().flat_map(|child| &child.conditions).unique().cloned().collect_vec();
        let value = part.with_children(children.iter().map(|child| child.value.clone()).collect());
        let mut own = match part.as_fold().map(|fold| throughout(fold, &conditions)) {
            None => Closed { value, conditions },
            Some(Some(conditions)) => Closed { value, conditions },
            Some(None) => Closed { value: part.clone(), conditions: Vec::new() },
        };
        let fold = own.value.as_fold();
        if let Some(total) =
            fold.and_then(|fold| total(fold).or_else(|| exchanged(fold))).or_else(|| unguarded(&own.value))
        {
            own.value = total.value;
            own.conditions.extend(total.conditions);
        }
        done.insert(part.clone(), own);
    }
    let Closed { value, conditions } = &done[expr];
    let may_fail = |condition: &&Expr| !condition.is_one() && count_in(condition).is_none_or(may_be_negative);
    Ok(Closed { value: value.clone(), conditions: conditions.iter().filter(may_fail).unique().cloned().collect() })
}

/// The count in the condition that a range does not run backwards.
fn count_in(condition: &Expr) -> Option<&Expr> {
    condition.as_call(Function::LessEqual).filter(|sides| sides[0].is_zero()).map(|sides| &sides[1])
}

/// What makes the conditions of a fold's term hold for every value of its index. A count that is linear in the index is
/// least at an end. `None` if one would fail there, at least for long sums.
fn throughout(fold: &Fold, conditions: &[Expr]) -> Option<Vec<Expr>> {
    let (varying, mut all): (Vec<_>, Vec<_>) = conditions.iter().cloned().partition(|own| own.depends_on(fold.index));
    let (first, last) = fold.domain.ends();
    for condition in &varying {
        let count = count_in(condition)?;
        let slope = expand(&difference(count, fold.index)).ok()?.as_integer()?;
        let least = expand(&count.replace(fold.index, if slope < 0 { &last } else { &first })).ok()?;
        let can_grow = least.terms().iter().any(|term| !term.is_constant() && !term.has_minus_sign());
        if may_be_negative(&least) {
            all.push(can_grow.then(|| Expr::zero().with(Function::LessEqual, least))?);
        }
    }
    Some(all)
}

/// Whether it is a whole number wherever its symbols are. A range stops short of any other end, such as `n/2`.
pub fn is_whole(end: &Expr) -> bool {
    match end.node() {
        Node::Number(number) => number.is_integer(),
        Node::Symbol(_) | Node::Element { .. } | Node::Call(Function::Floor | Function::Ceil, _) => true,
        Node::Pow(base, exponent) => is_whole(base) && is_whole(exponent) && !may_be_negative(exponent),
        Node::Add(_) | Node::Mul(_) | Node::Call(Function::Min | Function::Max | Function::Abs, _) => {
            end.children().all(|child| deeper(|| is_whole(child)))
        }
        _ => false,
    }
}

/// With its symbols from 1 up.
pub fn may_be_negative(length: &Expr) -> bool {
    let from_one: Substitution = length.free_symbols().iter().map(|&n| (n, Expr::from(n).abs() + 1)).collect();
    !from_one.apply(length).and_then(|at| expand(&at)).is_ok_and(|at| at.sign().is_nonnegative())
}

/// `coefficient*i^degree*geometric`, where `geometric` grows by `ratio` from each `i` to the next.
struct Term {
    polynomial: Expr,
    geometric: Expr,
    ratio: Expr,
}

impl Term {
    fn of(term: &Expr, index: Symbol) -> Option<Self> {
        let (mut polynomial, mut geometric, mut ratio) = (Vec::new(), Vec::new(), Vec::new());
        for factor in term.factors() {
            let is_monomial = factor.base().as_symbol() == Some(index)
                && factor.exponent().as_integer().is_some_and(|degree| (1..=MAX_DEGREE).contains(&degree));
            if is_monomial || !factor.depends_on(index) {
                polynomial.push(factor.clone());
                continue;
            }
            let (base, exponent) = as_power(factor);
            let slope = expand(&difference(&exponent, index)).ok()?;
            let is_real = slope.as_integer().is_some() || base.sign().is_positive();
            if base.depends_on(index) || slope.depends_on(index) || !is_real {
                return None;
            }
            geometric.push(factor.clone());
            ratio.push(base.pow(slope));
        }
        let ratio = cancel(&Expr::product(ratio)).ok()?;
        Some(Self { polynomial: Expr::product(polynomial), geometric: Expr::product(geometric), ratio })
    }

    fn total(&self, index: Symbol, first: &Expr, last: &Expr) -> Result<Expr> {
        let (mut differences, mut next) = (Vec::new(), self.polynomial.clone());
        while !next.is_zero() && differences.len() <= MAX_DEGREE as usize {
            let following = cancel(&multiply_out(&difference(&next, index), &Budget::new(MAX_WORK))?)?;
            differences.push(std::mem::replace(&mut next, following));
        }
        if self.ratio.is_one() {
            // Newton's series: the sum of Δʲp(first)·C(count, j + 1).
            let (count, mut choices) = (last - first + 1, Expr::one());
            let terms = differences.iter().enumerate().map(|(j, difference)| {
                choices = &choices * (&count - j) / (j + 1);
                (difference * &self.geometric).replace(index, first) * &choices
            });
            return Ok(Expr::sum(terms));
        }
        // The term is F(i) - F(i + 1), for F(i) = geometric·Σ rʲ Δʲp/(1 - r)ʲ⁺¹.
        let (r, rest) = (&self.ratio, Expr::one() - &self.ratio);
        let weighted = differences.iter().enumerate().map(|(j, difference)| r.pow(j) * difference / rest.pow(j + 1));
        let antidifference = Expr::sum(weighted) * &self.geometric;
        let beyond = if is_infinite(last) { Expr::zero() } else { antidifference.replace(index, &(last + 1)) };
        Ok(antidifference.replace(index, first) - beyond)
    }
}

fn as_power(factor: &Expr) -> (Expr, Expr) {
    match factor.as_call(Function::Exp) {
        Some(exponent) => (Expr::one().exp(), exponent[0].clone()),
        None if factor.exponent().as_integer().is_some_and(|power| power != 1) => {
            let (base, exponent) = as_power(factor.base());
            (base, exponent * factor.exponent())
        }
        None => (factor.base().clone(), factor.exponent()),
    }
}

fn difference(expr: &Expr, index: Symbol) -> Expr {
    expr.replace(index, &(Expr::from(index) + 1)) - expr
}

fn total(fold: &Fold) -> Option<Closed> {
    let (FoldKind::Sum | FoldKind::Mean, Domain::Range(first, last)) = (fold.kind, &fold.domain) else { return None };
    let (index, count) = (fold.index, last - first + 1);
    is_whole(&count).then_some(())?;
    // `b^(t - i)` is summed from its far end, so that the ratio is `b` and not `1/b`.
    let counts_down = fold.body.has_part(|part| {
        let exponent = part.exponent();
        exponent.depends_on(index) && !last.is_constant() && exponent.replace(index, last).is_constant()
    });
    let body = if counts_down { fold.term(&(first + last - index)) } else { fold.body.clone() };
    let (mut totals, mut conditions) = (Vec::new(), Vec::new());
    for term in multiply_out(&body, &Budget::new(MAX_WORK)).ok()?.terms() {
        let term = Term::of(term, index)?;
        totals.push(term.total(index, first, last).ok()?);
        if !term.ratio.is_one() && !(&term.ratio - 1).sign().is_nonzero() {
            // A ratio such as `ln(4)/(2 ln(2))` is 1 in disguise.
            if super::check::is_zero(&(&term.ratio - 1)) {
                return None;
            }
            conditions.extend((!term.ratio.is_constant()).then(|| term.ratio.with(Function::NotEqual, 1)));
        }
    }
    if !count.is_constant() {
        conditions.push(Expr::zero().with(Function::LessEqual, &count));
    } else if count.sign().is_negative() {
        return None;
    }
    let value = if fold.kind == FoldKind::Mean { Expr::sum(totals) / count } else { Expr::sum(totals) };
    Some(Closed { value: from_one(simplify(&value).ok()?), conditions })
}

/// To a reader it is no number, though the language takes it for a symbol.
pub fn is_infinite(end: &Expr) -> bool {
    end.as_symbol().is_some_and(|symbol| ["inf", "infinity", "Inf", "oo"].contains(&symbol.name()))
}

fn undefined() -> Expr {
    Expr::zero().recip()
}

/// The sum from `first` without end, as a formula that has a value only where the sum converges.
pub fn series(term: &Expr, index: Symbol, first: &Expr) -> Option<Closed> {
    let Closed { value, conditions } = convergent(term, index, first)?;
    let value = if conditions.is_empty() { value } else { Expr::all(conditions.clone()).choose(value, undefined()) };
    Some(Closed { value, conditions })
}

/// The two parts of such a formula.
fn unguarded(series: &Expr) -> Option<Closed> {
    let [condition, value, otherwise] = series.as_call(Function::If)? else { return None };
    (*otherwise == undefined()).then(|| Closed { value: value.clone(), conditions: vec![condition.clone()] })
}

fn convergent(body: &Expr, index: Symbol, first: &Expr) -> Option<Closed> {
    (!first.has_part(is_infinite) && !body.has_part(is_infinite)).then_some(())?;
    let (mut totals, mut conditions) = (Vec::new(), Vec::new());
    for term in multiply_out(body, &Budget::new(MAX_WORK)).ok()?.terms() {
        let term = Term::of(term, index)?;
        let converges = term.ratio.abs().with(Function::Less, 1);
        match converges.is_constant() {
            true if super::value(&converges).ok()? == 0.0 => return None,
            true => {}
            false => conditions.push(converges),
        }
        totals.push(term.total(index, first, &Expr::named("inf")).ok()?);
    }
    Some(Closed { value: simplify(&Expr::sum(totals)).ok()?, conditions })
}

/// `(1 - r^n)/(1 - r)` for `(r^n - 1)/(r - 1)`, as a book has it for a ratio that decays.
fn from_one(total: Expr) -> Expr {
    let ends_in_minus_one = |sum: &Expr| sum.is_sum() && sum.terms().last().and_then(Expr::as_integer) == Some(-1);
    let is_turned = |factor: &&Expr| ends_in_minus_one(factor.base()) && factor.exponent().abs().is_one();
    let (turned, others): (Vec<_>, Vec<_>) = total.factors().iter().partition(is_turned);
    if turned.len() != 2 || !turned.iter().any(|factor| factor.is_divisor()) {
        return total;
    }
    let turned = turned.into_iter().map(|factor| factor.base().negated().pow(factor.exponent()));
    Expr::product(turned.chain(others.into_iter().cloned()))
}

/// A sum over `j <= i <= last` with `j` outermost, if the sum over `i` then closes.
fn exchanged(outer: &Fold) -> Option<Closed> {
    let (FoldKind::Sum, Domain::Range(first, last)) = (outer.kind, &outer.domain) else { return None };
    let (folds, weight): (Vec<_>, Vec<_>) = outer.body.factors().iter().cloned().partition(Expr::has_fold);
    let inner = folds.iter().exactly_one().ok()?.as_fold().filter(|inner| inner.kind == FoldKind::Sum)?;
    let (i, j, weight) = (outer.index, inner.index, Expr::product(weight));
    if inner.domain != Domain::Range(first.clone(), i.into()) || i == j || weight.depends_on(j) || last.depends_on(j) {
        return None;
    }
    // With i = j + k, for k from 0 to last - j.
    let shifted = (weight * &inner.body).replace(i, &(Expr::from(i) + j));
    let (varying, fixed): (Vec<_>, Vec<_>) = shifted.factors().iter().cloned().partition(|part| part.depends_on(i));
    let domain = Domain::Range(Expr::zero(), last - j);
    let Closed { value, mut conditions } = total(&Fold { body: Expr::product(varying), domain, ..outer.clone() })?;
    // The range of k never runs backwards.
    conditions.retain(|condition| condition.called() == Some(Function::NotEqual));
    let body = (value * Expr::product(fixed)).replace(j, &i.into());
    conditions
        .iter()
        .all(|condition| !condition.depends_on(j))
        .then(|| Closed { value: Expr::fold(FoldKind::Sum, i, outer.domain.clone(), body), conditions })
}

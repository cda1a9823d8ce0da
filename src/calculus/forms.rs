//! `expand` and `simplify`. Their results equal the formula wherever it is defined.

use dashu_ratio::RBig;

use super::check;
use super::factor::factor_within;
use super::polynomial::{Atoms, Budget};
use super::sums::added_up;
use super::tidy::{Lengths, Tidier, in_sines_and_cosines, multiply_out, squares_replaced};
use crate::diagnostic::{Result, interrupt};
use crate::expr::{Expr, Function, Node, cancel, deeper, rewrite};

/// The work allowed for `expand`, and for adding up sums.
const MAX_EXPANSION: usize = 2_000_000;
/// The work that `simplify` gives to one form, and the most parts that it looks at in all.
const FORM_WORK: usize = 30_000;
const MOST_PARTS: u64 = 5000;

/// With products and whole powers of sums multiplied out, also inside functions.
pub fn expand(expr: &Expr) -> Result<Expr> {
    let budget = Budget::new(MAX_EXPANSION);
    rewrite(expr, |part| multiply_out(&part, &budget))
}

/// The shortest form found by bolder means than tidying uses: cancelled fractions, factors, and identities.
pub fn simplify(expr: &Expr) -> Result<Expr> {
    let (mut tidier, mut lengths, mut parts_left) = (Tidier::new(), Lengths::default(), MOST_PARTS);
    let simplest = rewrite(&tidier.tidy(expr)?, |part| {
        let size = part.tree_size();
        if size == 1 || size > parts_left {
            return Ok(part);
        }
        parts_left -= size;
        let is_worth_a_guess = part.is_constant() || part.terms().len() > 1;
        let mut forms = [part.clone()]
            .into_iter()
            .chain(is_worth_a_guess.then(|| plain_number(&part)).flatten())
            .collect::<Vec<_>>();
        for form in other_forms(&part) {
            forms.push(tidier.tidy(&form)?);
        }
        interrupt::check().map(|()| lengths.shortest(forms))
    })?;
    tidier.tidy(&added_up(&simplest, &Budget::new(MAX_EXPANSION))?)
}

/// The simple fraction that a formula always equals, such as 3 for `ln(8)/ln(2)`: guessed at one point, then proved.
fn plain_number(expr: &Expr) -> Option<Expr> {
    const DENOMINATOR: f64 = 720.0;
    let point = expr.free_symbols().iter().zip(3u32..).map(|(&symbol, k)| (symbol, RBig::from(k) / RBig::from(11)));
    let scaled = check::precise::evaluate(expr, &point.collect::<Vec<_>>()).ok()? * DENOMINATOR;
    let guess = Expr::ratio(scaled.round() as i64, DENOMINATOR as u64);
    let is_near = (scaled - scaled.round()).abs() < 1e-9 && expr.is_exact();
    (is_near && check::is_zero(&(expr - &guess))).then_some(guess)
}

/// A form that runs out of its budget is left out.
fn other_forms(expr: &Expr) -> Vec<Expr> {
    let budget = || Budget::new(FORM_WORK);
    let mut starts = vec![expr.clone()];
    let changed = [in_sines_and_cosines(expr), by_definitions(expr), single_angles(expr), Ok(merged_logarithms(expr))];
    starts.extend(changed.into_iter().flatten().filter(|start| start != expr));
    starts.extend(
        single_angles(expr).and_then(|single| in_sines_and_cosines(&single)).ok().filter(|s| !starts.contains(s)),
    );
    let mut forms = Vec::new();
    for start in starts {
        let Ok(fraction) = one_fraction(&start, &budget()) else { continue };
        forms.extend(factor_within(&fraction, &budget()));
        forms.extend(multiply_out(&fraction, &budget()));
        forms.push(fraction);
    }
    forms.extend(multiply_out(expr, &budget()).and_then(|sum| products_to_sums(&sum, &budget())));
    forms
}

/// One fraction in lowest terms, with `sin² + cos² = 1` used wherever it shortens a side.
fn one_fraction(expr: &Expr, budget: &Budget) -> Result<Expr> {
    let mut atoms = Atoms::default();
    let fraction = atoms.fraction(expr, budget)?;
    let [above, below] = [fraction.numerator(), fraction.denominator()].map(|side| -> Result<Expr> {
        let side = multiply_out(&cancel(&atoms.expr(side))?, budget)?;
        let replaced = squares_replaced(&side).into_iter().filter_map(|form| multiply_out(&form, budget).ok());
        Ok(Lengths::default().shortest([side.clone()].into_iter().chain(replaced)))
    });
    let fraction = atoms.fraction(&(above? / below?), budget)?;
    Ok(atoms.quotient(&fraction))
}

/// With smooth functions such as `sinh` and `sigmoid` written out.
fn by_definitions(expr: &Expr) -> Result<Expr> {
    rewrite(expr, |part| match part.node() {
        Node::Call(function, args) if function.row().kink.is_empty() => Ok(function.definition(args).unwrap_or(part)),
        _ => Ok(part),
    })
}

/// With the sines and cosines of sums and of small multiples written in those of their parts.
fn single_angles(expr: &Expr) -> Result<Expr> {
    fn sine_and_cosine(angle: &Expr) -> (Expr, Expr) {
        let (multiple, unit) = angle.split_coefficient();
        let parts = match (angle.terms(), multiple.to_i64()) {
            (terms @ ([_, _] | [_, _, _]), _) => terms.iter().map(|term| deeper(|| sine_and_cosine(term))).collect(),
            (_, Some(times @ 2..=6)) if !unit.is_one() => vec![sine_and_cosine(&unit); times as usize],
            _ => vec![(angle.apply(Function::Sin), angle.apply(Function::Cos))],
        };
        let add = |(sin_a, cos_a): (Expr, Expr), (sin_b, cos_b): (Expr, Expr)| {
            (&sin_a * &cos_b + &cos_a * &sin_b, cos_a * cos_b - sin_a * sin_b)
        };
        parts.into_iter().reduce(add).expect("an angle has a part")
    }
    rewrite(expr, |part| match part.node() {
        Node::Call(Function::Sin, args) => Ok(sine_and_cosine(&args[0]).0),
        Node::Call(Function::Cos, args) => Ok(sine_and_cosine(&args[0]).1),
        _ => Ok(part),
    })
}

/// With no term left that has two sines or cosines: `2 sin(x) cos(x)` becomes `sin(2x)`.
fn products_to_sums(sum: &Expr, budget: &Budget) -> Result<Expr> {
    let wave = |factor: &Expr| match factor.base().node() {
        Node::Call(f @ (Function::Sin | Function::Cos), args) if factor.exponent().as_integer() > Some(0) => {
            Some((*f, args[0].clone()))
        }
        _ => None,
    };
    let (mut pending, mut done) = (sum.terms().to_vec(), Vec::new());
    while let Some(term) = pending.pop() {
        budget.spend(50 * term.tree_size() as usize)?;
        let twice = |factor: &Expr| std::iter::repeat_n(wave(factor), if factor.base() == factor { 1 } else { 2 });
        let mut waves = term.factors().iter().flat_map(twice).flatten();
        let (Some((f, a)), Some((g, b))) = (waves.next(), waves.next()) else {
            done.push(term);
            continue;
        };
        let half = cancel(&(&term / (a.apply(f) * b.apply(g) * 2)))?;
        let (plus, minus) = (&a + &b, &a - &b);
        let pair = match (f, g) {
            (Function::Sin, Function::Sin) => [minus.apply(Function::Cos), -plus.apply(Function::Cos)],
            (Function::Sin, _) => [plus.apply(Function::Sin), minus.apply(Function::Sin)],
            (_, Function::Sin) => [plus.apply(Function::Sin), -minus.apply(Function::Sin)],
            _ => [minus.apply(Function::Cos), plus.apply(Function::Cos)],
        };
        pending.extend(pair.map(|wave| wave * &half));
    }
    Ok(Expr::sum(done))
}

/// `ln(a) - 2 ln(b)` as `ln(a/b^2)`, which is defined wherever that is. The other way would lose negative points.
fn merged_logarithms(sum: &Expr) -> Expr {
    let power = |term: &Expr| {
        let (exponent, logarithm) = term.split_coefficient();
        Some(logarithm.as_call(Function::Ln)?[0].pow(exponent.to_i64()?))
    };
    let (logarithms, others): (Vec<_>, Vec<_>) = sum.terms().iter().cloned().partition(|term| power(term).is_some());
    let product = Expr::product(logarithms.iter().filter_map(power));
    match one_fraction(&product, &Budget::new(FORM_WORK)) {
        Ok(argument) if logarithms.len() > 1 => Expr::sum(others) + argument.ln(),
        _ => sum.clone(),
    }
}

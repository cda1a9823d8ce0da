//! The likely slip in a false identity: the one small change that makes it true.

use itertools::Itertools;

use super::normal::Normalizer;
use super::print::text;
use super::term::*;
use crate::expr::print::Style;
use crate::expr::{Expr, postorder};

const MOST_TRIED: usize = 200;

pub fn slip(right: &Expr, wrong: &Expr) -> Option<String> {
    let mut normalizer = Normalizer::default();
    let mut are_equal =
        |a: &Expr, b: &Expr| Size::of(a) == Size::of(b) && normalizer.form(&(a - b)).is_ok_and(|form| form.is_zero());
    let shown = |expr: &Expr| text(expr, Style::Plain).unwrap_or_default();
    let (mut transposes, mut orders) = (vec![(wrong.clone(), transpose(wrong))], Vec::new());
    for part in postorder([wrong]) {
        let Some((Op::Product, factors)) = Op::of(part) else {
            let is_square = Op::of(part).is_some() && Size::of(part).is_square() && !Size::of(part).is_scalar();
            transposes.extend(is_square.then(|| (part.clone(), transpose(part))));
            continue;
        };
        let changed = |change: &dyn Fn(&mut Vec<Expr>)| {
            let mut factors = factors.to_vec();
            change(&mut factors);
            let fits = factors.iter().tuple_windows().all(|(a, b)| Size::of(a).columns == Size::of(b).rows);
            fits.then(|| (part.clone(), product(&factors)))
        };
        transposes.extend((0..factors.len()).filter_map(|k| changed(&|factors| factors[k] = transpose(&factors[k]))));
        orders.extend((1..factors.len()).filter_map(|k| changed(&|factors| factors.swap(k - 1, k))));
        orders.extend(changed(&|factors| factors.reverse()));
    }
    let changes = [
        (transposes, "a transpose is missing or out of place"),
        (orders, "matrices do not commute, and a product is in the wrong order"),
    ];
    for ((old, new), what) in
        changes.iter().flat_map(|(changes, what)| changes.iter().map(move |change| (change, what))).take(MOST_TRIED)
    {
        if (old == wrong || Size::of(old) == Size::of(new))
            && are_equal(right, &if old == wrong { new.clone() } else { replaced(wrong, old, new) })
        {
            return Some(format!("{what}: `{}` should be `{}`", shown(old), shown(new)));
        }
    }
    let squares = names_in([right, wrong])
        .into_iter()
        .filter(|name| Op::Name.is(name) && Size::of(name).is_square())
        .collect_vec();
    for matrix in &squares {
        let symmetric = Op::Symmetric.node(Size::of(matrix), name_of(matrix).map(Expr::symbol));
        if are_equal(&replaced(right, matrix, &symmetric), &replaced(wrong, matrix, &symmetric)) {
            return Some(format!(
                "this would hold if `{0}` were symmetric, so that it equals its transpose `{0}'`",
                shown(matrix)
            ));
        }
    }
    for [a, b] in squares.iter().array_combinations().filter(|[a, b]| Size::of(a) == Size::of(b)) {
        // Powers of one matrix commute.
        let power = product([a, a, a, a, a]);
        if are_equal(&replaced(right, b, &power), &replaced(wrong, b, &power)) {
            return Some(format!(
                "this takes `{0}*{1}` for `{1}*{0}`, but matrices do not commute: the order matters",
                shown(a),
                shown(b)
            ));
        }
    }
    let factors = [
        (Expr::integer(-1), "the sign is wrong"),
        (Expr::integer(2), "a factor of 2 is missing"),
        (Expr::ratio(1, 2), "it is too large by a factor of 2"),
    ];
    factors.into_iter().find(|(factor, _)| are_equal(right, &(factor * wrong))).map(|(_, what)| what.into())
}

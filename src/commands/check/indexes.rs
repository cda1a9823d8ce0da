//! An entry such as `x[k]` beside a sum over `x[i]` is one of the entries that the sum runs over.

use std::cmp::Ordering;

use itertools::Itertools;

use crate::diagnostic::stack::deeper;
use crate::expr::{Expr, ExprMap, Function, Node, Symbol, postorder, read};

/// The indexes that sums go through, in one place of one vector or matrix.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Span {
    place: (Symbol, usize),
    first: Expr,
    last: Expr,
    /// Whether it is in a branch, whose condition may be what keeps it in range.
    is_guarded: bool,
}

/// That each free index in the formulas is within those that their sums reach.
pub fn in_range(formulas: &[Expr]) -> Vec<Expr> {
    let parts = postorder(formulas);
    let folds = parts.iter().filter(|part| part.as_fold().is_some());
    let ends = folds.flat_map(|fold| fold.children().skip(1)).flat_map(Expr::free_symbols).collect_vec();
    let is_free = |symbol: &Symbol| formulas.iter().any(|formula| formula.depends_on(*symbol));
    let mut done = ExprMap::default();
    let all = formulas.iter().flat_map(|formula| spans(formula, &mut done)).unique();
    let (single, summed): (Vec<_>, Vec<_>) = all.partition(|span| span.first == span.last);
    let mut excesses = Vec::new();
    for Span { place, first: index, .. } in single.into_iter().filter(|span| !span.is_guarded) {
        let (firsts, lasts): (Vec<_>, Vec<_>) = summed
            .iter()
            .filter(|span| span.place == place)
            .map(|span| (span.first.clone(), span.last.clone()))
            .unzip();
        let symbols = index.free_symbols();
        // `x[n + 1]` says by itself where it stands.
        let is_placed = !symbols.is_empty() && symbols.iter().all(|symbol| ends.contains(&symbol));
        if !firsts.is_empty() && symbols.iter().all(is_free) && !is_placed {
            let (first, last) = (extremes(firsts, Ordering::Less), extremes(lasts, Ordering::Greater));
            excesses.push(read::pairwise(Function::Min, &first) - &index);
            excesses.push(&index - read::pairwise(Function::Max, &last));
        }
    }
    excesses.retain(|excess| !excess.is_constant());
    extremes(excesses, Ordering::Greater).iter().map(|excess| excess.with(Function::LessEqual, 0)).collect()
}

/// The values that may be the least or the greatest, without those that another passes by a constant.
fn extremes(values: Vec<Expr>, way: Ordering) -> Vec<Expr> {
    let is_passed =
        |value: &Expr| values.iter().any(|other| (other - value).as_integer().is_some_and(|gap| gap.cmp(&0) == way));
    values.iter().filter(|value| !is_passed(value)).unique().cloned().collect()
}

fn spans(formula: &Expr, done: &mut ExprMap<Vec<Span>>) -> Vec<Span> {
    if let Some(known) = done.get(formula) {
        return known.clone();
    }
    let mut found = deeper(|| formula.children().flat_map(|part| spans(part, done)).unique().collect_vec());
    match formula.node() {
        Node::Element { array, indexes } if array.is_variable() => {
            let span = |(k, index): (usize, &Expr)| Span {
                place: (array.name(), k),
                first: index.clone(),
                last: index.clone(),
                is_guarded: false,
            };
            found.extend(indexes.iter().enumerate().map(span));
        }
        Node::Call(Function::If, _) => {
            found = found.into_iter().map(|span| Span { is_guarded: true, ..span }).collect()
        }
        Node::Fold(fold) => {
            let (first, last) = fold.domain.ends();
            let at = |index: &Expr, [rising, falling]: [&Expr; 2]| {
                let step = (index.replace(fold.index, &(Expr::from(fold.index) + 1)) - index).as_integer()?;
                Some(index.replace(fold.index, if step < 0 { falling } else { rising }))
            };
            let over = |span: Span| {
                Some(Span { first: at(&span.first, [&first, &last])?, last: at(&span.last, [&last, &first])?, ..span })
            };
            found = found.into_iter().filter_map(over).collect();
        }
        _ => {}
    }
    done.insert(formula.clone(), found.clone());
    found
}

//! Taking a formula apart into its terms, through weights and sums.

use itertools::Itertools;

use super::{has_kinks, varies};
use crate::diagnostic::Result;
use crate::diagnostic::stack::deeper;
use crate::eval;
use crate::expr::{Expr, Fold, FoldKind, Function, Node, Shape, Signature, Symbol, Value};
use crate::optimize::constraints::Affine;
use crate::optimize::l1::L1Terms;

/// An index that a part of a formula is under, with its first value and its number of values.
pub type Index = (Symbol, Expr, usize);

/// The factors that do not vary, and the only one that does.
pub fn weighted(product: &Expr, signature: &Signature) -> Option<(Expr, Expr)> {
    let (varying, fixed): (Vec<_>, Vec<_>) = product.factors().iter().cloned().partition(|f| varies(f, signature));
    Some((Expr::product(fixed), varying.into_iter().exactly_one().ok()?))
}

pub fn index_of(fold: &Fold) -> Option<Index> {
    let first = Some(fold.domain.ends().0).filter(|first| first.is_constant() && fold.kind != FoldKind::Product)?;
    Some((fold.index, first, fold.domain.count()?))
}

/// A formula at each value of these indexes.
pub fn over(indexes: &[Index], formula: &Expr) -> Value {
    let from_one = |body: Expr, (i, first, _): &Index| body.replace(*i, &(first + *i - 1));
    let shape = match *indexes {
        [] => Shape::Scalar,
        [(.., count)] => Shape::Vector(count),
        [(.., rows), .., (.., columns)] => Shape::Matrix(rows, columns),
    };
    Value::formula(shape, indexes.iter().map(|(i, ..)| *i).collect(), indexes.iter().fold(formula.clone(), from_one))
}

/// The sum of a formula's smooth terms, and each of the others: one entry, or one for each term of a long sum.
pub fn separate_kinks(formula: &Expr, signature: &Signature) -> Result<(Expr, Vec<Value>)> {
    if !has_kinks(formula, signature) {
        return Ok((formula.clone(), Vec::new()));
    }
    let separate = |part: &Expr| deeper(|| separate_kinks(part, signature));
    match formula.node() {
        Node::Add(terms) => {
            let (smooth, kinked): (Vec<_>, Vec<_>) =
                terms.iter().map(separate).process_results(|parts| parts.unzip())?;
            Ok((Expr::sum(smooth), kinked.concat()))
        }
        Node::Mul(_) if let Some((weight, rest)) = weighted(formula, signature) => {
            let (smooth, kinked) = separate(&rest)?;
            let scaled = |term: &Value| term.map_avoiding(|i| weight.depends_on(i), |entry| Ok(&weight * entry));
            Ok((&weight * smooth, kinked.iter().map(scaled).try_collect()?))
        }
        Node::Fold(fold) if let Some(index) = index_of(fold) => {
            let (smooth, kinked) = separate(&fold.body)?;
            let share = if fold.kind == FoldKind::Mean { Expr::from(index.2).recip() } else { Expr::one() };
            let each = |term: &Value| Some(over(std::slice::from_ref(&index), &(term.as_scalar()? * &share)));
            let is_open = formula.free_symbols().iter().any(|&symbol| !signature.contains(symbol));
            Ok(match kinked.iter().map(each).collect::<Option<_>>().filter(|_| !is_open) {
                Some(kinked) => (Expr::fold(fold.kind, fold.index, fold.domain.clone(), smooth), kinked),
                None => (Expr::zero(), vec![formula.clone().into()]),
            })
        }
        _ => Ok((Expr::zero(), vec![formula.clone().into()])),
    }
}

/// `None` unless every entry of the `terms` is such as `2|x[j] - 1|`.
pub fn l1_terms(terms: &[Value], signature: &Signature) -> Option<L1Terms> {
    let n = signature.dimension();
    let mut all = L1Terms { weights: vec![0.0; n], centres: vec![0.0; n] };
    let is_kink = |factor: &&Expr| factor.called() == Some(Function::Abs) && varies(factor, signature);
    let kink = |entry: &Expr| entry.factors().iter().find(is_kink).cloned().unwrap_or_else(Expr::one);
    for term in terms {
        let inner = term.map(|entry| Ok(kink(entry).children().next().cloned().unwrap_or_else(Expr::zero))).ok()?;
        let others =
            |entry: &Expr| Expr::product(entry.factors().iter().filter(|&factor| *factor != kink(entry)).cloned());
        let weights = term.map(|entry| Ok(others(entry))).ok().filter(|weights| weights.free_symbols().is_empty())?;
        for (Affine { coordinate: j, slope, root }, weight) in
            Affine::each(&inner, signature).ok()??.into_iter().zip(eval::numbers(&weights).ok()?)
        {
            (weight >= 0.0 && (all.weights[j] == 0.0 || all.centres[j] == root)).then_some(())?;
            (all.weights[j], all.centres[j]) = (all.weights[j] + weight * slope.abs(), root);
        }
    }
    Some(all)
}

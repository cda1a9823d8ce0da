//! Sums, products and means over an index. They stay one node however many terms they have.

use std::sync::Arc;

use super::{Expr, Node, Symbol};

#[derive(Clone, Debug)]
pub struct Fold {
    pub kind: FoldKind,
    pub index: Symbol,
    pub domain: Domain,
    pub body: Expr,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum FoldKind {
    Sum,
    Product,
    Mean,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Domain {
    /// Both ends are included, and the range is empty if the last is below the first.
    Range(Expr, Expr),
    /// The index runs from 1 to the count, over columns that hold just these rows.
    Rows(Rows),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Rows {
    /// As the user would type it, such as `d` or `d[t > 5]`.
    pub name: Arc<str>,
    pub count: usize,
    /// The names that mean a column inside the fold, used or not.
    pub columns: Arc<[Symbol]>,
}

impl Domain {
    /// From 1 to `count`.
    pub fn up_to(count: usize) -> Self {
        Domain::Range(Expr::one(), count.into())
    }

    pub fn ends(&self) -> (Expr, Expr) {
        match self {
            Domain::Range(first, last) => (first.clone(), last.clone()),
            Domain::Rows(rows) => (Expr::one(), rows.count.into()),
        }
    }

    /// The number of terms, if it is the same for all values of the symbols.
    pub fn count(&self) -> Option<usize> {
        match self {
            Domain::Range(first, last) => Some((last - first).as_integer()?.saturating_add(1).max(0) as usize),
            Domain::Rows(rows) => Some(rows.count),
        }
    }
}

impl Fold {
    /// The body with `at` in place of the index.
    pub fn term(&self, at: &Expr) -> Expr {
        self.body.replace(self.index, at)
    }

    /// The fold written out term by term, if it has at most `limit` terms.
    pub fn unrolled(&self, limit: usize) -> Option<Expr> {
        let count = self.domain.count().filter(|&count| count <= limit)?;
        let first = self.domain.ends().0;
        let terms = (0..count).map(|k| self.term(&(&first + k)));
        Some(match self.kind {
            FoldKind::Sum => Expr::sum(terms),
            FoldKind::Product => Expr::product(terms),
            FoldKind::Mean => Expr::sum(terms) / count,
        })
    }
}

impl Expr {
    pub fn fold(kind: FoldKind, index: Symbol, domain: Domain, body: Expr) -> Expr {
        fold(Fold { kind, index, domain, body })
    }
}

pub(super) fn fold(fold: Fold) -> Expr {
    let Fold { kind, body, .. } = &fold;
    let uniform = !body.depends_on(fold.index);
    match (kind, fold.domain.count()) {
        (FoldKind::Sum, Some(0)) => Expr::zero(),
        (FoldKind::Product, Some(0)) => Expr::one(),
        (FoldKind::Sum, _) if body.is_zero() => Expr::zero(),
        (FoldKind::Sum, Some(count)) if uniform => body * count,
        (FoldKind::Product, Some(count)) if uniform => body.pow(count),
        (FoldKind::Mean, Some(1..)) if uniform => body.clone(),
        _ => Expr::verbatim(Node::Fold(fold)),
    }
}

//! Sums, products, means and lists over an index.

use itertools::Itertools;

use super::Scope;
use crate::calculus::{is_infinite, series};
use crate::diagnostic::{Error, Result};
use crate::expr::{Domain, Entries, Expr, FoldKind, Shape, Symbol, Value};
use crate::fail;
use crate::syntax::{Ast, Node};
use crate::workspace::arithmetic::{linear, vector};

/// The most terms that are lowered one by one, for a formula that needs its index as a number.
const MOST_NUMBERED_TERMS: usize = 10_000;

/// What an index runs over.
enum Over {
    Range(Expr, Expr),
    Entries(Value),
}

/// A body, lowered for each value of its index.
enum Terms {
    Each(Vec<Value>),
    General(Symbol, Domain, Value),
}

impl Scope<'_> {
    /// `sum(i = 1..n, term)`, `sum(d, term)`, `sum(term for i = 1..n)` or `sum(v)`.
    pub(super) fn fold(&mut self, kind: FoldKind, arguments: &[Ast]) -> Result<Value> {
        let (index, over, body) = match arguments {
            [Ast { node: Node::Comprehension { body, index, over }, .. }] if index.is_empty() => {
                return self.fold_rows(kind, over, body);
            }
            [Ast { node: Node::Comprehension { body, index, over }, .. }] => (index.as_str(), &**over, &**body),
            [vector] => {
                return linear::total(kind, &self.entries(["sum", "prod", "mean"][kind as usize], vector)?)
                    .map(Value::from);
            }
            [first, body] => match first.as_binding() {
                Some((index, over)) => (index, over, body),
                None if self.names_dataset(first) => return self.fold_rows(kind, first, body),
                None => return Err(not_a_domain(first)),
            },
            _ => fail!("write a sum as `sum(i = 1..n, term)`, `sum(d, term)` or `sum(v)`"),
        };
        let over = self.over(over)?;
        match self.terms(index, &over, body, 0)? {
            Terms::Each(terms) => {
                Value::zip(&terms.iter().collect_vec(), |terms| linear::combined(kind, terms.to_vec()))
            }
            Terms::General(_, domain, _) if kind == FoldKind::Mean && domain.count() == Some(0) => {
                linear::combined(kind, Vec::new()).map(Value::from)
            }
            Terms::General(index, Domain::Range(first, last), term)
                if [&first, &last].iter().any(|end| end.has_part(is_infinite)) =>
            {
                let is_series = kind == FoldKind::Sum && is_infinite(&last);
                term.map(|entry| {
                    let closed = is_series.then(|| series(entry, index, &first)).flatten().ok_or_else(endless)?;
                    self.remark_on_conditions(&closed.conditions);
                    Ok(closed.value)
                })
            }
            Terms::General(index, domain, term) => folded(kind, index, &domain, &term),
        }
    }

    /// What is to be summed or counted. In a formula over rows, a column is only one cell.
    pub(super) fn entries(&mut self, function: &str, ast: &Ast) -> Result<Value> {
        let value = match &ast.node {
            // Here bars plainly mean each entry, so they need no remark.
            Node::Abs(inner) => self.value(inner)?.map(|entry| Ok(entry.abs()))?,
            _ => self.value(ast)?,
        };
        if value.as_scalar().is_some_and(|cell| self.varies_by_row(cell)) {
            let hint = format!("for all the rows, name the data again, as in `mean(d, {ast})` or `length(d)`");
            return Err(Error::new(format!("over the rows of the data, `{ast}` is a single number")).hint(hint));
        }
        if value.shape() == Shape::Scalar {
            self.require_shape(function, ast, &value)?;
        }
        Ok(value)
    }

    pub(super) fn comprehension(&mut self, body: &Ast, index: &str, over: &Ast) -> Result<Value> {
        let terms = match index {
            "" => self.for_each_row(over, body).map(|(index, domain, entry)| Terms::General(index, domain, entry)),
            _ => self.over(over).and_then(|over| self.terms(index, &over, body, Value::SHORT)),
        };
        let (index, domain, entry) = match terms? {
            Terms::Each(entries) => return vector::stacked(&entries),
            Terms::General(index, domain, entry) => (index, domain, entry),
        };
        let Some(count) = domain.count() else { fail!("the length of a list must have a value") };
        let shape = match entry.shape() {
            Shape::Scalar => Shape::Vector(count),
            Shape::Vector(columns) | Shape::Row(columns) => Shape::Matrix(count, columns),
            Shape::Matrix(..) => fail!("a list cannot hold a matrix"),
        };
        let first = domain.ends().0;
        // A vector's index may keep its name, but a matrix's other index must not take it.
        let is_taken = |symbol| {
            first.depends_on(symbol)
                || if symbol == index { entry.shape() != Shape::Scalar } else { entry.depends_on(symbol) }
        };
        vector::tabulated(shape, is_taken, |at| Ok(entry.entry(&at[1..]).replace(index, &(&first + &at[0] - 1))))
    }

    fn over(&mut self, ast: &Ast) -> Result<Over> {
        match ast.as_range() {
            Some((first, last)) => self.ends(first, last).map(|(first, last)| Over::Range(first, last)),
            None => match self.value(ast)? {
                value if value.shape().dimensions().len() == 1 => Ok(Over::Entries(value)),
                _ => Err(Error::new("an index runs over a range such as `1..n`, or a vector").at(ast.span)),
            },
        }
    }

    /// Lowers the body once for all terms, unless they are at most `few` or it needs its index as a number, as
    /// `diff(f, x, k)` does.
    fn terms(&mut self, name: &str, over: &Over, body: &Ast, few: usize) -> Result<Terms> {
        let (domain, few) = match over {
            Over::Range(first, last) => (Domain::Range(first.clone(), last.clone()), few),
            Over::Entries(value) if matches!(value.entries(), Entries::Listed(_)) => {
                (Domain::up_to(value.count()), usize::MAX)
            }
            Over::Entries(value) => (Domain::up_to(value.count()), few),
        };
        let (first, last) = domain.ends();
        let at = |index: &Expr| match over {
            Over::Range(..) => index.clone(),
            Over::Entries(value) => value.entry(std::slice::from_ref(index)),
        };
        let term = |scope: &mut Self, index: Expr| {
            scope.shadowing(&[name], |scope| {
                scope.bind(name, at(&index));
                scope.value(body)
            })
        };
        let each =
            |scope: &mut Self, count: usize| (0..count).map(|k| term(scope, &first + k)).try_collect().map(Terms::Each);
        if let Some(count) = domain.count().filter(|count| (1..=few).contains(count)) {
            return each(self, count);
        }
        let index = self.fresh_index(name, [&first, &last], body);
        let wanted_outside = std::mem::take(&mut self.frame.wants_numbered_terms);
        let point = self.frame.point.in_sum(index, [&first, &last])?;
        self.frame.ranges.push((index, first.clone(), last.clone()));
        let general = self.with_point(point, |scope| term(scope, index.into()));
        self.frame.ranges.pop();
        let wanted = self.frame.wants_numbered_terms;
        self.frame.wants_numbered_terms |= wanted_outside;
        match domain.count().filter(|count| (1..=MOST_NUMBERED_TERMS).contains(count)) {
            Some(count) if wanted || general.is_err() && self.work <= self.allowed_work => {
                self.frame.wants_numbered_terms = wanted_outside;
                each(self, count)
            }
            _ => {
                let (term, derivatives) = general?;
                self.frame.derivatives.absorb(derivatives.without(|symbol| symbol == index));
                Ok(Terms::General(index, domain, term))
            }
        }
    }

    /// The symbol for an index: its own name, unless that would capture something else.
    fn fresh_index(&self, name: &str, ends: [&Expr; 2], body: &Ast) -> Symbol {
        Symbol::fresh(name, |symbol| {
            let mut other_locals = self.frame.locals.iter().filter(|(local, _)| *local != name);
            self.frame.ranges.iter().any(|(outer, ..)| *outer == symbol)
                || symbol.name() != name && body.names().contains(symbol.name())
                || self.frame.point.is_known() && self.frame.point.mentions(symbol)
                || ends.iter().any(|end| end.depends_on(symbol))
                || other_locals.any(|(_, value)| value.depends_on(symbol))
        })
    }
}

/// The fold of each entry of `term`.
pub(super) fn folded(kind: FoldKind, index: Symbol, domain: &Domain, term: &Value) -> Result<Value> {
    let (first, last) = domain.ends();
    let is_taken = |symbol| symbol == index || first.depends_on(symbol) || last.depends_on(symbol);
    term.map_avoiding(is_taken, |entry| Ok(Expr::fold(kind, index, domain.clone(), entry.clone())))
}

fn endless() -> Error {
    Error::new("this has no end, and it either diverges or has no closed form here")
        .hint("a sum to `inf` takes polynomials times geometric terms that shrink, as in `sum(i = 1..inf, i/2^i)`")
}

fn not_a_domain(first: &Ast) -> Error {
    let error = match first.as_name() {
        Some(name) => {
            Error::new(format!("`{name}` is not a dataset")).hint(format!("read one with `data {name} = \"file.csv\"`"))
        }
        None => Error::new("a sum starts with its index or its dataset")
            .hint("write `sum(i = 1..n, term)` or `sum(d, term)`"),
    };
    error.at(first.span)
}

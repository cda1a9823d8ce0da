//! Sums, products, means and lists over an index.

use itertools::Itertools;

use super::{Scope, linear, vector};
use crate::diagnostic::{Error, Result};
use crate::expr::{Domain, Entries, Expr, FoldKind, Shape, Symbol, Value};
use crate::fail;
use crate::syntax::{Ast, Node};

/// The most terms that are lowered one by one, for a formula that needs its index as a number.
const MOST_NUMBERED_TERMS: usize = 10_000;
/// How many of the enclosing sums are searched for an index out of range. Evaluation finds the rest.
const DEEPEST_CHECKED: usize = 4;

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
            [Ast { node: Node::Comprehension { body, index, over }, .. }] => (index.as_str(), &**over, &**body),
            [vector] => return linear::total(kind, &self.value(vector)?).map(Value::from),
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
            Terms::General(index, domain, term) => folded(kind, index, &domain, &term),
        }
    }

    pub(super) fn comprehension(&mut self, body: &Ast, index: &str, over: &Ast) -> Result<Value> {
        let over = self.over(over)?;
        let (index, domain, entry) = match self.terms(index, &over, body, Value::SHORT)? {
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
        let is_taken = |symbol| symbol != index && entry.depends_on(symbol) || first.depends_on(symbol);
        vector::tabulated(
            shape,
            |symbol| is_taken(symbol) || entry.shape() != Shape::Scalar && symbol == index,
            |at| Ok(entry.entry(&at[1..]).replace(index, &(&first + &at[0] - 1))),
        )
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
        let is_in_use = |symbol: Symbol| {
            let others = self.frame.locals.iter().filter(|(local, _)| *local != name).map(|(_, value)| value);
            let is_outer = self.frame.ranges.iter().any(|(outer, ..)| *outer == symbol);
            let is_named = symbol.name() != name && body.names().any(|used| used == symbol.name());
            is_outer
                || is_named
                || [&first, &last].iter().any(|end| end.depends_on(symbol))
                || vector::used_by(others)(symbol)
        };
        let index = Symbol::fresh(name, is_in_use);
        let outer_wish = std::mem::take(&mut self.frame.wants_numbered_terms);
        self.frame.ranges.push((index, first.clone(), last.clone()));
        let general = self.binding(|scope| term(scope, index.into()));
        self.frame.ranges.pop();
        let wanted = self.frame.wants_numbered_terms;
        self.frame.wants_numbered_terms |= outer_wish;
        match domain.count().filter(|count| (1..=MOST_NUMBERED_TERMS).contains(count)) {
            Some(count) if wanted || general.is_err() && self.work <= self.allowed_work => {
                self.frame.wants_numbered_terms = outer_wish;
                each(self, count)
            }
            _ => general.map(|term| Terms::General(index, domain, term)),
        }
    }

    /// Fails if the index leaves `1..=length` at or next to the ends of the enclosing sums.
    pub(super) fn check_index(&self, base: &Ast, index: &Value, length: usize) -> Result<()> {
        if self.frame.is_guarded || index.count() == 0 {
            return Ok(());
        }
        let ranges = &self.frame.ranges[self.frame.ranges.len().saturating_sub(DEEPEST_CHECKED)..];
        let tried =
            if index.count() <= Value::SHORT { index.list()? } else { vec![index.at(0), index.at(index.count() - 1)] };
        let mut reached = tried.iter().flat_map(|index| reached(index, ranges));
        match reached.find(|&k| k < 1 || k as usize > length) {
            Some(k) => fail!("index {k} is out of range for `{base}`, whose indexes run from 1 to {length}"),
            None => Ok(()),
        }
    }
}

/// Values that `index` really takes.
fn reached(index: &Expr, ranges: &[(Symbol, Expr, Expr)]) -> Vec<i64> {
    let Some(((symbol, first, last), inner)) = ranges.split_first() else {
        return index.as_integer().into_iter().collect();
    };
    let Some((first, last)) = first.as_integer().zip(last.as_integer()) else { return Vec::new() };
    let near_ends = [first, last, first + 1, last - 1].into_iter().filter(|k| (first..=last).contains(k)).unique();
    let with = |k: i64| {
        let put = |expr: &Expr| expr.replace(*symbol, &Expr::integer(k));
        reached(&put(index), &inner.iter().map(|(symbol, first, last)| (*symbol, put(first), put(last))).collect_vec())
    };
    near_ends.flat_map(with).collect()
}

/// The fold of each entry of `term`.
pub(super) fn folded(kind: FoldKind, index: Symbol, domain: &Domain, term: &Value) -> Result<Value> {
    let (first, last) = domain.ends();
    let is_taken = |symbol| symbol == index || first.depends_on(symbol) || last.depends_on(symbol);
    term.map_avoiding(is_taken, |entry| Ok(Expr::fold(kind, index, domain.clone(), entry.clone())))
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

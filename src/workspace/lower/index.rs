//! Ranges such as `1..n`, and entries such as `x[i + 1]`.

use itertools::Itertools;

use super::Scope;
use super::node::concentration;
use crate::diagnostic::{Error, Locate, Result};
use crate::expr::{Array, Contents, Domain, Expr, Function, Shape, Symbol, Value};
use crate::fail;
use crate::syntax::{Ast, Node};
use crate::workspace::arithmetic::{compute, scalar, vector};

/// How many of the enclosing sums are searched for an index out of range. Evaluation finds the rest.
const DEEPEST_CHECKED: usize = 4;

/// The letters that books count with.
const COUNTERS: &[&str] = &["i", "j", "k", "l", "m", "n", "t", "N", "T"];

impl Scope<'_> {
    pub(super) fn range(&mut self, first: &Ast, last: &Ast) -> Result<Value> {
        if let Some((first, last)) = first.as_name().zip(last.as_name())
            && let Some(named) = self.named_range(first, last)?
        {
            return Ok(named);
        }
        let (first, last) = self.ends(first, last)?;
        let Some(count) = Domain::Range(first.clone(), last.clone()).count() else {
            fail!("the ends of this range must have values");
        };
        vector::tabulated(Shape::Vector(count), |symbol| first.depends_on(symbol), |i| Ok(&first + &i[0] - 1))
    }

    /// `x1..x20`: columns of the data, or else names that count up.
    fn named_range(&mut self, first: &str, last: &str) -> Result<Option<Value>> {
        let split = |name: &str| {
            let stem = name.trim_end_matches(|c: char| c.is_ascii_digit());
            Some((stem.to_string(), name[stem.len()..].parse::<u16>().ok()?))
        };
        if let Some(columns) = self.column_range(first, last) {
            return columns.map(Some);
        }
        let is_symbol = |name| self.constant(name).is_none() || self.frame.locals.contains_key(name);
        match (split(first), split(last)) {
            (Some((stem, a)), Some((same, b))) if stem == same && a <= b && is_symbol(first) => {
                let entries = (a..=b).map(|k| self.name(&format!("{stem}{k}"))).collect::<Result<Vec<_>>>()?;
                vector::joined(&entries).map(Some)
            }
            _ => Ok(None),
        }
    }

    /// The ends of a range of indexes: whole numbers, or formulas.
    pub(super) fn ends(&mut self, first: &Ast, last: &Ast) -> Result<(Expr, Expr)> {
        let mut end = |ast: &Ast| compute::whole(&self.scalar(ast)?, "an end of a range").at(ast.span);
        Ok((end(first)?, end(last)?))
    }

    pub(super) fn index(&mut self, base: &Ast, indexes: &[Ast]) -> Result<Value> {
        let name = base.as_name();
        if let (Node::Field(owner, member), Some(fitted)) = (&base.node, self.fitted.clone())
            && owner == "fit"
            && let Some(value) = fitted.member_for(member, &indexes.iter().map(|index| self.label(index)).join(", "))
        {
            return value;
        }
        if self.names_dataset(base) && !name.is_some_and(|name| self.has_column(name)) {
            fail!(
                "these are rows of `{base}`, not a value: use them in `sum(...)`, `mean(...)` or `fit`, or name them with `data`"
            );
        }
        let value = self.value(base)?;
        let place = |(k, index): (usize, &Ast)| match value.shape().dimensions().get(k) {
            Some(&length) if index.as_name() == Some(Ast::WHOLE) => vector::counting(length),
            _ => self.value(index),
        };
        let at: Vec<Value> = indexes.iter().enumerate().map(place).try_collect()?;
        let free =
            value.as_scalar().and_then(Expr::as_symbol).filter(|symbol| !self.frame.parameters.contains(*symbol));
        if let Some(symbol) = free.filter(|symbol| name == Some(symbol.name()) && !at.is_empty()) {
            let at: Vec<Expr> = at.iter().map(scalar).collect::<Result<_>>()?;
            self.require_index(base, &indexes[0], &at[0])?;
            return Ok(Array::new(symbol, Vec::new(), Contents::Variable).element(at).into());
        }
        let dimensions = value.shape().dimensions();
        if at.is_empty() || at.len() > dimensions.len() {
            let error = Error::new(format!("`{base}` is {}, so it cannot take this index", value.shape()));
            let hint = format!("declare a vector parameter as `f({base}[n])`, or write `*` for a product");
            return Err(if dimensions.is_empty() { error.hint(hint) } else { error });
        }
        for ((index, ast), &length) in at.iter().zip(indexes).zip(&dimensions) {
            self.check_index(base, index, length).at(ast.span)?;
        }
        self.frame.wants_numbered_terms |=
            compute::is_written_out(&value) && at.iter().any(|index| !index.free_symbols().is_empty());
        vector::select(&value, &at)
    }

    /// The group that `old`, `"old"` or `2.5` names.
    pub(super) fn label(&mut self, ast: &Ast) -> String {
        let labels = self.fitted.iter().flat_map(|fitted| fitted.estimate.regression.groups.labels.values().flatten());
        match &ast.node {
            Node::Text(label) | Node::Column(label) => label.clone(),
            Node::Name(name) if labels.into_iter().contains(name) => name.clone(),
            _ => self.number(ast).map_or_else(|_| ast.to_string(), |number| number.to_string()),
        }
    }

    /// An undefined name may be a vector, but `k[A]` and `R0[1 + α T]` are products in books.
    fn require_index(&self, base: &Ast, ast: &Ast, index: &Expr) -> Result<()> {
        let counts = |symbol: &Symbol| {
            let letter = symbol.name().trim_end_matches(|c: char| c.is_ascii_digit());
            COUNTERS.contains(&letter) || self.frame.ranges.iter().any(|(index, ..)| index == symbol)
        };
        let is_real = |part: &Expr| {
            let is_fraction = part.as_number().is_some() && part.as_integer().is_none() && part == index;
            is_fraction || part.as_call(Function::Exp).is_some() || part.as_call(Function::Ln).is_some()
        };
        match ast.as_name() {
            _ if index.free_symbols().iter().all(counts) && !index.has_part(is_real) => Ok(()),
            Some(name) if name.starts_with(char::is_uppercase) => Err(concentration(name)),
            Some(_) => Ok(()),
            None => {
                let hint = format!("write `{base}*({ast})` for a product, or define `{base}` as a vector");
                Err(Error::new(format!("`{base}[{ast}]` can be read two ways")).hint(hint))
            }
        }
    }

    /// Fails if the index leaves `1..=length` at or next to the ends of the enclosing sums.
    fn check_index(&self, base: &Ast, index: &Value, length: usize) -> Result<()> {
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

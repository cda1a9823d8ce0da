//! The columns of a dataset as names.

use std::collections::BTreeSet;

use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::Scope;
use crate::data::{Column, Dataset};
use crate::diagnostic::{Error, Result};
use crate::expr::{Expr, Shape, Symbol, Value};
use crate::fail;
use crate::syntax::{self, Ast, TokenKind};

/// A dataset whose columns are in scope.
pub(super) struct Table {
    dataset: Dataset,
    /// How each column is typed.
    spellings: Vec<String>,
    /// The columns that have been named.
    used: BTreeSet<usize>,
    depth: usize,
}

/// A column's name as it is read when typed: `theta` for `θ`.
pub fn spelling(header: &str) -> String {
    match if header.is_ascii() { Vec::new() } else { syntax::tokens(header) }.as_slice() {
        [only] if only.kind == TokenKind::Name => only.text.clone(),
        _ => header.into(),
    }
}

impl Table {
    fn position(&self, name: &str) -> Option<usize> {
        self.spellings.iter().position(|spelling| spelling == name)
    }

    fn position_of(&self, column: &Column) -> Option<usize> {
        self.dataset.columns().element_offset(column)
    }

    /// What stands for a column until the rows are known. No one can type it, so it hides no parameter.
    fn placeholder(&self, position: usize) -> Symbol {
        Symbol::new(&format!("column {position} of table {}", self.depth))
    }

    fn take(&mut self, position: usize) -> Expr {
        self.used.insert(position);
        self.placeholder(position).into()
    }

    fn take_range(&mut self, first: &str, last: &str) -> Result<Value> {
        let columns = self.dataset.column_range(first, last)?;
        let positions = columns.iter().filter_map(|column| self.position_of(column)).collect_vec();
        Ok(Value::vector(positions.into_iter().map(|position| self.take(position)).collect()))
    }
}

/// The columns that some formulas use, by the symbols that stand for them.
pub(super) type Uses = Vec<(Symbol, Column)>;

impl Scope<'_> {
    /// The innermost table with this column, unless a name introduced inside its sum hides it.
    fn find_column(&self, name: &str) -> Option<(usize, usize)> {
        let hidden = self.frame.introduced.iter().rfind(|(local, _)| local == name).map_or(0, |&(_, tables)| tables);
        let mut tables = self.frame.tables.iter().enumerate().skip(hidden).rev();
        tables.find_map(|(depth, table)| Some((depth, table.position(name)?)))
    }

    pub(super) fn has_column(&self, name: &str) -> bool {
        self.find_column(name).is_some()
    }

    pub(super) fn is_column_in_any_case(&self, name: &str) -> bool {
        self.frame.tables.iter().any(|table| table.dataset.column_in_any_case(name).is_some())
    }

    pub(super) fn varies_by_row(&self, formula: &Expr) -> bool {
        let has = |table: &Table| table.used.iter().any(|&position| formula.depends_on(table.placeholder(position)));
        self.frame.tables.iter().any(has)
    }

    pub(super) fn column(&mut self, name: &str) -> Option<Value> {
        let (depth, position) = self.find_column(name)?;
        if self.frame.parameters.contains(Symbol::new(name)) {
            self.remark(format!("over the rows of the data, `{name}` is the column and not the parameter"));
        }
        Some(self.frame.tables[depth].take(position).into())
    }

    pub(super) fn quoted_column(&mut self, name: &str) -> Result<Value> {
        let exact = |table: &mut Table| Some(table.take(table.position_of(table.dataset.column(name)?)?));
        let loose = |table: &mut Table| Some(table.take(table.position_of(table.dataset.column_in_any_case(name)?)?));
        let tables = &mut self.frame.tables;
        let found = tables.iter_mut().rev().find_map(exact).or_else(|| tables.iter_mut().rev().find_map(loose));
        match (found, tables.last()) {
            (Some(column), _) => Ok(column.into()),
            (None, Some(table)) => Err(table.dataset.no_column(name)),
            (None, None) => {
                fail!("backquotes name a column, which has values only in `sum(d, ...)`, `mean(d, ...)` or `fit`")
            }
        }
    }

    /// The columns from `first` through `last`, if either end is one.
    pub(super) fn column_range(&mut self, first: &str, last: &str) -> Option<Result<Value>> {
        let has = |table: &Table, name| table.dataset.find(name).is_some();
        let table = self.frame.tables.iter_mut().rev().find(|table| has(table, first) || has(table, last))?;
        Some(table.take_range(first, last))
    }

    /// `d.x`: the numbers of one column.
    pub(super) fn whole_column(&mut self, owner: &str, dataset: &Dataset, name: &str) -> Result<Value> {
        let by_spelling = dataset.columns().iter().find(|column| spelling(column.name()) == name);
        let column = dataset.column(name).or(by_spelling).or_else(|| dataset.column_in_any_case(name));
        let column = column.ok_or_else(|| dataset.no_column(name))?;
        let values = column.values()?;
        if column.missing() > 0 {
            let hint = format!("`sum({owner}, ...)` and `mean({owner}, ...)` leave such rows out");
            return Err(Error::new(format!("column `{name}` has missing values, so it is no vector")).hint(hint));
        }
        Ok(Value::floats(Shape::Vector(dataset.rows()), values.clone()))
    }

    /// Lowers formulas in which the columns are names. Also gives every symbol in them that stands for a column.
    pub(super) fn over_rows(&mut self, dataset: &Dataset, asts: &[&Ast]) -> Result<(Vec<Value>, Uses)> {
        let spellings = dataset.columns().iter().map(|column| spelling(column.name())).collect();
        let depth = self.frame.tables.len();
        self.frame.tables.push(Table { dataset: dataset.clone(), spellings, used: BTreeSet::new(), depth });
        let point = self.frame.point.without(|symbol| dataset.column_in_any_case(symbol.name()).is_some());
        let values = self.with_point(point, |scope| scope.values(asts.iter().copied()));
        let table = self.frame.tables.pop().expect("it was pushed above");
        let (values, derivatives) = values?;
        let mut uses = table.used.iter().map(|&position| (table.placeholder(position), position)).collect_vec();
        let cells: FxHashSet<Symbol> = uses.iter().map(|&(symbol, _)| symbol).collect();
        let is_cell = |symbol| cells.contains(&symbol);
        let is_column = |symbol: Symbol| is_cell(symbol) || table.dataset.column_in_any_case(symbol.name()).is_some();
        self.frame.derivatives.absorb(derivatives.without(is_column));

        // A symbol may also come from a function or a symbolic constant, or differ from its column in letter case.
        let is_free = |symbol: &Symbol| !is_cell(*symbol) && self.is_undefined(symbol.name());
        let free = values.iter().flat_map(Value::free_symbols).filter(is_free).sorted().dedup().collect_vec();
        uses.extend(free.iter().filter_map(|&symbol| Some((symbol, table.position(symbol.name())?))));
        let spelled: BTreeSet<usize> = uses.iter().map(|&(_, position)| position).collect();
        uses.extend(free.iter().filter_map(|&symbol| {
            let position = table.position_of(table.dataset.column_in_any_case(symbol.name())?)?;
            (!spelled.contains(&position)).then_some((symbol, position))
        }));
        Ok((values, uses.into_iter().map(|(symbol, position)| (symbol, dataset.columns()[position].clone())).collect()))
    }
}

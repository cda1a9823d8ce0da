//! Formulas over the rows of a dataset, where its columns are names.

use std::collections::BTreeSet;
use std::sync::Arc;

use itertools::Itertools;

use super::{Scope, fold, quoted, scalar};
use crate::data::{Column, Dataset};
use crate::diagnostic::{Error, Locate, Result};
use crate::eval;
use crate::expr::{Array, Domain, Expr, FoldKind, Rows, Shape, Signature, Substitution, Symbol, Value};
use crate::fail;
use crate::syntax::{self, Ast, Node, TokenKind};
use crate::workspace::Definition;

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
}

/// The columns that some formulas use, by the symbols that stand for them.
type Uses = Vec<(Symbol, Column)>;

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
        match (
            tables.iter_mut().rev().find_map(exact).or_else(|| tables.iter_mut().rev().find_map(loose)),
            tables.last(),
        ) {
            (Some(column), _) => Ok(column.into()),
            (None, Some(table)) => Err(table.dataset.no_column(name)),
            (None, None) => {
                fail!("backquotes name a column, which has values only in `sum(d, ...)`, `mean(d, ...)` or `fit`")
            }
        }
    }

    /// The columns from `first` through `last`, if either end is one.
    pub(super) fn column_range(&mut self, first: &str, last: &str) -> Option<Result<Value>> {
        let has = |table: &Table, name| table.dataset.column(name).or(table.dataset.column_in_any_case(name)).is_some();
        let table = self.frame.tables.iter_mut().rev().find(|table| has(table, first) || has(table, last))?;
        let columns = table.dataset.column_range(first, last);
        let positions =
            columns.map(|columns| columns.iter().filter_map(|column| table.position_of(column)).collect_vec());
        Some(
            positions
                .map(|positions| Value::vector(positions.into_iter().map(|position| table.take(position)).collect())),
        )
    }

    /// `d.x`: the numbers of one column.
    pub(super) fn whole_column(&mut self, owner: &str, dataset: &Dataset, name: &str) -> Result<Value> {
        let by_spelling = dataset.columns().iter().find(|column| spelling(column.name()) == name);
        let column = dataset.column(name).or(by_spelling).or_else(|| dataset.column_in_any_case(name));
        let column = column.ok_or_else(|| dataset.no_column(name))?;
        if column.values().map(|_| column.missing())? > 0 {
            let hint = format!("`sum({owner}, ...)` and `mean({owner}, ...)` leave such rows out");
            return Err(Error::new(format!("column `{name}` has missing values, so it is no vector")).hint(hint));
        }
        Ok(Value::floats(Shape::Vector(dataset.rows()), column.values()?.clone()))
    }

    pub(super) fn names_dataset(&self, ast: &Ast) -> bool {
        match &ast.node {
            Node::Name(name) => matches!(self.definition(name), Some(Definition::Data(_))),
            Node::Index(base, _) => self.names_dataset(base),
            _ => false,
        }
    }

    /// `d`, the rows `d[t > 5]` that meet a condition, or the rows `d[1..10]`.
    pub fn dataset(&mut self, ast: &Ast) -> Result<Dataset> {
        match (&ast.node, ast.as_name().and_then(|name| self.definition(name))) {
            (_, Some(Definition::Data(dataset))) => Ok(dataset.clone()),
            (Node::Index(base, tests), _) => {
                let dataset = self.dataset(base)?;
                tests.iter().try_fold(dataset, |rows, test| self.filtered(base, &rows, test).at(test.span))
            }
            _ => {
                let sets =
                    self.workspace.definitions().filter(|(_, definition)| matches!(definition, Definition::Data(_)));
                let error =
                    Error::new(format!("`{ast}` is not a dataset")).hint("read one with `data d = \"file.csv\"`");
                Err(error.suggest(&ast.to_string(), sets.map(|(name, _)| name)).at(ast.span))
            }
        }
    }

    fn filtered(&mut self, name: &Ast, dataset: &Dataset, test: &Ast) -> Result<Dataset> {
        if let Some((first, last)) = test.as_range() {
            let (first, last) = (self.count(first)?, self.count(last)?);
            if first < 1 || last > dataset.rows() {
                fail!("the rows of `{name}` run from 1 to {}", dataset.rows());
            }
            return Ok(dataset.select(&(first - 1..last).collect_vec()));
        }
        if !test.is_condition() {
            fail!("rows are chosen by a condition such as `{name}[x > 0]`, or a range such as `{name}[1..10]`");
        }
        let (values, uses) = self.over_rows(dataset, &[test])?;
        let condition = [scalar(&values[0])?];
        let signature = Signature::scalars(uses.iter().map(|(symbol, _)| *symbol));
        if let Some(unknown) = condition[0].free_symbols().iter().find(|symbol| !signature.contains(**symbol)) {
            return Err(dataset.no_column(unknown.name()));
        }
        if uses.is_empty() {
            fail!("this condition names no column of `{name}`");
        }
        let cells: Vec<&[f64]> =
            uses.iter().map(|(_, column)| column.values().map(|cells| cells.as_slice())).try_collect()?;
        let truths = eval::Formulas::new(&condition, &signature)?.at_many(&cells).remove(0);
        let mut rows = self
            .complete_rows(&format!("`{name}`"), dataset.rows(), &uses)?
            .unwrap_or_else(|| (0..dataset.rows()).collect());
        if let Some(row) = rows.iter().find(|&&row| truths[row].is_nan()) {
            fail!("this condition has no value in row {} of `{name}`", row + 1);
        }
        rows.retain(|&row| truths[row] != 0.0);
        Ok(dataset.select(&rows))
    }

    /// The rows with a number in every column used, unless that is all of them.
    fn complete_rows(&mut self, name: &str, count: usize, uses: &Uses) -> Result<Option<Vec<usize>>> {
        let gappy = uses.iter().map(|(_, column)| column).filter(|column| column.missing() > 0).collect_vec();
        let cells: Vec<_> = gappy.iter().map(|column| column.values()).try_collect()?;
        if gappy.is_empty() {
            return Ok(None);
        }
        let rows = (0..count).filter(|&row| cells.iter().all(|cells| !cells[row].is_nan())).collect_vec();
        let columns = quoted(gappy.iter().map(|column| column.name()));
        self.remark(format!(
            "left out {} of the {count} rows of {name}, for missing values in {columns}",
            count - rows.len()
        ));
        Ok(Some(rows))
    }

    /// Lowers formulas in which the columns are names. Also gives every symbol in them that stands for a column.
    fn over_rows(&mut self, dataset: &Dataset, asts: &[&Ast]) -> Result<(Vec<Value>, Uses)> {
        let spellings = dataset.columns().iter().map(|column| spelling(column.name())).collect();
        let depth = self.frame.tables.len();
        self.frame.tables.push(Table { dataset: dataset.clone(), spellings, used: BTreeSet::new(), depth });
        let values = self.binding(|scope| scope.values(asts.iter().copied()));
        let Some(table) = self.frame.tables.pop() else { unreachable!("it was pushed above") };
        let values = values?;
        let mut uses = table.used.iter().map(|&position| (table.placeholder(position), position)).collect_vec();

        // A symbol may also come from a function or a symbolic constant, or differ from its column in letter case.
        let is_free = |symbol: &Symbol| self.is_undefined(symbol.name());
        let free = values.iter().flat_map(Value::free_symbols).filter(is_free).sorted().dedup().collect_vec();
        uses.extend(free.iter().filter_map(|&symbol| Some((symbol, table.position(symbol.name())?))));
        let spelled: BTreeSet<usize> = uses.iter().map(|&(_, position)| position).collect();
        uses.extend(free.iter().filter_map(|&symbol| {
            let position = table.position_of(table.dataset.column_in_any_case(symbol.name())?)?;
            (!spelled.contains(&position)).then_some((symbol, position))
        }));
        Ok((values, uses.into_iter().map(|(symbol, position)| (symbol, dataset.columns()[position].clone())).collect()))
    }

    /// Scalar formulas in which each column that is used is a symbol of its own name, and those columns without the
    /// rows that lack a value in any of them.
    pub fn columns(&mut self, dataset: &Dataset, asts: &[&Ast]) -> Result<(Vec<Expr>, Uses)> {
        let (values, uses) = self.over_rows(dataset, asts)?;
        let complete = self.complete_rows("the data", dataset.rows(), &uses)?.map(|rows| dataset.select(&rows));
        let own = |column: &Column| Symbol::new(&spelling(column.name()));
        let renaming: Substitution = uses.iter().map(|(symbol, column)| (*symbol, Expr::symbol(own(column)))).collect();
        let formulas = values.iter().zip(asts).map(|(value, ast)| renaming.apply(&scalar(value).at(ast.span)?));
        let kept = uses.iter().filter_map(|(_, column)| complete.as_ref().unwrap_or(dataset).column(column.name()));
        let columns = kept.map(|column| (own(column), column.clone())).unique_by(|(symbol, _)| *symbol);
        Ok((formulas.try_collect()?, columns.collect()))
    }

    pub(super) fn fold_rows(&mut self, kind: FoldKind, source: &Ast, body: &Ast) -> Result<Value> {
        let dataset = self.dataset(source)?;
        let (terms, uses) = self.over_rows(&dataset, &[body])?;
        let is_unknown = |name: &&str| self.is_undefined(name) && terms[0].depends_on(Symbol::new(name));
        if let Some(name) = body.names().find(is_unknown).filter(|_| uses.is_empty()) {
            return Err(dataset.no_column(name).at(body.span));
        }
        let complete = self.complete_rows(&format!("`{source}`"), dataset.rows(), &uses)?;
        let columns = dataset.columns().iter().map(|column| Symbol::new(&spelling(column.name()))).collect();
        let rows = Rows {
            columns,
            name: source.to_string().into(),
            count: complete.as_ref().map_or(dataset.rows(), Vec::len),
        };
        if rows.count == 0 && kind == FoldKind::Mean {
            fail!("`{source}` has no rows to take the mean of");
        }
        let index = Symbol::fresh("row", |symbol| terms[0].depends_on(symbol));
        let mut cells = Substitution::new();
        for (symbol, column) in &uses {
            let all = column.values()?;
            let kept = complete
                .as_ref()
                .map_or_else(|| all.clone(), |rows| Arc::new(rows.iter().map(|&row| all[row]).collect()));
            cells.insert(*symbol, Array::column(Symbol::new(column.name()), kept).element(vec![index.into()]));
        }
        fold::folded(kind, index, &Domain::Rows(rows), &cells.apply_to(&terms[0])?)
    }
}

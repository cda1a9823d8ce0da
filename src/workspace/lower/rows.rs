//! Choosing the rows of a dataset, and sums over them.

use std::sync::Arc;

use itertools::Itertools;
use rayon::prelude::*;

use super::columns::{Uses, spelling};
use super::{Scope, fold, labels};
use crate::data::{Column, Dataset};
use crate::diagnostic::{Error, Locate, Result};
use crate::expr::{Array, Domain, Expr, FoldKind, Rows, Signature, Substitution, Symbol, Value};
use crate::syntax::{Ast, Node};
use crate::workspace::Definition;
use crate::workspace::arithmetic::{quoted, scalar};
use crate::{eval, fail};

impl Scope<'_> {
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
        let (mut test, mut widened) = (test.clone(), dataset.clone());
        labels::in_numbers(&mut test, &mut widened)?;
        let (values, uses) = self.over_rows(&widened, &[&test])?;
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
        let (index, domain, term) = self.for_each_row(source, body)?;
        if domain.count() == Some(0) && kind == FoldKind::Mean {
            fail!("`{source}` has no rows to take the mean of");
        }
        fold::folded(kind, index, &domain, &term)
    }

    /// An index over the rows, and the body in terms of it.
    pub(super) fn for_each_row(&mut self, source: &Ast, body: &Ast) -> Result<(Symbol, Domain, Value)> {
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
        let index = Symbol::fresh("row", |symbol| terms[0].depends_on(symbol));
        // An entry's fingerprint reads its whole column.
        let cell = |(symbol, column): &(Symbol, Column)| {
            let (all, values) = (column.array()?, column.values()?);
            let kept =
                |rows: &Vec<usize>| Array::column(all.name(), Arc::new(rows.iter().map(|&row| values[row]).collect()));
            Ok((*symbol, complete.as_ref().map_or_else(|| all.clone(), kept).element(vec![index.into()])))
        };
        let cells: Vec<Result<_>> =
            uses.par_iter().with_min_len(1 + 100_000 / dataset.rows().max(1)).map(cell).collect();
        let cells: Substitution = cells.into_iter().collect::<Result<_>>()?;
        Ok((index, Domain::Rows(rows), cells.apply_to(&terms[0])?))
    }
}

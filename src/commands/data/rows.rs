//! The rows that a fit or a plot uses, and formulas in their columns.

use std::sync::Arc;

use itertools::Itertools;

use crate::data::{Column, Dataset};
use crate::diagnostic::{Error, Result};
use crate::eval::{self, Formulas};
use crate::expr::{Expr, Signature, Symbol};
use crate::optimize::fit::Series;

/// The columns that a fit or a plot uses, without the rows in which one is missing.
pub struct Rows<'a> {
    dataset: &'a Dataset,
    pub columns: Vec<Series>,
    count: usize,
}

impl<'a> Rows<'a> {
    pub fn new(dataset: &'a Dataset, columns: &[(Symbol, Column)]) -> Result<Self> {
        let series = |(name, column): &(Symbol, Column)| Ok(Series { name: *name, values: column.values()?.clone() });
        let columns: Vec<_> = columns.iter().map(series).collect::<Result<_>>()?;
        let count = columns.first().map_or(dataset.rows(), |column| column.values.len());
        if count == 0 {
            let is_blank =
                |column: &&Series| dataset.column(column.name.name()).is_some_and(|all| all.range().is_none());
            let blank = columns.iter().find(is_blank).filter(|_| dataset.rows() > 0);
            let hint = blank.map(|column| format!("the column `{}` has no numbers", column.name));
            return Err(Error { hint, ..Error::new("there are no rows to use") });
        }
        Ok(Self { dataset, columns, count })
    }

    /// A formula in the columns, in every row. `role` names it unless it is a column itself.
    pub fn series(&self, formula: &Expr, role: &str) -> Result<Series> {
        let column = |name: Symbol| self.columns.iter().find(|column| column.name == name);
        if let Some(stranger) = formula.free_symbols().iter().find(|&&name| column(name).is_none()) {
            return Err(self.dataset.no_column(stranger.name()));
        }
        // No user can type this name, so it clashes with no column or parameter.
        let name = Symbol::new(&format!("fit.{role}"));
        let values = match formula.as_symbol().and_then(column) {
            Some(column) => return Ok(column.clone()),
            None if formula.is_constant() => vec![eval::number(formula)?; self.count],
            None => {
                let signature = Signature::scalars(self.columns.iter().map(|column| column.name));
                let columns = self.columns.iter().map(|column| &column.values[..]).collect_vec();
                Formulas::new(std::slice::from_ref(formula), &signature)?.at_many(&columns).remove(0)
            }
        };
        match values.iter().position(|value| !value.is_finite()) {
            Some(row) => Err(self.refusal(row, formula, &format!("{formula} has no value"))),
            None => Ok(Series { name, values: Arc::new(values) }),
        }
    }

    pub fn errors(&self, formula: &Expr, may_be_zero: bool) -> Result<Series> {
        let sigma = self.series(formula, "sigma")?;
        match sigma.values.iter().position(|&value| value < 0.0 || value == 0.0 && !may_be_zero) {
            Some(row) => {
                Err(self.refusal(row, formula, &format!("sigma must be above 0, but is {}", sigma.values[row])))
            }
            None => Ok(sigma),
        }
    }

    fn refusal(&self, row: usize, formula: &Expr, problem: &str) -> Error {
        let cells = self.columns.iter().map(|column| format!("{} = {}", column.name, column.values[row])).join(", ");
        let hint =
            formula.free_symbols().first().map(|column| format!("leave such rows out, as in `on d[{column} > 0]`"));
        Error { hint, ..Error::new(format!("{problem} in the row where {cells}")) }
    }
}

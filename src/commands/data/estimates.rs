//! `fit [residuals | covariance | correlation] [to "file"]`: the last fit as tables.

use std::iter;

use itertools::Itertools;
use nalgebra::DMatrix;

use crate::commands::Context;
use crate::diagnostic::{Error, Result};
use crate::optimize::fit::{Estimate, Form, Parameter, Regression};
use crate::output::{Cell, Json, Output, Table};
use crate::syntax::Arguments;
use crate::workspace::fitted::Fitted;

pub(super) fn recall(context: &mut Context, arguments: &mut Arguments) -> Result<()> {
    let part = ["residuals", "covariance", "correlation"].into_iter().find(|part| arguments.word(part));
    let destination = context.destination(arguments, Table::FORMATS)?;
    if !arguments.is_empty() {
        return Err(arguments.expected("`y = MODEL on DATA`"));
    }
    let none = || Error::new("there is no fit yet").hint("make one, as in `fit y = a*x + b on d`");
    let fitted = context.workspace.fitted.clone().ok_or_else(none)?;
    let estimate = &*fitted.estimate;
    let table = match part {
        Some("residuals") => residuals(&fitted)?,
        Some("covariance") => by_parameter(estimate, &estimate.covariance()),
        Some(_) => by_parameter(estimate, &estimate.correlation()),
        None => parameters(estimate),
    };
    if let Some(destination) = destination {
        return context.export(&destination, &table);
    }
    let output = Output::new("table").field("columns", Json::list(table.columns.clone()));
    context.emit(output.field("rows", table.json_rows()).table(table));
    Ok(())
}

fn parameters(estimate: &Estimate) -> Table {
    let row = |Parameter { name, value, error, interval, profile }| {
        iter::once(Cell::from(name)).chain([[value, error], interval, profile].into_iter().flatten().map(Cell::from))
    };
    let columns = ["parameter", "estimate", "stderr", "lower95", "upper95", "profile_lower95", "profile_upper95"];
    Table::new(columns).with_rows(estimate.parameters().map(row))
}

fn by_parameter(estimate: &Estimate, matrix: &DMatrix<f64>) -> Table {
    let rows = estimate.names().zip(matrix.row_iter());
    let rows = rows.map(|(name, row)| iter::once(Cell::from(name)).chain(row.iter().map(|&x| x.into())).collect_vec());
    Table::new(iter::once("parameter").chain(estimate.names())).with_rows(rows)
}

fn residuals(fitted: &Fitted) -> Result<Table> {
    let misfits = fitted.estimate.misfits()?;
    let Regression { form, inputs, observed, sigma, groups, .. } = fitted.estimate.regression.clone();
    let predicted = (form != Form::Implicit).then(|| fitted.estimate.predicted()).transpose()?;
    let results = if predicted.is_some() { vec![&fitted.response, "predicted", "residual"] } else { vec!["distance"] };
    let names = inputs.iter().map(|input| input.name.name()).chain(results);
    let table = Table::new(names.chain(sigma.as_ref().map(|_| "sigma")));
    Ok(table.with_computed_rows(misfits.len(), move |row| {
        let places = inputs.iter().map(|input| match groups.labels.get(&input.name) {
            Some(labels) => Cell::from(labels[input.values[row] as usize].as_str()),
            None => input.values[row].into(),
        });
        let numbers =
            predicted.iter().flat_map(|predicted| [observed.values[row], predicted[row]]).chain([misfits[row]]);
        Ok(places.chain(numbers.chain(sigma.as_ref().map(|sigma| sigma.values[row])).map(Cell::from)).collect())
    }))
}

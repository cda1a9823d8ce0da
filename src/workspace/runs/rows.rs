//! The data under the current run: rows that are added to it, and data that are defined anew.

use std::collections::BTreeSet;
use std::sync::Arc;

use itertools::Itertools;

use super::Current;
use crate::data::Dataset;
use crate::diagnostic::{Error, ErrorKind, Result};
use crate::expr::{Domain, Expr, postorder};
use crate::optimize::Status;
use crate::output::{count, grouped};
use crate::syntax::{Ast, Node};
use crate::workspace::{Definition, Formula, Workspace};

/// A run keeps its data as they were before each arrival, for `back` and `table`: up to a gigabyte of them.
const MOST_KEPT: usize = 125_000_000;

/// What the function of a run on data was made from.
#[derive(Clone)]
pub(super) struct Sources {
    /// The definitions as the run sees them.
    workspace: Workspace,
    /// The datasets that it uses.
    names: Vec<String>,
    /// The function as it was typed, if it can be read again.
    function: Option<Ast>,
    /// The function before each arrival of rows.
    earlier: Vec<Formula>,
    /// The cells of all the earlier data that those hold.
    kept: usize,
}

impl Sources {
    /// `None` if the formula has nothing to do with data.
    pub fn of(formula: &Formula, function: Option<&Ast>, workspace: &Workspace) -> Option<Self> {
        let names = function.map_or_else(|| summed_over(formula), |function| named_in(function, workspace));
        (!names.is_empty()).then(|| {
            let mut workspace =
                Workspace { experiments: Default::default(), remarks: Default::default(), ..workspace.clone() };
            // The run before is kept for `here`, but not what that one kept.
            workspace.runs.current.iter_mut().for_each(|current| Arc::make_mut(current).sources = None);
            Self { workspace, names, function: function.cloned(), earlier: Vec::new(), kept: 0 }
        })
    }

    fn dataset(&self, name: &str) -> Option<&Dataset> {
        if let Some(Definition::Data(dataset)) = self.workspace.get(name) { Some(dataset) } else { None }
    }
}

fn summed_over(formula: &Formula) -> Vec<String> {
    let name = |part: &Expr| match &part.as_fold()?.domain {
        Domain::Rows(rows) => rows.name.split('[').next().map(String::from),
        Domain::Range(..) => None,
    };
    postorder([&formula.body]).into_iter().filter_map(name).unique().collect()
}

/// The datasets that an expression names, also by way of functions.
fn named_in(ast: &Ast, workspace: &Workspace) -> Vec<String> {
    let (mut pending, mut seen, mut datasets) = (vec![ast], BTreeSet::new(), Vec::new());
    while let Some(ast) = pending.pop() {
        let owners = ast
            .walk()
            .filter_map(|part| if let Node::Field(owner, _) = &part.node { Some(owner.as_str()) } else { None });
        for name in ast.names().chain(owners).filter(|&name| seen.insert(name)) {
            match workspace.get(name) {
                Some(Definition::Data(_)) => datasets.push(name.to_string()),
                Some(Definition::Function(function)) => pending.push(&function.body),
                _ => {}
            }
        }
    }
    datasets
}

impl Current {
    /// The function at the run's present step.
    pub(super) fn formula(&self) -> &Formula {
        self.sources.as_ref().and_then(|sources| sources.earlier.get(self.run.arrivals())).unwrap_or(&self.formula)
    }
}

impl Workspace {
    /// Defines data anew, which a run does not follow.
    pub fn replace_data(&mut self, name: &str, dataset: Dataset) {
        self.define_data(name, dataset);
        if self.runs.current().is_ok_and(|run| run.status() == Status::Running) {
            self.remark_on_rows(|used| used == name);
        }
    }

    /// Gives the data more rows than the `old` ones, and tells whether the run has taken them in.
    pub fn extend_data(&mut self, name: &str, old: &Dataset, dataset: Dataset) -> Result<bool> {
        self.define_data(name, dataset.clone());
        let Some(Current { formula, run, sources: Some(sources) }) = self.runs.current.as_deref() else {
            return Ok(false);
        };
        let mut sources = sources.clone();
        let follows = sources.dataset(name).is_some_and(|own| own.is(old));
        sources.workspace.define_data(name, dataset);
        let read = sources.function.as_ref().filter(|_| follows).map(|function| sources.workspace.function(function));
        let fits = |read: &Formula| read.signature.parameters.iter().all(|p| formula.signature.parameters.contains(p));
        let Some(Formula { body, .. }) = read.transpose()?.filter(fits) else {
            self.remark_on_rows(|used| used == name);
            return Ok(false);
        };
        let (mut run, grown) = (run.clone(), Formula { body, ..formula.clone() });
        let is_new = grown.body != formula.body;
        if is_new {
            sources.kept += old.rows() * old.columns().len();
            if sources.kept > MOST_KEPT && !sources.earlier.is_empty() {
                let error =
                    Error::new(format!("the run's earlier data are past the limit of {} cells", grouped(MOST_KEPT)));
                return Err(error
                    .of_kind(ErrorKind::Limit)
                    .hint("add more rows at a time, or begin again with `start f at here`"));
            }
            let before = self.runs.formula()?.clone();
            sources.earlier.truncate(run.arrivals());
            sources.earlier.push(before);
            run.take_rows(grown.compile(run.problem().sense)?, self.runs.chosen().cloned())?;
            sources.workspace.remarks.take().into_iter().for_each(|remark| self.remarks.add(remark));
            self.experiments.supersede();
        }
        self.runs.current = Some(Arc::new(Current { formula: grown, run, sources: Some(sources) }));
        Ok(is_new)
    }

    /// Says which rows the run uses, if they are not those that the `chosen` names now stand for.
    pub fn remark_on_rows(&self, chosen: impl Fn(&str) -> bool) {
        let Some(Current { run, sources: Some(sources), .. }) = self.runs.current.as_deref() else { return };
        for name in sources.names.iter().filter(|name| chosen(name)) {
            let is_current = |own: &&Dataset| matches!(self.get(name), Some(Definition::Data(now)) if now.is(own));
            if let Some(own) = sources.dataset(name).filter(|own| !is_current(own)) {
                let rows = count(own.rows(), "row");
                self.remarks.add(format!(
                    "the run still uses the earlier `{name}`, of {rows}; begin it again to use the new one"
                ));
            }
        }
        if let Some(t) = run.next_arrival() {
            self.remarks
                .add(format!("the run is without the rows that were added at step {t}, until it is there again"));
        }
    }
}

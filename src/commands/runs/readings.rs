//! Formulas in a run's point, step and state, which can be evaluated at any of its steps.

use itertools::Itertools;

use crate::diagnostic::{Error, Locate, Result};
use crate::eval::Formulas;
use crate::expr::{Parameter, Shape, Symbol, Value};
use crate::optimize::{Method, Problem};
use crate::syntax::Ast;
use crate::workspace::runs::Runs;
use crate::workspace::{Definition, Formula, Workspace};

pub struct Readings {
    formulas: Formulas,
    pub shapes: Vec<Shape>,
    /// Their numbers follow the point in what the formulas are given.
    members: Vec<String>,
    formula: Formula,
    problem: Problem,
}

/// The members of the current run that need no `run.` before them.
fn bare_members(workspace: &Workspace) -> Result<Vec<String>> {
    let states = workspace.runs.current()?.method().state().into_iter().map(|(name, _)| name);
    let bare = ["t", "f", "grad_norm"].map(String::from).into_iter().chain(states);
    Ok(bare.filter(|name| workspace.get(name).is_none()).collect())
}

impl Readings {
    /// The names that such a formula sees, besides the definitions.
    pub fn names(workspace: &Workspace) -> Result<Vec<String>> {
        let variables =
            workspace.runs.formula()?.signature.parameters.iter().map(|parameter| parameter.name.to_string());
        Ok(variables.chain(bare_members(workspace)?).collect())
    }

    pub fn new(workspace: &Workspace, asts: &[Ast]) -> Result<Self> {
        let (run, formula) = (workspace.runs.current()?, workspace.runs.formula()?.clone());
        let mut symbolic = workspace.clone();
        symbolic.runs.is_symbolic = true;
        let mut scope = symbolic.scope();
        for name in bare_members(workspace)? {
            scope.bind(&name, symbolic.runs.member(&name)?);
        }
        scope.bind_signature(&formula.signature);
        let member = |symbol: &Symbol| symbol.name().strip_prefix("run.").map(String::from);
        let is_known = |symbol: &Symbol| formula.signature.contains(*symbol) || member(symbol).is_some();
        let lower = |ast: &Ast| {
            let value = scope.value(ast)?;
            let Some(stranger) = value.free_symbols().into_iter().find(|symbol| !is_known(symbol)) else {
                return Ok(value);
            };
            // A function with other names for the same variables takes them in order.
            let is_function =
                ast.as_name().is_some_and(|name| matches!(workspace.get(name), Some(Definition::Function(_))));
            if is_function
                && let (value, own) = workspace.scope().mapping(ast)?
                && own.dimension() == formula.signature.dimension()
            {
                return own.bind(&symbolic.runs.here()?)?.apply_to(&value);
            }
            let names = formula.signature.parameters.iter().map(|parameter| format!("`{}`", parameter.name)).join(", ");
            Err(Error::new(format!("`{stranger}` has no value in this run"))
                .hint(format!("its variables are {names}"))
                .at(ast.span))
        };
        let values: Vec<Value> = asts.iter().map(lower).try_collect()?;
        let members =
            values.iter().flat_map(Value::free_symbols).filter_map(|symbol| member(&symbol)).unique().collect_vec();
        let mut signature = formula.signature.clone();
        for name in &members {
            signature.parameters.push(Parameter::new(Runs::symbol(name), symbolic.runs.member(name)?.shape()));
        }
        let entries: Vec<_> = values.iter().map(Value::list).flatten_ok().try_collect()?;
        let formulas = Formulas::new(&entries, &signature).at(asts[0].span.to(asts[asts.len() - 1].span))?;
        Ok(Self {
            formulas,
            shapes: values.iter().map(Value::shape).collect(),
            members,
            formula,
            problem: run.problem().clone(),
        })
    }

    /// Every entry of every formula, for a method at step `t`.
    pub fn at(&self, method: &dyn Method, t: u64) -> Result<Vec<f64>> {
        let mut point = method.point().to_vec();
        for name in &self.members {
            point.extend(self.formula.member(name, method, t, || self.problem.measure(method))?);
        }
        Ok(self.formulas.at(&point))
    }
}

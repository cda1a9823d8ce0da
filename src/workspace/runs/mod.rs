//! The chosen optimizer and the current run.

mod rows;

use std::sync::Arc;

use rows::Sources;

use super::rules::Defined;
use super::{Formula, Workspace};
use crate::diagnostic::{Error, Result};
use crate::expr::{Expr, Shape, Symbol, Value};
use crate::optimize::rule::{Plan, RuleChoice};
use crate::optimize::{Compiled, Method, Optimizer, Problem, Run};
use crate::syntax::Ast;

/// What runs when no `use` has come first.
const DEFAULT_OPTIMIZER: &str = "gd";

#[derive(Clone, Default)]
pub struct Runs {
    pub(super) rules: Arc<Vec<Defined>>,
    chosen: Option<Arc<Optimizer>>,
    current: Option<Arc<Current>>,
    /// Whether an optimizer was chosen after the current run's last step. It takes over at the next one.
    is_handover_due: bool,
    /// Whether `here` and `run.t` are symbols, to be given values step by step.
    pub is_symbolic: bool,
}

#[derive(Clone)]
struct Current {
    formula: Formula,
    run: Run,
    sources: Option<Sources>,
}

impl Runs {
    /// What can follow `run.`, besides the variables and the optimizer's state.
    pub const MEMBERS: [&str; 4] = ["t", "x", "f", "grad_norm"];

    pub fn current(&self) -> Result<&Run> {
        self.held().map(|current| &current.run)
    }

    /// The function of the current run, as the user wrote it.
    pub fn formula(&self) -> Result<&Formula> {
        self.held().map(Current::formula)
    }

    fn held(&self) -> Result<&Current> {
        self.current
            .as_deref()
            .ok_or_else(|| Error::new("there is no run yet").hint("begin one with `start f at (1, 2)`"))
    }

    /// The optimizer that the last `use` chose.
    pub fn chosen(&self) -> Option<&Optimizer> {
        self.chosen.as_deref()
    }

    pub fn choose(&mut self, optimizer: Optimizer) {
        (self.chosen, self.is_handover_due) = (Some(Arc::new(optimizer)), true);
    }

    /// The user's own rules.
    pub fn rules(&self) -> &[Defined] {
        &self.rules
    }

    pub fn define(&mut self, rule: Defined) {
        let rules = Arc::make_mut(&mut self.rules);
        rules.retain(|earlier| earlier.name != rule.name);
        rules.push(rule);
    }

    pub fn here(&self) -> Result<Value> {
        self.member("x")
    }

    /// `here.NAME`: one variable, in its own shape.
    pub fn variable(&self, name: &str) -> Result<Value> {
        let Formula { name: function, signature, .. } = self.formula()?;
        let names = signature.parameters.iter().map(|parameter| parameter.name.name());
        match signature.offsets().find(|(parameter, _)| parameter.name.name() == name) {
            Some((parameter, offset)) => Ok(self.here()?.part(offset, parameter.shape)),
            None => Err(Error::new(format!("`{function}` has no variable `{name}`")).suggest(name, names)),
        }
    }

    /// The symbol that stands for `run.NAME` while the run is symbolic.
    pub fn symbol(name: &str) -> Symbol {
        Symbol::new(&format!("run.{name}"))
    }

    /// `run.NAME`: the step, the point, the value, the gradient's norm, a state, or a variable.
    pub fn member(&self, name: &str) -> Result<Value> {
        let Current { formula, run, .. } = self.held()?;
        let numbers = formula.member(name, run.method(), run.t(), || (run.f(), run.grad_norm()))?;
        let matrix = formula.signature.parameters.iter().find(|p| p.name.name() == name && p.count() == numbers.len());
        let shape = match (numbers.len(), matrix.filter(|_| name != "x")) {
            (1, _) => Shape::Scalar,
            (n, matrix) => matrix.map_or(Shape::Vector(n), |matrix| matrix.shape),
        };
        Ok(match name {
            _ if self.is_symbolic => Value::variable(Self::symbol(name), shape),
            "t" => Expr::integer(run.t() as i64).into(),
            _ => Value::floats(shape, numbers),
        })
    }

    pub fn rule_to_unroll(&self) -> Result<&RuleChoice> {
        let has_entries = |plan: Plan| plan.lines.iter().any(|line| line.assignment.entry().is_some());
        match self.chosen() {
            // Unrolling follows one coordinate, which stands for them all.
            Some(Optimizer::Rule(rule)) if rule.source.plan(1).is_ok_and(has_entries) => {
                Err(Error::new(format!("`{}` assigns single entries, so it cannot be unrolled", rule.name)))
            }
            Some(Optimizer::Rule(rule)) => Ok(rule),
            Some(method) => Err(Error::new(format!("`{}` is not a rule, so it cannot be unrolled", method.label()))),
            None => Err(Error::new("there is no rule to unroll").hint("choose one first, as in `use momentum`")),
        }
    }
}

impl Formula {
    /// The numbers of `run.NAME` for a method at step `t`. `measure` gives the value and the gradient's norm.
    pub fn member(
        &self,
        name: &str,
        method: &dyn Method,
        t: u64,
        measure: impl Fn() -> (f64, f64),
    ) -> Result<Vec<f64>> {
        let variable = self.signature.offsets().find(|(parameter, _)| parameter.name.name() == name);
        match name {
            "t" => return Ok(vec![t as f64]),
            "x" => return Ok(method.point().to_vec()),
            "f" => return Ok(vec![measure().0]),
            "grad_norm" => return Ok(vec![measure().1]),
            _ => {}
        }
        let state = method.state();
        match (state.iter().find(|(state, _)| state == name), variable) {
            (Some((_, numbers)), _) => Ok(numbers.clone()),
            (_, Some((parameter, offset))) => Ok(method.point()[offset..][..parameter.count()].to_vec()),
            _ => {
                let names: Vec<&str> =
                    Runs::MEMBERS.into_iter().chain(state.iter().map(|(name, _)| name.as_str())).collect();
                Err(Error::new(format!("the run has no `{name}`; it has {}", names.join(", "))).suggest(name, names))
            }
        }
    }
}

impl Workspace {
    pub fn set_run(&mut self, formula: Formula, run: Run) {
        self.set_run_of(None, formula, run);
    }

    /// With the `function` as it was typed, the run can take in rows that are added to its data.
    pub fn set_run_of(&mut self, function: Option<&Ast>, formula: Formula, run: Run) {
        let sources = Sources::of(&formula, function, self);
        (self.runs.current, self.runs.is_handover_due) = (Some(Arc::new(Current { formula, run, sources })), false);
        self.experiments.supersede();
    }

    /// Begins a run with the chosen optimizer.
    pub fn start_run(
        &mut self,
        function: &Ast,
        formula: Formula,
        compiled: &Arc<Compiled>,
        problem: Problem,
        mut start: Vec<f64>,
    ) -> Result<()> {
        let optimizer = self.runs.chosen().cloned().map_or_else(|| self.optimizer(DEFAULT_OPTIMIZER), Ok)?;
        let problem = optimizer.posing(problem)?;
        problem.bounds.project(&mut start);
        let method = optimizer.begin(compiled, &problem, &start)?;
        self.set_run_of(Some(function), formula, Run::start(problem, method)?);
        Ok(())
    }

    /// The current run, to be moved back.
    pub fn run_mut(&mut self) -> Result<&mut Run> {
        self.runs.held()?;
        self.experiments.supersede();
        Ok(&mut Arc::make_mut(self.runs.current.as_mut().expect("there is a run")).run)
    }

    /// The current run, to be moved forward, in the hands of the optimizer that was chosen last.
    pub fn run_to_advance(&mut self) -> Result<&mut Run> {
        let (formula, run) = (self.runs.formula()?, self.runs.current()?);
        if let Some(optimizer) = self.runs.chosen().filter(|_| self.runs.is_handover_due) {
            if run.method().seeks_a_root() {
                let error =
                    Error::new(format!("this run looks for a root, so `{}` cannot take it over", optimizer.label()));
                return Err(error
                    .hint("`start f at POINT` begins a run toward a minimum, and `solve ... from` one toward a root"));
            }
            let (compiled, problem) = (formula.compile(run.problem().sense)?, optimizer.posing(run.problem().clone())?);
            let method = optimizer.begin(&compiled, &problem, &problem.bounds.along(run.point(), 0.0, run.point()))?;
            let run = self.run_mut()?;
            run.repose(problem);
            run.switch(method);
            self.runs.is_handover_due = false;
        }
        self.run_mut()
    }
}

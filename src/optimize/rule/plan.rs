//! A rule as formulas: its state, and the stages that take one state to the next.

use crate::diagnostic::{Result, Span};
use crate::expr::{Contents, Entries, Expr, Shape, Symbol, Value};
use crate::syntax::{Assignment, Ast};

/// The text of a rule. Its formulas depend on the number of variables, so they are made on demand.
pub trait Source: Send + Sync {
    fn plan(&self, dimension: usize) -> Result<Plan>;

    /// The stages that give an expression of the state, the options and the rule's temporaries.
    fn probe(&self, dimension: usize, expression: &Ast) -> Result<Pass>;
}

/// The options, the slots and [`Plan::time`] are symbols in its formulas.
#[derive(Clone)]
pub struct Plan {
    /// The point, then the state.
    pub slots: Vec<Slot>,
    /// Gives the slots their first values, from the point.
    pub start: Pass,
    pub step: Pass,
    /// The lines of the step as they were written.
    pub lines: Vec<Written>,
}

#[derive(Clone, Copy)]
pub struct Slot {
    pub name: Symbol,
    pub shape: Shape,
}

#[derive(Clone, Default)]
pub struct Pass {
    pub stages: Vec<Stage>,
    /// One for each slot, in its shape.
    pub results: Vec<Value>,
}

/// Gives a value to a symbol of its own, which later stages use.
#[derive(Clone)]
pub struct Stage {
    pub name: Symbol,
    pub shape: Shape,
    pub work: Work,
}

#[derive(Clone)]
pub enum Work {
    Formula(Value),
    /// The objective and its derivatives, at a point.
    Objective(Value),
    Gradient(Value),
    Hessian(Value),
    /// `inv(matrix)*vector`.
    Solve(Value, Value),
    /// The nearest feasible point.
    Projection(Value),
    /// The proximal map of the objective's nonsmooth terms: the rate, then the point.
    Proximal(Value, Value),
}

/// One line of a rule.
#[derive(Clone)]
pub struct Written {
    pub assignment: Assignment,
    /// The stages that it added. The last is its own result, unless it defines a function.
    pub stages: std::ops::Range<usize>,
    /// What the names and the calls of the objective in it stand for.
    pub parts: Vec<(Span, Value)>,
}

impl Written {
    pub fn part(&self, ast: &Ast) -> Option<&Value> {
        self.parts.iter().find(|(span, _)| *span == ast.span).map(|(_, value)| value)
    }
}

impl Plan {
    /// The number of the step being taken, from 1.
    pub fn time() -> Symbol {
        Symbol::new("t")
    }

    /// Whether some stage does such work.
    pub fn has(&self, is_such: fn(&Work) -> bool) -> bool {
        self.start.stages.iter().chain(&self.step.stages).any(|stage| is_such(&stage.work))
    }

    pub fn point(&self) -> Slot {
        self.slots[0]
    }
}

impl Work {
    pub fn operands(&self) -> Vec<&Value> {
        match self {
            Work::Formula(value) | Work::Objective(value) | Work::Gradient(value) | Work::Hessian(value) => vec![value],
            Work::Projection(point) => vec![point],
            Work::Solve(first, second) | Work::Proximal(first, second) => vec![first, second],
        }
    }

    pub fn map(&self, mut change: impl FnMut(&Value) -> Result<Value>) -> Result<Self> {
        Ok(match self {
            Work::Formula(value) => Work::Formula(change(value)?),
            Work::Objective(point) => Work::Objective(change(point)?),
            Work::Gradient(point) => Work::Gradient(change(point)?),
            Work::Hessian(point) => Work::Hessian(change(point)?),
            Work::Solve(matrix, vector) => Work::Solve(change(matrix)?, change(vector)?),
            Work::Projection(point) => Work::Projection(change(point)?),
            Work::Proximal(rate, point) => Work::Proximal(change(rate)?, change(point)?),
        })
    }
}

impl Pass {
    /// Changes every value in it.
    pub fn map(&self, mut change: impl FnMut(&Value) -> Result<Value>) -> Result<Self> {
        let stage = |stage: &Stage| Ok(Stage { work: stage.work.map(&mut change)?, ..*stage });
        let stages = self.stages.iter().map(stage).collect::<Result<_>>()?;
        Ok(Self { stages, results: self.results.iter().map(change).collect::<Result<_>>()? })
    }

    /// The point where the Hessian is taken, if `matrix` is one and nothing more.
    pub fn hessian_at(&self, matrix: &Value) -> Option<&Value> {
        let stage = self.stages.iter().find(|stage| Some(stage.name) == bare_name(matrix))?;
        match &stage.work {
            Work::Hessian(point) => Some(point),
            Work::Formula(same) => self.hessian_at(same),
            _ => None,
        }
    }
}

/// The variable that a value is, if it is one and nothing more.
pub fn bare_name(value: &Value) -> Option<Symbol> {
    match value.entries() {
        Entries::Array(array) => matches!(array.contents(), Contents::Variable).then(|| array.name()),
        _ => value.as_scalar().and_then(Expr::as_symbol),
    }
}

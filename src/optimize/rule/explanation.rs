//! A step as a student would write it down: each line of the rule, then the same line with its numbers.

use itertools::Itertools;

use super::oracle::Oracle;
use super::plan::bare_name;
use super::trace::{follow, in_floats};
use super::{RuleMethod, Stage, Work, Written};
use crate::diagnostic::Result;
use crate::diagnostic::digits::{DIGITS, number};
use crate::eval;
use crate::expr::{Expr, Shape, Substitution, Value};
use crate::optimize::fractions::fraction;
use crate::optimize::vector::{is_finite, listed};
use crate::optimize::{Arrow, Method, StepExplanation, StepLine};
use crate::syntax::{Ast, Node};

const MOST_SHOWN: usize = 12;

impl RuleMethod {
    /// The working of the next step, in fractions if `exact`.
    pub fn explain(&self, exact: bool) -> Result<StepExplanation> {
        let mut oracle = self.oracle.clone();
        oracle.seek(self.taken);
        let plan = &self.shared.plan;
        let mut known = self.known(self.taken + 1);
        let moved = follow(&plan.step, &mut known, in_floats(&oracle))?;
        let arrows = self.arrows(&oracle, &known, eval::unchecked_numbers(&moved[0])?)?;
        let working =
            Working { known: if exact { self.known_exactly()? } else { known }, exact, stages: &plan.step.stages };

        let mut lines = Vec::new();
        if let Some(rows) = oracle.batch() {
            let more = if rows.len() > MOST_SHOWN { ", ..." } else { "" };
            let numbers = format!("rows = {}{more}", rows.iter().take(MOST_SHOWN).join(", "));
            lines.push(StepLine::new("batch", "the objective is taken on these rows", numbers));
        }
        for (name, schedule) in self.choice().options.iter().filter(|(_, value)| !value.is_constant()) {
            let numbers = format!("{name} = {} at t = {}", working.shown(&Expr::symbol(*name).into()), self.taken + 1);
            lines.push(StepLine::new("schedule", format!("{name} = {schedule}"), numbers));
        }
        for written in &plan.lines {
            let name = &written.assignment.head.name;
            let rule = match plan.slots.iter().position(|slot| slot.name.name() == name) {
                Some(0) => "step",
                Some(_) => "state",
                None => "then",
            };
            lines.extend(working.lines(written, rule));
        }
        Ok(StepExplanation { lines, arrows })
    }

    /// The step, split into what it would be with no gradient and what the gradient adds.
    fn arrows(&self, oracle: &Oracle, known: &Substitution, end: Vec<f64>) -> Result<Vec<Arrow>> {
        let (step, start) = (&self.shared.plan.step, self.point().to_vec());
        let mut compute = in_floats(oracle);
        let without_gradient = |stage: &Stage, work: Work| match work {
            Work::Gradient(_) => Ok(Some(Value::floats(stage.shape, vec![0.0; start.len()]))),
            work => compute(stage, work),
        };
        let coasted = eval::unchecked_numbers(&follow(step, &mut self.known(self.taken + 1), without_gradient)?[0])?;
        let coasted = if is_finite(&coasted) { coasted } else { start.clone() };
        let solves = step.stages.iter().any(|stage| matches!(stage.work, Work::Solve(..)));
        let mut arrows = Vec::from_iter((coasted != start).then(|| Arrow::new("momentum", &start, &coasted)));
        arrows.push(Arrow::new(if solves { "Newton step" } else { "gradient step" }, &coasted, &end));
        for stage in &step.stages {
            if let Work::Gradient(point) = &stage.work {
                let point = eval::unchecked_numbers(&known.apply_to(point)?)?;
                arrows.extend((point != start).then(|| Arrow::new("look-ahead", &point, &point)));
            }
        }
        Ok(arrows)
    }
}

/// The values of one step, and how to show them.
struct Working<'a> {
    known: Substitution,
    exact: bool,
    stages: &'a [Stage],
}

impl Working<'_> {
    /// A line for each call of the objective or solve in what was written, and then its own.
    fn lines(&self, written: &Written, rule: &str) -> Vec<StepLine> {
        let entry = written.assignment.entry();
        let (head, value) = match entry {
            Some((entry, value)) => (entry.to_string(), value),
            None => (written.assignment.head.to_string(), &written.assignment.value),
        };
        let formula = format!("{head} = {value}");
        // The last stage of an entry's line only puts the new value in its place.
        let stages = written.stages.start..written.stages.end - usize::from(entry.is_some());
        let Some((own, calls)) = self.stages[stages].split_last() else {
            return vec![StepLine::new("function", formula, String::new())];
        };
        let mut lines = Vec::new();
        for stage in calls {
            let source = value.walk().find(|ast| written.part(ast).and_then(bare_name) == Some(stage.name));
            let is_whole_line = source.is_some_and(|call| call.span == value.span);
            let named = if is_whole_line { format!("{head} = ") } else { String::new() };
            let line = match &stage.work {
                Work::Solve(matrix, vector) => Some(self.solve_line(stage, matrix, vector)),
                _ => source.and_then(|call| self.call_line(written, stage, call, &named)),
            };
            let Some(line) = line else { continue };
            lines.push(line);
            if is_whole_line {
                return lines;
            }
        }
        let head = entry.map_or(head, |(entry, _)| {
            let indexes = entry.children().into_iter().skip(1).map(|index| self.filled(written, index)).join(", ");
            format!("{}[{indexes}]", written.assignment.head)
        });
        let numbers = [head, self.filled(written, value), self.result(own)].into_iter().dedup().join(" = ");
        lines.push(StepLine::new(rule, formula, numbers));
        lines
    }

    fn solve_line(&self, stage: &Stage, matrix: &Value, vector: &Value) -> StepLine {
        let numbers = format!("{}*d = {}, so d = {}", self.shown(matrix), self.shown(vector), self.result(stage));
        StepLine::new("linear system", "solve for d, which stands for the product with the inverse", numbers)
    }

    fn call_line(&self, written: &Written, stage: &Stage, call: &Ast, named: &str) -> Option<StepLine> {
        let Node::Call { name, arguments, .. } = &call.node else { return None };
        let rule = match stage.work {
            Work::Gradient(_) => "gradient",
            Work::Hessian(_) => "Hessian",
            Work::Projection(_) => "projection",
            Work::Proximal(..) => "proximal map",
            _ => "value",
        };
        let filled = arguments.iter().map(|argument| self.filled(written, argument)).join(", ");
        let points = [filled, stage.work.operands().into_iter().rev().map(|operand| self.shown(operand)).join(", ")];
        let points = points.into_iter().dedup();
        let is_bracketed = |text: &str| text.starts_with('(') && text.ends_with(')') && text.matches('(').count() == 1;
        let calls = points.map(|at| if is_bracketed(&at) { format!("{name}{at}") } else { format!("{name}({at})") });
        let numbers = format!("{named}{} = {}", calls.format(" = "), self.result(stage));
        Some(StepLine::new(rule, format!("{named}{call}"), numbers))
    }

    /// A part of what was written, with numbers in place of its names and calls.
    fn filled(&self, written: &Written, ast: &Ast) -> String {
        let fill = |ast: &Ast| {
            let value = written.part(ast).filter(|_| matches!(ast.node, Node::Name(_) | Node::Call { .. }))?;
            Some(self.shown(value))
        };
        ast.filled_in(&fill)
    }

    fn result(&self, stage: &Stage) -> String {
        self.shown(&Value::variable(stage.name, stage.shape))
    }

    /// A value of the step, or its shape if it was not kept.
    fn shown(&self, value: &Value) -> String {
        let text = self.known.apply_to(value).and_then(|known| self.numbers(&known));
        text.unwrap_or_else(|_| format!("({})", value.shape()))
    }

    /// Rounded for reading, or as fractions.
    fn numbers(&self, value: &Value) -> Result<String> {
        let floats = eval::unchecked_numbers(value)?;
        let entry = |position: usize| {
            fraction(&value.at(position)).filter(|_| self.exact).unwrap_or_else(|| number(floats[position]))
        };
        let entries = |first: usize, count: usize| (first..first + count).map(entry).join(", ");
        Ok(match value.shape() {
            _ if floats.len() == 1 => entry(0),
            Shape::Matrix(rows, columns) if rows.max(columns) <= MOST_SHOWN / 2 => {
                format!("[[{}]]", (0..rows).map(|i| entries(i * columns, columns)).join("], ["))
            }
            shape @ Shape::Matrix(..) => format!("({shape})"),
            _ if floats.len() <= MOST_SHOWN => format!("({})", entries(0, floats.len())),
            _ => listed(&floats, DIGITS),
        })
    }
}

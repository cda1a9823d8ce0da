//! `run`: stepping to a verdict, or until a condition holds.

use super::report::report_progress;
use super::step::Length;
use crate::commands::{Command, Context};
use crate::diagnostic::{Error, Locate, Result};
use crate::eval::Formulas;
use crate::expr::{Parameter, Symbol};
use crate::optimize::{Method, Problem};
use crate::syntax::{Arguments, WithVariables};
use crate::workspace::runs::Runs;
use crate::workspace::{Formula, Workspace};

pub const COMMAND: Command = Command {
    name: "run",
    usage: &["run", "run COUNT [epochs]", "run [COUNT] until CONDITION"],
    summary: "step until there is a verdict",
    help: "It stops at a verdict, after that many steps, or once the condition holds at the current point. The verdict \
           says what kind of point was reached, or that the run diverged, cycles or left the domain, with the evidence.\n\n\
           A condition may use the function, its variables, `here`, `t`, `grad_norm`, and the optimizer's state.",
    examples: &[
        "f(x, y) = (1 - x)^2 + 100(y - x^2)^2\nuse newton\nstart f at (-1.2, 1)\nrun",
        "f(x) = x^2\nuse gd(lr = 0.25)\nstart f at 1\nrun until norm(grad f) < 1e-3",
    ],
    words: &["until", "epochs"],
    run,
};

fn run(context: &mut Context, arguments: &mut Arguments) -> Result<()> {
    let workspace = &mut context.workspace;
    let length = Length::read(workspace, arguments)?;
    workspace.run_to_advance()?;
    let condition = arguments.word("until").then(|| Condition::read(workspace, arguments)).transpose()?;
    arguments.finish()?;
    let run = workspace.run_mut()?;
    let (before, limit) = (run.t(), length.map(|length| length.steps(run)).transpose()?);
    match condition {
        Some(condition) => run.run(limit, Some(&mut |method, t| condition.holds(method, t)))?,
        None => run.run(limit, None)?,
    }
    run.prove();
    report_progress(context, before)
}

/// A test of the point and of some members of the run.
struct Condition {
    tests: Formulas,
    /// Their numbers follow the point in what the tests are given.
    members: Vec<String>,
    formula: Formula,
    problem: Problem,
}

impl Condition {
    fn read(workspace: &Workspace, arguments: &mut Arguments) -> Result<Self> {
        let (run, formula) = (workspace.runs.current()?, workspace.runs.formula()?.clone());
        let variables = formula.signature.parameters.iter().map(|parameter| parameter.name.to_string());
        let states = run.method().state().into_iter().map(|(name, _)| name);
        let bare = ["t", "f", "grad_norm"].map(String::from).into_iter().chain(states);
        let bare: Vec<String> = bare.filter(|name| workspace.get(name).is_none()).collect();
        let ast =
            arguments.expression(&WithVariables(workspace, &variables.chain(bare.clone()).collect::<Vec<_>>()))?;
        if !ast.is_condition() {
            let hint = "such as `run until norm(grad f) < 1e-6`";
            return Err(Error::new("`until` needs a comparison").hint(hint).at(ast.span));
        }

        let mut symbolic = workspace.clone();
        symbolic.runs.is_symbolic = true;
        let mut scope = symbolic.scope();
        for name in &bare {
            scope.bind(name, symbolic.runs.member(name)?);
        }
        scope.bind_signature(&formula.signature);
        let truth = scope.value(&ast)?;

        let mut signature = formula.signature.clone();
        let member = |symbol: &Symbol| symbol.name().strip_prefix("run.").map(String::from);
        let members: Vec<String> = truth.free_symbols().iter().filter_map(member).collect();
        for name in &members {
            let value = symbolic.runs.member(name)?;
            signature.parameters.push(Parameter::new(Runs::symbol(name), value.shape()));
        }
        let tests = Formulas::new(&truth.list()?, &signature).at(ast.span)?;
        Ok(Self { tests, members, formula, problem: run.problem().clone() })
    }

    fn holds(&self, method: &dyn Method, t: u64) -> Result<bool> {
        let mut point = method.point().to_vec();
        for name in &self.members {
            point.extend(self.formula.member(name, method, t, || self.problem.measure(method))?);
        }
        Ok(self.tests.at(&point).iter().all(|&truth| truth == 1.0))
    }
}

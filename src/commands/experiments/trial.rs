//! What `compare` and `sweep` share: the function, the length of a run, and taking runs.

use std::sync::Arc;

use itertools::Itertools;
use rayon::prelude::*;

use crate::commands::posed::Posed;
use crate::diagnostic::{Result, interrupt};
use crate::optimize::rule::{Outcomes, Sweep};
use crate::optimize::{Compiled, Optimizer, Problem, Run, Sense, Status, Verdict};
use crate::syntax::Arguments;
use crate::workspace::experiments::{Design, Length};
use crate::workspace::{Formula, Workspace};

const USUAL_STEPS: u64 = 1000;

#[derive(Clone)]
pub struct Trial {
    pub function: String,
    pub problem: Problem,
    pub length: Length,
    compiled: Arc<Compiled>,
}

impl Trial {
    /// Reads `on FUNCTION from`, then the start by `read_start`, then any constraints and `steps N` or `epochs N`.
    pub fn read<'a, Start>(
        workspace: &Workspace,
        arguments: &mut Arguments<'a>,
        read_start: impl FnOnce(&mut Arguments, &Formula) -> Result<Start>,
    ) -> Result<(Self, Start)> {
        arguments.expect("on")?;
        let ast = arguments.expression_until(workspace, &["at"])?;
        let posed = Posed::read(workspace, &ast, arguments, &["where"])?;
        let (compiled, problem) = posed.problem(Sense::Minimize)?;
        posed.clause.skip(arguments);
        if !arguments.word("at") {
            arguments.expect("from")?;
        }
        let start = read_start(arguments, &posed.formula)?;
        posed.clause.skip(arguments);
        let length = read_length(workspace, arguments)?;
        posed.clause.skip(arguments);
        Ok((Self { function: posed.formula.name, problem, length, compiled }, start))
    }

    pub fn begin(&self, optimizer: &Optimizer, start: &[f64]) -> Result<Run> {
        let problem = optimizer.posing(self.problem.clone())?;
        let method = optimizer.begin(&self.compiled, &problem, &problem.bounds.along(start, 0.0, start))?;
        Run::start(problem, method)
    }

    /// One whole run, stepped as by `step`.
    pub fn run(&self, optimizer: &Optimizer, start: &[f64]) -> Result<Run> {
        let mut run = self.begin(optimizer, start)?;
        run.step(self.steps(run.method().steps_per_epoch()));
        if run.status() == Status::Running {
            run.conclude(Verdict { status: Status::Limit, ..run.verdict().clone() });
        }
        interrupt::check().map(|()| run)
    }

    fn steps(&self, per_epoch: Option<u64>) -> u64 {
        match self.length {
            Length::Steps(steps) => steps,
            Length::Epochs(epochs) => epochs.saturating_mul(per_epoch.unwrap_or(1)),
        }
    }

    /// The run of a design that has this index.
    pub fn run_of(&self, optimizer: &Optimizer, design: &Design, index: usize) -> Result<Run> {
        let mut optimizer = optimizer.clone();
        for (factor, value) in design.settings(index).filter(|(factor, _)| factor.is_option) {
            optimizer.set(&factor.name, value)?;
        }
        self.run(&optimizer, &design.start(index).collect_vec())
    }

    /// Where all the runs of a design end: in lanes if the optimizer allows, and otherwise one by one.
    pub fn outcomes(&self, optimizer: &Optimizer, design: &Design) -> Result<Outcomes> {
        let runs = 0..design.count();
        let starts = runs.clone().flat_map(|run| design.start(run)).collect_vec();
        let options = design.factors.iter().enumerate().filter(|(_, factor)| factor.is_option);
        let column = |index: usize| runs.clone().map(|run| design.setting(run, index)).collect_vec();
        let varied = options.map(|(index, factor)| (factor.name.as_str(), column(index))).collect_vec();
        if let Optimizer::Rule(rule) = optimizer
            && self.problem.constraints.typed.is_empty()
            && let Some(outcomes) =
                rule.sweep(&self.compiled, &Sweep { starts: &starts, varied: &varied, steps: self.steps(None) })?
        {
            return Ok(outcomes);
        }
        let outcome = |index: usize| match self.run_of(optimizer, design, index) {
            Ok(run) if matches!(run.status(), Status::Diverged | Status::Undefined) => {
                Ok((run.point().to_vec(), f64::NAN))
            }
            Ok(run) => Ok((run.point().to_vec(), run.f())),
            Err(_) if !interrupt::requested() && !self.is_defined_at(design, index) => {
                Ok((design.start(index).collect(), f64::NAN))
            }
            Err(error) => Err(error),
        };
        let (points, values): (Vec<_>, _) = runs.into_par_iter().map(outcome).collect::<Result<_>>()?;
        Ok(Outcomes { points: points.concat(), values })
    }

    pub fn is_defined_at(&self, design: &Design, index: usize) -> bool {
        self.problem.objective.value(&design.start(index).collect_vec()).is_finite()
    }
}

fn read_length(workspace: &Workspace, arguments: &mut Arguments) -> Result<Length> {
    let in_epochs = arguments.word("epochs");
    if !in_epochs && !arguments.word("steps") {
        return Ok(Length::Steps(USUAL_STEPS));
    }
    let count = workspace.count(&arguments.expression(workspace)?)? as u64;
    Ok(if in_epochs || arguments.word("epochs") { Length::Epochs(count) } else { Length::Steps(count) })
}

//! Minimizing a function from Rust: outright, or one step at a time.

use std::ops::{Bound, RangeBounds};
use std::sync::Arc;

use crate::commands::posed::Clause;
use crate::diagnostic::Result;
use crate::expr::{Signature, Symbol};
use crate::fail;
use crate::optimize::constraints::Constraints;
use crate::optimize::minimize::{Begin, minimize};
use crate::optimize::multipliers::Standing;
use crate::optimize::{self, Compiled, Method, Optimizer, Problem, Status};
use crate::syntax;
use crate::workspace::Workspace;

/// A function with its constraints and optimizer, made by [`Function::search`](super::Function::search).
#[derive(Clone)]
pub struct Search {
    compiled: Arc<Compiled>,
    problem: Problem,
    optimizer: Option<Optimizer>,
}

/// An optimizer at work, with its history.
#[derive(Clone)]
pub struct Run(optimize::Run);

/// Where a search stands, and what kind of point that is.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Solution {
    pub x: Vec<f64>,
    pub f: f64,
    /// Only [`Status::Minimum`] claims a minimum, and that a local one.
    pub status: Status,
    /// What was found, how sure that is, and what to try.
    pub message: String,
    /// If the status is proved of a point, the least and greatest value of each of its coordinates.
    pub enclosure: Option<Vec<(f64, f64)>>,
    /// Each constraint and bound in turn, with a multiplier for each of its entries.
    pub multipliers: Vec<(String, Vec<f64>)>,
}

impl Search {
    pub(super) fn new(compiled: Arc<Compiled>) -> Self {
        Self { problem: Problem::new(compiled.clone()), compiled, optimizer: None }
    }

    /// Keeps a variable, or every entry of a vector, within a range such as `0.0..=1.0` or `..=0.5`. Its ends are
    /// always included.
    pub fn bound(self, variable: &str, range: impl RangeBounds<f64>) -> Result<Self> {
        if !self.compiled.signature().contains(Symbol::new(variable)) {
            fail!("the function has no variable `{variable}`");
        }
        let end = |bound: Bound<&f64>, open: f64| match bound {
            Bound::Included(&end) | Bound::Excluded(&end) => end,
            Bound::Unbounded => open,
        };
        let (lower, upper) = (end(range.start_bound(), f64::NEG_INFINITY), end(range.end_bound(), f64::INFINITY));
        if lower.is_nan() || upper.is_nan() {
            fail!("a bound on `{variable}` is not a number");
        }
        if lower > upper || lower == f64::INFINITY || upper == f64::NEG_INFINITY {
            fail!("no value of `{variable}` is at least {lower} and at most {upper}");
        }
        let mut ends = [(">=", lower), ("<=", upper)].into_iter().filter(|(_, end)| end.is_finite());
        ends.try_fold(self, |search, (relation, end)| search.subject_to(&format!("{variable} {relation} {end:e}")))
    }

    /// Adds equations and inequalities, written as after `where`: `"x + y = 1, x*y >= 0"`.
    pub fn subject_to(mut self, constraints: &str) -> Result<Self> {
        let statements: Vec<_> = syntax::statements(&format!("where {constraints}")).collect::<Result<_>>()?;
        let [statement] = &statements[..] else { fail!("expected constraints with commas between") };
        let (mut arguments, signature) = (statement.arguments(), self.compiled.signature());
        let clause = Clause::read(&Workspace::default(), &arguments, &["where"], signature)?;
        clause.skip(&mut arguments);
        arguments.finish()?;
        clause.in_numbers(signature)?;
        let typed = self.problem.constraints.typed.iter().map(|(typed, _)| typed.clone()).chain(clause.constraints);
        self.problem = self.problem.clone().under(Arc::new(Constraints::new(typed.collect(), signature)?))?;
        Ok(self)
    }

    /// Chooses a rule or a method as `use` does: `"bfgs"`, or `"adam(lr = 0.1)"`.
    pub fn optimizer(self, choice: &str) -> Result<Self> {
        let statements: Vec<_> = syntax::statements(choice).collect::<Result<_>>()?;
        let [statement] = &statements[..] else { fail!("expected one optimizer, such as `adam(lr = 0.1)`") };
        let (workspace, mut arguments) = (Workspace::default(), statement.arguments());
        let invocation = workspace.read_invocation(&mut arguments)?;
        arguments.finish()?;
        Ok(Self { optimizer: Some(workspace.choose(&invocation)?), ..self })
    }

    /// Looks for a local minimum from `start`, as the statement `minimize` does. Failing to find one is a result.
    pub fn minimize(&self, start: &[f64]) -> Result<Solution> {
        check_length(self.compiled.signature(), start)?;
        let begin = |problem: &Problem, x: &[f64]| self.begin(problem, x);
        let mut run = minimize(self.problem.clone(), start, self.optimizer.as_ref().map(|_| &begin as Begin))?;
        run.prove();
        run.heed_strict_inequalities();
        Ok(Run(run).solution())
    }

    /// Sets the chosen optimizer at `start`, moved within the bounds, ready to step.
    pub fn start(&self, start: &[f64]) -> Result<Run> {
        check_length(self.compiled.signature(), start)?;
        let mut x = start.to_vec();
        self.problem.bounds.project(&mut x);
        optimize::Run::start(self.problem.clone(), self.begin(&self.problem, &x)?).map(Run)
    }

    fn begin(&self, problem: &Problem, x: &[f64]) -> Result<Box<dyn Method>> {
        let Some(optimizer) = &self.optimizer else { fail!("choose an optimizer first, as in `.optimizer(\"gd\")`") };
        optimizer.begin(&self.compiled, problem, x)
    }
}

impl Run {
    /// Takes so many steps, or fewer if one cannot be taken. The status then says why.
    pub fn step(&mut self, steps: u64) {
        self.0.step(steps);
    }

    /// Undoes so many steps, to the last bit.
    pub fn back(&mut self, steps: u64) -> Result<()> {
        self.0.back(steps)
    }

    /// Steps until there is a verdict, or the usual limit is reached.
    pub fn finish(&mut self) -> Result<Solution> {
        self.0.run(None, None)?;
        self.0.prove();
        Ok(self.solution())
    }

    /// The steps taken so far.
    pub fn t(&self) -> u64 {
        self.0.t()
    }

    pub fn point(&self) -> &[f64] {
        self.0.point()
    }

    /// One of the optimizer's own quantities, such as Adam's `m`: one number, or one for each coordinate.
    pub fn state(&self, name: &str) -> Option<Vec<f64>> {
        self.0.method().state().into_iter().find(|(own, _)| own == name).map(|(_, numbers)| numbers)
    }

    pub fn solution(&self) -> Solution {
        let verdict = self.0.verdict();
        let ranges = verdict.evidence.as_ref().and_then(|evidence| evidence.enclosure());
        let of_constraint =
            |standing: Standing| (standing.text, standing.entries.iter().map(|entry| entry.multiplier).collect());
        Solution {
            x: self.point().to_vec(),
            f: self.0.f(),
            status: verdict.status,
            message: verdict.message.clone(),
            enclosure: ranges.map(|ranges| ranges.iter().map(|range| (range.low, range.high)).collect()),
            multipliers: self.0.standings().into_iter().map(of_constraint).collect(),
        }
    }
}

pub(super) fn check_length(signature: &Signature, x: &[f64]) -> Result<()> {
    if x.len() != signature.dimension() {
        fail!("a point of this function has {} numbers, not {}", signature.dimension(), x.len());
    }
    Ok(())
}

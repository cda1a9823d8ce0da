//! `analyze`: a rule linearized at a minimum.

mod place;
mod report;

use std::sync::Arc;

use crate::commands::{Command, Context};
use crate::diagnostic::{Error, Locate, Result};
use crate::optimize::Optimizer;
use crate::optimize::analysis::Analysis;
use crate::syntax::Arguments;
use crate::workspace::experiments::Analyzed;

pub const COMMAND: Command = Command {
    name: "analyze",
    usage: &["analyze RULE on FUNCTION [at MINIMUM | from POINT]", "analyze [RULE]"],
    summary: "why a rule is fast or slow: its rate, stable range and best settings",
    help: "Near a minimum, each step multiplies the error by a matrix, which is derived from the text of the rule, your \
           own too. The `rate` is the factor by which the error shrinks each step in the long run, so lower is better, \
           and above 1 the minimum repels. You get the matrix, the rate, the range of `lr` that is stable, and the \
           options with the least rate, with formulas in the Hessian's eigenvalues where there are any.\n\n\
           A rule whose step changes with `t`, is random, or has no derivative where the gradient is 0, as Adam's, has \
           no such matrix, and the result says why.\n\n\
           The minimum is the one `at` a point, or the one that `minimize` finds `from` it. With no rule or no function, \
           those of the last `use` and the current run are taken.\n\n\
           Afterwards `plot analysis` maps the rate over the options. `analysis.rate`, `analysis.stable_rate`, \
           `analysis.condition` and `analysis.best_rate` are numbers, and `analysis.lr` is the best value of that option.",
    examples: &[
        "f(x, y) = x^2 + 10y^2\nanalyze gd(lr = 0.05) on f",
        "analyze momentum(lr = 0.001, beta = 0.5) on rosenbrock at (1, 1)\nplot analysis to \"rates.png\"\n\
         use momentum(lr = analysis.lr, beta = analysis.beta)",
    ],
    words: &["on", "at", "from"],
    run,
};

fn run(context: &mut Context, arguments: &mut Arguments) -> Result<()> {
    let workspace = &context.workspace;
    let optimizer = match workspace.runs.chosen() {
        Some(chosen) if arguments.peek().is_none_or(|next| !next.is_name()) => chosen.clone(),
        None if arguments.is_empty() => {
            return Err(Error::new("no optimizer is chosen").hint("name one, as in `analyze gd on f`"));
        }
        _ => workspace.choose(&workspace.read_invocation(arguments)?)?,
    };
    let (formula, span) = match workspace.runs.current() {
        Ok(run) if !arguments.sees("on") && !run.method().seeks_a_root() => {
            if !run.problem().constraints.typed.is_empty() {
                return Err(Error::new("the current run has constraints, and `analyze` is for a minimum without any"));
            }
            (workspace.runs.formula()?.clone(), arguments.statement().span)
        }
        _ => {
            arguments.expect("on")?;
            let ast = arguments.expression_until(workspace, &["at"])?;
            (workspace.function(&ast)?, ast.span)
        }
    };
    let minimum = place::read(workspace, arguments, &formula).at(span)?;
    let analysis = match &optimizer {
        Optimizer::Rule(_) if optimizer.is_stochastic() => Err("each step sees another batch of the rows".into()),
        Optimizer::Rule(rule) => Analysis::new(rule, &minimum)?,
        Optimizer::Method(_) => Err("it is no fixed rule, but decides at each step what to do".into()),
    };
    let analyzed = Analyzed { function: formula.name, optimizer, minimum, analysis };
    context.emit(report::report(&analyzed)?);
    context.workspace.experiments.analysis = Some(Arc::new(analyzed));
    Ok(())
}

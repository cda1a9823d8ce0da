//! `check`: a verdict for each link of a derivation.

mod chain;
mod equations;
mod indexes;
mod marking;
mod matrices;
mod premises;
mod report;
mod rounded;
mod values;

use itertools::Itertools;

use super::{Command, Context};
use crate::calculus::check::Judgement;
use crate::diagnostic::Result;
use crate::expr::{Symbol, Value};
use crate::optimize::rule::RuleChoice;
use crate::output::{Math, Output};
use crate::syntax::{Arguments, Ast, Node};
use crate::workspace::{Definition, Scope, Workspace};
use chain::Chain;
pub use report::mark;

pub const COMMANDS: &[Command] = &[Command {
    name: "check",
    usage: &[
        "check EXPR = EXPR = ... [given CONDITION]",
        "check EXPR ~ ROUNDED",
        "check EQUATION => EQUATION => ... [for x]",
        "check [for x] [given CONDITION] ... end",
    ],
    summary: "check a derivation line by line, and find the line that is wrong",
    help: "Each link of the chain gets its own verdict. `proved`: true wherever both sides are defined, by exact algebra or, for an inequality, by intervals. \
           `agrees`: not proved, but a search found no counterexample. `differs`: shown with a point, both values \
           and the likely slip. `undecided`: the search could not tell, and says why.\n\n\
           `=` joins scalars, vectors, matrices and sums; `<`, `<=`, `>`, `>=` and `!=` work too, and `A ≻ 0` (see `definite`). `~` holds to the digits \
           typed. `=>` joins equations that must have the same solutions `for` a variable; write several solutions with \
           `or`, and a system with `and` or as a list.\n\n\
           `given` states assumptions. `function g` declares a function without a formula, and `given g'' >= 0` holds \
           everywhere. In a block, each line after the first begins with `=`, `~` or `=>`. A script exits with status 1 if a check fails.",
    examples: &[
        "check diff(x^2 sin x, x) = 2x sin x + x^2 cos x = x(2 sin x + x cos x)",
        "check log(x^2) = 2 log(x) given x > 0",
        "check [1/3, 2/3] ~ [0.333, 0.667]",
        "check x^2 = 3x => x = 0 or x = 3",
        "function g\ncheck for x\n  diff(taylor(g(x), x, x0, 2), x) = 0\n  => x = x0 - g'(x0)/g''(x0)\nend",
    ],
    words: &["for", "given"],
    run,
}];

/// The outcome of one link.
struct Step {
    judgement: Judgement,
    /// What the line before comes to, where that helps to see the slip.
    worked: Option<Math>,
    /// The vectors and matrices of a counterexample.
    values: Vec<(Symbol, Value)>,
}

impl From<Judgement> for Step {
    fn from(judgement: Judgement) -> Self {
        Self { judgement, worked: None, values: Vec::new() }
    }
}

fn run(context: &mut Context, arguments: &mut Arguments) -> Result<()> {
    if super::solve::definite::check(context, arguments)? {
        return Ok(());
    }
    let (workspace, chain) = (&context.workspace, Chain::read(&context.workspace, arguments)?);
    let (steps, output) = by_entries(workspace, &chain).or_else(|error| {
        let lowered = workspace.in_matrices(error, |algebra| matrices::lower(algebra, &chain))?;
        let steps = matrices::judge(workspace, &chain, &lowered)?;
        let output = report::output(&chain, &steps, &[], &[]);
        Result::<_>::Ok((steps, output))
    })?;
    if !steps.iter().all(|step| step.judgement.verdict.holds()) {
        context.mark_failed();
    }
    context.emit(output);
    Ok(())
}

fn by_entries(workspace: &Workspace, chain: &Chain) -> Result<(Vec<Step>, Output)> {
    let mut scope = workspace.scope();
    chain.unknowns.iter().for_each(|(name, _)| scope.free(name));
    scope.tidies = false;
    chain.lines().for_each(|line| scope.free_variables_of(line));
    chain.lines().for_each(|line| bind_parameters(&mut scope, workspace, line));
    scope.differentiate_along(&chain.given, &chain.lines().collect_vec(), false)?;
    bind_gradients(&mut scope, chain);
    let (premises, everywhere) = premises::read(&mut scope, workspace, chain)?;

    let judge = if chain.is_of_equations() { equations::judge } else { values::judge };
    let steps = judge(&mut scope, chain, &premises)?;
    remark_on_capitals(workspace, chain);
    let output = report::output(chain, &steps, &everywhere, &scope.constants);
    Ok((steps, output))
}

/// Beside `g[3]`, the `g3` of `unroll(v, 3)` is that entry.
fn bind_gradients(scope: &mut Scope, chain: &Chain) {
    let parts = || chain.lines().flat_map(Ast::walk);
    let entry = parts().find(|ast| matches!(&ast.node, Node::Index(base, _) if base.as_name() == Some("g")));
    let Some(entry) = entry.filter(|_| parts().any(|ast| matches!(ast.as_call(), Some(("unroll", _))))) else {
        return;
    };
    for step in 1..=RuleChoice::MAX_UNROLLED {
        let index = vec![Ast::new(Node::Number(step.to_string()), entry.span)];
        if let Ok(value) = scope.value(&Ast::new(Node::Index(Ast::name("g", entry.span).into(), index), entry.span)) {
            scope.bind(&format!("g{step}"), value);
        }
    }
}

/// `A B = B A` holds for numbers, and may have been meant of matrices.
fn remark_on_capitals(workspace: &Workspace, chain: &Chain) {
    let is_capital =
        |name: &str| name.len() == 1 && name.starts_with(char::is_uppercase) && workspace.get(name).is_none();
    let multiplies = |ast: &Ast| matches!(ast.node, Node::Product(_)) && ast.names().count() > 1;
    if chain.lines().flat_map(Ast::names).all(is_capital) && chain.lines().flat_map(Ast::walk).any(multiplies) {
        workspace
            .remarks
            .add("the capitals are taken to be numbers; for matrices, first declare them, as in `matrix A[n, n]`");
    }
}

/// In `grad f = 2x`, `x` is the parameter of `f`: a vector if that is one, and no constant of the same name.
fn bind_parameters(scope: &mut Scope, workspace: &Workspace, line: &Ast) {
    let has_point = line.walk().any(|ast| matches!(ast.node, Node::At(..) | Node::AtNames(..)));
    for name in line.names().unique() {
        let Some(Definition::Function(function)) = workspace.get(name) else { continue };
        let is_bare = !has_point && line.walk().any(|ast| ast.as_name() == Some(name));
        let has_vector = function.head.parameters.iter().flatten().any(|parameter| !parameter.sizes.is_empty());
        if !is_bare && !has_vector {
            continue;
        }
        let Ok((_, mut signature)) = scope.mapping(&Ast::new(Node::Name(name.into()), line.span)) else { continue };
        signature.parameters.retain(|parameter| is_bare || workspace.get(parameter.name.name()).is_none());
        scope.bind_signature(&signature);
    }
}

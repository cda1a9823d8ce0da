//! What a derivation is judged under: the assumptions about its symbols, and those that hold everywhere.

use std::sync::Arc;

use itertools::Itertools;

use super::chain::Chain;
use super::equations::conditions;
use crate::calculus::check::{Law, Premises, conjuncts};
use crate::diagnostic::{Error, Result};
use crate::expr::{Expr, Function, Node, Signature, Symbol, postorder};
use crate::optimize::minimize::minimize;
use crate::optimize::{Bounds, Compiled, Problem};
use crate::proofs::always_holds;
use crate::syntax::Ast;
use crate::workspace::{Definition, Scope, Workspace};

/// Also each assumption that is taken to hold everywhere.
pub fn read(scope: &mut Scope, workspace: &Workspace, chain: &Chain) -> Result<(Premises, Vec<Expr>)> {
    let (mut given, mut laws, mut everywhere) = (Vec::new(), Vec::new(), Vec::new());
    for (ast, condition) in chain.given.iter().zip(conditions(scope, &chain.given)?) {
        if condition.is_zero() {
            return Err(Error::new("this assumption never holds").hint(constants_hint(scope)).at(ast.span));
        }
        for condition in conjuncts(&condition) {
            match &quantified(&condition, ast, workspace, chain)?[..] {
                [] => given.push(condition),
                variables => {
                    laws.push(Law::new(&condition, variables)?);
                    everywhere.push(condition);
                }
            }
        }
    }
    Ok((Premises { given: Expr::all(given), laws, minimizer: Some(descend), prover: Some(always_holds) }, everywhere))
}

/// The symbols that a condition on unknown functions or vectors is meant for all values of: those that the derivation
/// does not use, or else the function's own parameters. `g'(x) = 0` and `g''(x0) > 0` are about one point.
fn quantified(condition: &Expr, ast: &Ast, workspace: &Workspace, chain: &Chain) -> Result<Vec<Symbol>> {
    let is_call = |part: &&Expr| matches!(part.node(), Node::Unknown(_) | Node::Element { .. });
    let calls = postorder([condition]).into_iter().filter(is_call).collect_vec();
    let arguments = calls.iter().flat_map(|call| call.children()).flat_map(Expr::free_symbols).copied();
    let arguments = arguments.filter(|&symbol| condition.depends_on(symbol)).unique().collect_vec();
    let own_parameters = |name: &str| match workspace.get(name) {
        Some(Definition::Unknown(head)) => head.parameters.iter().flatten().map(|p| Symbol::new(&p.name)).collect(),
        _ => Vec::new(),
    };
    let bare_parameters = |ast: &Ast| ast.walk().filter_map(Ast::as_name).flat_map(own_parameters).collect_vec();
    let is_own = |call: &&Expr| match call.node() {
        Node::Unknown(unknown) => {
            unknown.args.iter().map(Expr::as_symbol).eq(own_parameters(unknown.name.name()).into_iter().map(Some))
        }
        _ => false,
    };
    let is_equation = condition.called() == Some(Function::Equal);
    if calls.iter().all(is_own) && (!is_equation || !bare_parameters(ast).is_empty()) {
        return Ok(arguments);
    }
    let is_used =
        |symbol: &Symbol| chain.lines().any(|line| uses(line, symbol.name()) || bare_parameters(line).contains(symbol));
    // In `given g'(c) = 0`, `c` is some point, and every other assumption about it is about that point too.
    let names_a_point = |symbol: &Symbol| {
        let equations = chain.given.iter().flat_map(Ast::walk).filter(|part| part.as_equation().is_some());
        equations
            .filter(|equation| equation.names().contains(symbol.name()))
            .any(|equation| equation.names().filter(|name| !own_parameters(name).is_empty()).count() < 2)
    };
    // `f(t) = t^2` may be a formula for f, and `f(c) = c` a fixed point.
    let is_formula_in = |symbol: &&Symbol| {
        let is_plain = |side: &Expr| side.depends_on(**symbol) && !postorder([side]).iter().any(is_call);
        let mentions = chain.given.iter().filter(|given| uses(given, symbol.name())).count();
        is_equation && mentions == 1 && !is_used(symbol) && names_a_point(symbol) && condition.children().any(is_plain)
    };
    if let Some(symbol) = arguments.iter().find(is_formula_in) {
        let error = Error::new(format!("this can be read two ways: for every `{symbol}`, or for one"));
        let hint = format!("define the function by its formula, or use `{symbol}` in the claim for one point");
        return Err(error.hint(hint).at(ast.span));
    }
    Ok(arguments.into_iter().filter(|symbol| !is_used(symbol) && !names_a_point(symbol)).collect())
}

/// Whether a name occurs other than as the index of a sum.
fn uses(ast: &Ast, name: &str) -> bool {
    let binds =
        |first: &Ast| first.as_binding().is_some_and(|(index, range)| index == name && range.as_range().is_some());
    let is_bound = ast.as_call().and_then(|(_, arguments)| arguments.first()).is_some_and(binds);
    ast.as_name() == Some(name) || !is_bound && ast.children().into_iter().any(|part| uses(part, name))
}

fn constants_hint(scope: &Scope) -> String {
    match scope.constants.first() {
        Some((name, value)) => format!("`{name}` is the constant {value}"),
        None => "look at the direction of each inequality".into(),
    }
}

/// Only the point is used: the run's verdict says nothing about the claim.
pub fn descend(objective: &Expr, variables: &[Symbol], limits: &[(f64, f64)], start: &[f64]) -> Option<Vec<f64>> {
    let compiled = Compiled::new(objective, &Signature::scalars(variables.iter().copied())).ok()?;
    let mut bounds = Bounds::default();
    for (k, &(lower, upper)) in limits.iter().enumerate().filter(|(_, limit)| **limit != Bounds::OPEN) {
        bounds.restrict(k, lower, upper, String::new).ok()?;
    }
    Some(minimize(Problem::new(Arc::new(compiled)).within(bounds), start, None).ok()?.point().to_vec())
}

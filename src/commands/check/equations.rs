//! The links of a chain of equations: `=>`.

use itertools::Itertools;

use super::chain::Chain;
use super::{Step, marking};
use crate::calculus::check::{self, Premises};
use crate::diagnostic::{Error, Locate, Result};
use crate::expr::{Expr, Function, Symbol, read};
use crate::syntax::{Ast, Connective, Node};
use crate::workspace::Scope;

pub fn judge(scope: &mut Scope, chain: &Chain, premises: &Premises) -> Result<Vec<Step>> {
    let equations: Vec<Expr> = chain.lines().map(|line| condition(scope, line)).try_collect()?;
    let unknowns = unknowns(chain, &equations)?;
    let step = |((before, after), (typed, line)): ((&Expr, &Expr), (&Ast, &Ast))| {
        let mut judgement = check::same_solutions(before, after, &unknowns, premises).at(line.span)?;
        if judgement.counterexample.is_some() {
            let slip = marking::in_equations(scope, typed, [before, after], &unknowns, premises, condition)?;
            judgement.hint = slip.or(judgement.hint);
        }
        Ok(Step::from(judgement))
    };
    equations.iter().tuple_windows().zip(chain.lines().collect_vec().into_iter().tuple_windows()).map(step).collect()
}

/// Those that the chain names, or else the only symbol of the first line that keeps one: `x + 1 = x + 4` does not.
fn unknowns(chain: &Chain, equations: &[Expr]) -> Result<Vec<Symbol>> {
    let occurs = |name: &str| equations.iter().any(|equation| equation.depends_on(Symbol::new(name)));
    if let Some((name, span)) = chain.unknowns.iter().find(|(name, _)| !occurs(name)) {
        return Err(Error::new(format!("`{name}` is in none of the equations")).at(*span));
    }
    match equations.iter().map(Expr::free_symbols).find(|symbols| !symbols.is_empty()).unwrap_or_default() {
        _ if !chain.unknowns.is_empty() => Ok(chain.unknowns.iter().map(|(name, _)| Symbol::new(name)).collect()),
        [first, _, ..] => {
            let error = Error::new("it is not clear which variable these equations are to be solved for");
            Err(error.hint(format!("name it, as in `check for {first}`")).at(chain.first.span))
        }
        only => Ok(only.to_vec()),
    }
}

/// One truth value for a comparison, of scalars or entry by entry, or for several joined by `and`, `or` or a list.
fn condition(scope: &mut Scope, ast: &Ast) -> Result<Expr> {
    let (connective, parts) = match &ast.node {
        Node::Logic(Connective::Or, parts) => (Function::Or, conditions(scope, parts)?),
        Node::Logic(_, parts) | Node::List(parts) | Node::Tuple(parts) if !parts.is_empty() => {
            (Function::And, conditions(scope, parts)?)
        }
        Node::Compare(..) | Node::Not(_) => (Function::And, scope.value(ast)?.list()?),
        _ => return Err(Error::new("expected an equation or an inequality, such as `x = 1` or `x > 0`").at(ast.span)),
    };
    Ok(if parts.is_empty() { Expr::one() } else { read::pairwise(connective, &parts) })
}

pub fn conditions(scope: &mut Scope, asts: &[Ast]) -> Result<Vec<Expr>> {
    asts.iter().map(|ast| condition(scope, ast)).collect()
}

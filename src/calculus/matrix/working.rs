//! The working of a gradient, as backpropagation: name the inner results, then find the gradient by each, from the
//! last to the first.

use itertools::Itertools;

use super::collect::collected;
use super::derivative::pull_back;
use super::term::*;
use crate::diagnostic::Result;
use crate::expr::{Expr, Node, Symbol, postorder};
use crate::past_limit;

const MOST_NAMED: usize = 100;

pub struct WorkedLine {
    pub rules: Vec<&'static str>,
    /// The name that the line gives a value, and the result that this is the gradient by.
    pub name: Option<Expr>,
    pub by: Option<Expr>,
    pub value: Expr,
}

/// The first inner result that deserves a name, with its letter: `z` goes into a function, `a` comes out of one, and `u`
/// is any other.
fn next_to_name(f: &Expr, names: &[Symbol]) -> Option<(Expr, &'static str)> {
    let is_inner = |part: &&Expr| {
        let part = Op::Transpose.operand(part).unwrap_or(part);
        name_of(part).is_none() && !Size::of(part).is_scalar() && names.iter().any(|&name| part.depends_on(name))
    };
    postorder([f]).into_iter().find_map(|part| {
        let is_activation = |part: &Expr| matches!(part.node(), Node::Call(..)) || Op::Softmax.is(part);
        let inner = match Op::of(part) {
            Some((_, operands)) => operands.iter().find(is_inner),
            None if part.is_sum() || matches!(part.node(), Node::Mul(_)) => {
                part.children().filter(is_inner).find(|inner| is_activation(inner))
            }
            None => part.children().find(is_inner),
        }?;
        Some((
            inner.clone(),
            if is_activation(inner) {
                "a"
            } else if is_activation(part) {
                "z"
            } else {
                "u"
            },
        ))
    })
}

/// All but the last line, which puts the names back. `is_taken` tells the names that have a meaning.
pub fn working(f: &Expr, variable: &Expr, is_taken: impl Fn(&str) -> bool) -> Result<Vec<WorkedLine>> {
    let mut names = Vec::from_iter(name_of(variable));
    let fresh = |stem: &str, names: &[Symbol], size: Size| {
        let is_free = |name: &Symbol| !is_taken(name.name()) && !f.depends_on(*name) && !names.contains(name);
        let name = (1..).map(|k| Symbol::new(&format!("{stem}{k}"))).find(is_free).expect("the numbers have no end");
        (name, named(name, size))
    };
    let (mut outer, mut results, mut lines) = (f.clone(), Vec::new(), Vec::new());
    while let Some((inner, letter)) = next_to_name(&outer, &names) {
        if results.len() == MOST_NAMED {
            past_limit!("this is past the limit of {MOST_NAMED} inner results in one `explain`");
        }
        let (symbol, name) = fresh(letter, &names, Size::of(&inner));
        outer = replaced(&outer, &inner, &name);
        names.push(symbol);
        lines.push(WorkedLine {
            rules: vec!["name an inner result"],
            name: Some(name.clone()),
            by: None,
            value: inner.clone(),
        });
        results.push((name, inner));
    }
    if !results.is_empty() {
        lines.push(WorkedLine {
            rules: vec!["the function, in those names"],
            name: None,
            by: None,
            value: outer.clone(),
        });
    }

    let mut users = vec![(outer, Expr::one())];
    for (name, definition) in
        results.into_iter().rev().map(|(name, value)| (name, Some(value))).chain([(variable.clone(), None)])
    {
        let mut rules = Vec::new();
        let parts: Vec<Expr> =
            users.iter().map(|(user, error)| pull_back(user, error, &name, &mut rules)).try_collect()?;
        let value = collected(&sized(&Expr::sum(parts), &Size::of(&name)));
        let stem = name_of(&name).map_or_else(String::new, |name| name.to_string());
        let error =
            definition.map(|definition| (definition, named(Symbol::new(&format!("delta_{stem}")), Size::of(&name))));
        let rules = rules.into_iter().filter(|rule| !rule.is_empty()).unique().collect();
        lines.push(WorkedLine { rules, name: error.as_ref().map(|(_, error)| error.clone()), by: Some(name), value });
        users.extend(error);
    }
    Ok(lines)
}

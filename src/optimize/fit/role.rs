//! What part each nonlinear parameter plays in a model, which tells what values are worth trying.
//!
//! Whatever the units, the terms of a sum matter only if their sizes are comparable, and a function is interesting only
//! where its argument changes by about 1. So each parameter is followed outward, through products and fixed powers, to
//! the first sum or function, where it has to meet such a condition.

use itertools::Itertools;

use super::Regression;
use crate::expr::{Expr, ExprMap, Function, Node, Symbol, postorder};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Kind {
    /// The term is added to, or compared with, the partner.
    Balance,
    /// The same within the argument of a sine, where a few radians matter however large the partner is.
    Phase,
    /// The term is the argument of a function, or an exponent.
    Argument,
    /// The term is the argument of a sine or its kin.
    Frequency,
    /// The term is raised to the partner, which changes from row to row.
    Base,
}

#[derive(Clone, Debug)]
pub(super) struct Role {
    pub parameter: usize,
    pub kind: Kind,
    /// A known factor times the parameter to the `power`.
    pub term: Expr,
    pub power: Expr,
    pub partner: Expr,
    /// How many factors without a value yet were taken for 1.
    guesses: usize,
}

/// The roles of the `wanted` parameters, each in terms of the data and of the parameters before it.
pub(super) fn roles(regression: &Regression, wanted: &[usize]) -> Vec<Role> {
    let difference = &regression.model - regression.observed.name;
    let nodes = postorder([&difference]);
    let (mut unknown, mut waiting) = (regression.parameters.clone(), wanted.to_vec());
    let mut roles = Vec::new();
    // `x - mu` and `w*x` have a scale of their own, while the phase in `w*x + phi` has to wait for `w`.
    let doubt = |role: &Role| (role.guesses, !regression.varies(&role.term) && !regression.varies(&role.partner));
    while let Some(role) = waiting.iter().flat_map(|&j| follow(j, &nodes, &unknown, regression)).min_by_key(doubt) {
        waiting.retain(|&j| j != role.parameter);
        unknown.retain(|&symbol| symbol != regression.parameters[role.parameter]);
        roles.push(role);
    }
    roles
}

/// Every role of one parameter, ending with that of a plain number near 1.
fn follow(parameter: usize, nodes: &[&Expr], unknown: &[Symbol], regression: &Regression) -> Vec<Role> {
    let symbol = regression.parameters[parameter];
    let has_value = |symbol: &Symbol| !unknown.contains(symbol) && regression.names().contains(symbol);
    let is_known = |part: &&Expr| part.free_symbols().iter().all(has_value);
    let one = Expr::one();
    let plain =
        Role { parameter, kind: Kind::Argument, term: symbol.into(), power: one.clone(), partner: one, guesses: 0 };
    let (mut open, mut found) = (ExprMap::from_iter([(plain.term.clone(), plain.clone())]), Vec::new());

    for &node in nodes.iter().filter(|node| node.depends_on(symbol)) {
        for (place, child) in node.children().enumerate() {
            let Some(mut role) = open.get(child).cloned() else { continue };
            let others = node.children().enumerate().filter(|&(at, _)| at != place).map(|(_, other)| other);
            let (known, rest): (Vec<_>, Vec<_>) = others.partition(is_known);
            let known = known.into_iter().cloned().collect_vec();
            let ending = match node.node() {
                Node::Add(_) if known.is_empty() => None,
                Node::Add(_) if is_angle(node, nodes) => Some((Kind::Phase, Expr::sum(known))),
                Node::Add(_) => Some((Kind::Balance, Expr::sum(known))),
                Node::Mul(_) => {
                    role.term = role.term * Expr::product(known);
                    role.guesses += rest.len();
                    None
                }
                Node::Pow(_, exponent) if place == 0 && known.is_empty() => {
                    role.guesses += 1 + usize::from(regression.varies(exponent));
                    None
                }
                Node::Pow(_, exponent) if place == 0 && regression.varies(exponent) => {
                    Some((Kind::Base, exponent.clone()))
                }
                Node::Pow(_, exponent) if place == 0 => {
                    let base = if exponent.as_integer().is_some() { role.term } else { role.term.abs() };
                    (role.term, role.power) = (base.pow(exponent), role.power * exponent);
                    None
                }
                Node::Call(Function::Abs | Function::Relu | Function::If, _) => None,
                Node::Call(Function::Sin | Function::Cos | Function::Tan, _) => Some((Kind::Frequency, Expr::one())),
                Node::Call(..) if known.len() == 1 && known[0].is_zero() => None,
                Node::Call(..) if known.len() == 1 => Some((Kind::Balance, -&known[0])),
                _ => Some((Kind::Argument, Expr::one())),
            };
            match ending {
                Some((kind, partner)) => found.push(Role { kind, partner, ..role }),
                None if open.get(node).is_some_and(|other| other.guesses <= role.guesses) => {}
                None => drop(open.insert(node.clone(), role)),
            }
        }
    }
    found.push(Role { guesses: usize::MAX, ..plain });
    found
}

/// Whether a sum, or a multiple of it, is the argument of a sine or its kin.
fn is_angle(sum: &Expr, nodes: &[&Expr]) -> bool {
    nodes.iter().any(|node| match node.node() {
        Node::Call(Function::Sin | Function::Cos | Function::Tan, angle) => angle[0].factors().contains(sum),
        _ => false,
    })
}

/// The roles that belong together, such as the position and width of one peak, as places in `roles`.
pub(super) fn groups(roles: &[Role], parameters: &[Symbol]) -> Vec<Vec<usize>> {
    let mut groups: Vec<Vec<usize>> = Vec::new();
    for (place, role) in roles.iter().enumerate() {
        let needs = |&earlier: &usize| {
            let symbol = parameters[roles[earlier].parameter];
            role.term.depends_on(symbol) || role.partner.depends_on(symbol)
        };
        let joined = groups.extract_if(.., |group| group.iter().any(needs)).flatten().chain([place]).sorted().collect();
        groups.push(joined);
    }
    groups
}

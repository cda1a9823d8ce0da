//! The names that a fit reads in its own way: `e`, `A[batch]`, and those with another meaning in the workspace.

use itertools::Itertools;

use super::request::Request;
use crate::data::{Column, Dataset};
use crate::diagnostic::{Error, Result, closest};
use crate::expr::{Expr, Node as Part, Symbol, Value, rewrite};
use crate::optimize::constraints::Constraint;
use crate::optimize::fit::Groups;
use crate::syntax::{Ast, Node, Setting};
use crate::workspace::{Definition, Scope, Workspace};

/// `A[batch]`, which stands in the formulas as one symbol until its groups are known.
pub(super) struct Indexed {
    pub name: String,
    pub symbol: String,
    pub columns: Vec<Ast>,
}

/// Puts a plain name in the place of each parameter that is indexed by columns.
pub(super) fn take_indexed(
    sides: &mut [Ast],
    request: &Request,
    workspace: &Workspace,
    dataset: &Dataset,
) -> Result<Vec<Indexed>> {
    let is_column = |index: &Ast| match &index.node {
        // `k[A]` is how chemists write `k*A`.
        Node::Name(name) if name.len() == 1 && name.starts_with(char::is_uppercase) => {
            dataset.column(name).is_some_and(|column| column.text() > 0)
        }
        Node::Name(name) if workspace.get(name).is_some() => dataset.column(name).is_some(),
        Node::Name(name) | Node::Column(name) => dataset.find(name).is_some(),
        _ => false,
    };
    let is_free = |name: &&str| {
        matches!(workspace.get(name), None | Some(Definition::Data(_))) && dataset.column(name).is_none()
            || request.starts(name)
    };
    let mut found = Vec::<Indexed>::new();
    for side in sides.iter_mut() {
        side.replace_parts(&mut |part| {
            let Node::Index(base, columns) = &part.node else { return None };
            let name =
                base.as_name().filter(is_free).filter(|_| !columns.is_empty() && columns.iter().all(is_column))?;
            let symbol = format!("fit.{part}");
            if found.iter().all(|known| known.symbol != symbol) {
                found.push(Indexed { name: name.into(), symbol: symbol.clone(), columns: columns.clone() });
            }
            Some(Node::Name(symbol))
        });
    }
    let names = found.iter().map(|indexed| indexed.name.as_str());
    let plain = sides.iter().flat_map(Ast::walk).filter_map(Ast::as_name).filter(|&name| name != "e").unique();
    let twice = names.chain(plain).duplicates().next().map(String::from);
    match twice {
        Some(name) => Err(Error::new(format!("`{name}` stands for two different sets of parameters"))
            .hint("give it the same index everywhere, or use two names")
            .at(request.model.span)),
        None => Ok(found),
    }
}

/// Makes symbols of the parameters whose names mean something else in the workspace.
pub(super) fn free_parameters(
    sides: &mut [Ast],
    request: &Request,
    workspace: &Workspace,
    scope: &mut Scope,
    dataset: &Dataset,
) -> Result<()> {
    // In `a*x + d on d`, the first `d` can only be a parameter.
    let is_arithmetic = |ast: &&Ast| matches!(ast.node, Node::Sum(_) | Node::Product(_) | Node::Negate(_));
    let operands = sides.iter().flat_map(Ast::walk).filter(is_arithmetic).flat_map(Ast::children);
    let names = operands.filter_map(Ast::as_name);
    names.filter(|name| matches!(workspace.get(name), Some(Definition::Data(_)))).for_each(|name| scope.free(name));
    for Setting { name, span, .. } in &request.start {
        if dataset.column(name).is_some() {
            let problem = format!("`{name}` is a column of the data, so it cannot be a parameter");
            return Err(Error::new(problem).at(*span));
        }
        scope.free(name);
    }
    if workspace.get("e").is_none() && dataset.column("e").is_none() {
        free_e(sides, request.starts("e"), scope);
    }
    Ok(())
}

/// `e` is Euler's number in `e^(-k*t)`, and a parameter in `d*x + e`. Beside that parameter, `e^2` is its square.
fn free_e(sides: &mut [Ast], has_start: bool, scope: &mut Scope) {
    let is_e = |part: &&Ast| part.as_name() == Some("e");
    let exponent = |part: &Ast| match &part.node {
        Node::Power(base, exponent) if is_e(&&**base) => Some((**exponent).clone()),
        _ => None,
    };
    let parts = || sides.iter().flat_map(Ast::walk);
    let exponents = parts().filter_map(exponent).collect_vec();
    let is_bare = parts().filter(is_e).count() > exponents.len();
    let is_number = |exponent: &Ast| {
        exponent.names().next().is_none() && exponent.walk().all(|part| !matches!(part.node, Node::Column(_)))
    };
    if !is_bare {
        if exponents.iter().any(is_number) && !has_start {
            scope.remark("e is the constant 2.718...; `from e = 1` makes it a parameter");
        }
        return;
    }
    if !exponents.iter().all(is_number) {
        scope.remark("e is the constant 2.718... where a formula is its exponent, and a parameter elsewhere");
    }
    for side in sides {
        side.replace_parts(&mut |part| {
            let arguments = vec![exponent(part).filter(|exponent| !is_number(exponent))?];
            Some(Node::Call { name: "exp".into(), primes: 0, arguments })
        });
    }
    scope.free("e");
}

/// Remarks on the parameters that may have been meant as columns.
pub(super) fn doubt(request: &Request, scope: &Scope, parameters: &[Symbol], dataset: &Dataset) {
    let used = request.left.iter().chain([&request.model]).flat_map(Ast::names).map(str::to_lowercase).collect_vec();
    let unused = dataset.columns().iter().map(Column::name).filter(|name| !used.contains(&name.to_lowercase()));
    for name in parameters.iter().map(|parameter| parameter.name()).filter(|name| name.len() > 3) {
        if let Some(meant) = closest(name, unused.clone()).filter(|_| !name.contains('[')) {
            scope.remark(format!("`{name}` is a parameter here; did you mean the column `{meant}`?"));
        }
    }
}

/// In a constraint, `A[old]` is one member of a family, and `A` is each of them.
pub(super) fn in_members(constraint: &mut Constraint, groups: &Groups) -> Result<()> {
    let member = |part: Expr| match part.node() {
        Part::Element { array, indexes } if let Some(family) = groups.family(array.name().name()) => {
            Ok(family.member(&indexes.iter().join(", "))?.into())
        }
        _ => Ok(part),
    };
    for side in &mut constraint.sides {
        *side = side.map(|entry| rewrite(entry, member))?;
    }
    for family in &groups.families {
        if constraint.sides.iter().any(|side| side.depends_on(family.name)) {
            for side in &mut constraint.sides {
                let pairs = side.list()?.into_iter().cartesian_product(&family.members);
                *side =
                    Value::vector(pairs.map(|(entry, (_, own))| entry.replace(family.name, &(*own).into())).collect());
            }
        }
    }
    Ok(())
}

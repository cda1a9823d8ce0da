//! A function with the constraints of its `where` clause.

use std::sync::Arc;

use itertools::Itertools;

use crate::diagnostic::{Error, Locate, Result, Span};
use crate::expr::{Expr, Parameter, Shape, Signature, Symbol, Value};
use crate::optimize::constraints::{Constraint, Constraints};
use crate::optimize::{Compiled, Problem, Sense};
use crate::syntax::{Arguments, Ast, Connective, Meaning, Names, Node, Operator, Relation, WithVariables};
use crate::workspace::{Definition, Formula, Scope, Workspace};

pub struct Posed<'a> {
    pub formula: Formula,
    pub clause: Clause<'a>,
    span: Span,
}

/// What follows `where`, wherever that is in the statement.
#[derive(Default)]
pub struct Clause<'a> {
    pub constraints: Vec<Constraint>,
    spans: Vec<Span>,
    /// The word that opens it, and a cursor at its end.
    place: Option<(Span, Arguments<'a>)>,
}

impl<'a> Posed<'a> {
    /// Looks ahead for a clause that opens with one of the `words`. A bare formula gains the variables that are new there.
    pub fn read(workspace: &Workspace, function: &Ast, arguments: &Arguments<'a>, words: &[&str]) -> Result<Self> {
        // A lone name that is constrained is a variable, as `t` is in `minimize t where t >= x^2`.
        let is_constrained = |name: &str| {
            arguments.after(words).is_some_and(|clause| clause.tokens().iter().any(|token| token.is(name)))
        };
        let (label, function) = without_label(workspace, function)?;
        if let Some(name) = label.and_then(Ast::as_name).filter(|&name| is_constrained(name)) {
            let error = Error::new(format!("`{name}` names the objective, so the constraints cannot use it"));
            return Err(error.hint("write its formula there instead").at(function.span));
        }
        let mut formula = match function
            .as_name()
            .filter(|&name| workspace.meaning(name) == Meaning::Unknown && is_constrained(name))
        {
            Some(name) => Formula {
                name: name.into(),
                body: Expr::named(name),
                signature: Signature::scalars([Symbol::new(name)]),
            },
            None => workspace.function(function)?,
        };
        let clause = Clause::read(workspace, arguments, words, &formula.signature)?;
        let is_named =
            function.as_name().is_some_and(|name| !matches!(workspace.get(name), None | Some(Definition::Constant(_))));
        let symbols = clause.constraints.iter().flat_map(|constraint| &constraint.sides).flat_map(Value::free_symbols);
        let added = symbols.filter(|&symbol| !is_named && !formula.signature.contains(symbol)).unique().collect_vec();
        if !added.is_empty() {
            workspace.remarks.add(format!(
                "the variables include {}, from the constraints; to keep a symbol constant, define the function, as in `f(x, y) = ...`",
                added.iter().map(|name| format!("`{name}`")).join(", ")
            ));
            formula.signature.parameters.extend(added.iter().copied().map(Parameter::scalar));
            formula.signature.parameters.sort_by_key(|parameter| parameter.name);
        }
        Ok(Self { formula, clause, span: function.span })
    }

    pub fn problem(&self, sense: Sense) -> Result<(Arc<Compiled>, Problem)> {
        let compiled = self.formula.compile(sense).at(self.span)?;
        let constraints = self.clause.in_numbers(&self.formula.signature)?;
        Ok((compiled.clone(), Problem::new(compiled).toward(sense).under(constraints).at(self.span)?))
    }
}

/// The `z` and the `3x + 5y` of `maximize z = 3x + 5y`. Any other condition would be read as its truth value.
fn without_label<'f>(workspace: &Workspace, function: &'f Ast) -> Result<(Option<&'f Ast>, &'f Ast)> {
    let is_new = |name: &str| workspace.meaning(name) == Meaning::Unknown;
    if let Some(word) = function.names().find(|&name| ["minimize", "maximize"].contains(&name) && is_new(name)) {
        return Err(Error::new(format!("this statement takes no `{word}`")).hint("leave it out").at(function.span));
    }
    match function.as_equation() {
        Some((label, formula)) if label.as_name().is_some_and(|name| formula.names().all(|own| own != name)) => {
            Ok((Some(label), formula))
        }
        _ if function.is_condition() => Err(Error::new("a function is needed here, and this is a condition")
            .hint("define a function on a line of its own, and put constraints after `where`")
            .at(function.span)),
        _ => Ok((None, function)),
    }
}

impl<'a> Clause<'a> {
    pub fn read(
        workspace: &Workspace,
        arguments: &Arguments<'a>,
        words: &[&str],
        signature: &Signature,
    ) -> Result<Self> {
        let Some(mut arguments) = arguments.after(words) else { return Ok(Self::default()) };
        let variables = signature.parameters.iter().map(|parameter| parameter.name.to_string()).collect_vec();
        let (names, opening, mut clause) =
            (WithVariables(workspace, &variables), arguments.last_span(), Self::default());
        let mut scope = workspace.scope();
        scope.bind_signature(signature);
        loop {
            let (mut ast, mut indexes) = (arguments.expression_until(&names, &["globally"])?, Vec::new());
            // In `x, y >= 0` the bound is for each.
            let mut listed = Vec::new();
            while is_variable(&ast) && arguments.comma() {
                listed.push(std::mem::replace(&mut ast, arguments.expression_until(&names, &["globally"])?));
            }
            while arguments.word("for") {
                let index = arguments.name()?;
                if !arguments.word("in") {
                    arguments.expect("=")?;
                }
                indexes.push((index, arguments.expression_until(&names, &["globally"])?));
            }
            let family = arguments.source(Span::new(ast.span.end, arguments.last_span().end.max(ast.span.end)));
            let mut reader =
                Reader { scope: &mut scope, workspace, signature, arguments: &arguments, indexes: &indexes, family };
            for variable in &listed {
                clause.constraints.push(reader.likewise(variable, &ast).at(variable.span)?);
                clause.spans.push(variable.span);
            }
            for constraint in reader.constraints(&ast).at(ast.span)? {
                clause.constraints.push(constraint);
                clause.spans.push(ast.span);
            }
            if !arguments.comma() {
                return Ok(Self { place: Some((opening, arguments)), ..clause });
            }
        }
    }

    /// Moves past it, if it comes next.
    pub fn skip(&self, arguments: &mut Arguments<'a>) -> bool {
        self.place.filter(|(opening, _)| *opening == arguments.span()).map(|(_, end)| *arguments = end).is_some()
    }

    /// Fails if one has a symbol that is not a variable.
    pub fn in_numbers(&self, signature: &Signature) -> Result<Arc<Constraints>> {
        for (constraint, &span) in self.constraints.iter().zip(&self.spans) {
            if let Some(stranger) =
                constraint.sides.iter().flat_map(Value::free_symbols).find(|&s| !signature.contains(s))
            {
                let names = signature.parameters.iter().map(|parameter| parameter.name.name());
                let error = Error::new(format!("`{stranger}` has no value and is not one of the variables")).at(span);
                return Err(error
                    .hint(format!("they are {}", names.clone().join(", ")))
                    .suggest(stranger.name(), names));
            }
        }
        let whole = self.spans.iter().copied().reduce(Span::to).unwrap_or_default();
        Constraints::new(self.constraints.clone(), signature).map(Arc::new).at(whole)
    }
}

struct Reader<'r, 'w> {
    scope: &'r mut Scope<'w>,
    workspace: &'w Workspace,
    signature: &'r Signature,
    arguments: &'r Arguments<'r>,
    /// Each `for index = values`, and their text.
    indexes: &'r [(String, Ast)],
    family: &'r str,
}

impl Reader<'_, '_> {
    fn constraints(&mut self, ast: &Ast) -> Result<Vec<Constraint>> {
        let (first, links) = match &ast.node {
            Node::Logic(Connective::And, parts) => {
                return parts.iter().map(|part| self.constraints(part)).flatten_ok().collect();
            }
            Node::Compare(first, links) => (&**first, links),
            _ => return Err(self.refusal(ast.span, "it is not an equation or an inequality")),
        };
        let lefts = std::iter::once(first).chain(links.iter().map(|(_, side)| side));
        let mut all = Vec::new();
        for (left, (relation, right)) in lefts.zip(links) {
            let pairs = match (relation, right.as_range()) {
                (Relation::Less | Relation::LessEqual, _) => at_most(left, right),
                (Relation::Greater | Relation::GreaterEqual, _) => at_most(right, left),
                (Relation::Equal, Some((low, high))) => vec![difference(low, left), difference(left, high)],
                (Relation::Equal, None) => vec![difference(left, right)],
                (Relation::NotEqual | Relation::About, _) => {
                    return Err(self.refusal(ast.span, "it is not an equation or an inequality"));
                }
            };
            let sides: Vec<Value> = pairs.iter().map(|excess| self.for_each_index(excess)).try_collect()?;
            let span = if links.len() == 1 { ast.span } else { left.span.to(right.span) };
            if sides[0].count() > 0 && sides.iter().all(|side| side.free_symbols().is_empty()) {
                return Err(self.refusal(span, "it has no variable in it"));
            }
            let are_strict = vec![matches!(relation, Relation::Less | Relation::Greater); sides.len()];
            all.push(self.constraint(span, *relation == Relation::Equal && sides.len() == 1, sides, are_strict)?);
        }
        // At most one end of a range is active, so it is one constraint.
        let is_index = |name: &str| self.indexes.iter().any(|(index, _)| index == name);
        let has_value = |name: &str| self.workspace.meaning(name) != Meaning::Unknown || is_index(name);
        let is_fixed =
            |end: &Ast| end.names().all(|name| has_value(name) && !self.signature.contains(Symbol::new(name)));
        match (&all[..], &links[..]) {
            ([low, high], [_, (_, last)])
                if !low.is_equation && !high.is_equation && is_fixed(first) && is_fixed(last) =>
            {
                let are_strict = [&low.are_strict[..], &high.are_strict].concat();
                Ok(vec![self.constraint(ast.span, false, [&low.sides[..], &high.sides].concat(), are_strict)?])
            }
            _ => Ok(all),
        }
    }

    /// The `bound` with this variable in the place of its own.
    fn likewise(&mut self, variable: &Ast, bound: &Ast) -> Result<Constraint> {
        match &bound.node {
            Node::Compare(own, links) if is_variable(own) && links.len() == 1 && links[0].0 != Relation::Equal => {
                let ast = Ast::new(Node::Compare(Box::new(variable.clone()), links.clone()), bound.span);
                let [name, rest] =
                    [variable.span, Span::new(own.span.end, bound.span.end)].map(|span| self.arguments.source(span));
                Ok(Constraint { text: format!("{name}{rest}{}", self.family), ..self.constraints(&ast)?.remove(0) })
            }
            _ => Err(self.refusal(variable.span, "it is not an equation or an inequality")),
        }
    }

    fn constraint(
        &self,
        span: Span,
        is_equation: bool,
        mut sides: Vec<Value>,
        are_strict: Vec<bool>,
    ) -> Result<Constraint> {
        if !sides.iter().map(Value::shape).all_equal() {
            let all = sides.iter().collect_vec();
            sides = (0..all.len()).map(|k| Value::zip(&all, |entries| Ok(entries[k].clone()))).try_collect()?;
        }
        Ok(Constraint {
            text: format!("{}{}", self.arguments.source(span), self.family),
            is_equation,
            sides,
            are_strict,
        })
    }

    /// The innermost index stays a formula. Any others are written out, so that its range may depend on them.
    fn for_each_index(&mut self, excess: &Ast) -> Result<Value> {
        let Some(((index, over), outer)) = self.indexes.split_last() else { return self.scope.value(excess) };
        let (body, index, over) = (Box::new(excess.clone()), index.clone(), Box::new(over.clone()));
        let family = Ast::new(Node::Comprehension { body, index, over }, excess.span);
        if outer.is_empty() {
            return self.scope.value(&family);
        }
        let (mut scope, mut entries) = (self.workspace.scope(), Vec::new());
        scope.bind_signature(self.signature);
        write_out(&mut scope, outer, &family, &mut entries).map(|()| Value::vector(entries))
    }

    fn refusal(&self, span: Span, why: &str) -> Error {
        Error::new(format!("`{}` cannot be a constraint: {why}", self.arguments.source(span)))
            .hint("write equations and inequalities with commas between, as in `x + y = 1, x >= 0`")
    }
}

fn is_variable(ast: &Ast) -> bool {
    ast.as_name().is_some() || matches!(ast.node, Node::Index(..))
}

fn write_out(scope: &mut Scope, indexes: &[(String, Ast)], family: &Ast, entries: &mut Vec<Expr>) -> Result<()> {
    let Some(((index, over), inner)) = indexes.split_first() else {
        entries.extend(scope.value(family)?.list()?);
        return Shape::Vector(entries.len()).check_listed();
    };
    for value in scope.value(over)?.list()? {
        scope.bind(index, value);
        write_out(scope, inner, family, entries)?;
    }
    Ok(())
}

/// What is at most 0 if `small <= large`. `|u| <= c` has two smooth sides.
fn at_most(small: &Ast, large: &Ast) -> Vec<Ast> {
    let inner = match (&small.node, small.as_call()) {
        (Node::Abs(inner), _) => &**inner,
        (_, Some(("abs", [inner]))) => inner,
        _ => return vec![difference(small, large)],
    };
    vec![difference(inner, large), difference(&Ast::new(Node::Negate(Box::new(inner.clone())), inner.span), large)]
}

fn difference(left: &Ast, right: &Ast) -> Ast {
    let span = Span::new(left.span.start.min(right.span.start), left.span.end.max(right.span.end));
    Ast::new(Node::Sum(vec![(Operator::Plus, left.clone()), (Operator::Minus, right.clone())]), span)
}

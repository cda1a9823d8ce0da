//! A first look at a function that has just been defined.

use std::collections::BTreeSet;
use std::sync::Arc;

use itertools::Itertools;

use super::Scope;
use super::body::Lowered;
use crate::diagnostic::{Error, ErrorKind, Result, Span};
use crate::expr::{Expr, Symbol, Value};
use crate::syntax::{Ast, Head, Names, Node};
use crate::workspace::{Definition, Function, Workspace};

/// A definition of more parts, with those of the functions that it calls, is not lowered until it is used.
const MOST_EXAMINED: usize = 2000;

/// So many parameters, and so many lengths, are tried for a hint.
const MOST_GUESSES: usize = 4;

/// The newest definition, if it is a function that depends on definitions alone. It is usually the next thing used,
/// and lowering a model of many weights again would take as long as a hundred steps.
pub struct Examined {
    name: String,
    lowered: Lowered,
    constants: Vec<(String, Value)>,
    remarks: Vec<String>,
}

impl Workspace {
    /// The free symbols of the function that was defined last.
    pub fn examine(&mut self, function: &Function) -> Result<Vec<Symbol>> {
        self.examined = self.definitions_alone().scope().examined(function).map(Arc::new);
        let Some(examined) = &self.examined else { return self.scope().free_symbols(function) };
        examined.remarks.iter().for_each(|remark| self.remarks.add(remark));
        Ok(Vec::new())
    }
}

impl Scope<'_> {
    fn first_look(&mut self, function: &Function) -> Result<Lowered> {
        self.active.insert(function.head.name.clone());
        (self.tidies, self.allowed_work) = (false, MOST_EXAMINED);
        self.in_frame(false, |scope| scope.body(function, None))
    }

    fn examined(mut self, function: &Function) -> Option<Examined> {
        let lowered = self.first_look(function).ok()?;
        let is_closed = lowered.value.free_symbols().into_iter().all(|symbol| lowered.signature.contains(symbol));
        // A derivative has not been tidied.
        (is_closed && self.differentiated.is_empty()).then(|| Examined {
            name: function.head.name.clone(),
            lowered,
            constants: self.constants,
            remarks: self.workspace.remarks.take(),
        })
    }

    /// The body of the function that was defined last, if it has that name and this scope would lower it alike.
    pub(super) fn as_examined(&mut self, name: &str) -> Option<Lowered> {
        let is_ordinary = self.freed.is_empty() && self.implicit.is_none() && self.differentiator.is_none();
        let examined = self.workspace.examined.as_ref().filter(|examined| is_ordinary && examined.name == name)?;
        examined.constants.iter().for_each(|(name, value)| self.note_constant(name, value));
        examined.remarks.iter().for_each(|remark| self.remark(remark));
        Some(examined.lowered.clone())
    }

    /// It is no error yet if the function only fails for want of a name that is still to be defined.
    pub(in crate::workspace) fn free_symbols(mut self, function: &Function) -> Result<Vec<Symbol>> {
        let error = match self.first_look(function) {
            Ok(Lowered { signature, value, .. }) => {
                let is_free = |symbol: &Symbol| !signature.contains(*symbol) && !self.is_callable(symbol.name());
                return Ok(value.free_symbols().into_iter().filter(is_free).collect());
            }
            Err(error) => error,
        };
        let awaited = self.awaited_names(function);
        if let Some(body) = self.in_matrices(function, &error)? {
            let names = awaited.into_iter().map(|(name, _)| Symbol::new(name));
            return Ok(names.filter(|&name| body.depends_on(name)).sorted().dedup().collect());
        }
        if self.work <= MOST_EXAMINED {
            let is_at_fault = |&(_, span): &(&str, Span)| error.span.is_some_and(|fault| fault.to(span) == fault);
            if self.found_cycle {
                return Err(error);
            }
            let error = match self.with_vector_parameter(function) {
                Some(head) => error.clone().hint(format!("if a vector is meant, give its length: `{head} = ...`")),
                None => error.clone(),
            };
            if !awaited.iter().any(is_at_fault) {
                return Err(error);
            }
            self.remark(format!("`{}` cannot be used yet: {error}", function.head.name));
        }
        Ok(awaited.into_iter().map(|(name, _)| Symbol::new(name)).sorted().dedup().collect())
    }

    /// The body in matrix notation. Only what is declared can make it an error here, since other names may yet get
    /// values; and beside a matrix of numbers, a parameter needs its length instead.
    fn in_matrices(&self, function: &Function, error: &Error) -> Result<Option<Expr>> {
        let has =
            |test: fn(&Definition) -> bool| function.body.names().filter_map(|name| self.definition(name)).any(test);
        let has_declared = has(|definition| matches!(definition, Definition::Matrix(_)));
        if !has_declared && has(|definition| matches!(definition, Definition::Constant(value) if value.count() > 1)) {
            return Ok(None);
        }
        let body = self.workspace.in_matrices(error.clone(), |algebra| {
            let parameters = algebra.parameters(function)?;
            algebra.applied(function, parameters)
        });
        match body {
            Err(mistake) if has_declared && error.kind == ErrorKind::UnknownSize => Err(mistake.at(function.body.span)),
            body => Ok(body.ok()),
        }
    }

    /// The function's head with a length for a parameter, or for all of them, if that makes its body valid.
    fn with_vector_parameter(&mut self, Function { head, body, .. }: &Function) -> Option<Head> {
        let indexes = body.walk().filter_map(|ast| match &ast.node {
            Node::Index(_, indexes) => indexes.first(),
            Node::Range(_, last) => Some(&**last),
            _ => None,
        });
        let highest = indexes.filter_map(|index| index.to_string().parse::<usize>().ok()).max();
        let sizes = body.names().filter_map(|name| self.constant(name)?.shape().dimensions().pop());
        let lengths = highest.into_iter().chain(sizes).chain([2]).unique().take(MOST_GUESSES).collect_vec();
        let count = head.parameters.as_ref()?.len();
        let choices = (0..count.min(MOST_GUESSES)).map(|only| only..only + 1).chain((count > 1).then_some(0..count));
        choices.cartesian_product(lengths).find_map(|(chosen, length)| {
            let mut head = head.clone();
            for parameter in &mut head.parameters.as_mut()?[chosen] {
                parameter
                    .sizes
                    .resize(parameter.sizes.len().max(1), Ast::new(Node::Number(length.to_string()), body.span));
            }
            let guess = Function::new(head, body.clone());
            self.work = 0;
            self.in_frame(false, |scope| scope.body(&guess, None)).ok().map(|_| guess.head)
        })
    }

    /// The names in a function's text that neither it nor the workspace gives a meaning.
    fn awaited_names<'f>(&self, Function { head, body, .. }: &'f Function) -> Vec<(&'f str, Span)> {
        let lengths = head.parameters.iter().flatten().flat_map(|parameter| &parameter.sizes);
        let nodes = lengths.chain([body]).flat_map(Ast::walk).collect_vec();
        let introduced = nodes.iter().flat_map(|ast| match &ast.node {
            Node::Comprehension { index, .. } => vec![index.clone()],
            Node::Name(name) => {
                self.workspace.variables_of(name).into_iter().flat_map(|name| [name.to_lowercase(), name]).collect()
            }
            _ => Vec::from_iter(ast.as_binding().map(|(index, _)| index.into())),
        });
        let bound: BTreeSet<String> = introduced.chain(head.parameter_names().map(String::from)).collect();
        let names = nodes.into_iter().filter_map(|ast| Some((ast.as_name()?, ast.span)));
        names.filter(|&(name, _)| !bound.contains(name) && self.is_undefined(name)).collect()
    }
}

//! Calls. A function's body is lowered once, in its own parameters, and a call substitutes into that graph.

use std::collections::BTreeSet;
use std::rc::Rc;

use itertools::Itertools;

use super::node::elementwise;
use super::point::Derivation;
use super::{Frame, Scope, builtins, compute, linear, vector};
use crate::diagnostic::{Error, Result, Span};
use crate::expr::{self, Expr, Parameter, Shape, Signature, Symbol, Value, read};
use crate::fail;
use crate::syntax::{Ast, Head, Names, Node};
use crate::workspace::{Definition, Function, prelude};

/// The derivative of a formula of more parts is not tidied on its way to a number.
const LONGEST_TIDIED: u64 = 200;

/// A definition of more parts, with those of the functions that it calls, is not lowered until it is used.
const MOST_EXAMINED: usize = 2000;

/// Everything that the lowered body of a function depends on.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Key {
    name: String,
    is_sealed: bool,
    /// Of the arguments, where they are not those declared.
    shapes: Option<Vec<Shape>>,
    freed: BTreeSet<String>,
}

/// The constants that a body uses, each with the function that names it, unless that is the body itself.
pub(super) type Constants = BTreeSet<(Symbol, Option<Symbol>)>;

pub(super) struct Lowered {
    signature: Signature,
    value: Value,
    derivations: Vec<Derivation>,
    constants: Constants,
}

impl Scope<'_> {
    /// Whether the name is a function that has parameters and a formula in them.
    pub(super) fn is_callable(&self, name: &str) -> bool {
        match self.definition(name) {
            Some(definition) => matches!(definition, Definition::Function(_) | Definition::Unknown(_)),
            None if name == "fit" => self.fitted.is_some() && !self.frame.is_sealed,
            None => read::is_elementary(name) || prelude::defines(name),
        }
    }

    pub(super) fn names_function(&self, ast: &Ast) -> bool {
        let is_shadowed = |name| self.frame.locals.contains_key(name) || self.has_column(name);
        ast.as_name().is_some_and(|name| self.is_callable(name) && !is_shadowed(name))
    }

    /// The parameters of a function, by its name.
    pub(super) fn signature_of(&mut self, name: &str) -> Result<Signature> {
        Ok(self.lowered(name, None)?.signature.clone())
    }

    /// A function that is named without arguments stands for its formula.
    pub(super) fn in_own_parameters(&mut self, name: &str) -> Result<Value> {
        let lowered = self.lowered(name, None)?;
        self.inherit_constants(name, &lowered);
        self.imply(&lowered.signature);
        self.adopt(lowered.derivations.iter().cloned());
        Ok(lowered.value.clone())
    }

    /// A variable here stands for a free symbol of a function that is called, but not for a constant of its name.
    /// Defining that constant thus changes the meaning of the call, which must not go unsaid.
    fn inherit_constants(&mut self, called: &str, lowered: &Lowered) {
        for &(constant, user) in &lowered.constants {
            let (name, user) = (constant.name(), user.unwrap_or_else(|| Symbol::new(called)));
            let role = match name {
                _ if self.has_column(name) => "column",
                _ if self.frame.parameters.contains(constant) => "parameter",
                _ if self.frame.introduced.iter().any(|(local, _)| local == name) => "variable",
                _ => {
                    self.frame.constants.insert((constant, Some(user)));
                    continue;
                }
            };
            let Some(Definition::Function(function)) = self.definition(user.name()) else { continue };
            let parameters = function.head.parameters.iter().flatten();
            let parameters =
                parameters.map(|p| p.length.as_ref().map_or(p.name.clone(), |n| format!("{}[{n}]", p.name))).join(", ");
            self.remark(format!(
                "`{user}` uses the constant `{name}`, and not the {role} `{name}`; \
                 to pass that, define `{user}({parameters}, {name})`"
            ));
        }
    }

    pub(super) fn imply(&mut self, signature: &Signature) {
        let new = signature.parameters.iter().filter(|p| !self.frame.implied.contains(p.name)).copied().collect_vec();
        self.frame.implied.parameters.extend(new);
    }

    /// The free symbols of a function that has just been defined. It is no error yet if the function only fails for
    /// want of a name that is still to be defined.
    pub fn examine(&mut self, function: &Function) -> Result<Vec<Symbol>> {
        self.active.insert(function.head.name.clone());
        (self.tidies, self.allowed_work) = (false, MOST_EXAMINED);
        let error = match self.in_frame(false, |scope| scope.body(function, None)) {
            Ok(Lowered { signature, value, .. }) => {
                let is_free = |symbol: &Symbol| !signature.contains(*symbol) && !self.is_callable(symbol.name());
                return Ok(value.free_symbols().into_iter().filter(is_free).collect());
            }
            Err(error) => error,
        };
        let parameters = function.head.parameters.iter().flatten();
        let nodes = || parameters.clone().filter_map(|p| p.length.as_ref()).chain([&function.body]).flat_map(Ast::walk);
        let bound: BTreeSet<String> = nodes()
            .flat_map(|ast| match &ast.node {
                Node::Comprehension { index, .. } => vec![index.clone()],
                Node::Name(name) => self.workspace.variables_of(name),
                _ => Vec::from_iter(ast.as_binding().map(|(index, _)| index.into())),
            })
            .chain(parameters.clone().map(|parameter| parameter.name.clone()))
            .collect();
        let awaited = nodes()
            .filter_map(|ast| Some((ast.as_name()?, ast.span)))
            .filter(|&(name, _)| !bound.contains(name) && self.is_undefined(name));
        let awaited = awaited.collect_vec();
        let is_at_fault = |&(_, span): &(&str, Span)| error.span.is_some_and(|fault| fault.to(span) == fault);
        if self.work <= MOST_EXAMINED {
            if self.found_cycle || !awaited.iter().any(is_at_fault) {
                return Err(error);
            }
            self.remark(format!("`{}` cannot be used yet: {}", function.head.name, error.message));
        }
        Ok(awaited.into_iter().map(|(name, _)| Symbol::new(name)).sorted().dedup().collect())
    }

    fn in_frame<T>(&mut self, is_sealed: bool, lower: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let caller = std::mem::replace(&mut self.frame, Frame { is_sealed, ..Frame::default() });
        let result = lower(self);
        self.frame = caller;
        result
    }

    fn declared(&mut self, head: &Head) -> Result<Signature> {
        let parameters = head.parameters.iter().flatten().map(|parameter| {
            let length =
                parameter.length.as_ref().map(|ast| self.count(ast).map(|length| (length, ast.span))).transpose()?;
            match length {
                Some((0, span)) => {
                    Err(Error::new(format!("`{}` must have at least one entry", parameter.name)).at(span))
                }
                _ => Ok(Parameter { name: Symbol::new(&parameter.name), length: length.map(|(length, _)| length) }),
            }
        });
        Ok(Signature { parameters: parameters.try_collect()? })
    }

    fn body(&mut self, function: &Function, shapes: Option<&[Shape]>) -> Result<Lowered> {
        let signature = self.declared(&function.head)?;
        self.bind_signature(&signature);
        for (parameter, &shape) in signature.parameters.iter().zip(shapes.unwrap_or_default()) {
            self.bind(parameter.name.name(), Value::variable(parameter.name, shape));
        }
        self.frame.parameters = signature.clone();
        let value = self.value(&function.body)?;
        let Frame { derivations, constants, .. } = std::mem::take(&mut self.frame);
        Ok(Lowered { signature, value, derivations, constants })
    }

    fn lowered(&mut self, name: &str, shapes: Option<Vec<Shape>>) -> Result<Rc<Lowered>> {
        let key = Key { name: name.into(), is_sealed: self.frame.is_sealed, shapes, freed: self.freed.clone() };
        if let Some(lowered) = self.lowered.get(&key) {
            return Ok(lowered.clone());
        }
        let plain = |signature, body: Expr| Lowered {
            signature,
            value: body.into(),
            derivations: Vec::new(),
            constants: Constants::new(),
        };
        let symbols = |signature: &Signature| signature.parameters.iter().map(|p| Expr::symbol(p.name)).collect_vec();
        let lowered = match (self.definition(name), prelude::function(name), &self.fitted) {
            (Some(Definition::Function(function)), ..) => self.entered(function, false, &key)?,
            (Some(Definition::Unknown(head)), ..) => {
                let signature = self.declared(head)?;
                let arguments = symbols(&signature);
                plain(signature, Expr::unknown(Symbol::new(name), vec![0; arguments.len()], arguments))
            }
            (_, Some(function), _) => self.entered(function, true, &key)?,
            (_, _, Some(fitted)) if name == "fit" => {
                let (signature, model) = fitted.function()?;
                plain(signature, model)
            }
            _ => {
                let arity = expr::Function::named(name).map_or(1, expr::Function::arity);
                let signature = Signature::scalars(["x", "y", "z"].into_iter().take(arity).map(Symbol::new));
                let body = read::elementary(name, &symbols(&signature))?;
                plain(signature, body)
            }
        };
        Ok(self.lowered.entry(key).or_insert(Rc::new(lowered)).clone())
    }

    fn entered(&mut self, function: &Function, is_sealed: bool, key: &Key) -> Result<Lowered> {
        let name = &key.name;
        self.entering(name, |scope| scope.in_frame(is_sealed, |scope| scope.body(function, key.shapes.as_deref())))
            .map_err(|error| {
                // The place is in the text that defined the function, so the call takes the blame.
                let is_placed = self.found_cycle || error.span.is_none() || error.message.starts_with("in `");
                Error {
                    message: if is_placed { error.message } else { format!("in `{name}`: {}", error.message) },
                    span: None,
                    ..error
                }
            })
    }

    fn entering<T>(&mut self, name: &str, lower: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if !self.active.insert(name.into()) {
            self.found_cycle = true;
            return Err(Error::new(format!("`{name}` is defined in terms of itself"))
                .hint("give the new function another name"));
        }
        let result = lower(self);
        self.active.remove(name);
        result
    }

    pub(super) fn call(&mut self, ast: &Ast, name: &str, primes: usize, arguments: &[Ast]) -> Result<Value> {
        let is_own = matches!(self.definition(name), Some(Definition::Function(_) | Definition::Unknown(_)));
        if let Some(function) = self.local_functions.get(name).cloned().filter(|_| primes == 0 && self.is_outermost()) {
            return self.call_local(&function, arguments);
        }
        if is_own || primes > 0 || name == "fit" || prelude::defines(name) {
            return self.call_function(name, primes, arguments);
        }
        if let ("if", [condition, then, otherwise]) = (name, arguments) {
            return self.branch(&ast.node, condition, [then, otherwise]);
        }
        let builtin = builtins::find(name);
        let is_hooked = self.hook.is_some() && ["grad", "hess"].contains(&name);
        if let Some(special) =
            builtin.filter(|_| !is_hooked).and_then(|builtin| builtin.apply_to_syntax(self, arguments))
        {
            return special;
        }
        let values = self.values(arguments)?;
        if let Some(result) = self.hook.and_then(|hook| hook(name, &values)) {
            return result;
        }
        match (builtin, expr::Function::named(name), values.as_slice()) {
            (Some(builtin), ..) => builtin.apply(&values),
            (_, Some(function @ (expr::Function::Min | expr::Function::Max)), [vector])
                if vector.shape() != Shape::Scalar =>
            {
                linear::extreme(function, vector).map(Value::from)
            }
            _ => elementwise(&ast.node, &values),
        }
    }

    fn is_outermost(&self) -> bool {
        self.active.iter().all(|name| self.local_functions.contains_key(name))
    }

    fn branch(&mut self, node: &Node, condition: &Ast, branches: [&Ast; 2]) -> Result<Value> {
        let condition = self.value(condition)?;
        if let Some(truth) = condition.as_scalar().and_then(Expr::as_number) {
            return self.value(branches[usize::from(truth.is_zero())]);
        }
        let branches = self.guarded(|scope| scope.values(branches))?;
        elementwise(node, &[[condition].as_slice(), &branches].concat())
    }

    fn call_local(&mut self, function: &Function, arguments: &[Ast]) -> Result<Value> {
        let names = function.head.parameters.iter().flatten().map(|parameter| parameter.name.as_str()).collect_vec();
        if names.len() != arguments.len() {
            return Err(read::wrong_count(&function.head.name, names.len(), arguments.len()));
        }
        let values = self.values(arguments)?;
        self.shadowing(&names, |scope| {
            names.iter().zip(values).for_each(|(name, value)| scope.bind(name, value));
            scope.entering(&function.head.name, |scope| scope.value(&function.body))
        })
    }

    fn call_function(&mut self, name: &str, primes: usize, arguments: &[Ast]) -> Result<Value> {
        if !self.is_callable(name) {
            fail!("`{name}` is not a function{}", if builtins::is_builtin(name) { " that takes a prime" } else { "" });
        }
        let values = self.values(arguments)?;
        let mut lowered = self.lowered(name, None)?;
        self.inherit_constants(name, &lowered);
        let signature = lowered.signature.clone();
        if primes > 0 {
            let outer = std::mem::take(&mut self.frame.derivations);
            let is_long = lowered.value.formulas().iter().any(|formula| formula.tree_size() > LONGEST_TIDIED);
            let tidies = self.tidies;
            self.tidies &= !(is_long && values.iter().all(compute::is_constant));
            let value = self.primed(name, &lowered.value, &signature, primes);
            self.tidies = tidies;
            let derivations = std::mem::replace(&mut self.frame.derivations, outer);
            lowered = Rc::new(Lowered {
                signature: signature.clone(),
                value: value?,
                derivations,
                constants: Constants::new(),
            });
        }
        let names = signature.parameters.iter().map(|parameter| parameter.name);
        let values = fitted_to(name, &signature, values)?;
        let shapes = values.iter().map(Value::shape).collect_vec();
        if shapes.iter().copied().eq(signature.parameters.iter().map(|parameter| parameter.shape())) {
            return self.substituted(&lowered.value, &lowered.derivations, names.zip(values).collect());
        }

        // A vector in place of a scalar: the body is read with that vector, or else applied to each entry.
        let is_vector =
            |used: &str| names.clone().zip(&shapes).any(|(p, shape)| p.name() == used && *shape != Shape::Scalar);
        let has_body = primes == 0
            && matches!(self.definition(name), Some(Definition::Function(f)) if f.body.names().any(is_vector));
        if let Some(general) =
            has_body.then(|| self.lowered(name, Some(shapes)).ok()).flatten().filter(|f| f.derivations.is_empty())
        {
            return self.substituted(&general.value, &[], names.zip(values).collect());
        }
        let (each, whole): (Vec<_>, Vec<_>) =
            signature.parameters.iter().zip(&values).partition(|(p, _)| p.length.is_none());
        Value::zip(&each.iter().map(|&(_, value)| value).collect_vec(), |entries| {
            let entries = each.iter().zip(entries).map(|((p, _), entry)| (p.name, entry.clone().into()));
            let bindings = entries.chain(whole.iter().map(|&(p, value)| (p.name, value.clone()))).collect();
            super::scalar(&self.substituted(&lowered.value, &lowered.derivations, bindings)?)
        })
    }
}

/// One value for each parameter: the arguments as they are, or the parts of the flat point that they make.
fn fitted_to(name: &str, signature: &Signature, values: Vec<Value>) -> Result<Vec<Value>> {
    let parameters = &signature.parameters;
    if values.len() != parameters.len() {
        let point = vector::joined(&values).ok().filter(|point| point.count() == signature.dimension());
        let point = point.ok_or_else(|| read::wrong_count(name, parameters.len(), values.len()))?;
        return super::point::parts(signature, &point).map(|parts| parts.into_iter().map(|(_, value)| value).collect());
    }
    let fit = |(parameter, value): (&Parameter, Value)| match (parameter.length, value.shape()) {
        (None, _) => Ok(value),
        (Some(1), Shape::Scalar) => Ok(Value::vector(value.list()?)),
        (Some(length), Shape::Vector(n) | Shape::Row(n)) if n == length => Ok(value.with_shape(Shape::Vector(n))),
        (Some(length), shape) => fail!("`{name}` takes a vector of {length} for `{}`, not {shape}", parameter.name),
    };
    parameters.iter().zip(values).map(fit).collect()
}

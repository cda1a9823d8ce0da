//! The body of a function, which is lowered once for a statement, in its own parameters.

use std::collections::BTreeSet;
use std::rc::Rc;

use itertools::Itertools;

use super::resolve::{Derivatives, Point};
use super::{Frame, Scope};
use crate::diagnostic::{Error, ErrorKind, Result};
use crate::expr::{self, Expr, Parameter, Shape, Signature, Symbol, Value, read};
use crate::syntax::{self, Ast, Head};
use crate::workspace::{Definition, Function, prelude};

/// Everything that the lowered body of a function depends on.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Key {
    name: String,
    is_sealed: bool,
    /// Of the arguments, where they are not those declared.
    shapes: Option<Vec<Shape>>,
    freed: BTreeSet<String>,
    point: Vec<u128>,
}

/// The constants that a body uses, each with the function that names it, unless that is the body itself.
pub(super) type Constants = BTreeSet<(Symbol, Option<Symbol>)>;

#[derive(Clone)]
pub(super) struct Lowered {
    pub signature: Signature,
    pub value: Value,
    pub derivatives: Derivatives,
    pub doubt: Option<String>,
    constants: Constants,
}

impl Lowered {
    /// For a function that has no text of its own.
    fn plain(signature: Signature, body: Expr) -> Self {
        Self {
            signature,
            value: body.into(),
            derivatives: Derivatives::default(),
            doubt: None,
            constants: Constants::new(),
        }
    }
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
        lowered.doubt.iter().for_each(|doubt| self.remark(doubt));
        self.imply(&lowered.signature);
        self.formula_of(name, &lowered)
    }

    /// The body of a function, with its derivatives resolved if the point is known.
    pub(super) fn formula_of(&mut self, name: &str, lowered: &Lowered) -> Result<Value> {
        self.frame.derivatives.absorb(lowered.derivatives.clone());
        if !lowered.derivatives.need_point || !self.frame.point.is_known() {
            return Ok(lowered.value.clone());
        }
        let point = self.frame.point.guarded_if(self.frame.is_guarded);
        Ok(self.lowered_for(point, name, None)?.value.clone())
    }

    /// A variable here stands for a free symbol of a function that is called, but not for a constant of its name.
    /// Defining that constant thus changes the meaning of the call, which must not go unsaid.
    pub(super) fn inherit_constants(&mut self, called: &str, lowered: &Lowered) {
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
            let mut head = function.head.clone();
            head.parameters.get_or_insert_default().push(syntax::Parameter { name: name.into(), sizes: Vec::new() });
            self.remark(format!(
                "`{user}` uses the constant `{name}`, and not the {role} `{name}`; to pass that, define `{head}`"
            ));
        }
    }

    pub(super) fn in_frame<T>(&mut self, is_sealed: bool, lower: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let caller = std::mem::replace(&mut self.frame, Frame { is_sealed, ..Frame::default() });
        let result = lower(self);
        self.frame = caller;
        result
    }

    /// A size that has no value takes it from the `shapes` of a call's arguments.
    fn declared(&mut self, head: &Head, shapes: &[Shape]) -> Result<Signature> {
        let parameters = head.parameters.as_deref().unwrap_or_default();
        let given =
            parameters.iter().zip(shapes).flat_map(|(parameter, shape)| parameter.sizes.iter().zip(shape.dimensions()));
        for (size, length) in given {
            if let Some(name) = size.as_name().filter(|name| self.is_undefined(name)) {
                self.bind(name, Expr::from(length));
            }
        }
        let parameter = |syntax::Parameter { name, sizes }: &syntax::Parameter| {
            if let Some(Definition::Matrix(declared)) =
                self.definition(name).filter(|_| sizes.is_empty() && shapes.is_empty())
            {
                return Ok(Parameter::new(Symbol::new(name), self.declared_shape(name, declared)?));
            }
            let size = |ast: &Ast| match self.count(ast) {
                Ok(0) => Err(Error::new(format!("`{name}` must have at least one entry")).at(ast.span)),
                Err(error) if ast.names().any(|name| self.is_undefined(name)) => {
                    Err(error.of_kind(ErrorKind::UnknownSize))
                }
                size => size,
            };
            Ok(Parameter::new(Symbol::new(name), Shape::of(&sizes.iter().map(size).collect::<Result<Vec<_>>>()?)))
        };
        Ok(Signature { parameters: parameters.iter().map(parameter).collect::<Result<_>>()? })
    }

    pub(super) fn body(&mut self, function: &Function, shapes: Option<&[Shape]>) -> Result<Lowered> {
        let signature = self.declared(&function.head, shapes.unwrap_or_default())?;
        self.bind_signature(&signature);
        for (parameter, &shape) in signature.parameters.iter().zip(shapes.unwrap_or_default()) {
            self.bind(parameter.name.name(), Value::variable(parameter.name, shape));
        }
        self.frame.parameters = signature.clone();
        let value = self.value(&function.body)?;
        let Frame { derivatives, doubt, constants, .. } = std::mem::take(&mut self.frame);
        Ok(Lowered { signature, value, derivatives, doubt, constants })
    }

    pub(super) fn lowered(&mut self, name: &str, shapes: Option<Vec<Shape>>) -> Result<Rc<Lowered>> {
        self.lowered_for(Point::default(), name, shapes)
    }

    fn lowered_for(&mut self, point: Point, name: &str, shapes: Option<Vec<Shape>>) -> Result<Rc<Lowered>> {
        let (is_sealed, freed) = (self.frame.is_sealed, self.freed.clone());
        let key = Key { name: name.into(), is_sealed, shapes, freed, point: point.fingerprint() };
        if let Some(lowered) = self.lowered.get(&key) {
            return Ok(lowered.clone());
        }
        let symbols = |signature: &Signature| signature.parameters.iter().map(|p| Expr::symbol(p.name)).collect_vec();
        let is_as_declared = !is_sealed && key.shapes.is_none() && key.point == Point::default().fingerprint();
        if let Some(lowered) = is_as_declared.then(|| self.as_examined(name)).flatten() {
            return Ok(self.lowered.entry(key).or_insert(Rc::new(lowered)).clone());
        }
        let lowered = match (self.definition(name), prelude::function(name), &self.fitted) {
            (Some(Definition::Function(function)), ..) => self.entered(function, false, &key, point)?,
            (Some(Definition::Unknown(head)), ..) => {
                let signature = self.declared(head, &[])?;
                let arguments = symbols(&signature);
                Lowered::plain(signature, Expr::unknown(Symbol::new(name), vec![0; arguments.len()], arguments))
            }
            (_, Some(function), _) => self.entered(function, true, &key, point)?,
            (_, _, Some(fitted)) if name == "fit" => {
                let (signature, model) = fitted.function()?;
                Lowered::plain(signature, model)
            }
            _ => {
                let arity = expr::Function::named(name).map_or(1, expr::Function::arity);
                let signature = Signature::scalars(["x", "y", "z"].into_iter().take(arity).map(Symbol::new));
                let body = read::elementary(name, &symbols(&signature))?;
                Lowered::plain(signature, body)
            }
        };
        Ok(self.lowered.entry(key).or_insert(Rc::new(lowered)).clone())
    }

    fn entered(&mut self, function: &Function, is_sealed: bool, key: &Key, point: Point) -> Result<Lowered> {
        let body = |scope: &mut Self| {
            scope.frame.point = point;
            scope.body(function, key.shapes.as_deref())
        };
        self.entering(&key.name, |scope| scope.in_frame(is_sealed, body)).map_err(|mut error| {
            // The place is in the text that defined the function, so the error is placed at the call.
            if error.span.take().is_some() && !self.found_cycle && !error.names_its_function {
                error.message = format!("in `{}`: {}", key.name, error.message);
                error.names_its_function = true;
            }
            error
        })
    }

    pub(super) fn entering<T>(&mut self, name: &str, lower: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if !self.active.insert(name.into()) {
            self.found_cycle = true;
            return Err(Error::new(format!("`{name}` is defined in terms of itself"))
                .hint("give the new function another name"));
        }
        let result = lower(self);
        self.active.remove(name);
        result
    }
}

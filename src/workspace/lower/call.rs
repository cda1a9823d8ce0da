//! Calls of every kind. That of a defined function substitutes into its lowered body.

use itertools::Itertools;

use super::bindings::{Bindings, parts};
use super::body::Lowered;
use super::derive::check_prime;
use super::node::elementwise;
use super::resolve::Derivatives;
use super::{Scope, builtins, shapes};
use crate::diagnostic::{ErrorKind, Locate, Result};
use crate::expr::{self, Expr, Parameter, Shape, Signature, Value, read};
use crate::fail;
use crate::optimize::fit::Form;
use crate::syntax::{Ast, Node};
use crate::workspace::arithmetic::{compute, linear, scalar, vector};
use crate::workspace::fitted::Fitted;
use crate::workspace::{Definition, Function, prelude};

/// The derivative of a formula of more parts is not tidied on its way to a number.
const LONGEST_TIDIED: u64 = 200;

impl Scope<'_> {
    pub(super) fn call(&mut self, ast: &Ast, name: &str, primes: usize, arguments: &[Ast]) -> Result<Value> {
        let is_own = matches!(self.definition(name), Some(Definition::Function(_) | Definition::Unknown(_)));
        if let Some(function) = self.local_functions.get(name).cloned().filter(|_| primes == 0 && self.is_outermost()) {
            return self.call_local(&function, arguments);
        }
        if let Some(fitted) = self.fitted.clone().filter(|_| name == "fit" && !is_own && self.is_callable(name)) {
            return self.call_fit(&fitted, primes, arguments);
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
        if shapes::OF_ARRAYS.contains(&name) && (values.len() == 1 || !["min", "max"].contains(&name)) {
            let operands = arguments.iter().zip(&values).take(if name == "dot" { 2 } else { 1 });
            for (operand, value) in operands {
                self.require_shape(name, operand, value)?;
            }
        }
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

    /// A group is passed by its label, and a model that has to be solved takes numbers.
    fn call_fit(&mut self, fitted: &Fitted, primes: usize, arguments: &[Ast]) -> Result<Value> {
        let (regression, mut arguments) = (&fitted.estimate.regression, arguments.to_vec());
        for (position, argument) in arguments.iter_mut().enumerate() {
            if regression.inputs.get(position).is_some_and(|input| regression.groups.divides_by(input.name))
                && let Some(number) = fitted.group(position, &self.label(argument)).transpose().at(argument.span)?
            {
                let size = Ast::new(Node::Number(number.abs().to_string()), argument.span);
                argument.node = if number < 0.0 { Node::Negate(size.into()) } else { size.node };
            }
        }
        if regression.form == Form::Solved && primes == 0 {
            let values = self.values(&arguments)?;
            if values.len() != regression.inputs.len() {
                return Err(read::wrong_count("fit", regression.inputs.len(), values.len()));
            } else if values.iter().all(|value| value.free_symbols().is_empty()) {
                let list = |value: &Value| Ok(Value::listed(value.shape(), value.list()?));
                let values: Vec<Value> = values.iter().map(list).collect::<Result<_>>()?;
                return Value::zip(&values.iter().collect_vec(), |inputs| {
                    fitted.solution(&inputs.iter().map(compute::number).collect::<Result<Vec<_>>>()?)
                });
            }
        }
        self.call_function("fit", primes, &arguments)
    }

    fn is_outermost(&self) -> bool {
        self.active.iter().all(|name| self.local_functions.contains_key(name))
    }

    fn branch(&mut self, node: &Node, condition: &Ast, branches: [&Ast; 2]) -> Result<Value> {
        let condition = match &condition.node {
            // Here a comparison of a matrix can only be of its entries.
            node @ Node::Compare(..) => elementwise(node, &self.values(condition.children())?).at(condition.span)?,
            _ => self.value(condition)?,
        };
        let here = if self.frame.point.is_known() { self.frame.point.apply(&condition)? } else { condition.clone() };
        if let Some(truth) = here.as_scalar().and_then(Expr::as_number) {
            return self.value(branches[usize::from(truth.is_zero())]);
        }
        let branches = self.guarded(|scope| scope.values(branches))?;
        elementwise(node, &[[condition].as_slice(), &branches].concat())
    }

    fn call_local(&mut self, function: &Function, arguments: &[Ast]) -> Result<Value> {
        let names = function.head.parameter_names().collect_vec();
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
        let lowered = match self.lowered(name, None) {
            Err(error) if error.kind == ErrorKind::UnknownSize && primes == 0 => {
                return self.call_with_sizes_of(name, values);
            }
            lowered => lowered?,
        };
        self.inherit_constants(name, &lowered);
        if primes > 0 {
            check_prime(name, &lowered.signature)?;
        }
        let values = fitted_to(name, &lowered.signature, values)?;
        let passed = lowered.signature.parameters.iter().copied().zip(values).collect_vec();
        let bindings = || passed.iter().map(|(parameter, value)| (parameter.name, value.clone())).collect();
        if passed.iter().all(|(parameter, value)| parameter.shape == value.shape()) {
            if arguments.iter().any(|argument| self.shapeless_in(argument).is_some()) {
                lowered.doubt.iter().for_each(|doubt| self.remark(doubt));
            }
            return self.applied(name, primes, &lowered, bindings());
        }
        // A vector stands in place of a scalar. The body is read with that vector, or else applied to each entry.
        match (primes == 0).then(|| self.body_for_vectors(name, &passed)).flatten() {
            Some(general) => self.substituted(&general, Derivatives::default(), bindings()),
            None => self.call_on_entries(name, primes, &lowered, &passed),
        }
    }

    /// For a function whose sizes are left open.
    fn call_with_sizes_of(&mut self, name: &str, values: Vec<Value>) -> Result<Value> {
        let shapes = values.iter().map(Value::shape).collect_vec();
        let lowered = self.lowered(name, Some(shapes))?;
        let values = fitted_to(name, &lowered.signature, values)?;
        let bindings = lowered.signature.parameters.iter().map(|parameter| parameter.name).zip(values).collect();
        self.substituted(&lowered.value, Derivatives::default(), bindings)
    }

    /// The function, or its derivative of order `primes`, with a value for each parameter.
    fn applied(&mut self, name: &str, primes: usize, lowered: &Lowered, bindings: Bindings) -> Result<Value> {
        let formula = |scope: &mut Self| {
            if primes == 0 {
                return scope.formula_of(name, lowered);
            }
            let (body, ()) = scope.around_point(|scope| Ok((scope.formula_of(name, lowered)?, ())))?;
            let is_long = body.formulas().iter().any(|formula| formula.tree_size() > LONGEST_TIDIED);
            let tidies = scope.tidies;
            scope.tidies &= !(is_long && bindings.iter().all(|(_, value)| compute::is_constant(value)));
            let derivative = scope.differentiated(&body, &[(lowered.signature.coordinate(0), primes)]);
            scope.tidies = tidies;
            derivative
        };
        let general = self.everywhere(formula)?;
        self.taken_at(general, bindings.clone(), formula)
    }

    /// The body, lowered for arguments of these shapes, if it uses one of the vectors and can be read so.
    fn body_for_vectors(&mut self, name: &str, passed: &[(Parameter, Value)]) -> Option<Value> {
        let Some(Definition::Function(function)) = self.definition(name) else { return None };
        let is_vector = |used| passed.iter().any(|(p, value)| p.name.name() == used && value.shape() != Shape::Scalar);
        if !function.body.names().any(is_vector) {
            return None;
        }
        let general = self.lowered(name, Some(passed.iter().map(|(_, value)| value.shape()).collect())).ok()?;
        general.derivatives.variables.is_empty().then(|| general.value.clone())
    }

    fn call_on_entries(
        &mut self,
        name: &str,
        primes: usize,
        lowered: &Lowered,
        passed: &[(Parameter, Value)],
    ) -> Result<Value> {
        let (each, whole): (Vec<_>, Vec<_>) = passed.iter().partition(|(parameter, _)| parameter.is_scalar());
        Value::zip(&each.iter().map(|(_, value)| value).collect_vec(), |entries| {
            let entries = each.iter().zip(entries).map(|((p, _), entry)| (p.name, entry.clone().into()));
            let bindings = entries.chain(whole.iter().map(|(p, value)| (p.name, value.clone()))).collect();
            scalar(&self.applied(name, primes, lowered, bindings)?)
        })
    }
}

/// One value for each parameter: the arguments as they are, or the parts of the flat point that they make.
fn fitted_to(name: &str, signature: &Signature, values: Vec<Value>) -> Result<Vec<Value>> {
    let parameters = &signature.parameters;
    if values.len() != parameters.len() {
        let point = vector::joined(&values).ok().filter(|point| point.count() == signature.dimension());
        let point = point.ok_or_else(|| read::wrong_count(name, parameters.len(), values.len()))?;
        return parts(signature, &point).map(|parts| parts.into_iter().map(|(_, value)| value).collect());
    }
    let fit = |(parameter, value): (&Parameter, Value)| match (parameter.shape, value.shape()) {
        (Shape::Scalar, _) => Ok(value),
        (Shape::Vector(1), Shape::Scalar) => Ok(Value::vector(value.list()?)),
        (wanted, given) if wanted.dimensions() == given.dimensions() => Ok(value.with_shape(wanted)),
        (wanted, Shape::Vector(n)) if parameters.len() == 1 && n == wanted.count() => Ok(value.part(0, wanted)),
        (wanted, given) => fail!("`{name}` takes {wanted} for `{}`, not {given}", parameter.name),
    };
    parameters.iter().zip(values).map(fit).collect()
}

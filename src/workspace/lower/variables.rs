//! Which names are the variables of an expression: those that are named, those that it implies, or its free symbols.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;

use super::Scope;
use super::resolve::Derivatives;
use crate::diagnostic::{Error, Locate, Result};
use crate::expr::{self, Contents, Parameter, Shape, Signature, Symbol, Value};
use crate::fail;
use crate::syntax::{Ast, Node};
use crate::workspace::Definition;
use crate::workspace::arithmetic::compute::is_constant;

/// The name that a variable such as `x` or `x[k]` is made of.
fn variable_name(ast: &Ast) -> Option<&str> {
    if let Node::Index(base, _) = &ast.node { base.as_name() } else { ast.as_name() }
}

impl Scope<'_> {
    /// Runs `lower` with `variables` as symbols, and gives it their values. They take their shapes from the
    /// functions that `target` names.
    pub(super) fn varying<T>(
        &mut self,
        target: &Ast,
        variables: &[&Ast],
        lower: impl FnOnce(&mut Self, Vec<Value>) -> Result<T>,
    ) -> Result<T> {
        let name = |ast: &&'_ Ast| {
            variable_name(ast)
                .map(String::from)
                .ok_or_else(|| Error::new(format!("`{ast}` is not a variable")).at(ast.span))
        };
        let names: Vec<String> = variables.iter().map(name).try_collect()?;
        names.iter().try_for_each(|name| self.check_not_substituted(target, name, &names))?;
        let declared = self.parameters_in(target)?;
        let columns = names.iter().map(|name| self.column(name)).collect_vec();
        self.shadowing(&names.iter().map(String::as_str).collect_vec(), |scope| {
            for (name, column) in names.iter().zip(columns) {
                match declared.iter().find(|p| p.name.name() == name).map(|p| p.variable()).or(column) {
                    Some(variable) => scope.bind(name, variable),
                    None => scope.free(name),
                }
            }
            let values = scope.values(variables.iter().copied())?;
            lower(scope, values)
        })
    }

    /// After `u = x^2` and `y = u^3`, there is no `u` left in `y`, and `diff(y, u)` would be 0.
    fn check_not_substituted(&self, target: &Ast, variable: &str, variables: &[String]) -> Result<()> {
        let Some(value) = self.constant(variable) else { return Ok(()) };
        let has_lost_it = |&name: &&str| {
            let is_shadowed = self.frame.locals.contains_key(name) || variables.iter().any(|other| other == name);
            !is_shadowed && self.workspace.is_made_of(name, variable)
        };
        let Some(name) = target.names().unique().find(has_lost_it) else { return Ok(()) };
        let problem =
            format!("`{name}` was computed with the value of `{variable}`, so it no longer depends on that name");
        let advice = format!("make it a function, as in `{name}({variable}) = ...`");
        if is_constant(value) {
            self.remark(format!("{problem}; {advice}"));
            return Ok(());
        }
        Err(Error::new(problem).hint(advice).at(target.span))
    }

    /// The parameters of the functions that are named without arguments.
    pub(super) fn parameters_in(&mut self, target: &Ast) -> Result<Vec<Parameter>> {
        let functions =
            target.walk().filter(|ast| self.names_function(ast)).filter_map(Ast::as_name).unique().collect_vec();
        let signatures = functions.into_iter().map(|name| self.signature_of(name).at(target.span));
        signatures.map_ok(|signature| signature.parameters).flatten_ok().collect()
    }

    /// An expression to differentiate, which may be the bare name of any function.
    pub(super) fn target(&mut self, ast: &Ast) -> Result<Value> {
        match ast.as_name().filter(|_| self.names_function(ast)) {
            Some(name) => self.in_own_parameters(name).at(ast.span),
            None => self.value(ast),
        }
    }

    /// Makes symbols of the variables of every derivative, `taylor` and `solve` in the expression, for all that
    /// follows.
    pub fn free_variables_of(&mut self, ast: &Ast) {
        for (name, arguments) in ast.walk().filter_map(Ast::as_call) {
            let variables = match (name, arguments) {
                ("diff", [target, rest @ ..]) => {
                    self.variables_and_orders(target, rest).into_iter().map(|(v, _)| v).collect()
                }
                ("taylor", [_, variables, _, _])
                | ("solve" | "grad" | "hess" | "jacobian" | "laplacian", [_, variables])
                | ("directional", [_, _, variables]) => variables.items().iter().collect(),
                _ => Vec::new(),
            };
            variables.into_iter().filter_map(Ast::as_name).for_each(|name| self.free(name));
        }
    }

    /// Tells the `y` of `diff(f, x, y)` from the `n` of `diff(f, x, n)`.
    pub(super) fn variables_and_orders<'t>(
        &mut self,
        target: &Ast,
        rest: &'t [Ast],
    ) -> Vec<(&'t Ast, Option<&'t Ast>)> {
        let declared = self.parameters_in(target).unwrap_or_default();
        let is_order = |ast: &Ast| {
            let Some(name) = variable_name(ast) else { return true };
            let is_index = self.frame.ranges.iter().any(|(index, ..)| index.name() == name);
            let has_value = self.frame.locals.get(name).or_else(|| self.constant(name)).is_some_and(is_constant);
            let is_used = target.names().any(|used| used == name) && !["i", "j", "k", "m", "n"].contains(&name);
            is_index || has_value && !is_used && declared.iter().all(|parameter| parameter.name.name() != name)
        };
        let mut pairs: Vec<(&Ast, Option<&Ast>)> = Vec::new();
        for ast in rest {
            match pairs.last_mut() {
                Some((_, order @ None)) if is_order(ast) => *order = Some(ast),
                _ => pairs.push((ast, None)),
            }
        }
        pairs
    }

    /// Notes the parameters of a function that is named without arguments.
    pub(super) fn imply(&mut self, signature: &Signature) {
        let new = signature.parameters.iter().filter(|p| !self.frame.implied.contains(p.name)).copied().collect_vec();
        self.frame.implied.parameters.extend(new);
    }

    /// Lowers on its own what is about to be given a point: the value, and the parameters that it implies.
    pub(super) fn apart(&mut self, ast: &Ast) -> Result<(Value, Signature)> {
        let outer = std::mem::take(&mut self.frame.implied);
        let value = self.target(ast);
        let implied = std::mem::replace(&mut self.frame.implied, outer);
        Ok((value?, implied))
    }

    /// An expression and its variables: the parameters of the functions that it names, or else its free symbols.
    pub fn mapping(&mut self, ast: &Ast) -> Result<(Value, Signature)> {
        let ((value, implied), derivatives) = self.with_point(self.frame.point.clone(), |scope| scope.apart(ast))?;
        let signature = if implied.parameters.is_empty() { self.variables(&value, &derivatives)? } else { implied };
        self.frame.derivatives.absorb(derivatives);
        Ok((value, signature))
    }

    /// The free symbols in order. A vector is as long as it was declared, or else as its highest index.
    pub(super) fn variables(&self, value: &Value, derivatives: &Derivatives) -> Result<Signature> {
        let mut sizes = BTreeMap::<Symbol, Vec<usize>>::new();
        for part in expr::postorder(value.formulas().iter().chain(&derivatives.variables)) {
            let expr::Node::Element { array, indexes } = part.node() else { continue };
            if let (Contents::Variable, name) = (array.contents(), array.name()) {
                let known = sizes.entry(name).or_insert_with(|| vec![1; indexes.len()]);
                for (k, (size, index)) in known.iter_mut().zip(indexes).enumerate() {
                    let highest = index.as_integer().map(|k| k.max(1) as usize);
                    let Some(length) = array.dimensions().get(k).copied().or(highest) else {
                        fail!("the length of `{name}` is not known: make this a function, as in `f({name}[3]) = ...`");
                    };
                    *size = length.max(*size);
                }
            }
        }
        let local = |name: Symbol| self.frame.locals.get(name.name());
        let is_function = |name: Symbol| matches!(self.definition(name.name()), Some(Definition::Unknown(_)));
        let shape = |name| sizes.get(&name).map(|sizes| Shape::of(sizes)).or_else(|| local(name).map(Value::shape));
        let names = value.free_symbols().into_iter().chain(derivatives.symbols());
        let names = names.filter(|&name| !is_function(name) || local(name).is_some());
        let parameters =
            self.in_order(names).into_iter().map(|name| Parameter::new(name, shape(name).unwrap_or(Shape::Scalar)));
        Ok(Signature { parameters: parameters.collect() })
    }

    /// The parameters of the functions that were named, here or on the way to a constant.
    pub(super) fn known_order(&self) -> impl Iterator<Item = Symbol> {
        let implied = self.frame.implied.parameters.iter().map(|parameter| parameter.name);
        implied.chain(self.frame.order.iter().copied()).unique()
    }

    /// Each name once: in the known order if that has them all, and otherwise alphabetically.
    pub(super) fn in_order(&self, names: impl Iterator<Item = Symbol>) -> Vec<Symbol> {
        let names: BTreeSet<Symbol> = names.collect();
        let known = self.known_order().filter(|name| names.contains(name)).collect_vec();
        if known.len() == names.len() { known } else { names.into_iter().collect() }
    }

    /// Which of the free symbols a point of this many numbers is meant for: all, or else those that were
    /// differentiated by, or else those that are not parameters.
    pub(super) fn meant(&self, all: Signature, derivatives: &Derivatives, numbers: usize) -> Signature {
        let choices: [&dyn Fn(Symbol) -> bool; 3] =
            [&|_| true, &|name| derivatives.by.contains(&name), &|name| !self.frame.locals.contains_key(name.name())];
        let chosen = choices.map(|keep| all.parameters.iter().copied().filter(|p| keep(p.name)).collect());
        chosen.into_iter().map(|parameters| Signature { parameters }).find(|s| s.dimension() == numbers).unwrap_or(all)
    }
}

//! Values at a point: `at`, and the substitution that a call makes.

use itertools::Itertools;

use super::Scope;
use super::bindings::{Bindings, evaluated, parts};
use super::resolve::Derivatives;
use crate::diagnostic::{Locate, Result};
use crate::expr::{Entries, Expr, Node, Substitution, Symbol, Value, postorder, rewrite};
use crate::syntax::Ast;
use crate::workspace::arithmetic::compute::{self, is_constant};
use crate::workspace::arithmetic::quoted;
use crate::{fail, past_limit};

/// Levels of a formula with its calls written out. Each `g(x) = f(f(x))` doubles them.
const MAX_DEPTH: u32 = 50_000;

impl Scope<'_> {
    pub(super) fn at(&mut self, body: &Ast, point: &Ast) -> Result<Value> {
        let place = self.value(point)?;
        if let Some(value) = self.gradient_or_hessian_at(body, &place, point)? {
            return Ok(value);
        }
        let ((value, implied), derivatives) = self.everywhere(|scope| scope.apart(body))?;
        let signature = if implied.parameters.is_empty() {
            self.meant(self.variables(&value, &derivatives)?, &derivatives, place.count())
        } else {
            implied
        };
        if signature.parameters.is_empty() {
            let constants = body.names().filter(|name| self.constant(name).is_some()).unique().collect_vec();
            if let Some(name) = constants.first() {
                fail!(
                    "there is no variable for this point, as {} has a value: write `at {name} = ...`",
                    quoted(&constants)
                );
            }
            return Ok(value);
        }
        let bindings = parts(&signature, &place).at(point.span)?;
        self.taken_at((value, derivatives), bindings, |scope| Ok(scope.apart(body)?.0))
    }

    pub(super) fn at_names(&mut self, body: &Ast, settings: &[(String, Ast)]) -> Result<Value> {
        let names = settings.iter().map(|(name, _)| name.as_str()).collect_vec();
        if let Some(name) = names.iter().duplicates().next() {
            fail!("`{name}` is given twice");
        }
        let values = self.values(settings.iter().map(|(_, value)| value))?;
        let bindings: Bindings = names.iter().map(|name| Symbol::new(name)).zip(values).collect();
        let lower = |scope: &mut Self| {
            scope.shadowing(&names, |scope| {
                for (name, value) in &bindings {
                    scope.free_as(name.name(), Value::variable(*name, value.shape()));
                }
                let (value, implied) = scope.apart(body)?;
                Ok((with_equal_entries(value, &bindings)?, implied))
            })
        };
        let ((value, implied), derivatives) = self.everywhere(lower)?;
        let mut left = implied;
        for (name, given) in &bindings {
            if let Some(parameter) = left.parameters.iter().find(|p| p.name == *name && p.shape != given.shape()) {
                fail!("`{name}` is {}, but its value here is {}", parameter.shape, given.shape());
            }
            left.parameters.retain(|parameter| parameter.name != *name);
        }
        self.imply(&left);
        self.taken_at((value, derivatives), bindings.clone(), |scope| Ok(lower(scope)?.0))
    }

    /// Substitutes into a formula, or into what `lower_again` gives if the derivatives in it need to know the point.
    pub(super) fn taken_at(
        &mut self,
        (mut value, derivatives): (Value, Derivatives),
        bindings: Bindings,
        lower_again: impl FnOnce(&mut Self) -> Result<Value>,
    ) -> Result<Value> {
        if derivatives.need_point {
            let point = self.frame.point.inner(&bindings)?;
            if point.is_known() {
                value = self.with_point(point, lower_again)?.0;
            }
        }
        self.substituted(&value, derivatives, bindings)
    }

    pub(super) fn substituted(
        &mut self,
        value: &Value,
        derivatives: Derivatives,
        mut bindings: Bindings,
    ) -> Result<Value> {
        bindings.retain(|(symbol, value)| !is_itself(*symbol, value));
        for (_, value) in bindings.iter_mut().filter(|(_, value)| matches!(value.entries(), Entries::Formula { .. })) {
            // Stored numbers keep their length, so an index past it is still caught.
            if is_constant(value) {
                *value = compute::computed(value)?;
            }
        }
        let substitution: Substitution = bindings.iter().cloned().collect();
        let result = evaluated(value, &bindings, &substitution)?;
        if result.formulas().iter().any(|formula| formula.depth() > MAX_DEPTH) {
            past_limit!(
                "with its functions written out, this formula nests deeper than the limit of {MAX_DEPTH} levels"
            );
        }
        self.frame.derivatives.absorb(derivatives.after(&bindings));
        Ok(result)
    }
}

/// `at g = G` gives every entry `g[i]` of a sequence that value.
fn with_equal_entries(value: Value, bindings: &Bindings) -> Result<Value> {
    let scalar_name = |part: &Expr| match part.node() {
        Node::Element { array, .. } if array.is_variable() && array.dimensions().is_empty() => {
            bindings.iter().find(|(name, given)| *name == array.name() && given.as_scalar().is_some()).map(|own| own.0)
        }
        _ => None,
    };
    if !postorder(value.formulas()).into_iter().any(|part| scalar_name(part).is_some()) {
        return Ok(value);
    }
    value.map(|entry| rewrite(entry, |part| Ok(scalar_name(&part).map_or(part, Expr::from))))
}

fn is_itself(symbol: Symbol, value: &Value) -> bool {
    match value.entries() {
        Entries::Array(array) => array.name() == symbol && value.depends_on(symbol),
        _ => value.as_scalar().and_then(Expr::as_symbol) == Some(symbol),
    }
}

//! Values for symbols, and putting them into a formula.

use itertools::Itertools;

use crate::diagnostic::Result;
use crate::eval;
use crate::expr::{Entries, Expr, Parameter, Signature, Substitution, Symbol, Value};
use crate::workspace::arithmetic::compute::{self, is_constant};

pub(super) type Bindings = Vec<(Symbol, Value)>;

/// Each parameter with its part of a flat point.
pub(super) fn parts(signature: &Signature, point: &Value) -> Result<Bindings> {
    let substitution = signature.bind(point)?;
    Ok(signature.parameters.iter().filter_map(|p| Some((p.name, substitution.get(p.name)?.clone()))).collect())
}

/// The parameters that are given values, and those values as a flat point.
pub(super) fn flat(bindings: &Bindings) -> Result<(Signature, Vec<f64>)> {
    let parameter = |(name, value): &(Symbol, Value)| Parameter::new(*name, value.shape());
    let point = bindings.iter().map(|(_, value)| compute::numbers(value)).flatten_ok().try_collect()?;
    Ok((Signature { parameters: bindings.iter().map(parameter).collect() }, point))
}

/// Substitutes. A floating-point point goes through the evaluator, which knows the stable form of each formula.
pub(super) fn evaluated(value: &Value, bindings: &Bindings, substitution: &Substitution) -> Result<Value> {
    if bindings.is_empty() {
        return Ok(value.clone());
    }
    let is_float =
        |value: &Value| value.as_floats().is_some() || value.formulas().iter().any(|entry| !entry.is_exact());
    if let Entries::Listed(entries) = value.entries()
        && bindings.iter().any(|(_, value)| is_float(value))
        && bindings.iter().all(|(_, value)| is_constant(value))
        && value.free_symbols().iter().all(|symbol| substitution.get(*symbol).is_some())
        && let Ok((signature, point)) = flat(bindings)
    {
        let numbers = eval::Formulas::new(entries, &signature).map(|formulas| formulas.at(&point));
        if let Some(numbers) = numbers.ok().filter(|numbers| !numbers.iter().any(|x| x.is_nan())) {
            return Ok(Value::listed(value.shape(), numbers.into_iter().map(Expr::float).collect()));
        }
    }
    if bindings.iter().any(|(_, value)| value.count() > 1 && compute::is_written_out(value)) {
        return substitution.apply_to(&value.map(|entry| compute::unrolled(entry, false))?);
    }
    substitution.apply_to(value)
}

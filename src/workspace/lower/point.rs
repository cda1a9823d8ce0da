//! Values at a point. A derivative there must come from a function that is defined there, and is a number if it exists.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;

use super::compute::{self, check_defined, is_constant};
use super::{Scope, quoted};
use crate::calculus::limit;
use crate::diagnostic::{Locate, Result};
use crate::eval;
use crate::expr::{self, Contents, Entries, Expr, ExprSet, Node, Parameter, Signature, Substitution, Symbol, Value};
use crate::fail;
use crate::syntax::Ast;
use crate::workspace::Definition;

/// Levels of a formula with its calls written out. Each `g(x) = f(f(x))` doubles them.
pub const MAX_DEPTH: u32 = 50_000;
/// How many derivatives one formula keeps track of.
pub(super) const MOST_DERIVATIONS: usize = 64;

pub(super) type Bindings = Vec<(Symbol, Value)>;

/// Derivatives that are part of a formula, remembered until their point is known.
#[derive(Clone)]
pub(super) struct Derivation {
    pub original: Expr,
    /// Each derivative as it now stands, with the variables that were differentiated by, in turn.
    pub results: Vec<(Expr, Vec<Expr>)>,
    /// What has been put in place of the symbols of the original.
    pub point: Bindings,
    pub is_guarded: bool,
}

impl Derivation {
    fn free_symbols(&self) -> impl Iterator<Item = Symbol> {
        let is_replaced = |symbol: &Symbol| self.point.iter().any(|(replaced, _)| replaced == symbol);
        let own = self.original.free_symbols().iter().copied().filter(move |symbol| !is_replaced(symbol));
        own.chain(self.point.iter().flat_map(|(_, value)| value.free_symbols()))
    }

    fn moved(&self, bindings: &Bindings, substitution: &Substitution) -> Result<Self> {
        let mut point: Bindings =
            self.point.iter().map(|(s, value)| substitution.apply_to(value).map(|v| (*s, v))).try_collect()?;
        let is_new = |(symbol, _): &&(Symbol, Value)| {
            self.original.depends_on(*symbol) && self.point.iter().all(|(s, _)| s != symbol)
        };
        point.extend(bindings.iter().filter(is_new).cloned());
        Ok(Self { point, ..self.clone() })
    }
}

/// Each parameter with its part of a flat point.
pub(super) fn parts(signature: &Signature, point: &Value) -> Result<Bindings> {
    let substitution = signature.bind(point)?;
    Ok(signature.parameters.iter().filter_map(|p| Some((p.name, substitution.get(p.name)?.clone()))).collect())
}

/// The parameters that are given values, and those values as a flat point.
pub(super) fn flat(bindings: &Bindings) -> Result<(Signature, Vec<f64>)> {
    let parameter =
        |(name, value): &(Symbol, Value)| Parameter { name: *name, length: value.shape().dimensions().pop() };
    let point = bindings.iter().map(|(_, value)| compute::numbers(value)).flatten_ok().try_collect()?;
    Ok((Signature { parameters: bindings.iter().map(parameter).collect() }, point))
}

impl Scope<'_> {
    pub(super) fn adopt(&mut self, derivations: impl IntoIterator<Item = Derivation>) {
        let room = MOST_DERIVATIONS.saturating_sub(self.frame.derivations.len());
        self.frame.derivations.extend(derivations.into_iter().take(room));
    }

    /// Lowers the inside of a sum or an equation, whose derivatives will never be given a point from outside.
    pub(super) fn binding<T>(&mut self, lower: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let outer = self.frame.derivations.len();
        let result = lower(self);
        self.frame.derivations.truncate(outer);
        result
    }

    /// Lowers on its own what is about to be given a point: the value, the implied parameters and the derivatives.
    fn apart(&mut self, ast: &Ast) -> Result<(Value, Signature, Vec<Derivation>)> {
        let outer = (std::mem::take(&mut self.frame.implied), std::mem::take(&mut self.frame.derivations));
        let value = self.target(ast);
        let implied = std::mem::replace(&mut self.frame.implied, outer.0);
        Ok((value?, implied, std::mem::replace(&mut self.frame.derivations, outer.1)))
    }

    /// An expression and its variables: the parameters of the functions that it names, or else its free symbols.
    pub fn mapping(&mut self, ast: &Ast) -> Result<(Value, Signature)> {
        let (value, implied, derivations) = self.apart(ast)?;
        let signature = if implied.parameters.is_empty() { self.variables(&value, &derivations)? } else { implied };
        self.adopt(derivations);
        Ok((value, signature))
    }

    /// The free symbols in order. A vector is as long as it was declared, or else as its highest index.
    fn variables(&self, value: &Value, derivations: &[Derivation]) -> Result<Signature> {
        let mut lengths = BTreeMap::new();
        for part in expr::postorder(value.formulas().iter().chain(derivations.iter().map(|d| &d.original))) {
            let Node::Element { array, indexes } = part.node() else { continue };
            if let (Contents::Variable, name) = (array.contents(), array.name()) {
                let highest = indexes[0].as_integer().map(|k| k.max(1) as usize);
                let Some(length) = array.dimensions().first().copied().or(highest) else {
                    fail!("the length of `{name}` is not known: make this a function, as in `f({name}[3]) = ...`");
                };
                lengths.insert(name, lengths.get(&name).map_or(length, |&known| length.max(known)));
            }
        }
        let local = |name: Symbol| self.frame.locals.get(name.name());
        let is_function = |name: Symbol| matches!(self.definition(name.name()), Some(Definition::Unknown(_)));
        let length = |name| lengths.get(&name).copied().or_else(|| local(name)?.shape().dimensions().pop());
        let names = value.free_symbols().into_iter().chain(derivations.iter().flat_map(Derivation::free_symbols));
        let names = names
            .filter(|&name| !is_function(name) || local(name).is_some())
            .filter(|&name| !self.is_disguise(name))
            .sorted()
            .dedup();
        Ok(Signature { parameters: names.map(|name| Parameter { name, length: length(name) }).collect() })
    }

    /// Which of the free symbols a point of this many numbers is meant for: all, or else those that were
    /// differentiated by, or else those that are not parameters.
    fn meant(&self, all: Signature, derivations: &[Derivation], numbers: usize) -> Signature {
        let by = derivations.iter().flat_map(|derivation| &derivation.results).flat_map(|(_, by)| by);
        let by: BTreeSet<Symbol> = by.flat_map(Expr::free_symbols).copied().collect();
        let choices: [&dyn Fn(Symbol) -> bool; 3] =
            [&|_| true, &|name| by.contains(&name), &|name| !self.frame.locals.contains_key(name.name())];
        let chosen = choices.map(|keep| all.parameters.iter().copied().filter(|p| keep(p.name)).collect());
        chosen.into_iter().map(|parameters| Signature { parameters }).find(|s| s.dimension() == numbers).unwrap_or(all)
    }

    pub(super) fn at(&mut self, body: &Ast, point: &Ast) -> Result<Value> {
        let place = self.value(point)?;
        if let Some(value) = self.slope_at(body, &place, point)? {
            return Ok(value);
        }
        let (value, implied, derivations) = self.apart(body)?;
        let signature = if implied.parameters.is_empty() {
            self.meant(self.variables(&value, &derivations)?, &derivations, place.count())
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
        self.substituted(&value, &derivations, parts(&signature, &place).at(point.span)?)
    }

    pub(super) fn at_names(&mut self, body: &Ast, settings: &[(String, Ast)]) -> Result<Value> {
        let names = settings.iter().map(|(name, _)| name.as_str()).collect_vec();
        if let Some(name) = names.iter().duplicates().next() {
            fail!("`{name}` is given twice");
        }
        let values = self.values(settings.iter().map(|(_, value)| value))?;
        let bindings: Bindings = names.iter().map(|name| Symbol::new(name)).zip(values).collect();
        let (value, implied, derivations) = self.shadowing(&names, |scope| {
            for (name, value) in &bindings {
                scope.free_as(name.name(), Value::variable(*name, value.shape()));
            }
            scope.apart(body)
        })?;
        let mut left = implied;
        for (name, given) in &bindings {
            if let Some(parameter) = left.parameters.iter().find(|p| p.name == *name && p.shape() != given.shape()) {
                fail!("`{name}` is {}, but its value here is {}", parameter.shape(), given.shape());
            }
            left.parameters.retain(|parameter| parameter.name != *name);
        }
        self.imply(&left);
        self.substituted(&value, &derivations, bindings)
    }

    pub(super) fn substituted(
        &mut self,
        value: &Value,
        derivations: &[Derivation],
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
        let mut result = evaluated(value, &bindings, &substitution)?;
        if result.formulas().iter().any(|formula| formula.depth() > MAX_DEPTH) {
            fail!("with its functions written out, this formula nests deeper than the limit of {MAX_DEPTH} levels");
        }
        let mut sums = ExprSet::default();
        for derivation in derivations {
            let mut moved = derivation.moved(&bindings, &substitution)?;
            let is_known = moved.point.iter().all(|(_, value)| is_constant(value)) && !moved.point.is_empty();
            let is_complete = moved.free_symbols().next().is_none();
            if is_known && !moved.is_guarded && !self.frame.is_guarded {
                result = self.settled(&moved, is_complete, value, result)?;
                let is_inside = |result: &&Expr| result.has_fold() && !value.formulas().contains(result);
                let results = moved.results.iter().map(|(result, _)| result).filter(is_inside);
                sums.extend(
                    expr::postorder(results).into_iter().filter(|part| matches!(part.node(), Node::Fold(_))).cloned(),
                );
            }
            if !is_complete {
                moved
                    .results
                    .iter_mut()
                    .try_for_each(|(result, _)| substitution.apply(result).map(|moved| *result = moved))?;
                self.adopt([moved]);
            }
        }
        if sums.is_empty() { Ok(result) } else { term_by_term(&sums, value, result, &substitution) }
    }

    /// Checks the derivatives in `before` at their point, and mends `after` where their formulas fail there.
    fn settled(&mut self, derivation: &Derivation, is_complete: bool, before: &Value, after: Value) -> Result<Value> {
        if !derivation.original.is_total() {
            let substitution: Substitution = derivation.point.iter().cloned().collect();
            check_defined(&evaluated(&derivation.original.clone().into(), &derivation.point, &substitution)?.at(0))?;
        }
        let (Entries::Listed(formulas), Entries::Listed(entries)) = (before.entries(), after.entries()) else {
            return Ok(after);
        };
        if derivation.point.iter().any(|(_, value)| value.count() > Value::SHORT) {
            return Ok(after);
        }
        let coordinates = |(symbol, value): &(Symbol, Value)| {
            let variable = Value::variable(*symbol, value.shape());
            (0..value.count()).map(|k| (variable.at(k), value.at(k))).collect_vec()
        };
        let point = derivation.point.iter().flat_map(coordinates).collect_vec();
        let mut function = compute::unrolled(&derivation.original, true)?;
        let may_have_kink = is_complete && !function.has_fold() && limit::is_kink(&function, &point);
        let mut entries = entries.to_vec();
        for (result, by) in &derivation.results {
            let places = formulas.iter().positions(|formula| formula == result).collect_vec();
            let fails = places.first().is_some_and(|&k| check_defined(&entries[k]).is_err());
            if fails && function.has_fold() {
                if is_complete && let Some(slope) = self.numeric_derivative(&function, by, &derivation.point)? {
                    places.iter().for_each(|&k| entries[k] = slope.clone());
                    continue;
                }
                function = compute::fully_unrolled(&function)?.unwrap_or(function);
            }
            if may_have_kink || fails && !function.has_fold() {
                let slope = limit::derivative_at(&function, by, &point)?;
                places.iter().for_each(|&k| entries[k] = slope.value.clone());
                if slope.kink {
                    self.remark_on_kink();
                }
            }
        }
        Ok(Value::listed(after.shape(), entries))
    }

    pub(super) fn remark_on_kink(&mut self) {
        self.remark(
            "this point is a kink, where there is no derivative: `sign(0)` counts as 0, and a tie as half of each side"
                .into(),
        );
    }
}

/// Mends the entries of `after` that fail in the `sums` of a derivative, as `k x^(k - 1)` does where both are 0.
fn term_by_term(sums: &ExprSet, before: &Value, after: Value, substitution: &Substitution) -> Result<Value> {
    let (Entries::Listed(formulas), Entries::Listed(entries)) = (before.entries(), after.entries()) else {
        return Ok(after);
    };
    let written = |part: Expr| {
        let terms = if sums.contains(&part) { compute::fully_unrolled(&part)? } else { None };
        terms.map_or(Ok(part), |terms| expr::cancel(&terms))
    };
    let mended = |(formula, entry): (&Expr, &Expr)| match check_defined(entry) {
        Ok(()) => Ok(entry.clone()),
        Err(_) => substitution.apply(&expr::rewrite(formula, written)?),
    };
    Ok(Value::listed(after.shape(), formulas.iter().zip(entries.iter()).map(mended).try_collect()?))
}

fn is_itself(symbol: Symbol, value: &Value) -> bool {
    match value.entries() {
        Entries::Array(array) => {
            array.name() == symbol && value.depends_on(symbol) && value.shape().dimensions().len() == 1
        }
        _ => value.as_scalar().and_then(Expr::as_symbol) == Some(symbol),
    }
}

/// Substitutes. A floating-point point goes through the evaluator, which knows the stable form of each formula.
fn evaluated(value: &Value, bindings: &Bindings, substitution: &Substitution) -> Result<Value> {
    if bindings.is_empty() {
        return Ok(value.clone());
    }
    let is_float =
        |value: &Value| value.as_floats().is_some() || value.formulas().iter().any(|entry| !entry.is_exact());
    let is_flat = |value: &Value| is_constant(value) && value.shape().dimensions().len() < 2;
    if let Entries::Listed(entries) = value.entries()
        && bindings.iter().any(|(_, value)| is_float(value))
        && bindings.iter().all(|(_, value)| is_flat(value))
        && value.free_symbols().iter().all(|symbol| substitution.get(*symbol).is_some())
        && let Ok((signature, point)) = flat(bindings)
    {
        let numbers = eval::Formulas::new(entries, &signature).map(|formulas| formulas.at(&point));
        if let Some(numbers) = numbers.ok().filter(|numbers| !numbers.iter().any(|x| x.is_nan())) {
            return Ok(Value::listed(value.shape(), numbers.into_iter().map(Expr::float).collect()));
        }
    }
    let is_written_out =
        |value: &Value| value.count() > 1 && matches!(value.entries(), Entries::Listed(_)) && !is_constant(value);
    if bindings.iter().any(|(_, value)| is_written_out(value)) {
        return substitution.apply_to(&value.map(|entry| compute::unrolled(entry, false))?);
    }
    substitution.apply_to(value)
}

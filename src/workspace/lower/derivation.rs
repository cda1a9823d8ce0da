//! Derivatives on their way to a point.
//!
//! A derivative's formula can have a value where the function has none, as `1/x` does for `ln(x)` at -1. It can also
//! fail where the derivative exists, as that of `x^n` does at 0. So each is remembered with its function until its
//! point is known, and is then checked and mended.

use itertools::Itertools;

use super::Scope;
use super::point::{Bindings, evaluated};
use crate::calculus::limit;
use crate::diagnostic::Result;
use crate::expr::{self, Entries, Expr, ExprSet, Node, Substitution, Symbol, Value};
use crate::workspace::arithmetic::compute::{self, check_defined, is_constant};

/// How many derivatives one formula keeps track of.
pub(super) const MOST_DERIVATIONS: usize = 64;

/// The derivatives of one function that are part of a formula.
#[derive(Clone)]
pub(super) struct Derivation {
    pub original: Expr,
    /// Each derivative as it now stands, with the variables that were differentiated by, in turn.
    pub results: Vec<(Expr, Vec<Expr>)>,
    /// What has been put in place of the symbols of the original.
    pub point: Bindings,
    /// Whether they are in a branch that may not be taken.
    pub is_guarded: bool,
}

impl Derivation {
    pub fn free_symbols(&self) -> impl Iterator<Item = Symbol> {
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

impl Scope<'_> {
    pub(super) fn record(&mut self, original: &Expr, results: Vec<(Expr, Vec<Expr>)>) {
        self.adopt([Derivation { original: original.clone(), results, point: Vec::new(), is_guarded: false }]);
    }

    pub(super) fn adopt(&mut self, derivations: impl IntoIterator<Item = Derivation>) {
        let room = MOST_DERIVATIONS.saturating_sub(self.frame.derivations.len());
        self.frame.derivations.extend(derivations.into_iter().take(room));
    }

    /// What `lower` gives, and apart from the others the derivatives that it met.
    pub(super) fn with_derivations<T>(
        &mut self,
        lower: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<(T, Vec<Derivation>)> {
        let outer = std::mem::take(&mut self.frame.derivations);
        let result = lower(self);
        let met = std::mem::replace(&mut self.frame.derivations, outer);
        Ok((result?, met))
    }

    /// Keeps, of the derivatives inside a sum, only that their functions must have values. `whole` gives the formula
    /// that says so for all the terms.
    pub(super) fn adopt_domains(&mut self, derivations: Vec<Derivation>, whole: impl Fn(&Expr) -> Option<Expr>) {
        let domain = |derivation: Derivation| {
            let point: Substitution = derivation.point.into_iter().collect();
            let original = whole(&point.apply(&derivation.original).ok().filter(|original| !original.is_total())?)?;
            Some(Derivation { original, results: Vec::new(), point: Vec::new(), is_guarded: derivation.is_guarded })
        };
        self.adopt(derivations.into_iter().filter_map(domain));
    }

    /// Lowers the inside of an equation, whose derivatives will never be given a point from outside.
    pub(super) fn binding<T>(&mut self, lower: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.with_derivations(lower).map(|(result, _)| result)
    }

    /// Takes the derivatives in `before` through the substitution that made `after`. Those that have reached a point of
    /// numbers are settled in the result, and those that still have symbols are remembered.
    pub(super) fn carry(
        &mut self,
        derivations: &[Derivation],
        bindings: &Bindings,
        substitution: &Substitution,
        before: &Value,
        mut after: Value,
    ) -> Result<Value> {
        let mut sums = ExprSet::default();
        for derivation in derivations {
            let mut moved = derivation.moved(bindings, substitution)?;
            let is_known = moved.point.iter().all(|(_, value)| is_constant(value)) && !moved.point.is_empty();
            let is_complete = moved.free_symbols().next().is_none();
            if is_known && !moved.is_guarded && !self.frame.is_guarded {
                after = self.settled(&moved, is_complete, before, after)?;
                let is_inside = |result: &&Expr| result.has_fold() && !before.formulas().contains(result);
                let parts = expr::postorder(moved.results.iter().map(|(result, _)| result).filter(is_inside));
                sums.extend(parts.into_iter().filter(|part| matches!(part.node(), Node::Fold(_))).cloned());
            }
            if !is_complete {
                for (result, _) in &mut moved.results {
                    *result = substitution.apply(result)?;
                }
                self.adopt([moved]);
            }
        }
        if sums.is_empty() { Ok(after) } else { term_by_term(&sums, before, after, substitution) }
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

    pub(super) fn remark_on_kink(&self) {
        self.remark(
            "this point is a kink, where there is no derivative: `sign(0)` counts as 0, and a tie as half of each side",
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

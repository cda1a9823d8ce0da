//! Derivatives at a point.
//!
//! A derivative's formula can have a value where the function has none, as `1/x` does for `ln(x)` at -1. It can also
//! fail where the derivative exists, as that of `x^n` does at 0. So a formula with such a derivative in it is lowered
//! again once its point is known, and [`Scope::resolve`] then checks each derivative as it is made.

use std::collections::BTreeSet;

use itertools::Itertools;

use super::Scope;
use super::bindings::{Bindings, evaluated};
use crate::calculus::limit;
use crate::diagnostic::{Result, interrupt};
use crate::expr::{Domain, Entries, Expr, ExprMap, FoldKind, Node, Substitution, Symbol, Value, postorder};
use crate::workspace::arithmetic::compute::{self, check_defined, is_constant};

/// Where the formula that is being lowered will be evaluated. It need only be right there.
#[derive(Clone, Default)]
pub(super) struct Point {
    /// In terms of the outermost symbols.
    bindings: Bindings,
    /// The index and ends of each enclosing sum, innermost last.
    sums: Vec<(Symbol, Expr, Expr)>,
    /// Whether it was reached through a branch that may not be taken.
    is_guarded: bool,
    /// For a formula with a derivative in it that fails here, the one that has the limit in its place.
    limits: ExprMap<Expr>,
}

/// What the derivatives in a formula leave to be known, which the formula itself may no longer show.
#[derive(Clone, Default)]
pub(super) struct Derivatives {
    /// The symbols of the functions that were differentiated, and the entries of vectors among them.
    pub variables: BTreeSet<Expr>,
    /// Those that were differentiated by.
    pub by: BTreeSet<Symbol>,
    /// Whether there are points at which one of the formulas is not the derivative.
    pub need_point: bool,
}

impl Point {
    /// Whether a symbol has a number, or one for each term of a sum.
    pub fn is_known(&self) -> bool {
        let is_index = |symbol: &Symbol| self.sums.iter().any(|(index, ..)| index == symbol);
        self.bindings.iter().any(|(_, value)| value.free_symbols().iter().all(is_index))
    }

    pub fn is_guarded(&self) -> bool {
        self.is_guarded
    }

    pub fn mentions(&self, symbol: Symbol) -> bool {
        self.sums.iter().any(|(index, ..)| *index == symbol)
            || self.bindings.iter().any(|(bound, value)| *bound == symbol || value.depends_on(symbol))
    }

    pub fn apply(&self, value: &Value) -> Result<Value> {
        evaluated(value, &self.bindings, &self.bindings.iter().cloned().collect())
    }

    /// The point of a formula that `bindings` will be put into, on its way to this one.
    pub fn inner(&self, bindings: &Bindings) -> Result<Self> {
        let mut inner = self.without(|symbol| bindings.iter().any(|(bound, _)| *bound == symbol));
        for (symbol, value) in bindings {
            inner.bindings.push((*symbol, self.apply(value)?));
        }
        Ok(inner)
    }

    pub fn guarded_if(&self, is_guarded: bool) -> Self {
        Self { is_guarded: self.is_guarded || is_guarded, ..self.without(|_| false) }
    }

    pub fn in_sum(&self, index: Symbol, ends: [&Expr; 2]) -> Result<Self> {
        let [first, last] = ends.map(|end| self.apply(&end.clone().into()));
        let mut inner = self.without(|symbol| symbol == index);
        inner.sums.push((index, first?.at(0), last?.at(0)));
        Ok(inner)
    }

    pub fn without(&self, is_shadowed: impl Fn(Symbol) -> bool) -> Self {
        let bindings = self.bindings.iter().filter(|(symbol, _)| !is_shadowed(*symbol)).cloned().collect();
        Self { bindings, sums: self.sums.clone(), is_guarded: self.is_guarded, limits: ExprMap::default() }
    }

    /// Equal only for equal points.
    pub fn fingerprint(&self) -> Vec<u128> {
        let mut parts = vec![u128::from(self.is_guarded)];
        for (symbol, value) in &self.bindings {
            parts.extend([Expr::symbol(*symbol).fingerprint(), value.count() as u128]);
            match value.entries() {
                Entries::Array(array) => parts.push(array.fingerprint()),
                _ => parts.extend(value.formulas().iter().map(Expr::fingerprint)),
            }
        }
        for (index, first, last) in &self.sums {
            parts.extend([&Expr::symbol(*index), first, last].map(Expr::fingerprint));
        }
        parts
    }

    /// Fails unless the function has a value here, in every term of the sums.
    fn check_domain(&self, function: &Expr) -> Result<()> {
        if function.is_total() {
            return Ok(());
        }
        let summed = |term, (index, first, last): &(Symbol, Expr, Expr)| {
            Expr::fold(FoldKind::Sum, *index, Domain::Range(first.clone(), last.clone()), term)
        };
        check_defined(&self.sums.iter().rfold(self.apply(&function.clone().into())?.at(0), summed))
    }
}

impl Derivatives {
    pub fn symbols(&self) -> impl Iterator<Item = Symbol> {
        self.variables.iter().flat_map(Expr::free_symbols).copied()
    }

    pub fn absorb(&mut self, other: Self) {
        if !other.variables.is_empty() {
            self.variables.extend(other.variables);
            self.by.extend(other.by);
            self.need_point |= other.need_point;
        }
    }

    pub fn without(mut self, is_bound: impl Fn(Symbol) -> bool) -> Self {
        self.variables.retain(|variable| !variable.free_symbols().iter().copied().any(&is_bound));
        self
    }

    /// As they are once these values are put in.
    pub fn after(self, bindings: &Bindings) -> Self {
        let used = bindings.iter().filter(|(bound, _)| self.symbols().contains(bound));
        let brought_in = used.flat_map(|(_, value)| value.free_symbols()).map(Expr::symbol).collect_vec();
        let mut left = self.without(|symbol| bindings.iter().any(|(bound, _)| *bound == symbol));
        left.variables.extend(brought_in);
        left
    }

    /// Gives whether the formulas of these derivatives hold at every point.
    fn add(&mut self, function: &Expr, by: &[Symbol], formulas: &[Expr]) -> bool {
        let mut is_regular = function.is_total() && formulas.iter().all(Expr::is_total);
        for part in postorder([function]) {
            match part.node() {
                Node::Call(called, arguments) => is_regular = is_regular && called.kink(arguments).is_none(),
                Node::Element { array, indexes } if array.is_variable() => {
                    let last = array.dimensions().iter().map(|&length| length.into());
                    let highest: Vec<Expr> =
                        if array.dimensions().is_empty() { indexes.clone() } else { last.collect() };
                    self.variables.extend(highest.iter().all(Expr::is_constant).then(|| array.element(highest)));
                }
                _ => {}
            }
        }
        self.variables.extend(function.free_symbols().iter().copied().map(Expr::symbol));
        self.by.extend(by);
        self.need_point |= !is_regular;
        is_regular
    }
}

impl Scope<'_> {
    /// What `lower` gives for this point, and apart from the others the derivatives that it met.
    pub(super) fn with_point<T>(
        &mut self,
        point: Point,
        lower: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<(T, Derivatives)> {
        let outer = (std::mem::replace(&mut self.frame.point, point), std::mem::take(&mut self.frame.derivatives));
        let result = lower(self);
        self.frame.point = outer.0;
        let met = std::mem::replace(&mut self.frame.derivatives, outer.1);
        Ok((result?, met))
    }

    /// What `lower` gives as a formula that holds everywhere, such as an equation to solve.
    pub(super) fn everywhere<T>(&mut self, lower: impl FnOnce(&mut Self) -> Result<T>) -> Result<(T, Derivatives)> {
        self.with_point(Point::default(), lower)
    }

    /// Lowers what is about to be differentiated. Its formula must hold around the point, and its value exist there.
    pub(super) fn around_point<T>(&mut self, lower: impl Fn(&mut Self) -> Result<(Value, T)>) -> Result<(Value, T)> {
        let ((general, rest), derivatives) = self.everywhere(&lower)?;
        if derivatives.need_point && self.frame.point.is_known() {
            let (resolved, _) = lower(self)?;
            if let (Entries::Listed(general), Entries::Listed(resolved)) = (general.entries(), resolved.entries()) {
                let pairs = general.iter().cloned().zip(resolved.iter().cloned());
                self.frame.point.limits.extend(pairs.filter(|(general, resolved)| general != resolved));
            }
        }
        self.frame.derivatives.absorb(derivatives);
        Ok((general, rest))
    }

    /// Every derivative passes through here. `formulas` are those of `function`, by some of the `variables`: the `k`th
    /// by each of `by(k)` in turn. Where one fails at the point, its limit takes its place.
    pub(super) fn resolve(
        &mut self,
        function: &Expr,
        variables: &[Symbol],
        formulas: &mut [Expr],
        by: &dyn Fn(usize) -> Vec<Expr>,
    ) -> Result<()> {
        if self.frame.derivatives.add(function, variables, formulas) || !self.frame.point.is_known() {
            return Ok(());
        }
        let is_guarded = self.frame.is_guarded || self.frame.point.is_guarded;
        match self.take_limits(function, formulas, by) {
            Ok(true) if !is_guarded => self.remark_on_kink(),
            Err(error) if !is_guarded => return Err(error),
            _ => interrupt::check()?,
        }
        Ok(())
    }

    /// Gives whether the point is a kink.
    fn take_limits(&mut self, function: &Expr, formulas: &mut [Expr], by: &dyn Fn(usize) -> Vec<Expr>) -> Result<bool> {
        let here = &self.frame.point;
        let stand_in = here.limits.get(function);
        here.check_domain(stand_in.unwrap_or(function))?;
        let is_given = |(symbol, value): &&(Symbol, Value)| function.depends_on(*symbol) && is_constant(value);
        let given: Bindings = here.bindings.iter().filter(is_given).cloned().collect();
        if given.is_empty() || formulas.is_empty() || given.iter().any(|(_, value)| value.count() > Value::SHORT) {
            return Ok(false);
        }
        let substitution: Substitution = given.iter().cloned().collect();
        let centre = stand_in.map(|formula| substitution.apply(formula)).transpose()?;
        let values = evaluated(&Value::vector(formulas.to_vec()), &given, &substitution)?;
        let coordinates = |(symbol, value): &(Symbol, Value)| {
            let variable = Value::variable(*symbol, value.shape());
            (0..value.count()).map(|k| (variable.at(k), value.at(k))).collect_vec()
        };
        let point = given.iter().flat_map(coordinates).collect_vec();
        let is_complete = given.len() == function.free_symbols().len();
        let mut function = compute::unrolled(function, true)?;
        let may_have_kink = is_complete && !function.has_fold() && limit::is_kink(&function, &point);
        let mut is_kink = false;
        for (k, formula) in formulas.iter_mut().enumerate() {
            let fails = !formula.is_total() && check_defined(&values.at(k)).is_err();
            if fails && function.has_fold() {
                if is_complete && let Some(number) = self.numeric_derivative(&function, &by(k), &given)? {
                    *formula = number;
                    continue;
                }
                function = compute::fully_unrolled(&function)?.unwrap_or(function);
            }
            if may_have_kink || fails && !function.has_fold() {
                let derivative = match &centre {
                    Some(centre) => limit::derivative_given_value(&function, centre, &by(k), &point)?,
                    None => limit::derivative_at(&function, &by(k), &point)?,
                };
                (*formula, is_kink) = (derivative.value, is_kink || derivative.kink);
            }
        }
        Ok(is_kink)
    }

    pub(super) fn remark_on_kink(&self) {
        self.remark(
            "this point is a kink, where there is no derivative: `sign(0)` counts as 0, and a tie as half of each side",
        );
    }
}

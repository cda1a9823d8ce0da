//! Putting values in place of symbols, all at once, without capturing an index.

use std::collections::hash_map::Entry;

use rustc_hash::FxHashMap;

use super::{Domain, Expr, ExprMap, Fold, Function, MAX_NODES, Node, Symbol, Value};
use crate::diagnostic::stack::deeper;
use crate::diagnostic::{Result, interrupt};
use crate::past_limit;

/// Scalars for symbols, and vectors or matrices for vector variables.
#[derive(Clone, Default)]
pub struct Substitution {
    values: FxHashMap<Symbol, Value>,
}

impl Substitution {
    pub fn new() -> Self {
        Self::default()
    }

    /// Puts a value for each coordinate, which is a symbol or an entry of a vector. Other entries stay as they are.
    pub fn of_coordinates(point: &[(Expr, Expr)]) -> Result<Self> {
        let mut substitution = Self::new();
        let mut vectors = FxHashMap::<Symbol, Vec<Expr>>::default();
        for (coordinate, value) in point {
            match coordinate.node() {
                Node::Symbol(symbol) => substitution.insert(*symbol, value.clone()),
                Node::Element { array, indexes } if let Some(position) = array.position(indexes) => {
                    let entries = match vectors.entry(array.name()) {
                        Entry::Occupied(known) => known.into_mut(),
                        Entry::Vacant(new) => new.insert(Value::from(array.clone()).list()?),
                    };
                    entries[position] = value.clone();
                }
                _ => {}
            }
        }
        vectors.into_iter().for_each(|(name, entries)| substitution.insert(name, Value::vector(entries)));
        Ok(substitution)
    }

    pub fn insert(&mut self, symbol: Symbol, value: impl Into<Value>) {
        self.values.insert(symbol, value.into());
    }

    pub fn get(&self, symbol: Symbol) -> Option<&Value> {
        self.values.get(&symbol)
    }

    /// Fails only if the result is past the limit on size, or on Ctrl-C.
    pub fn apply(&self, expr: &Expr) -> Result<Expr> {
        Pass::new(self, Some(MAX_NODES)).visit(expr)
    }

    /// Applies it to every entry, sharing the work among them.
    pub fn apply_to(&self, value: &Value) -> Result<Value> {
        let mut pass = Pass::new(self, Some(MAX_NODES));
        value.map_avoiding(|symbol| self.touches(symbol), |entry| pass.visit(entry))
    }

    pub(super) fn apply_unlimited(&self, expr: &Expr) -> Expr {
        Pass::new(self, None).visit(expr).expect("only a limited pass fails")
    }

    fn touches(&self, symbol: Symbol) -> bool {
        self.values.contains_key(&symbol) || self.values.values().any(|value| value.depends_on(symbol))
    }

    fn changes(&self, expr: &Expr) -> bool {
        if self.values.len() < expr.free_symbols().len() {
            self.values.keys().any(|&symbol| expr.depends_on(symbol))
        } else {
            expr.free_symbols().iter().any(|symbol| self.values.contains_key(symbol))
        }
    }
}

impl<V: Into<Value>> FromIterator<(Symbol, V)> for Substitution {
    fn from_iter<I: IntoIterator<Item = (Symbol, V)>>(pairs: I) -> Self {
        Self { values: pairs.into_iter().map(|(symbol, value)| (symbol, value.into())).collect() }
    }
}

impl Expr {
    /// This with `value` in place of one symbol.
    pub fn replace(&self, symbol: Symbol, value: &Expr) -> Expr {
        Substitution::from_iter([(symbol, value.clone())]).apply_unlimited(self)
    }
}

struct Pass<'a> {
    substitution: &'a Substitution,
    done: ExprMap<Expr>,
    /// How many more parts may be built. Without a limit the pass cannot fail, and so ignores Ctrl-C too.
    parts_left: Option<usize>,
}

impl<'a> Pass<'a> {
    fn new(substitution: &'a Substitution, parts_left: Option<usize>) -> Self {
        Self { substitution, done: ExprMap::default(), parts_left }
    }

    fn count_part(&mut self) -> Result<()> {
        match &mut self.parts_left {
            None => Ok(()),
            Some(0) => past_limit!("this formula is past the limit of {MAX_NODES} distinct parts"),
            Some(left) => {
                *left -= 1;
                interrupt::check()
            }
        }
    }

    fn visit(&mut self, expr: &Expr) -> Result<Expr> {
        if !self.substitution.changes(expr) {
            return Ok(expr.clone());
        }
        if let Some(symbol) = expr.as_symbol() {
            return Ok(self.substitution.get(symbol).and_then(Value::as_scalar).unwrap_or(expr).clone());
        }
        if let Some(done) = self.done.get(expr) {
            return Ok(done.clone());
        }
        self.count_part()?;
        let result = deeper(|| self.build(expr))?;
        self.done.insert(expr.clone(), result.clone());
        Ok(result)
    }

    fn build(&mut self, expr: &Expr) -> Result<Expr> {
        match expr.node() {
            Node::Fold(fold) if self.substitution.touches(fold.index) => return self.rebind(fold),
            Node::Call(Function::If, args) => {
                if let Some(condition) = self.visit(&args[0])?.as_number() {
                    return self.visit(&args[if condition.is_zero() { 2 } else { 1 }]);
                }
            }
            _ => {}
        }
        let children = expr.children().map(|child| self.visit(child)).collect::<Result<Vec<_>>>()?;
        if let Node::Element { array, .. } = expr.node()
            && array.is_variable()
            && let Some(value) = self.substitution.get(array.name())
            && value.shape().dimensions().len() == children.len()
        {
            return Ok(value.entry(&children));
        }
        Ok(expr.with_children(children))
    }

    /// Gives a fold an index that neither is replaced nor occurs in a replacement.
    fn rebind(&mut self, fold: &Fold) -> Result<Expr> {
        let brought_in = |index: Symbol| {
            let others = fold.body.free_symbols().iter().filter(|&&symbol| symbol != fold.index);
            others.copied().any(|symbol| self.substitution.get(symbol).map_or(symbol == index, |v| v.depends_on(index)))
        };
        let domain = match &fold.domain {
            Domain::Range(first, last) => Domain::Range(self.visit(first)?, self.visit(last)?),
            rows => rows.clone(),
        };
        // `sum(i = 1..i, ...)` would be right, but hard to read.
        let (first, last) = domain.ends();
        let index = Symbol::fresh(fold.index.name(), |index| {
            brought_in(index) || first.depends_on(index) || last.depends_on(index)
        });
        let mut inner = self.substitution.clone();
        inner.insert(fold.index, Expr::symbol(index));
        let mut pass = Pass::new(&inner, self.parts_left);
        let body = pass.visit(&fold.body)?;
        self.parts_left = pass.parts_left;
        Ok(Expr::fold(fold.kind, index, domain, body))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_links_of_a_chain_count_toward_the_limit() {
        let chain = (0..100).fold(Expr::named("x"), |inner, _| inner.apply(Function::Sin));
        let substitution = Substitution::from_iter([(Symbol::new("x"), Expr::named("y"))]);
        assert!(Pass::new(&substitution, Some(100)).visit(&chain).is_ok());
        assert!(Pass::new(&substitution, Some(99)).visit(&chain).is_err());
    }
}

//! Scalars, vectors and matrices. A long one is a formula in its index, so its length costs nothing.

use std::fmt;
use std::sync::Arc;

use super::{Array, Contents, Expr, Function, Node, Substitution, Symbol};
use crate::diagnostic::{Result, interrupt};
use crate::{fail, past_limit};

#[derive(Clone, Debug)]
pub struct Value {
    shape: Shape,
    entries: Entries,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Shape {
    Scalar,
    Vector(usize),
    /// A transposed vector.
    Row(usize),
    Matrix(usize, usize),
}

/// A matrix goes by rows.
#[derive(Clone, Debug)]
pub enum Entries {
    Listed(Arc<[Expr]>),
    /// Floating-point numbers, a vector variable, or a named list of constants.
    Array(Array),
    /// One index for a vector and two for a matrix, counting from 1.
    Formula {
        indexes: Vec<Symbol>,
        body: Expr,
    },
}

impl Shape {
    pub fn of(dimensions: &[usize]) -> Self {
        match *dimensions {
            [] => Shape::Scalar,
            [n] => Shape::Vector(n),
            [rows, .., columns] => Shape::Matrix(rows, columns),
        }
    }

    pub fn dimensions(self) -> Vec<usize> {
        match self {
            Shape::Scalar => vec![],
            Shape::Vector(n) | Shape::Row(n) => vec![n],
            Shape::Matrix(rows, columns) => vec![rows, columns],
        }
    }

    pub fn count(self) -> usize {
        match self {
            Shape::Scalar => 1,
            Shape::Vector(n) | Shape::Row(n) => n,
            Shape::Matrix(rows, columns) => rows.saturating_mul(columns),
        }
    }

    /// The indexes, from 1, of a position in the storage, from 0.
    pub fn indexes(self, position: usize) -> Vec<usize> {
        match self {
            Shape::Scalar => vec![],
            Shape::Vector(_) | Shape::Row(_) => vec![position + 1],
            Shape::Matrix(_, columns) => vec![position / columns + 1, position % columns + 1],
        }
    }

    /// The indexes of the entry with this number. Both count from 1, and a matrix goes by rows.
    pub fn indexes_of(self, number: &Expr) -> Vec<Expr> {
        let Shape::Matrix(_, columns) = self else { return vec![number.clone(); self.dimensions().len()] };
        let rows_before = ((number - 1) / columns).apply(Function::Floor);
        vec![&rows_before + 1, number - rows_before * columns]
    }

    /// The reverse of [`Self::indexes_of`].
    pub fn number_of(self, indexes: &[Expr]) -> Expr {
        match (self, indexes) {
            (Shape::Matrix(_, columns), [row, column]) => (row - 1) * columns + column,
            _ => indexes.first().map_or_else(Expr::one, Expr::clone),
        }
    }

    /// Fails if it has too many entries to write out as formulas.
    pub fn check_listed(self) -> Result<()> {
        if self.count() > Value::MAX_LISTED {
            past_limit!("{self} is past the limit of {} entries written out", Value::MAX_LISTED);
        }
        Ok(())
    }

    /// Whether one of the indexes is a number that picks no entry.
    fn excludes(self, indexes: &[Expr]) -> bool {
        indexes.iter().zip(self.dimensions()).any(|(index, length)| {
            index.as_number().is_some() && !index.as_integer().is_some_and(|k| (1..=length as i64).contains(&k))
        })
    }
}

impl fmt::Display for Shape {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Shape::Scalar => write!(f, "a scalar"),
            Shape::Vector(n) => write!(f, "a vector of {n}"),
            Shape::Row(n) => write!(f, "a transposed vector of {n}"),
            Shape::Matrix(rows, columns) => write!(f, "a {rows} by {columns} matrix"),
        }
    }
}

impl Value {
    /// Element-by-element results up to this many entries are listed, and longer ones are formulas.
    pub const SHORT: usize = 32;
    /// The most entries that a vector or matrix of numbers may have.
    pub const MAX_ENTRIES: usize = 50_000_000;
    /// The most entries that may be written out as formulas.
    pub const MAX_LISTED: usize = 1_000_000;

    pub fn listed(shape: Shape, entries: Vec<Expr>) -> Self {
        debug_assert_eq!(shape.count(), entries.len());
        Self { shape, entries: Entries::Listed(entries.into()) }
    }

    pub fn vector(entries: Vec<Expr>) -> Self {
        Self::listed(Shape::Vector(entries.len()), entries)
    }

    pub fn floats(shape: Shape, floats: impl Into<Arc<Vec<f64>>>) -> Self {
        let floats = floats.into();
        match shape {
            Shape::Scalar => Expr::float(floats[0]).into(),
            _ => Self::stored(Symbol::new(Array::ANONYMOUS), shape, Contents::Floats(floats)),
        }
    }

    /// A symbol, or a vector or matrix variable.
    pub fn variable(name: Symbol, shape: Shape) -> Self {
        match shape {
            Shape::Scalar => Expr::symbol(name).into(),
            _ => Self::stored(name, shape, Contents::Variable),
        }
    }

    pub fn formula(shape: Shape, indexes: Vec<Symbol>, body: Expr) -> Self {
        debug_assert_eq!(shape.dimensions().len(), indexes.len());
        if indexes.is_empty() { body.into() } else { Self { shape, entries: Entries::Formula { indexes, body } } }
    }

    fn stored(name: Symbol, shape: Shape, contents: Contents) -> Self {
        Self { shape, entries: Entries::Array(Array::new(name, shape.dimensions(), contents)) }
    }

    pub fn shape(&self) -> Shape {
        self.shape
    }

    pub fn count(&self) -> usize {
        self.shape.count()
    }

    pub fn entries(&self) -> &Entries {
        &self.entries
    }

    pub fn as_scalar(&self) -> Option<&Expr> {
        match &self.entries {
            Entries::Listed(entries) if self.shape == Shape::Scalar => entries.first(),
            _ => None,
        }
    }

    /// The entries, if they are stored as floating-point numbers.
    pub fn as_floats(&self) -> Option<&Arc<Vec<f64>>> {
        let Entries::Array(array) = &self.entries else { return None };
        if let Contents::Floats(floats) | Contents::Column(floats) = array.contents() { Some(floats) } else { None }
    }

    /// The formulas that it is made of: its entries, or the one for all of them. An array has none.
    pub fn formulas(&self) -> &[Expr] {
        match &self.entries {
            Entries::Listed(entries) => entries,
            Entries::Array(_) => &[],
            Entries::Formula { body, .. } => std::slice::from_ref(body),
        }
    }

    pub fn free_symbols(&self) -> Vec<Symbol> {
        let mut symbols: Vec<Symbol> = self.formulas().iter().flat_map(Expr::free_symbols).copied().collect();
        match &self.entries {
            Entries::Array(array) if array.is_variable() => symbols.push(array.name()),
            Entries::Formula { indexes, .. } => symbols.retain(|symbol| !indexes.contains(symbol)),
            _ => {}
        }
        symbols.sort();
        symbols.dedup();
        symbols
    }

    pub fn depends_on(&self, symbol: Symbol) -> bool {
        match &self.entries {
            Entries::Listed(entries) => entries.iter().any(|entry| entry.depends_on(symbol)),
            Entries::Array(array) => array.is_variable() && array.name() == symbol,
            Entries::Formula { indexes, body } => body.depends_on(symbol) && !indexes.contains(&symbol),
        }
    }

    /// The same numbers under a name, so that an entry at a symbolic index prints as `b[i]`.
    pub fn named(&self, name: Symbol) -> Self {
        match self.constant_contents() {
            Some(contents) if self.shape != Shape::Scalar => Self::stored(name, self.shape, contents),
            _ => self.clone(),
        }
    }

    fn constant_contents(&self) -> Option<Contents> {
        match &self.entries {
            Entries::Listed(entries) if entries.iter().all(|entry| entry.approximation().is_some()) => {
                Some(Contents::Exact(entries.clone()))
            }
            Entries::Array(array) if !array.is_variable() => Some(array.contents().clone()),
            _ => None,
        }
    }

    /// The entry at `indexes`, which count from 1 and may be symbolic. A scalar is the same at every index.
    pub fn entry(&self, indexes: &[Expr]) -> Expr {
        match &self.entries {
            Entries::Listed(entries) if self.shape == Shape::Scalar => entries[0].clone(),
            Entries::Listed(entries) => self.listed_entry(entries, indexes),
            Entries::Array(array) => array.element(indexes.to_vec()),
            Entries::Formula { .. } if self.shape.excludes(indexes) => self.out_of_range(indexes),
            Entries::Formula { indexes: own, body } => {
                Substitution::from_iter(own.iter().copied().zip(indexes.iter().cloned())).apply_unlimited(body)
            }
        }
    }

    /// At a symbolic index, constants are looked up in an array, and formulas are chosen by a chain of `if`s.
    fn listed_entry(&self, entries: &Arc<[Expr]>, indexes: &[Expr]) -> Expr {
        if indexes.iter().all(|index| index.as_number().is_some()) || self.constant_contents().is_some() {
            return Array::anonymous(self.shape.dimensions(), Contents::Exact(entries.clone()))
                .element(indexes.to_vec());
        }
        let place = self.shape.number_of(indexes);
        let choose = |rest, (k, entry)| place.with(Function::Equal, k + 1usize).choose(entry, rest);
        entries.iter().enumerate().rfold(self.out_of_range(indexes), choose)
    }

    /// An element with no value, which names the index and the length when it is evaluated.
    fn out_of_range(&self, indexes: &[Expr]) -> Expr {
        let array = Array::anonymous(self.shape.dimensions(), Contents::Floats(Arc::default()));
        Expr::verbatim(Node::Element { array, indexes: indexes.to_vec() })
    }

    /// The entry at a position in the storage, from 0.
    pub fn at(&self, position: usize) -> Expr {
        match (&self.entries, self.shape) {
            (Entries::Listed(entries), Shape::Scalar) => entries[0].clone(),
            (Entries::Listed(entries), _) => entries[position].clone(),
            _ => self.entry(&self.shape.indexes(position).into_iter().map(Expr::from).collect::<Vec<_>>()),
        }
    }

    /// Every entry, written out.
    pub fn list(&self) -> Result<Vec<Expr>> {
        self.shape.check_listed()?;
        (0..self.count()).map(|position| interrupt::check().map(|()| self.at(position))).collect()
    }

    /// The same entries in another shape with the same dimensions: a vector as a row, or back.
    pub fn with_shape(&self, shape: Shape) -> Self {
        debug_assert_eq!(shape.dimensions(), self.shape.dimensions());
        Self { shape, entries: self.entries.clone() }
    }

    /// The entries from a position in the storage on, as many as fill the shape.
    pub fn part(&self, position: usize, shape: Shape) -> Self {
        let range = position..position + shape.count();
        match (&self.entries, self.as_floats()) {
            _ if shape == Shape::Scalar => self.at(position).into(),
            _ if shape.dimensions() == self.shape.dimensions() => self.with_shape(shape),
            (Entries::Listed(entries), _) => Self::listed(shape, entries[range].to_vec()),
            (_, Some(floats)) => Self::floats(shape, floats[range].to_vec()),
            _ => {
                let indexes = Self::fresh_indexes(shape, |symbol| self.depends_on(symbol));
                let at: Vec<Expr> = indexes.iter().copied().map(Expr::symbol).collect();
                Self::formula(shape, indexes, self.entry(&self.shape.indexes_of(&(shape.number_of(&at) + position))))
            }
        }
    }

    /// One for each dimension.
    pub fn fresh_indexes(shape: Shape, is_taken: impl Fn(Symbol) -> bool) -> Vec<Symbol> {
        let mut indexes = Vec::new();
        for _ in shape.dimensions() {
            indexes.push(Symbol::fresh("i", |symbol| is_taken(symbol) || indexes.contains(&symbol)));
        }
        indexes
    }

    /// Changes each entry. `change` must not bring in a symbol that could be taken for an index.
    pub fn map(&self, change: impl FnMut(&Expr) -> Result<Expr>) -> Result<Self> {
        self.map_avoiding(|_| false, change)
    }

    /// Changes each entry, keeping the indexes of a formula clear of the symbols in `avoid`.
    pub fn map_avoiding(
        &self,
        avoid: impl Fn(Symbol) -> bool,
        mut change: impl FnMut(&Expr) -> Result<Expr>,
    ) -> Result<Self> {
        Self::tabulate(&[self], self.shape, avoid, |entries| change(&entries[0]))
    }

    /// Combines values element by element. Scalars go with everything.
    pub fn zip(values: &[&Value], combine: impl FnMut(&[Expr]) -> Result<Expr>) -> Result<Self> {
        let mut shapes = values.iter().map(|value| value.shape).filter(|&shape| shape != Shape::Scalar);
        let shape = shapes.next().unwrap_or(Shape::Scalar);
        if let Some(other) = shapes.find(|&other| other != shape) {
            fail!("cannot combine {shape} with {other} element by element");
        }
        Self::tabulate(values, shape, |_| false, combine)
    }

    fn tabulate(
        values: &[&Value],
        shape: Shape,
        avoid: impl Fn(Symbol) -> bool,
        mut combine: impl FnMut(&[Expr]) -> Result<Expr>,
    ) -> Result<Self> {
        let is_listed = |value: &&Value| value.shape == shape && matches!(value.entries, Entries::Listed(_));
        if shape.count() <= Self::SHORT || values.iter().any(is_listed) {
            let entry = |position| {
                interrupt::check()?;
                combine(&values.iter().map(|value| value.at(position)).collect::<Vec<_>>())
            };
            return Ok(Self::listed(shape, (0..shape.count()).map(entry).collect::<Result<_>>()?));
        }
        let indexes = Self::fresh_indexes(shape, |symbol| avoid(symbol) || values.iter().any(|v| v.depends_on(symbol)));
        let at: Vec<Expr> = indexes.iter().copied().map(Expr::symbol).collect();
        let body = combine(&values.iter().map(|value| value.entry(&at)).collect::<Vec<_>>())?;
        Ok(Self::formula(shape, indexes, body))
    }
}

impl From<Expr> for Value {
    fn from(expr: Expr) -> Self {
        Self { shape: Shape::Scalar, entries: Entries::Listed(Arc::new([expr])) }
    }
}

impl From<Array> for Value {
    fn from(array: Array) -> Self {
        let shape = match *array.dimensions() {
            [rows, columns] => Shape::Matrix(rows, columns),
            ref dimensions => Shape::Vector(dimensions.first().copied().unwrap_or(0)),
        };
        Self { shape, entries: Entries::Array(array) }
    }
}

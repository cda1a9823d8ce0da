//! The parameters of a function, and how a flat point is laid over them.

use std::fmt;

use itertools::Itertools;

use super::{Expr, Shape, Substitution, Symbol, Value};
use crate::diagnostic::{Error, Result};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Parameter {
    pub name: Symbol,
    pub shape: Shape,
}

impl Parameter {
    /// A transposed vector is a vector like any other.
    pub fn new(name: Symbol, shape: Shape) -> Self {
        Self { name, shape: Shape::of(&shape.dimensions()) }
    }

    pub fn scalar(name: Symbol) -> Self {
        Self { name, shape: Shape::Scalar }
    }

    pub fn is_scalar(self) -> bool {
        self.shape == Shape::Scalar
    }

    pub fn count(self) -> usize {
        self.shape.count()
    }

    pub fn variable(self) -> Value {
        Value::variable(self.name, self.shape)
    }

    /// Its entry of this number, from 1 and by rows, or itself if it is a scalar.
    pub fn entry(self, number: impl Into<Expr>) -> Expr {
        self.variable().entry(&self.shape.indexes_of(&number.into()))
    }
}

impl fmt::Display for Parameter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&indexed(self.name, &self.shape.dimensions()))
    }
}

fn indexed(name: Symbol, indexes: &[usize]) -> String {
    if indexes.is_empty() { name.to_string() } else { format!("{name}[{}]", indexes.iter().join(", ")) }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Signature {
    pub parameters: Vec<Parameter>,
}

impl Signature {
    pub fn scalars(names: impl IntoIterator<Item = Symbol>) -> Self {
        Self { parameters: names.into_iter().map(Parameter::scalar).collect() }
    }

    /// How many numbers make a point.
    pub fn dimension(&self) -> usize {
        self.parameters.iter().map(|parameter| parameter.count()).sum()
    }

    /// Each parameter, with the position of its first coordinate.
    pub fn offsets(&self) -> impl Iterator<Item = (Parameter, usize)> {
        self.parameters.iter().scan(0, |next, &parameter| {
            *next += parameter.count();
            Some((parameter, *next - parameter.count()))
        })
    }

    pub fn contains(&self, name: Symbol) -> bool {
        self.parameters.iter().any(|parameter| parameter.name == name)
    }

    /// The parameter that a coordinate belongs to, and its position there.
    fn locate(&self, coordinate: usize) -> (Parameter, usize) {
        let found = self.offsets().find(|(parameter, offset)| coordinate < offset + parameter.count());
        let (parameter, offset) = found.expect("the coordinate is within the dimension");
        (parameter, coordinate - offset)
    }

    /// The symbol or vector entry for a coordinate, from 0.
    pub fn coordinate(&self, coordinate: usize) -> Expr {
        let (parameter, position) = self.locate(coordinate);
        parameter.variable().at(position)
    }

    /// The name of a coordinate, such as `y` or `w[3]`.
    pub fn name(&self, coordinate: usize) -> String {
        let (parameter, position) = self.locate(coordinate);
        indexed(parameter.name, &parameter.shape.indexes(position))
    }

    /// That of a point or a gradient: a lone matrix keeps its own, and anything else is flat.
    pub fn shape(&self) -> Shape {
        match self.parameters[..] {
            [Parameter { shape: shape @ Shape::Matrix(..), .. }] => shape,
            _ => Shape::Vector(self.dimension()),
        }
    }

    /// Gives each parameter its part of a flat point.
    pub fn bind(&self, point: &Value) -> Result<Substitution> {
        let dimension = self.dimension();
        if point.count() != dimension || matches!(point.shape(), shape @ Shape::Matrix(..) if shape != self.shape()) {
            let names = self.parameters.iter().join(", ");
            let numbers = if dimension == 1 { "number" } else { "numbers" };
            let error =
                Error::new(format!("a point for ({names}) has {dimension} {numbers}, but this is {}", point.shape()));
            return Err(match (&self.parameters[..], point.shape()) {
                ([Parameter { name, shape: Shape::Scalar }], Shape::Vector(n)) => {
                    error.hint(format!("if `{name}` is a vector, give its length, as in `f({name}[{n}]) = ...`"))
                }
                _ => error,
            });
        }
        Ok(self.offsets().map(|(parameter, offset)| (parameter.name, point.part(offset, parameter.shape))).collect())
    }
}

//! The parameters of a function, and how a flat point is laid over them.

use std::fmt;

use itertools::Itertools;

use super::{Array, Entries, Expr, Shape, Substitution, Symbol, Value};
use crate::diagnostic::{Error, Result};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Parameter {
    pub name: Symbol,
    /// `None` for a scalar.
    pub length: Option<usize>,
}

impl Parameter {
    pub fn shape(self) -> Shape {
        self.length.map_or(Shape::Scalar, Shape::Vector)
    }

    pub fn count(self) -> usize {
        self.length.unwrap_or(1)
    }

    pub fn variable(self) -> Value {
        Value::variable(self.name, self.shape())
    }

    /// Its entry at `index`, or itself if it is a scalar.
    pub fn entry(self, index: impl Into<Expr>) -> Expr {
        match self.length {
            Some(length) => Array::variable(self.name, length).element(vec![index.into()]),
            None => self.name.into(),
        }
    }
}

impl fmt::Display for Parameter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.length {
            Some(length) => write!(f, "{}[{length}]", self.name),
            None => write!(f, "{}", self.name),
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Signature {
    pub parameters: Vec<Parameter>,
}

impl Signature {
    pub fn scalars(names: impl IntoIterator<Item = Symbol>) -> Self {
        Self { parameters: names.into_iter().map(|name| Parameter { name, length: None }).collect() }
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
        parameter.entry(position + 1)
    }

    /// The name of a coordinate, such as `y` or `w[3]`.
    pub fn name(&self, coordinate: usize) -> String {
        match self.locate(coordinate) {
            (Parameter { name, length: None }, _) => name.to_string(),
            (Parameter { name, .. }, position) => format!("{name}[{}]", position + 1),
        }
    }

    /// Gives each parameter its part of a flat point.
    pub fn bind(&self, point: &Value) -> Result<Substitution> {
        let dimension = self.dimension();
        if point.count() != dimension || matches!(point.shape(), Shape::Matrix(..)) {
            let names = self.parameters.iter().join(", ");
            let numbers = if dimension == 1 { "number" } else { "numbers" };
            let error =
                Error::new(format!("a point for ({names}) has {dimension} {numbers}, but this is {}", point.shape()));
            return Err(match (&self.parameters[..], point.shape()) {
                ([Parameter { name, length: None }], Shape::Vector(n)) => {
                    error.hint(format!("if `{name}` is a vector, give its length, as in `f({name}[{n}]) = ...`"))
                }
                _ => error,
            });
        }
        let part = |(parameter, offset): (Parameter, usize)| {
            let value = match (parameter.length, point.entries()) {
                (None, _) => point.at(offset).into(),
                (Some(n), _) if n == dimension && point.shape() != Shape::Scalar => point.with_shape(Shape::Vector(n)),
                (Some(n), Entries::Listed(entries)) => Value::vector(entries[offset..offset + n].to_vec()),
                (Some(n), _) => {
                    let index = Symbol::fresh("i", |symbol| point.depends_on(symbol));
                    Value::formula(Shape::Vector(n), vec![index], point.entry(&[Expr::symbol(index) + offset]))
                }
            };
            (parameter.name, value)
        };
        Ok(self.offsets().map(part).collect())
    }
}

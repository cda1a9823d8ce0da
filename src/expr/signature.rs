//! The parameters of a function, and how a flat point is laid over them.

use super::{Entries, Expr, Shape, Substitution, Symbol, Value};
use crate::diagnostic::Result;
use crate::fail;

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

    fn locate(&self, coordinate: usize) -> (Parameter, usize) {
        let found = self.offsets().find(|(parameter, offset)| coordinate < offset + parameter.count());
        found
            .map(|(parameter, offset)| (parameter, coordinate - offset))
            .expect("the coordinate is within the dimension")
    }

    /// The symbol or vector entry for a coordinate, from 0.
    pub fn coordinate(&self, coordinate: usize) -> Expr {
        let (parameter, position) = self.locate(coordinate);
        parameter.variable().at(position)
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
            let names: Vec<String> = self
                .parameters
                .iter()
                .map(|p| p.length.map_or(p.name.to_string(), |n| format!("{}[{n}]", p.name)))
                .collect();
            let numbers = if dimension == 1 { "number" } else { "numbers" };
            fail!("a point for ({}) has {dimension} {numbers}, but this is {}", names.join(", "), point.shape());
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
